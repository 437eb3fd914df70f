// A plugin, such as a module of a web server or of Python, that links the library statically.
#include "test/hosts/plugin.h"

#include <stdlib.h>

struct PluginGuest {
    wm_store *store;
    wm_instance *instance;
    void (*on_pause)(void);
};

static const char text[] =
    "(import \"host\" \"pause\" (func $pause)) (memory (export \"memory\") 1)"
    "(func (export \"load\") (param i32) (result i32) (call $pause) (i32.load (local.get 0)))"
    "(func (export \"spin\") (call $pause) (loop (br 0)))";

static wm_error *run_pause(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    const PluginGuest *guest = data;
    if (guest->on_pause != NULL) {
        guest->on_pause();
    }
    return NULL;
}

static bool succeeded(wm_error *error) {
    bool is_null = error == NULL;
    wm_error_free(error);
    return is_null;
}

static void stop(PluginGuest *guest) {
    wm_store_free(guest->store);
    free(guest);
}

static PluginGuest *start(int32_t secret, void (*on_pause)(void)) {
    PluginGuest *guest = calloc(1, sizeof *guest);
    if (guest == NULL) {
        return NULL;
    }
    guest->on_pause = on_pause;
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    wm_linker *linker = NULL;
    bool has_started =
        succeeded(wm_engine_new(NULL, &engine)) &&
        succeeded(wm_module_read(engine, text, sizeof text - 1, &module)) &&
        succeeded(wm_store_new(engine, &guest->store)) &&
        succeeded(wm_linker_new(engine, &linker)) &&
        succeeded(wm_linker_define_raw_func(linker, "host", "pause", "", run_pause, guest)) &&
        succeeded(wm_linker_instantiate(linker, guest->store, module, &guest->instance)) &&
        succeeded(wm_memory_write(wm_instance_memory(guest->instance, "memory"), 0, &secret,
                                  sizeof secret));
    wm_linker_free(linker);
    wm_module_free(module);
    wm_engine_free(engine);
    if (!has_started) {
        stop(guest);
        return NULL;
    }
    return guest;
}

static wm_trap call(const PluginGuest *guest, const char *name, wm_raw *slot) {
    wm_error *error = wm_func_call_raw(wm_instance_func(guest->instance, name), slot);
    wm_trap trap = wm_error_trap(error);
    wm_error_free(error);
    return trap;
}

static int32_t load(PluginGuest *guest, int32_t address) {
    wm_raw slot = {.i32 = address};
    wm_trap trap = call(guest, "load", &slot);
    return trap == WM_TRAP_NONE ? slot.i32 : -(int32_t)trap;
}

static wm_trap spin(PluginGuest *guest, uint64_t nanoseconds) {
    return succeeded(wm_store_set_timeout(guest->store, nanoseconds))
               ? call(guest, "spin", &(wm_raw){0})
               : WM_TRAP_NONE;
}

const Plugin plugin = {start, load, spin, stop};
