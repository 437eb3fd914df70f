"""`perf report` names the guest's functions. Skipped where the kernel does not let perf record."""

import subprocess
import sys
import unittest
from pathlib import Path

from debugging import DebugTest
from harness import COMMAND

SKIPPED = 77
RECORD = ["perf", "record", "--quiet", "--no-buildid", "--no-buildid-cache", "-e", "cpu-clock:u"]
MODULE = """(module
  (func $churn (export "run") (param $left i32) (result i32) (local $state i32)
    (loop $again
      (local.set $state (i32.rotl (i32.mul (i32.add (local.get $state) (local.get $left))
                                           (i32.const 12345)) (i32.const 5)))
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (local.get $state)))"""

COMPONENT = f"""(component {MODULE.replace("(module", "(core module")}
  (core instance (instantiate 0))
  (func (export "run") (param "n" u32) (result u32) (canon lift (core func 0 "run"))))"""

# The last call comes after an exception has landed in its caller.
CALLERS = MODULE.replace('(export "run")', "")[:-1] + """
  (tag $tag)
  (func $throw (throw $tag))
  (func $middle (param i32) (result i32)
    (block $caught (try_table (catch_all $caught) (call $throw)))
    (i32.add (call $churn (local.get 0)) (i32.const 1)))
  (func $outer (export "run") (param i32) (result i32)
    (i32.add (call $middle (local.get 0)) (i32.const 1))))"""


class Perf(DebugTest):
    def record(self, kind, *options, module=MODULE, settings=()):
        self.execute([*RECORD, "-o", "perf.data", *options, *COMMAND, "--profile", kind, *settings,
                      "--invoke", "run", self.write("churn.wat", module), "100000000"])
        if kind == "perfmap":
            process = self.perf("script", "--fields", "pid").split()[0]
            self.addCleanup(Path(f"/tmp/perf-{process}.map").unlink)

    def perf(self, *words):
        return self.execute(["perf", "--buildid-dir", str(self.folder), *words]).stdout

    def assert_names_guest(self, data):
        report = self.perf("report", "--stdio", "--quiet", "--sort", "symbol", "-i", data)
        self.assertRegex(report, r"\A\s*\d\d+\.\d+% +\[\.\] churn\b")

    def test_perfmap(self):
        self.record("perfmap")
        self.assert_names_guest("perf.data")

    def test_a_component(self):
        self.execute([*RECORD, "-o", "perf.data", "-k", "mono", *COMMAND, "--profile", "jitdump",
                      "--invoke", "run(100000000)", self.write("churn.wat", COMPONENT)])
        self.perf("inject", "--jit", "-i", "perf.data", "-o", "injected.data")
        self.assert_names_guest("injected.data")

    def test_callers(self):
        for setting in ["--disable=inlining", "--plain"]:
            self.record("perfmap", "-g", module=CALLERS, settings=[setting])
            samples = self.perf("script", "--fields", "ip,sym").split("\n\n")
            self.assertIn(("churn", "middle", "outer"),
                          {tuple(sample.split()[1:6:2]) for sample in samples})

    def test_jitdump(self):
        self.record("jitdump", "-k", "mono")
        self.perf("inject", "--jit", "-i", "perf.data", "-o", "injected.data")
        self.assert_names_guest("injected.data")


if __name__ == "__main__":
    trial = subprocess.run([*RECORD, "-o", "-", "true"], stdout=subprocess.DEVNULL)
    if trial.returncode != 0:
        print("skipped: perf cannot record here")
        sys.exit(SKIPPED)
    unittest.main()
