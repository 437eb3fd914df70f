// Copies a loop several times, and repairs the SSA form after it.
//
// A value that a loop defines and later code uses, a live-out, has one definition in each copy. The
// copies meet at the blocks outside the loop whose immediate dominator is inside: its exits, and
// the joins of those. Each such block gets a parameter for every live-out that dominates it. A use
// takes the parameter of the one such block above it in the dominator tree.
#include "lower/copy/loop_copies.h"

#include "lower/analysis/loops.h"
#include "lower/copy/notes.h"

typedef struct LoopExit {
    BlockId block;
    BlockId copy; // where its copies meet, once one leads there
} LoopExit;

struct CopiedLoop {
    BlockId header;
    uint32_t live_out_count;
    SsaValue live_outs[MOST_LIVE_OUTS];
    VECTOR(LoopExit) exits;
};

#define FOR_EACH_BLOCK_OF_LOOP(block, input, header)                            \
    for (BlockId block = (header); block <= last_latch(input, header); block++) \
        if (ssa_block(input, block)->loop == (header))

// Planning

// By instruction from the start of the loop.
typedef struct InnerUses {
    SsaValue first;
    uint32_t counts[MOST_COPIED_INSTRUCTIONS];
} InnerUses;

static void count_use(InnerUses *uses, SsaValue value) {
    if (value - uses->first < MOST_COPIED_INSTRUCTIONS) {
        uses->counts[value - uses->first]++;
    }
}

// Counts as pruning does, so that a value with more uses than these has one outside.
static void count_inner_uses(const SsaFunction *input, BlockId id, InnerUses *uses) {
    const SsaBlock *block = ssa_block(input, id);
    for (SsaValue value = block->first; value < block->end; value++) {
        const SsaInstruction *user = ssa_at(input, value);
        if (user->flags == 0 || user->op == SSA_JUMP) {
            continue;
        }
        for (uint32_t i = 0; user->op == SSA_PARAMETER && i < block->predecessors.count; i++) {
            count_use(uses, *argument_of(input, user, i));
        }
        SsaOperands operands = ssa_operands(input, user);
        for (uint32_t i = 0; i < operands.count; i++) {
            count_use(uses, operands.values[i]);
        }
    }
}

// A source with a slot is the same in every copy, and the frame's address is never copied.
static bool is_live_out(const Copier *copier, SsaValue source, const InnerUses *uses) {
    const SsaInstruction *instruction = ssa_at(copier->input, source);
    return does_work(instruction) && instruction->type != SSA_VOID &&
           instruction->op != SSA_FRAME &&
           (copier->slots == NULL || copier->slots[source] == NO_SLOT) &&
           (instruction->flags == UINT8_MAX ||
            instruction->flags > uses->counts[source - uses->first]);
}

static bool list_live_outs(const Copier *copier, CopiedLoop *loop) {
    const SsaFunction *input = copier->input;
    InnerUses uses = {.first = ssa_block(input, loop->header)->first};
    FOR_EACH_BLOCK_OF_LOOP(id, input, loop->header) {
        count_inner_uses(input, id, &uses);
    }
    FOR_EACH_BLOCK_OF_LOOP(id, input, loop->header) {
        const SsaBlock *block = ssa_block(input, id);
        for (SsaValue source = block->first; source < block->end; source++) {
            if (!is_live_out(copier, source, &uses)) {
                continue;
            }
            if (loop->live_out_count == MOST_LIVE_OUTS) {
                return false;
            }
            loop->live_outs[loop->live_out_count++] = source;
        }
    }
    return true;
}

// The results of a call with a handler must open the block after it, so that cannot be a meeting.
static bool list_exits(const SsaFunction *input, CopiedLoop *loop) {
    FOR_EACH_BLOCK_OF_LOOP(id, input, loop->header) {
        for (uint32_t i = 0; i < ssa_block(input, id)->successors.count; i++) {
            BlockId successor = ssa_successor(input, id, i);
            if (ssa_block(input, successor)->loop != loop->header) {
                VECTOR_PUSH(input->arena, &loop->exits, (LoopExit){successor, NO_BLOCK});
            }
        }
        if (ssa_terminator(input, id)->op == SSA_CATCH || loop->exits.count > MOST_COPIED_BLOCKS) {
            return false;
        }
    }
    return true;
}

bool begin_loop_copies(Copier *copier, BlockId header) {
    const SsaFunction *input = copier->input;
    BlockId last = last_latch(input, header);
    CopiedLoop loop = {.header = header};
    if (ssa_block(input, header)->has_inner_loop || last - header >= MOST_COPIED_BLOCKS ||
        ssa_block(input, last)->end - ssa_block(input, header)->first > MOST_COPIED_INSTRUCTIONS ||
        !list_exits(input, &loop) || !list_live_outs(copier, &loop)) {
        return false;
    }
    if (copier->loops == NULL) {
        copier->loops = ARENA_ZEROS(input->arena, CopiedLoops, 1);
        copier->loops->finished = ARENA_ZEROS(input->arena, CopiedLoop *, input->blocks.count);
        copier->loops->received = ARENA_ZEROS(input->arena, SsaValue *, input->blocks.count);
    }
    copier->loops->current = header;
    copier->loops->loop = arena_copy(input->arena, &loop, 1, sizeof loop);
    return true;
}

// Live-out values

SsaOperands live_outs_of_loop(const Copier *copier) {
    CopiedLoop *loop = copier->loops->loop;
    return (SsaOperands){.values = loop->live_outs, .count = loop->live_out_count};
}

