// Reads the definitions of types: values, functions, resources, instances and components.
#include "decode/component/core_types.h"
#include "decode/component/names.h"
#include "decode/module/types.h"

enum {
    CODE_BOOL = 0x7f, // the primitives count down from here, in the order of their kinds
    CODE_STRING = 0x73,
    CODE_RECORD = 0x72,
    CODE_VARIANT = 0x71,
    CODE_LIST = 0x70,
    CODE_TUPLE = 0x6f,
    CODE_FLAGS = 0x6e,
    CODE_ENUM = 0x6d,
    CODE_OPTION = 0x6b,
    CODE_RESULT = 0x6a,
    CODE_OWN = 0x69,
    CODE_BORROW = 0x68,
    CODE_FIXED_LIST = 0x67,
    CODE_STREAM = 0x66,
    CODE_FUTURE = 0x65,
    CODE_ERROR_CONTEXT = 0x64,
    CODE_MAP = 0x63,
    CODE_ASYNC_FUNCTION = 0x43,
    CODE_INSTANCE = 0x42,
    CODE_COMPONENT = 0x41,
    CODE_FUNCTION = 0x40,
    CODE_RESOURCE = 0x3f,
};

enum {
    DECLARES_CORE_TYPE,
    DECLARES_TYPE,
    DECLARES_ALIAS,
    DECLARES_IMPORT,
    DECLARES_EXPORT,
};

// How the members of a type are written, and what a message calls them.
typedef struct MemberForm {
    ComponentKind kind;
    const char *owner;
    const char *noun;     // null if they have no labels
    const char *if_empty; // null if there may be none
} MemberForm;

static const MemberForm record_fields = {KIND_RECORD, "record ", "field",
                                         "record type must have at least one field"};
static const MemberForm variant_cases = {KIND_VARIANT, "variant ", "case",
                                         "variant type must have at least one case"};
static const MemberForm tuple_fields = {KIND_TUPLE, NULL, NULL,
                                        "tuple type must have at least one type"};
static const MemberForm flag_labels = {KIND_FLAGS, "", "flag",
                                       "flags must have at least one entry"};
static const MemberForm enum_labels = {KIND_ENUM, "enum ", "tag",
                                       "enum type must have at least one variant"};
static const MemberForm function_parameters = {KIND_RECORD, "function ", "parameter", NULL};

// Null if the next byte is the code of none.
static const ComponentType *accept_primitive(ComponentDecoder *decoder) {
    Reader *reader = &decoder->reader;
    if (accept_byte(reader, CODE_ERROR_CONTEXT)) {
        require_component_features(decoder, FEATURE_COMPONENT_ERROR_CONTEXT, "error-context");
        return primitive_type(decoder, KIND_ERROR_CONTEXT);
    }
    if (reader_remaining(reader) == 0 || *reader->next < CODE_STRING || *reader->next > CODE_BOOL) {
        return NULL;
    }
    return primitive_type(decoder, (ComponentKind)(CODE_BOOL - *reader->next++));
}

const ComponentType *read_component_value_type(ComponentDecoder *decoder) {
    const ComponentType *type = accept_primitive(decoder);
    if (type != NULL) {
        return type;
    }
    int64_t index = read_integer(&decoder->reader, TYPE_INDEX_BITS);
    if (index < 0) {
        raise_leading_byte(decoder, "component value type");
    }
    check_sort_index(decoder, SORT_TYPE, (uint32_t)index, decoder->scope->spaces[SORT_TYPE].count);
    type = scope_entry(decoder->scope, SORT_TYPE, (uint32_t)index).type;
    if (!kind_is_value(type->kind)) {
        REFUSE(decoder, "type index %u is not a defined type", (uint32_t)index);
    }
    return type;
}

static const ComponentType *read_optional_type(ComponentDecoder *decoder) {
    return read_choice(decoder, "optional type") ? read_component_value_type(decoder) : NULL;
}

