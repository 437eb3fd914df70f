// Expands operations on structs, arrays and exceptions, laid out as in wasm/abi/objects.h.
//
// An access through null faults, and so needs no test. Operands are read only after an allocation,
// which may have moved them.
#include "lower/expand/expansions.h"

enum {
    // Shorter arrays are filled by a loop, which costs less than the call of a helper.
    SHORTEST_HELPED_FILL = 256 // bytes
};

static SsaValue allocate_inline(Lowering *lowering, SsaValue size) {
    Place next = store_place(lowering, offsetof(StoreContext, heap_next), ALIAS_BOOKKEEPING);
    Place limit = store_place(lowering, offsetof(StoreContext, heap_limit), ALIAS_CONTEXT);
    SsaValue start = load_word(lowering, next);
    SsaValue end = make_binary(lowering, SSA_ADD, start, size);
    SsaValue fits = make_binary(lowering, SSA_LE_U, end, load_word(lowering, limit));
    BlockId quick = new_block(lowering);
    BlockId slow = new_block(lowering);
    BlockId done = new_block(lowering);
    make_branch(lowering, fits, BRANCH_LIKELY, quick, slow);

    start_block(lowering, quick);
    store_word(lowering, next, end);
    make_jump(lowering, done, start);

    start_block(lowering, slow);
    make_jump(lowering, done, CALL_HELPER(lowering, HELPER_ALLOCATE, SSA_I64, size));

    start_block(lowering, done);
    return ssa_parameter(builder_of(lowering), SSA_I64);
}

// The plain path takes the shorter code.
static SsaValue allocate(Lowering *lowering, SsaValue size, TypeIndex type) {
    SsaValue object = input_of(lowering)->is_superblock
                          ? CALL_HELPER(lowering, HELPER_ALLOCATE, SSA_I64, size)
                          : allocate_inline(lowering, size);
    store_word(lowering, place_at(object, offsetof(ObjectHeader, type), ALIAS_FIELD),
               load_type_context(lowering, type));
    return object;
}

static Place place_in_object(Lowering *lowering, SsaValue object, uint32_t offset, TrapCode trap) {
    Place place = place_at(object, offset, ALIAS_FIELD);
    if (offset + sizeof(SsaVector) <= NULL_GUARD_SIZE) {
        return trapping_on_null(lowering, place, trap);
    }
    make_trap_if(lowering, make_immediate(lowering, SSA_EQ, object, 0), trap);
    return place;
}

static SsaValue load_storage(Lowering *lowering, Place place, StorageType type, bool is_signed) {
    place.access.flags |= is_signed ? ACCESS_SIGNED : 0;
    // A reference is equal to an earlier one only at the same address, with no collection between.
    if (type_is_traced(lowering->facts->module->types, type)) {
        return load_word(lowering, place);
    }
    return load_from_operand(lowering, 0, register_type(type), place, storage_size(type));
}

// Structs

static SsaValue expand_struct_new(Lowering *lowering, TypeIndex index, bool has_operands) {
    const DefinedType *type = &lowering->facts->module->types[index];
    const uint32_t *offsets = lowering->facts->field_offsets[index];
    uint32_t size = offsets[type->field_count];
    SsaValue object = allocate(lowering, make_word(lowering, size), index);
    if (!has_operands) {
        SsaValue length = make_word(lowering, size - STRUCT_FIELDS_OFFSET);
        SsaValue zero = make_word(lowering, 0);
        if (size >= SHORTEST_HELPED_FILL) {
            SsaValue fields = make_immediate(lowering, SSA_ADD, object, STRUCT_FIELDS_OFFSET);
            CALL_HELPER(lowering, HELPER_FILL_BYTES, SSA_VOID, fields, zero, length);
            return object;
        }
        for (uint32_t offset = STRUCT_FIELDS_OFFSET; offset < size; offset += sizeof(uint64_t)) {
            store_word(lowering, place_at(object, offset, ALIAS_FIELD), zero);
        }
        return object;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        make_store(lowering, place_at(object, offsets[i], ALIAS_FIELD),
                   storage_size(type->fields[i].type), operand(lowering, i));
    }
    return object;
}

