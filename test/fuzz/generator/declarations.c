// Writes what the functions of a generated module work on: types, imports, memories, globals, tags
// and tables.
#include "test/fuzz/generator/grammar.h"

enum {
    SMALL_MEMORY_SIZE = 40000, // in one-byte pages; no multiple of a host's page
    ACTIVE_DATA_SIZE = 320,
    PASSIVE_DATA_SIZE = 32,
};

// Its first memory is its own, so a call that keeps the caller's base shows.
const char environment_module[] =
    "(module\n"
    "(memory $own 1) (memory $lent (export \"memory\") 1 3)\n"
    "(table $own 1 funcref) (table (export \"table\") 5 8 funcref)\n"
    "(global $i32 (export \"i32\") (mut i32) (i32.const 7))\n"
    "(global $i64 (export \"i64\") (mut i64) (i64.const -7))\n"
    "(global (export \"base\") i32 (i32.const 0))\n"
    "(func (export \"host\") (param i32 f64 i64) (result i64) (i64.const 0))\n"
    "(func $meddle (export \"meddle\") (param i32 i64) (result i64)\n"
    "  (i64.store $own (i32.const 0) (i64.add (i64.load $own (i32.const 0)) (local.get 1)))\n"
    "  (i64.store $lent (i32.and (local.get 0) (i32.const 12)) (local.get 1))\n"
    "  (global.set $i32 (i32.add (global.get $i32) (local.get 0)))\n"
    "  (global.set $i64 (local.get 1))\n"
    "  (drop (memory.grow $lent (i32.eqz (i32.and (local.get 0) (i32.const 7)))))\n"
    "  (i64.load $own (i32.const 0)))\n"
    "(func (export \"relay\") (param funcref) (result i64)\n"
    "  (table.set $own (i32.const 0) (local.get 0))\n"
    "  (call $meddle (i32.const 1) (call_indirect $own (result i64) (i32.const 0))))\n"
    "(func (export \"tail_relay\") (param funcref) (result i64)\n"
    "  (table.set $own (i32.const 0) (local.get 0))\n"
    "  (return_call_indirect $own (result i64) (i32.const 0))))\n";

// No local has these. They are for the element sizes that the kinds lack.
static const char other_types[] = "(type $shorts (array (mut i16)))\n"
                                  "(type $floats (array (mut f32)))\n"
                                  "(type $callees (array (mut funcref)))\n";

static void choose_kinds(Generator *generator, KindList *list, unsigned most) {
    list->count = roll(generator, roll(generator, 4) == 1 ? most + 1 : 4);
    for (unsigned index = 0; index < list->count; index++) {
        list->kinds[index] = choose_kind(generator, KIND_COUNT);
    }
}

void write_kinds(Generator *generator, const char *keyword, const KindList *list) {
    WRITE(generator, " (%s", keyword);
    for (unsigned index = 0; index < list->count; index++) {
        WRITE(generator, " %s", kind_infos[list->kinds[index]].type);
    }
    WRITE(generator, ")");
}

static void write_signature(Generator *generator, const Signature *signature) {
    WRITE(generator, " (func");
    write_kinds(generator, "param", &signature->parameters);
    write_kinds(generator, "result", &signature->results);
    WRITE(generator, ")");
}

static void write_types(Generator *generator) {
    if (has_features(generator, FEATURE_GC)) {
        const char *node = "(field (mut i32) (mut i8) (mut (ref null $node)))";
        const char *branch = "(field (mut i64) (mut f64) (mut i16) (mut anyref))";
        WRITE(generator,
              "(rec (type $node (sub (struct %s)))\n (type $branch (sub $node (struct %s %s))))\n"
              "(type $twig (sub final $branch (struct %s %s (field f32))))\n"
              "(type $bytes (array (mut i8)))\n(type $longs (array (mut i64)))\n"
              "(type $nodes (array (mut (ref null $node))))\n",
              node, node, branch, node, branch);
        WRITE(generator, "%s", other_types);
    }
    generator->signature_count = 1 + roll(generator, MOST_SIGNATURES);
    for (unsigned index = 0; index < generator->signature_count; index++) {
        Signature *signature = &generator->signatures[index];
        choose_kinds(generator, &signature->parameters, MOST_PARAMETERS);
        choose_kinds(generator, &signature->results, MOST_RESULTS);
        if (index > 0 && roll(generator, 2)) {
            signature->results = signature[-1].results; // so that one may tail-call the other
        }
        if (has_features(generator, FEATURE_GC)) {
            WRITE(generator, "(type $s%u (sub", index);
            write_signature(generator, signature);
            WRITE(generator, "))\n(type $sub%u (sub $s%u", index, index);
            write_signature(generator, signature);
            WRITE(generator, "))\n");
        } else {
            WRITE(generator, "(type $s%u", index);
            write_signature(generator, signature);
            WRITE(generator, ")\n");
        }
    }
}

