// Reads value types, and the type section.
//
// Each recursion group is looked up among the earlier ones as soon as it is read. From then on its
// members go by the indices of the first equal group, so type equality is equality of words.
#include "decode/module/types.h"

#include "decode/module/sections.h"
#include "wasm/limits.h"

const uint8_t abstract_heap_codes[HEAP_BOTTOM] = {
    [HEAP_FUNC] = TYPE_CODE_FUNC,     [HEAP_NOFUNC] = TYPE_CODE_NOFUNC,
    [HEAP_EXTERN] = TYPE_CODE_EXTERN, [HEAP_NOEXTERN] = TYPE_CODE_NOEXTERN,
    [HEAP_ANY] = TYPE_CODE_ANY,       [HEAP_EQ] = TYPE_CODE_EQ,
    [HEAP_I31] = TYPE_CODE_I31,       [HEAP_STRUCT] = TYPE_CODE_STRUCT,
    [HEAP_ARRAY] = TYPE_CODE_ARRAY,   [HEAP_NONE] = TYPE_CODE_NONE,
    [HEAP_EXN] = TYPE_CODE_EXN,       [HEAP_NOEXN] = TYPE_CODE_NOEXN,
    [HEAP_CONT] = TYPE_CODE_CONT,     [HEAP_NOCONT] = TYPE_CODE_NOCONT,
};

static bool find_abstract_heap(uint8_t code, HeapType *heap) {
    for (*heap = 0; *heap < HEAP_BOTTOM; ++*heap) {
        if (abstract_heap_codes[*heap] == code) {
            return true;
        }
    }
    return false;
}

// A type code is an integer of seven bits, so a padded one has that fault.
static uint8_t read_type_code(Reader *reader) {
    return (uint8_t)(read_integer(reader, LEB_DIGIT_BITS) & (LEB_CONTINUES - 1));
}

static HeapType read_any_heap_type(Reader *reader, const Module *module) {
    const uint8_t *place = reader->next;
    int64_t index = read_integer(reader, TYPE_INDEX_BITS);
    if (index >= module->type_count) {
        raise_unknown_index(reader, place, "type", (uint32_t)index, module->type_count);
    }
    if (index >= 0) {
        return heap_of_index(module->types[index].canonical);
    }
    HeapType heap = 0;
    if (!find_abstract_heap(*place, &heap)) {
        MALFORMED(reader, place, "malformed heap type 0x%02x", *place);
    }
    return heap;
}

HeapType read_heap_type(Reader *reader, const Module *module) {
    const uint8_t *place = reader->next;
    HeapType heap = read_any_heap_type(reader, module);
    require_reference_type(reader, place, module, NULLABLE_TYPE(heap));
    return heap;
}

static ValueType read_reference(Reader *reader, const Module *module, const char *expected) {
    const uint8_t *place = reader->next;
    uint8_t code = read_type_code(reader);
    HeapType heap = 0;
    if (code == TYPE_CODE_REF || code == TYPE_CODE_REF_NULL) {
        heap = read_any_heap_type(reader, module);
    } else if (!find_abstract_heap(code, &heap)) {
        MALFORMED(reader, place, "malformed %s type 0x%02x", expected, code);
    }
    ValueType type = type_reference(heap, code != TYPE_CODE_REF);
    require_reference_type(reader, place, module, type);
    return type;
}

ValueType read_reference_type(Reader *reader, const Module *module) {
    return read_reference(reader, module, "reference");
}

ValueType read_value_type(Reader *reader, const Module *module) {
    const uint8_t *place = reader->next;
    if (place < reader->end && *place >= TYPE_CODE_V128 && *place <= TYPE_CODE_I32) {
        require_features(reader, place, module, *place == TYPE_CODE_V128 ? FEATURE_SIMD : 0,
                         "v128");
        return number_type_of_code(*reader->next++);
    }
    ValueType type = read_reference(reader, module, "value");
    require_features(reader, place, module, FEATURE_REFERENCE_TYPES, "a reference outside a table");
    return type;
}

bool read_mutability(Reader *reader) {
    uint8_t flag = read_byte(reader, "a mutability");
    if (flag > 1) {
        MALFORMED(reader, reader->next - 1, "malformed mutability %u: expected 0 or 1", flag);
    }
    return flag;
}

