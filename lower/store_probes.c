// Finds the stores that cannot straddle the end of a guarded memory, and so need no probe.
//
// A store lies wholly inside or wholly outside if it is aligned, since the end is at a multiple of
// 64 KiB. It is inside if it ends within the memory's minimum size, or if a dominating access has
// reached as far from the same address. That stays true across calls, since memories only grow.
#include "lower/expander.h"

enum {
    BUCKETS = 64,
    LONGEST_SEARCH = 8, // accesses of one bucket, the latest first
};

// So many bytes from `address` on are in the memory, in the blocks that `block` dominates.
typedef struct Reach {
    SsaValue address;
    uint32_t memory;
    uint32_t bytes;
    BlockId block;
    uint32_t earlier; // in the same bucket: its index plus one, or 0
} Reach;

struct KnownReaches {
    uint32_t latest[BUCKETS]; // likewise
    VECTOR(Reach) list;
};

static bool is_reached(const Expander *expander, uint32_t memory, SsaValue address,
                       uint64_t bytes) {
    const KnownReaches *known = expander->reaches;
    uint32_t next = known != NULL ? known->latest[address % BUCKETS] : 0;
    for (unsigned step = 0; step < LONGEST_SEARCH && next != 0; step++) {
        const Reach *reach = &known->list.items[next - 1];
        if (reach->address == address && reach->memory == memory && reach->bytes >= bytes &&
            ssa_dominates(expander->builder.function, reach->block, expander->builder.block)) {
            return true;
        }
        next = reach->earlier;
    }
    return false;
}

void learn_reach(Expander *expander, uint32_t memory, SsaValue address, uint32_t bytes) {
    if (is_reached(expander, memory, address, bytes)) {
        return;
    }
    if (expander->reaches == NULL) {
        expander->reaches = ARENA_ZEROS(expander->arena, KnownReaches, 1);
    }
    KnownReaches *known = expander->reaches;
    uint32_t *latest = &known->latest[address % BUCKETS];
    VECTOR_PUSH(expander->arena, &known->list,
                (Reach){address, memory, bytes, expander->builder.block, *latest});
    *latest = known->list.count;
}

bool may_straddle_end(const Expander *expander, uint32_t memory, SsaValue address, uint32_t offset,
                      uint32_t size) {
    const SsaFunction *function = expander->builder.function;
    const SsaInstruction *sum = built(expander, address);
    SsaValue base = address;
    uint64_t addend = 0;
    if (sum->op == SSA_ADD && built(expander, sum->operands[1])->op == SSA_CONSTANT) {
        base = sum->operands[0];
        addend = built(expander, sum->operands[1])->bits;
    }
    bool is_aligned = ((ssa_possible_bits(function, base) | (addend + offset)) & (size - 1)) == 0;
    uint64_t reach = (uint64_t)offset + size;
    // An access that has reached this far from the base also shows that the sum does not wrap.
    return !is_aligned && !is_reached(expander, memory, address, reach) &&
           (base == address || !is_reached(expander, memory, base, addend + reach)) &&
           ssa_upper_bound(function, address) + reach >
               least_memory_size(&expander->module->memories[memory]);
}
