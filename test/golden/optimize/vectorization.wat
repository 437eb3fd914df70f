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
;;     v8: i32 = add v2, -2
;;     v9: i32 = shr_u v8, 1
;;     v11: i32 = lt_u v9, 4
;;     branch v11 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v14: i32 = and v9, -2
;;     v15: i64 = load64 offset=56 v4
;;     v18: i64 = extend_u v14
;;     v20: i64 = shl v18, 4
;;     v21: i64 = extend_u v0
;;     v22: i64 = add v21, v20
;;     v26: i32 = gt_u v22, v15
;;     branch v26 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v29: i64 = extend_u v1
;;     v30: i64 = add v29, v20
;;     v32: i32 = gt_u v30, v15
;;     branch v32 -> b5, b6 unlikely
;; b6: frequency=0.491
;;     v35: i32 = sub v1, v0
;;     v38: i32 = add v35, 31
;;     v40: i32 = le_u v38, 30
;;     branch v40 -> b7, b8 unlikely
;; b8: frequency=0.491
;;     v43: i32 = shl v14, 4
;;     v44: i32 = add v0, v43
;;     v48: i32 = sub 0, v43
;;     v49: i32 = add v1, v43
;;     v50: v256 = f64x2.splat v3
;;     jump v48 -> b9
;; b10: frequency=20.4 loop=b9
;;     jump v60 -> b9
;; b9: frequency=20.9 loop=b9
;;     v52: i32 = parameter[0]
;;     v53: i32 = add v44, v52
;;     v54: v256 = load256 pinned v53
;;     v55: i32 = add v49, v52
;;     v56: v256 = load256 pinned v55
;;     v57: v256 = f64x2.mul v56, v50
;;     v58: v256 = f64x2.add v54, v57
;;     store256 pinned v53, v58
;;     v60: i32 = add v52, 32
;;     branch v60 -> b10, b11 chance=0.98
;; b11: frequency=0.491
;;     v63: i32 = mul v14, -2
;;     v64: i32 = add v2, v63
;;     jump v44, v49, v64 -> b13
;; b1: frequency=0.508
;;     jump -> b12
;; b12: frequency=0.509
;;     jump v0, v1, v2 -> b13
;; b13: frequency=1
;;     v67: i32 = parameter[0]
;;     v68: i32 = parameter[1]
;;     v69: i32 = parameter[2]
;;     jump v67, v68, v69 -> b14
;; b15: frequency=12 loop=b14
;;     jump v84, v85, v86 -> b14
;; b14: frequency=13 loop=b14
;;     v71: i32 = parameter[0]
;;     v72: i32 = parameter[1]
;;     v73: i32 = parameter[2]
;;     v74: f64 = load64 pinned v71
;;     v75: f64 = load64 pinned v72
;;     v76: f64 = fmul v75, v3
;;     v77: f64 = fadd v74, v76
;;     store64 pinned v71, v77
;;     v79: f64 = load64 pinned offset=8 v71
;;     v80: f64 = load64 pinned offset=8 v72
;;     v81: f64 = fmul v80, v3
;;     v82: f64 = fadd v79, v81
;;     store64 pinned offset=8 v71, v82
;;     v84: i32 = add v71, 16
;;     v85: i32 = add v72, 16
;;     v86: i32 = add v73, -2
;;     branch v86 -> b15, b16
;; b16: frequency=1
;;     return
;; b7: frequency=0.000479 cold
;;     jump -> b12
;; b5: frequency=0.00048 cold
;;     jump -> b12
;; b3: frequency=0.00048 cold
;;     jump -> b12
