;; The shortcuts of runtime/component/plan/shortcuts.h must change no result.

;; ---- Callees that only compute

;; Each memory starts with its own number. The caller must find its own again after each call.
(component
  (component $Callee
    (core module $Code
      (memory 1)
      (data (i32.const 0) "\01")
      (func (export "add") (param i32) (result i32) (i32.add (local.get 0) (i32.const 10)))
      (func (export "load") (param i32) (result i32) (i32.load8_u (local.get 0)))
      (func (export "divide") (param i32) (result i32) (i32.div_u (i32.const 1) (local.get 0))))
    (core instance $code (instantiate $Code))
    (func (export "add") (param "x" u32) (result u32) (canon lift (core func $code "add")))
    (func (export "add-byte") (param "x" u32) (result u8) (canon lift (core func $code "add")))
    (func (export "load") (param "x" u32) (result u32) (canon lift (core func $code "load")))
    (func (export "divide") (param "x" u32) (result u32) (canon lift (core func $code "divide"))))
  (instance $callee (instantiate $Callee))
  (core func $add (canon lower (func $callee "add")))
  (core func $add_byte (canon lower (func $callee "add-byte")))
  (core func $load (canon lower (func $callee "load")))
  (core func $divide (canon lower (func $callee "divide")))
  (core instance $lowered
    (export "add" (func $add)) (export "add-byte" (func $add_byte))
    (export "load" (func $load)) (export "divide" (func $divide)))
  (core module $Relay
    (import "" "add" (func $add (param i32) (result i32)))
    (memory 1)
    (data (i32.const 0) "\02")
    (func (export "add") (param i32) (result i32) (return_call $add (local.get 0))))
  (core instance $relay (instantiate $Relay (with "" (instance $lowered))))
  (core module $Caller
    (type $unary (func (param i32) (result i32)))
    (import "" "add" (func $add (type $unary)))
    (import "" "add-byte" (func $add_byte (type $unary)))
    (import "" "load" (func $load (type $unary)))
    (import "" "divide" (func $divide (type $unary)))
    (import "relay" "add" (func $relayed (type $unary)))
    (table funcref (elem $add $add_byte $load $divide $relayed))
    (memory 1)
    (data (i32.const 0) "\64")
    (func (export "run") (param $which i32) (param $x i32) (result i32)
      (i32.add (call_indirect (type $unary) (local.get $x) (local.get $which))
               (i32.load8_u (i32.const 0)))))
  (core instance $caller
    (instantiate $Caller (with "" (instance $lowered)) (with "relay" (instance $relay))))
  (func (export "run") (param "which" u32) (param "x" u32) (result u32)
    (canon lift (core func $caller "run"))))
(assert_return (invoke "run" (u32.const 0) (u32.const 5)) (u32.const 115))
(assert_return (invoke "run" (u32.const 1) (u32.const 250)) (u32.const 104))
(assert_return (invoke "run" (u32.const 2) (u32.const 0)) (u32.const 101))
(assert_return (invoke "run" (u32.const 4) (u32.const 5)) (u32.const 115))
(assert_trap (invoke "run" (u32.const 3) (u32.const 0)) "integer divide by zero")

;; Tail calls lead through another memory to a callee that shares the caller's.
(component
  (core module $Home
    (memory (export "memory") 1)
    (data (i32.const 0) "\01")
    (func (export "compute") (result i32) (i32.const 10)))
  (core instance $home (instantiate $Home))
  (func $compute (result u32) (canon lift (core func $home "compute")))
  (core func $lowered (canon lower (func $compute)))
  (core module $Relay
    (import "" "compute" (func $compute (result i32)))
    (memory 1)
    (data (i32.const 0) "\02")
    (func (export "relay") (result i32) (return_call $compute)))
  (core instance $relay
    (instantiate $Relay (with "" (instance (export "compute" (func $lowered))))))
  (core module $Caller
    (import "home" "memory" (memory 1))
    (import "relay" "relay" (func $relay (result i32)))
    (func (export "run") (result i32) (i32.add (call $relay) (i32.load8_u (i32.const 0)))))
  (core instance $caller
    (instantiate $Caller (with "home" (instance $home)) (with "relay" (instance $relay))))
  (func (export "run") (result u32) (canon lift (core func $caller "run"))))
