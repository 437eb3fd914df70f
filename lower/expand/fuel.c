// Charges fuel in metered code: for a run of instructions, and for the size of an operation on an
// array. The helpers of memories, tables and segments charge for themselves, since it
// is they that check the ranges.
#include "wasm/abi/fuel.h"

#include "lower/expand/expansions.h"

// A task may pause at the trap. That leaves the fuel as it is, so a register may go on holding it,
// but lowers the floor, so no earlier value stands in for that load.
void charge_fuel(Lowering *lowering, SsaValue amount) {
    Place fuel = store_place(lowering, offsetof(StoreContext, fuel), ALIAS_BOOKKEEPING);
    Place floor = store_place(lowering, offsetof(StoreContext, fuel_floor), ALIAS_CONTEXT);
    SsaValue left = make_binary(lowering, SSA_SUB, load_word(lowering, fuel), amount);
    store_word(lowering, fuel, left);
    SsaValue least = make_access(lowering, SSA_LOAD, SSA_I64, floor, sizeof(int64_t), 0, 0);
    make_trap_if(lowering, make_binary(lowering, SSA_LT_S, left, least), TRAP_OUT_OF_FUEL);
}

// The code for fuel_for_bytes.
void charge_for_bytes(Lowering *lowering, SsaValue bytes) {
    uint64_t known = 0;
    if (!lowering->facts->options.metered ||
        (is_constant(lowering, bytes, &known) && fuel_for_bytes(known) == 0)) {
        return;
    }
    SsaValue is_long = make_immediate(lowering, SSA_GT_U, bytes, FREE_BYTES);
    SsaValue excess = make_immediate(lowering, SSA_SUB, bytes, FREE_BYTES);
    SsaValue amount = make_immediate(lowering, SSA_DIV_U, excess, BYTES_PER_FUEL);
    charge_fuel(lowering, make_select(lowering, is_long, amount, make_word(lowering, 0)));
}
