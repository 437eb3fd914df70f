;; Each store to a slot goes where it runs least. The values are floats, since no register keeps one
;; across a call.
(module
  (memory 1)
  (func $callee)

  ;; The value leaves its register in the loop, but never changes: one store before the loop.
  (func $at_definition (result f64) (local $kept f64)
    (local.set $kept (f64.load (i32.const 0)))
    (loop $again
      (f64.store (i32.const 8) (local.get $kept))
      (f64.store (i32.const 24) (local.get $kept))
      (if (i32.load (i32.const 16)) (then (call $callee)))
      (br_if $again (i32.load (i32.const 20))))
    (local.get $kept))

  ;; The same with a call that seldom runs: the store goes beside it.
  (func $where_it_leaves (result f64) (local $kept f64)
    (local.set $kept (f64.load (i32.const 0)))
    (loop $again
      (f64.store (i32.const 8) (local.get $kept))
      (f64.store (i32.const 24) (local.get $kept))
      (@metadata.code.branch_hint "\00")
      (if (i32.load (i32.const 16)) (then (call $callee)))
      (br_if $again (i32.load (i32.const 20))))
    (local.get $kept))

  ;; A loop's parameter that seldom changes: its two sources are stored, and it never is.
  (func $on_entering (result f64) (local $kept f64)
    (local.set $kept (f64.load (i32.const 0)))
    (loop $again
      (f64.store (i32.const 8) (local.get $kept))
      (f64.store (i32.const 24) (local.get $kept))
      (if (i32.load (i32.const 16)) (then (call $callee)))
      (@metadata.code.branch_hint "\00")
      (if (i32.load (i32.const 32)) (then (local.set $kept (f64.load (i32.const 40)))))
      (br_if $again (i32.load (i32.const 20))))
    (local.get $kept)))

;;> --stage regalloc --func at_definition --target x86_64 --disable inlining
;;+ ^block0.*\n( .*\n)* +spill
;;- ^block[1-9].*\n( .*\n)* +spill
;; function 1: at_definition
;; block0(): ; frequency 1, frame
;;     v2:xmm0 = vmovsd gs[0]
;;     spill xmm0 -> [0] ; v2
;;     jump -> block2
;; block1(): ; frequency 12, frame
;;     jump -> block2
;; block2(): ; frequency 13, frame
;;     vmovsd_store gs[8] v2:xmm0
;;     vmovsd_store gs[24] v2:xmm0
;;     branch.ne cmp_immediate.32 imm=0 gs[16] -> block3, block6
;; block3(): ; frequency 7, frame
;;     call func0
;;     reload [0] -> xmm0 ; v2
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     branch.ne cmp_immediate.32 imm=0 gs[20] -> block1, block5
;; block5(): ; frequency 1, frame
;;     return v2:xmm0
;; block6(): ; frequency 6, frame
;;     jump -> block4
;; v2 over 1..17, weight 0.257, is split around the interference in xmm0
;; v2 over 1..17, weight 0.272, gets xmm0
;; v2 over 9..11, weight 0, is spilled

;;> --stage regalloc --func where_it_leaves --target x86_64 --disable inlining
;;+ cold.*\n +spill.*\n +call
;;- spill(.*\n)+.*spill\b
;; function 2: where_it_leaves
;; block0(): ; frequency 1, frame
;;     v2:xmm0 = vmovsd gs[0]
;;     jump -> block2
;; block1(): ; frequency 12, frame
;;     jump -> block2
;; block2(): ; frequency 13, frame
;;     vmovsd_store gs[8] v2:xmm0
;;     vmovsd_store gs[24] v2:xmm0
;;     branch.ne cmp_immediate.32 imm=0 gs[16] -> block6, block3
;; block3(): ; frequency 13, frame
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     branch.ne cmp_immediate.32 imm=0 gs[20] -> block1, block5
;; block5(): ; frequency 1, frame
;;     return v2:xmm0
;; block6(): ; frequency 0.0211, cold, frame
;;     spill xmm0 -> [0] ; v2
;;     call func0
;;     reload [0] -> xmm0 ; v2
;;     jump -> block4
;; v2 over 1..17, weight 0.257, is split around the interference in xmm0
;; v2 over 1..17, weight 0.272, gets xmm0
;; v2 over 15..17, weight 0, is spilled

;;> --stage regalloc --func on_entering --target x86_64 --disable inlining
;;+ ^block0.*\n( .*\n)* +spill
;;+ cold.*\n( .*\n)* +spill
;;- frequency ([2-9]|\d\d).*\n( .*\n)* +spill
;; function 3: on_entering
;; block0(): ; frequency 1, frame
;;     v2:xmm0 = vmovsd gs[0]
;;     spill xmm0 -> [0] ; v2
;;     jump v2 -> block2
;; block1(): ; frequency 12, frame
;;     jump v22 -> block2
;; block2(v4:xmm0): ; frequency 13, frame
;;     vmovsd_store gs[8] v4:xmm0
;;     vmovsd_store gs[24] v4:xmm0
;;     branch.ne cmp_immediate.32 imm=0 gs[16] -> block3, block8
;; block3(): ; frequency 7, frame
;;     call func0
;;     reload [0] -> xmm0 ; v4
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     branch.ne cmp_immediate.32 imm=0 gs[32] -> block9, block5
;; block5(): ; frequency 13, frame
;;     jump v4 -> block6
;; block6(v22:xmm0): ; frequency 13, frame
;;     branch.ne cmp_immediate.32 imm=0 gs[20] -> block1, block7
;; block7(): ; frequency 1, frame
;;     return v22:xmm0
;; block8(): ; frequency 6, frame
;;     jump -> block4
;; block9(): ; frequency 0.0211, cold, frame
;;     v19:xmm0 = vmovsd gs[40]
;;     spill xmm0 -> [0] ; v19
;;     jump v19 -> block6
;; v2+ over 1..24, weight 0.228, is split around the interference in xmm0
;; v2+ over 1..24, weight 0.24, gets xmm0
;; v4+ over 9..11, weight 0, is spilled

