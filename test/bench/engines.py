"""Runs a program under wasmunch or a peer, checks its output, and returns the seconds."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench import Bench, Race, Timer
from commands import BenchError, Command, Outcome, execute, on_cores, processor_seconds
from workloads import CACHE, FOLDER, Program, cached, peer

PEERS = {"v8": "V8", "cranelift": "Cranelift", "llvm": "LLVM", "native": "native"}
# By default V8 optimizes only what is hot, but inlines by what it has seen. Either can be faster.
V8_SETTINGS: dict[str, list[str]] = {"tiered": [], "turbofan": ["--no-liftoff"]}
WARM_UP_RUNS = 2
EMULATOR = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
SECONDS_IN = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def run_checked(program: Program, engine: str, command: Command, **options: Any) -> Outcome:
    with program.stdin.open("rb") as stdin, program.stdout.open("wb") as stdout:
        outcome = execute([*command, *program.arguments], stdin=stdin, stdout=stdout, **options)
    program.check(engine)
    return outcome


def guest_options(program: Program) -> list[str]:
    folder = ["--dir", f"{program.inputs}::{program.guest_folder}"] if program.guest_folder else []
    return folder + (["--invoke", program.invoke] if program.invoke else [])


def wasmunch(bench: Bench, program: Program, file: Path | None = None, prefix: Command = (),
             options: Command = ()) -> float:
    """Runs the program from a compiled file, or else from its .wasm file."""
    command = [*prefix, bench.wasmunch, "run", *options, *guest_options(program)]
    command += ["--allow-precompiled", file] if file else [bench.workloads.wasm(program.module)]
    return run_checked(program, "wasmunch", command).seconds


def precompile(bench: Bench, module: str, options: Sequence[str] = ()) -> Path:
    file = bench.scratch / f"{module}{''.join(options)}.elf"
    if not file.exists():
        execute([bench.wasmunch, "compile", *options, bench.workloads.wasm(module), "-o", file])
    return file


def build_for_aarch64(bench: Bench) -> Bench:
    """The same with a build that runs under the EMULATOR."""
    cross = replace(bench, build=bench.build / "emulated")
    execute(["cmake", "-S", FOLDER.parents[1], "-B", cross.build, "-DWASMUNCH_TESTS=OFF",
             "--toolchain", FOLDER.parent / "aarch64-linux-gnu.cmake"])
    cross.build_target("wasmunch")
    return cross


def race_at_once(bench: Bench, contestants: Mapping[str, tuple[Bench, Program, Path]]) -> Race:
    """Processor times of compiled files that share one core, so that the same noise meets all.

    Each needs a Bench that is apart from the others.
    """
    def run(name: str) -> float:
        own, program, file = contestants[name]
        command: Command = [*on_cores(1), own.wasmunch, "run", *guest_options(program),
                            "--allow-precompiled", file, *program.arguments]
        with program.stdin.open("rb") as stdin, program.stdout.open("wb") as stdout:
            seconds = processor_seconds(command, stdin=stdin, stdout=stdout)
        program.check(name)
        return seconds

    with ThreadPoolExecutor(len(contestants)) as threads:
        return Race([dict(zip(contestants, threads.map(run, contestants)))
                     for _ in range(bench.chosen_rounds or 3)])


def read_stats(text: str) -> dict[str, float]:
    """The lines of --stats by their labels. Times are in milliseconds."""
    return {label: float(figure)
            for label, figure in re.findall(r"^ *(\S.*?) {2,}([\d.]+)", text, re.MULTILINE)}


def node_command(bench: Bench, program: Program, *flags: str) -> list[str | Path]:
    job = {
        "module": str(bench.workloads.wasm(program.module)),
        "invoke": program.invoke,
        "args": program.arguments,
        "preopens": {program.guest_folder: str(program.inputs)} if program.guest_folder else {},
        "stdin": str(program.stdin),
        "stdout": str(program.stdout),
    }
    return [peer("node"), "--no-warnings", *flags, FOLDER / "v8.mjs", json.dumps(job)]


def node(bench: Bench, program: Program, flags: list[str]) -> float:
    """A whole process."""
    seconds = execute(node_command(bench, program, *flags), input="\n").seconds
    program.check("node")
    return seconds


def wait_until_idle(process: int) -> None:
    def processor_time() -> list[str]:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]

    before = None
    while before != (now := processor_time()):
        before = now
        time.sleep(0.1)


@contextmanager
def warm_node(bench: Bench, program: Program, flags: list[str]) -> Iterator[Timer]:
    """One process on one core serves every round, once it has compiled what is used."""
    command = [*on_cores(1), *node_command(bench, program, *flags)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as v8:

        def timer() -> float:
            assert v8.stdin and v8.stdout
            print(file=v8.stdin, flush=True)
            if not (answer := v8.stdout.readline()):
                raise BenchError(f"{program.name}: node ended with status {v8.wait()}")
            program.check("V8")
            wait_until_idle(v8.pid)  # it may still be optimizing, on the next contestant's core
            return float(answer)

        for _ in range(WARM_UP_RUNS):
            timer()
        yield timer


@contextmanager
def warm_v8(bench: Bench, program: Program) -> Iterator[dict[str, Timer]]:
    """A timer for each of V8's settings."""
    with ExitStack() as processes:
        yield {setting: processes.enter_context(warm_node(bench, program, flags))
               for setting, flags in V8_SETTINGS.items()}


def wasmer_back_ends(bench: Bench, program: Program) -> list[str]:
    """Those that were asked for and that serve for this program."""
    module = bench.workloads.modules[program.module]
    if program.invoke or not module.get("wasmer", True):
        return []
    back_ends = ["cranelift", "llvm"] if module.get("llvm", True) else ["cranelift"]
    return [back_end for back_end in back_ends if back_end in bench.peers]


def wasmer_file(bench: Bench, module: str, back_end: str) -> Path:
    wasm = bench.workloads.wasm(module)
    return cached(wasm.with_suffix(f".{back_end}.wasmu"), lambda out: execute(
        [peer("wasmer"), "compile", "-q", f"--{back_end}", wasm, "-o", out]))


def wasmer(bench: Bench, program: Program, back_end: str) -> float:
    """Wasmer's own span of the run, which leaves out the loading of its compiled file."""
    compiled = wasmer_file(bench, program.module, back_end)
    command: list[str | Path] = [peer("wasmer"), "run", "--color", "never", f"--{back_end}"]
    if program.guest_folder:
        command += ["--volume", f"{program.inputs}:{program.guest_folder}"]
    environment = {**os.environ, "WASMER_DIR": str(CACHE), "RUST_LOG": "wasmer_cli=info"}
    log = run_checked(program, back_end, [*on_cores(1), *command, compiled, "--"],
                      env=environment).stderr
    span = re.search(
        r"execute_wasi_module: \S+ close time.busy=([\d.]+)(\w+) time.idle=([\d.]+)(\w+)", log)
    if span is None:
        raise BenchError(f"{program.name}: Wasmer's log has no time for the run")
    return float(span[1]) * SECONDS_IN[span[2]] + float(span[3]) * SECONDS_IN[span[4]]


def native(program: Program, executable: Path) -> float:
    return run_checked(program, "native", [*on_cores(1), executable]).seconds
