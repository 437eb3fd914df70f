"""Plain `run` beside a compiled file.

`run` compiles each function on its first call, so its calls go through data slots. These programs
are too large for it to compile them whole. They do ten times their usual work, so that the time is
that of the steady state more than of compiling. Every core.
"""

from dataclasses import replace
from functools import partial

import engines
from bench import Bench
from tables import Table, duration, mean_of

# The repetitions of each program, and the hash of its output for them.
LONG_RUNS = {
    "json": ("800", "67bb2baf81b28575"),
    "duktape": ("160", "866acddfa4e06049"),
    "image": ("240", "48349232cf96b366"),
    "collections": ("700", "4d124f1777e71b3f"),
}


def measure(bench: Bench) -> None:
    table = Table("Program", "Plain run", "Compiled file", "Ratio")
    rows = []
    for program in bench.programs(list(LONG_RUNS)):
        if program.name in LONG_RUNS:
            repetitions, sha256 = LONG_RUNS[program.name]
            program = replace(program, arguments=[repetitions], sha256=sha256)
        compiled = engines.precompile(bench, program.module)
        result = bench.race({"plain": partial(engines.wasmunch, bench, program),
                             "compiled": partial(engines.wasmunch, bench, program, compiled)})
        rows.append(result.ratios("plain"))
        table.row(program.name, duration(result.seconds("plain")),
                  duration(result.seconds("compiled")), rows[-1]["compiled"])
    table.row("Geometric mean", None, None, mean_of(rows, "compiled"))
