"""Drives guests/components/sockets.c, and gives both versions of wasi:sockets one set of methods.

This side knows the canonical ABI. An error of the guest's is raised as a Refusal.
"""

import ipaddress
import signal
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from components import WASI_02, WASI_03, from_c, interfaces, world
from harness import PATIENCE_SECONDS, ProgramTest

Address = tuple[str, int]

ERRORS_02 = """unknown access-denied not-supported invalid-argument out-of-memory timeout
    concurrency-conflict not-in-progress would-block invalid-state new-socket-limit
    address-not-bindable address-in-use remote-unreachable connection-refused connection-reset
    connection-aborted datagram-too-large name-unresolvable temporary-resolver-failure
    permanent-resolver-failure""".split()
ERRORS_03 = """access-denied not-supported invalid-argument out-of-memory timeout invalid-state
    address-not-bindable address-in-use remote-unreachable connection-refused connection-broken
    connection-reset connection-aborted datagram-too-large other""".split()
LOOKUP_ERRORS_03 = """access-denied invalid-argument name-unresolvable temporary-resolver-failure
    permanent-resolver-failure other""".split()

STREAMS = "io/streams@0.2.12 "
POLL = "io/poll@0.2.12 "
NAMES_02 = "sockets/ip-name-lookup@0.2.12 "
NAMES_03 = "sockets/ip-name-lookup@0.3.0 "
TYPES = "sockets/types@0.3.0 "


class Refusal(Exception):
    pass


@dataclass
class Socket:
    kind: str  # "tcp" or "udp"
    handle: int
    input: int = 0  # or a listener's connections
    output: int = 0


@cache
def guest_component() -> str:
    names = [*interfaces(WASI_02, "io", "cli", "sockets"), *interfaces(WASI_03, "sockets")]
    return from_c("sockets", world([name for name in names if "/run@" not in name],
                                   [f"wasi:cli/run@{WASI_03}"]))


def word(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset:offset + 4], "little")


def flat_address(address: Address) -> list[int]:
    packed = ipaddress.ip_address(address[0]).packed
    if len(packed) == 4:
        return [0, address[1], *packed, *[0] * 6]
    return [1, address[1], 0, *struct.unpack(">8H", packed), 0]


def flat_option(address: Address | None) -> list[int]:
    return [1, *flat_address(address)] if address else [0] * 13


def stored_address(address: Address) -> bytes:
    flat = flat_address(address)
    return struct.pack("<IHI8HI", *flat) if flat[0] else struct.pack("<IH4B22x", *flat[:6])


def load_host(is_ipv6: int, data: bytes) -> str:
    return str(ipaddress.ip_address(
        struct.pack(">8H", *struct.unpack_from("<8H", data)) if is_ipv6 else data[:4]))


def load_address(data: bytes) -> Address:
    return load_host(data[0], data[12 if data[0] else 6:]), word(data, 4) & 0xffff


