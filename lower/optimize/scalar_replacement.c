// Removes a struct or short array that is only read, and gives each read the value of its field.
//
// The object may also be written, but only before the first branch or join after its allocation, as
// an inlined constructor does. So a field has one value at each read, and no parameter is needed.
// Any other use lets the object escape. This runs before roots are found, so that a field's value
// is kept for the collector in the object's place.
#include "lower/optimize/scalar_replacement.h"

#include "lower/analysis/prune.h"
#include "wasm/abi/fuel.h"
#include "wasm/ssa/wasm_operations.h"

enum {
    MOST_FIELDS = 16,  // each may come to need a register
    MOST_ELEMENTS = 8, // a longer array may cost fuel
    MOST_ROUNDS = 3,   // each frees the objects that only those of the one before held
};

_Static_assert(MOST_ELEMENTS * sizeof(SsaVector) <= FREE_BYTES, "no removed array charges fuel");

typedef struct Object {
    TypeIndex type;
    uint32_t field_count;
    uint32_t run;                 // the straight run of blocks that allocates it
    uint32_t other_uses;          // those not yet found to be replaceable
    SsaValue fields[MOST_FIELDS]; // NO_VALUE for zero
} Object;

typedef struct Use {
    SsaValue user;
    Object *object;
    uint32_t field; // if it reads or writes one
} Use;

typedef struct Replacer {
    SsaFunction *function;
    const DefinedType *types;
    Object **objects; // by value; null until there is one
    VECTOR(Use) uses; // in order. An allocation is the first of its own
} Replacer;

static const SsaWasmOperation *operation_of(const Replacer *replacer, const SsaInstruction *user) {
    return &replacer->function->wasm_operations.items[user->index];
}

// Finding

static void add_object(Replacer *replacer, SsaValue value, uint32_t field_count, uint32_t run) {
    SsaFunction *function = replacer->function;
    const SsaInstruction *allocation = ssa_at(function, value);
    if (field_count > MOST_FIELDS || allocation->flags == UINT8_MAX) {
        return;
    }
    if (replacer->objects == NULL) {
        replacer->objects = ARENA_ZEROS(function->arena, Object *, function->instructions.count);
    }
    Object *object = ARENA_ONES(function->arena, Object, 1);
    object->type = operation_of(replacer, allocation)->index;
    object->field_count = field_count;
    object->run = run;
    object->other_uses = allocation->flags;
    for (uint32_t i = 0; i < allocation->list.count; i++) {
        object->fields[i] = ssa_list(function, allocation->list)[i];
    }
    replacer->objects[value] = object;
    VECTOR_PUSH(function->arena, &replacer->uses, (Use){value, object, 0});
}

// extern.convert_any makes no instruction, so the object may also be met as an external reference.
static bool is_a(const Replacer *replacer, const Object *object, ValueType type) {
    return type_heap(type) == HEAP_EXTERN ||
           type_is_subtype(replacer->types, REFERENCE_TYPE(heap_of_index(object->type)), type);
}

// Behind a test that the object would fail, an access may be for another type.
static bool find_field(const Replacer *replacer, const SsaInstruction *user, Use *use) {
    const SsaWasmOperation *access = operation_of(replacer, user);
    uint64_t field = access->second_index;
    if (!is_a(replacer, use->object, REFERENCE_TYPE(heap_of_index(access->index))) ||
        (replacer->types[access->index].form == FORM_ARRAY &&
         !ssa_is_constant(replacer->function, ssa_list(replacer->function, user->list)[1],
                          &field))) {
        return false;
    }
    use->field = (uint32_t)field;
    return field < use->object->field_count;
}

// For a user whose first operand is the object. A read of a packed field would need an instruction.
static bool is_replaceable(const Replacer *replacer, Use *use, uint32_t run) {
    const SsaInstruction *user = ssa_at(replacer->function, use->user);
    if (user->op != SSA_WASM) {
        return user->op == SSA_EQ &&
               ssa_at(replacer->function, user->operands[1])->op == SSA_CONSTANT;
    }
    const SsaWasmOperation *operation = operation_of(replacer, user);
    switch (operation->opcode) {
    case OPCODE_STRUCT_GET:
    case OPCODE_ARRAY_GET:
        return find_field(replacer, user, use) &&
               (user->type != SSA_V128 || use->object->fields[use->field] != NO_VALUE);
    case OPCODE_STRUCT_SET:
    case OPCODE_ARRAY_SET:
        return find_field(replacer, user, use) && run == use->object->run;
    case OPCODE_REF_CAST:
    case OPCODE_REF_CAST_NULL:
        return is_a(replacer, use->object, operation->type);
    case OPCODE_REF_TEST:
    case OPCODE_REF_TEST_NULL:
    case OPCODE_REF_AS_NON_NULL:
    case OPCODE_ARRAY_LEN:
        return true;
    default:
        return false;
    }
}

