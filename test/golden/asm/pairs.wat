;; AArch64 saves and restores registers in pairs, and pairs its accesses to the instance.
(module
  (global $low (export "low") (mut i64) (i64.const 0))
  (global $high (export "high") (mut i64) (i64.const 0))
  (func $keep (param $a i64) (param $b i64)
    (call $keep (local.get $b) (local.get $a))
    (global.set $low (local.get $a))
    (global.set $high (local.get $b))))

;;> --stage asm --target aarch64 --disable inlining
;;+ stp.*\]!
;;+ ldp.*\], #
;;+ stp.*\[x28
;; function 0: keep
;;     sub x16, sp, #0x90, lsl #12
;;     ldr xzr, [x16]
;;     stp xzr, x20, [sp, #-0x20]!
;;     stp x19, x30, [sp, #0x10]
;;     mov x19, x0
;;     mov x20, x1
;;     mov x0, x20
;;     mov x1, x19
;;     bl keep
;;     stp x19, x20, [x28, #0x30]
;;     ldp x19, x30, [sp, #0x10]
;;     ldp xzr, x20, [sp], #0x20
;;     ret
