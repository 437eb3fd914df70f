// Leaves out an explicit bounds check if the address is provably within the memory's minimum size,
// or if a dominating check of the same address has reached as far. What a check has shown stays
// true across calls, since memories only grow.
#include "lower/optimize/optimize.h"

enum {
    // Each check that is used again keeps its clamped address in a register.
    BUCKETS = 8
};

// So many bytes from `address` on are in the memory, in the blocks that `block` dominates.
typedef struct Check {
    SsaValue address;
    SsaValue checked;
    BlockId block;
    uint32_t memory;
    uint32_t reach;
} Check;

typedef struct Checks {
    Check buckets[BUCKETS];
} Checks;

static Check *bucket_of(Lowering *lowering, SsaValue address) {
    return &STATE_OF(lowering, OPTIMIZATION_BOUNDS_ELIMINATION, Checks)->buckets[address % BUCKETS];
}

SsaValue find_checked_address(Lowering *lowering, uint32_t memory, SsaValue address,
                              uint32_t reach) {
    if (!is_enabled(lowering, OPTIMIZATION_BOUNDS_ELIMINATION)) {
        return NO_VALUE;
    }
    uint64_t least = least_memory_size(&lowering->facts->module->memories[memory]);
    if (ssa_possible_bits(output_of(lowering), address) <= least - reach) {
        log_applied(lowering, OPTIMIZATION_BOUNDS_ELIMINATION);
        return make_wide(lowering, address);
    }
    const Check *check = bucket_of(lowering, address);
    if (check->address == address && check->memory == memory && check->reach >= reach &&
        dominates_here(lowering, check->block)) {
        log_applied(lowering, OPTIMIZATION_BOUNDS_ELIMINATION);
        return check->checked;
    }
    return NO_VALUE;
}

void remember_checked_address(Lowering *lowering, uint32_t memory, SsaValue address, uint32_t reach,
                              SsaValue checked) {
    *bucket_of(lowering, address) = (Check){address, checked, open_block(lowering), memory, reach};
}
