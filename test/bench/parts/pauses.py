"""The collector's longest pause with 500 MB alive.

Each shape is built, and then replaced. The guest times its own pauses, in the processor time of
its thread. So the work of V8's helper threads is not counted. The same objects have other sizes
in V8.
"""

import dataclasses
from functools import partial

import engines
from bench import Bench
from commands import Command, execute, read_peak_memory, with_peak_memory
from tables import Table, duration

SHAPES = ["trees", "list", "array", "mutation", "holes"]
LIVE_MEGABYTES = "500"


def measure(bench: Bench) -> None:
    table = Table("Shape", "wasmunch", "V8", "Peak memory", "V8's")
    template = bench.workloads.programs["trees"]

    def longest_pause(engine: str, command: Command) -> float:
        outcome = execute([*with_peak_memory(bench.scratch / engine), *command], input="\n")
        return int(template.stdout.read_text() if engine == "v8" else outcome.stdout) / 1e6

    for shape in SHAPES:
        program = dataclasses.replace(template, module="pauses", invoke=shape,
                                      arguments=[LIVE_MEGABYTES])
        commands: dict[str, Command] = {
            "wasmunch": [bench.wasmunch, "run", "--invoke", shape, bench.workloads.wasm("pauses"),
                         LIVE_MEGABYTES],
            "v8": engines.node_command(bench, program, "--no-liftoff", "--max-old-space-size=8000"),
        }
        result = bench.race({engine: partial(longest_pause, engine, command)
                             for engine, command in commands.items()}, usual_rounds=1)
        table.row(shape, *(duration(result.seconds(engine)) for engine in commands),
                  *(f"{read_peak_memory(bench.scratch / engine):.0f} MiB" for engine in commands))
