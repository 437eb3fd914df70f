"""`wasmunch serve`, as its clients and its operator see it. Every server is on loopback."""

import contextlib
import hashlib
import http.client
import os
import re
import select
import signal
import socket
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import components
import handlers
from harness import COMMAND, EMULATOR, PATIENCE_SECONDS, UNHURRIED, ProgramTest

OLD = handlers.of_02()
NEW = handlers.of_03()
BOTH = {"0.2": OLD, "0.3": NEW}
ONE_WORKER = ["--workers", "1", "--idle-instance-timeout", "1h"]
# On a busy machine a guest loses time slices, and a worker would then make another instance.
ONE_INSTANCE = [*ONE_WORKER, "--max-instances", "1"]
# ThreadSanitizer holds back the signal that ends a time slice.
MODE = os.environ.get("MODE", "").split()
# Only a limit that a test sets itself may end anything.
SERVE = [*COMMAND, "serve", *MODE, UNHURRIED, "--stall-timeout", "1h", "--header-timeout", "1h",
         "--hold-timeout", "1h", "--shutdown-timeout", "1h"]


def head(path, *fields, method="GET"):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: here", *fields, "", ""]).encode()


def upload(path, *fields):
    return head(path, "Transfer-Encoding: chunked", *fields, method="POST")


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Client:
    """One connection, on which a test writes the bytes itself."""

    def __init__(self, port, data=b""):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.input = self.socket.makefile("rb")
        self.send = self.socket.sendall
        self.send(data)

    def close(self):
        self.input.close()
        self.socket.close()

    def head(self):
        status = int(self.input.readline().split()[1])
        self.headers = http.client.parse_headers(self.input)
        return status

    def chunk(self):
        data = self.input.read(int(self.input.readline(), 16))
        self.trailers = None if data else http.client.parse_headers(self.input)
        assert not data or self.input.read(2) == b"\r\n"
        return data

    def body(self):
        if self.headers["transfer-encoding"] == "chunked":
            return b"".join(iter(self.chunk, b""))
        return self.input.read(int(self.headers.get("content-length", -1)))

    def response(self):
        return self.head(), self.body()


class ServerTest(ProgramTest):
    def serve(self, *arguments, command=SERVE, **options):
        with open(self.folder / "out", "wb") as out, open(self.folder / "log", "wb") as log:
            self.server = subprocess.Popen([*command, "--addr", "127.0.0.1:0", *arguments],
                                           stdout=out, stderr=log, cwd=self.folder, **options)
        self.addCleanup(self.end, self.server)
        self.port = int(self.logged(r"http://127\.0\.0\.1:(\d+)/\n")[1])

    def end(self, server):
        self.assertIn(server.poll(), [None, 0, -signal.SIGTERM, -signal.SIGKILL], self.log())
        server.kill()
        server.wait()

    def stop(self):
        self.server.terminate()
        self.assertEqual(self.server.wait(PATIENCE_SECONDS), 0, self.log())

    def log(self):
        return (self.folder / "log").read_text()

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            self.assertIsNone(self.server.poll(), self.log())
            self.assertLess(time.monotonic(), deadline, self.log())
            time.sleep(0.01)
        return result

    def logged(self, pattern):
        return self.until(lambda: re.search(pattern, self.log()))

    def connect(self, data=b""):
        client = Client(self.port, data)
        self.addCleanup(client.close)
        return client

    def get(self, path):
        client = Client(self.port, head(path))
        response = client.response()
        client.close()
        return response

    def post(self, path, body):
        return self.connect(head(path, f"Content-Length: {len(body)}", method="POST") + body)

    def echoing(self):
        """A request that is known to be with its guest."""
        client = self.connect(upload("/echo") + chunk(b"ping"))
        self.assertEqual((client.head(), client.chunk()), (200, b"ping"))
        return client

    def versions(self, *options):
        for version, component in BOTH.items():
            self.serve(*options, component)
            yield version

    def descriptor_count(self):
        return len(os.listdir(f"/proc/{self.server.pid}/fd"))


