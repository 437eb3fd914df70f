;; The select that moves the program counter becomes a branch. The one that chooses data stays.
(module
  (memory 1)
  (func $interpret (param $pc i32) (param $top i32) (result i32)
    (loop $next
      (block $halt (block $7 (block $6 (block $5 (block $4 (block $3 (block $clamp (block $skip
        (br_table $skip $clamp $3 $4 $5 $6 $7 $halt (i32.load (local.get $pc))))
        (local.set $pc (i32.add (local.get $pc) (select (i32.const 8) (i32.const 4) (local.get $top))))
        (br $next))
        (local.set $top (select (local.get $top) (i32.const 9) (i32.lt_u (local.get $top) (i32.const 9))))
        (local.set $pc (i32.add (local.get $pc) (i32.const 4)))
        (br $next))))))))
    (local.get $top)))

;;> --stage dispatch-selects
;;+ select v\d+, v\d+, 9
;;- select v\d+, 8, 4
;; function 0: interpret
;; dispatch-selects applied at 0x49
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     jump v0, v1 -> b1
;; b1: frequency=5 loop=b1
;;     v4: i32 = parameter[0]
;;     v5: i32 = parameter[1]
;;     v6: i32 = load32 pinned v4
;;     switch v6 -> b2, b6, b7, b8, b9, b10, b11, b12
;; b2: frequency=2 loop=b1
;;     branch v5 -> b3, b4
;; b3: frequency=1.25 loop=b1
;;     jump 8 -> b5
;; b5: frequency=2 loop=b1
;;     v13: i32 = parameter[0]
;;     v14: i32 = add v4, v13
;;     jump v14, v5 -> b1
;; b4: frequency=0.75 loop=b1
;;     jump 4 -> b5
;; b6: frequency=2 loop=b1
;;     v17: i32 = lt_u v5, 9
;;     v18: i32 = select v17, v5, 9
;;     v19: i32 = add v4, 4
;;     jump v19, v18 -> b1
;; b7: frequency=0.167
;;     return v5
;; b8: frequency=0.167
;;     return v5
;; b9: frequency=0.167
;;     return v5
;; b10: frequency=0.167
;;     return v5
;; b11: frequency=0.167
;;     return v5
;; b12: frequency=0.167
;;     return v5
