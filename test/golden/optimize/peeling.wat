;; The first iteration checks the cast and loads the length. The loop that is left does neither, and
;; the sum reaches the return from both copies.
(module
  (type $numbers (array (mut i32)))
  (func $sum (param $any (ref array)) (param $n i32) (result i32) (local $sum i32)
    (loop
      (local.set $sum (i32.add (local.get $sum)
        (array.get $numbers (ref.cast (ref $numbers) (local.get $any)) (local.get $n))))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum)))

;;> --stage peeling
;;+ cast
;;- loop=.*\n( .*\n)* .*(cast|immutable)
;; function 0: sum
;; peeling applied at 0x20
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v4: i64 = load64 immutable v0
;;     v5: i64 = load64 immutable offset=56 v2
;;     v6: i32 = ne v4, v5
;;     trap_if[cast failure] v6
;;     v8: i32 = load32 immutable offset=8 v0
;;     v9: i32 = ge_u v1, v8
;;     trap_if[out of bounds array access] v9
;;     v11: i32 = select v9, 0, v1
;;     v12: i64 = extend_u v11
;;     v15: i64 = shl v12, 2
;;     v16: i64 = add v0, v15
;;     v17: i32 = load32 offset=16 v16
;;     v19: i32 = add v1, -1
;;     branch v19 -> b1, b2
;; b1: frequency=0.806
;;     jump v17, v19 -> b3
;; b4: frequency=9.68 loop=b3
;;     jump v32, v33 -> b3
;; b3: frequency=10.5 loop=b3
;;     v23: i32 = parameter[0]
;;     v24: i32 = parameter[1]
;;     v25: i32 = ge_u v24, v8
;;     trap_if[out of bounds array access] v25
;;     v27: i32 = select v25, 0, v24
;;     v28: i64 = extend_u v27
;;     v29: i64 = shl v28, 2
;;     v30: i64 = add v0, v29
;;     v31: i32 = load32 offset=16 v30
;;     v32: i32 = add v23, v31
;;     v33: i32 = add v24, -1
;;     branch v33 -> b4, b5
;; b5: frequency=0.806
;;     jump v32 -> b6
;; b6: frequency=1
;;     v37: i32 = parameter[0]
;;     return v37
;; b2: frequency=0.194
;;     jump v17 -> b6
