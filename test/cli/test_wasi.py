"""WASI, seen from the C programs in guests/, which hold most of the checks."""

import os
import random
import resource
import signal
import socket
import unittest

from harness import PATIENCE_SECONDS, ProgramTest, guest


def snapshot(*folders):
    """Any change to a file, its links or its times shows in its change time."""
    paths = [path for folder in folders for path in [folder, *folder.rglob("*")]]
    return {path: path.lstat().st_ctime_ns for path in paths}


def with_few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))


class Folders(ProgramTest):
    def test_files(self):
        self.output("--dir", ".", guest("files"), preexec_fn=with_few_descriptors)
        self.assertEqual((self.folder / "file").read_text(), "Jello!")

    def test_rights(self):
        self.output("--dir", ".", "--read-only-dir", ".::/shelf", guest("rights"),
                    preexec_fn=with_few_descriptors)

    def test_positions_in_a_folder_that_changes(self):
        for count in [10, 500, 20000]:
            original = self.folder / self.write("original", "")
            (folder := self.folder / str(count)).mkdir()
            for index in range(count):
                os.link(original, folder / f"job-{index}")
            self.output("--dir", f"{folder}::.", guest("listing"), str(count))

    def test_wasi_unstable(self):
        self.output("--dir", ".::/data", guest("unstable"))

    def test_pointers_out_of_bounds(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.output("--dir", ".", "--env", "A=1", guest("pointers"), stdin=theirs)

    def test_no_way_out(self):
        for name in ["outside/secret", "box/file", "shelf/book", "shelf/row/book"]:
            self.write(name, name)
        for name in ["outside/empty", "box/inner"]:
            (self.folder / name).mkdir()
        outside = self.folder / "outside"
        for name, target in {
            "up": "..", "relative": "../outside", "absolute": str(outside), "chain": "relative",
            "inner/back": "..", "to-secret": "../outside/secret", "to-new": "../outside/new",
            "to-empty": "../outside/empty",
        }.items():
            (self.folder / "box" / name).symlink_to(target)
        before = snapshot(outside, self.folder / "shelf")
        as_input = os.open(outside, os.O_RDONLY)
        self.addCleanup(os.close, as_input)
        self.output("--dir", "box", "--read-only-dir", "shelf", guest("sandbox"), stdin=as_input)
        self.assertEqual(snapshot(outside, self.folder / "shelf"), before)
        self.assertEqual(sorted(os.listdir(self.folder)), ["box", "outside", "shelf"])

    def test_no_way_out_while_the_tree_changes(self):
        self.write("outside/secret", "secret")
        self.write("box/folder/secret", "")
        box = self.folder / "box"
        (box / "link").symlink_to("../outside")
        process = self.start("--dir", "box", f"--timeout={PATIENCE_SECONDS}", guest("race"))
        while process.poll() is None:
            for name in ["folder", "link"]:
                (box / name).rename(box / "swapped")
                os.sched_yield()
                (box / "swapped").rename(box / name)
        self.assertEqual((process.communicate()[1], process.returncode), (b"", 0))


class Streams(ProgramTest):
    def test_large_binary_input_passes_through_pipes(self):
        data = random.Random(1).randbytes(3_000_000)
        process = self.start(guest("streams"), "copy_input")
        self.assertEqual(process.communicate(data), (data, b""))

    def test_short_read_does_not_wait_for_more(self):
        process = self.start(guest("streams"), "copy_input", bufsize=0)
        assert process.stdin and process.stdout
        for line in [b"one\n", b"two\n"]:
            process.stdin.write(line)
            self.assertEqual(process.stdout.readline(), line)

    def test_short_write(self):
        self.assertEqual(self.output(guest("streams"), "write_many_buffers"), "x" * 1024)

    def test_reader_that_leaves_ends_the_guest(self):
        process = self.start(guest("streams"), "write_forever")
        assert process.stdout
        process.stdout.read(10)
        process.stdout.close()
        self.assertEqual(process.wait(PATIENCE_SECONDS), -signal.SIGPIPE)

    def test_closed_streams(self):
        self.output("--dir", ".", guest("streams"), "use_closed_streams",
                    preexec_fn=lambda: os.closerange(0, 2))
        self.assertEqual((self.folder / "file").read_text(), "")

    def test_file_to_append_to_cannot_be_truncated(self):
        with open(self.folder / self.write("log", "earlier"), "a") as log:
            self.output(guest("streams"), "try_to_truncate", stdout=log)
        self.assertEqual((self.folder / "log").read_text(), "earlierx")

    def test_full_device(self):
        with open("/dev/full", "w") as full:
            self.output(guest("streams"), "write_to_full_device", stdout=full)

    def test_only_a_terminal_is_a_terminal(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        result = self.wasmunch(guest("streams"), "name_terminals", stdout=theirs)
        self.assertEqual(result.stderr, "010")

    def test_nonblocking_use_leaves_the_hosts_flags_alone(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        process = self.start(guest("streams"), "use_without_blocking", stdin=reader)
        assert process.stderr
        self.assertEqual(process.stderr.readline(), b"ready\n")
        self.assertTrue(os.get_blocking(reader))
        os.write(writer, b"abc")
        os.close(writer)
        self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))

    def test_listening_socket(self):
        address = str(self.folder / "socket")
        with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as client:
            listener.bind(address)
            listener.listen()
            process = self.start(guest("streams"), "serve", stdin=listener)
            client.settimeout(PATIENCE_SECONDS)
            client.connect(address)
            client.sendall(b"ping")
            self.assertEqual([client.recv(4, socket.MSG_WAITALL), client.recv(1)], [b"ping", b""])
        self.assertEqual((process.communicate()[1], process.returncode), (b"", 0))

    def test_timeout_wakes_a_blocked_call(self):
        os.mkfifo(self.folder / "pipe")
        for mode in ["copy_input", "write_forever", "sleep_forever", "open_pipe"]:
            with self.subTest(mode):
                process = self.start("--timeout=200ms", "--dir=.", guest("streams"), mode)
                assert process.stderr
                self.assertEqual(process.wait(PATIENCE_SECONDS), 134)
                self.assertIn(b"timeout", process.stderr.read())


if __name__ == "__main__":
    unittest.main()
