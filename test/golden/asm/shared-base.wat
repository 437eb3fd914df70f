;; On AArch64 the fields of one structure share the sum of their pointer and the base of memory, on
;; both sides of a branch.
(module
  (memory 1)
  (func $pick (param $p i32) (result i32)
    (if (i32.load8_u offset=1 (local.get $p))
      (then (return (i32.load offset=8 (local.get $p)))))
    (i32.store offset=12 (local.get $p) (i32.const 0))
    (i32.load offset=16 (local.get $p))))

;;> --stage asm --target aarch64
;;+ uxtw
;;- (?s)uxtw.*uxtw
;; function 0: pick
;;     add x16, x27, w0, uxtw
;;     ldrb w8, [x16, #1]
;;     cbz w8, block2
;; block1:
;;     ldr w0, [x16, #8]
;;     ret
;; block2:
;;     ldr wzr, [x16, #0xc]
;;     str wzr, [x16, #0xc]
;;     ldr w0, [x16, #0x10]
;;     ret
