"""Compiled files of components, programs that hold one, and the cache."""

import unittest

from component_texts import command
from harness import EMULATOR, PROJECT, ProgramTest

FORMATS = PROJECT / "test/cli/formats"
SOURCE = str(FORMATS / "share.wat")
FORMAT_VERSION_OFFSET = 104
LOADED = "nothing was compiled"
MODULE_COUNT = 3  # with the adapter


class CompiledFiles(ProgramTest):
    def compile(self, *options):
        self.output("compile", *options, SOURCE, "-o", "a.elf")
        return (self.folder / "a.elf").read_bytes()

    def loaded_count(self, *options, file="a.elf", **settings):
        """Runs it, and gives how many of its modules had their code from the file."""
        result = self.wasmunch("--allow-precompiled", "--stats", *options, "--invoke", "share(4)",
                               file, **settings)
        self.assertEqual(result.stdout, "15\n")
        return result.stderr.count(LOADED)

    def test_it_runs_without_compiling(self):
        file = self.compile()
        self.assertEqual(self.loaded_count(), MODULE_COUNT)
        self.assertEqual(self.loaded_count("--dir", "."), MODULE_COUNT)  # which copies it
        self.assertEqual(self.loaded_count(file="-", input=file.decode("latin-1")), MODULE_COUNT)
        self.refused(["--allow-precompiled", "--invoke", "share(0)", "a.elf"], 134,
                     "divide by zero", "at divide (module 0", "at share (module 1")

    def test_it_must_be_allowed(self):
        self.compile()
        self.refused(["--invoke", "share(4)", "a.elf"], 1, "--allow-precompiled")
        self.refused(["validate", "a.elf"], 1, "compiled file")

    def test_the_same_bytes_every_time(self):
        file = self.compile("--jobs", "1")
        self.assertEqual(self.start("compile", SOURCE, "-o", "-").communicate(), (file, b""))

    def test_code_that_does_not_suit_is_made_again(self):
        self.compile()
        for words in ["--fuel 1000", "--bounds explicit", "--deterministic",
                      "--features -tail-call"]:  # which changes the adapter
            self.assertEqual(self.loaded_count(*words.split()), 0, words)
        counts = []
        for target in ["x86_64", "aarch64"]:
            self.compile("--target", target)
            counts.append(self.loaded_count())
        self.assertEqual(sorted(counts), [0, MODULE_COUNT])

    def test_metered_code_takes_fuel(self):
        self.compile("--metered")
        self.assertEqual(self.loaded_count("--fuel", "1000"), MODULE_COUNT)
        self.refused(["--allow-precompiled", "--fuel", "2", "--invoke", "share(4)", "a.elf"], 134,
                     "fuel")

    def test_features_are_checked_again(self):
        self.write("a.wat", command("(i32.extend8_s (i32.const 0))"))
        self.output("compile", "a.wat", "-o", "a.elf")
        for feature in ["sign-extension", "component-model"]:
            self.refused(["--allow-precompiled", "--features", f"-{feature}", "a.elf"], 1, feature)

    def test_damage_is_found(self):
        file = self.compile()
        for place in [80, 90, 150, 160, 230, len(file) // 2, len(file) - 1]:
            self.write("b.elf", file[:place] + bytes([file[place] ^ 1]) + file[place + 1:])
            self.refused(["--allow-precompiled", "b.elf"], 1, "the compiled file is")
            self.refused(["--allow-precompiled", self.write("b.elf", file[:place])], 1, "cut short")

    def test_a_file_of_each_format_still_runs(self):
        self.assertEqual(self.compile()[FORMAT_VERSION_OFFSET], 2)
        self.assertEqual(self.loaded_count(file=str(FORMATS / "version-2.elf")), 0)

    def test_a_component_without_modules(self):
        self.output("compile", self.write("a.wat", "(component)"), "-o", "a.elf")
        self.refused(["--allow-precompiled", "a.elf"], 1, "no command")

    def test_binutils_read_it(self):
        cross = "aarch64-linux-gnu-" if EMULATOR else ""
        self.compile()
        listing = self.execute([f"{cross}objdump", "-d", "a.elf"]).stdout
        for name in ["divide", "adapter", "share"]:
            self.assertIn(f"<{name}>:\n", listing)
        self.assertRegex(listing, r"<divide>:\n(.+\n)*.*div")
        self.assertEqual(self.execute([f"{cross}readelf", "--all", "a.elf"]).stderr, "")

    def test_a_program_that_runs_alone(self):
        self.output("compile", "--executable", "--invoke", "share(4)", SOURCE, "-o", "share")
        self.assertEqual(self.execute([*EMULATOR, "./share"]).stdout, "15\n")
        self.write("a.wat", command("(loop (br 0)) unreachable"))
        self.output("compile", "--executable", "--fuel", "100", "a.wat", "-o", "spin")
        self.assertIn("(module 0", self.execute([*EMULATOR, "./spin"], 134).stderr)

    def test_no_program_is_written_that_could_never_start(self):
        words = ["compile", "--executable", SOURCE, "-o", "share"]
        self.refused(words, 1, "no command", "share(")
        self.refused([*words, "--invoke", "shar(4)"], 1, "Did you mean share?")
        self.refused([*words, "--invoke", "share(-4)"], 2, "out of range")
        self.assertFalse((self.folder / "share").exists())

    def test_the_cache_keeps_each_module_that_is_worth_it(self):
        self.write("a.wat", command("i32.const 0", f'(data "{"x" * 5000}")'))
        words = ["--cache", "cache", "--stats"]
        self.assertNotIn(LOADED, self.wasmunch(*words, "a.wat").stderr)
        self.assertIn(LOADED, self.wasmunch(*words, "a.wat").stderr)
        self.wasmunch(*words, "--invoke", "share(4)", SOURCE)
        self.assertEqual(len(list((self.folder / "cache").iterdir())), 1)


if __name__ == "__main__":
    unittest.main()
