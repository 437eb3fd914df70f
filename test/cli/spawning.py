"""Guests of wasi-threads, put together from what their threads do."""

PRELUDE = """
(import "env" "memory" (memory 1 100 shared))
(import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(import "wasi_snapshot_preview1" "fd_read" (func $fd_read (type $transfer)))
(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (type $transfer)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (type $transfer)))
(import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
(import "wasi_snapshot_preview1" "path_open"
  (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
(type $transfer (func (param i32 i32 i32 i32) (result i32)))
(global $own (mut i32) (i32.const 1024)) ;; 128 bytes for this thread's calls

(func $check (param i32) (if (i32.eqz (local.get 0)) (then unreachable)))
(func $start (param i32) (call $check (i32.gt_s (call $spawn (local.get 0)) (i32.const 0))))
(func $spin (loop br 0))
(func $wait_for (param i64) (drop (memory.atomic.wait32 (i32.const 4) (i32.const 0) (local.get 0))))
(func $wait (call $wait_for (i64.const -1)))
(func $pause (call $sleep (i64.const 30_000_000)))
;; A count of events, and a wait until it has reached a number.
(func $signal
  (drop (i32.atomic.rmw.add (i32.const 0) (i32.const 1)))
  (drop (memory.atomic.notify (i32.const 0) (i32.const -1))))
(func $await (param $count i32) (local $seen i32)
  (loop
    (if (i32.lt_u (local.tee $seen (i32.atomic.load (i32.const 0))) (local.get $count)) (then
      (drop (memory.atomic.wait32 (i32.const 0) (local.get $seen) (i64.const -1)))
      (br 1)))))

(func $at (param i32) (result i32) (i32.add (global.get $own) (local.get 0)))
(func $buffer (param $byte i32) (result i32)
  (i32.store (call $at (i32.const 0)) (call $at (i32.const 8)))
  (i32.store (call $at (i32.const 4)) (i32.const 1))
  (i32.store (call $at (i32.const 8)) (local.get $byte))
  (global.get $own))
(func $put (param $file i32) (param $byte i32)
  (call $check (i32.eqz (call $fd_write (local.get $file) (call $buffer (local.get $byte))
    (i32.const 1) (call $at (i32.const 12))))))
(func $get (param $file i32) (result i32)
  (call $check (i32.eqz (call $fd_read (local.get $file) (call $buffer (i32.const 0))
    (i32.const 1) (call $at (i32.const 12)))))
  (i32.load (call $at (i32.const 8))))
(func $sleep (param i64)
  (i32.store (call $at (i32.const 32)) (i32.const 1))
  (i64.store (call $at (i32.const 40)) (local.get 0))
  (call $check (i32.eqz (call $poll (call $at (i32.const 16)) (call $at (i32.const 64))
    (i32.const 1) (call $at (i32.const 12))))))
;; Opens a file whose name is one byte, to read and write or only to read.
(func $open (param $name i32) (param $writes i32) (result i32)
  (drop (call $buffer (local.get $name)))
  (call $check (i32.eqz (call $path_open (i32.const 3) (i32.const 0) (call $at (i32.const 8))
    (i32.const 1) (local.get $writes) (select (i64.const 66) (i64.const 2) (local.get $writes))
    (i64.const 0) (local.get $writes) (call $at (i32.const 12)))))
  (i32.load (call $at (i32.const 12))))
"""


def guest(main: str, thread: str, more: str = "") -> str:
    """Both bodies have the locals $i and $file. The thread's also has its $id and its $argument."""
    return f"""(module {PRELUDE} {more}
        (func $main (export "_start") (local $i i32) (local $file i32) {main})
        (func $thread (export "wasi_thread_start") (param $id i32) (param $argument i32)
          (local $i i32) (local $file i32)
          (global.set $own (call $at (i32.shl (local.get $id) (i32.const 7))))
          {thread}))"""


def repeat(count: int, body: str) -> str:
    return f"""(local.set $i (i32.const 0))
        (loop {body}
          (local.set $i (i32.add (local.get $i) (i32.const 1)))
          (br_if 0 (i32.lt_u (local.get $i) (i32.const {count}))))"""


def start(count: int) -> str:
    return repeat(count, "(call $start (local.get $i))")


def join(count: int) -> str:
    return f"(call $await (i32.const {count}))"


# Four threads add up their arguments 10,000 times each. It exits with 6.
ADDING = guest(
    start(4) + join(4) + "(call $exit (i32.div_u (i32.load (i32.const 8)) (i32.const 10000)))",
    repeat(10000, "(drop (i32.atomic.rmw.add (i32.const 8) (local.get $argument)))")
    + "(call $signal)")
