"""--invoke for a component: names, and values in WAVE."""

import os
import unittest

from component_texts import ALLOCATOR, NESTED, OPTIONS, echo
from harness import ProgramTest

POINT = '(record (field "x" s8) (field "ok" (option u8)))'
SHAPE = '(variant (case "dot") (case "err" string) (case "HTTP-2" u8))'
STYLE = '(flags "bold" "none" "wide")'

# A type, its definitions, and a list of it as typed and as printed.
VALUES: list[tuple[str, list[str], str, str | None]] = [
    ("bool", [], "true, false,", "true, false"),
    ("s8", [], "-128, 127, -0", "-128, 127, 0"),
    ("u8", [], "0, 255", None),
    ("s16", [], "-32768, 32767", None),
    ("u16", [], "65535", None),
    ("s32", [], "-2147483648, 2147483647", None),
    ("u32", [], "4294967295", None),
    ("s64", [], "-9223372036854775808, 9223372036854775807", None),
    ("u64", [], "18446744073709551615", None),
    ("f32", [], "0.1, -0, 16777217, 1e-7, nan, -inf", "0.1, -0, 16777216, 0.0000001, nan, -inf"),
    ("f64", [], "6.022E+23, 0.30000000000000004, inf",
     "602200000000000000000000, 0.30000000000000004, inf"),
    ("(tuple s8 s16 f32)", [], "(-1, -2, 1.5,)", "(-1, -2, 1.5)"),
    ("char", [], r"""'a', '"', '\'', '\u{e9}', '☃', '\u{1F600}', '\u{0}'""",
     r"""'a', '\"', '\'', 'é', '☃', '😀', '\u{0}'"""),
    ("string", [], r'"", "a\t\r\n\\\"é"', None),
    ("string", [], r'"\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{2028}\u{e0041}"', None),
    ("string", [], '"""\n    a "b"\r\n      \\u{63}\n    \n    """, """\n"""',
     r'"a \"b\"\n  c\n", ""'),
    ("(list u8)", [], "[], // none\n [1 , 2]", "[], [1, 2]"),
    ("(list s16 2)", [], "[1, -1]", None),
    ("(map string u8)", [], r'{}, {:}, {"a": 1, "": 2, "\u{61}": 3}', '{}, {}, {"a": 3, "": 2}'),
    ("(map bool (map char s8))", [], "{true: {'a': -1, 'b': 2}, false: {}}", None),
    ("$t0", [POINT], "{ok: 2, %x: 1}, {x: -1, ok: none,}", "{x: 1, ok: some(2)}, {x: -1}"),
    ("$t0", ['(record (field "a" (option u8)))'], "{:}", None),
    ("$t0", [SHAPE], 'dot, %dot, %err("a"), HTTP-2 (3)', 'dot, dot, %err("a"), HTTP-2(3)'),
    ("$t0", ['(enum "up" "nan")'], "up, %nan", None),
    ("$t0", [STYLE], "{}, {wide, none,}", "{}, {none, wide}"),
    ("(option u8)", [], "none, some(1), 2", "none, some(1), some(2)"),
    ("(option (option u8))", [], "some(none), some(3)", "some(none), some(some(3))"),
    ("(result)", [], "ok, err", None),
    ("(result u8 (error string))", [], '1, err("no")', 'ok(1), err("no")'),
    ("error-context", [], '"why"', None),
]

