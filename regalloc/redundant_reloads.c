// Turns a reload into a move, or into nothing, where a register still holds what the slot does.
//
// A range is spilled wherever it found no register for a whole gap between uses. Yet its last
// register is often left alone for the first few instructions of that gap.
#include "regalloc/allocator.h"

enum {
    // In instructions and moves. A register seldom lasts longer where values are spilled.
    LONGEST_SEARCH = 16
};

static RegisterMask written_by(const Allocator *allocator, const MachineInstruction *instruction) {
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    RegisterMask written = clobbered_by_call(allocator, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!operand_is_use(&operands[i]) &&
            location_kind(operands[i].location) == LOCATION_REGISTER) {
            written |= register_bit(operands[i].location);
        }
    }
    return written;
}

// Whether the only way to the instruction is from the one before it.
static bool follows_straight(const Allocator *allocator, uint32_t index) {
    BlockId id = allocator->block_of[index];
    const MachineBlock *block = machine_block(allocator, id);
    return index != block->first ||
           (block->predecessors.count == 1 &&
            *machine_edges(allocator->function, block->predecessors) + 1 == id);
}

// Searches back from the reload, through the `count` moves before it, for one between its slot and
// a register that nothing has written since.
static Location find_source(const Allocator *allocator, const MachineMove *reload, uint32_t count) {
    const MachineFunction *function = allocator->function;
    RegisterMask written = 0;
    uint32_t index = reload->instruction;
    for (unsigned step = 0; step < LONGEST_SEARCH && count > 0; step++) {
        const MachineMove *move = &function->moves.items[count - 1];
        if (move->instruction != index) {
            const MachineInstruction *instruction = &function->instructions.items[index];
            if (!follows_straight(allocator, index) ||
                (instruction->opcode == MACHINE_LABEL && instruction->operand_count != 0)) {
                break;
            }
            written |= written_by(allocator, instruction - 1);
            index--;
            continue;
        }
        count--;
        if (move->to == reload->from || move->from == reload->from) {
            Location reg = move->to == reload->from ? move->from : move->to;
            if ((written & register_bit(reg)) == 0 && move->type == reload->type) {
                return reg;
            }
            if (move->to == reload->from) {
                break;
            }
        }
        written |= location_kind(move->to) == LOCATION_REGISTER ? register_bit(move->to) : 0;
    }
    return reload->from;
}

void remove_redundant_reloads(Allocator *allocator) {
    MachineFunction *function = allocator->function;
    if (function->spill_bytes == 0) {
        return;
    }
    // By slot: until which instruction a search could reach the latest move to or from it.
    uint32_t *in_reach = ARENA_ZEROS(allocator->arena, uint32_t, function->spill_bytes / SLOT_UNIT);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < function->moves.count; i++) {
        MachineMove move = function->moves.items[i];
        Location slot = location_kind(move.to) == LOCATION_SLOT ? move.to : move.from;
        if (location_kind(slot) == LOCATION_SLOT) {
            uint32_t *reach = &in_reach[location_number(slot) / SLOT_UNIT];
            if (move.from == slot && move.instruction < *reach) {
                move.from = find_source(allocator, &move, kept);
            }
            *reach = move.instruction + LONGEST_SEARCH;
        }
        function->moves.items[kept] = move;
        kept += move.from != move.to;
    }
    function->moves.count = kept;
}
