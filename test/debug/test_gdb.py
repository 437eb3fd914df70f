"""Sessions with a real gdb: natively, or with gdb-multiarch and qemu."""

import os
import re
import unittest

from component_texts import NESTED
from debugging import DebugTest

NAMES = """(module (memory 1)
  (func $square (param $side i32) (result i32) (i32.mul (local.get $side) (local.get $side)))
  (func $mix (param $small i32) (param $large i64) (param $single f32) (param $double f64)
             (param $lanes v128) (param $unused i32) (param i32 i32 i32 i32 i32) (param $last i32)
             (result i32)
    (local $answer i32) (local $sum i32)
    (local.set $answer (i32.const 42))
    (local.set $sum (i32.add (call $square (local.get $small)) (local.get $last)))
    (i64.store (i32.const 0) (local.get $large))
    (f32.store (i32.const 8) (local.get $single))
    (f64.store (i32.const 16) (local.get $double))
    (v128.store (i32.const 32) (local.get $lanes))
    (i32.add (i32.load (local.get $sum)) (local.get $answer)))
  (func (export "run") (param $n i32) (result i32)
    (i32.add (local.get $n)
      (call $mix (local.get $n) (i64.const -5000000000) (f32.const 1.5) (f64.const -0.25)
        (v128.const i32x4 1 2 3 4) (i32.const 77) (i32.const 6) (i32.const 7) (i32.const 8)
        (i32.const 9) (i32.const 10) (i32.const 11))))
  (func (export "many") (param $n i32) (result i32) (local $rounds i32)
    (loop $again
      (local.set $rounds (i32.add (local.get $rounds) (call $square (local.get $n))))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $rounds))
  (func $pick (param $n i32) (result i32)
    (call $square
      (if (result i32) (local.get $n)
        (then (i32.load (i32.const 0))) (else (i32.load (i32.const 4))))))
  (func (export "both") (param $n i32) (result i32)
    (i64.store (i32.const 0) (i64.const 0x600000005))
    (drop (call_indirect (param i32) (result i32) (local.get $n) (local.get $n)))
    (call_indirect (param i32) (result i32) (i32.eqz (local.get $n)) (local.get $n)))
  (table funcref (elem $pick $pick)))"""


class Locals(DebugTest):
    def session(self, export, argument, *commands, options=()):
        module = self.write("names.wat", NAMES)
        return self.gdb(["--debug-info", *options, "--invoke", export, module, argument], *commands)

    def test_parameters_have_their_names_and_types(self):
        log = self.session("run", "5", "mix", "info args", "print lanes.i32x4", "up", "print n",
                           "down", "finish", options=["--disable=inlining"])
        self.assert_in_order(
            log, "^small = 5$", "^large = -5000000000$", r"^single = 1\.5$", r"^double = -0\.25$",
            "^unused = 77$", "^local6 = 6$", "^last = 11$", r"= \{1, 2, 3, 4\}$", r"in run \(n=5\)",
            r"= 5$", r"Value returned is \$\d = 44$")

    def test_a_fault_shows_locals_and_constants(self):
        log = self.session("run", "1000", "mix", "continue", "info locals", "backtrace")
        self.assert_in_order(log, "SIGSEGV", "^answer = 42$", "^sum = 1000011$", r"^#0 .*mix \(",
                             r"^#1 .*run \(n=1000\)", r" in main \(")

    def test_an_inlined_function_has_a_breakpoint_and_a_frame(self):
        log = self.session("many", "3", "square", "backtrace", "info frame", "continue", "up",
                           "print rounds")
        self.assert_in_order(log, r"^#0 .*square \(side=3\)", r"^#1 .*many \(n=3\)",
                             "inlined into frame 1", r"square \(side=2\)", "= 9$")

    def test_each_copy_of_an_inlined_call_has_a_breakpoint(self):
        log = self.session("both", "1", "square", "continue", "continue")
        self.assert_in_order(log, r"square \(side=5\)", r"square \(side=6\)", "exited normally")

    def test_locals_past_the_decoders_budget_are_read_in_the_frame(self):
        count = 1500
        sets = "".join(f"(local.set {index} (i32.add (local.get 0) (i32.const {index})))"
                       f"(br_if 0 (i32.eq (local.get 0) (i32.const {-index})))"
                       for index in range(1, count))
        reads = "".join(f"(i32.store (i32.const 0) (local.get {index}))"
                        for index in range(1, count))
        module = self.write("many.wat", f"""(module (memory 1)
            (func (export "run") (param i32) (local {"i32 " * (count - 1)})
              (block {sets}) (drop (i32.load (local.get 0))) {reads}))""")
        self.assertIn(" frame", self.wasmunch("explain", "--stage", "ssa", module).stdout)
        log = self.gdb(["--debug-info", "--invoke", "run", module, "70000"], "run", "continue",
                       "info locals")
        self.assertEqual(re.findall(r"^local(\d+) = (.*)$", log, re.MULTILINE),
                         [(str(index), str(70000 + index)) for index in range(1, count)])


