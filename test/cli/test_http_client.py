"""A guest's own requests, to servers that the test starts on loopback."""

import contextlib
import os
import shlex
import socket
import ssl
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE_SECONDS, UNHURRIED, ProgramTest
from http_guests import exchange_host, http_guest, lines_of

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
LARGE = 20_000_000
# What the server sends for a path. It then closes, or with /stall waits for the client to.
REPLIES = {
    "/chunks": CHUNKED + b"3\r\none\r\n3\r\ntwo\r\n0\r\nX-Sum: 7\r\nX-Empty:\r\n\r\n",
    "/hints": b"HTTP/1.1 103 Early\r\nLink: a\r\n\r\n" + OK + b"X-A: 1\r\nx-a: 2\r\nE:\r\n\r\nend",
    "/redirect": b"HTTP/1.1 302 Found\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n",
    "/short": OK + b"Content-Length: 9\r\n\r\nabc",
    "/short-chunks": CHUNKED + b"3\r\nabc\r\n",
    "/nothing": b"",
    "/garbage": b"this is not HTTP\r\n\r\n",
    "/control": OK + b"A: \x01\r\n\r\n",
    "/upgrade": b"HTTP/1.1 101 Switching\r\nUpgrade: x\r\n\r\n",
    "/many-headers": OK + b"A: 1\r\n" * 1001 + b"\r\n",
    "/large-headers": OK + (b"A: " + b"1" * 50000 + b"\r\n") * 6 + b"\r\n",
    "/large": OK + b"Content-Length: %d\r\n\r\n" % LARGE + bytes(LARGE),
    "/large-chunks": (CHUNKED + (b"186a0\r\n" + bytes(100_000) + b"\r\n") * 30
                      + b"0\r\nA: 1\r\nB: 2\r\n\r\n"),
    "/stall": b"",
    "/stall-body": OK + b"Content-Length: 9\r\n\r\nabc",
    "/stall-chunks": CHUNKED + b"A;x=1\r\n\r\n0\r\n\r\nabc\r\n000\r\n\r\n",
    "/stall-trailers": CHUNKED + (b"186a0\r\n" + bytes(100_000) + b"\r\n") * 9 + b"0\nA: 1\n\n",
    "/stall-false-end": CHUNKED + b"9\r\n\r\n0\r\n\r\n",
    "/stall-bad-chunks": CHUNKED + b"1\r\nab\r\n0\r\n\r\n",
    "/stall-early": b"HTTP/1.1 413 Large\r\nContent-Length: 2\r\n\r\nno",
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Server"

    def log_message(self, *_):
        pass

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def chunks(self):
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.trailers = list(iter(lambda: self.rfile.readline().strip(), b""))

    def answer(self):
        self.trailers = []
        self.close_connection = self.path in REPLIES
        if self.path in REPLIES:
            self.wfile.write(REPLIES[self.path])
            if self.path.startswith("/stall"):
                with contextlib.suppress(ConnectionResetError):  # if it has left bytes unread
                    self.rfile.read()
                self.server.has_lost_client.set()
            elif self.command == "POST":  # to close with bytes unread would be a reset
                self.connection.shutdown(socket.SHUT_WR)
                self.rfile.read()
        elif self.path == "/duplex":
            self.wfile.write(CHUNKED)
            for chunk in self.chunks():
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"\r\n".join([b"0", *self.trailers, b"", b""]))
        else:
            is_chunked = "Transfer-Encoding" in self.headers
            body = (b"".join(self.chunks()) if is_chunked
                    else self.rfile.read(int(self.headers["Content-Length"] or 0)))
            headers = [f"{name}={value}" for name, value in self.headers.items() if name != "Host"]
            self.server.requests.append((self.requestline, headers, body, self.trailers))
            self.server.hosts.append(self.headers["Host"])
            self.wfile.write(OK + b"Content-Length: 2\r\n\r\n" + b"ok" * (self.command != "HEAD"))


class Server(ThreadingHTTPServer):
    def __init__(self, context):
        super().__init__(("127.0.0.1", 0), Handler)
        self.context = context
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        self.connection_count = 0
        self.requests = []
        self.hosts = []
        self.has_lost_client = threading.Event()

    def server_bind(self):  # without looking its own name up
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def finish_request(self, request, client_address):
        self.connection_count += 1
        if self.context:
            request = self.context.wrap_socket(request, server_side=True)
        with request:
            super().finish_request(request, client_address)

    def handle_error(self, *_):
        pass


FINE = ["status 200", "header content-length=2", "body 2 ok"]


class ClientTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def serve(self, context=None):
        server = self.enterContext(Server(context))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        return server

    def fetch(self, words, authority=None, scheme="http", rules=("127.0.0.1",), variables=None):
        method, path, *rest = shlex.split(words)
        allowed = [word for rule in rules for word in ["--allow-network", rule]]
        return lines_of(self.output(
            *allowed, "--max-memory", "4M", http_guest("fetch_02"), method, scheme,
            authority or self.server.address, path, *rest, env={**os.environ, **(variables or {})}))


class Requests(ClientTest):
    def sent(self, words):
        self.assertEqual(self.fetch(words), FINE)
        return self.server.requests.pop()

    def test_nothing_is_added_or_changed(self):
        self.assertEqual(self.sent("GET /a/../%2e?b={c} header X-One=1 header e= header x-one=2"),
                         ("GET /a/../%2e?b={c} HTTP/1.1", ["X-One=1", "e=", "X-One=2"], b"", []))
        self.assertEqual(self.server.hosts, [self.server.address])
        self.assertEqual(self.sent("PURGE ?a header Accept=b")[:2],
                         ("PURGE /?a HTTP/1.1", ["Accept=b"]))
        self.assertEqual(self.sent("OPTIONS *")[0], "OPTIONS * HTTP/1.1")
        self.assertEqual(self.fetch("HEAD /"), [*FINE[:2], "body 0 "])

    def test_a_body_has_a_length_where_that_is_known(self):
        self.assertEqual(self.sent("POST / body abc")[1:3], (["Content-Length=3"], b"abc"))
        self.assertEqual(self.sent("POST /")[1:3], (["Content-Length=0"], b""))
        self.assertEqual(self.sent("GET / then hold")[1], [])
        self.assertEqual(self.sent("PUT / header content-length=409600 pages 100")[1:3],
                         (["Content-Length=409600"], bytes(409600)))

    def test_any_other_goes_in_chunks(self):
        self.assertEqual(self.sent("POST / body abc trailer X-Sum=7")[1:],
                         (["Transfer-Encoding=chunked"], b"abc", [b"X-Sum: 7"]))
        self.assertEqual(len(self.sent("POST / pages 5000")[2]), 5000 * 4096)

    def test_a_body_that_is_not_whole_does_not_arrive(self):
        for words, error in [("header content-length=4 body abc", "HTTP-request-body-size 3"),
                             ("header content-length=2 body abc", "HTTP-request-body-size 3"),
                             ("header content-length=x", "HTTP-request-body-size"),
                             ("pages 100 then drop", "internal-error the body was dropped")]:
            self.assertIn(f"response {error}", self.fetch(f"POST / {words}")[-1])
        self.assertEqual(self.server.requests, [])

    def test_a_guest_cannot_split_a_request(self):
        for words, authority in [("'GET / HTTP/1.1\r\n' /", None), ("GET '/ HTTP/1.1'", None),
                                 ("GET '/\r\nA: b'", None), ("GET /", self.server.address + "\r\n"),
                                 ("GET /", self.server.address + "/")]:
            self.assertEqual(self.fetch(words, authority), ["not valid"])

    def test_some_requests_cannot_be_sent(self):
        port = self.server.port
        for authority in [f"a@127.0.0.1:{port}", f"127.1:{port}", f"%31%32%37.0.0.1:{port}"]:
            self.assertEqual(self.fetch("GET /", authority), ["response HTTP-request-URI-invalid"])
        self.assertEqual(self.fetch(f"GET http://127.0.0.1:{port}/"),
                         ["response HTTP-request-URI-invalid"])
        self.assertEqual(self.fetch("CONNECT /"), ["response HTTP-request-method-invalid"])
        self.assertEqual(self.fetch("GET /", scheme="gopher"), ["response HTTP-protocol-error"])
        self.assertEqual(self.server.connection_count, 0)

    def test_a_connection_is_used_again(self):
        self.assertEqual(self.fetch("GET / times 40"), FINE * 40)
        self.assertEqual(self.server.connection_count, 1)