void check_type_form(const Reader *reader, const uint8_t *place, const Module *module,
                     TypeIndex index, TypeForm form) {
    static const char names[][13] = {[FORM_FUNCTION] = "function",
                                     [FORM_STRUCT] = "struct",
                                     [FORM_ARRAY] = "array",
                                     [FORM_CONTINUATION] = "continuation"};
    if (module->types[index].form != form) {
        INVALID(reader, place, "type mismatch: type %u is no %s type", index, names[form]);
    }
}

TypeIndex read_type_index(Reader *reader, const Module *module, TypeForm form) {
    const uint8_t *place = reader->next;
    TypeIndex index = read_index(reader, module->type_count, "type");
    check_type_form(reader, place, module, index, form);
    return module->types[index].canonical;
}

uint32_t read_fixed_array_length(Reader *reader) {
    const uint8_t *place = reader->next;
    uint32_t length = read_u32(reader);
    if (length > MAX_ARRAY_NEW_FIXED) {
        RAISE_AT(reader, ERROR_LIMIT, place,
                 "too many operands of array.new_fixed: %u, and the limit is %u", length,
                 MAX_ARRAY_NEW_FIXED);
    }
    return length;
}

void check_fields_have_defaults(const Reader *reader, const uint8_t *place,
                                const DefinedType *type) {
    if (!type->has_defaults) {
        INVALID(reader, place, "type mismatch: type %u has a field with no default value",
                type->canonical);
    }
}

static const ValueType *read_value_types(ModuleDecoder *decoder, uint32_t count) {
    ValueType *types = ARENA_ARRAY(decoder->arena, ValueType, count);
    for (uint32_t index = 0; index < count; index++) {
        const uint8_t *place = decoder->reader.next;
        types[index] = read_value_type(&decoder->reader, decoder->module);
        // Without gc there are no groups, so the type that is being read is the last.
        if (type_is_reference(types[index]) &&
            type_heap(types[index]) == heap_of_index(decoder->module->type_count - 1)) {
            require(decoder, place, FEATURE_GC, "a recursive type");
        }
    }
    return types;
}

static void read_fields(ModuleDecoder *decoder, DefinedType *type, uint32_t count) {
    Reader *reader = &decoder->reader;
    FieldType *fields = ARENA_ARRAY(decoder->arena, FieldType, count);
    type->has_defaults = true;
    for (uint32_t index = 0; index < count; index++) {
        if (accept_byte(reader, TYPE_CODE_I8)) {
            fields[index].type = TYPE_I8;
        } else if (accept_byte(reader, TYPE_CODE_I16)) {
            fields[index].type = TYPE_I16;
        } else {
            fields[index].type = read_value_type(reader, decoder->module);
        }
        fields[index].is_mutable = read_mutability(reader);
        type->has_defaults &= type_has_default(fields[index].type);
    }
    type->fields = fields;
    type->field_count = count;
}

// As a field, its function type takes part in equivalence and subtyping. That may come later in the
// group, so its form is checked afterwards.
static void read_continuation_type(ModuleDecoder *decoder, DefinedType *type) {
    const uint8_t *place = decoder->reader.next;
    FieldType function = {REFERENCE_TYPE(read_any_heap_type(&decoder->reader, decoder->module)),
                          false};
    if (!heap_is_defined(type_heap(function.type))) {
        MALFORMED(&decoder->reader, place, "malformed continuation type: expected a type index");
    }
    type->form = FORM_CONTINUATION;
    type->fields = arena_copy(decoder->arena, &function, 1, sizeof function);
    type->field_count = 1;
}

void read_composite_type(ModuleDecoder *decoder, DefinedType *type) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    FunctionType *function = &type->function;
    switch (read_type_code(reader)) {
    case TYPE_CODE_FUNCTION_TYPE:
        type->form = FORM_FUNCTION;
        function->parameter_count = read_count(reader, MAX_PARAMETERS, "parameters");
        function->parameters = read_value_types(decoder, function->parameter_count);
        function->result_count = read_count(reader, MAX_RESULTS, "results");
        if (function->result_count > 1) {
            require(decoder, place, FEATURE_MULTI_VALUE, "a second result");
        }
        function->results = read_value_types(decoder, function->result_count);
        break;
    case TYPE_CODE_STRUCT_TYPE:
        require(decoder, place, FEATURE_GC, "a struct type");
        type->form = FORM_STRUCT;
        read_fields(decoder, type, read_count(reader, MAX_STRUCT_FIELDS, "fields"));
        break;
    case TYPE_CODE_ARRAY_TYPE:
        require(decoder, place, FEATURE_GC, "an array type");
        type->form = FORM_ARRAY;
        read_fields(decoder, type, 1);
        break;
    case TYPE_CODE_CONTINUATION_TYPE:
        require(decoder, place, FEATURE_STACK_SWITCHING, "a continuation type");
        read_continuation_type(decoder, type);
        break;
    default:
        MALFORMED(reader, place,
                  "malformed type 0x%02x: expected a function, struct, array or continuation",
                  *place);
    }
}