SsaValue expand_struct(Lowering *lowering, const SsaWasmOperation *operation) {
    Opcode opcode = operation->opcode;
    if (opcode == OPCODE_STRUCT_NEW || opcode == OPCODE_STRUCT_NEW_DEFAULT) {
        return expand_struct_new(lowering, operation->index, opcode == OPCODE_STRUCT_NEW);
    }
    uint32_t field = operation->second_index;
    StorageType type = lowering->facts->module->types[operation->index].fields[field].type;
    uint32_t offset = lowering->facts->field_offsets[operation->index][field];
    Place place = place_in_object(lowering, operand(lowering, 0), offset, TRAP_NULL_STRUCTURE);
    if (!lowering->facts->module->types[operation->index].fields[field].is_mutable) {
        place = as_immutable(place);
    }
    if (opcode != OPCODE_STRUCT_SET) {
        return load_storage(lowering, place, type, opcode == OPCODE_STRUCT_GET_S);
    }
    store_operand(lowering, place, storage_size(type), 1);
    return NO_VALUE;
}

// Arrays

static Place length_place(SsaValue array) {
    return place_at(array, offsetof(ArrayHeader, length), ALIAS_FIELD);
}

// Of the operand with that number.
static SsaValue load_length(Lowering *lowering, uint32_t number) {
    Place place = as_immutable(length_place(operand(lowering, number)));
    place = trapping_on_null(lowering, place, TRAP_NULL_ARRAY);
    return load_from_operand(lowering, number, SSA_I32, place, sizeof(uint32_t));
}

static SsaValue bytes_of(Lowering *lowering, SsaValue count, unsigned element_size) {
    return make_immediate(lowering, SSA_MUL, make_wide(lowering, count), element_size);
}

static SsaValue allocate_array(Lowering *lowering, TypeIndex type, SsaValue length,
                               unsigned element_size) {
    SsaValue size = bytes_of(lowering, length, element_size);
    charge_for_bytes(lowering, size);
    if (element_size < OBJECT_ALIGNMENT) {
        size = make_immediate(lowering, SSA_ADD, size, OBJECT_ALIGNMENT - 1);
        size = make_immediate(lowering, SSA_AND, size, -(uint64_t)OBJECT_ALIGNMENT);
    }
    SsaValue array =
        allocate(lowering, make_immediate(lowering, SSA_ADD, size, ARRAY_ELEMENTS_OFFSET), type);
    make_store(lowering, length_place(array), sizeof(uint32_t), length);
    return array;
}

// Stores the value over `bytes` bytes, `size` at a time.
static void fill_elements(Lowering *lowering, SsaValue start, SsaValue bytes, SsaValue value,
                          unsigned size) {
    BlockId loop = new_block(lowering);
    BlockId done = new_block(lowering);
    uint64_t bits = 1;
    bool is_zero =
        type_of(lowering, value) != SSA_V128 && is_constant(lowering, value, &bits) && bits == 0;
    bool is_helped = size == 1 || is_zero; // if it is long, so the loop is short
    if (is_helped) {
        BlockId helped = new_block(lowering);
        BlockId rest = new_block(lowering);
        SsaValue is_long = make_immediate(lowering, SSA_GE_U, bytes, SHORTEST_HELPED_FILL);
        make_branch(lowering, is_long, BRANCH_UNLIKELY, helped, rest);
        start_block(lowering, helped);
        CALL_HELPER(lowering, HELPER_FILL_BYTES, SSA_VOID, start,
                    is_zero ? make_word(lowering, 0) : value, bytes);
        make_jump(lowering, done, NO_VALUE);
        start_block(lowering, rest);
    }
    SsaValue end = make_binary(lowering, SSA_ADD, start, bytes);
    make_jump_if(lowering, make_immediate(lowering, SSA_EQ, bytes, 0), BRANCH_UNKNOWN, done,
                 NO_VALUE);
    make_jump(lowering, loop, start);

    ssa_open_block(builder_of(lowering), loop, true);
    SsaValue element = ssa_parameter(builder_of(lowering), SSA_I64);
    if (lowering->facts->options.no_signals && !is_helped) {
        expand_poll(lowering);
    }
    make_store(lowering, place_at(element, 0, ALIAS_ELEMENT), size, value);
    SsaValue next = make_immediate(lowering, SSA_ADD, element, size);
    make_jump_if(lowering, make_binary(lowering, SSA_LT_U, next, end), BRANCH_UNKNOWN, loop, next);
    make_jump(lowering, done, NO_VALUE);
    start_block(lowering, done);
}

