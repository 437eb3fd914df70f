// Calls, streams and futures that a host drives from its own event loop.
#include <unistd.h>

#include "runtime/component/execute/state.h"
#include "runtime/platform/sync.h"
#include "test/unit/support/worker.h"

#define STORE (host->guest->store)
#define START(name, number) start_call(host, name, wm_val_u32(number))
#define RUN() EXPECT_OK(host_run(host))

// ---- Calls --------------------------------------------------------------------------------------

static void a_call_that_does_not_block_takes_no_new_stack(void **state) {
    Host *host = *state;
    worker_new(host);
    assert_int_equal(host_result(host, "quick", 1), 2);
    uint64_t bytes = wm_store_bytes_used(STORE);
    for (uint32_t number = 0; number < 100; number++) {
        Outcome *outcome = START("quick", number);
        EXPECT_PENDING(outcome);
        RUN();
        EXPECT_RESULT(outcome, number + 1);
    }
    assert_int_equal(state_of(STORE)->now.fiber_count, 1);
    assert_int_equal(wm_store_bytes_used(STORE), bytes);
}

static void deferred_calls_end_in_any_order(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *outcomes[] = {START("await", 0), START("await", 1), START("slow-again", 2)};
    RUN();
    assert_int_equal(wm_components_deadline(STORE), WM_UNLIMITED);
    EXPECT_OK(worker_answer(worker, 1, "four"));
    EXPECT_OK(worker_answer(worker, 2, "six"));
    EXPECT_PENDING(outcomes[1]);
    EXPECT_PENDING(outcomes[2]);
    RUN();
    EXPECT_PENDING(outcomes[0]);
    EXPECT_RESULT(outcomes[1], 4);
    assert_int_equal(outcomes[2]->result.string.size, 3);
    EXPECT_OK(worker_answer(worker, 0, "a"));
    RUN();
    EXPECT_RESULT(outcomes[0], 1);
    assert_int_equal(worker->cancel_count, 0);
}

static void a_task_that_waits_on_its_stack_keeps_callbacks_out(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *blocked = START("block", 0);
    Outcome *quick = START("quick", 6);
    RUN();
    EXPECT_PENDING(quick);
    EXPECT_OK(worker_answer(worker, 0, "abc"));
    RUN();
    EXPECT_RESULT(blocked, 3);
    EXPECT_RESULT(quick, 7);
}

static wm_error *defer_hook(Worker *worker, wm_call *call, uint32_t argument) {
    worker->deferred[argument] = call;
    wm_call_defer(call, NULL, NULL);
    return NULL;
}

static void a_deferred_function_that_is_not_async_holds_the_store(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    worker->hook = defer_hook;
    Outcome *held = START("hold", 0);
    Outcome *counter = START("count", 5);
    RUN();
    EXPECT_PENDING(counter);
    EXPECT_OK(wm_call_return(worker->deferred[0], wm_val_u32(9)));
    RUN();
    EXPECT_RESULT(held, 9);
    EXPECT_RESULT(counter, 5);
}

static wm_error *answer_hook(Worker *worker, wm_call *call, uint32_t argument) {
    EXPECT_OK(worker_answer(worker, argument, "late"));
    return wm_call_return(call, wm_val_u32(0));
}

static void no_result_arrives_in_the_middle_of_another_call(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    worker->hook = answer_hook;
    Outcome *outcome = START("await", 3);
    RUN();
    assert_int_equal(host_result(host, "poke", 3), 0);
    RUN();
    EXPECT_RESULT(outcome, 4);
}