static void write_data(Generator *generator, unsigned size) {
    static const char digits[] = "0123456789abcdef";
    WRITE(generator, " \"");
    uint32_t state = roll(generator, UINT16_MAX);
    for (unsigned index = 0; index < size; index++) {
        state = (state * 1664525) + 1013904223;
        char *escape = VECTOR_EXTEND(generator->text.arena, &generator->text.characters, 3);
        escape[0] = '\\';
        escape[1] = digits[state >> 28];
        escape[2] = digits[state >> 24 & 15];
    }
    WRITE(generator, "\")\n");
}

// One thing is imported under two names, so that they alias.
static void write_imports(Generator *generator) {
    if (has_features(generator, FEATURE_IMPORTS)) {
        WRITE(generator,
              "(func $host (import \"env\" \"host\") (param i32 f64 i64) (result i64))\n");
    }
    if (!has_features(generator, FEATURE_LINKING)) {
        return;
    }
    WRITE(generator,
          "(func $meddle (import \"env\" \"meddle\") (param i32 i64) (result i64))\n"
          "(func $relay (import \"env\" \"relay\") (param funcref) (result i64))\n"
          "(func $tail_relay (import \"env\" \"tail_relay\") (param funcref) (result i64))\n"
          "(table $spare (import \"env\" \"table\") 5 funcref)\n"
          "(global $zero (import \"env\" \"base\") i32)\n");
    for (unsigned index = 0; index < GLOBALS_OF_EACH_KIND; index++) {
        WRITE(generator, "(global $g_i32_%u (import \"env\" \"i32\") (mut i32))\n", index);
        WRITE(generator, "(global $g_i64_%u (import \"env\" \"i64\") (mut i64))\n", index);
    }
}

static void write_own_memory(Generator *generator, GeneratedMemory *memory) {
    memory->is_64 = has_features(generator, FEATURE_MEMORY64) && roll(generator, 2);
    bool is_shared = has_features(generator, FEATURE_ATOMICS) && roll(generator, 2);
    unsigned pages = 1;
    unsigned growth = roll(generator, 3);
    if (has_features(generator, FEATURE_LARGE_MEMORIES)) {
        pages = WASM_PAGE_SIZE + memory->is_64;
        growth *= memory->is_64;
    } else if (has_features(generator, FEATURE_PAGE_SIZES) && roll(generator, 2)) {
        memory->has_small_pages = true;
        pages = SMALL_MEMORY_SIZE;
    }
    memory->size = (uint64_t)pages * (memory->has_small_pages ? 1 : WASM_PAGE_SIZE);
    WRITE(generator, "%s %u %u%s%s", memory->is_64 ? " i64" : "", pages, pages + growth,
          is_shared ? " shared" : "", memory->has_small_pages ? " (pagesize 1)" : "");
}

static void write_memories(Generator *generator) {
    generator->memory_count =
        1 + roll(generator, has_features(generator, FEATURE_MULTI_MEMORY) ? MOST_MEMORIES : 1);
    unsigned imported =
        has_features(generator, FEATURE_LINKING) ? roll(generator, MOST_MEMORIES) : 0;
    for (unsigned index = 0; index < generator->memory_count; index++) {
        WRITE(generator, "(memory $m%u", index);
        if (index < imported) {
            generator->memories[index].size = WASM_PAGE_SIZE;
            WRITE(generator, " (import \"env\" \"memory\") %u", roll(generator, 2));
        } else {
            write_own_memory(generator, &generator->memories[index]);
        }
        WRITE(generator, ")\n");
    }
    for (unsigned index = 0; index < generator->memory_count; index++) {
        expand(generator, (Context){.memory = index},
               "(data (memory {memory}) {to_address}({t}.const 0)");
        write_data(generator, ACTIVE_DATA_SIZE);
    }
    WRITE(generator, "(data $passive");
    write_data(generator, PASSIVE_DATA_SIZE);
}

static void write_globals_and_tags(Generator *generator) {
    bool throws = generator->features & (FEATURE_EXCEPTIONS | FEATURE_LEGACY_EXCEPTIONS);
    WRITE(generator, "(global $hash (mut i64) (i64.const 0))\n"
                     "(global $calls (mut i32) (i32.const 0))\n"
                     "(global $unknown_i32 (mut i32) (i32.const 0))\n"
                     "(global $unknown_i64 (mut i64) (i64.const 0))\n");
    FOR_EACH_KIND(generator, kind) {
        Context context = {.kind = kind};
        bool is_imported = kind <= KIND_I64 && has_features(generator, FEATURE_LINKING);
        for (unsigned index = 0; index < GLOBALS_OF_EACH_KIND && !is_imported; index++) {
            WRITE(generator, "(global $g_%s_%u", kind_infos[kind].name, index);
            expand(generator, context, " (mut {t}) {initializer})\n");
        }
        if (kind <= KIND_V128) {
            expand(generator, context, "(global $fixed_{kind} {t} {initializer})\n");
        }
        if (throws) {
            expand(generator, context, "(tag $tag_{kind} (param {t}))\n");
        }
    }
    if (throws) {
        WRITE(generator, "(tag $tag_pair (param i64 f64))\n");
    }
}

