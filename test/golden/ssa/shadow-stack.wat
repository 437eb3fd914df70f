;; A place in a frame of C's stack counts from the frame's start. The old pointer is put back as it was.
(module
  (import "host" "use" (func $use (param i32)))
  (global $stack (mut i32) (i32.const 1024))
  (func $frame (local $start i32)
    (global.set $stack (local.tee $start (i32.sub (global.get $stack) (i32.const 32))))
    (call $use (i32.add (local.get $start) (i32.const 8)))
    (global.set $stack (i32.add (local.get $start) (i32.const 32)))))

;;> --stage lower
;;+ add v\d+, 8
;;- add v\d+, (-24|32)
;; function 1: frame
;; b0: frequency=1
;;     v0: i64 = instance
;;     v1: i32 = load32 offset=48 v0
;;     v3: i32 = add v1, -32
;;     store32 offset=48 v0, v3
;;     v6: i32 = add v3, 8
;;     v8: i64 = add v0, 88
;;     store64 offset=8 v0, v8
;;     v10: i64 = load64 offset=96 v0
;;     v11 = call_address v10, v6
;;     store32 offset=48 v0, v1
;;     return
