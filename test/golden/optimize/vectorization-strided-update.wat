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
;;     v15: i32 = lt_u v13, 4
;;     branch v15 -> b3, b4 chance=0.51
;; b4: frequency=0.419
;;     v18: i32 = and v13, -2
;;     v19: i64 = load64 offset=56 v4
;;     v21: i64 = extend_u v18
;;     v23: i64 = shl v21, 4
;;     v24: i64 = extend_u v0
;;     v25: i64 = add v24, v23
;;     v30: i64 = add v25, -8
;;     v31: i32 = gt_u v30, v19
;;     branch v31 -> b5, b6 unlikely
;; b6: frequency=0.419
;;     v34: i32 = add v1, v0
;;     v35: i64 = extend_u v34
;;     v36: i64 = add v35, v23
;;     v38: i64 = add v36, -8
;;     v39: i32 = gt_u v38, v19
;;     branch v39 -> b7, b8 unlikely
;; b8: frequency=0.418
;;     v42: i32 = sub v34, v0
;;     v44: i32 = ne v42, 8
;;     branch v44 -> b9, b10 chance=0.15
;; b10: frequency=0.356
;;     v47: i32 = shl v18, 4
;;     v48: i32 = add v0, v47
;;     v52: i32 = sub 0, v47
;;     jump v52 -> b11
;; b12: frequency=14.8 loop=b11
;;     jump v62 -> b11
;; b11: frequency=15.2 loop=b11
;;     v57: i32 = parameter[0]
;;     v58: i32 = add v48, v57
;;     v59: v256 = load256 pinned v58
;;     v60: v256 = i64x2.add v59, 0x00000000000000010000000000000001
;;     store256 pinned v58, v60
;;     v62: i32 = add v57, 32
;;     branch v62 -> b12, b13 chance=0.98
;; b13: frequency=0.356
;;     v65: i32 = mul v18, v2
;;     v66: i32 = add v0, v65
;;     v67: i32 = mul v18, -2
;;     v68: i32 = add v3, v67
;;     jump v66, v68 -> b15
;; b1: frequency=0.148
;;     jump -> b14
;; b9: frequency=0.0621
;;     jump -> b14
;; b3: frequency=0.432
;;     jump -> b14
;; b14: frequency=0.644
;;     jump v0, v3 -> b15
;; b15: frequency=1
;;     v71: i32 = parameter[0]
;;     v72: i32 = parameter[1]
;;     jump v71, v72 -> b16
;; b17: frequency=12 loop=b16
;;     jump v83, v84 -> b16
;; b16: frequency=13 loop=b16
;;     v74: i32 = parameter[0]
;;     v75: i32 = parameter[1]
;;     v76: i64 = load64 pinned v74
;;     v77: i64 = add v76, 1
;;     store64 pinned v74, v77
;;     v79: i32 = add v74, v1
;;     v80: i64 = load64 pinned v79
;;     v81: i64 = add v80, 1
;;     store64 pinned v79, v81
;;     v83: i32 = add v74, v2
;;     v84: i32 = add v75, -2
;;     branch v84 -> b17, b18
;; b18: frequency=1
;;     return
;; b7: frequency=0.000409 cold
;;     jump -> b14
;; b5: frequency=0.000409 cold
;;     jump -> b14
