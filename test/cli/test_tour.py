"""Holds the listings of docs/tour.md to what the program prints."""

import re
import unittest

from harness import PROJECT, ProgramTest

EXAMPLE = "docs/examples/element.wat"
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", (PROJECT / "docs/tour.md").read_text(), re.M | re.S)


def squeezed(text):
    return " ".join(text.split())


class Tour(ProgramTest):
    def test_the_module_is_the_example(self):
        self.assertIn(squeezed(BLOCKS[0][1]), squeezed((PROJECT / EXAMPLE).read_text()))

    def test_the_trap(self):
        command, message = BLOCKS[1][1].split("\n", 1)
        result = self.wasmunch(*command.split()[2:], status=134, cwd=PROJECT)
        self.assertEqual(result.stderr, message)

    def test_the_listing_of_each_stage(self):
        printed = self.output("explain", "--target", "x86_64", EXAMPLE, cwd=PROJECT)
        stages = re.split(r"^-- \w+$", printed, flags=re.M)[1:]
        for stage, (_, listing) in zip(stages, BLOCKS[2:], strict=True):
            self.assertIn(squeezed(listing), squeezed(stage))


if __name__ == "__main__":
    unittest.main()
