// Copies a short run of instructions that ends in a return into each of its predecessors.
//
// An early exit then does not pass through the frame that the other paths need.
#include "lower/optimize/optimize.h"
#include "wasm/abi/abi.h"

enum {
    // Each copy of an exit repeats the epilogue too, which these limits trade against a jump.
    LONGEST_COPIED_EXIT = 5, // instructions
    MOST_EXIT_COPIES = 3,
    EARLY_EXIT_DEPTH = 4, // of dominators. Exits this near the entry are copied however many
};

// Whether few instructions and no call lie between the start of the block and a return.
static bool is_short_exit(const SsaFunction *input, BlockId id) {
    enum {
        LONGEST_SEARCH = 4 * LONGEST_COPIED_EXIT
    };
    SsaOp last = ssa_terminator(input, id)->op;
    if (last == SSA_JUMP) {
        last = ssa_terminator(input, ssa_successor(input, id, 0))->op;
    }
    if (last != SSA_RETURN && last != SSA_JUMP) {
        return false; // this is quicker than the search
    }
    unsigned length = 0;
    SsaValue source = ssa_block(input, id)->first;
    for (unsigned step = 0; step < LONGEST_SEARCH && length <= LONGEST_COPIED_EXIT; step++) {
        const SsaInstruction *instruction = ssa_at(input, source++);
        if (instruction->op == SSA_JUMP) {
            source = ssa_block(input, ssa_successor(input, instruction->block, 0))->first;
        } else if (ssa_op_has(instruction->op, SSA_TERMINATES)) {
            return instruction->op == SSA_RETURN && instruction->list.count <= RESULT_REGISTERS;
        } else if (instruction->op == SSA_WASM) {
            unsigned opcode = input->wasm_operations.items[instruction->index].opcode;
            if (opcode != OPCODE_GLOBAL_SET && opcode != OPCODE_GLOBAL_GET &&
                opcode != WASM_CHARGE_FUEL &&
                opcode_info(opcode)->opcode_class != OPCODE_CLASS_MEMORY) {
                return false;
            }
        }
        length += does_work(instruction) && instruction->op != SSA_PARAMETER &&
                  instruction->op != SSA_JUMP;
    }
    return false;
}

bool duplicates_tail(Lowering *lowering, BlockId block, BlockId target) {
    const SsaFunction *input = input_of(lowering);
    bool has_few_copies = ssa_block(input, target)->predecessors.count <= MOST_EXIT_COPIES;
    bool is_early =
        ssa_block(input, block)->dominator_depth <= EARLY_EXIT_DEPTH && !is_resumable(lowering);
    if (!is_enabled(lowering, OPTIMIZATION_TAIL_DUPLICATION) || !(has_few_copies || is_early) ||
        !is_short_exit(input, target)) {
        return false;
    }
    log_applied(lowering, OPTIMIZATION_TAIL_DUPLICATION);
    return true;
}
