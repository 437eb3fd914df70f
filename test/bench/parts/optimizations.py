"""How often each optimization applies.

The counts are those of `compile --stats`, on modules whose code others wrote. They are for x86-64
with guard pages, except that bounds-elimination needs `--bounds explicit`, and probe-elimination
`--target aarch64`. An optimization that no such module meets has no place in the compiler.
"""

import re

from bench import Bench
from commands import execute
from tables import Table

USUAL_OPTIONS = ["--target", "x86_64"]
OWN_OPTIONS = {
    "bounds-elimination": [*USUAL_OPTIONS, "--bounds", "explicit"],
    "probe-elimination": ["--target", "aarch64"],
}


def count_with(bench: Bench, module: str, options: list[str]) -> dict[str, int]:
    log = execute([bench.wasmunch, "compile", "--stats", *options, bench.workloads.wasm(module),
                   "-o", bench.scratch / "discarded"]).stderr
    section = log.partition("optimizations, times applied\n")[2]
    return {name: int(count) for name, count in re.findall(r"(?m)^  (\S+) +(\d+)$", section)}


def count(bench: Bench, module: str) -> dict[str, int]:
    return count_with(bench, module, USUAL_OPTIONS) | {
        name: count_with(bench, module, options)[name] for name, options in OWN_OPTIONS.items()}


def measure(bench: Bench) -> None:
    modules = bench.modules(["python", "duktape", "sqljs", "pyodide", "onnx", "esbuild", "dartfmt"])
    columns = [count(bench, module) for module in modules]
    table = Table("Optimization", *modules, name_width=max(map(len, columns[0])))
    for name in columns[0]:
        table.row(name, *(column[name] for column in columns))
