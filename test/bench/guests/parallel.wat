;; Adds up the lengths of the Collatz sequences that start below a bound, on several threads.
;;
;; Each takes the next block of starts from a shared counter, and writes each length to a shared
;; array. The main thread works too, waits for the others, and then adds up the array.
(module
  (import "env" "memory" (memory 1024 1024 shared))
  (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))

  (global $next_block i32 (i32.const 0))
  (global $running i32 (i32.const 64))
  (global $lengths i32 (i32.const 128))
  (global $block_size i32 (i32.const 4096))

  (func $length (param $value i64) (result i32) (local $steps i32)
    (loop $step
      (if (i64.gt_u (local.get $value) (i64.const 1))
        (then
          (local.set $value
            (select (i64.add (i64.mul (local.get $value) (i64.const 3)) (i64.const 1))
                    (i64.shr_u (local.get $value) (i64.const 1))
                    (i32.wrap_i64 (i64.and (local.get $value) (i64.const 1)))))
          (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
          (br $step))))
    (local.get $steps))

  (func $place (param $start i32) (result i32)
    (i32.add (global.get $lengths) (i32.shl (local.get $start) (i32.const 1))))

  ;; The bound is a multiple of the size of a block.
  (func $work (param $bound i32) (local $start i32)
    (loop $block
      (local.set $start (i32.atomic.rmw.add (global.get $next_block) (global.get $block_size)))
      (if (i32.lt_u (local.get $start) (local.get $bound))
        (then
          (loop $one
            (i32.store16 (call $place (local.get $start))
                         (call $length (i64.extend_i32_u (local.get $start))))
            (local.set $start (i32.add (local.get $start) (i32.const 1)))
            (br_if $one (i32.rem_u (local.get $start) (global.get $block_size))))
          (br $block)))))

  (func (export "wasi_thread_start") (param $id i32) (param $bound i32)
    (call $work (local.get $bound))
    (drop (i32.atomic.rmw.sub (global.get $running) (i32.const 1)))
    (drop (memory.atomic.notify (global.get $running) (i32.const 1))))

  (func (export "run") (param $threads i32) (param $bound i32) (result i64)
    (local $left i32) (local $sum i64)
    (loop $another
      (if (local.tee $threads (i32.sub (local.get $threads) (i32.const 1)))
        (then
          (drop (i32.atomic.rmw.add (global.get $running) (i32.const 1)))
          (if (i32.lt_s (call $spawn (local.get $bound)) (i32.const 0)) (then unreachable))
          (br $another))))
    (call $work (local.get $bound))
    (loop $join
      (if (local.tee $left (i32.atomic.load (global.get $running)))
        (then
          (drop (memory.atomic.wait32 (global.get $running) (local.get $left) (i64.const -1)))
          (br $join))))
    (loop $add
      (local.set $bound (i32.sub (local.get $bound) (i32.const 1)))
      (local.set $sum (i64.add (local.get $sum) (i64.load16_u (call $place (local.get $bound)))))
      (br_if $add (local.get $bound)))
    (local.get $sum)))