// A list of 1,000 values may need as many tests of subtyping, so each takes constant time.
static void give_lineage(ModuleDecoder *decoder, TypeIndex index) {
    DefinedType *types = decoder->module->types;
    DefinedType *type = &types[index];
    if (type->lineage == NULL) {
        TypeIndex *lineage = ARENA_ARRAY(decoder->arena, TypeIndex, type->depth + 1);
        for (uint32_t depth = 0; depth < type->depth; depth++) {
            lineage[depth] = types[type->supertype].lineage[depth];
        }
        lineage[type->depth] = index;
        type->lineage = lineage;
    }
}

void set_supertype(ModuleDecoder *decoder, const uint8_t *place, DefinedType *type,
                   TypeIndex index) {
    const Reader *reader = &decoder->reader;
    const Module *module = decoder->module;
    if (index >= type->canonical) {
        INVALID(reader, place, "sub type %u comes before its supertype %u", type->canonical, index);
    }
    const DefinedType *supertype = &module->types[index];
    if (supertype->is_final) {
        INVALID(reader, place, "sub type %u has the final supertype %u", type->canonical, index);
    }
    if (supertype->depth == MAX_SUBTYPE_DEPTH) {
        RAISE_AT(reader, ERROR_LIMIT, place, "too many supertypes: the limit is %u",
                 MAX_SUBTYPE_DEPTH);
    }
    type->supertype = supertype->canonical;
    type->depth = supertype->depth + 1;
    give_lineage(decoder, type->supertype);
}

static void read_supertype(ModuleDecoder *decoder, DefinedType *type) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    uint32_t count = read_count(reader, UINT32_MAX, "supertypes");
    if (count == 0) {
        return;
    }
    if (count > 1) {
        INVALID(reader, place, "sub type %u has more than one supertype", type->canonical);
    }
    set_supertype(decoder, place, type, read_index(reader, decoder->module->type_count, "type"));
}

static void read_defined_type(ModuleDecoder *decoder, DefinedType *type) {
    const uint8_t *place = decoder->reader.next;
    type->supertype = NO_INDEX;
    type->is_final = !accept_byte(&decoder->reader, TYPE_CODE_SUB);
    if (!type->is_final || accept_byte(&decoder->reader, TYPE_CODE_SUB_FINAL)) {
        require(decoder, place, FEATURE_GC, "a sub type");
        read_supertype(decoder, type);
    }
    read_composite_type(decoder, type);
}

bool types_are_subtypes(const Module *module, const ValueType *subs, const ValueType *supers,
                        uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        if (!type_is_subtype(module->types, subs[index], supers[index])) {
            return false;
        }
    }
    return true;
}

static bool matches_supertype(const Module *module, const DefinedType *type) {
    const DefinedType *super = &module->types[type->supertype];
    if (type->form != super->form || type->field_count < super->field_count) {
        return false;
    }
    for (uint32_t index = 0; index < super->field_count; index++) {
        FieldType own = type->fields[index];
        FieldType inherited = super->fields[index];
        bool type_matches = own.is_mutable
                                ? own.type == inherited.type
                                : type_is_subtype(module->types, own.type, inherited.type);
        if (own.is_mutable != inherited.is_mutable || !type_matches) {
            return false;
        }
    }
    const FunctionType *own = &type->function;
    const FunctionType *inherited = &super->function;
    return own->parameter_count == inherited->parameter_count &&
           own->result_count == inherited->result_count &&
           types_are_subtypes(module, inherited->parameters, own->parameters,
                              own->parameter_count) &&
           types_are_subtypes(module, own->results, inherited->results, own->result_count);
}

