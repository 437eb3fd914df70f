// Finds imports by name. A host function is only a recipe here, and is made anew in each store.
#include <stdlib.h>

#include "runtime/execute/call.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/imports.h"
#include "wasm/support/spelling.h"

typedef struct Meaning {
    wm_extern *item; // or null for a host function
    // Of the item, which is not touched unless this is the store at hand: it may have been freed.
    uint64_t store_serial;
    wm_signature *signature; // or null for any
    HostFunction function;
    bool is_new_memory; // in place of either
} Meaning;

typedef struct Definition {
    HashEntry entry;
    Name module;
    Name name;
    Meaning meaning;
    uint8_t characters[];
} Definition;

struct wm_linker {
    wm_engine *engine;
    HashTable definitions;
    bool traps_unknown_imports;
    bool makes_memories;
};

wm_error *wm_linker_new(wm_engine *engine, wm_linker **linker) {
    wm_linker *result = calloc(1, sizeof *result);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    result->engine = engine_hold(engine);
    *linker = result;
    return NULL;
}

static void free_definition(HashEntry *entry) {
    Definition *definition = CONTAINER_OF(entry, Definition, entry);
    wm_signature_free(definition->meaning.signature);
    free(definition);
}

void wm_linker_free(wm_linker *linker) {
    if (linker != NULL) {
        hash_table_free(&linker->definitions, free_definition);
        wm_engine_free(linker->engine);
        free(linker);
    }
}

void wm_linker_set_trap_unknown_imports(wm_linker *linker, bool trap) {
    linker->traps_unknown_imports = trap;
}

void wm_linker_set_make_memories(wm_linker *linker, bool make) {
    linker->makes_memories = make;
}

static uint64_t hash_names(const wm_linker *linker, Name module, Name name) {
    return hash_bytes(hash_bytes((uintptr_t)linker, module.data, module.size), name.data,
                      name.size);
}

static Meaning *find(const wm_linker *linker, Name module, Name name) {
    HashEntry *entry = hash_table_chain(&linker->definitions, hash_names(linker, module, name));
    for (; entry != NULL; entry = entry->next) {
        Definition *definition = CONTAINER_OF(entry, Definition, entry);
        if (name_compare(definition->name, name) == 0 &&
            name_compare(definition->module, module) == 0) {
            return &definition->meaning;
        }
    }
    return NULL;
}

// Takes over the meaning's signature.
static wm_error *define(wm_linker *linker, Name module, Name name, Meaning meaning) {
    Meaning *earlier = find(linker, module, name);
    if (earlier != NULL) {
        wm_signature_free(earlier->signature);
        *earlier = meaning;
        return NULL;
    }
    Definition *definition = malloc(sizeof *definition + module.size + name.size);
    if (definition != NULL) {
        uint8_t *characters = definition->characters;
        definition->entry.hash = hash_names(linker, module, name);
        definition->module = (Name){memcpy(characters, module.data, module.size), module.size};
        definition->name =
            (Name){memcpy(characters + module.size, name.data, name.size), name.size};
        definition->meaning = meaning;
    }
    if (definition == NULL || !hash_table_add(&linker->definitions, &definition->entry)) {
        wm_signature_free(meaning.signature);
        free(definition);
        return failure_out_of_memory();
    }
    return NULL;
}

static wm_error *define_function(wm_linker *linker, const char *module, const char *name,
                                 const char *signature, HostFunction function) {
    if (function.callback == NULL && function.raw_callback == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "a host function needs a callback");
    }
    Meaning meaning = {.function = function};
    wm_error *error = signature == NULL
                          ? NULL
                          : wm_signature_parse(linker->engine, signature, &meaning.signature);
    if (error != NULL) {
        return error;
    }
    return define(linker, name_from_string(module), name_from_string(name), meaning);
}

wm_error *wm_linker_define_func(wm_linker *linker, const char *module, const char *name,
                                const char *signature, wm_host_func callback, void *data) {
    return define_function(linker, module, name, signature,
                           (HostFunction){.callback = callback, .data = data});
}

wm_error *wm_linker_define_raw_func(wm_linker *linker, const char *module, const char *name,
                                    const char *signature, wm_raw_host_func callback, void *data) {
    return define_function(linker, module, name, signature,
                           (HostFunction){.raw_callback = callback, .data = data});
}

