;; An unpinned function finds its memory through the instance, and sets the base for other callees.
(module
  (import "" "other" (func $other))
  (memory 1)
  (func $unpinned (param i32) (result i32)
    (if (i32.load (local.get 0)) (then (call $other)))
    (i32.load offset=4 (local.get 0)))
  (@custom "wasmunch.shortcuts" "\00\01\01"))

;;> --stage lower --target x86_64
;;- pinned v
;;+ call_address(.*\n)* *.*call_address
;; function 1: unpinned
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i64 = instance
;;     v2: i64 = extend_u v0
;;     v3: i64 = load64 immutable offset=48 v1
;;     v4: i64 = add v3, v2
;;     v5: i32 = load32 v4
;;     branch v5 -> b1, b2
;; b1: frequency=0.538
;;     v8: i64 = add v1, 96
;;     store64 offset=8 v1, v8
;;     v10: i64 = load64 offset=104 v1
;;     v11: i64 = load64 immutable v1
;;     v12: i64 = load64 offset=128 v11
;;     v13: i64 = load64 offset=40 v1
;;     v14 = call_address v12, v13
;;     v15 = call_address v10
;;     v16: i64 = extend_u v0
;;     v17: i64 = load64 immutable offset=48 v1
;;     v18: i64 = add v17, v16
;;     v19: i32 = load32 offset=4 v18
;;     return v19
;; b2: frequency=0.462
;;     v21: i64 = extend_u v0
;;     v22: i64 = load64 immutable offset=48 v1
;;     v23: i64 = add v22, v21
;;     v24: i32 = load32 offset=4 v23
;;     return v24

;;> --stage lower --target aarch64
;;+ pinned v
;; function 1: unpinned
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i64 = instance
;;     v2: i32 = load32 pinned v0
;;     branch v2 -> b1, b2
;; b1: frequency=0.538
;;     v5: i64 = add v1, 96
;;     store64 offset=8 v1, v5
;;     v7: i64 = load64 offset=104 v1
;;     v8 = call_address v7
;;     v9: i32 = load32 pinned offset=4 v0
;;     return v9
;; b2: frequency=0.462
;;     v11: i32 = load32 pinned offset=4 v0
;;     return v11
