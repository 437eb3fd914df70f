// A WASI command that starts once, waits at its first read, and serves each request from there.
//
// Without arguments it runs the small guest below. Any other command does as well, such as CPython:
//
//     checkpoints python.wasm -c 'exec(input())'
#include <errno.h>

#include "check.h"

// It adds each request to all that it has read, and prints the whole.
static const char text[] =
    "(import \"wasi_snapshot_preview1\" \"fd_read\"  (func $read  (param i32 i32 i32 i32) (result "
    "i32)))"
    "(import \"wasi_snapshot_preview1\" \"fd_write\" (func $write (param i32 i32 i32 i32) (result "
    "i32)))"
    "(memory 1) (data (i32.const 100) \"so far: \")"
    "(global $size (mut i32) (i32.const 8))"
    "(func (export \"_start\")"
    "  (i32.store (i32.const 0) (i32.add (i32.const 100) (global.get $size)))"
    "  (i32.store (i32.const 4) (i32.const 1000))"
    "  (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))"
    "  (global.set $size (i32.add (global.get $size) (i32.load (i32.const 8))))"
    "  (i32.store (i32.const 0) (i32.const 100))"
    "  (i32.store (i32.const 4) (global.get $size))"
    "  (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))";

static const char *const requests[] = {
    "secret = 42; print(secret)\n",
    "print('secret' in globals())\n",
};

// With no request to give, it suspends the guest.
static ptrdiff_t read_request(void *data, void *buffer, size_t size) {
    const char **rest = data;
    if (*rest == NULL) {
        return -EAGAIN;
    }
    size = strlen(*rest) < size ? strlen(*rest) : size;
    memcpy(buffer, *rest, size);
    *rest += size;
    return (ptrdiff_t)size;
}

int main(int count, char **arguments) {
    wm_engine *engine;
    wm_module *module;
    wm_linker *linker;
    check(wm_engine_new(NULL, &engine));
    check(count > 1 ? wm_module_load(engine, arguments[1], &module)
                    : wm_module_read(engine, text, strlen(text), &module));
    check(wm_linker_new(engine, &linker));
    check(wm_linker_define_wasi(linker));

    const char *request = NULL;
    wm_wasi *wasi;
    check(wm_wasi_new(&wasi));
    check(wm_wasi_inherit_streams(wasi));
    wm_wasi_set_input(wasi, read_request, &request);
    for (int index = 1; index < count; index++) {
        check(wm_wasi_add_argument(wasi, arguments[index]));
    }

    wm_store *store;
    wm_instance *instance;
    wm_task *task;
    check(wm_store_new(engine, &store));
    wm_store_set_wasi(store, wasi);
    check(wm_linker_instantiate(linker, store, module, &instance));
    check(wm_task_new(wm_instance_func(instance, "_start"), NULL, 0, &task));
    check(wm_task_run(task));
    check(wm_store_checkpoint(store));

    for (size_t index = 0; index < sizeof requests / sizeof *requests; index++) {
        request = requests[index];
        wm_error *end = wm_task_run(task);
        if (wm_error_code(end) != WM_ERROR_EXIT) {
            check(end);
        }
        wm_error_free(end);
        // However the request has ended, the task now waits at its first read again.
        check(wm_store_restore(store));
    }

    wm_store_free(store);
    wm_linker_free(linker);
    wm_module_free(module);
    wm_engine_free(engine);
    return 0;
}

// Output:
// so far: secret = 42; print(secret)
// so far: print('secret' in globals())
