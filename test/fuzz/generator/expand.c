// Makes the random choices, and expands templates.
#include <stdlib.h>

#include "test/fuzz/generator/grammar.h"

enum {
    DEEPEST_NESTING = 9,
    LONGEST_PLACEHOLDER = 128,
    MOST_REPEATS = 6, // distinct {=...} in one template
    FAVOURED_WEIGHT = 6,
};

unsigned roll(Generator *generator, unsigned count) {
    Choices *choices = &generator->choices;
    if (choices->bytes.size > 0) {
        size_t size = MIN(count > UINT8_MAX ? 2U : 1U, choices->bytes.size);
        unsigned value = 0;
        memcpy(&value, choices->bytes.data, size);
        choices->bytes = (Bytes){choices->bytes.data + size, choices->bytes.size - size};
        return value % count;
    }
    if (choices->seed == 0) {
        return 0;
    }
    choices->seed += 0x9e3779b97f4a7c15U; // SplitMix64
    uint64_t mixed = (choices->seed ^ choices->seed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return (unsigned)((mixed ^ mixed >> 31) % count);
}

Kind choose_kind(Generator *generator, unsigned count) {
    Kind kind = roll(generator, count);
    bool is_allowed = has_features(generator, kind_infos[kind].feature);
    return is_allowed && roll(generator, 4) > 0 ? kind : roll(generator, 2);
}

// Each module favours one rule in eight, so that rare ones also meet themselves.
static unsigned rule_weight(const Generator *generator, const Symbol *symbol, size_t index,
                            Kind kind) {
    const Rule *rule = &symbol->rules[index];
    if (!(rule->kinds >> kind & 1) || !has_features(generator, rule->features)) {
        return 0;
    }
    bool is_favoured = (uint32_t)((generator->bias + index) * generator->bias) >> 29 == 1;
    return rule->weight * (is_favoured && rule->weight > 1 ? FAVOURED_WEIGHT : 1);
}

// NOLINTBEGIN(misc-no-recursion): DEEPEST_NESTING bounds it

static void expand_symbol(Generator *generator, Context context, const Symbol *symbol) {
    unsigned total = 0;
    for (size_t index = 0; index < symbol->rule_count; index++) {
        total += rule_weight(generator, symbol, index, context.kind);
    }
    unsigned left = roll(generator, total);
    size_t index = 0;
    while (left >= rule_weight(generator, symbol, index, context.kind)) {
        left -= rule_weight(generator, symbol, index++, context.kind);
    }
    expand(generator, context, symbol->rules[index].text);
}

// Moves the context one level down. False if nothing more may be nested there.
static bool descend(Generator *generator, Context *context, Kind kind) {
    context->kind = kind;
    context->memory = roll(generator, generator->memory_count);
    context->depth += 1 + roll(generator, 2);
    return context->depth < DEEPEST_NESTING && generator->budget-- > 0;
}

void write_expression(Generator *generator, Context context, Kind kind) {
    if (kind != KIND_VOID) {
        bool has_room = descend(generator, &context, kind);
        expand(generator, context, has_room ? "{expression}" : "{leaf}");
    }
}

void write_statements(Generator *generator, Context *context) {
    for (unsigned left = 1 + roll(generator, 3); left > 0; left--) {
        Context inner = *context;
        if (descend(generator, &inner, KIND_VOID)) {
            WRITE(generator, "\n%*s", (int)inner.depth + 2, "");
            expand(generator, inner, "{statement}");
        }
    }
}

static void write_one_word(Generator *generator, const char *words) {
    unsigned count = 1;
    for (const char *next = words; *next != '\0'; next++) {
        count += *next == '|';
    }
    for (unsigned skipped = roll(generator, count); skipped > 0; skipped--) {
        words += strcspn(words, "|") + 1;
    }
    WRITE(generator, "%.*s", (int)strcspn(words, "|"), words);
}

static void expand_placeholder(Generator *generator, Context *context, const char *name) {
    if (strchr(name, '|') != NULL) {
        write_one_word(generator, name);
        return;
    }
    const char *dots = strstr(name, "..");
    if (dots != NULL) {
        unsigned low = (unsigned)strtoul(name, NULL, 10);
        unsigned high = (unsigned)strtoul(dots + 2, NULL, 10);
        WRITE(generator, "%u", low + roll(generator, high - low + 1));
        return;
    }
    const BuiltIn *built_in = find_built_in(name);
    if (built_in != NULL) {
        built_in->run(generator, context);
        return;
    }
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        if (strcmp(kind_infos[kind].name, name) == 0) {
            write_expression(generator, *context, kind);
            return;
        }
    }
    const Symbol *symbol = find_symbol(name);
    if (symbol == NULL) {
        error_raise(generator->text.arena->error, ERROR_INTERNAL, "the grammar has no {%s}", name);
    }
    expand_symbol(generator, *context, symbol);
}

// The text that a {=...} gave the first time.
typedef struct Repeat {
    const char *placeholder;
    uint32_t start;
    uint32_t size;
} Repeat;

static bool write_repeat(Generator *generator, const Repeat *repeats, unsigned count,
                         const char *placeholder, size_t size) {
    for (unsigned index = 0; index < count; index++) {
        const Repeat *repeat = &repeats[index];
        if (strncmp(repeat->placeholder, placeholder, size) == 0) {
            char *copy =
                VECTOR_EXTEND(generator->text.arena, &generator->text.characters, repeat->size);
            memcpy(copy, generator->text.characters.items + repeat->start, repeat->size);
            return true;
        }
    }
    return false;
}

void expand(Generator *generator, Context context, const char *template) {
    Repeat repeats[MOST_REPEATS];
    unsigned repeat_count = 0;
    unsigned label_count = generator->label_count;
    while (*template != '\0') {
        size_t size = *template == '{' ? strcspn(template, "}") + 1 : strcspn(template, "{");
        if (*template != '{') {
            memcpy(VECTOR_EXTEND(generator->text.arena, &generator->text.characters, size),
                   template, size);
        } else if (!write_repeat(generator, repeats, repeat_count, template, size)) {
            bool is_repeated = template[1] == '=';
            const char *inside = template + 1 + is_repeated;
            char name[LONGEST_PLACEHOLDER] = {0};
            memcpy(name, inside, MIN(strcspn(inside, "'}"), sizeof name - 1));
            uint32_t start = generator->text.characters.count;
            expand_placeholder(generator, &context, name);
            if (is_repeated) {
                repeats[repeat_count++] =
                    (Repeat){template, start, generator->text.characters.count - start};
            }
        }
        template += size;
    }
    generator->label_count = label_count;
}

// NOLINTEND(misc-no-recursion)