class Protocol(ServerTest):
    def test_pipelined_requests_are_answered_in_order(self):
        for _ in self.versions():
            bodies = [b"%d" % number * number for number in range(1, 200)]
            client = self.connect(b"".join(
                head("/echo", f"Content-Length: {len(body)}", method="PUT") + body
                for body in bodies))
            self.assertEqual([client.response() for _ in bodies], [(200, body) for body in bodies])
            self.assertRegex(client.headers["date"], r"^\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT$")
            self.stop()

    def test_request_may_come_byte_by_byte(self):
        self.serve(OLD)
        client = self.connect()
        for byte in upload("/echo", "Empty:") + chunk(b"ab") + b"1;a=b\r\nc\r\n0\r\n\r\n":
            client.send(bytes([byte]))
            time.sleep(0.001)
        self.assertEqual(client.response(), (200, b"abc"))

    def test_responses_without_a_body(self):
        self.serve(OLD)
        client = self.connect(head("/", method="HEAD") + head("/trap", method="HEAD") +
                              head("/empty") + head("/"))
        self.assertEqual([client.head() for _ in range(3)], [200, 500, 204])
        self.assertEqual(client.response(), (200, b"hello 1\n"))

    def test_content_length_of_a_guest_is_held_to(self):
        self.serve(OLD)
        client = self.post("/length", b"8")
        self.assertEqual(client.response(), (200, b"hello 1\n"))
        self.assertEqual(client.headers.get_all("content-length"), ["8"])
        self.assertEqual(self.post("/length", b"8, 9").head(), 500)
        for length in [3, 20]:
            status, body = self.post("/length", b"%d" % length).response()
            if status != 500:  # a time slice has ended after the head, which was then sent
                self.assertLess(len(body), length)

    def test_old_clients(self):
        self.serve(OLD)
        client = self.connect(b"POST /length HTTP/1.0\r\nConnection: keep-alive\r\n"
                              b"Content-Length: 1\r\n\r\n8GET / HTTP/1.0\r\n\r\n")
        for connection in ["keep-alive", "close"]:
            self.assertEqual(client.response(), (200, b"hello 1\n"))
            self.assertEqual(client.headers["connection"], connection)
            self.assertIsNone(client.headers["transfer-encoding"])

    def test_client_may_close_its_side_early(self):
        self.serve(OLD)
        client = self.connect(head("/") * 2)
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual([client.response(), client.response()], [(200, b"hello 1\n")] * 2)
        self.assertEqual(client.input.read(), b"")

    def test_authority_comes_from_the_target_or_the_header(self):
        self.serve(OLD)
        self.assertEqual(self.get("/place"), (200, b"here/place"))
        self.assertEqual(self.get("http://there:1/place"), (200, b"there:1/place"))
        self.assertEqual(self.get("http://there?place"), (200, b"there/?place"))

    def test_offer_to_upgrade_is_ignored(self):
        self.serve(OLD)
        client = self.connect(head("/", "Connection: Upgrade", "Upgrade: h2c") + head("/"))
        self.assertEqual([client.response(), client.response()], [(200, b"hello 1\n")] * 2)

    def test_continue_is_sent_unless_the_guest_refuses(self):
        self.serve(OLD)
        for path, body in [("/echo", b"ab"), ("/header", b"hello 1\n")]:
            client = self.connect(head(path, "Expect: 100-continue", "Content-Length: 2"))
            self.assertEqual(client.head(), 100)
            client.send(b"ab")
            self.assertEqual(client.response(), (200, body))
        client = self.connect(head("/refuse", "Expect: 100-continue", "Content-Length: 2"))
        self.assertEqual((client.head(), client.headers["connection"]), (403, "close"))

    def test_unread_body_is_skipped(self):
        for _ in self.versions():
            client = self.post("/", head("/trap") * 100000)
            client.send(head("/"))
            self.assertEqual([client.response()[0], client.response()[0]], [200, 200])
            self.stop()

    def test_trailers_pass_both_ways(self):
        self.serve(NEW)
        client = self.connect(upload("/echo") + chunk(b"a") + b"0\r\nX-Sum: 97\r\n\r\n")
        self.assertEqual((client.response(), client.trailers["x-sum"]), ((200, b"a"), "97"))

    def test_bad_requests_are_refused_and_end_the_connection(self):
        self.serve(OLD)
        for status, request in [
            (400, b"\x16\x03\x01\x02\x00"),
            (400, b"GET / HTTP/1.1\r\n\r\n"),
            (400, head("/", "Host: again")),
            (400, b"GET / HTTP/1.1\r\nHost: here@there\r\n\r\n"),
            (400, head("http://here@there/")),
            (400, head("*a")),
            (400, head("/a\x1bb")),
            (400, head("/", "Content-Length: 1", "Content-Length: 2")),
            (400, head("/", "Content-Length: +1")),
            (400, head("/", "Content-Length: 99999999999999999999999")),
            (400, head("/", "Content-Length : 1")),
            (400, upload("/", "Content-Length: 5") + chunk(b"")),
            (400, upload("/", "Transfer-Encoding: chunked") + chunk(b"")),
            (400, head("/", "Transfer-Encoding: gzip, chunked") + chunk(b"")),
            (400, head("/", "Transfer-Encoding:", "Content-Length: 0")),
            (400, b"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk(b"")),
            (400, head("/", "A: b\nContent-Length: 0")),
            (400, head("/", "A:\rxContent-Length: 0")),
            (400, head("/", "A: b", " folded")),
            (400, head("/", "A: b\0c")),
            (400, upload("/header") + b"1;\na\r\nb\r\n0\r\n\r\n"),
            (400, upload("/header") + b"1\r\nabc0\r\n\r\n"),
            (414, head("/" + "a" * 70000)),
            (417, head("/", "Expect: more")),
            (431, head("/", "A: " + "a" * 70000)),
            (431, head("/", *["A: b"] * 256)),
            (431, upload("/header") + b"0\r\nA: " + b"a" * 70000),
            (501, head("here:80", method="CONNECT")),
            (505, b"GET / HTTP/2.0\r\n\r\n"),
        ]:
            with self.subTest(request[:100]):
                client = self.connect(request + head("/"))
                self.assertEqual((client.response()[0], client.input.read()), (status, b""))
                client.close()
        largest = head("/", "A: " + "a" * 60000, *["A: b"] * 254)
        self.assertEqual(self.connect(largest).head(), 200)


class Streams(ServerTest):
    def test_bodies_move_both_ways_at_once(self):
        for _ in self.versions():
            client = self.echoing()
            client.send(chunk(b"pong"))
            self.assertEqual(client.chunk(), b"pong")
            client.send(chunk(b""))
            self.assertEqual(client.chunk(), b"")
            self.stop()

    def test_large_body_comes_back_whole(self):
        block = os.urandom(1 << 20)
        for _ in self.versions("--max-memory", "1M"):
            client = self.connect(head("/echo", f"Content-Length: {16 * len(block)}"))
            with ThreadPoolExecutor() as pool:
                pool.submit(client.send, block * 16)
                self.assertEqual(hashlib.sha256(client.response()[1]).digest(),
                                 hashlib.sha256(block * 16).digest())
            self.stop()

    def test_client_that_does_not_read_cannot_go_on_sending(self):
        for _ in self.versions():
            client = self.connect(head("/echo", f"Content-Length: {1 << 40}"))
            sent = 0
            while select.select([], [client.socket], [], 0.3)[1]:
                sent += client.socket.send(bytes(1 << 16))
                self.assertLess(sent, 128 << 20)  # the rest is in the system's buffers
            client.close()
            self.stop()

    def test_guest_learns_that_its_client_has_gone(self):
        for _ in self.versions("--max-instances", "1", "--max-instance-concurrent-reuse-count",
                               "1"):
            for request in [head("/endless"), upload("/echo") + chunk(b"a")]:
                client = self.connect(request)
                self.assertEqual(client.head(), 200)
                client.close()
                self.assertEqual(self.get("/")[0], 200)
            self.stop()

    def test_guests_wait_for_their_own_sockets(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE_SECONDS)
        port = listener.getsockname()[1]
        self.serve(*ONE_WORKER, "--allow-network", f"127.0.0.1:{port}", OLD)
        pairs = [(self.post("/relay", port.to_bytes(2, "little")), listener.accept()[0])
                 for _ in range(4)]
        for client, peer in reversed(pairs):
            with peer:
                peer.sendall(b"relayed")
            self.assertEqual(client.response(), (200, b"relayed"))

    def test_steady_stream_outlasts_the_limit(self):
        self.serve("--stall-timeout", "2s", "--min-rate", "1", OLD)
        client = self.echoing()
        for _ in range(25):
            time.sleep(0.1)
            client.send(chunk(b"a"))
            self.assertEqual(client.chunk(), b"a")


class Instances(ServerTest):
    def counts(self, *paths):
        return [int(self.get(path)[1].split()[1]) for path in paths]

    def test_each_request_of_02_starts_clean(self):
        for name in ["plain", "holds-a-stream"]:  # the second can have no checkpoint
            self.serve(*ONE_WORKER, "--argv0", name, "--max-memory", "16M", OLD)
            self.assertEqual(self.counts("/", "/grow", "/grow", "/"), [1] * 4)
            self.assertEqual([self.get("/trap")[0], self.get("/")[0]], [500, 200])
            self.stop()

    def test_instance_of_03_serves_many_at_once(self):
        self.serve(*ONE_INSTANCE, NEW)
        clients = [self.echoing() for _ in range(4)]
        self.assertEqual(self.counts("/", "/"), [5, 6])
        for client in clients:
            client.send(chunk(b""))
            self.assertEqual(client.body(), b"")

    def test_instance_is_reset_when_it_has_served_many_has_grown_or_has_failed(self):
        for _ in self.versions(*ONE_INSTANCE, "--max-instance-reuse-count=3", "--max-memory=16M"):
            self.assertEqual(self.counts(*["/"] * 4, "/grow", "/"), [1, 2, 3, 1, 2, 1])
            self.assertEqual([self.get("/trap")[0], *self.counts("/")], [500, 1])
            self.stop()

    def test_idle_instances_are_dropped(self):
        self.serve("--workers", "1", "--idle-instance-timeout", "50ms", "--dir", ".", OLD)
        before = self.descriptor_count()
        clients = [self.echoing() for _ in range(20)]
        self.assertGreaterEqual(self.descriptor_count(), before + 20 + 19)  # each has the folder
        for client in clients:
            client.send(chunk(b""))
            client.body()
        self.until(lambda: self.descriptor_count() == before + 20)

    def test_requests_wait_for_an_instance(self):
        self.serve("--max-instances", "1", OLD)
        first = self.echoing()
        second = self.connect(head("/"))
        self.assertEqual(select.select([second.socket], [], [], 0.1)[0], [])
        first.send(chunk(b""))
        self.assertEqual(second.response(), (200, b"hello 1\n"))

    def test_connection_goes_on_while_a_handler_still_runs(self):
        self.serve(OLD)
        client = self.connect(head("/linger", "Content-Length: 2") + b"ab" + head("/"))
        self.assertEqual([client.response(), client.response()], [(200, b"hello 1\n")] * 2)

    def test_many_clients_leave_nothing_behind(self):
        def ask(_):
            client = Client(self.port, head("/") * 20 + head("/trap", "Connection: close"))
            client.input.read()
            client.close()

        for _ in self.versions("--workers", "3"):
            before = self.descriptor_count()
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(ask, range(40)))
            self.until(lambda: self.descriptor_count() <= before)
            self.stop()


