#!/usr/bin/env python3
"""Reads the faults of the .txt files in this folder. As a program, it fails if one is stale.

Blank lines stand between entries, and a line that starts with # is a comment. An entry is:

    A name
    the/path/of/a/file.c
    - text that the file holds exactly once; \\n stands for a new line
    + what takes its place
    test [aarch64] CTEST-NAME

The last line is optional. It names the test that must catch the fault, in place of the
differential run.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENTRY = re.compile(r"(.+)\n(\S+)\n- (.+)\n\+ ?(.*)(?:\ntest (aarch64 )?(\S+))?")


@dataclass
class Fault:
    group: str  # the stem of its .txt file
    name: str
    path: str
    right: str
    wrong: str
    test: str | None
    needs_aarch64: bool

    def staleness(self) -> str | None:
        path = ROOT / self.path
        # The end of a longer name is no match: what is planted there would not compile.
        pattern = (r"\b" if re.match(r"\w", self.right) else "") + re.escape(self.right)
        count = len(re.findall(pattern, path.read_text())) if path.is_file() else 0
        return None if count == 1 else f"stale: {self.path} has its text {count} times, not once"


def parse_entry(file: Path, entry: str) -> Fault:
    match = ENTRY.fullmatch(entry)
    if match is None:
        sys.exit(f"{file}: this is not an entry as faults.py describes it:\n{entry}")
    name, path, right, wrong, aarch64, test = match.groups()
    return Fault(file.stem, name, path, right.replace("\\n", "\n"), wrong.replace("\\n", "\n"),
                 test, needs_aarch64=bool(aarch64) if test else "/a64/" in path)


def read_faults() -> list[Fault]:
    faults = []
    for file in sorted(Path(__file__).parent.glob("*.txt")):
        if file.name != "CMakeLists.txt":
            text = re.sub(r"(?m)^#.*\n", "", file.read_text())
            faults += [parse_entry(file, entry) for entry in re.split(r"\n\n+", text.strip("\n"))]
    return faults


def main() -> int:
    faults = read_faults()
    stale = [fault for fault in faults if fault.staleness()]
    for fault in stale:
        print(f"{fault.group}.txt: {fault.name}: {fault.staleness()}")
    print(f"{len(stale)} of {len(faults)} entries are stale")
    return 0 if faults and not stale else 1


if __name__ == "__main__":
    sys.exit(main())
