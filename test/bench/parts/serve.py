"""Serving HTTP.

wrk asks over 64 connections on loopback, from one thread that shares the cores with the server.
`server` is SpiderMonkey with WASI 0.2, and `service` is QuickJS with 0.3, which sleeps for 1 ms.
The trivial handlers are C. wasmunch starts each request to 0.2 from a clean state; jco has one
instance for all. The last table is taken between bursts, once idle instances have been dropped.
"""

import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bench import Bench
from commands import BenchError, Command, execute
from tables import Table, duration
from workloads import CACHE, FOLDER, GUESTS, cached, peer, short_hash

sys.path.insert(1, str(FOLDER.parent / "cli"))  # the tests' components
components = import_module("components")
handlers = import_module("handlers")

CONNECTIONS = 64
SECONDS = 3
START_SECONDS = 120
SETTLING_SECONDS = 2
SPIDERMONKEY_WASI = "0.2.10"  # which its toolchain exports
UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1.0}
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Launcher = Callable[[int], Command]  # takes the port


@dataclass
class Load:
    requests: int
    rate: float
    tail: float  # the 99th percentile, in seconds


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    url: str

    def greets(self) -> bool:
        try:
            with LOCAL.open(self.url, timeout=START_SECONDS) as response:
                return bool(response.read().startswith(b"hello "))
        except OSError:
            return False

    def load(self, seconds: int) -> Load:
        report = execute(["wrk", "--threads=1", f"--connections={CONNECTIONS}", "--latency",
                          f"--duration={seconds}s", "--timeout=30s", self.url]).stdout
        count = re.search(r"(\d+) requests in", report)
        rate = re.search(r"Requests/sec:\s*([\d.]+)", report)
        tail = re.search(r"99%\s*([\d.]+)(\w+)", report)
        if not (count and rate and tail) or "Non-2xx" in report or "Socket errors" in report:
            raise BenchError(f"some requests have failed:\n{report}")
        return Load(int(count[1]), float(rate[1]), float(tail[1]) * UNITS[tail[2]])

    def footprint(self) -> list[str | int]:
        time.sleep(SETTLING_SECONDS)
        folder = Path(f"/proc/{self.process.pid}")
        kibibytes = re.findall(r"VmRSS:\s*(\d+)", (folder / "status").read_text())[0]
        return [f"{int(kibibytes) / 1024:.1f} MiB", len((folder / "maps").read_text().splitlines()),
                len(os.listdir(folder / "fd"))]


@contextmanager
def running(launcher: Launcher) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = launcher(port)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            server = Server(process, f"http://127.0.0.1:{port}/")
            deadline = time.monotonic() + START_SECONDS
            while not server.greets():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"no greeting from {' '.join(map(str, command))}")
                time.sleep(0.1)
            yield server
        finally:
            process.kill()


def jco(*arguments: str | Path) -> None:
    components.install_jco()
    execute([peer("node"), components.CACHE / "node_modules/.bin/jco", *arguments])


def spidermonkey_server() -> Path:
    source = GUESTS / "server.js"

    def make(out: Path) -> None:
        folder = out.parent / "wit"
        for name, package in components.wit_packages(SPIDERMONKEY_WASI).items():
            shutil.copytree(package, folder / "deps" / name)
        (folder / "world.wit").write_text(
            components.world([], [f"wasi:http/incoming-handler@{SPIDERMONKEY_WASI}"]))
        jco("componentize", source, "-w", folder, "-o", out)

    return cached(CACHE / f"server-{short_hash(source.read_text())}.wasm", make)


def with_wasmunch(bench: Bench, component: Path) -> Launcher:
    return lambda port: [bench.wasmunch, "serve", "--addr", f"127.0.0.1:{port}", component]


def with_jco(bench: Bench, component: Path) -> Launcher:
    folder = bench.scratch / component.stem
    jco("transpile", component, "--name", "served", "--no-typescript", "-o", folder)
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "node_modules").symlink_to(components.CACHE / "node_modules")
    return lambda port: [peer("node"), FOLDER / "serve.mjs", folder / "served.js", str(port)]


def compare(bench: Bench, table: Table, name: str, launchers: dict[str, Launcher]) -> None:
    loads: dict[str, list[Load]] = {contestant: [] for contestant in launchers}
    with ExitStack() as stack:
        def timer(contestant: str) -> Callable[[], float]:
            server = stack.enter_context(running(launchers[contestant]))
            server.load(1)

            def seconds_for_a_request() -> float:
                loads[contestant].append(server.load(SECONDS))
                return 1 / max(loads[contestant][-1].rate, 1 / SECONDS)
            return seconds_for_a_request
        race = bench.race({contestant: timer(contestant) for contestant in launchers})
    for contestant in launchers:
        is_ours = contestant == "wasmunch"
        table.row(name if is_ours else "", contestant, round(1 / race.seconds(contestant)),
                  duration(statistics.median(load.tail for load in loads[contestant])),
                  None if is_ours else race.ratio(contestant, "wasmunch"))


def endure(bench: Bench, table: Table, name: str, component: Path) -> None:
    with running(with_wasmunch(bench, component)) as server:
        served = 0
        for goal in [10_000, 1_000_000]:
            seconds = 1
            while served < goal:
                load = server.load(seconds)
                served += load.requests
                seconds = 1 + int((goal - served) / max(load.rate, 1))
            table.row(name, served, *server.footprint())


def measure(bench: Bench) -> None:
    os.environ["PATH"] += f":{peer('node').parent}"
    bench.build_target("bare_server")
    bare = bench.build / "test/bench/bare_server"
    guests = {
        "server": spidermonkey_server(),
        "service": Path(components.from_javascript("service", handlers.world_of_03())),
        "trivial, 0.2": Path(handlers.of_02()),
        "trivial, 0.3": Path(handlers.of_03()),
    }
    table = Table("Component", "Server", "Requests/s", "99th percentile", "wasmunch's rate over it")
    for name, component in guests.items():
        launchers = {"wasmunch": with_wasmunch(bench, component)}
        if name != "trivial, 0.3":  # jco cannot run an async function that has no callback
            launchers["jco"] = with_jco(bench, component)
        if name.startswith("trivial"):
            launchers["llhttp"] = lambda port: [bare, str(port)]
        compare(bench, table, name, launchers)
    table = Table("Component", "Requests so far", "Resident", "Mappings", "Descriptors")
    for name, component in guests.items():
        endure(bench, table, name, component)
