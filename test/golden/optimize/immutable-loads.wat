;; The array's length is kept across the call, although the array may move. The imported constant is
;; kept across the loop, but loaded again after the call, which is cheaper than saving it.
(module
  (type $numbers (array (mut i32)))
  (import "host" "work" (func $work))
  (import "host" "step" (global $step i32))
  (func $total (param $array (ref $numbers)) (result i32) (local $sum i32)
    (local.set $sum (i32.mul (array.len (local.get $array)) (global.get $step)))
    (loop (br_if 0 (local.tee $sum (i32.shr_u (local.get $sum) (global.get $step)))))
    (call $work)
    (i32.add (array.get $numbers (local.get $array) (local.get $sum)) (global.get $step))))

;;> --stage immutable-loads
;;- immutable offset=8 [\s\S]*immutable offset=8\s
;;- loop=.*\n( .*\n)* .*load
;;+ call[\s\S]*load32 immutable
;; function 1: total
;; immutable-loads applied at 0x4b
;; immutable-loads applied at 0x59
;; frame: 16 bytes
;; b0: frequency=1
;;     v0: i64 = argument[0]
;;     v1: i64 = instance
;;     v2: i64 = frame[0]
;;     store64 v2, v0
;;     v4: i32 = load32 immutable offset=8 v0
;;     v5: i32 = load32 immutable offset=48 v1
;;     v6: i32 = mul v4, v5
;;     jump v6 -> b1
;; b2: frequency=12 loop=b1
;;     jump v9 -> b1
;; b1: frequency=13 loop=b1
;;     v8: i32 = parameter[0]
;;     v9: i32 = shr_u v8, v5
;;     branch v9 -> b2, b3
;; b3: frequency=1
;;     v13: i64 = add v1, 104
;;     store64 offset=8 v1, v13
;;     v15: i64 = load64 offset=112 v1
;;     v16 = call_address v15 roots=0
;;     v17: i64 = frame[0]
;;     v18: i64 = load64 v17
;;     v19: i32 = ge_u v9, v4
;;     trap_if[out of bounds array access] v19
;;     v22: i32 = select v19, 0, v9
;;     v23: i64 = extend_u v22
;;     v26: i64 = shl v23, 2
;;     v27: i64 = add v18, v26
;;     v28: i32 = load32 offset=16 v27
;;     v29: i32 = load32 immutable offset=48 v1
;;     v30: i32 = add v28, v29
;;     return v30
