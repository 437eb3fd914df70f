"""Scale.

Each shape of `test/bench/shapes.py` is compiled and run on one core, at its usual size and at ten
times that. Time and peak memory are those of the whole process, and each run's value is checked.
`--filter` chooses shapes.
"""

import ctypes
import re
from pathlib import Path

from bench import Bench, Timer
from commands import BenchError, execute, on_cores, read_peak_memory, with_peak_memory
from shapes import SEED, SHAPES, Program, Shape
from tables import Table, duration


def to_binary(library: Path, text: bytes) -> bytes:
    wasmunch = ctypes.CDLL(str(library))
    wasmunch.wm_text_to_binary.restype = ctypes.c_void_p
    data, size = ctypes.c_void_p(), ctypes.c_size_t()
    if wasmunch.wm_text_to_binary(text, ctypes.c_size_t(len(text)), ctypes.byref(data),
                                  ctypes.byref(size)):
        raise BenchError("a shape is not in the text format")
    binary = ctypes.string_at(data, size.value)
    wasmunch.wm_buffer_free(data)
    return binary


def prepare(bench: Bench, program: Program, report: Path) -> Timer:
    module = report.with_suffix(".wasm")
    module.write_bytes(to_binary(bench.build / "libwasmunch.so", program.text().encode()))
    expected = program.result()

    def run() -> float:
        outcome = execute([*on_cores(1), *with_peak_memory(report), bench.wasmunch, "run",
                           "--eager", "--invoke", "main", module, str(SEED)])
        if int(outcome.stdout) != expected:
            raise BenchError(f"{module.stem} gave {outcome.stdout.strip()}, not {expected}")
        return outcome.seconds
    return run


def measure_shape(bench: Bench, shape: Shape, table: Table) -> None:
    usual, large = bench.scratch / shape.name, bench.scratch / f"{shape.name}-large"
    result = bench.race({"usual": prepare(bench, shape.generate(shape.usual_size), usual),
                         "large": prepare(bench, shape.generate(10 * shape.usual_size), large)})
    peak = read_peak_memory(large)
    time_growth, memory_growth = result.ratio("large", "usual"), peak / read_peak_memory(usual)
    table.row(shape.description, shape.usual_size, duration(result.seconds("large")), time_growth,
              f"{peak:.0f} MiB", memory_growth)


def measure(bench: Bench) -> None:
    bench.build_target("wasmunch_shared")
    table = Table("Shape", "Usual size", "Time at ten times", "Growth", "Memory at ten times",
                  "Growth", name_width=max(len(shape.description) for shape in SHAPES))
    for shape in SHAPES:
        if re.search(bench.filter or "", shape.name):
            measure_shape(bench, shape, table)
