;; More values cross each call than there are callee-saved registers. The second group reuses the
;; slots of the first, and x86-64 reads a slot as an operand, with no reload.
(module
  (memory 1)
  (func $callee (param i32) (result i32) (local.get 0))
  (func $twice (param $p i32) (result i32)
    (i32.load offset=0 (local.get $p))
    (i32.load offset=4 (local.get $p))
    (i32.load offset=8 (local.get $p))
    (i32.load offset=12 (local.get $p))
    (i32.load offset=16 (local.get $p))
    (i32.load offset=20 (local.get $p))
    (i32.load offset=24 (local.get $p))
    (call $callee (local.get $p))
    i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul
    local.set $p
    (i32.load offset=0 (local.get $p))
    (i32.load offset=4 (local.get $p))
    (i32.load offset=8 (local.get $p))
    (i32.load offset=12 (local.get $p))
    (i32.load offset=16 (local.get $p))
    (i32.load offset=20 (local.get $p))
    (i32.load offset=24 (local.get $p))
    (call $callee (local.get $p))
    i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul)
  ;; AArch64 has nine callee-saved registers, to the five of x86-64.
  (func $twice_with_more (param $p i32) (result i32)
    (i32.load offset=0 (local.get $p)) (i32.load offset=4 (local.get $p))
    (i32.load offset=8 (local.get $p)) (i32.load offset=12 (local.get $p))
    (i32.load offset=16 (local.get $p)) (i32.load offset=20 (local.get $p))
    (i32.load offset=24 (local.get $p)) (i32.load offset=28 (local.get $p))
    (i32.load offset=32 (local.get $p)) (i32.load offset=36 (local.get $p))
    (i32.load offset=40 (local.get $p))
    (call $callee (local.get $p))
    i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul
    local.set $p
    (i32.load offset=0 (local.get $p)) (i32.load offset=4 (local.get $p))
    (i32.load offset=8 (local.get $p)) (i32.load offset=12 (local.get $p))
    (i32.load offset=16 (local.get $p)) (i32.load offset=20 (local.get $p))
    (i32.load offset=24 (local.get $p)) (i32.load offset=28 (local.get $p))
    (i32.load offset=32 (local.get $p)) (i32.load offset=36 (local.get $p))
    (i32.load offset=40 (local.get $p))
    (call $callee (local.get $p))
    i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul i32.mul))

