// The grammar of generated code, and the state of its expansion.
//
// A template is text in which each pair of braces is replaced:
//
//   {name}    by a rule of that symbol, one of built_ins.c, or an expression of the named type
//   {a|b|c}   by one of the words
//   {3..9}    by a number in that range
//   {=...}    as above, but by the same text each time in one template; {=name'} is a second one
//
// Expansion has a current type and a current memory. Nested templates inherit both.
#pragma once

#include "test/fuzz/generator/generator.h"

typedef enum Kind {
    KIND_I32,
    KIND_I64,
    KIND_F32,
    KIND_F64,
    KIND_V128,
    KIND_NODE, // a struct; this and the next three are almost never null
    KIND_BYTES,
    KIND_LONGS,
    KIND_NODES,
    KIND_ANY,
    KIND_COUNT,
    KIND_VOID = KIND_COUNT,
} Kind;

typedef struct KindInfo {
    const char *name;
    const char *type;
    unsigned feature;
} KindInfo;

extern const KindInfo kind_infos[KIND_COUNT];

typedef struct Rule {
    unsigned kinds;    // a bit for each current type that it suits
    unsigned features; // that it needs
    unsigned weight;
    const char *text;
} Rule;

typedef struct Symbol {
    const char *name;
    const Rule *rules;
    size_t rule_count;
} Symbol;

const Symbol *find_symbol(const char *name);

enum {
    WASM_PAGE_SIZE = 65536,
    MOST_MEMORIES = 3,
    MOST_SIGNATURES = 5,
    MOST_FUNCTIONS = 8,
    MOST_PARAMETERS = 24,
    MOST_RESULTS = 12,
    MOST_LABELS = 64,
    MOST_COUNTERS = 2, // counted loops in one another
    MOST_STATES = 16,
    GLOBALS_OF_EACH_KIND = 2,
};

typedef struct KindList {
    Kind kinds[MOST_PARAMETERS];
    unsigned count;
} KindList;

typedef struct Signature {
    KindList parameters;
    KindList results;
} Signature;

typedef struct GeneratedMemory {
    bool is_64;
    bool has_small_pages;
    uint64_t size; // in bytes, at the start
} GeneratedMemory;

typedef struct OpenLabel {
    unsigned number;
    Kind kind;
} OpenLabel;

// A loop around a br_table on a local, which is how Go writes `goto`.
typedef struct Dispatch {
    unsigned label;
    const char *local;
    unsigned arm_of[MOST_STATES]; // past the last for a way out of the loop
    unsigned state_count;
    unsigned arm; // being written
} Dispatch;

typedef struct Generator {
    Text text;
    Choices choices;
    unsigned features;
    uint32_t bias; // decides which rules this module favours

    GeneratedMemory memories[MOST_MEMORIES];
    unsigned memory_count;
    Signature signatures[MOST_SIGNATURES];
    unsigned signature_count;
    unsigned signature_of[MOST_FUNCTIONS];
    unsigned function_count;

    // The function being written.
    unsigned function;
    bool is_leaf;
    unsigned local_counts[KIND_COUNT];
    OpenLabel labels[MOST_LABELS];
    unsigned label_count;
    const Dispatch *dispatch; // the innermost, or null
    unsigned counter_count;
    unsigned names; // of labels, so far
    int budget;     // of expressions and statements
} Generator;

typedef struct Context {
    Kind kind;
    unsigned memory;
    unsigned depth;
    unsigned subject; // the local that {subject} names
} Context;

static inline bool has_features(const Generator *generator, unsigned features) {
    return (features & ~generator->features) == 0;
}

#define FOR_EACH_KIND(generator, kind)             \
    for (Kind kind = 0; kind < KIND_COUNT; kind++) \
        if (has_features(generator, kind_infos[kind].feature))

static inline const Signature *signature_of(const Generator *generator, unsigned function) {
    return &generator->signatures[generator->signature_of[function]];
}

// ---- expand.c

// A number below `count`.
unsigned roll(Generator *generator, unsigned count);
// One that the module's features allow, among the first `count`.
Kind choose_kind(Generator *generator, unsigned count);

void expand(Generator *generator, Context context, const char *template);
void write_expression(Generator *generator, Context context, Kind kind);
void write_statements(Generator *generator, Context *context);

// ---- built_ins.c

typedef struct BuiltIn {
    const char *name;
    void (*run)(Generator *generator, Context *context);
} BuiltIn;

const BuiltIn *find_built_in(const char *name);

// ---- declarations.c: all that comes before the functions.

void write_declarations(Generator *generator);
void write_kinds(Generator *generator, const char *keyword, const KindList *list);

// ---- opcodes.c: an instruction from the opcode table that gives the current type.

void write_opcode(Generator *generator, Context *context);
void write_access(Generator *generator, Context *context);

#define WRITE(generator, ...) text_print(&(generator)->text, __VA_ARGS__)
