// Supplies what a template cannot say: locals, labels, calls, switches and loops.
#include <inttypes.h>

#include "test/fuzz/generator/grammar.h"

enum {
    VECTOR_LANES = 16
};

static void write_values(Generator *generator, Context context, const KindList *list) {
    context.depth += list->count / 3;
    for (unsigned index = 0; index < list->count; index++) {
        WRITE(generator, " ");
        write_expression(generator, context, list->kinds[index]);
    }
}

static void write_results(Generator *generator, Context *context) {
    write_values(generator, *context, &signature_of(generator, generator->function)->results);
}

// A function with the signature of `function`, which may be itself.
static unsigned choose_twin(Generator *generator, unsigned function) {
    unsigned twin = roll(generator, generator->function_count);
    while (generator->signature_of[twin] != generator->signature_of[function]) {
        twin = (twin + 1) % generator->function_count;
    }
    return twin;
}

// One call in 64 through a table is given an index at random, which will most likely trap.
static unsigned table_index(Generator *generator, unsigned right) {
    return roll(generator, 64) == 1 ? roll(generator, MOST_FUNCTIONS + 2) : right;
}

static void write_invocation(Generator *generator, Context context, const char *prefix,
                             unsigned callee) {
    enum {
        DIRECT,
        THROUGH_TABLE = 4,
        THROUGH_KNOWN_ELEMENT,
        THROUGH_SPARE_TABLE,
        BY_REFERENCE,
        WAYS
    };
    unsigned signature = generator->signature_of[callee];
    if (has_features(generator, FEATURE_STACK_SWITCHING) && roll(generator, 3) == 1) {
        WRITE(generator, "(%scall $drive%u", prefix, signature);
        write_values(generator, context, &generator->signatures[signature].parameters);
        WRITE(generator, " (cont.new $k%u (ref.func $f%u)))", signature, callee);
        return;
    }
    unsigned way = roll(generator, WAYS);
    if (way == THROUGH_TABLE || way == THROUGH_KNOWN_ELEMENT) {
        WRITE(generator, "(%scall_indirect $functions (type $s%u)", prefix, signature);
    } else if (way == THROUGH_SPARE_TABLE) {
        WRITE(generator, "(table.set $spare (i32.const 4) (ref.func $f%u))", callee);
        WRITE(generator, " (%scall_indirect $spare (type $s%u)", prefix, signature);
    } else if (way == BY_REFERENCE && has_features(generator, FEATURE_GC)) {
        WRITE(generator, "(%scall_ref $s%u", prefix, signature);
    } else {
        way = DIRECT;
        WRITE(generator, "(%scall $f%u", prefix, callee);
    }
    write_values(generator, context, &generator->signatures[signature].parameters);
    if (way == THROUGH_TABLE) {
        WRITE(generator, " (select (i32.const %u)", table_index(generator, callee));
        WRITE(generator, " (i32.const %u) ", choose_twin(generator, callee));
        expand(generator, context, "{condition})");
    } else if (way == THROUGH_KNOWN_ELEMENT || way == THROUGH_SPARE_TABLE) {
        WRITE(generator, " (i32.const %u)",
              table_index(generator, way == THROUGH_SPARE_TABLE ? 4 : callee));
    } else if (way == BY_REFERENCE && roll(generator, 2) == 1) {
        WRITE(generator, " (ref.cast (ref null $s%u) (table.get $functions (i32.const %u)))",
              signature, table_index(generator, callee));
    } else if (way == BY_REFERENCE) {
        WRITE(generator, " (ref.func $f%u)", callee);
    }
    WRITE(generator, ")");
}

