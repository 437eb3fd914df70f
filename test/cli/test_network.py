"""wasi:sockets 0.2 and 0.3 on loopback. test_network_rules.py has all that names another host."""

import resource
import socket
import unittest

from socket_guest import STREAMS, TYPES, Guest02, Guest03, SocketTest, flat_address, word

ANY_PORT = ("127.0.0.1", 0)


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))


class Both(SocketTest):
    def test_client(self):
        server, address = self.peer("tcp")
        guest = self.guest("%s:%d" % address)
        client = guest.create("tcp")
        with self.fails("invalid-state"):
            guest.local(client)
        guest.connect(client, address)
        connection = self.enterContext(server.accept()[0])
        self.assertEqual(guest.local(client), connection.getpeername())
        self.assertEqual(guest.remote(client), address)
        guest.send_all(client, b"question")
        self.assertEqual(connection.recv(100, socket.MSG_WAITALL), b"question")
        connection.sendall(b"answer")
        connection.close()
        self.assertEqual(guest.receive_some(client), b"answer")
        self.assertEqual(guest.receive_some(client), b"")
        with self.fails("invalid-state"):
            guest.connect(client, address)

    def test_server(self):
        guest = self.guest("127.0.0.1:0")
        listener = guest.create("tcp")
        guest.bind(listener, ANY_PORT)
        guest.listen(listener)
        for text in [b"first", b"second"]:
            client = self.client(guest.local(listener))
            connection = guest.accept(listener)
            self.assertEqual(guest.remote(connection), client.getsockname())
            client.sendall(text)
            guest.send_all(connection, guest.receive_some(connection).upper())
            self.assertEqual(client.recv(100, socket.MSG_WAITALL), text.upper())
        with self.fails("invalid-state"):
            guest.listen(listener)

    def test_refused_connection_closes_the_socket(self):
        silent = self.enterContext(socket.socket())
        silent.bind(ANY_PORT)
        guest = self.guest("localhost")
        client = guest.create("tcp")
        with self.fails("connection-refused"):
            guest.connect(client, silent.getsockname())
        with self.fails("invalid-state"):
            guest.connect(client, silent.getsockname())
        with self.fails("address-in-use"):
            guest.bind(guest.create("tcp"), self.peer("tcp")[1])

    def test_options_are_rounded(self):
        guest = self.guest()
        target = guest.create("tcp")
        guest.method(target, "set-keep-alive-idle-time", 2_000_000_001)
        self.assertEqual(guest.idle_time(target), 3_000_000_000)

    def test_datagrams(self):
        (first, address), (second, other_address) = self.peer("udp"), self.peer("udp")
        guest = self.guest("127.0.0.1")
        target = guest.create("udp")
        guest.bind(target, ANY_PORT)
        local = guest.local(target)
        for data in [b"", b"one", bytes(range(250)) * 260]:
            guest.send_to(target, data, address)
            self.assertEqual(first.recvfrom(1 << 16), (data, local))
            first.sendto(data, local)
            self.assertEqual(guest.receive_from(target), (data, address))
        with self.fails("datagram-too-large"):
            guest.send_to(target, bytes(65_508), address)
        with self.fails("invalid-argument"):
            guest.send_to(target, b"to nobody", None)

        second.sendto(b"queued earlier", local)
        guest.connect(target, address)
        self.assertEqual(guest.remote(target), address)
        first.sendto(b"two", local)
        self.assertEqual(guest.receive_from(target), (b"two", address))
        with self.fails("invalid-argument"):
            guest.send_to(target, b"to another", other_address)
        guest.send_to(target, b"three", None)
        self.assertEqual(first.recv(100), b"three")

        guest.disconnect(target)
        self.assertEqual(guest.local(target), local)
        second.sendto(b"four", local)
        self.assertEqual(guest.receive_from(target), (b"four", other_address))

    def test_no_network_by_default(self):
        server, address = self.peer("tcp")
        guest = self.guest()
        for attempt in [lambda: guest.connect(guest.create("tcp"), address),
                        lambda: guest.bind(guest.create("tcp"), ANY_PORT),
                        lambda: guest.bind(guest.create("udp"), ANY_PORT),
                        lambda: guest.look_up("localhost"), lambda: guest.look_up("127.0.0.1")]:
            with self.fails("access-denied"):
                attempt()
        self.assert_unvisited(server)

    def test_rule_covers_only_its_address_and_port(self):
        allowed, other_port = self.peer("tcp")[1], self.peer("tcp")
        other_host = self.peer("tcp", "127.0.0.2")
        guest = self.guest("localhost:%d" % allowed[1], "127.0.0.4/31")
        self.assertEqual(guest.look_up("LocalHost."), ["127.0.0.1", "::1"])
        self.assertEqual(guest.look_up("127.0.0.1"), ["127.0.0.1"])
        for address in [allowed, self.peer("tcp", "127.0.0.5")[1]]:
            guest.connect(guest.create("tcp"), address)
        for server, address in [other_port, other_host, self.peer("tcp", "127.0.0.6")]:
            with self.fails("access-denied"):
                guest.connect(guest.create("tcp"), address)
            self.assert_unvisited(server)
        with self.fails("access-denied"):
            guest.bind(guest.create("tcp"), ANY_PORT)

    def test_client_of_udp_has_only_its_peers(self):
        (friend, address), (stranger, other_address) = self.peer("udp"), self.peer("udp")
        guest = self.guest("127.0.0.1:0", "%s:%d" % address)
        target = guest.create("udp")
        guest.bind(target, ANY_PORT)
        with self.fails("access-denied"):
            guest.send_to(target, b"hello", other_address)
        with self.fails("access-denied"):
            guest.connect(target, other_address)
        self.assert_unvisited(stranger)
        for _ in range(70):
            stranger.sendto(b"stranger", guest.local(target))
        friend.sendto(b"friend", guest.local(target))
        self.assertEqual(guest.receive_from(target), (b"friend", address))

    def test_wasmtime_options(self):
        address = self.peer("tcp")[1]
        guest = self.guest(options="-S inherit-network,udp=n")
        guest.connect(guest.create("tcp"), address)
        for attempt in [lambda: guest.look_up("localhost"), lambda: guest.create("udp")]:
            with self.fails("access-denied"):
                attempt()
        guest = self.guest(options="-S allow-ip-name-lookup")
        self.assertIn("127.0.0.1", guest.look_up("localhost"))
        with self.fails("access-denied"):
            guest.connect(guest.create("tcp"), address)
        guest = self.guest("localhost", options="-S tcp=n")
        guest.create("udp")
        with self.fails("access-denied"):
            guest.create("tcp")

    def test_sockets_count_against_memory(self):
        guest = self.guest(options="--max-memory 4M")
        with self.fails("out-of-memory"):
            for _ in range(32):  # each has two buffers of 64 KiB or more
                last = guest.create("tcp")
        guest.drop(last)
        guest.create("tcp")

    def test_buffers_stay_within_the_memory_limit(self):
        guest = self.guest("localhost", options="--max-memory 4M")
        listener = guest.create("tcp")
        guest.bind(listener, ANY_PORT)
        guest.listen(listener)
        self.client(guest.local(listener))
        sockets = [listener, guest.accept(listener), guest.create("tcp"), guest.create("tcp")]

        def sizes():
            name = guest.getter + "send-buffer-size"
            return [2 * word(guest.method(each, name, alignment=8), 0) for each in sockets]

        self.assertEqual(sizes()[1:], [64 << 10] * 3)
        for each in sockets:
            guest.method(each, "set-send-buffer-size", 1 << 30)
        self.assertLess(sum(sizes()), 4 << 20)


