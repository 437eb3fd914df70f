;; As `call_out` of embedded.wat, for a host function that takes and gives a float.
(module
  (import "host" "add" (func $host_add (param f64 i32) (result f64)))
  (memory (export "memory") 1)

  (func (export "call_out") (param $count i32) (result i32)
    (local $sum f64)
    (loop $again
      (local.set $sum (call $host_add (local.get $sum) (i32.const 1)))
      (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
    (i32.trunc_f64_s (local.get $sum))))