// Puts the callee's results in locals, and leaves a value of the current type.
static void write_call(Generator *generator, Context *context) {
    unsigned left = 0;
    const Kind *results = NULL;
    if (!generator->is_leaf) {
        unsigned callee = roll(generator, generator->function_count);
        write_invocation(generator, *context, "", callee);
        left = signature_of(generator, callee)->results.count;
        results = signature_of(generator, callee)->results.kinds;
    }
    for (; left > 0 && !(left == 1 && results[0] == context->kind); left--) {
        expand(generator, (Context){.kind = results[left - 1]}, " (local.set {local})");
    }
    if (left == 0 && context->kind != KIND_VOID) {
        expand(generator, *context, " {leaf}");
    }
}

static void write_call_statement(Generator *generator, Context *context) {
    write_call(generator, &(Context){KIND_VOID, context->memory, context->depth, 0});
}

static void write_tail_call(Generator *generator, Context *context) {
    if (generator->is_leaf) {
        return;
    }
    const KindList *own = &signature_of(generator, generator->function)->results;
    unsigned callee = roll(generator, generator->function_count);
    const KindList *theirs = &signature_of(generator, callee)->results;
    bool fits = own->count == theirs->count &&
                memcmp(own->kinds, theirs->kinds, own->count * sizeof(Kind)) == 0;
    write_invocation(generator, *context, "return_", fits ? callee : generator->function);
}

// A call that leaves the instance and comes back.
static void write_relay(Generator *generator, Context *context) {
    if (!generator->is_leaf) {
        expand(generator, *context,
               "(local.set $i64_0 (call ${relay|tail_relay} (ref.func $callback)))");
    }
}

static void write_name(Generator *generator, Context *context) {
    (void)context;
    WRITE(generator, "$l%u", generator->names++);
}

// A name that the rest of the template may branch to.
static void write_label(Generator *generator, Context *context) {
    if (generator->label_count < MOST_LABELS) {
        generator->labels[generator->label_count++] = (OpenLabel){generator->names, context->kind};
    }
    write_name(generator, context);
}

// Makes the current type one that some open label takes. Inner labels are likelier.
static void choose_target(Generator *generator, Context *context) {
    unsigned depth = roll(generator, 1 + roll(generator, generator->label_count));
    context->kind = generator->labels[generator->label_count - 1 - depth].kind;
}

// An open label that takes the current type.
static void write_target(Generator *generator, Context *context) {
    unsigned count = generator->label_count;
    unsigned depth = roll(generator, 1 + roll(generator, count));
    while (generator->labels[count - 1 - depth].kind != context->kind) {
        depth = (depth + 1) % count;
    }
    WRITE(generator, "$l%u", generator->labels[count - 1 - depth].number);
}

// Nested blocks around a br_table, as compilers write a switch.
static void write_switch(Generator *generator, Context *context) {
    unsigned arms = 2 + roll(generator, roll(generator, 4) == 1 ? 30 : 6);
    unsigned cases = 1 + roll(generator, 3 * arms);
    for (unsigned arm = 0; arm <= arms; arm++) {
        WRITE(generator, "(block ");
    }
    WRITE(generator, "(br_table");
    for (unsigned index = 0; index <= cases; index++) {
        WRITE(generator, " %u", roll(generator, arms + 1));
    }
    expand(generator, *context, " {selector})");
    for (unsigned arm = arms; arm > 0; arm--) {
        WRITE(generator, ")");
        write_statements(generator, context);
        if (roll(generator, 4) > 0) {
            WRITE(generator, " (br %u)", arm - 1);
        }
    }
    WRITE(generator, ")");
}