static SsaValue expand_array_new(Lowering *lowering, const SsaWasmOperation *operation,
                                 unsigned size) {
    bool has_value = operation->opcode == OPCODE_ARRAY_NEW;
    SsaValue length = operand(lowering, has_value);
    SsaValue array = allocate_array(lowering, operation->index, length, size);
    SsaValue start = make_immediate(lowering, SSA_ADD, array, ARRAY_ELEMENTS_OFFSET);
    SsaValue bytes = bytes_of(lowering, length, size);
    if (has_value) {
        fill_elements(lowering, start, bytes, operand(lowering, 0), size);
    } else {
        // The last word may reach into the padding.
        fill_elements(lowering, start, bytes, make_word(lowering, 0), OBJECT_ALIGNMENT);
    }
    return array;
}

static SsaValue expand_array_new_fixed(Lowering *lowering, TypeIndex type, unsigned size) {
    uint32_t count = current_source(lowering)->list.count;
    SsaValue array = allocate_array(lowering, type, make_constant(lowering, SSA_I32, count), size);
    for (uint32_t i = 0; i < count; i++) {
        make_store(lowering, place_at(array, ARRAY_ELEMENTS_OFFSET + i * size, ALIAS_ELEMENT), size,
                   operand(lowering, i));
    }
    return array;
}

static Place element_place(Lowering *lowering, unsigned size) {
    SsaValue array = operand(lowering, 0);
    SsaValue index = operand(lowering, 1);
    SsaValue is_outside = make_binary(lowering, SSA_GE_U, index, load_length(lowering, 0));
    index = make_checked_index(lowering, index, is_outside, TRAP_ARRAY_OUT_OF_BOUNDS);
    SsaValue element = make_binary(lowering, SSA_ADD, array, bytes_of(lowering, index, size));
    return place_at(element, ARRAY_ELEMENTS_OFFSET, ALIAS_ELEMENT);
}

// Checks `count` elements, and gives the address of the first. The operand with that number is the
// array, and the next one is the index.
static SsaValue element_range(Lowering *lowering, uint32_t number, SsaValue count, unsigned size) {
    SsaValue array = operand(lowering, number);
    SsaValue index = operand(lowering, number + 1);
    SsaValue length = make_wide(lowering, load_length(lowering, number));
    SsaValue first = make_wide(lowering, index);
    SsaValue end = make_binary(lowering, SSA_ADD, first, make_wide(lowering, count));
    SsaValue is_outside = make_binary(lowering, SSA_GT_U, end, length);
    first = make_checked_index(lowering, first, is_outside, TRAP_ARRAY_OUT_OF_BOUNDS);
    SsaValue start = make_binary(lowering, SSA_ADD, array, bytes_of(lowering, first, size));
    return make_immediate(lowering, SSA_ADD, start, ARRAY_ELEMENTS_OFFSET);
}

static void expand_array_fill(Lowering *lowering, unsigned size) {
    SsaValue count = operand(lowering, 3);
    SsaValue start = element_range(lowering, 0, count, size);
    SsaValue bytes = bytes_of(lowering, count, size);
    charge_for_bytes(lowering, bytes);
    if (may_be_object(lowering, 2)) {
        CALL_HELPER(lowering, HELPER_FILL_REFERENCES, SSA_VOID, start, operand(lowering, 2), bytes);
    } else {
        fill_elements(lowering, start, bytes, operand(lowering, 2), size);
    }
}

static void expand_array_copy(Lowering *lowering, StorageType type) {
    unsigned size = storage_size(type);
    SsaValue count = operand(lowering, 4);
    // A null source is reported before a range that is out of bounds.
    load_length(lowering, 2);
    SsaValue to = element_range(lowering, 0, count, size);
    SsaValue from = element_range(lowering, 2, count, size);
    charge_for_bytes(lowering, bytes_of(lowering, count, size));
    Helper helper = type_is_traced(lowering->facts->module->types, type) ? HELPER_MOVE_REFERENCES
                                                                         : HELPER_MOVE_BYTES;
    CALL_HELPER(lowering, helper, SSA_VOID, to, from, bytes_of(lowering, count, size));
}

static void expand_array_init(Lowering *lowering, Helper helper, uint32_t segment) {
    SsaValue arguments[] = {operand(lowering, 0), 0, 0, 0, 0};
    load_length(lowering, 0);
    arguments[1] = make_word(lowering, segment);
    for (uint32_t i = 2; i < COUNT_OF(arguments); i++) {
        arguments[i] = operand(lowering, i - 1);
    }
    call_helper(lowering, helper, SSA_VOID, arguments, COUNT_OF(arguments));
}

