;; A constant that is built outside a loop is built again after a call, never stored.
(module
  (func $callee (param i32) (result i32) (local.get 0))
  (func $scale (param $n i64) (result i64)
    (loop $again
      (local.set $n (i64.mul (local.get $n) (i64.const 0x123456789abcdef)))
      (@metadata.code.branch_hint "\00")
      (if (i64.eqz (local.get $n))
        (then (drop (call $callee (i32.const 1)))))
      (br_if $again (i64.gt_s (local.get $n) (i64.const 0))))
    (local.get $n)))

;;> --stage regalloc --func scale --target x86_64 --disable inlining
;;+ remat #0x123456789abcdef
;; function 1: scale
;; block0(v0:rdi): ; frequency 1, frame
;;     remat #0x123456789abcdef -> rax ; v17
;;     jump v0 -> block2
;; block1(): ; frequency 12, frame
;;     jump v5 -> block2
;; block2(v3:rdi): ; frequency 13, frame
;;     v5:rdi = imul.64 v3:rdi, v17:rax
;;     branch.e cmp_immediate.64 imm=0 v5:rdi -> block6, block3
;; block3(): ; frequency 13, frame
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     branch.g cmp_immediate.64 imm=0 v5:rdi -> block1, block5
;; block5(): ; frequency 1, frame
;;     move rdi -> rax ; v5
;;     return v5:rax
;; block6(): ; frequency 0.0127, cold, frame
;;     spill rdi -> [0] ; v5
;;     remat #0x1 -> rdi
;;     call func0 #0x1:rdi
;;     remat #0x123456789abcdef -> rax ; v17
;;     reload [0] -> rdi ; v5
;;     jump -> block4
;; v0+ over 1..16, weight 0.439, is split around the interference in rdi
;; v0+ over 1..16, weight 0.465, gets rdi
;; v5+ over 14..16, weight 0, is spilled
;; v17 over 1..16, weight 0.026, is split around the interference in rax
;; v17 over 2..16, weight 0.0283, gets rax
;; v17 over 1..16, weight 0, is spilled

;;> --stage regalloc --func scale --target aarch64 --disable inlining
;;+ remat #0x123456789abcdef
;; function 1: scale
;; block0(v0:x0): ; frequency 1, frame
;;     remat #0x123456789abcdef -> x1 ; v17
;;     jump v0 -> block2
;; block1(): ; frequency 12, frame
;;     jump v5 -> block2
;; block2(v3:x0): ; frequency 13, frame
;;     v5:x0 = madd.64 source3=zero v3:x0, v17:x1
;;     cbz.64 v5:x0 -> block6, block3
;; block3(): ; frequency 13, frame
;;     jump -> block4
;; block4(): ; frequency 13, frame
;;     cmp_immediate.64 imm=0 v5:x0
;;     b_cond gt -> block1, block5
;; block5(): ; frequency 1, frame
;;     return v5:x0
;; block6(): ; frequency 0.0127, cold, frame
;;     spill x0 -> [0] ; v5
;;     remat #0x1 -> x0
;;     call func0 #0x1:x0
;;     remat #0x123456789abcdef -> x1 ; v17
;;     reload [0] -> x0 ; v5
;;     jump -> block4
;; v0+ over 1..17, weight 0.546, is split around the interference in x0
;; v0+ over 1..17, weight 0.578, gets x0
;; v5+ over 15..17, weight 0, is spilled
;; v17 over 1..17, weight 0.0505, is split around the interference in x1
;; v17 over 2..17, weight 0.0547, gets x1
;; v17 over 1..17, weight 0, is spilled
