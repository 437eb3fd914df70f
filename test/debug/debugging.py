"""Runs the program under gdb, and builds guests from C."""

import re
import subprocess
import time
from pathlib import Path

from harness import COMMAND, EMULATOR, PATIENCE_SECONDS, ProgramTest

FOLDER = Path(__file__).resolve().parent


class DebugTest(ProgramTest):
    def build(self, source: str, *flags: str) -> str:
        """Compiles a file of guests/ in the scratch folder."""
        self.write(source, (FOLDER / "guests" / source).read_bytes())
        # In one step, Clang would also run any wasm-opt that it found.
        self.execute(["clang-19", "--target=wasm32-wasi", *flags, "-c", source, "-o", "guest.o"])
        self.execute(["clang-19", "--target=wasm32-wasi", "guest.o", "-o", "guest.wasm"])
        return "guest.wasm"

    def build_alone(self, name: str, *options: str) -> str:
        """A guest that needs no C library, with DWARF."""
        self.write(name, (FOLDER / "guests" / name).read_bytes())
        output = f"{name}{''.join(options)}.wasm"
        self.execute(["clang-19", "--target=wasm32", "-g", *options, "-nostdlib", "-Wl,--no-entry",
                      name, "-o", output])
        return output

    def build_component(self) -> str:
        """guests/checks.c with DWARF, in a component that exports its `run`."""
        module = (self.folder / self.build_alone("checks.c")).read_bytes()
        size = bytes([len(module) & 127 | 128, len(module) >> 7 & 127 | 128, len(module) >> 14])
        sections = [(2, b"\0\0\0"), (6, b"\0\0\1\0\3run"), (7, b"\x40\0\1\0"), (8, bytes(5)),
                    (11, b"\0\3run\1\0\0")]  # instantiate, alias, type, lift, export
        rest = b"".join(bytes([kind, len(item) + 1, 1]) + item for kind, item in sections)
        return self.write("component.wasm", b"\0asm\x0d\0\1\0\1" + size + module + rest)

    def gdb(self, arguments: list[str], breakpoint: str, *commands: str,
            program: str = COMMAND[-1]) -> str:
        """Runs up to the breakpoint, then gives the commands. Gives all that gdb printed."""
        settings = ["set debuginfod enabled off", "set breakpoint pending on", "set width 0"]
        if EMULATOR:
            socket = self.folder / "gdb.socket"
            socket.unlink(missing_ok=True)
            guest = subprocess.Popen([*EMULATOR, "-g", str(socket), program, *arguments],
                                     cwd=self.folder, stdout=subprocess.DEVNULL,
                                     stderr=subprocess.DEVNULL)
            self.enterContext(guest)
            self.addCleanup(guest.kill)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not socket.exists() and guest.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            root = EMULATOR[EMULATOR.index("-L") + 1] if "-L" in EMULATOR else "/"
            start = [f"set sysroot {root}", f"target remote {socket}", f"break {breakpoint}",
                     "continue"]
        else:
            start = [f"break {breakpoint}", "run"]
        options = [f"--eval-command={line}" for line in [*settings, *start, *commands]]
        return self.execute(["gdb-multiarch" if EMULATOR else "gdb", "-nx", "-batch", *options,
                             "--args", program, *arguments], stderr=subprocess.STDOUT).stdout

    def assert_prints(self, arguments: list[str], breakpoint: str, *steps: str) -> None:
        """A step is a command, or "EXPRESSION => PATTERN" for the end of what `print` gives."""
        commands, patterns = [], []
        for number, step in enumerate(steps):
            expression, arrow, pattern = step.partition(" => ")
            commands += [f"echo step {number}:", f"print {expression}"] if arrow else [step]
            patterns += [rf"step {number}:\$\d+ = (.* )?{pattern}$"] if arrow else []
        self.assert_in_order(self.gdb(["--debug-info", *arguments], breakpoint, *commands),
                             *patterns)

    def assert_in_order(self, text: str, *patterns: str) -> None:
        place = 0
        for pattern in patterns:
            found = re.compile(pattern, re.MULTILINE).search(text, place)
            if found is None:
                raise AssertionError(f"no {pattern!r} after character {place} of:\n{text}")
            place = found.end()
