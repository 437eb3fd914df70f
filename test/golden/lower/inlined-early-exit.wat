;; In a loop, the test and the short way of a heavy callee are inlined, and the other way calls it.
(module
  (import "host" "grow" (func $grow (param i32)))
  (memory 1)
  (func $reserve (param $list i32) (result i32)
    (block $has_room
      (br_if $has_room (i32.load (local.get $list)))
      (call $grow (local.get $list))
      (call $grow (i32.load offset=4 (local.get $list)))
      (call $grow (i32.load offset=8 (local.get $list)))
      (call $grow (i32.load offset=12 (local.get $list))))
    (i32.load offset=16 (local.get $list)))
  (func $caller (param $list i32)
    (loop (br_if 0 (local.tee $list (call $reserve (local.get $list))))))
  (func $other (drop (call $reserve (i32.const 0)))))

;;> --stage inlining --func caller
;;+ offset=16
;;+ call\[1\]
;;- offset=12
;; function 2: caller
;; inlining applied at 0x65
;; b0: frequency=1
;;     v0: i32 = argument[0]
;;     jump v0 -> b1
;; b5: frequency=12 loop=b1
;;     jump v11 -> b1
;; b1: frequency=13 loop=b1
;;     v3: i32 = parameter[0]
;;     v4: i32 = load32 pinned v3
;;     branch v4 -> b2, b3
;; b2: frequency=9.15 loop=b1
;;     v6: i32 = load32 pinned offset=16 v3
;;     jump v6 -> b4
;; b3: frequency=3.85 loop=b1
;;     v8 = call[1] v3
;;     v9: i32 = result[0] v8
;;     jump v9 -> b4
;; b4: frequency=13 loop=b1
;;     v11: i32 = parameter[0]
;;     branch v11 -> b5, b6
;; b6: frequency=1
;;     return
