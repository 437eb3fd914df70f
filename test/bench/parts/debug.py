"""Debug information.

Coverage is the share of the pairs of a machine instruction and a local live there in which the
local has a location. For the source's variables it is that of the pairs of a line's start and a
variable in scope. The module's own DWARF shows what its compiler has lost already, though at
other places. Only functions that were compiled with the program count.

The times are those of the whole process on one core, from the `.wasm` file to the written file. The
largest function is timed alone, by micro/debug_info.c.
"""

import json
import os

from bench import Bench, Timer
from commands import execute, on_cores
from local_coverage import measure_coverage
from source_coverage import DebugInfo
from tables import Table, duration
from workloads import CLANG_WASM_FLAGS, GUESTS, built

C_PROGRAMS = ["deflate", "image", "duktape", "kernels"]
DESCRIBED_PROGRAMS = ["deflate", "kernels", "collections"]
TARGETS = ["x86_64", "aarch64"]


def coverage(bench: Bench, module: str, target: str) -> float:
    compiled = bench.scratch / "debug.elf"
    execute([bench.wasmunch, "compile", "--debug-info", "--target", target,
             bench.workloads.wasm(module), "-o", compiled])
    located, total = measure_coverage(bench.workloads.wasm(module), compiled)
    return 100 * located / total


def measure_variables(bench: Bench, module: str, level: int, table: Table) -> None:
    source = GUESTS / bench.workloads.modules[module]["source"]
    if source.suffix == ".rs":
        flags = ["-g", f"-Copt-level={level}", "-Cstrip=none"]
        wasm_flags = ["--target=wasm32-wasi"]
    else:
        flags = ["-g", f"-O{level}", "-lm"]
        wasm_flags = [flag for flag in CLANG_WASM_FLAGS if "--strip" not in flag]
    wasm = built(module, source, [*wasm_flags, *flags], ".wasm")
    files = [DebugInfo(built(module, source, flags, ".native")), DebugInfo(wasm)]
    for target in TARGETS:
        compiled = bench.scratch / "debug.elf"
        execute([bench.wasmunch, "compile", "--debug-info", "--target", target, wasm,
                 "-o", compiled])
        files.append(DebugInfo(compiled))
    names = files[0].own_functions(source)
    table.row(f"{module} -O{level}", *(file.coverage(names) for file in files))


def measure_cost(bench: Bench, module: str, table: Table) -> None:
    file = bench.workloads.wasm(module)

    def timer(*options: str) -> Timer:
        return lambda: execute([*on_cores(1), bench.wasmunch, "compile", "--jobs", "1", *options,
                                file, "-o", bench.scratch / "discarded"]).seconds

    result = bench.race({"plain": timer(), "debug": timer("--debug-info")})
    output = execute([bench.build / "test/bench/bench_debug_info", "--benchmark_format=json"],
                     env={**os.environ, "BENCH_MODULE": str(file)})
    largest = json.loads(output.stdout)["benchmarks"][0]
    table.row(module, duration(result.seconds("plain")), duration(result.seconds("debug")),
              result.ratio("debug", "plain"), largest["bytes"] / 1e3, largest["over plain"])


def measure(bench: Bench) -> None:
    table = Table("Module", "Coverage on x86-64, %", "Coverage on AArch64, %")
    for module in bench.modules(C_PROGRAMS):
        if module in C_PROGRAMS:
            table.row(module, *(coverage(bench, module, target) for target in TARGETS))

    print()
    table = Table("Source variables", "Native, %", "In the module, %", "On x86-64, %",
                  "On AArch64, %")
    for module in bench.modules(DESCRIBED_PROGRAMS):
        for level in (0, 2) if module in DESCRIBED_PROGRAMS else ():
            measure_variables(bench, module, level, table)

    print()
    bench.build_target("bench_debug_info")
    table = Table("Module", "Compiling", "With --debug-info", "Ratio", "Largest function, KB",
                  "Its ratio")
    for module in bench.modules(["duktape", "sqljs", "python", "onnx"]):
        measure_cost(bench, module, table)
