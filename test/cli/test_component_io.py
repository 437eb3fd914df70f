"""io, cli, clocks and random of WASI 0.2 and 0.3. The guests hold most of the checks."""

import os
import pty
import random
import signal
import socket
import threading
import unittest

from components import WASI_02, WASI_03, adapted, command_world, from_c
from harness import PATIENCE_SECONDS, UNHURRIED, ProgramTest, guest

IO = from_c("io", command_world(WASI_02))
PUMPS = from_c("pumps", command_world(WASI_03))
COPIERS = [(IO, "copy_blocking"), (IO, "copy_polling"), (IO, "copy_splicing"),
           (PUMPS, "copy"), (PUMPS, "join"), (adapted(guest("streams")), "copy_input")]
SLEEPERS = [(IO, "endless_sleep"), (PUMPS, "endless_sleep")]
DATA = random.Random(1).randbytes(3_000_001)
SMALL_MEMORY = ["--max-memory", "2M"]
TRAP = 134


def socket_pair():
    return [end.detach() for end in socket.socketpair()]


class Surroundings(ProgramTest):
    def test_arguments_and_variables(self):
        output = self.output("--env", "A=b=c", "--env", "E=", IO, "environment", "", "é")
        self.assertEqual(output.encode("latin-1").decode(), "|é|A|b=c|E||")

    def test_text_that_is_not_utf8(self):
        bad = os.fsdecode(b"\xff")
        self.refused([IO, "environment", bad], 1, "argument 2 is not UTF-8")
        message = self.refused(["--env", f"KEY=secret{bad}", IO, "environment"], 1,
                               "the variable KEY is not UTF-8")
        self.assertNotIn("secret", message)

    def test_exit(self):
        for mode, status in [("exit_well", 0), ("exit_badly", 1), ("exit_with_42", 42)]:
            self.assertEqual(self.wasmunch(IO, mode, status=status).stderr, "")

    def test_terminals(self):
        self.assertEqual(self.output(IO, "terminals"), "none none")
        for descriptor in (ends := pty.openpty()):
            self.addCleanup(os.close, descriptor)
        self.assertEqual(self.output(IO, "terminals", stdin=ends[1]), "terminal none")

    def test_clocks_and_random_bytes(self):
        for component in [IO, PUMPS]:
            self.output(component, "clocks")
            self.output(component, "random_bytes")


