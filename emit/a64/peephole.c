// Keeps track of what the flags and the scratch registers hold, so that a comparison or a sum
// which would not change them is left out. Every word but a branch is written through a64_put.
#include "emit/a64/writer.h"

static bool continues_from(const Emitter *emitter, BlockId previous) {
    const MachineFunction *function = emitter->function;
    SsaList predecessors = function->blocks.items[emitter->block].predecessors;
    return predecessors.count == 1 && machine_edges(function, predecessors)[0] == previous;
}

static void start_block(A64Writer *writer) {
    const Emitter *emitter = writer->emitter;
    const Assembler *assembler = &emitter->assembler;
    const A64Facts *passed = writer->facts_at_start[emitter->block];
    if (passed != NULL &&
        assembler->labels.items[emitter->block].offset == assembler->buffer.count) {
        writer->facts = *passed;
        writer->end = assembler->buffer.count;
    } else if (!continues_from(emitter, writer->block)) {
        writer->facts = (A64Facts){0};
    }
    writer->unpaired.opcode = 0;
    writer->block = emitter->block;
}

A64Writer *a64_writer(Emitter *emitter) {
    Arena *arena = emitter->assembler.arena;
    A64Writer *writer = emitter->encoder_state;
    if (writer == NULL) {
        writer = ARENA_ZEROS(arena, A64Writer, 1);
        writer->emitter = emitter;
        writer->facts_at_start =
            ARENA_ZEROS(arena, const A64Facts *, emitter->function->blocks.count);
        emitter->encoder_state = writer;
    }
    // A block may be written twice in a row, so its number alone does not show that one has begun.
    if (writer->block != emitter->block || emitter->starts_block) {
        emitter->starts_block = false;
        start_block(writer);
    }
    if (writer->end != emitter->assembler.buffer.count) {
        writer->end = emitter->assembler.buffer.count;
        writer->facts = (A64Facts){0};
        writer->unpaired.opcode = 0;
    }
    return writer;
}

// No edge is critical, so each successor has no other predecessor.
void a64_pass_facts_to_successors(A64Writer *writer) {
    const Emitter *emitter = writer->emitter;
    SsaList successors = emitter->function->blocks.items[emitter->block].successors;
    A64Facts *facts = ARENA_ARRAY(emitter->assembler.arena, A64Facts, 1);
    *facts = writer->facts;
    for (uint32_t i = 0; i < successors.count; i++) {
        writer->facts_at_start[machine_edges(emitter->function, successors)[i]] = facts;
    }
}

void a64_forget_register(A64Writer *writer, unsigned reg) {
    RegisterMask written = register_bit(reg);
    for (unsigned scratch = 0; scratch < A64_SCRATCH_COUNT; scratch++) {
        if ((writer->facts.sum_inputs[scratch] & written) != 0) {
            writer->facts.sum_inputs[scratch] = 0;
        }
    }
    if ((writer->facts.comparison_inputs & written) != 0) {
        writer->facts.comparison_inputs = 0;
    }
    writer->unpaired.opcode = 0;
}

// False if the flags are already what this instruction would make them.
static bool note_comparison(A64Writer *writer, const A64Instruction *comparison, uint32_t word) {
    const A64OpcodeInfo *info = &a64_opcodes[comparison->opcode];
    if (writer->facts.comparison_inputs != 0 && writer->facts.comparison == word) {
        return false;
    }
    writer->facts.comparison = word;
    writer->facts.comparison_inputs = 0;
    // A chained comparison depends on the flags before it too.
    for (unsigned source = 0; source < info->source_count && info->form != A64_FORM_CHAINED;
         source++) {
        writer->facts.comparison_inputs |= register_bit(comparison->sources[source]);
    }
    return true;
}

void a64_put(A64Writer *writer, const A64Instruction *instruction) {
    const A64OpcodeInfo *info = &a64_opcodes[instruction->opcode];
    uint32_t word = a64_encode(instruction);
    writer->unpaired.opcode = 0;
    if (a64_has_result(info)) {
        a64_forget_register(writer, instruction->result);
    } else if (info->result == A64_RESULT_FLAGS && !note_comparison(writer, instruction, word)) {
        return;
    }
    assembler_word(&writer->emitter->assembler, word);
    writer->end = writer->emitter->assembler.buffer.count;
}
