;; A small module of the kind that a host embeds: for timing calls and instantiation.
(module
  (type $string (array (mut i8)))
  (import "host" "add" (func $host_add (param i32 i32) (result i32)))
  (memory (export "memory") 1)
  (table 4 funcref)
  (global (mut i32) (i32.const 1024))
  (elem (i32.const 0) $add $call_out)
  (data (i32.const 16) "a few bytes of data")

  (func $add (export "add") (param i32 i32) (result i32)
    (i32.add (local.get 0) (local.get 1)))

  (func $call_out (export "call_out") (param $count i32) (result i32)
    (local $sum i32)
    (loop $again
      (local.set $sum (call $host_add (local.get $sum) (i32.const 1)))
      (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
    (local.get $sum)))
