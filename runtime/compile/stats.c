// The compiler's counters and times, as lines for people.
#include "runtime/compile/compiled.h"

#include <inttypes.h>

static void print_time(Text *text, const char *label, uint64_t nanoseconds) {
    text_print(text, "%-24s%12.3f ms", label, (double)nanoseconds / 1e6);
}

void print_counters(Text *text, const CompileCounters *counters) {
#define X(name, label) text_print(text, "%-24s%12" PRIu64 "\n", label, counters->name);
    COMPILE_COUNTERS(X)
#undef X
    text_print(text, "optimizations, times applied\n");
    for (Optimization optimization = 0; optimization < OPTIMIZATION_COUNT; optimization++) {
        text_print(text, "  %-22s%12" PRIu64 "\n", optimization_name(optimization),
                   counters->optimizations[optimization]);
    }
}

void print_stage_times(Text *text, const PipelineTotals *totals) {
    static const char *const labels[] = {
#define X(name, label) "  " label,
        STAGES(X)
#undef X
    };
    uint64_t sum = 1;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        sum += totals->stage_nanoseconds[stage];
    }
    text_print(text, "stages, summed over threads\n");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        uint64_t time = totals->stage_nanoseconds[stage];
        print_time(text, labels[stage], time);
        text_print(text, " %5.1f%%\n", 100.0 * (double)time / (double)sum);
    }
    if (totals->verifier_nanoseconds != 0) {
        print_time(text, "  verifiers", totals->verifier_nanoseconds);
        text_print(text, "\n");
    }
}

void describe_stats(void *compiled_module) {
    CompiledModule *compiled = compiled_module;
    const CompileStats *stats = &compiled->stats;
    Text text = {.arena = &compiled->arena};
    if (stats->threads == 0) {
        text_print(&text, "nothing was compiled: the code was loaded from a file\n");
        compiled->stats_text = text_string(&text);
        return;
    }
    print_counters(&text, &stats->totals.counters);
    text_print(&text, "%-24s%12zu\n", "side table bytes", compiled->linked.image.tables.size);
    text_print(&text, "%-24s%12u\n", "threads", stats->threads);
    print_time(&text, "reading sections", stats->decode_nanoseconds);
    text_print(&text, "\n");
    print_time(&text, "validating", stats->validate_nanoseconds);
    text_print(&text, "\n");
    print_time(&text, "compiling and linking", stats->compile_nanoseconds);
    text_print(&text, " %5.1f MB/s\n",
               1e3 * (double)compiled->body_bytes / (double)(stats->compile_nanoseconds + 1));
    print_stage_times(&text, &stats->totals);
    compiled->stats_text = text_string(&text);
}
