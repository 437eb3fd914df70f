#!/usr/bin/env python3
"""Runs the programs of a checkout of WebAssembly/wasi-testsuite, and leaves it as it is.

They come in three groups: "modules" for preview 1, the same ones "adapted" to WASI 0.2 by the
official adapter, and those for "0.3". The checkout's own library starts and judges each one.

Some programs name addresses off loopback. So this script moves to a network namespace of its own,
and where it cannot, a program that would be given the network fails without being run.
"""

import argparse
import enum
import fnmatch
import hashlib
import importlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

JCO = "@bytecodealliance/jco@1.42.0"  # has the adapter, and applies it
TARGETS = {"modules": "wasm32-wasip1", "adapted": "wasm32-wasip1", "0.3": "wasm32-wasip3"}
NEW_NAMESPACE = ["unshare", "--map-root-user", "--net"]
PATIENCE_SECONDS = 60

# These fail inside the adapter, whatever runs it. They are run, and it is an error if one passes.
OVERWRITTEN = "the program's allocator overwrites the pages that the adapter has added"
ADAPTER_FAULTS = {
    "adapted/assemblyscript/args_get-multiple-arguments": OVERWRITTEN,
    "adapted/assemblyscript/environ_get-multiple-variables": OVERWRITTEN,
    "adapted/assemblyscript/fd_write-to-invalid-fd": "an empty write checks no descriptor",
    "adapted/assemblyscript/proc_exit-failure": "the adapter makes 1 of every status but 0",
}


class Program(NamedTuple):
    group: str
    source: Path

    @property
    def name(self) -> str:
        return f"{self.group}/{self.source.parents[2].name}/{self.source.stem}"

    @property
    def specification(self) -> Path:
        return self.source.with_suffix(".json")


class Runtime(NamedTuple):
    """What the checkout's library asks of a runtime."""

    command: list[str]

    def get_timeout_seconds(self) -> float:
        return PATIENCE_SECONDS

    def compute_argv(self, path: str, arguments: list[str], variables: dict[str, str],
                     root: Path | None, proposals: list[str], world: Any, _: Any) -> list[str]:
        serves = world.value == "wasi:http/service"
        words = [*self.command, *(["serve", "--addr", "127.0.0.1:0"] if serves else ["run"])]
        for name, value in variables.items():
            words += ["--env", f"{name}={value}"]
        if root:
            words += ["--dir", f"{root}::/"]
        if proposals:
            words += ["--allow-network", "*"]
        return [*words, path, *arguments]


def adapt(module: Path, cache: Path, jco: Path | None) -> Path:
    component = cache / f"{hashlib.sha256(module.read_bytes()).hexdigest()}.wasm"
    if not component.exists():
        cache.mkdir(parents=True, exist_ok=True)
        jco = jco or cache / "node_modules/.bin/jco"
        if not jco.exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", cache, JCO], check=True)
        partial = component.with_suffix(f".{os.getpid()}")
        subprocess.run([jco, "new", module, "--wasi-command", "-o", partial], check=True)
        partial.rename(component)
    return component


def enter_namespace() -> None:
    """Starts this script again in a new namespace. It returns only if there can be none."""
    setup = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if shutil.which("unshare") and subprocess.run([*NEW_NAMESPACE, *setup, "true"]).returncode == 0:
        os.execvp("unshare", [*NEW_NAMESPACE, *setup, sys.executable, *sys.argv, "--confined"])


def has_only_loopback() -> bool:
    # Some kernels give each namespace tunnels, but without an address.
    listing = subprocess.run(["ip", "-json", "address"], capture_output=True, check=True).stdout
    return all(link["ifname"] == "lo" or ("UP" not in link["flags"] and not link["addr_info"])
               for link in json.loads(listing))


def lose_patience(*_: Any) -> None:
    raise TimeoutError(f"no end after {PATIENCE_SECONDS} seconds")


def failures_of(program: Program, binary: Path, runtime: Runtime, is_confined: bool) -> list[str]:
    """Runs it beside fresh copies of the folders that it may be given."""
    library = importlib.import_module("wasi_test_runner.test_suite_runner")
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copyfile(binary, Path(scratch, program.source.name)))
        for entry in program.source.parent.iterdir():
            if entry.is_dir():
                shutil.copytree(entry, Path(scratch, entry.name), symlinks=True)
        config = library.Config()
        if program.specification.exists():
            config = library.Config.from_file(shutil.copy(program.specification, scratch))
        if config.proposals and not is_confined:
            return ["not run: it needs a network namespace, and unshare could make none"]
        runner = library.TestCaseRunner(config, str(copy), TARGETS[program.group], runtime)
        signal.alarm(PATIENCE_SECONDS)
        try:
            return [failure.message for failure in runner.run().failures]
        except OSError as error:
            return [str(error)]
        finally:
            signal.alarm(0)


def parse_options() -> argparse.Namespace:
    build = Path(__file__).resolve().parents[2] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of the branch prod/testsuite-base")
    parser.add_argument("patterns", nargs="*", help="parts of names, such as 0.3/rust/sockets")
    parser.add_argument("--program", default=str(build / "wasmunch"), help="the words that run it")
    parser.add_argument("--cache", type=Path, default=build / "adapted", help="for components")
    parser.add_argument("--jco", type=Path, help="by default, npm installs it in the cache")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_intermixed_args()


def main() -> int:
    options = parse_options()
    programs = [Program(group, source) for group, target in TARGETS.items()
                for source in sorted(options.checkout.glob(f"tests/*/testsuite/{target}/*.wasm"))]
    programs = [program for program in programs if any(
        fnmatch.fnmatch(program.name, f"*{pattern}*") for pattern in options.patterns or [""])]
    if not programs:
        sys.exit(f"{options.checkout} has no such programs")
    # This may need npm, so it comes before the namespace.
    binaries = [adapt(source, options.cache, options.jco) if group == "adapted" else source
                for group, source in programs]
    if not options.confined:
        enter_namespace()
    is_confined = options.confined and has_only_loopback()

    sys.dont_write_bytecode = True
    sys.path.insert(0, str(options.checkout / "test-runner"))
    if sys.version_info < (3, 12):  # the library expects `in` to take an enumeration's values
        setattr(enum.EnumType, "__contains__", lambda kind, value: value in list(kind))
    os.environ["no_proxy"] = "127.0.0.1"
    signal.signal(signal.SIGALRM, lose_patience)
    runtime = Runtime(shlex.split(options.program))
    results: dict[str, list[bool]] = {}
    status = 0
    for program, binary in zip(programs, binaries):
        failures = failures_of(program, binary, runtime, is_confined)
        results.setdefault(program.group, []).append(not failures)
        if failures and program.name in ADAPTER_FAULTS:
            print(f"failed as expected: {program.name}: {ADAPTER_FAULTS[program.name]}")
        elif failures or program.name in ADAPTER_FAULTS:
            reasons = failures or ["it has passed, but is listed as a fault of the adapter"]
            print(f"FAILED {program.name}", *reasons, sep="\n", end="\n\n", flush=True)
            status = 1
    for group, passes in results.items():
        print(f"{group}: {sum(passes)} of {len(passes)} passed")
    return status


if __name__ == "__main__":
    sys.exit(main())
