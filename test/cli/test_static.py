"""A static build: the program, and the programs that it writes, need no other file."""

import os
import shutil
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

    def test_in_an_empty_root(self):
        shutil.copy(COMMAND[-1], self.folder / "wasmunch")
        as_root = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]
        inside = [*as_root, shutil.which("chroot") or "/usr/sbin/chroot", "."]
        self.write("a.wat", ADDING)
        self.execute([*inside, "/wasmunch", "a.wat"], 6)
        self.execute([*inside, "/wasmunch", "compile", "--executable", "a.wat", "-o", "sum"])
        self.execute([*inside, "/sum"], 6)


if __name__ == "__main__":
    unittest.main()
