"""The components of the tests of wasi:http, and the host that hands them requests."""

import os
import re
from pathlib import Path

from components import WASI_02, WASI_03, from_c, interfaces, world
from harness import EMULATOR, PROJECT

ERROR_CODES: list[str] = re.findall(
    r'^ERROR_CODE\(\w+, "(.*)"', (PROJECT / "runtime/component/http/errors.def").read_text(), re.M)
HOST = [*EMULATOR, str(Path(os.environ["GUESTS"], "exchange_host"))]
EXPORTS = {"fetch_02": f"wasi:cli/run@{WASI_02}",
           "exchange_02": f"wasi:http/incoming-handler@{WASI_02}",
           "exchange_03": f"wasi:http/handler@{WASI_03}"}


def http_guest(name: str) -> str:
    imports = [interface for interface in [*interfaces(WASI_02, "io", "clocks", "cli", "http"),
                                           *interfaces(WASI_03, "http")]
               if interface not in EXPORTS.values()]
    return from_c(name, world(imports, [EXPORTS[name]]))


def exchange_host(name: str) -> list[str]:
    return [*HOST, http_guest(name)]


def lines_of(output: str) -> list[str]:
    """With the names of the error codes whose numbers a guest has printed."""
    return re.sub(r"(?<= )error (\d+)", lambda match: ERROR_CODES[int(match[1])],
                  output).splitlines()
