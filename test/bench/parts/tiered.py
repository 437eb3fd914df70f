"""The example engine beside `wasmunch`.

Whole processes from the `.wasm` file, on every core. `tiered --hot 1000` starts in its interpreter,
and compiles in the background. Each program also runs once with `--hot 1`, and the short ones once
with `--hot never`. Every output is checked.
"""

from functools import partial

import engines
from bench import Bench
from commands import Command
from tables import Table, duration, mean_of
from workloads import Program

PROGRAMS = ["deflate", "image", "image-simd", "json", "duktape", "bignum", "md5", "sha256",
            "recurse", "python", "esbuild", "yosys", "pandoc"]
SHORT = ["image-simd", "recurse", "esbuild"]  # the interpreter alone needs less than half a minute


def tiered(bench: Bench, program: Program, hot: str) -> float:
    command: Command = [bench.build / "tiered", "--hot", hot, *engines.guest_options(program),
                        bench.workloads.wasm(program.module)]
    return engines.run_checked(program, f"tiered --hot {hot}", command).seconds


def measure(bench: Bench) -> None:
    bench.build_target("tiered")
    table = Table("Program", "`wasmunch`", "`--hot 1000`", "Ratio", "`--hot 1`", "`--hot never`")
    rows = []
    for program in bench.programs(PROGRAMS):
        result = bench.race({"wasmunch": partial(engines.wasmunch, bench, program),
                             "tiered": partial(tiered, bench, program, "1000")})
        rows.append(result.ratios("tiered"))
        table.row(program.name, duration(result.seconds("wasmunch")),
                  duration(result.seconds("tiered")), rows[-1]["wasmunch"],
                  duration(tiered(bench, program, "1")),
                  duration(tiered(bench, program, "never")) if program.name in SHORT else None)
    table.row("Geometric mean", None, None, mean_of(rows, "wasmunch"), None, None)
