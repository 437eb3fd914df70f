// The command `explain`: runs the pipeline on each function that was chosen, and shows what it saw.
#include "runtime/cli/explain/explain.h"

#include "runtime/cli/cli.h"
#include "runtime/cli/explain/subjects.h"
#include "runtime/compile/compiled.h"
#include "runtime/compile/tools/symbols.h"
#include "runtime/instance/failure.h"

static const char *const stage_words[LISTING_COUNT] = {"ssa",      "lower", "munch",
                                                       "regalloc", "asm",   "wasm"};

typedef struct Explainer {
    const CliOptions *options;
    const CompiledModule *compiled;
    Disassembler *disassembler;
    Error error;
    Arena arena; // of one function
    Arena page_arena;
    Text page;
    uint32_t base;  // of the module in its file
    uint32_t first; // the functions to show
    uint32_t end;
    Explanation explanation;
    PipelineTotals totals;
} Explainer;

// The optimization that --stage names, or OPTIMIZATION_COUNT. They follow the stages.
static Optimization chosen_optimization(const CliOptions *options) {
    return options->stage >= STAGE_COUNT ? (Optimization)(options->stage - STAGE_COUNT)
                                         : OPTIMIZATION_COUNT;
}

// Optimizations run together. The function "after" one is lowered with the later ones off.
static uint32_t later_optimizations(const CliOptions *options) {
    uint32_t techniques = 0;
    for (Optimization later = chosen_optimization(options) + 1; later < OPTIMIZATION_COUNT;
         later++) {
        techniques |= technique_of(later);
    }
    return techniques;
}

static bool shows(const Explainer *explainer, ListingKind kind) {
    Optimization chosen = chosen_optimization(explainer->options);
    int stage = chosen == OPTIMIZATION_COUNT        ? explainer->options->stage
                : chosen == OPTIMIZATION_SCHEDULING ? STAGE_MUNCH
                                                    : STAGE_LOWER;
    return stage == CLI_NOT_CHOSEN || stage == (int)kind || explainer->options->html != NULL;
}

// At once, so that the stages before a failing one are seen.
static void print_listing(const Explainer *explainer, ListingKind kind) {
    if (explainer->options->html != NULL) {
        return;
    }
    if (explainer->options->stage == CLI_NOT_CHOSEN) {
        printf("\n-- %s\n", stage_words[kind]);
    }
    fputs(text_string(&explainer->explanation.listings[kind].text), stdout);
    if (kind == LISTING_ALLOCATED) {
        fputs(text_string(&explainer->explanation.report.decisions), stdout);
    }
}

static void print_remarks(const Explanation *explanation, const Compilation *compilation,
                          Optimization optimization) {
    const Module *module = explanation->module;
    for (uint32_t i = 0; i < compilation->log.remarks.count; i++) {
        Remark remark = compilation->log.remarks.items[i];
        if (remark.optimization != optimization) {
            continue;
        }
        SourceFrame source = source_frame_at(module, explanation->function,
                                             compilation->ssa->inlined_calls, remark.position);
        printf("%s applied at 0x%x", optimization_name(optimization),
               explanation->base + source.offset);
        if (source.is_inlined) {
            printf(", in function %u", source.function);
        }
        printf("\n");
    }
}

static void observe(const Compilation *compilation, Stage stage) {
    Explainer *explainer = compilation->observer;
    Explanation *explanation = &explainer->explanation;
    Listing *listing = &explanation->listings[stage];
    explanation->machine = compilation->machine;
    if (compilation->ssa->is_superblock) {
        *listing = (Listing){.text.arena = explanation->arena};
        if (stage == STAGE_DECODE) {
            explanation->report = (AllocationReport){.decisions.arena = explanation->arena};
            printf("\nsuperblock %u, on the plain path\n", compilation->ssa->label);
        }
    }
    if (!shows(explainer, (ListingKind)stage)) {
        return;
    }
    if (explainer->options->html == NULL) {
        print_remarks(explanation, compilation, chosen_optimization(explainer->options));
    }
    if (stage == STAGE_DECODE || stage == STAGE_LOWER) {
        list_ssa(listing, compilation->ssa);
    } else if (stage == STAGE_EMIT) {
        list_assembly(listing, explainer->disassembler, explanation->module, compilation);
    } else {
        list_machine(listing, compilation->machine, stage == STAGE_MUNCH);
    }
    print_listing(explainer, (ListingKind)stage);
}