(assert_return (invoke "run") (u32.const 11))
(assert_return (invoke "run") (u32.const 11)) ;; now that a lazy callee has its code

;; ---- Short callees that use their memory

;; The callee's memory starts with 1, that of the component which it calls with 10, and the caller's
;; with 100. `$long` and `$sibling` are not unpinned, so they need the base.
(component
  (component $Leaf
    (core module $Code
      (memory 1)
      (data (i32.const 0) "\0a")
      (func (export "load") (result i32) (loop) (i32.load (i32.const 0))))
    (core instance $code (instantiate $Code))
    (func (export "load") (result u32) (canon lift (core func $code "load"))))
  (component $Callee
    (import "leaf" (func $leaf (result u32)))
    (core func $leaf (canon lower (func $leaf)))
    (core module $Home
      (memory (export "memory") 1)
      (data (i32.const 0) "\01")
      (func (export "load") (result i32) (i32.load (i32.const 0))))
    (core instance $home (instantiate $Home))
    (core module $Code
      (import "home" "memory" (memory 1))
      (import "home" "load" (func $sibling (result i32)))
      (import "" "leaf" (func $leaf (result i32)))
      (table (export "table") 1 funcref)
      (elem (i32.const 0) $long)
      (func $long (result i32)
        (local $turns i32)
        (loop $again
          (i32.store (i32.const 32) (i32.add (i32.load (i32.const 32)) (i32.load (i32.const 0))))
          (i32.store (i32.const 36) (i32.mul (i32.load (i32.const 32)) (i32.load (i32.const 36))))
          (i32.store (i32.const 40) (i32.xor (i32.load (i32.const 36)) (i32.load (i32.const 40))))
          (i32.store (i32.const 44) (i32.sub (i32.load (i32.const 40)) (i32.load (i32.const 44))))
          (br_if $again (i32.eq (i32.const 1)
            (local.tee $turns (i32.add (local.get $turns) (i32.const 1))))))
        (i32.load (i32.const 0)))
      (func $construct (i32.store (i32.const 8) (call $long)))
      (func $construct_once (if (i32.eqz (i32.load (i32.const 8))) (then (call $construct))))
      (func (export "run") (param $case i32) (result i32)
        (block $trap (block $adapter (block $sibling (block $table
        (block $tail (block $rare (block $copy (block $grow (block $load
          (br_table $load $grow $copy $rare $tail $table $sibling $adapter $trap (local.get $case)))
          (return (i32.load (i32.const 0))))
          (i32.store (i32.shl (memory.grow (i32.const 1)) (i32.const 16)) (i32.const 1))
          (return (i32.load (i32.const 0x10000))))
          (memory.copy (i32.const 1000) (i32.const 0) (i32.shl (local.get $case) (i32.const 8)))
          (return (i32.load (i32.const 1000))))
          (call $construct_once)
          (return (i32.load (i32.const 8))))
          (return_call $long))
          (return (call_indirect (result i32) (i32.const 0))))
          (return (call $sibling)))
          (return (i32.add (call $leaf) (call $long))))
        (i32.load (i32.const 0x100000))))
    (core instance $code (instantiate $Code
      (with "home" (instance $home)) (with "" (instance (export "leaf" (func $leaf))))))
    (func (export "run") (param "case" u32) (result u32) (canon lift (core func $code "run"))))
  (instance $leaf (instantiate $Leaf))
  (instance $callee (instantiate $Callee (with "leaf" (func $leaf "load"))))
  (core func $run (canon lower (func $callee "run")))
  (core module $Caller
    (import "" "run" (func $run (param i32) (result i32)))
    (memory 32)
    (data (i32.const 0) "\64")
    (func (export "run") (param i32) (result i32)
      (i32.add (call $run (local.get 0)) (i32.load (i32.const 0)))))
  (core instance $caller (instantiate $Caller (with "" (instance (export "run" (func $run))))))
  (func (export "run") (param "case" u32) (result u32) (canon lift (core func $caller "run"))))
