#include "test/unit/support/worker.h"

#define NUMERIC " (param \"n\" u32) (result u32) "
#define LIFT(name, async, options)                                                   \
    "(func (export \"" name "\") " async NUMERIC "(canon lift (core func $m \"" name \
    "\") " options "))"
#define CALLBACK(name) "async (callback (core func $m \"" name "\"))"

static const char declarations[] = WAT(
    (import "thing" (type $thing (sub resource)))
    (import "slow" (func $slow async (param "n" u32) (result string)))
    (import "hook" (func $hook (param "n" u32) (result u32)))
    (type $bytes (stream u8))
    (type $promise (future u32))
    (type $things (stream (own $thing))));

static const CoreImport imports[] = {
    {"slow", "lower (func $slow)" ALLOCATING, "(param i32 i32)"},
    {"start-slow", "lower (func $slow) async" ALLOCATING, "(param i32 i32) (result i32)"},
    {"hook", "lower (func $hook)", "(param i32) (result i32)"},
    {"return", "task.return (result u32)", "(param i32)"},
    {"return-bytes", "task.return (result $bytes)", "(param i32)"},
    {"return-promise", "task.return (result $promise)", "(param i32)"},
    {"bytes.new", "stream.new $bytes", "(result i64)"},
    {"bytes.read", "stream.read $bytes" MEMORY, "(param i32 i32 i32) (result i32)"},
    {"bytes.write", "stream.write $bytes" MEMORY, "(param i32 i32 i32) (result i32)"},
    {"bytes.drop-readable", "stream.drop-readable $bytes", "(param i32)"},
    {"bytes.drop-writable", "stream.drop-writable $bytes", "(param i32)"},
    {"promise.new", "future.new $promise", "(result i64)"},
    {"promise.read", "future.read $promise" MEMORY, "(param i32 i32) (result i32)"},
    {"promise.write", "future.write $promise" MEMORY, "(param i32 i32) (result i32)"},
    {"promise.drop-readable", "future.drop-readable $promise", "(param i32)"},
    {"promise.drop-writable", "future.drop-writable $promise", "(param i32)"},
    {"things.read", "stream.read $things" MEMORY, "(param i32 i32 i32) (result i32)"},
    {"things.drop-readable", "stream.drop-readable $things", "(param i32)"},
    {0},
};

// The record of "await" has the string, the subtask and the set.
static const char code[] = WAT(
    (global $idle (mut i32) (i32.const 0))
    (func $idle (result i32)
      (if (i32.eqz (global.get $idle)) (then (global.set $idle (call $waitable-set.new))))
      (global.get $idle))
    (func $new (param i32) (result i32)
      (call $realloc (i32.const 0) (i32.const 0) (i32.const 8) (local.get 0)))
    (func $wait (param i32) (result i32) (i32.or (i32.shl (local.get 0) (i32.const 4)) (i32.const 2)))
    (func $high (param i64) (result i32) (i32.wrap_i64 (i64.shr_u (local.get 0) (i64.const 32))))
    (func (export "quick") (param i32) (result i32)
      (call $return (i32.add (local.get 0) (i32.const 1)))
      (i32.const 0))
    (func (export "block") (param i32) (result i32) (local $record i32)
      (call $slow (local.get 0) (local.tee $record (call $new (i32.const 8))))
      (i32.load offset=4 (local.get $record)))
    (func (export "await") (param i32) (result i32) (local $record i32) (local $status i32)
      (call $context.set (local.tee $record (call $new (i32.const 16))))
      (local.set $status (call $start-slow (local.get 0) (local.get $record)))
      (i32.store offset=8 (local.get $record) (i32.shr_u (local.get $status) (i32.const 4)))
      (i32.store offset=12 (local.get $record) (call $waitable-set.new))
      (call $waitable.join
        (i32.load offset=8 (local.get $record)) (i32.load offset=12 (local.get $record)))
      (call $wait (i32.load offset=12 (local.get $record))))
    (func (export "awaited") (param $event i32) (param i32 i32) (result i32) (local $subtask i32)
      (local.set $subtask (i32.load offset=8 (call $context.get)))
      (call $waitable.join (local.get $subtask) (i32.const 0))
      (if (i32.eq (local.get $event) (i32.const 6))
        (then (drop (call $subtask.cancel (local.get $subtask))) (call $task.cancel))
        (else (call $return (i32.load offset=4 (call $context.get)))))
      (call $subtask.drop (local.get $subtask))
      (call $waitable-set.drop (i32.load offset=12 (call $context.get)))
      (i32.const 0))
    (func (export "park") (export "keep") (param i32) (result i32) (call $wait (call $idle)))
    (func (export "cancelled") (param i32 i32 i32) (result i32) (call $task.cancel) (i32.const 0))
    (func $descend (param i32)
      (if (local.get 0) (then (call $descend (i32.sub (local.get 0) (i32.const 1)))))
      (i32.store (i32.const 0) (local.get 0)))
    (func $stand (export "stand") (param i32)
      (call $descend (local.get 0))
      (drop (call $waitable-set.wait (call $idle) (i32.const 0))))
    (func (export "count") (param i32) (local $count i32)
      (call $context.set (local.get 0))
      (loop $again
        (i32.store (i32.const 0) (local.tee $count (i32.add (local.get $count) (i32.const 1))))
        (br_if $again (i32.ne (local.get $count) (call $context.get))))
      (call $return (local.get $count)))
    (func (export "pressure") (param i32) (result i32)
      (if (local.get 0) (then (call $backpressure.inc)) (else (call $backpressure.dec)))
      (i32.const 0))
    (func (export "poke") (param i32) (result i32) (local $before i32)
      (local.set $before (call $new (i32.const 0)))
      (call $hook (local.get 0))
      (i32.add (i32.ne (call $new (i32.const 0)) (local.get $before))))
    (func (export "hold") (param i32) (result i32) (call $hook (local.get 0)))
    (func $crash (export "crash") (param i32) (result i32) unreachable)
    (func (export "shout") (param $input i32)
      (local $ends i64) (local $buffer i32) (local $status i32) (local $size i32) (local $done i32)
      (local.set $buffer (call $new (i32.const 4)))
      (call $return-bytes (i32.wrap_i64 (local.tee $ends (call $bytes.new))))
      (block $end (loop $read
        (local.set $status (call $bytes.read (local.get $input) (local.get $buffer) (i32.const 4)))
        (local.set $size (i32.shr_u (local.get $status) (i32.const 4)))
        (i32.store (local.get $buffer)
          (i32.add (i32.load (local.get $buffer)) (i32.const 0x01010101)))
        (local.set $done (i32.const 0))
        (loop $write (if (i32.lt_u (local.get $done) (local.get $size)) (then
          (local.set $done (i32.add (local.get $done) (i32.shr_u
            (local.tee $status (call $bytes.write (call $high (local.get $ends))
              (i32.add (local.get $buffer) (local.get $done))
              (i32.sub (local.get $size) (local.get $done))))
            (i32.const 4))))
          (br_if $write (i32.eqz (i32.and (local.get $status) (i32.const 15)))))))
        (br_if $read (i32.eqz (i32.and (local.get $status) (i32.const 15))))))
      (call $bytes.drop-readable (local.get $input))
      (call $bytes.drop-writable (call $high (local.get $ends))))
    (func (export "twice") (param $input i32) (local $ends i64) (local $buffer i32)
      (local.set $buffer (call $new (i32.const 4)))
      (call $return-promise (i32.wrap_i64 (local.tee $ends (call $promise.new))))
      (drop (call $promise.read (local.get $input) (local.get $buffer)))
      (i32.store (local.get $buffer) (i32.shl (i32.load (local.get $buffer)) (i32.const 1)))
      (drop (call $promise.write (call $high (local.get $ends)) (local.get $buffer)))
      (call $promise.drop-readable (local.get $input))
      (call $promise.drop-writable (call $high (local.get $ends))))
    (func (export "first") (param $input i32) (result i32)
      (drop (call $things.read (local.get $input) (i32.const 8) (i32.const 1)))
      (call $things.drop-readable (local.get $input))
      (i32.load (i32.const 8))));

