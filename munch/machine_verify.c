// Checks a machine function, before allocation, against the rules of machine.h.
//
// That each definition reaches its uses is left to the allocator's checker.
#include "munch/munch.h"
#include "wasm/support/bit_set.h"

typedef struct Verifier {
    const MachineFunction *function;
    uint64_t *defined;
    uint32_t index; // of the instruction being checked
} Verifier;

static void require(const Verifier *verifier, bool condition, const char *rule) {
    if (!condition) {
        Text text = {.arena = verifier->function->arena};
        machine_print_instruction(&text, verifier->function, verifier->index);
        error_raise(text.arena->error, ERROR_INTERNAL, "machine instruction %u, `%s`: %s",
                    verifier->index, text_string(&text), rule);
    }
}

static RegisterClass class_of(const MachineFunction *function, const MachineOperand *operand) {
    return register_class_for(function->vregs.items[operand->vreg].type);
}

static void verify_use(const Verifier *verifier, const MachineOperand *operand) {
    const VregInfo *info = &verifier->function->vregs.items[operand->vreg];
    require(verifier, info->is_literal || bit_set_has(verifier->defined, operand->vreg),
            "it reads a vreg that nothing defines");
    if (operand->kind == OPERAND_USE || operand->kind == OPERAND_USE_LATE) {
        require(verifier, !info->is_literal || info->constant == NO_CONSTANT,
                "a constant stands where a register must");
    }
    require(verifier, !operand->is_guest_address || info->type == SSA_I32,
            "a guest address is not a zero-extended i32");
}

// A tile that absorbs a load has its trap and position. If it read the load's result as well, a
// racing thread could give it two different values for one.
static bool repeats_load(const SsaFunction *ssa, const MachineInstruction *instruction, Vreg used) {
    if (instruction->trap != TRAP_MEMORY_OUT_OF_BOUNDS || used >= ssa->instructions.count ||
        ssa_op_has(ssa_at(ssa, instruction->origin)->op, SSA_ACCESSES)) {
        return false;
    }
    const SsaInstruction *load = ssa_at(ssa, used);
    return load->op == SSA_LOAD && load->access.trap == instruction->trap &&
           load->position == instruction->position;
}

static void verify_operands(const Verifier *verifier, const MachineInstruction *instruction) {
    const MachineFunction *function = verifier->function;
    const MachineOperand *operands = machine_operands(function, instruction);
    bool is_last = instruction == &VECTOR_LAST(&function->instructions);
    require(verifier,
            instruction->first_operand + instruction->operand_count ==
                (is_last ? function->operands.count : instruction[1].first_operand),
            "the operands are not in the order of their instructions");
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MachineOperand *operand = &operands[i];
        if (operand_is_use(operand)) {
            verify_use(verifier, operand);
            require(verifier, !repeats_load(function->ssa, instruction, operand->vreg),
                    "its tile both absorbs a load and reads its result");
        }
        if (operand->kind == OPERAND_USE_FIXED || operand->kind == OPERAND_DEFINE_FIXED) {
            require(verifier,
                    operand->location < REGISTER_COUNT &&
                        register_class(operand->location) == class_of(function, operand),
                    "a fixed register is of the wrong class");
        } else if (operand->kind == OPERAND_DEFINE_TIED) {
            require(verifier,
                    i == 0 && instruction->operand_count > 1 &&
                        operands[1].kind == OPERAND_USE_TIED,
                    "a tied definition has no tied use");
        } else if (operand->kind == OPERAND_USE_TIED) {
            require(verifier,
                    i == 1 && operands[0].kind == OPERAND_DEFINE_TIED &&
                        class_of(function, operand) == class_of(function, &operands[0]),
                    "a tied use has no tied definition of its class");
        }
    }
}

static void verify_edges(const Verifier *verifier, const MachineBlock *block) {
    const MachineFunction *function = verifier->function;
    const MachineInstruction *last = &function->instructions.items[block->end - 1];
    for (uint32_t i = 0; i < block->successors.count; i++) {
        const MachineBlock *successor =
            &function->blocks.items[machine_edges(function, block->successors)[i]];
        const MachineInstruction *label = &function->instructions.items[successor->first];
        if (last->opcode != MACHINE_JUMP) {
            require(verifier, successor->predecessors.count == 1, "an edge is critical");
            continue;
        }
        require(verifier, last->operand_count == label->operand_count,
                "a jump does not pass one value for each parameter");
        for (uint32_t j = 0; j < last->operand_count; j++) {
            require(verifier,
                    class_of(function, &machine_operands(function, last)[j]) ==
                        class_of(function, &machine_operands(function, label)[j]),
                    "a jump passes a value of the wrong class");
        }
    }
}

static void collect_definitions(Verifier *verifier) {
    const MachineFunction *function = verifier->function;
    for (verifier->index = 0; verifier->index < function->instructions.count; verifier->index++) {
        const MachineInstruction *instruction = &function->instructions.items[verifier->index];
        const MachineOperand *operands = machine_operands(function, instruction);
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            if (!operand_is_use(&operands[i]) && operands[i].kind != OPERAND_CLOBBER) {
                require(verifier, !bit_set_has(verifier->defined, operands[i].vreg),
                        "it defines a vreg again");
                bit_set_add(verifier->defined, operands[i].vreg);
            }
        }
    }
}

void machine_verify(const MachineFunction *function) {
    Verifier verifier = {function, bit_set_new(function->arena, function->vregs.count), 0};
    collect_definitions(&verifier);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        for (uint32_t index = block->first; index < block->end; index++) {
            const MachineInstruction *instruction = &function->instructions.items[index];
            verifier.index = index;
            require(&verifier, (instruction->opcode == MACHINE_LABEL) == (index == block->first),
                    "a label opens each block, and stands nowhere else");
            verify_operands(&verifier, instruction);
        }
        verify_edges(&verifier, block);
    }
}
