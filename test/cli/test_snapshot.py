"""`wasmunch snapshot`. Each snapshot runs here, and in Node where NODE names a new one."""

import os
import unittest

from harness import ProgramTest

RUN_IN_NODE = """
const module = new WebAssembly.Module(require("fs").readFileSync("out.wasm"));
console.log(String(new WebAssembly.Instance(module).exports.check()));
"""

# A failed expectation traps, and the backtrace says where.
EXPECT = "(func $expect (param i32) (if (i32.eqz (local.get 0)) (then unreachable)))"


def module(fields: str, initialize: str, *expectations: str, result: str = "(i32.const 1)") -> str:
    checks = "\n".join(f"(call $expect {expectation})" for expectation in expectations)
    return f"""(module {fields} {EXPECT}
        (func (export "wizer-initialize") {initialize})
        (func (export "check") (result i32) {checks} {result}))"""


def equal(expression: str, value: int, kind: str = "i32") -> str:
    return f"({kind}.eq {expression} ({kind}.const {value}))"


def repeat(count: int, body: str) -> str:
    """Needs a local $i."""
    return f"""(local.set $i (i32.const 0))
        (loop $again {body}
            (br_if $again (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1)))
                                    (i32.const {count}))))"""


class SnapshotTest(ProgramTest):
    def keeps(self, text: str, expected: int = 1, *options: str, in_node: bool = True) -> bytes:
        self.output("snapshot", *options, self.write("in.wat", text), "-o", "out.wasm")
        self.assertEqual(self.output("--invoke", "check", *options, "out.wasm"), f"{expected}\n")
        if in_node and "NODE" in os.environ:
            result = self.execute([os.environ["NODE"], "-e", RUN_IN_NODE])
            self.assertEqual(result.stdout, f"{expected}\n")
        return (self.folder / "out.wasm").read_bytes()

    def refuses(self, text: str, status: int, phrase: str, *options: str) -> None:
        self.write("out.wasm", "earlier")
        self.refused(["snapshot", *options, self.write("in.wat", text), "-o", "out.wasm"],
                     status, phrase)
        self.assertEqual((self.folder / "out.wasm").read_text(), "earlier")

    def test_what_has_run_does_not_run_again(self) -> None:
        step = "(global.set $n (i32.add (i32.mul (global.get $n) (i32.const 10)) (i32.const {})))"
        snapshot = self.keeps(module(
            f"""(global $n (mut i32) (i32.const 0)) (memory 1) (data (i32.const 0) "ab")
                (table 2 funcref) (elem (i32.const 1) $start)
                (func $start {step.format(1)}) (start $start)
                (func (export "_initialize") {step.format(2)})""",
            step.format(3), result="(global.get $n)"), 123)
        self.assertNotIn(b"initialize", snapshot)
        self.output("validate", "--features", "mvp", "out.wasm")

    def test_the_initializer_may_have_any_name(self) -> None:
        text = module("(global (mut i32) (i32.const 0))", "(global.set 0 (i32.const 7))",
                      result="(global.get 0)")
        self.keeps(text.replace("wizer-", "wizer."), 7)
        self.write("in.wat", text.replace("wizer-initialize", "warm"))
        self.output("snapshot", "--init", "warm", "in.wat", "-o", "out.wasm")
        self.assertEqual(self.output("--invoke", "check", "out.wasm"), "7\n")
        self.refuses(text, 1, "no function named cold", "--init", "cold")
        self.refuses(text, 1, "has parameters or results", "--init", "check")
        self.refused(["snapshot", "in.wat"], 2, "snapshot needs -o OUT")
        self.refused(["snapshot", "in.wat", "-o", "in.wat"], 2, "would replace the input")

    def test_numbers_and_memories(self) -> None:
        self.keeps(module(
            """(memory $a 1) (memory $b i64 1 9) (memory $c 1 1 shared)
               (data (memory $a) (i32.const 8) "erased") (data $kept "kept") (data $gone "gone")
               (global $f (mut f32) (f32.const 0)) (global $l (mut i64) (i64.const 0))
               (global $v (mut v128) (v128.const i64x2 0 0)) (global $d f64 (f64.const 1.5))""",
            """(i64.store $a (i32.const 8) (i64.const 0))
               (drop (memory.grow $b (i64.const 2)))
               (i32.store8 $b (i64.const 196607) (i32.const 5))
               (i32.store $c (i32.const 0) (i32.const 6)) (data.drop $gone)
               (global.set $f (f32.const -nan:0x1)) (global.set $l (i64.const -2))
               (global.set $v (v128.const i64x2 3 4))""",
            equal("(i64.load $a (i32.const 8))", 0, "i64"), equal("(memory.size $b)", 3, "i64"),
            equal("(i32.load8_u $b (i64.const 196607))", 5),
            equal("(i32.load $c (i32.const 0))", 6),
            equal("(i32.reinterpret_f32 (global.get $f))", 0xff800001),
            equal("(global.get $l)", -2, "i64"),
            equal("(i64x2.extract_lane 1 (global.get $v))", 4, "i64"),
            result="""(memory.init $a $kept (i32.const 0) (i32.const 0) (i32.const 1))
                      (i32.load8_u $a (i32.const 0))"""), ord("k"))
        self.keeps(module("(memory 3 (pagesize 1))", "(i32.store8 (i32.const 2) (i32.const 9))",
                          result="(i32.load8_u (i32.const 2))"), 9, in_node=False)

    def test_dropped_segments_stay_dropped(self) -> None:
        for drop, use in [("data.drop $d", "memory.init $d"), ("elem.drop $e", "table.init $e")]:
            self.write("in.wat", module(
                '(memory 1) (table 1 funcref) (data $d "x") (elem $e func $expect)',
                f"({drop}) (i32.store (i32.const 0) (i32.const 1))",
                result=f"({use} (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 1)"))
            self.output("snapshot", "in.wat", "-o", "out.wasm")
            self.refused(["--invoke", "check", "out.wasm"], 134, "out of bounds")

    def test_more_pieces_of_data_than_a_module_may_have_segments(self) -> None:
        store = "(i32.store8 (i32.mul (local.get $i) (i32.const 100)) (i32.const 1))"
        self.keeps(module("(memory 200)", "(local $i i32)" + repeat(120_000, store),
                          equal("(i32.load8_u (i32.const 11999900))", 1),
                          equal("(i32.load8_u (i32.const 11999899))", 0)))

    def test_tables(self) -> None:
        self.keeps(module(
            """(type $t (func (result i32)))
               (func $one (type $t) (i32.const 1)) (func $two (type $t) (i32.const 2))
               (func $three (type $t) (i32.const 3))
               (table $f 2 funcref) (elem (table $f) (i32.const 0) func $one $three)
               (table $g i64 2 (ref null $t) (ref.func $one)) (table $x 1 externref)
               (global $r (mut (ref $t)) (ref.func $one)) (elem declare func $two)""",
            """(table.fill $f (i32.const 0) (ref.null func) (i32.const 2))
               (drop (table.grow $f (ref.func $two) (i32.const 3)))
               (table.set $g (i64.const 1) (ref.null $t)) (global.set $r (ref.func $two))
               (drop (table.grow $x (extern.convert_any (ref.i31 (i32.const -5)))
                                    (i32.const 2)))""",
            "(ref.is_null (table.get $f (i32.const 0)))", equal("(table.size $f)", 5),
            equal("(call_indirect $f (type $t) (i32.const 4))", 2),
            equal("(call_indirect $g (type $t) (i64.const 0))", 1),
            "(ref.is_null (table.get $g (i64.const 1)))",
            equal("(call_ref $t (global.get $r))", 2), equal("(call_ref $t (ref.func $three))", 3),
            equal("(i31.get_s (ref.cast i31ref (any.convert_extern (table.get $x (i32.const 2)))))",
                  -5)))

    def test_identity_and_cycles(self) -> None:
        self.keeps(module(
            """(type $base (sub (struct (field (ref func)))))
               (type $cell (sub $base (struct (field (ref func)) (field $next (mut (ref $base))))))
               (type $frozen (sub $base (struct (field (ref func)) (field $cell (ref $cell)))))
               (type $box (struct (field $any (mut (ref struct))) (field $out (mut (ref extern)))))
               (global $a (mut (ref null $frozen)) (ref.null none)) (table $t 1 eqref)
               (global $b (mut (ref null $box)) (ref.null none)) (elem declare func $expect)""",
            """(local $cell (ref $cell))
               (local.set $cell (struct.new $cell (ref.func $expect)
                                                  (struct.new $base (ref.func $expect))))
               (global.set $a (struct.new $frozen (ref.func $expect) (local.get $cell)))
               (struct.set $cell $next (local.get $cell) (ref.as_non_null (global.get $a)))
               (table.set $t (i32.const 0) (local.get $cell))
               (global.set $b (struct.new $box (local.get $cell)
                                               (extern.convert_any (local.get $cell))))
               (struct.set $box $any (global.get $b) (ref.as_non_null (global.get $b)))
               (struct.set $box $out (global.get $b)
                   (extern.convert_any (ref.as_non_null (global.get $b))))""",
            "(ref.eq (table.get $t (i32.const 0)) (struct.get $frozen $cell (global.get $a)))",
            """(ref.eq (global.get $a)
                       (struct.get $cell $next (struct.get $frozen $cell (global.get $a))))""",
            "(ref.eq (global.get $b) (struct.get $box $any (global.get $b)))",
            """(ref.eq (global.get $b) (ref.cast eqref
                   (any.convert_extern (struct.get $box $out (global.get $b)))))"""),
            1, "--gc-stress")

    def test_objects_of_immutable_globals_and_of_segments(self) -> None:
        inner = "(struct.get $pair 0 (global.get $constant))"
        item = """(array.get $list (array.new_elem $list $e (i32.const 0) (i32.const 2))
                                   (i32.const {}))"""
        self.keeps(module(
            """(type $cell (struct (field (mut i32)) (field (mut eqref))))
               (type $pair (struct (field (ref $cell)) (field (mut eqref))))
               (type $list (array (ref $cell)))
               (global $shared (ref $cell) (struct.new_default $cell))
               (global $constant (ref $pair)
                   (struct.new $pair (struct.new $cell (i32.const 1) (global.get $shared))
                                     (struct.new_default $cell)))
               (global $alias (mut eqref) (ref.i31 (i32.const 1)))
               (global $cleared (mut eqref) (struct.new_default $cell))
               (elem $e (ref $cell) (struct.new_default $cell) (global.get $shared))""",
            f"""(global.set $alias {inner}) (global.set $cleared (ref.null none))
                (struct.set $cell 0 {inner} (i32.const 0))
                (struct.set $cell 1 {inner} (ref.null none))
                (struct.set $cell 0 {item.format(0)} (i32.const 8))
                (struct.set $cell 1 {item.format(0)} {inner})
                (struct.set $pair 1 (global.get $constant) {item.format(0)})""",
            f"(ref.eq (global.get $alias) {inner})", "(ref.is_null (global.get $cleared))",
            equal(f"(struct.get $cell 0 {inner})", 0),
            f"(ref.is_null (struct.get $cell 1 {inner}))",
            equal(f"(struct.get $cell 0 {item.format(0)})", 8),
            f"(ref.eq (struct.get $cell 1 {item.format(0)}) {inner})",
            f"(ref.eq (struct.get $pair 1 (global.get $constant)) {item.format(0)})",
            f"(ref.eq (global.get $shared) {item.format(1)})"), 1, "--gc-stress")

    def test_arrays_longer_than_one_instruction_can_make(self) -> None:
        last = """(array.get{} ${name} (ref.cast (ref ${name}) (table.get (i32.const {})))
                                       (i32.const {}))"""
        self.keeps(module(
            f"""(type $bytes (array (mut i8))) (type $text (array i16))
                (type $s (struct (field i32)))
                (type $list (array (mut (ref eq)))) (type $frozen (array (ref null $s)))
                (table 4 eqref) (data $d "{"ab" * 11_000}yz")
                (elem $e (ref null $s) {"(ref.null none) " * 11_000}
                    (struct.new $s (i32.const 4)))""",
            """(local $bytes (ref $bytes)) (local $list (ref $list))
               (local.set $bytes (array.new $bytes (i32.const 3) (i32.const 20000)))
               (array.set $bytes (local.get $bytes) (i32.const 19999) (i32.const 0))
               (local.set $list (array.new $list (local.get $bytes) (i32.const 20000)))
               (array.set $list (local.get $list) (i32.const 19999) (local.get $list))
               (table.set (i32.const 0) (local.get $bytes))
               (table.set (i32.const 1) (array.new_data $text $d (i32.const 0) (i32.const 11001)))
               (table.set (i32.const 2) (local.get $list))
               (table.set (i32.const 3) (array.new_elem $frozen $e (i32.const 0) (i32.const 11001)))
               (data.drop $d) (elem.drop $e)""",
            equal(last.format("_u", 0, 19998, name="bytes"), 3),
            equal(last.format("_u", 0, 19999, name="bytes"), 0),
            equal(last.format("_u", 1, 11000, name="text"), int.from_bytes(b"yz", "little")),
            f"(ref.eq {last.format('', 2, 19998, name='list')} (table.get (i32.const 0)))",
            f"(ref.eq {last.format('', 2, 19999, name='list')} (table.get (i32.const 2)))",
            equal(f"(struct.get $s 0 {last.format('', 3, 11000, name='frozen')})", 4)))

    def test_a_long_list(self) -> None:
        snapshot = self.keeps(module(
            """(type $link (struct (field i32) (field (ref null $link))))
               (global $head (mut (ref null $link)) (ref.null none))
               (func $sum (result i32) (local $sum i32)
                   (loop $again
                       (local.set $sum (i32.add (local.get $sum)
                                                (struct.get $link 0 (global.get $head))))
                       (global.set $head (struct.get $link 1 (global.get $head)))
                       (br_if $again (i32.eqz (ref.is_null (global.get $head)))))
                   (local.get $sum))""",
            "(local $i i32)" + repeat(
                50_000, "(global.set $head (struct.new $link (local.get $i) (global.get $head)))"),
            result="(call $sum)"), sum(range(50_000)))
        self.assertLess(len(snapshot), 50_000 * 17)  # four words for each, and no code

    def test_numbers_in_objects(self) -> None:
        field = "(struct.get{} $s {} (global.get 0))".format
        self.keeps(module(
            """(type $s (struct (field i8) (field i64) (field f32) (field f64) (field v128)))
               (global (mut (ref null $s)) (ref.null none))""",
            """(global.set 0 (struct.new $s (i32.const -1) (i64.const -0x180000001)
                   (f32.const -nan:0x1) (f64.const -nan:0x1) (v128.const i64x2 1 2)))""",
            equal(field("_s", 0), -1), equal(field("", 1), -0x180000001, "i64"),
            equal(f"(i32.reinterpret_f32 {field('', 2)})", 0xff800001),
            equal(f"(i64.reinterpret_f64 {field('', 3)})", 0xfff0000000000001, "i64"),
            equal(f"(i64x2.extract_lane 1 {field('', 4)})", 2, "i64")))

    def test_a_caught_exception(self) -> None:
        self.keeps(module(
            """(type $s (struct (field i32))) (tag $tag (param (ref $s)))
               (global $e (mut exnref) (ref.null exn))""",
            """(global.set $e (block (result exnref)
                   (try_table (catch_all_ref 0) (throw $tag (struct.new $s (i32.const 6))))
                   (unreachable)))""",
            result="""(struct.get $s 0 (block (result (ref $s))
                          (try_table (catch $tag 0) (throw_ref (global.get $e)))
                          (unreachable)))"""), 6)

    def test_custom_sections_stay_unless_they_would_be_wrong(self) -> None:
        sections = "".join(f'(@custom "{name}" "x")'
                           for name in ["version", ".debug_line", "sourceMappingURL"])
        fields = f"{sections} (global (mut anyref) (ref.null any))"
        initialize = "(global.set 0 (ref.i31 (i32.const 1)))"
        snapshot = self.keeps(module(fields, initialize))
        self.assertIn(b"version", snapshot)
        self.assertIn(b".debug_line", snapshot)
        self.assertIn(b"expect", snapshot)
        self.assertNotIn(b"sourceMappingURL", snapshot)
        # The count of functions gains a byte, which moves all code.
        self.assertNotIn(b".debug_line", self.keeps(module(fields + "(func)" * 124, initialize)))

    def test_what_cannot_be_kept_is_named(self) -> None:
        self.refuses(module('(import "env" "heap" (memory 1))', ""), 1, "imported memory env.heap")
        self.refuses(module('(import "env" "g" (global (mut i32)))', ""), 1, "global env.g")
        self.refuses(module(
            """(type $f (func)) (type $c (cont $f)) (func $f) (elem declare func $f)
               (global (mut (ref null $c)) (ref.null $c))""",
            "(global.set 0 (cont.new $c (ref.func $f)))"), 1, "a continuation, which global 0")
        self.refuses(module("", "unreachable"), 134, "unreachable")
        self.refuses(module("", "(loop (br 0))"), 134, "timeout", "--timeout", "10ms")
        self.refuses(module('(import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))',
                            "(call 0 (i32.const 0))"), 1, "exited with status 0")
        self.write("folder/f", "")
        self.refuses(module(
            """(import "wasi_snapshot_preview1" "path_open"
                   (func (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
               (memory 1) (data (i32.const 0) "f")""",
            """(drop (call 0 (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 0)
                             (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 8)))"""),
            1, "open file with descriptor 4", "--dir", "folder::/")
        self.refuses(module(
            '(import "wasi_snapshot_preview1" "fd_renumber" (func (param i32 i32) (result i32)))',
            "(drop (call 0 (i32.const 2) (i32.const 1)))"), 1, "moved to descriptor 1")


if __name__ == "__main__":
    unittest.main()
