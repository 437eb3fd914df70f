// Tells which casts and type tests are sure to pass, beyond those that the decoder has dropped.
//
// The decoder sees the type that a local or a parameter declares. The value itself may be known
// better: by the instruction that made it, or by a cast or test that it has passed.
#include "lower/optimize/optimize.h"

enum {
    BUCKETS = 16
};

typedef struct PassedCast {
    SsaValue reference; // its first copy, which names the object wherever that has moved
    BlockId block;      // it holds in the blocks that this one dominates
    ValueType type;
    bool is_known;
} PassedCast;

typedef struct PassedCasts {
    PassedCast buckets[BUCKETS];
} PassedCasts;

static SsaValue tested_source(const Lowering *lowering) {
    return ssa_list(input_of(lowering), current_source(lowering)->list)[0];
}

static PassedCast *bucket_of(Lowering *lowering, SsaValue reference) {
    return &STATE_OF(lowering, OPTIMIZATION_KNOWN_CASTS, PassedCasts)->buckets[reference % BUCKETS];
}

// The type that the instruction promises, or `otherwise`.
static ValueType type_of_source(const Lowering *lowering, SsaValue source, ValueType otherwise) {
    const SsaFunction *input = input_of(lowering);
    const Module *module = lowering->facts->module;
    const SsaInstruction *maker = ssa_at(input, source);
    if (maker->op == SSA_ARGUMENT && !input->enters_at_loop && !input->is_superblock) {
        return module_function_type(module, input->index)->parameters[maker->index];
    }
    if (maker->op != SSA_WASM) {
        return otherwise;
    }
    const SsaWasmOperation *operation = &input->wasm_operations.items[maker->index];
    switch (operation->opcode) {
    case OPCODE_STRUCT_NEW:
    case OPCODE_STRUCT_NEW_DEFAULT:
    case OPCODE_ARRAY_NEW ... OPCODE_ARRAY_NEW_ELEM:
        return REFERENCE_TYPE(heap_of_index(operation->index));
    case OPCODE_REF_I31:
        return REFERENCE_TYPE(HEAP_I31);
    case OPCODE_STRUCT_GET:
        return module->types[operation->index].fields[operation->second_index].type;
    case OPCODE_ARRAY_GET:
        return module->types[operation->index].fields[0].type;
    case OPCODE_GLOBAL_GET:
        return operation->index == NO_INDEX ? otherwise : module->globals[operation->index].type;
    default:
        return otherwise;
    }
}

// The type that the decoder saw may rule out null.
static bool implies(const Lowering *lowering, ValueType type, const SsaWasmOperation *cast) {
    bool may_be_null = type_is_nullable(type) && type_is_nullable(cast->second_index);
    return type_is_subtype(lowering->facts->module->types,
                           type_reference(type_heap(type), may_be_null), cast->type);
}

bool cast_is_known(Lowering *lowering, const SsaWasmOperation *cast) {
    if (!is_enabled(lowering, OPTIMIZATION_KNOWN_CASTS)) {
        return false;
    }
    SsaValue source = tested_source(lowering);
    SsaValue reference = lowering->copier.copies[source];
    const PassedCast *passed = bucket_of(lowering, reference);
    bool is_known =
        implies(lowering, type_of_source(lowering, source, cast->second_index), cast) ||
        (passed->is_known && passed->reference == reference &&
         implies(lowering, passed->type, cast) && dominates_here(lowering, passed->block));
    if (is_known) {
        log_applied(lowering, OPTIMIZATION_KNOWN_CASTS);
    }
    return is_known;
}

void learn_cast(Lowering *lowering, const SsaWasmOperation *cast) {
    SsaValue reference = lowering->copier.copies[tested_source(lowering)];
    *bucket_of(lowering, reference) =
        (PassedCast){reference, open_block(lowering), cast->type, reference != NO_VALUE};
}
