"""A build that has no libcurl says so to a guest that sends a request."""

import socket
import unittest

from harness import ProgramTest
from http_guests import http_guest, lines_of


class WithoutCurl(ProgramTest):
    def test_a_request_fails_and_says_why(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        words = [http_guest("fetch_02"), "GET", "http", address, "/"]
        self.assertEqual(lines_of(self.output(*words)), ["response HTTP-request-denied"])
        self.assertIn("needs libcurl", self.output("--allow-network", address, *words))


if __name__ == "__main__":
    unittest.main()
