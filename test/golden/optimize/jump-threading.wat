;; Neither way to the test of `a < b && b < c` makes a truth: one branches, and the other jumps.
(module
  (import "host" "work" (func $work))
  (func $between (param $a i32) (param $b i32) (param $c i32)
    (if (if (result i32) (i32.lt_s (local.get $a) (local.get $b))
          (then (i32.lt_s (local.get $b) (local.get $c)))
          (else (i32.const 0)))
      (then (call $work)))))

;;> --stage jump-threading
;;- parameter
;; function 1: between
;; jump-threading applied at 0x3c
;; jump-threading applied at 0x3c
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i32 = argument[2]
;;     v3: i64 = instance
;;     v4: i32 = lt_s v0, v1
;;     branch v4 -> b1, b4
;; b1: frequency=0.714
;;     v6: i32 = lt_s v1, v2
;;     branch v6 -> b2, b3
;; b2: frequency=0.357
;;     jump -> b5
;; b5: frequency=0.357
;;     v13: i64 = add v3, 80
;;     store64 offset=8 v3, v13
;;     v15: i64 = load64 offset=88 v3
;;     v16 = call_address v15
;;     return
;; b4: frequency=0.286
;;     jump -> b6
;; b3: frequency=0.357
;;     jump -> b6
;; b6: frequency=0.643
;;     return
