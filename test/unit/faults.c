// Fails each allocation, mapping, write and thread start of a scenario in turn.
//
// The step that meets the failure must either cope or give an error, and must then succeed when it
// is tried again with the same engine and store. In the end nothing may be left. The linker sends
// the library's calls here; see test/runtime.cmake.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/instance/failure.h"
#include "runtime/platform/pages.h"
#include "test/unit/support/worker.h"
#include "wasm.h"

// ---- Failing, and keeping count -----------------------------------------------------------------

static atomic_long requests_until_failure = -1;
static atomic_bool keeps_failing; // until the step is over, and not just once
static atomic_bool is_failing;
static atomic_long live_blocks;
static atomic_long mapped_bytes;

static bool should_fail(void) {
    bool is_first = requests_until_failure-- == 0;
    if (is_first) {
        is_failing = true;
    }
    if (is_first || (is_failing && keeps_failing)) {
        errno = ENOMEM;
        return true;
    }
    return false;
}

static void *count_block(void *block) {
    live_blocks += block != NULL;
    return block;
}

static void *count_mapping(void *base, size_t added, size_t removed) {
    if (base != MAP_FAILED) {
        mapped_bytes +=
            (long)(align_up(added, host_page_size()) - align_up(removed, host_page_size()));
    }
    return base;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define WRAP(Result, name, ...)        \
    Result __real_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) {
    return should_fail() ? NULL : count_block(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return should_fail() ? NULL : count_block(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    return block == NULL ? __wrap_malloc(size) : should_fail() ? NULL : __real_realloc(block, size);
}

WRAP(void, free, void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}

WRAP(char *, strdup, const char *string) {
    return should_fail() ? NULL : count_block(__real_strdup(string));
}

WRAP(void *, mmap, void *start, size_t size, int protection, int flags, int file, off_t offset) {
    return should_fail() ? MAP_FAILED
                         : count_mapping(__real_mmap(start, size, protection, flags, file, offset),
                                         size, flags & MAP_FIXED ? size : 0);
}

WRAP(void *, mremap, void *start, size_t old_size, size_t size, int flags, void *place) {
    size_t removed = (flags & MREMAP_DONTUNMAP ? 0 : old_size) + (flags & MREMAP_FIXED ? size : 0);
    return should_fail()
               ? MAP_FAILED
               : count_mapping(__real_mremap(start, old_size, size, flags, place), size, removed);
}

WRAP(int, munmap, void *start, size_t size) {
    count_mapping(start, 0, size);
    return __real_munmap(start, size);
}

WRAP(int, mprotect, void *start, size_t size, int protection) {
    return should_fail() ? -1 : __real_mprotect(start, size, protection);
}

WRAP(int, memfd_create, const char *name, unsigned flags) {
    return should_fail() ? -1 : __real_memfd_create(name, flags);
}

WRAP(int, ftruncate, int file, off_t size) {
    return should_fail() ? -1 : __real_ftruncate(file, size);
}

WRAP(ssize_t, write, int file, const void *bytes, size_t size) {
    return should_fail() ? -1 : __real_write(file, bytes, size);
}

WRAP(int, renameat, int old_folder, const char *old_name, int folder, const char *name) {
    return should_fail() ? -1 : __real_renameat(old_folder, old_name, folder, name);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *run(void *),
     void *data) {
    return should_fail() ? EAGAIN : __real_pthread_create(thread, attributes, run, data);
}
// NOLINTEND(bugprone-reserved-identifier)

// A step may report a shortage only if there was one, and must otherwise end as expected.
static bool must_retry(wm_error *error, wm_error_kind expected, int line) {
    wm_error_kind kind = wm_error_code(error);
    bool is_shortage = kind == WM_ERROR_OUT_OF_MEMORY || kind == WM_ERROR_SYSTEM ||
                       (kind == WM_ERROR_LIMIT && strstr(wm_error_message(error), "grow")) ||
                       wm_error_trap(error) == WM_TRAP_HEAP_EXHAUSTED;
    bool has_failed = atomic_exchange(&is_failing, false);
    if (is_shortage ? !has_failed : kind != expected) {
        fprintf(stderr, "faults.c:%d: %s\n", line, wm_error_message(error));
        abort();
    }
    wm_error_free(error);
    return is_shortage;
}

#define STEP_TO(kind, call)                    \
    while (must_retry(call, kind, __LINE__)) { \
    }
#define STEP(call) STEP_TO(WM_ERROR_NONE, call)

static int open_descriptor_count(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++) {
        count += fcntl(descriptor, F_GETFD) >= 0;
    }
    return count;
}

// Each run has a new thread, so that the preparation of a thread can fail too.
static void fail_each_request(void *(*scenario)(void *data), void *data) {
    long blocks = live_blocks;
    long bytes = mapped_bytes;
    int descriptors = open_descriptor_count();
    for (long run = 0;; run++) {
        pthread_t thread;
        keeps_failing = run % 2 == 1;
        requests_until_failure = run / 2;
        assert_int_equal(__real_pthread_create(&thread, NULL, scenario, data), 0);
        join_thread(thread);
        bool has_failed = atomic_exchange(&requests_until_failure, -1) < 0;
        is_failing = false;
        assert_int_equal(live_blocks, blocks);
        assert_int_equal(mapped_bytes, bytes);
        assert_int_equal(open_descriptor_count(), descriptors);
        if (!has_failed) {
            assert_true(run > 20);
            return;
        }
    }
}

// ---- Scenarios ----------------------------------------------------------------------------------

static const char everything_text[] = WAT(
    (type $node (struct (field anyref)))
    (type $bytes (array (mut i8)))
    (import "host" "wrap" (func $wrap (param externref) (result externref)))
    (memory (export "memory") 1)
    (memory 1 2 shared)
    (table $table (export "table") 1 funcref)
    (tag $oops (export "oops") (param anyref))
    (global $list (mut anyref)
      (struct.new $node (struct.new $node (struct.new $node (struct.new $node (struct.new $node
        (struct.new $node (struct.new $node (struct.new $node (ref.null any))))))))))
    (elem $passive func $throw)
    (data (i32.const 0) "data")
    (func $throw (export "throw") (throw $oops (global.get $list)))
    (func $start (table.init $table $passive (i32.const 0) (i32.const 0) (i32.const 1)))
    (start $start)
    (func (export "trap") (call_indirect (i32.const 9)))
    (func (export "run") (param externref) (result externref) (local $round i32)
      (drop (memory.grow (i32.const 1)))
      (drop (table.grow $table (ref.null func) (i32.const 9)))
      (loop $again
        (global.set $list (struct.new $node (block $caught (result anyref)
          (try_table (catch $oops $caught) (call_indirect (i32.const 0))) unreachable)))
        (drop (array.new_default $bytes (i32.const 200000)))
        (br_if $again (i32.ne (local.tee $round (i32.add (local.get $round) (i32.const 1)))
                              (i32.const 4))))
      (call $wrap (local.get 0))));

static wm_error *wrap(wm_caller *caller, void *data, const wm_value *arguments, wm_value *results) {
    (void)data;
    return wm_ref_new_host(wm_caller_store(caller), wm_ref_host_data(arguments[0].ref), NULL,
                           &results[0].ref);
}

static wm_error *read_text(wm_engine *engine, const char *text, wm_module **module) {
    return wm_module_read(engine, text, strlen(text), module);
}

static void give_wasi(wm_store *store) {
    wm_wasi *wasi = NULL;
    STEP(wm_wasi_new(&wasi));
    STEP(wm_wasi_add_argument(wasi, "program"));
    STEP(wm_wasi_add_variable(wasi, "A", "b"));
    STEP(wm_wasi_add_folder(wasi, TEST_FOLDER, "/", WM_READ_ONLY));
    wm_store_set_wasi(store, wasi);
}

static void use_instance(wm_store *store, wm_instance *instance) {
    wm_value argument = wm_ref_value(NULL);
    wm_value result;
    wm_ref *ref = NULL;
    STEP(wm_ref_new_host(store, instance, NULL, &argument.ref));
    STEP(wm_func_call(wm_instance_func(instance, "run"), &argument, 1, &result, 1));
    STEP_TO(WM_ERROR_TRAP, guest_call(instance, "trap", 0));
    STEP_TO(WM_ERROR_EXCEPTION, guest_call(instance, "throw", 0));
    STEP(wm_store_take_exception(store, &ref));
    STEP(wm_store_collect(store));
    STEP(wm_exception_new(wm_exception_tag(ref), &result, 1, &ref));
    STEP(wm_table_get(wm_instance_table(instance, "table"), 0, &ref));
    STEP(wm_table_grow(wm_instance_table(instance, "table"), 100, ref, NULL));
    STEP(wm_memory_grow(wm_instance_memory(instance, "memory"), 5, NULL));
    assert_ptr_equal(wm_ref_host_data(result.ref), instance);
}

static void *use_everything(void *config) {
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    wm_linker *linker = NULL;
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    STEP(wm_engine_new(config, &engine));
    STEP_TO(WM_ERROR_MALFORMED, read_text(engine, "(func oops)", &module));
    STEP_TO(WM_ERROR_INVALID, read_text(engine, "(func drop)", &module));
    STEP(read_text(engine, everything_text, &module));
    STEP(wm_store_new(engine, &store));
    STEP(wm_linker_new(engine, &linker));
    STEP_TO(WM_ERROR_LINK, wm_linker_instantiate(linker, store, module, &instance));
    STEP(wm_linker_define_func(linker, "host", "wrap", "externref -> externref", wrap, NULL));
    give_wasi(store);
    STEP(wm_linker_instantiate(linker, store, module, &instance));
    use_instance(store, instance);
    wm_engine_free(engine);
    wm_module_free(module);
    wm_linker_free(linker);
    wm_store_free(store);
    return NULL;
}

static void while_a_module_is_compiled_instantiated_and_run(void **state) {
    const Guest *guest = *state;
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    fail_each_request(use_everything, guest->config);
}

static void *define_wasi(void *config) {
    wm_engine *engine = NULL;
    wm_linker *linker = NULL;
    STEP(wm_engine_new(config, &engine));
    STEP(wm_linker_new(engine, &linker));
    STEP(wm_linker_define_wasi(linker));
    wm_linker_free(linker);
    wm_engine_free(engine);
    return NULL;
}

static void while_wasi_is_defined(void **state) {
    (void)state;
    fail_each_request(define_wasi, NULL);
}

static const char stateful_text[] = WAT(
    (type $bytes (array (mut i8)))
    (memory (export "memory") 1)
    (table 1 anyref)
    (func (export "run")
      (i32.store (i32.const 0) (i32.const 1))
      (table.set (i32.const 0) (array.new_default $bytes (i32.const 2000000)))));

static wm_error *snapshot_and_checkpoint(wm_module *module, wm_store *store) {
    wm_instance *instance = NULL;
    wm_task *task = NULL;
    wm_wasi *wasi = NULL;
    uint8_t *bytes = NULL;
    size_t size = 0;
    STEP(wm_wasi_new(&wasi));
    wm_store_set_wasi(store, wasi);
    STEP(wm_instance_new(store, module, NULL, 0, &instance));
    wm_error *error = guest_call(instance, "run", 0);
    if (error != NULL) {
        return error;
    }
    STEP(wm_instance_snapshot(instance, &bytes, &size));
    wm_buffer_free(bytes);
    STEP(wm_task_new(wm_instance_func(instance, "run"), NULL, 0, &task));
    STEP(wm_store_checkpoint(store));
    uint8_t *memory = wm_memory_data(wm_instance_memory(instance, "memory"));
    assert_int_equal(memory[0]++, 1);
    EXPECT_OK(wm_store_restore(store));
    assert_int_equal(memory[0], 1);
    return NULL;
}

static void *keep_state(void *config) {
    Guest guest = {0};
    wm_module *module = NULL;
    STEP(wm_engine_new(config, &guest.engine));
    STEP(wm_module_read(guest.engine, stateful_text, strlen(stateful_text), &module));
    STEP(wm_store_new(guest.engine, &guest.store));
    // A guest that is short of memory traps.
    wm_error_free(snapshot_and_checkpoint(module, guest.store));
    wm_store_free(guest.store);
    wm_module_free(module);
    wm_engine_free(guest.engine);
    return NULL;
}

static void while_a_snapshot_and_a_checkpoint_are_made(void **state) {
    const Guest *guest = *state;
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    fail_each_request(keep_state, guest->config);
}

typedef struct Job {
    wm_config *config;
    wm_bytes binary;
    int32_t result;
    bool is_serialized;
} Job;

static void serialize_and_reload(wm_engine *engine, wm_module **module) {
    uint8_t *file = NULL;
    size_t size = 0;
    STEP(wm_module_serialize(*module, &file, &size));
    wm_module_free(*module);
    STEP(wm_module_deserialize(engine, file, size, module));
    wm_buffer_free(file);
}

static void *run_twice(void *data) {
    const Job *job = data;
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    STEP(wm_engine_new(job->config, &engine));
    STEP(wm_module_read(engine, job->binary.data, job->binary.size, &module));
    if (job->is_serialized) {
        serialize_and_reload(engine, &module);
    }
    for (int round = 0; round < 2; round++) {
        wm_store *store = NULL;
        wm_instance *instance = NULL;
        wm_value result;
        STEP(wm_store_new(engine, &store));
        STEP(wm_instance_new(store, module, NULL, 0, &instance));
        STEP(wm_func_call(wm_instance_func(instance, "run"), &(wm_value){.kind = WM_I32}, 1,
                          &result, 1));
        assert_int_equal(result.i32, job->result);
        wm_store_free(store);
    }
    wm_module_free(module);
    wm_engine_free(engine);
    return NULL;
}

static void while_threads_compile_at_once_or_lazily(void **state) {
    const Guest *guest = *state;
    Job job = {guest->config, large_module(8, 360), 8 * 360, false};
    wm_config_set_jobs(guest->config, 2);
    fail_each_request(run_twice, &job);
    wm_config_set_lazy(guest->config, true);
    fail_each_request(run_twice, &job);
    wm_buffer_free((void *)job.binary.data);
}

static void while_a_compiled_file_is_loaded_and_its_data_is_mapped(void **state) {
    const Guest *guest = *state;
    static char text[70000];
    static const char code[] =
        WAT(
        (memory 2 2 shared)
        (func (export "run") (param i32) (result i32) (i32.load8_u (local.get 0))));
    size_t length = (size_t)sprintf(text, "%s (data (i32.const 0) \"", code);
    memset(text + length, '*', sizeof text - length);
    sprintf(text + sizeof text - 3, "\")");
    Job job = {guest->config, {(const uint8_t *)text, strlen(text)}, '*', true};
    wm_config_set_bounds(guest->config, WM_BOUNDS_EXPLICIT);
    wm_config_set_debug_info(guest->config, true);
    fail_each_request(run_twice, &job);
}

typedef struct Files {
    wm_config *config;
    char folder[sizeof "/tmp/wasmunch-XXXXXX"];
    char source[PATH_MAX];
    char saved[PATH_MAX];
} Files;

// Removes the files of a folder that are not named as the source is, and counts them.
static int remove_outputs(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    for (struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        count +=
            strcmp(entry->d_name, "source") != 0 && unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    }
    closedir(folder);
    return count;
}

static void load_and_run(wm_engine *engine, const char *path, wm_module **module) {
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    wm_value result;
    wm_module_free(*module);
    STEP(wm_module_load(engine, path, module));
    STEP(wm_store_new(engine, &store));
    STEP(wm_instance_new(store, *module, NULL, 0, &instance));
    STEP(wm_func_call(wm_instance_func(instance, "run"), NULL, 0, &result, 1));
    assert_int_equal(result.i32, 7);
    wm_store_free(store);
}

// The second load finds the first one's entry in the cache, unless that could not be written.
static void *use_files(void *data) {
    const Files *files = data;
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    STEP(wm_engine_new(files->config, &engine));
    load_and_run(engine, files->source, &module);
    load_and_run(engine, files->source, &module);
    STEP(wm_module_save(module, files->saved));
    load_and_run(engine, files->saved, &module);
    wm_module_free(module);
    wm_engine_free(engine);
    bool has_failed = requests_until_failure < 0;
    assert_in_range(remove_outputs(files->folder), has_failed ? 1 : 2, 2);
    return NULL;
}

static void while_files_are_loaded_saved_and_cached(void **state) {
    const Guest *guest = *state;
    Files files = {guest->config, "/tmp/wasmunch-XXXXXX", "", ""};
    assert_non_null(mkdtemp(files.folder));
    sprintf(files.source, "%s/source", files.folder);
    sprintf(files.saved, "%s/%0*d", files.folder, NAME_MAX, 0);
    FILE *source = fopen(files.source, "w");
    fprintf(source, "%*s", 100000, WAT((func (export "run") (result i32) (i32.const 7))));
    assert_int_equal(fclose(source), 0);
    wm_config_set_allow_precompiled(guest->config, true);
    EXPECT_OK(wm_config_set_cache(guest->config, files.folder, WM_UNLIMITED));
    fail_each_request(use_files, &files);
    assert_int_equal(unlink(files.source), 0);
    assert_int_equal(rmdir(files.folder), 0);
}

// The signal that goes with it would end the process.
static void when_a_file_would_pass_the_limit_on_size(void **state) {
    const Guest *guest = *state;
    char folder[] = "/tmp/wasmunch-XXXXXX";
    char path[PATH_MAX];
    sprintf(path, "%s/saved", mkdtemp(folder));
    wm_module *module = guest_compile(guest, "(func)");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    wm_error *error = wm_module_save(module, path);
    setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_ERROR(error, WM_ERROR_SYSTEM, "too large");
    wm_module_free(module);
    assert_int_equal(rmdir(folder), 0);
}

static void while_a_guarded_memory_is_made(void **state) {
    const Guest *guest = *state;
    wm_module *module = guest_compile(guest, "(memory 1)");
    for (long request = 0; requests_until_failure < 0; request++) {
        wm_store *store = NULL;
        wm_instance *instance = NULL;
        EXPECT_OK(wm_store_new(guest->engine, &store));
        requests_until_failure = request;
        STEP(wm_instance_new(store, module, NULL, 0, &instance));
        assert_int_equal(wm_store_bytes_used(store), 65536);
        wm_store_free(store);
        is_failing = false;
    }
    requests_until_failure = -1;
    wm_module_free(module);
}

static wm_error *interpret_nothing(wm_caller *caller, void *data, uint32_t function,
                                   wm_raw *slots) {
    (void)caller;
    (void)data;
    (void)function;
    (void)slots;
    return NULL;
}

static void attach_and_run(wm_engine *engine, wm_compiler *compiler) {
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    int32_t one = 1;
    wm_global *global = NULL;
    wm_job *job = NULL;
    wm_code *code = NULL;
    STEP(wm_store_new(engine, &store));
    STEP(wm_global_attach(store, wm_compiler_type(compiler, WM_EXTERN_GLOBAL, 0), &one, &global));
    wm_attachment attachment = {.globals = &global, .run = interpret_nothing};
    STEP(wm_compiler_attach(compiler, store, &attachment, &instance));
    STEP(wm_job_new(compiler, 1, WM_NO_OFFSET, &(wm_count){0}, 1, &job));
    STEP(wm_job_compile(job, &code));
    STEP(wm_code_install(code));
    STEP(wm_instance_call(instance, wm_instance_func(instance, "run"), &(wm_raw){0}));
    wm_code_free(code);
    wm_job_free(job);
    wm_store_free(store);
}

static void *use_as_a_tier(void *data) {
    const wm_bytes *binary = data;
    wm_config *config = NULL;
    wm_engine *engine = NULL;
    wm_compiler *compiler = NULL;
    wm_code *code = NULL;
    wm_module *module = NULL;
    STEP(wm_config_new(&config));
    wm_config_set_verify(config, true);
    wm_config_set_stats(config, true);
    STEP(wm_engine_new(config, &engine));
    STEP(wm_compiler_new(engine, binary->data, binary->size, &compiler));
    STEP(wm_compiler_compile(compiler, 0, &code));
    STEP(wm_compiler_finish(compiler, &module));
    attach_and_run(engine, compiler);
    STEP(wm_code_install(code));
    wm_code_free(code);
    wm_module_free(module);
    wm_compiler_free(compiler);
    wm_engine_free(engine);
    wm_config_free(config);
    return NULL;
}

static void while_serving_as_a_tier(void **state) {
    (void)state;
    wm_bytes binary = large_module(2, 2);
    fail_each_request(use_as_a_tier, &binary);
    wm_buffer_free((void *)binary.data);
}

// The standard interface has only null to report a shortage with.
#define STEP_TO_MAKE(result, call) \
    STEP(((result) = (call)) == NULL ? failure_out_of_memory() : NULL)

static wasm_extern_t *first_export(const wasm_instance_t *instance) {
    wasm_extern_vec_t exports;
    wasm_instance_exports(instance, &exports);
    wasm_extern_t *first = exports.size > 0 ? wasm_extern_copy(exports.data[0]) : NULL;
    wasm_extern_vec_delete(&exports);
    return first;
}

static void *use_standard_interface(void *data) {
    const wm_bytes *binary = data;
    wasm_byte_vec_t bytes = {binary->size, (wasm_byte_t *)binary->data};
    wasm_engine_t *engine = NULL;
    wasm_store_t *store = NULL;
    wasm_module_t *module = NULL;
    wasm_instance_t *instance = NULL;
    wasm_extern_t *item = NULL;
    wasm_externtype_t *type = NULL;
    STEP_TO_MAKE(engine, wasm_engine_new());
    STEP_TO_MAKE(store, wasm_store_new(engine));
    STEP_TO_MAKE(module, wasm_module_new(store, &bytes));
    STEP_TO_MAKE(instance, wasm_instance_new(store, module, NULL, NULL));
    STEP_TO_MAKE(item, first_export(instance));
    STEP_TO_MAKE(type, wasm_extern_type(item));
    wasm_trap_t *trap = wasm_func_call(wasm_extern_as_func(item), NULL, NULL);
    assert_non_null(trap); // for want of an argument, if not of memory
    wasm_trap_delete(trap);
    wasm_externtype_delete(type);
    wasm_extern_delete(item);
    wasm_instance_delete(instance);
    wasm_module_delete(module);
    wasm_store_delete(store);
    wasm_engine_delete(engine);
    return NULL;
}

static void while_the_standard_interface_is_used(void **state) {
    (void)state;
    wm_bytes binary = large_module(1, 1);
    fail_each_request(use_standard_interface, &binary);
    wm_buffer_free((void *)binary.data);
}

// A shortage may end the store's components, so the scenario then goes straight to its end.
static bool goes_on(wm_error *error) {
    bool is_shortage = is_failing && (wm_error_code(error) == WM_ERROR_OUT_OF_MEMORY ||
                                      wm_error_code(error) == WM_ERROR_SYSTEM ||
                                      strstr(wm_error_message(error), "memory") != NULL);
    if (error != NULL && !is_shortage) {
        fprintf(stderr, "faults.c: %s\n", wm_error_message(error));
        abort();
    }
    wm_error_free(error);
    return !is_shortage;
}

typedef struct ComponentUse {
    Host host;
    Worker worker;
    Outcome outcomes[3];
    unsigned started_count;
    int destroyed[2];
    int given_count;
} ComponentUse;

static bool start_one(ComponentUse *use, const char *name, wm_val argument) {
    bool has_started =
        goes_on(wm_component_func_start(host_func(&use->host, name), &argument, 1, note_outcome,
                                        &use->outcomes[use->started_count], NULL));
    use->started_count += has_started;
    use->given_count += has_started && argument.kind == WM_VAL_RESOURCE;
    return has_started;
}

static bool pass_a_stream(ComponentUse *use, wm_store *store) {
    wm_reader *reader = NULL;
    wm_writer *writer = NULL;
    if (!goes_on(wm_stream_new(store, &reader, &writer))) {
        return false;
    }
    wm_val thing = counted(&use->destroyed[1]);
    wm_val result;
    use->given_count++;
    wm_writer_write(writer, wm_val_list(&thing, 1));
    bool has_returned = goes_on(CALL(&use->host, "first", &result, wm_val_reader(reader)));
    wm_writer_drop(writer);
    return has_returned && goes_on(wm_resource_drop(store, &result));
}

static void *use_component(void *data) {
    ComponentUse use = {0};
    Host *host = &use.host;
    Guest guest = {0};
    const Host *prepared = data;
    const char *text = (const char *)wm_store_data(prepared->guest->store);
    host->guest = &guest;
    STEP(wm_engine_new(prepared->guest->config, &guest.engine));
    STEP(wm_component_read(guest.engine, text, strlen(text), &host->component));
    STEP(wm_component_linker_new(guest.engine, &host->linker));
    STEP(wm_component_linker_define(host->linker, NULL, worker_imports, COUNT_OF(worker_imports),
                                    &use.worker));
    STEP(wm_store_new(guest.engine, &guest.store));
    if (goes_on(host_instantiate(host, NULL)) && pass_a_stream(&use, guest.store) &&
        goes_on(wm_store_checkpoint(guest.store)) && start_one(&use, "await", wm_val_u32(0)) &&
        start_one(&use, "keep", counted(&use.destroyed[0])) &&
        start_one(&use, "slow-again", wm_val_u32(1)) && goes_on(host_run(host)) &&
        goes_on(worker_answer(&use.worker, 0, "one")) &&
        goes_on(worker_answer(&use.worker, 1, "two")) && goes_on(host_run(host))) {
        goes_on(wm_store_restore(guest.store));
    }
    wm_store_free(guest.store);
    for (unsigned index = 0; index < COUNT_OF(use.outcomes); index++) {
        assert_int_equal(use.outcomes[index].count, index < use.started_count);
    }
    assert_int_equal(use.destroyed[0] + use.destroyed[1], use.given_count);
    wm_component_linker_free(host->linker);
    wm_component_free(host->component);
    wm_engine_free(guest.engine);
    return NULL;
}

static void while_a_component_is_loaded_and_called(void **state) {
    Host *host = *state;
    wm_config_set_bounds(host->guest->config, WM_BOUNDS_EXPLICIT);
    wm_config_set_jobs(host->guest->config, 1);
    wm_store_set_data(host->guest->store, (void *)host_part(host, &worker_text), NULL);
    fail_each_request(use_component, host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(while_a_module_is_compiled_instantiated_and_run),
        GUEST_TEST(while_wasi_is_defined),
        GUEST_TEST(while_a_snapshot_and_a_checkpoint_are_made),
        GUEST_TEST(while_threads_compile_at_once_or_lazily),
        GUEST_TEST(while_a_compiled_file_is_loaded_and_its_data_is_mapped),
        GUEST_TEST(while_files_are_loaded_saved_and_cached),
        GUEST_TEST(when_a_file_would_pass_the_limit_on_size),
        GUEST_TEST(while_a_guarded_memory_is_made),
        GUEST_TEST(while_serving_as_a_tier),
        GUEST_TEST(while_the_standard_interface_is_used),
        HOST_TEST(while_a_component_is_loaded_and_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
