;; The values of the second loop take every register, and as a whole $a is lighter than any of them.
;; Cut down to the first loop it is heavier, and evicts one. Neither loop touches a slot.
(module
  (memory 1)
  (func $two_loops (param $p i32)
    (local $a i32)
    (local $b0 i32) (local $b1 i32) (local $b2 i32) (local $b3 i32) (local $b4 i32)
    (local $b5 i32) (local $b6 i32) (local $b7 i32) (local $b8 i32) (local $b9 i32)
    (local $b10 i32) (local $b11 i32) (local $b12 i32) (local $b13 i32) (local $b14 i32)
    (local $b15 i32) (local $b16 i32) (local $b17 i32) (local $b18 i32) (local $b19 i32)
    (local $b20 i32) (local $b21 i32) (local $b22 i32) (local $b23 i32)
    (local.set $b0 (i32.load offset=0 (local.get $p)))
    (local.set $b1 (i32.load offset=4 (local.get $p)))
    (local.set $b2 (i32.load offset=8 (local.get $p)))
    (local.set $b3 (i32.load offset=12 (local.get $p)))
    (local.set $b4 (i32.load offset=16 (local.get $p)))
    (local.set $b5 (i32.load offset=20 (local.get $p)))
    (local.set $b6 (i32.load offset=24 (local.get $p)))
    (local.set $b7 (i32.load offset=28 (local.get $p)))
    (local.set $b8 (i32.load offset=32 (local.get $p)))
    (local.set $b9 (i32.load offset=36 (local.get $p)))
    (local.set $b10 (i32.load offset=40 (local.get $p)))
    (local.set $b11 (i32.load offset=44 (local.get $p)))
    (local.set $b12 (i32.load offset=48 (local.get $p)))
    (local.set $b13 (i32.load offset=52 (local.get $p)))
    (local.set $b14 (i32.load offset=56 (local.get $p)))
    (local.set $b15 (i32.load offset=60 (local.get $p)))
    (local.set $b16 (i32.load offset=64 (local.get $p)))
    (local.set $b17 (i32.load offset=68 (local.get $p)))
    (local.set $b18 (i32.load offset=72 (local.get $p)))
    (local.set $b19 (i32.load offset=76 (local.get $p)))
    (local.set $b20 (i32.load offset=80 (local.get $p)))
    (local.set $b21 (i32.load offset=84 (local.get $p)))
    (local.set $b22 (i32.load offset=88 (local.get $p)))
    (local.set $b23 (i32.load offset=92 (local.get $p)))
    (local.set $a (i32.load8_u (local.get $p)))
    (loop $first
      (i32.store (local.get $p) (local.get $a))
      (br_if $first (local.tee $p (i32.shr_u (local.get $p) (i32.const 1)))))
    (loop $second
      (i32.store (local.get $b0) (local.get $b1))
      (i32.store (local.get $b1) (local.get $b2))
      (i32.store (local.get $b2) (local.get $b3))
      (i32.store (local.get $b3) (local.get $b4))
      (i32.store (local.get $b4) (local.get $b5))
      (i32.store (local.get $b5) (local.get $b6))
      (i32.store (local.get $b6) (local.get $b7))
      (i32.store (local.get $b7) (local.get $b8))
      (i32.store (local.get $b8) (local.get $b9))
      (i32.store (local.get $b9) (local.get $b10))
      (i32.store (local.get $b10) (local.get $b11))
      (i32.store (local.get $b11) (local.get $b12))
      (i32.store (local.get $b12) (local.get $b13))
      (i32.store (local.get $b13) (local.get $b14))
      (i32.store (local.get $b14) (local.get $b15))
      (i32.store (local.get $b15) (local.get $b16))
      (i32.store (local.get $b16) (local.get $b17))
      (i32.store (local.get $b17) (local.get $b18))
      (i32.store (local.get $b18) (local.get $b19))
      (i32.store (local.get $b19) (local.get $b20))
      (i32.store (local.get $b20) (local.get $b21))
      (i32.store (local.get $b21) (local.get $b22))
      (i32.store (local.get $b22) (local.get $b23))
      (i32.store (local.get $b23) (local.get $b0))
      (br_if $second (local.tee $p (i32.shr_u (local.get $p) (i32.const 1)))))
    (i32.store (local.get $p) (local.get $a))))

