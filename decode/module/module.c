// Decodes and validates a module in one pass over its sections. Of a body it notes only the place.
//
// Each section refers only to earlier ones, so every index is checked where it is read.
#include <inttypes.h>
#include <stdlib.h>

#include "decode/module/module.h"
#include "decode/module/sections.h"
#include "decode/module/types.h"
#include "wasm/limits.h"

void *extend_module_array(Arena *arena, void *items, uint32_t *count, uint32_t *capacity,
                          uint32_t extra, size_t item_size) {
    if (*count + extra > *capacity) {
        items = vector_grow(arena, items, capacity, *count + extra, item_size);
    }
    memset((uint8_t *)items + *count * item_size, 0, extra * item_size);
    *count += extra;
    return items;
}

uint32_t read_referenced_function(ModuleDecoder *decoder) {
    uint32_t index = read_index(&decoder->reader, decoder->module->function_count, "function");
    decoder->module->functions[index].is_referenced = true;
    return index;
}

static uint8_t read_limits(ModuleDecoder *decoder, Limits *limits, uint8_t allowed_flags) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    uint8_t flags = read_byte(reader, "limits");
    bool lacks_page_size = (flags & LIMITS_HAS_PAGE_SIZE) && reader_remaining(reader) == 0;
    if ((flags & ~allowed_flags) || lacks_page_size) {
        MALFORMED(reader, place, "malformed limits flags 0x%02x", flags);
    }
    require(decoder, place, flags & LIMITS_64 ? FEATURE_MEMORY64 : 0, "a 64-bit address");
    require(decoder, place, flags & LIMITS_SHARED ? FEATURE_THREADS : 0, "a shared memory");
    require(decoder, place, flags & LIMITS_HAS_PAGE_SIZE ? FEATURE_CUSTOM_PAGE_SIZES : 0,
            "a page size");
    limits->is_64 = flags & LIMITS_64;
    limits->has_maximum = flags & LIMITS_HAS_MAXIMUM;
    limits->minimum = read_u64(reader);
    limits->maximum = limits->has_maximum ? read_u64(reader) : 0;
    return flags;
}

// Checks the limits against the most that their kind allows, which also stands in for no maximum.
static void bound_limits(const Reader *reader, const uint8_t *place, Limits *limits, uint64_t most,
                         ExternKind kind) {
    uint64_t largest = MAX(limits->minimum, limits->maximum);
    if (largest > most) {
        const char *unit = kind == EXTERN_TABLE ? "elements" : "pages";
        INVALID(reader, place, "%s size must be at most %" PRIu64 " %s%s, not %" PRIu64,
                extern_kind_name(kind), most, unit, most == 1 << 16 ? " (4GiB)" : "", largest);
    }
    if (!limits->has_maximum) {
        limits->maximum = most;
    }
    if (limits->minimum > limits->maximum) {
        INVALID(reader, place,
                "size minimum must not be greater than maximum: %" PRIu64 " is above %" PRIu64,
                limits->minimum, limits->maximum);
    }
}

static uint64_t highest_address(const Limits *limits) {
    return limits->is_64 ? UINT64_MAX : UINT32_MAX;
}

// Each of the next five reads the type of an import or definition and adds it to its index space.

static void declare_function(ModuleDecoder *decoder) {
    Function *function = MODULE_EXTEND(decoder, functions, function, 1);
    function->type = read_type_index(&decoder->reader, decoder->module, FORM_FUNCTION);
    function->first_export = NO_INDEX;
}

static void declare_table(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    if (decoder->module->table_count > 0) {
        require(decoder, reader->next, FEATURE_REFERENCE_TYPES, "a second table");
    }
    Table *table = MODULE_EXTEND(decoder, tables, table, 1);
    table->element_type = read_reference_type(reader, decoder->module);
    const uint8_t *place = reader->next;
    read_limits(decoder, &table->limits, LIMITS_HAS_MAXIMUM | LIMITS_64);
    bound_limits(reader, place, &table->limits, highest_address(&table->limits), EXTERN_TABLE);
}

