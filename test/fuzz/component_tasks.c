// Two guests and the host use the async built-ins and the event loop in an order that the input
// chooses. A guest may trap, and the store then returns to its checkpoint.
//
// Beyond memory safety: each call and each end of the host is told of its end exactly once, and the
// checkpoint gives back all the memory.

#include "test/fuzz/support/trial.h"
#include "test/unit/support/part_text.h"
#include "wasmunch_component.h"

// ---- The guests ---------------------------------------------------------------------------------

#define ASYNC_CALL "(param i32) (result i32)"
#define COPY "(param i32 i32 i32) (result i32)"

static const CoreImport imports[] = {
    {"next", "lower (func $next)", "(result i32)"},
    {"call", "lower (func $callback)", "(param i32)"},
    {"start0", "lower (func $callback) async" MEMORY, ASYNC_CALL},
    {"start1", "lower (func $stackful) async" MEMORY, ASYNC_CALL},
    {"start2", "lower (func $blocking) async" MEMORY, ASYNC_CALL},
    {"plain", "lower (func $plain)", "(param i32)"},
    {"return", "task.return", ""},
    {"ask-cancel", "subtask.cancel async", ASYNC_CALL},
    {"poll", "waitable-set.poll" MEMORY, "(param i32 i32) (result i32)"},
    {"new", "stream.new $bytes", "(result i64)"},
    {"read", "stream.read $bytes async" MEMORY, COPY},
    {"write", "stream.write $bytes async" MEMORY, COPY},
    {"read-now", "stream.read $bytes" MEMORY, COPY},
    {"write-now", "stream.write $bytes" MEMORY, COPY},
    {"cancel-read", "stream.cancel-read $bytes async", ASYNC_CALL},
    {"cancel-write", "stream.cancel-write $bytes async", ASYNC_CALL},
    {"drop-reader", "stream.drop-readable $bytes", "(param i32)"},
    {"drop-writer", "stream.drop-writable $bytes", "(param i32)"},
    {"index", "thread.index", "(result i32)"},
    {"suspend", "thread.suspend", "(result i32)"},
    {"resume-later", "thread.resume-later", "(param i32)"},
    {"yield-to", "thread.yield-then-resume", ASYNC_CALL},
    {"promote", "thread.yield-then-promote", ASYNC_CALL},
    {0},
};

// Memory has four places for each kind of handle, and $slot chooses among them.
#define READER "offset=0 (local.get $slot)"
#define WRITER "offset=16 (local.get $slot)"
#define SET "offset=32 (local.get $slot)"
#define SUBTASK "offset=48 (local.get $slot)"
#define THREAD "offset=64 (local.get $slot)"
// These leave out most of what would only trap.
#define WITH(place, code) "(if (local.tee $it (i32.load " place ")) (then " code "))"
#define TAKING(place, code) WITH(place, "(i32.store " place " (i32.const 0)) " code)
#define IT " (local.get $it) "
#define ON_IT(name) "(drop (call $" name IT "))"
#define COPYING(name) \
    "(drop (call $" name IT "(i32.const 256) (i32.and (call $next) (i32.const 3))))"
#define STARTING(name)                                                                    \
    "(i32.store " SUBTASK " (i32.shr_u (call $" name " (call $reader (local.get $slot)))" \
    " (i32.const 4)))"
#define JOINING(place) WITH(place, "(call $waitable.join" IT "(i32.load (i32.const 32)))")

