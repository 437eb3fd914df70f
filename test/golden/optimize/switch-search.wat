;; Four ranges are searched, and five go through a table.
(module
  (func $searched (export "searched") (param $unused i32) (param $index i32) (result i32)
    (block $c (block $b (block $a (br_table $c $c $a $b $b $c (local.get $index)))
      (return (i32.const 10)))
      (return (i32.const 20)))
    (i32.const 30))
  (func $table (export "table") (param $unused i32) (param $index i32) (result i32)
    (block $c (block $b (block $a (br_table $a $b $a $b $c (local.get $index)))
      (return (i32.const 10)))
      (return (i32.const 20)))
    (i32.const 30)))

;;> --stage switch-search
;;+ lt_u[\s\S]*function 1[\s\S]*switch
;;- ^ +switch[\s\S]*function 1
;; function 0: searched
;; switch-search applied at 0x39
;; b0: frequency=1
;;     v0: i32 = argument[1]
;;     v3: i32 = lt_u v0, 3
;;     branch v3 -> b3, b1
;; b1: frequency=0.5
;;     v6: i32 = lt_u v0, 5
;;     branch v6 -> b6, b2
;; b6: frequency=0.25
;;     return 20
;; b2: frequency=0.25
;;     jump -> b7
;; b3: frequency=0.5
;;     v10: i32 = lt_u v0, 2
;;     branch v10 -> b4, b5
;; b4: frequency=0.25
;;     jump -> b7
;; b7: frequency=0.5
;;     return 30
;; b5: frequency=0.25
;;     return 10
;;
;; function 1: table
;; b0: frequency=1
;;     v0: i32 = argument[1]
;;     switch v0 -> b1, b2, b1, b2, b3
;; b1: frequency=0.333
;;     return 10
;; b2: frequency=0.333
;;     return 20
;; b3: frequency=0.333
;;     return 30
