;; Operations on tables and arrays that are long enough to be done in several steps, with ranges
;; that overlap in both directions.
(module
  (type $give (func (result i32)))
  (type $box (struct (field i32)))
  (type $boxes (array (mut (ref null $box))))
  (type $shorts (array (mut i16)))
  (table $t 600000 funcref (ref.func $one))
  (global $boxes (ref $boxes) (array.new $boxes (struct.new $box (i32.const 1)) (i32.const 1700000)))
  (global $shorts (ref $shorts) (array.new $shorts (i32.const 0x1234) (i32.const 7000001)))
  (func $one (type $give) (i32.const 1))
  (func $two (type $give) (i32.const 2))
  (elem declare func $two)

  ;; Each sum weighs an element by its index.
  (func (export "table") (result i64) (local $i i32) (local $sum i64)
    (loop
      (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u
        (i32.mul (local.get $i) (call_indirect (type $give) (local.get $i))))))
      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (table.size))))
    (local.get $sum))
  (func (export "table.fill") (param i32 i32) (table.fill (local.get 0) (ref.func $two) (local.get 1)))
  (func (export "table.copy") (param i32 i32 i32) (table.copy (local.get 0) (local.get 1) (local.get 2)))
  (func (export "table.grow") (param i32) (result i32) (table.grow (ref.func $two) (local.get 0)))

  (func (export "boxes") (result i64) (local $i i32) (local $sum i64)
    (loop
      (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u
        (i32.mul (local.get $i) (struct.get $box 0 (array.get $boxes (global.get $boxes) (local.get $i)))))))
      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 1700000))))
    (local.get $sum))
  (func (export "array.fill") (param i32 i32)
    (array.fill $boxes (global.get $boxes) (local.get 0) (struct.new $box (i32.const 2)) (local.get 1)))
  (func (export "array.copy") (param i32 i32 i32)
    (array.copy $boxes $boxes (global.get $boxes) (local.get 0) (global.get $boxes) (local.get 1) (local.get 2)))
  (func (export "short") (param i32) (result i32) (array.get_u $shorts (global.get $shorts) (local.get 0))))

(assert_return (invoke "table") (i64.const 179999700000))
(invoke "table.fill" (i32.const 7) (i32.const 317647))
(assert_return (invoke "table") (i64.const 230451573010))
(invoke "table.copy" (i32.const 66666) (i32.const 0) (i32.const 533334))
(assert_return (invoke "table") (i64.const 253849972336))
(invoke "table.copy" (i32.const 3) (i32.const 85714) (i32.const 514286))
(assert_return (invoke "table") (i64.const 224583218133))
(assert_return (invoke "table.grow" (i32.const 300001)) (i32.const 600000))
(assert_return (invoke "table") (i64.const 674584718133))
(assert_return (invoke "boxes") (i64.const 1444999150000))
(invoke "array.fill" (i32.const 7) (i32.const 900000))
(assert_return (invoke "boxes") (i64.const 1850005000000))
(invoke "array.copy" (i32.const 188888) (i32.const 0) (i32.const 1511112))
(assert_return (invoke "boxes") (i64.const 2037843443807))
(invoke "array.copy" (i32.const 3) (i32.const 242857) (i32.const 1457143))
(assert_return (invoke "boxes") (i64.const 1802891413817))
(assert_return (invoke "short" (i32.const 0)) (i32.const 0x1234))
(assert_return (invoke "short" (i32.const 3145728)) (i32.const 0x1234))
(assert_return (invoke "short" (i32.const 7000000)) (i32.const 0x1234))
