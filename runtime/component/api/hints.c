// Writes a component again, with the counts of each module that it runs as that module's hints.

#include <stdlib.h>

#include "decode/module/reader.h"
#include "runtime/component/plan/component.h"
#include "wasm/support/hash_map.h"

enum {
    PREAMBLE_SIZE = 8,
    MODULE_SECTION = 1,
    COMPONENT_SECTION = 4,
};

typedef struct Rewriter {
    const wm_component *component;
    Error error;
    Arena arena;
    HashMap planned; // from the address of a module to its index in the plan
    uint8_t *hinted; // the latest module, from wm_module_with_hints
    wm_error *failure;
    ByteVector output;
} Rewriter;

static Bytes rewrite_module(Rewriter *rewriter, Bytes module) {
    uintptr_t address = (uintptr_t)module.data;
    uint32_t index = hash_map_get(&rewriter->planned, 0, KEY_OF(address));
    if (index == NOT_IN_MAP) {
        return module;
    }
    wm_buffer_free(rewriter->hinted);
    rewriter->hinted = NULL;
    size_t size = 0;
    rewriter->failure =
        wm_module_with_hints(rewriter->component->modules[index], &rewriter->hinted, &size);
    if (rewriter->failure != NULL) {
        error_propagate(&rewriter->error);
    }
    // What the plan has added is still at the end.
    size_t added = rewriter->component->plan.modules.items[index].binary.size - module.size;
    return (Bytes){rewriter->hinted, size - added};
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static ByteVector rewrite_component(Rewriter *rewriter, Bytes component) {
    Arena *arena = &rewriter->arena;
    ByteVector output = {0};
    Reader reader = reader_of(component, component, &rewriter->error);
    bytes_append(arena, &output, read_bytes(&reader, PREAMBLE_SIZE, "a header"), PREAMBLE_SIZE);
    while (reader_remaining(&reader) > 0) {
        uint8_t id = read_byte(&reader, "a section");
        Bytes contents = read_sized(&reader, "bytes");
        ByteVector inner = {0};
        if (id == MODULE_SECTION) {
            contents = rewrite_module(rewriter, contents);
        } else if (id == COMPONENT_SECTION) {
            inner = rewrite_component(rewriter, contents);
            contents = (Bytes){inner.items, inner.count};
        }
        VECTOR_PUSH(arena, &output, id);
        bytes_append_unsigned_leb(arena, &output, contents.size);
        bytes_append(arena, &output, contents.data, contents.size);
        if (inner.items != NULL) {
            arena_release(arena, inner.items);
        }
    }
    return output;
}

static void rewrite(void *context) {
    Rewriter *rewriter = context;
    const Plan *plan = &rewriter->component->plan;
    rewriter->planned = hash_map_new(&rewriter->arena);
    for (uint32_t index = plan->modules.count; index-- > 0;) {
        uintptr_t address = (uintptr_t)plan->modules.items[index].original.data;
        hash_map_set(&rewriter->planned, 0, KEY_OF(address), index);
    }
    rewriter->output = rewrite_component(rewriter, rewriter->component->bytes);
}

wm_error *wm_component_with_hints(const wm_component *component, uint8_t **bytes, size_t *size) {
    Rewriter rewriter = {.component = component};
    error_init(&rewriter.error);
    arena_init(&rewriter.arena, &rewriter.error);
    wm_error *error = NULL;
    if (!error_catch(&rewriter.error, rewrite, &rewriter)) {
        error = rewriter.failure != NULL ? rewriter.failure : failure_from_error(&rewriter.error);
    }
    uint8_t *copy = error == NULL ? malloc(rewriter.output.count) : NULL;
    if (copy != NULL) {
        *bytes = memcpy(copy, rewriter.output.items, rewriter.output.count);
        *size = rewriter.output.count;
    }
    wm_buffer_free(rewriter.hinted);
    arena_free(&rewriter.arena);
    return copy == NULL && error == NULL ? failure_out_of_memory() : error;
}
