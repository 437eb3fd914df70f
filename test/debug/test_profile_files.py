"""The files of --profile, read as their specifications say."""

import os
import struct
import unittest
from pathlib import Path

from debugging import DebugTest

MODULE = r"""(module
  (func (export "two\nlines") (result i32) (i32.const 0x1234))
  (func $named (export "run") (result i32) (i32.const 7))
  (func))"""
NAMES = [r"two\0alines", "named", "func2"]


class ProfileFiles(DebugTest):
    def run_with(self, kind, *words):
        """Gives the process id."""
        process = self.start("--profile", kind, "--invoke", "run",
                             *(words or [self.write("module.wat", MODULE)]))
        self.addCleanup(Path(f"/tmp/perf-{process.pid}.map").unlink, missing_ok=True)
        self.assertEqual(process.communicate(), (b"7\n", b""))
        return process.pid

    def test_map_has_a_line_for_each_function(self):
        module = self.write("module.wat", MODULE)
        self.output("compile", module, "-o", "module.elf")
        for words in [[module], ["--lazy", module], ["--allow-precompiled", "module.elf"]]:
            text = Path(f"/tmp/perf-{self.run_with('perfmap', *words)}.map").read_text()
            rows = [line.split(" ", 2) for line in text.splitlines()][-len(NAMES):]
            self.assertEqual([name for _, _, name in rows], NAMES)
            for (start, size, _), (following, _, _) in zip(rows, rows[1:]):
                self.assertIn(int(size, 16), range(1, int(following, 16) - int(start, 16) + 1))

    def test_dump_has_a_record_for_each_function(self):
        process = self.run_with("jitdump")
        dump = (self.folder / f"jit-{process}.dump").read_bytes()
        magic, version, place, machine, _, owner, time, flags = struct.unpack_from("<6I2Q", dump)
        self.assertEqual((magic, version, place, owner, flags), (0x4a695444, 1, 40, process, 0))
        self.assertIn(machine, (62, 183))
        records: list[tuple[str, bytes]] = []
        while place < len(dump):
            kind, size, later, owner, _, virtual, address, code_size, number = struct.unpack_from(
                "<2IQ2I4Q", dump, place)
            name, _, code = dump[place + 56:place + size].partition(b"\0")
            self.assertEqual((kind, owner, virtual, code_size, number),
                             (0, process, address, len(code), len(records)))
            self.assertGreaterEqual(later, time)
            records.append((name.decode(), code))
            place += size
        self.assertEqual([name for name, _ in records], NAMES)
        # mov eax, 0x1234 or mov w0, 0x1234
        self.assertRegex(records[0][1].hex(), "b8341200|80468252")

    def test_a_link_in_the_files_place_is_not_followed(self):
        precious = self.folder / self.write("precious", "kept")
        self.refused(["--profile", "jitdump", "--invoke", "run", self.write("module.wat", MODULE)],
                     1, "cannot write jit-",
                     preexec_fn=lambda: os.symlink(precious, f"jit-{os.getpid()}.dump"))
        self.assertEqual(precious.read_text(), "kept")

    # Each frame keeps more values across its call than there are callee-saved registers.
    def test_code_with_a_frame_pointer_is_right(self):
        products = " ".join(f"(i32.mul (local.get $n) (i32.const {k + 2}))" for k in range(12))
        module = self.write("sum.wat", f"""(tag $tag (param i32))
          (func $sum (export "sum") (param $n i32) (result i32)
            (if (i32.eqz (local.get $n)) (then (throw $tag (i32.const 7))))
            {products} (call $guarded (i32.sub (local.get $n) (i32.const 1))) {"i32.add " * 12})
          (func $guarded (param i32) (result i32)
            (try_table (result i32) (catch $tag 0) (call $sum (local.get 0))))""")
        for option in ["--verify", "--plain", "--no-signals"]:
            output = self.output("--profile", "jitdump", option, "--invoke", "sum", module, "10")
            self.assertEqual(int(output), 7 + sum(range(11)) * sum(range(2, 14)))


if __name__ == "__main__":
    unittest.main()
