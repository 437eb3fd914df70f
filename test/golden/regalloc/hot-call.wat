;; Values that cross a call in a loop are worth callee-saved registers, and need no slot.
(module
  (func $callee (param i32) (result i32) (local.get 0))
  (func $count (param $n i32) (result i32) (local $total i32)
    (loop $again
      (local.set $total (i32.add (local.get $total) (call $callee (local.get $n))))
      (br_if $again (local.tee $n (i32.shr_u (local.get $n) (i32.const 1)))))
    (local.get $total)))

;;> --stage asm --func count --target x86_64 --disable inlining
;;+ push rbx
;;- \[rsp(?! - )
;; function 1: count
;;     push rbx
;;     push rbp
;;     sub rsp, 8
;;     mov ebp, edi
;;     xor ebx, ebx
;; block2:
;;     mov edi, ebp
;;     call callee
;;     add ebx, eax
;;     shr ebp, 1
;;     jne block2
;; block3:
;;     mov eax, ebx
;;     add rsp, 8
;;     pop rbp
;;     pop rbx
;;     ret

;;> --stage asm --func count --target aarch64 --disable inlining
;;+ \bw19\b
;;- (ldr|str) w
;; function 1: count
;;     stp xzr, x20, [sp, #-0x20]!
;;     stp x19, x30, [sp, #0x10]
;;     mov x20, x0
;;     movz w19, #0
;; block2:
;;     mov x0, x20
;;     bl callee
;;     add w19, w19, w0
;;     lsr w20, w20, #1
;;     cbnz w20, block2
;; block3:
;;     mov x0, x19
;;     ldp x19, x30, [sp, #0x10]
;;     ldp xzr, x20, [sp], #0x20
;;     ret