// A member of the group itself is named by its place there, apart from every index.
static void append_key_type(GroupTable *table, StorageType type, TypeIndex group_start) {
    if (type_is_reference(type) && type_heap(type) >= heap_of_index(group_start)) {
        HeapType member = type_heap(type) - group_start + MAX_TYPES;
        type = type_reference(member, type_is_nullable(type));
    }
    VECTOR_PUSH(table->arena, &table->key, type);
}

static void append_key(GroupTable *table, const DefinedType *type) {
    const FunctionType *function = &type->function;
    uint32_t *header = VECTOR_EXTEND(table->arena, &table->key, 3);
    header[0] = type->form << 1 | type->is_final;
    header[1] = function->parameter_count + type->field_count;
    header[2] = function->result_count;
    append_key_type(table,
                    type->depth == 0 ? TYPE_BOTTOM : REFERENCE_TYPE(heap_of_index(type->supertype)),
                    type->group_start);
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        append_key_type(table, function->parameters[index], type->group_start);
    }
    for (uint32_t index = 0; index < function->result_count; index++) {
        append_key_type(table, function->results[index], type->group_start);
    }
    for (uint32_t index = 0; index < type->field_count; index++) {
        append_key_type(table, type->fields[index].type, type->group_start);
        VECTOR_PUSH(table->arena, &table->key, type->fields[index].is_mutable);
    }
}

// The first index of the earliest group that equals this one, which may be itself.
static TypeIndex intern_group(GroupTable *table, const DefinedType *group, uint32_t size) {
    table->key.count = 0;
    for (uint32_t member = 0; member < size; member++) {
        append_key(table, &group[member]);
    }
    Bytes key = {(const uint8_t *)table->key.items, table->key.count * sizeof *table->key.items};
    TypeIndex *first = hash_map_at(&table->first_types, 0, key);
    if (*first == NOT_IN_MAP) {
        *first = group->group_start;
    }
    return *first;
}

DefinedType *begin_recursion_group(ModuleDecoder *decoder, const uint8_t *place, uint32_t size) {
    TypeIndex start = decoder->module->type_count;
    if (size > MAX_TYPES - start) {
        RAISE_AT(&decoder->reader, ERROR_LIMIT, place, "too many types: the limit is %u",
                 MAX_TYPES);
    }
    DefinedType *group = MODULE_EXTEND(decoder, types, type, size);
    for (uint32_t member = 0; member < size; member++) {
        group[member].canonical = start + member;
        group[member].group_start = start;
        group[member].group_size = size;
    }
    return group;
}

void end_recursion_group(ModuleDecoder *decoder, const uint8_t *place, GroupTable *table,
                         DefinedType *group) {
    const Reader *reader = &decoder->reader;
    Module *module = decoder->module;
    TypeIndex start = group->group_start;
    uint32_t size = group->group_size;
    TypeIndex first = intern_group(table, group, size);
    for (uint32_t member = 0; member < size; member++) {
        DefinedType *type = &group[member];
        if (type->form == FORM_CONTINUATION) {
            check_type_form(reader, place, module,
                            continuation_function(module->types, start + member), FORM_FUNCTION);
        }
        if (first != start) {
            *type = module->types[first + member];
            type->group_start = start;
        } else if (type->supertype != NO_INDEX) {
            if (!matches_supertype(module, type)) {
                INVALID(reader, place, "sub type %u does not match its supertype %u",
                        type->canonical, type->supertype);
            }
            module->types[type->supertype].has_subtypes = true;
        }
    }
}

static void read_recursion_group(ModuleDecoder *decoder, GroupTable *table) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    uint32_t size = 1;
    if (accept_byte(reader, TYPE_CODE_REC)) {
        require(decoder, place, FEATURE_GC, "a recursion group");
        size = read_count(reader, MAX_TYPES, "types");
    }
    if (size == 0) {
        return;
    }
    DefinedType *group = begin_recursion_group(decoder, place, size);
    for (uint32_t member = 0; member < size; member++) {
        read_defined_type(decoder, &group[member]);
    }
    end_recursion_group(decoder, place, table, group);
}

void read_type_section(ModuleDecoder *decoder) {
    uint32_t count = read_count(&decoder->reader, MAX_TYPES, "types");
    GroupTable table = {.arena = decoder->arena, .first_types = hash_map_new(decoder->arena)};
    for (uint32_t index = 0; index < count; index++) {
        read_recursion_group(decoder, &table);
    }
}