# A type, its definitions, an item with a bar before its fault, and part of the message.
FAULTS: list[tuple[str, list[str], str, str]] = [
    ("bool", [], "|1", "expected true or false, found '1'"),
    ("u8", [], "|256", "u8 goes from 0 to 255"),
    ("u8", [], "|-1", "out of range"),
    ("s8", [], "|-129", "s8 goes from -128 to 127"),
    ("u64", [], "|18446744073709551616", "out of range"),
    ("u8", [], "|0x10", "decimal integer"),
    ("u8", [], "|1.0", "decimal integer"),
    ("u8", [], "|01", "decimal integer"),
    ("u8", [], "1 |2", "expected ',' or ']'"),
    ("f32", [], "|1.", "expected an f32"),
    ("char", [], "|'ab'", "exactly one character"),
    ("char", [], "|''", "exactly one character"),
    ("string", [], "|abc", "a string in double quotes"),
    ("string", [], '|"abc', "not closed"),
    ("string", [], r'"a|\x41"', "unknown escape"),
    ("string", [], r'"|\u{d800}"', "no Unicode scalar value"),
    ("string", [], r'"|\u{10000000000000041}"', "no Unicode scalar value"),
    ("string", [], '|"""a"""', "must end its line"),
    ("(list u8 2)", [], "|[1]", "length 2, not 1"),
    ("(tuple u8 u8)", [], "|(1)", "length 2, not 1"),
    ("(tuple u8 u8)", [], "(1, 2, |3)", "only 2 values"),
    ("$t0", [POINT], "{ok: 1|}", "the field 'x' is missing"),
    ("$t0", [POINT], "{x: 1, |x: 2}", "given twice"),
    ("$t0", [POINT], "{|y: 1}", "expected a field (x, %ok), found 'y'"),
    ("$t0", [SHAPE], '|err("a")', "write the case as %err"),
    ("$t0", [SHAPE], "dot|(1)", "no payload"),
    ("$t0", [SHAPE], "HTTP-2|,", "a payload in ( )"),
    ("$t0", [STYLE], "{bold, |bold}", "given twice"),
    ("(option (option u8))", [], "|1", "some or none"),
    ("(result)", [], "|1", "ok or err"),
    ("(stream u8)", [], "|1", "a list in [ ]"),
    ("(future)", [], "|1", "expected ()"),
    ("(own $t0)", ["(resource (rep i32))"], "|1", "a resource is needed here, and WAVE cannot"),
    ("(list u8)", [], "[|" + "[" * 100000, "decimal integer"),
]

NAMES = f"""(component
  (core module $m {ALLOCATOR}
    (func (export "one") (result i32) i32.const 1) (func (export "two") (result i32) i32.const 2)
    (func (export "nothing"))
    (func (export "first") (param i32 i32 i32) (result i32) local.get 1))
  (core instance $i (instantiate $m))
  (func $one (result u8) (canon lift (core func $i "one")))
  (func $two (result u8) (canon lift (core func $i "two")))
  (instance $old (export "get" (func $one)) (export "only" (func $one)))
  (instance $new (export "get" (func $two)) (export "top" (func $two)))
  (export "a:b/old@1.2.3" (instance $old))
  (export "a:b/new" (instance $new))
  (export "top" (func $one))
  (func (export "nothing") (canon lift (core func $i "nothing")))
  (func (export "first") (param "a" u8) (param "b" (option u8)) (result bool)
    (canon lift (core func $i "first") {OPTIONS})))"""

# It yields once, and returns from its callback.
ASYNC = """(component
  (core func $return (canon task.return (result u32)))
  (core module $m (import "" "return" (func $return (param i32)))
    (global $kept (mut i32) (i32.const 0))
    (func (export "start") (param i32) (result i32) (global.set $kept (local.get 0)) i32.const 1)
    (func (export "callback") (param i32 i32 i32) (result i32)
      (call $return (i32.add (global.get $kept) (i32.const 1))) i32.const 0))
  (core instance $i (instantiate $m (with "" (instance (export "return" (func $return))))))
  (func (export "next") async (param "n" u32) (result u32)
    (canon lift (core func $i "start") async (callback (core func $i "callback")))))"""

HANDLES = """(component
  (type $own (resource (rep i32))) (export $thing "thing" (type $own)) (type $bytes (stream u8))
  (core func $make (canon resource.new $own)) (core func $open (canon stream.new $bytes))
  (core module $m
    (import "" "make" (func $make (param i32) (result i32))) (import "" "open" (func (result i64)))
    (func (export "make") (result i32) (call $make (i32.const 7)))
    (func (export "open") (result i32) (i32.wrap_i64 (call 1))))
  (core instance $i (instantiate $m
    (with "" (instance (export "make" (func $make)) (export "open" (func $open))))))
  (func (export "[constructor]thing") (result (own $thing)) (canon lift (core func $i "make")))
  (func (export "open") (result $bytes) (canon lift (core func $i "open"))))"""