static void declare_memory(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    if (decoder->module->memory_count > 0) {
        require(decoder, place, FEATURE_MULTI_MEMORY, "a second memory");
    }
    Memory *memory = MODULE_EXTEND(decoder, memories, memory, 1);
    uint8_t flags =
        read_limits(decoder, &memory->limits,
                    LIMITS_HAS_MAXIMUM | LIMITS_SHARED | LIMITS_64 | LIMITS_HAS_PAGE_SIZE);
    uint32_t page_log2 = flags & LIMITS_HAS_PAGE_SIZE ? read_u32(reader) : DEFAULT_PAGE_SIZE_LOG2;
    if (page_log2 != 0 && page_log2 != DEFAULT_PAGE_SIZE_LOG2) {
        RAISE_AT(reader, page_log2 > 64 ? ERROR_MALFORMED : ERROR_INVALID, place,
                 "invalid custom page size 2^%u: expected 1 or 65536", page_log2);
    }
    memory->page_size_log2 = (uint8_t)page_log2;
    memory->is_shared = flags & LIMITS_SHARED;

    // The pages may fill the address space, unless their number would then not fit an address.
    uint64_t most_pages = (highest_address(&memory->limits) >> page_log2) + (page_log2 != 0);
    bound_limits(reader, place, &memory->limits, most_pages, EXTERN_MEMORY);
    if (memory->is_shared && !memory->limits.has_maximum) {
        INVALID(reader, place, "shared memory must have maximum");
    }
}

static Global read_global_type(ModuleDecoder *decoder) {
    Global global = {.type = read_value_type(&decoder->reader, decoder->module)};
    global.is_mutable = read_mutability(&decoder->reader);
    return global;
}

static void declare_global(ModuleDecoder *decoder) {
    const uint8_t *place = decoder->reader.next;
    Global global = read_global_type(decoder);
    if (global.is_mutable) {
        require(decoder, place, FEATURE_MUTABLE_GLOBAL, "the import of a mutable global");
    }
    *MODULE_EXTEND(decoder, globals, global, 1) = global;
}

static void declare_tag(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    require(decoder, place, FEATURE_EXCEPTIONS, "a tag");
    if (read_byte(reader, "a tag") != 0) {
        MALFORMED(reader, place, "malformed tag attribute %u: expected 0", *place);
    }
    TypeIndex type = read_type_index(reader, decoder->module, FORM_FUNCTION);
    if (decoder->module->types[type].function.result_count != 0) {
        require(decoder, place, FEATURE_STACK_SWITCHING, "non-empty tag result type: it");
        decoder->tag_with_results = place;
    }
    *MODULE_EXTEND(decoder, tags, tag, 1) = (Tag){.type = type};
}

static void define_table(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    const uint8_t *place = reader->next;
    bool has_initializer = accept_byte(reader, TYPE_CODE_EMPTY);
    if (has_initializer && read_byte(reader, "a table") != 0) {
        MALFORMED(reader, place + 1, "malformed table: zero byte expected");
    }
    declare_table(decoder);
    Table *table = &decoder->module->tables[decoder->module->table_count - 1];
    if (has_initializer) {
        require(decoder, place, FEATURE_FUNCTION_REFERENCES, "a table's initializer");
        table->initializer = read_constant_expression(decoder, table->element_type);
    } else if (!type_has_default(table->element_type)) {
        INVALID(reader, place, "type mismatch: a table of %s needs an initializer",
                type_name(table->element_type).text);
    }
}

// The global is added last, so that its initializer cannot name it.
static void define_global(ModuleDecoder *decoder) {
    Global global = read_global_type(decoder);
    global.initializer = read_constant_expression(decoder, global.type);
    *MODULE_EXTEND(decoder, globals, global, 1) = global;
}

