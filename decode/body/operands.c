// The operand stack, off its fast path: growth, subtyping, unreachable code and mismatches.
#include "decode/body/decoder.h"
#include "wasm/support/text.h"

enum {
    FIRST_OPERAND_CAPACITY = 32,
    MOST_TYPES_SHOWN = 6,
    // A few kilobytes of calls can stack millions of operands. Validation needs none of their
    // values, and the plain path fewer than this many at the top. So there the values lie this far
    // up the array of types, where it is unused.
    VALUES_OFFSET = 32,
};

static uint32_t *grow_array(const BodyDecoder *body, uint32_t *items, size_t old_count) {
    return arena_grow(body->arena, items,
                      (old_count == 0 ? 0 : old_count + VALUES_OFFSET) * sizeof *items,
                      (body->allocated + VALUES_OFFSET) * sizeof *items);
}

void grow_operands(BodyDecoder *body, size_t extra) {
    size_t needed = body->height + extra + 1;
    if (needed > MAX_OPERANDS) {
        RAISE_AT(&body->reader, ERROR_LIMIT, body->place,
                 "too many operands on the stack: the limit is %u", MAX_OPERANDS);
    }
    if (needed > body->allocated) {
        size_t old = body->allocated;
        body->allocated = MIN(MAX(2 * needed, FIRST_OPERAND_CAPACITY), MAX_OPERANDS);
        body->types = grow_array(body, body->types, old);
        body->values =
            body->keeps_values ? grow_array(body, body->values, old) : body->types + VALUES_OFFSET;
    }
    body->capacity = body->is_plain ? needed : body->allocated;
}

// Checking such a list takes time, and no memory.
void count_long_list(BodyDecoder *body, uint32_t count) {
    body->long_list_values += count - LONGEST_SHORT_LIST;
    arena_poll(body->arena);
}

static const char *list_types(const BodyDecoder *body, const ValueType *types, size_t count) {
    Text text = {.arena = body->arena};
    size_t first = count > MOST_TYPES_SHOWN ? count - MOST_TYPES_SHOWN : 0;
    text_print(&text, first > 0 ? "[... " : "[");
    for (size_t index = first; index < count; index++) {
        text_print(&text, index > first ? " %s" : "%s", type_name(types[index]).text);
    }
    text_print(&text, "]");
    return text_string(&text);
}

// `shown` is how many operands the requirement is about.
static _Noreturn void raise_mismatch(const BodyDecoder *body, const char *subject,
                                     const char *required, size_t shown) {
    Reader instruction = body->reader;
    instruction.next = body->place;
    shown = MIN(shown, body->height - body->floor);
    REJECT(body, "type mismatch: %s requires %s but stack has %s, at %s", subject, required,
           list_types(body, body->types + body->height - shown, shown),
           opcode_info(read_opcode(&instruction))->mnemonic);
}

void check_operands(const BodyDecoder *body, const ValueType *types, uint32_t count) {
    size_t present = MIN(count, body->height - body->floor);
    bool fits = present == count || innermost(body)->is_unreachable;
    if (fits && present > LONGEST_SHORT_LIST &&
        memcmp(body->types + body->height - present, types + count - present,
               present * sizeof *types) == 0) {
        return;
    }
    for (size_t depth = 1; depth <= present && fits; depth++) {
        fits = type_is_subtype(body->module->types, body->types[body->height - depth],
                               types[count - depth]);
    }
    if (!fits) {
        raise_mismatch(body, "instruction", list_types(body, types, count), count);
    }
}

void check_results(const BodyDecoder *body) {
    const FunctionType *type = &innermost(body)->type;
    if (type->result_count > 0) {
        check_operands(body, type->results, type->result_count);
    }
    if (body->height > body->floor + type->result_count) {
        raise_mismatch(body, "block", list_types(body, type->results, type->result_count),
                       SIZE_MAX);
    }
}

const SsaValue *pop_subtypes(BodyDecoder *body, const ValueType *types, uint32_t count) {
    check_operands(body, types, count);
    body->height -= MIN(count, body->height - body->floor);
    return popped_values(body);
}

ValueType pop_any(BodyDecoder *body) {
    if (body->height > body->floor) {
        return body->types[--body->height];
    }
    if (!innermost(body)->is_unreachable) {
        raise_mismatch(body, "instruction", "an operand", 1);
    }
    return TYPE_BOTTOM;
}

ValueType pop_reference(BodyDecoder *body) {
    ValueType type = pop_any(body);
    if (type == TYPE_BOTTOM) {
        return REFERENCE_TYPE(HEAP_BOTTOM);
    }
    if (!type_is_reference(type)) {
        body->height++;
        raise_mismatch(body, "instruction", "a reference", 1);
    }
    return type;
}

ValueType pop_matching(BodyDecoder *body, ValueType expected) {
    check_operands(body, &expected, 1);
    return pop_any(body);
}

void finish_operation(BodyDecoder *body, const SsaWasmOperation *operation, uint32_t count,
                      ValueType result) {
    SsaValue value = NO_VALUE;
    if (body->flow.is_live) {
        value = ssa_wasm(body->flow.builder, SSA_WASM, ssa_type_of(body->module->types, result),
                         operation, popped_values(body), count);
    }
    if (result != NO_RESULT) {
        push_operand(body, result, value);
    }
}

void push_results(BodyDecoder *body, SsaValue producer, const ValueType *types, uint32_t count) {
    SsaValue *values = push_types(body, types, count);
    for (uint32_t index = 0; index < count && body->flow.is_live; index++) {
        SsaInstruction result = {.op = SSA_RESULT,
                                 .type = ssa_type_of(body->module->types, types[index]),
                                 .operands = {producer},
                                 .index = index};
        values[index] = ssa_append(body->flow.builder, result);
    }
}
