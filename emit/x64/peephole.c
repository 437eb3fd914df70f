// Keeps track of what the flags hold, so that a test which would not change them is left out.
//
// The machine IR never passes flags from one instruction to the next, so reuse is found here, once
// the moves are known. It holds within a block, while the code since keeps the flags and the
// registers that were tested.
#include "emit/x64/writer.h"

typedef struct KnownFlags {
    X64Fields test; // of registers and immediates only
    bool only_zero_and_sign;
    BlockId block;
    uint32_t until; // the offset in the buffer at which this is true
} KnownFlags;

ALWAYS_INLINE void remember(Emitter *emitter, const X64Fields *test, bool only_zero_and_sign) {
    if (emitter->encoder_state == NULL) {
        emitter->encoder_state = ARENA_ARRAY(emitter->assembler.arena, KnownFlags, 1);
    }
    *(KnownFlags *)emitter->encoder_state =
        (KnownFlags){*test, only_zero_and_sign, emitter->block, emitter->assembler.buffer.count};
}

void x64_flags_follow(Emitter *emitter, Register result, unsigned size) {
    X64Fields test = {.opcode = X64_TEST, .size = size, .reg = result};
    test.rm = x64_at_register(result);
    remember(emitter, &test, true);
}

void x64_flags_kept(Emitter *emitter, uint32_t start, Location written) {
    KnownFlags *known = emitter->encoder_state;
    if (known == NULL) {
        return;
    }
    bool reads_two = x64_opcode_info[known->test.opcode].form == X64_FORM_READ;
    bool is_lost = (known->until != start) | (written == known->test.rm.base) |
                   (reads_two & (written == known->test.reg));
    known->until = choose(is_lost, known->until, emitter->assembler.buffer.count);
}

bool x64_flags_are_known(const Emitter *emitter, const X64Fields *test, X64ConditionCode code) {
    const KnownFlags *known = emitter->encoder_state;
    if (known == NULL || known->until != emitter->assembler.buffer.count ||
        known->block != emitter->block || test->rm.kind != X64_AT_REGISTER) {
        return false;
    }
    bool reads_zero_or_sign =
        code == X64_EQUAL || code == X64_NOT_EQUAL || code == X64_SIGN || code == X64_NO_SIGN;
    return known->test.opcode == test->opcode && known->test.size == test->size &&
           known->test.reg == test->reg && known->test.rm.base == test->rm.base &&
           known->test.immediate == test->immediate &&
           (reads_zero_or_sign || !known->only_zero_and_sign);
}

void x64_emit_test(Emitter *emitter, const X64Fields *test, X64ConditionCode code) {
    if (x64_flags_are_known(emitter, test, code)) {
        return;
    }
    x64_encode(&emitter->assembler, test);
    if (test->rm.kind == X64_AT_REGISTER) {
        remember(emitter, test, false);
    }
}
