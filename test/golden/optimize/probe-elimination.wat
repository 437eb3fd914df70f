;; On AArch64 only the first store needs a load before it. The second ends before the first does, the
;; third is aligned, and the fourth is within the memory's minimum size.
(module
  (memory 1)
  (func $fill (param $p i32) (param $i i32)
    (i32.store offset=4 (local.get $p) (i32.const 1))
    (i32.store (local.get $p) (i32.const 2))
    (i32.store offset=8 (i32.shl (local.get $i) (i32.const 2)) (i32.const 3))
    (i32.store (i32.const 1001) (i32.const 4))))

;;> --stage probe-elimination --target aarch64
;;+ load32
;;- load32[\s\S]*load32
;; function 0: fill
;; probe-elimination applied at 0x29
;; probe-elimination applied at 0x33
;; probe-elimination applied at 0x3b
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v3: i32 = load32 pinned offset=4 v0
;;     store32 pinned offset=4 v0, 1
;;     store32 pinned v0, 2
;;     v8: i32 = shl v1, 2
;;     store32 pinned offset=8 v8, 3
;;     store32 pinned 1001, 4
;;     return
