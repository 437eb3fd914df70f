// Reads imports and exports, of components and of their types.
#include "decode/component/externs.h"

#include "decode/component/substitution.h"
#include "decode/component/subtyping.h"

// What an import or export is declared to be.
typedef struct ExternType {
    Sort sort;
    const ComponentType *type; // null for `(type (sub resource))`
} ExternType;

static void check_resource_name(ComponentDecoder *decoder, const MemberList *list,
                                const ExternName *name, const ComponentType *handle) {
    const TypeNode *resource = node_of(handle->element);
    if (resource->named_in != list->table) {
        REFUSE(decoder, "`%s`: resource used in function does not have a name in this context",
               shown_name(name->text).text);
    }
    if (resource->name_key != key_of_name(decoder, name->resource)) {
        uint32_t position = position_in_table(decoder, list->table, resource->name_key);
        REFUSE(decoder, "`%s`: function does not match expected resource name `%s`",
               shown_name(name->text).text, shown_name(list->members.items[position].name).text);
    }
}

static void check_constructor(ComponentDecoder *decoder, const MemberList *list,
                              const ExternName *name, const ComponentType *function) {
    const ComponentType *result = function->element;
    if (result == NULL) {
        REFUSE(decoder, "`%s`: function should return one value", shown_name(name->text).text);
    }
    if (result->kind == KIND_RESULT) {
        result = result->members[0].type;
    }
    if (result == NULL || result->kind != KIND_OWN) {
        REFUSE(decoder, "`%s`: function should return `(own $T)` or `(result (own $T))`",
               shown_name(name->text).text);
    }
    check_resource_name(decoder, list, name, result);
}

static void check_method(ComponentDecoder *decoder, const MemberList *list, const ExternName *name,
                         const ComponentType *function) {
    const Member *first = function->parameters->members;
    const char *fault = NULL;
    if (function->parameters->member_count == 0) {
        fault = "have at least one argument";
    } else if (!name_equals(first->name, "self")) {
        fault = "have a first argument called `self`";
    } else if (first->type->kind != KIND_BORROW) {
        fault = "take a first argument of `(borrow $T)`";
    }
    if (fault != NULL) {
        REFUSE(decoder, "`%s`: function should %s", shown_name(name->text).text, fault);
    }
    check_resource_name(decoder, list, name, first->type);
}

static void check_static(ComponentDecoder *decoder, const MemberList *list,
                         const ExternName *name) {
    uint32_t key = key_of_name(decoder, name->resource);
    uint32_t position = position_in_table(decoder, list->table, key);
    if (position == NOT_IN_MAP || list->members.items[position].type->kind != KIND_RESOURCE) {
        REFUSE(decoder, "`%s`: static resource name is not known in this context",
               shown_name(name->text).text);
    }
}

static void check_annotation(ComponentDecoder *decoder, const MemberList *list,
                             const ExternName *name, Sort sort, const ComponentType *type) {
    if (name->form == NAME_LABEL || name->form == NAME_INTERFACE) {
        return;
    }
    if (sort != SORT_FUNCTION) {
        REFUSE(decoder, "`%s` is not a func", shown_name(name->text).text);
    }
    if (name->form == NAME_CONSTRUCTOR) {
        check_constructor(decoder, list, name, type);
    } else if (name->form == NAME_METHOD) {
        check_method(decoder, list, name, type);
    } else {
        check_static(decoder, list, name);
    }
}

void add_extern_member(ComponentDecoder *decoder, MemberList *list, Direction direction,
                       ExternName name, Sort sort, const ComponentType *type) {
    validate_extern_name(decoder, &name);
    if (name.implements.data != NULL && sort != SORT_INSTANCE) {
        REFUSE(decoder, "only instances can have an `implements`, and `%s` is none",
               shown_name(name.text).text);
    }
    check_annotation(decoder, list, &name, sort, type);
    uint32_t earlier = claim_name(decoder, list->table, &name, list->members.count);
    if (earlier != NOT_IN_MAP) {
        REFUSE(decoder, "%s name `%s` conflicts with previous name `%s`",
               direction == DIRECTION_IMPORT ? "import" : "export", shown_name(name.text).text,
               shown_name(list->members.items[earlier].name).text);
    }
    Member member = {.name = name.text, .type = type, .sort = sort, .implements = name.implements};
    member.key = key_of_name(decoder, name.text);
    enter_in_table(decoder, list->table, member.key, list->members.count);
    VECTOR_PUSH(decoder->arena, &list->members, member);
}

