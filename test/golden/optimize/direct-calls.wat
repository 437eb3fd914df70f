;; A constant index into a table that never changes gives a direct call.
(module
  (type $unary (func (param i32) (result i32)))
  (table funcref (elem $first $caller))
  (func $first (type $unary) (local.get 0))
  (func $caller (type $unary) (call_indirect (type $unary) (local.get 0) (i32.const 0))))

;;> --stage direct-calls
;;+ call\[0\]
;;- call_address
;; function 0: first
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     return v0
;;
;; function 1: caller
;; direct-calls applied at 0x36
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     v3 = call[0] v0
;;     v4: i32 = result[0] v3
;;     return v4