;;> --stage asm --func twice --target x86_64 --disable inlining
;;+ imul e\w+, dword ptr \[rsp
;;- \[rsp \+ 0x(18|2)
;; function 1: twice
;;     push rbx
;;     push rbp
;;     push r12
;;     push r13
;;     push r14
;;     sub rsp, 0x10
;;     mov ebx, dword ptr gs:[rdi]
;;     mov qword ptr [rsp], rbx
;;     mov ebp, dword ptr gs:[rdi + 4]
;;     mov qword ptr [rsp + 8], rbp
;;     mov r14d, dword ptr gs:[rdi + 8]
;;     mov r13d, dword ptr gs:[rdi + 0xc]
;;     mov r12d, dword ptr gs:[rdi + 0x10]
;;     mov ebx, dword ptr gs:[rdi + 0x14]
;;     mov ebp, dword ptr gs:[rdi + 0x18]
;;     call callee
;;     imul eax, ebp
;;     imul eax, ebx
;;     imul eax, r12d
;;     imul eax, r13d
;;     imul eax, r14d
;;     imul eax, dword ptr [rsp + 8]
;;     imul eax, dword ptr [rsp]
;;     mov ebx, dword ptr gs:[rax]
;;     mov qword ptr [rsp], rbx
;;     mov ebp, dword ptr gs:[rax + 4]
;;     mov qword ptr [rsp + 8], rbp
;;     mov r14d, dword ptr gs:[rax + 8]
;;     mov r13d, dword ptr gs:[rax + 0xc]
;;     mov r12d, dword ptr gs:[rax + 0x10]
;;     mov ebx, dword ptr gs:[rax + 0x14]
;;     mov ebp, dword ptr gs:[rax + 0x18]
;;     mov edi, eax
;;     call callee
;;     imul eax, ebp
;;     imul eax, ebx
;;     imul eax, r12d
;;     imul eax, r13d
;;     imul eax, r14d
;;     imul eax, dword ptr [rsp + 8]
;;     imul eax, dword ptr [rsp]
;;     add rsp, 0x10
;;     pop r14
;;     pop r13
;;     pop r12
;;     pop rbp
;;     pop rbx
;;     ret

;;> --stage regalloc --func twice_with_more --target aarch64 --disable inlining
;;+ spill.*\[0\](.*\n)+ +reload \[0\](.*\n)+ +spill.*\[0\]
;;+ spill.*\[8\](.*\n)+ +reload \[8\](.*\n)+ +spill.*\[8\]
;;- \[\d\d+\]
;; function 2: twice_with_more
;; block0(v0:x0): ; frequency 1, frame
;;     v2:x19 = ldr.32 uxtw base=memory v0:x0
;;     spill x19 -> [0] ; v2
;;     v3:x20 = ldr.32 uxtw offset=4 base=memory v0:x0
;;     spill x20 -> [8] ; v3
;;     v4:x21 = ldr.32 uxtw offset=8 base=memory v0:x0
;;     v5:x22 = ldr.32 uxtw offset=12 base=memory v0:x0
;;     v6:x23 = ldr.32 uxtw offset=16 base=memory v0:x0
;;     v7:x24 = ldr.32 uxtw offset=20 base=memory v0:x0
;;     v8:x25 = ldr.32 uxtw offset=24 base=memory v0:x0
;;     v9:x26 = ldr.32 uxtw offset=28 base=memory v0:x0
;;     v10:x29 = ldr.32 uxtw offset=32 base=memory v0:x0
;;     v11:x19 = ldr.32 uxtw offset=36 base=memory v0:x0
;;     v12:x20 = ldr.32 uxtw offset=40 base=memory v0:x0
;;     v14:x0 = call func0 v0:x0
;;     v15:x8 = madd.32 source3=zero v12:x20, v14:x0
;;     v16:x8 = madd.32 source3=zero v11:x19, v15:x8
;;     v17:x8 = madd.32 source3=zero v10:x29, v16:x8
;;     v18:x8 = madd.32 source3=zero v9:x26, v17:x8
;;     v19:x8 = madd.32 source3=zero v8:x25, v18:x8
;;     v20:x8 = madd.32 source3=zero v7:x24, v19:x8
;;     v21:x8 = madd.32 source3=zero v6:x23, v20:x8
;;     v22:x8 = madd.32 source3=zero v5:x22, v21:x8
;;     v23:x8 = madd.32 source3=zero v4:x21, v22:x8
;;     reload [8] -> x20 ; v3
;;     v24:x8 = madd.32 source3=zero v3:x20, v23:x8
;;     reload [0] -> x19 ; v2
;;     v25:x0 = madd.32 source3=zero v2:x19, v24:x8
;;     v26:x19 = ldr.32 uxtw base=memory v25:x0
;;     spill x19 -> [0] ; v26
;;     v27:x20 = ldr.32 uxtw offset=4 base=memory v25:x0
;;     spill x20 -> [8] ; v27
;;     v28:x21 = ldr.32 uxtw offset=8 base=memory v25:x0
;;     v29:x22 = ldr.32 uxtw offset=12 base=memory v25:x0
;;     v30:x23 = ldr.32 uxtw offset=16 base=memory v25:x0
;;     v31:x24 = ldr.32 uxtw offset=20 base=memory v25:x0
;;     v32:x25 = ldr.32 uxtw offset=24 base=memory v25:x0
;;     v33:x26 = ldr.32 uxtw offset=28 base=memory v25:x0
;;     v34:x29 = ldr.32 uxtw offset=32 base=memory v25:x0
;;     v35:x19 = ldr.32 uxtw offset=36 base=memory v25:x0
;;     v36:x20 = ldr.32 uxtw offset=40 base=memory v25:x0
;;     v38:x0 = call func0 v25:x0
;;     v39:x8 = madd.32 source3=zero v36:x20, v38:x0
;;     v40:x8 = madd.32 source3=zero v35:x19, v39:x8
;;     v41:x8 = madd.32 source3=zero v34:x29, v40:x8
;;     v42:x8 = madd.32 source3=zero v33:x26, v41:x8
;;     v43:x8 = madd.32 source3=zero v32:x25, v42:x8
;;     v44:x8 = madd.32 source3=zero v31:x24, v43:x8
;;     v45:x8 = madd.32 source3=zero v30:x23, v44:x8
;;     v46:x8 = madd.32 source3=zero v29:x22, v45:x8
;;     v47:x8 = madd.32 source3=zero v28:x21, v46:x8
;;     reload [8] -> x20 ; v27
;;     v48:x8 = madd.32 source3=zero v27:x20, v47:x8
;;     reload [0] -> x19 ; v26
;;     v49:x0 = madd.32 source3=zero v26:x19, v48:x8
;;     return v49:x0
;; v0 over 1..12, weight 0.128, gets x0
;; v2 over 1..23, weight 0.0159, gets x19
;; v3 over 2..22, weight 0.0167, gets x20
;; v4 over 3..21, weight 0.0175, gets x21
;; v5 over 4..20, weight 0.0185, gets x22
;; v6 over 5..19, weight 0.0196, gets x23
;; v7 over 6..18, weight 0.0208, gets x24
;; v8 over 7..17, weight 0.0222, gets x25
;; v9 over 8..16, weight 0.0238, gets x26
;; v10 over 9..15, weight 0.0256, gets x29
;; v2 over 1..23, weight 0.0159, is evicted from x19
;; v11 over 10..14, weight 0.0278, gets x19
;; v3 over 2..22, weight 0.0167, is evicted from x20
;; v12 over 11..13, weight 0.0303, gets x20
;; v14 over 13..13, weight 0.0242, gets x0
;; v15 over 13..14, weight 0.0317, gets x8
;; v16 over 14..15, weight 0.0317, gets x8
;; v17 over 15..16, weight 0.0317, gets x8
;; v18 over 16..17, weight 0.0317, gets x8
;; v19 over 17..18, weight 0.0317, gets x8
;; v20 over 18..19, weight 0.0317, gets x8
;; v21 over 19..20, weight 0.0317, gets x8
;; v22 over 20..21, weight 0.0317, gets x8
;; v23 over 21..22, weight 0.0317, gets x8
;; v24 over 22..23, weight 0.0317, gets x8
;; v25 over 23..35, weight 0.132, gets x0
;; v26 over 24..46, weight 0.0159, gets x19
;; v27 over 25..45, weight 0.0167, gets x20
;; v28 over 26..44, weight 0.0175, gets x21
;; v29 over 27..43, weight 0.0185, gets x22
;; v30 over 28..42, weight 0.0196, gets x23
;; v31 over 29..41, weight 0.0208, gets x24
;; v32 over 30..40, weight 0.0222, gets x25
;; v33 over 31..39, weight 0.0238, gets x26
;; v34 over 32..38, weight 0.0256, gets x29
;; v26 over 24..46, weight 0.0159, is evicted from x19
;; v35 over 33..37, weight 0.0278, gets x19
;; v27 over 25..45, weight 0.0167, is evicted from x20
;; v36 over 34..36, weight 0.0303, gets x20
;; v38 over 36..36, weight 0.0242, gets x0
;; v39 over 36..37, weight 0.0317, gets x8
;; v40 over 37..38, weight 0.0317, gets x8
;; v41 over 38..39, weight 0.0317, gets x8
;; v42 over 39..40, weight 0.0317, gets x8
;; v43 over 40..41, weight 0.0317, gets x8
;; v44 over 41..42, weight 0.0317, gets x8
;; v45 over 42..43, weight 0.0317, gets x8
;; v46 over 43..44, weight 0.0317, gets x8
;; v47 over 44..45, weight 0.0317, gets x8
;; v48 over 45..46, weight 0.0317, gets x8
;; v49 over 46..47, weight 0.0242, gets x0
;; v2 over 1..23, weight 0.0159, is split between its uses
;; v2 over 1..1, weight inf, gets x19
;; v2 over 23..23, weight inf, gets x19
;; v3 over 2..22, weight 0.0167, is split between its uses
;; v3 over 2..2, weight inf, gets x20
;; v3 over 22..22, weight inf, gets x20
;; v26 over 24..46, weight 0.0159, is split between its uses
;; v26 over 24..24, weight inf, gets x19
;; v26 over 46..46, weight inf, gets x19
;; v27 over 25..45, weight 0.0167, is split between its uses
;; v27 over 25..25, weight inf, gets x20
;; v27 over 45..45, weight inf, gets x20