static const struct IndexSpace {
    const char *plural;
    uint32_t limit;
    void (*declare)(ModuleDecoder *decoder);
    void (*define)(ModuleDecoder *decoder);
} index_spaces[EXTERN_KIND_COUNT] = {
    [EXTERN_FUNCTION] = {"functions", MAX_FUNCTIONS, declare_function, declare_function},
    [EXTERN_TABLE] = {"tables", MAX_TABLES, declare_table, define_table},
    [EXTERN_MEMORY] = {"memories", MAX_MEMORIES, declare_memory, declare_memory},
    [EXTERN_GLOBAL] = {"globals", MAX_GLOBALS, declare_global, define_global},
    [EXTERN_TAG] = {"tags", MAX_TAGS, declare_tag, declare_tag},
};

void declare_module_item(ModuleDecoder *decoder, ExternKind kind) {
    index_spaces[kind].declare(decoder);
}

static uint32_t index_space_size(const Module *module, ExternKind kind) {
    const uint32_t sizes[EXTERN_KIND_COUNT] = {
        [EXTERN_FUNCTION] = module->function_count, [EXTERN_TABLE] = module->table_count,
        [EXTERN_MEMORY] = module->memory_count,     [EXTERN_GLOBAL] = module->global_count,
        [EXTERN_TAG] = module->tag_count,
    };
    return sizes[kind];
}

static void read_definitions(ModuleDecoder *decoder, ExternKind kind) {
    const struct IndexSpace *space = &index_spaces[kind];
    for (uint32_t left = read_count(&decoder->reader, space->limit, space->plural); left > 0;
         left--) {
        space->define(decoder);
    }
}

static ExternKind read_extern_kind(Reader *reader, const char *entry) {
    uint8_t kind = read_byte(reader, "a kind");
    if (kind >= EXTERN_KIND_COUNT) {
        MALFORMED(reader, reader->next - 1, "malformed %s kind %u: expected 0 to %u", entry, kind,
                  EXTERN_KIND_COUNT - 1);
    }
    return (ExternKind)kind;
}

static void read_import_section(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    Module *module = decoder->module;
    module->import_count = read_count(reader, MAX_IMPORTS, "imports");
    module->imports = ARENA_ARRAY(decoder->arena, Import, module->import_count);
    for (uint32_t index = 0; index < module->import_count; index++) {
        Import *import = &module->imports[index];
        import->module = read_name(reader);
        import->name = read_name(reader);
        import->kind = read_extern_kind(reader, "import");
        import->index = module->imported[import->kind]++;
        const struct IndexSpace *space = &index_spaces[import->kind];
        if (import->index == space->limit) {
            RAISE_AT(reader, ERROR_LIMIT, reader->next, "too many imported %s: the limit is %u",
                     space->plural, space->limit);
        }
        declare_module_item(decoder, import->kind);
    }
}

// By name, and then by index, so that every C library finds the same duplicate first.
static int compare_exports(const void *left, const void *right) {
    const Export *first = *(const Export *const *)left;
    const Export *second = *(const Export *const *)right;
    int order = name_compare(first->name, second->name);
    return order != 0 ? order : (first > second) - (first < second);
}

static void sort_exports(ModuleDecoder *decoder) {
    Module *module = decoder->module;
    uint32_t *order = ARENA_ARRAY(decoder->arena, uint32_t, module->export_count);
    const Export **sorted = ARENA_ARRAY(decoder->arena, const Export *, module->export_count);
    for (uint32_t index = 0; index < module->export_count; index++) {
        sorted[index] = &module->exports[index];
    }
    qsort((void *)sorted, module->export_count, sizeof(const Export *), compare_exports);
    for (uint32_t rank = 0; rank < module->export_count; rank++) {
        order[rank] = (uint32_t)(sorted[rank] - module->exports);
        if (rank > 0 && name_compare(sorted[rank - 1]->name, sorted[rank]->name) == 0) {
            INVALID(&decoder->reader, sorted[rank]->name.data,
                    "duplicate export name: export %u repeats export %u", order[rank],
                    order[rank - 1]);
        }
    }
    module->exports_by_name = order;
}