const ComponentType *read_result_list(ComponentDecoder *decoder) {
    if (read_choice(decoder, "component function results")) {
        expect_leading_byte(decoder, 0, "number of results");
        return NULL;
    }
    return read_component_value_type(decoder);
}

static void read_label(ComponentDecoder *decoder, const MemberForm *form, uint32_t table,
                       Member *members, uint32_t index) {
    Name label = read_component_name(decoder);
    if (label.size == 0) {
        REFUSE(decoder, "%s%s name cannot be empty", form->owner, form->noun);
    }
    if (!is_kebab_case(label)) {
        REFUSE(decoder, "%s%s name `%s` is not in kebab case", form->owner, form->noun,
               shown_name(label).text);
    }
    uint32_t earlier = claim_name(decoder, table, &(ExternName){.text = label}, index);
    if (earlier != NOT_IN_MAP) {
        REFUSE(decoder, "%s%s name `%s` conflicts with previous %s name `%s`", form->owner,
               form->noun, shown_name(label).text, form->noun,
               shown_name(members[earlier].name).text);
    }
    members[index].name = label;
    members[index].key = key_of_name(decoder, label);
}

static const ComponentType *read_members(ComponentDecoder *decoder, const MemberForm *form) {
    uint32_t count = read_item_count(decoder, "members of a type");
    if (count == 0 && form->if_empty != NULL) {
        REFUSE(decoder, "%s", form->if_empty);
    }
    if (form->kind == KIND_FLAGS && count > MAX_FLAGS) {
        REFUSE(decoder, "cannot have more than %u flags", MAX_FLAGS);
    }
    Member *members = ARENA_ZEROS(decoder->arena, Member, count);
    uint32_t table = new_name_table(decoder);
    for (uint32_t index = 0; index < count; index++) {
        if (form->noun != NULL) {
            read_label(decoder, form, table, members, index);
        }
        if (form->kind == KIND_VARIANT) {
            members[index].type = read_optional_type(decoder);
            expect_leading_byte(decoder, 0, "zero byte required");
        } else if (form->kind == KIND_RECORD || form->kind == KIND_TUPLE) {
            members[index].type = read_component_value_type(decoder);
        }
    }
    TypeNode draft = {.type = {.kind = form->kind, .member_count = count, .members = members}};
    return finish_type(decoder, &draft);
}

static const ComponentType *type_of_pair(ComponentDecoder *decoder, ComponentKind kind,
                                         const ComponentType *first, const ComponentType *second) {
    Member *members = ARENA_ZEROS(decoder->arena, Member, 2);
    members[0].type = first;
    members[1].type = second;
    if (kind != KIND_TUPLE) {
        members[0].name = name_from_string(kind == KIND_OPTION ? "none" : "ok");
        members[1].name = name_from_string(kind == KIND_OPTION ? "some" : "err");
        members[0].key = key_of_name(decoder, members[0].name);
        members[1].key = key_of_name(decoder, members[1].name);
    }
    TypeNode draft = {.type = {.kind = kind, .member_count = 2, .members = members}};
    return finish_type(decoder, &draft);
}

static const ComponentType *type_around(ComponentDecoder *decoder, ComponentKind kind,
                                        const ComponentType *element) {
    return finish_type(decoder, &(TypeNode){.type = {.kind = kind, .element = element}});
}

static const ComponentType *read_fixed_list(ComponentDecoder *decoder) {
    require_component_features(decoder, FEATURE_COMPONENT_FIXED_LISTS, "a fixed-length list");
    TypeNode draft = {.type.kind = KIND_FIXED_LIST};
    draft.type.element = read_component_value_type(decoder);
    draft.type.length = read_u32(&decoder->reader);
    if (draft.type.length == 0) {
        REFUSE(decoder, "a fixed-length list must have more than zero elements");
    }
    return finish_type(decoder, &draft);
}

