// Compares the type of an import with the text that the host has defined it with.
//
// The text is a type in WIT's syntax. It is read beside the import's type and nothing is built of
// it, so a definition costs nothing until a component imports it. A text that is not well formed
// matches nothing.
#include <ctype.h>

#include "runtime/component/link/linker.h"

// NOLINTBEGIN(misc-no-recursion): as deep as a type, and MOST_NAMED_TYPES

enum {
    MOST_NAMED_TYPES = 200 // within one another, which ends a cycle of names
};

typedef struct Matcher {
    const wm_component_linker *linker;
    const wm_linked_component *linked;
    const Offer *offer; // whose interface gives names their meaning
    const char *next;
    const char *place; // of the latest word
    unsigned depth;
} Matcher;

// ---- Reading ------------------------------------------------------------------------------------

static void skip_spaces(Matcher *matcher) {
    while (isspace((unsigned char)*matcher->next)) {
        matcher->next++;
    }
}

static bool accept(Matcher *matcher, const char *punctuation) {
    skip_spaces(matcher);
    size_t size = strlen(punctuation);
    bool is_there = strncmp(matcher->next, punctuation, size) == 0;
    matcher->next += is_there ? size : 0;
    return is_there;
}

static Name read_word(Matcher *matcher) {
    skip_spaces(matcher);
    matcher->place = matcher->next;
    while (isalnum((unsigned char)*matcher->next) ||
           (*matcher->next == '-' && matcher->next[1] != '>')) {
        matcher->next++;
    }
    return (Name){(const uint8_t *)matcher->place, (size_t)(matcher->next - matcher->place)};
}

static bool match_label(Matcher *matcher, Name label) {
    accept(matcher, "%");
    return name_compare(read_word(matcher), label) == 0;
}

static bool is_at_end(Matcher *matcher) {
    skip_spaces(matcher);
    matcher->place = matcher->next;
    return *matcher->next == '\0';
}

// ---- Names --------------------------------------------------------------------------------------

// "use INTERFACE" is the member of that interface with the same name.
static FoundMember follow_uses(const wm_component_linker *linker, FoundMember found) {
    static const char use[] = "use ";
    for (unsigned count = 0; found.member != NULL && count < MOST_NAMED_TYPES; count++) {
        const char *text = found.member->type;
        if (text == NULL || strncmp(text, use, strlen(use)) != 0) {
            return found;
        }
        found = linker_find(linker, name_from_string(text + strlen(use)),
                            name_from_string(found.member->name));
    }
    return (FoundMember){0};
}

static FoundMember find_name(const wm_component_linker *linker, const Offer *offer, Name name) {
    return follow_uses(linker, linker_find(linker, name_from_string(offer->interface), name));
}

// A type that is only the name of another is that one.
const wm_resource_type *member_resource(const wm_component_linker *linker, FoundMember found) {
    found = follow_uses(linker, found);
    for (unsigned count = 0; found.member != NULL && count < MOST_NAMED_TYPES; count++) {
        if (found.member->resource != NULL || found.member->type == NULL) {
            return found.member->resource;
        }
        found = find_name(linker, found.offer, name_from_string(found.member->type));
    }
    return NULL;
}

static bool match_resource(const Matcher *matcher, Name name, const ComponentType *type) {
    const Plan *plan = &matcher->linked->component->plan;
    const PlannedResource *resource =
        &plan->resources.items[part_resource(plan->parts.items, type)];
    FoundMember found = find_name(matcher->linker, matcher->offer, name);
    return resource->part == NO_INDEX && member_resource(matcher->linker, found) ==
                                             matcher->linked->imports[resource->import].resource;
}

static bool match_type(Matcher *matcher, const ComponentType *type);

static bool match_named(Matcher *matcher, Name name, const ComponentType *type) {
    if (type->kind == KIND_OWN && match_resource(matcher, name, type->element)) {
        return true;
    }
    FoundMember found = find_name(matcher->linker, matcher->offer, name);
    if (found.member == NULL || found.member->type == NULL || matcher->depth == MOST_NAMED_TYPES) {
        return false;
    }
    Matcher inner = *matcher;
    inner.offer = found.offer;
    inner.next = found.member->type;
    inner.depth++;
    bool matches = match_type(&inner, type) && is_at_end(&inner);
    matcher->place = inner.place;
    return matches;
}

