"""The command line of the example engine, which the build puts beside the program."""

import re
import unittest

from harness import TIERED, ProgramTest

# It makes no second call, and the interpreter alone would need seconds.
LONG_MAIN = """(func (export "sum") (param $rows i32) (result i64) (local $i i32) (local $sum i64)
  (loop
    (local.set $i (i32.const 100000))
    (loop
      (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u (local.get $i))))
      (br_if 0 (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
    (br_if 0 (local.tee $rows (i32.sub (local.get $rows) (i32.const 1)))))
  (local.get $sum))"""

# $vector cannot be interpreted. Its indirect call keeps $fail from being inlined.
MIXED = """(table (export "table") funcref (elem $fail))
  (func $fail (param i32) (result i32) (i32.div_u (i32.const 6) (local.get 0)))
  (func $vector (param i32) (result i32)
    (call_indirect (type 0) (i32x4.extract_lane 0 (i32x4.splat (local.get 0))) (i32.const 0)))
  (func $run (export "run") (param i32) (result i32) (call $vector (local.get 0)))
  (func $forever (export "forever") (call $forever))"""

# Writes the name of its first folder, and exits with its number of arguments.
WASI = """
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_prestat_dir_name"
    (func $name (param i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1) (data (i32.const 16) "\\20\\00\\00\\00\\05")
  (func (export "_start")
    (drop (call $name (i32.const 3) (i32.const 32) (i32.const 5)))
    (drop (call $write (i32.const 1) (i32.const 16) (i32.const 1) (i32.const 0)))
    (drop (call $sizes (i32.const 0) (i32.const 4)))
    (call $exit (i32.load (i32.const 0))))"""


def statistics(report: str) -> dict[str, int]:
    return {name: int(count) for name, count in re.findall(r"^(.*?) +(\d+)$", report, re.M)}


class Tiered(ProgramTest):
    def test_a_program_that_never_leaves_main_is_compiled(self) -> None:
        file = self.write("long.wat", LONG_MAIN)
        result = self.execute([*TIERED, "--stats", "--invoke", "sum", file, "3000"])
        self.assertEqual(result.stdout, f"{3000 * 5000050000}\n")
        seen = statistics(result.stderr)
        self.assertEqual((seen["interpreted calls"], seen["entered loops"]), (1, 1))

    def test_never_compiles_only_what_cannot_be_interpreted(self) -> None:
        for text, arguments, output, compiled in [(LONG_MAIN, ["sum", "2"], "10000100000\n", 0),
                                                  (MIXED, ["run", "2"], "3\n", 1)]:
            result = self.execute([*TIERED, "--hot", "never", "--stats", "--invoke", arguments[0],
                                   self.write("guest.wat", text), arguments[1]])
            self.assertEqual(result.stdout, output)
            seen = statistics(result.stderr)
            self.assertEqual((seen["compiled functions"], seen["compiled loops"]), (compiled, 0))

    def test_a_trap_has_the_backtrace_that_wasmunch_gives(self) -> None:
        arguments = ["--invoke", "run", self.write("mixed.wat", MIXED), "0"]
        expected = self.wasmunch(*arguments, status=134).stderr.splitlines()[1:]
        self.assertEqual(len(expected), 3)
        for hot in ["1", "never"]:
            report = self.execute([*TIERED, "--hot", hot, *arguments], 134).stderr.splitlines()
            self.assertEqual(report, ["tiered: trap: integer divide by zero", *expected])

    def test_endless_recursion_is_a_trap(self) -> None:
        file = self.write("mixed.wat", MIXED)
        for hot in ["1000", "never"]:
            report = self.execute([*TIERED, "--hot", hot, "--invoke", "forever", file], 134).stderr
            self.assertIn("call stack exhausted", report)

    def test_wasi(self) -> None:
        file = self.write("wasi.wat", WASI)
        result = self.execute([*TIERED, "--dir", ".::/work", file, "--hot", "b"], 3)
        self.assertEqual((result.stdout, result.stderr), ("/work", ""))

    def test_mistakes_are_reported(self) -> None:
        file = self.write("mixed.wat", MIXED)
        mistakes: list[tuple[list[str], int, str]] = [
            ([], 2, "usage"),
            (["--hot", "soon", file], 2, "never"),
            (["--invoke", "run", file], 2, "number of arguments"),
            (["--invoke", "run", file, "x"], 2, "expected a number"),
            ([file], 1, "_start"),
            (["absent.wasm"], 1, "No such file"),
            (["."], 1, "regular file"),
            ([self.write("empty.wasm", "")], 1, "with a module in it"),
            ([self.write("invalid.wat", "(func (result i32))")], 1, "type mismatch"),
            ([self.write("unlinked.wat", '(import "a" "b" (func))')], 1, '"a" "b"')]
        for arguments, status, words in mistakes:
            self.assertIn(words, self.execute([*TIERED, *arguments], status).stderr)


if __name__ == "__main__":
    unittest.main()