static void read_export_section(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    Module *module = decoder->module;
    module->export_count = read_count(reader, MAX_EXPORTS, "exports");
    module->exports = ARENA_ARRAY(decoder->arena, Export, module->export_count);
    for (uint32_t index = 0; index < module->export_count; index++) {
        Export *export = &module->exports[index];
        export->name = read_name(reader);
        export->kind = read_extern_kind(reader, "export");
        export->index = read_index(reader, index_space_size(module, export->kind),
                                   extern_kind_name(export->kind));
        if (export->kind == EXTERN_FUNCTION) {
            Function *function = &module->functions[export->index];
            function->is_referenced = true;
            function->first_export = MIN(function->first_export, index);
        } else if (export->kind == EXTERN_TABLE) {
            module->tables[export->index].is_exported = true;
        } else if (export->kind == EXTERN_GLOBAL && module->globals[export->index].is_mutable) {
            require(decoder, export->name.data, FEATURE_MUTABLE_GLOBAL,
                    "the export of a mutable global");
        }
    }
    sort_exports(decoder);
}

static void read_start_section(ModuleDecoder *decoder) {
    Module *module = decoder->module;
    const uint8_t *place = decoder->reader.next;
    module->start_function = read_index(&decoder->reader, module->function_count, "function");
    const FunctionType *type = module_function_type(module, module->start_function);
    if (type->parameter_count != 0 || type->result_count != 0) {
        INVALID(&decoder->reader, place, "start function must have no parameters or results");
    }
}

static void read_data_count_section(ModuleDecoder *decoder) {
    require(decoder, decoder->reader.next, FEATURE_BULK_MEMORY, "a data count section");
    decoder->declared_data_count = read_u32(&decoder->reader);
    decoder->module->has_data_count = true;
}

static void read_code_section(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    Module *module = decoder->module;
    module->code_offset = reader_offset(reader);
    decoder->body_count = read_count(reader, MAX_FUNCTIONS, "functions");
    for (uint32_t index = 0; index < decoder->body_count; index++) {
        uint32_t size = read_count(reader, MAX_FUNCTION_SIZE, "bytes in a function");
        uint32_t function = module->imported[EXTERN_FUNCTION] + index;
        if (function < module->function_count) {
            module->functions[function].body_offset = reader_offset(reader);
            module->functions[function].body_size = size;
        }
        reader->next += size;
    }
}

static void read_custom_section(ModuleDecoder *decoder) {
    Reader *reader = &decoder->reader;
    CustomSection *section = MODULE_EXTEND(decoder, custom_sections, custom_section, 1);
    section->name = read_name(reader);
    section->contents = (Bytes){reader->next, reader_remaining(reader)};
    reader->next = reader->end;
}

static const struct SectionKind {
    const char *name;
    void (*read)(ModuleDecoder *decoder); // null: it holds the definitions of `space`
    ExternKind space;
    uint8_t rank; // its place in a module
} section_kinds[SECTION_ID_COUNT] = {
    [SECTION_CUSTOM] = {"custom section", read_custom_section, .rank = 0},
    [SECTION_TYPE] = {"type section", read_type_section, .rank = 1},
    [SECTION_IMPORT] = {"import section", read_import_section, .rank = 2},
    [SECTION_FUNCTION] = {"function section", .space = EXTERN_FUNCTION, .rank = 3},
    [SECTION_TABLE] = {"table section", .space = EXTERN_TABLE, .rank = 4},
    [SECTION_MEMORY] = {"memory section", .space = EXTERN_MEMORY, .rank = 5},
    [SECTION_TAG] = {"tag section", .space = EXTERN_TAG, .rank = 6},
    [SECTION_GLOBAL] = {"global section", .space = EXTERN_GLOBAL, .rank = 7},
    [SECTION_EXPORT] = {"export section", read_export_section, .rank = 8},
    [SECTION_START] = {"start section", read_start_section, .rank = 9},
    [SECTION_ELEMENT] = {"element section", read_element_section, .rank = 10},
    [SECTION_DATA_COUNT] = {"data count section", read_data_count_section, .rank = 11},
    [SECTION_CODE] = {"code section", read_code_section, .rank = 12},
    [SECTION_DATA] = {"data section", read_data_section, .rank = 13},
};