static wm_error *define_item(wm_linker *linker, const char *module, Name name, wm_extern *item) {
    if (item == NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "there is nothing to define");
    }
    const wm_store *store = wm_extern_store(item);
    if (store->engine != linker->engine) {
        return failure_new(WM_ERROR_ARGUMENT, "the definition belongs to another engine");
    }
    Meaning meaning = {.item = item, .store_serial = store->serial};
    return define(linker, name_from_string(module), name, meaning);
}

wm_error *wm_linker_define(wm_linker *linker, const char *module, const char *name,
                           wm_extern *item) {
    return define_item(linker, module, name_from_string(name), item);
}

wm_error *wm_linker_define_instance(wm_linker *linker, const char *module, wm_instance *instance) {
    const Module *decoded = instance->module->decoded;
    wm_error *error = NULL;
    for (uint32_t index = 0; error == NULL && index < decoded->export_count; index++) {
        error = define_item(linker, module, decoded->exports[index].name,
                            wm_instance_export_at(instance, index));
    }
    return error;
}

// ---- Instantiation ------------------------------------------------------------------------------

static wm_error *call_unknown_import(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    const Import *import = data;
    return wm_trap_new("call of the unknown import \"%s\" \"%s\"",
                       printable_name(import->module).text, printable_name(import->name).text);
}

struct wm_linked_module {
    wm_module *module;
    Meaning meanings[]; // of its imports, without their signatures
};

// False if the import has no meaning.
static bool resolve(const wm_linker *linker, const Import *import, Meaning *meaning) {
    const Meaning *found = find(linker, import->module, import->name);
    if (found != NULL) {
        *meaning = *found;
        return true;
    }
    if (import->kind == EXTERN_MEMORY) {
        *meaning = (Meaning){.is_new_memory = true};
        return linker->makes_memories;
    }
    *meaning = (Meaning){.function = {.raw_callback = call_unknown_import, .data = (void *)import}};
    return linker->traps_unknown_imports && import->kind == EXTERN_FUNCTION;
}

// Looks for a near name in the import's module, and else for its very name in a near module.
static void suggest_definition(const wm_linker *linker, const Import *import, LinkReport *report) {
    Suggestion name = {.wanted = import->name};
    Suggestion module = {.wanted = import->module};
    for (size_t bucket = 0; bucket < linker->definitions.bucket_count; bucket++) {
        HashEntry *entry = linker->definitions.buckets[bucket];
        for (; entry != NULL; entry = entry->next) {
            const Definition *definition = CONTAINER_OF(entry, Definition, entry);
            bool has_module = name_compare(definition->module, import->module) == 0;
            if (has_module || name_compare(definition->name, import->name) == 0) {
                suggestion_offer(has_module ? &name : &module,
                                 has_module ? definition->name : definition->module);
            }
        }
    }
    if (name.best.data != NULL) {
        link_report_suggest(report, import->module, name.best);
    } else if (module.best.data != NULL) {
        link_report_suggest(report, module.best, import->name);
    }
}

static void check_item(LinkReport *report, uint32_t index, const wm_store *store,
                       const Meaning *meaning) {
    if (meaning->item == NULL || store == NULL) {
        return;
    }
    if (meaning->store_serial != store->serial) {
        link_report_foreign(report, index);
    } else {
        link_check_extern(report, index, store, meaning->item);
    }
}

// Without a store, what belongs to one is not checked.
static wm_error *resolve_imports(const wm_linker *linker, const wm_store *store,
                                 wm_linked_module *linked) {
    const Module *decoded = linked->module->decoded;
    LinkReport report = {.module = linked->module};
    for (uint32_t index = 0; index < decoded->import_count; index++) {
        Meaning *meaning = &linked->meanings[index];
        if (!resolve(linker, &decoded->imports[index], meaning)) {
            if (link_report_missing(&report, index)) {
                suggest_definition(linker, &decoded->imports[index], &report);
            }
        } else if (meaning->item != NULL) {
            check_item(&report, index, store, meaning);
        } else if (meaning->signature != NULL) {
            link_check_type(&report, index, &canonical_of_signature(meaning->signature)->as_extern);
        } else if (decoded->imports[index].kind != EXTERN_FUNCTION && !meaning->is_new_memory) {
            link_check_type(&report, index, &(wm_extern_type){.kind = EXTERN_FUNCTION});
        }
        meaning->signature = NULL;
    }
    return link_report_finish(&report);
}

