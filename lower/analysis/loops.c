// Finds the natural loops: each header, and the blocks that reach one of its back edges.
//
// Inner loops have higher headers, and are found first. Each then counts as one block of the loops
// around it, so that every edge is followed once.
#include "lower/analysis/loops.h"

// The header of the outermost loop found so far that holds the block, or else the block.
static BlockId outermost(BlockId *groups, BlockId block) {
    while (groups[block] != block) {
        groups[block] = groups[groups[block]];
        block = groups[block];
    }
    return block;
}

static void push_predecessors(const SsaFunction *function, IndexVector *stack, BlockId block,
                              BlockId header) {
    for (uint32_t i = 0; i < ssa_block(function, block)->predecessors.count; i++) {
        BlockId predecessor = ssa_predecessor(function, block, i);
        if (predecessor >= header) {
            VECTOR_PUSH(function->arena, stack, predecessor);
        }
    }
}

// Adds the blocks and inner loops that lead back to the header.
static void gather_loop(const SsaFunction *function, BlockId id, BlockId *groups,
                        IndexVector *stack) {
    SsaBlock *header = ssa_block(function, id);
    push_predecessors(function, stack, id, id);
    header->is_loop_header = stack->count > 0;
    header->loop = header->is_loop_header ? id : NO_BLOCK;
    header->outer_loop = NO_BLOCK;
    header->loop_has_call = header->has_call;
    while (stack->count > 0) {
        BlockId member = outermost(groups, VECTOR_POP(stack));
        SsaBlock *block = ssa_block(function, member);
        if (member != id) {
            groups[member] = id;
            *(block->is_loop_header ? &block->outer_loop : &block->loop) = id;
            header->has_inner_loop |= block->is_loop_header;
            header->loop_has_call |= block->has_call || block->loop_has_call;
            push_predecessors(function, stack, member, id);
        }
    }
}

void find_loops(SsaFunction *function) {
    uint32_t count = function->blocks.count;
    BlockId *groups = ARENA_ARRAY(function->arena, BlockId, count);
    IndexVector stack = {0};
    for (BlockId id = count; id-- > 0;) {
        groups[id] = id;
        if (ssa_block(function, id)->is_loop_header) {
            gather_loop(function, id, groups, &stack);
        }
    }
}
