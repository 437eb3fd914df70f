// Canonical definitions: lift, lower and the built-ins.

#include "decode/component/text/translator.h"

// What may follow the name of a definition. Those that it has come in this order.
enum {
    HAS_CORE_FUNCTION = 1 << 0,
    HAS_FUNCTION = 1 << 1,
    HAS_TYPE = 1 << 2,
    HAS_RESULT = 1 << 3,
    HAS_SLOT = 1 << 4,
    HAS_TABLE = 1 << 5,
    HAS_ASYNC = 1 << 6,
    HAS_CANCELLABLE = 1 << 7,
    HAS_MEMORY = 1 << 8,
    HAS_OPTIONS = 1 << 9,
};

static const uint16_t operands_of[CANON_KIND_COUNT] = {
    [CANON_LIFT] = HAS_CORE_FUNCTION | HAS_OPTIONS,
    [CANON_LOWER] = HAS_FUNCTION | HAS_OPTIONS,
    [CANON_RESOURCE_NEW] = HAS_TYPE,
    [CANON_RESOURCE_DROP] = HAS_TYPE,
    [CANON_RESOURCE_REP] = HAS_TYPE,
    [CANON_SUBTASK_CANCEL] = HAS_ASYNC,
    [CANON_TASK_RETURN] = HAS_RESULT | HAS_OPTIONS,
    [CANON_CONTEXT_GET] = HAS_SLOT,
    [CANON_CONTEXT_SET] = HAS_SLOT,
    [CANON_STREAM_NEW] = HAS_TYPE,
    [CANON_STREAM_READ] = HAS_TYPE | HAS_OPTIONS,
    [CANON_STREAM_WRITE] = HAS_TYPE | HAS_OPTIONS,
    [CANON_STREAM_CANCEL_READ] = HAS_TYPE | HAS_ASYNC,
    [CANON_STREAM_CANCEL_WRITE] = HAS_TYPE | HAS_ASYNC,
    [CANON_STREAM_DROP_READABLE] = HAS_TYPE,
    [CANON_STREAM_DROP_WRITABLE] = HAS_TYPE,
    [CANON_FUTURE_NEW] = HAS_TYPE,
    [CANON_FUTURE_READ] = HAS_TYPE | HAS_OPTIONS,
    [CANON_FUTURE_WRITE] = HAS_TYPE | HAS_OPTIONS,
    [CANON_FUTURE_CANCEL_READ] = HAS_TYPE | HAS_ASYNC,
    [CANON_FUTURE_CANCEL_WRITE] = HAS_TYPE | HAS_ASYNC,
    [CANON_FUTURE_DROP_READABLE] = HAS_TYPE,
    [CANON_FUTURE_DROP_WRITABLE] = HAS_TYPE,
    [CANON_ERROR_CONTEXT_NEW] = HAS_OPTIONS,
    [CANON_ERROR_CONTEXT_MESSAGE] = HAS_OPTIONS,
    [CANON_WAITABLE_SET_WAIT] = HAS_CANCELLABLE | HAS_MEMORY,
    [CANON_WAITABLE_SET_POLL] = HAS_CANCELLABLE | HAS_MEMORY,
    [CANON_THREAD_NEW_INDIRECT] = HAS_TABLE,
    [CANON_THREAD_YIELD] = HAS_CANCELLABLE,
    [CANON_THREAD_SUSPEND] = HAS_CANCELLABLE,
    [CANON_THREAD_SUSPEND_THEN_RESUME] = HAS_CANCELLABLE,
    [CANON_THREAD_YIELD_THEN_RESUME] = HAS_CANCELLABLE,
    [CANON_THREAD_SUSPEND_THEN_PROMOTE] = HAS_CANCELLABLE,
    [CANON_THREAD_YIELD_THEN_PROMOTE] = HAS_CANCELLABLE,
};

static CanonKind need_kind(Parser *parser) {
    static const struct {
        const char *keyword;
        CanonKind kind;
    } kinds[] = {
#define X(name, code, text) {text, CANON_##name},
        CANONICAL_FUNCTIONS(X)
#undef X
    };
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (take_keyword(parser, kinds[index].keyword)) {
            return kinds[index].kind;
        }
    }
    Bytes word = atom_text(parser, 0);
    if (name_equals(word, "thread.spawn-ref") || name_equals(word, "thread.spawn-indirect") ||
        name_equals(word, "thread.available-parallelism")) {
        refuse_feature(parser, "the built-ins of shared-everything threads");
    }
    unexpected_token(parser, "lift, lower or a canonical built-in");
}

// The inside of `(memory ...)` or the like. Earlier drafts wrote a path there with no form of its
// own, and tools still do.
static void translate_option_index(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    put_unsigned(&translator->pending, is_index_at(parser, 0) ? need_path(translator, sort)
                                                              : need_reference(translator, sort));
    need_close(parser);
}