// Two threads hand over to each other for longer than a round. "nudge" makes a switch of its own.
static void a_call_between_rounds_loses_no_switch(void **state) {
    Host *host = *state;
    PartText part = {
        WAT((core module $Early (table (export "table") 2 funcref))
            (core instance $early (instantiate $Early))
            (alias core export $early "table" (core table $table))
            (core type $start (func (param i32)))),
            CORE_IMPORTS({"index", "thread.index", "(result i32)"},
                         {"new", "thread.new-indirect $start (core table $table)",
                          "(param i32 i32) (result i32)"},
                         {"switch", "thread.suspend-then-resume", "(param i32) (result i32)"},
                         {"visit", "thread.yield-then-resume", "(param i32) (result i32)"}),
            WAT((func (export "partner") (param i32) (loop (drop (call $switch (local.get 0))) (br 0)))
            (func (export "idle") (param i32))
            (func (export "rally") (param $count i32) (result i32)
              (local $partner i32)
              (local.set $partner (call $new (i32.const 0) (call $index)))
              (loop $again
                (drop (call $switch (local.get $partner)))
                (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
              (i32.const 7))
            (func (export "nudge") (param i32) (result i32)
              (call $visit (call $new (i32.const 1) (i32.const 0))))),
                        WAT((core module $Late
              (import "early" "table" (table 2 funcref))
              (import "m" "partner" (func $partner (param i32)))
              (import "m" "idle" (func $idle (param i32)))
              (elem (i32.const 0) func $partner $idle))
            (core instance (instantiate $Late (with "early" (instance $early)) (with "m" (instance $m))))
            (func (export "rally") async (param "n" u32) (result u32) (canon lift (core func $m "rally")))
            (func (export "nudge") (param "n" u32) (result u32) (canon lift (core func $m "nudge")))),
                        };
    EXPECT_OK(host_instantiate(host, host_part(host, &part)));
    Outcome *outcome = START("rally", 500);
    EXPECT_OK(wm_components_run(STORE));
    EXPECT_PENDING(outcome);
    assert_int_equal(host_result(host, "nudge", 0), 0);
    RUN();
    EXPECT_RESULT(outcome, 7);
}

static void backpressure_holds_calls_back(void **state) {
    Host *host = *state;
    worker_new(host);
    host_result(host, "pressure", 1);
    int destroyed = 0;
    Outcome *first = START("quick", 1);
    Outcome *given_up = start_call(host, "keep", counted(&destroyed));
    RUN();
    wm_call_cancel(given_up->call);
    RUN();
    EXPECT_PENDING(first);
    EXPECT_NO_RESULT(given_up);
    assert_int_equal(destroyed, 1);
    host_result(host, "pressure", 0);
    RUN();
    EXPECT_RESULT(first, 2);
}

static void a_cancellation_reaches_the_host_through_a_guest(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *outcomes[] = {START("await", 0), START("slow-again", 1), START("await", 2)};
    wm_call_cancel(outcomes[2]->call); // before it has begun
    RUN();
    EXPECT_NO_RESULT(outcomes[2]);
    assert_null(worker->deferred[2]);
    for (unsigned index = 0; index < 2; index++) {
        wm_call_cancel(outcomes[index]->call);
        wm_call_cancel(outcomes[index]->call);
        EXPECT_PENDING(outcomes[index]);
        RUN();
        EXPECT_NO_RESULT(outcomes[index]);
        assert_int_equal(worker->cancel_count, index + 1);
    }
}

static void a_cancellation_waits_for_the_lock_and_a_guest_may_ignore_one(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *parked = START("park", 0);
    Outcome *blocked = START("block", 0);
    RUN();
    wm_call_cancel(parked->call);
    wm_call_cancel(blocked->call);
    RUN();
    EXPECT_PENDING(parked);
    EXPECT_OK(worker_answer(worker, 0, "ab"));
    RUN();
    EXPECT_RESULT(blocked, 2);
    EXPECT_NO_RESULT(parked);
}

static void answer_anyway(void *worker) {
    EXPECT_OK(worker_answer(worker, 0, "just in time"));
}

static void a_result_may_overtake_a_cancellation(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *outcome = START("slow-again", 0);
    RUN();
    wm_call_defer(worker->deferred[0], answer_anyway, worker);
    wm_call_cancel(outcome->call);
    RUN();
    assert_true(outcome->count == 1 && outcome->has_result);
}

static void a_failed_call_ends_all_others(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    Outcome *outcomes[] = {START("await", 0), START("await", 1)};
    RUN();
    wm_call_fail(worker->deferred[0], wm_exit_new(3));
    wm_val argument = wm_val_u32(0);
    wm_error *error =
        wm_component_func_start(host_func(host, "quick"), &argument, 1, NULL, NULL, NULL);
    assert_int_equal(wm_error_exit_status(error), 3);
    wm_error_free(error);
    EXPECT_ERROR(host_run(host), WM_ERROR_EXIT, "");
    EXPECT_NO_RESULT(outcomes[0]);
    EXPECT_NO_RESULT(outcomes[1]);
    assert_int_equal(worker->cancel_count, 1);
    assert_int_equal(wm_components_deadline(STORE), WM_UNLIMITED);
    EXPECT_HOST_TRAP(wm_components_run(STORE), "an earlier call has failed");
}

static void a_call_that_never_begins_destroys_its_arguments(void **state) {
    Host *host = *state;
    worker_new(host);
    host_result(host, "pressure", 1);
    int destroyed = 0;
    wm_val result;
    EXPECT_HOST_TRAP(CALL(host, "keep", &result, counted(&destroyed)), "deadlock");
    assert_int_equal(destroyed, 1);
    EXPECT_HOST_TRAP(CALL(host, "keep", &result, counted(&destroyed)), "an earlier call");
    assert_int_equal(destroyed, 2);
}

static wm_error *reentering_hook(Worker *worker, wm_call *call, uint32_t depth) {
    Host *host = worker->host;
    EXPECT_ERROR(wm_components_run(STORE), WM_ERROR_ARGUMENT, "running already");
    uint32_t result = depth > 0 ? host_result(host, "hold", depth - 1) : 0;
    return wm_call_return(call, wm_val_u32(host_result(host, "quick", result)));
}

static void a_host_function_may_call_back(void **state) {
    Host *host = *state;
    worker_new(host)->hook = reentering_hook;
    assert_int_equal(host_result(host, "hold", 5), 6);
    Outcome *outcome = START("hold", 3);
    RUN();
    EXPECT_RESULT(outcome, 4);
}

static wm_error *crashing_hook(Worker *worker, wm_call *call, uint32_t argument) {
    EXPECT_TRAP(host_call(worker->host, "crash", argument), WM_TRAP_UNREACHABLE);
    return wm_call_return(call, wm_val_u32(0));
}

static void a_host_function_cannot_hide_a_trap(void **state) {
    Host *host = *state;
    worker_new(host)->hook = crashing_hook;
    EXPECT_HOST_TRAP(host_call(host, "hold", 0), "an earlier call has failed");
}

// ---- Time ---------------------------------------------------------------------------------------

static void never_due(Watch *watch) {
    (void)watch;
    fail();
}

typedef struct Idler {
    Watch watch;
    wm_store *store;
} Idler;

// Set any earlier, it might pass while a guest still runs.
static void set_timeout_when_idle(Watch *watch) {
    EXPECT_OK(wm_store_set_timeout(CONTAINER_OF(watch, Idler, watch)->store, 1000000));
}

static void a_timeout_ends_a_wait_and_shows_where(void **state) {
    Host *host = *state;
    worker_new(host);
    Watch *watch = component_allocate(STORE, sizeof *watch, NULL);
    watch_start(STORE, watch, (wm_wait){0}, monotonic_time() + 3600000000000, never_due);
    START("stand", 0);
    RUN();
    Idler idler = {.store = STORE};
    watch_start(STORE, &idler.watch, (wm_wait){0}, 0, set_timeout_when_idle);
    wm_error *error = host_call(host, "park", 0);
    assert_string_equal(wm_frame_name(wm_error_frame(error, 0)), "stand");
    EXPECT_TRAP(error, WM_TRAP_INTERRUPTED);
}

typedef struct Listener {
    Watch watch;
    Worker *worker;
} Listener;

static void answer_when_readable(Watch *watch) {
    Worker *worker = CONTAINER_OF(watch, Listener, watch)->worker;
    size_t count = 0;
    wm_components_waits(worker->host->guest->store, &count);
    assert_int_equal(count, 0);
    EXPECT_OK(worker_answer(worker, 0, "ready"));
}

static void the_host_is_told_what_to_wait_for(void **state) {
    Host *host = *state;
    Listener listener = {.worker = worker_new(host)};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    watch_start(STORE, &listener.watch, (wm_wait){ends[0], WM_READABLE}, WM_UNLIMITED,
                answer_when_readable);
    Outcome *outcome = START("await", 0);
    RUN();
    size_t count = 0;
    const wm_wait *waits = wm_components_waits(STORE, &count);
    assert_true(count == 1 && waits->descriptor == ends[0] && waits->events == WM_READABLE);
    assert_int_equal(write(ends[1], "", 1), 1);
    EXPECT_OK(wm_components_wait(STORE));
    RUN();
    EXPECT_RESULT(outcome, 5);
    EXPECT_HOST_TRAP(wm_components_wait(STORE), "deadlock");
    close(ends[0]);
    close(ends[1]);
}

static void check_time_slices(Host *host) {
    Worker *worker = worker_new(host);
    Outcome *waiting = START("await", 0);
    RUN();
    EXPECT_OK(wm_components_set_time_slice(STORE, 100000));
    Outcome *counter = START("count", 10000000);
    while (state_of(STORE)->now.paused == NULL) {
        // On a busy machine the slice may end too late for one of them.
        counter = counter->count > 0 ? START("count", 10000000) : counter;
        EXPECT_OK(wm_components_run(STORE));
    }
    EXPECT_ERROR(host_call(host, "quick", 0), WM_ERROR_ARGUMENT, "time slice");
    EXPECT_OK(worker_answer(worker, 0, "abc"));
    RUN();
    EXPECT_RESULT(counter, 10000000);
    EXPECT_RESULT(waiting, 3);

    Outcome *endless = START("count", 0);
    while (state_of(STORE)->now.paused == NULL) {
        EXPECT_OK(wm_components_run(STORE));
    }
    host_renew_store(host);
    EXPECT_NO_RESULT(endless);
}

static void a_time_slice_pauses_a_guest(void **state) {
    Host *host = *state;
    check_time_slices(host);
    wm_config_set_no_signals(host->guest->config, true);
    host_restart(host);
    check_time_slices(host);
}

// ---- Streams and futures ------------------------------------------------------------------------

typedef struct Sink {
    wm_reader *reader;
    size_t most; // to ask for after each callback, or 0
    char text[64];
    size_t size;
    uint32_t number;
    unsigned end_count;
} Sink;

typedef struct Source {
    wm_writer *writer;
    unsigned taken_count;
    unsigned end_count;
} Source;

static void on_items(void *data, const wm_val *items) {
    Sink *sink = data;
    if (items == NULL) {
        sink->end_count++;
        wm_reader_drop(sink->reader);
    } else if (items->kind == WM_VAL_NUMBERS) {
        memcpy(sink->text + sink->size, items->numbers.data, items->numbers.count);
        sink->size += items->numbers.count;
        if (sink->most > 0) {
            wm_reader_read(sink->reader, sink->most);
        }
    } else {
        sink->number = items->u32;
    }
}

static void on_taken(void *data, bool is_open) {
    Source *source = data;
    source->taken_count += is_open;
    if (!is_open) {
        source->end_count++;
        wm_writer_drop(source->writer);
    }
}

static Sink *sink_for(Host *host, wm_reader *reader) {
    Sink *sink = ARENA_ZEROS(&host->arena, Sink, 1);
    sink->reader = reader;
    wm_reader_listen(reader, on_items, sink);
    return sink;
}

static Source *new_source(Host *host, wm_reader **reader) {
    Source *source = ARENA_ZEROS(&host->arena, Source, 1);
    EXPECT_OK(wm_stream_new(STORE, reader, &source->writer));
    wm_writer_listen(source->writer, on_taken, source);
    return source;
}

static wm_reader *pass_through(Host *host, const char *name, wm_reader *reader) {
    wm_val result;
    EXPECT_OK(CALL(host, name, &result, wm_val_reader(reader)));
    assert_int_equal(result.kind, WM_VAL_READER);
    return result.reader;
}

static void a_stream_goes_as_fast_as_its_reader(void **state) {
    Host *host = *state;
    worker_new(host);
    wm_reader *reader = NULL;
    Source *source = new_source(host, &reader);
    reader = pass_through(host, "shout", reader);
    EXPECT_OK(host_instantiate(host, NULL));
    Sink *sink = sink_for(host, pass_through(host, "shout", reader));
    wm_writer_write(source->writer, wm_val_bytes("0123456701234567", 16));
    RUN();
    assert_int_equal(source->taken_count + sink->size, 0);
    wm_reader_read(sink->reader, 3);
    assert_int_equal(sink->size, 0);
    RUN();
    assert_string_equal(sink->text, "234");
    sink->most = 100;
    wm_reader_read(sink->reader, 1);
    RUN();
    assert_string_equal(sink->text, "2345678923456789");
    assert_int_equal(source->taken_count, 1);
    wm_writer_write(source->writer, wm_val_bytes(NULL, 0));
    RUN();
    assert_int_equal(source->taken_count, 2);
    wm_writer_drop(source->writer);
    RUN();
    assert_int_equal(sink->end_count, 1);
    assert_int_equal(source->end_count, 0);

    assert_true(list_is_empty(&state_of(STORE)->now.channels));
}

static void dropping_a_reader_reaches_the_source(void **state) {
    Host *host = *state;
    worker_new(host);
    wm_reader *reader = NULL;
    Source *source = new_source(host, &reader);
    wm_reader_drop(pass_through(host, "shout", reader));
    wm_writer_write(source->writer, wm_val_bytes("0123456789", 10));
    RUN();
    assert_int_equal(source->taken_count, 0);
    assert_int_equal(source->end_count, 1);
}

static void items_that_are_not_taken_are_destroyed(void **state) {
    Host *host = *state;
    worker_new(host);
    int destroyed[3] = {0};
    wm_val things[] = {counted(&destroyed[0]), counted(&destroyed[1]), counted(&destroyed[2])};
    wm_reader *reader = NULL;
    Source *source = new_source(host, &reader);
    wm_writer_write(source->writer, wm_val_list(things, 3));
    wm_val result;
    EXPECT_OK(CALL(host, "first", &result, wm_val_reader(reader)));
    RUN();
    assert_ptr_equal(result.resource.data, &destroyed[0]);
    assert_memory_equal(destroyed, ((int[]){0, 1, 1}), sizeof destroyed);

    source = new_source(host, &reader);
    wm_writer_write(source->writer, wm_val_list(things, 1));
    wm_writer_drop(source->writer);
    wm_reader_drop(reader);
    assert_int_equal(destroyed[0], 1);
}

static void items_of_the_wrong_type_are_a_trap(void **state) {
    Host *host = *state;
    worker_new(host);
    int destroyed = 0;
    wm_val thing = counted(&destroyed);
    wm_reader *reader = NULL;
    Source *source = new_source(host, &reader);
    Sink *sink = sink_for(host, pass_through(host, "shout", reader));
    wm_writer_write(source->writer, wm_val_list(&thing, 1));
    EXPECT_HOST_TRAP(host_run(host), "wrong item of a stream");
    assert_true(destroyed == 1 && sink->end_count == 1 && source->end_count == 1);
}

static void a_future_has_one_value(void **state) {
    Host *host = *state;
    worker_new(host);
    wm_reader *reader = NULL;
    wm_writer *writer = NULL;
    wm_val result;
    EXPECT_OK(wm_future_new(STORE, &reader, &writer));
    EXPECT_ERROR(CALL(host, "shout", &result, wm_val_reader(reader)), WM_ERROR_ARGUMENT,
                 "no such reader");
    Sink *sink = sink_for(host, pass_through(host, "twice", reader));
    wm_reader_read(sink->reader, 1);
    RUN();
    EXPECT_OK(wm_future_set(writer, wm_val_u32(21)));
    RUN();
    assert_true(sink->number == 42 && sink->end_count == 1);

    int destroyed = 0;
    EXPECT_OK(wm_future_new(STORE, &reader, &writer));
    EXPECT_OK(wm_future_set(writer, counted(&destroyed)));
    wm_reader_drop(reader);
    RUN();
    assert_int_equal(destroyed, 1);
    assert_true(list_is_empty(&state_of(STORE)->now.channels));
}

// ---- Ending -------------------------------------------------------------------------------------

static void check_end_of_everything(Host *host, Worker *worker, void (*end)(Host *host)) {
    int destroyed[4] = {0};
    wm_val untaken = counted(&destroyed[0]);
    wm_reader *reader = NULL;
    wm_writer *writer = NULL;
    Source *source = new_source(host, &reader);
    Sink *sinks[3] = {sink_for(host, pass_through(host, "shout", reader))};
    wm_writer_write(source->writer, wm_val_bytes("0123456789", 10));
    Source *lonely = new_source(host, &reader);
    sinks[1] = sink_for(host, reader);
    wm_writer_write(lonely->writer, wm_val_list(&untaken, 1));
    EXPECT_OK(wm_future_new(STORE, &reader, &writer));
    EXPECT_OK(wm_future_set(writer, counted(&destroyed[1])));
    sinks[2] = sink_for(host, reader);
    Outcome *outcomes[] = {
        START("await", 0), START("stand", 0), start_call(host, "keep", counted(&destroyed[2])),
        START("block", 1), START("quick", 0), NULL,
    };
    for (unsigned count = 0; count < 100; count++) {
        START("stand", 0);
    }
    RUN();
    outcomes[5] = start_call(host, "keep", counted(&destroyed[3]));
    worker->cancel_count = 0;

    end(host);
    for (size_t index = 0; index < COUNT_OF(outcomes); index++) {
        EXPECT_NO_RESULT(outcomes[index]);
    }
    for (size_t index = 0; index < COUNT_OF(sinks); index++) {
        assert_int_equal(sinks[index]->end_count, 1);
    }
    assert_true(source->end_count == 1 && lonely->end_count == 1);
    assert_int_equal(worker->cancel_count, 2);
    assert_memory_equal(destroyed, ((int[]){1, 1, 1, 1}), sizeof destroyed);
}

static void freeing_a_store_ends_each_thing_once(void **state) {
    check_end_of_everything(*state, worker_new(*state), host_renew_store);
}

static void restore(Host *host) {
    EXPECT_ERROR(wm_store_checkpoint(STORE), WM_ERROR_ARGUMENT, "");
    EXPECT_OK(wm_store_restore(STORE));
}

static void crash_and_restore(Host *host) {
    wm_store_interrupt(STORE);
    EXPECT_TRAP(wm_components_run(STORE), WM_TRAP_INTERRUPTED);
    wm_store_clear_interrupt(STORE);
    restore(host);
}

static void restoring_ends_each_thing_once(void **state) {
    Host *host = *state;
    Worker *worker = worker_new(host);
    assert_int_equal(host_result(host, "quick", 1), 2);
    EXPECT_OK(wm_store_checkpoint(STORE));
    uint64_t bytes = wm_store_bytes_used(STORE);
    for (unsigned round = 0; round < 4; round++) {
        check_end_of_everything(host, worker, round % 2 == 0 ? restore : crash_and_restore);
        assert_int_equal(wm_store_bytes_used(STORE), bytes);
        host_result(host, "pressure", 1);
        EXPECT_OK(host_instantiate(&(Host){host->guest, host->linker, .component = host->component},
                                   NULL));
        EXPECT_OK(wm_store_restore(STORE));
        assert_int_equal(wm_store_bytes_used(STORE), bytes);
        assert_int_equal(host_result(host, "quick", 1), 2);
    }
}

static void try_to_restore(void *store, bool is_open) {
    (void)is_open;
    EXPECT_ERROR(wm_store_restore(store), WM_ERROR_ARGUMENT, "under way");
    wm_store_set_data(store, store, NULL);
}

static void a_callback_cannot_restore_its_store(void **state) {
    Host *host = *state;
    worker_new(host);
    EXPECT_OK(wm_store_checkpoint(STORE));
    wm_reader *reader = NULL;
    wm_writer *writer = NULL;
    EXPECT_OK(wm_stream_new(STORE, &reader, &writer));
    wm_writer_listen(writer, try_to_restore, STORE);
    wm_reader_drop(reader);
    RUN();
    assert_non_null(wm_store_data(STORE));
    wm_writer_drop(writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(a_call_that_does_not_block_takes_no_new_stack),
        HOST_TEST(deferred_calls_end_in_any_order),
        HOST_TEST(a_task_that_waits_on_its_stack_keeps_callbacks_out),
        HOST_TEST(a_deferred_function_that_is_not_async_holds_the_store),
        HOST_TEST(no_result_arrives_in_the_middle_of_another_call),
        HOST_TEST(a_call_between_rounds_loses_no_switch),
        HOST_TEST(backpressure_holds_calls_back),
        HOST_TEST(a_cancellation_reaches_the_host_through_a_guest),
        HOST_TEST(a_cancellation_waits_for_the_lock_and_a_guest_may_ignore_one),
        HOST_TEST(a_result_may_overtake_a_cancellation),
        HOST_TEST(a_failed_call_ends_all_others),
        HOST_TEST(a_call_that_never_begins_destroys_its_arguments),
        HOST_TEST(a_host_function_may_call_back),
        HOST_TEST(a_host_function_cannot_hide_a_trap),
        HOST_TEST(a_timeout_ends_a_wait_and_shows_where),
        HOST_TEST(the_host_is_told_what_to_wait_for),
        HOST_TEST(a_time_slice_pauses_a_guest),
        HOST_TEST(a_stream_goes_as_fast_as_its_reader),
        HOST_TEST(dropping_a_reader_reaches_the_source),
        HOST_TEST(items_that_are_not_taken_are_destroyed),
        HOST_TEST(items_of_the_wrong_type_are_a_trap),
        HOST_TEST(a_future_has_one_value),
        HOST_TEST(freeing_a_store_ends_each_thing_once),
        HOST_TEST(restoring_ends_each_thing_once),
        HOST_TEST(a_callback_cannot_restore_its_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
