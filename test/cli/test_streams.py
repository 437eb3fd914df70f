"""Streams that the guest shares with other processes: waiting for them, and closing them."""

import contextlib
import os
import resource
import select
import socket
import subprocess
import time
import tty
import unittest
from pathlib import Path

from harness import COMMAND, EMULATOR, PATIENCE_SECONDS, ProgramTest, guest

# A "keyboard" is a terminal the other way round: its master side is written.
KINDS = ["pipe", "named pipe", "socket", "terminal", "keyboard"]
PATTERN = (bytes(range(251)) * 5000)[:1 << 20]
PAGE_SIZE = resource.getpagesize()
SLACK = PAGE_SIZE - select.PIPE_BUF  # poll calls a pipe full once its last page is begun
TRAP_STATUS = 134
CLOSE_AND_GIVE_SEVEN = """
    (import "wasi_snapshot_preview1" "fd_close" (func $close (param i32) (result i32)))
    (func (export "seven") (result i32) (i32.add (call $close (i32.const 1)) (i32.const 7)))"""


class StreamTest(ProgramTest):
    def channel(self, kind):
        """Two descriptors. What is written to the second can be read from the first."""
        if kind == "pipe":
            ends = os.pipe()
        elif kind == "named pipe":
            os.mkfifo(path := self.folder / "pipe")
            ends = os.open(path, os.O_RDONLY | os.O_NONBLOCK), os.open(path, os.O_WRONLY)
            os.set_blocking(ends[0], True)
            path.unlink()
        elif kind == "socket":
            first, second = socket.socketpair()
            ends = first.detach(), second.detach()
        else:
            ends = os.openpty()
            tty.setraw(ends[1])
            ends = ends[::-1] if kind == "keyboard" else ends
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def read(self, descriptor, size):
        """Gives fewer bytes only at the end of the stream."""
        data = b""
        while len(data) < size:
            self.assertTrue(select.select([descriptor], [], [], PATIENCE_SECONDS)[0])
            if not (more := os.read(descriptor, size - len(data))):
                break
            data += more
        return data


class Waiting(StreamTest):
    def start_until_it_waits(self, mode, *options, **streams):
        process = self.start(*options, guest("waiting"), mode, **streams)
        assert process.stderr
        self.assertEqual(process.stderr.readline(), b"waiting\n")
        state = Path(f"/proc/{process.pid}/stat")
        while state.read_text().rpartition(") ")[2][0] not in "SZ":
            time.sleep(0.001)
        self.assertIsNone(process.poll())
        return process

    def finish(self, process):
        self.assertEqual((process.wait(PATIENCE_SECONDS), process.stderr.read()), (0, b""))

    def test_read_waits_once_the_flag_is_cleared(self):
        for kind in KINDS:
            with self.subTest(kind):
                reader, writer = self.channel(kind)
                os.set_blocking(reader, False)
                process = self.start_until_it_waits("wait_to_read", stdin=reader)
                self.assertFalse(os.get_blocking(reader))
                os.write(writer, b"ab")
                self.finish(process)

    def test_write_takes_all_once_the_flag_is_cleared(self):
        for kind in KINDS:
            with self.subTest(kind):
                reader, writer = self.channel(kind)
                os.set_blocking(writer, False)
                process = self.start_until_it_waits("wait_to_write", stdout=writer)
                self.assertFalse(os.get_blocking(writer))
                self.assertTrue(self.read(reader, len(PATTERN)) == PATTERN)
                self.finish(process)

    def test_receive_waits_for_all(self):
        reader, writer = self.channel("socket")
        os.set_blocking(reader, False)
        os.write(writer, b"pi")
        process = self.start_until_it_waits("wait_for_all", stdin=reader)
        os.write(writer, b"ng")
        self.finish(process)

    def test_accept_waits(self):
        address = str(self.folder / "socket")
        with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as client:
            listener.bind(address)
            listener.listen()
            listener.setblocking(False)
            process = self.start_until_it_waits("wait_to_accept", stdin=listener)
            client.connect(address)
            self.finish(process)

    def test_timeout_ends_the_wait(self):
        for mode, stream, end in [("wait_to_read", "stdin", 0), ("wait_to_write", "stdout", 1)]:
            descriptor = self.channel("pipe")[end]
            os.set_blocking(descriptor, False)
            result = self.wasmunch("--timeout=200ms", guest("waiting"), mode, status=TRAP_STATUS,
                                   **{stream: descriptor})
            self.assertIn("timeout", result.stderr)

    def test_read_does_not_wait_once_the_flag_is_set(self):
        for kind in KINDS:
            with self.subTest(kind):
                reader = self.channel(kind)[0]
                self.output(guest("waiting"), "read_nothing", stdin=reader)
                self.assertTrue(os.get_blocking(reader))

    def room_in(self, kind):
        """What one non-blocking write of a native program takes."""
        writer = self.channel(kind)[1]
        os.set_blocking(writer, False)
        return os.write(writer, PATTERN)

    def taken_by(self, writer):
        return int(self.wasmunch(guest("waiting"), "write_what_fits", stdout=writer).stderr)

    def test_write_takes_what_fits_once_the_flag_is_set(self):
        for kind in KINDS:
            with self.subTest(kind):
                reader, writer = self.channel(kind)
                taken = self.taken_by(writer)
                self.assertTrue(os.get_blocking(writer))
                self.assertTrue(self.read(reader, taken) == PATTERN[:taken])
                if kind in ["terminal", "keyboard"]:
                    # The kernel passes bytes on meanwhile, so the room varies.
                    self.assertGreater(taken, select.PIPE_BUF)
                else:
                    self.assertAlmostEqual(taken, self.room_in(kind), delta=SLACK)

    def test_write_to_a_pipe_that_is_partly_full(self):
        for kind in ["pipe", "named pipe"]:
            writer = self.channel(kind)[1]
            os.write(writer, bytes(3 * PAGE_SIZE))
            taken = self.taken_by(writer)
            self.assertAlmostEqual(taken, self.room_in(kind) - 3 * PAGE_SIZE, delta=SLACK)


