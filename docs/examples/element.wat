;; Reads one element of an array. docs/tour.md follows this function through the compiler.
(module
  (memory 1)
  (func $element (export "element") (param $array i32) (param $index i32) (result i32)
    (i32.load (i32.add (local.get $array) (i32.shl (local.get $index) (i32.const 2))))))
