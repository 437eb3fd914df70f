"""Right answers on AArch64.

Every program runs once from its `.wasm` file, on a build for AArch64 under qemu. The times say
nothing of real hardware.
"""

import engines
from bench import Bench
from tables import Table, duration


def measure(bench: Bench) -> None:
    cross = engines.build_for_aarch64(bench)
    table = Table("Program", "Time", "Result")
    for program in bench.programs(list(bench.workloads.programs)):
        seconds = engines.wasmunch(cross, program, prefix=engines.EMULATOR)
        table.row(program.name, duration(seconds), "right")