class Version02(Both):
    version = Guest02

    def test_operations_must_be_finished(self):
        guest = self.guest("localhost")
        target = guest.create("tcp")
        with self.fails("invalid-state"):
            guest.act(target, "start-listen")
        guest.act(target, "start-bind", guest.network(), *flat_address(ANY_PORT))
        for name, code in [("start-listen", "invalid-state"), ("finish-listen", "not-in-progress")]:
            with self.fails(code):
                guest.act(target, name)
        guest.act(target, "finish-bind")
        guest.listen(target)
        with self.fails("would-block"):
            guest.method(target, "accept")

    def fill(self, guest, client):
        total = 0
        while room := word(guest.fetch(STREAMS + "[method]output-stream.check-write",
                                       client.output), 8):
            size = min(room, 60_001)
            guest.fetch(STREAMS + "[method]output-stream.write", client.output, guest.bytes, size)
            total += size
        return total

    def test_guest_ends_although_its_peer_never_reads(self):
        guest = self.guest("localhost")
        listener, client = guest.create("tcp"), guest.create("tcp")
        guest.bind(listener, ANY_PORT)
        guest.listen(listener)
        guest.connect(client, guest.local(listener))
        self.fill(guest, client)

    def test_what_was_written_outlasts_a_trap(self):
        for is_cramped in [False, True]:
            server, address = self.peer("tcp")
            if is_cramped:
                server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            guest = Guest02(self, "--allow-network=localhost")
            client = guest.create("tcp")
            if is_cramped:
                guest.act(client, "set-send-buffer-size", 20_000)
            guest.connect(client, address)
            connection = self.enterContext(server.accept()[0])
            total = self.fill(guest, client)
            with self.assertRaisesRegex(EOFError, "trap"):
                guest.call(STREAMS + "[resource-drop]output-stream", 9999)
            self.assertEqual(len(connection.makefile("rb").read()), total)

    def test_shutdown_comes_after_what_was_written(self):
        server, address = self.peer("tcp")
        guest = self.guest("localhost")
        client = guest.create("tcp")
        guest.connect(client, address)
        connection = self.enterContext(server.accept()[0])
        total = self.fill(guest, client)
        guest.act(client, "shutdown", 1)
        self.assertEqual(len(connection.makefile("rb").read()), total)

    def test_streams_outlast_their_socket(self):
        server, address = self.peer("tcp")
        guest = self.guest("localhost")
        client = guest.create("tcp")
        guest.connect(client, address)
        connection = self.enterContext(server.accept()[0])
        guest.call(guest.interface(client) + "[resource-drop]tcp-socket", client.handle)
        connection.sendall(b"still there")
        self.assertEqual(guest.receive_some(client), b"still there")
        guest.call(STREAMS + "[resource-drop]input-stream", client.input)
        guest.call(STREAMS + "[resource-drop]output-stream", client.output)
        self.assertEqual(connection.recv(1), b"")

    def test_sending_needs_a_permit(self):
        guest = Guest02(self, "--allow-network=localhost")
        target = guest.create("udp")
        guest.bind(target, ANY_PORT)
        with self.assertRaisesRegex(EOFError, "trap.*check-send"):
            guest.datagram_stream("outgoing-datagram-stream.send", target.output, guest.bytes, 1,
                                  alignment=8, data=bytes(44))

    def test_replaced_streams_fail(self):
        guest = self.guest("localhost")
        target = guest.create("udp")
        guest.bind(target, ANY_PORT)
        earlier = target.input
        guest.disconnect(target)
        with self.fails("invalid-state"):
            guest.datagram_stream("incoming-datagram-stream.receive", earlier, 1, alignment=4)

    def test_descriptors_run_out(self):
        guest = self.guest(preexec_fn=few_descriptors)
        with self.fails("new-socket-limit"):
            for _ in range(32):
                last = guest.create("tcp")
        guest.drop(last)
        guest.create("tcp")


