// Learns in one walk what the tiler must know of each value: who uses it, whether it has to run,
// and which effects and calls stand before it. The function holds no dead code, so every use
// counts.
#include "munch/muncher.h"

// Where the walk stands. Loads that fault for different reasons keep their order, as effects do.
typedef struct Walk {
    uint32_t effect_count;
    TrapCode last_fault;
    SsaValue now;
    SsaValue last_call;
} Walk;

// Calls, jumps and returns take their operands in registers. A call may rematerialize a sum, which
// is decided when more is known.
static void analyze_transfer(Muncher *muncher, const SsaInstruction *transfer, Walk *walk) {
    const SsaValue *operands = ssa_list(muncher->ssa, transfer->list);
    bool is_call = transfer->op == SSA_CALL || transfer->op == SSA_CALL_ADDRESS;
    for (uint32_t i = 0; i < transfer->list.count; i++) {
        MunchedValue *operand = &muncher->values[operands[i]];
        operand->use_count++;
        operand->last_use = walk->now;
        if (is_call && operands[i] < walk->last_call &&
            ssa_at(muncher->ssa, operands[i])->op == SSA_ADD) {
            muncher->values[walk->now].state = VALUE_MAY_REMATERIALIZE;
        } else {
            operand->state |= VALUE_IS_NEEDED;
        }
    }
    walk->effect_count++;
    if (is_call) {
        walk->last_call = walk->now;
        const SsaBlock *block = ssa_block(muncher->ssa, transfer->block);
        if (block->loop != NO_BLOCK && !block->is_cold) {
            muncher->blocks[block->loop].loop_calls = true;
        }
    }
}

// Operations come in no order that a processor could predict, so this avoids branches.
static void analyze_operation(Muncher *muncher, const SsaInstruction *operation,
                              MunchedValue *munched, Walk *walk) {
    SsaOpInfo info = ssa_op_info[operation->op];
    if (info.operand_count == SSA_LIST) {
        analyze_transfer(muncher, operation, walk);
        return;
    }
#pragma GCC unroll 3
    for (unsigned i = 0; i < SSA_INLINE_OPERANDS; i++) {
        // The operation stands in for an operand that it lacks.
        bool is_operand = i < info.operand_count;
        MunchedValue *operand =
            &muncher->values[choose(is_operand, operation->operands[i], walk->now)];
        operand->use_count += is_operand;
        operand->last_use = walk->now;
    }
    TrapCode fault = operation->op == SSA_LOAD ? operation->access.trap : TRAP_NONE;
    bool faults = fault != TRAP_NONE;
    if (UNLIKELY(faults & (fault != walk->last_fault))) {
        walk->effect_count += walk->last_fault != TRAP_NONE;
        walk->last_fault = fault;
    }
    bool has_effect = (info.properties & (SSA_EFFECT | SSA_TERMINATES)) != 0;
    munched->state = VALUE_IS_TILED | (faults | has_effect) * VALUE_MUST_RUN;
    munched->effect_count = walk->effect_count;
    munched->cost = COMPARISON_COST;
    walk->effect_count += has_effect;
    // Nothing absorbs an effect or a terminator, so theirs are chosen later, when more is known.
    muncher->weighed.items[muncher->weighed.count] = walk->now;
    muncher->weighed.count += (info.properties & (SSA_COMPARES | SSA_EFFECT | SSA_TERMINATES)) == 0;
}

void analyze_uses(Muncher *muncher) {
    const SsaInstruction *instructions = muncher->ssa->instructions.items;
    uint32_t count = muncher->ssa->instructions.count;
    VregInfo *vregs = muncher->function->vregs.items;
    Walk walk = {.last_fault = TRAP_NONE};
    for (SsaValue value = 0; value < count; value++) {
        const SsaInstruction *instruction = &instructions[value];
        MunchedValue *munched = &muncher->values[value];
        *munched = (MunchedValue){.last_call = walk.last_call, .alias = NO_VALUE};
        vregs[value] = (VregInfo){.constant = NO_CONSTANT,
                                  .type = instruction->type,
                                  .is_literal = instruction->op == SSA_EXTEND_U};
        switch (instruction->op) {
        case SSA_CONSTANT:
        case SSA_INSTANCE:
            declare_literal(muncher, value);
            break;
        case SSA_NOTHING:
        case SSA_PARAMETER:
        case SSA_ARGUMENT:
        case SSA_RESULT:
        case SSA_CATCH:
        case SSA_TRAP:
            break;
        default:
            walk.now = value;
            analyze_operation(muncher, instruction, munched, &walk);
        }
    }
}