;;> --stage regalloc --func at_definition --target aarch64 --disable inlining
;;+ ^block0.*\n( .*\n)* +spill
;;- ^block[1-9].*\n( .*\n)* +spill
;; function 1: at_definition
;; block0(): ; frequency 1, frame
;;     v2:v0 = ldr.64 base=memory
;;     spill v0 -> [0] ; v2
;;     jump -> block2
;; block1(): ; frequency 12, frame
;;     jump -> block2
;; block2(): ; frequency 13, frame
;;     str.64 offset=8 base=memory v2:v0
;;     str.64 offset=24 base=memory v2:v0
;;     v9:x8 = ldr.32 offset=16 base=memory
;;     cbnz.32 v9:x8 -> block3, block6
;; block3(): ; frequency 7, frame
;;     call func0
;;     reload [0] -> v0 ; v2
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     v15:x8 = ldr.32 offset=20 base=memory
;;     cbnz.32 v15:x8 -> block1, block5
;; block5(): ; frequency 1, frame
;;     return v2:v0
;; block6(): ; frequency 6, frame
;;     jump -> block4
;; v9 over 8..9, weight 0.413, gets x8
;; v15 over 14..15, weight 0.413, gets x8
;; v2 over 1..19, weight 0.243, is split around the interference in v0
;; v2 over 1..19, weight 0.257, gets v0
;; v2 over 10..12, weight 0, is spilled

;;> --stage regalloc --func where_it_leaves --target aarch64 --disable inlining
;;+ cold.*\n +spill.*\n +call
;;- spill(.*\n)+.*spill\b
;; function 2: where_it_leaves
;; block0(): ; frequency 1, frame
;;     v2:v0 = ldr.64 base=memory
;;     jump -> block2
;; block1(): ; frequency 12, frame
;;     jump -> block2
;; block2(): ; frequency 13, frame
;;     str.64 offset=8 base=memory v2:v0
;;     str.64 offset=24 base=memory v2:v0
;;     v9:x8 = ldr.32 offset=16 base=memory
;;     cbnz.32 v9:x8 -> block6, block3
;; block3(): ; frequency 13, frame
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     v15:x8 = ldr.32 offset=20 base=memory
;;     cbnz.32 v15:x8 -> block1, block5
;; block5(): ; frequency 1, frame
;;     return v2:v0
;; block6(): ; frequency 0.0211, cold, frame
;;     spill v0 -> [0] ; v2
;;     call func0
;;     reload [0] -> v0 ; v2
;;     jump -> block4
;; v9 over 8..9, weight 0.413, gets x8
;; v15 over 13..14, weight 0.413, gets x8
;; v2 over 1..19, weight 0.243, is split around the interference in v0
;; v2 over 1..19, weight 0.257, gets v0
;; v2 over 17..19, weight 0, is spilled

;;> --stage regalloc --func on_entering --target aarch64 --disable inlining
;;+ ^block0.*\n( .*\n)* +spill
;;+ cold.*\n( .*\n)* +spill
;;- frequency ([2-9]|\d\d).*\n( .*\n)* +spill
;; function 3: on_entering
;; block0(): ; frequency 1, frame
;;     v2:v0 = ldr.64 base=memory
;;     spill v0 -> [0] ; v2
;;     jump v2 -> block2
;; block1(): ; frequency 12, frame
;;     jump v22 -> block2
;; block2(v4:v0): ; frequency 13, frame
;;     str.64 offset=8 base=memory v4:v0
;;     str.64 offset=24 base=memory v4:v0
;;     v10:x8 = ldr.32 offset=16 base=memory
;;     cbnz.32 v10:x8 -> block3, block8
;; block3(): ; frequency 7, frame
;;     call func0
;;     reload [0] -> v0 ; v4
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     v16:x8 = ldr.32 offset=32 base=memory
;;     cbnz.32 v16:x8 -> block9, block5
;; block5(): ; frequency 13, frame
;;     jump v4 -> block6
;; block6(v22:v0): ; frequency 13, frame
;;     v24:x8 = ldr.32 offset=20 base=memory
;;     cbnz.32 v24:x8 -> block1, block7
;; block7(): ; frequency 1, frame
;;     return v22:v0
;; block8(): ; frequency 6, frame
;;     jump -> block4
;; block9(): ; frequency 0.0211, cold, frame
;;     v19:v0 = ldr.64 offset=40 base=memory
;;     spill v0 -> [0] ; v19
;;     jump v19 -> block6
;; v10 over 8..9, weight 0.413, gets x8
;; v16 over 14..15, weight 0.413, gets x8
;; v24 over 19..20, weight 0.413, gets x8
;; v2+ over 1..27, weight 0.212, is split around the interference in v0
;; v2+ over 1..27, weight 0.222, gets v0
;; v4+ over 10..12, weight 0, is spilled
