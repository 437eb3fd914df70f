;; Two shifts are a rotation also with another term between them.
(module
  (func $mix (param $x i32) (param $key i32) (result i32)
    (i32.xor (i32.xor (i32.shl (local.get $x) (i32.const 7)) (local.get $key))
             (i32.shr_u (local.get $x) (i32.const 25)))))

;;> --stage rotations
;;+ rotr v0, 25
;;- shl
;; function 0: mix
;; rotations applied at 0x27
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v8: i32 = rotr v0, 25
;;     v9: i32 = xor v8, v1
;;     return v9
