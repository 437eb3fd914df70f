// Writes the functions of a generated module, and the exports that drive them.
//
// A function that calls pays from a global allowance on entry, and a loop from a local one. A leaf
// pays nothing, so it can be inlined and needs no frame.
#include <inttypes.h>

#include "test/fuzz/generator/grammar.h"

enum {
    CALLS_PER_EXPORT = 24,
    PROBES = 3,
    NAMES_PER_EXPORT = 4, // a call costs far less than compiling, and may take other paths
    // One module in so many has a function that spends the compiler's work budgets.
    HUGE_FUNCTION_ODDS = 2000,
    HUGE_FUNCTION_SIZE = 20000,
    HUGE_FUNCTION_LOCALS = 400,
    // One module in so many has enough code for a second thread to compile ahead: over 16 KiB.
    BALLAST_ODDS = 4,
    BALLAST_CONSTANTS = 1700, // of ten bytes each, with the drop
};

// Declares locals until each kind has a random number up to `most`, and at least one. Those after
// the `parameter_counts` get first values.
static void write_locals(Generator *generator, unsigned most) {
    unsigned first[KIND_COUNT];
    memcpy(first, generator->local_counts, sizeof first);
    WRITE(generator, "\n  (local $turns i32) (local $f32 f32) (local $f64 f64)%s",
          has_features(generator, FEATURE_SIMD) ? " (local $v128 v128)" : "");
    WRITE(generator, " (local $state i32) (local $base_i32 i32) (local $base_i64 i64)");
    WRITE(generator, " (local $x0 i64) (local $x1 i64) (local $y0 i64) (local $y1 i64)"
                     " (local $low i64) (local $cross i64) (local $middle i64)");
    for (unsigned index = 0; index < MOST_COUNTERS; index++) {
        WRITE(generator, " (local $count_i32_%u i32) (local $count_i64_%u i64)", index, index);
    }
    FOR_EACH_KIND(generator, kind) {
        unsigned wanted = 1 + roll(generator, kind <= KIND_V128 ? most : MIN(most, 3));
        for (unsigned *count = &generator->local_counts[kind]; *count < wanted; ++*count) {
            WRITE(generator, " (local $%s_%u %s)", kind_infos[kind].name, *count,
                  kind_infos[kind].type);
        }
    }
    FOR_EACH_KIND(generator, kind) {
        for (unsigned index = first[kind]; index < generator->local_counts[kind]; index++) {
            if (kind > KIND_V128 || roll(generator, 5) > 0) {
                WRITE(generator, "\n  (local.set $%s_%u ", kind_infos[kind].name, index);
                expand(generator, (Context){.kind = kind}, "{first_value})");
            }
        }
    }
}

// Observing every local keeps them all live to the end, and observing few leaves dead code.
static void observe_locals(Generator *generator, unsigned one_in) {
    FOR_EACH_KIND(generator, kind) {
        for (unsigned index = 0; index < generator->local_counts[kind]; index++) {
            if (roll(generator, one_in) == 0) {
                expand(generator, (Context){.kind = kind, .subject = index}, "\n  {observe}");
            }
        }
    }
}

static void begin_function(Generator *generator, bool is_leaf, int budget) {
    generator->is_leaf = is_leaf;
    generator->budget = budget;
    memset(generator->local_counts, 0, sizeof generator->local_counts);
}

