;; Two rounds of a hash share one exclusive or. With `or` inside and `xor` outside it is no majority.
(module
  (func $rounds (param $c i32) (param $b i32) (param $a i32) (result i32)
    (local $next i32)
    (local.set $next
      (i32.mul (i32.or (i32.and (local.get $a) (local.get $b))
                       (i32.and (local.get $c) (i32.or (local.get $a) (local.get $b))))
               (i32.const 77)))
    (i32.xor (i32.and (i32.xor (local.get $next) (local.get $b)) (local.get $a))
             (i32.and (local.get $b) (local.get $next))))
  (func $near_miss (param $a i32) (param $b i32) (param $c i32) (result i32)
    (i32.xor (i32.and (local.get $a) (local.get $b))
             (i32.and (local.get $c) (i32.or (local.get $a) (local.get $b))))))

;;> --stage majorities
;;+ (v\d+): i32 = xor v2, v1\n.*and \1,[\s\S]*and v\d+, \1\n
;;+ function 1[\s\S]* = or v0, v1
;; function 0: rounds
;; majorities applied at 0x2b
;; majorities applied at 0x3f
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v7: i32 = xor v1, v0
;;     v8: i32 = xor v2, v1
;;     v9: i32 = and v8, v7
;;     v10: i32 = xor v9, v1
;;     v12: i32 = mul v10, 77
;;     v16: i32 = xor v12, v2
;;     v17: i32 = and v16, v8
;;     v18: i32 = xor v17, v2
;;     return v18
;;
;; function 1: near_miss
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v4: i32 = and v0, v1
;;     v5: i32 = or v0, v1
;;     v6: i32 = and v2, v5
;;     v7: i32 = xor v4, v6
;;     return v7
