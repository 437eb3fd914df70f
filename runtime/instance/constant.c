// A stack machine over validated instructions. The stack is the store's `operands`, so that an
// allocation in the middle of an expression may move the objects made before it.
#include "runtime/instance/constant.h"

#include <stdlib.h>

#include "runtime/gc/object.h"
#include "runtime/instance/failure.h"

enum {
    // Expressions up to this long, which is nearly all, allocate no stack.
    SHORT_EXPRESSION = 8
};

static void push(wm_store *store, uint64_t bits, bool is_traced) {
    store->operands[store->operand_count++] = (Operand){{.u64 = bits}, is_traced};
}

static Operand *pop(wm_store *store, uint32_t count) {
    store->operand_count -= count;
    return &store->operands[store->operand_count];
}

static void push_copy(wm_store *store, const void *value, wm_type type) {
    push(store, 0, value_is_traced(type));
    memcpy(&store->operands[store->operand_count - 1].value, value, value_size(type));
}

static void run_arithmetic(wm_store *store, ConstantOperation operation) {
    const Operand *operands = pop(store, 2);
    uint64_t left = operands[0].value.u64;
    uint64_t right = operands[1].value.u64;
    uint64_t result = left * right;
    if (operation == CONSTANT_I32_ADD || operation == CONSTANT_I64_ADD) {
        result = left + right;
    } else if (operation == CONSTANT_I32_SUB || operation == CONSTANT_I64_SUB) {
        result = left - right;
    }
    push(store, operation <= CONSTANT_I32_MUL ? (uint32_t)result : result, false);
}

// Makes an object from `count` operands. With one for many elements it repeats; with none, they are
// zeros. The operands stay on the stack until the allocation is done.
static bool push_object(wm_store *store, const CanonicalType *type, uint32_t length,
                        uint32_t count) {
    ObjectHeader *object = object_new(&store->heap, type, length);
    if (object == NULL) {
        return false;
    }
    const Operand *operands = pop(store, count);
    for (uint32_t index = 0; count > 0 && index < object_length(object); index++) {
        object_write(&store->heap, object, index, &operands[MIN(index, count - 1)].value);
    }
    push(store, (uintptr_t)object, true);
    return true;
}

static bool run_allocation(wm_store *store, const CanonicalType *type,
                           const ConstantInstruction *instruction) {
    switch (instruction->operation) {
    case CONSTANT_STRUCT_NEW:
        return push_object(store, type, 0, type->field_count);
    case CONSTANT_STRUCT_NEW_DEFAULT:
        return push_object(store, type, 0, 0);
    case CONSTANT_ARRAY_NEW:
        return push_object(store, type, pop(store, 1)->value.u32, 1);
    case CONSTANT_ARRAY_NEW_DEFAULT:
        return push_object(store, type, pop(store, 1)->value.u32, 0);
    default:
        return push_object(store, type, instruction->bits, instruction->bits);
    }
}

// False if the heap is exhausted.
static bool run(wm_instance *instance, const ConstantInstruction *instruction) {
    wm_store *store = instance_store(instance);
    uint32_t index = instruction->index;
    switch (instruction->operation) {
    case CONSTANT_BITS:
        push(store, instruction->bits, false);
        return true;
    case CONSTANT_V128:
        push_copy(store, instruction->vector, WM_V128);
        return true;
    case CONSTANT_GLOBAL_GET:
        push_copy(store, instance->globals[index]->value, instance->globals[index]->type.value);
        return true;
    case CONSTANT_REF_NULL:
        push(store, 0, false);
        return true;
    case CONSTANT_REF_FUNC:
        push(store, (uintptr_t)instance_function(instance, index), false);
        return true;
    case CONSTANT_I32_ADD:
    case CONSTANT_I32_SUB:
    case CONSTANT_I32_MUL:
    case CONSTANT_I64_ADD:
    case CONSTANT_I64_SUB:
    case CONSTANT_I64_MUL:
        run_arithmetic(store, instruction->operation);
        return true;
    case CONSTANT_REF_I31:
        push(store, reference_from_i31(pop(store, 1)->value.u32), false);
        return true;
    case CONSTANT_ANY_CONVERT_EXTERN:
    case CONSTANT_EXTERN_CONVERT_ANY:
        return true;
    default:
        return run_allocation(store, instance->module->types[index], instruction);
    }
}

wm_error *constant_evaluate(wm_instance *instance, const ConstantExpression *expression,
                            wm_raw *result) {
    // A large module has a hundred thousand of these two, as offsets and elements.
    const ConstantInstruction *first = expression->instructions;
    if (expression->count == 1 && first->operation == CONSTANT_BITS) {
        *result = (wm_raw){.u64 = first->bits};
        return NULL;
    }
    if (expression->count == 1 && first->operation == CONSTANT_REF_FUNC) {
        *result = (wm_raw){.ref = (uintptr_t)instance_function(instance, first->index)};
        return NULL;
    }
    wm_store *store = instance_store(instance);
    Operand short_stack[SHORT_EXPRESSION];
    bool is_short = expression->count <= SHORT_EXPRESSION;
    Operand *stack = is_short ? short_stack : malloc(expression->count * sizeof *stack);
    if (stack == NULL) {
        return failure_out_of_memory();
    }
    stack[0] = (Operand){0};
    store->operands = stack;
    bool has_room = true;
    for (uint32_t index = 0; has_room && index < expression->count; index++) {
        has_room = run(instance, &expression->instructions[index]);
    }
    *result = stack[0].value;
    store->operands = NULL;
    store->operand_count = 0;
    if (!is_short) {
        free(stack);
    }
    return has_room ? NULL : failure_from_trap(TRAP_HEAP_EXHAUSTED);
}
