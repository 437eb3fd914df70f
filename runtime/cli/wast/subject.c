// Runs the subject of a script command: defines a module, instantiates it, or performs an action.
//
// What the guest or the module causes becomes the outcome, for an assertion to judge. What keeps
// the subject from running at all, such as an unknown export, fails the command outright.

#include "runtime/cli/wast/wast.h"

void wast_check(WastRun *run, wm_error *failure) {
    if (failure != NULL) {
        error_set(&run->error, ERROR_INVALID, "%s", wm_error_message(failure));
        wm_error_free(failure);
        error_propagate(&run->error);
    }
}

const char *wast_quote(WastRun *run, Bytes bytes) {
    Text text = {.arena = &run->scratch};
    text_print(&text, "\"");
    for (size_t index = 0; index < bytes.size; index++) {
        uint8_t byte = bytes.data[index];
        text_print(&text, byte >= ' ' && byte <= '~' && byte != '"' ? "%c" : "\\%02x", byte);
    }
    text_print(&text, "\"");
    return text_string(&text);
}

// A terminated copy that outlasts the command.
static char *keep_name(WastRun *run, Name name) {
    return memcpy(ARENA_ZEROS(&run->arena, char, name.size + 1), name.data, name.size);
}

void wast_bind_name(WastRun *run, unsigned scope, Name name, uint32_t index) {
    if (name.size != 0) {
        hash_map_set(&run->names, scope, name, index);
    }
}

static uint32_t find_index(WastRun *run, unsigned scope, Name name, uint32_t count) {
    uint32_t index = name.size != 0 ? hash_map_get(&run->names, scope, name) : count - 1;
    if (index == NOT_IN_MAP) {
        WAST_FAIL(run, "there is no %s%s%s", scope == SCOPE_MODULES ? "module" : "instance",
                  name.size != 0 ? " named " : "", name.size != 0 ? wast_quote(run, name) : " yet");
    }
    return index;
}

wm_instance *wast_find_instance(WastRun *run, Name name) {
    uint32_t index = find_index(run, SCOPE_INSTANCES, name, run->instances.count);
    if (run->instances.items[index] == NULL) {
        WAST_FAIL(run, "cannot run, since its module failed");
    }
    return run->instances.items[index];
}

static wm_module *find_module(WastRun *run, Name name) {
    uint32_t index = find_index(run, SCOPE_MODULES, name, run->modules.count);
    if (run->modules.items[index] == NULL) {
        WAST_FAIL(run, "cannot run, since its module failed");
    }
    return run->modules.items[index];
}

typedef struct Translation {
    WastRun *run;
    WatModule module;
} Translation;

static void translate(void *context) {
    Translation *translation = context;
    translation->module =
        script_translate(&translation->run->scratch, &translation->run->command.subject);
}

// Translates the subject, then compiles it or, without `module`, validates it.
static bool load_module(WastRun *run, wm_module **module) {
    WastOutcome *outcome = &run->outcome;
    Translation translation = {.run = run};
    run->scratch.error = &outcome->text_failure;
    bool is_translated = error_catch(&outcome->text_failure, translate, &translation);
    run->scratch.error = &run->error;

    size_t offset = outcome->text_failure.offset;
    if (is_translated) {
        Bytes binary = translation.module.binary;
        outcome->failure = module != NULL
                               ? wm_module_new(run->engine, binary.data, binary.size, module)
                               : wm_module_validate(run->engine, binary.data, binary.size);
        if (outcome->failure == NULL) {
            return true;
        }
        offset = wm_error_offset(outcome->failure);
        offset = offset == WM_NO_OFFSET ? offset : wat_source_offset(&translation.module, offset);
    }
    if (run->command.subject.form == MODULE_TEXT && offset > run->command.offset) {
        outcome->offset = offset;
    }
    return false;
}

void wast_validate_subject(WastRun *run) {
    if (run->command.subject.kind == SUBJECT_INSTANCE) {
        WAST_FAIL(run, "expected a module, got an instance");
    }
    load_module(run, NULL);
}

// Only a plain command binds names and makes its module or instance the latest. It does so before
// it can fail, so that later commands never reach an older one by mistake.
static void run_module(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    bool is_plain = run->command.kind == COMMAND_RUN;
    wm_instance *unnamed = NULL;
    wm_instance **instance = &unnamed;
    if (is_plain && subject->kind != SUBJECT_DEFINITION) {
        wast_bind_name(run, SCOPE_INSTANCES, subject->name, run->instances.count);
        VECTOR_PUSH(&run->arena, &run->instances, NULL);
        instance = &VECTOR_LAST(&run->instances);
    }
    wm_module **module = &run->outcome.module;
    if (subject->kind == SUBJECT_INSTANCE) {
        *module = wm_module_copy(find_module(run, subject->target));
    } else {
        if (is_plain) {
            wast_bind_name(run, SCOPE_MODULES, subject->name, run->modules.count);
            VECTOR_PUSH(&run->arena, &run->modules, NULL);
            module = &VECTOR_LAST(&run->modules);
        }
        if (!load_module(run, module) || subject->kind == SUBJECT_DEFINITION) {
            return;
        }
    }
    run->outcome.failure = wm_linker_instantiate(run->linker, run->store, *module, instance);
}