static void write_function(Generator *generator, unsigned function, unsigned size) {
    const Signature *signature = signature_of(generator, function);
    bool is_tiny = function > 0 && roll(generator, 4) == 1;
    generator->function = function;
    begin_function(generator, function > 0 && roll(generator, 2), 0);
    bool has_subtype = has_features(generator, FEATURE_GC) && roll(generator, 3) == 1;
    WRITE(generator, "(func $f%u (type $%s%u)", function, has_subtype ? "sub" : "s",
          generator->signature_of[function]);
    for (unsigned index = 0; index < signature->parameters.count; index++) {
        const KindInfo *info = &kind_infos[signature->parameters.kinds[index]];
        WRITE(generator, " (param $%s_%u %s)", info->name,
              generator->local_counts[signature->parameters.kinds[index]]++, info->type);
    }
    write_kinds(generator, "result", &signature->results);
    unsigned most_locals = size == HUGE_FUNCTION_SIZE
                               ? HUGE_FUNCTION_LOCALS
                               : 2U << roll(generator, 2 + roll(generator, 4));
    write_locals(generator, is_tiny ? 1 : most_locals);

    Context context = {.kind = KIND_VOID};
    generator->labels[0] = (OpenLabel){generator->names++, KIND_VOID};
    generator->label_count = 1;
    if (!generator->is_leaf) {
        expand(generator, context,
               "\n  (if (i32.le_s (global.get $calls) (i32.const 0)) (then (return {results})))"
               "\n  (global.set $calls (i32.sub (global.get $calls) (i32.const 1)))");
    }
    generator->budget = 1 + (int)roll(generator, is_tiny ? 6 : size);
    expand(generator, context, is_tiny ? "" : "\n  (local.set $turns (i32.const {3..16}))");
    if (roll(generator, 4) > 0) {
        expand(generator, context,
               "\n  (local.set $base_i32 (i32.and (local.get $i32_0) (i32.const 12)))"
               " (local.set $base_i64 (i64.and (local.get $i64_0) (i64.const 12)))");
    }
    WRITE(generator, "\n  (block $l%u", generator->labels[0].number);
    if (roll(generator, 8) == 1) {
        expand(generator, context, "{dispatch}");
    }
    while (generator->budget > 0) {
        expand(generator, context, "{statements}");
    }
    WRITE(generator, ")");
    if (!is_tiny) {
        observe_locals(generator, roll(generator, 4) == 1 ? 3 : 1);
    }
    expand(generator, context, "\n {results})\n");
}

static void write_export(Generator *generator, unsigned number) {
    begin_function(generator, false, 0);
    WRITE(generator, "(func");
    for (unsigned round = 0; round < NAMES_PER_EXPORT; round++) {
        WRITE(generator, " (export \"run%u_%u\")", number, round);
    }
    WRITE(generator, " (result i64)");
    write_locals(generator, 2);
    WRITE(generator, "\n  (global.set $calls (i32.const %u))", CALLS_PER_EXPORT);
    if (has_features(generator, FEATURE_STACK_SWITCHING)) {
        WRITE(generator, " (global.set $drivers (i32.const 0))");
    }
    WRITE(generator,
          "\n  (global.set $hash (i64.mul (i64.add (global.get $hash) (i64.const 1))"
          " (i64.const 0x9e3779b97f4a7c15)))\n  (call $f%u",
          number);
    const Signature *signature = signature_of(generator, number);
    for (unsigned index = 0; index < signature->parameters.count; index++) {
        expand(generator, (Context){.kind = signature->parameters.kinds[index]}, " {argument}");
    }
    WRITE(generator, ")");
    for (unsigned index = signature->results.count; index-- > 0;) {
        expand(generator, (Context){.kind = signature->results.kinds[index]},
               "\n  (local.set ${kind}_0) {observe}");
    }
    WRITE(generator, "\n  (global.get $hash))\n");
}

static void write_probe(Generator *generator, unsigned number) {
    Context context = {.kind = KIND_VOID, .memory = roll(generator, generator->memory_count)};
    begin_function(generator, true, 0);
    WRITE(generator, "(func (export \"probe%u\") (result i64)", number);
    FOR_EACH_KIND(generator, kind) {
        generator->local_counts[kind] = 1;
        expand(generator, (Context){.kind = kind}, " (local ${kind}_0 {t})");
    }
    if (has_features(generator, FEATURE_GC)) {
        WRITE(generator, "\n  (local.set $bytes_0 (global.get $g_bytes_0))"
                         " (local.set $node_0 (global.get $g_node_0))"
                         " (local.set $any_0 (global.get $g_any_0))");
    }
    expand(generator, context,
           "\n  {probe}\n  (i64.add (local.get $i64_0) (i64.extend_i32_u (local.get $i32_0))))\n");
}

