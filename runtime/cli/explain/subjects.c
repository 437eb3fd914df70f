#include "runtime/cli/explain/subjects.h"

#include <stdlib.h>

#include "decode/component/text/text.h"
#include "runtime/api/loading.h"
#include "runtime/compile/compiled.h"
#include "runtime/component/plan/component.h"
#include "runtime/instance/module.h"
#include "wasm/support/spelling.h"

enum {
    // A browser is slow to lay out more.
    MOST_FUNCTIONS_ON_A_PAGE = 50,
    MOST_LISTED_MODULES = 20,
};

// ---- Modules ------------------------------------------------------------------------------------

static wm_error *add_module(Subjects *subjects, const CompileSettings *settings, Bytes binary,
                            wm_module_place place) {
    Bytes copy = copy_binary(binary.data, binary.size);
    if (copy.data == NULL) {
        return failure_out_of_memory();
    }
    Error error;
    error_init(&error);
    CompiledModule *compiled = compiled_module_validate(settings, copy, &error);
    if (compiled == NULL) {
        return failure_from_error(&error);
    }
    Subject subject = {compiled, place, first_defined_function(compiled->module),
                       compiled->module->function_count};
    CLI_APPEND(subjects->items, subjects->count, subject);
    return NULL;
}

static wm_error *read_module(Subjects *subjects, const CompileSettings *settings, Bytes file) {
    if (wm_format_of(file.data, file.size) == WM_FORMAT_BINARY) {
        return add_module(subjects, settings, file, (wm_module_place){0});
    }
    uint8_t *binary = NULL;
    size_t size = 0;
    wm_error *error = wm_text_to_binary((const char *)file.data, file.size, &binary, &size);
    if (error == NULL) {
        error = add_module(subjects, settings, (Bytes){binary, size}, (wm_module_place){0});
    }
    wm_buffer_free(binary);
    return error;
}

static wm_error *plan_binary(wm_engine *engine, Bytes binary, Supervisor *supervisor,
                             void *component) {
    return component_new(engine, copy_binary(binary.data, binary.size), NULL, supervisor,
                         component);
}

static wm_error *plan_file(wm_engine *engine, Bytes file, wm_component **component) {
    if (wm_format_of(file.data, file.size) == WM_FORMAT_TEXT) {
        return load_text(engine, file, component_translate, plan_binary, component);
    }
    Supervisor supervisor;
    supervisor_init(&supervisor, (CompileLimits){0}, NULL);
    return plan_binary(engine, file, &supervisor, component);
}

// An adapter is shown only when it is asked for.
static bool is_chosen(const char *wanted, wm_module_place place) {
    if (wanted == NULL) {
        return place.offset != WM_NO_OFFSET;
    }
    char number[sizeof "18446744073709551615"];
    snprintf(number, sizeof number, "%zu", place.number);
    Name name = {(const uint8_t *)place.name.data, place.name.size};
    return strcmp(wanted, number) == 0 || (name.size > 0 && name_equals(name, wanted));
}

static int compare_places(const void *left, const void *right) {
    size_t first = ((const Subject *)left)->place.number;
    size_t second = ((const Subject *)right)->place.number;
    return (first > second) - (first < second);
}

static wm_error *add_chosen_modules(Subjects *subjects, const CompileSettings *settings,
                                    const char *wanted) {
    const wm_component *component = subjects->component;
    for (uint32_t index = 0; index < component->plan.modules.count; index++) {
        const PlannedModule *module = &component->plan.modules.items[index];
        wm_module_place place = component->places[index];
        wm_error *error =
            is_chosen(wanted, place) ? add_module(subjects, settings, module->binary, place) : NULL;
        if (error != NULL) {
            return place_in_component(component, module->original, error);
        }
    }
    // The plan has the toolchain's shims first, and the file has the program.
    if (subjects->count > 1) {
        qsort(subjects->items, subjects->count, sizeof *subjects->items, compare_places);
    }
    return NULL;
}

static void list_modules(const wm_component *component) {
    size_t count = wm_component_module_count(component);
    for (size_t index = 0; index < MIN(count, MOST_LISTED_MODULES); index++) {
        fputs(index == 0 ? "It runs:\n  " : "  ", stderr);
        cli_print_module_place(stderr, wm_component_module_place(component, index));
        fputc('\n', stderr);
    }
    if (count > MOST_LISTED_MODULES) {
        fprintf(stderr, "  and %zu more\n", count - MOST_LISTED_MODULES);
    }
}

static bool read_component(const CliOptions *options, const CompileSettings *settings, Bytes file,
                           Subjects *subjects) {
    wm_engine *engine = cli_engine_new(options);
    if (engine == NULL) {
        return false;
    }
    wm_error *error = plan_file(engine, file, &subjects->component);
    wm_engine_free(engine);
    error = error != NULL ? error : add_chosen_modules(subjects, settings, options->module);
    if (error == NULL && options->module != NULL && subjects->count == 0) {
        cli_fail("%s: the component runs no module \"%s\"", cli_file_name(options->operands[0]),
                 options->module);
        list_modules(subjects->component);
        return false;
    }
    return cli_report(options->operands[0], error) == CLI_SUCCESS;
}

