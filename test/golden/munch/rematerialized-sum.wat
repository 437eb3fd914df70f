;; A sum with a constant is computed again after a call, since its operand lives on anyway.
;; Single-pass mode keeps both across the call.
(module
  (import "host" "use" (func $use (param i32)))
  (func $frame (param $p i32) (result i32) (local $q i32)
    (local.set $q (i32.add (local.get $p) (i32.const 16)))
    (call $inner (local.get $q))
    (call $inner (local.get $q))
    (local.get $p))
  (func $inner (param $p i32)
    (call $use (local.get $p))))

;;> --stage munch --target aarch64 --func frame --disable inlining
;;+ (?s)imm=16.*call.*imm=16.*call
;; function 1: frame
;; block0(v0:x0): ; frequency 1
;;     v3 = add_immediate.32 imm=16 v0                      ; tile arithmetic_immediate: v3 add
;;     call func2 v3:x0
;;     v7 = add_immediate.32 imm=16 v0
;;     call func2 v7:x0
;;     return v0:x0

;;> --stage munch --target x86_64 --func frame --disable inlining
;;+ (?s)imm=16.*call.*imm=16.*call
;; function 1: frame
;; block0(v0:rdi): ; frequency 1
;;     v3 = sum_immediate.32 imm=16 v0                      ; tile add: v3 add
;;     call func2 v3:rdi
;;     v7 = sum_immediate.32 imm=16 v0
;;     call func2 v7:rdi
;;     return v0:rax

;;> --stage munch --target x86_64 --func frame --disable inlining --munch single-pass
;;- (?s)imm=16.*imm=16
;; function 1: frame
;; block0(v0:rdi): ; frequency 1
;;     v3 = sum_immediate.32 imm=16 v0                      ; tile add: v3 add
;;     call func2 v3:rdi
;;     call func2 v3:rdi
;;     return v0:rax