// A loop over arrays in memory 0. If `start` leads it to a trap, the digest shows what it has
// stored.
static void write_sweep(Generator *generator, unsigned number, const char *start) {
    bool has_vectors = has_features(generator, FEATURE_SIMD) && roll(generator, 2) == 1;
    Context context = {.kind = has_vectors ? KIND_V128 : roll(generator, 2)};
    begin_function(generator, true, 0);
    WRITE(generator, "(func (export \"sweep%u\") (result i64)", number);
    WRITE(generator,
          " (local $to i32) (local $from i32) (local $left i32) (local $i32 i32) (local $i64 i64)");
    WRITE(generator, " (local $stride_8 i32) (local $stride_16 i32) (local $stride_32 i32)");
    WRITE(generator, " (local $term i32)");
    write_locals(generator, 1);
    expand(generator, context, start);
    expand(generator, context,
           "\n  {sweep_loop}\n  {observe} (i64.add (global.get $hash) (i64.extend_i32_u (local.get "
           "$i32_0))))\n");
}

// Unlike the others, these are small enough to be inlined anywhere. They always end, and so pay
// nothing.
static void write_small_functions(Generator *generator) {
    Context context = {.kind = KIND_VOID};
    expand(generator, context,
           "(func $small_effect (param i32) {small_effect})\n"
           "(func $small_leaf (param i32) (result i32) {small_leaf})\n"
           "(func $small_value (param i32) (result i32) {small_value})\n"
           "(func $early_exit (param i32) (result i32) (local i32) {early_exit})\n");
    if (generator->features & (FEATURE_EXCEPTIONS | FEATURE_LEGACY_EXCEPTIONS)) {
        expand(generator, context,
               "(func $small_thrower (param i32)"
               " (if {small_test} (then (throw $tag_i32 (local.get 0)))))\n"
               "(func $late_thrower (param i32) (local i32)"
               " (br_if 0 {small_test}) {gap} (call $small_thrower (local.get 0)))\n");
    }
}

// What `env` calls. It is no leaf, but only its callee pays.
static void write_callback(Generator *generator) {
    begin_function(generator, false, 0);
    WRITE(generator, "(elem declare func $callback)\n(func $callback (result i64)");
    write_locals(generator, 1);
    expand(generator, (Context){.kind = KIND_VOID}, "\n  {call_statement} (local.get $i64_0))\n");
}

// Hashes the bytes from `start` up to the local $next.
static void hash_range(Generator *generator, unsigned memory, uint64_t start) {
    WRITE(generator,
          "\n  (loop (local.set $next (i64.sub (local.get $next) (i64.const 8)))"
          "\n   (local.set $i64_0 (i64.add (i64.mul (i64.rotl (local.get $i64_0) (i64.const 23))"
          "\n    (i64.const 0x100000001b3)) (i64.load $m%u (local.get $next)%s)))"
          "\n   (br_if 0 (i64.gt_u (local.get $next) (i64.const %" PRIu64 "))))",
          memory, generator->memories[memory].is_64 ? "" : " (i32.wrap_i64)", start + 7);
}

// All of it, or of a large one the surroundings of the addresses that the grammar reaches.
static void hash_memory(Generator *generator, unsigned index) {
    static const uint64_t landmarks[] = {0, 1U << 27, 1U << 31};
    const GeneratedMemory *memory = &generator->memories[index];
    bool is_large = memory->size > WASM_PAGE_SIZE;
    WRITE(generator, "\n  (local.set $next (i64.mul (memory.size $m%u) %s(i64.const %u)))", index,
          memory->is_64 ? "" : "(i64.extend_i32_u) ", memory->has_small_pages ? 1 : WASM_PAGE_SIZE);
    hash_range(generator, index, is_large ? UINT32_MAX - 0xfff : 0);
    for (size_t landmark = 0; is_large && landmark < COUNT_OF(landmarks); landmark++) {
        WRITE(generator, "\n  (local.set $next (i64.const %" PRIu64 "))",
              landmarks[landmark] + 0x9000);
        hash_range(generator, index, landmark == 0 ? 0 : landmarks[landmark] - 0x1000);
    }
}

