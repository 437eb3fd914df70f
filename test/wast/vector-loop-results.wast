;; What a vector loop leaves for the code after it. With a length that fills whole vectors it does
;; the last turn itself, and with one more it does not.
(module
  (memory 1 1)

  ;; Element i is i - 10.
  (func $fill (local $i i32)
    (loop
      (i32.store (i32.shl (local.get $i) (i32.const 2)) (i32.sub (local.get $i) (i32.const 10)))
      (br_if 0 (i32.ne (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 256)))))
  (start $fill)

  (func (export "extremes") (param $n i32) (param $first i32) (result i32 i32 i32 i32)
    (local $at i32) (local $x i32)
    (local $min_s i32) (local $max_s i32) (local $min_u i32) (local $max_u i32)
    (local.set $min_s (local.tee $max_s (local.tee $min_u (local.tee $max_u (local.get $first)))))
    (loop
      (local.set $x (i32.load (local.get $at)))
      (local.set $min_s
        (select (local.get $x) (local.get $min_s) (i32.lt_s (local.get $x) (local.get $min_s))))
      (local.set $max_s
        (select (local.get $x) (local.get $max_s) (i32.lt_s (local.get $max_s) (local.get $x))))
      (local.set $min_u
        (select (local.get $min_u) (local.get $x) (i32.gt_u (local.get $x) (local.get $min_u))))
      (local.set $max_u
        (select (local.get $x) (local.get $max_u) (i32.gt_u (local.get $x) (local.get $max_u))))
      (local.set $at (i32.add (local.get $at) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $min_s) (local.get $max_s) (local.get $min_u) (local.get $max_u))

  ;; Also gives the last turn's address, and the one after it.
  (func (export "count positive") (param $n i32) (result i32 i32 i32)
    (local $count i32) (local $last i32) (local $at i32)
    (loop
      (local.set $count (i32.add (local.get $count)
        (i32.gt_s (i32.load (local.tee $last (local.get $at))) (i32.const 0))))
      (local.set $at (i32.add (local.get $at) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $count) (local.get $last) (local.get $at))

  ;; Also gives the last term, which no parameter carries.
  (func (export "sum low bytes") (param $at i32) (param $n i32) (result i32 i32)
    (local $sum i32) (local $term i32)
    (loop
      (local.set $sum (i32.add (local.get $sum)
        (local.tee $term (i32.extend8_s (i32.load (local.get $at))))))
      (local.set $at (i32.add (local.get $at) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum) (local.get $term))

  ;; What was stored before the loop is not what is there after it.
  (func (export "widen") (param $to i32) (param $n i32) (result i32)
    (local $first i32) (local $from i32)
    (i32.store (local.tee $first (local.get $to)) (i32.const 7))
    (loop
      (i32.store (local.get $to) (i32.load8_u (local.get $from)))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 1)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.load (local.get $first)))

  (func (export "load") (param i32) (result i32) (i32.load (local.get 0))))

(assert_return (invoke "extremes" (i32.const 32) (i32.const 5))
  (i32.const -10) (i32.const 21) (i32.const 0) (i32.const -1))
(assert_return (invoke "extremes" (i32.const 33) (i32.const 5))
  (i32.const -10) (i32.const 22) (i32.const 0) (i32.const -1))
(assert_return (invoke "extremes" (i32.const 32) (i32.const 99))
  (i32.const -10) (i32.const 99) (i32.const 0) (i32.const -1))
(assert_return (invoke "extremes" (i32.const 8) (i32.const -99))
  (i32.const -99) (i32.const -3) (i32.const -99) (i32.const -3))

(assert_return (invoke "count positive" (i32.const 31)) (i32.const 20) (i32.const 120) (i32.const 124))
(assert_return (invoke "count positive" (i32.const 32)) (i32.const 21) (i32.const 124) (i32.const 128))
(assert_return (invoke "count positive" (i32.const 33)) (i32.const 22) (i32.const 128) (i32.const 132))

;; From 112 to 143, of which the second half is -128 to -113.
(assert_return (invoke "sum low bytes" (i32.const 488) (i32.const 32)) (i32.const -16) (i32.const -113))

(assert_return (invoke "widen" (i32.const 2048) (i32.const 32)) (i32.const 246))
(assert_return (invoke "load" (i32.const 2172)) (i32.const 255))
(assert_return (invoke "load" (i32.const 2176)) (i32.const 0))

;; Only the last turn is out of bounds.
(assert_trap (invoke "widen" (i32.const 65412) (i32.const 32)) "out of bounds memory access")
(assert_return (invoke "load" (i32.const 65532)) (i32.const 255))
