"""Run time with recorded hints, over that without.

Each module records its hints on one input, and is then timed on another, from compiled files. Both
run at once on one core. "Standard" has only the sections of the proposals, as from another
producer. The other columns are for the recording run, and for the module that it writes.
"""

import engines
from bench import Bench
from commands import execute
from tables import Table, duration, mean_of
from workloads import Program

OWN_SECTION = b"metadata.code.wasmunch_counts"


def measure_program(bench: Bench, program: Program, table: Table) -> dict[str, float]:
    training = bench.workloads.programs[f"{program.name}-training"]
    hinted = bench.scratch / "hinted.wasm"
    usual = engines.wasmunch(bench, training)
    recording = engines.wasmunch(bench, training, options=["--record-hints", hinted])
    standard = bench.scratch / "standard.wasm"
    standard.write_bytes(hinted.read_bytes().replace(OWN_SECTION, OWN_SECTION.upper()))

    contestants = {"without": (bench, program, engines.precompile(bench, program.module))}
    for module in (hinted, standard):
        execute([bench.wasmunch, "compile", module, "-o", module.with_suffix(".elf")])
        own = bench.apart(module.stem)
        contestants[module.stem] = (own, own.workloads.programs[program.name],
                                    module.with_suffix(".elf"))
    result = engines.race_at_once(bench, contestants)
    row = {name: result.ratio(name, "without") for name in ("hinted", "standard")}
    table.row(program.name, duration(result.seconds("without")), *row.values(), recording / usual,
              hinted.stat().st_size / bench.workloads.wasm(program.module).stat().st_size)
    return row


def measure(bench: Bench) -> None:
    trained = [name.removesuffix("-training") for name in bench.workloads.group("training")]
    table = Table("Program", "Without", "With hints", "Standard", "Recording's time", "Size")
    rows = [measure_program(bench, program, table)
            for program in bench.programs(trained) if program.name in trained]
    means = (mean_of(rows, name) for name in ("hinted", "standard"))
    table.row("Geometric mean", None, *means, None, None)
