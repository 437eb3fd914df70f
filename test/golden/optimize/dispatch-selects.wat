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
        (br $next)))))))
    (local.get $top)))

;;> --stage dispatch-selects
;;+ select v\d+, v\d+, 9
;;- select v\d+, 8, 4
