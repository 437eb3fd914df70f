// Copies the first iteration of a small loop out in front of it, to hoist what is invariant.
//
// Nothing is moved. The first iteration dominates the others, so numbering finds their immutable
// loads there, and their checks are known to pass. A trap still comes where it did, which needs no
// proof that an instruction is safe to run early.
//
// The producer has hoisted what it can see. So a loop is peeled only for what expansion adds: the
// checks of casts, and loads from objects.
#include "lower/analysis/loops.h"
#include "lower/copy/loop_copies.h"
#include "lower/optimize/optimize.h"

enum {
    // Roughly how many instructions each iteration saves.
    LOAD_SAVING = 1,
    CAST_SAVING = 4,
    // Peeling doubles the loop's code, so it must save at least one instruction in this many.
    LARGEST_SIZE_PER_SAVING = 16,
};

typedef struct Candidate {
    const SsaFunction *input;
    const Module *module;
    BlockId header;
} Candidate;

static bool is_invariant(const Candidate *loop, SsaValue value) {
    BlockId block = ssa_at(loop->input, value)->block;
    return block != NO_BLOCK && ssa_block(loop->input, block)->loop != loop->header;
}

static uint32_t saving_of(const Candidate *loop, const SsaInstruction *instruction) {
    const SsaWasmOperation *operation = &loop->input->wasm_operations.items[instruction->index];
    const SsaValue *operands = ssa_list(loop->input, instruction->list);
    switch (operation->opcode) {
    case OPCODE_REF_CAST:
        return is_invariant(loop, operands[0]) ? CAST_SAVING : 0;
    case OPCODE_ARRAY_GET:
    case OPCODE_ARRAY_GET_S:
    case OPCODE_ARRAY_GET_U:
    case OPCODE_ARRAY_SET:
    case OPCODE_ARRAY_LEN:
        return is_invariant(loop, operands[0]) ? LOAD_SAVING : 0;
    case OPCODE_STRUCT_GET:
    case OPCODE_STRUCT_GET_S:
    case OPCODE_STRUCT_GET_U: {
        bool is_mutable =
            loop->module->types[operation->index].fields[operation->second_index].is_mutable;
        return !is_mutable && is_invariant(loop, operands[0]) ? LOAD_SAVING : 0;
    }
    default:
        return 0;
    }
}

// Only what every iteration runs is sure to have been run by the first. Across an allocation, as
// across a call, little would stay in a register.
static bool pays(const Candidate *loop) {
    BlockId latch = last_latch(loop->input, loop->header);
    uint32_t size = 0;
    uint32_t saving = 0;
    for (BlockId id = loop->header; id <= latch; id++) {
        const SsaBlock *block = ssa_block(loop->input, id);
        if (block->loop != loop->header) {
            continue;
        }
        bool always_runs = ssa_dominates(loop->input, id, latch);
        for (SsaValue value = block->first; value < block->end; value++) {
            const SsaInstruction *instruction = ssa_at(loop->input, value);
            size += does_work(instruction) && instruction->op != SSA_PARAMETER;
            if (instruction->op != SSA_WASM || instruction->flags == 0) {
                continue;
            }
            if (is_safepoint(loop->input, instruction)) {
                return false;
            }
            saving += always_runs ? saving_of(loop, instruction) : 0;
        }
    }
    return size <= saving * LARGEST_SIZE_PER_SAVING;
}

// One way in and one way round.
static bool is_simple(const SsaFunction *input, BlockId header) {
    const SsaBlock *block = ssa_block(input, header);
    return block->predecessors.count == 2 && !block->has_inner_loop && !block->loop_has_call &&
           ssa_block(input, last_latch(input, header))->end - block->first <=
               MOST_COPIED_INSTRUCTIONS;
}

bool peel_loop(Lowering *lowering, BlockId header) {
    Copier *copier = &lowering->copier;
    Candidate loop = {copier->input, lowering->facts->module, header};
    if (!is_enabled(lowering, OPTIMIZATION_PEELING) || !is_simple(loop.input, header) ||
        !pays(&loop) || !begin_loop_copies(copier, header)) {
        return false;
    }
    log_applied(lowering, OPTIMIZATION_PEELING);
    bind_parameters(copier, header);
    copy_loop_body(copier);
    if (copier->block_copies[header] != NO_BLOCK) {
        open_copy(copier, header);
        copy_loop_body(copier);
    }
    end_loop_copies(copier);
    return true;
}
