// Joins the finished sections into a module, with custom sections where their annotations ask.
//
// A place is a number: the start of the module, then before and after each section in order, then
// the end.

#include "decode/text/translator.h"

static const struct {
    const char *keyword;
    SectionId id;
} section_order[] = {
    {"type", SECTION_TYPE},     {"import", SECTION_IMPORT},        {"func", SECTION_FUNCTION},
    {"table", SECTION_TABLE},   {"memory", SECTION_MEMORY},        {"tag", SECTION_TAG},
    {"global", SECTION_GLOBAL}, {"export", SECTION_EXPORT},        {"start", SECTION_START},
    {"elem", SECTION_ELEMENT},  {"datacount", SECTION_DATA_COUNT}, {"code", SECTION_CODE},
    {"data", SECTION_DATA},
};

enum {
    PLACE_FIRST = 0,
    PLACE_LAST = 2 * COUNT_OF(section_order) + 1,
};

static uint32_t place_of(uint32_t rank, bool is_after) {
    return 2 * rank + 1 + is_after;
}

static uint32_t need_place(Parser *parser) {
    bool is_after = take_form(parser, "after");
    if (!is_after && !take_form(parser, "before")) {
        unexpected_token(parser, "\"(before\" or \"(after\"");
    }
    if (take_keyword(parser, is_after ? "last" : "first")) {
        return is_after ? PLACE_LAST : PLACE_FIRST;
    }
    for (uint32_t rank = 0; rank < COUNT_OF(section_order); rank++) {
        if (take_keyword(parser, section_order[rank].keyword)) {
            return place_of(rank, is_after);
        }
    }
    unexpected_token(parser, "the name of a section");
}

void read_custom_annotation(Translator *translator) {
    Parser *parser = &translator->parser;
    CustomAnnotation custom = {.name = need_name(parser), .place = PLACE_LAST};
    if (at_token(parser, TOKEN_OPEN)) {
        custom.place = need_place(parser);
        need_close(parser);
    }
    custom.contents = take_strings(parser);
    VECTOR_PUSH(parser->arena, &translator->customs, custom);
}

static void put_custom_section(Output *output, Name name, Bytes contents) {
    put_byte(output, SECTION_CUSTOM);
    uint32_t start = output->bytes.count;
    put_sized(output, name);
    put_bytes(output, contents);
    insert_size(output, start);
}

static void put_annotated_sections(const Translator *translator, Output *output, uint32_t place) {
    for (uint32_t index = 0; index < translator->customs.count; index++) {
        const CustomAnnotation *custom = &translator->customs.items[index];
        if (custom->place == place) {
            put_custom_section(output, custom->name, custom->contents);
        }
    }
}

// A section that the source spells out with @custom wins over the one derived from it.
static void put_derived_section(const Translator *translator, Output *output, const char *name,
                                const Output *contents) {
    for (uint32_t index = 0; index < translator->customs.count; index++) {
        if (name_equals(translator->customs.items[index].name, name)) {
            return;
        }
    }
    if (contents->bytes.count != 0) {
        put_custom_section(output, name_from_string(name), output_from(contents, 0));
    }
}

static void put_section(const Translator *translator, Output *output, SectionId id) {
    const Section *section = &translator->sections[id];
    if (section->count == 0) {
        return;
    }
    put_byte(output, id);
    uint32_t start = output->bytes.count;
    if (id != SECTION_START && id != SECTION_DATA_COUNT) {
        put_unsigned(output, section->count);
    }
    put_output(output, &section->contents);
    insert_size(output, start);
}

WatModule assemble_sections(Translator *translator) {
    if (translator->needs_data_count) {
        Section *section = &translator->sections[SECTION_DATA_COUNT];
        section->count = 1;
        put_unsigned(&section->contents, translator->sections[SECTION_DATA].count);
    }
    if (translator->hints.count != 0) {
        insert_unsigned(&translator->hints.contents, 0, translator->hints.count);
    }
    Output output = {.arena = translator->parser.arena};
    put_byte(&output, 0);
    put_bytes(&output, name_from_string("asm"));
    put_little_endian(&output, BINARY_VERSION, 32);
    put_annotated_sections(translator, &output, PLACE_FIRST);
    for (uint32_t rank = 0; rank < COUNT_OF(section_order); rank++) {
        put_annotated_sections(translator, &output, place_of(rank, false));
        if (section_order[rank].id == SECTION_CODE) {
            put_derived_section(translator, &output, BRANCH_HINT_SECTION,
                                &translator->hints.contents);
        }
        put_section(translator, &output, section_order[rank].id);
        put_annotated_sections(translator, &output, place_of(rank, true));
    }
    Output names = build_name_section(translator);
    put_derived_section(translator, &output, "name", &names);
    put_annotated_sections(translator, &output, PLACE_LAST);
    return (WatModule){output_from(&output, 0), output.mappings.items, output.mappings.count};
}