static void write_dispatch(Generator *generator, Context *context) {
    const Dispatch *outer = generator->dispatch;
    unsigned arms = 2 + roll(generator, 6);
    Dispatch dispatch = {
        .label = generator->names++,
        .local = roll(generator, 4) == 1 ? "$i32_0" : "$state",
        .state_count = arms + roll(generator, MOST_STATES - arms),
    };
    expand(generator, *context, "{first_state}");
    WRITE(generator, " (local.set %s) (loop $l%u ", dispatch.local, dispatch.label);
    for (unsigned arm = 0; arm < arms; arm++) {
        WRITE(generator, "(block ");
    }
    WRITE(generator, "(br_table");
    for (unsigned state = 0; state < dispatch.state_count; state++) {
        dispatch.arm_of[state] = state * arms / dispatch.state_count;
        if (roll(generator, 16) == 1) {
            dispatch.arm_of[state] = arms;
            expand(generator, *context, " {target}");
        } else {
            WRITE(generator, " %u", dispatch.arm_of[state]);
        }
    }
    WRITE(generator, " (local.get %s))", dispatch.local);
    generator->dispatch = &dispatch;
    for (; dispatch.arm < arms; dispatch.arm++) {
        generator->budget += 2;
        expand(generator, *context, "){statements} {leave_arm}");
    }
    generator->dispatch = outer;
    WRITE(generator, ")");
}

// A plain jump to a later arm cannot go on for ever. Any other pays.
static void write_goto(Generator *generator, Context *context) {
    const Dispatch *dispatch = generator->dispatch;
    if (dispatch == NULL) {
        return;
    }
    unsigned state = roll(generator, dispatch->state_count);
    if (dispatch->arm_of[state] > dispatch->arm && roll(generator, 4) > 0) {
        bool is_conditional = roll(generator, 8) == 1;
        expand(generator, *context, is_conditional ? "{condition} " : "");
        WRITE(generator, "(local.set %s (i32.const %u)) (%s $l%u)", dispatch->local, state,
              is_conditional ? "br_if" : "br", dispatch->label);
        return;
    }
    expand(generator, *context, "(if {again} (then ");
    if (roll(generator, 8) > 0) {
        WRITE(generator, "(i32.const %u)", state);
    } else {
        expand(generator, *context, "{first_state}");
    }
    WRITE(generator, " (local.set %s) ", dispatch->local);
    expand(generator, *context, "{leap}");
    WRITE(generator, " (br $l%u)))", dispatch->label);
}

static void write_state(Generator *generator, Context *context) {
    (void)context;
    WRITE(generator, "%s", generator->dispatch->local);
}

static void write_counted_loop(Generator *generator, Context *context) {
    if (generator->counter_count < MOST_COUNTERS) {
        generator->counter_count++;
        expand(generator, *context, "{some_int}{counted}");
        generator->counter_count--;
    }
}

// That of the innermost counted loop, which nothing else sets. Outside, that of an earlier one.
static void write_counter(Generator *generator, Context *context) {
    WRITE(generator, "$count_%s_%u", kind_infos[context->kind].name,
          MAX(generator->counter_count, 1U) - 1);
}

// The rest of a copy into the current memory from any other.
static void write_copy_source(Generator *generator, Context *context) {
    unsigned memory = roll(generator, generator->memory_count);
    bool is_64 = generator->memories[memory].is_64;
    Context source = {is_64 ? KIND_I64 : KIND_I32, memory, context->depth, 0};
    expand(generator, source, "{memory} ");
    expand(generator, *context, "{address} ");
    expand(generator, source, "{address} ");
    expand(generator, is_64 ? *context : source, "{length}");
}

// The lanes of the shuffles that targets have single instructions for.
static void write_shuffle_pattern(Generator *generator, Context *context) {
    (void)context;
    unsigned pattern = roll(generator, 6);
    unsigned size = 1U << roll(generator, 4);
    unsigned count = VECTOR_LANES / size;
    unsigned half = roll(generator, 2);
    unsigned number = roll(generator, UINT16_MAX);
    for (unsigned byte = 0; byte < VECTOR_LANES; byte++) {
        unsigned lane = byte / size;
        const unsigned sources[] = {
            (lane / 2 + half * count / 2 + lane % 2 * count) * size + byte % size, // interleave
            (2 * lane + half) * size + byte % size,                                // deinterleave
            ((lane & ~1U) + half + lane % 2 * count) * size + byte % size,         // transpose
            byte + (number >> lane & 1) * VECTOR_LANES,                            // blend
            byte + number % VECTOR_LANES,                                          // window
            byte ^ number % VECTOR_LANES,                                          // reverse
        };
        WRITE(generator, " %u", sources[pattern]);
    }
}

