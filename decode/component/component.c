// Reads the header and the sections of a component, and those of the components inside it.
#include "decode/component/core_types.h"
#include "decode/decode.h"

enum {
    MAGIC_SIZE = 4,
    COMPONENT_VERSION = 0x0d,
    MODULE_LAYER = 0,
    COMPONENT_LAYER = 1,
};

typedef struct Preamble {
    uint8_t magic[MAGIC_SIZE];
    uint16_t version;
    uint16_t layer;
} Preamble;

typedef struct ModuleDecoding {
    ComponentDecoder *decoder;
    Bytes bytes;
    Module *module;
} ModuleDecoding;

static const Component *read_component(ComponentDecoder *decoder);

bool is_component_binary(Bytes bytes) {
    Preamble preamble;
    if (bytes.size < sizeof preamble || !is_wasm_binary(bytes)) {
        return false;
    }
    memcpy(&preamble, bytes.data, sizeof preamble);
    return preamble.layer == COMPONENT_LAYER;
}

static Bytes unread_bytes(const Reader *reader) {
    return (Bytes){reader->next, reader_remaining(reader)};
}

static void read_preamble(Reader *reader) {
    const uint8_t *place = reader->next;
    if (reader_remaining(reader) >= MAGIC_SIZE && !is_wasm_binary(unread_bytes(reader))) {
        MALFORMED(reader, place, "magic header not detected: this is not a WebAssembly component");
    }
    Preamble preamble;
    memcpy(&preamble, read_bytes(reader, sizeof preamble, "a header"), sizeof preamble);
    if (preamble.layer == MODULE_LAYER) {
        MALFORMED(reader, place + MAGIC_SIZE,
                  "expected a version header for a component, found that of a core module");
    }
    if (preamble.layer != COMPONENT_LAYER || preamble.version != COMPONENT_VERSION) {
        MALFORMED(reader, place + MAGIC_SIZE,
                  "unknown binary version %u of layer %u: expected %u of layer %u",
                  preamble.version, preamble.layer, COMPONENT_VERSION, COMPONENT_LAYER);
    }
}

static void skip_custom_section(ComponentDecoder *decoder) {
    read_name(&decoder->reader);
    decoder->reader.next = decoder->reader.end;
}

static void decode_inner_module(void *context) {
    ModuleDecoding *decoding = context;
    decoding->module =
        decode_module(decoding->decoder->arena, decoding->bytes, decoding->decoder->disabled);
}

static void read_module_section(ComponentDecoder *decoder) {
    Reader *reader = &decoder->reader;
    ModuleDecoding decoding = {.decoder = decoder, .bytes = unread_bytes(reader)};
    if (is_component_binary(decoding.bytes)) {
        REFUSE_AS(decoder, ERROR_MALFORMED,
                  "expected a version header for a module, found that of a component");
    }
    if (++decoder->module_count > MAX_COMPONENT_MODULES) {
        REFUSE_AS(decoder, ERROR_LIMIT, "too many core modules: the limit is %u",
                  MAX_COMPONENT_MODULES);
    }
    if (!error_catch(reader->error, decode_inner_module, &decoding)) {
        if (reader->error->offset != ERROR_NO_OFFSET) {
            reader->error->offset += reader_offset(reader);
        }
        error_propagate(reader->error);
    }
    reader->next = reader->end;
    Definition definition = {
        .kind = DEFINITION_MODULE, .sort = SORT_CORE_MODULE, .module = decoding.module};
    add_definition(decoder, definition, (Entry){type_of_core_module(decoder, decoding.module)});
}

static void read_component_section(ComponentDecoder *decoder) {
    const Component *component = read_component(decoder);
    Definition definition = {
        .kind = DEFINITION_COMPONENT, .sort = SORT_COMPONENT, .component = component};
    add_definition(decoder, definition, (Entry){component->type});
}

static void refuse_values(ComponentDecoder *decoder) {
    raise_values_unsupported(decoder);
}

// In the order of their ids.
static const struct ComponentSection {
    const char *name;
    void (*read)(ComponentDecoder *decoder);
    const char *items; // if it is a list, of which `read` takes one
} sections[] = {
    {"custom section", skip_custom_section, NULL},
    {"core module section", read_module_section, NULL},
    {"core instance section", decode_core_instance, "core instances"},
    {"core type section", decode_core_type, "core types"},
    {"component section", read_component_section, NULL},
    {"instance section", decode_instance, "instances"},
    {"alias section", decode_alias, "aliases"},
    {"type section", decode_type_definition, "types"},
    {"canon section", decode_canon, "canonical functions"},
    {"start section", refuse_values, NULL},
    {"import section", decode_import, "imports"},
    {"export section", decode_export, "exports"},
    {"value section", refuse_values, "values"},
};

static void read_section(ComponentDecoder *decoder) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    uint8_t id = read_byte(reader, "a section");
    if (id >= COUNT_OF(sections)) {
        MALFORMED(reader, place, "malformed section id %u: expected 0 to %zu", id,
                  COUNT_OF(sections) - 1);
    }
    const struct ComponentSection *section = &sections[id];
    Bytes contents = read_sized(reader, "bytes in a section");
    Reader rest = *reader;
    *reader = reader_of(reader->file, contents, reader->error);
    decoder->place = place;
    uint32_t count = section->items == NULL ? 1 : read_item_count(decoder, section->items);
    for (uint32_t index = 0; index < count; index++) {
        decoder->place = reader->next;
        section->read(decoder);
    }
    expect_end(reader, section->name);
    *reader = rest;
}

static const Component *read_component(ComponentDecoder *decoder) {
    const uint8_t *place = decoder->place;
    read_preamble(&decoder->reader);
    Scope scope;
    enter_component_scope(decoder, &scope, SCOPE_COMPONENT);
    while (reader_remaining(&decoder->reader) > 0) {
        read_section(decoder);
    }
    decoder->scope = scope.outer;
    decoder->place = place;
    Component *component = ARENA_ARRAY(decoder->arena, Component, 1);
    *component = (Component){.type = type_of_scope(decoder, &scope),
                             .definitions = scope.definitions.items,
                             .definition_count = scope.definitions.count};
    return component;
}

const Component *decode_component(Arena *arena, Bytes bytes, FeatureSet disabled) {
    if (bytes.size == 0) {
        bytes.data = (const uint8_t *)""; // offsets are differences of pointers, so not null
    }
    ComponentDecoder decoder = {.arena = arena,
                                .reader = reader_of(bytes, bytes, arena->error),
                                .place = bytes.data,
                                .disabled = disabled,
                                .name_keys = hash_map_new(arena),
                                .positions = hash_map_new(arena),
                                .folded_names = hash_map_new(arena),
                                .identities = hash_map_new(arena),
                                .visible = hash_map_new(arena)};
    if (bytes.size > MAX_COMPONENT_SIZE) {
        REFUSE_AS(&decoder, ERROR_LIMIT, "too many bytes in a component: %zu, and the limit is %u",
                  bytes.size, MAX_COMPONENT_SIZE);
    }
    decoder.step_limit =
        MIN(BASE_VALIDATION_STEPS + VALIDATION_STEPS_PER_BYTE * bytes.size, MAX_VALIDATION_STEPS);
    require_component_features(&decoder, FEATURE_COMPONENT_MODEL, "a component");
    decoder.core = new_core_types(&decoder);
    return read_component(&decoder);
}
