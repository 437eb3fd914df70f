;; A known short length needs no test. An unknown one has three short paths before the helper.
(module
  (memory 1)
  (func $known (param $to i32) (param $from i32)
    (memory.copy (local.get $to) (local.get $from) (i32.const 20)))
  (func $unknown (param $to i32) (param $length i32)
    (memory.fill (local.get $to) (i32.const 0) (local.get $length))))

;;> --stage inline-bulk
;;- call[\s\S]*function 1
;;+ function 1[\s\S]*store32
;;+ function 1[\s\S]*store8
;;+ function 1[\s\S]*store128
;;+ call
;; function 0: known
;; inline-bulk applied at 0x25
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v4: v128 = load128 pinned v1
;;     v5: i32 = load32 pinned offset=16 v1
;;     store32 pinned offset=16 v0, v5
;;     store128 pinned v0, v4
;;     return
;;
;; function 1: unknown
;; inline-bulk applied at 0x32
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v6: i32 = add v1, -4
;;     v8: i32 = le_u v6, 12
;;     branch v8 -> b1, b2
;; b2: frequency=0.714
;;     v38: i32 = add v1, -16
;;     v40: i32 = le_u v38, 48
;;     branch v40 -> b3, b4
;; b4: frequency=0.51
;;     v67: i32 = add v1, -1
;;     v68: i32 = le_u v67, 3
;;     branch v68 -> b5, b6
;; b5: frequency=0.3
;;     v70: i32 = and v67, 3
;;     v71: i32 = add v70, 1
;;     v72: i32 = shr_u v71, 1
;;     v73: i32 = sub v70, v72
;;     v74: i64 = load64 immutable offset=48 v2
;;     v75: i64 = extend_u v0
;;     v76: i64 = add v74, v75
;;     v77: i64 = extend_u v70
;;     v78: i64 = add v76, v77
;;     store8 v78, 0
;;     v80: i64 = extend_u v73
;;     v81: i64 = add v76, v80
;;     store8 v81, 0
;;     v83: i64 = extend_u v72
;;     v84: i64 = add v76, v83
;;     store8 v84, 0
;;     store8 v76, 0
;;     jump -> b7
;; b6: frequency=0.21
;;     v88: i64 = load64 offset=32 v2
;;     v89 = call_address v88, 2, 0, v0, 0, v1
;;     jump -> b7
;; b3: frequency=0.204
;;     v43: i32 = and v38, 63
;;     v44: i32 = add v43, 16
;;     v47: i32 = shr_u v44, 5
;;     v48: i32 = shl v47, 4
;;     v49: i32 = sub v43, v48
;;     v51: i64 = load64 immutable offset=48 v2
;;     v52: i64 = extend_u v0
;;     v53: i64 = add v51, v52
;;     v54: i64 = extend_u v43
;;     v55: i64 = add v53, v54
;;     store128 v55, 0x00000000000000000000000000000000
;;     v57: i64 = extend_u v49
;;     v58: i64 = add v53, v57
;;     store128 v58, 0x00000000000000000000000000000000
;;     v60: i64 = extend_u v48
;;     v61: i64 = add v53, v60
;;     store128 v61, 0x00000000000000000000000000000000
;;     store128 v53, 0x00000000000000000000000000000000
;;     jump -> b7
;; b1: frequency=0.286
;;     v11: i32 = and v6, 15
;;     v12: i32 = add v11, 4
;;     v15: i32 = shr_u v12, 3
;;     v17: i32 = shl v15, 2
;;     v18: i32 = sub v11, v17
;;     v21: i64 = load64 immutable offset=48 v2
;;     v22: i64 = extend_u v0
;;     v23: i64 = add v21, v22
;;     v24: i64 = extend_u v11
;;     v25: i64 = add v23, v24
;;     store32 v25, 0
;;     v27: i64 = extend_u v18
;;     v28: i64 = add v23, v27
;;     store32 v28, 0
;;     v30: i64 = extend_u v17
;;     v31: i64 = add v23, v30
;;     store32 v31, 0
;;     store32 v23, 0
;;     jump -> b7
;; b7: frequency=1
;;     return
