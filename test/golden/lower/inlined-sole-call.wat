;; In a loop, a callee that has no other call is inlined, and an equal one with two calls is not.
(module
  (import "host" "run" (func $run))
  (func $once (call $run) (call $run) (call $run) (call $run) (call $run) (call $run))
  (func $twice (call $run) (call $run) (call $run) (call $run) (call $run) (call $run))
  (func $caller (loop (call $once) (call $twice) (br 0)))
  (func $other (call $twice)))

;;> --stage inlining --func caller
;;+ call\[2\]
;;- call\[1\]
;; function 3: caller
;; inlining applied at 0x48
;; b0: frequency=1
;;     v0: i64 = instance
;;     jump -> b1
;; b1: frequency=128 loop=b1
;;     v3: i64 = add v0, 64
;;     store64 offset=8 v0, v3
;;     v5: i64 = load64 offset=72 v0
;;     v6 = call_address v5
;;     v7: i64 = add v0, 64
;;     store64 offset=8 v0, v7
;;     v9: i64 = load64 offset=72 v0
;;     v10 = call_address v9
;;     v11: i64 = add v0, 64
;;     store64 offset=8 v0, v11
;;     v13: i64 = load64 offset=72 v0
;;     v14 = call_address v13
;;     v15: i64 = add v0, 64
;;     store64 offset=8 v0, v15
;;     v17: i64 = load64 offset=72 v0
;;     v18 = call_address v17
;;     v19: i64 = add v0, 64
;;     store64 offset=8 v0, v19
;;     v21: i64 = load64 offset=72 v0
;;     v22 = call_address v21
;;     v23: i64 = add v0, 64
;;     store64 offset=8 v0, v23
;;     v25: i64 = load64 offset=72 v0
;;     v26 = call_address v25
;;     v27 = call[2]
;;     jump -> b1
