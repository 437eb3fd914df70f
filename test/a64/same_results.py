#!/usr/bin/env python3
"""Checks that two programs, one for each target, give the same results under --deterministic.

    same_results.py PROGRAM PROGRAM

Every operation on floats and every relaxed one runs on each combination of edge values, from memory
and as constants. Without the option the two must differ, which shows that the edges are found.
"""

import itertools
import re
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TABLES = Path(__file__).resolve().parents[2] / "wasm"

# Zeros, ones and their neighbours, the extremes, the ends of the integers, and every kind of NaN.
SINGLES = [0, 1 << 31, 0x3F800800, 0xBF801000, 1, 0x7F7FFFFF, 0xFF7FFFFF, 0x7F800000, 0xFF800000,
           0x4F000000, 0xCF000001, 0x4F800000, 0x7FC00000, 0xFFC00001, 0x7FA00000, 0xFF800001]
DOUBLES = [0, 1 << 63, 0x3FF0000002000000, 0xBFF0000004000000, 1, 0x7FEFFFFFFFFFFFFF,
           0xFFEFFFFFFFFFFFFF, 0x7FF0 << 48, 0xFFF0 << 48, 0x41E0 << 48, 0xC1E0000000200000,
           0x41F0 << 48, 0x7FF8 << 48, (0xFFF8 << 48) + 1, 0x7FF4 << 48, (0xFFF0 << 48) + 1]
WORDS = [0x8000, 0x8080, 0x7FFF, 0x7F7F, 0xFFFF, 0x100F, 0x1181, 0x0080]

# A scalar is the first lane of one of these.
EDGES = [
    *(struct.pack("<4I", *(SINGLES * 2)[first:first + 4]) for first in range(len(SINGLES))),
    *(struct.pack("<2Q", *(DOUBLES * 2)[first:first + 2]) for first in range(len(DOUBLES))),
    *(struct.pack("<8H", *(WORDS * 2)[first:first + 8]) for first in range(len(WORDS))),
]


def operations() -> list[tuple[str, list[str]]]:
    """Each name, with the types of its result and its operands."""
    text = (TABLES / "opcodes.def").read_text() + (TABLES / "vector_opcodes.def").read_text()
    found = []
    for name, rest in re.findall(r'^(?:SCALAR|VECTOR)_OPCODE\(\w+, "(\S+)",([^)]*)\)', text, re.M):
        words = rest.lower().replace(",", " ").split()
        may_trap = re.fullmatch(r"i\d+\.trunc_f.*", name)
        if re.search("f32|f64|relaxed", name) and not may_trap and "_lane " not in f"{name} ":
            count = 4 if words[0] == "vector" else 3
            found.append((name, [word for word in words[-count:] if word != "none"]))
    return found


def constant(kind: str, edge: bytes) -> str:
    if kind == "v128":
        return "(v128.const i64x2 {} {})".format(*struct.unpack("<2Q", edge))
    bits = f"(i{kind[1:]}.const {int.from_bytes(edge[:int(kind[1:]) // 8], 'little')})"
    return bits if kind[0] == "i" else f"({kind}.reinterpret_i{kind[1:]} {bits})"


def function(name: str, result: str, kinds: list[str]) -> str:
    """It gives a hash of the operation's results."""
    def record(operands: list[str]) -> str:
        return f"({result}.store (i32.const 4096) ({name} {' '.join(operands)})) call $mix\n"

    loads = [f"({kind}.load (local.get {index}))" for index, kind in enumerate(kinds)]
    body = record(loads)
    for index in range(len(kinds)):
        body = f"""(local.set {index} (i32.const 0)) (loop {body}
            (local.tee {index} (i32.add (local.get {index}) (i32.const 16)))
            (br_if 0 (i32.lt_u (i32.const {16 * len(EDGES)}))))"""
    for first, stride in itertools.product(range(len(EDGES)), (1, 3)[:len(kinds)]):
        body += record([constant(kind, EDGES[(first + index * stride) % len(EDGES)])
                        for index, kind in enumerate(kinds)])
    return f"""(func ${name} (result i64) (local i32 i32 i32)
        (global.set $hash (i64.const 0)) {body} (global.get $hash))"""


def module(rows: list[tuple[str, list[str]]]) -> str:
    data = "".join(f"\\{byte:02x}" for byte in b"".join(EDGES))
    return f"""(memory 1) (data (i32.const 0) "{data}") (global $hash (mut i64) (i64.const 0))
        (func $mix_word (param i32)
          (global.set $hash (i64.rotl (i64.mul (i64.xor (global.get $hash) (i64.load (local.get 0)))
            (i64.const 0x9e3779b97f4a7c15)) (i64.const 29))))
        (func $mix (call $mix_word (i32.const 4096)) (call $mix_word (i32.const 4104))
          (v128.store (i32.const 4096) (v128.const i64x2 0 0)))
        {"".join(function(name, kinds[0], kinds[1:]) for name, kinds in rows)}
        (func (export "run") (result {"i64 " * len(rows)})
          {" ".join(f"call ${name}" for name, _ in rows)})"""


def main() -> int:
    rows = operations()
    with tempfile.NamedTemporaryFile("w", suffix=".wat") as file:
        file.write(module(rows))
        file.flush()

        def differences(*options: str) -> list[str]:
            first, second = (
                subprocess.check_output([*shlex.split(program), *options, "--invoke", "run",
                                         file.name]).split() for program in sys.argv[1:])
            return [row[0] for row, one, other in zip(rows, first, second, strict=True)
                    if one != other]

        free = differences()
        fixed = differences("--deterministic") + differences("--deterministic", "--munch", "off")
    print(f"Of {len(rows)} operations, {len(free)} differ without the option. With it: {fixed}")
    return bool(fixed) or not any("relaxed" in name for name in free)


if __name__ == "__main__":
    sys.exit(main())
