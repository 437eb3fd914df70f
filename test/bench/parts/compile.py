"""Compile speed.

Every function is compiled, and the time is that of the whole process, from the `.wasm` file to the
written file. Speeds are for one core, in megabytes of function bodies a second. The peak memory is
that of a run on every core. Cranelift runs once unless `--rounds` is given: it takes minutes.
"""

import os

import engines
from bench import Bench, Timer
from commands import Command, execute, on_cores, read_peak_memory, with_peak_memory
from tables import Table, duration, mean_of
from workloads import peer

USUAL_MODULES = ["sqljs", "sqlite", "zstd", "python", "esbuild", "yosys"]


def measure_module(bench: Bench, module: str, table: Table) -> dict[str, float]:
    output = bench.scratch / "discarded"
    files: Command = [bench.workloads.wasm(module), "-o", output]

    def timed(command: Command) -> float:
        output.unlink(missing_ok=True)  # or this run would pay for freeing the last one's file
        return execute(command).seconds

    def own(cores: int) -> Timer:
        return lambda: timed([*on_cores(cores), bench.wasmunch, "compile", "--jobs", str(cores),
                              *files])

    report = bench.scratch / "peak"
    log = execute([*with_peak_memory(report), bench.wasmunch, "compile", "--stats", *files]).stderr
    megabytes = engines.read_stats(log)["wasm code bytes"] / 1e6
    row = {"peak": read_peak_memory(report)}

    has_two_cores = len(os.sched_getaffinity(0)) > 1
    result = bench.race({"one": own(1), "two": own(2)} if has_two_cores else {"one": own(1)})
    if has_two_cores:
        row["scaling"] = result.ratio("one", "two")
    if "cranelift" in bench.peers:
        command: Command = [*on_cores(1), peer("wasmer"), "compile", "-q", "--cranelift",
                            "--compiler-threads", "1", *files]
        beside = bench.race({"own": own(1), "cranelift": lambda: timed(command)}, 1)
        row["cranelift"] = beside.ratio("cranelift", "own")
    seconds = result.seconds("one")
    table.row(module, megabytes, duration(seconds), megabytes / seconds, row.get("cranelift"),
              row.get("scaling"), f"{row['peak']:.0f} MiB")
    return row


def measure(bench: Bench) -> None:
    table = Table("Module", "Code, MB", "Time", "MB/s", "Times Cranelift's speed",
                  "Two cores over one", "Peak memory")
    rows = {module: measure_module(bench, module, table) for module in bench.modules(USUAL_MODULES)}
    cranelift, scaling = mean_of(rows.values(), "cranelift"), mean_of(rows.values(), "scaling")
    table.row("Geometric mean", None, None, None, cranelift, scaling, None)
