;; Calls of the imports that a component's plan has bound to context.get and context.set.
(module
  (import "" "get" (func $get (result i32)))
  (import "" "set" (func $set (param i32)))
  (func $push (call $set (i32.sub (call $get) (i32.const 16))))
  (@custom "wasmunch.shortcuts" "\02\00\01\01\01"))

;;> --stage ssa
;;+ global.get\[thread slot 1\]
;;- call
;; function 2: push
;; b0:
;;     v0: i32 = global.get[thread slot 1]
;;     v3: i32 = add v0, -16
;;     global.set[thread slot 1] v3
;;     return

;;> --stage lower
;;+ load64(.*\n)* *store64
;;- call
;; function 2: push
;; b0: frequency=1
;;     v0: i64 = instance
;;     v1: i64 = load64 immutable v0
;;     v2: i64 = load64 offset=120 v1
;;     v3: i32 = wrap v2
;;     v5: i32 = add v3, -16
;;     v6: i64 = extend_u v5
;;     store64 offset=120 v1, v6
;;     return
