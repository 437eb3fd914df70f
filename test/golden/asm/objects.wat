;; Allocation is inline, and so is the write barrier: a leaf that stores a reference has no frame.
;; A test against a type is one comparison, and the static type spares those for null and i31.
(module
  (type $base (sub (struct (field (mut (ref null $base))))))
  (type $derived (sub $base (struct (field (mut (ref null $base))) (field i32))))
  (func $allocate (param i32) (result (ref $derived))
    (struct.new $derived (ref.null $base) (local.get 0)))
  (func $link (param (ref $base) (ref $base))
    (struct.set $base 0 (local.get 0) (local.get 1)))
  (func $cast (param (ref $base)) (result i32)
    (struct.get $derived 1 (ref.cast (ref $derived) (local.get 0)))))

;;> --stage asm --target x86_64 --func allocate
;;+ ret[\s\S]*call
;; function 0: allocate
;;     sub rsp, 8
;;     mov rcx, qword ptr [r15]
;;     mov rax, qword ptr [rcx + 8]
;;     lea rdx, [rax + 0x18]
;;     cmp rdx, qword ptr [rcx + 0x10]
;;     ja block3
;; block1:
;;     mov qword ptr [rcx + 8], rdx
;; block2:
;;     mov rcx, qword ptr [r15 + 0x48]
;;     mov qword ptr [rax], rcx
;;     mov qword ptr [rax + 8], 0
;;     mov dword ptr [rax + 0x10], edi
;;     add rsp, 8
;;     ret
;; block3:
;;     mov qword ptr [rsp], rdi
;;     mov r11, qword ptr [r15 + 0x20]
;;     mov edi, 0xe
;;     mov esi, 0x18
;;     call r11
;;     mov edi, dword ptr [rsp]
;;     jmp block2

;;> --stage asm --target aarch64 --func allocate
;;+ ret[\s\S]*blr
;; function 0: allocate
;;     stp xzr, x30, [sp, #-0x10]!
;;     mov x11, x0
;;     ldr x8, [x28]
;;     ldr x0, [x8, #8]
;;     add x9, x0, #0x18
;;     ldr x10, [x8, #0x10]
;;     cmp x9, x10
;;     b.hi block3
;; block1:
;;     str x9, [x8, #8]
;; block2:
;;     ldr x8, [x28, #0x48]
;;     stp x8, xzr, [x0]
;;     str w11, [x0, #0x10]
;;     ldp xzr, x30, [sp], #0x10
;;     ret
;; block3:
;;     str x11, [sp]
;;     ldr x15, [x28, #0x20]
;;     movz w0, #0xe
;;     movz w1, #0x18
;;     blr x15
;;     ldr x11, [sp]
;;     b block2

;;> --stage asm --target x86_64 --func link
;;- call|rsp
;; function 1: link
;;     mov rax, qword ptr [r15]
;;     mov rcx, qword ptr [rax + 0x28]
;;     mov r8, rdi
;;     sub r8, rcx
;;     mov rdx, qword ptr [rax + 0x30]
;;     cmp r8, rdx
;;     jb block3
;; block1:
;;     mov r8, rsi
;;     sub r8, qword ptr [rax + 0x38]
;;     cmp r8, qword ptr [rax + 0x40]
;;     jb block5
;; block3:
;;     mov qword ptr [rdi + 8], rsi
;;     ret
;; block5:
;;     mov r8, qword ptr [rax + 0x48]
;;     lea r9, [rdi + 8]
;;     mov qword ptr [r8], r9
;;     mov r9, qword ptr [rdi + 8]
;;     mov r10, r9
;;     sub r10, rcx
;;     xor ecx, ecx
;;     cmp r10, rdx
;;     setae cl
;;     and r9d, 1
;;     or r9d, ecx
;;     xor ecx, ecx
;;     cmp r8, qword ptr [rax + 0x50]
;;     setne cl
;;     and ecx, r9d
;;     lea rcx, [r8 + rcx*8]
;;     mov qword ptr [rax + 0x48], rcx
;;     jmp block3

;;> --stage asm --target aarch64 --func link
;;- blr|\bsp\b
;; function 1: link
;;     ldr x8, [x28]
;;     ldr x9, [x8, #0x28]
;;     sub x11, x0, x9
;;     ldr x10, [x8, #0x30]
;;     cmp x11, x10
;;     b.lo block3
;; block1:
;;     ldr x11, [x8, #0x38]
;;     sub x11, x1, x11
;;     ldr x12, [x8, #0x40]
;;     cmp x11, x12
;;     b.lo block5
;; block3:
;;     str x1, [x0, #8]
;;     ret
;; block5:
;;     ldr x11, [x8, #0x48]
;;     add x12, x0, #8
;;     str x12, [x11]
;;     ldr x12, [x0, #8]
;;     sub x9, x12, x9
;;     cmp x9, x10
;;     cset w9, hs
;;     ubfx w10, w12, #0, #1
;;     orr w9, w9, w10
;;     ldr x10, [x8, #0x50]
;;     cmp x11, x10
;;     cset w10, ne
;;     and w9, w9, w10
;;     add x9, x11, x9, lsl #3
;;     str x9, [x8, #0x48]
;;     b block3

;;> --stage asm --target x86_64 --func cast
;;- call|test
;; function 2: cast
;;     mov rax, qword ptr [rdi]
;;     mov rax, qword ptr [rax + 0x10]
;;     cmp rax, qword ptr [r15 + 0x48]
;;     jne trap0
;;     mov eax, dword ptr [rdi + 0x10]
;;     ret
;; trap0:
;;     ud2 ; cast failure

;;> --stage asm --target aarch64 --func cast
;;- blr|tbn?z|cbn?z
;; function 2: cast
;;     ldr x8, [x0]
;;     ldr x8, [x8, #0x10]
;;     ldr x9, [x28, #0x48]
;;     cmp x8, x9
;;     b.ne trap0
;;     ldr w0, [x0, #0x10]
;;     ret
;; trap0:
;;     udf #0 ; cast failure
