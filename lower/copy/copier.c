// The core of the copy: the walk over the blocks, and the passing of values between them.
//
// Blocks are opened in the order of the input, so each comes after its forward predecessors, as the
// builder requires. A run is a block together with those that the client goes on with.
#include "lower/copy/copier.h"

#include "lower/copy/loop_copies.h"
#include "lower/copy/notes.h"

enum {
    // Room for what the client adds, so that the arrays seldom grow.
    GROWTH_DIVISOR = 4,
    FEWEST_INSTRUCTIONS = 16,
};

void copier_init(Copier *copier, const SsaFunction *input, const uint32_t *slots,
                 const CopyClient *client) {
    size_t count = input->instructions.count;
    *copier = (Copier){
        .input = input,
        .client = client,
        .slots = slots,
        .copies = ARENA_ONES(input->arena, SsaValue, count),
        .block_copies = ARENA_ONES(input->arena, BlockId, input->blocks.count),
        .next_noted = NO_VALUE,
    };
    ssa_builder_init(&copier->builder, input->arena, input->index,
                     count + count / GROWTH_DIVISOR + FEWEST_INSTRUCTIONS);
    copier->builder.function->inlined_calls = input->inlined_calls;
    copier->builder.function->is_superblock = input->is_superblock;
    copier->builder.function->label = input->label;
    copier->builder.position = ssa_at(input, 0)->position;
    if (input->notes != NULL) {
        begin_notes(copier);
    }
}

// Values

SsaValue make_missing_copy(Copier *copier, SsaValue source) {
    const SsaInstruction *constant = ssa_at(copier->input, source);
    if (UNLIKELY(constant->op != SSA_CONSTANT)) {
        return find_live_out(copier, source);
    }
    copier->copies[source] =
        constant->type == SSA_V128
            ? ssa_vector_constant(&copier->builder, &copier->input->vectors.items[constant->index])
            : ssa_constant(&copier->builder, copied_type(constant->type), constant->bits);
    return copier->copies[source];
}

bool has_copy(const Copier *copier, SsaValue source) {
    return copier->copies[source] != NO_VALUE ||
           ssa_at(copier->input, source)->op == SSA_CONSTANT ||
           find_live_out(copier, source) != NO_VALUE;
}

// Edges

// The block that a branch to this one may as well go to, which keeps its place in the order.
static BlockId skip_empty_block(const Copier *copier, BlockId id) {
    const SsaFunction *input = copier->input;
    const SsaBlock *block = ssa_block(input, id);
    if (ssa_terminator(input, id)->op != SSA_JUMP || is_loop_exit(copier, id)) {
        return id;
    }
    BlockId target = ssa_successor(input, id, 0);
    if (ssa_block(input, target)->predecessors.count != 1) {
        return id;
    }
    for (SsaValue source = block->first; source + 1 < block->end; source++) {
        if (does_work(ssa_at(input, source))) {
            return id;
        }
    }
    return target;
}

static BlockId copy_of_block(Copier *copier, BlockId block) {
    if (copier->block_copies[block] == NO_BLOCK) {
        copier->block_copies[block] = ssa_new_block(&copier->builder);
    }
    return copier->block_copies[block];
}

BlockId copy_of_successor(Copier *copier, BlockId block, uint32_t number) {
    BlockId successor = ssa_successor(copier->input, block, number);
    return copy_of_block(copier, skip_empty_block(copier, successor));
}

void copy_arguments(Copier *copier, const SsaInstruction *jump) {
    const SsaFunction *input = copier->input;
    BlockId target = ssa_successor(input, jump->block, 0);
    copier->scratch.count = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, input, target) {
        SsaValue argument = ssa_list(input, jump->list)[ssa_at(input, parameter)->index];
        VECTOR_PUSH(input->arena, &copier->scratch, copy_of_source(copier, argument));
    }
}

void jump_to_copy(Copier *copier, BlockId target) {
    if (UNLIKELY(copier->loops != NULL)) {
        pass_live_outs(copier, target);
    }
    BlockId copy = copy_of_block(copier, target);
    SsaList list = ssa_new_list(&copier->builder, copier->scratch.items, copier->scratch.count);
    ssa_terminate(&copier->builder, (SsaInstruction){.op = SSA_JUMP, .list = list}, &copy, 1);
}

void bind_parameters(Copier *copier, BlockId target) {
    uint32_t number = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, copier->input, target) {
        define_copy(copier, parameter, copier->scratch.items[number++]);
    }
}

// Blocks

void open_copy(Copier *copier, BlockId block) {
    const SsaFunction *input = copier->input;
    const SsaBlock *source = ssa_block(input, block);
    copier->opened = block;
    copier->builder.position = ssa_at(input, source->first)->position;
    ssa_open_block(&copier->builder, copier->block_copies[block], source->is_loop_header);
    FOR_EACH_LIVE_PARAMETER(parameter, input, block) {
        copier->copies[parameter] =
            ssa_parameter(&copier->builder, copied_type(ssa_at(input, parameter)->type));
    }
    if (UNLIKELY(copier->loops != NULL)) {
        receive_live_outs(copier, block);
    }
    copier->client->begin_block(copier, block);
    if (copier->slots != NULL) {
        FOR_EACH_LIVE_PARAMETER(parameter, input, block) {
            define_copy(copier, parameter, copier->copies[parameter]);
        }
    }
}

// Moves on to the source, and to the notes before it.
static const SsaInstruction *advance_to(Copier *copier, SsaValue source) {
    const SsaInstruction *instruction = ssa_at(copier->input, source);
    carry_notes(copier, source);
    copier->source = source;
    copier->builder.position = instruction->position;
    return instruction;
}

void copy_run(Copier *copier, BlockId block) {
    while (block != NO_BLOCK) {
        if (is_loop_exit(copier, block)) {
            leave_loop(copier, block);
            return;
        }
        SsaValue terminator = ssa_block(copier->input, block)->end - 1;
        start_block_notes(copier, block);
        for (SsaValue source = ssa_block(copier->input, block)->first; source < terminator;
             source++) {
            if (does_work(ssa_at(copier->input, source))) {
                copier->client->copy_instruction(copier, advance_to(copier, source));
                if (UNLIKELY(copier->builder.block == NO_BLOCK)) {
                    return;
                }
            }
        }
        block = copier->client->copy_terminator(copier, advance_to(copier, terminator));
    }
}

SsaFunction *copy_function(Copier *copier) {
    copy_run(copier, 0);
    for (BlockId block = 1; block < copier->input->blocks.count; block++) {
        if (copier->block_copies[block] != NO_BLOCK) {
            open_copy(copier, block);
            copy_run(copier, block);
        }
    }
    return ssa_builder_finish(&copier->builder);
}