// A value that does not dominate a block has no use there or below it.
static bool reaches(const SsaFunction *input, SsaValue live_out, BlockId block) {
    return ssa_dominates(input, ssa_at(input, live_out)->block, block);
}

static void add_arguments(Copier *copier, const CopiedLoop *loop, BlockId target) {
    for (uint32_t i = 0; i < loop->live_out_count; i++) {
        if (reaches(copier->input, loop->live_outs[i], target)) {
            VECTOR_PUSH(copier->input->arena, &copier->scratch,
                        copy_of_source(copier, loop->live_outs[i]));
        }
    }
}

// The finished loop whose copies meet at the block, or null.
static const CopiedLoop *loop_that_meets_at(const Copier *copier, BlockId block) {
    const SsaFunction *input = copier->input;
    BlockId header = ssa_block(input, ssa_block(input, block)->dominator)->loop;
    return header != NO_BLOCK ? copier->loops->finished[header] : NULL;
}

bool copies_meet_at(const Copier *copier, BlockId block) {
    return copier->loops != NULL && loop_that_meets_at(copier, block) != NULL;
}

void pass_live_outs(Copier *copier, BlockId target) {
    const CopiedLoop *loop = loop_that_meets_at(copier, target);
    if (loop != NULL) {
        add_arguments(copier, loop, target);
    }
}

void receive_live_outs(Copier *copier, BlockId block) {
    const SsaFunction *input = copier->input;
    const CopiedLoop *loop = loop_that_meets_at(copier, block);
    if (loop == NULL) {
        return;
    }
    SsaValue *received = ARENA_ONES(input->arena, SsaValue, loop->live_out_count);
    for (uint32_t i = 0; i < loop->live_out_count; i++) {
        if (reaches(input, loop->live_outs[i], block)) {
            SsaType type = copied_type(ssa_at(input, loop->live_outs[i])->type);
            received[i] = ssa_parameter(&copier->builder, type);
        }
    }
    copier->loops->received[block] = received;
}

SsaValue find_live_out(const Copier *copier, SsaValue source) {
    const SsaFunction *input = copier->input;
    BlockId header = ssa_block(input, ssa_at(input, source)->block)->loop;
    if (copier->loops == NULL || header == NO_BLOCK || copier->loops->finished[header] == NULL) {
        return NO_VALUE;
    }
    const CopiedLoop *loop = copier->loops->finished[header];
    uint32_t deepest = ssa_block(input, header)->dominator_depth + MOST_COPIED_BLOCKS;
    BlockId meeting = ssa_dominator_at_depth(input, copier->opened, deepest);
    while (meeting > header && loop_that_meets_at(copier, meeting) != loop) {
        meeting = ssa_block(input, meeting)->dominator;
    }
    for (uint32_t i = 0; i < loop->live_out_count && meeting > header; i++) {
        if (loop->live_outs[i] == source) {
            return copier->loops->received[meeting][i];
        }
    }
    return NO_VALUE;
}

// Copying

void leave_loop(Copier *copier, BlockId exit) {
    const CopiedLoop *loop = copier->loops->loop;
    LoopExit *meeting = loop->exits.items;
    while (meeting->block != exit) {
        meeting++;
    }
    if (meeting->copy == NO_BLOCK) {
        meeting->copy = ssa_new_block(&copier->builder);
    }
    copier->scratch.count = 0;
    add_arguments(copier, loop, exit);
    SsaList list = ssa_new_list(&copier->builder, copier->scratch.items, copier->scratch.count);
    ssa_terminate(&copier->builder, (SsaInstruction){.op = SSA_JUMP, .list = list}, &meeting->copy,
                  1);
}

// Afterwards the next edge to the block leads to a new copy.
static void copy_if_reached(Copier *copier, BlockId block) {
    if (copier->block_copies[block] != NO_BLOCK) {
        open_copy(copier, block);
        copy_run(copier, block);
        copier->block_copies[block] = NO_BLOCK;
    }
}

void copy_loop_body(Copier *copier) {
    const CopiedLoop *loop = copier->loops->loop;
    FOR_EACH_BLOCK_OF_LOOP(block, copier->input, loop->header) {
        set_notes_passed(copier, block, false);
    }
    copy_run(copier, loop->header);
    FOR_EACH_BLOCK_OF_LOOP(block, copier->input, loop->header) {
        if (block != loop->header) {
            copy_if_reached(copier, block);
        }
    }
    for (uint32_t i = 0; i < loop->exits.count; i++) {
        copy_if_reached(copier, loop->exits.items[i].block);
    }
}

void end_loop_copies(Copier *copier) {
    const SsaFunction *input = copier->input;
    CopiedLoop *loop = copier->loops->loop;
    FOR_EACH_BLOCK_OF_LOOP(id, input, loop->header) {
        const SsaBlock *block = ssa_block(input, id);
        for (SsaValue source = block->first; source < block->end; source++) {
            copier->copies[source] = NO_VALUE;
        }
        set_notes_passed(copier, id, true);
    }
    copier->block_copies[loop->header] = NO_BLOCK;
    for (uint32_t i = 0; i < loop->exits.count; i++) {
        copier->block_copies[loop->exits.items[i].block] = loop->exits.items[i].copy;
    }
    copier->loops->finished[loop->header] = loop;
    copier->loops->current = NO_BLOCK;
}