// By index, since a name may hold zero bytes.
static wm_extern *find_export(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    wm_instance *instance = wast_find_instance(run, subject->target);
    const wm_module *module = wm_instance_module(instance);
    for (size_t index = 0; index < wm_module_export_count(module); index++) {
        wm_name name = wm_module_export_name(module, index);
        if (name_compare((Name){(const uint8_t *)name.data, name.size}, subject->export_name) ==
            0) {
            return wm_instance_export_at(instance, index);
        }
    }
    WAST_FAIL(run, "nothing is exported as %s", wast_quote(run, subject->export_name));
}

static void allocate_results(WastRun *run, size_t count) {
    run->outcome.results = ARENA_ZEROS(&run->scratch, wm_value, count);
    run->outcome.result_types = ARENA_ZEROS(&run->scratch, wm_type, count);
    run->outcome.result_count = count;
}

static void invoke_function(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    WastOutcome *outcome = &run->outcome;
    wm_func *func = wm_extern_func(find_export(run));
    if (func == NULL) {
        WAST_FAIL(run, "the export %s is no function", wast_quote(run, subject->export_name));
    }
    const wm_signature *signature = wm_func_signature(func);
    allocate_results(run, wm_signature_result_count(signature));
    for (size_t index = 0; index < outcome->result_count; index++) {
        outcome->result_types[index] = wm_signature_result(signature, index);
    }
    outcome->arguments = ARENA_ZEROS(&run->scratch, wm_value, subject->arguments.count);
    outcome->argument_count = subject->arguments.count;
    for (size_t index = 0; index < outcome->argument_count; index++) {
        outcome->arguments[index] = wast_make_value(run, &subject->arguments.items[index]);
    }
    outcome->failure = wm_func_call(func, outcome->arguments, outcome->argument_count,
                                    outcome->results, outcome->result_count);
}

static void get_global(WastRun *run) {
    wm_extern *item = find_export(run);
    if (wm_extern_global(item) == NULL) {
        WAST_FAIL(run, "the export %s is no global",
                  wast_quote(run, run->command.subject.export_name));
    }
    allocate_results(run, 1);
    run->outcome.result_types[0] = wm_extern_type_value(wm_extern_type_of(item));
    run->outcome.failure = wm_global_get(wm_extern_global(item), run->outcome.results);
}

void wast_run_subject(WastRun *run) {
    if (run->command.subject.kind == SUBJECT_INVOKE) {
        invoke_function(run);
    } else if (run->command.subject.kind == SUBJECT_GET) {
        get_global(run);
    } else {
        run_module(run);
    }
}

void wast_register(WastRun *run) {
    Name name = run->command.text;
    if (memchr(name.data, 0, name.size) != NULL) {
        WAST_FAIL(run, "cannot register a name that holds a zero byte");
    }
    WastRegistration entry = {keep_name(run, name),
                              wast_find_instance(run, run->command.subject.target)};
    Name key = {(const uint8_t *)entry.name, name.size + 1}; // never empty
    uint32_t first_to_define = run->registrations.count;
    uint32_t earlier = hash_map_get(&run->names, SCOPE_REGISTRATIONS, key);
    if (earlier == NOT_IN_MAP) {
        hash_map_set(&run->names, SCOPE_REGISTRATIONS, key, run->registrations.count);
        VECTOR_PUSH(&run->arena, &run->registrations, entry);
    } else {
        // A linker would keep those exports of the earlier instance that the new one lacks.
        run->registrations.items[earlier] = entry;
        wast_reset_linker(run);
        first_to_define = 0;
    }
    for (uint32_t index = first_to_define; index < run->registrations.count; index++) {
        entry = run->registrations.items[index];
        wast_check(run, wm_linker_define_instance(run->linker, entry.name, entry.instance));
    }
}

void wast_release_outcome(WastRun *run) {
    WastOutcome *outcome = &run->outcome;
    wm_error_free(outcome->failure);
    wm_module_free(outcome->module);
    wm_values_free(outcome->arguments, outcome->argument_count);
    wm_values_free(outcome->results, outcome->result_count);
    *outcome = (WastOutcome){.offset = WM_NO_OFFSET};
    error_init(&outcome->text_failure);
}
