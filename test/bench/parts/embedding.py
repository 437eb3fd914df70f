"""Calls and instantiation.

A call passes two integers and returns one. An instantiation is that of a module with one import, a
page of memory and a table, and includes a first call and freeing it. V8's host is JavaScript, and
each of its times is that of its better setting. A task is suspended by a host function, answered
and run again. A resume and a suspend are those of stack switching, and pass one integer.
"""

import json
from pathlib import Path

from bench import Bench, Race
from commands import execute
from engines import V8_SETTINGS
from tables import Table, duration
from workloads import FOLDER, GUESTS, built, peer

UNIT = "indirect C call"


def generator_binary(bench: Bench) -> Path:
    """Binaryen cannot read stack switching, but a run that records hints writes a binary."""
    path = bench.scratch / "generator.wasm"
    execute([bench.build / "wasmunch", "run", "--record-hints", path, "--invoke", "generate",
             GUESTS / "generator.wat", "1000"])
    return path


def time_v8(bench: Bench, flags: list[str]) -> dict[str, float]:
    modules = [built("embedded", GUESTS / "embedded.wat", [], ".wasm"), generator_binary(bench)]
    output = execute([peer("node"), "--experimental-wasm-wasmfx", *flags, FOLDER / "embedding.mjs",
                      *modules]).stdout
    return dict(json.loads(output))


def one_round(bench: Bench) -> dict[str, float]:
    own = execute([bench.build / "test" / "bench" / "bench_embedding", "--benchmark_format=json",
                   "--benchmark_min_time=0.1"])
    return {**{row["name"].partition("/")[0]: row["real_time"] * 1e-9
               for row in json.loads(own.stdout)["benchmarks"]},
            **{f"{setting} {name}": seconds for setting, flags in V8_SETTINGS.items()
               for name, seconds in time_v8(bench, flags).items()}}


def measure(bench: Bench) -> None:
    bench.build_target("bench_embedding")
    race = Race([one_round(bench) for _ in range(bench.chosen_rounds or 3)])
    for name in ("call in", "call out", "resume and suspend", "instantiation"):
        race.keep_fastest(f"V8 {name}", (f"{setting} {name}" for setting in V8_SETTINGS))
    table = Table("Operation", "wasmunch", "In C calls", "V8", name_width=20)
    table.row(UNIT, duration(race.seconds(UNIT)), 1.0, None)
    for direction in ("call in", "call out"):
        for name in (f"raw {direction}", f"checked {direction}"):
            table.row(name, duration(race.seconds(name)), race.ratio(name, UNIT),
                      duration(race.seconds(f"V8 {direction}")))
    for name in ("checked, with floats", "suspending a task"):
        table.row(name, duration(race.seconds(name)), race.ratio(name, UNIT), None)
    name = "resume and suspend"
    table.row(name, duration(race.seconds(name)), race.ratio(name, UNIT),
              duration(race.seconds(f"V8 {name}")))
    table.row("instantiation", duration(race.seconds("instantiation")), None,
              duration(race.seconds("V8 instantiation")))
    table.row("1 MiB in and out", duration(race.seconds("1 MiB in and out")), None, None)
