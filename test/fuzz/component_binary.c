// Decodes and validates the input as a component in the binary format.
//
// Beyond memory safety: an error names a place inside the input, and a valid component is as the
// runtime expects. Its indices are in range, its layouts hold their parts, and each resource that
// a canon mentions has been defined, imported, instantiated or exported.

#include "decode/component/component.h"
#include "decode/component/text/text.h"
#include "test/fuzz/support/trial.h"
#include "wasm/support/hash_map.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct Trial {
    Error error;
    Arena arena;
    Bytes input;
} Trial;

typedef struct Replay {
    const struct Replay *outer;
    uint32_t counts[SORT_COUNT];
    HashMap known; // the identities of the resources that are bound, and of the types checked
} Replay;

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void bind_resources(Replay *replay, Sort sort, const ComponentType *type) {
    if (sort == SORT_TYPE && type->kind == KIND_RESOURCE) {
        hash_map_set(&replay->known, 0, KEY_OF(type->identity), true);
    }
    for (uint32_t index = 0; sort == SORT_INSTANCE && index < type->member_count; index++) {
        bind_resources(replay, type->members[index].sort, type->members[index].type);
    }
}

static void check_member(const ComponentType *type, const Member *member) {
    for (AddressWidth width = 0; width < ADDRESS_WIDTH_COUNT; width++) {
        ValueLayout part = member->type->layouts[width];
        REQUIRE(member->offsets[width] % part.alignment == 0);
        REQUIRE(member->offsets[width] + part.size <= type->layouts[width].size);
        REQUIRE(part.alignment <= type->layouts[width].alignment);
    }
    REQUIRE(member->type->flat_count <= type->flat_count);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_TYPE_DEPTH
static void check_type(Replay *replay, const ComponentType *type) {
    if (type == NULL ||
        hash_map_set(&replay->known, 0, KEY_OF(type->identity), true) != NOT_IN_MAP) {
        return;
    }
    REQUIRE(type->kind != KIND_RESOURCE);
    check_type(replay, type->element);
    check_type(replay, type->parameters);
    for (uint32_t index = 0; index < type->member_count; index++) {
        if (type->members[index].type != NULL) {
            check_member(type, &type->members[index]);
            check_type(replay, type->members[index].type);
        }
    }
}

static void check_optional_index(const Replay *replay, Sort sort, uint32_t index) {
    REQUIRE(index == NO_INDEX || index < replay->counts[sort]);
}

static void check_canon(Replay *replay, const Canon *canon) {
    check_type(replay, canon->type);
    check_optional_index(replay, SORT_CORE_MEMORY, canon->memory);
    check_optional_index(replay, SORT_CORE_FUNCTION, canon->realloc);
    check_optional_index(replay, SORT_CORE_FUNCTION, canon->post_return);
    check_optional_index(replay, SORT_CORE_FUNCTION, canon->callback);
    for (uint32_t index = 0; index < canon->signature.parameter_count; index++) {
        ValueType type = canon->signature.parameters[index];
        REQUIRE(type >= TYPE_I32 && type <= TYPE_F64);
    }
}

static void check_instance(Replay *replay, const Definition *definition) {
    for (uint32_t index = 0; index < definition->item_count; index++) {
        REQUIRE(definition->items[index].index < replay->counts[definition->items[index].sort]);
    }
    if (definition->kind == DEFINITION_INSTANTIATE) {
        Sort source = definition->sort == SORT_INSTANCE ? SORT_COMPONENT : SORT_CORE_MODULE;
        REQUIRE(definition->index < replay->counts[source]);
        bind_resources(replay, definition->sort, definition->type);
    }
}

static void check_outer_alias(const Replay *replay, const Definition *alias) {
    for (uint32_t depth = 0; depth < alias->depth; depth++) {
        replay = replay->outer;
        REQUIRE(replay != NULL);
    }
    REQUIRE(alias->index < replay->counts[alias->sort]);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_COMPONENT_NESTING
static void check_component(Arena *arena, const Component *component, const Replay *outer) {
    Replay replay = {.outer = outer, .known = hash_map_new(arena)};
    for (uint32_t index = 0; index < component->definition_count; index++) {
        const Definition *definition = &component->definitions[index];
        REQUIRE((definition->type != NULL) == (definition->sort >= SORT_FUNCTION));
        switch (definition->kind) {
        case DEFINITION_COMPONENT:
            check_component(arena, definition->component, &replay);
            break;
        case DEFINITION_INSTANTIATE:
        case DEFINITION_BUNDLE:
            check_instance(&replay, definition);
            break;
        case DEFINITION_ALIAS_OUTER:
            check_outer_alias(&replay, definition);
            break;
        case DEFINITION_CANON:
            check_canon(&replay, definition->canon);
            break;
        case DEFINITION_RESOURCE:
        case DEFINITION_IMPORT:
        case DEFINITION_EXPORT:
            bind_resources(&replay, definition->sort, definition->type);
            break;
        default:
            break;
        }
        replay.counts[definition->sort]++;
    }
}

static void translate(void *context) {
    Trial *trial = context;
    trial->input = component_translate(&trial->arena, trial->input).binary;
}

// The seeds are text, so that they can be read.
static void begin_trial(Trial *trial, Bytes input) {
    trial->input = input;
    error_init(&trial->error);
    arena_init(&trial->arena, &trial->error);
    if (is_component_text(input)) {
        error_catch(&trial->error, translate, trial);
    }
}

static void decode_and_check(void *context) {
    Trial *trial = context;
    check_component(&trial->arena, decode_component(&trial->arena, trial->input, FEATURE_NONE),
                    NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    (void)seed;
    Trial trial;
    begin_trial(&trial, (Bytes){data, size});
    size = MIN(trial.input.size, room);
    memmove(data, trial.input.data, size);
    arena_free(&trial.arena);
    return LLVMFuzzerMutate(data, size, room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial;
    begin_trial(&trial, (Bytes){data, size});
    if (!error_catch(&trial.error, decode_and_check, &trial)) {
        REQUIRE(trial.error.offset <= trial.input.size);
    }
    arena_free(&trial.arena);
    return 0;
}
