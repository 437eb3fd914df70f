;; Without signals, a vector loop polls, then loads the memory's base again, and clamps its index.
(module
  (memory 1)
  (func $scale (export "scale") (param $x i32) (param $n i32) (local $a f64)
    (local.set $a (f64.load (local.get $n)))
    (loop
      (f64.store (local.get $x) (f64.mul (f64.load (local.get $x)) (local.get $a)))
      (local.set $x (i32.add (local.get $x) (i32.const 8)))
      (br_if 0 (local.tee $n (i32.add (local.get $n) (i32.const -1)))))))

;;> --stage vectorization --no-signals
;;+ trap_if\[interrupted\].*(\n .*)* = select .*\n.*load64 offset=48 .*(\n .*)*v256 = f64x2.mul
;; function 0: scale
;; vectorization applied at 0x32
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v3: i64 = extend_u v1
;;     v4: i64 = load64 offset=56 v2
;;     v7: i64 = add v4, -8
;;     v8: i32 = gt_u v3, v7
;;     trap_if[out of bounds memory access] v8
;;     v11: i64 = select v8, 0, v3
;;     v12: i64 = load64 offset=48 v2
;;     v13: i64 = add v12, v11
;;     v14: f64 = load64 v13
;;     v18: i32 = add v1, -1
;;     v20: i32 = lt_u v1, 8
;;     branch v20 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v24: i32 = and v1, -4
;;     v25: i64 = extend_u v24
;;     v27: i64 = shl v25, 3
;;     v28: i64 = extend_u v0
;;     v29: i64 = add v28, v27
;;     v31: i32 = gt_u v29, v4
;;     branch v31 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v35: i32 = shl v24, 3
;;     v36: i32 = add v0, v35
;;     v39: i32 = sub 0, v35
;;     v40: v256 = f64x2.splat v14
;;     jump v39 -> b5
;; b6: frequency=20.5 loop=b5
;;     jump v61 -> b5
;; b5: frequency=21 loop=b5
;;     v42: i32 = parameter[0]
;;     v43: i64 = load64 immutable v2
;;     v44: i64 = load64 offset=88 v43
;;     v45: i32 = lt_s v44, 0
;;     trap_if[interrupted] v45
;;     v47: i32 = add v36, v42
;;     v48: i64 = extend_u v47
;;     v49: i64 = load64 offset=56 v2
;;     v52: i64 = add v49, -32
;;     v53: i32 = gt_u v48, v52
;;     trap_if[out of bounds memory access] v53
;;     v55: i64 = select v53, 0, v48
;;     v56: i64 = load64 offset=48 v2
;;     v57: i64 = add v56, v55
;;     v58: v256 = load256 v57
;;     v59: v256 = f64x2.mul v58, v40
;;     store256 v57, v59
;;     v61: i32 = add v42, 32
;;     branch v61 -> b6, b7 chance=0.98
;; b7: frequency=0.492
;;     v65: i32 = sub v1, v24
;;     v66: i32 = add v24, -1
;;     v68: i32 = sub v18, v66
;;     v69: i32 = ne v68, 0
;;     branch v69 -> b9, b8 chance=0.51
;; b9: frequency=0.25
;;     jump v65, v36 -> b11
;; b8: frequency=0.242
;;     jump -> b15
;; b1: frequency=0.508
;;     jump -> b10
;; b10: frequency=0.508
;;     jump v1, v0 -> b11
;; b11: frequency=0.758
;;     v74: i32 = parameter[0]
;;     v75: i32 = parameter[1]
;;     jump v74, v75 -> b12
;; b13: frequency=9.1 loop=b12
;;     jump v95, v94 -> b12
;; b12: frequency=9.85 loop=b12
;;     v77: i32 = parameter[0]
;;     v78: i32 = parameter[1]
;;     v79: i64 = load64 immutable v2
;;     v80: i64 = load64 offset=88 v79
;;     v81: i32 = lt_s v80, 0
;;     trap_if[interrupted] v81
;;     v83: i64 = extend_u v78
;;     v84: i64 = load64 offset=56 v2
;;     v85: i64 = add v84, -8
;;     v86: i32 = gt_u v83, v85
;;     trap_if[out of bounds memory access] v86
;;     v88: i64 = select v86, 0, v83
;;     v89: i64 = load64 offset=48 v2
;;     v90: i64 = add v89, v88
;;     v91: f64 = load64 v90
;;     v92: f64 = fmul v91, v14
;;     store64 v90, v92
;;     v94: i32 = add v78, 8
;;     v95: i32 = add v77, -1
;;     branch v95 -> b13, b14
;; b14: frequency=0.758
;;     jump -> b15
;; b15: frequency=1
;;     return
;; b3: frequency=0.00048 cold
;;     jump -> b10
