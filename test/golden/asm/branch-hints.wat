;; A branch hint decides which arm follows the test, and which goes after the return.
(module
  (memory 1)
  (func $likely (param i32 i32)
    (local.get 0)
    (@metadata.code.branch_hint "\01") if (i32.store8 (local.get 1) (local.get 0))
    else (i32.store16 (local.get 1) (local.get 1)) end)
  (func $unlikely (param i32 i32)
    (local.get 0)
    (@metadata.code.branch_hint "\00") if (i32.store8 (local.get 1) (local.get 0))
    else (i32.store16 (local.get 1) (local.get 1)) end))

;;> --stage asm --target x86_64 --func likely
;;+ byte ptr[\s\S]*ret[\s\S]*word ptr
;; function 0: likely
;;     test edi, edi
;;     je block2
;; block1:
;;     mov byte ptr gs:[rsi], dil
;;     ret
;; block2:
;;     mov word ptr gs:[rsi], si
;;     ret

;;> --stage asm --target aarch64 --func likely
;;+ strb[\s\S]*ret[\s\S]*strh
;; function 0: likely
;;     cbz w0, block2
;; block1:
;;     strb w0, [x27, w1, uxtw]
;;     ret
;; block2:
;;     ldrh wzr, [x27, w1, uxtw]
;;     strh w1, [x27, w1, uxtw]
;;     ret

;;> --stage asm --target x86_64 --func unlikely
;;+ word ptr[\s\S]*ret[\s\S]*byte ptr
;; function 1: unlikely
;;     test edi, edi
;;     jne block2
;; block1:
;;     mov word ptr gs:[rsi], si
;;     ret
;; block2:
;;     mov byte ptr gs:[rsi], dil
;;     ret

;;> --stage asm --target aarch64 --func unlikely
;;+ strh[\s\S]*ret[\s\S]*strb
;; function 1: unlikely
;;     cbnz w0, block2
;; block1:
;;     ldrh wzr, [x27, w1, uxtw]
;;     strh w1, [x27, w1, uxtw]
;;     ret
;; block2:
;;     strb w0, [x27, w1, uxtw]
;;     ret