static void read_sections(ModuleDecoder *decoder) {
    Reader *file = &decoder->file;
    const struct SectionKind *latest = &section_kinds[SECTION_CUSTOM];
    while (reader_remaining(file) > 0) {
        const uint8_t *place = file->next;
        uint8_t id = read_byte(file, "a section");
        if (id >= SECTION_ID_COUNT) {
            MALFORMED(file, place, "malformed section id %u: expected 0 to %u", id,
                      SECTION_ID_COUNT - 1);
        }
        const struct SectionKind *kind = &section_kinds[id];
        if (id != SECTION_CUSTOM) {
            if (kind->rank <= latest->rank) {
                MALFORMED(file, place,
                          "unexpected content after last section: the %s cannot follow the %s",
                          kind->name, latest->name);
            }
            latest = kind;
        }
        decoder->reader =
            reader_of(file->file, read_sized(file, "bytes in a section"), file->error);
        if (kind->read != NULL) {
            kind->read(decoder);
        } else {
            read_definitions(decoder, kind->space);
        }
        expect_end(&decoder->reader, kind->name);
    }
}

static void read_header(Reader *file) {
    const uint8_t *start = file->next;
    const char *foreign = describe_foreign_file(file->file);
    if (!is_wasm_binary(file->file)) {
        MALFORMED(file, start, "%s: this is %s%snot a WebAssembly module",
                  file->file.size < 4 ? "unexpected end" : "magic header not detected",
                  foreign != NULL ? foreign : "", foreign != NULL ? ", " : "");
    }
    file->next += 4;
    if (foreign != NULL) {
        MALFORMED(file, file->next, "unknown binary version: this is %s, not a core module",
                  foreign);
    }
    uint32_t version = 0;
    memcpy(&version, read_bytes(file, sizeof version, "a version"), sizeof version);
    if (version != BINARY_VERSION) {
        MALFORMED(file, start + 4, "unknown binary version %u: expected %u", version,
                  BINARY_VERSION);
    }
    if (file->file.size > MAX_MODULE_SIZE) {
        RAISE_AT(file, ERROR_LIMIT, start, "too many bytes in a module: %zu, and the limit is %u",
                 file->file.size, MAX_MODULE_SIZE);
    }
}

static void check_counts_agree(const ModuleDecoder *decoder) {
    const Reader *file = &decoder->file;
    const Module *module = decoder->module;
    uint32_t defined = module->function_count - module->imported[EXTERN_FUNCTION];
    if (defined != decoder->body_count) {
        MALFORMED(file, file->end, "function and code section have inconsistent lengths: %u and %u",
                  defined, decoder->body_count);
    }
    if (module->has_data_count && decoder->declared_data_count != module->data_count) {
        MALFORMED(file, file->end,
                  "data count and data section have inconsistent lengths: %u and %u",
                  decoder->declared_data_count, module->data_count);
    }
}

// Stack switching allows a tag with results, and the standard forbids it. So that the tests of both
// hold, it is refused only where nothing could use it.
static void check_tags_can_be_used(const ModuleDecoder *decoder) {
    if (decoder->tag_with_results != NULL && decoder->body_count == 0 &&
        decoder->module->export_count == 0) {
        INVALID(&decoder->file, decoder->tag_with_results,
                "non-empty tag result type, in a module that has neither code nor exports");
    }
}

void decode_sections(Arena *arena, Bytes bytes, FeatureSet disabled, Module *module) {
    if (bytes.size == 0) {
        bytes.data = (const uint8_t *)""; // offsets are differences of pointers, so not null
    }
    *module = (Module){.bytes = bytes, .start_function = NO_INDEX, .disabled_features = disabled};
    ModuleDecoder decoder = {
        .arena = arena, .module = module, .file = reader_of(bytes, bytes, arena->error)};
    read_header(&decoder.file);
    read_sections(&decoder);
    check_counts_agree(&decoder);
    check_tags_can_be_used(&decoder);
    apply_names(module);
    apply_shortcuts(module);
}
