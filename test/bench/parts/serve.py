"""Serving HTTP.

wrk asks over 64 connections on loopback, from one thread that shares the cores with the server.
`server` is SpiderMonkey with WASI 0.2, and `service` is QuickJS with 0.3, which sleeps for 1 ms.
The trivial handlers are C. wasmunch starts each request to 0.2 from a clean state. jco does so only
for `server`, which cannot answer twice; for 0.3, its shim takes one request at a time. The last
table is taken between bursts, once idle instances have been dropped.
"""

import os
import re
import signal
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
SPIDERMONKEY_WASI = "0.2.10"  # which its toolchain exports; jco has it only under a later number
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
        if int(count[1]) == 0:
            raise BenchError(f"no request was answered:\n{report}")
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
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          start_new_session=True) as process:
        try:
            server = Server(process, f"http://127.0.0.1:{port}/")
            deadline = time.monotonic() + START_SECONDS
            while not server.greets():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError(f"no greeting from {' '.join(map(str, command))}")
                time.sleep(0.1)
            yield server
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # jco serves from a child


def jco(*arguments: str | Path) -> Command:
    components.install_jco()
    return [peer("node"), components.CACHE / "node_modules/.bin/jco", *arguments]


def spidermonkey_server() -> Path:
    source = GUESTS / "server.js"

    def make(out: Path) -> None:
        world = components.world([], [f"wasi:http/incoming-handler@{components.WASI_02}"])
        folder = components.write_wit(out.parent, world)
        for file in folder.rglob("*.wit"):
            file.write_text(file.read_text().replace(components.WASI_02, SPIDERMONKEY_WASI))
        execute(jco("componentize", source, "-w", folder, "-o", out))

    return cached(CACHE / f"server-{short_hash(source.read_text())}.wasm", make)


def with_wasmunch(bench: Bench, component: Path) -> Launcher:
    return lambda port: [bench.wasmunch, "serve", "--addr", f"127.0.0.1:{port}", component]


def with_jco_serve(bench: Bench, component: Path, *options: str) -> Launcher:
    return lambda port: jco("serve", *options, "--host", "127.0.0.1", "--port", str(port),
                            "--jco-dir", bench.scratch / component.stem, component)


def with_jco_shim(bench: Bench, component: Path) -> Launcher:
    folder = bench.scratch / component.stem
    execute(jco("transpile", component, "--name", "served", "--no-typescript", "-o", folder))
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "node_modules").symlink_to(components.CACHE / "node_modules")
    return lambda port: [peer("node"), FOLDER / "serve.mjs", folder / "served.js", str(port)]


def compare(bench: Bench, table: Table, name: str, launchers: dict[str, Launcher]) -> None:
    loads: dict[str, list[Load]] = {contestant: [] for contestant in launchers}
    with ExitStack() as stack:
        def timer(contestant: str) -> Callable[[], float]:
            server = stack.enter_context(running(launchers[contestant]))
            server.load(SECONDS)
            server.greets()

            def seconds_for_a_request() -> float:
                loads[contestant].append(server.load(SECONDS))
                server.greets()  # which waits until it has worked off what wrk has left
                return 1 / loads[contestant][-1].rate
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
                seconds = 1 + int((goal - served) / load.rate)
            table.row(name, served, *server.footprint())


def measure(bench: Bench) -> None:
    os.environ["PATH"] += f":{peer('node').parent}"
    bench.build_target("bare_server")
    server = spidermonkey_server()
    service = Path(components.from_javascript("service", handlers.world_of_03()))
    old, new = Path(handlers.of_02()), Path(handlers.of_03())

    def bare(port: int) -> Command:
        return [bench.build / "test/bench/bare_server", str(port)]

    rows: list[tuple[str, Path, dict[str, Launcher]]] = [
        ("server", server, {"jco": with_jco_serve(bench, server, "--isolate-requests=instance")}),
        ("service", service, {"jco": with_jco_shim(bench, service)}),
        ("trivial, 0.2", old, {"jco": with_jco_serve(bench, old), "llhttp": bare}),
        ("trivial, 0.3", new, {"jco": with_jco_shim(bench, new), "llhttp": bare}),
    ]
    table = Table("Component", "Server", "Requests/s", "99th percentile", "wasmunch's rate over it")
    for name, component, peers in rows:
        compare(bench, table, name, {"wasmunch": with_wasmunch(bench, component), **peers})
    table = Table("Component", "Requests so far", "Resident", "Mappings", "Descriptors")
    for name, component, _ in rows:
        endure(bench, table, name, component)