;;> --stage regalloc --target aarch64
;;+ is split around loops\n(.*\n)*.*is evicted from
;;+ frequency 1,.*\n( .*\n)* +reload
;;- frequency \d\d.*\n( .*\n)* +(spill|reload)
;; function 0: two_loops
;; block0(v0:x0): ; frequency 1, frame
;;     v2:x8 = ldr.32 uxtw base=memory v0:x0
;;     spill x8 -> [0] ; v2
;;     v3:x9 = ldr.32 uxtw offset=4 base=memory v0:x0
;;     v4:x10 = ldr.32 uxtw offset=8 base=memory v0:x0
;;     v5:x11 = ldr.32 uxtw offset=12 base=memory v0:x0
;;     v6:x12 = ldr.32 uxtw offset=16 base=memory v0:x0
;;     v7:x13 = ldr.32 uxtw offset=20 base=memory v0:x0
;;     v8:x14 = ldr.32 uxtw offset=24 base=memory v0:x0
;;     v9:x15 = ldr.32 uxtw offset=28 base=memory v0:x0
;;     v10:x7 = ldr.32 uxtw offset=32 base=memory v0:x0
;;     v11:x6 = ldr.32 uxtw offset=36 base=memory v0:x0
;;     v12:x5 = ldr.32 uxtw offset=40 base=memory v0:x0
;;     v13:x4 = ldr.32 uxtw offset=44 base=memory v0:x0
;;     v14:x3 = ldr.32 uxtw offset=48 base=memory v0:x0
;;     v15:x2 = ldr.32 uxtw offset=52 base=memory v0:x0
;;     v16:x1 = ldr.32 uxtw offset=56 base=memory v0:x0
;;     v17:x19 = ldr.32 uxtw offset=60 base=memory v0:x0
;;     v18:x20 = ldr.32 uxtw offset=64 base=memory v0:x0
;;     v19:x21 = ldr.32 uxtw offset=68 base=memory v0:x0
;;     v20:x22 = ldr.32 uxtw offset=72 base=memory v0:x0
;;     v21:x23 = ldr.32 uxtw offset=76 base=memory v0:x0
;;     v22:x24 = ldr.32 uxtw offset=80 base=memory v0:x0
;;     v23:x25 = ldr.32 uxtw offset=84 base=memory v0:x0
;;     v24:x29 = ldr.32 uxtw offset=88 base=memory v0:x0
;;     v25:x26 = ldr.32 uxtw offset=92 base=memory v0:x0
;;     v26:x8 = ldr.8 uxtw base=memory v0:x0
;;     jump v0 -> block2
;; block1(): ; frequency 12, frame
;;     jump v32 -> block2
;; block2(v28:x0): ; frequency 13, frame
;;     ldr_probe.32 uxtw source1=zero base=memory v28:x0
;;     str.32 uxtw base=memory v26:x8, v28:x0
;;     v32:x0 = ubfx.32 bit=1 width=31 v28:x0
;;     cbnz.32 v32:x0 -> block1, block3
;; block3(): ; frequency 1, frame
;;     spill x8 -> [8] ; v26
;;     reload [0] -> x8 ; v2
;;     jump v32 -> block5
;; block4(): ; frequency 12, frame
;;     jump v85 -> block5
;; block5(v36:x0): ; frequency 13, frame
;;     ldr_probe.32 uxtw source1=zero base=memory v2:x8
;;     str.32 uxtw base=memory v3:x9, v2:x8
;;     ldr_probe.32 uxtw source1=zero base=memory v3:x9
;;     str.32 uxtw base=memory v4:x10, v3:x9
;;     ldr_probe.32 uxtw source1=zero base=memory v4:x10
;;     str.32 uxtw base=memory v5:x11, v4:x10
;;     ldr_probe.32 uxtw source1=zero base=memory v5:x11
;;     str.32 uxtw base=memory v6:x12, v5:x11
;;     ldr_probe.32 uxtw source1=zero base=memory v6:x12
;;     str.32 uxtw base=memory v7:x13, v6:x12
;;     ldr_probe.32 uxtw source1=zero base=memory v7:x13
;;     str.32 uxtw base=memory v8:x14, v7:x13
;;     ldr_probe.32 uxtw source1=zero base=memory v8:x14
;;     str.32 uxtw base=memory v9:x15, v8:x14
;;     ldr_probe.32 uxtw source1=zero base=memory v9:x15
;;     str.32 uxtw base=memory v10:x7, v9:x15
;;     ldr_probe.32 uxtw source1=zero base=memory v10:x7
;;     str.32 uxtw base=memory v11:x6, v10:x7
;;     ldr_probe.32 uxtw source1=zero base=memory v11:x6
;;     str.32 uxtw base=memory v12:x5, v11:x6
;;     ldr_probe.32 uxtw source1=zero base=memory v12:x5
;;     str.32 uxtw base=memory v13:x4, v12:x5
;;     ldr_probe.32 uxtw source1=zero base=memory v13:x4
;;     str.32 uxtw base=memory v14:x3, v13:x4
;;     ldr_probe.32 uxtw source1=zero base=memory v14:x3
;;     str.32 uxtw base=memory v15:x2, v14:x3
;;     ldr_probe.32 uxtw source1=zero base=memory v15:x2
;;     str.32 uxtw base=memory v16:x1, v15:x2
;;     ldr_probe.32 uxtw source1=zero base=memory v16:x1
;;     str.32 uxtw base=memory v17:x19, v16:x1
;;     ldr_probe.32 uxtw source1=zero base=memory v17:x19
;;     str.32 uxtw base=memory v18:x20, v17:x19
;;     ldr_probe.32 uxtw source1=zero base=memory v18:x20
;;     str.32 uxtw base=memory v19:x21, v18:x20
;;     ldr_probe.32 uxtw source1=zero base=memory v19:x21
;;     str.32 uxtw base=memory v20:x22, v19:x21
;;     ldr_probe.32 uxtw source1=zero base=memory v20:x22
;;     str.32 uxtw base=memory v21:x23, v20:x22
;;     ldr_probe.32 uxtw source1=zero base=memory v21:x23
;;     str.32 uxtw base=memory v22:x24, v21:x23
;;     ldr_probe.32 uxtw source1=zero base=memory v22:x24
;;     str.32 uxtw base=memory v23:x25, v22:x24
;;     ldr_probe.32 uxtw source1=zero base=memory v23:x25
;;     str.32 uxtw base=memory v24:x29, v23:x25
;;     ldr_probe.32 uxtw source1=zero base=memory v24:x29
;;     str.32 uxtw base=memory v25:x26, v24:x29
;;     ldr_probe.32 uxtw source1=zero base=memory v25:x26
;;     str.32 uxtw base=memory v2:x8, v25:x26
;;     v85:x0 = ubfx.32 bit=1 width=31 v36:x0
;;     cbnz.32 v85:x0 -> block4, block6
;; block6(): ; frequency 1, frame
;;     ldr_probe.32 uxtw source1=zero base=memory v85:x0
;;     reload [8] -> x8 ; v26
;;     str.32 uxtw base=memory v26:x8, v85:x0
;;     return
;; v0+ over 1..91, weight 0.435, gets x0
;; v2 over 1..88, weight 0.124, gets x8
;; v3 over 2..88, weight 0.125, gets x9
;; v4 over 3..88, weight 0.127, gets x10
;; v5 over 4..88, weight 0.128, gets x11
;; v6 over 5..88, weight 0.129, gets x12
;; v7 over 6..88, weight 0.13, gets x13
;; v8 over 7..88, weight 0.132, gets x14
;; v9 over 8..88, weight 0.133, gets x15
;; v10 over 9..88, weight 0.134, gets x7
;; v11 over 10..88, weight 0.136, gets x6
;; v12 over 11..88, weight 0.137, gets x5
;; v13 over 12..88, weight 0.138, gets x4
;; v14 over 13..88, weight 0.14, gets x3
;; v15 over 14..88, weight 0.141, gets x2
;; v16 over 15..88, weight 0.143, gets x1
;; v17 over 16..88, weight 0.144, gets x19
;; v18 over 17..88, weight 0.146, gets x20
;; v19 over 18..88, weight 0.148, gets x21
;; v20 over 19..88, weight 0.149, gets x22
;; v21 over 20..88, weight 0.151, gets x23
;; v22 over 21..88, weight 0.153, gets x24
;; v23 over 22..88, weight 0.154, gets x25
;; v26 over 25..91, weight 0.0581, gets x26
;; v24 over 23..88, weight 0.156, gets x29
;; v26 over 25..91, weight 0.0581, is evicted from x26
;; v25 over 24..88, weight 0.158, gets x26
;; v26 over 25..91, weight 0.0581, is split around loops
;; v2 over 1..88, weight 0.124, is evicted from x8
;; v26 over 25..34, weight 0.163, gets x8
;; v2 over 1..88, weight 0.124, is split around the interference in x8
;; v2 over 35..88, weight 0.176, gets x8
;; v2 over 1..35, weight 0.00621, is split between its uses
;; v2 over 1..1, weight inf, gets x8
;; v26 over 34..91, weight 0.00431, is split between its uses
;; v26 over 91..91, weight inf, gets x8