// clang-format off
static const char exports[] =
    LIFT("quick", "async", CALLBACK("cancelled"))
    LIFT("block", "async", "")
    LIFT("await", "async", CALLBACK("awaited"))
    LIFT("park", "async", CALLBACK("cancelled"))
    LIFT("stand", "async", "async")
    LIFT("count", "async", "async")
    LIFT("pressure", "", "")
    LIFT("poke", "", "")
    LIFT("hold", "", "")
    LIFT("crash", "async", "")
    WAT((func (export "shout") async (param "input" $bytes) (result $bytes)
          (canon lift (core func $m "shout") async))
        (func (export "twice") async (param "input" $promise) (result $promise)
          (canon lift (core func $m "twice") async))
        (func (export "keep") async (param "it" (own $thing)) (result u32)
          (canon lift (core func $m "keep") async (callback (core func $m "cancelled"))))
        (func (export "first") async (param "input" $things) (result (own $thing))
          (canon lift (core func $m "first")))
        (export "slow-again" (func $slow)));
// clang-format on

const PartText worker_text = {declarations, imports, code, exports};

static void count_cancel(void *worker) {
    ((Worker *)worker)->cancel_count++;
}

static wm_error *slow(wm_call *call, void *data, const wm_val *arguments) {
    Worker *worker = data;
    worker->deferred[arguments[0].u32 % MOST_DEFERRED] = call;
    wm_call_defer(call, count_cancel, worker);
    return NULL;
}

static wm_error *hook(wm_call *call, void *data, const wm_val *arguments) {
    Worker *worker = data;
    return worker->hook(worker, call, arguments[0].u32);
}

const wm_member worker_imports[] = {
    {"thing", NULL, NULL, &counted_type},
    {"slow", "async func(n: u32) -> string", slow, NULL},
    {"hook", "func(n: u32) -> u32", hook, NULL},
};

Worker *worker_new(Host *host) {
    Worker *worker = ARENA_ZEROS(&host->arena, Worker, 1);
    worker->host = host;
    DEFINE(host, NULL, worker_imports, worker);
    EXPECT_OK(host_instantiate(host, host_part(host, &worker_text)));
    return worker;
}

wm_error *worker_answer(Worker *worker, uint32_t argument, const char *answer) {
    wm_call *call = worker->deferred[argument];
    assert_non_null(call);
    worker->deferred[argument] = NULL;
    return wm_call_return(call, wm_val_string(answer));
}

void note_outcome(void *outcome, const wm_val *result) {
    Outcome *noted = outcome;
    noted->count++;
    noted->has_result = result != NULL;
    noted->result = result != NULL ? *result : noted->result;
}

Outcome *start_call(Host *host, const char *name, wm_val argument) {
    Outcome *outcome = ARENA_ZEROS(&host->arena, Outcome, 1);
    EXPECT_OK(wm_component_func_start(host_func(host, name), &argument, 1, note_outcome, outcome,
                                      &outcome->call));
    return outcome;
}
