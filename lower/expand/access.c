// Makes the loads and stores of every expansion, by way of the optimizations that can spare a load.
#include "lower/expand/expansions.h"

static SsaValue make_immutable_load(Lowering *lowering, SsaType type, Place place, unsigned size,
                                    SsaValue record) {
    ImmutableLoad load = {record, type, place.access};
    load.access.size = (uint8_t)size;
    SsaValue value = find_immutable_load(lowering, load);
    if (value != NO_VALUE) {
        return value;
    }
    value = forward_load(lowering, type, place, size); // from the store that made the object
    if (value == NO_VALUE) {
        value = make_access(lowering, SSA_LOAD, type, place, size, 0, 0);
    }
    number_immutable_load(lowering, load, value);
    return value;
}

SsaValue make_load(Lowering *lowering, SsaType type, Place place, unsigned size) {
    if ((place.access.flags & ACCESS_IMMUTABLE) != 0) {
        return make_immutable_load(lowering, type, place, size, place.address);
    }
    SsaValue value = forward_load(lowering, type, place, size);
    if (value == NO_VALUE) {
        value = make_access(lowering, SSA_LOAD, type, place, size, 0, 0);
        remember_load(lowering, place, size, value);
    }
    return value;
}

SsaValue load_from_operand(Lowering *lowering, uint32_t number, SsaType type, Place place,
                           unsigned size) {
    SsaValue first_address = lowering->copier.copies[operand_source(lowering, number)];
    if ((place.access.flags & ACCESS_IMMUTABLE) == 0 || first_address == NO_VALUE) {
        return make_load(lowering, type, place, size);
    }
    return make_immutable_load(lowering, type, place, size, first_address);
}

// A narrow store has no use for an operation that changes only higher bits.
static SsaValue stored_bits(const Lowering *lowering, SsaValue value, unsigned size) {
    const SsaInstruction *instruction = built(lowering, value);
    uint64_t mask = 0;
    if (size > sizeof(uint16_t)) {
        return value;
    }
    uint64_t stored = size == 1 ? UINT8_MAX : UINT16_MAX;
    bool is_idle =
        instruction->op == SSA_EXTEND16_S || (instruction->op == SSA_EXTEND8_S && size == 1) ||
        (instruction->op == SSA_AND && is_constant(lowering, instruction->operands[1], &mask) &&
         (~mask & stored) == 0);
    return is_idle ? instruction->operands[0] : value;
}

void make_store(Lowering *lowering, Place place, unsigned size, SsaValue value) {
    make_access(lowering, SSA_STORE, SSA_VOID, place, size, stored_bits(lowering, value, size), 0);
    remember_store(lowering, place, size, value);
}

Place frame_place(Lowering *lowering, uint32_t offset) {
    SsaInstruction frame = {.op = SSA_FRAME, .type = SSA_I64, .operands = {0}, .bits = 0};
    return place_at(ssa_intern(builder_of(lowering), &frame), offset, ALIAS_FRAME);
}