class Responses(ClientTest):
    def test_headers_and_trailers(self):
        self.assertEqual(self.fetch("GET /chunks"),
                         ["status 200", "body 6 onetwo", "trailer x-sum=7", "trailer x-empty="])
        self.assertEqual(self.fetch("GET /hints"),
                         ["status 200", "header x-a=1", "header x-a=2", "header e=", "body 3 end"])

    def test_a_redirect_is_not_followed(self):
        self.assertEqual(self.fetch("GET /redirect")[:2], ["status 302", "header location=/other"])
        self.assertEqual(self.server.requests, [])

    def test_a_large_body_waits_for_a_slow_guest(self):
        self.assertEqual(self.fetch("GET /large nap 100")[-1], f"body {LARGE} ")
        self.assertEqual(self.fetch("GET /large-chunks nap 100")[1:],
                         ["body 3000000 ", "trailer a=1", "trailer b=2"])

    def test_a_body_that_is_cut_short_is_an_error(self):
        for path in ["/short", "/short-chunks"]:
            self.assertEqual(self.fetch(f"GET {path}")[-3:],
                             ["read HTTP-response-incomplete", "body 3 abc",
                              "trailers HTTP-response-incomplete"])

    def test_bad_responses(self):
        for path, error in [("/nothing", "HTTP-response-incomplete"),
                            ("/garbage", "HTTP-protocol-error"),
                            ("/control", "HTTP-protocol-error"),
                            ("/upgrade", "HTTP-upgrade-failed"),
                            ("/many-headers", "HTTP-response-header-section-size"),
                            ("/large-headers", "HTTP-response-header-section-size")]:
            self.assertEqual(self.fetch(f"GET {path}"), [f"response {error}"], path)

    def test_a_response_may_come_before_the_request_has_ended(self):
        self.assertEqual(self.fetch("POST /stall-early body a then hold")[-1], "body 2 no")

    def test_a_response_ends_while_the_request_is_open(self):
        for path, last_lines in [
                ("/stall-chunks", ["status 200", "body 10 ", "0", "", "abc"]),
                ("/stall-trailers", ["body 900000 ", "trailer a=1"]),
                ("/chunks", ["body 6 onetwo", "trailer x-sum=7", "trailer x-empty="]),
                ("/hints", ["body 3 end"]),
                ("/short", ["trailers HTTP-response-incomplete"]),
                ("/short-chunks", ["trailers HTTP-response-incomplete"]),
                ("/nothing", ["response HTTP-response-incomplete"]),
                ("/stall-bad-chunks", ["trailers connection-terminated"]),
                ("/stall-false-end between 20", ["trailers connection-read-timeout"])]:
            for header in ["", "header content-length=2"]:
                with self.subTest(path=path, header=header):
                    lines = self.fetch(f"POST {path} {header} body a then hold")
                    self.assertEqual(lines[-len(last_lines):], last_lines)

    def test_a_closed_port(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.assertEqual(self.fetch("GET /", f"127.0.0.1:{closed.getsockname()[1]}"),
                         ["response connection-refused"])

    def test_timeouts(self):
        self.assertEqual(self.fetch("GET /stall first 20"), ["response connection-read-timeout"])
        self.assertEqual(self.fetch("GET /stall-body between 20")[-1],
                         "trailers connection-read-timeout")
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        self.assertEqual(self.fetch("GET / connect 20", address, "https"),
                         ["response connection-timeout"])
        self.assertEqual(self.fetch("GET / connect 99999999 first 99999999 between 99999999"), FINE)

    def test_the_stores_timeout_ends_a_request(self):
        result = self.start("--timeout", "200ms", UNHURRIED, "--allow-network", "127.0.0.1",
                            http_guest("fetch_02"), "GET", "http", self.server.address, "/stall")
        self.assertRegex(result.communicate(timeout=PATIENCE_SECONDS)[1], b"time|interrupt")


class Policy(ClientTest):
    def test_only_what_a_rule_covers_is_reached(self):
        other = self.serve()
        for rules in [[], [other.address]]:
            self.assertEqual(self.fetch("GET /", rules=rules), ["response HTTP-request-denied"])
        local = f"localhost:{self.server.port}"
        self.assertEqual(self.fetch("GET /", local), ["response HTTP-request-denied"])
        self.assertEqual(self.server.connection_count, 0)
        self.assertEqual(self.fetch("GET /", rules=[self.server.address]), FINE)

    def test_the_environment_gives_no_proxy_and_no_password(self):
        proxy = self.serve()
        self.write(".netrc", "default login a password b\n")
        self.write(".curlrc", f"proxy = {proxy.address}\n")
        variables = {name: f"http://{proxy.address}" for name in ["http_proxy", "ALL_PROXY"]}
        variables |= {"no_proxy": "", "NO_PROXY": "", "HOME": str(self.folder)}
        self.assertEqual(self.fetch("GET /", variables=variables), FINE)
        self.assertEqual((proxy.connection_count, self.server.requests[0][1]), (0, []))

    def secure_server(self, name):
        self.execute(["openssl", "req", "-x509", "-newkey", "ec", "-nodes", "-keyout", "key",
                      "-pkeyopt", "ec_paramgen_curve:P-256", "-out", "certificate",
                      "-subj", "/CN=test", "-addext", f"subjectAltName={name}"])
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "certificate", self.folder / "key")
        return self.serve(context)

    def test_a_certificate_must_be_trusted_and_for_the_host(self):
        trust = {"SSL_CERT_FILE": "certificate"}
        refused = ["response TLS-certificate-error"]
        server = self.secure_server("IP:127.0.0.1")
        self.assertEqual(self.fetch("GET /", server.address, "https"), refused)
        self.assertEqual(server.requests, [])
        self.assertEqual(self.fetch("GET /", server.address, "https", variables=trust), FINE)
        lines = self.fetch("GET /large nap 50", server.address, "https", variables=trust)
        self.assertEqual(lines[-1], f"body {LARGE} ")
        missing = {"SSL_CERT_FILE": "none"}
        self.assertEqual(self.fetch("GET /", server.address, "https", variables=missing),
                         ["response configuration-error"])
        server = self.secure_server("DNS:other.test")
        self.assertEqual(self.fetch("GET /", server.address, "https", variables=trust), refused)

    def test_a_folder_of_certificates_may_be_trusted(self):
        server = self.secure_server("IP:127.0.0.1")
        trust = {"SSL_CERT_DIR": "trusted", "SSL_CERT_FILE": ""}
        (self.folder / "trusted").mkdir()
        self.assertEqual(self.fetch("GET /", server.address, "https", variables=trust),
                         ["response TLS-certificate-error"])
        (self.folder / "certificate").rename(self.folder / "trusted/certificate.pem")
        self.execute(["openssl", "rehash", "trusted"])
        self.assertEqual(self.fetch("GET /", server.address, "https", variables=trust), FINE)

    def test_libcurl_is_opened_only_for_a_request_and_may_be_missing(self):
        self.write("libcurl.so.4", "not a library")
        hidden = {"LD_LIBRARY_PATH": str(self.folder)}
        self.assertEqual(self.fetch("GET /", rules=[], variables=hidden),
                         ["response HTTP-request-denied"])
        self.assertIn("needs libcurl.so.4", self.fetch("GET /", variables=hidden)[0])


