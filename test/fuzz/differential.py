#!/usr/bin/env python3
"""Runs generated modules in an independent engine, and holds wasmunch to the outcomes.

Each module becomes a .wast script whose assertions are what the oracle saw. Every engine runs it
in every mode. A script that fails is kept, and needs only `wasmunch wast` to fail again.
"""

import argparse
import collections
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
BATCH_SIZE = 200
SECONDS_PER_SCRIPT = 1
SECONDS_TO_START = 60
LONGEST_COMPLAINT = 300

MODES = [
    "",
    "--munch single-pass --bounds explicit --gc-stress",
    "--no-signals",
    "--lazy --munch off --disable inlining --disable shrink-wrapping",
    "--disable splitting --disable rematerialization --canonical-nans --debug-info --metered",
    "--lazy --jobs 2",  # as `run` treats a large module
    "--plain --gc-stress --debug-info",
]

# For the example engine. The runner's own copy of a module is not used, so it is not compiled.
TIERED_MODES = ["--lazy", "--lazy --bounds explicit --gc-stress", "--lazy --no-signals --munch off"]
TIERED_TOTALS = ("interpreted calls", "compiled functions", "entered loops")

# What each oracle runs correctly in the oldest version that the tests accept.
FEATURES = {
    "wabt": "simd multi-memory extended-constants imports",
    "v8": "simd relaxed-simd tail-calls multi-memory memory64 atomics exceptions "
          "legacy-exceptions gc extended-constants imports linking large-memories",
}
WABT_OPTIONS = {
    "relaxed-simd": "--enable-relaxed-simd",
    "tail-calls": "--enable-tail-call",
    "multi-memory": "--enable-multi-memory",
    "memory64": "--enable-memory64",
    "exceptions": "--enable-exceptions",
    "legacy-exceptions": "--enable-exceptions",
    "page-sizes": "--enable-custom-page-sizes",
    "extended-constants": "--enable-extended-const",
}
PROGRAMS = {"wabt": "wasm-interp", "v8": "node"}

# How an oracle's message starts, and how ours must. Ours is shorter where theirs covers several.
TRAPS = {
    "unreachable": "unreachable",
    "integer divide by zero": "integer divide by zero",
    "divide by zero": "integer divide by zero",
    "remainder by zero": "integer divide by zero",
    "integer overflow": "integer overflow",
    "divide result unrepresentable": "integer overflow",
    "invalid conversion to integer": "invalid conversion to integer",
    "float unrepresentable in integer range": "in",
    "out of bounds memory access": "out of bounds memory access",
    "memory access out of bounds": "out of bounds memory access",
    "operation does not support unaligned accesses": "",
    "out of bounds table access": "out of bounds table access",
    "undefined table index": "undefined element",
    "table index is out of bounds": "",  # in a call or in an access
    "uninitialized table element": "uninitialized element",
    "null function": "",  # V8 does not tell an empty element from one of the wrong type
    "indirect call signature mismatch": "indirect call type mismatch",
    "function signature mismatch": "",
    "dereferencing a null pointer": "null",
    "WasmFX: unhandled suspend": "unhandled tag",
    "illegal cast": "cast failure",
    "array element access out of bounds": "out of bounds array access",
}

Outcomes = list[tuple[str, str]]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=SECONDS_PER_SCRIPT * BATCH_SIZE + SECONDS_TO_START).stdout


def ask_oracle(oracle: str, program: str, features: list[str],
               modules: list[Path]) -> list[Outcomes]:
    """For each module, its exports in order with what they gave."""
    if oracle == "wabt":
        options = ["--dummy-import-func", "--run-all-exports",
                   *(WABT_OPTIONS[name] for name in features if name in WABT_OPTIONS)]
        reports = [output_of([program, *options, str(module)]) for module in modules]
    else:
        # The baseline compiler is the simpler of the two, and so the better witness.
        options = ["--no-wasm-tier-up", "--no-wasm-dynamic-tiering", "--single-threaded",
                   "--wasm-allow-mixed-eh-for-testing",
                   *(["--experimental-wasm-wasmfx"] if "stack-switching" in features else []),
                   str(Path(__file__).with_name("v8_oracle.js")), str(modules[0].with_stem("env"))]
        output = output_of([program, *options, *map(str, modules)])
        reports = re.split(r"^file .*$", output, flags=re.MULTILINE)[1:]
    outcomes = [re.findall(r"^(\w+)\(\) => (.*)$", report, re.MULTILINE) for report in reports]
    if len(outcomes) != len(modules) or any(not seen or seen[-1][0] != "digest"
                                            for seen in outcomes):
        sys.exit(f"{program} did not run every export")
    return outcomes


def assertion(name: str, outcome: str) -> str:
    action = f'(invoke "{name}")'
    if outcome.startswith("i64:"):
        return f"(assert_return {action} (i64.const {outcome[4:]}))\n"
    message = outcome.removeprefix("error: ")
    if message == "uncaught exception":
        return f"(assert_exception {action})\n"
    for theirs, ours in TRAPS.items():
        if message.startswith(theirs):
            return f'(assert_trap {action} "{ours}")\n'
    sys.exit(f"the oracle gave an unknown outcome: {outcome}")


