"""The command compile, compiled files, programs that run alone, and the cache."""

import os
import re
import resource
import signal
import stat
import subprocess
import unittest
from pathlib import Path

from harness import EMULATOR, PROJECT, ProgramTest
from modules import ADD, COUNT, ECHO, constant

ELF_MACHINES = {"x86_64": 62, "aarch64": 183}
FORMAT_VERSION_OFFSET = 104
CODE_OPTIONS = ["--munch=off", "--bounds=explicit", "--metered", "--canonical-nans", "--debug-info",
                "--disable=inlining", "--no-signals"]


class CompiledFiles(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("add.wat", ADD)

    def add_with(self, name):
        return self.output("--allow-precompiled", "--invoke", "add", name, "2", "3")

    def test_runs_only_when_allowed(self):
        self.output("compile", "add.wat", "-o", "add.elf")
        self.assertEqual(self.add_with("add.elf"), "5\n")
        self.refused(["--invoke", "add", "add.elf", "2", "3"], 1, "--allow-precompiled")
        self.refused(["validate", "add.elf"], 1, "compiled file")

    def test_output_may_have_the_longest_name(self):
        self.output("compile", "add.wat", "-o", "n" * 255)
        self.assertEqual(self.add_with("n" * 255), "5\n")
        self.output("compile", "--executable", "add.wat", "-o", "e" * 255)
        self.assertTrue(os.access(self.folder / ("e" * 255), os.X_OK))

    def test_file_for_either_target_runs(self):
        for target, machine in ELF_MACHINES.items():
            self.output("compile", "--target", target, "-o", "add.elf", "add.wat")
            self.assertEqual((self.folder / "add.elf").read_bytes()[18], machine)
            self.assertEqual(self.add_with("add.elf"), "5\n")

    def test_file_of_each_format_version_runs(self):
        self.output("compile", "add.wat", "-o", "add.elf")
        newest = (self.folder / "add.elf").read_bytes()[FORMAT_VERSION_OFFSET]
        self.assertGreater(newest, 0)
        for version in range(1, newest + 1):
            path = PROJECT / f"test/cli/formats/version-{version}.elf"
            words = ["--allow-precompiled", "--invoke", "sum", str(path)]
            self.assertEqual(self.output(*words, "4"), "10\n")
            self.refused([*words, "0"], 134, "out of bounds", "sum (function 0")

    def test_binutils_read_it(self):
        cross = "aarch64-linux-gnu-" if EMULATOR else ""
        self.write("a.wat", """(import "host" "first" (func)) (func $named (export "other"))
            (func (export "exported") unreachable) (func) (func $"odd\\00\\0a")""")
        self.output("compile", "a.wat", "-o", "a.elf")
        symbols = self.execute([f"{cross}nm", "--numeric-sort", "--format=just-symbols", "a.elf"])
        self.assertEqual(symbols.stdout.split(), ["named", "exported", "func3", "odd\\00\\0a"])
        listing = self.execute([f"{cross}objdump", "-d", "a.elf"])
        self.assertRegex(listing.stdout, r"<named>:\n.*\bret")
        self.assertEqual(self.execute([f"{cross}readelf", "--all", "a.elf"]).stderr, "")

    def test_aarch64_file_marks_its_instructions_and_data(self):
        self.write("a.wat", """(func $first) (func $second (result v128) (v128.const i32x4 1 2 3 4))
            (func $third)""")
        self.output("compile", "--target=aarch64", "a.wat", "-o", "a.elf")
        listing = self.execute(["readelf", "--syms", "a.elf"])
        self.assertEqual(listing.stderr, "")
        marks = re.findall(r"(\w{16}) +0 NOTYPE +LOCAL .* (\$[xd])", listing.stdout)
        [(start, size)] = re.findall(r"(\w{16}) +(\d+) FUNC .* second", listing.stdout)
        self.assertEqual(marks[0], ("0" * 16, "$x"))
        after = marks[marks.index((f"{int(start, 16) + int(size):016x}", "$d")) + 1]
        self.assertRegex(listing.stdout, f"{after[0]} .* third")
        self.assertEqual(after[1], "$x")

    def test_every_option_that_changes_code_gives_a_file_that_runs(self):
        for option in CODE_OPTIONS:
            self.output("compile", option, "add.wat", "-o", "add.elf")
            self.assertEqual(self.add_with("add.elf"), "5\n")

    def test_guest_cannot_change_its_running_code_through_the_file(self):
        self.write("a.wat", """(import "wasi_snapshot_preview1" "path_open"
              (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
            (memory (export "memory") 1) (data (i32.const 8) "a.elf")
            (func (export "truncate") (result i32)
              (call $open (i32.const 3) (i32.const 0) (i32.const 8) (i32.const 5) (i32.const 8)
                (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 0)))""")
        self.output("compile", "a.wat", "-o", "a.elf")
        self.assertEqual(self.output("--allow-precompiled", "--dir=.", "--invoke=truncate",
                                     "a.elf"), "0\n")
        self.assertEqual((self.folder / "a.elf").stat().st_size, 0)

    def test_damaged_file(self):
        self.output("compile", "add.wat", "-o", "add.elf")
        whole = (self.folder / "add.elf").read_bytes()
        flipped = whole.replace(b"\x20\x01\x6a\x0b", b"\x20\x01\x6b\x0b")
        for damaged, phrase in [(whole[:len(whole) // 2], "cut short"), (flipped, "damaged")]:
            self.refused(["--allow-precompiled", self.write("bad.elf", damaged)], 1, phrase)

    def test_fuel_applies_to_any_compiled_file(self):
        self.write("count.wat", COUNT)
        for option in ["--metered", "--verify"]:
            self.output("compile", option, "count.wat", "-o", "count.elf")
            self.refused("--allow-precompiled --fuel 99 --invoke count count.elf 99".split(),
                         134, "fuel")

    def test_standard_streams(self):
        with open(self.folder / "add.elf", "wb") as file:
            self.wasmunch("compile", "-", "-o", "-", input=ADD, stdout=file)
        self.assertEqual(self.add_with("add.elf"), "5\n")

    def test_output_that_is_no_regular_file_stays_what_it_is(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.output("compile", "--target=x86_64", "add.wat", "-o", "pipe")  # small enough to fit
        self.assertEqual(os.read(reader, 4), b"\x7fELF")

    def test_failed_write_keeps_the_earlier_file(self):
        self.write("add.elf", "earlier")
        self.refused(["compile", "add.wat", "-o", "add.elf"], 1, "add.elf", "too large",
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual((self.folder / "add.elf").read_text(), "earlier")
        self.assertEqual(sorted(os.listdir(self.folder)), ["add.elf", "add.wat"])

    def mode_after_compile(self, output, *options):
        self.output("compile", *options, "add.wat", "-o", output, umask=0o027)
        self.assertEqual((self.folder / output).read_bytes()[:4], b"\x7fELF")
        return stat.S_IMODE((self.folder / output).stat().st_mode)

    def test_new_file_follows_the_umask(self):
        self.assertEqual(self.mode_after_compile("add.elf"), 0o640)
        self.assertEqual(self.mode_after_compile("tool", "--executable"), 0o750)

    def test_replaced_file_keeps_its_mode(self):
        (self.folder / "link").symlink_to(self.write("file", ""))
        for output in ["file", "link"]:
            for mode, as_program in [(0o600, 0o700), (0o664, 0o775), (0o444, 0o555),
                                     (0o744, 0o744)]:
                (self.folder / "file").chmod(mode)
                self.assertEqual(self.mode_after_compile(output), mode)
                self.assertEqual(self.mode_after_compile(output, "--executable"), as_program)
        self.assertTrue((self.folder / "link").is_symlink())

    @unittest.skipIf(os.geteuid() != 0, "only root can give a file away")
    def test_replaced_file_keeps_its_owner(self):
        os.chown(path := self.folder / self.write("file", ""), 12, 34)
        self.mode_after_compile("file")
        self.assertEqual((path.stat().st_uid, path.stat().st_gid), (12, 34))

    def test_wrong_outputs(self):
        self.refused(["compile", "add.wat", "-o", "./add.wat"], 2, "replace the input")
        for option in ["--verify", "--executable"]:
            for output, cause in [("nowhere/out", "No such"), (".", "Is a directory"),
                                  ("/dev/full", "No space")]:
                self.refused(["compile", option, "add.wat", "-o", output], 1, output, cause)


class Executables(ProgramTest):
    def build(self, source, *options):
        self.output("compile", "--executable", *options, self.write("a.wat", source), "-o", "tool")
        (self.folder / "a.wat").unlink()
        return [*EMULATOR, "./tool"]

    def test_every_argument_goes_to_the_guest(self):
        result = self.execute([*self.build(ECHO), "--help", "run"])
        self.assertEqual(result.stdout, "tool\0--help\0run\0")

    def test_keeps_the_options_of_run(self):
        tool = self.build(ECHO, "--env", "A=1", "--trap-unknown-imports", "--env", "LATER")
        result = self.execute(tool, env={**os.environ, "LATER": "2"})
        self.assertEqual(result.stdout, "tool\0A=1\0LATER=2\0")
        tool = self.build(COUNT, "--invoke", "count", "--fuel", "1000")
        self.assertEqual(self.execute([*tool, "10"]).stdout, "7\n")
        self.assertIn("fuel", self.execute([*tool, "-1"], 134).stderr)

    def test_without_signals_has_no_handler(self):
        text = """(import "wasi_snapshot_preview1" "fd_read"
                (func $read (param i32 i32 i32 i32) (result i32)))
            (import "wasi_snapshot_preview1" "fd_write"
                (func $write (param i32 i32 i32 i32) (result i32)))
            (memory (export "memory") 1) (data (i32.const 0) "\\10\\00\\00\\00\\01")
            (func (export "_start")
                (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
                (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
                unreachable)"""
        environment = {**os.environ, "ASAN_OPTIONS": "handle_sigfpe=0"}
        for option, expected in [("--metered", True), ("--no-signals", False)]:
            with subprocess.Popen(self.build(text, "--timeout=100", option), cwd=self.folder,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, env=environment) as tool:
                assert tool.stdout is not None
                tool.stdout.read(1)
                status = Path(f"/proc/{tool.pid}/status").read_text()
                self.assertIn(b"unreachable", tool.communicate()[1])
            caught = int(re.findall(r"SigCgt:\s*(\w+)", status)[0], 16)
            self.assertEqual(caught >> (signal.SIGFPE - 1) & 1, expected)

    if EMULATOR:  # qemu has handlers of its own
        del test_without_signals_has_no_handler

    def test_cut_short(self):
        tool = self.build(ECHO)
        os.truncate(self.folder / "tool", (self.folder / "tool").stat().st_size - 1)
        self.assertIn("cut short", self.execute(tool, 1).stderr)

    def test_host_target_only(self):
        self.output("compile", self.write("a.wat", ADD), "-o", "a.elf")
        machine = (self.folder / "a.elf").read_bytes()[18]
        for target, number in ELF_MACHINES.items():
            self.wasmunch("compile", "--executable", "--target", target, "a.wat", "-o", "tool",
                          status=0 if number == machine else 2)


class Cache(ProgramTest):
    def get(self, value, *options):
        name = self.write("a.wat", constant(value))
        self.assertEqual(self.output("--cache=cache", *options, "--invoke=get", name), f"{value}\n")

    def entries(self):
        return {path: path.stat() for path in (self.folder / "cache").iterdir()}

    def test_is_private_and_reused(self):
        self.get(1)
        self.assertEqual(stat.S_IMODE((self.folder / "cache").stat().st_mode), 0o700)
        [(path, before)] = self.entries().items()
        self.assertEqual(stat.S_IMODE(before.st_mode), 0o600)
        self.get(1)
        self.assertEqual(path.stat().st_ino, before.st_ino)

    def test_entry_that_others_can_write_is_replaced(self):
        self.get(1)
        [path] = self.entries()
        path.chmod(0o666)
        self.get(1)
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)

    def test_module_and_options_choose_the_entry(self):
        self.get(1)
        self.get(2)
        for option in CODE_OPTIONS:
            self.get(2, option)
        self.get(2, "--jobs=3", "--verify")
        self.assertEqual(len(self.entries()), 2 + len(set(CODE_OPTIONS) - {"--debug-info"}))
        self.refused("--cache=cache --fuel=0 --invoke=get a.wat".split(), 134, "fuel")

    def test_survives_damage(self):
        self.get(1)
        [other] = self.entries()
        self.get(2)
        [path] = self.entries().keys() - {other}
        whole = path.read_bytes()
        for damaged in [b"", whole[:-1], whole[:100] + bytes(len(whole) - 100), other.read_bytes()]:
            path.write_bytes(damaged)
            self.get(2)
            self.assertEqual(path.read_bytes(), whole)

    def test_concurrent_runs(self):
        name = self.write("a.wat", constant(5))
        runs = [self.start("--cache=cache", "--invoke=get", name) for _ in range(6)]
        self.assertEqual([run.communicate() for run in runs], [(b"5\n", b"")] * 6)
        self.assertEqual(len(self.entries()), 1)

    def test_size_limit(self):
        self.get(0)
        limit = 3 * sum(status.st_size for status in self.entries().values())
        for value in range(1, 6):
            self.get(value, f"--cache-size={limit}")
        size = sum(status.st_size for status in self.entries().values())
        self.assertTrue(0 < size <= limit, size)

    def test_entry_used_longest_ago_goes_first(self):
        self.get(1)
        [(kept, status)] = self.entries().items()
        self.get(2)
        [dropped] = self.entries().keys() - {kept}
        for age, path in enumerate([kept, dropped]):
            os.utime(path, (age, age))
        self.write("cache/notes.txt", "not an entry" * status.st_size)
        self.get(1)
        self.get(3, f"--cache-size={2 * status.st_size}")
        self.assertEqual([kept.exists(), dropped.exists(), len(self.entries())], [True, False, 3])

    def test_refused_if_others_can_write(self):
        self.get(1)
        (self.folder / "cache").chmod(0o777)
        self.refused("--cache=cache --invoke=get a.wat".split(), 1, "cache", "nobody else")

    def test_unused_within_the_guests_reach(self):
        self.write("a.wat", constant(1))
        for folder in ["box/inner", "elsewhere"]:
            (self.folder / folder).mkdir(parents=True, mode=0o700)
        (self.folder / "into").symlink_to("box/inner")
        (self.folder / "box/out").symlink_to("../elsewhere")
        # qemu gives a program another root, unless the whole path is in one system call.
        (self.folder / "through").symlink_to("box/out" if EMULATOR else self.folder / "box/out")
        for cache in ["box", "box/new/deeper", "elsewhere/../box/inner", "into", "box/out",
                      "through/cache", "missing/../box/cache"]:
            with self.subTest(cache):
                result = self.wasmunch("--cache", cache, "--dir", "box", "--invoke=get", "a.wat")
                self.assertEqual(result.stdout, "1\n")
                self.assertRegex(result.stderr, "^.* is not used: .* the guest can write box\n$")
        result = self.wasmunch("--cache=../../elsewhere", "--dir=..", "--invoke=get", "../../a.wat",
                               cwd=self.folder / "box/inner")
        self.assertIn("is not used", result.stderr)
        self.assertEqual({path.name for name in ["box", "elsewhere"]
                          for path in (self.folder / name).rglob("*")}, {"inner", "out"})
        self.output("--cache=box/inner", "--read-only-dir=box", "--invoke=get", "a.wat")
        self.output("--cache=../elsewhere", "--dir=.", "--invoke=get", "../a.wat",
                    cwd=self.folder / "box")


if __name__ == "__main__":
    unittest.main()
