// Runs the subject of a script command: defines a module or a component, instantiates it, or
// performs an action.
//
// What the guest or the module causes becomes the outcome, for an assertion to judge. What keeps
// the subject from running at all, such as an unknown export, fails the command outright.

#include "decode/component/text/text.h"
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

// A terminated copy.
static char *keep_name(Arena *arena, Name name) {
    return memcpy(ARENA_ZEROS(arena, char, name.size + 1), name.data, name.size);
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

static WastInstance find_instance(WastRun *run, Name name) {
    uint32_t index = find_index(run, SCOPE_INSTANCES, name, run->instances.count);
    WastInstance instance = run->instances.items[index];
    if (instance.module == NULL && instance.component == NULL) {
        WAST_FAIL(run, "cannot run, since its module failed");
    }
    return instance;
}

wm_instance *wast_find_instance(WastRun *run, Name name) {
    wm_instance *instance = find_instance(run, name).module;
    if (instance == NULL) {
        WAST_FAIL(run, "expected the instance of a module, got that of a component");
    }
    return instance;
}

// The one that the subject instantiates.
static WastDefinition find_definition(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    uint32_t index = find_index(run, SCOPE_MODULES, subject->target, run->definitions.count);
    WastDefinition definition = run->definitions.items[index];
    if (definition.module == NULL && definition.component == NULL) {
        WAST_FAIL(run, "cannot run, since its module failed");
    }
    if (subject->is_component != (definition.component != NULL)) {
        WAST_FAIL(run, "the definition is no %s", subject->is_component ? "component" : "module");
    }
    return definition;
}

typedef struct Translation {
    WastRun *run;
    WatModule module;
} Translation;

static void translate(void *context) {
    Translation *translation = context;
    const ScriptSubject *subject = &translation->run->command.subject;
    Arena *arena = &translation->run->scratch;
    translation->module = subject->is_component ? component_translate_subject(arena, subject)
                                                : script_translate(arena, subject);
}

static wm_error *load_binary(const WastRun *run, Bytes binary, WastDefinition *definition) {
    wm_engine *engine = run->engine;
    if (run->command.subject.is_component) {
        return definition != NULL
                   ? wm_component_new(engine, binary.data, binary.size, &definition->component)
                   : wm_component_validate(engine, binary.data, binary.size);
    }
    return definition != NULL ? wm_module_new(engine, binary.data, binary.size, &definition->module)
                              : wm_module_validate(engine, binary.data, binary.size);
}

// Translates the subject, then compiles it or, without `definition`, validates it.
static bool load_subject(WastRun *run, WastDefinition *definition) {
    WastOutcome *outcome = &run->outcome;
    Translation translation = {.run = run};
    run->scratch.error = &outcome->text_failure;
    bool is_translated = error_catch(&outcome->text_failure, translate, &translation);
    run->scratch.error = &run->error;

    size_t offset = outcome->text_failure.offset;
    if (is_translated) {
        outcome->failure = load_binary(run, translation.module.binary, definition);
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
    load_subject(run, NULL);
}

static void instantiate(WastRun *run, WastDefinition definition, WastInstance *instance) {
    WastOutcome *outcome = &run->outcome;
    if (definition.module != NULL) {
        outcome->failure =
            wm_linker_instantiate(run->linker, run->store, definition.module, &instance->module);
        return;
    }
    if (run->component_linker == NULL) {
        wast_check(run, wm_component_linker_new(run->engine, &run->component_linker));
    }
    wast_check(run, wm_store_new(run->engine, &instance->store));
    outcome->failure = wm_component_linker_instantiate(run->component_linker, instance->store,
                                                       definition.component, &instance->component);
}

// Only a plain command binds names and makes its definition or instance the latest. It does so
// before it can fail, so that later commands never reach an older one by mistake.
static void run_module(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    bool is_plain = run->command.kind == COMMAND_RUN;
    WastInstance *instance = &run->outcome.instance;
    if (is_plain && subject->kind != SUBJECT_DEFINITION) {
        wast_bind_name(run, SCOPE_INSTANCES, subject->name, run->instances.count);
        VECTOR_PUSH(&run->arena, &run->instances, (WastInstance){0});
        instance = &VECTOR_LAST(&run->instances);
    }
    if (subject->kind == SUBJECT_INSTANCE) {
        instantiate(run, find_definition(run), instance);
        return;
    }
    WastDefinition *definition = &run->outcome.definition;
    if (is_plain) {
        wast_bind_name(run, SCOPE_MODULES, subject->name, run->definitions.count);
        VECTOR_PUSH(&run->arena, &run->definitions, (WastDefinition){0});
        definition = &VECTOR_LAST(&run->definitions);
    }
    if (load_subject(run, definition) && subject->kind != SUBJECT_DEFINITION) {
        instantiate(run, *definition, instance);
    }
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

static void invoke_component(WastRun *run, wm_component_instance *instance) {
    const ScriptSubject *subject = &run->command.subject;
    const char *name = keep_name(&run->scratch, subject->export_name);
    wm_component_func *func = wm_component_instance_func(instance, NULL, name);
    if (func == NULL || strlen(name) != subject->export_name.size) {
        WAST_FAIL(run, "no function is exported as %s", wast_quote(run, subject->export_name));
    }
    const wm_component_type *type = wm_component_func_type(func);
    size_t count = wm_component_type_member_count(type);
    if (count != subject->arguments.count) {
        WAST_FAIL(run, "%s takes %zu arguments, not %u", wast_quote(run, subject->export_name),
                  count, subject->arguments.count);
    }
    wm_val *arguments = ARENA_ZEROS(&run->scratch, wm_val, count);
    for (size_t index = 0; index < count; index++) {
        arguments[index] = wast_make_component_value(&subject->arguments.items[index],
                                                     wm_component_type_member(type, index));
    }
    WastOutcome *outcome = &run->outcome;
    outcome->failure = wm_component_func_call(func, arguments, count, &outcome->component_result);
    if (outcome->failure == NULL) {
        outcome->component_result_type = wm_component_type_element(type);
    }
}

static void invoke_function(WastRun *run) {
    const ScriptSubject *subject = &run->command.subject;
    wm_component_instance *component = find_instance(run, subject->target).component;
    if (component != NULL) {
        invoke_component(run, component);
        return;
    }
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
    WastRegistration entry = {keep_name(&run->arena, name),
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
    if (outcome->component_result_type != NULL) {
        wm_val_free(&outcome->component_result);
    }
    wm_store_free(outcome->instance.store);
    wm_module_free(outcome->definition.module);
    wm_component_free(outcome->definition.component);
    wm_values_free(outcome->arguments, outcome->argument_count);
    wm_values_free(outcome->results, outcome->result_count);
    *outcome = (WastOutcome){.offset = WM_NO_OFFSET};
    error_init(&outcome->text_failure);
}
