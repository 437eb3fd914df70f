;; An arm that counts show to be rare leaves the way, so that the usual path takes no jump. The
;; section says that each function ran 100 times, and took its `if` 10 and 50 times.
(module
  (import "host" "work" (func $work))
  (func $seldom (param $flag i32)
    (if (local.get $flag) (then (call $work)))
    (return_call $often (i32.const 1)))
  (func $often (param $flag i32)
    (if (local.get $flag) (then (call $work)))
    (return_call $seldom (i32.const 1)))
  (@custom "metadata.code.wasmunch_counts" (before code)
    "\02" "\01\02\00\01\64\03\02\5a\0a" "\02\02\00\01\64\03\02\32\32"))

;;> --stage asm --func seldom
;;+ jne block(.*\n)* +call .*\n +jmp block
;; function 1: seldom
;;     test dword ptr [rsp - 0x8f800], eax
;;     sub rsp, 8
;;     test edi, edi
;;     jne block3
;; block2:
;;     mov edi, 1
;;     add rsp, 8
;;     jmp often
;; block3:
;;     lea rax, [r15 + 0x50]
;;     mov qword ptr [r15 + 8], rax
;;     mov r11, qword ptr [r15 + 0x58]
;;     call r11
;;     jmp block2

;;> --stage asm --func often
;;+ je block
;;- jmp block
;; function 2: often
;;     test dword ptr [rsp - 0x8f800], eax
;;     sub rsp, 8
;;     test edi, edi
;;     je block2
;; block1:
;;     lea rax, [r15 + 0x50]
;;     mov qword ptr [r15 + 8], rax
;;     mov r11, qword ptr [r15 + 0x58]
;;     call r11
;; block2:
;;     mov edi, 1
;;     add rsp, 8
;;     jmp seldom
