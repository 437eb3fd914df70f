;; A loop's variables and the two-address operations on them share registers: the loop has no move.
;; The arguments' registers are only hints, and here they can be kept.
(module
  (func $sum (param $n i32) (param $step i32) (result i32) (local $total i32)
    (loop $again
      (local.set $total (i32.mul (i32.xor (local.get $total) (local.get $n)) (local.get $step)))
      (br_if $again (local.tee $n (i32.shr_u (local.get $n) (i32.const 1)))))
    (local.get $total)))

;;> --stage asm --target x86_64 --disable inlining
;;- \bmov\b
;; function 0: sum
;;     xor eax, eax
;; block2:
;;     xor eax, edi
;;     imul eax, esi
;;     shr edi, 1
;;     jne block2
;; block3:
;;     ret

;;> --stage asm --target aarch64 --disable inlining
;;- block\d+:\n.*\bmov\b.*\n.*\bb
;; function 0: sum
;;     movz w8, #0
;;     nop
;;     nop
;;     nop
;; block2:
;;     eor w8, w8, w0
;;     mul w8, w8, w1
;;     lsr w0, w0, #1
;;     cbnz w0, block2
;; block3:
;;     mov x0, x8
;;     ret
