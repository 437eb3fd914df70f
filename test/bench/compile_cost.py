"""Holds the cost of compiling: the instructions that it takes to compile one real module.

Unlike a time, callgrind's count is the same on a busy machine. It does depend on the C compiler
that built wasmunch, so compile_cost.toml names that too.
"""

import argparse
import re
import sys
import tempfile
import tomllib
from pathlib import Path

from commands import BenchError, execute
from workloads import FOLDER, Workloads

MODULE = "sqljs"
RECORD = FOLDER / "compile_cost.toml"
# In both directions: a gain that was not recorded would leave room for a later loss.
TOLERANCE = 0.01


def count_instructions(wasmunch: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        execute(["valgrind", "--tool=callgrind", f"--callgrind-out-file={scratch}/counts", wasmunch,
                 "compile", "--jobs", "1", "--target", "x86_64", "--bounds", "guard",
                 Workloads(scratch).wasm(MODULE), "-o", scratch / "discarded"])
        [count] = re.findall(r"^summary: (\d+)", (scratch / "counts").read_text(), re.MULTILINE)
    return int(count)


def describe_compiler(build: Path) -> str:
    [compiler] = re.findall(r"^CMAKE_C_COMPILER:\w+=(.*)", (build / "CMakeCache.txt").read_text(),
                            re.MULTILINE)
    return " ".join(execute([compiler, option]).stdout.strip()
                    for option in ("-dumpmachine", "-dumpversion"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev cost", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--refresh", action="store_true", help="record the present count")
    arguments = parser.parse_args()
    count = count_instructions(arguments.build / "wasmunch")
    compiler = describe_compiler(arguments.build)
    if arguments.refresh:
        RECORD.write_text(f"# The cost of compiling {MODULE}. `./dev cost --refresh` writes this.\n"
                          f'compiler = "{compiler}"\ninstructions = {count:_}\n')
    record = tomllib.loads(RECORD.read_text())
    change = count / record["instructions"] - 1
    print(f"Compiling {MODULE} takes {count:,} instructions, {change:+.2%} from the record.")
    if abs(change) <= TOLERANCE:
        return 0
    if compiler != record["compiler"]:
        print(f"The record is for the C compiler {record['compiler']}, and this is {compiler}.")
    print(f"That is more than {TOLERANCE:.0%}. If it is meant, run ./dev cost --refresh.")
    return 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as failure:
        sys.exit(f"cost: {failure}")