static const char *const actions[] = {
    "(i32.store " READER " (call $reader (local.get $slot)))",
    "(i32.store " SET " (call $waitable-set.new))",
    STARTING("start0"),
    STARTING("start1"),
    STARTING("start2"),
    "(call $call (call $reader (local.get $slot)))",
    "(call $plain (call $reader (local.get $slot)))",
    WITH(READER, COPYING("read")),
    WITH(WRITER, COPYING("write")),
    WITH(READER, COPYING("read-now")),
    WITH(WRITER, COPYING("write-now")),
    WITH(READER, COPYING("read") ON_IT("cancel-read")),
    WITH(WRITER, ON_IT("cancel-write")),
    TAKING(READER, "(call $drop-reader" IT ")"),
    TAKING(WRITER, "(call $drop-writer" IT ")"),
    JOINING(READER),
    JOINING(WRITER),
    JOINING(SUBTASK),
    WITH(SET, "(drop (call $waitable-set.wait" IT "(i32.const 128)))"),
    WITH(SET, "(drop (call $poll" IT "(i32.const 128)))"),
    TAKING(SET, "(call $waitable-set.drop" IT ")"),
    WITH(SUBTASK, ON_IT("ask-cancel")),
    WITH(SUBTASK, ON_IT("subtask.cancel")),
    TAKING(SUBTASK, "(call $subtask.drop" IT ")"),
    "(drop (call $thread.yield))",
    "(i32.store " THREAD " (call $index)) (drop (call $suspend))",
    TAKING(THREAD, "(call $resume-later" IT ")"),
    TAKING(THREAD, ON_IT("yield-to")),
    WITH(THREAD, ON_IT("promote")),
    "(call $backpressure.inc) (drop (call $thread.yield)) (call $backpressure.dec)",
    "(if (i32.eq (call $context.get) (i32.const 1)) (then (call $finish)))",
};

// The context is 1 while the task has yet to call task.return.
static const char functions[] =
    "(func $reader (param $slot i32) (result i32) (local $it i32) (local $ends i64)" //
    TAKING(READER, "(return" IT ")")                                                 //
    "  (local.set $ends (call $new))"
    "  (i64.store32 " WRITER " (i64.shr_u (local.get $ends) (i64.const 32)))"
    "  (i32.wrap_i64 (local.get $ends)))"
    "(func $finish (if (call $context.get) (then (call $return))) (call $context.set (i32.const "
    "0)))"
    "(func $begin (export \"blocking\") (param i32) (i32.store (i32.const 0) (local.get 0))"
    "  (call $act))"
    "(func (export \"stackful\") (param i32)"
    "  (call $context.set (i32.const 1)) (call $begin (local.get 0)) (call $finish))"
    "(func $code (result i32) (local $code i32)"
    "  (if (i32.eqz (local.tee $code (i32.rem_u (call $next) (i32.const 3)))) (then"
    "    (call $finish) (return (i32.const 0))))"
    "  (select (i32.or (i32.shl (i32.load (i32.const 32)) (i32.const 4)) (i32.const 2)) (i32.const "
    "1)"
    "    (i32.mul (i32.load (i32.const 32)) (i32.sub (local.get $code) (i32.const 1)))))"
    "(func (export \"callback\") (param i32) (result i32)"
    "  (call $context.set (i32.const 1)) (call $begin (local.get 0)) (call $code))"
    "(func (export \"event\") (param i32 i32 i32) (result i32)"
    "  (if (i32.and (i32.eq (local.get 0) (i32.const 6)) (call $context.get)) (then"
    "    (call $task.cancel) (call $context.set (i32.const 0))))"
    "  (call $act) (call $code))";

#define TAKES_BYTES " (param \"s\" $bytes) "
#define DECLARATIONS                                              \
    "(type $bytes (stream u8))"                                   \
    "(import \"next\" (func $next (result u8)))"                  \
    "(import \"callback\" (func $callback async" TAKES_BYTES "))" \
    "(import \"stackful\" (func $stackful async" TAKES_BYTES "))" \
    "(import \"blocking\" (func $blocking async" TAKES_BYTES "))" \
    "(import \"plain\" (func $plain" TAKES_BYTES "))"

static const char exports[] =
    "(func (export \"callback\") async" TAKES_BYTES
    "  (canon lift (core func $m \"callback\") async (callback (core func $m \"event\"))))"
    "(func (export \"stackful\") async" TAKES_BYTES
    "(canon lift (core func $m \"stackful\") async))"
    "(func (export \"blocking\") async" TAKES_BYTES "(canon lift (core func $m \"blocking\")))"
    "(func (export \"plain\")" TAKES_BYTES "(canon lift (core func $m \"blocking\")))";

