// Decides where constants are built.
//
// A tile names a constant by its literal, a vreg that nothing defines. Where a register is needed,
// the constant is built before the outermost loop that makes no call, or else just before its use.
// The allocator undoes either choice when it is short of registers, by rematerializing the
// constant.
#include "munch/muncher.h"

enum {
    // Loops that a constant may leave. More would gain little and lengthen live ranges.
    MAX_HOISTING_DEPTH = 3,
    // Constants that are built in one place. More would find no registers, and only cost time.
    MOST_HOISTED = 48,
};

// How much rarer a block must be than the use before a constant moves there.
static const float HOISTING_GAIN = 1.5F;

Vreg new_vreg(Muncher *muncher, SsaType type) {
    MachineFunction *function = muncher->function;
    VECTOR_PUSH(muncher->arena, &function->vregs,
                (VregInfo){.constant = NO_CONSTANT, .type = type});
    return function->vregs.count - 1;
}

static void make_literal(Muncher *muncher, Vreg vreg, MachineConstant constant) {
    MachineFunction *function = muncher->function;
    function->vregs.items[vreg].constant = function->constants.count;
    function->vregs.items[vreg].is_literal = true;
    VECTOR_PUSH(muncher->arena, &function->constants, constant);
    VECTOR_PUSH(muncher->arena, &muncher->copies, (ConstantCopies){.hoisted_to = NO_BLOCK});
}

void declare_literal(Muncher *muncher, SsaValue value) {
    const SsaInstruction *instruction = ssa_at(muncher->ssa, value);
    if (instruction->op == SSA_INSTANCE) {
        muncher->function->vregs.items[value].is_literal = true;
        return;
    }
    MachineConstant constant = {.low = instruction->bits};
    if (ssa_type_is_vector(instruction->type)) {
        memcpy(&constant, &muncher->ssa->vectors.items[instruction->index], sizeof constant);
    }
    make_literal(muncher, value, constant);
}

Vreg intern_literal(Muncher *muncher, SsaType type, MachineConstant constant) {
    Vreg *literal = hash_map_at(&muncher->tile_constants, type, KEY_OF(constant));
    if (*literal == NOT_IN_MAP) {
        *literal = new_vreg(muncher, type);
        make_literal(muncher, *literal, constant);
    }
    return *literal;
}

static BlockId hoisting_target(const Muncher *muncher, const SsaBlock *block) {
    BlockId target = NO_BLOCK;
    float frequency = block->frequency / HOISTING_GAIN;
    BlockId loop = block->loop;
    for (unsigned depth = 0; depth < MAX_HOISTING_DEPTH; depth++) {
        if (loop == NO_BLOCK || muncher->blocks[loop].loop_calls) {
            break;
        }
        BlockId outside = ssa_block(muncher->ssa, loop)->dominator;
        if (ssa_block(muncher->ssa, outside)->frequency < frequency) {
            target = outside;
            frequency = ssa_block(muncher->ssa, outside)->frequency;
        }
        loop = ssa_block(muncher->ssa, outside)->loop;
    }
    return target;
}

void choose_hoisting_targets(Muncher *muncher) {
    const SsaFunction *ssa = muncher->ssa;
    for (uint32_t i = 0; i < ssa->layout.count; i++) {
        MunchedBlock *block = &muncher->blocks[ssa->layout.items[i]];
        block->number = i;
        block->hoist_to = hoisting_target(muncher, ssa_block(ssa, ssa->layout.items[i]));
        block->first_hoisted = NO_HOISTED_CONSTANT;
    }
}

Vreg hoist_literal(Muncher *muncher, Vreg literal, BlockId block) {
    BlockId target = muncher->blocks[block].hoist_to;
    if (target == NO_BLOCK) {
        return literal;
    }
    VregInfo info = muncher->function->vregs.items[literal];
    ConstantCopies *copies = &muncher->copies.items[info.constant];
    if (copies->hoisted_to != target) {
        if (muncher->blocks[target].hoisted_count == MOST_HOISTED) {
            return literal;
        }
        muncher->blocks[target].hoisted_count++;
        copies->hoisted_to = target;
        copies->hoisted = new_vreg(muncher, info.type);
        muncher->function->vregs.items[copies->hoisted].constant = info.constant;
        uint32_t *first = &muncher->blocks[target].first_hoisted;
        VECTOR_PUSH(muncher->arena, &muncher->hoisted, (HoistedConstant){copies->hoisted, *first});
        *first = muncher->hoisted.count - 1;
    }
    return copies->hoisted;
}
