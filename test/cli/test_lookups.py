"""A path gives the same answers whether or not the kernel has openat2. strace takes it away."""

import itertools
import unittest

from harness import COMMAND, ProgramTest, guest

NAMES = ["a", "file", "missing", ".", "..", "", "down", "up", "to-file", "loop", "absolute"]
DEEP = 515  # more folders than a path may pass


class Lookups(ProgramTest):
    def look_up(self, paths, *injection):
        strace = ["strace", "-f", "--seccomp-bpf", "-o", "trace", "-e", "trace=openat2", *injection]
        result = self.execute([*strace, *COMMAND, "--dir=box", guest("world"), "look_up_each"],
                              input="".join(f"{path}\n" for path in paths))
        return result.stdout.splitlines(), (self.folder / "trace").read_text()

    def test_same_answers_without_openat2(self):
        self.write("file", "outside")
        for depth in range(4):
            folder = (self.folder / self.write("box/" + "a/" * depth + "file", "")).parent
            for name, target in {"down": "a", "up": "..", "to-file": "file", "loop": "loop",
                                 "absolute": str(self.folder)}.items():
                (folder / name).symlink_to(target)
        self.execute(["mkdir", "-p", "box/" + "d/" * DEEP + "last"])
        self.addCleanup(self.execute, ["rm", "-r", "box/d"])
        paths = ["/".join(names) for count in [1, 2, 3]
                 for names in itertools.product(NAMES, repeat=count)]
        paths += ["d/" * depth + "d" for depth in range(DEEP - 8, DEEP)]
        paths += ["a/" + "x" * 256, "x" * 256 + "/a", "a/../a/a/../../file", "a/a/../../../file"]

        answers, trace = self.look_up(paths)
        self.assertEqual(len(answers), len(paths))
        self.assertIn("RESOLVE_BENEATH", trace)
        self.assertNotIn(f":{(self.folder / 'file').stat().st_ino} ", "".join(answers))
        walked, trace = self.look_up(paths, "-e", "inject=openat2:error=ENOSYS")
        self.assertEqual(trace.count("openat2("), 1)
        self.assertEqual([pair for pair in zip(answers, walked) if pair[0] != pair[1]], [])

        # So a filter of system calls answers, and the kernel if a folder is renamed meanwhile.
        for error in ["EPERM", "EAGAIN"]:
            self.assertEqual(self.look_up(paths[:200], "-e", f"inject=openat2:error={error}")[0],
                             answers[:200])


if __name__ == "__main__":
    unittest.main()