static const ComponentType *read_module_type_index(ComponentDecoder *decoder) {
    uint32_t index = read_sort_index(decoder, SORT_CORE_TYPE);
    const ComponentType *type = scope_entry(decoder->scope, SORT_CORE_TYPE, index).type;
    if (type == NULL) {
        REFUSE(decoder, "core type index %u is not a module type", index);
    }
    return type;
}

static ExternType read_extern_type(ComponentDecoder *decoder) {
    Sort sort = read_extern_sort(decoder);
    switch (sort) {
    case SORT_CORE_MODULE:
        return (ExternType){sort, read_module_type_index(decoder)};
    case SORT_FUNCTION:
        return (ExternType){sort, read_type_of_kind(decoder, KIND_FUNCTION)};
    case SORT_COMPONENT:
        return (ExternType){sort, read_type_of_kind(decoder, KIND_COMPONENT)};
    case SORT_INSTANCE:
        return (ExternType){sort, read_type_of_kind(decoder, KIND_INSTANCE)};
    default:
        if (read_choice(decoder, "type bound")) {
            return (ExternType){sort, NULL};
        }
        return (ExternType){sort, read_entry(decoder, SORT_TYPE).type};
    }
}

// The resources that the declaration introduces become the scope's own.
static const ComponentType *type_of_new_item(ComponentDecoder *decoder, Direction direction,
                                             Name name, ExternType declared) {
    const Scope *scope = decoder->scope;
    Binder *binder = scope->binders[direction];
    const ComponentType *type = declared.type;
    if (declared.sort == SORT_INSTANCE) {
        return open_type(decoder, type, DIRECTION_EXPORT, binder);
    }
    if (declared.sort != SORT_TYPE) {
        return type;
    }
    if (type == NULL) {
        type = type_of_resource(decoder, new_abstract_resource(decoder, binder));
    }
    return named_copy(decoder, type, scope->externs[direction].table, key_of_name(decoder, name));
}

static void add_extern(ComponentDecoder *decoder, Direction direction, ExternName name,
                       ExternType declared, uint32_t index) {
    Scope *scope = decoder->scope;
    bool is_import = direction == DIRECTION_IMPORT;
    const ComponentType *type = type_of_new_item(decoder, direction, name.text, declared);
    add_extern_member(decoder, &scope->externs[direction], direction, name, declared.sort, type);
    // An instance type is checked where something of that type is imported or exported.
    if (scope->kind != SCOPE_INSTANCE_TYPE) {
        check_visibility(decoder, direction, declared.sort, type);
    }
    const Binder *local = scope->binders[DIRECTION_EXPORT];
    if (is_import && local->has_resources && has_free_resource(decoder, type, local)) {
        REFUSE(decoder, "local resource type found in the import `%s`", shown_name(name.text).text);
    }
    Definition definition = {.kind = is_import ? DEFINITION_IMPORT : DEFINITION_EXPORT,
                             .sort = declared.sort,
                             .name = name.text,
                             .index = index};
    add_definition(decoder, definition, (Entry){type});
}

void decode_import(ComponentDecoder *decoder) {
    ExternName name = read_name_and_attributes(decoder);
    add_extern(decoder, DIRECTION_IMPORT, name, read_extern_type(decoder), NO_INDEX);
}

void decode_export_declaration(ComponentDecoder *decoder) {
    ExternName name = read_name_and_attributes(decoder);
    add_extern(decoder, DIRECTION_EXPORT, name, read_extern_type(decoder), NO_INDEX);
}

static void check_ascription(ComponentDecoder *decoder, Name name, ExternType actual,
                             ExternType ascribed) {
    Trail trail = {NULL, "ascribed type of export is not compatible with the item", name};
    if (actual.sort != ascribed.sort) {
        raise_mismatch(decoder, &trail, "expected %s, found %s", sort_noun(ascribed.sort),
                       sort_noun(actual.sort));
    }
    if (ascribed.type != NULL) {
        check_item_type(decoder, actual.sort, actual.type, ascribed.type, &trail);
    } else if (actual.type->kind != KIND_RESOURCE) {
        raise_mismatch(decoder, &trail, "expected resource, found %s",
                       component_kind_name(actual.type->kind));
    }
}

void decode_export(ComponentDecoder *decoder) {
    ExternName name = read_name_and_attributes(decoder);
    Sort sort = read_extern_sort(decoder);
    uint32_t index = read_sort_index(decoder, sort);
    ExternType exported = {sort, scope_entry(decoder->scope, sort, index).type};
    if (read_choice(decoder, "optional component export type")) {
        ExternType ascribed = read_extern_type(decoder);
        check_ascription(decoder, name.text, exported, ascribed);
        exported = ascribed;
    }
    add_extern(decoder, DIRECTION_EXPORT, name, exported, index);
}