SsaValue expand_array(Lowering *lowering, const SsaWasmOperation *operation) {
    if (operation->opcode == OPCODE_ARRAY_LEN) {
        return load_length(lowering, 0);
    }
    TypeIndex index = operation->index;
    StorageType type = lowering->facts->module->types[index].fields[0].type;
    unsigned size = storage_size(type);
    switch (operation->opcode) {
    case OPCODE_ARRAY_NEW:
    case OPCODE_ARRAY_NEW_DEFAULT:
        return expand_array_new(lowering, operation, size);
    case OPCODE_ARRAY_NEW_FIXED:
        return expand_array_new_fixed(lowering, index, size);
    case OPCODE_ARRAY_NEW_DATA:
        return forward_to_helper(lowering, HELPER_ARRAY_NEW_DATA, index, operation->second_index);
    case OPCODE_ARRAY_NEW_ELEM:
        return forward_to_helper(lowering, HELPER_ARRAY_NEW_ELEMENTS, index,
                                 operation->second_index);
    case OPCODE_ARRAY_SET:
        store_operand(lowering, element_place(lowering, size), size, 2);
        return NO_VALUE;
    case OPCODE_ARRAY_FILL:
        expand_array_fill(lowering, size);
        return NO_VALUE;
    case OPCODE_ARRAY_COPY:
        expand_array_copy(lowering, type);
        return NO_VALUE;
    case OPCODE_ARRAY_INIT_DATA:
        expand_array_init(lowering, HELPER_ARRAY_INIT_DATA, operation->second_index);
        return NO_VALUE;
    case OPCODE_ARRAY_INIT_ELEM:
        expand_array_init(lowering, HELPER_ARRAY_INIT_ELEMENTS, operation->second_index);
        return NO_VALUE;
    default:
        return load_storage(lowering, element_place(lowering, size), type,
                            operation->opcode == OPCODE_ARRAY_GET_S);
    }
}

// Exceptions

static void expand_throw(Lowering *lowering, uint32_t tag) {
    const FunctionType *type = module_tag_type(lowering->facts->module, tag);
    SsaValue exception =
        CALL_HELPER(lowering, HELPER_EXCEPTION_NEW, SSA_I64, make_word(lowering, tag));
    uint32_t end = sizeof(ExceptionHeader);
    for (uint32_t i = 0; i < type->parameter_count; i++) {
        uint32_t offset = object_place_field(&end, type->parameters[i]);
        make_store(lowering, place_at(exception, offset, ALIAS_FIELD),
                   storage_size(type->parameters[i]), operand(lowering, i));
    }
    CALL_HELPER(lowering, HELPER_THROW, SSA_VOID, exception);
}

static void expand_payload(Lowering *lowering, uint32_t tag) {
    const FunctionType *type = module_tag_type(lowering->facts->module, tag);
    SsaValue exception = operand(lowering, 0);
    SsaValue *values = ARENA_ARRAY(arena_of(lowering), SsaValue, type->parameter_count);
    uint32_t end = sizeof(ExceptionHeader);
    for (uint32_t i = 0; i < type->parameter_count; i++) {
        Place field =
            place_at(exception, object_place_field(&end, type->parameters[i]), ALIAS_FIELD);
        values[i] = load_storage(lowering, field, type->parameters[i], false);
    }
    define_results(lowering, values);
}

SsaValue expand_exception(Lowering *lowering, const SsaWasmOperation *operation) {
    switch (operation->opcode) {
    case OPCODE_THROW:
        expand_throw(lowering, operation->index);
        return NO_VALUE;
    case OPCODE_THROW_REF: {
        SsaValue exception = operand(lowering, 0);
        make_trap_if(lowering, make_immediate(lowering, SSA_EQ, exception, 0), TRAP_NULL_EXCEPTION);
        return CALL_HELPER(lowering, HELPER_THROW, SSA_VOID, exception);
    }
    case WASM_CAUGHT:
        return load_word(lowering,
                         store_place(lowering, offsetof(StoreContext, exception), ALIAS_CONTEXT));
    case WASM_HAS_TAG: {
        Place tag = place_at(operand(lowering, 0), offsetof(ExceptionHeader, tag), ALIAS_FIELD);
        SsaValue thrown = load_word(lowering, tag);
        size_t offset =
            lowering->facts->layout->tags + operation->index * sizeof(const TagContext *);
        return make_binary(lowering, SSA_EQ, thrown,
                           load_fixed(lowering, lowering->instance, offset));
    }
    default:
        expand_payload(lowering, operation->index);
        return NO_VALUE;
    }
}
