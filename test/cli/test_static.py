"""A static build: the program, and the programs that it writes, need no other file."""

import unittest

from harness import COMMAND, ProgramTest
from spawning import ADDING


class Static(ProgramTest):
    def assert_stands_alone(self, program):
        headers = self.execute(["readelf", "--program-headers", "--dynamic", program]).stdout
        self.assertNotRegex(headers, "INTERP|NEEDED")
        self.assertIn("Elf file type is DYN", headers)  # so its addresses are random

    def test_program(self):
        self.assert_stands_alone(COMMAND[-1])

    def test_executable(self):
        self.output("compile", "--executable", self.write("a.wat", ADDING), "-o", "sum")
        self.assert_stands_alone("sum")
        self.execute(["./sum"], 6)


if __name__ == "__main__":
    unittest.main()
