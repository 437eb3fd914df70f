"""Runs the program in a scratch folder.

WASMUNCH holds the words that start it, with bars between them.
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

COMMAND = os.environ["WASMUNCH"].split("|")
EMULATOR = COMMAND[:-1]
TIERED = [*EMULATOR, str(Path(COMMAND[-1]).with_name("tiered"))]  # the example engine
PROJECT = Path(__file__).resolve().parents[2]

# Only keeps a hang from lasting; no test depends on how long something takes.
PATIENCE_SECONDS = 120
# Goes with a short --timeout, which would otherwise bound compiling too.
UNHURRIED = f"--max-compile-time={PATIENCE_SECONDS}s"

Result = subprocess.CompletedProcess[str]


def guest(name: str) -> str:
    """The module that the build made from guests/NAME.c."""
    return str(Path(os.environ["GUESTS"], f"{name}.wasm"))


class ProgramTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, contents: str | bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def execute(self, words: list[str], status: int = 0, **options: Any) -> Result:
        """Runs a command, and checks its exit status."""
        settings: dict[str, Any] = {
            "cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        # Latin-1 maps every byte to a character and back.
        result = subprocess.run(words, encoding="latin-1", timeout=PATIENCE_SECONDS, **settings)
        self.assertEqual(result.returncode, status, f"{words}\n{result.stdout}{result.stderr}")
        return result

    def wasmunch(self, *arguments: str, status: int = 0, **options: Any) -> Result:
        return self.execute([*COMMAND, *arguments], status, **options)

    def output(self, *arguments: str, **options: Any) -> str:
        """The standard output of a run that succeeds without a message."""
        result = self.wasmunch(*arguments, **options)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def refused(self, arguments: list[str], status: int, *phrases: str, **options: Any) -> str:
        """The message of a run that fails, which must hold each phrase."""
        result = self.wasmunch(*arguments, status=status, **options)
        self.assertFalse(result.stdout)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
        return result.stderr

    def start(self, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
        """Starts the program, by default with pipes for its streams."""
        for stream in ["stdin", "stdout", "stderr"]:
            options.setdefault(stream, subprocess.PIPE)
        process = subprocess.Popen([*COMMAND, *arguments], cwd=self.folder, **options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process
