"""A copy of the sources, and builds of it that last from one run to the next."""

import filecmp
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from faults import ROOT

FOLDERS = ["wasm", "decode", "lower", "munch", "regalloc", "emit", "runtime", "test", "docs"]
COPIED = ["CMakeLists.txt", "README.md", *(f"{folder}/**/*" for folder in FOLDERS)]
LONGEST_LOG = 2000
# One unoptimized file compiles and links in a moment.
CMAKE_OPTIONS = ["-DCMAKE_BUILD_TYPE=None", "-DWASMUNCH_TESTS=ON", "--log-level=NOTICE"]
# `./dev test` unpacks the libraries there.
CROSS_OPTIONS = ["--toolchain", str(ROOT / "test/aarch64-linux-gnu.cmake"),
                 f"-DCMAKE_PREFIX_PATH={ROOT}/build/aarch64-libraries/usr"]


def copy_sources(sources: Path) -> None:
    """Leaves alone what has not changed since the last run, so that it is not built again."""
    wanted = {path.relative_to(ROOT) for pattern in COPIED for path in ROOT.glob(pattern)
              if path.is_file()}
    for copy in list(sources.rglob("*")):
        if copy.is_file() and copy.relative_to(sources) not in wanted:
            copy.unlink()
    for path in wanted:
        copy = sources / path
        if not copy.exists() or not filecmp.cmp(ROOT / path, copy, shallow=False):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, copy)


def run_cmake(*arguments: str | Path) -> None:
    result = subprocess.run(["cmake", *arguments], text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, check=False)
    if result.returncode != 0:
        sys.exit(result.stdout[-LONGEST_LOG:])


class Build:
    def __init__(self, sources: Path, folder: Path, is_cross: bool, options: list[str]) -> None:
        self.folder = folder
        self.api = folder / ".cmake/api/v1"  # cmake-file-api(7), which lists the targets
        (self.api / "query").mkdir(parents=True, exist_ok=True)
        (self.api / "query/codemodel-v2").touch()
        is_new = not (folder / "CMakeCache.txt").exists()
        generator = ["-G", "Ninja"] if is_new and shutil.which("ninja") else []
        run_cmake("-S", sources, "-B", folder, *generator, *CMAKE_OPTIONS,
                  *(CROSS_OPTIONS if is_cross else []), *options)

    def make(self, targets: list[str]) -> None:
        run_cmake("--build", self.folder, "--target", *targets)

    def targets_of(self, test: str) -> list[str]:
        """What the test names in its command or its properties, and what its own folder defines."""
        about_test = re.compile(rf"^\w+\((?:\[=\[)?{re.escape(test)}(?:\]=\])? .*", re.MULTILINE)
        for listing in self.folder.rglob("CTestTestfile.cmake"):
            if text := "".join(about_test.findall(listing.read_text())):
                break
        else:
            sys.exit(f"{self.folder} has no test named {test}")
        # The unit tests share test/, and each needs only its own program.
        own_folder = listing.parent if listing.parent != self.folder / "test" else None
        words = set(re.split(r'["=;|\' ]', text))
        names = []
        for reply in (self.api / "reply").glob("target-*.json"):
            target = json.loads(reply.read_text())
            files = {str(self.folder / each["path"]) for each in target.get("artifacts", [])}
            if files & words or self.folder / target["paths"]["build"] == own_folder:
                names.append(target["name"])
        return names or ["all"]

    def run_test(self, test: str, seconds: float | None) -> tuple[str, str]:
        """Gives "passes", "fails", "hangs" or "is skipped", and what CTest printed."""
        command = ["ctest", "--test-dir", str(self.folder), "--output-on-failure",
                   "-R", f"^{re.escape(test)}$"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, errors="replace",
                              start_new_session=True) as ctest:
            try:
                log = ctest.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                return "hangs", ""
            finally:
                if ctest.poll() is None:
                    os.killpg(ctest.pid, signal.SIGKILL)
        if "***Not Run" in log or "***Skipped" in log:
            return "is skipped", log
        return "passes" if ctest.returncode == 0 else "fails", log
