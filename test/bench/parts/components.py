"""Components.

A call passes two integers and returns one, or else a string of 16 bytes. Between components, each
has a memory. The callee only computes, or uses its memory, or also has what wit-bindgen adds: a
test that constructors have run. One with a loop stands for any longer one. No async call blocks.
The instance is of `library`, which holds SpiderMonkey, and its time includes linking and freeing.
A frame is a call that moves the C stack pointer, which is in a global or behind `context.get`.

The programs are modules of preview 1, and the components that the official adapter makes of them.
Both are compiled files, and run at once on one core.
"""

import json
import os
from pathlib import Path

import engines
from bench import Bench, Race
from commands import execute
from parts.serve import components, jco
from tables import Table, duration, mean_of
from workloads import CACHE, FOLDER, GUESTS, cached, peer, short_hash

UNIT = "checked call in"
# The allocators of Debian's wasi-libc and of Go overwrite the adapter's pages. These use neither.
ADAPTED = ["bignum", "md5", "sha256", "recurse", "python", "yosys", "pandoc"]


def spidermonkey_library() -> Path:
    source = GUESTS / "library.js"
    world = FOLDER.parents[1] / "docs/examples/library.wit"
    return cached(CACHE / f"library-{short_hash(source.read_text())}.wasm", lambda out: execute(
        jco("componentize", source, "-w", world, "-d", "all", "-o", out)))


def run_program(bench: Bench, name: str, pattern: str, library: Path) -> dict[str, float]:
    output = execute([bench.build / "test" / "bench" / f"bench_{name}", "--benchmark_format=json",
                      "--benchmark_min_time=0.1", f"--benchmark_filter={pattern}"],
                     env={**os.environ, "BENCH_COMPONENT": str(library)}).stdout
    return {row["name"].partition("/")[0]: row["real_time"] * 1e-9
            for row in json.loads(output)["benchmarks"]}


def time_calls(bench: Bench) -> None:
    bench.build_target("bench_embedding")
    bench.build_target("bench_components")
    library = spidermonkey_library()
    rounds = [{**run_program(bench, "embedding", UNIT, library),
               **run_program(bench, "components", ".", library)}
              for _ in range(bench.chosen_rounds or 5)]
    race = Race(rounds)
    table = Table("Operation", "Time", "Over a module's call", name_width=26)
    for name in rounds[0]:
        is_call = name == UNIT or "call" in name or "between" in name
        table.row("a module's checked call in" if name == UNIT else name,
                  duration(race.seconds(name)), race.ratio(name, UNIT) if is_call else None)


def time_adapted(bench: Bench) -> None:
    other = bench.apart("adapted")
    table = Table("Program", "As a module", "Adapted, over that")
    rows = []
    for program in bench.programs(ADAPTED):
        compiled = other.scratch / f"{program.module}.elf"
        if not compiled.exists():
            adapted = components.adapted(str(bench.workloads.wasm(program.module)))
            execute([bench.wasmunch, "compile", adapted, "-o", compiled])
        race = engines.race_at_once(bench, {
            "module": (bench, program, engines.precompile(bench, program.module)),
            "adapted": (other, other.workloads.programs[program.name], compiled)})
        rows.append(race.ratios("adapted"))
        table.row(program.name, duration(race.seconds("module")), rows[-1]["module"])
    table.row("Geometric mean", None, mean_of(rows, "module"))


def measure(bench: Bench) -> None:
    os.environ["PATH"] += f":{peer('node').parent}"
    time_calls(bench)
    time_adapted(bench)
