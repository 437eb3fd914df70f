// The resources that the expected type binds are first replaced by the actual ones. After that,
// value types, resources and functions match just if their identities are equal.
#include "decode/component/subtyping.h"

#include "decode/component/core_types.h"
#include "decode/component/substitution.h"

static const char *sort_keyword(Sort sort) {
    return sort == SORT_FUNCTION ? "func" : sort_noun(sort);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void check_members(ComponentDecoder *decoder, const ComponentType *actual,
                          const ComponentType *expected, const Binder *binder, Direction direction,
                          const Trail *trail) {
    bool is_import = direction == DIRECTION_IMPORT;
    if (binder != NULL) {
        Substitution substitution = begin_substitution(decoder);
        bind_members(&substitution, actual, expected, binder);
        expected = substitute_type(&substitution, expected);
    }
    spend_steps(decoder, expected->member_count);
    for (uint32_t index = 0; index < expected->member_count; index++) {
        const Member *wanted = &expected->members[index];
        const Member *given = member_by_key(decoder, actual, wanted->key);
        if (given == NULL) {
            raise_mismatch(decoder, trail, "missing %s `%s`",
                           is_import ? "import named" : "expected export",
                           shown_name(wanted->name).text);
        }
        Trail inner = {trail,
                       is_import ? "type mismatch for import" : "type mismatch in instance export",
                       wanted->name};
        if (given->sort != wanted->sort) {
            raise_mismatch(decoder, &inner, "expected %s, found %s", sort_keyword(wanted->sort),
                           sort_keyword(given->sort));
        }
        check_item_type(decoder, wanted->sort, given->type, wanted->type, &inner);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
const ComponentType *apply_component_type(ComponentDecoder *decoder, const ComponentType *component,
                                          const ComponentType *arguments, Binder *binder,
                                          const Trail *trail) {
    const TypeNode *node = node_of(component);
    const Binder *imported = node->binders[DIRECTION_IMPORT];
    check_members(decoder, arguments, component->imports, imported, DIRECTION_IMPORT, trail);

    // Only now that the arguments are known to equal the imported types may they replace them.
    Substitution substitution = begin_substitution(decoder);
    substitution.replaces_names = true;
    substitution.to_renew = node->binders[DIRECTION_EXPORT];
    substitution.new_binder = binder;
    bind_members(&substitution, arguments, component->imports, imported);
    return substitute_type(&substitution, node->exports);
}

// Given any imports that the expected type allows, the actual component must give its exports.
// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void check_component(ComponentDecoder *decoder, const ComponentType *actual,
                            const ComponentType *expected, const Trail *trail) {
    const TypeNode *opened = node_of(open_type(decoder, expected, DIRECTION_IMPORT, NULL));
    const ComponentType *instance =
        apply_component_type(decoder, actual, opened->type.imports, NULL, trail);
    check_members(decoder, instance, opened->exports, opened->binders[DIRECTION_EXPORT],
                  DIRECTION_EXPORT, trail);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void check_subtype(ComponentDecoder *decoder, const ComponentType *actual,
                          const ComponentType *expected, const Trail *trail) {
    if (expected->kind == KIND_MODULE) {
        check_module_subtype(decoder, node_of(actual)->module, node_of(expected)->module, trail);
    } else if (expected->kind == KIND_COMPONENT) {
        check_component(decoder, actual, expected, trail);
    } else {
        check_members(decoder, open_type(decoder, actual, DIRECTION_EXPORT, NULL), expected,
                      node_of(expected)->binders[DIRECTION_EXPORT], DIRECTION_EXPORT, trail);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
void check_item_type(ComponentDecoder *decoder, Sort sort, const ComponentType *actual,
                     const ComponentType *expected, const Trail *trail) {
    if (actual->identity == expected->identity) {
        return;
    }
    if (actual->kind != expected->kind || expected->kind <= KIND_FUNCTION) {
        raise_difference(decoder, actual, expected, trail);
    }
    check_subtype(decoder, actual, expected, trail);
    if (sort == SORT_TYPE) {
        check_subtype(decoder, expected, actual, trail);
    }
}
