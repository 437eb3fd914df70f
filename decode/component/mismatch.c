// Equal parts have equal identities, so the search for a difference follows one path down.
#include "decode/component/mismatch.h"

#include <stdarg.h>
#include <stdio.h>

#include "decode/component/type_graph.h"
#include "wasm/support/text.h"

void raise_mismatch(const ComponentDecoder *decoder, const Trail *trail, const char *format, ...) {
    char reason[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    Text text = {.arena = decoder->arena};
    text_print(&text, "%s", reason);
    for (; trail != NULL; trail = trail->outer) {
        text_print(&text, "; %s", trail->words);
        if (trail->name.data != NULL) {
            text_print(&text, " `%s`", shown_name(trail->name).text);
        }
    }
    REFUSE(decoder, "%s", text_string(&text));
}

static bool is_primitive(const ComponentType *type) {
    return type->kind <= KIND_ERROR_CONTEXT;
}

static const char *kind_noun(const ComponentType *type, const ComponentType *other) {
    if (kind_is_value(type->kind) && !kind_is_value(other->kind)) {
        return "defined type";
    }
    return type->kind == KIND_FIXED_LIST ? "fixed-length list" : component_kind_name(type->kind);
}

static void compare_kinds(const ComponentDecoder *decoder, const ComponentType *actual,
                          const ComponentType *expected, const Trail *trail) {
    const char *found = kind_noun(actual, expected);
    const char *wanted = kind_noun(expected, actual);
    if (actual->kind == expected->kind) {
        return;
    }
    if (is_primitive(actual) && is_primitive(expected)) {
        raise_mismatch(decoder, trail, "expected primitive `%s` found primitive `%s`", wanted,
                       found);
    }
    raise_mismatch(decoder, trail, "expected %s, found %s", wanted, found);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void compare_parts(const ComponentDecoder *decoder, const ComponentType *actual,
                          const ComponentType *expected, const Trail *trail) {
    if (actual != NULL && expected != NULL && actual->identity != expected->identity) {
        raise_difference(decoder, actual, expected, trail);
    }
}

typedef struct MemberWords {
    const char *plural;
    const char *name;
    const char *trail;
} MemberWords;

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void compare_members(const ComponentDecoder *decoder, const ComponentType *actual,
                            const ComponentType *expected, const Trail *trail, MemberWords words) {
    if (actual->member_count != expected->member_count) {
        raise_mismatch(decoder, trail, "expected %u %s, found %u", expected->member_count,
                       words.plural, actual->member_count);
    }
    for (uint32_t index = 0; index < expected->member_count; index++) {
        const Member *found = &actual->members[index];
        const Member *wanted = &expected->members[index];
        if (found->key != wanted->key) {
            raise_mismatch(decoder, trail, "expected %s `%s`, found `%s`", words.name,
                           shown_name(wanted->name).text, shown_name(found->name).text);
        }
        if ((found->type == NULL) != (wanted->type == NULL)) {
            raise_mismatch(decoder, trail, "expected case `%s` to have %s",
                           shown_name(wanted->name).text,
                           found->type == NULL ? "a type, found none" : "no type");
        }
        if (found->type == NULL || found->type->identity == wanted->type->identity) {
            continue;
        }
        Trail inner = {trail, words.trail, wanted->name};
        if (expected->kind == KIND_TUPLE) {
            Text text = {.arena = decoder->arena};
            text_print(&text, "%s %u", words.trail, index);
            inner.words = text_string(&text);
        }
        raise_difference(decoder, found->type, wanted->type, &inner);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void compare_optional(const ComponentDecoder *decoder, const ComponentType *actual,
                             const ComponentType *expected, const Trail *trail, const char *noun,
                             const char *words) {
    if ((actual == NULL) != (expected == NULL)) {
        raise_mismatch(decoder, trail, "expected %s type%s", noun,
                       actual == NULL ? ", but found none" : " to not be present");
    }
    compare_parts(decoder, actual, expected, &(Trail){.outer = trail, .words = words});
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void compare_functions(const ComponentDecoder *decoder, const ComponentType *actual,
                              const ComponentType *expected, const Trail *trail) {
    if (actual->is_async != expected->is_async) {
        raise_mismatch(decoder, trail, "expected a function that is %sasync",
                       expected->is_async ? "" : "not ");
    }
    MemberWords words = {"parameters", "parameter named", "type mismatch in function parameter"};
    compare_members(decoder, actual->parameters, expected->parameters, trail, words);
    compare_optional(decoder, actual->element, expected->element, trail, "result",
                     "type mismatch with result type");
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void compare_same_kind(const ComponentDecoder *decoder, const ComponentType *actual,
                              const ComponentType *expected, const Trail *trail) {
    switch (expected->kind) {
    case KIND_RECORD:
        compare_members(decoder, actual, expected, trail,
                        (MemberWords){"fields", "field name", "type mismatch in record field"});
        break;
    case KIND_TUPLE:
        compare_members(decoder, actual, expected, trail,
                        (MemberWords){"types", "field", "type mismatch in tuple field"});
        break;
    case KIND_VARIANT:
    case KIND_OPTION:
        compare_members(decoder, actual, expected, trail,
                        (MemberWords){"cases", "case named", "type mismatch in variant case"});
        break;
    case KIND_RESULT:
        compare_optional(decoder, actual->members[0].type, expected->members[0].type, trail, "ok",
                         "type mismatch in ok variant");
        compare_optional(decoder, actual->members[1].type, expected->members[1].type, trail, "err",
                         "type mismatch in err variant");
        break;
    case KIND_FUNCTION:
        compare_functions(decoder, actual, expected, trail);
        break;
    case KIND_OWN:
    case KIND_BORROW:
    case KIND_RESOURCE:
        raise_mismatch(decoder, trail, "resource types are not the same");
    default:
        if (actual->length != expected->length) {
            raise_mismatch(decoder, trail, "expected a list of length %u, found %u",
                           expected->length, actual->length);
        }
        compare_optional(decoder, actual->element, expected->element, trail, "element",
                         "type mismatch in element");
        break;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
void raise_difference(const ComponentDecoder *decoder, const ComponentType *actual,
                      const ComponentType *expected, const Trail *trail) {
    compare_kinds(decoder, actual, expected, trail);
    compare_same_kind(decoder, actual, expected, trail);
    // Only flags and enums get here.
    raise_mismatch(decoder, trail, "mismatch in %s elements", component_kind_name(expected->kind));
}
