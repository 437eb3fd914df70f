"""Run time over another build's.

From compiled files. `--baseline` names the other build's folder. Both run at once on one core, and
their processor times are compared.
"""

import engines
from bench import Bench
from commands import BenchError
from tables import Table, duration, mean_of


def measure(bench: Bench) -> None:
    if bench.baseline is None:
        raise BenchError("name the other build's folder with --baseline")
    builds = {"this": bench, "other": bench.apart("baseline", build=bench.baseline)}
    table = Table("Program", "This build", "Over the other")
    for label, programs in bench.timed_groups():
        rows = []
        for program in programs:
            result = engines.race_at_once(bench, {
                name: (build, build.workloads.programs[program.name],
                       engines.precompile(build, program.module))
                for name, build in builds.items()})
            rows.append(result.ratios("this"))
            table.row(program.name, duration(result.seconds("this")), rows[-1]["other"])
        table.row(label, None, mean_of(rows, "other"))
