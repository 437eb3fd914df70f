// Decides, before any byte is written, the shape of the frame and what becomes of each block:
// whether it is skipped, copied into the blocks that jump to it, or aligned.
#include "emit/state.h"
#include "wasm/support/bit_set.h"

enum {
    // A block of at most this many instructions and moves that ends in an indirect jump is copied
    // into its predecessors. Each handler of an interpreter then saves a jump, and has an indirect
    // one of its own to be predicted by. More trades code size for longer dispatch sequences.
    LONGEST_COPIED_DISPATCH = 12,
    // The same for a block that returns, whose epilogue is copied too.
    LONGEST_COPIED_RETURN = 2,
    MOST_COPIED_RESTORES = 2,
};

// A loop is aligned if it runs this often for each call, and this share of its runs come from one
// backward jump. Lower values align more loops, and add padding to cold code.
static const float hot_loop_frequency = 4.0F;
static const float hot_back_edge_share = 0.25F;

static bool makes_calls(const MachineFunction *function) {
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        if (function->instructions.items[index].flags & MACHINE_CALLS) {
            return true;
        }
    }
    return false;
}

Frame lay_out_frame(const MachineFunction *function, const Encoder *encoder) {
    Frame frame = {.saved = function->saved, .frame_pointer = NO_REGISTER};
    if (function->target->keeps_frame_pointer) {
        frame.frame_pointer = function->target->frame_pointer;
        frame.saved |= register_bit(frame.frame_pointer);
    }
    frame.saved_size = FRAME_SLOT_SIZE * (1 + (uint32_t)__builtin_popcountll(frame.saved));
    uint32_t locals_size = function->ssa->frame_bytes;
    frame.locals_offset = (uint32_t)align_up(function->spill_bytes,
                                             locals_size == 0 ? FRAME_SLOT_SIZE : FRAME_ALIGNMENT);
    frame.size = frame.saved_size + frame.locals_offset + locals_size;
    bool is_leaf = !function->ssa->is_superblock && !makes_calls(function);
    if (frame.size > frame.saved_size || !encoder->call_pushes_return_address || !is_leaf) {
        frame.size = (uint32_t)align_up(frame.size, FRAME_ALIGNMENT);
    }
    if (function->ssa->is_superblock || function->ssa->calls_deeply ||
        frame.size >= STACK_PROBE_STEP) {
        frame.probe_count = 1 + frame.size / STACK_PROBE_STEP;
    }
    return frame;
}

// The instructions and moves that a block writes besides its last instruction, up to `enough`.
static uint32_t count_work(const MachineFunction *function, const BlockLayout *layouts, BlockId id,
                           uint32_t enough) {
    const MachineBlock *block = &function->blocks.items[id];
    uint32_t work = layouts[id + 1].first_move - layouts[id].first_move;
    for (uint32_t index = block->first + 1; index + 1 < block->end && work < enough; index++) {
        work += function->instructions.items[index].opcode != MACHINE_NOTHING;
    }
    return work;
}

static const MachineInstruction *last_instruction(const MachineFunction *function, BlockId id) {
    return &function->instructions.items[function->blocks.items[id].end - 1];
}

// Whether an exception arrives there.
static bool is_landing(const MachineFunction *function, BlockId id) {
    BlockId from = machine_edges(function, function->blocks.items[id].predecessors)[0];
    return (last_instruction(function, from)->flags & MACHINE_HAS_HANDLER) != 0 &&
           machine_edges(function, function->blocks.items[from].successors)[1] == id;
}