static void write_current(Generator *generator, Context *context) {
    write_expression(generator, *context, context->kind);
}

static void write_type(Generator *generator, Context *context) {
    WRITE(generator, "%s", kind_infos[context->kind].type);
}

static void write_kind(Generator *generator, Context *context) {
    WRITE(generator, "%s", kind_infos[context->kind].name);
}

static void write_local(Generator *generator, Context *context) {
    WRITE(generator, "$%s_%u", kind_infos[context->kind].name,
          roll(generator, generator->local_counts[context->kind]));
}

static void write_global(Generator *generator, Context *context) {
    WRITE(generator, "$g_%s_%u", kind_infos[context->kind].name,
          roll(generator, GLOBALS_OF_EACH_KIND));
}

static void write_subject(Generator *generator, Context *context) {
    WRITE(generator, "(local.get $%s_%u)", kind_infos[context->kind].name, context->subject);
}

static void write_memory(Generator *generator, Context *context) {
    WRITE(generator, "$m%u", context->memory);
}

static void write_memory_size(Generator *generator, Context *context) {
    const GeneratedMemory *memory = &generator->memories[context->memory];
    WRITE(generator, "%" PRIu64, memory->is_64 ? memory->size : (uint32_t)memory->size);
}

// These write nothing, and change the context for the rest of the template.

static void choose_any(Generator *generator, Context *context) {
    context->kind = choose_kind(generator, KIND_COUNT);
}

static void choose_int(Generator *generator, Context *context) {
    context->kind = roll(generator, 2);
}

static void choose_scalar(Generator *generator, Context *context) {
    context->kind = choose_kind(generator, KIND_V128);
}

static void choose_array(Generator *generator, Context *context) {
    context->kind = KIND_BYTES + roll(generator, KIND_NODES - KIND_BYTES + 1);
}

static void choose_subject(Generator *generator, Context *context) {
    context->subject = roll(generator, generator->local_counts[context->kind]);
}

static void use_address_type(Generator *generator, Context *context) {
    context->kind = generator->memories[context->memory].is_64 ? KIND_I64 : KIND_I32;
}

static const BuiltIn built_ins[] = {
    {"t", write_type},
    {"T", write_current},
    {"local", write_local},
    {"kind", write_kind},
    {"global", write_global},
    {"subject", write_subject},
    {"memory", write_memory},
    {"memory_size", write_memory_size},
    {"opcode", write_opcode},
    {"access", write_access},
    {"statements", write_statements},
    {"results", write_results},
    {"call", write_call},
    {"call_statement", write_call_statement},
    {"tail_call", write_tail_call},
    {"name", write_name},
    {"label", write_label},
    {"target", write_target},
    {"switch", write_switch},
    {"copy_source", write_copy_source},
    {"shuffle_pattern", write_shuffle_pattern},
    {"some", choose_any},
    {"some_int", choose_int},
    {"some_scalar", choose_scalar},
    {"some_array", choose_array},
    {"some_subject", choose_subject},
    {"some_target", choose_target},
    {"dispatch", write_dispatch},
    {"goto", write_goto},
    {"state", write_state},
    {"counted_loop", write_counted_loop},
    {"counter", write_counter},
    {"relay", write_relay},
    {"to_address", use_address_type},
};

const BuiltIn *find_built_in(const char *name) {
    for (size_t index = 0; index < COUNT_OF(built_ins); index++) {
        if (built_ins[index].name[0] == name[0] && strcmp(built_ins[index].name, name) == 0) {
            return &built_ins[index];
        }
    }
    return NULL;
}
