"""Data reaches the disk, or its loss is reported. strace shows the calls, and makes them fail."""

import os
import re
import unittest

from harness import COMMAND, ProgramTest, guest
from modules import ADD

# A question mark lets a host lack the call.
SYNCS_AND_RENAMES = "trace=fsync,fdatasync,?rename,?renameat,?renameat2"


class Durability(ProgramTest):
    def traced(self, strace_options, *arguments, **options):
        # The leak checker cannot work in a process that is traced.
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        words = ["strace", "-o", "trace", "-y", *strace_options, *COMMAND, *arguments]
        return self.execute(words, env=environment, **options)

    def setUp(self):
        super().setUp()
        self.write("add.wat", ADD)
        self.write("real/file", "earlier")

    def test_compile_syncs_the_file_and_then_its_folder(self):
        (self.folder / "link").symlink_to("real/file")
        for option in ["--verify", "--executable"]:
            for output in [f"real/new{option}", "real/file", "link"]:
                self.traced(["-e", SYNCS_AND_RENAMES], "compile", option, "add.wat", "-o", output)
                calls = re.findall(r"(?m)^[fr].*", (self.folder / "trace").read_text())
                self.assertRegex("\n".join(calls), r"^fsync\(.*/real/.*\.tmp>\) += 0\n"
                                 r"rename.* = 0\nfsync\(.*/real>\) += 0$")

    def test_large_file_starts_for_the_disk_before_its_sync(self):
        self.write("large.wat", f'(module (memory 20) (data (i32.const 0) "{"x" * 1_200_000}"))')
        self.traced(["-e", "trace=/sync"], "compile", "large.wat", "-o", "real/file")
        self.assertRegex((self.folder / "trace").read_text(),
                         r"(sync_file_range.*\.tmp>.*\n){2}fsync\(.*\.tmp>")

    def test_failed_sync_keeps_the_earlier_file(self):
        for option in ["--verify", "--executable"]:
            result = self.traced(["-e", "inject=fsync:error=EIO"], "compile", option, "add.wat",
                                 "-o", "real/file", status=1)
            self.assertRegex(result.stderr, "real/file.*(Input/output|I/O) error")
            self.assertEqual(os.listdir(self.folder / "real"), ["file"])
            self.assertEqual((self.folder / "real/file").read_text(), "earlier")

    def test_file_system_that_cannot_sync(self):
        self.traced(["-e", "inject=fsync:error=EINVAL"], "compile", "add.wat", "-o", "real/file")
        self.assertEqual((self.folder / "real/file").read_bytes()[:4], b"\x7fELF")

    def test_error_of_close_reaches_the_guest(self):
        with open(path := self.folder.resolve() / "log", "wb") as log:
            self.traced(["-P", str(path), "-e", "inject=close:error=EIO"], "--dir=.",
                        guest("closing"), "fail_to_close", stdout=log)


if __name__ == "__main__":
    unittest.main()
