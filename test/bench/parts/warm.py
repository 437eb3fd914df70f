"""Warm starts.

An instance includes its store, and a later one also freeing both. The module is compiled lazily.
CPython waits at its first read. A request restores that checkpoint, and then has it compile and run
a line that sums 100 squares.
"""

import json
import os
from typing import Any

from bench import Bench
from commands import BenchError, execute
from tables import Table, duration

MODULES = ["python", "ruby", "esbuild", "yosys", "pandoc", "kotlin"]


def run(bench: Bench, module: str, name: str) -> dict[str, Any]:
    output = execute(
        [bench.build / "test" / "bench" / "bench_warm", "--benchmark_format=json",
         f"--benchmark_filter={name}", "--benchmark_min_time=0.2"],
        env={**os.environ, "BENCH_MODULE": str(bench.workloads.wasm(module)),
             **({"BENCH_MODULE_IS_PYTHON": "1"} if module == "python" else {})})
    row: dict[str, Any] = json.loads(output.stdout)["benchmarks"][0]
    if row.get("error_occurred"):
        raise BenchError(f"{module}: {row['error_message']}")
    return row


def measure(bench: Bench) -> None:
    bench.build_target("bench_warm")
    modules = bench.modules(MODULES)
    table = Table("Module", "First instance", "Second", "Later")
    for module in modules:
        row = run(bench, module, "instantiation")
        table.row(module, *map(duration, [row["first"], row["second"], row["real_time"] * 1e-9]))
    if "python" in modules:
        row = run(bench, "python", "request")
        table = Table("Module", "Checkpoint", "Request", "Its restoring")
        table.row("python", *map(duration, [row["checkpoint"], row["real_time"] * 1e-9,
                                            row["restore"]]))