class Guest:
    errors: list[str]
    getter: str  # how the name of one starts

    def __init__(self, test: ProgramTest, *options: str, **settings: Any) -> None:
        self.process = test.start(*options, guest_component(), **settings)
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self.streams = self.process.stdin, self.process.stdout, self.process.stderr
        self.result, self.bytes = struct.unpack("<II", self.read(8))

    def read(self, size: int) -> bytes:
        data = self.streams[1].read(size)
        if len(data) < size:
            raise EOFError(self.streams[2].read().decode())
        return data

    def finish(self) -> tuple[bytes, int]:
        self.streams[0].close()
        return self.streams[2].read(), self.process.wait()

    def request(self, name: str, *words: int, data: bytes = b"") -> None:
        padded = [*words, *[0] * 17][:17]
        self.streams[0].write(struct.pack("<120s18I", name.encode(), len(data), *padded) + data)
        self.streams[0].flush()

    def reply(self) -> tuple[int, bytes]:
        data = self.read(72)
        return int.from_bytes(data[:8], "little"), data[8:]

    def call(self, name: str, *words: int, data: bytes = b"") -> int:
        self.request(name, *words, data=data)
        return self.reply()[0]

    def fetch(self, name: str, *words: int, data: bytes = b"") -> bytes:
        """For a function that writes its result to memory."""
        self.request(name, *words, self.result, data=data)
        return self.reply()[1]

    def peek(self, address: int, size: int) -> bytes:
        self.request("peek", address, size)
        return self.read(size)

    def peek_list(self, pair: bytes, item_size: int = 1) -> bytes:
        return self.peek(word(pair, 0), word(pair, 4) * item_size)

    def unwrap(self, result: bytes, alignment: int) -> bytes:
        if result[0]:
            raise Refusal(self.errors[result[alignment]])
        return result[alignment:]

    def interface(self, target: Socket) -> str:
        raise NotImplementedError

    def method(self, target: Socket, name: str, *words: int, alignment: int = 4,
               data: bytes = b"") -> bytes:
        full_name = f"{self.interface(target)}[method]{target.kind}-socket.{name}"
        return self.unwrap(self.fetch(full_name, target.handle, *words, data=data), alignment)

    def local(self, target: Socket) -> Address:
        return load_address(self.method(target, self.getter + "local-address"))

    def remote(self, target: Socket) -> Address:
        return load_address(self.method(target, self.getter + "remote-address"))

    def idle_time(self, target: Socket) -> int:
        return word(self.method(target, self.getter + "keep-alive-idle-time", alignment=8), 0)