// ---- Types --------------------------------------------------------------------------------------

static bool match_member(Matcher *matcher, ComponentKind kind, const Member *member) {
    if (kind == KIND_TUPLE) {
        return match_type(matcher, member->type);
    }
    if (!match_label(matcher, member->name)) {
        return false;
    }
    if (kind == KIND_RECORD) {
        return accept(matcher, ":") && match_type(matcher, member->type);
    }
    return member->type == NULL ||
           (accept(matcher, "(") && match_type(matcher, member->type) && accept(matcher, ")"));
}

static bool match_members(Matcher *matcher, const ComponentType *type, const char *opening,
                          const char *closing) {
    if (!accept(matcher, opening)) {
        return false;
    }
    for (uint32_t index = 0; index < type->member_count; index++) {
        if ((index > 0 && !accept(matcher, ",")) ||
            !match_member(matcher, type->kind, &type->members[index])) {
            return false;
        }
    }
    accept(matcher, ",");
    return accept(matcher, closing);
}

// `element` may be null, and then there are no brackets.
static bool match_element(Matcher *matcher, const ComponentType *element) {
    return element == NULL ||
           (accept(matcher, "<") && match_type(matcher, element) && accept(matcher, ">"));
}

static bool match_result(Matcher *matcher, const ComponentType *ok, const ComponentType *error) {
    if (error == NULL) {
        return match_element(matcher, ok);
    }
    return accept(matcher, "<") && (ok == NULL ? accept(matcher, "_") : match_type(matcher, ok)) &&
           accept(matcher, ",") && match_type(matcher, error) && accept(matcher, ">");
}

static bool match_length(Matcher *matcher, uint32_t length) {
    Name digits = read_word(matcher);
    uint64_t number = 0;
    for (size_t index = 0; index < digits.size && number <= length; index++) {
        number =
            isdigit(digits.data[index]) ? (number * 10) + digits.data[index] - '0' : UINT64_MAX;
    }
    return number == length;
}

static bool match_type(Matcher *matcher, const ComponentType *type) {
    bool is_escaped = accept(matcher, "%");
    Name word = read_word(matcher);
    if (is_escaped || !name_equals(word, component_kind_name(type->kind))) {
        return match_named(matcher, word, type);
    }
    switch (type->kind) {
    case KIND_RECORD:
    case KIND_VARIANT:
    case KIND_ENUM:
    case KIND_FLAGS:
        return match_members(matcher, type, "{", "}");
    case KIND_TUPLE:
    case KIND_MAP:
        return match_members(matcher, type->kind == KIND_MAP ? type->element : type, "<", ">");
    case KIND_FIXED_LIST:
        return accept(matcher, "<") && match_type(matcher, type->element) && accept(matcher, ",") &&
               match_length(matcher, type->length) && accept(matcher, ">");
    case KIND_OPTION:
        return match_element(matcher, type->members[WM_CASE_SOME].type);
    case KIND_RESULT:
        return match_result(matcher, type->members[WM_CASE_OK].type,
                            type->members[WM_CASE_ERR].type);
    case KIND_OWN:
    case KIND_BORROW:
        return accept(matcher, "<") && match_resource(matcher, read_word(matcher), type->element) &&
               accept(matcher, ">");
    default:
        return match_element(matcher, type->element);
    }
}

const char *match_function(const wm_component_linker *linker, const wm_linked_component *linked,
                           FoundMember found, const ComponentType *type) {
    Matcher matcher = {linker, linked, found.offer, found.member->type, found.member->type, 0};
    bool matches = (!type->is_async || name_equals(read_word(&matcher), "async")) &&
                   name_equals(read_word(&matcher), "func") &&
                   match_members(&matcher, type->parameters, "(", ")") &&
                   (type->element == NULL ||
                    (accept(&matcher, "->") && match_type(&matcher, type->element))) &&
                   is_at_end(&matcher);
    return matches ? NULL : matcher.place;
}

// NOLINTEND(misc-no-recursion)
