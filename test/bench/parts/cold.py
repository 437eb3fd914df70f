"""Cold start.

From the `.wasm` file to the result, with nothing cached, on every core. Node counts at the
better of V8's settings. Both times are those of the whole process.
"""

from functools import partial

import engines
from bench import Bench
from tables import Table, duration, mean_of


def measure(bench: Bench) -> None:
    table = Table("Program", "wasmunch", "Node", "Over Node")
    rows = []
    for program in bench.programs(["sqlite", "kotlin", "python", "esbuild", "yosys"]):
        nodes = {setting: partial(engines.node, bench, program, flags)
                 for setting, flags in engines.V8_SETTINGS.items()}
        result = bench.race({"wasmunch": partial(engines.wasmunch, bench, program), **nodes})
        result.keep_fastest("node", nodes)
        rows.append(result.ratios("wasmunch"))
        table.row(program.name, duration(result.seconds("wasmunch")),
                  duration(result.seconds("node")), rows[-1]["node"])
    table.row("Geometric mean", None, None, mean_of(rows, "node"))
