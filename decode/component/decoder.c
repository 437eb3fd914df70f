// The scopes and index spaces of a component, the keys of its names, and its small productions.
#include "decode/component/decoder.h"

#include <stdio.h>

enum {
    SORT_CODE_CORE,
    SORT_CODE_FUNCTION,
    SORT_CODE_VALUE,
    SORT_CODE_TYPE,
    SORT_CODE_COMPONENT,
    SORT_CODE_INSTANCE,
    CORE_SORT_CODE_TYPE = 0x10,
    CORE_SORT_CODE_MODULE,
    CORE_SORT_CODE_INSTANCE,
};

// In proportion to their memory.
enum {
    STEPS_OF_DEFINITION = 2,
    STEPS_OF_SCOPE = 8,
};

void require_component_features(const ComponentDecoder *decoder, FeatureSet needed,
                                const char *what) {
    if ((needed & decoder->disabled) != 0) {
        raise_disabled_feature(&decoder->reader, decoder->place,
                               &(Module){.disabled_features = decoder->disabled}, needed, what);
    }
}

void spend_steps(ComponentDecoder *decoder, size_t steps) {
    decoder->steps += steps;
    if (decoder->steps > decoder->step_limit) {
        REFUSE_AS(decoder, ERROR_LIMIT,
                  "too much work to validate the component: the limit for its size is %zu steps",
                  decoder->step_limit);
    }
}

ShownName shown_name(Name name) {
    ShownName shown = {{0}};
    size_t size = 0;
    for (size_t index = 0; index < name.size; index++) {
        if (size + sizeof "\\00..." > sizeof shown.text) {
            memcpy(shown.text + size, "...", sizeof "...");
            break;
        }
        uint8_t byte = name.data[index];
        if (byte >= ' ' && byte <= '~') {
            shown.text[size++] = (char)byte;
        } else {
            size += (size_t)snprintf(shown.text + size, sizeof "\\00", "\\%02x", byte);
        }
    }
    return shown;
}

uint32_t key_of_name(ComponentDecoder *decoder, Name name) {
    if (name.size == 0) {
        return 0;
    }
    uint32_t *key = hash_map_at(&decoder->name_keys, 0, name);
    if (*key == NOT_IN_MAP) {
        *key = ++decoder->key_count;
    }
    return *key;
}

uint32_t position_in_table(const ComponentDecoder *decoder, uint32_t table, uint32_t key) {
    return hash_map_get(&decoder->positions, table, KEY_OF(key));
}

uint32_t enter_in_table(ComponentDecoder *decoder, uint32_t table, uint32_t key,
                        uint32_t position) {
    return hash_map_set(&decoder->positions, table, KEY_OF(key), position);
}

void raise_leading_byte(const ComponentDecoder *decoder, const char *what) {
    const uint8_t *place = decoder->reader.next - 1;
    MALFORMED(&decoder->reader, place, "invalid leading byte (0x%x) for %s", *place, what);
}

void raise_values_unsupported(const ComponentDecoder *decoder) {
    REFUSE_AS(decoder, ERROR_UNSUPPORTED,
              "value definitions and start functions of components are not supported");
}

void expect_leading_byte(ComponentDecoder *decoder, uint8_t byte, const char *what) {
    if (read_byte(&decoder->reader, what) != byte) {
        raise_leading_byte(decoder, what);
    }
}

bool read_choice(ComponentDecoder *decoder, const char *what) {
    uint8_t byte = read_byte(&decoder->reader, what);
    if (byte > 1) {
        raise_leading_byte(decoder, what);
    }
    return byte;
}

uint32_t read_item_count(ComponentDecoder *decoder, const char *items) {
    uint32_t count = read_count(&decoder->reader, MAX_COMPONENT_ITEMS, items);
    spend_steps(decoder, count);
    return count;
}

Name read_component_name(ComponentDecoder *decoder) {
    Name name = read_name(&decoder->reader);
    if (name.size > MAX_COMPONENT_NAME_SIZE) {
        REFUSE_AS(decoder, ERROR_LIMIT, "too many bytes in a name: %zu, and the limit is %u",
                  name.size, MAX_COMPONENT_NAME_SIZE);
    }
    return name;
}

const char *sort_noun(Sort sort) {
    static const char nouns[SORT_COUNT][14] = {
        "core function", "table",         "memory",   "global", "tag",       "core type",
        "module",        "core instance", "function", "type",   "component", "instance",
    };
    return nouns[sort];
}