// $functions never changes, and has an empty element at its end.
static void write_tables(Generator *generator) {
    bool is_linked = has_features(generator, FEATURE_LINKING);
    WRITE(generator, "(table $functions %u funcref)\n(elem (table $functions) (%s) func",
          generator->function_count + 1, is_linked ? "global.get $zero" : "i32.const 0");
    for (unsigned index = 0; index < generator->function_count; index++) {
        WRITE(generator, " $f%u", index);
    }
    WRITE(generator, ")\n%s(elem $elements funcref (ref.func $f0) (ref.null func))\n",
          is_linked ? "" : "(table $spare 5 8 funcref)\n");
    if (has_features(generator, FEATURE_GC)) {
        WRITE(generator, "(table $objects 8 12 anyref)\n");
    }
    if (has_features(generator, FEATURE_GC | FEATURE_MEMORY64)) {
        WRITE(generator, "(table $wide i64 8 anyref)\n");
    }
}

// Runs a continuation of that signature to its end, and answers each time that it pauses. After an
// exception the count of drivers may be too high, and a pause may then trap.
static void write_driver(Generator *generator, unsigned index) {
    const Signature *signature = &generator->signatures[index];
    WRITE(generator, "(type $k%u (cont $s%u))\n(type $answer%u (func (param i64)", index, index,
          index);
    write_kinds(generator, "result", &signature->results);
    WRITE(generator, ")) (type $paused%u (cont $answer%u))\n(type $ready%u (func", index, index,
          index);
    write_kinds(generator, "result", &signature->results);
    WRITE(generator, ")) (type $k_ready%u (cont $ready%u))\n(func $drive%u", index, index, index);
    write_kinds(generator, "param", &signature->parameters);
    WRITE(generator, " (param (ref $k%u))", index);
    write_kinds(generator, "result", &signature->results);
    WRITE(generator, "\n  (global.set $drivers (i32.add (global.get $drivers) (i32.const 1)))"
                     "\n  (block $end");
    write_kinds(generator, "result", &signature->results);
    WRITE(generator, " (block $first (result i64 (ref $paused%u))\n   ", index);
    for (unsigned local = 0; local <= signature->parameters.count; local++) {
        WRITE(generator, " (local.get %u)", local);
    }
    bool binds = roll(generator, 2) == 1;
    if (binds) {
        WRITE(generator, " (cont.bind $k%u $k_ready%u)", index, index);
    }
    WRITE(generator, " (resume $k%s%u (on $pause $first)) (br $end))", binds ? "_ready" : "",
          index);
    WRITE(generator, "\n   (loop $next (param i64 (ref $paused%u))", index);
    write_kinds(generator, "result", &signature->results);
    WRITE(
        generator,
        " (global.set $hash (i64.add (i64.rotl (global.get $hash) (i64.const 5)) (i64.const 1)))");
    bool throws = has_features(generator, FEATURE_EXCEPTIONS) && roll(generator, 4) == 1;
    WRITE(generator, " (resume%s $paused%u%s (on $pause $next))))", throws ? "_throw" : "", index,
          throws ? " $tag_i64" : "");
    WRITE(generator, "\n  (global.set $drivers (i32.sub (global.get $drivers) (i32.const 1))))\n");
}

static void write_continuations(Generator *generator) {
    WRITE(generator, "(global $drivers (mut i32) (i32.const 0))\n"
                     "(tag $pause (param i64) (result i64))\n");
    FOR_EACH_KIND(generator, kind) {
        expand(generator, (Context){.kind = kind}, "{continuation_declarations}");
    }
    for (unsigned index = 0; index < generator->signature_count; index++) {
        write_driver(generator, index);
    }
}

void write_declarations(Generator *generator) {
    write_types(generator);
    generator->function_count = 1 + roll(generator, 1 + roll(generator, MOST_FUNCTIONS));
    for (unsigned index = 0; index < generator->function_count; index++) {
        generator->signature_of[index] = roll(generator, generator->signature_count);
    }
    write_imports(generator);
    write_memories(generator);
    write_globals_and_tags(generator);
    write_tables(generator);
    if (has_features(generator, FEATURE_STACK_SWITCHING)) {
        write_continuations(generator);
    }
}
