// Reads the custom sections that the compiler uses: names and branch hints.
//
// A fault in a custom section never makes a module invalid, so each is read under an error record
// of its own, and whatever came before the fault is kept.
#include "decode/module/module.h"
#include "decode/module/sections.h"
#include "wasm/encoding.h"

typedef struct CustomReader {
    Reader reader;
    Arena *arena; // raises on the caller's error, so running out of memory is not ignored
    Module *module;
    Name *local_names;
    uint32_t local_count;
} CustomReader;

static void read_leniently(CustomReader *custom, Bytes file, Bytes part, void (*body)(void *)) {
    Error ignored;
    error_init(&ignored);
    custom->reader = reader_of(file, part, &ignored);
    (void)error_catch(&ignored, body, custom);
    custom->reader.error = NULL;
}

static void read_function_names(Reader *reader, Module *module) {
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        uint32_t index = read_index(reader, module->function_count, "function");
        module->functions[index].name = read_name(reader);
    }
}

static void read_tag_names(Reader *reader, Module *module) {
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        uint32_t index = read_index(reader, module->tag_count, "tag");
        module->tags[index].name = read_name(reader);
    }
}

// Only finds each function's part, since few are ever asked for.
static void find_local_names(Reader *reader, Module *module) {
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        uint32_t index = read_index(reader, module->function_count, "function");
        const uint8_t *start = reader->next;
        for (uint32_t names = read_u32(reader); names > 0; names--) {
            read_u32(reader);
            read_sized(reader, "bytes of a name");
        }
        module->functions[index].local_names = (Bytes){start, (size_t)(reader->next - start)};
    }
}

static void read_name_section(void *context) {
    CustomReader *custom = context;
    Reader *section = &custom->reader;
    while (reader_remaining(section) > 0) {
        uint8_t id = read_byte(section, "a subsection");
        Reader part = reader_of(section->file, read_sized(section, "bytes"), section->error);
        if (id == NAMES_OF_MODULE) {
            custom->module->name = read_name(&part);
        } else if (id == NAMES_OF_FUNCTIONS) {
            read_function_names(&part, custom->module);
        } else if (id == NAMES_OF_LOCALS) {
            find_local_names(&part, custom->module);
        } else if (id == NAMES_OF_TAGS) {
            read_tag_names(&part, custom->module);
        }
    }
}

static void read_hint_section(void *context) {
    CustomReader *custom = context;
    Reader *reader = &custom->reader;
    for (uint32_t left = read_u32(reader); left > 0; left--) {
        uint32_t index = read_index(reader, custom->module->function_count, "function");
        uint32_t count = read_count(reader, UINT32_MAX, "branch hints");
        BranchHint *hints = ARENA_ARRAY(custom->arena, BranchHint, count);
        for (uint32_t hint = 0; hint < count; hint++) {
            hints[hint].offset = read_u32(reader);
            Bytes value = read_sized(reader, "bytes of a hint");
            if (value.size != 1 || value.data[0] > 1 ||
                (hint > 0 && hints[hint].offset <= hints[hint - 1].offset)) {
                return;
            }
            hints[hint].is_likely = value.data[0];
        }
        custom->module->functions[index].hints = hints;
        custom->module->functions[index].hint_count = count;
    }
}

void apply_custom_sections(Arena *arena, Module *module) {
    CustomReader custom = {.arena = arena, .module = module};
    const CustomSection *names = module_find_custom_section(module, "name");
    if (names != NULL) {
        read_leniently(&custom, module->bytes, names->contents, read_name_section);
    }
    const CustomSection *hints = module_find_custom_section(module, "metadata.code.branch_hint");
    if (hints != NULL) {
        read_leniently(&custom, module->bytes, hints->contents, read_hint_section);
    }
}

static void read_local_names(void *context) {
    CustomReader *custom = context;
    for (uint32_t left = read_u32(&custom->reader); left > 0; left--) {
        uint32_t index = read_u32(&custom->reader);
        Name name = read_name(&custom->reader);
        if (index < custom->local_count) {
            custom->local_names[index] = name;
        }
    }
}

Name *decode_local_names(Arena *arena, const Module *module, uint32_t function, uint32_t count) {
    CustomReader custom = {.local_names = ARENA_ZEROS(arena, Name, count), .local_count = count};
    Bytes names = module->functions[function].local_names;
    if (names.size > 0) {
        read_leniently(&custom, module->bytes, names, read_local_names);
    }
    return custom.local_names;
}