static const ComponentType *read_map(ComponentDecoder *decoder) {
    require_component_features(decoder, FEATURE_COMPONENT_MAP, "a map");
    const ComponentType *key = read_component_value_type(decoder);
    const ComponentType *value = read_component_value_type(decoder);
    if (key->kind > KIND_STRING || key->kind == KIND_F32 || key->kind == KIND_F64) {
        REFUSE(decoder, "the key of a map cannot be of type %s", component_kind_name(key->kind));
    }
    return type_around(decoder, KIND_MAP, type_of_pair(decoder, KIND_TUPLE, key, value));
}

static const ComponentType *read_result(ComponentDecoder *decoder) {
    const ComponentType *success = read_optional_type(decoder);
    return type_of_pair(decoder, KIND_RESULT, success, read_optional_type(decoder));
}

static const ComponentType *read_stream_or_future(ComponentDecoder *decoder, ComponentKind kind) {
    require_component_features(decoder, FEATURE_COMPONENT_ASYNC, "a stream or a future");
    const ComponentType *element = read_optional_type(decoder);
    if (element != NULL && node_of(element)->has_borrow) {
        REFUSE(decoder, "a %s cannot contain a `borrow` type", component_kind_name(kind));
    }
    if (element != NULL && element->kind == KIND_CHAR && kind == KIND_STREAM) {
        REFUSE(decoder, "`stream<char>` is not valid at this time");
    }
    return type_around(decoder, kind, element);
}

static const ComponentType *read_compound_type(ComponentDecoder *decoder, uint8_t code) {
    switch (code) {
    case CODE_RECORD:
        return read_members(decoder, &record_fields);
    case CODE_VARIANT:
        return read_members(decoder, &variant_cases);
    case CODE_TUPLE:
        return read_members(decoder, &tuple_fields);
    case CODE_FLAGS:
        return read_members(decoder, &flag_labels);
    case CODE_ENUM:
        return read_members(decoder, &enum_labels);
    case CODE_LIST:
        return type_around(decoder, KIND_LIST, read_component_value_type(decoder));
    case CODE_FIXED_LIST:
        return read_fixed_list(decoder);
    case CODE_MAP:
        return read_map(decoder);
    case CODE_OPTION:
        return type_of_pair(decoder, KIND_OPTION, NULL, read_component_value_type(decoder));
    case CODE_RESULT:
        return read_result(decoder);
    case CODE_OWN:
        return type_around(decoder, KIND_OWN, read_type_of_kind(decoder, KIND_RESOURCE));
    case CODE_BORROW:
        return type_around(decoder, KIND_BORROW, read_type_of_kind(decoder, KIND_RESOURCE));
    case CODE_STREAM:
        return read_stream_or_future(decoder, KIND_STREAM);
    case CODE_FUTURE:
        return read_stream_or_future(decoder, KIND_FUTURE);
    default:
        raise_leading_byte(decoder, "component defined type");
    }
}

static const ComponentType *read_value_definition(ComponentDecoder *decoder, uint8_t code) {
    const ComponentType *type = read_compound_type(decoder, code);
    if (type->layouts[ADDRESSES_64].size > MAX_VALUE_SIZE) {
        REFUSE(decoder, "a value of this type exceeds maximum byte size of %u", MAX_VALUE_SIZE);
    }
    if (node_of(type)->depth > MAX_VALUE_TYPE_DEPTH) {
        REFUSE_AS(decoder, ERROR_LIMIT, "a value type nests too deeply: the limit is %u",
                  MAX_VALUE_TYPE_DEPTH);
    }
    return type;
}

