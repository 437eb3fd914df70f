// Which instructions are live, and how often each is used.
#pragma once

#include "wasm/ssa/ssa.h"

// Replaces each block parameter that always receives the same value, and then counts the uses of
// each instruction into its `flags`, up to UINT8_MAX. One with an effect counts at least one, so
// zero means dead. A jump's argument counts only if its parameter is live. Gives whether any live
// value is a traced reference.
bool prune_function(SsaFunction *function);
// The same for a pruned function that has since been changed. Each value that has an entry other
// than NO_VALUE is replaced by that earlier one.
void prune_again(SsaFunction *function, SsaValue *replacements);

// Deletes the instructions of a lowered function that folding has left without a use.
void sweep_function(SsaFunction *function);

// Whether an instruction of a pruned function makes code where it stands.
static inline bool does_work(const SsaInstruction *instruction) {
    return instruction->flags != 0 && instruction->op != SSA_CONSTANT;
}

// What a parameter receives from the predecessor with this number.
static inline SsaValue *argument_of(const SsaFunction *function, const SsaInstruction *parameter,
                                    uint32_t edge) {
    BlockId predecessor = ssa_predecessor(function, parameter->block, edge);
    return ssa_list(function, ssa_terminator(function, predecessor)->list) + parameter->index;
}
