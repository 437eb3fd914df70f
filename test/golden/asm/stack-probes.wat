;; A function probes the stack only if its callee may call another, as a tail call does too.
(module
  (func $leaf (result i32) (i32.const 1))
  (func $jumps (result i32) (return_call $leaf))
  (func $shallow (result i32) (i32.add (call $leaf) (i32.const 1)))
  (func $deep (result i32) (i32.add (call $jumps) (i32.const 1))))

;;> --stage asm --func shallow --disable inlining
;;- test
;; function 2: shallow
;;     sub rsp, 8
;;     call leaf
;;     add eax, 1
;;     add rsp, 8
;;     ret

;;> --stage asm --func deep
;;+ test dword ptr \[rsp - 0x8f800\]
;; function 3: deep
;;     test dword ptr [rsp - 0x8f800], eax
;;     sub rsp, 8
;;     call jumps
;;     add eax, 1
;;     add rsp, 8
;;     ret
