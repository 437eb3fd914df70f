// A stack machine over validated instructions. The stack is the store's `operands`, so that an
// allocation in the middle of an expression may move the objects made before it.
#include "runtime/instance/constant.h"

#include <stdlib.h>

#include "runtime/gc/object.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/values.h"

enum {
    // Expressions up to this long, which is nearly all, allocate no stack.
    SHORT_EXPRESSION = 64,
    // An interruption waits for at most this many instructions, besides the making of one object.
    INSTRUCTIONS_PER_LOOK = 1024,
};

// Only a vector uses the upper half of its value.
ALWAYS_INLINE void push(wm_store *store, uint64_t bits, bool is_traced) {
    Operand *operand = &store->operands[store->operand_count++];
    operand->value.u64 = bits;
    operand->is_traced = is_traced;
}

static Operand *pop(wm_store *store, uint32_t count) {
    store->operand_count -= count;
    return &store->operands[store->operand_count];
}

static void push_copy(wm_store *store, const void *value, wm_type type) {
    push(store, 0, value_is_traced(type));
    copy_value(&store->operands[store->operand_count - 1].value, value, value_size(type));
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

// Of an array that has just been allocated.
static bool fill_array(Meter *meter, ArrayHeader *array, const wm_raw *value) {
    const Field *element = object_field(&array->object, 0);
    Steps steps = {.meter = meter, .left = (size_t)array->length * element->size};
    while (steps_next(&steps)) {
        uint8_t *start = array_elements(array) + steps.offset;
        fill_in_steps(meter, start, value, element->size, steps.size);
        if (value_is_traced(element->type)) {
            heap_remember(&meter->store->heap, (uint64_t *)start, steps.size / element->size);
        }
    }
    return steps.left == 0;
}

// The first values of a new object need no write barrier.
static void set_fields(ObjectHeader *object, const Operand *operands, uint32_t count) {
    const CanonicalType *type = object_type(object);
    size_t element_size = type->shape.element_size;
    for (uint32_t index = 0; index < count; index++) {
        const Field *field = &type->fields[element_size != 0 ? 0 : index];
        uint8_t *place = (uint8_t *)object + field->offset + index * element_size;
        if (field->size == sizeof(uint64_t)) {
            memcpy(place, &operands[index].value, sizeof(uint64_t));
        } else if (field->size == sizeof(uint32_t)) {
            memcpy(place, &operands[index].value, sizeof(uint32_t));
        } else {
            memcpy(place, &operands[index].value, field->size);
        }
    }
}

// Makes an object from `count` operands. With one for many elements it repeats; with none, they are
// zeros. The operands stay on the stack until the allocation is done.
static bool push_object(Meter *meter, const CanonicalType *type, uint32_t length, uint32_t count) {
    wm_store *store = meter->store;
    uint64_t element_size = type->shape.element_size;
    if (!meter_count(meter, element_size != 0 ? length * element_size
                                              : (uint64_t)type->field_count * SLOT_BYTES)) {
        return false;
    }
    bool repeats = count < length;
    ObjectHeader *object =
        (repeats || count > 0 ? object_allocate : object_new_default)(&store->heap, type, length);
    if (object == NULL) {
        meter->trap = TRAP_HEAP_EXHAUSTED;
        return false;
    }
    const Operand *operands = pop(store, count);
    if (repeats) {
        static const wm_raw zeros = {.v128 = {0}};
        if (!fill_array(meter, (ArrayHeader *)object, count > 0 ? &operands->value : &zeros)) {
            return false;
        }
    } else {
        set_fields(object, operands, element_size != 0 ? MIN(count, length) : count);
    }
    push(store, (uintptr_t)object, true);
    return true;
}

static bool run_allocation(Meter *meter, const CanonicalType *type,
                           const ConstantInstruction *instruction) {
    switch (instruction->operation) {
    case CONSTANT_STRUCT_NEW:
        return push_object(meter, type, 0, type->field_count);
    case CONSTANT_STRUCT_NEW_DEFAULT:
        return push_object(meter, type, 0, 0);
    case CONSTANT_ARRAY_NEW:
        return push_object(meter, type, pop(meter->store, 1)->value.u32, 1);
    case CONSTANT_ARRAY_NEW_DEFAULT:
        return push_object(meter, type, pop(meter->store, 1)->value.u32, 0);
    default:
        return push_object(meter, type, instruction->bits, instruction->bits);
    }
}

// False, with the trap in the meter, if the expression must stop.
static bool run(wm_instance *instance, const ConstantInstruction *instruction, Meter *meter) {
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
        return run_allocation(meter, instance->module->types[index], instruction);
    }
}

wm_error *constant_evaluate(wm_instance *instance, const ConstantExpression *expression,
                            Meter *meter, wm_raw *result) {
    if (!meter_count(meter, (uint64_t)expression->count * BYTES_PER_FUEL)) {
        return failure_from_trap(meter->trap);
    }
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
    bool goes_on = true;
    for (uint32_t index = 0; goes_on && index < expression->count; index++) {
        goes_on = ((index + 1) % INSTRUCTIONS_PER_LOOK != 0 || meter_may_go_on(meter)) &&
                  run(instance, &expression->instructions[index], meter);
    }
    *result = stack[0].value;
    store->operands = NULL;
    store->operand_count = 0;
    if (!is_short) {
        free(stack);
    }
    return goes_on ? NULL : failure_from_trap(meter->trap);
}
