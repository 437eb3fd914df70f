// Holds a hostile guest to limits on memory, stack, fuel and time.
#include "check.h"

static const char text[] =
    "(module"
    "  (memory 0)"
    "  (func (export \"hoard\") (result i32)"
    "    (loop $more (br_if $more (i32.ne (memory.grow (i32.const 1)) (i32.const -1))))"
    "    (memory.size))"
    "  (func $recurse (export \"recurse\") (call $recurse))"
    "  (func (export \"spin\") (loop $again (br $again))))";

static void run(wm_instance *instance, const char *name) {
    wm_error *error = wm_func_call(wm_instance_func(instance, name), NULL, 0, NULL, 0);
    printf("%s: %s\n", name, wm_error_message(error));
    wm_error_free(error);
}

int main(void) {
    // Only fuel needs other code. The limits and the timeout work with any engine.
    wm_config *config;
    wm_engine *engine;
    wm_module *module;
    check(wm_config_new(&config));
    wm_config_set_metered(config, true);
    check(wm_engine_new(config, &engine));
    wm_config_free(config);
    check(wm_module_read(engine, text, strlen(text), &module));

    wm_store *store;
    wm_instance *instance;
    check(wm_store_new(engine, &store));
    wm_store_set_limit(store, WM_LIMIT_TOTAL_BYTES, 1 << 20);
    wm_store_set_limit(store, WM_LIMIT_STACK_BYTES, 256 << 10);
    check(wm_instance_new(store, module, NULL, 0, &instance));

    wm_value pages;
    check(wm_func_call(wm_instance_func(instance, "hoard"), NULL, 0, &pages, 1));
    printf("hoard: %d pages\n", pages.i32);
    run(instance, "recurse");

    wm_store_set_fuel(store, 1000000);
    run(instance, "spin");
    wm_store_set_fuel(store, WM_UNLIMITED);

    check(wm_store_set_timeout(store, 20000000)); // 20 ms
    run(instance, "spin");

    wm_store_free(store);
    wm_module_free(module);
    wm_engine_free(engine);
    return 0;
}

// Output:
// hoard: 16 pages
// recurse: call stack exhausted
// spin: all fuel consumed
// spin: interrupted
