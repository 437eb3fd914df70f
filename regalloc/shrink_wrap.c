// Shrink-wrapping: lets the paths that need no frame run without one.
//
// Before assignment, a short path from the entry to a return is kept free of callee-saved
// registers, and values that outlive it are cut where it ends. Afterwards the prologue goes as late
// as it can.
#include "regalloc/allocator.h"

enum {
    // A longer path probably needs the registers, and gains little from a missing prologue.
    MAX_FRAMELESS_INSTRUCTIONS = 64,
    MAX_PROLOGUES = 6, // trades code size
    SAVE_AND_RESTORE = 2,
};

// Keeping a rarer early exit frameless would not pay for the moves on the other path.
static const float MIN_EARLY_EXIT_FREQUENCY = 0.05F;

typedef enum Direction {
    FORWARD,
    BACKWARD,
} Direction;

// Marks every block that a marked one leads to, or comes from, but for the barred ones.
static void spread(const Allocator *allocator, bool *marked, Direction direction,
                   const bool *barred) {
    const MachineFunction *function = allocator->function;
    BlockId *worklist = ARENA_ARRAY(allocator->arena, BlockId, function->blocks.count);
    uint32_t count = 0;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        worklist[count] = id;
        count += marked[id];
    }
    while (count != 0) {
        const MachineBlock *block = machine_block(allocator, worklist[--count]);
        SsaList list = direction == FORWARD ? block->successors : block->predecessors;
        for (uint32_t i = 0; i < list.count; i++) {
            BlockId next = machine_edges(function, list)[i];
            if (!marked[next] && (barred == NULL || !barred[next])) {
                marked[next] = true;
                worklist[count++] = next;
            }
        }
    }
}

// The fewest that a class has.
static unsigned count_caller_saved(const Target *target) {
    unsigned fewest = REGISTERS_PER_CLASS;
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        unsigned saved =
            (unsigned)__builtin_popcount(class_columns(target->callee_saved, class_id));
        fewest = MIN(fewest, target->allocatable[class_id].count - saved);
    }
    return fewest;
}

static bool has_wide_instruction(const MachineFunction *function, const MachineBlock *block,
                                 unsigned caller_saved) {
    for (uint32_t index = block->first; index < block->end; index++) {
        const MachineInstruction *instruction = &function->instructions.items[index];
        if (instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE &&
            instruction->operand_count > caller_saved) {
            return true;
        }
    }
    return false;
}

static bool leaves_function(const MachineFunction *function, const MachineBlock *block) {
    return block->successors.count == 0 &&
           function->instructions.items[block->end - 1].opcode != MACHINE_TRAP;
}

void choose_frameless_blocks(Allocator *allocator) {
    const MachineFunction *function = allocator->function;
    uint32_t block_count = function->blocks.count;
    // A function with a handler saves them all, used or not.
    allocator->saving_cost = allocator->has_handler ? 0 : SAVE_AND_RESTORE;
    if (block_count == 1 || !technique_is_on(allocator, TECHNIQUE_SHRINK_WRAPPING) ||
        allocator->needs_frame[0]) {
        return;
    }
    // A loop may want every register.
    bool *framed = ARENA_ARRAY(allocator->arena, bool, block_count);
    for (BlockId id = 0; id < block_count; id++) {
        framed[id] = machine_block(allocator, id)->loop != NO_BLOCK || allocator->needs_frame[id];
    }
    spread(allocator, framed, FORWARD, NULL);
    bool *frameless = ARENA_ARRAY(allocator->arena, bool, block_count);
    float early_exits = 0;
    bool has_frame = false;
    for (BlockId id = 0; id < block_count; id++) {
        frameless[id] = !framed[id] && leaves_function(function, machine_block(allocator, id));
        early_exits += frameless[id] ? machine_block(allocator, id)->frequency : 0;
        has_frame |= framed[id];
    }
    if (!has_frame || early_exits < MIN_EARLY_EXIT_FREQUENCY) {
        return;
    }
    spread(allocator, frameless, BACKWARD, framed);
    unsigned caller_saved = count_caller_saved(allocator->target);
    uint32_t size = 0;
    for (BlockId id = 0; id < block_count; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        size += frameless[id] ? block->end - block->first - 1 : 0;
        if (size > MAX_FRAMELESS_INSTRUCTIONS ||
            (frameless[id] && has_wide_instruction(function, block, caller_saved))) {
            return;
        }
    }
    allocator->is_frameless = frameless;
    allocator->saving_cost *= MAX(1 - early_exits, 0);
}

