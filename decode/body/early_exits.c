// Finds a short way through a function, and inlines only that.
//
// Such a function is a short head, a gap of any size, and a short tail. The inlined code is the
// head and the tail. Where control would enter the gap, it calls the whole function instead, which
// starts again. So the head has no effect on any path that can still reach the gap.
#include "decode/body/decoder.h"

enum {
    // In bytes. Longer ones hold more fast paths, and more of what the call then does again.
    LONGEST_HEAD = 64,
    LONGEST_TAIL = 24,
    DEEPEST_HEAD = 8, // constructs
};

// What the head has shown so far. A depth counts the constructs around a label, its own included.
typedef struct Head {
    const uint8_t *end;       // just after its last branch
    uint32_t outermost;       // the least depth that it branches to
    uint32_t innermost_after; // the greatest depth that it branches to after an effect
    bool has_effect;          // since `end`
} Head;

static void decode_one(BodyDecoder *body) {
    decode_instructions(body, UINT32_MAX);
}

// It may trap, but then it does so the first time.
static bool can_be_repeated(Opcode opcode) {
    switch (opcode) {
    case OPCODE_BLOCK:
    case OPCODE_END:
    case OPCODE_DROP ... OPCODE_GLOBAL_GET:
    case OPCODE_REF_NULL ... OPCODE_REF_AS_NON_NULL:
    case OPCODE_STRUCT_GET ... OPCODE_STRUCT_GET_U:
    case OPCODE_ARRAY_GET ... OPCODE_ARRAY_GET_U:
    case OPCODE_ARRAY_LEN:
    case OPCODE_REF_TEST ... OPCODE_REF_CAST_NULL:
    case OPCODE_REF_I31 ... OPCODE_I31_GET_U:
    case OPCODE_I32_CONST ... OPCODE_F64_CONST:
    case OPCODE_I32_LOAD ... OPCODE_I64_LOAD32_U:
        return true;
    default:
        return opcode_info(opcode)->opcode_class == OPCODE_CLASS_SCALAR;
    }
}

static bool is_short_effect(Opcode opcode) {
    return (opcode >= OPCODE_I32_STORE && opcode <= OPCODE_I64_STORE32) ||
           opcode == OPCODE_GLOBAL_SET || opcode == OPCODE_STRUCT_NEW ||
           opcode == OPCODE_STRUCT_SET || opcode == OPCODE_ARRAY_SET;
}

// Of the branch that has just been validated.
static uint32_t depth_of_target(const BodyDecoder *body, Opcode opcode) {
    Reader label = body->reader;
    label.next = body->place + 1;
    return opcode == OPCODE_RETURN ? 1
           : opcode == OPCODE_ELSE ? body->constructs.count
                                   : body->constructs.count - read_u32(&label);
}

// Validates the next instruction if it may be in a head, and otherwise gives false.
static bool extend_head(BodyDecoder *body, Head *head) {
    Reader ahead = body->reader;
    Opcode opcode = read_opcode(&ahead);
    bool is_jump = opcode == OPCODE_BR || opcode == OPCODE_RETURN || opcode == OPCODE_ELSE;
    bool is_test = opcode == OPCODE_BR_IF || opcode == OPCODE_IF;
    if (!is_jump && !is_test) {
        head->has_effect |= is_short_effect(opcode);
        if (!is_short_effect(opcode) && !can_be_repeated(opcode)) {
            return false;
        }
        // Branches to a construct that ends here have not left the head after all.
        if (opcode == OPCODE_END) {
            head->has_effect |= head->innermost_after >= body->constructs.count;
            head->outermost =
                head->outermost < body->constructs.count ? head->outermost : UINT32_MAX;
        }
        decode_one(body);
        return true;
    }
    if (is_test && head->has_effect) {
        return false;
    }
    decode_one(body);
    head->end = body->reader.next;
    if (opcode != OPCODE_IF) {
        uint32_t depth = depth_of_target(body, opcode);
        head->outermost = MIN(head->outermost, depth);
        head->innermost_after = MAX(head->innermost_after, head->has_effect ? depth : 0);
        head->has_effect = false;
    }
    return true;
}

// Validates the rest of the innermost construct. Gives the early exit whose tail starts where that
// ends, if the head leads there.
static EarlyExit close_construct(BodyDecoder *body, const Head *head) {
    uint32_t depth = body->constructs.count;
    Construct before = *innermost(body);
    decode_instructions(body, depth - 1);
    const uint8_t *last_arm = body->constructs.items[depth - 1].arm_start;
    bool is_if = before.opcode == OPCODE_IF;
    bool enters_else = is_if && body->reader.end - last_arm <= LONGEST_TAIL;
    size_t tail_size = (size_t)(body->reader.end - (enters_else ? last_arm : body->place));
    if (tail_size > LONGEST_TAIL || before.arm_start >= head->end ||
        head->innermost_after > depth || (head->outermost > depth && !enters_else)) {
        return (EarlyExit){0};
    }
    return (EarlyExit){.head_size = (uint8_t)(head->end - body->code),
                       .tail_size = (uint8_t)tail_size,
                       .tail_depth = (uint8_t)depth,
                       .skips_else = is_if && !enters_else};
}

// What calls, or does not run to the end, is more likely the handling of an error.
static bool has_quick_tail(const BodyDecoder *body, EarlyExit exit) {
    return exit.tail_depth == 1 ||
           (exit.tail_depth > 1 && !body->constructs.items[0].is_unreachable &&
            (body->last_call == NULL || body->last_call < body->reader.end - exit.tail_size));
}

EarlyExit validate_with_early_exit(BodyDecoder *body) {
    const uint8_t *start = body->reader.end - body->function->body_size;
    const uint8_t *limit = start + MIN(body->function->body_size, LONGEST_HEAD);
    Head head = {.end = body->code, .outermost = UINT32_MAX};
    while (body->constructs.count > 0 && body->constructs.count < DEEPEST_HEAD &&
           body->reader.next < limit && extend_head(body, &head)) {
    }
    EarlyExit exits[DEEPEST_HEAD];
    uint32_t count = 0;
    while (body->constructs.count > 0) {
        exits[count++] = close_construct(body, &head);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (has_quick_tail(body, exits[i]) && head.end - start <= UINT8_MAX) {
            return exits[i];
        }
    }
    return (EarlyExit){0};
}

static void leave_for_call(BodyDecoder *body, Label *whole_call) {
    flow_jump(&body->flow, whole_call, NULL);
    mark_unreachable(body);
}

void decode_early_exit(BodyDecoder *body, Label *whole_call) {
    EarlyExit exit = body->function->early_exit;
    while (body->reader.next < body->code + exit.head_size) {
        decode_one(body);
    }
    for (;;) {
        bool is_last = body->constructs.count == exit.tail_depth;
        leave_for_call(body, whole_call);
        if (innermost(body)->opcode == OPCODE_IF && (!is_last || exit.skips_else)) {
            decode_else(body);
        } else if (!is_last) {
            decode_end(body);
        } else {
            break;
        }
    }
    body->reader.next = body->reader.end - exit.tail_size;
    decode_to_end(body);
}
