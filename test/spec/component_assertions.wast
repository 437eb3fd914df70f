;; Scripts of components. An assertion that is marked is false or cannot be run, and must be
;; reported. Each other one is true.

(component definition $values
  (core module $m
    (memory (export "memory") 1)
    (global $next (mut i32) (i32.const 64))
    (func (export "realloc") (param i32 i32 i32 i32) (result i32)
      (global.get $next)
      (global.set $next (i32.add (global.get $next) (i32.const 256))))
    (func (export "nothing"))
    (func (export "trap") unreachable)
    (func (export "i32") (param i32) (result i32) (local.get 0))
    (func (export "i64") (param i64) (result i64) (local.get 0))
    (func (export "f32") (param f32) (result f32) (local.get 0))
    (func (export "pair") (param i32 i32) (result i32)
      (i32.store (i32.const 0) (local.get 0))
      (i32.store (i32.const 4) (local.get 1))
      (i32.const 0)))
  (core instance $i (instantiate $m))
  (alias core export $i "memory" (core memory $memory))
  (alias core export $i "realloc" (core func $realloc))
  (alias core export $i "i32" (core func $i32))
  (alias core export $i "pair" (core func $pair))
  (type $flags' (flags "a" "b" "c"))
  (export $flags "flags-type" (type $flags'))
  (type $enum' (enum "a" "b"))
  (export $enum "enum-type" (type $enum'))
  (type $record' (record (field "x" u32) (field "y" s32)))
  (export $record "record-type" (type $record'))
  (type $variant' (variant (case "a") (case "b" u32) (case "c" u32)))
  (export $variant "variant-type" (type $variant'))
  (func (export "nothing") (canon lift (core func $i "nothing")))
  (func (export "trap") (canon lift (core func $i "trap")))
  (func (export "bool") (param "v" bool) (result bool) (canon lift (core func $i32)))
  (func (export "s8") (param "v" s8) (result s8) (canon lift (core func $i32)))
  (func (export "u64") (param "v" u64) (result u64) (canon lift (core func $i "i64")))
  (func (export "f32") (param "v" f32) (result f32) (canon lift (core func $i "f32")))
  (func (export "char") (param "v" char) (result char) (canon lift (core func $i32)))
  (func (export "flags") (param "v" $flags) (result $flags) (canon lift (core func $i32)))
  (func (export "enum") (param "v" $enum) (result $enum) (canon lift (core func $i32)))
  (func (export "record") (param "v" $record) (result $record)
    (canon lift (core func $pair) (memory $memory)))
  (func (export "variant") (param "v" $variant) (result $variant)
    (canon lift (core func $pair) (memory $memory)))
  (func (export "option") (param "v" (option u32)) (result (option u32))
    (canon lift (core func $pair) (memory $memory)))
  (func (export "result") (param "v" (result u32)) (result (result u32))
    (canon lift (core func $pair) (memory $memory)))
  (func (export "fixed") (param "v" (list u32 2)) (result (list u32 2))
    (canon lift (core func $pair) (memory $memory)))
  (func (export "string") (param "v" string) (result string)
    (canon lift (core func $pair) (memory $memory) (realloc $realloc)))
  (func (export "numbers") (param "v" (list s16)) (result (list s16))
    (canon lift (core func $pair) (memory $memory) (realloc $realloc)))
  (func (export "map") (param "v" (map string u8)) (result (map string u8))
    (canon lift (core func $pair) (memory $memory) (realloc $realloc))))

(component instance $first $values)
(component instance $second $values)

;; Values

(assert_return (invoke "nothing"))
(assert_return (invoke "nothing") (u8.const 0)) ;; fails: got no result
(assert_return (invoke "bool" (bool.const true)) (bool.const true))
(assert_return (invoke "bool" (bool.const true))) ;; fails: expected no result, got (bool.const true)
(assert_return (invoke "bool" (bool.const false)) (bool.const true)) ;; fails: got (bool.const false)
(assert_return (invoke "s8" (s8.const -2)) (either (s8.const 1) (s8.const -2)))
(assert_return (invoke "s8" (s8.const -2)) (s8.const 2)) ;; fails: got (s8.const -2)
(assert_return (invoke "s8" (s8.const 1)) (u8.const 1)) ;; fails: expected s8.const
(assert_return (invoke "u64" (u64.const 0x100000000)) (u64.const 0x100000000))
(assert_return (invoke "u64" (u64.const 0x100000000)) (u64.const 0)) ;; fails: got (u64.const 4294967296)
(assert_return (invoke "f32" (f32.const nan)) (f32.const nan:canonical))
(assert_return (invoke "f32" (f32.const 1)) (f32.const nan:arithmetic)) ;; fails: got (f32.const 0x1p+0)
(assert_return (invoke "f32" (f32.const -0)) (f32.const 0)) ;; fails: got (f32.const -0x0p+0)
(assert_return (invoke "char" (char.const "\u{1f370}")) (char.const "\f0\9f\8d\b0"))
(assert_return (invoke "char" (char.const "\u{1f370}")) (char.const "p")) ;; fails: 1f370
(assert_return (invoke "flags" (flags.const "c" "a")) (flags.const "a" "c"))
(assert_return (invoke "flags" (flags.const "c" "a")) (flags.const "a")) ;; fails: got (flags.const "a" "c")
(assert_return (invoke "enum" (enum.const "b")) (enum.const "b"))
(assert_return (invoke "enum" (enum.const "b")) (enum.const "a")) ;; fails: got (enum.const "b")
(assert_return (invoke "record" (record.const (field "x" u32.const 1) (field "y" (s32.const -1))))
  (record.const (field "x" (u32.const 1)) (field "y" s32.const -1)))
(assert_return ;; fails: got (record.const (field "x" (u32.const 1)) (field "y" (s32.const 2)))
  (invoke "record" (record.const (field "x" u32.const 1) (field "y" s32.const 2)))
  (record.const (field "x" u32.const 1) (field "y" s32.const 3)))
(assert_return (invoke "variant" (variant.const "a")) (variant.const "a"))
(assert_return ;; fails: got (variant.const "b" (u32.const 1))
  (invoke "variant" (variant.const "b" (u32.const 1))) (variant.const "c" (u32.const 1)))
(assert_return (invoke "option" (option.some (u32.const 1))) (option.some (u32.const 1)))
(assert_return (invoke "option" (option.none)) (option.some (u32.const 0))) ;; fails: got (option.none)
(assert_return (invoke "result" (result.err)) (result.err))
(assert_return ;; fails: got (result.ok (u32.const 1))
  (invoke "result" (result.ok (u32.const 1))) (result.ok (u32.const 2)))
(assert_return (invoke "fixed" (list.const (u32.const 1) (u32.const 2)))
  (list.const (u32.const 1) (u32.const 2)))
(assert_return (invoke "string" (str.const "")) (str.const ""))
(assert_return (invoke "string" (str.const "ab")) (str.const "a")) ;; fails: got (str.const "ab")
(assert_return (invoke "numbers" (list.const)) (list.const))
(assert_return (invoke "numbers" (list.const (s16.const -1) (s16.const 2)))
  (list.const (s16.const -1) (s16.const 2)))
(assert_return ;; fails: got (list.const (s16.const -1) (s16.const 2))
  (invoke "numbers" (list.const (s16.const -1) (s16.const 2))) (list.const (s16.const -1)))
(assert_return (invoke "map" (list.const (tuple.const (str.const "k") (u8.const 1))))
  (list.const (tuple.const (str.const "k") (u8.const 1))))
(assert_return ;; fails: got (list.const (tuple.const (str.const "k") (u8.const 1)))
  (invoke "map" (list.const (tuple.const (str.const "k") (u8.const 1))))
  (list.const (tuple.const (str.const "k") (u8.const 2))))

;; Calls that cannot be made

(invoke "missing") ;; fails: no function is exported as "missing"
(invoke "nothing\00") ;; fails: no function is exported
(invoke "bool") ;; fails: takes 1 arguments, not 0
(invoke "s8" (i32.const 1)) ;; fails: expected s8.const
(invoke "s8" (s8.const 256)) ;; fails: constant out of range
(invoke "char" (char.const "ab")) ;; fails: one character
(invoke "char" (char.const "")) ;; fails: one character
(invoke "enum" (enum.const "c")) ;; fails: the type has no member "c"
(invoke "record" (record.const (field "y" s32.const 1))) ;; fails: expected the field "x"
(get "nothing") ;; fails: expected the instance of a module
(register "values") ;; fails: expected the instance of a module
(module instance $wrong $values) ;; fails: the definition is no module

;; Traps stop one instance, and not the others.

(assert_trap (invoke $first "nothing") "unreachable") ;; fails: got no result
(assert_trap (invoke $first "trap") "wasm trap: wasm `unreachable` instruction executed")
(assert_return (invoke $first "nothing")) ;; fails: got a trap
(assert_return (invoke $second "nothing"))
(assert_trap (invoke $second "trap") "wasm trap: unaligned pointer") ;; fails: got a trap: unreachable

(component definition $handles
  (type $r (resource (rep i32)))
  (core func $drop (canon resource.drop $r))
  (core module $m
    (import "" "drop" (func $drop (param i32)))
    (func (export "f") (call $drop (i32.const 12))))
  (core instance $i (instantiate $m (with "" (instance (export "drop" (func $drop))))))
  (func (export "f") (canon lift (core func $i "f"))))
(component instance $handles)
(assert_trap (invoke "f") "unknown handle index 12")
(component instance $handles)
(assert_trap (invoke "f") "unknown handle index 1") ;; fails: got a trap: unknown handle index 12

;; Whole components

(assert_trap
  (component (core module $m (func $f unreachable) (start $f)) (core instance (instantiate $m)))
  "unreachable")
(assert_trap (component) "unreachable") ;; fails: got a component with no fault
(assert_unlinkable (component (import "f" (func))) "")
(assert_unlinkable (component) "") ;; fails: got a component with no fault
(assert_invalid (component (type (list 5))) "")
(assert_invalid (component (core module (func (result i32)))) "")
(assert_invalid (component (type u8)) "") ;; fails: got a component with no fault
(assert_invalid (component quote "(type") "") ;; fails: got a malformed component
(assert_malformed (component quote "(type u7)") "")
(assert_malformed (component binary "\00asm\0d\00\01\00\ff") "")
(assert_malformed (component binary "\00asm\0d\00\01\00") "") ;; fails: got a component with no fault
(assert_malformed (component quote "(type (list 5))") "") ;; fails: got an invalid component
(component
  (type u8)
  (type (list 5))) ;; fails: got an invalid component
(invoke "nothing") ;; fails: cannot run

;; Modules beside them

(module (func (export "id") (param i32) (result i32) (local.get 0)))
(assert_return (invoke "id" (i32.const 1)) (i32.const 1))
(assert_return (invoke "id" (i32.const 1)) (u32.const 1)) ;; fails: got (i32.const 1
(invoke "id" (u32.const 1)) ;; fails: cannot pass the value of a component