static const ComponentType *read_function(ComponentDecoder *decoder, bool is_async) {
    require_component_features(decoder, is_async ? FEATURE_COMPONENT_ASYNC : 0,
                               "an async function");
    TypeNode draft = {.type = {.kind = KIND_FUNCTION, .is_async = is_async}};
    draft.type.parameters = read_members(decoder, &function_parameters);
    draft.type.element = read_result_list(decoder);
    if (draft.type.element != NULL && node_of(draft.type.element)->has_borrow) {
        REFUSE(decoder, "function result cannot contain a `borrow` type");
    }
    if (draft.type.parameters->layouts[ADDRESSES_64].size > MAX_VALUE_SIZE) {
        REFUSE_AS(decoder, ERROR_LIMIT, "too many bytes of parameters: the limit is %u",
                  MAX_VALUE_SIZE);
    }
    return finish_type(decoder, &draft);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static void read_declaration(ComponentDecoder *decoder) {
    decoder->place = decoder->reader.next;
    uint8_t code = read_byte(&decoder->reader, "a declaration");
    if (code == DECLARES_CORE_TYPE) {
        decode_core_type(decoder);
    } else if (code == DECLARES_TYPE) {
        decode_type_definition(decoder);
    } else if (code == DECLARES_ALIAS) {
        decode_alias(decoder);
    } else if (code == DECLARES_IMPORT && decoder->scope->kind == SCOPE_COMPONENT_TYPE) {
        decode_import(decoder);
    } else if (code == DECLARES_EXPORT) {
        decode_export_declaration(decoder);
    } else {
        raise_leading_byte(decoder, "component or instance type declaration");
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static const ComponentType *read_declarations(ComponentDecoder *decoder, ScopeKind kind) {
    const uint8_t *place = decoder->place;
    Scope scope;
    enter_component_scope(decoder, &scope, kind);
    for (uint32_t left = read_item_count(decoder, "declarations"); left > 0; left--) {
        read_declaration(decoder);
    }
    decoder->scope = scope.outer;
    decoder->place = place;
    return type_of_scope(decoder, &scope);
}

static void read_resource(ComponentDecoder *decoder) {
    if (decoder->scope->kind != SCOPE_COMPONENT) {
        REFUSE(decoder, "resources can only be defined within a concrete component");
    }
    ValueType representation = read_core_value_type(decoder);
    if (representation != TYPE_I32 && representation != TYPE_I64) {
        REFUSE(decoder, "resources can only be represented by `i32` or `i64`");
    }
    if (representation == TYPE_I64) {
        require_component_features(decoder, FEATURE_COMPONENT_MEMORY64, "a resource of i64");
    }
    Definition definition = {.kind = DEFINITION_RESOURCE, .sort = SORT_TYPE, .index = NO_INDEX};
    if (read_choice(decoder, "resource destructor")) {
        definition.index = read_sort_index(decoder, SORT_CORE_FUNCTION);
        FunctionType expected = {.parameters = &representation, .parameter_count = 1};
        if (!core_signatures_equal(core_signature_at(decoder, definition.index), expected)) {
            REFUSE(decoder, "core function %u has wrong signature for a destructor",
                   definition.index);
        }
    }
    AbstractResource *resource =
        new_abstract_resource(decoder, decoder->scope->binders[DIRECTION_EXPORT]);
    resource->representation = representation;
    add_definition(decoder, definition, (Entry){type_of_resource(decoder, resource)});
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static const ComponentType *read_structural_type(ComponentDecoder *decoder) {
    const ComponentType *primitive = accept_primitive(decoder);
    if (primitive != NULL) {
        return primitive;
    }
    uint8_t code = read_byte(&decoder->reader, "a type");
    switch (code) {
    case CODE_FUNCTION:
    case CODE_ASYNC_FUNCTION:
        return read_function(decoder, code == CODE_ASYNC_FUNCTION);
    case CODE_COMPONENT:
        return read_declarations(decoder, SCOPE_COMPONENT_TYPE);
    case CODE_INSTANCE:
        return read_declarations(decoder, SCOPE_INSTANCE_TYPE);
    default:
        return read_value_definition(decoder, code);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
void decode_type_definition(ComponentDecoder *decoder) {
    if (accept_byte(&decoder->reader, CODE_RESOURCE)) {
        read_resource(decoder);
    } else {
        add_definition(decoder, (Definition){.kind = DEFINITION_TYPE, .sort = SORT_TYPE},
                       (Entry){read_structural_type(decoder)});
    }
}
