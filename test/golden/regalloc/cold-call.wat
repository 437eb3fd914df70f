;; The loop's values stay in registers, and step aside only around the call that seldom runs. That
;; is cheaper than a callee-saved register for each.
(module
  (func $callee (param i32) (result i32) (local.get 0))
  (func $count (param $n i32) (param $step i32) (result i32) (local $total i32)
    (loop $again
      (local.set $total (i32.add (local.get $total) (local.get $step)))
      (@metadata.code.branch_hint "\00")
      (if (i32.eq (local.get $total) (local.get $n))
        (then (drop (call $callee (i32.const 1)))))
      (br_if $again (local.tee $n (i32.shr_u (local.get $n) (i32.const 1)))))
    (local.get $total)))

;;> --stage asm --func count --target x86_64 --disable inlining
;;- push
;;+ rsp.*\n.*\n.*call
;; function 1: count
;;     sub rsp, 0x18
;;     xor eax, eax
;; block2:
;;     add eax, esi
;;     cmp eax, edi
;;     je block6
;; block4:
;;     shr edi, 1
;;     jne block2
;; block5:
;;     add rsp, 0x18
;;     ret
;; block6:
;;     mov qword ptr [rsp], rsi
;;     mov qword ptr [rsp + 8], rdi
;;     mov qword ptr [rsp + 0x10], rax
;;     mov edi, 1
;;     call callee
;;     mov esi, dword ptr [rsp]
;;     mov edi, dword ptr [rsp + 8]
;;     mov eax, dword ptr [rsp + 0x10]
;;     jmp block4

;;> --stage asm --func count --target aarch64 --disable inlining
;;- \b[wx](19|2\d)\b
;; function 1: count
;;     stp xzr, x30, [sp, #-0x10]!
;;     sub sp, sp, #0x10
;;     mov x2, x1
;;     movz w1, #0
;; block2:
;;     add w1, w1, w2
;;     cmp w1, w0
;;     b.eq block6
;; block4:
;;     lsr w0, w0, #1
;;     cbnz w0, block2
;; block5:
;;     mov x0, x1
;;     add sp, sp, #0x10
;;     ldp xzr, x30, [sp], #0x10
;;     ret
;; block6:
;;     stp x2, x1, [sp]
;;     str x0, [sp, #0x10]
;;     movz w0, #0x1
;;     bl callee
;;     ldp x2, x1, [sp]
;;     ldr x0, [sp, #0x10]
;;     b block4
