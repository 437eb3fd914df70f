#!/usr/bin/env python3
"""Plants each fault of this folder's .txt files by turns in a copy of the sources, and reports what
catches it: the test that it names, or else the differential run. It fails if one gets through.
"""

import argparse
import collections
import contextlib
import platform
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1] / "fuzz"))

import differential  # noqa: E402
from builds import LONGEST_LOG, Build, copy_sources  # noqa: E402
from faults import Fault, read_faults  # noqa: E402

BATCH_SIZE = 100
EMULATOR = "qemu-aarch64 -L /usr/aarch64-linux-gnu "
# Some faults make a guest loop for ever, and each halving of its batch waits for that. A batch
# takes a second or two, and processor time does not stretch on a busy machine.
LIMITER = "prlimit --core=0 --cpu=10 "
# A test hangs once it has taken so many times as long as without the fault, and these seconds more.
HANG_FACTOR = 5
HANG_SECONDS = 30


def is_cross(fault: Fault) -> bool:
    return fault.needs_aarch64 and platform.machine() != "aarch64"


class Workshop:
    """The copy of the sources, its builds, and the scripts that judge them."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.sources: Path = options.folder / "sources"
        self.builds: dict[bool, Build] = {}
        self.batches: list[list[Path]] = []
        self.clean_runs: dict[tuple[Build, str], tuple[str, float]] = {}
        copy_sources(self.sources)

    def build_for(self, fault: Fault) -> Build:
        cross = is_cross(fault)
        if cross not in self.builds:
            folder = self.options.folder / ("aarch64" if cross else "host")
            definitions = [f"-D{setting}" for setting in self.options.define]
            self.builds[cross] = Build(self.sources, folder, cross, definitions)
        return self.builds[cross]

    @contextlib.contextmanager
    def planted(self, fault: Fault) -> Iterator[None]:
        path = self.sources / fault.path
        text = path.read_text()
        path.write_text(text.replace(fault.right, fault.wrong))
        yield
        path.write_text(text)

    # A fault that names its test

    def clean_run(self, build: Build, test: str) -> tuple[str, float]:
        """The outcome without a fault, and the seconds that it takes."""
        if (build, test) not in self.clean_runs:
            build.make(build.targets_of(test))
            start = time.monotonic()
            outcome, log = build.run_test(test, None)
            self.clean_runs[build, test] = outcome, time.monotonic() - start
            if outcome != "passes":
                print(log[-LONGEST_LOG:])
        return self.clean_runs[build, test]

    def verdict_of_test(self, fault: Fault, test: str) -> str:
        build = self.build_for(fault)
        outcome, seconds = self.clean_run(build, test)
        if outcome != "passes":
            return f"unknown: {test} {outcome} without the fault"
        with self.planted(fault):
            build.make(build.targets_of(test))
            outcome, log = build.run_test(test, HANG_FACTOR * seconds + HANG_SECONDS)
        if self.options.verbose:
            print(log[-LONGEST_LOG:])
        return f"{'caught' if outcome in ('fails', 'hangs') else 'missed'}: {test} {outcome}"

    # A fault for the differential run

    def engine(self, fault: Fault) -> str:
        """Builds the program, and gives the command that starts it."""
        build = self.build_for(fault)
        build.make(["wasmunch"])
        prefix = EMULATOR if is_cross(fault) else LIMITER
        return prefix + shlex.quote(str(build.folder / "wasmunch"))

    def batch(self, number: int) -> list[Path]:
        if number == len(self.batches):
            folder = self.options.folder / "scripts"
            folder.mkdir(exist_ok=True)
            seeds = range(number * BATCH_SIZE, (number + 1) * BATCH_SIZE)
            self.batches.append(
                differential.write_scripts(self.options, folder, seeds, collections.Counter()))
        return self.batches[number]

    def first_failure(self, engine: str, modes: list[str]) -> tuple[Path, str] | None:
        """The script, and the mode in which it fails."""
        for number in range(self.options.count // BATCH_SIZE):
            for mode in modes:
                command = differential.wast_command(engine, mode)
                failures = differential.failures_of(command, self.batch(number))
                if failures:
                    return min(failures, key=lambda script: int(script.stem)), mode
        return None

    def differential_verdict(self, fault: Fault) -> str:
        # The second mode maps each large memory anew, which is slow under qemu.
        modes = differential.MODES[:1 if is_cross(fault) else 2]
        with self.planted(fault):
            found = self.first_failure(self.engine(fault), modes)
        if found is None:
            return f"missed by {self.options.count} modules"
        script, mode = found
        command = differential.wast_command(self.engine(fault), mode)
        if differential.failures_of(command, self.batch(int(script.stem) // BATCH_SIZE)):
            return f"unknown: the batch of {script} fails without the fault too"
        return f"caught by module {int(script.stem) + 1}"

    def verdict_on(self, fault: Fault) -> str:
        if stale := fault.staleness():
            return stale
        if fault.test:
            return self.verdict_of_test(fault, fault.test)
        return self.differential_verdict(fault)


def is_chosen(fault: Fault, words: list[str]) -> bool:
    return not words or any(word == f"{fault.group}.txt" or word in fault.name for word in words)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    differential.add_oracle_options(parser, "v8")
    parser.add_argument("--count", type=int, default=2000, help="the most modules for one fault")
    parser.add_argument("-D", dest="define", action="append", default=[], metavar="NAME=VALUE",
                        help="a CMake setting for the builds")
    parser.add_argument("--verbose", action="store_true", help="show how each test fails")
    parser.add_argument("words", nargs="*",
                        help="plant only the faults of such a .txt file, or with it in their names")
    options = parser.parse_args()
    options.folder = differential.BUILD.resolve() / "planted"

    faults = [fault for fault in read_faults() if is_chosen(fault, options.words)]
    workshop = Workshop(options)
    caught = 0
    for fault in faults:
        verdict = workshop.verdict_on(fault)
        print(f"{fault.name}: {verdict}", flush=True)
        caught += verdict.startswith("caught")
    print(f"{caught} of {len(faults)} caught")
    return 0 if 0 < caught == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