# Each function reads its argument to the end, two items at a time.
READERS = """(component
  (type $numbers (stream u32)) (type $ticks (stream)) (type $later (future u32))
  (core module $heap (memory (export "memory") 1)) (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (core func $numbers (canon stream.read $numbers (memory $memory)))
  (core func $ticks (canon stream.read $ticks))
  (core func $later (canon future.read $later (memory $memory)))
  (core module $m (import "" "memory" (memory 1))
    (import "" "numbers" (func $numbers (param i32 i32 i32) (result i32)))
    (import "" "ticks" (func $ticks (param i32 i32 i32) (result i32)))
    (import "" "later" (func $later (param i32 i32) (result i32)))
    (func (export "sum") (param i32) (result i32) (local $sum i32) (local $status i32)
      (loop $again (i64.store (i32.const 0) (i64.const 0))
        (local.set $status (call $numbers (local.get 0) (i32.const 0) (i32.const 2)))
        (local.set $sum (i32.add (local.get $sum)
          (i32.add (i32.load (i32.const 0)) (i32.load (i32.const 4)))))
        (br_if $again (i32.eqz (i32.and (local.get $status) (i32.const 15)))))
      local.get $sum)
    (func (export "count") (param i32) (result i32) (local $count i32) (local $status i32)
      (loop $again (local.set $status (call $ticks (local.get 0) (i32.const 0) (i32.const 2)))
        (local.set $count
          (i32.add (local.get $count) (i32.shr_u (local.get $status) (i32.const 4))))
        (br_if $again (i32.eqz (i32.and (local.get $status) (i32.const 15)))))
      local.get $count)
    (func (export "await") (param i32) (result i32)
      (drop (call $later (local.get 0) (i32.const 0))) (i32.load (i32.const 0))))
  (core instance $i (instantiate $m (with "" (instance (export "memory" (memory $memory))
    (export "numbers" (func $numbers)) (export "ticks" (func $ticks))
    (export "later" (func $later))))))
  (func (export "sum") async (param "a" $numbers) (result u32) (canon lift (core func $i "sum")))
  (func (export "count") async (param "a" $ticks) (result u32) (canon lift (core func $i "count")))
  (func (export "await") async (param "a" $later) (result u32)
    (canon lift (core func $i "await"))))"""


