;; A constant that is needed on both sides of a call is built again, and takes no slot.
(module
  (func $mix (param $x i64) (result i64)
    (i64.xor (call $mix (i64.xor (local.get $x) (i64.const 0x1234567890)))
             (i64.const 0x1234567890))))

;;> --stage asm --target aarch64 --disable inlining
;;+ (?s)#0x7890.*\bbl\b.*#0x7890
;;- \b(str|x19)\b
;; function 0: mix
;;     sub x16, sp, #0x90, lsl #12
;;     ldr xzr, [x16]
;;     stp xzr, x30, [sp, #-0x10]!
;;     movz x8, #0x7890
;;     movk x8, #0x3456, lsl #16
;;     movk x8, #0x12, lsl #32
;;     eor x0, x0, x8
;;     bl mix
;;     movz x8, #0x7890
;;     movk x8, #0x3456, lsl #16
;;     movk x8, #0x12, lsl #32
;;     eor x0, x0, x8
;;     ldp xzr, x30, [sp], #0x10
;;     ret

;;> --stage asm --target x86_64 --disable inlining
;;- \[rsp(?! - )|rbx
;; function 0: mix
;;     test dword ptr [rsp - 0x8f800], eax
;;     sub rsp, 8
;;     xor rdi, qword ptr [data+5]
;;     call mix
;;     xor rax, qword ptr [data+5]
;;     add rsp, 8
;;     ret
;; data:
;;     .byte 0f 1f 44 00 00 90 78 56 34 12 00 00 00
