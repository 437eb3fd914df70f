// Finds what need not be copied: block parameters that merge nothing, and values with no use. After
// the copy, it deletes what has lost its uses.
#include "lower/analysis/prune.h"

#include "wasm/ssa/notes.h"
#include "wasm/ssa/wasm_operations.h"

enum {
    // Each round frees the parameters of one more level of loops. More would find little, and a
    // deep nest would take quadratic time.
    MOST_MERGE_ROUNDS = 4
};

typedef struct Pruner {
    SsaFunction *function;
    SsaValue *replacements; // by value: an earlier one that equals it, or NO_VALUE
    IndexVector parameters; // those not replaced so far
    IndexVector values;     // live ones whose operands are yet to be counted
    bool has_references;
} Pruner;

ALWAYS_INLINE SsaValue resolve(const Pruner *pruner, SsaValue value) {
    SsaValue *replacements = pruner->replacements;
    while (UNLIKELY(replacements[value] != NO_VALUE)) {
        SsaValue next = replacements[value];
        if (replacements[next] != NO_VALUE) {
            replacements[value] = replacements[next];
        }
        value = next;
    }
    return value;
}

// The one value other than itself that a parameter receives, or NO_VALUE.
static SsaValue only_argument(const Pruner *pruner, SsaValue value) {
    const SsaInstruction *parameter = ssa_at(pruner->function, value);
    uint32_t count = ssa_block(pruner->function, parameter->block)->predecessors.count;
    SsaValue only = NO_VALUE;
    for (uint32_t edge = 0; edge < count; edge++) {
        SsaValue argument = resolve(pruner, *argument_of(pruner->function, parameter, edge));
        if (argument != value && argument != only) {
            if (only != NO_VALUE) {
                return NO_VALUE;
            }
            only = argument;
        }
    }
    return only;
}

static void replace_parameters(Pruner *pruner) {
    IndexVector *parameters = &pruner->parameters;
    for (unsigned round = 0; round < MOST_MERGE_ROUNDS; round++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < parameters->count; i++) {
            SsaValue parameter = parameters->items[i];
            pruner->replacements[parameter] = only_argument(pruner, parameter);
            if (pruner->replacements[parameter] == NO_VALUE) {
                parameters->items[kept++] = parameter;
            }
        }
        if (kept == parameters->count) {
            break;
        }
        parameters->count = kept;
    }
    parameters->count = 0;
}

static bool has_no_effect(unsigned opcode) {
    switch (opcode) {
    case OPCODE_GLOBAL_GET:
    case OPCODE_MEMORY_SIZE:
    case OPCODE_TABLE_SIZE:
    case OPCODE_REF_FUNC:
    case OPCODE_REF_I31:
    case OPCODE_REF_TEST:
    case OPCODE_REF_TEST_NULL:
    case OPCODE_STRUCT_NEW:
    case OPCODE_STRUCT_NEW_DEFAULT:
    case WASM_ENTRY_VALUE:
    case WASM_CAUGHT:
    case WASM_HAS_TAG:
    case WASM_PAYLOAD:
        return true;
    default:
        return false;
    }
}

static bool gives_its_operand(unsigned opcode) {
    return opcode == OPCODE_REF_CAST || opcode == OPCODE_REF_CAST_NULL ||
           opcode == OPCODE_REF_AS_NON_NULL;
}

static bool has_effect(const SsaFunction *function, const SsaInstruction *instruction) {
    if (instruction->op == SSA_WASM) {
        return !has_no_effect(function->wasm_operations.items[instruction->index].opcode);
    }
    return ssa_op_has(instruction->op, SSA_EFFECT | SSA_TERMINATES | SSA_TRAPS_UNTIL_LOWERED);
}

static void list_parameters(Pruner *pruner) {
    const SsaFunction *function = pruner->function;
    for (BlockId id = 1; id < function->blocks.count; id++) {
        for (SsaValue value = ssa_block(function, id)->first;
             ssa_at(function, value)->op == SSA_PARAMETER; value++) {
            VECTOR_PUSH(function->arena, &pruner->parameters, value);
        }
    }
}

// A cast stays for its trap, but its users take its operand.
static void replace_casts(Pruner *pruner) {
    const SsaFunction *function = pruner->function;
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        SsaInstruction *instruction = ssa_at(function, value);
        if (instruction->op == SSA_WASM &&
            gives_its_operand(function->wasm_operations.items[instruction->index].opcode)) {
            pruner->replacements[value] = ssa_list(function, instruction->list)[0];
            instruction->type = SSA_VOID;
        }
    }
}

