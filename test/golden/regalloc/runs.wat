;; A value that is spilled across a call is reloaded once for a run of uses, also through a branch.
(module
  (memory 1)
  (func $callee)
  (func $update (param $value f64)
    (call $callee)
    (f64.store (i32.const 8) (local.get $value))
    (if (i32.load (i32.const 0))
      (then (f64.store (i32.const 16) (local.get $value))))))

;;> --stage regalloc --func update --target x86_64 --disable inlining
;;+ reload
;;- reload[\s\S]*reload
;; function 1: update
;; block0(v0:xmm0): ; frequency 1, frame
;;     spill xmm0 -> [0] ; v0
;;     call func0
;;     reload [0] -> xmm0 ; v0
;;     vmovsd_store gs[8] v0:xmm0
;;     branch.ne cmp_immediate.32 imm=0 gs[0] -> block1, block2
;; block1(): ; frequency 0.625, frame
;;     vmovsd_store gs[16] v0:xmm0
;;     return
;; block2(): ; frequency 0.375, frame
;;     return
;; v0 over 1..5, weight 0.0287, is split between its uses
;; v0 over 2..5, weight 0.0232, gets xmm0