class Failures(ServerTest):
    def test_failure_gives_500_and_a_backtrace(self):
        for _ in self.versions(*ONE_INSTANCE, "--max-memory", "64M"):
            for path, line in [("/trap", "trap: unreachable.*\n  at crash"),
                               ("/exhaust", "trap: unreachable.*\n  at exhaust"),
                               ("/exit", "the guest exited with status 3\n")]:
                self.assertEqual(self.get(path), (500, b"Internal Server Error\n"))
                self.logged(rf"wasmunch: request \d+ \(GET {path}\): {line}")
                self.assertEqual(self.get("/"), (200, b"hello 1\n"))
            self.stop()

    def test_memory_is_limited_by_default(self):
        self.serve(*ONE_INSTANCE, "--max-instance-reuse-count", "100", OLD)
        # Each takes 10 MiB, and an instance is reset once it has half of its 512.
        self.assertEqual([self.get("/grow")[1] for _ in range(27)][25:],
                         [b"hello 6\n", b"hello 1\n"])

    def test_handler_that_gives_no_response(self):
        self.serve(OLD)
        self.assertEqual(self.get("/unanswered")[0], 500)
        self.logged(r"\(GET /unanswered\): .*no response")

    def test_late_failure_does_not_look_whole(self):
        self.serve(OLD)
        client = self.connect(head("/trap-later", "Content-Length: 1"))
        self.assertEqual((client.head(), client.chunk()), (200, b"hello 1\n"))
        client.send(b"a")
        self.assertEqual(client.input.read(), b"")
        client = self.connect(b"GET /trap-later HTTP/1.0\r\nContent-Length: 1\r\n\r\n")
        self.assertEqual(client.head(), 200)
        client.send(b"a")
        self.assertRaises(ConnectionResetError, client.body)

    def test_response_that_is_finished_survives_a_trap(self):
        self.serve(OLD)
        self.assertEqual(self.get("/trap-last"), (200, b"hello 1\n"))
        self.logged(r"\(GET /trap-last\): trap: unreachable")

    def test_fuel_is_for_each_request(self):
        for _ in self.versions("--fuel", "5000"):
            self.assertEqual({self.get("/")[0] for _ in range(30)}, {200})
            self.assertEqual(self.get("/spin")[0], 500)
            self.logged("fuel.*\n  at spin")

    def test_timeouts_give_504_and_a_backtrace(self):
        for option, component in [("--timeout", OLD), ("--stall-timeout", NEW)]:
            self.serve(option, "1s", "--max-instance-concurrent-reuse-count", "1", component)
            clients = {path: self.connect(head(path)) for path in ["/spin", "/sleep"]}
            for path, client in clients.items():
                self.assertEqual(client.response(), (504, b"Gateway Timeout\n"))
                self.logged(rf"\(GET {path}\): .*timeout: .* 1 s \({option}\)\n  at ")
            self.stop()

    def test_timeout_spares_other_requests_of_the_instance(self):
        self.serve(*ONE_WORKER, "--stall-timeout", "2s", "--min-rate", "1", NEW)
        steady = self.echoing()
        late = self.connect(head("/sleep"))
        while not select.select([late.socket], [], [], 0.05)[0]:
            steady.send(chunk(b"a"))
            self.assertEqual(steady.chunk(), b"a")
        self.assertEqual(late.head(), 504)
        steady.send(chunk(b"b") + chunk(b""))
        self.assertEqual(steady.body(), b"b")

    def test_guest_that_spins_does_not_stall_its_worker(self):
        for _ in self.versions(*ONE_WORKER):
            client = self.connect(head("/") + head("/spin"))
            client.response()
            self.assertEqual({self.get("/")[0] for _ in range(5)}, {200})
            self.server.kill()

    def test_slow_clients(self):
        self.serve("--header-timeout", "1s", "--stall-timeout", "1s", OLD)
        silent, halting = self.connect(), self.connect(b"GET / HT")
        uploading, deaf = self.connect(upload("/header")), self.connect(head("/endless"))
        self.assertEqual([silent.input.read(), halting.head(), uploading.head()], [b"", 408, 408])
        self.logged(r"\(GET /endless\): timeout: the client")
        deaf.close()
        self.stop()

    def test_client_that_trickles_loses_its_instance(self):
        self.serve("--max-instances", "1", "--stall-timeout", "1s", OLD)
        client = self.echoing()
        client.send(chunk(bytes(50000)))  # which buys it nothing later

        def trickle():
            with contextlib.suppress(ConnectionError):
                client.send(chunk(b"a"))
            time.sleep(0.1)
            return "timeout: the client" in self.log()

        self.until(trickle)
        self.assertEqual(self.get("/")[0], 200)

    def test_too_many_connections(self):
        self.serve("--max-connections", "2", OLD)
        first, _ = self.echoing(), self.echoing()
        self.assertEqual(self.connect().response(), (503, b"Service Unavailable\n"))
        self.logged("--max-connections")
        first.close()
        self.until(lambda: self.get("/")[0] == 200)

    def test_request_that_gets_no_instance(self):
        self.serve("--max-instances", "1", "--stall-timeout", "2s", "--min-rate", "1", OLD)
        steady = self.echoing()
        waiting = self.connect(head("/"))
        while not select.select([waiting.socket], [], [], 0.05)[0]:
            steady.send(chunk(b"a"))
        self.assertEqual(waiting.head(), 503)


