"""What each technique buys.

Each row changes one thing. Counts are sums over the programs' modules, and a weighted count is the
estimated number for one call of each function. Times are on one core, over those of the first row,
as geometric means. The second table has the run time of each program.
"""

from collections import Counter
from functools import partial
from pathlib import Path

import engines
from bench import Bench
from commands import execute, on_cores
from tables import Table, mean_of

DEFAULT = "Everything on"
SETTINGS: dict[str, list[str]] = {
    DEFAULT: [],
    "Single-pass munch": ["--munch", "single-pass"],
    "No munch": ["--munch", "off"],
    "No eviction": ["--disable", "eviction"],
    "No splitting": ["--disable", "splitting"],
    "No rematerialization": ["--disable", "rematerialization"],
    "No shrink-wrapping": ["--disable", "shrink-wrapping"],
    "No inlining": ["--disable", "inlining"],
    "Explicit bounds": ["--bounds", "explicit"],
    "No signals": ["--no-signals"],
}
COUNTERS = ["machine instructions", "weighted spills", "weighted reloads"]
NAME_WIDTH = max(map(len, SETTINGS))


def compile_once(bench: Bench, wasm: Path, options: list[str]) -> dict[str, float]:
    outcome = execute([*on_cores(1), bench.wasmunch, "compile", "--jobs", "1", "--stats", *options,
                       wasm, "-o", bench.scratch / "discarded"])
    return engines.read_stats(outcome.stderr)


def compile_time(bench: Bench, wasms: list[Path], options: list[str]) -> float:
    return sum(compile_once(bench, wasm, options)["compiling and linking"] for wasm in wasms)


def measure(bench: Bench) -> None:
    programs = bench.programs(["am3", "md5-halves", "sha256", "recurse", "image", "duktape"])
    if not programs:
        return
    wasms = list(dict.fromkeys(bench.workloads.wasm(program.module) for program in programs))
    compiling = bench.race({setting: partial(compile_time, bench, wasms, options)
                            for setting, options in SETTINGS.items()}, usual_rounds=5)
    run_times = []
    for program in programs:
        result = bench.race({
            setting: partial(engines.wasmunch, bench, program,
                             engines.precompile(bench, program.module, options), on_cores(1))
            for setting, options in SETTINGS.items()})
        run_times.append({setting: result.ratio(setting, DEFAULT) for setting in SETTINGS})

    table = Table("Setting", *map(str.capitalize, COUNTERS), "Run time", "Compile time",
                  name_width=NAME_WIDTH)
    for setting, options in SETTINGS.items():
        counts: Counter[str] = Counter()
        for wasm in wasms:
            stats = compile_once(bench, wasm, options)
            counts.update({counter: int(stats[counter]) for counter in COUNTERS})
        table.row(setting, *map(counts.get, COUNTERS), mean_of(run_times, setting),
                  compiling.ratio(setting, DEFAULT))
    table = Table("Setting", *(program.name for program in programs), name_width=NAME_WIDTH)
    for setting in list(SETTINGS)[1:]:
        table.row(setting, *(row[setting] for row in run_times))