static bool is_worth_copying(const MachineFunction *function, const BlockLayout *layouts,
                             BlockId id) {
    const MachineBlock *block = &function->blocks.items[id];
    if (block->predecessors.count < 2 || block->is_cold || layouts[id].opens_frame) {
        return false;
    }
    if (last_instruction(function, id)->opcode == MACHINE_RETURN) {
        return (!block->has_frame ||
                __builtin_popcountll(function->saved) <= MOST_COPIED_RESTORES) &&
               count_work(function, layouts, id, LONGEST_COPIED_RETURN + 1) <=
                   LONGEST_COPIED_RETURN;
    }
    return block->successors.count > 2 && block->loop != NO_BLOCK &&
           count_work(function, layouts, id, LONGEST_COPIED_DISPATCH + 1) <=
               LONGEST_COPIED_DISPATCH;
}

// Points each block that only jumps at the end of its chain of such blocks.
static void thread_jumps(const MachineFunction *function, BlockLayout *layouts) {
    uint64_t *visited = bit_set_new(function->arena, function->blocks.count);
    for (BlockId start = 0; start < function->blocks.count; start++) {
        BlockId block = start;
        BlockId previous = start;
        while (!bit_set_has(visited, block)) {
            bit_set_add(visited, block);
            previous = block;
            block = layouts[block].destination;
        }
        // Either the walk met an earlier one, which knows its end, or a block of its own: a real
        // one, or one in an endless loop of jumps, which must then stay.
        BlockId end = layouts[block].destination;
        if (layouts[end].destination != end) {
            end = previous;
            layouts[end].destination = end;
        }
        for (block = start; layouts[block].destination != end;) {
            BlockId next = layouts[block].destination;
            layouts[block].destination = end;
            block = next;
        }
    }
}

// Other blocks of a loop are jumped back to as well, from code that was moved out of the way.
static bool starts_loop(const MachineFunction *function, BlockId id) {
    const MachineBlock *block = &function->blocks.items[id];
    return block->loop != NO_BLOCK && (block->loop == id || block[-1].loop != block->loop);
}

static void mark_hot_loops(const MachineFunction *function, BlockLayout *layouts) {
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        if (block->loop == NO_BLOCK || block->is_cold || layouts[id].destination != id) {
            continue;
        }
        const BlockId *successors = machine_edges(function, block->successors);
        for (uint32_t index = 0; index < block->successors.count; index++) {
            BlockId top = layouts[successors[index]].destination;
            float frequency = function->blocks.items[top].frequency;
            if (top <= id && starts_loop(function, top) && frequency >= hot_loop_frequency &&
                block->frequency >= frequency * hot_back_edge_share) {
                layouts[top].starts_hot_loop = true;
                layouts[id].repeats = top;
            }
        }
    }
}

BlockLayout *choose_block_layouts(const MachineFunction *function) {
    uint32_t count = function->blocks.count;
    BlockLayout *layouts = ARENA_ARRAY(function->arena, BlockLayout, count + 1);
    uint32_t move = 0;
    for (BlockId id = 0; id < count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        bool arrives_with_frame =
            block->predecessors.count == 0
                ? function->ssa->label != 0
                : function->blocks.items[machine_edges(function, block->predecessors)[0]].has_frame;
        layouts[id] = (BlockLayout){
            .destination = id,
            .first_move = move,
            .jump_table = NO_LABEL,
            .repeats = NO_BLOCK,
            .opens_frame = block->has_frame && !arrives_with_frame,
        };
        layouts[id].sets_frame_pointer =
            function->target->keeps_frame_pointer &&
            (id == 0 ? layouts[id].opens_frame : is_landing(function, id));
        while (move < function->moves.count &&
               function->moves.items[move].instruction < block->end) {
            move++;
        }
    }
    layouts[count].first_move = move;

    for (BlockId id = 1; id < count; id++) {
        if (last_instruction(function, id)->opcode == MACHINE_JUMP && !layouts[id].opens_frame &&
            !layouts[id].sets_frame_pointer && count_work(function, layouts, id, 1) == 0) {
            layouts[id].destination =
                machine_edges(function, function->blocks.items[id].successors)[0];
        }
        layouts[id].is_copied = is_worth_copying(function, layouts, id);
    }
    thread_jumps(function, layouts);
    mark_hot_loops(function, layouts);
    return layouts;
}