static bool read_file(const CliOptions *options, const CompileSettings *settings, Bytes file,
                      Subjects *subjects) {
    const char *path = options->operands[0];
    if (wm_format_of(file.data, file.size) == WM_FORMAT_COMPILED) {
        cli_fail("%s: this is a compiled file; give the module that it was made from",
                 cli_file_name(path));
        return false;
    }
    if (wm_is_component(file.data, file.size)) {
        return read_component(options, settings, file, subjects);
    }
    if (options->module != NULL) {
        cli_fail("%s: this is a module, and --module is only for components", cli_file_name(path));
        return false;
    }
    return cli_report(path, read_module(subjects, settings, file)) == CLI_SUCCESS;
}

// ---- Functions ----------------------------------------------------------------------------------

static uint32_t find_by_name(const Module *module, const char *wanted) {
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
    return export != NULL && export->kind == EXTERN_FUNCTION ? export->index : NO_INDEX;
}

static uint32_t find_by_index(const Module *module, const char *wanted) {
    const char *digits =
        strncmp(wanted, "func", strlen("func")) == 0 ? wanted + strlen("func") : wanted;
    char *end = NULL;
    unsigned long long index = strtoull(digits, &end, 10);
    bool is_number = *digits >= '0' && *digits <= '9' && *end == '\0';
    return is_number && index < module->function_count ? (uint32_t)index : NO_INDEX;
}

static void suggest_function(const Subjects *subjects, const char *wanted) {
    Suggestion suggestion = {.wanted = name_from_string(wanted)};
    for (size_t which = 0; which < subjects->count; which++) {
        const Module *module = subjects->items[which].compiled->module;
        for (uint32_t function = first_defined_function(module); function < module->function_count;
             function++) {
            suggestion_offer(&suggestion, module->functions[function].name);
        }
        for (uint32_t index = 0; index < module->export_count; index++) {
            if (module->exports[index].kind == EXTERN_FUNCTION) {
                suggestion_offer(&suggestion, module->exports[index].name);
            }
        }
    }
    if (suggestion.best.data != NULL) {
        fprintf(stderr, "Did you mean %s?\n", printable_name(suggestion.best).text);
    }
}

typedef enum Finding {
    FOUND_NOTHING,
    FOUND_IMPORT,
    FOUND_CODE,
} Finding;

// Leaves each subject with that one function, or with none.
static Finding narrow(Subjects *subjects, const char *wanted,
                      uint32_t (*find)(const Module *module, const char *wanted)) {
    Finding best = FOUND_NOTHING;
    for (size_t index = 0; index < subjects->count; index++) {
        Subject *subject = &subjects->items[index];
        uint32_t function = find(subject->compiled->module, wanted);
        Finding finding = function == NO_INDEX ? FOUND_NOTHING
                          : function < first_defined_function(subject->compiled->module)
                              ? FOUND_IMPORT
                              : FOUND_CODE;
        subject->first = function;
        subject->end = function + (finding == FOUND_CODE);
        best = MAX(best, finding);
    }
    return best;
}

// A name comes before an index, so that a function called "7" can be found.
static bool choose_function(const CliOptions *options, Subjects *subjects) {
    Finding finding = narrow(subjects, options->function, find_by_name);
    if (finding == FOUND_NOTHING) {
        finding = narrow(subjects, options->function, find_by_index);
    }
    if (finding != FOUND_CODE) {
        cli_fail(finding == FOUND_NOTHING ? "%s: there is no function \"%s\""
                                          : "%s: function \"%s\" is imported, so it has no code",
                 cli_file_name(options->operands[0]), options->function);
    }
    if (finding == FOUND_NOTHING) {
        suggest_function(subjects, options->function);
    }
    return finding == FOUND_CODE;
}

static void drop_empty_subjects(Subjects *subjects) {
    size_t count = 0;
    for (size_t index = 0; index < subjects->count; index++) {
        if (subjects->items[index].first != subjects->items[index].end) {
            subjects->items[count++] = subjects->items[index];
        } else {
            compiled_module_free(subjects->items[index].compiled);
        }
    }
    subjects->count = count;
}

static bool fits_page(const CliOptions *options, const Subjects *subjects) {
    const char *path = cli_file_name(options->operands[0]);
    if (subjects->count != 1) {
        cli_fail("%s: a page shows functions of one module; choose one with --module", path);
        list_modules(subjects->component);
        return false;
    }
    uint32_t count = subjects->items[0].end - subjects->items[0].first;
    if (count > MOST_FUNCTIONS_ON_A_PAGE) {
        cli_fail("%s: %u functions are too many for one page; choose one with --func", path, count);
    }
    return count <= MOST_FUNCTIONS_ON_A_PAGE;
}

bool find_subjects(const CliOptions *options, const CompileSettings *settings, Subjects *subjects) {
    uint8_t *bytes = NULL;
    size_t size = 0;
    bool is_read = cli_read_module(options->operands[0], &bytes, &size) &&
                   read_file(options, settings, (Bytes){bytes, size}, subjects);
    free(bytes);
    if (!is_read || (options->function != NULL && !choose_function(options, subjects))) {
        return false;
    }
    if (subjects->component != NULL) {
        drop_empty_subjects(subjects);
    }
    return options->html == NULL || fits_page(options, subjects);
}

void subjects_free(Subjects *subjects) {
    for (size_t index = 0; index < subjects->count; index++) {
        compiled_module_free(subjects->items[index].compiled);
    }
    free(subjects->items);
    wm_component_free(subjects->component);
}
