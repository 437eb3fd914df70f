"""How often a variable of the source has a location, from LLVM's reading of a file's DWARF.

The places are the rows of the line table after each function's prologue, which is where a debugger
stops. The file may be a native program, a module, or a compiled file.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from pathlib import Path

from commands import execute

ENTRY = re.compile(r"^0x(\w+):( +)DW_TAG_(\w+)\n((?: .*\n)*)", re.MULTILINE)
RANGE = re.compile(r"\[0x([0-9a-f]+), 0x([0-9a-f]+)\)")
ROW = re.compile(r"^0x(\w{16}) +[1-9]\d* (.*)$", re.MULTILINE)

Ranges = list[tuple[int, int]]


@dataclass
class Entry:
    tag: str
    text: str
    parent: "Entry | None" = None
    origin: "Entry | None" = None
    children: list["Entry"] = field(default_factory=list)

    @property
    def name(self) -> str:
        if found := re.search(r'DW_AT_name\s+\("(.*)"', self.text):
            return found[1]
        return self.origin.name if self.origin else ""

    @property
    def full_name(self) -> str:
        if self.origin:
            return self.origin.full_name
        if self.parent and self.parent.tag != "compile_unit":
            return f"{self.parent.full_name}::{self.name}"
        return self.name

    def ranges(self) -> Ranges:
        """Those of its code, or for a variable those of its location list."""
        pairs = RANGE.findall(self.text) or re.findall(
            r"low_pc\s+\(0x(\w+)\)\s+DW_AT_high_pc\s+\(0x(\w+)\)", self.text)
        return [(int(start, 16), int(end, 16)) for start, end in pairs]

    def variables(self) -> list["Entry"]:
        """Without the wasm locals."""
        return [child for child in self.children if child.tag in ("variable", "formal_parameter")
                and not re.fullmatch(r"(local\d+)?", child.name)]


class DebugInfo:
    def __init__(self, file: Path) -> None:
        self.entries: dict[int, Entry] = {}
        path: list[Entry] = []
        listing = execute(["llvm-dwarfdump-19", "--debug-info", file]).stdout
        for offset, indent, tag, text in ENTRY.findall(listing):
            entry = self.entries[int(offset, 16)] = Entry(tag, text)
            del path[len(indent) // 2:]
            if path:
                entry.parent = path[-1]
                path[-1].children.append(entry)
            path.append(entry)
        for entry in self.entries.values():
            if origin := re.search(r"(?:abstract_origin|specification)\s+\(0x(\w+)", entry.text):
                entry.origin = self.entries[int(origin[1], 16)]
        rows = ROW.findall(execute(["llvm-dwarfdump-19", "--debug-line", file]).stdout)
        self.rows = sorted({int(address, 16) for address, flags in rows if "is_stmt" in flags})
        self.body_starts = sorted(int(address, 16) for address, flags in rows
                                  if "prologue_end" in flags)

    def functions(self, scope: Entry | None = None) -> list[Entry]:
        """Those in that scope, or all."""
        if scope is None:
            return [entry for entry in self.entries.values() if entry.tag == "subprogram"]
        return [function for child in scope.children
                for function in ([child] if child.tag == "subprogram" else self.functions(child))]

    def own_functions(self, source: Path) -> set[str]:
        """The names of those that were compiled from that file."""
        return {function.full_name for unit in self.entries.values()
                if unit.tag == "compile_unit" and source.name in unit.name
                for function in self.functions(unit)}

    def places(self, ranges: Ranges) -> set[int]:
        return {address for start, end in ranges for address in
                self.rows[bisect_left(self.rows, start):bisect_left(self.rows, end)]}

    def count(self, scope: Entry, outer: set[int]) -> tuple[int, int]:
        places = outer & self.places(scope.ranges())
        names = {variable.name for variable in scope.variables()}
        # An inlined call may leave out the variables that it has lost.
        lost = {variable.name for variable in scope.origin.variables()} if scope.origin else set()
        located, total = 0, (len(scope.variables()) + len(lost - names)) * len(places)
        for variable in scope.variables():
            if variable.ranges():
                located += len(places & self.places(variable.ranges()))
            elif re.search(r"DW_AT_(location\s+\(DW_OP|const_value)", variable.text):
                located += len(places)
        for child in scope.children:
            if child.tag in ("lexical_block", "inlined_subroutine"):
                inner = self.count(child, places)
                located, total = located + inner[0], total + inner[1]
        return located, total

    def coverage(self, names: set[str]) -> float:
        """Of the pairs of a place in those functions and a variable in scope there, in percent."""
        located = total = 0
        for function in self.functions():
            for start, end in function.ranges() if function.full_name in names else []:
                body = self.body_starts[bisect_left(self.body_starts, start):][:1]
                first = body[0] if body and body[0] < end else start
                counts = self.count(function, self.places([(first, end)]))
                located, total = located + counts[0], total + counts[1]
        return 100 * located / total
