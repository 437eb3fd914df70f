;; The early exit gets a return of its own, and so needs none of the frame that the call does.
(module
  (import "host" "work" (func $work (param i32) (result i32)))
  (func $guarded (param $n i32) (result i32)
    (if (local.get $n) (then (local.set $n (call $work (local.get $n)))))
    (i32.add (local.get $n) (i32.const 1))))

;;> --stage tail-duplication
;;+ return[\s\S]*return
;;- jump
;; function 1: guarded
;; tail-duplication applied at 0x32
;; tail-duplication applied at 0x32
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i64 = instance
;;     branch v0 -> b1, b2
;; b1: frequency=0.538
;;     v4: i64 = add v1, 64
;;     store64 offset=8 v1, v4
;;     v6: i64 = load64 offset=72 v1
;;     v7 = call_address v6, v0
;;     v8: i32 = result[0] v7
;;     v10: i32 = add v8, 1
;;     return v10
;; b2: frequency=0.462
;;     v12: i32 = add v0, 1
;;     return v12
