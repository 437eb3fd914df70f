// Functions, tables, memories, globals and tags, with their imports and exports.

#include "decode/text/translator.h"
#include "wasm/limits.h"

typedef struct DefinitionKind {
    const char *keyword;
    Space space;
    SectionId section;
} DefinitionKind;

static const DefinitionKind kinds[EXTERN_KIND_COUNT] = {
    [EXTERN_FUNCTION] = {"func", SPACE_FUNCTION, SECTION_FUNCTION},
    [EXTERN_TABLE] = {"table", SPACE_TABLE, SECTION_TABLE},
    [EXTERN_MEMORY] = {"memory", SPACE_MEMORY, SECTION_MEMORY},
    [EXTERN_GLOBAL] = {"global", SPACE_GLOBAL, SECTION_GLOBAL},
    [EXTERN_TAG] = {"tag", SPACE_TAG, SECTION_TAG},
};

typedef struct WrittenLimits {
    uint8_t flags;
    uint8_t page_size_log2;
    uint64_t minimum;
    uint64_t maximum;
} WrittenLimits;

Output *begin_entry(Translator *translator, SectionId section, uint32_t text_offset) {
    translator->sections[section].count++;
    translator->out = &translator->sections[section].contents;
    put_origin(translator->out, text_offset);
    return translator->out;
}

ExternKind peek_extern_kind(const Parser *parser) {
    ExternKind kind = 0;
    while (kind < EXTERN_KIND_COUNT && !at_form(parser, kinds[kind].keyword)) {
        kind++;
    }
    return kind;
}

static ExternKind need_extern_kind(Parser *parser) {
    ExternKind kind = peek_extern_kind(parser);
    if (kind == EXTERN_KIND_COUNT) {
        unexpected_token(parser, "a func, table, memory, global or tag");
    }
    need_form(parser, kinds[kind].keyword);
    return kind;
}

Space space_of(ExternKind kind) {
    return kinds[kind].space;
}

static WrittenLimits take_address_type(Parser *parser) {
    bool is_64 = !take_keyword(parser, "i32") && take_keyword(parser, "i64");
    return (WrittenLimits){.flags = is_64 ? LIMITS_64 : 0,
                           .page_size_log2 = DEFAULT_PAGE_SIZE_LOG2};
}

static void read_bounds(Parser *parser, WrittenLimits *limits) {
    limits->minimum = need_unsigned(parser, 64);
    if (is_unsigned_at(parser, 0)) {
        limits->flags |= LIMITS_HAS_MAXIMUM;
        limits->maximum = need_unsigned(parser, 64);
    }
}

static void set_exact_size(WrittenLimits *limits, uint64_t size) {
    limits->flags |= LIMITS_HAS_MAXIMUM;
    limits->minimum = size;
    limits->maximum = size;
}

static void take_page_size(Parser *parser, WrittenLimits *limits) {
    if (!take_form(parser, "pagesize")) {
        return;
    }
    uint32_t offset = next_offset(parser);
    uint64_t size = need_unsigned(parser, 64);
    if (!is_power_of_two(size)) {
        PARSE_ERROR(parser, offset, "invalid custom page size: expected a power of two");
    }
    limits->flags |= LIMITS_HAS_PAGE_SIZE;
    limits->page_size_log2 = (uint8_t)__builtin_ctzll(size);
    need_close(parser);
}

static void put_limits(Output *output, const WrittenLimits *limits) {
    put_byte(output, limits->flags);
    put_unsigned(output, limits->minimum);
    if ((limits->flags & LIMITS_HAS_MAXIMUM) != 0) {
        put_unsigned(output, limits->maximum);
    }
    if ((limits->flags & LIMITS_HAS_PAGE_SIZE) != 0) {
        put_unsigned(output, limits->page_size_log2);
    }
}

static void translate_table(Translator *translator, uint32_t index, bool is_import) {
    Parser *parser = &translator->parser;
    Output *output = translator->out;
    WrittenLimits limits = take_address_type(parser);
    ReferenceType type;
    bool has_initializer = false;
    if (!is_import && take_reference_type(translator, &type)) {
        bool is_64 = (limits.flags & LIMITS_64) != 0;
        set_exact_size(&limits, translate_inline_elements(translator, index, is_64, type));
    } else {
        read_bounds(parser, &limits);
        type = need_reference_type(translator);
        has_initializer = !is_import && !at_token(parser, TOKEN_CLOSE);
    }
    if (has_initializer) {
        put_byte(output, TYPE_CODE_EMPTY);
        put_byte(output, 0);
    }
    put_reference_type(output, type);
    put_limits(output, &limits);
    if (has_initializer) {
        translate_expression(translator);
    }
}

static void translate_memory(Translator *translator, uint32_t index, bool is_import) {
    Parser *parser = &translator->parser;
    Output *output = translator->out;
    WrittenLimits limits = take_address_type(parser);
    if (!is_import && at_token(parser, TOKEN_OPEN)) {
        take_page_size(parser, &limits);
        uint64_t size = translate_inline_data(translator, index, (limits.flags & LIMITS_64) != 0);
        uint64_t page_size = (uint64_t)1 << limits.page_size_log2;
        set_exact_size(&limits, align_up(size, page_size) / page_size);
    } else {
        read_bounds(parser, &limits);
        limits.flags |= take_keyword(parser, "shared") ? LIMITS_SHARED : 0;
        take_page_size(parser, &limits);
    }
    put_limits(output, &limits);
}

