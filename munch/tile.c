// What a matcher calls: the rules for absorbing an operation, and new vregs and constants.
#include "munch/muncher.h"

static bool reads(const SsaInstruction *instruction, SsaValue value) {
    unsigned count = ssa_op_info[instruction->op].operand_count;
    for (unsigned i = 0; i < count; i++) {
        if (instruction->operands[i] == value) {
            return true;
        }
    }
    return false;
}

// A value goes away when all its users absorb it, and a user is repeated in each of its own.
static unsigned count_sharers(const Match *match, SsaValue value) {
    const MunchedValue *munched = &match->muncher->values[value];
    if (munched->state & VALUE_IS_NEEDED) {
        return UINT8_MAX;
    }
    uint32_t sharers = munched->use_count;
    for (unsigned i = 0; i < match->absorbed.count; i++) {
        if (match->absorbed.sharers[i] > sharers &&
            reads(tile_at(match, match->absorbed.values[i]), value)) {
            sharers = match->absorbed.sharers[i];
        }
    }
    return MIN(sharers, UINT8_MAX);
}

static bool may_absorb_load(const Match *match, SsaValue value, unsigned sharers) {
    const SsaInstruction *load = tile_at(match, value);
    const MunchedValue *values = match->muncher->values;
    if (sharers > 1 || match->absorbed.load != NO_VALUE || load->block != match->root->block ||
        values[value].effect_count != values[match->value].effect_count) {
        return false;
    }
    if (load->access.trap == TRAP_NONE) {
        return true;
    }
    // An instruction has one trap code and one position.
    return match->trap == TRAP_NONE ||
           (match->trap == load->access.trap && match->root->op == SSA_STORE);
}

static bool may_absorb_from_other_block(const Match *match, const SsaInstruction *inner) {
    if (is_hotter(match->ssa, match->root->block, inner->block)) {
        return false;
    }
    // Two operands would stay live on the way in place of one result.
    return ssa_op_info[inner->op].operand_count < 2 || ssa_op_has(inner->op, SSA_COMPARES) ||
           tile_at(match, inner->operands[0])->op == SSA_CONSTANT ||
           tile_at(match, inner->operands[1])->op == SSA_CONSTANT;
}

static bool may_absorb(const Match *match, SsaValue value, unsigned sharers, bool even_if_needed) {
    const SsaInstruction *inner = tile_at(match, value);
    if (inner->op == SSA_FRAME) {
        return true;
    }
    if (inner->op == SSA_LOAD) {
        return may_absorb_load(match, value, sharers);
    }
    if (is_rematerialized_for(match->muncher, value, match->value)) {
        return true;
    }
    if (ssa_op_has(inner->op, SSA_EFFECT) ||
        ((match->muncher->values[value].state & VALUE_IS_NEEDED) && !even_if_needed)) {
        return false;
    }
    return inner->block == match->root->block || may_absorb_from_other_block(match, inner);
}

bool tile_try_absorb(Match *match, SsaValue value, bool even_if_needed) {
    Absorbed *absorbed = &match->absorbed;
    if (match->muncher->mode == MUNCH_OFF || absorbed->count == MAX_ABSORBED) {
        return false;
    }
    unsigned sharers = count_sharers(match, value);
    if (!may_absorb(match, value, sharers, even_if_needed)) {
        return false;
    }
    if (tile_at(match, value)->op == SSA_LOAD) {
        absorbed->load = value;
    }
    absorbed->values[absorbed->count] = value;
    absorbed->sharers[absorbed->count] = (uint8_t)sharers;
    absorbed->count++;
    return true;
}

uint32_t tile_use_count(const Match *match, SsaValue value) {
    return match->muncher->values[value].use_count;
}

Vreg tile_new_vreg(Match *match, SsaType type) {
    return new_vreg(match->muncher, type);
}

Vreg tile_constant(Match *match, SsaType type, uint64_t low, uint64_t high) {
    MachineConstant constant = {
        .low = ssa_type_size(type) == sizeof(uint32_t) ? (uint32_t)low : low,
        .high = type == SSA_V128 ? high : 0,
    };
    bool is_wide = type == SSA_V128 && match->root->type == SSA_V256;
    return intern_literal(match->muncher, is_wide ? SSA_V256 : type, constant);
}
