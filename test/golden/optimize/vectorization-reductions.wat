;; Unrolled by two as LLVM does, with the later element first. No turn need be left to the loop.
(module
  (memory 1)
  (func $sum (param $at i32) (param $end i32) (result i32)
    (local $sum i32)
    (loop
      (local.set $sum (i32.add (i32.extend16_s (i32.load offset=4 (local.get $at)))
                               (i32.add (i32.extend16_s (i32.load (local.get $at))) (local.get $sum))))
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (local.get $end))))
    (local.get $sum))
  (func $maximum (param $at i32) (param $end i32) (param $most i32) (result i32)
    (local $term i32)
    (loop
      (local.set $most (select (local.tee $term (i32.load (local.get $at))) (local.get $most)
                               (i32.lt_u (local.get $most) (local.get $term))))
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end))))
    (local.get $most))
  (func $count (param $at i32) (param $end i32) (result i32)
    (local $count i32)
    (loop
      (local.set $count
        (i32.add (local.get $count) (i32.eq (i32.load8_u (local.get $at)) (i32.const 10))))
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))
    (local.get $count)))

;;> --stage vectorization
;;+ v256 = i32x4.shr_s[\s\S]*v256 = i32x4.add[\s\S]*function 1
;;+ function 1[\s\S]*v256 = i32x4.max_u[\s\S]*function 2
;;+ function 2[\s\S]*v256 = i32x4.sub
;;+ parameter\[0\]\n +return[\s\S]*function 1
;; function 0: sum
;; vectorization applied at 0x2a
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v6: i32 = add v0, 8
;;     v7: i32 = sub v1, v6
;;     v9: i32 = shr_u v7, 3
;;     v10: i32 = add v9, 1
;;     v11: i32 = lt_u v10, 8
;;     branch v11 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v15: i32 = and v10, -4
;;     v16: i64 = load64 offset=56 v2
;;     v18: i64 = extend_u v15
;;     v20: i64 = shl v18, 3
;;     v21: i64 = extend_u v0
;;     v22: i64 = add v21, v20
;;     v26: i32 = gt_u v22, v16
;;     branch v26 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v29: i32 = shl v15, 3
;;     v30: i32 = add v0, v29
;;     v34: i32 = sub 0, v29
;;     jump v34, 0x00000000000000000000000000000000 -> b5
;; b6: frequency=20.5 loop=b5
;;     jump v45, v44 -> b5
;; b5: frequency=21 loop=b5
;;     v37: i32 = parameter[0]
;;     v38: v256 = parameter[1]
;;     v39: i32 = add v30, v37
;;     v40: v256 = load256 pinned v39
;;     v42: v256 = i32x4.shl v40, 16
;;     v43: v256 = i32x4.shr_s v42, 16
;;     v44: v256 = i32x4.add v38, v43
;;     v45: i32 = add v37, 32
;;     branch v45 -> b6, b7 chance=0.98
;; b7: frequency=0.492
;;     v48: v128 = half v44
;;     v49: v128 = half v44
;;     v50: v128 = i32x4.add v48, v49
;;     v51: i32 = i32x4.extract_lane[0] v50
;;     v52: i32 = i32x4.extract_lane[1] v50
;;     v53: i32 = add v51, v52
;;     v54: i32 = i32x4.extract_lane[2] v50
;;     v55: i32 = add v53, v54
;;     v56: i32 = i32x4.extract_lane[3] v50
;;     v57: i32 = add v55, v56
;;     v58: i32 = add v15, -1
;;     v59: i32 = shl v58, 3
;;     v60: i32 = add v6, v59
;;     v61: i32 = ne v60, v1
;;     branch v61 -> b9, b8 chance=0.51
;; b9: frequency=0.25
;;     jump v30, v57 -> b11
;; b8: frequency=0.242
;;     jump v57 -> b15
;; b1: frequency=0.508
;;     jump -> b10
;; b10: frequency=0.508
;;     jump v0, 0 -> b11
;; b11: frequency=0.758
;;     v66: i32 = parameter[0]
;;     v67: i32 = parameter[1]
;;     jump v66, v67 -> b12
;; b13: frequency=9.1 loop=b12
;;     jump v78, v77 -> b12
;; b12: frequency=9.85 loop=b12
;;     v69: i32 = parameter[0]
;;     v70: i32 = parameter[1]
;;     v71: i32 = load32 pinned offset=4 v69
;;     v72: i32 = extend16_s v71
;;     v73: i32 = load32 pinned v69
;;     v74: i32 = extend16_s v73
;;     v76: i32 = add v74, v72
;;     v77: i32 = add v76, v70
;;     v78: i32 = add v69, 8
;;     v79: i32 = ne v78, v1
;;     branch v79 -> b13, b14
;; b14: frequency=0.758
;;     jump v77 -> b15
;; b15: frequency=1
;;     v83: i32 = parameter[0]
;;     return v83
;; b3: frequency=0.00048 cold
;;     jump -> b10
;;
;; function 1: maximum
;; vectorization applied at 0x52
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v3: i64 = instance
;;     v7: i32 = add v0, 4
;;     v8: i32 = sub v1, v7
;;     v10: i32 = shr_u v8, 2
;;     v11: i32 = add v10, 1
;;     v13: i32 = lt_u v11, 16
;;     branch v13 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v17: i32 = and v11, -8
;;     v18: i64 = load64 offset=56 v3
;;     v20: i64 = extend_u v17
;;     v22: i64 = shl v20, 2
;;     v23: i64 = extend_u v0
;;     v24: i64 = add v23, v22
;;     v28: i32 = gt_u v24, v18
;;     branch v28 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v31: i32 = shl v17, 2
;;     v32: i32 = add v0, v31
;;     v36: i32 = sub 0, v31
;;     v37: v256 = i32x4.splat v2
;;     jump v36, v37 -> b5
;; b6: frequency=20.5 loop=b5
;;     jump v44, v43 -> b5
;; b5: frequency=21 loop=b5
;;     v39: i32 = parameter[0]
;;     v40: v256 = parameter[1]
;;     v41: i32 = add v32, v39
;;     v42: v256 = load256 pinned v41
;;     v43: v256 = i32x4.max_u v40, v42
;;     v44: i32 = add v39, 32
;;     branch v44 -> b6, b7 chance=0.98
;; b7: frequency=0.492
;;     v47: v128 = half v43
;;     v48: v128 = half v43
;;     v49: v128 = i32x4.max_u v47, v48
;;     v50: i32 = i32x4.extract_lane[0] v49
;;     v51: i32 = lt_u v2, v50
;;     v52: i32 = select v51, v50, v2
;;     v53: i32 = i32x4.extract_lane[1] v49
;;     v54: i32 = lt_u v52, v53
;;     v55: i32 = select v54, v53, v52
;;     v56: i32 = i32x4.extract_lane[2] v49
;;     v57: i32 = lt_u v55, v56
;;     v58: i32 = select v57, v56, v55
;;     v59: i32 = i32x4.extract_lane[3] v49
;;     v60: i32 = lt_u v58, v59
;;     v61: i32 = select v60, v59, v58
;;     v62: i32 = add v17, -1
;;     v63: i32 = shl v62, 2
;;     v64: i32 = add v7, v63
;;     v65: i32 = ne v64, v1
;;     branch v65 -> b9, b8 chance=0.51
;; b9: frequency=0.25
;;     jump v32, v61 -> b11
;; b8: frequency=0.242
;;     jump v61 -> b15
;; b1: frequency=0.508
;;     jump -> b10
;; b10: frequency=0.508
;;     jump v0, v2 -> b11
;; b11: frequency=0.758
;;     v70: i32 = parameter[0]
;;     v71: i32 = parameter[1]
;;     jump v70, v71 -> b12
;; b13: frequency=9.1 loop=b12
;;     jump v78, v77 -> b12
;; b12: frequency=9.85 loop=b12
;;     v73: i32 = parameter[0]
;;     v74: i32 = parameter[1]
;;     v75: i32 = load32 pinned v73
;;     v76: i32 = lt_u v74, v75
;;     v77: i32 = select v76, v75, v74
;;     v78: i32 = add v73, 4
;;     v79: i32 = ne v78, v1
;;     branch v79 -> b13, b14
;; b14: frequency=0.758
;;     jump v77 -> b15
;; b15: frequency=1
;;     v83: i32 = parameter[0]
;;     return v83
;; b3: frequency=0.00048 cold
;;     jump -> b10
;;
;; function 2: count
;; vectorization applied at 0x79
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v5: i32 = add v0, 1
;;     v6: i32 = sub v1, v5
;;     v7: i32 = add v6, 1
;;     v9: i32 = lt_u v7, 16
;;     branch v9 -> b1, b2 chance=0.51
;; b2: frequency=0.492
;;     v13: i32 = and v7, -8
;;     v14: i64 = load64 offset=56 v2
;;     v16: i64 = extend_u v13
;;     v18: i64 = extend_u v0
;;     v19: i64 = add v18, v16
;;     v22: i32 = gt_u v19, v14
;;     branch v22 -> b3, b4 unlikely
;; b4: frequency=0.492
;;     v25: i32 = add v0, v13
;;     v28: i32 = sub 0, v13
;;     jump v28, 0x00000000000000000000000000000000 -> b5
;; b6: frequency=20.5 loop=b5
;;     jump v41, v40 -> b5
;; b5: frequency=21 loop=b5
;;     v33: i32 = parameter[0]
;;     v34: v256 = parameter[1]
;;     v35: i32 = add v25, v33
;;     v36: v128 = load64 pinned v35
;;     v37: v128 = i16x8.extend_low_i8x16_u v36
;;     v38: v256 = i32x4.extend_low_i16x8_u v37
;;     v39: v256 = i32x4.eq v38, 0x0000000a0000000a0000000a0000000a
;;     v40: v256 = i32x4.sub v34, v39
;;     v41: i32 = add v33, 8
;;     branch v41 -> b6, b7 chance=0.98
;; b7: frequency=0.492
;;     v44: v128 = half v40
;;     v45: v128 = half v40
;;     v46: v128 = i32x4.add v44, v45
;;     v47: i32 = i32x4.extract_lane[0] v46
;;     v48: i32 = i32x4.extract_lane[1] v46
;;     v49: i32 = add v47, v48
;;     v50: i32 = i32x4.extract_lane[2] v46
;;     v51: i32 = add v49, v50
;;     v52: i32 = i32x4.extract_lane[3] v46
;;     v53: i32 = add v51, v52
;;     v54: i32 = add v13, -1
;;     v55: i32 = add v5, v54
;;     v56: i32 = ne v55, v1
;;     branch v56 -> b9, b8 chance=0.51
;; b9: frequency=0.25
;;     jump v53, v25 -> b11
;; b8: frequency=0.242
;;     jump v53 -> b15
;; b1: frequency=0.508
;;     jump -> b10
;; b10: frequency=0.508
;;     jump 0, v0 -> b11
;; b11: frequency=0.758
;;     v61: i32 = parameter[0]
;;     v62: i32 = parameter[1]
;;     jump v61, v62 -> b12
;; b13: frequency=9.1 loop=b12
;;     jump v68, v69 -> b12
;; b12: frequency=9.85 loop=b12
;;     v64: i32 = parameter[0]
;;     v65: i32 = parameter[1]
;;     v66: i32 = load8 pinned v65
;;     v67: i32 = eq v66, 10
;;     v68: i32 = add v64, v67
;;     v69: i32 = add v65, 1
;;     v70: i32 = ne v69, v1
;;     branch v70 -> b13, b14
;; b14: frequency=0.758
;;     jump v68 -> b15
;; b15: frequency=1
;;     v74: i32 = parameter[0]
;;     return v74
;; b3: frequency=0.00048 cold
;;     jump -> b10
