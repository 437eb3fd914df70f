;; Division by a constant is a multiplication or shifts, and cannot trap.
(module
  (func $unsigned (param i32) (result i32) (i32.div_u (local.get 0) (i32.const 10)))
  (func $signed (param i64) (result i64) (i64.div_s (local.get 0) (i64.const -7)))
  (func $remainder (param i32) (result i32) (i32.rem_s (local.get 0) (i32.const 8))))

;;> --stage constant-division
;;+ mul_high_s
;;- = (div|rem)_
;;- trap_if
;; function 0: unsigned
;; constant-division applied at 0x24
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v3: i64 = extend_u v0
;;     v5: i64 = mul v3, 0xcccccccd
;;     v7: i64 = shr_u v5, 35
;;     v8: i32 = wrap v7
;;     return v8
;;
;; function 1: signed
;; constant-division applied at 0x2c
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v4: i64 = mul_high_s v0, 0x4924924924924925
;;     v6: i64 = shr_s v4, 1
;;     v8: i64 = shr_u v0, 63
;;     v9: i64 = add v6, v8
;;     v11: i64 = sub 0, v9
;;     return v11
;;
;; function 2: remainder
;; constant-division applied at 0x34
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v4: i32 = shr_s v0, 31
;;     v6: i32 = shr_u v4, 29
;;     v7: i32 = add v0, v6
;;     v9: i32 = shr_s v7, 3
;;     v10: i32 = shl v9, 3
;;     v11: i32 = sub v0, v10
;;     return v11