static bool take_option(ComponentTranslator *translator) {
    // In the order of their codes.
    static const struct {
        const char *keyword;
        Sort sort; // of its index, or SORT_COUNT if it is just a keyword
    } options[] = {
        {"string-encoding=utf8", SORT_COUNT},
        {"string-encoding=utf16", SORT_COUNT},
        {"string-encoding=latin1+utf16", SORT_COUNT},
        {"memory", SORT_CORE_MEMORY},
        {"realloc", SORT_CORE_FUNCTION},
        {"post-return", SORT_CORE_FUNCTION},
        {"async", SORT_COUNT},
        {"callback", SORT_CORE_FUNCTION},
    };
    Parser *parser = &translator->parser;
    for (size_t code = 0; code < COUNT_OF(options); code++) {
        bool has_index = options[code].sort != SORT_COUNT;
        if ((has_index ? take_form : take_keyword)(parser, options[code].keyword)) {
            put_byte(&translator->pending, (uint8_t)code);
            if (has_index) {
                translate_option_index(translator, options[code].sort);
            }
            return true;
        }
    }
    return false;
}

static void translate_operands(ComponentTranslator *translator, unsigned operands) {
    Parser *parser = &translator->parser;
    Output *output = &translator->pending;
    if ((operands & (HAS_CORE_FUNCTION | HAS_FUNCTION)) != 0) {
        Sort sort = (operands & HAS_FUNCTION) != 0 ? SORT_FUNCTION : SORT_CORE_FUNCTION;
        put_byte(output, 0);
        put_unsigned(output, need_reference(translator, sort));
    }
    if ((operands & HAS_TYPE) != 0) {
        put_unsigned(output, need_reference(translator, SORT_TYPE));
    }
    if ((operands & HAS_RESULT) != 0) {
        translate_result(translator);
    }
    if ((operands & HAS_SLOT) != 0) {
        translate_core_value_type(translator);
        put_unsigned(output, need_unsigned(parser, 32));
    }
    if ((operands & HAS_TABLE) != 0) {
        put_unsigned(output, need_reference(translator, SORT_CORE_TYPE));
        put_unsigned(output, need_reference(translator, SORT_CORE_TABLE));
    }
    if ((operands & (HAS_ASYNC | HAS_CANCELLABLE)) != 0) {
        put_byte(output,
                 take_keyword(parser, (operands & HAS_ASYNC) != 0 ? "async" : "cancellable"));
    }
    if ((operands & HAS_MEMORY) != 0) {
        need_form(parser, "memory");
        translate_option_index(translator, SORT_CORE_MEMORY);
    }
    if ((operands & HAS_OPTIONS) != 0) {
        uint32_t start = output->bytes.count;
        uint32_t count = 0;
        while (take_option(translator)) {
            count++;
        }
        insert_unsigned(output, start, count);
    }
}

// All but the type of a lifted function. Gives the sort of what it defines.
static Sort translate_canon(ComponentTranslator *translator) {
    CanonKind kind = need_kind(&translator->parser);
    put_byte(&translator->pending, kind);
    translate_operands(translator, operands_of[kind]);
    return kind == CANON_LIFT ? SORT_FUNCTION : SORT_CORE_FUNCTION;
}

void read_canon(ComponentTranslator *translator) {
    Parser *parser = &translator->parser;
    Mark start = begin_definition(translator);
    Sort sort = translate_canon(translator);
    if (sort == SORT_FUNCTION) {
        need_form(parser, "func");
    } else if (!at_form(parser, "core") || !take_sort(parser, sort)) {
        unexpected_token(parser, "\"(core func\"");
    }
    Identifier label = take_label(parser);
    if (sort == SORT_FUNCTION) {
        put_unsigned(&translator->pending, need_type_of(translator, sort));
    }
    need_close(parser);
    bind_label(translator, sort, label, end_entry(translator, start, PART_CANON, sort));
}

uint32_t define_canon(ComponentTranslator *translator, Sort sort) {
    Parser *parser = &translator->parser;
    uint32_t type = sort == SORT_FUNCTION ? need_type_of(translator, sort) : 0;
    need_form(parser, "canon");
    if (name_equals(atom_text(parser, 0), "lift") != (sort == SORT_FUNCTION)) {
        unexpected_token(parser, sort == SORT_FUNCTION ? "lift" : "lower or a canonical built-in");
    }
    Mark start = begin_definition(translator);
    translate_canon(translator);
    if (sort == SORT_FUNCTION) {
        put_unsigned(&translator->pending, type);
    }
    need_close(parser);
    return end_entry(translator, start, PART_CANON, sort);
}
