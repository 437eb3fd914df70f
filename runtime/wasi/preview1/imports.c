// Offers the WASI functions to a linker, and carries a guest's call to one of them.

#include "runtime/wasi/preview1/imports.h"

#include "runtime/execute/call.h"
#include "runtime/execute/task.h"
#include "runtime/wasi/preview1/functions.h"

#define I32(index) slots[index].u32
#define I64(index) slots[index].u64
#define BUFFER(index) ((WasiBuffer){I32(index), I32((index) + 1)})
// The inherited rights, at `index + 2`, are ignored.
#define OPENING(index) ((WasiOpening){I32(index), I64((index) + 1), I32((index) + 3)})

// X(name, the import's parameters, the arguments of wasi_<name>)
// clang-format off
#define WASI_FUNCTIONS(X)                                                                        \
    X(args_get, "i32 i32", call, I32(0), I32(1))                                                 \
    X(args_sizes_get, "i32 i32", call, I32(0), I32(1))                                           \
    X(clock_res_get, "i32 i32", call, I32(0), I32(1))                                            \
    X(clock_time_get, "i32 i64 i32", call, I32(0), I64(1), I32(2))                               \
    X(environ_get, "i32 i32", call, I32(0), I32(1))                                              \
    X(environ_sizes_get, "i32 i32", call, I32(0), I32(1))                                        \
    X(fd_advise, "i32 i64 i64 i32", call, I32(0), I64(1), I64(2), I32(3))                        \
    X(fd_allocate, "i32 i64 i64", call, I32(0), I64(1), I64(2))                                  \
    X(fd_close, "i32", call, I32(0))                                                             \
    X(fd_datasync, "i32", call, I32(0))                                                          \
    X(fd_fdstat_get, "i32 i32", call, I32(0), I32(1))                                            \
    X(fd_fdstat_set_flags, "i32 i32", call, I32(0), I32(1))                                      \
    X(fd_fdstat_set_rights, "i32 i64 i64", call, I32(0), I64(1), I64(2))                         \
    X(fd_filestat_get, "i32 i32", call, I32(0), I32(1))                                          \
    X(fd_filestat_set_size, "i32 i64", call, I32(0), I64(1))                                     \
    X(fd_filestat_set_times, "i32 i64 i64 i32", call, I32(0), I64(1), I64(2), I32(3))            \
    X(fd_pread, "i32 i32 i32 i64 i32", call, I32(0), BUFFER(1), I64(3), I32(4))                  \
    X(fd_prestat_dir_name, "i32 i32 i32", call, I32(0), BUFFER(1))                               \
    X(fd_prestat_get, "i32 i32", call, I32(0), I32(1))                                           \
    X(fd_pwrite, "i32 i32 i32 i64 i32", call, I32(0), BUFFER(1), I64(3), I32(4))                 \
    X(fd_read, "i32 i32 i32 i32", call, I32(0), BUFFER(1), I32(3))                               \
    X(fd_readdir, "i32 i32 i32 i64 i32", call, I32(0), BUFFER(1), I64(3), I32(4))                \
    X(fd_renumber, "i32 i32", call, I32(0), I32(1))                                              \
    X(fd_seek, "i32 i64 i32 i32", call, I32(0), I64(1), I32(2), I32(3))                          \
    X(fd_sync, "i32", call, I32(0))                                                              \
    X(fd_tell, "i32 i32", call, I32(0), I32(1))                                                  \
    X(fd_write, "i32 i32 i32 i32", call, I32(0), BUFFER(1), I32(3))                              \
    X(path_create_directory, "i32 i32 i32", call, I32(0), BUFFER(1))                             \
    X(path_filestat_get, "i32 i32 i32 i32 i32", call, I32(0), I32(1), BUFFER(2), I32(4))         \
    X(path_filestat_set_times, "i32 i32 i32 i32 i64 i64 i32",                                    \
      call, I32(0), I32(1), BUFFER(2), I64(4), I64(5), I32(6))                                   \
    X(path_link, "i32 i32 i32 i32 i32 i32 i32",                                                  \
      call, I32(0), I32(1), BUFFER(2), I32(4), BUFFER(5))                                        \
    X(path_open, "i32 i32 i32 i32 i32 i64 i64 i32 i32",                                          \
      call, I32(0), I32(1), BUFFER(2), OPENING(4), I32(8))                                       \
    X(path_readlink, "i32 i32 i32 i32 i32 i32", call, I32(0), BUFFER(1), BUFFER(3), I32(5))      \
    X(path_remove_directory, "i32 i32 i32", call, I32(0), BUFFER(1))                             \
    X(path_rename, "i32 i32 i32 i32 i32 i32", call, I32(0), BUFFER(1), I32(3), BUFFER(4))        \
    X(path_symlink, "i32 i32 i32 i32 i32", call, BUFFER(0), I32(2), BUFFER(3))                   \
    X(path_unlink_file, "i32 i32 i32", call, I32(0), BUFFER(1))                                  \
    X(poll_oneoff, "i32 i32 i32 i32", call, I32(0), I32(1), I32(2), I32(3))                      \
    X(proc_raise, "i32", call, I32(0))                                                           \
    X(random_get, "i32 i32", call, BUFFER(0))                                                    \
    X(sched_yield, "", call)                                                                     \
    X(sock_accept, "i32 i32 i32", call, I32(0), I32(1), I32(2))                                  \
    X(sock_recv, "i32 i32 i32 i32 i32 i32", call, I32(0), BUFFER(1), I32(3), I32(4), I32(5))     \
    X(sock_send, "i32 i32 i32 i32 i32", call, I32(0), BUFFER(1), I32(3), I32(4))                 \
    X(sock_shutdown, "i32 i32", call, I32(0), I32(1))