;; Compiling a function sets the base, so each that is lazy must have its code first.
(invoke "run" (u32.const 4))
(invoke "run" (u32.const 6))
(assert_return (invoke "run" (u32.const 0)) (u32.const 101)) ;; load
(assert_return (invoke "run" (u32.const 1)) (u32.const 101)) ;; grow
(assert_return (invoke "run" (u32.const 2)) (u32.const 101)) ;; copy
(assert_return (invoke "run" (u32.const 3)) (u32.const 101)) ;; rare
(assert_return (invoke "run" (u32.const 4)) (u32.const 101)) ;; tail
(assert_return (invoke "run" (u32.const 5)) (u32.const 101)) ;; table
(assert_return (invoke "run" (u32.const 6)) (u32.const 101)) ;; sibling
(assert_return (invoke "run" (u32.const 7)) (u32.const 111)) ;; adapter
(assert_trap (invoke "run" (u32.const 8)) "out of bounds memory access")

;; A module may bring the section itself, and name functions that do anything. Here those are all
;; but the first five. Each case is entered with the caller's base, and must give 1.
(component
  (component $Leaf
    (core module $Code
      (memory 1)
      (data (i32.const 0) "\0a")
      (func (export "load") (result i32) (loop) (i32.load (i32.const 0))))
    (core instance $code (instantiate $Code))
    (func (export "load") (result u32) (canon lift (core func $code "load"))))
  (component $Callee
    (import "leaf" (func $leaf (result u32)))
    (core func $leaf (canon lower (func $leaf)))
    (core module $Home
      (memory (export "memory") 1)
      (data (i32.const 0) "\01")
      (tag $oops (export "oops"))
      (func (export "throw")
        (if (i32.eq (i32.load (i32.const 0)) (i32.const 1)) (then (throw $oops)))))
    (core instance $home (instantiate $Home))
    (core module $Code
      (type $get (func (result i32)))
      (type $rest (cont $get))
      (type $box (struct (field i32)))
      (import "" "leaf" (func $leaf (result i32)))
      (import "home" "throw" (func $throw))
      (import "home" "oops" (tag $oops))
      (import "home" "memory" (memory 1))
      (memory $wide i64 1)
      (data (memory $wide) (i64.const 0) "\01")
      (tag $pause)
      (global $zero (mut i32) (i32.const 0))
      (table funcref (elem $pinned $pinned_pause $catch_again $pause))

      ;; Recursion keeps a function from being inlined.
      (func $pinned (type $get)
        (if (global.get $zero) (then (drop (call $pinned))))
        (i32.load (i32.const 0)))
      (func $pinned_light (result i32) (i32.load (i32.const 0)))
      (func $pinned_wide (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
        (if (global.get $zero)
          (then (drop (call $pinned_wide
            (local.get 9) (local.get 8) (local.get 7) (local.get 6) (local.get 5)
            (local.get 4) (local.get 3) (local.get 2) (local.get 1) (local.get 0)))))
        (i32.load (i32.sub (local.get 9) (local.get 0))))
      (func $pinned_pause (type $get) (suspend $pause) (i32.load (i32.const 0)))
      (func $pinned_caller (result i32)
        (if (global.get $zero) (then (drop (call $pinned_caller))))
        (drop (call $leave))
        (i32.mul (call $light) (i32.load (i32.const 0))))

      (func $light (result i32) (i32.load (i32.const 0)))
      (func $leave (result i32)
        (if (global.get $zero) (then (drop (call $leave))))
        (return_call $leaf))
      (func $pass (if (global.get $zero) (then (call $pass))) (call $throw))
      (func $catch_again (type $get)
        (block $caught (try_table (catch $oops $caught) (call $pass)) unreachable)
        (i32.mul (i32.load (i32.const 0)) (call $pinned)))
      (func $pause (type $get) (drop (call $leaf)) (suspend $pause) (call $pinned))
      (func $resume_twice (param $function (ref $get)) (result i32)
        (resume $rest (block $paused (result (ref $rest))
          (resume $rest (on $pause $paused) (cont.new $rest (local.get $function)))
          unreachable)))
      (func $vectors (param $count i32) (result i32) (local $at i32)
        (loop $again
          (i32.store offset=1024 (local.get $at)
            (i32.add (i32.load offset=512 (local.get $at)) (i32.const 1)))
          (br_if $again (i32.ne (local.get $count)
            (local.tee $at (i32.add (local.get $at) (i32.const 4))))))
        (i32.mul (i32.load (i32.const 1024)) (call $pinned)))
      (func (export "run") (param $case i32) (result i32)
        (block (block (block (block (block (block (block (block
        (block (block (block (block (block (block (block (block
          (br_table 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 (local.get $case)))
          (return (call $pinned_light)))
          (return (call $pinned_caller)))
          (return (call $pinned_wide
            (i32.const 7) (i32.const 1) (i32.const 2) (i32.const 3) (i32.const 4)
            (i32.const 5) (i32.const 6) (i32.const 7) (i32.const 8) (i32.const 7))))
          (return_call_indirect (type $get) (global.get $zero)))
          (return_call_ref $get (ref.cast (ref $get) (table.get (global.get $zero)))))
          (return (call $catch_again)))
          (block $caught (try_table (catch_all $caught) (throw $oops)))
          (return (call $pinned)))
          (return (resume $rest (cont.new $rest (ref.func $pinned)))))
          (return (call $resume_twice (ref.func $pinned_pause))))
          (return (call $resume_twice (ref.func $pause))))
          (return (call $vectors (i32.add (global.get $zero) (i32.const 256)))))
          (return (i32.atomic.rmw.add (i32.const 0) (global.get $zero))))
          (return (i32.mul (memory.grow (global.get $zero)) (call $pinned))))
          (return (struct.get $box 0 (struct.new $box (i32.load (i32.const 0))))))
          (return (i32.mul (i32.load $wide (i64.const 0)) (i32.load (i32.const 0)))))
        (memory.copy $wide 0 (i64.const 64) (global.get $zero) (local.get $case))
        (memory.fill (i32.const 64) (i32.load $wide (i64.const 64)) (local.get $case))
        (i32.load8_u (i32.const 64)))
      (@custom "wasmunch.shortcuts" "\00\09\07\08\09\0a\0b\0c\0d\0e\63"))
    (core instance $code (instantiate $Code
      (with "home" (instance $home)) (with "" (instance (export "leaf" (func $leaf))))))
    (func (export "run") (param "case" u32) (result u32) (canon lift (core func $code "run"))))
  (instance $leaf (instantiate $Leaf))
  (instance $callee (instantiate $Callee (with "leaf" (func $leaf "load"))))
  (core func $run (canon lower (func $callee "run")))
  (core module $Caller
    (import "" "run" (func $run (param i32) (result i32)))
    (memory 1)
    (data (i32.const 0) "\64")
    (data (i32.const 512) "\64")
    ;; Gives a bit for each case that is right.
    (func (export "run") (result i32) (local $case i32) (local $right i32)
      (loop $again
        (i32.eq (i32.add (call $run (local.get $case)) (i32.load (i32.const 0))) (i32.const 101))
        (local.set $right (i32.or (i32.shl (local.get $case)) (local.get $right)))
        (br_if $again (i32.ne (i32.const 16)
          (local.tee $case (i32.add (local.get $case) (i32.const 1))))))
      (local.get $right)))
  (core instance $caller (instantiate $Caller (with "" (instance (export "run" (func $run))))))
  (func (export "run") (result u32) (canon lift (core func $caller "run"))))
(assert_return (invoke "run") (u32.const 0xffff))
(assert_return (invoke "run") (u32.const 0xffff)) ;; now that each lazy function has its code

;; ---- The slots of a thread

;; Direct calls become loads and stores. The others reach the built-ins, and all must agree.
;; The module's second instance has the slots exchanged, and its third has plain functions.
(component
  (core func $get_0 (canon context.get i32 0))
  (core func $set_0 (canon context.set i32 0))
  (core func $get_1 (canon context.get i32 1))
  (core func $set_1 (canon context.set i32 1))
  (core module $Code
    (type $get (func (result i32)))
    (type $set (func (param i32)))
    (import "" "get" (func $get (type $get)))
    (import "" "set" (func $set (type $set)))
    (table $table (export "table") funcref (elem $get $set))
    (func $add (param i32) (call $set (i32.add (call $get) (local.get 0))))
    (func (export "get") (result i32) (return_call $get))
    (func (export "work") (param $n i32)
      (loop
        (call $add (i32.const 1))
        (call_indirect (type $set) (i32.add (call $get) (i32.const 10)) (i32.const 1))
        (call $set (i32.add (call $get) (i32.const 100)))
        (call $set (i32.add (call_indirect (type $get) (i32.const 0)) (i32.const 1000)))
        (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))
  (core module $Plain
    (global $value (mut i32) (i32.const 0))
    (func (export "get") (result i32) (global.get $value))
    (func (export "set") (param i32) (global.set $value (local.get 0))))
  (core instance $plain (instantiate $Plain))
  (core instance $first (instantiate $Code
    (with "" (instance (export "get" (func $get_0)) (export "set" (func $set_0))))))
  (core instance $second (instantiate $Code
    (with "" (instance (export "get" (func $get_1)) (export "set" (func $set_1))))))
  (core instance $third (instantiate $Code (with "" (instance $plain))))
  (core module $Caller
    (import "first" "work" (func $first_work (param i32)))
    (import "first" "get" (func $first (result i32)))
    (import "second" "work" (func $second_work (param i32)))
    (import "second" "get" (func $second (result i32)))
    (import "third" "work" (func $third_work (param i32)))
    (func (export "run") (result i32)
      (call $first_work (i32.const 2))
      (call $second_work (i32.const 3))
      (call $third_work (i32.const 4))
      (i32.add (i32.mul (call $first) (i32.const 10000)) (call $second))))
  (core instance $caller (instantiate $Caller
    (with "first" (instance $first)) (with "second" (instance $second))
    (with "third" (instance $third))))
  (func (export "run") (result u32) (canon lift (core func $caller "run"))))
(assert_return (invoke "run") (u32.const 22223333))
(assert_return (invoke "run") (u32.const 22223333)) ;; a new thread starts with zeros

;; A call clears and restores just the slots that its callee's component names.
(component
  (component $Callee
    (core func $get (canon context.get i32 1))
    (core func $set (canon context.set i32 1))
    (core module $Code
      (import "" "get" (func $get (result i32)))
      (import "" "set" (func $set (param i32)))
      (func (export "swap") (result i32) (call $get) (call $set (i32.const 1000))))
    (core instance $code (instantiate $Code
      (with "" (instance (export "get" (func $get)) (export "set" (func $set))))))
    (func (export "swap") (result u32) (canon lift (core func $code "swap"))))
  (instance $callee (instantiate $Callee))
  (core func $swap (canon lower (func $callee "swap")))
  (core func $get (canon context.get i32 1))
  (core func $set (canon context.set i32 1))
  (core module $Caller
    (import "" "swap" (func $swap (result i32)))
    (import "" "get" (func $get (result i32)))
    (import "" "set" (func $set (param i32)))
    (func (export "run") (result i32) (call $set (i32.const 5)) (i32.add (call $swap) (call $get))))
  (core instance $caller (instantiate $Caller (with "" (instance
    (export "swap" (func $swap)) (export "get" (func $get)) (export "set" (func $set))))))
  (func (export "run") (result u32) (canon lift (core func $caller "run"))))
(assert_return (invoke "run") (u32.const 5))

;; A module cannot reach the slots by bringing the section itself.
(module (func (export "get") (result i32) (i32.const 7)))
(register "guest")
(assert_unlinkable
  (module
    (import "guest" "get" (func (result i32)))
    (@custom "wasmunch.shortcuts" "\01\00\00"))
  "incompatible import")
(assert_unlinkable
  (module
    (import "spectest" "print_i32" (func (param i32)))
    (@custom "wasmunch.shortcuts" "\01\00\01"))
  "incompatible import")

;; One that names no import, or no slot, is ignored like any broken custom section.
(module
  (import "guest" "get" (func $get (result i32)))
  (func (export "run") (result i32) (call $get))
  (@custom "wasmunch.shortcuts" "\01\00\02"))
(assert_return (invoke "run") (i32.const 7))
(module
  (func $get (result i32) (i32.const 8))
  (func (export "run") (result i32) (call $get))
  (@custom "wasmunch.shortcuts" "\01\00\00"))
(assert_return (invoke "run") (i32.const 8))
