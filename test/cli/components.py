"""Makes components with the field's own tools, for ProgramTest to run like any module.

npm installs jco on first use. That has wasm-tools, the official adapter, and the WIT files of WASI.
Each function gives a path in a cache that all builds share, named by a hash of what it is made of.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
GUESTS = HERE / "guests/components"
JCO_VERSION = "1.42.0"
CACHE = (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
         / "wasmunch-tests" / f"jco-{JCO_VERSION}")
JCO = CACHE / "node_modules/@bytecodealliance/jco"

WASI_02 = "0.2.12"
WASI_03 = "0.3.0"


def install_jco() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / "installed").exists():
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--no-audit",
                            "--prefix", CACHE, f"@bytecodealliance/jco@{JCO_VERSION}"], check=True)
            (CACHE / "installed").touch()


def cached(inputs: list[str | Path], make: Callable[[Path, Path], object]) -> str:
    """`make` gets a scratch folder, and the file to write."""
    digest = hashlib.sha256()
    for part in [*inputs, Path(__file__), HERE / "wasm_tools.mjs"]:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    component = CACHE / f"{digest.hexdigest()[:32]}.wasm"
    if not component.exists():
        install_jco()
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            make(Path(name), Path(name, "component.wasm"))
            Path(name, "component.wasm").rename(component)
    return str(component)


def wasm_tools(*arguments: str | Path) -> None:
    subprocess.run(["node", HERE / "wasm_tools.mjs", JCO, *arguments], check=True)


def wit_packages(version: str) -> dict[str, Path]:
    """The folders of WASI's packages, by such names as "io"."""
    install_jco()
    folders = sorted((JCO / "lib/wit/builtin" / version).glob("wasi-*"))
    return {folder.name.removeprefix("wasi-"): folder for folder in folders}


def interfaces(version: str, *packages: str) -> list[str]:
    """The full names of all interfaces in these packages, or in all."""
    return [f"wasi:{package}/{name}@{version}"
            for package, folder in wit_packages(version).items()
            if package in packages or not packages
            for name in re.findall(r"^interface ([\w-]+)", (folder / "package.wit").read_text(),
                                   re.MULTILINE)]


def world(imports: list[str], exports: list[str]) -> str:
    lines = [*(f"import {name};" for name in imports), *(f"export {name};" for name in exports)]
    return "\n".join(["package wasmunch:test;", "world test {", *lines, "}"])


def command_world(version: str) -> str:
    """It exports that version's `run`, and may import anything of either."""
    imports = [name for name in [*interfaces(WASI_02), *interfaces(WASI_03)] if "/run@" not in name]
    return world(imports, [f"wasi:cli/run@{version}"])


def write_wit(scratch: Path, text: str) -> Path:
    folder = scratch / "wit"
    for version in [WASI_02, WASI_03]:
        for package, source in wit_packages(version).items():
            shutil.copytree(source, folder / "deps" / f"{package}-{version}")
    (folder / "world.wit").write_text(text)
    return folder


def adapted(module: str) -> str:
    """A command of preview 1, turned into one of WASI 0.2 by the official adapter."""
    return cached([Path(module)], lambda _, output: wasm_tools("adapt", output, module))


def dummy(wit: str) -> str:
    """A component that imports every function of the world. Its exports only trap."""
    return cached([wit], lambda scratch, output:
                  wasm_tools("wrap", output, write_wit(scratch, wit)))


def from_c(name: str, wit: str) -> str:
    """guests/components/NAME.c, which has no C library, as a component of that world."""
    source = GUESTS / f"{name}.c"

    def make(scratch: Path, output: Path) -> None:
        module = scratch / "module.wasm"
        code = scratch / "module.o"
        # If Clang linked it, it would run any wasm-opt that it finds, which drops the names.
        subprocess.run(["clang-19", "--target=wasm32", "-O1", "-Wall", "-Wextra", "-mbulk-memory",
                        "-c", "-o", code, source], check=True)
        subprocess.run(["wasm-ld-19", "--no-entry", "-o", module, code], check=True)
        wasm_tools("wrap", output, write_wit(scratch, wit), module)

    return cached([source, *sorted(GUESTS.glob("*.h")), wit], make)


def from_javascript(name: str, wit: str) -> str:
    """guests/components/NAME.js with QuickJS, as a component of that world of WASI 0.3."""
    source = GUESTS / f"{name}.js"
    return cached([source, wit], lambda scratch, output: subprocess.run(
        [CACHE / "node_modules/.bin/jco", "componentize", source, "--backend", "qjs",
         "-w", write_wit(scratch, wit), "-o", output], stdout=subprocess.DEVNULL, check=True))
