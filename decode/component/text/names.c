// Sorts, `$names`, references to definitions, and the aliases that are written or implied.

#include "decode/component/text/translator.h"

static const struct {
    const char *keyword;
    uint8_t code;
} sorts[SORT_COUNT] = {
    [SORT_CORE_FUNCTION] = {"func", 0x00},  [SORT_CORE_TABLE] = {"table", 0x01},
    [SORT_CORE_MEMORY] = {"memory", 0x02},  [SORT_CORE_GLOBAL] = {"global", 0x03},
    [SORT_CORE_TAG] = {"tag", 0x04},        [SORT_CORE_TYPE] = {"type", 0x10},
    [SORT_CORE_MODULE] = {"module", 0x11},  [SORT_CORE_INSTANCE] = {"instance", 0x12},
    [SORT_FUNCTION] = {"func", 0x01},       [SORT_TYPE] = {"type", 0x03},
    [SORT_COMPONENT] = {"component", 0x04}, [SORT_INSTANCE] = {"instance", 0x05},
};

enum {
    CORE_SORT_PREFIX = 0x00,
    TARGET_EXPORT = 0x00,
    TARGET_CORE_EXPORT = 0x01,
    TARGET_OUTER = 0x02,
    TARGET_OUTER_IN_MODULE = 0x01,
};

static bool is_core(Sort sort) {
    return sort < SORT_FUNCTION;
}

static const char *core_word(Sort sort) {
    return is_core(sort) ? "core " : "";
}

void refuse_feature(const Parser *parser, const char *what) {
    error_raise_at(parser->arena->error, ERROR_UNSUPPORTED, next_offset(parser),
                   "%s are not supported", what);
}

Sort need_sort(Parser *parser, bool in_core) {
    if (take_token(parser, TOKEN_OPEN)) {
        bool wants_core = take_keyword(parser, "core") || in_core;
        for (Sort sort = 0; sort < SORT_COUNT; sort++) {
            if (is_core(sort) == wants_core && take_keyword(parser, sorts[sort].keyword)) {
                return sort;
            }
        }
        if (!wants_core && name_equals(atom_text(parser, 0), "value")) {
            refuse_feature(parser, "value definitions");
        }
    }
    unexpected_token(parser, "a sort such as func, type or instance");
}

// Where only a core sort can stand, earlier drafts left out `core`, and tools still print that.
bool take_sort(Parser *parser, Sort sort) {
    if (is_core(sort) && at_form(parser, "core") &&
        name_equals(atom_text(parser, 2), sorts[sort].keyword)) {
        parser->cursor += 3;
        return true;
    }
    return take_form(parser, sorts[sort].keyword);
}

void put_sort(Output *output, Sort sort, bool in_core) {
    if (is_core(sort) && !in_core) {
        put_byte(output, CORE_SORT_PREFIX);
    }
    put_byte(output, sorts[sort].code);
}

// ---- Names --------------------------------------------------------------------------------------

static uint64_t symbols_of(const Scope *scope, Sort sort) {
    return (uint64_t)scope->number << 32 | sort;
}

Identifier take_label(Parser *parser) {
    Identifier label = take_identifier(parser);
    if (take_token(parser, TOKEN_AT_NAME)) {
        need_name(parser);
        need_close(parser);
    }
    return label;
}

void bind_label(ComponentTranslator *translator, Sort sort, Identifier label, uint32_t index) {
    uint64_t symbols = symbols_of(translator->scope, sort);
    if (label.name.size != 0 &&
        hash_map_set(&translator->symbols, symbols, label.name, index) != NOT_IN_MAP) {
        PARSE_ERROR(&translator->parser, label.offset, "duplicate %s%s %s", core_word(sort),
                    sorts[sort].keyword, spelling_at(&translator->parser, label.offset));
    }
}

void move_label(ComponentTranslator *translator, Sort sort, Identifier label, uint32_t index) {
    hash_map_set(&translator->symbols, symbols_of(translator->scope, sort), label.name, index);
}

static uint32_t find_label(const ComponentTranslator *translator, const Scope *scope, Sort sort,
                           Name name) {
    return hash_map_get(&translator->symbols, symbols_of(scope, sort), name);
}

static _Noreturn void unknown_label(const Parser *parser, Sort sort, Identifier label) {
    PARSE_ERROR(parser, label.offset, "unknown %s%s %s", core_word(sort), sorts[sort].keyword,
                spelling_at(parser, label.offset));
}

// Gives an absent identifier if the index is a number.
static Identifier need_index_token(Parser *parser, Sort sort, uint32_t *number) {
    if (!is_index_at(parser, 0)) {
        Text expected = {.arena = parser->arena};
        text_print(&expected, "the index or $name of the %s%s", core_word(sort),
                   sorts[sort].keyword);
        unexpected_token(parser, text_string(&expected));
    }
    Identifier label = take_identifier(parser);
    *number = label.name.size == 0 ? (uint32_t)need_unsigned(parser, 32) : 0;
    return label;
}

// ---- Aliases ------------------------------------------------------------------------------------

static Mark begin_alias(ComponentTranslator *translator, Sort sort, uint8_t target,
                        uint32_t offset) {
    Mark start = begin_definition(translator);
    VECTOR_LAST(&translator->pending.mappings).text_offset = offset;
    bool in_module = translator->scope->kind == IN_MODULE_TYPE;
    if (in_module && (sort != SORT_CORE_TYPE || target != TARGET_OUTER)) {
        PARSE_ERROR(&translator->parser, offset, "a module type can only alias an outer type");
    }
    put_sort(&translator->pending, sort, in_module);
    put_byte(&translator->pending, in_module ? TARGET_OUTER_IN_MODULE : target);
    return start;
}

