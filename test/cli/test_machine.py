"""Machines that lack an extension, and processes in which no mapping may become executable."""

import ctypes
import errno
import mmap
import platform
import struct
import sys
import unittest
from pathlib import Path

from harness import COMMAND, ProgramTest
from modules import constant

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, PR_SET_MDWE = 22, 38, 65
SECCOMP_MODE_FILTER, MDWE_REFUSE_EXEC_GAIN = 2, 1
LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
ALLOW, FAIL = 0x7fff0000, 0x00050000 | errno.EPERM
NUMBER_OFFSET, PROTECTION_OFFSET = 0, 32
MMAP, MPROTECT, MEMFD_CREATE = {"x86_64": (9, 10, 319), "aarch64": (222, 226, 279)}[
    platform.machine()]
WRITE_AND_EXECUTE = mmap.PROT_WRITE | mmap.PROT_EXEC
# As systemd makes it for MemoryDenyWriteExecute: a call, and the protection it may not ask for.
SYSTEMD_RULES = [(MMAP, WRITE_AND_EXECUTE), (MPROTECT, mmap.PROT_EXEC)]

libc = ctypes.CDLL(None, use_errno=True)


def prctl(*arguments):
    if libc.prctl(*map(ctypes.c_ulong, (*arguments, 0, 0, 0))) != 0:
        raise OSError(ctypes.get_errno(), "prctl")


def refuse(rules):
    steps = []
    for number, bits in rules:
        steps += [(LOAD, 0, 0, NUMBER_OFFSET), (JUMP_IF_EQUAL, 0, 4, number),
                  (LOAD, 0, 0, PROTECTION_OFFSET), (AND, 0, 0, bits), (JUMP_IF_EQUAL, 0, 1, bits),
                  (RETURN, 0, 0, FAIL)]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))


class DenyWriteExecute(ProgramTest):
    def check_every_kind_of_code(self, restrict):
        forbidden = f"import mmap; mmap.mmap(-1, 1, prot={WRITE_AND_EXECUTE})"
        self.execute([sys.executable, "-c", forbidden], status=1, preexec_fn=restrict)
        self.write("a.wat", constant(7))
        self.output("compile", "a.wat", "-o", "a.elf", preexec_fn=restrict)
        self.output("compile", "--executable", "--invoke=get", "a.wat", "-o", "a")
        self.assertEqual(self.execute(["./a"], preexec_fn=restrict).stdout, "7\n")
        for words in ["--lazy a.wat", "--eager a.wat", "--debug-info a.wat", "--cache=cache a.wat",
                      "--cache=cache a.wat", "--allow-precompiled a.elf", "--profile=jitdump a.wat",
                      "--profile=jitdump --allow-precompiled a.elf"]:
            with self.subTest(words):
                self.assertEqual(self.output("--invoke=get", *words.split(), preexec_fn=restrict),
                                 "7\n")
        process = self.start("--invoke=get", "--profile=perfmap", "a.wat", preexec_fn=restrict)
        self.assertEqual(process.communicate(), (b"7\n", b""))
        Path(f"/tmp/perf-{process.pid}.map").unlink()

    def test_the_kernels_own_rule(self):
        self.check_every_kind_of_code(lambda: prctl(PR_SET_MDWE, MDWE_REFUSE_EXEC_GAIN))

    def test_the_filter_of_systemd(self):
        self.check_every_kind_of_code(lambda: refuse(SYSTEMD_RULES))

    def test_that_filter_without_memory_files(self):
        self.check_every_kind_of_code(lambda: refuse([*SYSTEMD_RULES, (MEMFD_CREATE, 0)]))


# The C library takes some extensions to imply others, so those go together.
MISSING = {
    "-abm": "LZCNT", "-movbe": "MOVBE", "-popcnt": "POPCNT", "-bmi2": "BMI2", "-avx2": "AVX2",
    "-fma": "FMA", "-sse4.1": "SSE4.1", "-bmi1,-bmi2": "BMI1, BMI2",
    "-ssse3,-sse4.2": "SSSE3, SSE4.2", "-xsave": "the system's support for AVX",
    "-avx": "AVX, the system's support for AVX",
}

if platform.machine() == "x86_64":
    class Extensions(ProgramTest):
        def emulate(self, features, *arguments, status=0):
            return self.execute(["qemu-x86_64", "-cpu", f"max,{features}", *COMMAND, *arguments],
                                status)

        def test_each_missing_one_is_named(self):
            self.write("a.wat", constant(7))
            for features, names in MISSING.items():
                with self.subTest(features):
                    result = self.emulate(features, "--invoke=get", "a.wat", status=1)
                    self.assertTrue(result.stderr.endswith(f"it lacks {names}\n"), result.stderr)

        def test_an_old_processor_still_compiles(self):
            self.write("a.wat", constant(7))
            self.emulate("-abm,-avx", "compile", "a.wat", "-o", "a.elf")
            self.assertEqual(self.output("--invoke=get", "--allow-precompiled", "a.elf"), "7\n")

        def test_no_other_extension_is_needed(self):
            self.write("a.wat", """(memory 1) (data (i32.const 0) "\\07")
                (func (export "get") (result i32) (i32.load (i32.const 0)))""")
            result = self.emulate("-fsgsbase,-f16c,-adx,-cx16,-lahf-lm", "--invoke=get", "a.wat")
            self.assertEqual(result.stdout, "7\n")

        def test_signals_of_the_emulator_are_handled(self):
            self.write("a.wat", """(memory 1)
                (func (export "load") (result i32) (i32.load (i32.const 65536)))
                (func (export "spin") (loop (br 0)))""")
            result = self.emulate("+avx2", "--invoke=load", "a.wat", status=134)
            self.assertIn("out of bounds memory access", result.stderr)
            result = self.emulate("+avx2", "--timeout=1s", "--invoke=spin", "a.wat", status=134)
            self.assertIn("interrupted", result.stderr)


if __name__ == "__main__":
    unittest.main()