static const char *const entries[] = {"callback", "stackful", "blocking", "plain"};

static const char *component_text(Arena *arena) {
    Text code = {.arena = arena};
    text_print(&code,
               "%s (func $act (local $action i32) (local $slot i32) (local $it i32) (loop $again"
               " (local.set $action (i32.rem_u (call $next) (i32.const %zu)))"
               " (br_if 1 (i32.lt_u (local.get $action) (i32.const 6)))"
               " (local.set $slot (i32.and (call $next) (i32.const 12)))",
               functions, COUNT_OF(actions) + 6);
    for (size_t index = 0; index < COUNT_OF(actions); index++) {
        text_print(&code, "(if (i32.eq (local.get $action) (i32.const %zu)) (then %s))\n",
                   index + 6, actions[index]);
    }
    text_print(&code, "(br $again)))");
    Text text = {.arena = arena};
    text_print(&text, "(component " DECLARATIONS);
    print_part(&text, &(PartText){DECLARATIONS, imports, text_string(&code), exports});
    for (unsigned level = 0; level < 2; level++) {
        text_print(&text, "(instance (instantiate 0 (with \"next\" (func $next))");
        for (size_t index = 0; index < COUNT_OF(entries); index++) {
            text_print(&text, " (with \"%s\" (func %s%s%s))", entries[index],
                       level == 0 ? "$" : "0 \"", entries[index], level == 0 ? "" : "\"");
        }
        text_print(&text, "))");
    }
    text_print(&text, "(export \"inner\" (instance 0)) (export \"outer\" (instance 1)))");
    return text_string(&text);
}

// ---- The host -----------------------------------------------------------------------------------

enum {
    SLOT_COUNT = 4
};

typedef struct Slot {
    wm_call *started;
    wm_call *deferred;
    wm_reader *reader;
    wm_writer *writer;
    bool is_writing;
} Slot;

static Bytes script;
static Slot slots[SLOT_COUNT];
static wm_store *store;
static wm_component_instance *instance;
static uint64_t bytes_at_checkpoint;

static unsigned pick(unsigned count) {
    return (unsigned)take_number(&script, 1) % count;
}

static wm_error *give_next(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    (void)arguments;
    return wm_call_return(call, wm_val_u8((uint8_t)take_number(&script, 1)));
}

static void drop_reader(Slot *slot) {
    wm_reader_drop(slot->reader);
    slot->reader = NULL;
}

static void drop_writer(Slot *slot) {
    wm_writer_drop(slot->writer);
    slot->writer = NULL;
    slot->is_writing = false;
}

static void act(void);

static void on_items(void *data, const wm_val *items) {
    Slot *slot = data;
    REQUIRE(slot->reader != NULL);
    if (items == NULL) {
        drop_reader(slot);
    } else {
        REQUIRE(items->kind == WM_VAL_NUMBERS && items->numbers.count > 0);
        act();
    }
}

static void on_taken(void *data, bool is_open) {
    Slot *slot = data;
    REQUIRE(slot->writer != NULL && (slot->is_writing || !is_open));
    slot->is_writing = false;
    if (is_open) {
        act();
    } else {
        drop_writer(slot);
    }
}

static void on_cancel(void *data) {
    Slot *slot = data;
    REQUIRE(slot->deferred != NULL);
    slot->deferred = NULL;
}

static void on_result(void *data, const wm_val *result) {
    Slot *slot = data;
    REQUIRE(slot->started != NULL);
    slot->started = NULL;
    if (result != NULL) {
        act();
    }
}

static wm_error *take_reader(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    Slot *slot = &slots[pick(SLOT_COUNT)];
    drop_reader(slot);
    slot->reader = arguments[0].reader;
    wm_reader_listen(slot->reader, on_items, slot);
    if (slot->deferred == NULL && pick(2) == 1) {
        slot->deferred = call;
        wm_call_defer(call, on_cancel, slot);
    }
    act();
    return NULL;
}

