"""The backtrace of a trap: source lines, inlined calls, recursion, and broken debug sections."""

import random
import re
import unittest

from debugging import DebugTest
from programs import leb

TRAPPED = 134
RECURSION = """(module
  (table funcref (elem $even $odd))
  (func $even (param i32) (result i32)
    (if (i32.eqz (local.get 0)) (then unreachable))
    (i32.add (i32.const 1)
      (call_indirect (param i32) (result i32) (i32.sub (local.get 0) (i32.const 1)) (i32.const 1))))
  (func $odd (param i32) (result i32)
    (i32.add (i32.const 1)
      (call_indirect (param i32) (result i32) (i32.sub (local.get 0) (i32.const 1)) (i32.const 0))))
  (func $origin (export "run") (param i32) (result i32)
    (i32.add (i32.const 1) (call $even (local.get 0)))))"""


def find_section(module, name):
    """Where the contents of a custom section start."""
    return module.index(leb(len(name)) + name.encode()) + 1 + len(name)


class Backtraces(DebugTest):
    def backtrace(self, *arguments):
        return self.wasmunch(*arguments, status=TRAPPED).stderr

    def test_frames_have_file_and_line(self):
        for flags in [["-O0", "-gdwarf-4"], ["-O2", "-gdwarf-4"], ["-O2", "-gdwarf-5"]]:
            module = self.build("average.c", *flags)
            path = re.escape(str(self.folder.resolve() / "average.c"))
            for option in ["--lazy", "--eager", "--disable=inlining"]:
                with self.subTest(flags=flags, option=option):
                    self.assert_in_order(
                        self.backtrace(option, module), "integer divide by zero",
                        rf"^  at divide \(function \d+, byte 0x\w+\) {path}:5:18$",
                        rf"^  at average \(.*\) {path}:14:12$", rf"^  at .* {path}:21:20$")

    def test_calls_far_into_a_function_are_inlined_and_keep_their_frames(self):
        module = self.write("far.wat", f"""(module
          (func $inner (param i32) (result i32) (i32.div_u (i32.const 1) (local.get 0)))
          (func $middle (param i32) (result i32) nop (call $inner (local.get 0)))
          (func $outer (export "run") (param i32) (result i32)
            (drop (call $middle (i32.const 1))) {"nop " * 70000} (call $middle (local.get 0))))""")
        lowered = self.wasmunch("explain", "--stage", "lower", "--func", "outer", module).stdout
        self.assertNotIn("call", lowered)
        trace = self.backtrace("--invoke", "run", module, "0")
        self.assert_in_order(trace, "^  at inner", "^  at middle", "^  at outer")
        plain = self.backtrace("--disable=inlining", "--invoke", "run", module, "0")
        self.assertEqual(trace, plain)

    def test_recursion_is_folded(self):
        module = self.write("recursion.wat", RECURSION)
        self.assert_in_order(self.backtrace("--invoke", "run", module, "20"), "^  at even",
                             "^  at odd", "^  at even", "the 2 frames above, 9 more times$",
                             "^  at origin")
        for depth in ["10000", "-1"]:
            trace = self.backtrace("--invoke", "run", module, depth)
            self.assertLess(trace.count("\n"), 16, trace)
            self.assert_in_order(trace, r"\d{4,} or more frames left out", "^  at origin")

    def test_broken_sections_do_not_stop_a_module(self):
        chance = random.Random(1)
        for version in ["-gdwarf-4", "-gdwarf-5"]:
            module = (self.folder / self.build("average.c", "-O2", version)).read_bytes()
            for name in [".debug_line", ".debug_info", ".debug_abbrev", ".debug_str"]:
                start = find_section(module, name)
                broken = bytearray(module)
                for _ in range(6):
                    broken[start + chance.randrange(60)] = chance.choice([0, 0x1b, 0x7f, 0xff])
                with self.subTest(version=version, section=name):
                    result = self.wasmunch("--debug-info", self.write("broken.wasm", bytes(broken)),
                                           status=TRAPPED)
                    self.assertTrue(result.stdout.startswith("total 15\n"))
                    self.assertIn("at divide", result.stderr)
                    self.assertNotIn("\x1b", result.stderr)

    def test_file_that_is_given_as_a_folder_as_kotlin_does(self):
        self.write("a.c", '#line 7 "."\nint main(void) { __builtin_trap(); }')
        self.execute(["clang-19", "--target=wasm32-wasi", "-g", "-fdebug-compilation-dir=app.kt",
                      "-c", "a.c"])
        self.execute(["clang-19", "--target=wasm32-wasi", "a.o", "-o", "a.wasm"])
        self.assertIn(") app.kt:7:18", self.backtrace("a.wasm"))
        self.assertIn(" at app.kt:7\n", self.gdb(["--debug-info", "a.wasm"], "app.kt:7"))

    def test_a_path_is_only_text(self):
        module = (self.folder / self.build("average.c", "-O2", "-g")).read_bytes()
        name = self.write("odd.wasm", module.replace(b"average.c", b"av\x1b[2J\n.c"))
        self.assertIn(r"/av\1b[2J\0a.c:5:18", self.backtrace(name))


if __name__ == "__main__":
    unittest.main()
