"""A full disk or a kill, at each step of writing a file. strace brings them about."""

import itertools
import resource
import signal
import subprocess
import unittest

from harness import COMMAND, PATIENCE_SECONDS, TIERED, ProgramTest
from modules import constant

# A question mark lets a host lack the call.
WRITES = "write"
RENAMES = "?rename,?renameat,?renameat2"
FULL_DISK = "error=ENOSPC"
KILL = "signal=KILL"


class InterruptedWrites(ProgramTest):
    def with_each_fault(self, fault, *arguments):
        """Gives the result of a run with the fault at each write, then at each rename."""
        for calls in [WRITES, RENAMES]:
            for number in itertools.count(1):
                earlier = self.files()
                strace = ["strace", "-o", "trace", "-e", f"trace={calls}",
                          "-e", f"inject={calls}:{fault}:when={number}"]
                result = subprocess.run([*strace, *COMMAND, *arguments], cwd=self.folder,
                                        capture_output=True, text=True, timeout=PATIENCE_SECONDS)
                trace = (self.folder / "trace").read_text().splitlines()
                struck = [line for line in trace if line.endswith(("(INJECTED)", "= ?"))]
                if not struck or struck[0].startswith("write(1,"):
                    # The file was finished before the fault.
                    self.assertGreater(number, 1, result.stderr)
                    self.restore(earlier)
                    break
                yield result

    def files(self):
        return {path: path.read_bytes() for path in (self.folder / "out").iterdir()}

    def restore(self, files):
        for path in self.files().keys() - files.keys():
            path.unlink()
        for path, contents in files.items():
            path.write_bytes(contents)

    def setUp(self):
        super().setUp()
        self.write("old.wat", constant(1))
        self.write("new.wat", constant(2))
        (self.folder / "out").mkdir(mode=0o700)

    def check_compile(self, *options):
        self.output("compile", *options, "old.wat", "-o", "out/file")
        earlier = self.files()
        arguments = ["compile", *options, "new.wat", "-o", "out/file"]
        for result in self.with_each_fault(FULL_DISK, *arguments):
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "out/file.*No space left")
            self.assertEqual(self.files(), earlier)
        for result in self.with_each_fault(KILL, *arguments):
            self.assertEqual(result.returncode, -signal.SIGKILL)
            self.assertLessEqual(earlier.items(), self.files().items())

    def test_compiled_file(self):
        self.check_compile()

    def test_executable(self):
        self.check_compile("--executable")

    def test_cache(self):
        cached = ["--cache=out", "--invoke=get"]
        self.output(*cached, "old.wat")
        earlier = self.files()
        for result in self.with_each_fault(FULL_DISK, *cached, "new.wat"):
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "2\n", ""))
            self.assertEqual(self.files(), earlier)
        for result in self.with_each_fault(KILL, *cached, "new.wat"):
            self.assertEqual(result.returncode, -signal.SIGKILL)
            self.assertLessEqual(earlier.items(), self.files().items())
        # What the killed runs left counts toward the limit, and goes like any old entry.
        limit = sum(map(len, earlier.values()))
        self.assertEqual(self.output(f"--cache-size={limit}", *cached, "new.wat"), "2\n")
        self.assertEqual(sum(map(len, self.files().values())), limit)


class LittleAddressSpace(ProgramTest):
    @staticmethod
    def limited_to(size):
        return lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))

    def test_a_shared_memory_leaves_room_for_the_rest(self):
        self.write("a.wat", """(memory $shared 1 65536 shared) (memory $other 1)
            (type $bytes (array i8))
            (func (export "grow") (result i32 i32 i32)
              (memory.grow $shared (i32.const 4096))
              (memory.grow $other (i32.const 2048))
              (array.len (array.new_default $bytes (i32.const 1000))))""")
        just_over_a_gigabyte = self.limited_to((1024 + 64) << 20)
        self.assertEqual(self.output("--invoke=grow", "a.wat", preexec_fn=just_over_a_gigabyte),
                         "1\n1\n1000\n")

    def test_accesses_are_still_checked(self):
        limit = self.limited_to(1 << 30)
        self.write("a.wat", """(memory 1)
            (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))""")
        self.output("compile", "a.wat", "-o", "a.elf")
        for name in ["a.wat", "a.elf"]:
            load = ["--allow-precompiled", "--invoke=load", name]
            self.assertEqual(self.output(*load, "65532", preexec_fn=limit), "0\n")
            self.refused([*load, "65533"], 134, "out of bounds", preexec_fn=limit)

    def test_another_engine_can_attach(self):
        # The vector has the function compiled, and the memory moves under it.
        self.write("a.wat", """(memory 1) (data (i32.const 0) "*")
            (func (export "load") (param i32) (result i32) (local v128)
              (drop (memory.grow (i32.const 1000))) (i32.load (local.get 0)))""")
        load = [*TIERED, "--invoke", "load", "a.wat"]
        limit = self.limited_to(1 << 30)
        self.assertEqual(self.execute([*load, "0"], preexec_fn=limit).stdout, "42\n")
        past_the_end = self.execute([*load, str(1001 << 16)], 134, preexec_fn=limit)
        self.assertIn("out of bounds", past_the_end.stderr)


if __name__ == "__main__":
    unittest.main()