class Guest02(Guest):
    errors = ERRORS_02
    getter = ""

    def interface(self, target: Socket) -> str:
        return f"sockets/{target.kind}@0.2.12 "

    def network(self) -> int:
        return self.call("sockets/instance-network@0.2.12 instance-network")

    def act(self, target: Socket, name: str, *words: int) -> None:
        self.method(target, name, *words, alignment=1)

    def wait(self, resource: str, handle: int) -> None:
        pollable = self.call(f"{resource}.subscribe", handle)
        self.call(POLL + "[method]pollable.block", pollable)
        self.call(POLL + "[resource-drop]pollable", pollable)

    def create(self, kind: str, is_ipv6: bool = False) -> Socket:
        name = f"sockets/{kind}-create-socket@0.2.12 create-{kind}-socket"
        return Socket(kind, word(self.unwrap(self.fetch(name, is_ipv6), 4), 0))

    def drop(self, target: Socket) -> None:
        self.call(self.interface(target) + "[resource-drop]tcp-socket", target.handle)
        if target.input:
            self.call(STREAMS + "[resource-drop]input-stream", target.input)
            self.call(STREAMS + "[resource-drop]output-stream", target.output)

    def bind(self, target: Socket, address: Address) -> None:
        self.act(target, "start-bind", self.network(), *flat_address(address))
        self.act(target, "finish-bind")
        if target.kind == "udp":
            self.disconnect(target)

    def listen(self, target: Socket) -> None:
        self.act(target, "start-listen")
        self.act(target, "finish-listen")

    def accept(self, target: Socket) -> Socket:
        self.wait(self.interface(target) + "[method]tcp-socket", target.handle)
        return Socket("tcp", *struct.unpack_from("<III", self.method(target, "accept")))

    def connect(self, target: Socket, address: Address) -> None:
        if target.kind == "udp":
            streams = self.method(target, "stream", *flat_option(address))
        else:
            self.act(target, "start-connect", self.network(), *flat_address(address))
            self.wait(self.interface(target) + "[method]tcp-socket", target.handle)
            streams = self.method(target, "finish-connect")
        target.input, target.output = struct.unpack_from("<II", streams)

    def disconnect(self, target: Socket) -> None:
        streams = self.method(target, "stream", *flat_option(None))
        target.input, target.output = struct.unpack_from("<II", streams)

    def send_all(self, target: Socket, data: bytes) -> None:
        result = self.fetch(STREAMS + "[method]output-stream.blocking-write-and-flush",
                            target.output, self.bytes, len(data), data=data)
        assert not result[0]
        self.act(target, "shutdown", 1)

    def receive_some(self, target: Socket) -> bytes:
        result = self.fetch(STREAMS + "[method]input-stream.blocking-read", target.input, 1 << 16)
        assert not result[0] or result[4], "the stream has failed"
        return b"" if result[0] else self.peek_list(result[4:])

    def datagram_stream(self, name: str, *words: int, alignment: int, data: bytes = b"") -> bytes:
        result = self.fetch(f"sockets/udp@0.2.12 [method]{name}", *words, data=data)
        return self.unwrap(result, alignment)

    def send_to(self, target: Socket, data: bytes, address: Address | None) -> None:
        peer = b"\1\0\0\0" + stored_address(address) if address else bytes(36)
        record = struct.pack("<II", self.bytes + 44, len(data)) + peer
        self.datagram_stream("outgoing-datagram-stream.check-send", target.output, alignment=8)
        count = self.datagram_stream("outgoing-datagram-stream.send", target.output, self.bytes, 1,
                                     alignment=8, data=record + data)
        assert word(count, 0) == 1

    def receive_from(self, target: Socket) -> tuple[bytes, Address]:
        record = b""
        while not record:
            self.wait("sockets/udp@0.2.12 [method]incoming-datagram-stream", target.input)
            record = self.peek_list(self.datagram_stream(
                "incoming-datagram-stream.receive", target.input, 1, alignment=4), 40)
        return self.peek_list(record), load_address(record[8:])

    def start_lookup(self, name: str) -> int:
        text = name.encode()
        return word(self.unwrap(self.fetch(NAMES_02 + "resolve-addresses", self.network(),
                                           self.bytes, len(text), data=text), 4), 0)

    def next_address(self, lookup: int) -> str | None:
        name = NAMES_02 + "[method]resolve-address-stream.resolve-next-address"
        option = self.unwrap(self.fetch(name, lookup), 2)
        return load_host(option[2], option[4:]) if option[0] else None

    def cancel_lookup(self, lookup: int) -> None:
        self.call(NAMES_02 + "[resource-drop]resolve-address-stream", lookup)

    def look_up(self, name: str) -> list[str]:
        lookup = self.start_lookup(name)
        self.wait(NAMES_02 + "[method]resolve-address-stream", lookup)
        return list(iter(lambda: self.next_address(lookup), None))


