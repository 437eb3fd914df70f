// Prints the sum of 2 and 3, as a component computes it. This is both C and C++.

#include <stdio.h>
#include <stdlib.h>

#include <wasmunch_component.h>

// Both libraries have a function of this name too.
void arena_init(wm_error *error);

void arena_init(wm_error *error) {
    if (error != NULL) {
        fprintf(stderr, "%s\n", wm_error_message(error));
        exit(1);
    }
}

int main(void) {
    static const char text[] =
        "(component"
        "  (core module $M (func (export \"add\") (param i32 i32) (result i32)"
        "    (i32.add (local.get 0) (local.get 1))))"
        "  (core instance $m (instantiate $M))"
        "  (func (export \"add\") (param \"a\" u8) (param \"b\" u8) (result u8)"
        "    (canon lift (core func $m \"add\"))))";
    void (*check)(wm_error *) = arena_init;
    wm_engine *engine = NULL;
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    wm_store *store = NULL;
    wm_component_instance *instance = NULL;
    check(wm_engine_new(NULL, &engine));
    check(wm_component_read(engine, text, sizeof text - 1, &component));
    check(wm_component_linker_new(engine, &linker));
    check(wm_component_linker_define_wasi(linker));
    check(wm_store_new(engine, &store));
    check(wm_component_linker_instantiate(linker, store, component, &instance));

    wm_val arguments[] = {wm_val_u8(2), wm_val_u8(3)};
    wm_val sum;
    check(wm_component_func_call(wm_component_instance_func(instance, NULL, "add"), arguments, 2,
                                 &sum));
    printf("%d\n", sum.u8);

    wm_store_free(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    wm_engine_free(engine);
    return 0;
}
