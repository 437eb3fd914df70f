;; Only one entry has the type, so the call is direct. Any other index still traps as it should.
(module
  (table 4 funcref)
  (elem (i32.const 1) $other $sole)
  (func $other (result i64) (i64.const 1))
  (func $sole (result i32) (i32.const 2))
  (func (export "call") (param i32) (result i32) (call_indirect (result i32) (local.get 0))))

(assert_return (invoke "call" (i32.const 2)) (i32.const 2))
(assert_trap (invoke "call" (i32.const 0)) "uninitialized element 0")
(assert_trap (invoke "call" (i32.const 1)) "indirect call type mismatch")
(assert_trap (invoke "call" (i32.const 3)) "uninitialized element 3")
(assert_trap (invoke "call" (i32.const 4)) "undefined element")
