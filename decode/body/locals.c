// Reads a body's local declarations, in time that follows its size and not their number.
#include <inttypes.h>

#include "decode/body/decoder.h"
#include "wasm/limits.h"
#include "wasm/support/bit_set.h"

static Local new_local(ValueType type, bool is_set) {
    return (Local){.type = type, .value = NO_VALUE, .place = NO_INDEX, .is_set = is_set};
}

static void read_runs(BodyDecoder *body, uint32_t parameter_count) {
    Reader *reader = &body->reader;
    const uint8_t *place = reader->next;
    uint64_t total = parameter_count;
    for (uint32_t left = read_count(reader, UINT32_MAX, "declarations"); left > 0; left--) {
        total += read_u32(reader);
        LocalRun run = {(uint32_t)total, read_value_type(reader, body->module)};
        VECTOR_PUSH(body->arena, &body->local_runs, run);
    }
    if (total > MAX_LOCALS) {
        RAISE_AT(reader, total - parameter_count > UINT32_MAX ? ERROR_MALFORMED : ERROR_LIMIT,
                 place, "too many locals: %" PRIu64 ", and the limit is %u", total, MAX_LOCALS);
    }
    body->local_count = (uint32_t)total;
}

void read_local_declarations(BodyDecoder *body, const FunctionType *type) {
    read_runs(body, type->parameter_count);
    body->locals = ARENA_ARRAY(body->arena, Local, body->local_count);
    body->ready_count = MIN(body->local_count, type->parameter_count + body->function->body_size);
    if (body->ready_count < body->local_count) {
        body->late_ready = bit_set_new(body->arena, body->local_count);
    }

    uint32_t index = 0;
    for (; index < type->parameter_count; index++) {
        body->locals[index] = new_local(type->parameters[index], true);
    }
    for (const LocalRun *run = body->local_runs.items; index < body->ready_count; run++) {
        for (; index < MIN(run->end, body->ready_count); index++) {
            body->locals[index] = new_local(run->type, type_has_default(run->type));
        }
    }
}

Local *find_late_local(BodyDecoder *body, uint32_t index) {
    if (index >= body->local_count) {
        raise_unknown_index(&body->reader, body->place, "local", index, body->local_count);
    }
    if (!bit_set_has(body->late_ready, index)) {
        const LocalRun *runs = body->local_runs.items;
        uint32_t low = 0;
        uint32_t high = body->local_runs.count - 1;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (runs[middle].end <= index) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        body->locals[index] = new_local(runs[low].type, type_has_default(runs[low].type));
        bit_set_add(body->late_ready, index);
    }
    return &body->locals[index];
}

uint32_t next_used_local(const BodyDecoder *body, uint32_t index) {
    index++;
    while (index >= body->ready_count && index < body->local_count &&
           !bit_set_has(body->late_ready, index)) {
        bool is_last_of_word = body->late_ready[index / WORD_BITS] >> index % WORD_BITS == 0;
        index = is_last_of_word ? (uint32_t)align_up(index + 1, WORD_BITS) : index + 1;
    }
    return MIN(index, body->local_count);
}