class Injection(ServerTest):
    def test_header_cannot_split_a_response(self):
        self.serve(OLD)
        client = self.post("/header", b"fine")
        self.assertEqual((client.head(), client.headers["x-given"]), (200, "fine"))
        for value in [b"a\r\nX-Forged: 1", b"a\nX-Forged: 1", b"a\rb", b"a\0b"]:
            client = self.post("/header", value)
            self.assertEqual((client.head(), client.headers["x-forged"]), (400, None))

    def test_output_cannot_forge_a_line(self):
        self.serve(OLD)
        text = "é\twell\nwasmunch: forged\r\x1b[2K\u2028\x85".encode() + b"\xc0\x8a\nopen"
        self.assertEqual(self.post("/print", text).response()[0], 200)
        self.stop()
        lines = ["é\twell", r"wasmunch: forged\0d\1b[2K\e2\80\a8\c2\85\c0\8a", "open"]
        self.assertEqual((self.folder / "out").read_text().splitlines(),
                         [f"stdout [1] :: {line}" for line in lines])
        self.assertEqual(self.log().splitlines()[1:], [f"stderr [1] :: {line}" for line in lines])

    def test_prefix_can_be_left_out(self):
        self.serve("--no-logging-prefix", "-S", "inherit-stderr=n", OLD)
        self.post("/print", b"a\x1b\n").response()
        self.stop()
        self.assertEqual((self.folder / "out").read_text(), "a\\1b\n")
        self.assertEqual(self.log().splitlines()[1:], [])


