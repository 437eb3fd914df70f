"""`wasmunch serve` with guests that would hold a worker, a request or the whole server for ever."""

import os
import select
import socket
import unittest
from pathlib import Path

from harness import COMMAND, PATIENCE_SECONDS
from test_serve import MODE, OLD, ONE_INSTANCE, ONE_WORKER, ServerTest, chunk, head

WITH_DEFAULTS = [*COMMAND, "serve", *MODE]


class Holding(ServerTest):
    def processor_seconds(self):
        fields = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def assert_goes_on(self, client):
        client.send(chunk(b"still") + chunk(b""))
        self.assertEqual(client.body(), b"still")

    def test_guest_that_spins_in_realloc_is_stopped(self):
        for _ in self.versions(*ONE_WORKER, "--hold-timeout", "500ms",
                               "--max-instance-concurrent-reuse-count", "1"):
            other = self.echoing()
            self.assertEqual(self.get("/spin-in-realloc"), (504, b"Gateway Timeout\n"))
            self.logged(r"\(GET /spin-in-realloc\): .*0\.5 s .*\(--hold-timeout\)\n  at spin")
            self.assert_goes_on(other)
            self.assertEqual(self.get("/")[0], 200)
            self.stop()

    def test_that_limit_holds_by_default(self):
        self.serve("--stall-timeout", "1h", OLD, command=WITH_DEFAULTS)
        self.assertEqual(self.get("/spin-in-realloc")[0], 504)

    def test_that_limit_is_longer_where_compiling_would_count(self):
        self.serve("--lazy", "--stall-timeout", "1h", OLD, command=WITH_DEFAULTS)
        end = self.processor_seconds() + 2.75
        client = self.connect(head("/spin-in-realloc"))
        self.until(lambda: self.processor_seconds() > end or "timeout" in self.log())
        self.assertEqual(select.select([client.socket], [], [], 0)[0], [], self.log())

    def test_timeout_ends_it_too(self):
        self.serve("--timeout", "1s", OLD)
        self.assertEqual(self.get("/spin-in-realloc")[0], 504)
        self.logged(r"\(--timeout\)")

    def test_start_function_that_spins_is_stopped(self):
        holder = self.enterContext(socket.socket())  # keeps the port once it refuses
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        with socket.create_server(("127.0.0.1", port)):
            self.serve(*ONE_WORKER, "--hold-timeout", "500ms", "--argv0", f":{port}",
                       "--allow-network", f"127.0.0.1:{port}", OLD)
        other = self.echoing()
        self.assertEqual(self.get("/")[0], 504)
        self.logged(r"\(GET /\): .*\(--hold-timeout\)\n  at spin")
        self.assert_goes_on(other)

    def test_start_function_may_take_as_long_as_at_first(self):
        self.serve(*ONE_WORKER, "--hold-timeout", "200ms", "--argv0", "/compute", OLD)
        self.echoing()
        self.assertEqual(self.get("/")[0], 200)

    def test_short_timeout_does_not_keep_the_server_from_starting(self):
        self.serve(*ONE_WORKER, "--timeout", "1ms", "--argv0", "/compute", OLD)

    def test_new_connections_avoid_a_worker_that_is_held_up(self):
        self.serve("--workers", "2", "--shutdown-timeout", "100ms", OLD)
        spinning = self.connect(head("/") + head("/spin-in-realloc"))
        spinning.response()

        def are_all_answered():  # they stay open, so by their number both workers would get some
            clients = [self.connect(head("/")) for _ in range(4)]
            return all(select.select([client.socket], [], [], 1)[0] for client in clients)

        self.until(are_all_answered)
        self.server.terminate()
        self.assertEqual(spinning.head(), 504)
        self.logged(r"\(--shutdown-timeout\)")

    def test_no_request_starts_after_the_grace_period(self):
        self.serve(*ONE_INSTANCE, "--shutdown-timeout", "100ms", OLD)
        late = self.connect(head("/") + head("/")[:-2])
        late.response()
        self.connect(head("/") + head("/spin-in-realloc")).response()
        late.send(b"\r\n")
        self.server.terminate()
        self.assertIn(late.head(), [408, 503])  # by whether the worker has read all of its head


class EndlessStreams(ServerTest):
    def test_stopping_ends_what_outlasts_the_grace_period(self):
        for _ in self.versions("--shutdown-timeout", "200ms", "--workers", "1",
                               "--max-instances", "2", "--max-instance-concurrent-reuse-count=1"):
            echo, endless = self.echoing(), self.connect(head("/endless"))
            self.assertEqual(endless.head(), 200)
            queued, halting = self.connect(head("/")), self.connect(b"GET / HT")
            self.server.terminate()
            self.assertNotEqual(endless.input.read()[-5:], chunk(b""))
            self.assertEqual([echo.input.read(), queued.head(), halting.head()], [b"", 503, 408])
            for client in [echo, endless, queued, halting]:
                client.close()
            self.assertEqual(self.server.wait(PATIENCE_SECONDS), 0)
            for request in ["POST /echo", "GET /endless"]:
                self.assertRegex(self.log(), rf"\({request}\): .* 0\.2 s .*\(--shutdown-timeout\)")
            self.assertIn("(GET /): no instance became free (--shutdown-timeout)", self.log())

    def test_a_byte_now_and_then_does_not_excuse_computing(self):
        self.serve("--stall-timeout", "1s", "--min-rate", "10000", OLD)
        self.connect(head("/dribble"))
        self.logged(r"\(GET /dribble\): .*timeout: ")

    def test_events_between_waits_go_on(self):
        self.serve("--stall-timeout", "1s", OLD)
        self.connect(head("/events")).input.read(600)  # which takes longer than the limit
        self.assertNotIn("--min-rate", self.log())


class Footprint(ServerTest):
    def reserved_gibibytes(self):
        """Only the memories of guests take so much address space."""
        lines = Path(f"/proc/{self.server.pid}/maps").read_text().splitlines()
        ranges = [line.split()[0].split("-") for line in lines]
        return sum(int(end, 16) - int(start, 16) for start, end in ranges) >> 30

    def test_burst_leaves_no_reservations(self):
        self.serve("--workers", "1", "--idle-instance-timeout", "50ms", OLD)
        clients = [self.echoing()]
        before = self.reserved_gibibytes()
        clients += [self.echoing() for _ in range(10)]
        self.assertGreater(self.reserved_gibibytes(), before + 30)
        for client in clients:
            client.close()
        self.until(lambda: self.reserved_gibibytes() < before + 8)


if __name__ == "__main__":
    unittest.main()
