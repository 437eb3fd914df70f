// Carries the notes of debug information over to the copy, as their blocks are copied.
#include "lower/copy/notes.h"

#include "lower/analysis/loops.h"
#include "lower/copy/loop_copies.h"
#include "wasm/ssa/notes.h"

struct NoteCarrier {
    const uint32_t *starts; // by input block
    BlockId *copied_into;   // by input block: where its latest copy began, or NO_BLOCK
    IndexVector skipped;
    uint32_t next; // of the block being copied
    uint32_t end;
};

void begin_notes(Copier *copier) {
    const SsaFunction *input = copier->input;
    SsaNotes *notes = ARENA_ZEROS(copier->input->arena, SsaNotes, 1);
    notes->variables = input->notes->variables;
    VECTOR_RESERVE(copier->input->arena, &notes->list, input->notes->list.count);
    copier->builder.function->notes = notes;
    copier->notes = ARENA_ZEROS(copier->input->arena, NoteCarrier, 1);
    copier->notes->starts = ssa_notes_by_block(input);
    copier->notes->copied_into = ARENA_ONES(copier->input->arena, BlockId, input->blocks.count);
}

// Whether the latest copy of the block lies on every path to here.
static bool has_passed(const Copier *copier, BlockId block) {
    BlockId copy = copier->notes->copied_into[block];
    return copy == copier->builder.block ||
           (copy != NO_BLOCK &&
            ssa_dominates(copier->builder.function, copy, copier->builder.block));
}

// A constant is kept beside the copy, since making one there would change the numbers of its
// values.
static SsaValue noted_copy(const Copier *copier, SsaValue source) {
    if (source >= VALUE_IN_FRAME) {
        return source;
    }
    const SsaInstruction *instruction = ssa_at(copier->input, source);
    if (instruction->op == SSA_CONSTANT) {
        SsaNotes *notes = copier->builder.function->notes;
        VECTOR_PUSH(copier->input->arena, &notes->constants,
                    ssa_constant_bytes(copier->input, source));
        return NOTED_CONSTANT | (notes->constants.count - 1);
    }
    if (copier->copies[source] == NO_VALUE) {
        return find_live_out(copier, source);
    }
    return has_passed(copier, instruction->block) ? copier->copies[source] : NO_VALUE;
}

static void carry_note(Copier *copier, uint32_t index) {
    const Note *note = &copier->input->notes->list.items[index];
    SsaValue value = noted_copy(copier, note->value);
    if (!note->is_reminder ||
        (value != NO_VALUE && ssa_at(copier->builder.function, value)->op != SSA_PARAMETER)) {
        ssa_add_note(copier->builder.function, note->variable, value);
    }
}

// A branch may lead past blocks that do no work, which can still assign to locals.
static void carry_skipped_notes(Copier *copier, BlockId block) {
    NoteCarrier *carrier = copier->notes;
    while (ssa_block(copier->input, block)->predecessors.count == 1) {
        block = ssa_predecessor(copier->input, block, 0);
        if (has_passed(copier, block)) {
            break;
        }
        VECTOR_PUSH(copier->input->arena, &carrier->skipped, block);
    }
    while (carrier->skipped.count > 0) {
        block = VECTOR_POP(&carrier->skipped);
        for (uint32_t index = carrier->starts[block]; index < carrier->starts[block + 1]; index++) {
            carry_note(copier, index);
        }
    }
}

void carry_notes_before(Copier *copier, SsaValue source) {
    NoteCarrier *carrier = copier->notes;
    const Note *notes = copier->input->notes->list.items;
    while (carrier->next < carrier->end && notes[carrier->next].before <= source) {
        carry_note(copier, carrier->next++);
    }
    copier->next_noted = carrier->next < carrier->end ? notes[carrier->next].before : NO_VALUE;
}

void enter_noted_block(Copier *copier, BlockId block) {
    NoteCarrier *carrier = copier->notes;
    carry_skipped_notes(copier, block);
    carrier->copied_into[block] = copier->builder.block;
    carrier->next = carrier->starts[block];
    carrier->end = carrier->starts[block + 1];
    carry_notes_before(copier, ssa_block(copier->input, block)->first);
}

void forget_assigned_locals(Copier *copier, BlockId block) {
    if (copier->notes == NULL) {
        return;
    }
    const uint32_t *starts = copier->notes->starts;
    for (uint32_t index = starts[block]; index < starts[block + 1]; index++) {
        const Note *note = &copier->input->notes->list.items[index];
        ssa_add_note(copier->builder.function, note->variable, NO_VALUE);
    }
}

void set_notes_passed(Copier *copier, BlockId block, bool is_passed) {
    if (copier->notes != NULL) {
        copier->notes->copied_into[block] = is_passed ? 0 : NO_BLOCK; // the entry dominates all
    }
}

static SsaValue argument_for(const Copier *copier, BlockId header, const SsaValue *arguments,
                             SsaValue source) {
    FOR_EACH_LIVE_PARAMETER(parameter, copier->input, header) {
        if (parameter == source) {
            return ssa_at(copier->builder.function, *arguments)->op == SSA_CONSTANT ? NO_VALUE
                                                                                    : *arguments;
        }
        arguments++;
    }
    return NO_VALUE;
}

void note_skipped_turns(Copier *copier, BlockId header, const SsaValue *arguments) {
    const SsaFunction *input = copier->input;
    if (copier->notes == NULL) {
        return;
    }
    const uint32_t *starts = copier->notes->starts;
    for (BlockId block = header; block <= last_latch(input, header); block++) {
        bool is_in_loop = ssa_block(input, block)->loop == header;
        for (uint32_t i = starts[block]; is_in_loop && i < starts[block + 1]; i++) {
            const Note *note = &input->notes->list.items[i];
            if (arguments == NULL) {
                ssa_add_note(copier->builder.function, note->variable, NO_VALUE);
            } else if (note->is_reminder) {
                ssa_add_note(copier->builder.function, note->variable,
                             argument_for(copier, header, arguments, note->value));
            }
        }
    }
}

void keep_noted_operations(SsaFunction *function) {
    uint16_t *operations = ARENA_ARRAY(function->arena, uint16_t, function->instructions.count);
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        operations[value] = ssa_at(function, value)->op;
    }
    function->notes->operations = operations;
}