// A signature from text has no supertype, so a function that matches has the import's very type.
// The instance keeps that alive, and nothing else can reach the function unless there is one.
static wm_error *gather_imports(const wm_linked_module *linked, wm_store *store,
                                wm_extern **imports) {
    const Module *decoded = linked->module->decoded;
    wm_error *error = NULL;
    for (uint32_t index = 0; error == NULL && index < decoded->import_count; index++) {
        const Meaning *meaning = &linked->meanings[index];
        const wm_extern_type *type = &linked->module->import_types[index];
        if (meaning->item != NULL) {
            imports[index] = meaning->item;
        } else if (meaning->is_new_memory) {
            wm_memory *memory = NULL;
            RETURN_IF_HELD(store);
            error = memory_new(store, type, NULL, decoded->imported[EXTERN_MEMORY], &memory);
            imports[index] = wm_memory_extern(memory);
        } else {
            imports[index] =
                wm_func_extern(host_function_new(store, type->signature, &meaning->function));
            error = imports[index] == NULL ? failure_out_of_memory() : NULL;
        }
    }
    return error;
}

static wm_error *instantiate_checked(const wm_linked_module *linked, wm_store *store,
                                     wm_instance **instance) {
    uint32_t count = linked->module->decoded->import_count;
    wm_extern **imports = store_allocate(store, count * sizeof *imports, NULL);
    if (imports == NULL) {
        return failure_out_of_memory();
    }
    wm_error *error = gather_imports(linked, store, imports);
    if (error == NULL) {
        error = wm_instance_new(store, linked->module, imports, count, instance);
    }
    store_deallocate(store, imports);
    return error;
}

static size_t linked_size(const wm_module *module) {
    return sizeof(wm_linked_module) + module->decoded->import_count * sizeof(Meaning);
}

static wm_error *engines_differ(void) {
    return failure_new(WM_ERROR_ARGUMENT, "the linker, store and module must share an engine");
}

wm_error *wm_linker_instantiate(const wm_linker *linker, wm_store *store, wm_module *module,
                                wm_instance **instance) {
    if (store->engine != linker->engine || module->engine != linker->engine) {
        return engines_differ();
    }
    wm_linked_module *linked = store_allocate(store, linked_size(module), NULL);
    if (linked == NULL) {
        return failure_out_of_memory();
    }
    linked->module = module;
    wm_error *error = resolve_imports(linker, store, linked);
    if (error == NULL) {
        error = instantiate_checked(linked, store, instance);
    }
    store_deallocate(store, linked);
    return error;
}

wm_error *wm_linker_link(const wm_linker *linker, wm_module *module, wm_linked_module **linked) {
    if (module->engine != linker->engine) {
        return engines_differ();
    }
    wm_linked_module *result = malloc(linked_size(module));
    if (result == NULL) {
        return failure_out_of_memory();
    }
    result->module = module_hold(module);
    wm_error *error = resolve_imports(linker, NULL, result);
    if (error != NULL) {
        wm_linked_module_free(result);
        return error;
    }
    *linked = result;
    return NULL;
}

void wm_linked_module_free(wm_linked_module *linked) {
    if (linked != NULL) {
        module_release(linked->module);
        free(linked);
    }
}

wm_error *wm_linked_module_instantiate(const wm_linked_module *linked, wm_store *store,
                                       wm_instance **instance) {
    if (store->engine != linked->module->engine) {
        return engines_differ();
    }
    LinkReport report = {.module = linked->module};
    for (uint32_t index = 0; index < linked->module->decoded->import_count; index++) {
        check_item(&report, index, store, &linked->meanings[index]);
    }
    wm_error *error = link_report_finish(&report);
    return error != NULL ? error : instantiate_checked(linked, store, instance);
}

static void release_linked_module(void *linked) {
    module_release(((wm_linked_module *)linked)->module);
}

// The store keeps the module, whose types the new host functions have.
wm_error *wm_linker_resolve(const wm_linker *linker, wm_store *store, wm_module *module,
                            wm_extern **imports) {
    if (store->engine != linker->engine || module->engine != linker->engine) {
        return engines_differ();
    }
    wm_linked_module *linked = store_allocate(store, linked_size(module), release_linked_module);
    if (linked == NULL) {
        return failure_out_of_memory();
    }
    linked->module = module_hold(module);
    wm_error *error = resolve_imports(linker, store, linked);
    return error != NULL ? error : gather_imports(linked, store, imports);
}
