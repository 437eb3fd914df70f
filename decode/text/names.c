// Binds `$names` to indices, resolves them, and writes the name section.

#include "decode/text/translator.h"

static const char *const space_names[SPACE_COUNT] = {
    [SPACE_MODULE] = "module", [SPACE_FUNCTION] = "function", [SPACE_LOCAL] = "local",
    [SPACE_LABEL] = "label",   [SPACE_TYPE] = "type",         [SPACE_TABLE] = "table",
    [SPACE_MEMORY] = "memory", [SPACE_GLOBAL] = "global",     [SPACE_ELEMENT] = "elem segment",
    [SPACE_FIELD] = "field",   [SPACE_DATA] = "data segment", [SPACE_TAG] = "tag",
};

Identifier take_names(Translator *translator, Space space, uint32_t owner, uint32_t index) {
    Parser *parser = &translator->parser;
    Identifier identifier = take_identifier(parser);
    Name name = identifier.name;
    if (take_token(parser, TOKEN_AT_NAME)) {
        name = need_name(parser);
        need_close(parser);
        if (at_token(parser, TOKEN_AT_NAME)) {
            PARSE_ERROR(parser, next_offset(parser), "@name annotation: multiple %s names",
                        space_names[space]);
        }
    }
    if (name.size != 0 && owner != NO_INDEX) {
        VECTOR_PUSH(parser->arena, &translator->names[space], (NameEntry){name, owner, index});
    }
    return identifier;
}

bool bind_names(Translator *translator, Space space, uint32_t owner, uint32_t index) {
    Identifier identifier = take_names(translator, space, owner, index);
    if (identifier.name.size == 0) {
        return false;
    }
    if (hash_map_set(&translator->symbols, scope_of(space, owner), identifier.name, index) !=
        NOT_IN_MAP) {
        PARSE_ERROR(&translator->parser, identifier.offset, "duplicate %s %s", space_names[space],
                    spelling_at(&translator->parser, identifier.offset));
    }
    return true;
}

void skip_names(Parser *parser) {
    take_token(parser, TOKEN_ID);
    if (at_token(parser, TOKEN_AT_NAME)) {
        skip_item(parser);
    }
}

bool is_index_at(const Parser *parser, uint32_t ahead) {
    return peek_token(parser, ahead)->kind == TOKEN_ID || is_unsigned_at(parser, ahead);
}

uint32_t need_owned_index(Translator *translator, Space space, uint32_t owner) {
    Parser *parser = &translator->parser;
    if (!is_index_at(parser, 0)) {
        Text expected = {.arena = parser->arena};
        text_print(&expected, "the index or $name of the %s", space_names[space]);
        unexpected_token(parser, text_string(&expected));
    }
    Identifier identifier = take_identifier(parser);
    if (identifier.name.size == 0) {
        return (uint32_t)need_unsigned(parser, 32);
    }
    uint32_t value = hash_map_get(&translator->symbols, scope_of(space, owner), identifier.name);
    if (value == NOT_IN_MAP) {
        PARSE_ERROR(parser, identifier.offset, "unknown %s %s%s", space_names[space],
                    spelling_at(parser, identifier.offset),
                    suggest_name(translator, space, owner, identifier.name));
    }
    // A label's symbol holds its place in the stack, and its index counts from the top.
    return space == SPACE_LABEL ? translator->labels.count - 1 - value : value;
}

uint32_t need_index(Translator *translator, Space space) {
    return need_owned_index(translator, space, space == SPACE_LOCAL ? translator->function : 0);
}

void push_label(Translator *translator, Name name) {
    TextLabel label = {name, NOT_IN_MAP};
    if (name.size != 0) {
        label.shadowed =
            hash_map_set(&translator->symbols, SPACE_LABEL, name, translator->labels.count);
    }
    VECTOR_PUSH(translator->parser.arena, &translator->labels, label);
}

void pop_label(Translator *translator) {
    TextLabel label = VECTOR_POP(&translator->labels);
    if (label.name.size != 0) {
        hash_map_set(&translator->symbols, SPACE_LABEL, label.name, label.shadowed);
    }
}

static void put_name_map(Output *output, const NameEntry *entries, uint32_t count) {
    put_unsigned(output, count);
    for (uint32_t index = 0; index < count; index++) {
        put_unsigned(output, entries[index].index);
        put_sized(output, entries[index].name);
    }
}

static void put_name_maps_by_owner(Output *output, const NameEntry *entries, uint32_t count) {
    uint32_t offset = output->bytes.count;
    uint32_t owner_count = 0;
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].owner == entries[start].owner) {
            end++;
        }
        put_unsigned(output, entries[start].owner);
        put_name_map(output, entries + start, end - start);
        owner_count++;
    }
    insert_unsigned(output, offset, owner_count);
}

Output build_name_section(const Translator *translator) {
    Output output = {.arena = translator->parser.arena};
    for (Space space = 0; space < SPACE_COUNT; space++) {
        const NameEntry *entries = translator->names[space].items;
        uint32_t count = translator->names[space].count;
        if (count == 0) {
            continue;
        }
        put_byte(&output, space);
        uint32_t start = output.bytes.count;
        if (space == SPACE_MODULE) {
            put_sized(&output, entries->name);
        } else if (space == SPACE_LOCAL || space == SPACE_LABEL || space == SPACE_FIELD) {
            put_name_maps_by_owner(&output, entries, count);
        } else {
            put_name_map(&output, entries, count);
        }
        insert_size(&output, start);
    }
    return output;
}
