// Reads the name section, and the one that the plan of a component adds.
//
// A fault in a custom section never makes a module invalid, so it is read under an error record
// of its own, and whatever came before the fault is kept.
#include "decode/module/module.h"
#include "decode/module/sections.h"
#include "wasm/abi/abi.h"
#include "wasm/encoding.h"

typedef struct CustomReader {
    Reader reader;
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

void apply_names(Module *module) {
    CustomReader custom = {.module = module};
    const CustomSection *names = module_find_custom_section(module, "name");
    if (names != NULL) {
        read_leniently(&custom, module->bytes, names->contents, read_name_section);
    }
}

static void read_shortcuts(void *context) {
    CustomReader *custom = context;
    Module *module = custom->module;
    for (uint32_t left = read_u32(&custom->reader); left > 0; left--) {
        uint32_t index = read_index(&custom->reader, module->imported[EXTERN_FUNCTION], "function");
        uint32_t slot = read_index(&custom->reader, THREAD_SLOT_COUNT, "slot");
        const FunctionType *type = module_function_type(module, index);
        const ValueType *values = type->result_count > 0 ? type->results : type->parameters;
        if (type->parameter_count + type->result_count == 1 &&
            (*values == TYPE_I32 || *values == TYPE_I64)) {
            module->functions[index].thread_slot = slot + 1;
        }
    }
    for (uint32_t left = read_u32(&custom->reader); left > 0; left--) {
        uint32_t index = read_index(&custom->reader, module->function_count, "function");
        module->functions[index].is_unpinned = index >= module->imported[EXTERN_FUNCTION];
    }
}

// Only the last section counts, which is where a plan puts its own.
void apply_shortcuts(Module *module) {
    uint32_t count = module->custom_section_count;
    if (count > 0 && name_equals(module->custom_sections[count - 1].name, SHORTCUT_SECTION)) {
        read_leniently(&(CustomReader){.module = module}, module->bytes,
                       module->custom_sections[count - 1].contents, read_shortcuts);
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
