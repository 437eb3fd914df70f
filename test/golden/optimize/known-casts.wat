;; The cast to a subtype answers for the later one, although a call lies between. The last stays.
(module
  (type $shape (sub (struct (field i32))))
  (type $square (sub $shape (struct (field i32))))
  (import "host" "run" (func $run))
  (func $twice (param $object (ref null struct))
    (drop (ref.cast (ref null $square) (local.get $object)))
    (call $run)
    (drop (ref.cast (ref null $shape) (local.get $object)))
    (call $run)
    (drop (ref.cast (ref $shape) (local.get $object)))))

;;> --stage known-casts
;;+ known-casts applied
;;+ call[\s\S]*call[\s\S]*cast failure
;;- call[\s\S]*cast failure[\s\S]*call
;; function 1: twice
;; known-casts applied at 0x40
;; frame: 16 bytes
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = instance
;;     v2: i64 = frame[0]
;;     store64 v2, v0
;;     v5: i32 = eq v0, 0
;;     branch v5 -> b1, b2
;; b2: frequency=0.625
;;     v8: i64 = load64 immutable v0
;;     v9: i64 = load64 immutable offset=16 v8
;;     v10: i64 = load64 immutable offset=72 v1
;;     v11: i32 = ne v9, v10
;;     trap_if[cast failure] v11
;;     jump -> b3
;; b3: frequency=1
;;     v15: i64 = add v1, 112
;;     store64 offset=8 v1, v15
;;     v17: i64 = load64 offset=120 v1
;;     v18 = call_address v17 roots=0
;;     v19: i64 = add v1, 112
;;     store64 offset=8 v1, v19
;;     v21: i64 = load64 offset=120 v1
;;     v22 = call_address v21 roots=0
;;     v23: i64 = frame[0]
;;     v24: i64 = load64 v23
;;     v25: i64 = load64 immutable v24
;;     v26: i64 = load64 immutable offset=8 v25
;;     v27: i64 = load64 immutable offset=56 v1
;;     v28: i32 = ne v26, v27
;;     trap_if[cast failure] v28
;;     return
;; b1: frequency=0.375
;;     jump -> b3
