// The commands `thread` and `wait` of the threads proposal.
//
// A thread is a script in a script, with its own store and its own names. No instance can be in two
// stores. So of one that is shared, the thread gets a stand-in, which exports its shared memories.

#include <inttypes.h>
#include <pthread.h>

#include "runtime/cli/cli.h"
#include "runtime/cli/wast/wast.h"

enum {
    // Each level reads the text of all below it, so this bounds the time as well as the threads.
    DEEPEST_THREAD = 64,
    // It compiles. musl would give it 128 KiB.
    THREAD_STACK_SIZE = 8 << 20,
};

struct WastThread {
    WastRun run;
    pthread_t handle;
    // While it is being set up:
    const WastRun *parent;
    wm_instance **shared; // one for each name of the parent's command
};

static void print_name(Text *text, wm_name name) {
    for (size_t index = 0; index < name.size; index++) {
        text_print(text, "\\%02x", (uint8_t)name.data[index]);
    }
}

static void print_memory(Text *text, wm_name name, const wm_extern_type *type) {
    unsigned flags = wm_extern_type_flags(type);
    text_print(text, "(memory (export \"");
    print_name(text, name);
    text_print(text, "\") (import \"\" \"\") %s 0 %" PRIu64 " shared %s)",
               flags & WM_ADDRESS_64 ? "i64" : "", wm_extern_type_maximum(type),
               flags & WM_BYTE_PAGES ? "(pagesize 1)" : "");
}

static wm_instance *make_stand_in(WastRun *run, wm_instance *original) {
    const wm_module *module = wm_instance_module(original);
    VECTOR(wm_extern *) memories = {0};
    Text text = {.arena = &run->scratch};
    text_print(&text, "(module");
    for (size_t index = 0; index < wm_module_export_count(module); index++) {
        wm_extern *item = wm_instance_export_at(original, index);
        wm_memory *memory = wm_extern_memory(item);
        if (memory != NULL && (wm_extern_type_flags(wm_extern_type_of(item)) & WM_SHARED)) {
            print_memory(&text, wm_module_export_name(module, index), wm_extern_type_of(item));
            wast_check(run, wm_memory_share(memory, run->store, &memory));
            VECTOR_PUSH(&run->scratch, &memories, wm_memory_extern(memory));
        }
    }
    text_print(&text, ")");
    const char *source = text_string(&text);
    wm_module *stand_in = NULL;
    wast_check(run, wm_module_read(run->engine, source, strlen(source), &stand_in));
    wm_instance *instance = NULL;
    wm_error *error =
        wm_instance_new(run->store, stand_in, memories.items, memories.count, &instance);
    wm_module_free(stand_in);
    wast_check(run, error);
    return instance;
}

static void set_up(void *context) {
    WastThread *thread = context;
    WastRun *run = &thread->run;
    const ScriptCommand *command = &thread->parent->command;
    wast_prepare(run);
    for (uint32_t index = 0; index < command->shared.count; index++) {
        wm_instance *instance = make_stand_in(run, thread->shared[index]);
        wast_bind_name(run, SCOPE_INSTANCES, command->shared.items[index], run->instances.count);
        VECTOR_PUSH(&run->arena, &run->instances, (WastInstance){.module = instance});
    }
}

static void *run_thread(void *run) {
    wast_run_commands(run);
    wast_free(run);
    return NULL;
}

static bool launch(WastThread *thread) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    int status = pthread_create(&thread->handle, &attributes, run_thread, &thread->run);
    pthread_attr_destroy(&attributes);
    if (status != 0) {
        error_set(&thread->run.error, ERROR_INVALID, "%s", strerror(status));
    }
    return status == 0;
}

void wast_start_thread(WastRun *run) {
    const ScriptCommand *command = &run->command;
    if (run->depth == DEEPEST_THREAD) {
        WAST_FAIL(run, "threads are nested more than %d deep", DEEPEST_THREAD);
    }
    wast_bind_name(run, SCOPE_THREADS, command->subject.name, run->threads.count);
    VECTOR_PUSH(&run->arena, &run->threads, NULL);
    wm_instance **shared = ARENA_ZEROS(&run->scratch, wm_instance *, command->shared.count);
    for (uint32_t index = 0; index < command->shared.count; index++) {
        shared[index] = wast_find_instance(run, command->shared.items[index]);
    }
    WastThread *thread = ARENA_ZEROS(&run->arena, WastThread, 1);
    thread->parent = run;
    thread->shared = shared;
    wast_init(&thread->run, run->session, run->path, command->body);
    thread->run.depth = run->depth + 1;
    if (!error_catch(&thread->run.error, set_up, thread) || !launch(thread)) {
        wast_free(&thread->run);
        WAST_FAIL(run, "cannot start the thread: %s", thread->run.error.message);
    }
    VECTOR_LAST(&run->threads) = thread;
}

static void join(WastRun *run, uint32_t index) {
    if (run->threads.items[index] != NULL) {
        pthread_join(run->threads.items[index]->handle, NULL);
        run->threads.items[index] = NULL;
    }
}

void wast_wait_for_thread(WastRun *run) {
    Name name = run->command.subject.target;
    uint32_t index =
        name.size != 0 ? hash_map_get(&run->names, SCOPE_THREADS, name) : run->threads.count - 1;
    if (index == NOT_IN_MAP) {
        WAST_FAIL(run, "there is no thread%s%s", name.size != 0 ? " named " : " yet",
                  name.size != 0 ? wast_quote(run, name) : "");
    }
    join(run, index);
}

void wast_wait_for_all_threads(WastRun *run) {
    for (uint32_t index = 0; index < run->threads.count; index++) {
        join(run, index);
    }
}
