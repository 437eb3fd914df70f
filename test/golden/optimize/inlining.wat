;; A tiny callee is inlined anywhere, and a larger one only in a loop.
(module
  (func $tiny (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
  (func $larger (param i32) (result i32)
    (i32.mul (i32.xor (i32.mul (i32.xor (local.get 0) (i32.const 0x12345678))
                               (i32.const 0x23456789))
                      (i32.const 0x3456789a))
             (i32.const 0x456789ab)))
  (func $caller (param $n i32) (result i32)
    (local.set $n (call $larger (call $tiny (local.get $n))))
    (loop (br_if 0 (local.tee $n (call $larger (local.get $n)))))
    (local.get $n)))

;;> --stage inlining --func caller
;;+ call\[1\]
;;- call\[0\]
;;- loop[\s\S]*call
;; function 2: caller
;; inlining applied at 0x46
;; inlining applied at 0x50
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v3: i32 = add v0, 1
;;     v4 = call[1] v3
;;     v5: i32 = result[0] v4
;;     jump v5 -> b1
;; b2: frequency=12 loop=b1
;;     jump v15 -> b1
;; b1: frequency=13 loop=b1
;;     v7: i32 = parameter[0]
;;     v9: i32 = xor v7, 0x12345678
;;     v11: i32 = mul v9, 0x23456789
;;     v13: i32 = xor v11, 0x3456789a
;;     v15: i32 = mul v13, 0x456789ab
;;     branch v15 -> b2, b3
;; b3: frequency=1
;;     return v15
