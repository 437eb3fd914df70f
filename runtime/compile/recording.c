// Keeps the counts of a module that records hints.
#include "wasm/abi/recording.h"

#include <stdlib.h>

#include "runtime/compile/compiled.h"
#include "wasm/support/hash.h"

enum {
    // Real programs use a small part of this room, and untouched pages cost nothing.
    BODY_BYTES_PER_CALLEE = 32,
    LEAST_CALLEE_CAPACITY = 1024,
    MOST_PROBES = 32,
};

Recording *recording_new(const Module *module, uint64_t body_bytes) {
    Recording *recording = calloc(1, sizeof *recording);
    if (recording == NULL) {
        return NULL;
    }
    const Function *last = module->function_count > 0
                               ? &module->functions[module->function_count - 1]
                               : &(Function){0};
    recording->counters = calloc((size_t)last->body_offset + last->body_size + 1, sizeof(uint64_t));
    recording->callee_capacity = LEAST_CALLEE_CAPACITY;
    while (recording->callee_capacity < body_bytes / BODY_BYTES_PER_CALLEE) {
        recording->callee_capacity *= 2;
    }
    recording->callees = calloc(recording->callee_capacity, sizeof(CalleeCount));
    if (recording->counters == NULL || recording->callees == NULL) {
        recording_free(recording);
        return NULL;
    }
    return recording;
}

void recording_free(Recording *recording) {
    if (recording != NULL) {
        free(recording->counters);
        free(recording->callees);
        free(recording);
    }
}

void recording_count_callee(Recording *recording, uint32_t call, uint32_t callee) {
    uint64_t key = (uint64_t)call << 32 | callee;
    uint64_t hash = hash_add(call, key);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        CalleeCount *entry = &recording->callees[(hash + probe) & (recording->callee_capacity - 1)];
        uint64_t found = entry->key;
        if (found == 0 && atomic_compare_exchange_strong(&entry->key, &found, key)) {
            found = key;
        }
        if (found == key) {
            atomic_fetch_add_explicit(&entry->count, 1, memory_order_relaxed);
            return;
        }
    }
}
