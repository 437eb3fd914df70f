"""AArch64: executed instructions.

qemu counts all that a process executes. wasmunch runs a compiled file, and Clang's program is the
same source, built for AArch64 with `-O3`. The emulated processor has no SVE.
"""

import engines
from bench import Bench
from commands import BenchError, Command, execute
from tables import Table, mean_of
from workloads import FOLDER

# Those in C. The others would need their languages' libraries for AArch64.
USUAL_PROGRAMS = ["deflate", "image", "duktape", "bignum", "md5", "sha256", "recurse", "am3",
                  "hashing", "machine", "fft", "zstd", "sqlite", "sodium", "opus", "pcre2"]


def count_in(log: str) -> float:
    return engines.read_stats(log)["executed instructions"]


def measure(bench: Bench) -> None:
    cross = engines.build_for_aarch64(bench)
    plugin = bench.scratch / "instruction_counter.so"
    execute(["cc", "-O2", "-shared", "-fPIC", FOLDER / "instruction_counter.c", "-o", plugin])
    emulator: Command = [*engines.EMULATOR, "-cpu", "neoverse-n1", "-plugin", plugin]
    table = Table("Program", "Clang, millions", "wasmunch, millions", "Ratio")
    rows = []
    for program in bench.programs(USUAL_PROGRAMS):
        native = bench.workloads.for_aarch64(program.module)
        if native is None:
            raise BenchError(f"{program.name} is not written in C")
        compiled = engines.precompile(bench, program.module, ["--target", "aarch64"])
        clang = count_in(engines.run_checked(program, "Clang", [*emulator, native]).stderr)
        ours = count_in(engines.run_checked(program, "wasmunch", [
            *emulator, cross.wasmunch, "run", "--allow-precompiled", compiled]).stderr)
        rows.append({"ratio": ours / clang})
        table.row(program.name, round(clang / 1e6), round(ours / 1e6), ours / clang)
    table.row("Geometric mean", None, None, mean_of(rows, "ratio"))
