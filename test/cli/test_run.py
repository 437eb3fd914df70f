"""The command run: arguments, exit statuses, traps, --invoke and the limits."""

import fcntl
import os
import unittest

from harness import PROJECT, ProgramTest
from modules import ADD, ADD_BINARY, COUNT, ECHO


class Running(ProgramTest):
    def test_shipped_example(self):
        lines = self.output(str(PROJECT / "docs/examples/mandelbrot.wat")).splitlines()
        self.assertEqual([len(line) for line in lines], [72] * 23)
        self.assertEqual(lines, lines[::-1])
        self.assertIn("@" * 50, lines[11])

    def test_all_after_the_file_goes_to_the_guest(self):
        name = self.write("folder/echo.wat", ECHO)
        self.assertEqual(self.output(name, "--help", "", "--", "a b"),
                         "echo.wat\0--help\0\0--\0a b\0")

    def test_only_named_variables_are_passed(self):
        words = "--env A=1 --env B=x=y --env HOST --env UNSET --env A= echo.wat".split()
        self.write("echo.wat", ECHO)
        self.assertEqual(self.output(*words, env={**os.environ, "HOST": "here"}),
                         "echo.wat\0A=\0B=x=y\0HOST=here\0")

    def test_module_on_standard_input(self):
        for module in [ADD, ADD_BINARY.decode("latin-1")]:
            self.assertEqual(self.output("--invoke", "add", "-", "2", "3", input=module), "5\n")

    def test_text_as_windows_saves_it(self):
        name = self.write("an äddition.txt", "\ufeff;; Ünïcode\r\n" + ADD.replace("\n", "\r\n"))
        self.assertEqual(self.output("--invoke", "add", name, "2", "3"), "5\n")

    def test_exit_status(self):
        name = self.write("exit.wat", """(module
            (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
            (func (export "exit") (param i32) (call $exit (local.get 0)) unreachable))""")
        for code, status in [(0, 0), (7, 7), (255, 255), (256, 1), (-1, 1)]:
            self.assertEqual(self.output("--invoke", "exit", name, str(code), status=status), "")

    def test_start_function_alone_is_a_program(self):
        self.output(self.write("a.wat", "(module (func $main) (start $main))"))
        self.refused([self.write("b.wat", "(module (func $main unreachable) (start $main))")],
                     134, "unreachable", "main")

    def test_trap_has_a_backtrace(self):
        name = self.write("trap.wat", """(module (memory 1)
            (func $inner (drop (i32.div_u (i32.const 1) (i32.load (i32.const 0)))))
            (func $outer (export "_start") (call $inner)))""")
        message = self.refused([name], 134, "trap.wat", "integer divide by zero")
        self.assertRegex(message, r"at inner .*\n.*at outer")

    def test_endless_recursion_is_folded(self):
        name = self.write("a.wat", '(module (func $again (export "_start") (call $again)))')
        message = self.refused([name], 134, "call stack exhausted", "again")
        self.assertLess(len(message.splitlines()), 10)

    def test_uncaught_exception(self):
        name = self.write("a.wat", '(module (tag $oops) (func (export "_start") (throw $oops)))')
        self.refused([name], 134, 'uncaught exception with tag 0 "oops"', "_start")

    def test_backtrace_of_an_exception_starts_at_its_throw(self):
        name = self.write("a.wat", """(module (tag $other) (tag (export "oops") (param i32))
            (func $inner (throw 1 (i32.const 7)))
            (func $cleanup try call $inner catch_all rethrow 0 end)
            (func $picky (try_table (catch $other 0) (call $cleanup)))
            (func $outer (export "_start") (call $picky)))""")
        message = self.refused([name], 134, 'tag 1 "oops"')
        self.assertRegex(message, r"at inner .*\n.*at cleanup .*\n.*at picky .*\n.*at outer .*\n$")

    def test_deep_backtrace_of_an_exception_has_both_ends(self):
        name = self.write("a.wat", """(module (tag $other) (tag $oops)
            (func $inner (throw $oops))
            (func $down (param i32)
              (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1)))))
              (call $inner))
            (func $picky (try_table (catch $other 0) (call $down (i32.const 300))))
            (func $outer (export "_start") (call $picky)))""")
        message = self.refused(["--disable=inlining", name], 134, '"oops"\n  at inner')
        self.assertRegex(message, r"left out\n.*at picky .*\n.*at outer .*\n$")

    def test_trap_unknown_imports(self):
        name = self.write("a.wat", """(module (import "host" "absent" (func $absent))
            (func (export "_start")) (func (export "use") (call $absent)))""")
        self.output("--trap-unknown-imports", name)
        self.refused(["--trap-unknown-imports", "--invoke", "use", name], 134, "absent")

    def test_compiler_options_keep_the_result(self):
        name = self.write("add.wat", ADD)
        for option in ["--munch=single-pass", "--munch=off", "--bounds=explicit", "--jobs=3",
                       "--disable=splitting", "--eager", "--debug-info", "--canonical-nans"]:
            self.assertEqual(self.output("--verify", option, "--invoke=add", name, "2", "3"), "5\n")

    def test_stats_go_to_standard_error(self):
        result = self.wasmunch("--stats", "--invoke=add", self.write("add.wat", ADD), "2", "3")
        self.assertEqual(result.stdout, "5\n")
        self.assertIn("machine instructions", result.stderr)


