// Copies between a frame's slots and the overflow buffer or an object, as the module's types say.
//
// Nothing here collects. An object that is filled has just been allocated, so like the code that
// initializes one this needs no write barrier.
#include "runtime/execute/lists.h"

#include "runtime/instance/instance.h"
#include "wasm/abi/continuations.h"
#include "wasm/abi/objects.h"

// Hosts are little-endian, so a packed field takes the first bytes of its slot.
static void move_value(const Module *module, StorageType type, FrameSlot *slot, uint8_t *outside,
                       bool is_to_slot) {
    void *inside = type_is_traced(module->types, type) ? (void *)&slot->reference : slot->bits;
    memcpy(is_to_slot ? inside : outside, is_to_slot ? outside : inside, storage_size(type));
}

static void move_overflow(const Module *module, const FunctionType *type, ListMove kind,
                          FrameSlot *slots, uint8_t *buffer) {
    bool are_arguments = kind == LIST_TO_ARGUMENTS || kind == LIST_FROM_ARGUMENTS;
    const ValueType *types = are_arguments ? type->parameters : type->results;
    uint32_t count = are_arguments ? type->parameter_count : type->result_count;
    uint32_t registers = are_arguments ? ARGUMENT_REGISTERS : RESULT_REGISTERS;
    uint32_t used[2] = {0};
    for (uint32_t place = 0; place < count; place++) {
        if (used[type_takes_vector_register(types[place])]++ >= registers) {
            move_value(module, types[place], &slots[place], buffer,
                       kind == LIST_FROM_ARGUMENTS || kind == LIST_FROM_RESULTS);
            buffer += OVERFLOW_SLOT_SIZE;
        }
    }
}

static void fill_object(const Module *module, const DefinedType *type, FrameSlot *slots,
                        uint8_t *object) {
    bool is_array = type->form == FORM_ARRAY;
    uint32_t count = is_array ? ((const ArrayHeader *)object)->length : type->field_count;
    uint32_t end = is_array ? ARRAY_ELEMENTS_OFFSET : STRUCT_FIELDS_OFFSET;
    for (uint32_t place = 0; place < count; place++) {
        StorageType field = type->fields[is_array ? 0 : place].type;
        move_value(module, field, &slots[place], object + object_place_field(&end, field), false);
    }
}

static void move_payload(const Module *module, const FunctionType *type, FrameSlot *slots,
                         uint8_t *exception, bool is_to_slots) {
    uint32_t end = sizeof(ExceptionHeader);
    for (uint32_t place = 0; place < type->parameter_count; place++) {
        ValueType field = type->parameters[place];
        move_value(module, field, &slots[place], exception + object_place_field(&end, field),
                   is_to_slots);
    }
}

static void move_passed(const Module *module, const FunctionType *type, ListMove kind,
                        FrameSlot *slots, size_t count, uint8_t *buffer) {
    const ValueType *types = kind == LIST_RECEIVE_RESULTS ? type->results : type->parameters;
    for (size_t place = 0; place < count; place++) {
        move_value(module, types[place], &slots[place],
                   buffer + (FIRST_VALUE_SLOT + place) * OVERFLOW_SLOT_SIZE,
                   kind != LIST_SEND_PARAMETERS);
    }
}

void move_slots(const InstanceContext *context, ListMove kind, uint32_t index, FrameSlot *frame,
                size_t first, uint64_t word) {
    const Module *module = instance_of_context(context)->module->decoded;
    FrameSlot *slots = frame + first;
    switch (kind) {
    case LIST_CLEAR:
        memset(slots, 0, index * sizeof *slots);
        break;
    case LIST_FROM_SLOTS:
        memmove(slots, frame + word, index * sizeof *slots);
        break;
    case LIST_TO_STRUCT:
    case LIST_TO_ARRAY:
        fill_object(module, &module->types[index], slots, (uint8_t *)word);
        break;
    case LIST_TO_EXCEPTION:
    case LIST_FROM_EXCEPTION:
        move_payload(module, module_tag_type(module, index), slots, (uint8_t *)word,
                     kind == LIST_FROM_EXCEPTION);
        break;
    case LIST_SEND_PARAMETERS ... LIST_RECEIVE_RESULTS:
        move_passed(module, &module->types[index].function, kind, slots, word,
                    context->store->overflow);
        break;
    default:
        move_overflow(module, &module->types[index].function, kind, slots,
                      context->store->overflow);
        break;
    }
}
