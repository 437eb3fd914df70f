;; Growing a memory or a table may collect, while the frames hold references.

(module
  (import "spectest" "memory" (memory 1 2))
  (import "spectest" "table" (table 10 20 funcref))
  (func (export "around-memory") (param externref) (result externref i32 externref)
    (local.get 0) (memory.grow (i32.const 1)) (local.get 0))
  (func (export "around-table") (param externref) (result externref i32 externref)
    (local.get 0) (table.grow (ref.null func) (i32.const 1)) (local.get 0)))

(assert_return (invoke "around-memory" (ref.extern 1)) (ref.extern 1) (i32.const 1) (ref.extern 1))
(assert_return (invoke "around-table" (ref.extern 2)) (ref.extern 2) (i32.const 10) (ref.extern 2))
(assert_return (invoke "around-table" (ref.extern 3)) (ref.extern 3) (i32.const 11) (ref.extern 3))
(assert_return (invoke "around-table" (ref.extern 4)) (ref.extern 4) (i32.const 12) (ref.extern 4))
