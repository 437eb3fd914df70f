;; y[i * stride] += 1, unrolled by two as LLVM does. The two places of a turn are tested to be
;; adjacent, so no test of overlap is needed, which they would always fail.
(module
  (memory 1)
  (func $update (param $y i32) (param $stride i32) (param $step i32) (param $count i32)
    (local $second i32)
    (loop
      (i64.store (local.get $y) (i64.add (i64.load (local.get $y)) (i64.const 1)))
      (i64.store (local.tee $second (i32.add (local.get $y) (local.get $stride)))
                 (i64.add (i64.load (local.get $second)) (i64.const 1)))
      (local.set $y (i32.add (local.get $y) (local.get $step)))
      (br_if 0 (local.tee $count (i32.sub (local.get $count) (i32.const 2)))))))

;;> --stage vectorization
;;+ store256
;;- le_u
;; function 0: update
;; vectorization applied at 0x22
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v3: i32 = argument[3]
;;     v4: i64 = instance
;;     v8: i32 = ne v2, 16
;;     branch v8 -> b1, b2 chance=0.15
;; b2: frequency=0.852
;;     v12: i32 = add v3, -2
;;     v13: i32 = shr_u v12, 1
;;     v14: i32 = add v13, 1
;;     v16: i32 = lt_u v14, 4
;;     branch v16 -> b3, b4 chance=0.51
;; b4: frequency=0.419
;;     v19: i32 = and v14, -2
;;     v20: i64 = load64 offset=56 v4
;;     v22: i64 = extend_u v19
;;     v24: i64 = shl v22, 4
;;     v25: i64 = extend_u v0
;;     v26: i64 = add v25, v24
;;     v31: i64 = add v26, -8
;;     v32: i32 = gt_u v31, v20
;;     branch v32 -> b5, b6 unlikely
;; b6: frequency=0.419
;;     v35: i32 = add v1, v0
;;     v36: i64 = extend_u v35
;;     v37: i64 = add v36, v24
;;     v39: i64 = add v37, -8
;;     v40: i32 = gt_u v39, v20
;;     branch v40 -> b7, b8 unlikely
;; b8: frequency=0.418
;;     v43: i32 = sub v35, v0
;;     v45: i32 = ne v43, 8
;;     branch v45 -> b9, b10 chance=0.15
;; b10: frequency=0.356
;;     v48: i32 = shl v19, 4
;;     v49: i32 = add v0, v48
;;     v53: i32 = sub 0, v48
;;     jump v53 -> b11
;; b12: frequency=14.8 loop=b11
;;     jump v63 -> b11
;; b11: frequency=15.2 loop=b11
;;     v58: i32 = parameter[0]
;;     v59: i32 = add v49, v58
;;     v60: v256 = load256 pinned v59
;;     v61: v256 = i64x2.add v60, 0x00000000000000010000000000000001
;;     store256 pinned v59, v61
;;     v63: i32 = add v58, 32
;;     branch v63 -> b12, b13 chance=0.98
;; b13: frequency=0.356
;;     v66: i32 = mul v19, v2
;;     v67: i32 = add v0, v66
;;     v68: i32 = mul v19, -2
;;     v69: i32 = add v3, v68
;;     v70: i32 = add v19, -1
;;     v71: i32 = mul v70, -2
;;     v72: i32 = add v12, v71
;;     v73: i32 = ne v72, 0
;;     branch v73 -> b15, b14 chance=0.51
;; b15: frequency=0.181
;;     jump v67, v69 -> b17
;; b1: frequency=0.148
;;     jump -> b16
;; b9: frequency=0.0621
;;     jump -> b16
;; b14: frequency=0.175
;;     jump -> b21
;; b3: frequency=0.432
;;     jump -> b16
;; b16: frequency=0.644
;;     jump v0, v3 -> b17
;; b17: frequency=0.825
;;     v78: i32 = parameter[0]
;;     v79: i32 = parameter[1]
;;     jump v78, v79 -> b18
;; b19: frequency=9.9 loop=b18
;;     jump v90, v91 -> b18
;; b18: frequency=10.7 loop=b18
;;     v81: i32 = parameter[0]
;;     v82: i32 = parameter[1]
;;     v83: i64 = load64 pinned v81
;;     v84: i64 = add v83, 1
;;     store64 pinned v81, v84
;;     v86: i32 = add v81, v1
;;     v87: i64 = load64 pinned v86
;;     v88: i64 = add v87, 1
;;     store64 pinned v86, v88
;;     v90: i32 = add v81, v2
;;     v91: i32 = add v82, -2
;;     branch v91 -> b19, b20
;; b20: frequency=0.825
;;     jump -> b21
;; b21: frequency=1
;;     return
;; b7: frequency=0.000409 cold
;;     jump -> b16
;; b5: frequency=0.000409 cold
;;     jump -> b16