Sort read_core_sort(ComponentDecoder *decoder, const char *what) {
    uint8_t code = read_byte(&decoder->reader, "a sort");
    if (code < EXTERN_KIND_COUNT) {
        return (Sort)code;
    }
    if (code < CORE_SORT_CODE_TYPE || code > CORE_SORT_CODE_INSTANCE) {
        raise_leading_byte(decoder, what);
    }
    return (Sort)(SORT_CORE_TYPE + (code - CORE_SORT_CODE_TYPE));
}

Sort read_any_sort(ComponentDecoder *decoder, const char *what) {
    switch (read_byte(&decoder->reader, "a sort")) {
    case SORT_CODE_CORE:
        return read_core_sort(decoder, what);
    case SORT_CODE_FUNCTION:
        return SORT_FUNCTION;
    case SORT_CODE_VALUE:
        raise_values_unsupported(decoder);
    case SORT_CODE_TYPE:
        return SORT_TYPE;
    case SORT_CODE_COMPONENT:
        return SORT_COMPONENT;
    case SORT_CODE_INSTANCE:
        return SORT_INSTANCE;
    default:
        raise_leading_byte(decoder, what);
    }
}

static bool is_core_only(Sort sort) {
    return sort < SORT_FUNCTION && sort != SORT_CORE_MODULE;
}

Sort read_extern_sort(ComponentDecoder *decoder) {
    Sort sort = read_any_sort(decoder, "component external kind");
    if (is_core_only(sort)) {
        raise_leading_byte(decoder, "component external kind");
    }
    return sort;
}

void check_sort_index(const ComponentDecoder *decoder, Sort sort, uint32_t index, uint32_t count) {
    if (index >= count) {
        REFUSE(decoder, "unknown %s %u: %s index out of bounds", sort_noun(sort), index,
               sort_noun(sort));
    }
}

uint32_t read_sort_index(ComponentDecoder *decoder, Sort sort) {
    uint32_t index = read_u32(&decoder->reader);
    check_sort_index(decoder, sort, index, decoder->scope->spaces[sort].count);
    return index;
}

Entry read_entry(ComponentDecoder *decoder, Sort sort) {
    return scope_entry(decoder->scope, sort, read_sort_index(decoder, sort));
}

const ComponentType *read_type_of_kind(ComponentDecoder *decoder, ComponentKind kind) {
    uint32_t index = read_sort_index(decoder, SORT_TYPE);
    const ComponentType *type = scope_entry(decoder->scope, SORT_TYPE, index).type;
    if (type->kind != kind) {
        REFUSE(decoder, "type index %u is not %s %s type", index,
               kind == KIND_INSTANCE ? "an" : "a",
               kind == KIND_FUNCTION ? "function" : component_kind_name(kind));
    }
    return type;
}

void enter_component_scope(ComponentDecoder *decoder, Scope *scope, ScopeKind kind) {
    Scope *outer = decoder->scope;
    *scope = (Scope){.kind = kind, .outer = outer, .depth = outer == NULL ? 0 : outer->depth + 1};
    if (scope->depth == MAX_COMPONENT_NESTING) {
        REFUSE_AS(decoder, ERROR_LIMIT,
                  "components and their types nest too deeply: the limit is %u",
                  MAX_COMPONENT_NESTING);
    }
    spend_steps(decoder, STEPS_OF_SCOPE);
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++) {
        scope->externs[direction].table = new_name_table(decoder);
        scope->binders[direction] = ARENA_ZEROS(decoder->arena, Binder, 1);
    }
    decoder->scope = scope;
}

const Scope *outer_scope(const ComponentDecoder *decoder, uint32_t depth) {
    const Scope *scope = decoder->scope;
    if (depth > scope->depth) {
        REFUSE(decoder, "invalid outer alias count of %u", depth);
    }
    for (; depth > 0; depth--) {
        scope = scope->outer;
    }
    return scope;
}

void add_definition(ComponentDecoder *decoder, Definition definition, Entry entry) {
    Scope *scope = decoder->scope;
    if (scope->spaces[definition.sort].count == MAX_COMPONENT_ITEMS) {
        REFUSE_AS(decoder, ERROR_LIMIT, "too many definitions of the sort %s: the limit is %u",
                  sort_noun(definition.sort), MAX_COMPONENT_ITEMS);
    }
    spend_steps(decoder, STEPS_OF_DEFINITION);
    VECTOR_PUSH(decoder->arena, &scope->spaces[definition.sort], entry);
    if (scope->kind == SCOPE_COMPONENT) {
        definition.type = definition.sort >= SORT_FUNCTION ? entry.type : NULL;
        VECTOR_PUSH(decoder->arena, &scope->definitions, definition);
    }
}