class Invoking(ProgramTest):
    def identity(self, kind, count):
        types = f"{kind} " * count
        body = " ".join(f"local.get {index}" for index in range(count))
        return self.write("id.wat", f'(func (export "id") (param {types}) (result {types}) {body})')

    def check_values(self, kind, pairs):
        """Each is a text that prints as it was given, or that text and how it prints."""
        given, printed = zip(*[pair.split() if " " in pair else (pair, pair) for pair in pairs])
        output = self.output("--invoke", "id", self.identity(kind, len(given)), *given)
        self.assertEqual(output.splitlines(), list(printed))

    def test_integers(self):
        self.check_values("i32", ["-2147483648", "4294967295 -1", "0x10 16", "010 10", "+1 1"])
        self.check_values("i64", ["-9223372036854775808", "18446744073709551615 -1", "-0x1 -1"])

    def test_floats_print_in_the_shortest_form(self):
        self.check_values("f32", ["0.1", "100", "16777217 16777216", "3.4028235e+38", "1e-45", "-0",
                                  "1234568000000", "-inf", "nan", "-nan:0x1", "0x1p-1 0.5"])
        self.check_values("f64", ["0.1", "0.30000000000000004", "1e+16", "1e+23", "0.0001", "1e-05",
                                  "5e-324", "1.7976931348623157e+308", "123.456", "nan:0x4"])

    def test_powers_of_two_print_as_python_prints_them(self):
        powers = [repr(2.0 ** exponent).removesuffix(".0") for exponent in range(-1074, 1024, 5)]
        self.check_values("f64", powers)

    def test_vectors_and_references(self):
        self.check_values("v128", ["0x000102030405060708090a0b0c0d0eff", f"0xAb 0x{0xab:032x}"])
        self.check_values("externref", ["null"])
        name = self.write("a.wat", '(func (export "f") (result v128) (v128.const i64x2 1 2))')
        self.assertEqual(self.output("--invoke", "f", name), f"0x{2 << 64 | 1:032x}\n")

    def test_wrong_arguments(self):
        for kind, text in [("i32", "4294967296"), ("i32", "-2147483649"), ("i32", "1.5"),
                           ("i32", ""), ("i64", "--1"), ("i64", "18446744073709551616"),
                           ("f32", "1e39"), ("f64", "1,5"), ("f32", "nan:0x0"), ("v128", "12"),
                           ("funcref", "0")]:
            with self.subTest(text):
                self.refused(["--invoke", "id", self.identity(kind, 1), text], 2, kind)
        self.refused(["--invoke", "add", self.write("add.wat", ADD), "1"], 2, "2 arguments")

    def test_unknown_export(self):
        self.refused(["--invoke", "sub", self.write("add.wat", ADD)], 1, "sub", "add")

    def test_initialize_runs_first(self):
        name = self.write("a.wat", """(module (global $state (mut i32) (i32.const 0))
            (func (export "_initialize") (global.set $state (i32.const 42)))
            (func (export "get") (result i32) (global.get $state)))""")
        self.assertEqual(self.output("--invoke", "get", name), "42\n")

    def test_results_that_cannot_be_written(self):
        with open("/dev/full", "w") as full:
            self.refused(["--invoke", "add", self.write("add.wat", ADD), "1", "2"], 1,
                         "No space left", stdout=full)


class Limits(ProgramTest):
    def test_timeout_stops(self):
        for name, source in {
            "loop": '(func (export "_start") (loop (br 0)))',
            "start function": "(func $start (loop (br 0))) (start $start)",
            "tail calls": '(func $again (export "_start") (return_call $again))',
            "wait": """(memory 1 1 shared) (func (export "_start")
                (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))""",
        }.items():
            with self.subTest(name):
                self.refused(["--timeout", "50ms", self.write("a.wat", source)], 134, "timeout")

    def test_timeout_ends_a_run_whose_errors_nobody_reads(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
        for body in ["(loop (br 0))", "unreachable"]:
            name = self.write("a.wat", f'(func (export "_start") {body})')
            self.wasmunch("--timeout", "50ms", name, status=134, stderr=writing)
        self.wasmunch("--timeout", "50ms", "--stats", name, status=134, stderr=writing)

    def test_timeout_does_not_delay_the_end(self):
        name = self.write("count.wat", COUNT)
        self.assertEqual(self.output("--timeout", "1.5h", "--invoke", "count", name, "9"), "7\n")

    def test_fuel(self):
        name = self.write("count.wat", COUNT)
        self.assertEqual(self.output("--fuel", "1000", "--invoke", "count", name, "100"), "7\n")
        self.refused(["--fuel", "1000", "--invoke", "count", name, "1000"], 134, "fuel")

    def test_max_memory(self):
        name = self.write("a.wat", """(module (memory 2)
            (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0))))""")
        self.assertEqual(self.output("--max-memory=1M", "--invoke=grow", name, "14"), "2\n")
        self.assertEqual(self.output("--max-memory=1M", "--invoke=grow", name, "15"), "-1\n")
        self.refused(["--max-memory=64KiB", "--invoke=grow", name, "0"], 1, "limit")

    def test_max_stack(self):
        name = self.write("a.wat", """(module (func $depth (export "depth") (param i32) (result i32)
            (if (result i32) (local.get 0)
              (then (i32.xor (call $depth (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
              (else (i32.const 0)))))""")
        self.assertEqual(self.output("--max-stack=256M", "--invoke=depth", name, "2000000"),
                         "2000000\n")
        self.refused(["--max-stack=128K", "--invoke=depth", name, "50000"], 134, "exhausted")


if __name__ == "__main__":
    unittest.main()
