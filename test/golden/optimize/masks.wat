;; A mask moves inwards where only low bits are cleared, and they give no carry.
(module
  (func $sum (param $start i32) (param $size i32) (result i32)
    (i32.and (i32.add (i32.shl (local.get $start) (i32.const 4)) (local.get $size)) (i32.const -16)))
  (func $index (param $word i32) (result i32)
    (i32.and (i32.shr_u (local.get $word) (i32.const 22)) (i32.const 0x3fc)))
  (func $may_carry (param $start i32) (param $size i32) (result i32)
    (i32.and (i32.add (i32.shl (local.get $start) (i32.const 3)) (local.get $size)) (i32.const -16))))

;;> --stage masks
;;+ and v1, -16
;;+ shr_u v0, 24
;;- function 2[\s\S]*and v1
;; function 0: sum
;; masks applied at 0x2b
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v4: i32 = shl v0, 4
;;     v7: i32 = and v1, -16
;;     v8: i32 = add v4, v7
;;     return v8
;;
;; function 1: index
;; masks applied at 0x37
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v6: i32 = shr_u v0, 24
;;     v8: i32 = shl v6, 2
;;     return v8
;;
;; function 2: may_carry
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v4: i32 = shl v0, 3
;;     v5: i32 = add v4, v1
;;     v7: i32 = and v5, -16
;;     return v7