static void explain_function(Explainer *explainer, uint32_t function) {
    Arena *arena = &explainer->arena;
    const Module *module = explainer->compiled->module;
    // This finds the path. A fault that a verifier finds is to come after the stages before it.
    Pipeline unverified = explainer->compiled->pipeline;
    unverified.options.verify = false;
    Compilation trial = {0};
    pipeline_run(&unverified, arena, function, &trial);
    if (trial.path == PATH_PLAIN && explainer->options->html != NULL) {
        error_raise(arena->error, ERROR_UNSUPPORTED,
                    "function %u takes the plain path, whose superblocks no page can show",
                    function);
    }
    arena_reset(arena);
    Text name = {.arena = arena};
    print_function_name(&name, module, function, cli_demangle);
    Explanation *explanation = &explainer->explanation;
    *explanation = (Explanation){
        .arena = arena,
        .module = module,
        .base = explainer->base,
        .function = function,
        .name = text_string(&name),
        .report.decisions.arena = arena,
    };
    for (ListingKind kind = 0; kind < LISTING_COUNT; kind++) {
        explanation->listings[kind].text.arena = arena;
    }
    if (explainer->options->html == NULL) {
        printf("%sfunction %u: %s\n", function == explainer->first ? "" : "\n", function,
               explanation->name);
    }
    if (shows(explainer, LISTING_WASM)) {
        list_wasm(&explanation->listings[LISTING_WASM], module, function, explainer->base);
        print_listing(explainer, LISTING_WASM);
    }
    Compilation compilation = {
        .is_timed = explainer->options->stats,
        .records_origins = true,
        .observe = observe,
        .observer = explainer,
        .report = &explanation->report,
        .path = trial.path,
        .spill_bytes = trial.spill_bytes,
        .totals = explainer->totals,
    };
    pipeline_repeat(&explainer->compiled->pipeline, arena, function, &compilation);
    explainer->totals = compilation.totals;
    if (explainer->options->html != NULL) {
        page_add_function(&explainer->page, explanation);
    }
}

static void explain_functions(void *context) {
    Explainer *explainer = context;
    bool makes_page = explainer->options->html != NULL;
    if (makes_page) {
        page_begin(&explainer->page, cli_file_name(explainer->options->operands[0]));
    }
    for (uint32_t function = explainer->first; function < explainer->end; function++) {
        explain_function(explainer, function);
    }
    if (makes_page) {
        page_end(&explainer->page);
    }
    if (explainer->options->stats) {
        Text stats = {.arena = &explainer->arena};
        print_counters(&stats, &explainer->totals.counters);
        print_stage_times(&stats, &explainer->totals);
        fflush(stdout);
        fputs(text_string(&stats), stderr);
    }
}

static int explain_module(const CliOptions *options, const Subject *subject) {
    const CompiledModule *compiled = subject->compiled;
    Explainer explainer = {
        .options = options,
        .compiled = compiled,
        .base = subject->place.offset != WM_NO_OFFSET ? (uint32_t)subject->place.offset : 0,
        .first = subject->first,
        .end = subject->end,
    };
    if (shows(&explainer, LISTING_ASSEMBLY)) {
        explainer.disassembler = disassembler_open(compiled->settings.options.target);
        if (explainer.disassembler == NULL) {
            cli_fail("Capstone is not installed, so machine code is shown as bytes");
        }
    }
    error_init(&explainer.error);
    arena_init(&explainer.arena, &explainer.error);
    arena_init(&explainer.page_arena, &explainer.error);
    explainer.page.arena = &explainer.page_arena;

    int status = CLI_SUCCESS;
    if (!error_catch(&explainer.error, explain_functions, &explainer)) {
        fflush(stdout);
        status = cli_report(options->operands[0], failure_from_error(&explainer.error));
    } else if (options->html != NULL) {
        wm_bytes page = {(uint8_t *)explainer.page.characters.items,
                         explainer.page.characters.count};
        status = cli_write_file(options->html, &page, 1, false) ? CLI_SUCCESS : CLI_FAILURE;
    }
    disassembler_close(explainer.disassembler);
    arena_free(&explainer.arena);
    arena_free(&explainer.page_arena);
    return status;
}

static CompileSettings settings_from(const CliOptions *options) {
    CompileSettings settings = {
        .jobs = (unsigned)options->jobs,
        .options =
            {
                .target =
                    options->target == CLI_NOT_CHOSEN ? host_target() : (TargetId)options->target,
                .munch =
                    options->munch == CLI_NOT_CHOSEN ? MUNCH_WEIGHTED : (MunchMode)options->munch,
                .bounds = options->no_signals                 ? BOUNDS_EXPLICIT
                          : options->bounds == CLI_NOT_CHOSEN ? BOUNDS_GUARD
                                                              : (BoundsMode)options->bounds,
                .disabled_techniques = options->disabled_techniques | later_optimizations(options),
                .plain = options->plain,
                .metered = options->metered,
                .deterministic = options->deterministic,
                .no_signals = options->no_signals,
                .verify = options->verify,
            },
    };
    if (options->features != NULL) {
        Error error;
        error_init(&error);
        features_choose(&settings.disabled_features, options->features, &error); // it was checked
    }
    return settings;
}

static void print_heading(const Subject *subject, bool is_first) {
    fputs(is_first ? "== " : "\n== ", stdout);
    cli_print_module_place(stdout, subject->place);
    if (subject->place.offset != WM_NO_OFFSET) {
        printf(", from byte 0x%zx", subject->place.offset);
    }
    fputs("\n\n", stdout);
}

int cli_explain(const CliOptions *options) {
    if (options->html != NULL) {
        cli_protect_input(options, "--html", options->html);
    }
    Subjects subjects = {0};
    CompileSettings settings = settings_from(options);
    int status = find_subjects(options, &settings, &subjects) ? CLI_SUCCESS : CLI_FAILURE;
    for (size_t index = 0; status == CLI_SUCCESS && index < subjects.count; index++) {
        if (subjects.component != NULL && options->html == NULL) {
            print_heading(&subjects.items[index], index == 0);
        }
        status = explain_module(options, &subjects.items[index]);
    }
    subjects_free(&subjects);
    return cli_flush_output(status);
}
