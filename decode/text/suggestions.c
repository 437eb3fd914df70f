// What the writer of an unknown mnemonic or `$name` may have meant.

#include "decode/text/translator.h"
#include "wasm/support/spelling.h"

// Pieces of the mnemonics of earlier drafts, each followed by the piece that has taken its place.
// clang-format off
static const char renamings[] =
    "get_local\0"           "local.get\0"
    "set_local\0"           "local.set\0"
    "tee_local\0"           "local.tee\0"
    "get_global\0"          "global.get\0"
    "set_global\0"          "global.set\0"
    "current_memory\0"      "memory.size\0"
    "grow_memory\0"         "memory.grow\0"
    "atomic.\0"             "memory.atomic.\0"
    "i32.atomic.wait\0"     "memory.atomic.wait32\0"
    "i64.atomic.wait\0"     "memory.atomic.wait64\0"
    "v8x16.load_\0"         "v128.load8_\0"
    "v16x8.load_\0"         "v128.load16_\0"
    "v32x4.load_\0"         "v128.load32_\0"
    "v64x2.load_\0"         "v128.load64_\0"
    "i16x8.load\0"          "v128.load\0"
    "i32x4.load\0"          "v128.load\0"
    "i64x2.load\0"          "v128.load\0"
    "i8x16.any\0"           "v128.any\0"
    "i16x8.any\0"           "v128.any\0"
    "i32x4.any\0"           "v128.any\0"
    "v8x16\0"               "i8x16\0"
    "widen\0"               "extend\0"
    "saturate\0"            "sat\0"
    "i31.new\0"             "ref.i31\0"
    "extern.internalize\0"  "any.convert_extern\0"
    "extern.externalize\0"  "extern.convert_any\0";
// clang-format on

static bool is_mnemonic(const Translator *translator, const char *text) {
    return hash_map_get(translator->mnemonics, 0, name_from_string(text)) != NOT_IN_MAP;
}

// A sign used to come earlier, and an operand's type after a slash: i32.trunc_s:sat/f32 is now
// i32.trunc_sat_f32_s, and i32.atomic.rmw8_u.add is i32.atomic.rmw8.add_u.
static const char *with_sign_last(Arena *arena, const char *old) {
    Text text = {.arena = arena};
    const char *sign = "";
    for (; *old != '\0'; old++) {
        if (old[0] == '_' && (old[1] == 's' || old[1] == 'u') && strspn(old + 2, "/:.") > 0) {
            sign = *++old == 's' ? "_s" : "_u";
        } else {
            text_print(&text, "%c", *old == '/' || *old == ':' ? '_' : *old);
        }
    }
    text_print(&text, "%s", sign);
    return text_string(&text);
}

// Null unless it is the name of an earlier draft.
static const char *new_name_of(const Translator *translator, const char *old) {
    Arena *arena = translator->parser.arena;
    const char *name = with_sign_last(arena, old);
    for (const char *row = renamings; *row != '\0' && !is_mnemonic(translator, name);) {
        const char *piece = strstr(old, row);
        size_t size = strlen(row);
        const char *replacement = row + size + 1;
        row = replacement + strlen(replacement) + 1;
        if (piece != NULL) {
            Text text = {.arena = arena};
            text_print(&text, "%.*s%s%s", (int)(piece - old), old, replacement, piece + size);
            name = text_string(&text);
        }
    }
    return is_mnemonic(translator, name) ? name : NULL;
}

// A name that would need quotes is not offered, so the text is safe to print.
static void offer(Suggestion *suggestion, Name name) {
    for (size_t index = 0; index < MIN(name.size, LONGEST_COMPARED_NAME); index++) {
        if (name.data[index] <= ' ' || name.data[index] > '~') {
            return;
        }
    }
    suggestion_offer(suggestion, name);
}

static const char *ask(const Translator *translator, const char *sigil, Name name) {
    Text text = {.arena = translator->parser.arena};
    if (name.size == 0) {
        return "";
    }
    text_print(&text, "; did you mean %s%.*s?", sigil, (int)name.size, (const char *)name.data);
    return text_string(&text);
}

const char *suggest_mnemonic(const Translator *translator, const char *spelling) {
    const char *new_name = new_name_of(translator, spelling);
    if (new_name != NULL) {
        Text text = {.arena = translator->parser.arena};
        text_print(&text, "; it is now called %s", new_name);
        return text_string(&text);
    }
    Suggestion suggestion = {.wanted = name_from_string(spelling)};
    for (Opcode opcode = OPCODE_INVALID + 1; opcode < OPCODE_COUNT; opcode++) {
        offer(&suggestion, name_from_string(opcode_info(opcode)->mnemonic));
    }
    return ask(translator, "", suggestion.best);
}

const char *suggest_name(const Translator *translator, Space space, uint32_t owner, Name name) {
    Suggestion suggestion = {.wanted = name};
    if (space == SPACE_LABEL) {
        for (uint32_t index = 0; index < translator->labels.count; index++) {
            offer(&suggestion, translator->labels.items[index].name);
        }
        return ask(translator, "$", suggestion.best);
    }
    for (uint32_t index = 0; index < translator->names[space].count; index++) {
        const NameEntry *entry = &translator->names[space].items[index];
        // The name may be that of an annotation, by which nothing can be referred to.
        if (entry->owner == owner &&
            hash_map_get(&translator->symbols, scope_of(space, owner), entry->name) != NOT_IN_MAP) {
            offer(&suggestion, entry->name);
        }
    }
    return ask(translator, "$", suggestion.best);
}
