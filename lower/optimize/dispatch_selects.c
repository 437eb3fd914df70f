// Makes a select a branch if it decides where a loop's jump table goes the next time round.
//
// Compilers turn an interpreter's `pc += condition ? offset : 1` into a select, and likewise the
// choice of a machine's next state. The indirect jump is then mispredicted whenever a branch would
// have been, but later, and every dispatch waits for the condition. So a branch is never worse.
#include "lower/optimize/optimize.h"
#include "wasm/support/bit_set.h"

enum {
    FEWEST_HANDLERS = 8 // a smaller switch often goes the same way for both outcomes
};

// What a value is to the switch. The walk from its index passes at most one load.
typedef enum Role {
    ROLE_INDEX,
    ROLE_ADDRESS, // a term of the address that the index is loaded from
    ROLE_COUNT,
} Role;

typedef struct Step {
    SsaValue source;
    Role role;
} Step;

typedef struct DispatchSelects {
    uint64_t *chosen;              // by source; null until the function has been searched
    uint64_t *visited[ROLE_COUNT]; // all switches share them, which keeps the cost linear
    VECTOR(Step) steps;
} DispatchSelects;

static void visit(const SsaFunction *input, DispatchSelects *selects, SsaValue source, Role role) {
    if (!bit_set_has(selects->visited[role], source)) {
        bit_set_add(selects->visited[role], source);
        VECTOR_PUSH(input->arena, &selects->steps, (Step){source, role});
    }
}

static bool is_load(const SsaFunction *input, const SsaInstruction *instruction) {
    return instruction->op == SSA_WASM &&
           opcode_info(input->wasm_operations.items[instruction->index].opcode)->opcode_class ==
               OPCODE_CLASS_MEMORY;
}

static void visit_operands(const SsaFunction *input, DispatchSelects *selects, Step step) {
    const SsaInstruction *instruction = ssa_at(input, step.source);
    switch (instruction->op) {
    case SSA_PARAMETER:
        for (uint32_t i = 0; i < ssa_block(input, instruction->block)->predecessors.count; i++) {
            visit(input, selects, *argument_of(input, instruction, i), step.role);
        }
        break;
    case SSA_SELECT:
        visit(input, selects, instruction->operands[1], step.role);
        visit(input, selects, instruction->operands[2], step.role);
        break;
    case SSA_ADD:
    case SSA_SUB:
        visit(input, selects, instruction->operands[0], step.role);
        visit(input, selects, instruction->operands[1], step.role);
        break;
    case SSA_AND:
    case SSA_SHL:
    case SSA_SHR_U:
    case SSA_WRAP:
        visit(input, selects, instruction->operands[0], step.role);
        break;
    default:
        if (step.role == ROLE_INDEX && is_load(input, instruction)) {
            visit(input, selects, ssa_list(input, instruction->list)[0], ROLE_ADDRESS);
        }
        break;
    }
}

static void search_switch(const SsaFunction *input, DispatchSelects *selects, SsaValue dispatch) {
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (selects->visited[role] == NULL) {
            selects->visited[role] = bit_set_new(input->arena, input->instructions.count);
        }
    }
    visit(input, selects, ssa_at(input, dispatch)->operands[0], ROLE_INDEX);
    while (selects->steps.count > 0) {
        Step step = VECTOR_POP(&selects->steps);
        // What stands after the switch reaches it by a back edge.
        if (step.source > dispatch && ssa_at(input, step.source)->op == SSA_SELECT) {
            bit_set_add(selects->chosen, step.source);
        }
        visit_operands(input, selects, step);
    }
}

static bool decides_dispatch(Lowering *lowering) {
    const SsaFunction *input = input_of(lowering);
    DispatchSelects *selects = STATE_OF(lowering, OPTIMIZATION_DISPATCH_SELECTS, DispatchSelects);
    if (selects->chosen == NULL) {
        selects->chosen = bit_set_new(input->arena, input->instructions.count);
        for (BlockId id = 0; id < input->blocks.count; id++) {
            const SsaBlock *block = ssa_block(input, id);
            if (block->successors.count >= FEWEST_HANDLERS && block->loop != NO_BLOCK) {
                search_switch(input, selects, block->end - 1);
            }
        }
    }
    return bit_set_has(selects->chosen, lowering->copier.source);
}

SsaValue rewrite_dispatch_select(Lowering *lowering, const SsaInstruction *source,
                                 const SsaValue *operands) {
    if (ssa_block(input_of(lowering), source->block)->loop == NO_BLOCK ||
        built(lowering, operands[0])->op == SSA_CONSTANT || !decides_dispatch(lowering)) {
        return NO_VALUE;
    }
    BlockId arms[2];
    arms[0] = new_block(lowering);
    arms[1] = new_block(lowering);
    BlockId done = new_block(lowering);
    make_branch(lowering, operands[0], BRANCH_UNKNOWN, arms[0], arms[1]);
    for (unsigned i = 0; i < COUNT_OF(arms); i++) {
        ssa_open_block(builder_of(lowering), arms[i], false);
        make_jump(lowering, done, operands[1 + i]);
    }
    ssa_open_block(builder_of(lowering), done, false);
    return ssa_parameter(builder_of(lowering), type_of(lowering, operands[1]));
}
