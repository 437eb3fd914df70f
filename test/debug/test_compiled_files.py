"""Debug information leaves the code as it was, and another reader of DWARF finds it sound."""

import re
import unittest

from costly_components import CORE_INSTANCE, MODULE, component, section
from debugging import DebugTest
from programs import encode, random_program

TARGETS = ["x86_64", "aarch64"]


class CompiledFiles(DebugTest):
    def compile(self, module, *options):
        self.output("compile", *options, module, "-o", "out.elf")
        return (self.folder / "out.elf").read_bytes()

    def code(self, module, *options):
        self.compile(module, *options)
        return self.execute(["readelf", "-x", ".text", "-x", ".wasmunch.tables", "out.elf"]).stdout

    def modules(self):
        yield self.build("average.c", "-O2", "-g")
        yield self.build("variables.c", "-O0", "-gdwarf-5")
        yield self.build("variables.cpp", "-O1", "-g")
        for seed in range(8):
            yield self.write(f"{seed}.wasm", encode(random_program(seed)))

    def test_code_is_the_same_with_and_without(self):
        for module in self.modules():
            for target in TARGETS:
                with self.subTest(module=module, target=target):
                    plain = self.code(module, "--target", target)
                    self.assertGreater(len(plain), 1000)
                    self.assertTrue(plain == self.code(module, "--target", target, "--debug-info"))

    def test_llvm_verifies_the_dwarf(self):
        for module in self.modules():
            for target in TARGETS:
                with self.subTest(module=module, target=target):
                    self.compile(module, "--target", target, "--debug-info")
                    report = self.execute(["llvm-dwarfdump-19", "--verify", "out.elf"]).stdout
                    self.assert_in_order(report, r"Verifying unit: 5 /", "No errors")

    def test_code_is_scheduled_ahead_of_an_inlined_constant(self):
        count = 40
        loads = " ".join(f"(local.set {i + 1} (i32.load offset={4 * i} (local.get 0)))"
                         for i in range(count))
        products = " ".join(f"(i32.mul (local.get {i}) (local.get {i + 1}))"
                            for i in range(1, count, 2))
        module = self.write("early.wat", f"""(module (memory 1)
            (func $scale (param i32) (result i32) (i32.clz (i32.mul (local.get 0) (i32.const 77))))
            (func (param i32) (result i32) (local {"i32 " * count}) {loads}
              (if (result i32) (local.get 0)
                (then (call $scale (local.get 0)) {products} (local.get 0)
                      {"(i32.sub)" * (count // 2 + 1)})
                (else (i32.const 0)))))""".encode())
        self.compile(module, "--target", "x86_64", "--debug-info")

    def test_long_names_are_not_repeated_for_each_inlined_call(self):
        name = "a" + "\u00e9" * 3000
        module = self.write("long.wat", f"""(module (memory 1)
            (func $load (param $"{name}" i32) (result i32) (i32.load (local.get 0)))
            (func (param i32) (result i32) (local.get 0) {"(call $load)" * 50}))""".encode())
        compiled = self.compile(module, "--debug-info")
        entries = self.execute(["llvm-dwarfdump-19", "out.elf"]).stdout
        self.assertGreater(entries.count("DW_TAG_inlined_subroutine"), 10)
        # It is cut between two characters.
        self.assertEqual(compiled.count(name[:2048].encode() + b"\0"), 1)

    def test_the_names_of_the_source_stay_text(self):
        module = (self.folder / self.build("variables.c", "-g")).read_bytes()
        compiled = self.compile(self.write("names.wasm", module.replace(b"weights", b"w\x1b[2Jts")),
                                "--debug-info")
        entries = self.execute(["llvm-dwarfdump-19", "out.elf"]).stdout
        self.assertEqual(entries.count(r'"w\\1b[2Jts"'), 3)
        self.assertEqual(compiled.count(b"w\x1b[2Jts"), 1)  # in the module itself

    def test_a_broken_unit_loses_only_its_own_entries(self):
        module = bytearray((self.folder / self.build("variables.c", "-g")).read_bytes())
        start = module.index(b"\x0b.debug_info") + len(b"\x0b.debug_info")
        length = int.from_bytes(module[start:start + 4], "little")
        module[start + 11:start + 4 + length] = b"\xff" * (length - 7)
        self.compile(self.write("broken.wasm", bytes(module)), "--debug-info")
        self.execute(["llvm-dwarfdump-19", "--verify", "out.elf"])
        entries = self.execute(["llvm-dwarfdump-19", "out.elf"]).stdout
        self.assertIn('"weights"', entries)

    def test_a_path_of_dots_keeps_its_place_among_the_files(self):
        module = (self.folder / self.build("average.c", "-O2", "-g")).read_bytes()
        self.compile(self.write("dots.wasm", module.replace(b"average.c", b"././././.")),
                     "--debug-info")
        self.assertIn('name: "."',
                      self.execute(["llvm-dwarfdump-19", "--debug-line", "out.elf"]).stdout)

    def test_the_file_is_the_same_for_any_number_of_threads(self):
        module = self.build("average.c", "-O2", "-g")
        self.assertTrue(self.compile(module, "--debug-info", "--jobs", "1")
                        == self.compile(module, "--debug-info", "--jobs", "4"))


class Components(DebugTest):
    def described(self, file, target):
        """What its DWARF says, without the offsets and addresses at which that lies."""
        self.output("compile", "--debug-info", "--target", target, file, "-o", "a.elf")
        self.assertIn("No errors", self.execute(["llvm-dwarfdump-19", "--verify", "a.elf"]).stdout)
        listing = self.execute(["llvm-dwarfdump-19", "a.elf"]).stdout
        return re.sub("0x[0-9a-f]+", "", listing.split("contents:")[1]).split()

    def test_each_module_is_described_as_it_is_alone(self):
        files = [self.build_alone("checks.c"), self.build_alone("checks.c", "-O2", "-gdwarf-5"),
                 self.write("random.wasm", encode(random_program(1)))]
        modules = [section(MODULE, (self.folder / file).read_bytes()) for file in files]
        instances = [b"\0" + bytes([index, 0]) for index in range(len(files))]
        self.write("all.wasm", component(*modules, section(CORE_INSTANCE, instances)))
        for target in TARGETS:
            alone = [word for file in files for word in self.described(file, target)]
            self.assertTrue(self.described("all.wasm", target) == alone)
            symbols = self.execute(["readelf", "-sW", "a.elf"]).stdout
            entries = self.execute(["llvm-dwarfdump-19", "a.elf"]).stdout
            starts = set(re.findall(r"DW_AT_low_pc\s+\(0x(\w+)", entries))
            self.assertLessEqual(starts, set(re.findall(r": (\w+) +\d+ FUNC", symbols)))
            self.assertEqual(len(starts), entries.count("DW_AT_frame_base"))


if __name__ == "__main__":
    unittest.main()
