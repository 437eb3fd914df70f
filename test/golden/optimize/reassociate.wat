;; The carry comes round the loop, so it is added last.
(module
  (memory 1)
  (func $accumulate (param $at i32) (param $factor i64) (result i64)
    (local $carry i64)
    (loop
      (local.set $carry
        (i64.add (i64.add (local.get $carry) (i64.load32_u (local.get $at)))
                 (i64.mul (i64.load32_u offset=256 (local.get $at)) (local.get $factor))))
      (i64.store32 (local.get $at) (local.get $carry))
      (local.set $carry (i64.shr_u (local.get $carry) (i64.const 32)))
      (br_if 0 (local.tee $at (i32.add (local.get $at) (i32.const -4)))))
    (local.get $carry)))

;;> --stage reassociate
;;+ (v\d+): i64 = parameter[\s\S]* = add v\d+, \1\n +store32
;; function 0: accumulate
;; reassociate applied at 0x34
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i64 = argument[1]
;;     jump 0, v0 -> b1
;; b2: frequency=12 loop=b1
;;     jump v15, v17 -> b1
;; b1: frequency=13 loop=b1
;;     v5: i64 = parameter[0]
;;     v6: i32 = parameter[1]
;;     v7: i64 = load32 pinned v6
;;     v9: i64 = load32 pinned offset=256 v6
;;     v10: i64 = mul v9, v1
;;     v11: i64 = add v7, v10
;;     v12: i64 = add v11, v5
;;     store32 pinned v6, v12
;;     v15: i64 = shr_u v12, 32
;;     v17: i32 = add v6, -4
;;     branch v17 -> b2, b3
;; b3: frequency=1
;;     return v15