static void write_digest(Generator *generator) {
    begin_function(generator, true, 0);
    WRITE(generator, "(func (export \"digest\") (result i64) (local $next i64)");
    write_locals(generator, 1);
    FOR_EACH_KIND(generator, kind) {
        for (unsigned index = 0; index < GLOBALS_OF_EACH_KIND; index++) {
            WRITE(generator, "\n  (global.get $g_%s_%u)", kind_infos[kind].name, index);
            expand(generator, (Context){.kind = kind}, " (local.set ${kind}_0) {observe}");
        }
    }
    expand(generator, (Context){.kind = KIND_I32},
           "\n  (local.set $turns (table.size $spare))"
           "\n  (loop (local.set $turns (i32.sub (local.get $turns) (i32.const 1)))"
           "\n   (local.set $i32_0 (ref.is_null (table.get $spare (local.get $turns))))"
           " {observe} (br_if 0 (local.get $turns)))");
    for (unsigned index = 0; index < generator->memory_count; index++) {
        hash_memory(generator, index);
    }
    WRITE(generator, "\n  (global.set $unknown_i32 (local.get $i32_0)) (global.set $unknown_i64 "
                     "(local.get $i64_0))");
    WRITE(generator, "\n  (i64.xor (local.get $i64_0) (global.get $hash)))\n");
}

// Is never called, and costs next to nothing to compile.
static void write_ballast(Generator *generator) {
    WRITE(generator, "(func");
    for (unsigned index = 0; index < BALLAST_CONSTANTS; index++) {
        WRITE(generator, " f64.const 0 drop");
    }
    WRITE(generator, ")\n");
}

const char *generate_module(Arena *arena, Choices choices, unsigned allowed_features) {
    Generator state = {.text = {.arena = arena}, .choices = choices};
    Generator *generator = &state;
    // With few features at once, each is met more often.
    for (unsigned bit = 0; bit < FEATURE_COUNT; bit++) {
        generator->features |= (unsigned)(roll(generator, 3) == 1) << bit & allowed_features;
    }
    if (has_features(generator, FEATURE_LINKING) || roll(generator, 2) == 0) {
        generator->features &= ~FEATURE_LARGE_MEMORIES;
    }
    generator->bias = roll(generator, UINT16_MAX) * 0x9e3779b1U;
    unsigned size = 8U << roll(generator, 1 + roll(generator, 8));
    bool is_huge = roll(generator, HUGE_FUNCTION_ODDS) == HUGE_FUNCTION_ODDS - 1;

    WRITE(generator, "(module\n");
    write_declarations(generator);
    for (unsigned index = 0; index < generator->function_count; index++) {
        write_function(generator, index, index == 0 && is_huge ? HUGE_FUNCTION_SIZE : size);
    }
    write_small_functions(generator);
    for (unsigned number = 0; number < PROBES; number++) {
        write_probe(generator, number);
    }
    for (unsigned number = 0; number < generator->function_count; number++) {
        write_export(generator, number);
    }
    if (!generator->memories[0].is_64) {
        write_sweep(generator, 0, "(local.set $to {sweep_start}) (local.set $from {sweep_start})");
        write_sweep(generator, 1, "(local.set $to {sweep_edge}) (local.set $from {sweep_edge})");
    }
    if (has_features(generator, FEATURE_LINKING)) {
        write_callback(generator);
    }
    write_digest(generator);
    if (roll(generator, BALLAST_ODDS) == 1) {
        write_ballast(generator);
    }
    WRITE(generator, ")\n");
    return text_string(&generator->text);
}