class SourceLines(DebugTest):
    def test_break_and_step_by_line(self):
        for flags in [["-O0", "-gdwarf-4"], ["-O0", "-gdwarf-5"]]:
            with self.subTest(flags):
                log = self.gdb(["--debug-info", self.build("average.c", *flags)], "average.c:11",
                               "delete", "next", "next", "until 13", "next", "step", "backtrace")
                self.assert_in_order(
                    log, r"average \(.*\) at average.c:11$", r"^11\s+total \+= values",
                    r"^10\s+for", r"^11\s+total", r"^13\s+printf", r"^14\s+return divide",
                    r"divide \(total=15, count=3\) at average.c:5$",
                    r"^#1 .*average \(.*\) at average.c:14$", "^#2 .* at average.c:20$")

    def test_code_without_lines_does_not_take_those_of_an_inlined_call(self):
        log = self.gdb(["--debug-info", self.build("partly_described.c", "-O2", "-g")],
                       "report_twice", "backtrace")
        self.assert_in_order(log, r"^#0 .*report_twice \(value=42\) at partly_described.c:",
                             r"^#1 .*undescribed \(.*\) at wasm-offset:\d+$")

    def test_a_module_with_only_lines_shows_its_wasm_locals(self):
        log = self.gdb(["--debug-info", self.build("average.c", "-O1", "-gline-tables-only")],
                       "average")
        self.assert_in_order(log, r"average \(local0=\d+, local1=3\) at average.c:")

    def test_optimized_code_unwinds_from_the_host(self):
        log = self.gdb(["--debug-info", self.build("average.c", "-O2", "-g")], "average",
                       "break wasi_fd_write", "continue", "backtrace")
        self.assert_in_order(log, r"average \(values=0x\w+, count=3\) at average.c:",
                             r"^#0 .*wasi_fd_write \(", r" in printf \(",
                             r" in average \(.*count=3\) at average.c:13$", "at average.c:20$",
                             r"in cli_run \(|in main \(\)")
        self.assertNotIn("Backtrace stopped", log)


class Embedding(DebugTest):
    def test_unwinds_through_nested_calls_and_forgets_a_freed_module(self):
        log = self.gdb([], "third", "backtrace", "break exit", "continue", "info address third",
                       "echo done\\n", program=os.environ["NESTED_CALLS"])
        self.assert_in_order(log, r"^#0 .*third \(c=12\)", " in raw_host ", r" in second \(b=11\)",
                             " in checked_host ", r" in first \(a=10\)", r" in main \(",
                             'No symbol "third"|No symbol table')


class Components(DebugTest):
    def test_the_source_of_a_module_in_one(self):
        words = ["--disable=inlining", "--invoke", "run()", self.build_component()]
        self.assert_prints(words, "checks.c:4", "value => 3")

    def test_a_backtrace_crosses_an_adapter(self):
        words = ["--debug-info", "--invoke", "share(4)", self.write("a.wat", NESTED)]
        for features, adapter in [("-tail-call", r"^#\d .*adapter \("), ("tail-call", "")]:
            log = self.gdb(["--features", features, *words], "divide", "backtrace")
            self.assert_in_order(log, r"^#0 .*divide \(", adapter, r"^#\d .*share \(")

    def test_every_module_of_a_compiled_file(self):
        self.output("compile", "--debug-info", self.write("a.wat", NESTED), "-o", "a.elf")
        log = self.gdb(["--debug-info", "--allow-precompiled", "--invoke", "share(4)", "a.elf"],
                       "divide", "backtrace")
        self.assert_in_order(log, r"^#0 .*divide \(", r"^#\d .*share \(local0")

    def test_every_module_of_an_executable(self):
        self.output("compile", "--debug-info", "--executable", "--invoke", "share(4)",
                    self.write("a.wat", NESTED), "-o", "tool")
        log = self.gdb([], "divide", "backtrace", program=str(self.folder / "tool"))
        self.assert_in_order(log, r"^#0 .*divide \(", r"^#\d .*share \(local0")


if __name__ == "__main__":
    unittest.main()
