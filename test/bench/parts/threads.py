"""A parallel program on two cores.

`guests/parallel.wat` with two threads on two cores, beside one thread on one core. The times are
those of the whole process.
"""

from functools import partial

from bench import Bench
from commands import BenchError, execute, on_cores
from tables import Table, duration
from workloads import FOLDER

BOUND = 1 << 22
SUM = "613409613"
OPTIONS = {"default": [], "--fuel": ["--fuel", str(10**11)]}


def timed(bench: Bench, options: list[str], threads: int) -> float:
    outcome = execute([*on_cores(threads), bench.wasmunch, "run", *options, "--invoke", "run",
                       FOLDER / "guests/parallel.wat", str(threads), str(BOUND)])
    if outcome.stdout.strip() != SUM:
        raise BenchError(f"{threads} threads give {outcome.stdout.strip()}, not {SUM}")
    return outcome.seconds


def measure(bench: Bench) -> None:
    table = Table("Options", "One core", "Two cores", "Speedup")
    for name, options in OPTIONS.items():
        race = bench.race({"one": partial(timed, bench, options, 1),
                           "two": partial(timed, bench, options, 2)}, usual_rounds=5)
        table.row(name, duration(race.seconds("one")), duration(race.seconds("two")),
                  race.ratio("one", "two"))