class Forwarding(ClientTest):
    """A handler of 0.3 that sends its request on, in a host whose resolver knows only here.test."""

    def play(self, script, host="127.0.0.1", rules=("127.0.0.1",)):
        allowed = [word for rule in rules for word in ["allow", rule]]
        return lines_of(self.execute([*exchange_host("exchange_03"), *allowed, "authority",
                                      f"{host}:{self.server.port}", *shlex.split(script)]).stdout)

    def test_a_name_is_checked_before_and_after_it_is_looked_up(self):
        script = "ask GET /on read-all finish"
        self.assertEqual(self.play(script, "here.test"),
                         ["end error-code 0 HTTP-request-denied", "finished"])
        self.assertEqual(self.play(script, "here.test", ["here.test"])[:2],
                         ["lookup here.test", "end error-code 0 destination-IP-prohibited"])
        self.assertEqual(self.play(script, "gone.test", ["*.test"]),
                         ["lookup gone.test", "end error-code 0 DNS-error", "finished"])
        self.assertEqual(self.server.connection_count, 0)
        self.assertEqual(self.play(script, "Here.test", ["here.test", "127.0.0.1"])[:3],
                         ["lookup here.test", "head 200 content-length=2", "end complete 2"])
        self.assertEqual(self.server.hosts, [f"here.test:{self.server.port}"])

    def test_both_bodies_move_at_once(self):
        self.assertEqual(self.play("begin POST /duplex field a 1 pieces 200 read-all finish"),
                         ["head 200", "end complete 20000000 a=1", "finished"])

    def test_a_client_that_goes_closes_the_connection(self):
        lines = self.play("ask GET /stall-body await-head abandon finish")
        self.assertEqual(lines[-2:], ["end abandoned 0 the client has gone", "finished"])
        self.assertTrue(self.server.has_lost_client.wait(PATIENCE_SECONDS))

    def test_a_store_may_be_restored_or_freed_in_the_middle(self):
        failed = ["end failed 0 the guest can no longer run", "finished"]
        lines = self.play("ask GET /large await-head restore ask GET /stall run")
        self.assertEqual(lines, [f"head 200 content-length={LARGE}", *failed, "--", *failed])

    def test_requests_count_against_the_memory_limit(self):
        self.assertIn("end error-code 0 internal-error", self.play("ask GET /stall " * 20 + "run"))

    def test_an_idle_connection_counts_against_the_memory_limit(self):
        before, after = (int(line.split()[-1])
                         for line in self.play("repeat 1 / memory repeat 1 /on memory"))
        self.assertGreaterEqual(after - before, 128 << 10)

    def test_memory_does_not_grow_with_requests(self):
        first, second = self.play("repeat 5 /on memory repeat 100 /on memory")
        self.assertEqual(first, second)


if __name__ == "__main__":
    unittest.main()