// The size of the value type that `types` starts with.
static size_t first_type_size(Bytes types) {
    enum {
        LEB_CONTINUES = 0x80
    };
    size_t size = 1;
    if (types.data[0] == TYPE_CODE_REF || types.data[0] == TYPE_CODE_REF_NULL) {
        while (types.data[size++] >= LEB_CONTINUES) {
        }
    }
    return size;
}

// The binary format declares locals in runs of one type.
static void translate_locals(Translator *translator, uint32_t parameter_count) {
    translator->value_types.bytes.count = 0;
    read_value_types(translator, &translator->value_types, "local", PARAMETERS_ARE_LOCALS,
                     parameter_count);
    Bytes rest = output_from(&translator->value_types, 0);
    uint32_t start = translator->out->bytes.count;
    uint32_t run_count = 0;
    for (; rest.size != 0; run_count++) {
        Bytes type = {rest.data, first_type_size(rest)};
        uint32_t length = 0;
        for (; rest.size >= type.size && memcmp(rest.data, type.data, type.size) == 0; length++) {
            rest = (Bytes){rest.data + type.size, rest.size - type.size};
        }
        put_unsigned(translator->out, length);
        put_bytes(translator->out, type);
    }
    insert_unsigned(translator->out, start, run_count);
}

static void finish_function_hints(Translator *translator) {
    Section *own = &translator->function_hints;
    if (own->count != 0) {
        translator->hints.count++;
        put_unsigned(&translator->hints.contents, translator->function);
        put_unsigned(&translator->hints.contents, own->count);
        put_output(&translator->hints.contents, &own->contents);
        own->count = 0;
        own->contents.bytes.count = 0;
    }
}

static void translate_function(Translator *translator, uint32_t index, bool is_import) {
    translator->function = index;
    TypeUse type = need_type_use(translator, PARAMETERS_ARE_LOCALS);
    put_unsigned(translator->out, type.index);
    if (!is_import) {
        Output *output = begin_entry(translator, SECTION_CODE, next_offset(&translator->parser));
        translator->body_start = output->bytes.count;
        translator->next_index[SPACE_LABEL] = 0;
        translate_locals(translator, type.parameter_count);
        translate_expression(translator);
        insert_size(output, translator->body_start);
        finish_function_hints(translator);
    }
    translator->function = NO_INDEX;
}

// The type of an import, or the type and the contents of a definition.
static void translate_description(Translator *translator, ExternKind kind, uint32_t index,
                                  bool is_import) {
    switch (kind) {
    case EXTERN_FUNCTION:
        translate_function(translator, index, is_import);
        break;
    case EXTERN_TABLE:
        translate_table(translator, index, is_import);
        break;
    case EXTERN_MEMORY:
        translate_memory(translator, index, is_import);
        break;
    case EXTERN_GLOBAL:
        translate_global_type(translator);
        if (!is_import) {
            translate_expression(translator);
        }
        break;
    default:
        put_byte(translator->out, 0); // the only attribute: an exception
        put_unsigned(translator->out, need_type_use(translator, PARAMETERS_IGNORE_NAMES).index);
        break;
    }
}

static void begin_import(Translator *translator) {
    Parser *parser = &translator->parser;
    for (ExternKind kind = 0; kind < EXTERN_KIND_COUNT; kind++) {
        if (translator->sections[kinds[kind].section].count != 0) {
            PARSE_ERROR(parser, next_offset(parser), "import after %s definition",
                        extern_kind_name(kind));
        }
    }
    Output *output = begin_entry(translator, SECTION_IMPORT, next_offset(parser));
    put_sized(output, need_name(parser));
    put_sized(output, need_name(parser));
}

static void begin_export(Translator *translator) {
    Output *output = begin_entry(translator, SECTION_EXPORT, next_offset(&translator->parser));
    put_sized(output, need_name(&translator->parser));
}

void translate_definition_field(Translator *translator, ExternKind kind) {
    Parser *parser = &translator->parser;
    uint32_t index = translator->next_index[space_of(kind)]++;
    skip_names(parser);
    while (take_form(parser, "export")) {
        begin_export(translator);
        put_byte(translator->out, kind);
        put_unsigned(translator->out, index);
        need_close(parser);
    }
    bool is_import = take_form(parser, "import");
    if (is_import) {
        begin_import(translator);
        put_byte(translator->out, kind);
        need_close(parser);
    } else {
        begin_entry(translator, kinds[kind].section, next_offset(parser));
    }
    translate_description(translator, kind, index, is_import);
}

void translate_extern_type(Translator *translator) {
    Parser *parser = &translator->parser;
    ExternKind kind = need_extern_kind(parser);
    put_byte(translator->out, kind);
    skip_names(parser);
    translate_description(translator, kind, translator->next_index[space_of(kind)]++, true);
    need_close(parser);
}

void translate_import_field(Translator *translator) {
    begin_import(translator);
    translate_extern_type(translator);
}

void translate_export_field(Translator *translator) {
    begin_export(translator);
    ExternKind kind = need_extern_kind(&translator->parser);
    put_byte(translator->out, kind);
    put_unsigned(translator->out, need_index(translator, space_of(kind)));
    need_close(&translator->parser);
}

void translate_start_field(Translator *translator) {
    Parser *parser = &translator->parser;
    if (translator->sections[SECTION_START].count != 0) {
        PARSE_ERROR(parser, next_offset(parser), "multiple start sections");
    }
    Output *output = begin_entry(translator, SECTION_START, next_offset(parser));
    put_unsigned(output, need_index(translator, SPACE_FUNCTION));
}
