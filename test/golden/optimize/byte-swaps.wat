;; A byte swap, as LLVM spells it for wasm.
(module
  (func $swap (param $x i32) (result i32)
    (i32.or
      (i32.or (i32.shl (local.get $x) (i32.const 24))
              (i32.shl (i32.and (local.get $x) (i32.const 0xff00)) (i32.const 8)))
      (i32.or (i32.and (i32.shr_u (local.get $x) (i32.const 8)) (i32.const 0xff00))
              (i32.shr_u (local.get $x) (i32.const 24))))))

;;> --stage byte-swaps
;;+ byte_swap v0
;;- shl
;; function 0: swap
;; byte-swaps applied at 0x39
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v13: i32 = byte_swap v0
;;     return v13
