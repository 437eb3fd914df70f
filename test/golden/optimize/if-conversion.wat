;; A step of binary search selects its next bounds. Only the loop's own branch is left.
(module
  (memory 1)
  (func $search (param $low i32) (param $high i32) (param $key i32) (result i32) (local $middle i32)
    (loop $again
      (local.set $middle (i32.shr_u (i32.add (local.get $low) (local.get $high)) (i32.const 1)))
      (if (i32.lt_u (i32.load8_u (local.get $middle)) (local.get $key))
        (then (local.set $low (i32.add (local.get $middle) (i32.const 1))))
        (else (local.set $high (local.get $middle))))
      (br_if $again (i32.lt_u (local.get $low) (local.get $high))))
    (local.get $low)))

;;> --stage if-conversion
;;+ select[\s\S]*select
;;- branch[\s\S]*branch
;; function 0: search
;; if-conversion applied at 0x36
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     jump v0, v1 -> b1
;; b2: frequency=12 loop=b1
;;     jump v13, v14 -> b1
;; b1: frequency=13 loop=b1
;;     v5: i32 = parameter[0]
;;     v6: i32 = parameter[1]
;;     v7: i32 = add v5, v6
;;     v9: i32 = shr_u v7, 1
;;     v10: i32 = load8 pinned v9
;;     v11: i32 = lt_u v10, v2
;;     v12: i32 = add v9, 1
;;     v13: i32 = select v11, v12, v5
;;     v14: i32 = select v11, v6, v9
;;     v15: i32 = lt_u v13, v14
;;     branch v15 -> b2, b3
;; b3: frequency=1
;;     return v13
