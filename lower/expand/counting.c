// Expands the counts of a recording. The code holds the recording's address, so it is never saved.
#include "lower/expand/expansions.h"
#include "wasm/abi/recording.h"

static Place place_of(Lowering *lowering, const uint64_t *counter) {
    return place_at(make_word(lowering, (uintptr_t)counter), 0, ALIAS_BOOKKEEPING);
}

// Gives the new count.
static SsaValue increment(Lowering *lowering, Place counter) {
    SsaValue count = make_immediate(lowering, SSA_ADD, load_word(lowering, counter), 1);
    store_word(lowering, counter, count);
    return count;
}

void expand_count(Lowering *lowering, const SsaWasmOperation *operation) {
    Recording *recording = lowering->facts->options.recording;
    uint64_t *counters = recording->counters + operation->offset;
    if (operation->index == COUNT_WAY) {
        Place counter = place_of(lowering, counters);
        SsaValue way = make_resized(lowering, SSA_I64, operand(lowering, 0));
        counter.address = make_binary(lowering, SSA_ADD, counter.address,
                                      make_immediate(lowering, SSA_MUL, way, sizeof *counters));
        increment(lowering, counter);
    } else if (operation->index == COUNT_CALLEE) {
        CALL_HELPER(lowering, HELPER_COUNT_CALLEE, SSA_VOID,
                    make_word(lowering, (uintptr_t)recording),
                    make_word(lowering, operation->offset), operand(lowering, 0));
    } else {
        SsaValue calls = increment(lowering, place_of(lowering, counters + COUNTER_OF_CALLS));
        SsaValue now = increment(lowering, place_of(lowering, &recording->clock));
        Place first_call = place_of(lowering, counters + COUNTER_OF_FIRST_CALL);
        SsaValue is_first = make_immediate(lowering, SSA_EQ, calls, 1);
        store_word(lowering, first_call,
                   make_select(lowering, is_first, now, load_word(lowering, first_call)));
    }
}
