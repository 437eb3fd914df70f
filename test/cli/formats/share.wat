;; The component in version-2.elf. Its two parts meet in an adapter, and one keeps a value in its
;; thread's context.
(component
  (component $inner
    (core module $divider
      (memory 1)
      (func (export "divide") (param i32 i32) (result i32)
        (i32.store (i32.const 0) (local.get 1))
        (i32.div_u (local.get 0) (i32.load (i32.const 0)))))
    (core instance $i (instantiate $divider))
    (func (export "divide") (param "a" u32) (param "b" u32) (result u32)
      (canon lift (core func $i "divide"))))
  (instance $inner (instantiate $inner))
  (core func $divide (canon lower (func $inner "divide")))
  (core func $get (canon context.get i32 0))
  (core func $set (canon context.set i32 0))
  (core module $front
    (import "" "divide" (func $divide (param i32 i32) (result i32)))
    (import "" "get" (func $get (result i32)))
    (import "" "set" (func $set (param i32)))
    (func (export "share") (param i32) (result i32)
      (call $set (i32.const 60))
      (call $divide (call $get) (local.get 0))))
  (core instance $i (instantiate $front (with "" (instance
    (export "divide" (func $divide)) (export "get" (func $get)) (export "set" (func $set))))))
  (func (export "share") (param "among" u32) (result u32) (canon lift (core func $i "share"))))
