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

from commands import BenchError, Command, execute
from documents import markdown, other_typescript, typescript

FOLDER = Path(__file__).resolve().parent
GUESTS = FOLDER / "guests"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wasmunch-workloads"
PEERS = ["wasmer=7.0.1", "nodejs=26", "binaryen"]
DEBIAN_RELEASE = "bookworm"
KOTLIN = "kotlin-compiler@2.4.20"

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
AARCH64_CLANG_FLAGS = ["-O3", "--target=aarch64-linux-gnu", "-fsigned-char"]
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


def fetch_npm(package: str, folder: Path) -> Path:
    return folder / execute(["npm", "pack", "--silent", package], cwd=folder).stdout.strip()


def fetch_debian(source: str, folder: Path) -> Path:
    """The upstream archive NAME_VERSION, from this machine's mirror but with lists apart."""
    mirrors = execute(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"])
    if not mirrors.stdout:
        raise BenchError(f"{source} needs a Debian mirror; run `apt-get update`")
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "only.list").write_text(f"deb-src {mirrors.stdout.split()[0]} {DEBIAN_RELEASE} main")
    apt = ["apt-get", "-qq", "-oDir::Etc::SourceList=/dev/null", f"-oDir::Cache={folder}",
           f"-oDir::Etc::SourceParts={folder}", f"-oDir::State::Lists={folder}/lists"]
    execute([*apt, "update"])
    execute([*apt, "source", "--download-only", "--tar-only", source.partition("_")[0]], cwd=folder)
    for archive in folder.glob(f"{source}.orig.tar.?z"):
        return archive
    raise BenchError(f"Debian {DEBIAN_RELEASE} has no {source}")


def download(package: str, path: str, out: Path) -> None:
    with tarfile.open(fetch_npm(package, out.parent)) as archive:
        for member in archive:
            if member.name.partition("/")[2] == path and (content := archive.extractfile(member)):
                out.write_bytes(content.read())
                return
    raise BenchError(f"{package} has no {path}")


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def unpacked(name: str, debian: str = "", npm: str = "", configure: str = "") -> Path:
    """The folder of one package or the other, after a shell command has run in it."""

    def make(out: Path) -> None:
        archive = fetch_npm(npm, out.parent) if npm else fetch_debian(debian, out.parent)
        out.mkdir()
        execute(["tar", "--extract", "--strip-components=1", "--file", archive], cwd=out)
        execute(["sh", "-ec", configure], cwd=out)

    return cached(CACHE / "sources" / f"{name}-{short_hash(debian, npm, configure)}", make)


@dataclass
class Library:
    """Source code that others wrote. The fields are those of workloads.toml."""

    name: str
    sources: str
    debian: str = ""
    npm: str = ""
    configure: str = ""
    include: str = "."
    flags: str = ""

    def _folder(self) -> Path:
        return unpacked(self.name, self.debian, self.npm, self.configure)

    def compiler_flags(self) -> list[str]:
        return [*(f"-I{self._folder() / path}" for path in self.include.split()),
                *self.flags.split()]

    def archive(self, target_flags: list[str]) -> Path:
        compiler = [*COMPILERS[".c"], *target_flags, *self.compiler_flags(), "-c"]

        def make(out: Path) -> None:
            files = sorted(file for pattern in self.sources.split()
                           for file in self._folder().glob(pattern))
            objects = [out.with_name(f"{number}.o") for number in range(len(files))]
            for file, object_file in zip(files, objects):
                execute([*compiler, file, "-o", object_file], env={"PATH": COMPILER_PATH})
            execute(["llvm-ar", "rcs", out, *objects], env={"PATH": COMPILER_PATH})

        return cached(CACHE / "built" / f"{self.name}-{short_hash(compiler, self.sources)}.a", make)


def build_kotlin(source: Path, out: Path) -> None:
    kotlin = unpacked("kotlin", npm=KOTLIN)
    compiler: Command = ["bash", kotlin / "bin/kotlinc-wasm", "-Xwasm-target=wasm-wasi",
                         "-libraries", kotlin / "lib/kotlin-stdlib-wasm-wasi.klib",
                         "-ir-output-dir", out.parent, "-ir-output-name", out.stem]
    environment = {**os.environ, "JAVA_OPTS": "-Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    execute([*compiler, source], env=environment)
    execute([*compiler, "-Xir-produce-js", "-Xir-dce", f"-Xinclude={out.with_suffix('.klib')}"],
            env=environment)


def build(source: Path, flags: list[str], out: Path) -> None:
    if source.suffix == ".kt":
        build_kotlin(source, out)
        return
    if source.suffix == ".wat":
        execute([peer("wasm-as"), *WAT_FEATURES, "--debuginfo", source, "-o", out])
        return
    if source.suffix != ".rs":
        for header in HEADERS:
            (out.parent / Path(header).name).symlink_to(Path("/usr/include") / header)
        flags = [f"-I{out.parent}", "-I.", *flags]
    execute([*COMPILERS[source.suffix], source.relative_to(GUESTS), *flags, "-o", out], cwd=GUESTS,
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
        self.inputs = shutil.copytree(FOLDER / "inputs", scratch / "inputs", dirs_exist_ok=True)
        (self.inputs / "classes.ts").write_text(typescript())
        (self.inputs / "training/requests.ts").write_text(other_typescript())
        (self.inputs / "manual.md").write_text(markdown())
        self.modules: dict[str, dict[str, Any]] = manifest["modules"]
        self._libraries = {name: Library(name, **entry)
                           for name, entry in manifest["libraries"].items()}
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

    def _with_library(self, entry: dict[str, Any], flags: list[str]) -> list[str]:
        """The flags for a module's own source, given those for its target."""
        if "library" not in entry:
            return flags
        library = self._libraries[entry["library"]]
        return [*library.compiler_flags(), str(library.archive(flags)), *flags]

    def wasm(self, module: str) -> Path:
        entry = self.modules[module]
        if "npm" in entry:
            return cached(CACHE / f"{module}.wasm",
                          lambda out: download(entry["npm"], entry["path"], out))
        source = GUESTS / entry["source"]
        target = ["--target=wasm32-wasi"] if source.suffix == ".rs" else CLANG_WASM_FLAGS
        flags = [*target, *entry.get("flags", []), *entry.get("wasm_flags", [])]
        return built(module, source, self._with_library(entry, flags), ".wasm")

    def native(self, module: str) -> Path | None:
        """The same source built for the host, if the module has one."""
        entry = self.modules[module]
        source = GUESTS / entry.get("source", "")
        if source.suffix not in COMPILERS:
            return None
        flags = NATIVE_RUST_FLAGS if source.suffix == ".rs" else NATIVE_CLANG_FLAGS
        return self._program_from(entry, flags)

    def for_aarch64(self, module: str) -> Path | None:
        """The same source built for AArch64, if it is in C."""
        entry = self.modules[module]
        is_in_c = entry.get("source", "").endswith(".c")
        return self._program_from(entry, AARCH64_CLANG_FLAGS) if is_in_c else None

    def _program_from(self, entry: dict[str, Any], flags: list[str]) -> Path:
        source = GUESTS / entry["source"]
        flags = self._with_library(entry, [*flags, *entry.get("flags", []), "-lm"])
        return built(source.stem, source, flags, ".native")