bool split_at_frame(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    if (allocator->is_frameless == NULL || !range->splits.at_frame) {
        return false;
    }
    bool is_also_framed = false;
    for (uint32_t i = 0; i < range->segment_count; i++) {
        BlockId last = block_at(allocator, range->segments[i].to - 1);
        for (BlockId block = block_at(allocator, range->segments[i].from); block <= last; block++) {
            if (allocator->is_frameless[block]) {
                add_cut(allocator, block_start(machine_block(allocator, block)),
                        block_end(machine_block(allocator, block)), 0);
            } else {
                is_also_framed = true;
            }
        }
    }
    AllowedSplits splits = range->splits;
    splits.at_frame = false;
    allocator->ranges.items[id].splits = splits;
    if (allocator->cuts.count == 0 || !is_also_framed) {
        allocator->cuts.count = 0;
        return false;
    }
    note_decision(allocator, id, "is split where the frame opens", NO_REGISTER);
    RangeId first = split_range(allocator, id, 1, splits);
    enqueue_range(allocator, first);
    enqueue_range(allocator, first + 1);
    return true;
}

static bool is_in_frame(const Allocator *allocator, Location location) {
    if (location_kind(location) != LOCATION_REGISTER) {
        return location_kind(location) == LOCATION_SLOT;
    }
    return (register_bit(location) & allocator->target->callee_saved) != 0;
}

static bool has_operand_in_frame(const Allocator *allocator, const MachineBlock *block) {
    const MachineFunction *function = allocator->function;
    for (uint32_t index = block->first; index < block->end; index++) {
        const MachineInstruction *instruction = &function->instructions.items[index];
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            if (is_in_frame(allocator, machine_operands(function, instruction)[i].location)) {
                return true;
            }
        }
    }
    return false;
}

// Stops once the entry has a frame, since then every block does.
static void mark_blocks_that_use_frame(const Allocator *allocator, bool *framed) {
    const MachineFunction *function = allocator->function;
    for (uint32_t i = 0; i < function->moves.count && !framed[0]; i++) {
        const MachineMove *move = &function->moves.items[i];
        framed[allocator->block_of[move->instruction]] |=
            is_in_frame(allocator, move->from) || is_in_frame(allocator, move->to);
    }
    for (BlockId id = 0; id < function->blocks.count && !framed[0]; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        // What follows a frame has one anyway, which spares most blocks the search.
        framed[id] = framed[id] ||
                     (id != 0 && framed[*machine_edges(function, block->predecessors)]) ||
                     has_operand_in_frame(allocator, block);
    }
}

static RegisterMask registers_to_save(const Allocator *allocator) {
    RegisterMask used = 0;
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        const RegisterFile *file = &allocator->files[class_id];
        used |= (RegisterMask)(file->allocatable & ~file->unsaved) << column_register(class_id, 0);
    }
    return allocator->target->callee_saved & (allocator->has_handler ? UINT64_MAX : used);
}

static uint32_t count_framed_predecessors(const Allocator *allocator, const bool *framed,
                                          BlockId id) {
    SsaList list = machine_block(allocator, id)->predecessors;
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        count += framed[machine_edges(allocator->function, list)[i]];
    }
    return count;
}

// A join with a frame on one side needs it on all. Those sides lead nowhere else.
static void open_frames_before_joins(const Allocator *allocator, bool *framed) {
    const MachineFunction *function = allocator->function;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        SsaList list = machine_block(allocator, id)->predecessors;
        if (list.count > 1 && count_framed_predecessors(allocator, framed, id) != 0) {
            for (uint32_t i = 0; i < list.count; i++) {
                framed[machine_edges(function, list)[i]] = true;
            }
        }
    }
}

static bool prologues_pay(const Allocator *allocator, const bool *framed) {
    uint32_t count = 0;
    float frequency = 0;
    for (BlockId id = 0; id < allocator->function->blocks.count; id++) {
        if (framed[id] && count_framed_predecessors(allocator, framed, id) == 0) {
            count++;
            frequency += machine_block(allocator, id)->frequency;
        }
    }
    return count == 0 ||
           (technique_is_on(allocator, TECHNIQUE_SHRINK_WRAPPING) && count <= MAX_PROLOGUES &&
            frequency <= 1 - (MIN_EARLY_EXIT_FREQUENCY / 2));
}

void place_frame(Allocator *allocator) {
    MachineFunction *function = allocator->function;
    bool *framed = allocator->needs_frame;
    function->saved = registers_to_save(allocator);
    mark_blocks_that_use_frame(allocator, framed);
    bool everywhere = framed[0];
    if (!everywhere) {
        spread(allocator, framed, FORWARD, NULL);
        open_frames_before_joins(allocator, framed);
        everywhere = !prologues_pay(allocator, framed);
    }
    for (BlockId id = 0; id < function->blocks.count; id++) {
        function->blocks.items[id].has_frame = everywhere || framed[id];
    }
}
