// The command `explain`: finds the functions, runs the pipeline on each and shows what it saw.
#include "runtime/cli/explain/explain.h"

#include <stdlib.h>

#include "runtime/cli/cli.h"
#include "runtime/compile/compiled.h"
#include "runtime/compile/tools/symbols.h"
#include "runtime/instance/failure.h"
#include "wasm/support/spelling.h"

enum {
    // A browser is slow to lay out more.
    MOST_FUNCTIONS_ON_A_PAGE = 50
};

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
        printf("%s applied at 0x%x", optimization_name(optimization), source.offset);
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
        list_wasm(&explanation->listings[LISTING_WASM], module, function);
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

// A name comes before an index, so that a function called "7" can be found.
static uint32_t find_function(const Module *module, const char *wanted) {
    for (uint32_t function = first_defined_function(module); function < module->function_count;
         function++) {
        Name name = module->functions[function].name;
        DemangledName room;
        if (*wanted != '\0' && (name_equals(name, wanted) ||
                                name_equals(demangle(cli_demangle, name, &room), wanted))) {
            return function;
        }
    }
    const Export *export = module_find_export(module, name_from_string(wanted));
    if (export != NULL && export->kind == EXTERN_FUNCTION) {
        return export->index;
    }
    const char *digits =
        strncmp(wanted, "func", strlen("func")) == 0 ? wanted + strlen("func") : wanted;
    char *end = NULL;
    unsigned long long index = strtoull(digits, &end, 10);
    bool is_number = *digits >= '0' && *digits <= '9' && *end == '\0';
    return is_number && index < module->function_count ? (uint32_t)index : NO_INDEX;
}

static void suggest_function(const Module *module, const char *wanted) {
    Suggestion suggestion = {.wanted = name_from_string(wanted)};
    for (uint32_t function = first_defined_function(module); function < module->function_count;
         function++) {
        suggestion_offer(&suggestion, module->functions[function].name);
    }
    for (uint32_t index = 0; index < module->export_count; index++) {
        if (module->exports[index].kind == EXTERN_FUNCTION) {
            suggestion_offer(&suggestion, module->exports[index].name);
        }
    }
    if (suggestion.best.data != NULL) {
        fprintf(stderr, "Did you mean %s?\n", printable_name(suggestion.best).text);
    }
}

static bool choose_functions(Explainer *explainer) {
    const CliOptions *options = explainer->options;
    const char *path = cli_file_name(options->operands[0]);
    const Module *module = explainer->compiled->module;
    explainer->first = first_defined_function(module);
    explainer->end = module->function_count;
    if (options->function != NULL) {
        uint32_t function = find_function(module, options->function);
        if (function == NO_INDEX || function < explainer->first) {
            cli_fail(function == NO_INDEX ? "%s: there is no function \"%s\""
                                          : "%s: function \"%s\" is imported, so it has no code",
                     path, options->function);
            if (function == NO_INDEX) {
                suggest_function(module, options->function);
            }
            return false;
        }
        explainer->first = function;
        explainer->end = function + 1;
    }
    if (options->html != NULL && explainer->end - explainer->first > MOST_FUNCTIONS_ON_A_PAGE) {
        cli_fail("%s: %u functions are too many for one page; choose one with --func", path,
                 explainer->end - explainer->first);
        return false;
    }
    return true;
}

static int explain_module(const CliOptions *options, const CompiledModule *compiled) {
    Explainer explainer = {.options = options, .compiled = compiled};
    if (!choose_functions(&explainer)) {
        return CLI_FAILURE;
    }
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
    return (CompileSettings){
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
}

// Gives the module in the binary format, from malloc; or null, after a message.
static Bytes read_binary(const char *path) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    if (!cli_read_module(path, &bytes, &size)) {
        return (Bytes){0};
    }
    wm_format format = size == 0 ? WM_FORMAT_BINARY : wm_format_of(bytes, size);
    if (format == WM_FORMAT_BINARY) {
        return (Bytes){bytes, size};
    }
    uint8_t *binary = NULL;
    size_t binary_size = 0;
    if (format == WM_FORMAT_COMPILED) {
        cli_fail("%s: this is a compiled file; give the module that it was made from",
                 cli_file_name(path));
    } else {
        cli_report(path, wm_text_to_binary((const char *)bytes, size, &binary, &binary_size));
    }
    free(bytes);
    return (Bytes){binary, binary_size};
}

int cli_explain(const CliOptions *options) {
    if (options->html != NULL) {
        cli_protect_input(options, "--html", options->html);
    }
    Bytes binary = read_binary(options->operands[0]);
    if (binary.data == NULL) {
        return CLI_FAILURE;
    }
    Error error;
    error_init(&error);
    CompileSettings settings = settings_from(options);
    if (options->features != NULL) {
        features_choose(&settings.disabled_features, options->features, &error); // it was checked
    }
    CompiledModule *compiled = compiled_module_validate(&settings, binary, &error);
    if (compiled == NULL) {
        return cli_report(options->operands[0], failure_from_error(&error));
    }
    int status = explain_module(options, compiled);
    compiled_module_free(compiled);
    return cli_flush_output(status);
}
