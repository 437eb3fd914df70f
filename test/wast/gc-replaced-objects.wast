;; Objects that do not escape, and so are never allocated, answer type tests as real ones do.
(module
  (type $base (sub (struct (field i32))))
  (type $derived (sub $base (struct (field i32))))
  (type $pair (array i32))

  (func (export "struct") (result i32 i32 i32 i32 i32 i32) (local $object anyref)
    (local.set $object (struct.new $base (i32.const 1)))
    (ref.test (ref $base) (local.get $object))
    (ref.test (ref null $derived) (local.get $object))
    (ref.test (ref struct) (local.get $object))
    (ref.test (ref eq) (local.get $object))
    (ref.test (ref array) (local.get $object))
    (ref.test nullref (local.get $object)))

  (func (export "external struct") (result i32 i32 i32 i32) (local $object externref)
    (local.set $object (extern.convert_any (struct.new $derived (i32.const 7))))
    (ref.test (ref extern) (local.get $object))
    (ref.test nullexternref (local.get $object))
    (ref.is_null (local.get $object))
    (struct.get $base 0
      (ref.cast (ref $base) (any.convert_extern (ref.cast (ref extern) (local.get $object))))))

  (func (export "external array") (result i32) (local $object externref)
    (local.set $object (extern.convert_any (array.new_fixed $pair 2 (i32.const 3) (i32.const 4))))
    (array.len (ref.cast (ref $pair) (any.convert_extern
      (block (result (ref extern))
        (br_on_cast 0 externref (ref extern) (local.get $object))
        (return (i32.const -1)))))))

  (func (export "external struct as nothing")
    (drop (ref.cast nullexternref (extern.convert_any (struct.new_default $base))))))

(assert_return (invoke "struct")
  (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 1) (i32.const 0) (i32.const 0))
(assert_return (invoke "external struct") (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 7))
(assert_return (invoke "external array") (i32.const 2))
(assert_trap (invoke "external struct as nothing") "cast failure")
