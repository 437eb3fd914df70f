"""The rules for names, and for addresses off loopback.

It starts itself again in namespaces of its own, and runs nowhere else. There the only interface is
loopback, which has all the addresses that are named here, and the name server is a socket of the
test's.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

from socket_guest import Guest02, Guest03, SocketTest, guest_component

PUBLIC, OTHER_PUBLIC, PUBLIC_6 = "203.0.114.1", "203.0.114.2", "2a00::1"
NOT_PUBLIC = ["127.0.0.1", "10.1.2.3", "100.64.0.1", "169.254.1.1", "172.31.0.1", "192.168.0.1",
              "::1", "fd00::1", "64:ff9b::a01:203", "2002:a01:203::1"]
HOSTS = [
    (PUBLIC, "web.test a.web.test a.b.web.test cobweb.test mixed.test xn--bcher-kva.test"),
    (PUBLIC, "xn--wgv71a119e.test"),
    (PUBLIC_6, "six.test"),
    ("10.1.2.3", "mixed.test"),
    ("0.0.0.0", "zero.test"),
    ("::ffff:127.0.0.1", "mapped.test"),
    *((host, f"inner{index}.test") for index, host in enumerate(NOT_PUBLIC)),
]
FILES = {
    "hosts": "".join(f"{host} {names}\n" for host, names in HOSTS),
    "host.conf": "multi on\n",
    "resolv.conf": "nameserver 127.0.0.1\nsearch .\noptions timeout:30\n",
    "nsswitch.conf": "hosts: files dns\n",
}


def enter_namespaces() -> None:
    guest_component()  # which may need npm
    for kind in ["net", "mnt"]:
        os.environ[f"OUTER_{kind}"] = os.readlink(f"/proc/self/ns/{kind}")
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", "--mount", sys.executable, "-B",
                          *sys.argv, "--confined"])


def set_up_namespaces() -> None:
    for kind in ["net", "mnt"]:
        assert os.readlink(f"/proc/self/ns/{kind}") != os.environ[f"OUTER_{kind}"]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for host in {PUBLIC, OTHER_PUBLIC, PUBLIC_6, *NOT_PUBLIC} - {"127.0.0.1", "::1"}:
        subprocess.run(["ip", "address", "add", host, "dev", "lo", *["nodad"] * (":" in host)],
                       check=True)
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    for name, text in FILES.items():
        Path(folder.name, name).write_text(text)
        if Path("/etc", name).exists():
            subprocess.run(["mount", "-n", "--bind", f"{folder.name}/{name}", f"/etc/{name}"],
                           check=True)
    # That daemon would look names up outside.
    if Path("/var/run/nscd").exists():
        subprocess.run(["mount", "-n", "-t", "tmpfs", "none", "/var/run/nscd"], check=True)


class Both(SocketTest):
    def setUp(self):
        super().setUp()
        self.name_server = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        self.name_server.bind(("127.0.0.1", 53))

    def assert_reaches(self, guest, address):
        guest.connect(guest.create("tcp", ":" in address[0]), address)

    def assert_kept_from(self, guest, peer):
        with self.fails("access-denied"):
            self.assert_reaches(guest, peer[1])
        self.assert_unvisited(peer[0])

    def test_name_gives_its_addresses_and_port(self):
        web, six = self.peer("tcp", PUBLIC), self.peer("tcp", PUBLIC_6)
        guest = self.guest(f"WEB.test.:{web[1][1]}", "six.test")
        self.assert_kept_from(guest, web)
        self.assertEqual(guest.look_up("web.TEST"), [PUBLIC])
        self.assertEqual(guest.look_up("six.test"), [PUBLIC_6])
        self.assert_reaches(guest, web[1])
        self.assert_reaches(guest, six[1])
        self.assert_kept_from(guest, self.peer("tcp", PUBLIC))
        with self.fails("access-denied"):
            self.assert_reaches(guest, (OTHER_PUBLIC, web[1][1]))
        with self.fails("access-denied"):
            guest.bind(guest.create("udp"), web[1])

    def test_only_allowed_names_are_looked_up(self):
        guest = self.guest("*.web.test", "xn--bcher-kva.test", "xn--wgv71a119e.test", PUBLIC)
        for name in ["a.web.test", "a.b.web.test", "Bücher.test", "日本語.test"]:
            self.assertEqual(guest.look_up(name), [PUBLIC])
        for name in ["web.test", "cobweb.test", "a.web.test.other.test", "localhost"]:
            with self.subTest(name), self.fails("access-denied"):
                guest.look_up(name)
        for name in ["", ".", "a..web.test", "a b.web.test", "x\0.web.test", "127.1", "0x7f000001",
                     "a.web.test:80", "x" * 64 + ".web.test", "x." * 125 + "web.test", "ü" * 999]:
            with self.subTest(name), self.fails("invalid-argument"):
                guest.look_up(name)
        self.assert_unvisited(self.name_server)

    def test_each_name_keeps_its_own_ports(self):
        narrow, wide = self.peer("tcp", PUBLIC), self.peer("tcp", PUBLIC)
        guest = self.guest(f"*.b.web.test:{narrow[1][1]}", f"*.web.test:{wide[1][1]}")
        guest.look_up("a.web.test")
        self.assert_reaches(guest, wide[1])
        self.assert_kept_from(guest, narrow)
        guest = self.guest(f"*.b.web.test:{narrow[1][1]}", f"*.web.test:{wide[1][1]}")
        guest.look_up("a.b.web.test")
        self.assert_reaches(guest, wide[1])
        self.assert_reaches(guest, narrow[1])

    def test_name_does_not_lead_inside(self):
        guest = self.guest("*.test")
        for index, host in enumerate(NOT_PUBLIC):
            with self.subTest(host):
                with self.fails("access-denied"):
                    guest.look_up(f"inner{index}.test")
                self.assert_kept_from(guest, self.peer("tcp", host))
        for name in ["zero.test", "mapped.test"]:
            with self.subTest(name), self.fails("access-denied"):
                guest.look_up(name)
        self.assertEqual(guest.look_up("mixed.test"), [PUBLIC])
        self.assert_kept_from(guest, self.peer("tcp", "10.1.2.3"))

    def test_inner_address_has_only_the_ports_of_its_own_rule(self):
        allowed = self.peer("tcp", "10.1.2.3")[1]
        guest = self.guest("mixed.test", f"10.0.0.0/8:{allowed[1]}")
        self.assertCountEqual(guest.look_up("mixed.test"), [PUBLIC, "10.1.2.3"])
        self.assert_reaches(guest, allowed)
        self.assert_kept_from(guest, self.peer("tcp", "10.1.2.3"))

    def test_lookup_alone_reaches_nothing(self):
        guest = self.guest(options="-S allow-ip-name-lookup")
        self.assertCountEqual(guest.look_up("mixed.test"), [PUBLIC, "10.1.2.3"])
        self.assert_kept_from(guest, self.peer("tcp", PUBLIC))

    def test_everything(self):
        for guest in [self.guest("*"),
                      self.guest(options="-S inherit-network,allow-ip-name-lookup")]:
            self.assertEqual(guest.look_up("inner1.test"), ["10.1.2.3"])
            self.assert_reaches(guest, self.peer("tcp", "fd00::1")[1])

    def test_no_other_spelling_of_loopback(self):
        server, (_, port) = self.peer("tcp")
        guest = self.guest("[::]/0", "0.0.0.0")
        for host in ["0.0.0.0", "::", "::ffff:127.0.0.1"]:
            with self.subTest(host), self.fails("invalid-argument"):
                self.assert_reaches(guest, (host, port))
        self.assert_unvisited(server)
        server.close()  # the listener may get the same port
        with self.fails("invalid-argument"):
            guest.bind(guest.create("tcp", True), ("::ffff:127.0.0.1", 0))
        listener = guest.create("tcp", True)
        guest.bind(listener, ("::", 0))
        guest.listen(listener)
        with self.assertRaises(ConnectionRefusedError):
            self.client(("127.0.0.1", guest.local(listener)[1]))

    def test_every_interface_needs_its_rule(self):
        guest = self.guest("localhost", "10.0.0.0/8", "*.test", "0.0.0.0:5000")
        for kind, address in [("tcp", ("0.0.0.0", 0)), ("udp", ("0.0.0.0", 5001)),
                              ("tcp", ("::", 0)), ("tcp", ("0.0.0.0", 5001))]:
            with self.subTest(address), self.fails("access-denied"):
                guest.bind(guest.create(kind, ":" in address[0]), address)
        with self.fails("(access-denied|invalid-state)"):
            guest.listen(guest.create("tcp"))

        server = guest.create("udp")
        guest.bind(server, ("0.0.0.0", 5000))
        stranger, address = self.peer("udp", OTHER_PUBLIC)
        stranger.sendto(b"hello", (PUBLIC, 5000))
        self.assertEqual(guest.receive_from(server), (b"hello", address))
        with self.fails("access-denied"):
            guest.send_to(server, b"reply", address)

    def test_client_of_udp_needs_only_the_rule_for_its_peer(self):
        friend, address = self.peer("udp", PUBLIC)
        guest = self.guest("%s:%d" % address)
        client = guest.create("udp")
        guest.bind(client, ("0.0.0.0", 0))
        local = (PUBLIC, guest.local(client)[1])
        self.peer("udp", OTHER_PUBLIC)[0].sendto(b"stranger", local)
        friend.sendto(b"friend", local)
        self.assertEqual(guest.receive_from(client), (b"friend", address))
        guest = self.guest()
        with self.fails("access-denied"):
            guest.bind(guest.create("udp"), ("0.0.0.0", 0))

    def test_guest_goes_on_while_a_name_is_looked_up(self):
        guest = self.guest("*.test", "localhost")
        lookup = guest.start_lookup("slow.test")
        self.assertIn(b"\4slow\4test", self.name_server.recv(512))
        self.assert_reaches(guest, self.peer("tcp")[1])
        guest.cancel_lookup(lookup)
        guest.start_lookup("unanswered.test")

    def test_unknown_name(self):
        def deny_all():
            while (query := self.name_server.recvfrom(512))[0]:
                self.name_server.sendto(query[0][:2] + b"\x81\x83" + query[0][4:], query[1])

        thread = threading.Thread(target=deny_all, daemon=True)
        thread.start()
        with self.fails("name-unresolvable"):
            self.guest("*.test").look_up("unknown.test")
        self.name_server.sendto(b"", self.name_server.getsockname())
        thread.join()


class Version02(Both):
    version = Guest02

    def test_abandoned_lookups_take_few_threads_and_keep_no_descriptor(self):
        guest = self.guest("*.test")
        threads = f"/proc/{guest.process.pid}/task"
        count_before = len(os.listdir(threads))
        for _ in range(300):
            guest.cancel_lookup(guest.start_lookup("slow.test"))
        # A sanitizer may start one of its own. One that found nothing to do may still be ending.
        deadline = time.monotonic() + 20  # before any lookup gives up
        while len(os.listdir(threads)) > count_before + 16 + 1:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        for path in Path(f"/proc/{guest.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                self.assertNotIn("eventfd", os.readlink(path))


class Version03(Both):
    version = Guest03

    def test_implicit_binds(self):
        friend, address = self.peer("udp", PUBLIC)
        stranger = self.peer("udp", OTHER_PUBLIC)[0]
        guest = self.guest("%s:%d" % address)
        client = guest.create("udp")
        guest.send_to(client, b"question", address)
        local = friend.recvfrom(100)[1]
        stranger.sendto(b"stranger", local)
        friend.sendto(b"answer", local)
        self.assertEqual(guest.receive_from(client), (b"answer", address))

        guest = self.guest("0.0.0.0:0")
        listener = guest.create("tcp")
        guest.listen(listener)
        self.client((PUBLIC, guest.local(listener)[1]))


del Both  # it runs only as those two

if __name__ == "__main__":
    if sys.argv[-1] != "--confined":
        enter_namespaces()
    set_up_namespaces()
    unittest.main(argv=sys.argv[:-1])
