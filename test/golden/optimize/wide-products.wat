;; Each way to spell a 128-bit product is two multiplications.
(module
  ;; As C's runtime library has it.
  (func $split-sum (export "split-sum") (param $a i64) (param $b i64) (result i64 i64)
    (local $a0 i64) (local $a1 i64) (local $b0 i64) (local $b1 i64)
    (local $lowest i64) (local $x i64) (local $y i64)
    (local.set $a0 (i64.and (local.get $a) (i64.const 0xffffffff)))
    (local.set $a1 (i64.shr_u (local.get $a) (i64.const 32)))
    (local.set $b0 (i64.and (local.get $b) (i64.const 0xffffffff)))
    (local.set $b1 (i64.shr_u (local.get $b) (i64.const 32)))
    (local.set $lowest (i64.mul (local.get $a0) (local.get $b0)))
    (i64.shr_u (local.get $lowest) (i64.const 32))
      (i64.mul (local.get $a1) (local.get $b0)) i64.add local.set $x
    (i64.and (local.get $x) (i64.const 0xffffffff))
      (i64.mul (local.get $a0) (local.get $b1)) i64.add local.set $y
    (i64.shl (local.get $y) (i64.const 32)) (i64.and (local.get $lowest) (i64.const 0xffffffff)) i64.or
    (i64.mul (local.get $a1) (local.get $b1))
      (i64.shr_u (local.get $x) (i64.const 32)) i64.add
      (i64.shr_u (local.get $y) (i64.const 32)) i64.add)
  ;; As hash functions have it.
  (func $split-product (export "split-product") (param $a i64) (param $b i64) (result i64 i64)
    (local $a0 i64) (local $a1 i64) (local $b0 i64) (local $b1 i64)
    (local $lowest i64) (local $x i64) (local $y i64)
    (local.set $a0 (i64.and (local.get $a) (i64.const 0xffffffff)))
    (local.set $a1 (i64.shr_u (local.get $a) (i64.const 32)))
    (local.set $b0 (i64.and (local.get $b) (i64.const 0xffffffff)))
    (local.set $b1 (i64.shr_u (local.get $b) (i64.const 32)))
    (local.set $lowest (i64.mul (local.get $a0) (local.get $b0)))
    (i64.mul (local.get $a1) (local.get $b0)) local.set $x
    (i64.shr_u (local.get $lowest) (i64.const 32))
      (i64.and (local.get $x) (i64.const 0xffffffff)) i64.add
      (i64.mul (local.get $a0) (local.get $b1)) i64.add local.set $y
    (i64.shl (local.get $y) (i64.const 32)) (i64.and (local.get $lowest) (i64.const 0xffffffff)) i64.or
    (i64.mul (local.get $a1) (local.get $b1))
      (i64.shr_u (local.get $x) (i64.const 32)) i64.add
      (i64.shr_u (local.get $y) (i64.const 32)) i64.add)
  ;; As Rust's runtime library has it.
  (func $carries (export "carries") (param $a i64) (param $b i64) (result i64 i64)
    (local $a0 i64) (local $a1 i64) (local $b0 i64) (local $b1 i64)
    (local $lowest i64) (local $x i64) (local $y i64)
    (local.set $a0 (i64.and (local.get $a) (i64.const 0xffffffff)))
    (local.set $a1 (i64.shr_u (local.get $a) (i64.const 32)))
    (local.set $b0 (i64.and (local.get $b) (i64.const 0xffffffff)))
    (local.set $b1 (i64.shr_u (local.get $b) (i64.const 32)))
    (local.set $lowest (i64.mul (local.get $a0) (local.get $b0)))
    (i64.mul (local.get $a1) (local.get $b0))
      (i64.mul (local.get $a0) (local.get $b1)) i64.add local.set $x
    (local.get $lowest)
      (i64.shl (local.get $x) (i64.const 32)) i64.add local.tee $y
    (i64.mul (local.get $a1) (local.get $b1))
      (i64.shl (i64.extend_i32_u (i64.lt_u (local.get $x) (i64.mul (local.get $a1) (local.get $b0))))
        (i64.const 32))
      (i64.shr_u (local.get $x) (i64.const 32)) i64.or i64.add
      (i64.extend_i32_u (i64.lt_u (local.get $y) (local.get $lowest))) i64.add))

;;> --stage wide-products
;;+ (mul_high_u[\s\S]*){3}
;;- shr_u
;; function 0: split-sum
;; wide-products applied at 0xa0
;; wide-products applied at 0xb1
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = argument[1]
;;     v18: i64 = mul v0, v1
;;     v23: i64 = mul_high_u v0, v1
;;     return v18, v23
;;
;; function 1: split-product
;; wide-products applied at 0x10e
;; wide-products applied at 0x11f
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = argument[1]
;;     v18: i64 = mul v0, v1
;;     v23: i64 = mul_high_u v0, v1
;;     return v18, v23
;;
;; function 2: carries
;; wide-products applied at 0x164
;; wide-products applied at 0x185
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = argument[1]
;;     v14: i64 = mul v0, v1
;;     v24: i64 = mul_high_u v0, v1
;;     return v14, v24
