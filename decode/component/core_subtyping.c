// Whether a core item or module may stand where another is expected, by the rules for imports.
#include "decode/component/core_types.h"
#include "wasm/support/text.h"

static void print_types(Text *text, const char *keyword, const ValueType *types, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        text_print(text, "%s %s%s", index == 0 ? keyword : "", type_name(types[index]).text,
                   index + 1 == count ? ")" : "");
    }
}

static void print_signature(Text *text, const char *label, const FunctionType *type) {
    text_print(text, "%s: (func", label);
    print_types(text, " (param", type->parameters, type->parameter_count);
    print_types(text, " (result", type->results, type->result_count);
    text_print(text, ")");
}

static bool limits_match(Limits actual, Limits expected) {
    return actual.minimum >= expected.minimum &&
           (!expected.has_maximum || (actual.has_maximum && actual.maximum <= expected.maximum));
}

static bool types_match(const DefinedType *types, const CoreItem *actual,
                        const CoreItem *expected) {
    if (expected->kind == EXTERN_FUNCTION) {
        return heap_is_subtype(types, heap_of_index(actual->type), heap_of_index(expected->type));
    }
    if (expected->kind == EXTERN_GLOBAL && !expected->is_mutable) {
        return type_is_subtype(types, actual->type, expected->type);
    }
    return actual->type == expected->type;
}

static void describe_types(Text *reason, const DefinedType *types, const CoreItem *actual,
                           const CoreItem *expected) {
    if (expected->kind == EXTERN_FUNCTION || expected->kind == EXTERN_TAG) {
        print_signature(reason, "expected", &types[expected->type].function);
        print_signature(reason, ", found", &types[actual->type].function);
    } else {
        text_print(reason, "expected %s type %s, found %s",
                   expected->kind == EXTERN_TABLE ? "table element" : "global",
                   type_name(expected->type).text, type_name(actual->type).text);
    }
}

// The members that a kind does not use are zero, so they match.
static bool find_difference(Text *reason, const DefinedType *types, const CoreItem *actual,
                            const CoreItem *expected) {
    const char *kind = extern_kind_name(expected->kind);
    if (actual->kind != expected->kind) {
        text_print(reason, "expected %s, found %s", kind, extern_kind_name(actual->kind));
    } else if (actual->is_mutable != expected->is_mutable) {
        text_print(reason, "mismatch in the mutability of globals");
    } else if (!types_match(types, actual, expected)) {
        describe_types(reason, types, actual, expected);
    } else if (actual->is_shared != expected->is_shared) {
        text_print(reason, "mismatch in the shared flag for memories");
    } else if (actual->page_size_log2 != expected->page_size_log2) {
        text_print(reason, "mismatch in the page size of memories");
    } else if (actual->limits.is_64 != expected->limits.is_64) {
        text_print(reason, "mismatch in %s address types", kind);
    } else if (!limits_match(actual->limits, expected->limits)) {
        text_print(reason, "mismatch in %s limits", kind);
    }
    return reason->characters.count > 0;
}

static const char *describe_member(Arena *arena, const CoreMember *member) {
    Text text = {.arena = arena};
    if (member->module.data != NULL) {
        text_print(&text, "import `%s::", shown_name(member->module).text);
    } else {
        text_print(&text, "export `");
    }
    text_print(&text, "%s`", shown_name(member->name).text);
    return text_string(&text);
}

void check_core_member(const ComponentDecoder *decoder, const CoreItem *actual,
                       const CoreItem *expected, const CoreMember *member, const Trail *trail) {
    Text reason = {.arena = decoder->arena};
    if (find_difference(&reason, all_core_types(decoder), actual, expected)) {
        raise_mismatch(decoder, trail, "type mismatch in %s: %s",
                       describe_member(decoder->arena, member), text_string(&reason));
    }
}

static void check_list(ComponentDecoder *decoder, const CoreList *actual, const CoreList *expected,
                       const Trail *trail) {
    spend_steps(decoder, expected->members.count);
    for (uint32_t index = 0; index < expected->members.count; index++) {
        const CoreMember *wanted = &expected->members.items[index];
        const CoreMember *given = core_member_by_key(decoder, actual, wanted->key);
        if (given == NULL) {
            raise_mismatch(decoder, trail, "missing expected %s",
                           describe_member(decoder->arena, wanted));
        }
        check_core_member(decoder, &given->item, &wanted->item, wanted, trail);
    }
}

void check_module_subtype(ComponentDecoder *decoder, const CoreModuleType *actual,
                          const CoreModuleType *expected, const Trail *trail) {
    check_list(decoder, &expected->imports, &actual->imports, trail);
    check_list(decoder, &actual->exports, &expected->exports, trail);
}