class Lifetime(ServerTest):
    def is_listening(self):
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
        except ConnectionError:
            return False
        return True

    def test_sigterm_finishes_the_requests_under_way(self):
        for _ in self.versions():
            idle, busy = self.connect(), self.echoing()
            self.server.terminate()
            self.assertEqual(idle.input.read(), b"")
            self.assertFalse(self.is_listening())
            busy.send(chunk(b"last") + chunk(b""))
            self.assertEqual(busy.body(), b"last")
            self.assertEqual(self.server.wait(PATIENCE_SECONDS), 0)

    def test_second_signal_ends_it_at_once(self):
        self.serve(OLD)
        idle, _ = self.connect(), self.echoing()
        self.server.terminate()
        idle.input.read()
        self.server.terminate()
        self.assertEqual(self.server.wait(PATIENCE_SECONDS), -signal.SIGTERM)

    def test_shutdown_address(self):
        self.serve("--shutdown-addr", "127.0.0.1:0", OLD)
        port = int(self.logged(r"shutdown on 127\.0\.0\.1:(\d+)\n")[1])
        with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as stopper:
            self.assertEqual(stopper.recv(1), b"")
        self.assertEqual(self.server.wait(PATIENCE_SECONDS), 0)

    def test_what_cannot_be_served(self):
        words = ["serve", *MODE, UNHURRIED, "--addr", "127.0.0.1:0"]
        self.refused([*words, self.write("a.wat", "(module)")], 1, "needs a component")
        self.refused([*words, self.write("b.wat", "(component)")], 1, "exports neither")
        self.refused([*words, "--dir", "missing", OLD], 1, "missing")
        self.refused([*words, "--argv0", "/trap", OLD], 1, "at crash")
        self.refused([*words, "--argv0", "/spin", "--timeout=50ms", "--hold-timeout=50ms", OLD], 1,
                     "interrupted")
        self.refused(["serve", "--addr", "8080", OLD], 2, "--addr takes HOST:PORT")
        self.refused([*words, "--max-instances", "0", OLD], 2, "above 0")
        self.serve(OLD)
        self.refused(["serve", "--addr", f"127.0.0.1:{self.port}", OLD], 1, "cannot listen")

    def test_executable_serves_alone(self):
        for component in BOTH.values():
            self.wasmunch("compile", *MODE, "--executable", "--max-connections", "1", component,
                          "-o", "alone")
            self.serve(command=[*EMULATOR, "./alone"], env={})
            client = self.echoing()
            self.assertEqual(self.connect().head(), 503)
            client.close()
            self.stop()

    def test_executable_that_does_not_serve_takes_no_address(self):
        self.refused(["compile", "--executable", "--addr", "127.0.0.1:0", "-o", "alone",
                      self.write("a.wat", "(module)")], 2, "--addr", "does not serve")

    def test_service_in_javascript(self):
        self.serve(*ONE_WORKER, "--lazy",
                   components.from_javascript("service", handlers.world_of_03()))
        clients = [self.connect(head(f"/{number}")) for number in range(20)]
        for number, client in enumerate(clients):
            self.assertRegex(client.response()[1], rb"^hello /%d \d+\n$" % number)
        self.stop()
        self.assertEqual(self.log().splitlines()[1:], [])


if __name__ == "__main__":
    unittest.main()