static uint32_t define_outer_alias(ComponentTranslator *translator, Sort sort, uint32_t depth,
                                   uint32_t index, uint32_t offset) {
    Mark start = begin_alias(translator, sort, TARGET_OUTER, offset);
    put_unsigned(&translator->pending, depth);
    put_unsigned(&translator->pending, index);
    if (sort == SORT_CORE_TYPE) {
        note_outer_core_type(translator, depth, index);
    }
    return end_entry(translator, start, PART_ALIAS, sort);
}

// Reads the name of the export.
static uint32_t define_export_alias(ComponentTranslator *translator, Sort sort, bool of_core,
                                    uint32_t instance) {
    Mark start = begin_alias(translator, sort, of_core ? TARGET_CORE_EXPORT : TARGET_EXPORT,
                             next_offset(&translator->parser));
    put_unsigned(&translator->pending, instance);
    put_sized(&translator->pending, need_name(&translator->parser));
    return end_entry(translator, start, PART_ALIAS, sort);
}

static bool may_be_outer(Sort sort) {
    return sort == SORT_CORE_MODULE || sort == SORT_CORE_TYPE || sort == SORT_TYPE ||
           sort == SORT_COMPONENT;
}

uint32_t need_plain_index(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    uint32_t index;
    Identifier label = need_index_token(parser, sort, &index);
    if (label.name.size == 0) {
        return index;
    }
    uint32_t depth = 0;
    const Scope *scope = translator->scope;
    for (; (index = find_label(translator, scope, sort, label.name)) == NOT_IN_MAP; depth++) {
        scope = scope->outer;
        if (scope == NULL) {
            unknown_label(parser, sort, label);
        }
    }
    if (depth == 0) {
        return index;
    }
    if (!may_be_outer(sort)) {
        PARSE_ERROR(parser, label.offset, "outer item `%s` is not a module, type, or component",
                    spelling_at(parser, label.offset) + 1);
    }
    // One for each use, as other tools make them, since later indices count on that.
    return define_outer_alias(translator, sort, depth, index, label.offset);
}

uint32_t need_path(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    if (!is_index_at(parser, 0) || peek_token(parser, 1)->kind != TOKEN_STRING) {
        return need_plain_index(translator, sort);
    }
    bool of_core = sort <= SORT_CORE_TAG || sort == SORT_CORE_INSTANCE;
    Sort instance_sort = of_core ? SORT_CORE_INSTANCE : SORT_INSTANCE;
    uint32_t index = need_plain_index(translator, instance_sort);
    while (at_token(parser, TOKEN_STRING)) {
        bool is_last = peek_token(parser, 1)->kind != TOKEN_STRING;
        index = define_export_alias(translator, is_last ? sort : instance_sort, of_core, index);
    }
    return index;
}

uint32_t need_reference(ComponentTranslator *translator, Sort sort) {
    if (!take_sort(&translator->parser, sort)) {
        return need_plain_index(translator, sort);
    }
    uint32_t index = need_path(translator, sort);
    need_close(&translator->parser);
    return index;
}

Sort translate_sorted_index(ComponentTranslator *translator, bool in_core) {
    Sort sort = need_sort(&translator->parser, in_core);
    put_sort(&translator->pending, sort, in_core);
    put_unsigned(&translator->pending, need_path(translator, sort));
    need_close(&translator->parser);
    return sort;
}

// What follows `outer`. A number that is out of range is left to the validator.
static uint32_t read_outer_alias(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    uint32_t depth;
    Identifier owner = need_index_token(parser, SORT_COMPONENT, &depth);
    const Scope *scope = translator->scope;
    if (owner.name.size != 0) {
        for (; scope != NULL && name_compare(scope->name, owner.name) != 0; depth++) {
            scope = scope->outer;
        }
        if (scope == NULL) {
            PARSE_ERROR(parser, owner.offset, "unknown outer component %s",
                        spelling_at(parser, owner.offset));
        }
    } else {
        for (uint32_t level = 0; scope != NULL && level < depth; level++) {
            scope = scope->outer;
        }
    }
    uint32_t index;
    Identifier label = need_index_token(parser, sort, &index);
    if (label.name.size != 0) {
        index = scope != NULL ? find_label(translator, scope, sort, label.name) : NOT_IN_MAP;
        if (index == NOT_IN_MAP) {
            unknown_label(parser, sort, label);
        }
    }
    if (!may_be_outer(sort)) {
        PARSE_ERROR(parser, label.offset, "an outer alias must be of a module, type, or component");
    }
    return define_outer_alias(translator, sort, depth, index, owner.offset);
}

uint32_t define_alias(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    if (take_keyword(parser, "outer")) {
        return read_outer_alias(translator, sort);
    }
    bool of_core = take_keyword(parser, "core");
    if (!take_keyword(parser, "export")) {
        unexpected_token(parser, "\"export\", \"core export\" or \"outer\"");
    }
    uint32_t instance = need_plain_index(translator, of_core ? SORT_CORE_INSTANCE : SORT_INSTANCE);
    return define_export_alias(translator, sort, of_core, instance);
}

// The sort comes last in the text, and is needed first.
void read_alias(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    Parser ahead = *parser;
    while (!at_token(&ahead, TOKEN_OPEN) && !at_token(&ahead, TOKEN_CLOSE)) {
        skip_item(&ahead);
    }
    uint32_t sort_token = ahead.cursor;
    Sort sort = need_sort(&ahead, translator->scope->kind == IN_MODULE_TYPE);
    uint32_t index = define_alias(translator, sort);
    if (parser->cursor != sort_token) {
        unexpected_token(parser, "the sort of the alias");
    }
    *parser = ahead;
    bind_label(translator, sort, take_label(parser), index);
    need_close(parser);
}
