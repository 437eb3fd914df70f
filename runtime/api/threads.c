// wasi-threads. Each thread instantiates the spawner's module again, in a store of its own, with
// the same shared memories and host functions.

#include "runtime/execute/threads.h"

#include "runtime/execute/call.h"
#include "runtime/instance/failure.h"
#include "runtime/wasi/preview1/context.h"

enum {
    // About what the time that a spawn may wait at the limit would cost as a sleep.
    SPAWN_FUEL = 1000,
    SPAWN_FAILED = -1,
};

static const char entry_name[] = "wasi_thread_start";

static bool can_be_entry(const wm_func *func) {
    const wm_signature *signature = func == NULL ? NULL : wm_func_signature(func);
    return signature != NULL && wm_signature_parameter_count(signature) == 2 &&
           wm_signature_parameter(signature, 0) == WM_I32 &&
           wm_signature_parameter(signature, 1) == WM_I32 &&
           wm_signature_result_count(signature) == 0;
}

static bool can_be_shared(const wm_instance *instance, const Import *import) {
    return import->kind == EXTERN_FUNCTION
               ? instance_function(instance, import->index)->context.instance == NULL
               : import->kind == EXTERN_MEMORY &&
                     (instance->memories[import->index]->type.flags & WM_SHARED);
}

// These are faults of the build, which no guest could work around.
static wm_error *check_spawner(wm_instance *instance) {
    if (instance == NULL || !can_be_entry(wm_instance_func(instance, entry_name))) {
        return wm_trap_new("thread-spawn needs the export %s, with two i32 parameters", entry_name);
    }
    const wm_store *store = instance_store(instance);
    if (store->checkpoint != NULL) {
        return wm_trap_new("a store that has a checkpoint cannot spawn threads");
    }
    if (store_is_spawned(store) && instance != store->instances[0]) {
        return wm_trap_new("in a spawned thread, only its own instance can call thread-spawn");
    }
    const Module *module = instance->module->decoded;
    if (module->imported[EXTERN_MEMORY] == 0) {
        return wm_trap_new("thread-spawn needs a module that imports its shared memory");
    }
    for (const Import *import = module->imports; import < module->imports + module->import_count;
         import++) {
        if (!can_be_shared(instance, import)) {
            return wm_trap_new("threads cannot share the import \"%s\" \"%s\": it is neither a "
                               "shared memory nor a function of the host",
                               printable_name(import->module).text,
                               printable_name(import->name).text);
        }
    }
    return NULL;
}

// The leader owns the types and the data of host functions. Null if memory is short.
static wm_extern *share_import(const wm_instance *instance, const Import *import, wm_store *store) {
    if (import->kind == EXTERN_MEMORY) {
        return wm_memory_extern(memory_lend(instance->memories[import->index], store));
    }
    HostFunction function = *(const HostFunction *)instance_function(instance, import->index);
    function.finalizer = NULL;
    return wm_func_extern(host_function_new(store, function_type(&function.func), &function));
}

// False if memory is short.
static bool furnish(GuestThread *thread, const wm_instance *instance) {
    const Module *module = instance->module->decoded;
    const wm_store *spawner = instance_store(instance);
    wm_store *store = thread->store;
    wm_wasi *wasi = spawner->wasi;
    if (wasi != NULL && !wasi->is_shared) {
        wasi->is_shared = true;
    }
    store->wasi = wasi;
    store->data = spawner->data;
    thread->module = instance->module->origin;
    thread->imports = store_allocate(store, module->import_count * sizeof *thread->imports, NULL);
    bool is_whole = thread->imports != NULL;
    for (uint32_t index = 0; is_whole && index < module->import_count; index++) {
        thread->imports[index] = share_import(instance, &module->imports[index], store);
        is_whole = thread->imports[index] != NULL;
    }
    return is_whole;
}

static void retire(GuestThread *thread, wm_error *error) {
    wm_store *store = thread->store;
    ThreadGroup *group = store->group;
    threads_dismiss(thread, error);
    wm_store_free(store);
    threads_vacate(group, thread);
}

// The start function runs here too, since it may wait for another thread.
static void *run_thread(void *context) {
    GuestThread *thread = context;
    wm_store *store = thread->store;
    wm_instance *instance = NULL;
    wm_error *error = wm_instance_new(store, thread->module, thread->imports,
                                      thread->module->decoded->import_count, &instance);
    if (error == NULL) {
        wm_raw arguments[] = {{.i32 = thread->id}, {.i32 = thread->argument}};
        error = wm_func_call_raw(wm_instance_func(instance, entry_name), arguments);
    }
    store->group->store_count--;
    retire(thread, error);
    return NULL;
}

// A store counts only while it holds its memories, so a wait never overlooks a holder outside.
static int32_t spawn(wm_instance *instance, int32_t argument) {
    wm_store *spawner = instance_store(instance);
    ThreadGroup *group = threads_group(spawner);
    wm_store *store = NULL;
    if (group != NULL) {
        wm_error_free(wm_store_new(spawner->engine, &store));
    }
    GuestThread *thread = store == NULL ? NULL : threads_admit(instance, store);
    if (thread == NULL) {
        wm_store_free(store);
        return SPAWN_FAILED;
    }
    int32_t id = thread->id;
    thread->argument = argument;
    if (furnish(thread, instance)) {
        group->store_count++;
        if (thread_start_for_guest(run_thread, thread)) {
            return id;
        }
        group->store_count--;
    }
    retire(thread, NULL);
    return SPAWN_FAILED;
}

static wm_error *call_thread_spawn(wm_caller *caller, void *data, wm_raw *slots) {
    (void)data;
    wm_instance *instance = wm_caller_instance(caller);
    wm_error *error = check_spawner(instance);
    if (error != NULL) {
        return error;
    }
    Meter meter = instance_meter(instance);
    if (!meter_spend(&meter, SPAWN_FUEL)) {
        return failure_from_trap(meter.trap);
    }
    slots[0].i32 = spawn(instance, slots[0].i32);
    return NULL;
}

wm_error *wm_linker_define_wasi_threads(wm_linker *linker) {
    return wm_linker_define_raw_func(linker, "wasi", "thread-spawn", "i32 -> i32",
                                     call_thread_spawn, NULL);
}

wm_error *wm_store_end_threads(wm_store *store) {
    return threads_end(store);
}
