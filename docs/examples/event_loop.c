// Runs async calls of a component from the host's own loop, and answers its import when it can.
//
//     cc event_loop.c $(pkg-config --cflags --libs wasmunch-component)
#include <wasmunch_component.h>

#include "check.h"

// total(item) is 3 * price(item), and waits on its stack for the price.
static const char text[] =
    "(component"
    "  (import \"price\" (func $price async (param \"item\" u32) (result u32)))"
    "  (canon lower (func $price) (core func $price))"
    "  (canon task.return (result u32) (core func $return))"
    "  (core module $Shop"
    "    (import \"\" \"price\" (func $price (param i32) (result i32)))"
    "    (import \"\" \"return\" (func $return (param i32)))"
    "    (func (export \"total\") (param i32)"
    "      (call $return (i32.mul (i32.const 3) (call $price (local.get 0))))))"
    "  (core instance $shop (instantiate $Shop (with \"\" (instance"
    "    (export \"price\" (func $price)) (export \"return\" (func $return))))))"
    "  (func (export \"total\") async (param \"item\" u32) (result u32)"
    "    (canon lift (core func $shop \"total\") async)))";

enum {
    ITEM_COUNT = 3
};

static wm_call *questions[ITEM_COUNT];
static int unfinished_count;

// A real host would send a request here, and add its socket to its loop.
static wm_error *ask_price(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    uint32_t item = arguments[0].u32;
    if (item >= ITEM_COUNT || questions[item] != NULL) {
        return wm_trap_new("cannot ask for item %u", item);
    }
    printf("asked for item %u\n", item);
    questions[item] = call;
    wm_call_defer(call, NULL, NULL);
    return NULL;
}

// This stands for poll(), which would also be given wm_components_waits and the deadline.
static void wait_for_an_answer(void) {
    for (uint32_t item = ITEM_COUNT; item-- > 0;) {
        if (questions[item] != NULL) {
            check(wm_call_return(questions[item], wm_val_u32(10 + item)));
            questions[item] = NULL;
            return;
        }
    }
}

static void print_total(void *name, const wm_val *total) {
    if (total != NULL) {
        printf("%s cost %u\n", (const char *)name, total->u32);
    }
    unfinished_count--;
}

int main(void) {
    static const wm_member imports[] = {
        {"price", "async func(item: u32) -> u32", ask_price, NULL},
    };
    wm_engine *engine;
    wm_component *component;
    wm_component_linker *linker;
    wm_store *store;
    wm_component_instance *instance;
    check(wm_engine_new(NULL, &engine));
    check(wm_component_read(engine, text, strlen(text), &component));
    check(wm_component_linker_new(engine, &linker));
    check(wm_component_linker_define(linker, NULL, imports, 1, NULL));
    check(wm_store_new(engine, &store));
    check(wm_component_linker_instantiate(linker, store, component, &instance));

    static char names[ITEM_COUNT][8] = {"apples", "pears", "plums"};
    wm_component_func *total = wm_component_instance_func(instance, NULL, "total");
    for (uint32_t item = 0; item < ITEM_COUNT; item++) {
        wm_val argument = wm_val_u32(item);
        check(wm_component_func_start(total, &argument, 1, print_total, names[item], NULL));
        unfinished_count++;
    }
    while (unfinished_count > 0) {
        if (wm_components_deadline(store) != 0) {
            wait_for_an_answer();
        }
        check(wm_components_run(store));
    }

    wm_store_free(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    wm_engine_free(engine);
    return 0;
}

// Output:
// asked for item 0
// asked for item 1
// asked for item 2
// plums cost 36
// pears cost 33
// apples cost 30
