"""AArch64: counts of instructions.

Nothing here is run. Each function of `kernels.c` stands beside what Clang gives for AArch64 at
`-O2`; padding and data are not counted. The last column compares like with like: both builds have
`-fno-unroll-loops`, and wasmunch inlines nothing, as the source asks. The second table has the
other munch modes over the weighted one, for both targets.
"""

import re
from pathlib import Path

import engines
from bench import Bench
from commands import execute
from tables import Table
from workloads import CLANG_WASM_FLAGS, GUESTS, built

MODES = ["single-pass", "off"]
COUNTERS = {"Bytes": "machine code bytes", "Reloads": "weighted reloads"}


def count_instructions(elf: Path) -> dict[str, int]:
    listing = execute(["aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", elf]).stdout
    return {name: len(re.findall(r":\t(?!nop|\.inst|\.word)", body))
            for name, body in re.findall(r"<(\w+)>:\n(.*?)(?:\n\n|\Z)", listing, re.DOTALL)}


def compare(bench: Bench, flags: list[str], options: list[str]) -> dict[str, tuple[int, int]]:
    """For each function, the count of Clang's instructions and of ours."""
    source = GUESTS / "kernels.c"
    native = built("kernels", source, ["--target=aarch64-linux-gnu", "-c", *flags], ".o")
    wasm = built("kernels", source, [*CLANG_WASM_FLAGS, *flags], ".wasm")
    compiled = bench.scratch / "kernels-aarch64"
    execute([bench.wasmunch, "compile", "--target", "aarch64", *options, wasm, "-o", compiled])
    ours = count_instructions(compiled)
    return {name: (count, ours[name]) for name, count in count_instructions(native).items()}


def counters(bench: Bench, module: str, target: str, mode: str) -> dict[str, float]:
    outcome = execute([bench.wasmunch, "compile", "--stats", "--target", target, "--munch", mode,
                       bench.workloads.wasm(module), "-o", bench.scratch / "discarded"])
    return engines.read_stats(outcome.stderr)


def measure(bench: Bench) -> None:
    usual = compare(bench, [], [])
    alike = compare(bench, ["-fno-unroll-loops"], ["--disable", "inlining"])
    table = Table("Function", "Clang", "wasmunch", "Ratio", "Like for like")
    for name, (clang, ours) in usual.items():
        table.row(name, clang, ours, ours / clang, alike[name][1] / alike[name][0])

    table = Table("Module", "Target", *(f"{title}, {mode}" for mode in MODES for title in COUNTERS))
    for module in bench.modules(["kernels", "image", "duktape"]):
        for target in ("aarch64", "x86_64"):
            weighted, *others = (counters(bench, module, target, mode)
                                 for mode in ["weighted", *MODES])
            table.row(module, target, *(f"{other[counter] / weighted[counter]:.3f}"
                                        for other in others for counter in COUNTERS.values()))
