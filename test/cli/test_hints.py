"""--record-hints, and what the compiler makes of hints."""

import os
import unittest
from collections.abc import Iterator

from harness import ProgramTest

PREFIX = "metadata.code."
CODE_SECTION = 10

# Of 8,192 turns, every 16th calls $rare through the table, and takes case 1 of the br_table.
MODULE = """(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (type $step (func (param i32) (result i32)))
  (table funcref (elem $common $rare))
  (func $common (type $step) (i32.add (local.get 0) (i32.const 3)))
  (func $rare (type $step) (i32.mul (local.get 0) (i32.const 5)))
  (func $unused (type $step) (br_if 0 (local.get 0) (local.get 0)))
  (func $work (export "work") (param $end i32) (result i32) (local $turn i32) (local $sum i32)
    (loop $next
      (local.set $sum (call_indirect (type $step) (local.get $sum)
                        (i32.eqz (i32.and (local.get $turn) (i32.const 15)))))
      (block (block (block (br_table 0 1 2 (i32.eqz (i32.and (local.get $turn) (i32.const 15)))))
        (local.set $sum (i32.xor (local.get $sum) (local.get $turn)))))
      (if (i32.eq (local.get $turn) (i32.const -1))
        (then (local.set $sum (call $unused (local.get $sum)))))
      (br_if $next (i32.lt_u (local.tee $turn (i32.add (local.get $turn) (i32.const 1)))
                             (i32.const 8192))))
    (if (i32.eq (local.get $end) (i32.const 1)) (then (call $exit (i32.const 3))))
    (if (i32.eq (local.get $end) (i32.const 2)) (then unreachable))
    (local.get $sum))
  (@custom "mine" "kept"))"""
COMMON, RARE, WORK = 1, 2, 4

