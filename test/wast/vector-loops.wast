;; Loops that get a vector loop, or nearly. Each must leave the memory as its turns do when they are
;; run one by one, for every overlap of its arrays, and also when it ends in a trap.
(module
  (type $kernel (func (param i32 i32 i32)))
  (memory 1 1)
  (table funcref (elem
    $axpy $vectors $swap $bytes $widen $blend $narrow $scale
    $recur $ahead $clamp $sum $dot $pair $four
    $stencil $stencil_twice $stencil_vectors $prefix $unit $column
    $uneven $rows $exits $crowded))
  ;; By kernel: how far a turn moves $to and $from.
  (data (i32.const 0x8000)
    "\10\10\10\10\04\04\01\01\04\01\01\01\02\04\04\00\04\04\08\08"
    "\04\04\00\08\00\04\04\20\08\20\04\04\10\10\10\10\04\04\10\10"
    "\10\20\10\10\20\28\04\04\10\10")
  (global $expected (mut i64) (i64.const 0))

  ;; Unrolled by two, with loads and stores in turn.
  (func $axpy (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (f64.store offset=0 (local.get $to)
        (f64.add (f64.load offset=0 (local.get $to))
          (f64.mul (f64.load offset=0 (local.get $from)) (f64.const 0.3))))
      (f64.store offset=8 (local.get $to)
        (f64.add (f64.load offset=8 (local.get $to))
          (f64.mul (f64.load offset=8 (local.get $from)) (f64.const 0.3))))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; One v128 in a turn.
  (func $vectors (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (v128.store (local.get $to) (i32x4.sub (v128.load (local.get $from)) (v128.load (local.get $to))))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; The first load is needed only after a store to its place.
  (func $swap (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $kept i32)
    (loop
      (local.set $kept (i32.load (local.get $to)))
      (i32.store (local.get $to) (i32.load (local.get $from)))
      (i32.store (local.get $from) (i32.xor (local.get $kept) (i32.const 1)))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Each byte may be one that was just stored.
  (func $bytes (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i32.store8 (local.get $to) (i32.add (i32.load8_s (local.get $from)) (i32.const 0x103)))
      (local.set $to (i32.add (local.get $to) (i32.const 1)))
      (local.set $from (i32.add (local.get $from) (i32.const 1)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; The two arrays drift apart.
  (func $widen (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (f32.store (local.get $to) (f32.convert_i32_s (i32.load8_s (local.get $from))))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 1)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Bytes whose arithmetic needs all 32 bits.
  (func $blend (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i32.store8 (local.get $to) (i32.shr_s (i32.add (i32.load8_u (local.get $to))
        (i32.mul (i32.load8_s (local.get $from)) (i32.const 777))) (i32.const 3)))
      (local.set $to (i32.add (local.get $to) (i32.const 1)))
      (local.set $from (i32.add (local.get $from) (i32.const 1)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; From floats to words.
  (func $narrow (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i32.store16 (local.get $to) (i32.trunc_sat_f32_s (f32.mul (f32.load (local.get $from)) (f32.const 1e5))))
      (local.set $to (i32.add (local.get $to) (i32.const 2)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; A load from one place, which the loop may overwrite.
  (func $scale (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i32.store (local.get $to) (i32.mul (i32.load (local.get $to)) (i32.load (local.get $from))))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Each turn reads what an earlier one stored, a vector's length back and less.
  (func $recur (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i32.store offset=32 (local.get $to) (i32.add (i32.load (local.get $to)) (i32.const 1)))
      (i32.store offset=28 (local.get $from) (i32.add (i32.load (local.get $from)) (i32.const 1)))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; The address wraps, and the offset must not.
  (func $ahead (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (i64.store offset=64 (i32.sub (local.get $to) (i32.const 64))
        (i64.shl (i64.load (i32.add (local.get $from) (i32.const 8))) (i64.const 3)))
      (local.set $to (i32.add (local.get $to) (i32.const 8)))
      (local.set $from (i32.add (local.get $from) (i32.const 8)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; A comparison and a select.
  (func $clamp (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (f32.store (local.get $to) (select (f32.load (local.get $from)) (f32.const 1)
        (f32.gt (f32.load (local.get $from)) (f32.load (local.get $to)))))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; A reduction of integers.
  (func $sum (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $sum i32)
    (local.set $sum (i32.load (i32.const 0)))
    (loop
      (local.set $sum (i32.add (i32.load (local.get $from))
        (i32.add (local.get $sum) (i32.load offset=4 (local.get $from)))))
      (local.set $from (i32.add (local.get $from) (i32.const 8)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.store (i32.const 0) (local.get $sum)))

  ;; One of floats, whose order must stay.
  (func $dot (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $sum f32)
    (local.set $sum (f32.load (i32.const 0)))
    (loop
      (local.set $sum (f32.add (local.get $sum) (f32.load (local.get $from))))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (f32.store (i32.const 0) (local.get $sum)))

  ;; Two accumulators, as in a product of matrices.
  (func $pair (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $a v128) (local $b v128)
    (local.set $a (v128.load (i32.const 16)))
    (local.set $b (v128.load (i32.const 0)))
    (loop
      (local.set $a (f32x4.add (local.get $a)
        (f32x4.mul (v128.load32_splat (local.get $to)) (v128.load offset=16 (local.get $from)))))
      (local.set $b (f32x4.add (local.get $b)
        (f32x4.mul (v128.load32_splat (local.get $to)) (v128.load offset=0 (local.get $from)))))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 32)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (v128.store (i32.const 16) (local.get $a))
    (v128.store (i32.const 0) (local.get $b)))

  ;; Four, in no order.
  (func $four (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $a f64) (local $b f64) (local $c f64) (local $d f64)
    (local.set $a (f64.load (i32.const 16)))
    (local.set $b (f64.load (i32.const 0)))
    (local.set $c (f64.load (i32.const 24)))
    (local.set $d (f64.load (i32.const 8)))
    (loop
      (local.set $a (f64.add (local.get $a)
        (f64.mul (f64.load (local.get $to)) (f64.load offset=16 (local.get $from)))))
      (local.set $b (f64.add (local.get $b)
        (f64.mul (f64.load (local.get $to)) (f64.load offset=0 (local.get $from)))))
      (local.set $c (f64.add (local.get $c)
        (f64.mul (f64.load (local.get $to)) (f64.load offset=24 (local.get $from)))))
      (local.set $d (f64.add (local.get $d)
        (f64.mul (f64.load (local.get $to)) (f64.load offset=8 (local.get $from)))))
      (local.set $to (i32.add (local.get $to) (i32.const 8)))
      (local.set $from (i32.add (local.get $from) (i32.const 32)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (f64.store (i32.const 16) (local.get $a))
    (f64.store (i32.const 0) (local.get $b))
    (f64.store (i32.const 24) (local.get $c))
    (f64.store (i32.const 8) (local.get $d)))

  ;; Each turn passes what it has loaded on to the next two.
  (func $stencil (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $a f32) (local $b f32) (local $c f32)
    (local.set $a (f32.load (i32.const 0))) (local.set $b (f32.load (i32.const 16)))
    (loop
      (local.set $c (f32.load offset=0 (local.get $from)))
      (f32.store offset=0 (local.get $to)
        (f32.sub (f32.add (local.get $a) (local.get $c)) (local.get $b)))
      (local.set $a (local.get $b)) (local.set $b (local.get $c))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (f32.store (i32.const 0) (local.get $a)) (f32.store (i32.const 16) (local.get $b)))

  ;; The same, unrolled.
  (func $stencil_twice (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $a i64) (local $b i64) (local $c i64)
    (local.set $a (i64.load (i32.const 0))) (local.set $b (i64.load (i32.const 16)))
    (loop
      (local.set $c (i64.load offset=0 (local.get $from)))
      (i64.store offset=0 (local.get $to)
        (i64.sub (i64.add (local.get $a) (local.get $c)) (local.get $b)))
      (local.set $a (local.get $b)) (local.set $b (local.get $c))
      (local.set $c (i64.load offset=8 (local.get $from)))
      (i64.store offset=8 (local.get $to)
        (i64.sub (i64.add (local.get $a) (local.get $c)) (local.get $b)))
      (local.set $a (local.get $b)) (local.set $b (local.get $c))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i64.store (i32.const 0) (local.get $a)) (i64.store (i32.const 16) (local.get $b)))

  ;; The same, in vectors.
  (func $stencil_vectors (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $a v128) (local $b v128) (local $c v128)
    (local.set $a (v128.load (i32.const 0))) (local.set $b (v128.load (i32.const 16)))
    (loop
      (local.set $c (v128.load offset=0 (local.get $from)))
      (v128.store offset=0 (local.get $to)
        (i16x8.sub (i16x8.add (local.get $a) (local.get $c)) (local.get $b)))
      (local.set $a (local.get $b)) (local.set $b (local.get $c))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (v128.store (i32.const 0) (local.get $a)) (v128.store (i32.const 16) (local.get $b)))

  ;; What it passes on needs what it was passed.
  (func $prefix (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $sum i32)
    (local.set $sum (i32.load (i32.const 0)))
    (loop
      (i32.store (local.get $to) (local.tee $sum (i32.add (local.get $sum) (i32.load (local.get $from)))))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.store (i32.const 0) (local.get $sum)))

  ;; The stride is a variable, and turns out to make the elements adjacent.
  (func $unit (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $stride i32) (local $half i32)
    (local.set $stride (i32.load8_u (i32.const 0x8027)))
    (local.set $half (i32.shr_u (local.get $stride) (i32.const 1)))
    (loop
      (f64.store (local.get $to) (f64.add (f64.load (local.get $to)) (f64.load (local.get $from))))
      (f64.store offset=8 (local.get $to) (f64.add (f64.load offset=8 (local.get $to))
        (f64.load (i32.add (local.get $from) (local.get $half)))))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (local.get $stride)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Here it does not.
  (func $column (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $stride i32) (local $half i32)
    (local.set $stride (i32.load8_u (i32.const 0x8029)))
    (local.set $half (i32.shr_u (local.get $stride) (i32.const 1)))
    (loop
      (f64.store (local.get $to) (f64.add (f64.load (local.get $to)) (f64.load (local.get $from))))
      (f64.store offset=8 (local.get $to) (f64.add (f64.load offset=8 (local.get $to))
        (f64.load (i32.add (local.get $from) (local.get $half)))))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (local.get $stride)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; Here only from turn to turn.
  (func $uneven (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $stride i32) (local $half i32)
    (local.set $stride (i32.load8_u (i32.const 0x802b)))
    (local.set $half (i32.shr_u (local.get $stride) (i32.const 2)))
    (loop
      (f64.store (local.get $to) (f64.add (f64.load (local.get $to)) (f64.load (local.get $from))))
      (f64.store offset=8 (local.get $to) (f64.add (f64.load offset=8 (local.get $to))
        (f64.load (i32.add (local.get $from) (local.get $half)))))
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (local.get $stride)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; A turn fills a vector, so any stride will do.
  (func $rows (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (local $stride i32) (local $half i32)
    (local.set $stride (i32.load8_u (i32.const 0x802d)))
    (local.set $half (i32.shr_u (local.get $stride) (i32.const 1)))
    (loop
      (v128.store offset=0 (local.get $to) (v128.not (v128.load offset=0 (local.get $from))))
      (v128.store offset=16 (local.get $to) (v128.not (v128.load offset=16 (local.get $from))))
      (local.set $to (i32.add (local.get $to) (i32.const 32)))
      (local.set $from (i32.add (local.get $from) (local.get $stride)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; It tests at the top, and has a second exit.
  (func $exits (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (br_if 1 (i32.le_s (local.get $n) (i32.const 0)))
      (br_if 1 (i32.ge_u (local.get $from) (i32.const 400)))
      (i32.store (local.get $to) (i32.xor (i32.load (local.get $from)) (i32.const 5)))
      (local.set $to (i32.add (local.get $to) (i32.const 4)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (local.set $n (i32.sub (local.get $n) (i32.const 1)))
      (br 0)))

  ;; More vectors are live than there are registers.
  (func $crowded (type $kernel) (param $to i32) (param $from i32) (param $n i32)
    (loop
      (local.get $to)
      (v128.load offset=0 (local.get $from)) (v128.load offset=16 (local.get $from))
      (v128.load offset=32 (local.get $from)) (v128.load offset=48 (local.get $from))
      (v128.load offset=64 (local.get $from)) (v128.load offset=80 (local.get $from))
      (v128.load offset=96 (local.get $from)) (v128.load offset=112 (local.get $from))
      (v128.load offset=128 (local.get $from)) (v128.load offset=144 (local.get $from))
      (v128.load offset=160 (local.get $from)) (v128.load offset=176 (local.get $from))
      (v128.load offset=192 (local.get $from)) (v128.load offset=208 (local.get $from))
      (v128.load offset=224 (local.get $from)) (v128.load offset=240 (local.get $from))
      (v128.load offset=256 (local.get $from)) (v128.load offset=272 (local.get $from))
      (v128.load offset=288 (local.get $from)) (v128.load offset=304 (local.get $from))
      (v128.store (i32.add (local.get $to) (i32.const 512)) (v128.const i32x4 1 2 3 4))
      (i32x4.sub) (i16x8.mul) (v128.xor) (i8x16.add)
      (i32x4.sub) (i16x8.mul) (v128.xor) (i8x16.add)
      (i32x4.sub) (i16x8.mul) (v128.xor) (i8x16.add)
      (i32x4.sub) (i16x8.mul) (v128.xor) (i8x16.add)
      (i32x4.sub) (i16x8.mul) (v128.xor)
      (v128.store)
      (local.set $to (i32.add (local.get $to) (i32.const 16)))
      (local.set $from (i32.add (local.get $from) (i32.const 16)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))

  ;; The first and the last 2 KiB are used. They start as floats near 1, of either size.
  (func $place (param $at i32) (result i32)
    (i32.and (i32.sub (local.get $at) (i32.const 2048)) (i32.const 0xffff)))
  (func $reset (local $at i32) (local $bits i32)
    (loop
      (local.set $bits (i32.add (i32.mul (local.get $bits) (i32.const 1664525)) (i32.const 12345)))
      (i32.store (call $place (local.get $at))
        (i32.or (i32.and (local.get $bits) (i32.const 0x807fffff)) (i32.const 0x3f800000)))
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 4096)))))
  (func $hash (result i64) (local $at i32) (local $hash i64)
    (loop
      (local.set $hash (i64.add (i64.load (call $place (local.get $at)))
        (i64.mul (i64.rotl (local.get $hash) (i64.const 23)) (i64.const 0x100000001b3))))
      (br_if 0 (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 4096))))
    (local.get $hash))

  (func $one_by_one (export "one by one") (param $k i32) (param $to i32) (param $from i32) (param $n i32)
    (local $steps i32)
    (local.set $steps (i32.shl (local.get $k) (i32.const 1)))
    (call $reset)
    (loop
      (call_indirect (type $kernel) (local.get $to) (local.get $from) (i32.const 1) (local.get $k))
      (local.set $to (i32.add (local.get $to) (i32.load8_u offset=0x8000 (local.get $steps))))
      (local.set $from (i32.add (local.get $from) (i32.load8_u offset=0x8001 (local.get $steps))))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
  (func $at_once (export "at once") (param $k i32) (param $to i32) (param $from i32) (param $n i32)
    (global.set $expected (call $hash))
    (call $reset)
    (call_indirect (type $kernel) (local.get $to) (local.get $from) (local.get $n) (local.get $k)))
  (func $agree (export "agree") (result i32) (i64.eq (call $hash) (global.get $expected)))

  ;; Tries each distance up to 40 bytes, in steps of that size, and with another length each.
  ;; Gives the $from that goes wrong, or 0.
  (func (export "overlaps") (param $k i32) (param $step i32) (param $n i32) (result i32)
    (local $from i32)
    (local.set $from (i32.const 120))
    (loop
      (call $one_by_one (local.get $k) (i32.const 160) (local.get $from) (local.get $n))
      (call $at_once (local.get $k) (i32.const 160) (local.get $from) (local.get $n))
      (drop (br_if 1 (local.get $from) (i32.eqz (call $agree))))
      (local.set $n (i32.add (local.get $n) (i32.const 1)))
      (local.set $from (i32.add (local.get $from) (local.get $step)))
      (br_if 0 (i32.le_u (local.get $from) (i32.const 200))))
    (i32.const 0)))

(assert_return (invoke "overlaps" (i32.const 0) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; axpy
(assert_return (invoke "overlaps" (i32.const 1) (i32.const 2) (i32.const 2)) (i32.const 0)) ;; vectors
(assert_return (invoke "overlaps" (i32.const 2) (i32.const 1) (i32.const 14)) (i32.const 0)) ;; swap
(assert_return (invoke "overlaps" (i32.const 3) (i32.const 1) (i32.const 60)) (i32.const 0)) ;; bytes
(assert_return (invoke "overlaps" (i32.const 4) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; widen
(assert_return (invoke "overlaps" (i32.const 5) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; blend
(assert_return (invoke "overlaps" (i32.const 6) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; narrow
(assert_return (invoke "overlaps" (i32.const 7) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; scale
(assert_return (invoke "overlaps" (i32.const 8) (i32.const 4) (i32.const 14)) (i32.const 0)) ;; recur
(assert_return (invoke "overlaps" (i32.const 9) (i32.const 4) (i32.const 2)) (i32.const 0)) ;; ahead
(assert_return (invoke "overlaps" (i32.const 10) (i32.const 4) (i32.const 14)) (i32.const 0)) ;; clamp
(assert_return (invoke "overlaps" (i32.const 11) (i32.const 8) (i32.const 14)) (i32.const 0)) ;; sum
(assert_return (invoke "overlaps" (i32.const 12) (i32.const 8) (i32.const 14)) (i32.const 0)) ;; dot
(assert_return (invoke "overlaps" (i32.const 13) (i32.const 4) (i32.const 2)) (i32.const 0)) ;; pair
(assert_return (invoke "overlaps" (i32.const 14) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; four
(assert_return (invoke "overlaps" (i32.const 15) (i32.const 4) (i32.const 14)) (i32.const 0)) ;; stencil
(assert_return (invoke "overlaps" (i32.const 16) (i32.const 2) (i32.const 2)) (i32.const 0)) ;; stencil_twice
(assert_return (invoke "overlaps" (i32.const 17) (i32.const 2) (i32.const 2)) (i32.const 0)) ;; stencil_vectors
(assert_return (invoke "overlaps" (i32.const 18) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; prefix
(assert_return (invoke "overlaps" (i32.const 19) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; unit
(assert_return (invoke "overlaps" (i32.const 20) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; column
(assert_return (invoke "overlaps" (i32.const 21) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; uneven
(assert_return (invoke "overlaps" (i32.const 22) (i32.const 2) (i32.const 2)) (i32.const 0)) ;; rows
(assert_return (invoke "overlaps" (i32.const 23) (i32.const 2) (i32.const 14)) (i32.const 0)) ;; exits
(assert_return (invoke "overlaps" (i32.const 24) (i32.const 8) (i32.const 2)) (i32.const 0)) ;; crowded

;; It ends with the memory.
(invoke "one by one" (i32.const 1) (i32.const 0xff00) (i32.const 0) (i32.const 16))
(invoke "at once" (i32.const 1) (i32.const 0xff00) (i32.const 0) (i32.const 16))
(assert_return (invoke "agree") (i32.const 1))

;; The end of the memory cuts a wide store in two.
(assert_trap (invoke "one by one" (i32.const 1) (i32.const 0xff10) (i32.const 0) (i32.const 20))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 1) (i32.const 0xff10) (i32.const 0) (i32.const 20))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; It cuts a turn in two.
(assert_trap (invoke "one by one" (i32.const 0) (i32.const 0xff08) (i32.const 0) (i32.const 40))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 0) (i32.const 0xff08) (i32.const 0) (i32.const 40))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; A load finds it.
(assert_trap (invoke "one by one" (i32.const 4) (i32.const 0) (i32.const 0xffdd) (i32.const 100))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 4) (i32.const 0) (i32.const 0xffdd) (i32.const 100))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; So does the load from one place.
(assert_trap (invoke "one by one" (i32.const 7) (i32.const 0) (i32.const 0xfffd) (i32.const 100))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 7) (i32.const 0) (i32.const 0xfffd) (i32.const 100))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; The count is zero, and so stands for 2^32.
(assert_trap (invoke "one by one" (i32.const 3) (i32.const 0xff00) (i32.const 0) (i32.const 0))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 3) (i32.const 0xff00) (i32.const 0) (i32.const 0))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; The count times the step wraps to little.
(assert_trap (invoke "one by one" (i32.const 1) (i32.const 0xff00) (i32.const 0) (i32.const 0x10000009))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 1) (i32.const 0xff00) (i32.const 0) (i32.const 0x10000009))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; The addresses would wrap into the memory.
(assert_trap (invoke "one by one" (i32.const 1) (i32.const 0) (i32.const -16) (i32.const 40))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 1) (i32.const 0) (i32.const -16) (i32.const 40))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; Only the sum of address and offset would be in bounds.
(assert_trap (invoke "one by one" (i32.const 9) (i32.const 32) (i32.const 512) (i32.const 40))
  "out of bounds memory access")
(assert_trap (invoke "at once" (i32.const 9) (i32.const 32) (i32.const 512) (i32.const 40))
  "out of bounds memory access")
(assert_return (invoke "agree") (i32.const 1))

;; Here the address just does not wrap.
(invoke "one by one" (i32.const 9) (i32.const 64) (i32.const 512) (i32.const 40))
(invoke "at once" (i32.const 9) (i32.const 64) (i32.const 512) (i32.const 40))
(assert_return (invoke "agree") (i32.const 1))

;; Here only the loop's own pointer does.
(invoke "one by one" (i32.const 9) (i32.const 512) (i32.const -8) (i32.const 40))
(invoke "at once" (i32.const 9) (i32.const 512) (i32.const -8) (i32.const 40))
(assert_return (invoke "agree") (i32.const 1))

;; The second exit comes first.
(invoke "one by one" (i32.const 23) (i32.const 1024) (i32.const 4) (i32.const 1000))
(invoke "at once" (i32.const 23) (i32.const 1024) (i32.const 4) (i32.const 1000))
(assert_return (invoke "agree") (i32.const 1))

;; The arrays are far apart.
(invoke "one by one" (i32.const 24) (i32.const 1024) (i32.const 0) (i32.const 25))
(invoke "at once" (i32.const 24) (i32.const 1024) (i32.const 0) (i32.const 25))
(assert_return (invoke "agree") (i32.const 1))

;; A count of 34 shifts by 2. Only pruning shows that it is a constant.
(module
  (memory 1)
  (func (export "fill") (param $length i32) (result i32 i32) (local $i i32) (local $count i32)
    (local.set $count (i32.const 34))
    (loop
      (i32.store (i32.shl (local.get $i) (local.get $count)) (local.get $length))
      (local.set $count (local.get $count))
      (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $length))))
    (i32.load (i32.const 4))
    (i32.load (i32.const 400))))
(assert_return (invoke "fill" (i32.const 100)) (i32.const 100) (i32.const 0))