class Closing(StreamTest):
    def run_past_the_end(self, command, **options):
        """Sees the end of standard output while the guest waits. Gives the report of its trap."""
        options.setdefault("stderr", subprocess.PIPE)
        with contextlib.ExitStack() as stack:
            process = stack.enter_context(subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))
            stack.callback(process.kill)
            assert process.stdout
            self.assertEqual(self.read(process.stdout.fileno(), 1), b"")
            report = process.communicate(b"x", PATIENCE_SECONDS)[1]
        self.assertEqual(process.returncode, TRAP_STATUS, report)
        self.assertEqual((self.folder / "log").read_bytes(), b"")
        return report

    def command(self, mode):
        return [*COMMAND, "--dir=.", guest("closing"), mode]

    def test_reader_sees_the_end(self):
        for mode in ["close_output", "renumber_over_output", "close_moved_output",
                     "close_output_at_the_limit"]:
            with self.subTest(mode):
                report = self.run_past_the_end(
                    self.command(mode),
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
                self.assertIn(b"unreachable", report)

    def test_reader_of_both_outputs_sees_the_end(self):
        self.run_past_the_end(self.command("close_both_outputs"), stderr=subprocess.STDOUT)

    def test_trap_is_still_reported_to_a_file_or_a_terminal(self):
        with open(self.folder / "errors", "wb") as file:
            self.run_past_the_end(self.command("close_both_outputs"), stderr=file)
        self.assertIn("unreachable", (self.folder / "errors").read_text())
        screen, terminal = self.channel("terminal")
        self.run_past_the_end(self.command("close_both_outputs"), stderr=terminal)
        self.assertEqual(self.read(screen, 9), b"wasmunch:")

    def test_program_that_runs_alone(self):
        self.output("compile", "--executable", "--dir=.", guest("closing"), "-o", "tool")
        self.assertIn(b"unreachable", self.run_past_the_end([*EMULATOR, "./tool", "close_output"]))

    def test_results_are_still_printed(self):
        name = self.write("a.wat", CLOSE_AND_GIVE_SEVEN)
        self.assertEqual(self.output("--invoke=seven", name), "7\n")


if __name__ == "__main__":
    unittest.main()
