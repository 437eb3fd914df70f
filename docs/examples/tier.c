// The smallest engine that has wasmunch as its tier. It owns one global, and its "interpreter" is a
// line of C. docs/tier.md explains each step, and tiered/ is a real one.
#include <pthread.h>

#include "check.h"

static const char text[] = "(module"
                           "  (global $total (mut i32) (i32.const 0))"
                           "  (func $add (export \"add\") (param i32)"
                           "    (global.set $total (i32.add (global.get $total) (local.get 0)))))";

static int32_t total = 100; // the guest has been running for a while

// wasmunch calls this for a function that is not installed.
static wm_error *interpret(wm_caller *caller, void *data, uint32_t function, wm_raw *slots) {
    (void)caller;
    (void)data;
    printf("interpreting function %u\n", function);
    total += slots[0].i32;
    return NULL;
}

static void *compile_and_install(void *job) {
    wm_code *code;
    check(wm_job_compile(job, &code));
    check(wm_code_install(code));
    wm_code_free(code);
    return NULL;
}

int main(void) {
    uint8_t *binary;
    size_t size;
    wm_engine *engine;
    wm_compiler *compiler;
    wm_store *store;
    check(wm_text_to_binary(text, strlen(text), &binary, &size));
    check(wm_engine_new(NULL, &engine));
    check(wm_compiler_new(engine, binary, size, &compiler));
    check(wm_store_new(engine, &store));
    wm_buffer_free(binary);

    wm_global *global;
    wm_instance *instance;
    check(
        wm_global_attach(store, wm_compiler_type(compiler, WM_EXTERN_GLOBAL, 0), &total, &global));
    wm_attachment attachment = {.globals = &global, .run = interpret};
    check(wm_compiler_attach(compiler, store, &attachment, &instance));

    wm_func *add = wm_instance_func(instance, "add");
    check(wm_instance_call(instance, add, &(wm_raw){.i32 = 20}));
    printf("total: %d\n", total);

    // A real engine would go on interpreting meanwhile.
    wm_job *job;
    pthread_t background;
    check(wm_job_new(compiler, 0, WM_NO_OFFSET, NULL, 0, &job));
    if (pthread_create(&background, NULL, compile_and_install, job) != 0) {
        return 1;
    }
    pthread_join(background, NULL);
    wm_job_free(job);

    check(wm_instance_call(instance, add, &(wm_raw){.i32 = 3}));
    printf("total: %d\n", total);

    wm_store_free(store);
    wm_compiler_free(compiler);
    wm_engine_free(engine);
    return 0;
}

// Output:
// interpreting function 0
// total: 120
// total: 123