// clang-format on

#define X(name, parameters, ...)                                          \
    static WasiErrno unpack_##name(WasiCall *call, const wm_raw *slots) { \
        (void)slots;                                                      \
        return wasi_##name(__VA_ARGS__);                                  \
    }
WASI_FUNCTIONS(X)
#undef X

const WasiFunction wasi_functions[] = {
#define X(name, parameters, ...) {#name, parameters " -> i32", unpack_##name},
    WASI_FUNCTIONS(X)
#undef X
};

const size_t wasi_function_count = COUNT_OF(wasi_functions);

static bool begin_blocking(void *caller) {
    return wm_caller_begin_blocking(caller);
}

static void end_blocking(void *caller) {
    wm_caller_end_blocking(caller);
}

static void await_descriptor(void *caller, int descriptor, unsigned directions) {
    unsigned events =
        (directions & HOST_READ ? WM_READABLE : 0) | (directions & HOST_WRITE ? WM_WRITABLE : 0);
    task_wait_for_descriptor(task_of_caller(caller), descriptor, events);
}

static void await_time(void *caller, uint64_t nanoseconds) {
    task_wait_for_time(task_of_caller(caller), nanoseconds);
}

wm_error *wasi_spare_cache(wm_wasi *wasi, const wm_store *store) {
    const char *cache = store->engine->settings.cache_folder;
    if (cache != NULL && wm_wasi_can_change(wasi, cache)) {
        return failure_new(
            WM_ERROR_ARGUMENT,
            "the cache %s holds native code, so it cannot be inside a folder that the "
            "guest can write",
            cache);
    }
    wasi->spares_cache = true;
    return NULL;
}

static wm_error *dispatch(wm_caller *caller, const WasiFunction *function, wm_raw *slots,
                          bool unstable) {
    uint8_t no_memory = 0;
    HeldFile held[MOST_HELD_FILES];
    WasiCall call = {
        .held = held,
        .wasi = wm_caller_store(caller)->wasi,
        .memory = &no_memory,
        .unstable = unstable,
    };
    if (call.wasi == NULL) {
        return wm_trap_new("%s was called in a store that has no WASI", function->name);
    }
    wasi_lock(&call);
    wm_error *error =
        call.wasi->spares_cache ? NULL : wasi_spare_cache(call.wasi, wm_caller_store(caller));
    if (error != NULL) {
        wasi_unlock(&call);
        return error;
    }
    call.client = (HostClient){
        .begin_blocking = begin_blocking,
        .end_blocking = end_blocking,
        .data = caller,
        .has_no_signals = !wm_caller_store(caller)->uses_signals,
        .raises_sigpipe = call.wasi->raises_sigpipe,
        .has_file_size_limit = call.wasi->has_file_size_limit,
    };
    const wm_memory *memory = wm_caller_memory(caller);
    call.memory_size = memory == NULL ? 0 : wm_memory_size(memory);
    if (call.memory_size > 0) {
        call.memory = wm_memory_data(memory);
    }
    if (caller->instance != NULL) {
        call.meter = instance_meter(instance_of_context(caller->instance));
    }
    wm_task *task = task_of_caller(caller);
    if (task != NULL) {
        call.client.await_descriptor = await_descriptor;
        call.client.await_time = await_time;
        SWAP(call.progress, task->progress);
    }
    WasiErrno result = function->call(&call, slots);
    wasi_finish(&call);
    if (result == WASI_DEFERRED) {
        meter_refund(&call.meter);
        return task_await_retry(task, caller, slots, call.progress);
    }
    slots[0].u64 = result;
    return call.meter.trap == TRAP_NONE ? NULL : failure_from_trap(call.meter.trap);
}

static wm_error *call_preview1(wm_caller *caller, void *function, wm_raw *slots) {
    return dispatch(caller, function, slots, false);
}

static wm_error *call_unstable(wm_caller *caller, void *function, wm_raw *slots) {
    return dispatch(caller, function, slots, true);
}

static wm_error *call_proc_exit(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)data;
    return wm_exit_new(I32(0));
}

static wm_error *define_module(wm_linker *linker, const char *module, wm_raw_host_func callback) {
    wm_error *error =
        wm_linker_define_raw_func(linker, module, "proc_exit", "i32", call_proc_exit, NULL);
    for (size_t index = 0; error == NULL && index < wasi_function_count; index++) {
        const WasiFunction *function = &wasi_functions[index];
        error = wm_linker_define_raw_func(linker, module, function->name, function->signature,
                                          callback, (void *)function);
    }
    return error;
}

wm_error *wasi_define_preview1(wm_linker *linker) {
    wm_error *error = define_module(linker, "wasi_snapshot_preview1", call_preview1);
    return error != NULL ? error : define_module(linker, "wasi_unstable", call_unstable);
}
