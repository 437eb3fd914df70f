;; On AArch64 a store that may straddle the end of a guarded memory follows a load of its bytes, so
;; that one which traps writes nothing. Each access below has an address of its own.
(module
  (memory 1)
  (memory $other 1)
  (func $scalars (param i32 i32 i32 i32 i32 i64 f32 f64)
    (i32.store16 (local.get 0) (local.get 0))
    (i32.store offset=4 (local.get 1) (local.get 0))
    (i64.store (local.get 2) (local.get 5))
    (f32.store (local.get 3) (local.get 6))
    (f64.store $other (local.get 4) (local.get 7)))
  (func $vectors (param i32 i32 v128)
    (v128.store (local.get 0) (local.get 2))
    (v128.store32_lane 1 (local.get 1) (local.get 2)))
  (func $bulk (param i32 i32)
    (memory.copy (local.get 0) (local.get 1) (i32.const 20)))
  ;; None of the earlier accesses shows that the store after it is inside.
  (func $near_misses (param i32 i32 i32 i32 i32)
    (drop (i32.load (local.get 0)))
    (i32.store offset=1 (local.get 0) (i32.const 1))
    (drop (i32.load $other (local.get 1)))
    (i32.store (local.get 1) (i32.const 2))
    (if (local.get 0) (then (drop (i32.load (local.get 2)))))
    (i32.store (local.get 2) (i32.const 3))
    (drop (i32.load (i32.add (local.get 3) (i32.const 8))))
    (i32.store (local.get 3) (i32.const 4))
    (i32.store offset=2 (i32.shl (local.get 4) (i32.const 2)) (i32.const 5))
    (i32.store (i32.const 65533) (i32.const 6)))
  (func $free (param i32 i32 i32)
    (i32.store8 offset=15 (local.get 0) (i32.const 1))
    (i32.store offset=12 (local.get 0) (i32.const 2))
    (i32.store (i32.add (local.get 0) (i32.const 4)) (i32.const 3))
    (i32.store offset=8 (i32.shl (local.get 1) (i32.const 2)) (i32.const 4))
    (i32.store offset=1 (i32.and (local.get 2) (i32.const 255)) (i32.const 5))
    (i32.store (i32.const 65531) (i32.const 6))))

;;> --stage asm --target aarch64 --func scalars
;;+ ldrh .*\n.*strh
;;+ (?s)(ldr [wx].*?str [wxsd].*?){4}
;; function 0: scalars
;;     ldrh wzr, [x27, w0, uxtw]
;;     strh w0, [x27, w0, uxtw]
;;     add x16, x27, w1, uxtw
;;     ldr wzr, [x16, #4]
;;     str w0, [x16, #4]
;;     ldr xzr, [x27, w2, uxtw]
;;     str x5, [x27, w2, uxtw]
;;     ldr wzr, [x27, w3, uxtw]
;;     str s0, [x27, w3, uxtw]
;;     ldr x8, [x28, #0x40]
;;     ldr xzr, [x8, x4]
;;     str d1, [x8, x4]
;;     ret

;;> --stage asm --target aarch64 --func vectors
;;+ (?s)ldr q.*str q.*ldr w.*st1
;; function 1: vectors
;;     ldr q16, [x27, w0, uxtw]
;;     str q0, [x27, w0, uxtw]
;;     ldr wzr, [x27, w1, uxtw]
;;     add x16, x27, w1, uxtw
;;     st1 {v0.s}[1], [x16]
;;     ret

;;> --stage lower --target aarch64 --func bulk
;;+ (?s)(load.*){3}store
;; function 2: bulk
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v4: v128 = load128 pinned v1
;;     v5: i32 = load32 pinned offset=16 v1
;;     v6: i32 = load32 pinned offset=16 v0
;;     store32 pinned offset=16 v0, v5
;;     store128 pinned v0, v4
;;     return

;;> --stage lower --target aarch64 --func near_misses
;;+ (?s)(load[^\n]*\n[^\n]*store.*){6}
;; function 3: near_misses
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v3: i32 = argument[3]
;;     v4: i32 = argument[4]
;;     v5: i64 = instance
;;     v6: i32 = load32 pinned v0
;;     v7: i32 = load32 pinned offset=1 v0
;;     store32 pinned offset=1 v0, 1
;;     v10: i64 = extend_u v1
;;     v11: i64 = load64 immutable offset=64 v5
;;     v12: i64 = add v11, v10
;;     v13: i32 = load32 v12
;;     v14: i32 = load32 pinned v1
;;     store32 pinned v1, 2
;;     branch v0 -> b1, b2
;; b1: frequency=0.625
;;     v18: i32 = load32 pinned v2
;;     jump -> b3
;; b3: frequency=1
;;     v21: i32 = load32 pinned v2
;;     store32 pinned v2, 3
;;     v25: i32 = add v3, 8
;;     v26: i32 = load32 pinned v25
;;     v27: i32 = load32 pinned v3
;;     store32 pinned v3, 4
;;     v30: i32 = shl v4, 2
;;     v31: i32 = load32 pinned offset=2 v30
;;     store32 pinned offset=2 v30, 5
;;     v35: i32 = load32 pinned 65533
;;     store32 pinned 65533, 6
;;     return
;; b2: frequency=0.375
;;     jump -> b3

;;> --stage lower --target aarch64 --func free
;;- load
;; function 4: free
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     store8 pinned offset=15 v0, 1
;;     store32 pinned offset=12 v0, 2
;;     v9: i32 = add v0, 4
;;     store32 pinned v9, 3
;;     v12: i32 = shl v1, 2
;;     store32 pinned offset=8 v12, 4
;;     v15: i32 = and v2, 255
;;     store32 pinned offset=1 v15, 5
;;     store32 pinned 65531, 6
;;     return

;;> --stage lower --target x86_64 --func vectors
;;- load
;; function 1: vectors
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: v128 = argument[0]
;;     store128 pinned v0, v2
;;     v5: i32 = i32x4.extract_lane[1] v2
;;     store32 pinned v1, v5
;;     return