class Version03(Both):
    version = Guest03

    def test_port_is_free_once_the_stream_is_dropped(self):
        guest = self.guest("localhost")
        listener = guest.create("tcp")
        guest.bind(listener, ANY_PORT)
        guest.listen(listener)
        address = guest.local(listener)
        guest.drop(listener)
        self.client(address)
        guest.drop(guest.accept(listener))
        guest.call(TYPES + "[stream-drop-readable-0][method]tcp-socket.listen", listener.input)
        guest.bind(guest.create("tcp"), address)

    def test_streams_need_a_connection(self):
        guest = self.guest()
        with self.fails("invalid-state"):
            guest.send_all(guest.create("tcp"), b"")

    def test_cancelled_receive_takes_nothing(self):
        peer, address = self.peer("udp")
        guest = self.guest("localhost")
        target = guest.create("udp")
        guest.bind(target, ANY_PORT)
        receive = TYPES + "[async-lower][method]udp-socket.receive"
        subtask = guest.call(receive, target.handle, guest.result) >> 4
        self.assertEqual(guest.call("cancel", subtask), guest.CANCELLED)
        peer.sendto(b"later", guest.local(target))
        self.assertEqual(guest.receive_from(target), (b"later", address))
        # This one is still under way at the end.
        self.assertEqual(guest.call(receive, target.handle, guest.result) & 15, guest.STARTED)

    def test_listener_waits_for_a_descriptor(self):
        guest = self.guest("localhost", preexec_fn=few_descriptors)
        listener = guest.create("tcp")
        guest.bind(listener, ANY_PORT)
        guest.listen(listener)
        client = self.client(guest.local(listener))
        with self.fails("other"):
            for _ in range(32):
                last = guest.create("tcp")
        self.assertTrue(guest.start_accept(listener))
        guest.drop(last)
        connection = guest.finish_accept(listener, True)
        self.assertEqual(guest.remote(connection), client.getsockname())


del Both  # it runs only as those two

if __name__ == "__main__":
    unittest.main()
