// Finds the stores that cannot straddle the end of a guarded memory, and so need no probe.
//
// A store lies wholly inside or wholly outside if it is aligned, since the end is at a multiple of
// 64 KiB. It is inside if it ends within the memory's minimum size, or if a dominating access has
// reached as far from the same address. That stays true across calls, since memories only grow.
#include "lower/optimize/optimize.h"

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

typedef struct KnownReaches {
    uint32_t latest[BUCKETS]; // likewise
    VECTOR(Reach) list;
} KnownReaches;

static bool is_reached(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t bytes) {
    const KnownReaches *known = STATE_OF(lowering, OPTIMIZATION_PROBE_ELIMINATION, KnownReaches);
    uint32_t next = known->latest[address % BUCKETS];
    for (unsigned step = 0; step < LONGEST_SEARCH && next != 0; step++) {
        const Reach *reach = &known->list.items[next - 1];
        if (reach->address == address && reach->memory == memory && reach->bytes >= bytes &&
            dominates_here(lowering, reach->block)) {
            return true;
        }
        next = reach->earlier;
    }
    return false;
}

void learn_reach(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t bytes) {
    if (is_reached(lowering, memory, address, bytes)) {
        return;
    }
    KnownReaches *known = STATE_OF(lowering, OPTIMIZATION_PROBE_ELIMINATION, KnownReaches);
    uint32_t *latest = &known->latest[address % BUCKETS];
    VECTOR_PUSH(arena_of(lowering), &known->list,
                (Reach){address, memory, bytes, open_block(lowering), *latest});
    *latest = known->list.count;
}

static bool is_all_in_or_out(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t offset,
                             uint32_t size) {
    const SsaFunction *function = output_of(lowering);
    const SsaInstruction *sum = built(lowering, address);
    SsaValue base = address;
    uint64_t addend = 0;
    if (sum->op == SSA_ADD && built(lowering, sum->operands[1])->op == SSA_CONSTANT) {
        base = sum->operands[0];
        addend = built(lowering, sum->operands[1])->bits;
    }
    bool is_aligned = ((ssa_possible_bits(function, base) | (addend + offset)) & (size - 1)) == 0;
    uint64_t reach = (uint64_t)offset + size;
    // An access that has reached this far from the base also shows that the sum does not wrap.
    return is_aligned || is_reached(lowering, memory, address, reach) ||
           (base != address && is_reached(lowering, memory, base, addend + reach)) ||
           ssa_upper_bound(function, address) + reach <=
               least_memory_size(&lowering->facts->module->memories[memory]);
}

bool may_straddle_end(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t offset,
                      uint32_t size) {
    if (size == 1) {
        return false;
    }
    if (!is_enabled(lowering, OPTIMIZATION_PROBE_ELIMINATION) ||
        !is_all_in_or_out(lowering, memory, address, offset, size)) {
        return true;
    }
    log_applied(lowering, OPTIMIZATION_PROBE_ELIMINATION);
    return false;
}
