"""Messages that say what was probably meant, and what to do next."""

import unittest

from harness import ProgramTest

START = '(func (export "_start"))'


class Messages(ProgramTest):
    def module(self, fields):
        return self.write("a.wat", f"(module {fields})")

    def test_many_missing_imports(self):
        imports = "".join(f'(import "host" "f{index}" (func))' for index in range(1000))
        text = self.refused([self.module(imports + START)], 1, '"f19"', "... and 980 more",
                            "--trap-unknown-imports", "--preload")
        self.assertLess(text.count("\n"), 25)
        self.output("--trap-unknown-imports", "a.wat")

    def test_no_option_is_named_that_would_not_help(self):
        text = self.refused([self.module('(import "a" "b" (global i32))' + START)], 1, '"b"')
        self.assertNotIn("--trap", text)
        self.assertNotIn("did you mean", text)

    def test_standalone_emscripten_needs_no_javascript(self):
        growth = '(import "env" "emscripten_notify_memory_growth" (func (param i32)))'
        self.assertNotIn("JavaScript", self.refused([self.module(growth)], 1, "_start"))
        self.refused([self.module(growth + '(import "env" "emscripten_sleep" (func))')], 1,
                     "JavaScript")

    def test_misspelled_import(self):
        for names in ['"wasi_snapshot_preview1" "fd_wirte"', '"wasi_snapshot_preview" "fd_write"']:
            self.refused([self.module(f"(import {names} (func))" + START)], 1,
                         'did you mean "wasi_snapshot_preview1" "fd_write"?')

    def test_misspelled_export(self):
        exports = "".join(f'(func (export "a{index}"))' for index in range(300))
        self.module(exports + '(func $inner_loop (export "compute_total"))')
        for name in ["computeTotal", "_compute_total", "compute_totl", "cmopute-total"]:
            self.refused(["--invoke", name, "a.wat"], 1, "Did you mean compute_total?")
        self.assertNotIn("Did you", self.refused(["--invoke", "different", "a.wat"], 1))
        self.refused(["explain", "--func", "innerloop", "a.wat"], 1, "Did you mean inner_loop?")
        self.refused(["explain", "--func", "computer_total", "a.wat"], 1, "mean compute_total?")

    def test_misspelled_text(self):
        for body, meant in [("i32.addd", "i32.add"), ("(loacl.get 0)", "local.get"),
                            ("call $helpr", "$helper"), ("local.get $cuont", "$count"),
                            ("block $done br $dnoe end", "$done"), ("global.get $Top", "$top")]:
            self.module(f"(func (param $count i32) {body}) (func $helper)"
                        "(global $top i32 (i32.const 0))")
            self.refused(["validate", "a.wat"], 1, f"did you mean {meant}?")

    def test_suggestion_is_safe_to_print(self):
        self.module('(func $"helper\\1b" (export "helper\\1b")) (func call $helper)')
        self.assertNotIn("\x1b", self.refused(["validate", "a.wat"], 1, "unknown function"))
        self.module('(func (export "helper\\1b"))')
        self.refused(["--invoke=helper", "a.wat"], 1, "Did you mean helper\\1b?")

    def test_old_names(self):
        for old, new in [
            ("get_local", "local.get"), ("set_global", "global.set"),
            ("grow_memory", "memory.grow"), ("current_memory", "memory.size"),
            ("i32.wrap/i64", "i32.wrap_i64"), ("f32.convert_u/i64", "f32.convert_i64_u"),
            ("i32.trunc_s:sat/f64", "i32.trunc_sat_f64_s"),
            ("i32.atomic.rmw8_u.add", "i32.atomic.rmw8.add_u"),
            ("atomic.notify", "memory.atomic.notify"), ("i64.atomic.wait", "memory.atomic.wait64"),
            ("v8x16.shuffle", "i8x16.shuffle"), ("v32x4.load_splat", "v128.load32_splat"),
            ("i16x8.widen_low_i8x16_s", "i16x8.extend_low_i8x16_s"), ("i31.new", "ref.i31"),
        ]:
            self.refused(["validate", self.module(f"(func ({old}))")], 1, f"now called {new}\n")
        self.refused(["validate", self.module("(table 1 anyfunc)")], 1, "now called funcref")

    def test_values_of_an_exception(self):
        for types, values, shown in [
            ("i32", "i32.const -4711", "value -4711\n"),
            ("i64 f32 f64", "i64.const 0x100000000 f32.const 16777216 f64.const 0.1",
             "values 4294967296, 16777216, 0.1\n"),
            ("v128 externref i31ref funcref",
             "v128.const i64x2 1 2 ref.null extern i32.const -7 ref.i31 ref.func 0",
             "values 0x00000000000000020000000000000001, null, ref.i31 -7, ref.func\n"),
            ("anyref", "struct.new $empty", "value ref.struct\n"),
            ("i32 " * 9, "i32.const 1 " * 9, "values " + "1, " * 8 + "...\n"),
        ]:
            self.module(f"(type $empty (struct)) (tag $bad (param {types}))"
                        f'(func (export "_start") {values} throw $bad)')
            self.refused(["a.wat"], 134, f'tag 0 "bad" and the {shown}')

    def test_64_bit_wasi(self):
        write = ('(import "wasi_snapshot_preview1" "fd_write"'
                 " (func (param i32 i64 i64 i64) (result i32)))")
        self.refused([self.module(f"{write} (memory i64 1) {START}")], 1, "64-bit WASI")
        self.assertNotIn("64-bit", self.refused([self.module(f"{write} (memory 1) {START}")], 1))


if __name__ == "__main__":
    unittest.main()