class Values(ProgramTest):
    def echo(self, items):
        return self.output("--invoke", f"echo([{items}])", "a.wat").encode("latin-1").decode()

    def test_each_type_goes_in_and_comes_out(self):
        for element, definitions, typed, printed in VALUES:
            with self.subTest(element, typed=typed):
                self.write("a.wat", echo(element, *definitions))
                self.assertEqual(self.echo(typed), f"[{printed or typed}]\n")
                if printed:
                    self.assertEqual(self.echo(printed), f"[{printed}]\n")

    def test_a_fault_is_shown_at_its_place(self):
        for element, definitions, item, phrase in FAULTS:
            with self.subTest(element, item=item[:30]):
                self.write("a.wat", echo(element, *definitions))
                call = f"echo([{item}])"
                lines = self.refused(["--invoke", call.replace("|", ""), "a.wat"], 2,
                                     phrase).splitlines()
                self.assertEqual(lines[2], " " * (2 + call.index("|")) + "^")
                self.assertIn("The function is echo(items: list<", lines[3])

    def test_a_fault_on_a_later_line_or_in_the_encoding(self):
        self.write("a.wat", echo("string"))
        self.refused(["--invoke", 'echo(["""\n  a\n b\n  """])', "a.wat"], 2,
                     "indented less", "\n   b\n  ^\n")
        for wrong in [b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xe2\x82", b"\x80"]:
            self.refused(["--invoke", os.fsdecode(b'echo(["\x1b' + wrong + b'"])'), "a.wat"], 2,
                         "not UTF-8", 'echo(["??')

    def test_fields_that_are_left_out_are_limited(self):
        fields = " ".join(f'(field "f{index}" (option u8))' for index in range(1000))
        self.write("a.wat", echo("$t0", f"(record {fields})"))
        self.refused(["--invoke", f"echo([{'{:},' * 2000}])", "a.wat"], 2, "at most 1000000 fields")

    def test_a_stream_is_a_list_and_a_future_its_value(self):
        self.write("a.wat", READERS)
        for call, result in [("sum([1, 20, 300])", 321), ("sum([])", 0), ("await(7)", 7),
                             ("count([(), (), ()])", 3)]:
            self.assertEqual(self.output("--invoke", call, "a.wat"), f"{result}\n")

    def test_streams_and_futures_need_not_be_read(self):
        self.write("a.wat", echo("(tuple (stream string) (future (stream u8)))"))
        self.assertEqual(self.echo('(["a"], [1])'), "[(<stream>, <future>)]\n")

    def test_handles_are_only_named(self):
        self.write("a.wat", HANDLES)
        self.assertEqual(self.output("--invoke", "[constructor]thing()", "a.wat"), "<resource>\n")
        self.assertEqual(self.output("--invoke", "open()", "a.wat"), "<stream>\n")


class Calls(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("a.wat", NAMES)

    def test_each_spelling_of_a_name(self):
        for name, result in [("only", 1), ("top", 1), ("%top", 1), ("new.top", 2), ("old.get", 1),
                             ("a:b/new#get", 2), ("a:b/old.get", 1), ("a:b/old@1.2.3#get", 1),
                             ("a:b/old.get@1.2.3", 1)]:
            self.assertEqual(self.output("--invoke", f" {name} ( ) ", "a.wat"), f"{result}\n", name)
        for name in ["a:b/old@1.2.4#get", "b/old.get", ".top", "old.top", ""]:
            self.refused(["--invoke", f"{name}()", "a.wat"], 1, "no function named")

    def test_a_wrong_name_gets_the_right_ones(self):
        self.refused(["--invoke", "frist()", "a.wat"], 1, "Did you mean first?",
                     "  first(a: u8, b: option<u8>) -> bool\n", "  a:b/old@1.2.3#only() -> u8\n")
        errors = self.refused(["--invoke", "get()", "a.wat"], 1, "several functions named get",
                              "a:b/old@1.2.3#get()", "a:b/new#get()")
        self.assertNotIn("only", errors)

    def test_a_component_that_is_no_command_lists_its_functions(self):
        self.refused(["a.wat", "--invoke", "top()"], 1, "no command", "  nothing()\n",
                     "Put --invoke before the file")

    def test_a_long_list_and_a_huge_type_are_cut(self):
        doubled = "".join(f"(type $t{depth + 1} (tuple $t{depth} $t{depth}))"
                          for depth in range(12))
        exports = "".join(f'(export "f{index}" (func $f))' for index in range(25))
        self.write("a.wat", f"""(component (type $t0 u8) {doubled}
            (import "f" (func $f (param "a" $t12))) {exports})""")
        self.assertLess(len(self.refused(["a.wat"], 1, "...", "and 5 more")), 10000)

    def test_the_count_of_arguments(self):
        self.assertEqual(self.output("--invoke", "nothing()", "a.wat"), "()\n")
        self.assertEqual(self.output("--invoke", "first(1)", "a.wat"), "false\n")
        self.assertEqual(self.output("--invoke", "first(1, 2,)", "a.wat"), "true\n")
        for call, phrase in [("first()", "the argument 'a' is missing"), ("top(", "expected ')'"),
                             ("top(1)", "only 0 arguments"), ("top", "expected arguments in ( )"),
                             ("top() 1", "expected nothing more")]:
            self.refused(["--invoke", call, "a.wat"], 2, phrase)

    def test_an_async_function(self):
        self.assertEqual(self.output("--invoke", "next(41)", self.write("a.wat", ASYNC)), "42\n")

    def test_a_function_of_an_inner_component(self):
        self.assertEqual(self.output("--invoke", "share(4)", self.write("a.wat", NESTED)), "16\n")


if __name__ == "__main__":
    unittest.main()
