"""An index that a branch has checked is also clamped by a conditional move, so that it stays in
range while the branch is mispredicted. No run can show that, so these tests read the code."""

import re
import unittest

from harness import ProgramTest

DECLARATIONS = """
    (type $nothing (func)) (type $words (array (mut i32)))
    (memory $narrow 1) (memory $wide i64 1) (memory $bytes 1 (pagesize 1))
    (table $fixed 4 funcref) (table $open (export "open") 4 funcref)
    (table $objects (export "objects") 4 externref)
    (global $seen (export "seen") (mut i32) (i32.const 0))
"""
ACCESSES = [
    "(global.set $seen (i32.load $narrow (local.get $index)))",
    "(i32.store $narrow offset=0xf0000000 (local.get $index) (i32.const 1))",
    "(global.set $seen (i32.load $wide (i64.extend_i32_u (local.get $index))))",
    "(global.set $seen (i32.load $bytes (local.get $index)))",
    "(memory.copy $bytes $bytes (i32.const 0) (local.get $index) (i32.const 1))",
    "(call_indirect $fixed (type $nothing) (local.get $index))",
    "(call_indirect $open (type $nothing) (local.get $index))",
    "(global.set $seen (ref.is_null (table.get $objects (local.get $index))))",
    "(global.set $seen (array.get $words (local.get $array) (local.get $index)))",
]
# The guest's own test is a branch too, so it must not take the clamp's place.
SURROUNDINGS = [
    "{}",
    "(if (i32.lt_u (local.get $index) (i32.const 4)) (then {}))",
    "(if (i32.lt_u (local.get $index) (array.len (local.get $array))) (then {}))",
    "(loop {} (br_if 0 (local.tee $index (i32.add (local.get $index) (i32.const 1)))))",
]
# The branch to a trap, then a conditional move on the same flags and condition. Just any
# conditional move would not do: a call through an exported table has another, to pick its target.
CLAMPS = {
    "x86_64": r" (ja trap\d+ (mov \w+, \w+ )*cmovbe|jae trap\d+ (mov \w+, \w+ )*cmovb) ",
    "aarch64": r" b\.(hi|hs) trap\d+ csel \w+, [wx]zr, \w+, \1 ",
}
VECTOR_LOOP = """(module (memory 1) (func (param $x i32) (param $n i32)
    (loop
      (f64.store (local.get $x) (f64.neg (f64.load (local.get $x))))
      (local.set $x (i32.add (local.get $x) (i32.const 8)))
      (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))"""
VECTOR_REGISTERS = {"x86_64": r"ymmword ptr \[r", "aarch64": r"\bldr q\d"}


class Speculation(ProgramTest):
    def test_every_checked_index_is_clamped(self):
        bodies = [around.format(access) for access in ACCESSES for around in SURROUNDINGS]
        functions = "".join(f"(func (param $index i32) (param $array (ref $words)) {body})\n"
                            for body in bodies)
        self.write("checks.wat", f"(module {DECLARATIONS} {functions})")
        for target, clamp in CLAMPS.items():
            listing = self.output("explain", "--stage", "asm", "--bounds", "explicit",
                                  "--target", target, "checks.wat")
            listings = re.split(r"^function \d+.*$", listing, flags=re.MULTILINE)[1:]
            self.assertEqual(len(listings), len(bodies))
            for body, code in zip(bodies, listings):
                with self.subTest(target=target, body=body):
                    instructions = re.sub(r"\s+(block\d+:\s+)?", " ", code)
                    self.assertRegex(instructions, clamp)

    def test_a_vector_loop_clamps_in_each_turn(self):
        self.write("loop.wat", VECTOR_LOOP)
        for target, clamp in CLAMPS.items():
            for mode in ("--bounds=explicit", "--no-signals"):
                with self.subTest(target=target, mode=mode):
                    listing = self.output("explain", "--stage", "asm", mode, "--target", target,
                                          "loop.wat")
                    blocks = [re.sub(r"\s+", " ", block)
                              for block in re.split(r"block\d+:", listing)]
                    wide = [block for block in blocks if re.search(VECTOR_REGISTERS[target], block)]
                    self.assertEqual(len(wide), 1)
                    self.assertRegex(wide[0], clamp)


if __name__ == "__main__":
    unittest.main()
