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
;;     v10: i32 = add v9, 1
;;     v12: i32 = lt_u v10, 4
;;     branch v12 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v15: i32 = and v10, -2
;;     v16: i64 = load64 offset=56 v4
;;     v19: i64 = extend_u v15
;;     v21: i64 = shl v19, 4
;;     v22: i64 = extend_u v0
;;     v23: i64 = add v22, v21
;;     v27: i32 = gt_u v23, v16
;;     branch v27 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v30: i64 = extend_u v1
;;     v31: i64 = add v30, v21
;;     v33: i32 = gt_u v31, v16
;;     branch v33 -> b5, b6 unlikely
;; b6: frequency=0.491
;;     v36: i32 = sub v1, v0
;;     v39: i32 = add v36, 31
;;     v41: i32 = le_u v39, 30
;;     branch v41 -> b7, b8 unlikely
;; b8: frequency=0.491
;;     v44: i32 = shl v15, 4
;;     v45: i32 = add v0, v44
;;     v49: i32 = sub 0, v44
;;     v50: i32 = add v1, v44
;;     v51: v256 = f64x2.splat v3
;;     jump v49 -> b9
;; b10: frequency=20.4 loop=b9
;;     jump v61 -> b9
;; b9: frequency=20.9 loop=b9
;;     v53: i32 = parameter[0]
;;     v54: i32 = add v45, v53
;;     v55: v256 = load256 pinned v54
;;     v56: i32 = add v50, v53
;;     v57: v256 = load256 pinned v56
;;     v58: v256 = f64x2.mul v57, v51
;;     v59: v256 = f64x2.add v55, v58
;;     store256 pinned v54, v59
;;     v61: i32 = add v53, 32
;;     branch v61 -> b10, b11 chance=0.98
;; b11: frequency=0.491
;;     v64: i32 = mul v15, -2
;;     v65: i32 = add v2, v64
;;     v66: i32 = add v15, -1
;;     v67: i32 = mul v66, -2
;;     v68: i32 = add v8, v67
;;     v69: i32 = ne v68, 0
;;     branch v69 -> b13, b12 chance=0.51
;; b13: frequency=0.249
;;     jump v45, v50, v65 -> b15
;; b12: frequency=0.242
;;     jump -> b19
;; b1: frequency=0.508
;;     jump -> b14
;; b14: frequency=0.509
;;     jump v0, v1, v2 -> b15
;; b15: frequency=0.758
;;     v74: i32 = parameter[0]
;;     v75: i32 = parameter[1]
;;     v76: i32 = parameter[2]
;;     jump v74, v75, v76 -> b16
;; b17: frequency=9.1 loop=b16
;;     jump v91, v92, v93 -> b16
;; b16: frequency=9.86 loop=b16
;;     v78: i32 = parameter[0]
;;     v79: i32 = parameter[1]
;;     v80: i32 = parameter[2]
;;     v81: f64 = load64 pinned v78
;;     v82: f64 = load64 pinned v79
;;     v83: f64 = fmul v82, v3
;;     v84: f64 = fadd v81, v83
;;     store64 pinned v78, v84
;;     v86: f64 = load64 pinned offset=8 v78
;;     v87: f64 = load64 pinned offset=8 v79
;;     v88: f64 = fmul v87, v3
;;     v89: f64 = fadd v86, v88
;;     store64 pinned offset=8 v78, v89
;;     v91: i32 = add v78, 16
;;     v92: i32 = add v79, 16
;;     v93: i32 = add v80, -2
;;     branch v93 -> b17, b18
;; b18: frequency=0.758
;;     jump -> b19
;; b19: frequency=1
;;     return
;; b7: frequency=0.000479 cold
;;     jump -> b14
;; b5: frequency=0.00048 cold
;;     jump -> b14
;; b3: frequency=0.00048 cold
;;     jump -> b14
