"""Run time over another build's.

One core, from compiled files. `--baseline` names the other build's folder.
"""

import dataclasses
from functools import partial

import engines
from bench import Bench
from commands import BenchError, on_cores
from tables import Table, duration, mean_of


def measure(bench: Bench) -> None:
    if bench.baseline is None:
        raise BenchError("name the other build's folder with --baseline")
    builds = {"this": bench, "other": dataclasses.replace(bench, build=bench.baseline)}
    table = Table("Program", "This build", "Over the other")
    rows = []
    for program in bench.programs(bench.workloads.group("run")):
        result = bench.race({
            name: partial(engines.wasmunch, build, program,
                          engines.precompile(build, program.module), on_cores(1))
            for name, build in builds.items()})
        rows.append(result.ratios("this"))
        table.row(program.name, duration(result.seconds("this")), rows[-1]["other"])
    table.row("Geometric mean", None, mean_of(rows, "other"))
