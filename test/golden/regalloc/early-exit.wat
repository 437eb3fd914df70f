;; A function that tests its arguments and returns early touches no stack on that path, though the
;; other path keeps them across calls.
(module
  (func $callee (param i32) (result i32) (local.get 0))
  (func $guarded (param $a i32) (param $b i32) (result i32)
    (if (i32.lt_s (local.get $a) (local.get $b))
      (then (return (i32.sub (local.get $b) (local.get $a)))))
    (drop (call $callee (local.get $a)))
    (drop (call $callee (local.get $b)))
    (i32.xor (call $callee (local.get $a)) (local.get $b))))

;;> --stage asm --func guarded --target x86_64 --disable inlining
;;+ guarded\n +cmp .*\n +j
;;+ block\d+:\n(.*(mov|sub) e.*\n)+ +ret
;; function 1: guarded
;;     cmp edi, esi
;;     jge block2
;; block1:
;;     sub esi, edi
;;     mov eax, esi
;;     ret
;; block2:
;;     push rbx
;;     sub rsp, 0x10
;;     mov ebx, edi
;;     mov qword ptr [rsp], rsi
;;     mov edi, ebx
;;     call callee
;;     mov edi, dword ptr [rsp]
;;     call callee
;;     mov edi, ebx
;;     call callee
;;     xor eax, dword ptr [rsp]
;;     add rsp, 0x10
;;     pop rbx
;;     ret

;;> --stage asm --func guarded --target aarch64 --disable inlining
;;+ guarded\n +cmp .*\n +b\.
;;+ sub w0, w1, w0\n +ret
;; function 1: guarded
;;     cmp w0, w1
;;     b.ge block2
;; block1:
;;     sub w0, w1, w0
;;     ret
;; block2:
;;     stp x19, x30, [sp, #-0x10]!
;;     sub sp, sp, #0x10
;;     mov x19, x0
;;     str x1, [sp]
;;     mov x0, x19
;;     bl callee
;;     ldr x0, [sp]
;;     bl callee
;;     mov x0, x19
;;     bl callee
;;     ldr x1, [sp]
;;     eor w0, w0, w1
;;     add sp, sp, #0x10
;;     ldp x19, x30, [sp], #0x10
;;     ret
