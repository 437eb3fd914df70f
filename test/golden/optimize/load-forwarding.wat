;; A load takes what an earlier access found or left there, until a call or a store that may overlap.
(module
  (import "host" "call" (func $call))
  (memory 1)
  (global $stack (mut i32) (i32.const 1024))
  (func $forwarded (param $p i32) (param $x i32) (result i32)
    (i32.store offset=8 (i32.add (local.get $p) (i32.const 4)) (local.get $x))
    (i32.store (local.get $p) (global.get $stack))
    (i32.add (i32.load8_u (i32.add (local.get $p) (i32.const 12))) (global.get $stack)))
  (func $forgotten (param $p i32) (param $q i32) (result i32)
    (i32.store (local.get $p) (global.get $stack))
    (i32.store (local.get $q) (i32.const 0))
    (i32.load16_u (local.get $p))
    (call $call)
    (i32.add (global.get $stack))))

;;> --stage load-forwarding
;;- load8
;;- (load32[\s\S]*){2}function 2
;;+ load16[\s\S]*call[\s\S]*load32
;; function 1: forwarded
;; load-forwarding applied at 0x51
;; load-forwarding applied at 0x54
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v4: i32 = add v0, 4
;;     store32 pinned offset=8 v4, v1
;;     v6: i32 = load32 offset=64 v2
;;     store32 pinned v0, v6
;;     v11: i32 = and v1, 255
;;     v12: i32 = add v11, v6
;;     return v12
;;
;; function 2: forgotten
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v1: i32 = argument[1]
;;     v2: i64 = instance
;;     v3: i32 = load32 offset=64 v2
;;     store32 pinned v0, v3
;;     store32 pinned v1, 0
;;     v7: i32 = load16 pinned v0
;;     v9: i64 = add v2, 104
;;     store64 offset=8 v2, v9
;;     v11: i64 = load64 offset=112 v2
;;     v12 = call_address v11
;;     v13: i32 = load32 offset=64 v2
;;     v14: i32 = add v7, v13
;;     return v14
