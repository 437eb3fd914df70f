;; Forward jumps go straight to their case. A call and a backward jump find theirs by comparisons,
;; and the table is left for the cases that only a caller can ask for.
(module
  (func $collatz (export "collatz") (param $pc i32) (result i32)
    (local $n i32) (local $steps i32) (local $once i32)
    (loop $dispatch
      (block $done (block $odd (block $test (block $start
        (br_table $start $start $test $odd $done (local.get $pc)))
        (local.set $n (i32.const 27))
        (local.set $once (i32.const 1000))
        (local.set $steps (i32.add (local.get $steps) (local.get $once))))
        (if (i32.le_u (local.get $n) (i32.const 1))
          (then (local.set $pc (i32.const 4)) (br $dispatch)))
        (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
        (if (i32.and (local.get $n) (i32.const 1))
          (then (local.set $pc (i32.const 3)) (br $dispatch)))
        (local.set $n (i32.shr_u (local.get $n) (i32.const 1)))
        (local.set $pc (i32.const 2))
        (br $dispatch))
      (local.set $n (i32.add (i32.mul (local.get $n) (i32.const 3)) (i32.const 7)))
      (local.set $n (i32.sub (local.get $n) (i32.const 6)))
      (local.set $pc (i32.const 2))
      (br $dispatch)))
    (local.get $steps)))

;;> --stage dispatchers
;;+ lt_u
;;+ cold[\s\S]*switch
;;- jump [34],
;; function 0: collatz
;; dispatchers applied at 0x34
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     jump v0, 0, 0 -> b1
;; b1: frequency=13 loop=b1
;;     v4: i32 = parameter[0]
;;     v5: i32 = parameter[1]
;;     v6: i32 = parameter[2]
;;     v8: i32 = lt_u v4, 2
;;     branch v8 -> b5, b2
;; b2: frequency=6.5 loop=b1
;;     v11: i32 = lt_u v4, 3
;;     branch v11 -> b6, b3 likely
;; b6: frequency=6.49 loop=b1
;;     jump v5, v6 -> b7
;; b5: frequency=6.5 loop=b1
;;     v16: i32 = add v5, 1000
;;     jump v16, 27 -> b7
;; b7: frequency=13 loop=b1
;;     v20: i32 = parameter[0]
;;     v21: i32 = parameter[1]
;;     v23: i32 = le_u v21, 1
;;     branch v23 -> b8, b9
;; b9: frequency=12 loop=b1
;;     v26: i32 = add v20, 1
;;     v27: i32 = and v21, 1
;;     branch v27 -> b10, b11
;; b10: frequency=6 loop=b1
;;     jump v26, v21 -> b13
;; b13: frequency=6 loop=b1
;;     v33: i32 = parameter[0]
;;     v34: i32 = parameter[1]
;;     v35: i32 = mul v34, 3
;;     v36: i32 = add v35, 1
;;     jump 2, v33, v36 -> b1
;; b11: frequency=6 loop=b1
;;     v30: i32 = shr_u v21, 1
;;     jump 2, v26, v30 -> b1
;; b8: frequency=1
;;     return v20
;; b3: frequency=0.00634 cold loop=b1
;;     jump -> b4
;; b4: frequency=0.00634 cold loop=b1
;;     switch v4 -> b12, b12, b12, b12, b14
;; b12: frequency=0.00585 cold loop=b1
;;     jump 0, 0 -> b13
;; b14: frequency=0.000488 cold
;;     return 0
