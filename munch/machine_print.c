// Prints the machine IR, before or after allocation.
//
//   v3:rax = add.32 v1:rax, v2:[8]
//   reload [0] -> rcx ; v1
#include <inttypes.h>

#include "munch/munch.h"

static void print_constant(Text *text, const MachineFunction *function, uint32_t index) {
    MachineConstant constant = function->constants.items[index];
    if (constant.high != 0) {
        text_print(text, "#0x%" PRIx64 "%016" PRIx64, constant.high, constant.low);
    } else {
        text_print(text, "#0x%" PRIx64, constant.low);
    }
}

void machine_print_location(Text *text, const MachineFunction *function, Location location) {
    switch (location_kind(location)) {
    case LOCATION_REGISTER:
        text_print(text, "%s", function->target->register_name((Register)location));
        break;
    case LOCATION_SLOT:
        text_print(text, "[%u]", location_number(location));
        break;
    case LOCATION_CONSTANT:
        print_constant(text, function, location_number(location));
        break;
    case LOCATION_NONE:
        text_print(text, "nowhere");
        break;
    }
}

static void print_operand(Text *text, const MachineFunction *function,
                          const MachineOperand *operand) {
    if (operand->kind == OPERAND_CLOBBER) {
        text_print(text, "clobber");
    } else if (function->vregs.items[operand->vreg].is_literal) {
        machine_print_location(text, function, literal_location(function, operand->vreg));
        if (operand->location == literal_location(function, operand->vreg)) {
            return;
        }
    } else {
        text_print(text, "v%u", operand->vreg);
    }
    if (operand->location != NO_LOCATION) {
        text_print(text, ":");
        machine_print_location(text, function, operand->location);
    }
}

// Returns whether there were any.
static bool print_operands(Text *text, const MachineFunction *function,
                           const MachineInstruction *instruction, bool uses) {
    const MachineOperand *operands = machine_operands(function, instruction);
    bool any = false;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operand_is_use(&operands[i]) == uses) {
            text_print(text, "%s%s", any ? "," : "", any || uses ? " " : "");
            print_operand(text, function, &operands[i]);
            any = true;
        }
    }
    return any;
}

static void print_opcode(Text *text, const MachineFunction *function,
                         const MachineInstruction *instruction) {
    static const char *const names[MACHINE_FIRST_TARGET_OPCODE] = {
        [MACHINE_NOTHING] = "nothing",     [MACHINE_LABEL] = "label",
        [MACHINE_CONSTANT] = "constant",   [MACHINE_JUMP] = "jump",
        [MACHINE_CALL] = "call",           [MACHINE_CALL_ADDRESS] = "call",
        [MACHINE_TAIL_CALL] = "tail_call", [MACHINE_TAIL_CALL_ADDRESS] = "tail_call",
        [MACHINE_RETURN] = "return",       [MACHINE_TRAP] = "trap",
    };
    if (instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE) {
        function->target->print_instruction(text, instruction);
        return;
    }
    text_print(text, "%s", names[instruction->opcode]);
    if (instruction->opcode == MACHINE_CALL || instruction->opcode == MACHINE_TAIL_CALL) {
        text_print(text,
                   instruction->immediate & SUPERBLOCK_LABEL ? " superblock%" PRId64
                                                             : " func%" PRId64,
                   instruction->immediate & ~(int64_t)SUPERBLOCK_LABEL);
    } else if (instruction->opcode == MACHINE_TRAP) {
        text_print(text, " \"%s\"", trap_message(instruction->trap));
    } else if (instruction->opcode == MACHINE_CONSTANT) {
        Vreg vreg = machine_operands(function, instruction)->vreg;
        text_print(text, " ");
        print_constant(text, function, function->vregs.items[vreg].constant);
    }
}

void machine_print_instruction(Text *text, const MachineFunction *function, uint32_t index) {
    const MachineInstruction *instruction = &function->instructions.items[index];
    if (print_operands(text, function, instruction, false)) {
        text_print(text, " = ");
    }
    print_opcode(text, function, instruction);
    print_operands(text, function, instruction, true);
}

static void print_move(Text *text, const MachineFunction *function, const MachineMove *move) {
    const char *name = location_kind(move->to) == LOCATION_SLOT ? "spill" : "move";
    if (location_kind(move->from) != LOCATION_REGISTER) {
        name = location_kind(move->from) == LOCATION_SLOT ? "reload" : "remat";
    }
    text_print(text, "    %s ", name);
    machine_print_location(text, function, move->from);
    text_print(text, " -> ");
    machine_print_location(text, function, move->to);
    if (move->vreg != NO_VREG && !function->vregs.items[move->vreg].is_literal) {
        text_print(text, " ; v%u", move->vreg);
    }
    text_print(text, "\n");
}

static void print_heading(Text *text, const MachineFunction *function, BlockId id) {
    const MachineBlock *block = &function->blocks.items[id];
    text_print(text, "block%u(", id);
    print_operands(text, function, &function->instructions.items[block->first], false);
    text_print(text, "): ; frequency %.3g%s%s\n", (double)block->frequency,
               block->is_cold ? ", cold" : "", block->has_frame ? ", frame" : "");
}

static void print_successors(Text *text, const MachineFunction *function,
                             const MachineBlock *block) {
    for (uint32_t i = 0; i < block->successors.count; i++) {
        text_print(text, "%s block%u", i == 0 ? " ->" : ",",
                   machine_edges(function, block->successors)[i]);
    }
}

void machine_print(Text *text, const MachineFunction *function) {
    uint32_t next_move = 0;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        print_heading(text, function, id);
        for (uint32_t index = block->first; index < block->end; index++) {
            while (next_move < function->moves.count &&
                   function->moves.items[next_move].instruction == index) {
                print_move(text, function, &function->moves.items[next_move++]);
            }
            if (function->instructions.items[index].opcode <= MACHINE_LABEL) {
                continue;
            }
            text_print(text, "    ");
            machine_print_instruction(text, function, index);
            if (index == block->end - 1) {
                print_successors(text, function, block);
            }
            text_print(text, "\n");
        }
    }
}
