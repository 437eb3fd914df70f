"""Runs the benchmarks, and prints their tables as Markdown. See docs/benchmarks.md.

Each file in parts/ is a part. Its docstring says what it measures, the first line as a heading, and
its function `measure(bench)` prints the tables.
"""

import argparse
import importlib
import inspect
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType

import engines
from bench import Bench
from commands import BenchError
from workloads import FOLDER, Workloads

# The headline figures come first. Other parts follow by name.
FIRST = ["check", "run", "compile", "cold", "lazy", "features", "techniques"]


def load_parts() -> dict[str, ModuleType]:
    names = dict.fromkeys(FIRST + sorted(file.stem for file in FOLDER.glob("parts/[a-z]*.py")))
    return {name: importlib.import_module(f"parts.{name}") for name in names}


def describe(part: ModuleType) -> tuple[str, str]:
    heading, _, method = (inspect.getdoc(part) or "").partition("\n\n")
    return heading.removesuffix("."), method


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"load {os.getloadavg()[0]:.1f} at the start.")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments(parts: dict[str, ModuleType]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:14}{describe(part)[0]}" for name, part in parts.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench", epilog=f"parts:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", metavar="PART|PROGRAM",
                        help="default: every part, each on its usual programs")
    parser.add_argument("--rounds", type=positive, help="default: each part's own")
    parser.add_argument("--peers", default=",".join(engines.PEERS), metavar="LIST",
                        help="default: %(default)s")
    parser.add_argument("--filter", metavar="REGEX", help="which microbenchmarks to run")
    parser.add_argument("--chart", type=Path, metavar="SVG",
                        help="where `run` draws its chart; default: run-time.svg in the build")
    parser.add_argument("--baseline", type=Path, metavar="BUILD",
                        help="the build folder that `baseline` compares with")
    parser.add_argument("--paths", action="store_true",
                        help="only build or download the modules, and print where they are")
    parser.add_argument("--prepare", action="store_true",
                        help="only build or download what the peers run, which is kept")
    return parser.parse_intermixed_args()


def run_parts(bench: Bench, parts: list[ModuleType]) -> int:
    """A part that fails says so in the report, and does not cost the figures of the others."""
    status = 0
    start = time.monotonic()
    print(f"# Benchmarks\n\n{describe_machine()}")
    for part in parts:
        heading, method = describe(part)
        print(f"\n## {heading}\n\n{method}", flush=True)
        part_start = time.monotonic()
        try:
            part.measure(bench)
        except BenchError as error:
            print(f"\n**Failed:** {error}")
            status = 1
        print(f"bench: {heading} took {time.monotonic() - part_start:.0f} s", file=sys.stderr)
    print(f"\nThis run took {time.monotonic() - start:.0f} s.")
    return status


def prepare(bench: Bench) -> None:
    for module in bench.modules(list(bench.workloads.modules)):
        bench.workloads.wasm(module)
    for program in bench.programs(bench.workloads.group("run") + bench.workloads.group("held-out")):
        bench.workloads.native(program.module)
        for back_end in engines.wasmer_back_ends(bench, program):
            engines.wasmer_file(bench, program.module, back_end)


def main(scratch: Path) -> int:
    parts = load_parts()
    arguments = parse_arguments(parts)
    workloads = Workloads(scratch)
    names = [word for word in arguments.words if word not in parts]
    peers = [peer for peer in arguments.peers.split(",") if peer]
    for words, known in ((names, {*workloads.programs, *workloads.modules}),
                         (peers, set(engines.PEERS))):
        if unknown := [word for word in words if word not in known]:
            print(f"bench: {unknown[0]} is none of {', '.join(sorted(known))}", file=sys.stderr)
            return 2

    build = arguments.build.resolve()
    bench = Bench(build=build, workloads=workloads, names=names, peers=peers,
                  chosen_rounds=arguments.rounds, filter=arguments.filter,
                  chart=arguments.chart or build / "run-time.svg", baseline=arguments.baseline)
    if arguments.paths:
        for module in bench.modules(list(workloads.modules)):
            print(workloads.wasm(module))
        return 0
    if arguments.prepare:
        prepare(bench)
        return 0
    chosen = [parts[word] for word in arguments.words if word in parts]
    usual = [part for name, part in parts.items() if name != "baseline" or bench.baseline]
    return run_parts(bench, chosen or usual)


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="wasmunch-bench-") as folder:
            sys.exit(main(Path(folder)))
    except BenchError as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
