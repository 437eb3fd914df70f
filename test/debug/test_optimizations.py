"""Each row of wasm/optimizations.def has its file, its switch, its dump, its count and its page."""

import re
import unittest
from pathlib import Path

from debugging import DebugTest

PROJECT = Path(__file__).resolve().parents[2]
NAMES = re.findall(r'^(?:OPTIMIZATION|REWRITE)\(\w+, +"(.+?)"',
                   (PROJECT / "wasm/optimizations.def").read_text(), re.MULTILINE)


class Optimizations(DebugTest):
    def test_each_has_a_file_and_is_documented(self):
        self.assertIn("inlining", NAMES)
        manual = (PROJECT / "docs/lower.md").read_text()
        for name in NAMES:
            with self.subTest(name):
                self.assertIn(f"| `{name}` |", manual)
                if name not in ("inlining", "scheduling"):  # the decoder and munch do those
                    files = (PROJECT / "lower").glob(f"*/{name.replace('-', '_')}.c")
                    self.assertEqual(len(list(files)), 1)

    def test_each_applies_to_its_golden_file_unless_it_is_disabled(self):
        for name in NAMES:
            with self.subTest(name):
                golden = PROJECT / f"test/golden/optimize/{name}.wat"
                case = re.findall(rf"(?m)^;;> (--stage {name}\b.*)", golden.read_text())[0]
                command = ["explain", "--stats", "--target=x86_64", *case.split(), str(golden)]
                on = self.wasmunch(*command)
                off = self.wasmunch(*command, "--disable", name)
                code, count = re.subn(rf"(?m)^{name} applied at .*\n", "", on.stdout)
                self.assertGreater(count, 0)
                self.assertRegex(on.stderr, rf"(?m)^  {name} +{count}$")
                self.assertRegex(off.stderr, rf"(?m)^  {name} +0$")
                self.assertNotEqual(code, off.stdout)

    def test_code_is_right_with_all_of_them_off(self):
        scripts = map(str, (PROJECT / "test/wast").glob("*.wast"))
        self.wasmunch("wast", "--verify", *(f"--disable={name}" for name in NAMES), *scripts)


if __name__ == "__main__":
    unittest.main()
