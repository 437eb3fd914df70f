;; Both pointers follow the counter, which is turned round to count up with them.
(module
  (memory 1)
  (func $above (export "above") (param $p i32) (param $q i32) (param $n i32) (result i32)
    (local $sum i32)
    (loop
      (local.set $sum (i32.add (i32.mul (local.get $sum) (i32.const 31))
        (i32.add (i32.load (i32.add (local.get $p) (i32.const 8))) (i32.load8_u (local.get $q)))))
      (local.set $sum (i32.xor (local.get $sum) (i32.shr_u (local.get $sum) (i32.const 7))))
      (local.set $p (i32.add (local.get $p) (i32.const 4)))
      (local.set $q (i32.add (local.get $q) (i32.const 1)))
      (br_if 0
        (i32.gt_u (local.tee $n (i32.add (local.get $n) (i32.const -1))) (i32.const 1))))
    (local.get $sum)))

;;> --stage induction
;;+ lt_u v\d+, -2
;;- add v\d+, 4$
;; function 0: above
;; induction applied at 0x2d
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v6: i32 = xor v2, -1
;;     v8: i32 = add v6, 1
;;     v11: i32 = shl v8, 2
;;     v12: i32 = sub v0, v11
;;     v13: i32 = sub v1, v8
;;     jump 0, v12, v13, v6 -> b1
;; b2: frequency=12 loop=b1
;;     jump v35, v16, v17, v20 -> b1
;; b1: frequency=13 loop=b1
;;     v15: i32 = parameter[0]
;;     v16: i32 = parameter[1]
;;     v17: i32 = parameter[2]
;;     v18: i32 = parameter[3]
;;     v20: i32 = add v18, 1
;;     v22: i32 = shl v20, 2
;;     v23: i32 = add v16, v22
;;     v24: i32 = add v17, v20
;;     v26: i32 = mul v15, 31
;;     v28: i32 = add v23, 8
;;     v29: i32 = load32 pinned v28
;;     v30: i32 = load8 pinned v24
;;     v31: i32 = add v29, v30
;;     v32: i32 = add v26, v31
;;     v34: i32 = shr_u v32, 7
;;     v35: i32 = xor v32, v34
;;     v39: i32 = lt_u v20, -2
;;     branch v39 -> b2, b3
;; b3: frequency=1
;;     return v35
