"""Run time.

One core, with compile time left out. A ratio is wasmunch's time over the peer's, so lower is
better. wasmunch's time is that of the whole process; V8's and Wasmer's leave out their start-up.
V8 counts at its better setting. The fastest peer is the fastest of the WebAssembly engines.
"""

from functools import partial

import engines
from bench import Bench, Race, Timer
from chart import draw_chart
from commands import on_cores
from tables import Table, duration, mean_of
from workloads import Program

TITLES = {**engines.PEERS, "fastest": "the fastest"}


def race(bench: Bench, program: Program) -> Race:
    compiled = engines.precompile(bench, program.module)
    timers: dict[str, Timer] = {
        "wasmunch": partial(engines.wasmunch, bench, program, compiled, on_cores(1))}
    for back_end in engines.wasmer_back_ends(bench, program):
        timers[back_end] = partial(engines.wasmer, bench, program, back_end)
    if "native" in bench.peers and (executable := bench.workloads.native(program.module)):
        timers["native"] = partial(engines.native, program, executable)
    if "v8" not in bench.peers:
        return bench.race(timers)
    with engines.warm_v8(bench, program) as v8:
        result = bench.race({**timers, **v8})
    result.keep_fastest("v8", v8)
    return result


def measure_program(bench: Bench, program: Program, table: Table) -> dict[str, float]:
    result = race(bench, program)
    ratios = result.ratios("wasmunch")
    fastest = max(ratios.keys() - {"native"}, key=ratios.__getitem__, default="")
    if fastest:
        ratios["fastest"] = ratios[fastest]
    table.row(program.name, duration(result.seconds("wasmunch")),
              *map(ratios.get, [*bench.peers, "fastest"]), TITLES.get(fastest))
    return ratios


def measure(bench: Bench) -> None:
    columns = [*bench.peers, "fastest"]
    table = Table("Program", "wasmunch", *(f"Over {TITLES[column]}" for column in columns),
                  "Fastest peer")
    rows: dict[str, dict[str, float]] = {}
    for label, programs in bench.timed_groups():
        group = {program.name: measure_program(bench, program, table) for program in programs}
        means = {column: mean for column in columns if (mean := mean_of(group.values(), column))}
        table.row(label, None, *map(means.get, columns), None)
        rows |= {**group, label.lower(): means}

    if charted := {column: TITLES[column] for column in columns
                   if column != "native" and mean_of(rows.values(), column)}:
        bench.chart.write_text(draw_chart(rows, charted))
