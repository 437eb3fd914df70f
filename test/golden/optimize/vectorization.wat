;; A loop that is unrolled by two gets a vector loop, which does two of its turns at once.
(module
  (memory 1)
  (func $axpy (export "axpy") (param $y i32) (param $x i32) (param $n i32) (param $a f64)
    (loop
      (f64.store (local.get $y)
        (f64.add (f64.load (local.get $y)) (f64.mul (f64.load (local.get $x)) (local.get $a))))
      (f64.store offset=8 (local.get $y) (f64.add (f64.load offset=8 (local.get $y))
        (f64.mul (f64.load offset=8 (local.get $x)) (local.get $a))))
      (local.set $y (i32.add (local.get $y) (i32.const 16)))
      (local.set $x (i32.add (local.get $x) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.add (local.get $n) (i32.const -2)))))))

;;> --stage vectorization
;;+ v256 = f64x2.mul
;; function 0: axpy
;; vectorization applied at 0x2a
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v3: f64 = argument[0]
;;     v4: i64 = instance
;;     v5: i64 = load64 offset=56 v4
;;     v9: i32 = add v2, -2
;;     v10: i32 = shr_u v9, 1
;;     v12: i32 = lt_u v10, 4
;;     branch v12 -> b1, b2
;; b2: frequency=0.5
;;     v15: i32 = and v10, -2
;;     v16: i64 = extend_u v15
;;     v19: i64 = shl v16, 4
;;     v20: i64 = extend_u v0
;;     v21: i64 = add v20, v19
;;     v23: i32 = gt_u v21, v5
;;     branch v23 -> b3, b4 unlikely
;; b4: frequency=0.5
;;     v26: i64 = extend_u v1
;;     v27: i64 = add v26, v19
;;     v28: i32 = gt_u v27, v5
;;     branch v28 -> b5, b6 unlikely
;; b6: frequency=0.499
;;     v31: i32 = sub v1, v0
;;     v34: i32 = add v31, 31
;;     v36: i32 = le_u v34, 30
;;     branch v36 -> b7, b8 unlikely
;; b8: frequency=0.499
;;     v40: i32 = shl v15, 4
;;     v41: i32 = add v0, v40
;;     v43: i32 = sub 0, v40
;;     v44: i32 = add v1, v40
;;     v45: v256 = f64x2.splat v3
;;     jump v43 -> b9
;; b10: frequency=5.98 loop=b9
;;     jump v56 -> b9
;; b9: frequency=6.48 loop=b9
;;     v47: i32 = parameter[0]
;;     v48: i32 = add v41, v47
;;     v49: v256 = load256 pinned v48
;;     v50: i32 = add v44, v47
;;     v51: v256 = load256 pinned v50
;;     v52: v256 = f64x2.mul v51, v45
;;     v53: v256 = f64x2.add v49, v52
;;     store256 pinned v48, v53
;;     v56: i32 = add v47, 32
;;     branch v56 -> b10, b11
;; b11: frequency=0.499
;;     v59: i32 = mul v15, -2
;;     v60: i32 = add v2, v59
;;     jump v41, v44, v60 -> b13
;; b1: frequency=0.5
;;     jump -> b12
;; b12: frequency=0.501
;;     jump v0, v1, v2 -> b13
;; b13: frequency=1
;;     v63: i32 = parameter[0]
;;     v64: i32 = parameter[1]
;;     v65: i32 = parameter[2]
;;     jump v63, v64, v65 -> b14
;; b15: frequency=12 loop=b14
;;     jump v80, v81, v82 -> b14
;; b14: frequency=13 loop=b14
;;     v67: i32 = parameter[0]
;;     v68: i32 = parameter[1]
;;     v69: i32 = parameter[2]
;;     v70: f64 = load64 pinned v67
;;     v71: f64 = load64 pinned v68
;;     v72: f64 = fmul v71, v3
;;     v73: f64 = fadd v70, v72
;;     store64 pinned v67, v73
;;     v75: f64 = load64 pinned offset=8 v67
;;     v76: f64 = load64 pinned offset=8 v68
;;     v77: f64 = fmul v76, v3
;;     v78: f64 = fadd v75, v77
;;     store64 pinned offset=8 v67, v78
;;     v80: i32 = add v67, 16
;;     v81: i32 = add v68, 16
;;     v82: i32 = add v69, -2
;;     branch v82 -> b15, b16
;; b16: frequency=1
;;     return
;; b7: frequency=0.000487 cold
;;     jump -> b12
;; b5: frequency=0.000487 cold
;;     jump -> b12
;; b3: frequency=0.000488 cold
;;     jump -> b12
