;; The second branch goes the way of the first, and one check for zero serves both divisions.
(module
  (func $quotient (param $n i32) (param $d i32) (result i32)
    (if (i32.lt_u (local.get $n) (local.get $d)) (then (return (i32.const 0))))
    (if (i32.lt_u (local.get $n) (local.get $d)) (then unreachable))
    (i32.add (i32.div_u (local.get $n) (local.get $d)) (i32.rem_u (local.get $n) (local.get $d)))))

;;> --stage known-conditions
;;- unreachable
;;- trap_if[\s\S]*trap_if
;; function 0: quotient
;; known-conditions applied at 0x2a
;; known-conditions applied at 0x37
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v3: i32 = lt_u v0, v1
;;     branch v3 -> b1, b2
;; b1: frequency=0.5
;;     return 0
;; b2: frequency=0.5
;;     v7: i32 = eq v1, 0
;;     trap_if[integer divide by zero] v7
;;     v9: i32 = div_u v0, v1
;;     v10: i32 = rem_u v0, v1
;;     v11: i32 = add v9, v10
;;     return v11
