;; The first check covers the second access, but not the third.
(module
  (memory i64 1)
  (func $fields (param $p i64) (result i32)
    (i32.store offset=8 (local.get $p) (i32.const 0))
    (i32.store (local.get $p) (i32.const 1))
    (i32.load offset=12 (local.get $p))))

;;> --stage bounds-elimination
;;+ (trap_if[\s\S]*){2}
;;- (trap_if[\s\S]*){3}
;; function 0: fields
;; bounds-elimination applied at 0x29
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = instance
;;     v2: i64 = load64 offset=56 v1
;;     v5: i64 = add v2, -12
;;     v6: i32 = gt_u v0, v5
;;     trap_if[out of bounds memory access] v6
;;     v9: i64 = select v6, 0, v0
;;     v10: i64 = load64 offset=48 v1
;;     v11: i64 = add v10, v9
;;     store32 offset=8 v11, 0
;;     store32 v11, 1
;;     v18: i64 = add v2, -16
;;     v19: i32 = gt_u v0, v18
;;     trap_if[out of bounds memory access] v19
;;     v21: i64 = select v19, 0, v0
;;     v22: i64 = add v10, v21
;;     v23: i32 = load32 offset=12 v22
;;     return v23
