// Finds what each predecessor gives to the phis of a block.
//
// Most phis soon meet an unknown input, which settles them, and many others get the same from all.
// Only the rest are given room for an input from each predecessor.
#include "emit/debug/tracker.h"
#include "wasm/support/bit_set.h"

// An input that is not the phi's first.
typedef struct Difference {
    Content phi;
    uint32_t edge;
    Content input;
} Difference;

typedef struct Gatherer {
    Tracker *tracker;
    Cursor cursor;
    VECTOR(Difference) differences;
} Gatherer;

static void add_phi(Tracker *tracker, Cell cell, Content content) {
    tracker->numbers[content] = content;
    VECTOR_PUSH(tracker->arena, &tracker->phis, (Phi){cell, content, UNKNOWN, NO_INDEX});
}

// When the first path arrives at the block, with those registers occupied.
static void make_phis(Tracker *tracker, BlockId id, RegisterMask occupied) {
    const MachineFunction *function = tracker->function;
    const MachineInstruction *label =
        &function->instructions.items[function->blocks.items[id].first];
    const MachineOperand *operands = machine_operands(function, label);
    TrackedBlock *block = &tracker->blocks[id];
    block->first_phi = tracker->phis.count;
    for (uint32_t i = 0; i < label->operand_count; i++) {
        if (operands[i].kind == OPERAND_DEFINE_PARAMETER) {
            add_phi(tracker, NO_CELL, vreg_content(operands[i].vreg));
        }
    }
    for (uint32_t index = block->phi_cells; index != END_OF_LIST;
         index = tracker->sets.items[index].next) {
        CellSet set = tracker->sets.items[index];
        if (set.owner == 0) {
            block->emptied = set.cells & ~occupied;
            set.cells &= occupied;
        }
        FOR_EACH_BIT (bit, set.cells) {
            add_phi(tracker, set.owner * WORD_BITS + (Cell)bit, tracker->content_count++);
        }
    }
    block->has_phis = true;
    block->known_count = block->phi_count = tracker->phis.count - block->first_phi;
}

// The cursor is at the end of the predecessor, which is that edge of the block.
static void record_inputs(Gatherer *gatherer, BlockId predecessor, BlockId id, uint32_t edge) {
    Tracker *tracker = gatherer->tracker;
    const MachineFunction *function = tracker->function;
    TrackedBlock *block = &tracker->blocks[id];
    if (block->known_count == 0) {
        return;
    }
    Phi *phis = tracker->phis.items + block->first_phi;
    const MachineOperand *arguments = machine_operands(
        function, &function->instructions.items[function->blocks.items[predecessor].end - 1]);
    tracker->budget -= 2 * (int64_t)block->known_count;
    for (uint32_t i = block->known_count; i-- > 0;) {
        Phi *phi = &phis[i];
        Content input = phi->cell == NO_CELL ? operand_content(tracker, arguments[i].vreg)
                                             : gatherer->cursor.contents[phi->cell];
        if (input == UNKNOWN) {
            tracker->numbers[phi->content] = UNKNOWN;
            phi->content = UNKNOWN;
            block->known_count--;
            SWAP(*phi, phis[block->known_count]);
        } else if (phi->first_input == UNKNOWN) {
            phi->first_input = input;
        } else if (input != phi->first_input) {
            phi->inputs = 0;
            VECTOR_PUSH(tracker->arena, &gatherer->differences,
                        (Difference){phi->content, edge, input});
        }
    }
}

// Meanwhile, the number of a phi that has differences tells where its inputs are.
static bool spell_out_inputs(const Gatherer *gatherer) {
    Tracker *tracker = gatherer->tracker;
    uint32_t count = 1; // so that no place is taken for UNKNOWN
    for (BlockId id = 0; id < tracker->function->blocks.count; id++) {
        const TrackedBlock *block = &tracker->blocks[id];
        uint32_t width = tracker->function->blocks.items[id].predecessors.count;
        for (uint32_t i = 0; i < block->known_count; i++) {
            Phi *phi = &tracker->phis.items[block->first_phi + i];
            if (phi->inputs == NO_INDEX) {
                continue;
            }
            if (!spend(tracker, 2 * (int64_t)width)) {
                return false;
            }
            tracker->numbers[phi->content] = phi->inputs = count;
            count += width;
        }
    }
    tracker->inputs = ARENA_ZEROS(tracker->arena, Content, count);
    for (uint32_t index = 0; index < gatherer->differences.count; index++) {
        const Difference *difference = &gatherer->differences.items[index];
        uint32_t place = tracker->numbers[difference->phi];
        if (place != UNKNOWN) {
            tracker->inputs[place + difference->edge] = difference->input;
        }
    }
    return true;
}

bool gather_inputs(Tracker *tracker) {
    const MachineFunction *function = tracker->function;
    tracker->numbers =
        ARENA_ARRAY(tracker->arena, Content, tracker->content_count + tracker->most_phis);
    for (Content content = 0; content < tracker->content_count; content++) {
        tracker->numbers[content] = content;
    }
    if (function->blocks.count == 1) {
        return true;
    }
    VECTOR_RESERVE(tracker->arena, &tracker->phis, tracker->most_phis / 2);
    uint32_t *edges = ARENA_ARRAY(tracker->arena, uint32_t, function->blocks.count);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        SsaList predecessors = function->blocks.items[id].predecessors;
        for (uint32_t i = 0; i < predecessors.count; i++) {
            edges[machine_edges(function, predecessors)[i]] = i;
        }
    }
    Gatherer gatherer = {.tracker = tracker, .cursor = cursor_new(tracker)};
    for (uint32_t place = 0; place < function->blocks.count && tracker->budget >= 0; place++) {
        BlockId id = tracker->order[place];
        SsaList successors = function->blocks.items[id].successors;
        if (successors.count != 1) {
            continue;
        }
        BlockId successor = *machine_edges(function, successors);
        const TrackedBlock *block = &tracker->blocks[successor];
        if (!block->has_phis || block->known_count != 0) {
            cursor_seek(&gatherer.cursor, id, tracker->blocks[id].writes.end);
            if (!block->has_phis) {
                make_phis(tracker, successor, gatherer.cursor.occupied);
            }
            record_inputs(&gatherer, id, successor, edges[id]);
        }
    }
    return tracker->budget >= 0 && spell_out_inputs(&gatherer);
}
