// Carries the notes of debug information over to the copy. Whatever copies a block calls
// start_block_notes for it, and carry_notes before each instruction, the terminator included.
#pragma once

#include "lower/copy/copier.h"

void begin_notes(Copier *copier);
void enter_noted_block(Copier *copier, BlockId block);
void carry_notes_before(Copier *copier, SsaValue source);

static inline void start_block_notes(Copier *copier, BlockId block) {
    if (UNLIKELY(copier->notes != NULL)) {
        enter_noted_block(copier, block);
    }
}

static inline void carry_notes(Copier *copier, SsaValue source) {
    if (UNLIKELY(source >= copier->next_noted)) {
        carry_notes_before(copier, source);
    }
}

// For a block whose work is done whether or not it would have run.
void forget_assigned_locals(Copier *copier, BlockId block);

// For a block with several copies: whether the code that comes next has been through one of them.
void set_notes_passed(Copier *copier, BlockId block, bool is_passed);

// For code that does turns of an innermost loop without copying them. Nothing is known there of the
// locals that the loop assigns, but for those in its parameters if these have `arguments`.
void note_skipped_turns(Copier *copier, BlockId header, const SsaValue *arguments);

// Records the operations of the copy, since a debugger can compute a value whose instruction is
// then deleted.
void keep_noted_operations(SsaFunction *function);
