"""The programs of workloads.toml, and the peers: each is built or downloaded on first use.

They are kept in one cache for all checkouts. The name of a built file includes a hash of its
sources, and every file appears by a rename, so that runs can share the cache.
"""

import hashlib
import os
import platform
import shlex
import shutil
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import BenchError, execute
from documents import markdown, typescript

FOLDER = Path(__file__).resolve().parent
GUESTS = FOLDER / "guests"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wasmunch-workloads"
PEERS = ["wasmer=7.0.1", "nodejs=26", "binaryen"]

# A wasm build must not see glibc's headers, so only these portable ones are linked into its path.
HEADERS = ["stb", "xxhash.h", "nlohmann", "eigen3/Eigen"]
# Debian's compilers, and not wasm-opt, which Clang would run on its output if it found one.
COMPILER_PATH = "/usr/lib/llvm-19/bin:/usr/bin:/bin"
CLANG_FLAGS = ["-O2", "-DNDEBUG", "-ffp-contract=off", "-w"]
CLANG_WASM_FLAGS = ["--target=wasm32-wasi", "-mbulk-memory", "-mnontrapping-fptoint",
                    "-Wl,-z,stack-size=1048576", "-Wl,--strip-debug"]
COMPILERS = {
    ".c": ["clang-19", *CLANG_FLAGS],
    ".cc": ["clang++-19", "-std=c++17", "-stdlib=libc++", "-fno-exceptions", *CLANG_FLAGS],
    ".rs": ["rustc", "--edition=2021", "-Copt-level=2", "-Cpanic=abort", "-Cstrip=debuginfo"],
}
# Native code may use all that generated code may.
NATIVE_PROCESSOR = "x86-64-v3" if platform.machine() == "x86_64" else "generic"
NATIVE_CLANG_FLAGS = ["-O3", *(["-march=x86-64-v3"] if platform.machine() == "x86_64" else [])]
NATIVE_RUST_FLAGS = ["-Copt-level=3", f"-Ctarget-cpu={NATIVE_PROCESSOR}"]
WAT_FEATURES = ["--enable-gc", "--enable-reference-types", "--enable-exception-handling",
                "--enable-tail-call", "--enable-multivalue", "--enable-bulk-memory"]


def peer(name: str) -> Path:
    prefix = CACHE / "peers"
    if not (prefix / "bin" / name).exists():
        if shutil.which("micromamba") is None:
            raise BenchError(f"{name} is missing. Install micromamba, or put these conda-forge "
                             f"packages in the environment {prefix}: {' '.join(PEERS)}")
        print(f"bench: installing {' '.join(PEERS)} in {prefix}", file=sys.stderr)
        execute(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *PEERS])
    return prefix / "bin" / name


def cached(file: Path, make: Callable[[Path], object]) -> Path:
    """Returns the file. If it is missing, `make` writes it first, in a folder of its own."""
    if not file.exists():
        print(f"bench: preparing {file}", file=sys.stderr)
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            make(draft := Path(folder) / file.name)
            draft.rename(file)
    return file


def download(package: str, path: str, out: Path) -> None:
    packed = execute(["npm", "pack", "--silent", package], cwd=out.parent).stdout.strip()
    with tarfile.open(out.parent / packed) as archive:
        for member in archive:
            if member.name.partition("/")[2] == path and (content := archive.extractfile(member)):
                out.write_bytes(content.read())
                return
    raise BenchError(f"{package} has no {path}")


def build(source: Path, flags: list[str], out: Path) -> None:
    if source.suffix == ".wat":
        execute([peer("wasm-as"), *WAT_FEATURES, "--debuginfo", source, "-o", out])
        return
    if source.suffix != ".rs":
        for header in HEADERS:
            (out.parent / Path(header).name).symlink_to(Path("/usr/include") / header)
        flags = [f"-I{out.parent}", *flags]
    execute([*COMPILERS[source.suffix], source.name, *flags, "-o", out], cwd=GUESTS,
            env={"PATH": COMPILER_PATH})


def built(name: str, source: Path, flags: list[str], suffix: str) -> Path:
    digest = hashlib.sha256(repr([COMPILERS.get(source.suffix), flags]).encode())
    for file in [source, *sorted(GUESTS.rglob("*.h"))]:
        digest.update(file.read_bytes())
    return cached(CACHE / "built" / f"{name}-{digest.hexdigest()[:12]}{suffix}",
                  lambda out: build(source, flags, out))


@dataclass
class Program:
    """One way to run a module, and the output that it must give."""

    name: str
    module: str
    invoke: str | None
    arguments: list[str]
    guest_folder: str | None
    inputs: Path
    stdin: Path
    stdout: Path
    result: Path
    sha256: str

    def check(self, engine: str) -> None:
        output = self.result.read_bytes() if self.result.exists() else b""
        self.result.unlink(missing_ok=True)
        if not (digest := hashlib.sha256(output).hexdigest()).startswith(self.sha256):
            raise BenchError(f"{self.name}: wrong output from {engine}, with hash {digest[:16]}")


class Workloads:
    def __init__(self, scratch: Path) -> None:
        manifest = tomllib.loads((FOLDER / "workloads.toml").read_text())
        self.scratch = scratch
        self.inputs = shutil.copytree(FOLDER / "inputs", scratch / "inputs")
        (self.inputs / "classes.ts").write_text(typescript())
        (self.inputs / "manual.md").write_text(markdown())
        self.modules: dict[str, dict[str, Any]] = manifest["modules"]
        self.programs = {name: self._program(name, entry)
                         for name, entry in manifest["programs"].items()}
        self._groups = {name: entry.get("group", "run")
                        for name, entry in manifest["programs"].items()}

    def _program(self, name: str, entry: dict[str, str]) -> Program:
        stdout = self.scratch / "stdout"
        return Program(
            name=name,
            module=entry.get("module", name),
            invoke=entry.get("invoke"),
            arguments=shlex.split(entry.get("arguments", "")),
            guest_folder=entry.get("folder"),
            inputs=self.inputs,
            stdin=self.inputs / entry["stdin"] if "stdin" in entry else Path(os.devnull),
            stdout=stdout,
            result=self.inputs / entry["output"] if "output" in entry else stdout,
            sha256=entry["sha256"])

    def group(self, group: str) -> list[str]:
        return [name for name, its_group in self._groups.items() if its_group == group]

    def wasm(self, module: str) -> Path:
        entry = self.modules[module]
        if "npm" in entry:
            return cached(CACHE / f"{module}.wasm",
                          lambda out: download(entry["npm"], entry["path"], out))
        source = GUESTS / entry["source"]
        target = ["--target=wasm32-wasi"] if source.suffix == ".rs" else CLANG_WASM_FLAGS
        flags = [*target, *entry.get("flags", []), *entry.get("wasm_flags", [])]
        return built(module, source, flags, ".wasm")

    def native(self, module: str) -> Path | None:
        """The same source built for the host, if the module has one."""
        entry = self.modules[module]
        source = GUESTS / entry.get("source", "")
        if source.suffix not in COMPILERS:
            return None
        flags = NATIVE_RUST_FLAGS if source.suffix == ".rs" else NATIVE_CLANG_FLAGS
        return built(source.stem, source, [*flags, *entry.get("flags", []), "-lm"], ".native")