Hints = dict[int, list[list[int]]]  # by function, the numbers of each hint


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data

    def take(self, size: int) -> bytes:
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def number(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def sized(self) -> "Reader":
        return Reader(self.take(self.number()))

    def numbers(self) -> Iterator[int]:
        while self.data:
            yield self.number()


def sections_of(binary: bytes) -> Iterator[tuple[int | str, bytes]]:
    """A custom section goes by its name."""
    reader = Reader(binary[8:])
    while reader.data:
        kind, contents = reader.number(), reader.sized()
        yield kind or contents.sized().data.decode(), contents.data


def read_hints(contents: bytes) -> Hints:
    reader = Reader(contents)
    hints: Hints = {}
    for _ in range(reader.number()):
        values = hints[reader.number()] = []
        for _ in range(reader.number()):
            reader.number()
            values.append(list(reader.sized().numbers()))
    return hints


class HintsTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("in.wat", MODULE)

    def record(self, *options: str, source: str = "in.wat", end: int = 0, status: int = 0) -> bytes:
        self.wasmunch("--record-hints=out.wasm", *options, "--invoke=work", source, str(end),
                      status=status)
        return (self.folder / "out.wasm").read_bytes()

    def hints(self, binary: bytes, name: str) -> Hints:
        return read_hints(dict(sections_of(binary))[PREFIX + name])

    def ssa(self, binary: bytes) -> str:
        name = self.write("shown.wasm", binary)
        return self.output("explain", "--func=work", "--stage=ssa", name)

    def test_the_sections_say_what_ran(self) -> None:
        binary = self.record()
        self.assertEqual(self.hints(binary, "wasmunch_counts"), {
            COMMON: [[7680]], RARE: [[512]],
            WORK: [[1], [7680, 512, 0], [8192, 0], [1, 8191], [1, 0], [1, 0]]})
        self.assertEqual(self.hints(binary, "branch_hint"), {WORK: [[0], [1]]})
        self.assertEqual(self.hints(binary, "instr_freq"), {WORK: [[32 + 13], [32 + 13], [1], [1]]})
        self.assertEqual(self.hints(binary, "call_targets"), {WORK: [[COMMON, 93, RARE, 6]]})
        self.assertEqual(self.hints(binary, "compilation_priority"),
                         {WORK: [[0, 0]], RARE: [[1, 6]], COMMON: [[2, 2]]})

    def test_they_stand_before_the_code_and_all_else_is_kept(self) -> None:
        names = [name for name, _ in sections_of(self.record())]
        code = names.index(CODE_SECTION)
        self.assertEqual([str(name).startswith(PREFIX) for name in names[code - 6:code]],
                         [False, *[True] * 5])
        self.assertEqual(names[code + 1:], ["name", "mine"])

    def test_every_kind_of_code_counts_the_same(self) -> None:
        usual = self.record()
        for option in ["--plain", "--lazy", "--no-signals", "--fuel=1000000", "--debug-info",
                       "--cache=cache"]:
            with self.subTest(option):
                self.assertEqual(self.record("--verify", option), usual)
        self.output("compile", "in.wat", "-o", "in.elf")
        self.assertEqual(self.record("--allow-precompiled", source="in.elf"), usual)

    def test_earlier_hints_are_replaced(self) -> None:
        usual = self.record()
        earlier = self.write("earlier.wasm", self.record(end=1, status=3))
        self.assertEqual(self.record(source=earlier), usual)

    def test_an_exit_or_a_trap_is_recorded_too(self) -> None:
        self.assertEqual(self.hints(self.record(end=1, status=3), "wasmunch_counts")[WORK][4:],
                         [[0, 1]])
        self.assertEqual(self.hints(self.record(end=2, status=134), "wasmunch_counts")[WORK][4:],
                         [[1, 0], [0, 1]])

    def test_the_code_follows_them(self) -> None:
        binary = self.record()
        ssa = self.ssa(binary)
        for words in ["ref.func", "unlikely", "chance=0.93", "weights="]:
            self.assertIn(words, ssa)
        expected = self.output("--invoke=work", "in.wat", "0")
        for option in ["--eager", "--lazy", "--debug-info"]:
            self.assertEqual(self.output("--verify", option, "--invoke=work", "out.wasm", "0"),
                             expected)

    def test_a_compiled_file_finds_its_functions_in_their_new_order(self) -> None:
        self.record()
        self.output("compile", "out.wasm", "-o", "out.elf")
        self.refused(["--allow-precompiled", "--invoke=work", "out.elf", "2"], 134, "unreachable",
                     " work")

    def test_the_sections_of_the_proposals_serve_alone(self) -> None:
        ssa = self.ssa(self.record().replace(b"wasmunch_counts", b"of_another_tool"))
        self.assertIn("ref.func", ssa)
        self.assertIn("unlikely", ssa)
        self.assertNotIn("weights=", ssa)

    def test_the_input_is_never_replaced(self) -> None:
        os.symlink("in.wat", self.folder / "link")
        for name in ["in.wat", "./in.wat", "link"]:
            self.refused(["--record-hints", name, "in.wat"], 2, "would replace the input")
        self.assertEqual((self.folder / "in.wat").read_text(), MODULE)

    def test_a_place_that_cannot_be_written_is_refused_before_the_run(self) -> None:
        for name in ["missing/out.wasm", ".", ""]:
            self.refused(["--record-hints", name, "in.wat"], 1, "cannot write")
        self.refused(["--record-hints", "-", "in.wat"], 2, "needs a file")

    def test_nothing_is_written_unless_the_guest_runs(self) -> None:
        self.write("out.wasm", "earlier")
        self.write("unlinked.wat", '(import "a" "b" (func)) (func (export "_start"))')
        for name in ["in.wat", "unlinked.wat"]:
            self.refused(["--record-hints=out.wasm", name], 1)
        self.assertEqual((self.folder / "out.wasm").read_text(), "earlier")

    def test_a_link_that_the_guest_makes_is_not_followed(self) -> None:
        self.write("outside", "mine")
        (self.folder / "open").mkdir()
        self.write("linker.wat", """
          (import "wasi_snapshot_preview1" "path_symlink"
            (func $link (param i32 i32 i32 i32 i32) (result i32)))
          (memory (export "memory") (data "../outside" "out"))
          (func (export "_start")
            (drop (call $link (i32.const 0) (i32.const 10) (i32.const 3)
                              (i32.const 10) (i32.const 3))))""")
        self.refused(["--dir=open", "--record-hints=open/out", "linker.wat"], 1, "become a link")
        self.assertEqual((self.folder / "outside").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
