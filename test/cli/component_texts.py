"""Components in the text format, for the tests that need no toolchain."""

ALLOCATOR = """
  (memory (export "memory") 20)
  (global $next (mut i32) (i32.const 16))
  (func (export "realloc") (param i32 i32 i32 i32) (result i32)
    global.get $next
    (global.set $next
      (i32.and (i32.add (i32.add (global.get $next) (local.get 3)) (i32.const 7)) (i32.const -8))))
"""
OPTIONS = '(memory (core memory $i "memory")) (realloc (core func $i "realloc"))'

# Its outer part calls the inner one through an adapter.
NESTED = """(component
  (core module $spare (func))
  (component $inner
    (core module $divider (@name "divider") (memory 1)
      (func $divide (export "divide") (param i32 i32) (result i32)
        (i32.store (i32.const 0) (local.get 1))
        (i32.div_u (local.get 0) (i32.load (i32.const 0))))
      (func $spin (export "spin") (param i32)
        (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))
    (core instance $i (instantiate $divider))
    (func (export "divide") (param "a" u32) (param "b" u32) (result u32)
      (canon lift (core func $i "divide")))
    (func (export "spin") (param "turns" u32) (canon lift (core func $i "spin"))))
  (instance $inner (instantiate $inner))
  (core func $divide (canon lower (func $inner "divide")))
  (core module $front (@name "front")
    (import "" "divide" (func $divide (param i32 i32) (result i32)))
    (func $share (export "share") (param i32) (result i32)
      (i32.add (call $divide (i32.const 60) (local.get 0)) (i32.const 1))))
  (core instance $i (instantiate $front (with "" (instance (export "divide" (func $divide))))))
  (func (export "share") (param "among" u32) (result u32) (canon lift (core func $i "share")))
  (export "spin" (func $inner "spin")))
"""


def echo(element: str, *definitions: str) -> str:
    """Its function `echo` gives back a list of that type. Definitions are exported, as $t0..."""
    types = "".join(f'(type $d{index} {text}) (export $t{index} "t{index}" (type $d{index}))\n'
                    for index, text in enumerate(definitions))
    return f"""(component {types}
      (core module $m {ALLOCATOR}
        (func (export "echo") (param i32 i32) (result i32)
          (i32.store (i32.const 0) (local.get 0)) (i32.store (i32.const 4) (local.get 1))
          i32.const 0))
      (core instance $i (instantiate $m))
      (func (export "echo") (param "items" (list {element})) (result (list {element}))
        (canon lift (core func $i "echo") {OPTIONS})))"""


def runner(version: str, body: str, fields: str = "") -> str:
    """Definitions that export wasi:cli/run. The body gives 0 for ok, and 1 for err."""
    name = version.replace(".", "_")
    return f"""
      (core module $m{name} {fields} (func (export "run") (result i32) {body}))
      (core instance $i{name} (instantiate $m{name}))
      (func $f{name} {"async" if version.startswith("0.3") else ""} (result (result))
        (canon lift (core func $i{name} "run")))
      (instance $r{name} (export "run" (func $f{name})))
      (export "wasi:cli/run@{version}" (instance $r{name}))"""


def command(body: str, fields: str = "", version: str = "0.2.0") -> str:
    return f"(component {runner(version, body, fields)})"
