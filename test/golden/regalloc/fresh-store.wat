;; A slot that may have just been stored is read by a move, not as an operand of the product.
(module
  (func $callee (import "host" "callee") (result i32))
  (func $scaled (param $factor i32) (param $other i32) (result i32)
    (i32.mul (if (result i32) (local.get $other) (then (call $callee)) (else (i32.const 3)))
             (local.get $factor))))

;;> --stage asm --func scaled --target x86_64 --disable tail-duplication
;;+ mov \w+, dword ptr \[rsp.*\n +imul \w+, \w+\n
;; function 1: scaled
;;     test dword ptr [rsp - 0x8f800], eax
;;     sub rsp, 8
;;     mov qword ptr [rsp], rdi
;;     test esi, esi
;;     je block3
;; block1:
;;     lea rax, [r15 + 0x50]
;;     mov qword ptr [r15 + 8], rax
;;     mov r11, qword ptr [r15 + 0x58]
;;     call r11
;; block2:
;;     mov ecx, dword ptr [rsp]
;;     imul eax, ecx
;;     add rsp, 8
;;     ret
;; block3:
;;     mov eax, 3
;;     mov ecx, dword ptr [rsp]
;;     imul eax, ecx
;;     add rsp, 8
;;     ret