// The walk goes backwards and has come down to `reached`. A value that it has passed, which a back
// edge now shows to be live, is put aside.
ALWAYS_INLINE void count_use(Pruner *pruner, SsaValue *operand, SsaValue reached) {
    SsaValue value = resolve(pruner, *operand);
    SsaInstruction *used = ssa_at(pruner->function, value);
    *operand = value;
    if (UNLIKELY(used->flags == 0 && value >= reached)) {
        VECTOR_PUSH(pruner->function->arena, &pruner->values, value);
    }
    used->flags += used->flags < UINT8_MAX;
}

ALWAYS_INLINE void count_operands(Pruner *pruner, SsaValue value, SsaValue reached) {
    SsaFunction *function = pruner->function;
    const SsaInstruction *instruction = ssa_at(function, value);
    pruner->has_references |= instruction->type == SSA_REF;
    if (instruction->op == SSA_PARAMETER) {
        uint32_t count = ssa_block(function, instruction->block)->predecessors.count;
        for (uint32_t edge = 0; edge < count; edge++) {
            count_use(pruner, argument_of(function, instruction, edge), reached);
        }
    } else if (instruction->op != SSA_JUMP) {
        SsaOperands operands = ssa_operands(function, instruction);
        for (uint32_t i = 0; i < operands.count; i++) {
            count_use(pruner, (SsaValue *)&operands.values[i], reached);
        }
    }
}

static void resolve_notes(const Pruner *pruner, SsaNotes *notes) {
    for (uint32_t i = 0; i < notes->list.count; i++) {
        SsaValue *value = &notes->list.items[i].value;
        if (*value < VALUE_IN_FRAME && !notes->list.items[i].is_reminder) {
            *value = resolve(pruner, *value);
        }
    }
}

static bool prune(SsaFunction *function, SsaValue *replacements) {
    Pruner pruner = {.function = function};
    pruner.replacements = replacements;
    if (function->has_casts) {
        replace_casts(&pruner);
    }
    list_parameters(&pruner);
    replace_parameters(&pruner);
    for (SsaValue value = function->instructions.count; value-- > 0;) {
        SsaInstruction *instruction = ssa_at(function, value);
        // What gives no value is there for its effect, and a test for that would be mispredicted.
        bool is_effect = (instruction->type == SSA_VOID) & (instruction->op != SSA_NOTHING);
        if (UNLIKELY((instruction->flags | is_effect) == 0) && !has_effect(function, instruction)) {
            continue;
        }
        instruction->flags += instruction->flags == 0;
        count_operands(&pruner, value, value);
        while (pruner.values.count > 0) {
            count_operands(&pruner, VECTOR_POP(&pruner.values), value);
        }
    }
    if (function->notes != NULL) {
        resolve_notes(&pruner, function->notes);
    }
    return pruner.has_references;
}

bool prune_function(SsaFunction *function) {
    return prune(function, ARENA_ONES(function->arena, SsaValue, function->instructions.count));
}

void prune_again(SsaFunction *function, SsaValue *replacements) {
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        ssa_at(function, value)->flags = 0;
    }
    prune(function, replacements);
}

// Operands come before their users, so one walk backwards sees every use first. The order of
// operations is unpredictable, so the usual path has few branches.
void sweep_function(SsaFunction *function) {
    SsaInstruction *instructions = function->instructions.items;
    for (SsaValue value = function->instructions.count; value-- > 0;) {
        SsaInstruction *instruction = &instructions[value];
        SsaOpInfo info = ssa_op_info[instruction->op];
        unsigned reasons = instruction->flags | (info.properties & (SSA_EFFECT | SSA_TERMINATES));
        if (UNLIKELY(reasons == 0) && instruction->op != SSA_PARAMETER &&
            (instruction->op != SSA_LOAD || instruction->access.trap == TRAP_NONE)) {
            instruction->op = SSA_NOTHING;
            continue;
        }
        if (info.operand_count == SSA_LIST) {
            for (uint32_t i = 0; i < instruction->list.count; i++) {
                instructions[function->lists.items[instruction->list.first + i]].flags = 1;
            }
        } else {
#pragma GCC unroll 3
            for (unsigned i = 0; i < SSA_INLINE_OPERANDS; i++) {
                SsaValue is_operand = -(SsaValue)(i < info.operand_count);
                SsaValue used = (instruction->operands[i] & is_operand) | (value & ~is_operand);
                instructions[used].flags = 1;
            }
        }
        instruction->flags = 0;
    }
}
