// Copies a pruned function through the builder, block by block.
//
// The copier keeps the maps from the input's values and blocks to the output's, and passes values
// along edges. What an instruction becomes is up to its client. A block that nothing leads to is
// left out, and dead instructions are skipped.
//
// A value of the input is called a source. Every other SsaValue belongs to the output.
#pragma once

#include "lower/analysis/prune.h"
#include "lower/analysis/roots.h"
#include "wasm/ssa/builder.h"

typedef struct Copier Copier;
typedef struct NoteCarrier NoteCarrier;
typedef struct CopiedLoops CopiedLoops;

typedef struct CopyClient {
    // Builds what stands for `copier->source`, and calls define_copy if that has a value. If it has
    // also done the work of the terminator, it leaves no block open.
    void (*copy_instruction)(Copier *copier, const SsaInstruction *source);
    // Ends the open block and gives NO_BLOCK, or gives a block of the input to go on with in it.
    BlockId (*copy_terminator)(Copier *copier, const SsaInstruction *source);
    // The copy of this block of the input has been opened, and has its parameters.
    void (*begin_block)(Copier *copier, BlockId block);
    // For the sources that have a slot.
    SsaValue (*load_slot)(Copier *copier, uint32_t slot);
    void (*store_slot)(Copier *copier, uint32_t slot, SsaValue value);
} CopyClient;

struct Copier {
    SsaBuilder builder;
    const SsaFunction *input;
    const CopyClient *client;
    const uint32_t *slots; // as in Roots: these sources live in the frame
    SsaValue *copies;      // by source
    BlockId *block_copies; // by input block, once something leads there
    SsaValue source;       // the one being copied
    BlockId opened;        // the input block whose copy was opened last
    IndexVector scratch;   // for a list of operands or successors while it is put together
    CopiedLoops *loops;    // null until a loop is copied more than once
    NoteCarrier *notes;    // only for debug information
    SsaValue next_noted;   // the next source in this block that has notes before it, or NO_VALUE
};

// Leaves the entry block open and empty.
void copier_init(Copier *copier, const SsaFunction *input, const uint32_t *slots,
                 const CopyClient *client);
// Copies the entry block into the open one, and then every block that is reached.
SsaFunction *copy_function(Copier *copier);

// Values

// A traced reference is an integer in the output.
static inline SsaType copied_type(SsaType type) {
    return type == SSA_REF ? SSA_I64 : type;
}

// For a source that `copies` lacks: a constant, or one that has left a loop with several copies.
SsaValue make_missing_copy(Copier *copier, SsaValue source);

// A reference that lives in the frame is read from there, so ask for it after any collection.
static inline SsaValue copy_of_source(Copier *copier, SsaValue source) {
    if (UNLIKELY(copier->slots != NULL && copier->slots[source] != NO_SLOT)) {
        return copier->client->load_slot(copier, copier->slots[source]);
    }
    SsaValue copy = copier->copies[source];
    return copy != NO_VALUE ? copy : make_missing_copy(copier, source);
}

// Every operand of the instruction being copied has a copy. The operands of those may have none.
bool has_copy(const Copier *copier, SsaValue source);

// Makes `value` stand for the source from here on.
static inline void define_copy(Copier *copier, SsaValue source, SsaValue value) {
    copier->copies[source] = value;
    if (UNLIKELY(copier->slots != NULL && copier->slots[source] != NO_SLOT)) {
        copier->client->store_slot(copier, copier->slots[source], value);
    }
}

// Edges

// The block of the output that an edge of the input leads to.
BlockId copy_of_successor(Copier *copier, BlockId block, uint32_t number);

// Puts in `scratch` the copies of what a jump passes to live parameters. They may be changed before
// one of the next two takes them.
void copy_arguments(Copier *copier, const SsaInstruction *jump);
// Ends the open block with a jump to the copy of the target.
void jump_to_copy(Copier *copier, BlockId target);
// Lets the arguments stand for the target's parameters, so that it can go on in the open block.
void bind_parameters(Copier *copier, BlockId target);

// Blocks

// Opens the copy of a block that something leads to.
void open_copy(Copier *copier, BlockId block);
// Copies the block into the open one, and then each block that the client goes on with.
void copy_run(Copier *copier, BlockId block);

// The next live parameter at or after `source`, or NO_VALUE. A block starts with its parameters.
static inline SsaValue next_parameter(const SsaFunction *input, SsaValue source) {
    for (; ssa_at(input, source)->op == SSA_PARAMETER; source++) {
        if (ssa_at(input, source)->flags != 0) {
            return source;
        }
    }
    return NO_VALUE;
}

static inline uint32_t parameter_count(const SsaFunction *input, BlockId block) {
    const SsaInstruction *terminator = ssa_terminator(input, ssa_predecessor(input, block, 0));
    return terminator->op == SSA_JUMP ? terminator->list.count : 0;
}

#define FOR_EACH_LIVE_PARAMETER(parameter, input, block)                             \
    for (SsaValue parameter = next_parameter(input, ssa_block(input, block)->first); \
         parameter != NO_VALUE; parameter = next_parameter(input, parameter + 1))
