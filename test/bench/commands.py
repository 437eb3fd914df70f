"""Runs and times other programs."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class BenchError(Exception):
    """Something could not be measured, or gave a wrong result."""


@dataclass
class Outcome:
    seconds: float
    stdout: str
    stderr: str


def on_cores(count: int) -> list[str]:
    """The words that confine a command to this many cores."""
    cores = sorted(os.sched_getaffinity(0))[-count:]
    return ["taskset", "--cpu-list", ",".join(map(str, cores))]


def execute(command: Command, **options: Any) -> Outcome:
    """Runs a command that must succeed. The options are those of subprocess.run."""
    options.setdefault("stdout", subprocess.PIPE)
    start = time.perf_counter()
    try:
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace",
                              **options)
    except FileNotFoundError as error:
        raise BenchError(f"{command[0]} is not installed") from error
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise BenchError(f"status {done.returncode} from {shlex.join(map(str, command))}\n"
                         f"{(done.stdout or '')[-2000:]}{done.stderr[-2000:]}")
    return Outcome(seconds, done.stdout or "", done.stderr)


def processor_seconds(command: Command, **options: Any) -> float:
    """Runs a command that must succeed. The options are those of subprocess.Popen."""
    try:
        process = subprocess.Popen(command, **options)
    except FileNotFoundError as error:
        raise BenchError(f"{command[0]} is not installed") from error
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise BenchError(f"status {process.returncode} from {shlex.join(map(str, command))}")
    return float(usage.ru_utime + usage.ru_stime)


def with_peak_memory(report: Path) -> list[str | Path]:
    """The words that make a command leave its peak resident size for `read_peak_memory`."""
    return ["time", "--format=%M", "--output", report]


def read_peak_memory(report: Path) -> float:
    """In MiB."""
    return int(report.read_text()) / 1024