static void visit(Replacer *replacer, SsaValue value, uint32_t run) {
    const SsaInstruction *instruction = ssa_at(replacer->function, value);
    const SsaWasmOperation *operation =
        instruction->op == SSA_WASM ? operation_of(replacer, instruction) : NULL;
    unsigned opcode = operation != NULL ? operation->opcode : OPCODE_INVALID;
    SsaOperands operands = ssa_operands(replacer->function, instruction);
    if (opcode == OPCODE_STRUCT_NEW || opcode == OPCODE_STRUCT_NEW_DEFAULT) {
        add_object(replacer, value, replacer->types[operation->index].field_count, run);
    } else if (opcode == OPCODE_ARRAY_NEW_FIXED && operands.count <= MOST_ELEMENTS) {
        add_object(replacer, value, operands.count, run);
    } else if (replacer->objects != NULL && operands.count > 0) {
        Use use = {value, replacer->objects[operands.values[0]], 0};
        if (use.object != NULL && is_replaceable(replacer, &use, run)) {
            use.object->other_uses--;
            VECTOR_PUSH(replacer->function->arena, &replacer->uses, use);
        }
    }
}

static bool continues_run(const SsaFunction *function, BlockId id) {
    return ssa_block(function, id)->predecessors.count == 1 &&
           ssa_predecessor(function, id, 0) == id - 1 &&
           ssa_terminator(function, id - 1)->op == SSA_JUMP;
}

static void find_uses(Replacer *replacer) {
    const SsaFunction *function = replacer->function;
    uint32_t run = 0;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        run += !continues_run(function, id);
        for (SsaValue value = ssa_block(function, id)->first; value < ssa_block(function, id)->end;
             value++) {
            const SsaInstruction *instruction = ssa_at(function, value);
            if (instruction->flags != 0 &&
                (instruction->op == SSA_WASM || instruction->op == SSA_EQ)) {
                visit(replacer, value, run);
            }
        }
    }
}

// Replacing

static void become_constant(SsaInstruction *instruction, uint64_t bits) {
    *instruction = (SsaInstruction){.op = SSA_CONSTANT,
                                    .type = instruction->type,
                                    .block = NO_BLOCK,
                                    .position = instruction->position,
                                    .bits = bits};
}

static void replace_use(const Replacer *replacer, Use use, SsaValue *replacements) {
    SsaInstruction *user = ssa_at(replacer->function, use.user);
    if (user->op == SSA_EQ) {
        become_constant(user, false);
        return;
    }
    const SsaWasmOperation *operation = operation_of(replacer, user);
    switch (operation->opcode) {
    case OPCODE_REF_TEST:
    case OPCODE_REF_TEST_NULL:
        become_constant(user, is_a(replacer, use.object, operation->type));
        return;
    case OPCODE_ARRAY_LEN:
        become_constant(user, use.object->field_count);
        return;
    case OPCODE_STRUCT_GET:
    case OPCODE_ARRAY_GET:
        replacements[use.user] = use.object->fields[use.field];
        if (replacements[use.user] == NO_VALUE) {
            become_constant(user, 0);
            return;
        }
        break;
    case OPCODE_STRUCT_SET:
    case OPCODE_ARRAY_SET:
        use.object->fields[use.field] =
            ssa_list(replacer->function, user->list)[user->list.count - 1];
        break;
    default:
        break;
    }
    user->op = SSA_NOTHING;
}

// Gives whether it has removed any.
static bool replace_once(SsaFunction *function, const DefinedType *types, OptimizationLog *log) {
    Replacer replacer = {.function = function, .types = types};
    find_uses(&replacer);
    SsaValue *replacements = NULL;
    for (uint32_t i = 0; i < replacer.uses.count; i++) {
        Use use = replacer.uses.items[i];
        if (use.object->other_uses > 0) {
            continue;
        }
        if (replacements == NULL) {
            replacements = ARENA_ONES(function->arena, SsaValue, function->instructions.count);
        }
        if (replacer.objects[use.user] != NULL) {
            log_optimization(log, OPTIMIZATION_SCALAR_REPLACEMENT,
                             ssa_at(function, use.user)->position);
        }
        replace_use(&replacer, use, replacements);
    }
    if (replacements != NULL) {
        prune_again(function, replacements);
    }
    return replacements != NULL;
}

void replace_scalars(SsaFunction *function, const ModuleFacts *facts, OptimizationLog *log) {
    bool goes_on = !function->is_superblock &&
                   optimization_is_on(&facts->options, OPTIMIZATION_SCALAR_REPLACEMENT);
    for (unsigned round = 0; round < MOST_ROUNDS && goes_on; round++) {
        goes_on = replace_once(function, facts->module->types, log);
    }
}
