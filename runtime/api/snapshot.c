// Runs an initializer, and writes a module that starts from where it ended.
#include "runtime/instance/snapshot/snapshot.h"

#include "runtime/execute/task.h"
#include "runtime/wasi/preview1/context.h"

// The guest's C library would go on using the number, which no later host knows.
static wm_error *check_descriptors(const wm_wasi *wasi) {
    for (uint32_t number = 0; wasi != NULL && number < wasi->descriptors.count; number++) {
        const Descriptor *descriptor = descriptors_get(&wasi->descriptors, number);
        if (descriptor != NULL && descriptor->file.origin == HOST_OPENED &&
            descriptor->preopened_name == NULL) {
            const char *kind = descriptor->file.type == HOST_FILE_FOLDER ? "folder" : "file";
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "a snapshot cannot keep the open %s with descriptor %u",
                               host_is_socket(&descriptor->file) ? "socket" : kind, number);
        }
        if (descriptor != NULL && descriptor->is_renumbered) {
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "a snapshot cannot keep what the guest has moved to descriptor %u",
                               number);
        }
    }
    return NULL;
}

// Another thread could change one while it is read.
static wm_error *check_memories(const wm_instance *instance) {
    const Module *module = instance->module->decoded;
    for (uint32_t index = module->imported[EXTERN_MEMORY]; index < module->memory_count; index++) {
        if (instance->memories[index]->linear->holders > 1) {
            return failure_new(WM_ERROR_UNSUPPORTED,
                               "a snapshot cannot keep memory %u, which another store shares",
                               index);
        }
    }
    return NULL;
}

static wm_error *take_snapshot(wm_instance *instance, const char *initializer, uint8_t **bytes,
                               size_t *size) {
    const wm_store *store = instance_store(instance);
    if (instance->attachment != NULL) {
        return failure_new(WM_ERROR_UNSUPPORTED, "a snapshot cannot keep another engine's state");
    }
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber->call != NULL) {
            return failure_new(WM_ERROR_UNSUPPORTED, "a snapshot cannot keep an unfinished call");
        }
    }
    for (const wm_task *task = store->tasks; task != NULL; task = task->next) {
        if (!task_has_ended(task)) {
            return failure_new(WM_ERROR_UNSUPPORTED, "a snapshot cannot keep a suspended call");
        }
    }
    Bytes module = {0};
    wm_error *error = check_descriptors(store->wasi);
    error = error != NULL ? error : check_memories(instance);
    error = error != NULL ? error : snapshot_write(instance, initializer, &module);
    if (error == NULL) {
        *bytes = (uint8_t *)module.data;
        *size = module.size;
    }
    return error;
}

wm_error *wm_instance_snapshot(wm_instance *instance, uint8_t **bytes, size_t *size) {
    return take_snapshot(instance, NULL, bytes, size);
}

static wm_error *check_initializer(const Module *module, const char *name) {
    const Export *export = module_find_export(module, name_from_string(name));
    const FunctionType *type = export != NULL && export->kind == EXTERN_FUNCTION
                                   ? module_function_type(module, export->index)
                                   : NULL;
    if (type == NULL || type->parameter_count + type->result_count > 0) {
        return failure_new(WM_ERROR_ARGUMENT,
                           type == NULL ? "the module exports no function named %s"
                                        : "the initializer %s has parameters or results",
                           printable_name(name_from_string(name)).text);
    }
    return NULL;
}

wm_error *wm_linker_snapshot(const wm_linker *linker, wm_store *store, wm_module *module,
                             const char *initializer, uint8_t **bytes, size_t *size) {
    if (initializer == NULL) {
        initializer = "wizer.initialize";
        if (module_find_export(module->decoded, name_from_string("wizer-initialize")) != NULL ||
            module_find_export(module->decoded, name_from_string(initializer)) == NULL) {
            initializer = "wizer-initialize";
        }
    }
    wm_instance *instance = NULL;
    wm_error *error = check_initializer(module->decoded, initializer);
    error = error != NULL ? error : snapshot_check_imports(module->decoded);
    error = error != NULL ? error : wm_linker_instantiate(linker, store, module, &instance);
    if (error != NULL) {
        return error;
    }
    wm_func *reactor = wm_instance_func(instance, "_initialize");
    wm_func *chosen = wm_instance_func(instance, initializer);
    if (reactor != NULL && reactor != chosen) {
        error = wm_func_call(reactor, NULL, 0, NULL, 0);
    }
    error = error != NULL ? error : wm_func_call(chosen, NULL, 0, NULL, 0);
    return error != NULL ? error : take_snapshot(instance, initializer, bytes, size);
}
