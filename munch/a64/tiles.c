// Turns an A64Instruction into a machine instruction, with the constraints that its row implies.
#include "munch/a64/tiles.h"

enum {
    // A shifted or extended source adds a cycle of latency on most cores, but no instruction.
    WEIGHT_MODIFIER = 1,
    // A tied result may need a copy first.
    WEIGHT_TIE = 2,
};

static unsigned weight_of(const A64Instruction *instruction) {
    const A64OpcodeInfo *info = &a64_opcodes[instruction->opcode];
    bool is_modified = info->form == A64_FORM_EXTENDED ||
                       (info->form == A64_FORM_SHIFTED && instruction->amount != 0);
    return info->weight * WEIGHT_SIMPLE + (is_modified ? WEIGHT_MODIFIER : 0) +
           (info->result == A64_RESULT_TIED ? WEIGHT_TIE : 0);
}

static bool is_wrap(const Match *match, Vreg vreg) {
    return vreg < match->ssa->instructions.count && tile_at(match, vreg)->op == SSA_WRAP;
}

void a64_write(Match *match, const A64Instruction *instruction) {
    static const uint8_t definitions[] = {
        [A64_RESULT_NEW] = OPERAND_DEFINE,
        [A64_RESULT_EARLY] = OPERAND_DEFINE_EARLY,
        [A64_RESULT_TIED] = OPERAND_DEFINE_TIED,
    };
    const A64OpcodeInfo *info = &a64_opcodes[instruction->opcode];
    A64Detail detail = {.bits = 0};
    detail.size = instruction->size;
    detail.integer_size = instruction->integer_size;
    detail.modifier = instruction->modifier;
    detail.amount = instruction->amount;
    detail.condition = instruction->condition;
    detail.lane = instruction->lane;
    detail.is_upper = instruction->is_upper;

    MachineInstruction *machine =
        tile_instruction(match, instruction->opcode, weight_of(instruction));
    if (a64_has_result(info)) {
        tile_operand(match, definitions[info->result], instruction->result);
    }
    bool follows_memory_base = false;
    for (unsigned index = 0; index < info->source_count; index++) {
        Vreg source = instruction->sources[index];
        if (source >= A64_USE_FRAME) {
            detail.implied |= (NO_VREG - source) << 2 * index;
        } else if (index == 0 && info->result == A64_RESULT_TIED) {
            tile_operand(match, OPERAND_USE_TIED, source);
        } else if (is_wrap(match, source)) {
            // As a guest address this needs no proof: uxtw drops the upper half.
            tile_use(match, tile_low_half(match, source));
        } else {
            tile_operand(match, OPERAND_USE, source)->is_guest_address = follows_memory_base;
        }
        follows_memory_base = source == A64_USE_MEMORY_BASE;
    }
    if (info->result == A64_RESULT_FLAGS) {
        machine->trap = TRAP_NONE; // the branch after it raises the tile's trap
    }
    machine->detail = detail.bits;
    machine->immediate = instruction->immediate;
}

Vreg a64_step(Match *match, SsaType type, A64Instruction *instruction) {
    instruction->result = tile_new_vreg(match, type);
    a64_write(match, instruction);
    return instruction->result;
}
