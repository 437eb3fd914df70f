"""The collector, casts, exceptions and tail calls.

One core, beside V8 at its better setting, with compile time left out.
`trees` allocates 10 GB.
"""

from functools import partial

import engines
from bench import Bench
from commands import on_cores, read_peak_memory, with_peak_memory
from tables import Table, duration


def measure(bench: Bench) -> None:
    table = Table("Program", "wasmunch", "V8", "Over V8", "Peak memory")
    report = bench.scratch / "peak"
    for program in bench.programs(bench.workloads.group("features")):
        own = partial(engines.wasmunch, bench, program, engines.precompile(bench, program.module),
                      [*on_cores(1), *with_peak_memory(report)])
        with engines.warm_v8(bench, program) as v8:
            result = bench.race({"wasmunch": own, **v8})
        result.keep_fastest("v8", v8)
        table.row(program.name, duration(result.seconds("wasmunch")),
                  duration(result.seconds("v8")), result.ratio("wasmunch", "v8"),
                  f"{read_peak_memory(report):.0f} MiB")