class Streams(ProgramTest):
    def finish(self, process, input=None):
        output, errors = process.communicate(input, timeout=PATIENCE_SECONDS)
        self.assertEqual((process.returncode, errors), (0, b""))
        return output

    def test_pipes_in_constant_memory(self):
        for copier in COPIERS:
            output = self.finish(self.start(*SMALL_MEMORY, *copier), DATA)
            self.assertTrue(output == DATA, copier[1])

    def test_files(self):
        source = self.folder / self.write("source", DATA)
        for copier in COPIERS:
            with open(source) as input, open(self.folder / "copy", "w") as output:
                self.wasmunch(*copier, stdin=input, stdout=output)
            self.assertTrue((self.folder / "copy").read_bytes() == DATA, copier[1])

    def test_a_socket(self):
        def send(ours):
            ours.sendall(DATA)
            ours.shutdown(socket.SHUT_WR)

        for copier in COPIERS:
            ours, theirs = socket.socketpair()
            with ours, ours.makefile("rb") as received:
                with theirs:
                    process = self.start(*copier, stdin=theirs, stdout=theirs)
                (sender := threading.Thread(target=send, args=[ours])).start()
                self.assertTrue(received.read() == DATA, copier[1])
                sender.join()
                self.finish(process)

    def test_only_what_the_guest_asks_for_is_read(self):
        for program, rest in [((IO, "await_input"), b"fgh"), ((PUMPS, "read_three"), b"defgh")]:
            reader, writer = os.pipe()
            with open(reader, "rb") as input:
                process = self.start(*program, stdin=input)
                with open(writer, "wb") as source:
                    assert process.stdout
                    self.assertEqual(process.stdout.readline(), b"waiting\n")
                    source.write(b"abcdefgh")
                self.finish(process)
                self.assertEqual(input.read(), rest)

    def fill(self, mode, ends):
        """Also gives the output, and how many zeros the guest has written to it."""
        output = self.enterContext(open(ends[0], "rb"))
        process = self.start(IO, mode, stdout=ends[1])
        os.close(ends[1])
        assert process.stderr
        return process, output, int(process.stderr.readline())

    def test_what_was_written_needs_no_more_of_the_process(self):
        for make_ends in [os.pipe, socket_pair]:
            for mode, status in [("trap_when_full", TRAP), ("exit_when_full", 42),
                                 ("sleep_when_full", -signal.SIGKILL)]:
                process, output, size = self.fill(mode, make_ends())
                if status < 0:
                    process.kill()
                self.assertEqual((process.wait(PATIENCE_SECONDS), len(output.read())),
                                 (status, size))

    def test_a_last_message_reaches_a_slow_reader(self):
        process, output, size = self.fill("panic_when_full", os.pipe())
        self.assertTrue(output.read() == bytes(size) + b"panic")
        self.assertEqual(process.wait(), TRAP)

    def test_standard_output_is_permitted_a_long_line(self):
        for make_ends in [pty.openpty, os.pipe, socket_pair]:
            reader, writer = (self.enterContext(open(end, "rb")) for end in make_ends())
            self.start(IO, "write_long_lines", stdout=writer)
            self.assertEqual({reader.readline().count(0) for _ in range(100)}, {50000})

    def test_backpressure(self):
        process = self.start(PUMPS, "fill_output")
        assert process.stderr
        size = process.stderr.readline().count(b".") * 4096
        self.assertEqual(self.finish(process), bytes(size) + b"end")

    def test_zeroes(self):
        self.assertEqual(self.output(IO, "zeroes"), "\0" * 300001)

    def test_failures(self):
        with open("/dev/full", "w") as full, open(self.folder / "file", "w") as unreadable:
            result = self.wasmunch(IO, "fail_to_write", stdout=full)
            self.assertEqual(result.stderr, "No space left on device")
            self.wasmunch(PUMPS, "fail", stdin=unreadable, stdout=full)

    def test_a_broken_pipe_ends_it_as_a_native_program(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for copier in COPIERS:
            self.wasmunch(*copier, input="x", stdout=writer, status=-signal.SIGPIPE)


class Limits(ProgramTest):
    def test_writes_need_a_permit(self):
        self.refused([IO, "write_past_permit"], TRAP, "check-write permits 65536")
        process = self.start(IO, "write_without_permit")
        assert process.stderr
        self.assertIn(b"check-write permits 0", process.stderr.read())

    def test_lists_of_pollables(self):
        self.refused([IO, "poll_nothing"], TRAP, "at least one pollable")
        self.output(IO, "poll_many")

    def test_memory(self):
        for mode in ["poll_many", "endless_timers", "many_random_bytes"]:
            self.refused(["--max-memory", "8M", IO, mode], TRAP, "memory limit")
        self.refused([IO, "all_random_bytes"], TRAP, "at most 67108864 random bytes")

    def test_fuel_and_time(self):
        endless = [(IO, "endless_zeroes"), (IO, "copy_splicing"), (PUMPS, "join")]
        with open("/dev/zero") as input, open(os.devnull, "w") as output:
            for program in [*endless, (IO, "many_random_bytes")]:
                self.refused(["--fuel", "100000", *program], TRAP, "fuel", stdin=input,
                             stdout=output)
            for program in endless:
                self.refused(["--timeout", "50ms", UNHURRIED, *program], TRAP, "timeout",
                             stdin=input, stdout=output)

    def test_waits_end_at_the_timeout(self):
        for descriptor in (ends := os.pipe()):
            self.addCleanup(os.close, descriptor)
        for program in COPIERS + SLEEPERS:
            for options in [["--timeout", "50ms"], ["--timeout", "50ms", "--no-signals"]]:
                self.refused([*options, UNHURRIED, *program], TRAP, "timeout", stdin=ends[0])


if __name__ == "__main__":
    unittest.main()
