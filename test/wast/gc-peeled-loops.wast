;; Loops that are peeled for an invariant cast. Each is left in its first iteration and in a later
;; one, by each of its exits, and what it computed is used after the copies meet.
(module
  (type $numbers (array (mut i32)))
  (type $box (struct (field i32)))
  (global $numbers (ref array)
    (array.new_fixed $numbers 6
      (i32.const 3) (i32.const 1) (i32.const 4) (i32.const 1) (i32.const 5) (i32.const 9)))
  (global $turns (mut i32) (i32.const 0))
  (table funcref (elem $allocate))
  (func $allocate (drop (array.new_default $numbers (i32.const 100))))

  ;; Two exits that join again, and a third that returns.
  (func (export "find") (param $wanted i32) (param $end i32) (result i32)
    (local $any (ref array)) (local $i i32) (local $seen i32) (local $mark i32)
    (local.set $any (global.get $numbers))
    (block $join
      (block $found
        (loop $next
          (local.set $seen (array.get $numbers (ref.cast (ref $numbers) (local.get $any)) (local.get $i)))
          (br_if $found (i32.eq (local.get $seen) (local.get $wanted)))
          (if (i32.eq (local.get $seen) (i32.const 9)) (then (return (i32.sub (i32.const 0) (local.get $i)))))
          (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $end))))
        (local.set $mark (i32.const 1000))
        (br $join))
      (local.set $mark (i32.const 2000)))
    (global.set $turns (local.get $i))
    (loop (br_if 0 (i32.and (local.tee $mark (i32.add (local.get $mark) (local.get $seen))) (i32.const 0))))
    (i32.add (local.get $mark) (i32.mul (local.get $i) (i32.const 10))))

  ;; The second loop uses what the first has left, and a switch leaves it.
  (func (export "twice") (param $n i32) (param $i i32) (result i32)
    (local $any (ref array)) (local $sum i32) (local $last i32)
    (local.set $any (global.get $numbers))
    (loop
      (local.set $last (array.get $numbers (ref.cast (ref $numbers) (local.get $any)) (local.get $n)))
      (br_if 0 (i32.ne (local.tee $n (i32.sub (local.get $n) (i32.const 1))) (i32.const 1))))
    (block $five (block $four
      (loop $next
        (local.set $sum (i32.add (local.get $sum) (local.get $last)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br_table $next $next $next $next $four $five
          (array.get $numbers (ref.cast (ref $numbers) (local.get $any)) (local.get $i)))))
      (return (i32.add (local.get $sum) (i32.const 400))))
    (i32.add (local.get $sum) (i32.mul (local.get $last) (i32.const 1000))))

  ;; A reference from the loop lives across a collection after it.
  (type $boxes (array (mut (ref $box))))
  (func (export "last box") (param $n i32) (result i32)
    (local $any (ref array)) (local $box (ref null $box)) (local $i i32)
    (local.set $any
      (array.new_fixed $boxes 2 (struct.new $box (i32.const 11)) (struct.new $box (i32.const 22))))
    (loop
      (local.set $box (array.get $boxes (ref.cast (ref $boxes) (local.get $any)) (local.get $i)))
      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
    (call_indirect (i32.const 0))
    (struct.get $box 0 (local.get $box)))

  ;; The cast fails only after the first iteration's store.
  (func (export "bad cast") (local $any eqref)
    (local.set $any (global.get $numbers))
    (loop
      (global.set $turns (i32.const 77))
      (br_if 0 (struct.get $box 0 (ref.cast (ref $box) (local.get $any))))))
  (func (export "turns") (result i32) (global.get $turns)))

(assert_return (invoke "find" (i32.const 3) (i32.const 6)) (i32.const 2003))
(assert_return (invoke "find" (i32.const 4) (i32.const 6)) (i32.const 2024))
(assert_return (invoke "find" (i32.const 7) (i32.const 1)) (i32.const 1013))
(assert_return (invoke "find" (i32.const 7) (i32.const 5)) (i32.const 1055))
(assert_return (invoke "find" (i32.const 7) (i32.const 6)) (i32.const -5))
(assert_return (invoke "twice" (i32.const 2) (i32.const 1)) (i32.const 404))
(assert_return (invoke "twice" (i32.const 5) (i32.const 0)) (i32.const 408))
(assert_return (invoke "twice" (i32.const 2) (i32.const 3)) (i32.const 4004))
(assert_return (invoke "twice" (i32.const 4) (i32.const 2)) (i32.const 4008))
(assert_trap (invoke "twice" (i32.const 6) (i32.const 0)) "out of bounds array access")
(assert_trap (invoke "twice" (i32.const 1) (i32.const 0)) "out of bounds array access")
(assert_return (invoke "last box" (i32.const 1)) (i32.const 11))
(assert_return (invoke "last box" (i32.const 2)) (i32.const 22))
(assert_trap (invoke "bad cast") "cast failure")
(assert_return (invoke "turns") (i32.const 77))
