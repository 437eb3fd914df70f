"""Backtraces, profiles and `explain` for components."""

import re
import unittest
from pathlib import Path

from component_texts import NESTED
from debugging import DebugTest

UNREACHABLE = 0x00


class Backtraces(DebugTest):
    def test_a_frame_names_its_module_and_an_adapter_is_no_frame(self):
        self.write("a.wat", NESTED)
        # The adapter of so short a callee ends in a tail call, if it may.
        for features, adapter in [("-tail-call", r"     \.\.\. a call between components\n"),
                                  ("tail-call", "")]:
            errors = self.refused(["--features", features, "--invoke", "share(0)", "a.wat"], 134)
            self.assertRegex(errors, rf"""divide by zero
  at divide \(module 1 divider, function 0, byte 0x\w+\)
{adapter}  at share \(module 2 front, function 1, byte 0x\w+\)
\Z""")

    def test_lines_come_from_dwarf_and_bytes_count_from_the_start_of_the_file(self):
        file = self.build_component()
        self.output("compile", file, "-o", "a.elf")
        for words in [[file], ["--lazy", file], ["--allow-precompiled", "a.elf"]]:
            errors = self.refused(["--invoke", "run()", *words], 134)
            self.assert_in_order(errors, r"at check \(module 0.*\) .*checks\.c:5:",
                                 r"at run \(module 0.*\) .*checks\.c:10:")
            offset = int(re.findall(r"byte (0x\w+)", errors)[0], 16)
            self.assertEqual((self.folder / file).read_bytes()[offset], UNREACHABLE)
        # Without Capstone it also has a message.
        self.assertRegex(self.wasmunch("explain", "--func", "check", file).stdout,
                         rf"\n *{offset:x} +unreachable\n")


class Profiles(DebugTest):
    def test_the_map_names_the_functions_of_every_module(self):
        self.output("compile", self.write("a.wat", NESTED), "-o", "a.elf")
        for words in [["a.wat"], ["--allow-precompiled", "a.elf"]]:
            process = self.start("--profile", "perfmap", "--invoke", "share(4)", *words)
            path = Path(f"/tmp/perf-{process.pid}.map")
            self.addCleanup(path.unlink, missing_ok=True)
            self.assertEqual(process.communicate(), (b"16\n", b""))
            self.assertEqual([line.split()[2] for line in path.read_text().splitlines()][-4:],
                             ["divide", "spin", "adapter", "share"])


class Explain(DebugTest):
    def headings(self, *words):
        text = self.output("explain", "--stage", "ssa", *words, self.write("a.wat", NESTED))
        return re.findall(r"^(?:== |function \d+: )([\w ]+)", text, re.M)

    def test_choosing_modules_and_functions(self):
        divider, front = "module 1 divider", "module 2 front"
        self.assertEqual(self.headings(), [divider, "divide", "spin", front, "share"])
        self.assertEqual(self.headings("--func", "share"), [front, "share"])
        self.assertEqual(self.headings("--func", "1"), [divider, "spin", front, "share"])
        self.assertEqual(self.headings("--module", "divider", "--func", "1"), [divider, "spin"])
        self.assertEqual(self.headings("--module", "3"), ["adapter 3", "adapter"])

    def test_modules_come_in_the_order_of_the_file(self):
        self.write("b.wat", """(component (core module $a (func)) (core module $b (func))
            (core instance (instantiate $b)) (core instance (instantiate $a)))""")
        text = self.output("explain", "--stage", "ssa", "b.wat")
        self.assertEqual(re.findall(r"== module (\d)", text), ["0", "1"])

    def test_wrong_choices(self):
        self.write("a.wat", NESTED)
        self.refused(["explain", "--module", "0", "a.wat"], 1, 'runs no module "0"',
                     "  module 1 divider\n")
        self.refused(["explain", "--func", "shore", "a.wat"], 1, "Did you mean share?")
        self.refused(["explain", "--html", "a.html", "a.wat"], 1, "--module")
        self.refused(["explain", "--module", "0", self.write("b.wat", "(func)")], 1,
                     "only for components")


if __name__ == "__main__":
    unittest.main()