def failures_of(command: list[str], scripts: list[Path]) -> dict[Path, str]:
    """The first complaint about each script that fails. A crash or a hang is found by halving."""
    try:
        result = subprocess.run([*command, *map(str, scripts)], stdout=subprocess.PIPE, text=True,
                                stderr=subprocess.STDOUT, errors="replace", check=False,
                                timeout=SECONDS_PER_SCRIPT * len(scripts) + SECONDS_TO_START)
        if result.returncode == 0 and result.stdout.endswith(" 0 failed, 0 skipped\n"):
            return {}
        complaints = re.findall(r"^(.*?\.wast):(\d+: .*)$", result.stdout, re.MULTILINE)
        if result.returncode == 1 and complaints and result.stdout.endswith(" 0 skipped\n"):
            return {Path(path): f"line {text}" for path, text in reversed(complaints)}
        death = f"status {result.returncode}: {result.stdout[-LONGEST_COMPLAINT:]}"
    except subprocess.TimeoutExpired:
        death = "no result in time"
    if len(scripts) == 1:
        return {scripts[0]: death}
    middle = len(scripts) // 2
    return (failures_of(command, scripts[:middle]) or failures_of(command, scripts[middle:])
            or {scripts[-1]: f"only after the scripts from {scripts[0].name} on, {death}"})


def write_scripts(options: argparse.Namespace, folder: Path, seeds: range,
                  tally: collections.Counter[str]) -> list[Path]:
    features = (options.features or FEATURES[options.oracle]).split()
    output_of([*shlex.split(options.generator), str(folder), str(seeds.start), str(len(seeds)),
               *features])
    modules = [folder / f"{seed}.wasm" for seed in seeds]
    imports = (folder / "env.wat").read_text() + '(register "env")\n'
    program = options.oracle_program or PROGRAMS[options.oracle]
    for module, outcomes in zip(modules, ask_oracle(options.oracle, program, features, modules)):
        assertions = "".join(assertion(*seen) for seen in outcomes)
        text = module.with_suffix(".wat").read_text()
        module.with_suffix(".wast").write_text(imports + text + assertions)
        tally["modules"] += 1
        tally["calls"] += len(outcomes)
        tally["traps and exceptions"] += sum(seen[1].startswith("error") for seen in outcomes)
    return [module.with_suffix(".wast") for module in modules]


def wast_command(engine: str, mode: str) -> list[str]:
    """A mode may override --jobs: the last one counts."""
    return [*shlex.split(engine), "wast", "--verify", "--jobs", "1", *mode.split()]


def run_batch(options: argparse.Namespace, scripts: list[Path],
              tally: collections.Counter[str]) -> None:
    program = "test/tiered/tiered_wast" if options.tiered else "wasmunch"
    for engine in options.engine or [shlex.quote(f"{BUILD}/{program}")]:
        for mode in options.mode or (TIERED_MODES if options.tiered else MODES):
            command = wast_command(engine, mode)
            failures = failures_of(command, scripts) if scripts else {}
            for script in sorted(failures, key=lambda script: script.stat().st_size):
                options.findings.mkdir(parents=True, exist_ok=True)
                kept = shutil.copy(script, options.findings / f"{options.oracle}-{script.name}")
                print(f"{shlex.join(command)} {kept}\n    {failures[script][:LONGEST_COMPLAINT]}",
                      flush=True)
                tally["failures"] += 1
                scripts.remove(script)


def add_tiered_totals(file: Path, tally: collections.Counter[str]) -> None:
    for line in file.read_text().splitlines():
        tally.update(dict(zip(TIERED_TOTALS, map(int, line.split()))))


def add_oracle_options(parser: argparse.ArgumentParser, oracle: str) -> None:
    parser.add_argument("--generator", default=shlex.quote(f"{BUILD}/test/fuzz/generator/generate"),
                        help="the command of generator/main.c")
    parser.add_argument("--oracle", choices=FEATURES, default=oracle)
    parser.add_argument("--oracle-program", help="default: wasm-interp, or node")
    parser.add_argument("--features", help="names from generator.h; default: the oracle's")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_oracle_options(parser, "wabt")
    parser.add_argument("--engine", action="append",
                        help="a command that starts wasmunch; repeat it for both targets")
    parser.add_argument("--tiered", action="store_true",
                        help="run the example engine, which changes tier at random calls and turns")
    parser.add_argument("--mode", action="append", help="options to use in place of the usual sets")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH_SIZE)
    parser.add_argument("--findings", type=Path, default=BUILD / "findings",
                        help="the folder for scripts that fail")
    options = parser.parse_args()

    tally: collections.Counter[str] = collections.Counter()
    end = options.first + options.count
    for start in range(options.first, end, BATCH_SIZE):
        with tempfile.TemporaryDirectory() as folder:
            seeds = range(start, min(start + BATCH_SIZE, end))
            totals = Path(folder, "totals")
            totals.touch()
            os.environ["TIERED_TOTALS"] = str(totals)
            run_batch(options, write_scripts(options, Path(folder), seeds, tally), tally)
            add_tiered_totals(totals, tally)
    needed = TIERED_TOTALS if options.tiered else ()
    print(", ".join(f"{tally[name]} {name}"
                    for name in ("modules", "calls", "traps and exceptions", *needed, "failures")))
    return 1 if tally["failures"] or not all(tally[name] for name in needed) else 0


if __name__ == "__main__":
    sys.exit(main())