class Guest03(Guest):
    errors = ERRORS_03
    getter = "get-"
    STARTED, CANCELLED = 1, 4  # states of a subtask
    BLOCKED = 0xffffffff

    def interface(self, target: Socket) -> str:
        return TYPES

    def create(self, kind: str, is_ipv6: bool = False) -> Socket:
        result = self.fetch(f"{TYPES}[static]{kind}-socket.create", is_ipv6)
        return Socket(kind, word(self.unwrap(result, 4), 0))

    def drop(self, target: Socket) -> None:
        self.call(TYPES + "[resource-drop]tcp-socket", target.handle)

    def bind(self, target: Socket, address: Address) -> None:
        self.method(target, "bind", *flat_address(address))

    def listen(self, target: Socket) -> None:
        target.input = word(self.method(target, "listen"), 0)

    def start_accept(self, target: Socket) -> bool:
        """Whether it has to wait."""
        name = TYPES + "[async-lower][stream-read-0][method]tcp-socket.listen"
        return self.call(name, target.input, self.bytes, 1) == self.BLOCKED

    def finish_accept(self, target: Socket, waits: bool) -> Socket:
        if waits:
            self.call("wait for", target.input)
        return Socket("tcp", word(self.peek(self.bytes, 4), 0))

    def accept(self, target: Socket) -> Socket:
        return self.finish_accept(target, self.start_accept(target))

    def connect(self, target: Socket, address: Address) -> None:
        self.method(target, "connect", *flat_address(address))

    def disconnect(self, target: Socket) -> None:
        self.method(target, "disconnect")

    def send_all(self, target: Socket, data: bytes) -> None:
        name = "[method]tcp-socket.send"
        writer, reader = divmod(self.call("new stream"), 1 << 32)
        outcome = self.call(TYPES + name, target.handle, reader)
        self.call(f"{TYPES}[stream-write-0]{name}", writer, self.bytes, len(data), data=data)
        self.call(f"{TYPES}[stream-drop-writable-0]{name}", writer)
        self.unwrap(self.fetch(f"{TYPES}[future-read-1]{name}", outcome), 4)

    def receive_some(self, target: Socket) -> bytes:
        name = "[method]tcp-socket.receive"
        target.input = target.input or word(self.fetch(TYPES + name, target.handle), 0)
        code = self.call(f"{TYPES}[stream-read-0]{name}", target.input, self.bytes, 1 << 16)
        return self.peek(self.bytes, code >> 4)

    def send_to(self, target: Socket, data: bytes, address: Address | None) -> None:
        self.method(target, "send", self.bytes, len(data), *flat_option(address), data=data)

    def receive_from(self, target: Socket) -> tuple[bytes, Address]:
        pair = self.method(target, "receive")
        return self.peek_list(pair), load_address(pair[8:])

    def start_lookup(self, name: str) -> int:
        subtask, state = divmod(self.call(NAMES_03 + "[async-lower]resolve-addresses", self.bytes,
                                          len(name), self.result, data=name.encode()), 16)
        assert state == self.STARTED
        return subtask

    def cancel_lookup(self, lookup: int) -> None:
        assert self.call("cancel", lookup) == self.CANCELLED

    def look_up(self, name: str) -> list[str]:
        text = name.encode()
        result = self.fetch(NAMES_03 + "resolve-addresses", self.bytes, len(text), data=text)
        if result[0]:
            raise Refusal(LOOKUP_ERRORS_03[result[4]])
        items = self.peek_list(result[4:], 18)
        return [load_host(items[at], items[at + 2:]) for at in range(0, len(items), 18)]


def lose_patience(*_: Any) -> None:
    raise TimeoutError(f"no end after {PATIENCE_SECONDS} seconds")


class SocketTest(ProgramTest):
    """Each guest must end well when the test does, with whatever it still has open."""

    version: type[Guest02] | type[Guest03]

    def setUp(self) -> None:
        super().setUp()
        guest_component()
        signal.signal(signal.SIGALRM, lose_patience)
        signal.alarm(PATIENCE_SECONDS)

    def guest(self, *rules: str, options: str = "", **settings: Any) -> Any:
        words = [f"--allow-network={rule}" for rule in rules]
        guest = self.version(self, *words, *options.split(), **settings)
        self.addCleanup(lambda: self.assertEqual(guest.finish(), (b"", 0)))
        return guest

    def peer(self, kind: str, host: str = "127.0.0.1") -> tuple[socket.socket, Address]:
        """A socket of the test's own. One for TCP listens."""
        made = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                             socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)
        self.enterContext(made)
        made.bind((host, 0))
        if kind == "tcp":
            made.listen()
        return made, made.getsockname()[:2]

    def client(self, address: Address) -> socket.socket:
        return self.enterContext(socket.create_connection(address))

    @contextmanager
    def fails(self, code: str) -> Iterator[None]:
        with self.assertRaisesRegex(Refusal, f"^{code}$"):
            yield

    def assert_unvisited(self, peer: socket.socket) -> None:
        peer.setblocking(False)
        with self.assertRaises(BlockingIOError):
            peer.accept() if peer.type == socket.SOCK_STREAM else peer.recv(1)
        peer.setblocking(True)
