"""What surrounds a program: its name, variables, folders by any spelling, /dev and sockets."""

import os
import re
import socket
import unittest
from pathlib import Path

from harness import COMMAND, EMULATOR, PATIENCE_SECONDS, ProgramTest, guest

WORLD = guest("world")


class Strings(ProgramTest):
    def test_own_name(self):
        self.assertEqual(self.output(WORLD, "print_name"), "world.wasm\n")
        self.assertEqual(self.output("--argv0", "/bin/ls", WORLD, "print_name"), "/bin/ls\n")

    def test_inherited_variables(self):
        environment = {**os.environ, "KEPT": "a=b", "REPLACED": "old"}
        lines = self.output("--env=REPLACED=new", "-Sinherit-env", WORLD, "print_variables",
                            env=environment).splitlines()
        self.assertEqual([line for line in lines if line.startswith(("KEPT=", "REPLACED="))],
                         ["KEPT=a=b", "REPLACED=new"])
        self.assertEqual(self.output("-Sinherit-env=n", WORLD, "print_variables"), "")

    def test_streams_that_are_withheld(self):
        self.assertEqual(self.output("-Sinherit-stdout=n", WORLD, "print_name"), "")
        self.assertEqual(self.output("-Sinherit-stdin=n", "--dir=/dev", WORLD, "read_each",
                                     "/dev/stdin", input="in"), "empty\n")


class Spellings(ProgramTest):
    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        for name in ["sub/f", "sub/inner/f", "subway/f", "secret"]:
            self.write(name, name)

    def read(self, options, *paths, **settings):
        return self.output(*options, WORLD, "read_each", *paths, **settings).split()

    def test_each_spelling_of_a_folder_finds_each_of_a_path(self):
        paths = ["sub/f", "./sub/f", "sub//f", "././sub/./f", "/sub/f", "./sub/inner/../f",
                 f"{self.folder}/sub/f", f"{self.folder}//./sub/f"]
        outside = ["secret", "./subway/f", "./subf", "./sub/../secret", "sub/../secret",
                   f"{self.folder}/secret", f"{self.folder}/sub/../secret", "./su"]
        for name in ["sub", "./sub", "sub/", "./sub/", "sub//", "sub/.", "subway/../sub",
                     f"{self.folder}/sub", f"{self.folder}/./sub/"]:
            with self.subTest(name):
                self.assertEqual(self.read(["--dir", name], *paths, *outside),
                                 ["sub/f"] * len(paths) + ["-"] * len(outside))

    def test_working_folder_and_its_neighbor(self):
        inside = self.folder / "sub"
        self.assertEqual(self.read(["--dir", str(inside), "--dir", "../subway"], "f", "./inner/f",
                                   "../subway/f", "./../subway/f", "../secret", cwd=inside),
                         ["sub/f", "sub/inner/f", "subway/f", "subway/f", "-"])

    def test_another_name_hides_the_hosts(self):
        self.assertEqual(self.read(["--dir=sub::data/"], "./data/f", "sub/f",
                                   f"{self.folder}/sub/f"), ["sub/f", "-", "-"])

    def test_longest_name_decides_what_can_be_written(self):
        self.wasmunch("--dir=sub", "--read-only-dir=sub/inner", WORLD, "write_each", "./sub/f",
                      "./sub/inner/f", "./secret", status=2)
        self.assertEqual([(self.folder / name).read_text() for name in ["sub/f", "sub/inner/f"]],
                         ["written\n", "sub/inner/f"])

    def test_root_is_added_only_where_it_helps(self):
        for options, names in [("--dir=sub", "sub /"), ("--dir=sub --dir=.", "sub ."),
                               ("--dir=sub::/data", "/data"), ("--dir=/dev", "/dev"), ("", "")]:
            self.assertEqual(self.output(*options.split(), WORLD, "print_folders").split(),
                             names.split())

    def test_go_gets_the_working_folder_as_its_root(self):
        self.write("go.wasm", Path(WORLD).read_bytes() + b"\0\x0b\x0ago:buildid")
        # Not where it would take the paths of another folder.
        for other, names in [("sub", "/ sub"), ("sub::/data", "/ /data"), ("sub::/", ". /"),
                             ("subway::sub", ". sub")]:
            self.assertEqual(
                self.output("--dir=.", "--dir", other, "go.wasm", "print_folders").split(),
                names.split())

    def test_working_folder_by_a_path_that_the_guest_is_told(self):
        inside = self.folder / "sub"
        self.assertEqual(self.read(["--dir=."], f"{inside}/f", "inner/f", f"{inside}/../secret",
                                   f"{self.folder}/secret", cwd=inside),
                         ["sub/f", "sub/inner/f", "-", "-"])
        self.wasmunch("--read-only-dir=.", "--dir=inner", WORLD, "write_each", f"{inside}/f",
                      f"{inside}/inner/f", cwd=inside, status=1)
        self.assertEqual([(inside / name).read_text() for name in ["f", "inner/f"]],
                         ["sub/f", "written\n"])

    def test_working_folder_is_given_again_only_if_the_guest_is_told_of_it(self):
        here = str(self.folder)
        for options, argument, names in [
                (["--dir=."], f"-I{here}", [".", here]),
                (["--dir=.", f"--env=HOME={here}"], "f", [".", here]),
                (["--dir=."], f"{here}s/f", ["."]),
                (["--dir=."], f"copy{here}/f", ["."]),
                (["--dir=.::/"], here, ["/"]),
                (["--dir=.", f"--dir=sub::{self.folder.parent}"], here,
                 [".", str(self.folder.parent)])]:
            self.assertEqual(self.output(*options, WORLD, "print_folders", argument).split(), names)

    def test_path_inside_the_working_folder_keeps_its_meaning(self):
        self.write(f".{self.folder}/secret", "copy")
        self.assertEqual(self.read(["--dir=."], f"{self.folder}/secret"), ["copy"])

    def test_working_folder_by_way_of_a_link(self):
        link = self.folder / "link"
        link.symlink_to("sub")
        for option in ["--dir=.", "--dir=inner"]:
            self.assertEqual(self.read([option], f"{link}/inner/f", cwd=link,
                                       env={**os.environ, "PWD": str(link)}), ["sub/inner/f"])


