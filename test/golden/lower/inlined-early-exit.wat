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
    (loop (br_if 0 (local.tee $list (call $reserve (local.get $list)))))))

;;> --stage inlining --func caller
;;+ offset=16
;;+ call\[1\]
;;- offset=12
