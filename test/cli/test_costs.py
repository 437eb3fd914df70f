"""The bounds on compiling that docs/limits.md states, and the limits that a user can add."""

import re
import unittest

from costly_modules import FORMS, HEADER, body, section, sized
from harness import ProgramTest

THREAD_BYTES, BYTES_PER_BYTE, CODE_PER_BYTE = 64 << 20, 200, 200
# Large enough for each form to break a bound if its cost were that of its values.
SIZE = 20_000
ELF_BYTES = 70_000  # that even an empty module's file may have, for its alignment

COMPILE = ["compile", "--jobs", "1", "-o", "out"]


class Costs(ProgramTest):
    def form(self, name, size=SIZE):
        return self.write(f"{name}.wasm", FORMS[name](size))

    def within_bounds(self, name, *options, size=SIZE):
        module = self.form(name, size)
        size = (self.folder / module).stat().st_size
        memory = THREAD_BYTES + BYTES_PER_BYTE * size
        self.output(*COMPILE, "--max-compile-memory", str(memory), *options, module)
        self.assertLess((self.folder / "out").stat().st_size, ELF_BYTES + CODE_PER_BYTE * size)

    def plain_functions(self, *arguments):
        stats = self.wasmunch(*COMPILE, "--stats", *arguments).stderr
        return int(re.findall(r"plain functions +(\d+)", stats)[0])

    def test_each_costly_form_compiles_within_the_bounds(self):
        for number, name in enumerate(FORMS):
            with self.subTest(name):
                self.within_bounds(name, "--target", ["x86_64", "aarch64"][number % 2])

    def test_debug_information_is_within_the_bounds(self):
        for name in ["calls", "references_across_tables", "locals_at_handlers", "permuted_locals",
                     "long_names", "long_paths", "late_locals", "unused_parameters",
                     "few_unused_parameters"]:
            with self.subTest(name):
                self.within_bounds(name, "--debug-info")

    def test_a_large_function_of_costly_instructions_is_within_the_bounds(self):
        self.within_bounds("conversions", size=10 * SIZE)

    def test_only_a_function_over_its_budget_takes_the_plain_path(self):
        self.assertEqual(self.plain_functions(self.form("roots_at_calls", 100)), 0)
        self.assertEqual(self.plain_functions(self.form("calls", 100)), 1)
        self.assertEqual(self.plain_functions(self.form("references_across_tables", 100_000)), 1)

    def test_the_choice_of_path_does_not_depend_on_threads_or_verifiers(self):
        module = self.form("budget_ladder", 6000)
        self.assertIn(self.plain_functions(module), range(1, 20))
        expected = (self.folder / "out").read_bytes()
        for options in [["--jobs", "4"], ["--verify"], ["--max-compile-memory", "1G"]]:
            with self.subTest(options):
                self.output("compile", "-o", "other", *options, module)
                self.assertEqual((self.folder / "other").read_bytes(), expected)

    def test_values_are_not_kept_for_reuse_across_a_huge_function(self):
        products = " ".join(f"local.get 0 i32.const {2 * number + 1001} i32.mul i32.xor"
                            for number in range(10_000))
        module = self.write("twice.wat", f"(func (param i32) (result i32) i32.const 1 {products} "
                                         f"i32.popcnt {products})")
        stats = self.wasmunch(*COMPILE, "--stats", module).stderr
        self.assertRegex(stats, r"\nspills +\d\n[\s\S]*plain functions +0")

    def test_a_limit_on_memory_gives_an_error(self):
        module = self.form("conversions")
        for command in [COMPILE, ["run"]]:
            self.refused([*command, "--max-compile-memory", "1M", module], 1,
                         "more memory than its limit of 1048576 bytes")
        for other in [self.form("high_stack"), self.form("elements", 100_000),
                      self.write("long.wat", f"(func {'nop ' * 500_000})")]:
            self.refused(["validate", "--max-compile-memory", "1M", other], 1, "more memory")

    def test_a_limit_on_time_gives_an_error(self):
        self.refused([*COMPILE, "--max-compile-time", "1ms", self.form("calls", 1_000_000)], 1,
                     "more time than its limit of 0.001 s")
        self.refused(["validate", "--max-compile-time", "1ms",
                      self.form("deep_subtypes", 1_000_000)], 1, "more time")

    # Validating it would take most of a minute.
    def test_a_timeout_ends_the_loading_of_a_module(self):
        self.refused(["run", "--timeout", "10ms", self.form("deep_subtypes", 7_000_000)], 134,
                     "more time", "timeout")

    # Compiling it would take ten seconds. The backtrace would then have the function's frame.
    def test_a_timeout_ends_a_first_call(self):
        code = body(b"\x42\1\x22\0" + b"\xba\xb1" * 1_500_000, 1, b"\x7e")
        module = self.write("long.wasm", HEADER + section(1, [b"\x60\0\0"]) + section(3, [b"\0"])
                            + section(7, [b"\6_start\0\0"]) + section(10, [sized(code)]))
        message = self.refused(["run", "--timeout", "100ms", "--max-compile-time", "100s",
                                module], 134, "timeout: interrupted")
        self.assertNotIn("at _start", message)


if __name__ == "__main__":
    unittest.main()
