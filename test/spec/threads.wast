;; The commands `thread` and `wait`.

(module $Shared
  (memory (export "narrow") 1 2 shared)
  (memory (export "wide \"one\"") i64 1 1 shared)
  (memory (export "private") 1)
  (func (export "sum") (result i32)
    (i32.add (i32.atomic.load (i32.const 0)) (i32.atomic.load 1 (i64.const 0)))))
(register "outer")

;; Neither can finish before the other has begun.
(thread $Waiter (shared (module $Shared))
  (register "shared" $Shared)
  (module
    (import "shared" "narrow" (memory 1 2 shared))
    (func (export "wait") (result i32)
      (memory.atomic.wait32 (i32.const 4) (i32.const 0) (i64.const -1))))
  (assert_return (invoke "wait") (i32.const 0)))

(thread $Waker (shared (module $Shared))
  (register "shared" $Shared)
  (module
    (import "shared" "narrow" (memory 1 2 shared))
    (func (export "wake")
      (i32.atomic.store (i32.const 0) (i32.const 40))
      (loop (br_if 0 (i32.eqz (memory.atomic.notify (i32.const 4) (i32.const 1)))))))
  (thread $Inner (shared (module $Shared))
    (register "shared" $Shared)
    (module
      (import "shared" "wide \"one\"" (memory i64 1 1 shared))
      (func (export "store") (i32.atomic.store (i64.const 0) (i32.const 2))))
    (invoke "store"))
  (invoke "wake")
  (wait $Inner))

(wait $Waiter)
(wait $Waker)
(assert_return (invoke $Shared "sum") (i32.const 42))

;; A thread has its own names, and gets only what can be shared. The script's end waits for it.
(thread $Last (shared (module $Shared))
  (assert_unlinkable (module (import "outer" "narrow" (memory 1 2 shared))) "unknown import")
  (register "shared" $Shared)
  (assert_unlinkable (module (import "shared" "private" (memory 1))) "unknown import"))