static void start_call(Slot *slot) {
    wm_val reader = wm_val_reader(slot->reader);
    slot->reader = NULL;
    if (reader.reader == NULL) {
        drop_writer(slot);
        REQUIRE(wm_stream_new(store, &reader.reader, &slot->writer) == NULL);
        wm_writer_listen(slot->writer, on_taken, slot);
    }
    wm_reader_listen(reader.reader, NULL, NULL);
    const char *interface = pick(3) == 1 ? "inner" : "outer";
    wm_component_func *func =
        wm_component_instance_func(instance, interface, entries[pick(COUNT_OF(entries))]);
    wm_error *error = wm_component_func_start(func, &reader, 1, on_result, slot, &slot->started);
    if (error != NULL) {
        wm_reader_drop(reader.reader);
    }
    wm_error_free(error);
}

// One of the things that a host may do anywhere.
static void act(void) {
    unsigned action = pick(10);
    Slot *slot = &slots[pick(SLOT_COUNT)];
    if (action >= 7 && slot->started == NULL) {
        start_call(slot);
    } else if (action == 1 && slot->started != NULL) {
        wm_call_cancel(slot->started);
    } else if (action == 2 && slot->deferred != NULL) {
        wm_call *call = slot->deferred;
        slot->deferred = NULL;
        wm_error_free(wm_call_return(call, (wm_val){.kind = WM_VAL_NONE}));
    } else if (action == 3 && slot->reader != NULL) {
        wm_reader_read(slot->reader, pick(4));
    } else if (action == 4 && slot->writer != NULL && !slot->is_writing) {
        slot->is_writing = true;
        wm_writer_write(slot->writer, wm_val_bytes("abcde", pick(6)));
    } else if (action == 5) {
        drop_reader(slot);
    } else if (action == 6) {
        drop_writer(slot);
    }
}

static void restore(void) {
    REQUIRE(wm_store_restore(store) == NULL);
    REQUIRE(wm_store_bytes_used(store) == bytes_at_checkpoint);
    for (const Slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        REQUIRE(slot->started == NULL && slot->deferred == NULL);
        REQUIRE(slot->reader == NULL && slot->writer == NULL);
    }
}

static void set_up(Arena *arena, Bytes input) {
    (void)input;
    static const wm_member members[] = {
        {"next", "func() -> u8", give_next, NULL},
        {"callback", "async func(s: stream<u8>)", take_reader, NULL},
        {"stackful", "async func(s: stream<u8>)", take_reader, NULL},
        {"blocking", "async func(s: stream<u8>)", take_reader, NULL},
        {"plain", "func(s: stream<u8>)", take_reader, NULL},
    };
    const char *text = component_text(arena);
    wm_engine *engine = NULL;
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    REQUIRE(wm_engine_new(NULL, &engine) == NULL);
    wm_error *error = wm_component_read(engine, text, strlen(text), &component);
    if (error != NULL) {
        report_finding("%s", wm_error_message(error));
    }
    REQUIRE(wm_component_linker_new(engine, &linker) == NULL);
    REQUIRE(wm_component_linker_define(linker, NULL, members, COUNT_OF(members), NULL) == NULL);
    REQUIRE(wm_store_new(engine, &store) == NULL);
    REQUIRE(wm_component_linker_instantiate(linker, store, component, &instance) == NULL);
    REQUIRE(wm_store_checkpoint(store) == NULL);
    bytes_at_checkpoint = wm_store_bytes_used(store);
    wm_component_linker_free(linker);
    wm_component_free(component);
    wm_engine_free(engine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (store == NULL) {
        run_trial(set_up, (Bytes){0});
    }
    script = (Bytes){data, size};
    while (script.size > 0) {
        act();
        wm_error *error = pick(2) == 0 ? wm_components_run(store) : NULL;
        if (error != NULL) {
            REQUIRE(wm_error_trap(error) == WM_TRAP_HOST);
            REQUIRE(strstr(wm_error_message(error), "continuation") == NULL);
            wm_error_free(error);
            restore();
        }
    }
    restore();
    return 0;
}