class Devices(ProgramTest):
    def test_null_and_streams(self):
        # qemu gives a program another root.
        for option in ["--dir=/dev", "--read-only-dir=/dev", *([] if EMULATOR else ["--dir=/"])]:
            with self.subTest(option):
                for path in ["/dev/stdin", "/dev/fd/0"]:
                    self.assertEqual(self.output(option, WORLD, "read_each", path, "/dev/null",
                                                 input="in"), "in\nempty\n")
                result = self.wasmunch(option, WORLD, "write_each", "/dev/null", "/dev/stdout",
                                       "/dev/stderr", "/dev/fd/1")
                self.assertEqual((result.stdout, result.stderr), ("written\n" * 2, "written\n"))

    def test_other_devices_stay_read_only(self):
        self.wasmunch("--read-only-dir=/dev", WORLD, "write_each", "/dev/zero", status=1)

    def test_not_without_the_folder(self):
        self.wasmunch("--dir=.", WORLD, "write_each", "/dev/null", "/dev/stdout", status=2)

    def test_path_gives_no_more_than_the_stream(self):
        folder = os.open(self.folder, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        with open(self.folder / self.write("log", "earlier"), "a") as log:
            self.output("--dir=/dev", WORLD, "use_streams_by_path", stdin=folder, stdout=log)
        self.assertEqual((self.folder / "log").read_text(), "earlierx")


class Sockets(ProgramTest):
    def greeting(self, process, port):
        with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as client:
            text = client.recv(100, socket.MSG_WAITALL)
        self.assertEqual((process.communicate()[1], process.returncode), (b"", 0))
        return text

    def test_listening_socket_follows_the_folders(self):
        self.write("sub/f", "")
        for options, number, expected in [
                ("--listen 127.0.0.1:0", "3", b"blocking"),
                ("--listen 127.0.0.1:0 --dir sub", "4", b"blocking"),
                ("-S tcplisten=127.0.0.1:0", "3", b"nonblocking")]:
            process = self.start(*options.split(), WORLD, "greet", number)
            assert process.stderr
            line = process.stderr.readline()
            port = re.fullmatch(rb"wasmunch: listening on 127.0.0.1:(\d+)\n", line)
            assert port, line
            self.assertEqual(self.greeting(process, int(port[1])), expected)

    def test_port_that_is_taken(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            self.refused(["--listen", address, WORLD, "print_name"], 1, address, "in use")

    def test_socket_from_the_service_manager(self):
        with socket.create_server(("127.0.0.1", 0)) as listener, \
                socket.create_connection(listener.getsockname(), PATIENCE_SECONDS) as client:
            script = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
            self.execute(["sh", "-c", script, "sh", *COMMAND, "-Slistenfd", WORLD, "greet", "3"],
                         stdin=listener)
            self.assertEqual(client.recv(100, socket.MSG_WAITALL), b"blocking")


if __name__ == "__main__":
    unittest.main()
