;; A light callee is inlined anywhere, and a heavier one only in a loop.
(module
  (func $tiny (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
  (func $larger (param i32) (result i32)
    (local.get 0)
    i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz
    i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz
    i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz i32.clz i32.ctz)
  (func $caller (param $n i32) (result i32)
    (local.set $n (call $larger (call $tiny (local.get $n))))
    (loop (br_if 0 (local.tee $n (call $larger (local.get $n)))))
    (local.get $n)))

;;> --stage inlining --func caller
;;+ call\[1\]
;;- call\[0\]
;;- loop[\s\S]*call
;; function 2: caller
;; inlining applied at 0x4a
;; inlining applied at 0x54
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v3: i32 = add v0, 1
;;     v4 = call[1] v3
;;     v5: i32 = result[0] v4
;;     jump v5 -> b1
;; b2: frequency=12 loop=b1
;;     jump v39 -> b1
;; b1: frequency=13 loop=b1
;;     v7: i32 = parameter[0]
;;     v8: i32 = clz v7
;;     v9: i32 = ctz v8
;;     v10: i32 = clz v9
;;     v11: i32 = ctz v10
;;     v12: i32 = clz v11
;;     v13: i32 = ctz v12
;;     v14: i32 = clz v13
;;     v15: i32 = ctz v14
;;     v16: i32 = clz v15
;;     v17: i32 = ctz v16
;;     v18: i32 = clz v17
;;     v19: i32 = ctz v18
;;     v20: i32 = clz v19
;;     v21: i32 = ctz v20
;;     v22: i32 = clz v21
;;     v23: i32 = ctz v22
;;     v24: i32 = clz v23
;;     v25: i32 = ctz v24
;;     v26: i32 = clz v25
;;     v27: i32 = ctz v26
;;     v28: i32 = clz v27
;;     v29: i32 = ctz v28
;;     v30: i32 = clz v29
;;     v31: i32 = ctz v30
;;     v32: i32 = clz v31
;;     v33: i32 = ctz v32
;;     v34: i32 = clz v33
;;     v35: i32 = ctz v34
;;     v36: i32 = clz v35
;;     v37: i32 = ctz v36
;;     v38: i32 = clz v37
;;     v39: i32 = ctz v38
;;     branch v39 -> b2, b3
;; b3: frequency=1
;;     return v39
