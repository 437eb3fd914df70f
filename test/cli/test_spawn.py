"""wasi-threads. MODE may hold an option for every run."""

import os
import signal
import unittest

from harness import EMULATOR, PATIENCE_SECONDS, ProgramTest
from spawning import ADDING, guest, join, repeat, start

MODE = os.environ.get("MODE", "").split()
TRAPPED = 134
# The ways to be busy for ever. Standard input is a pipe that stays open.
OCCUPATIONS = ["(call $spin)", "(call $wait)", "(drop (call $get (i32.const 0)))",
               "(call $sleep (i64.const 1_000_000_000_000))"]
BUSY = "(call $signal)" + "".join(
    f"(if (i32.eq (local.get $argument) (i32.const {index})) (then {occupation}))"
    for index, occupation in enumerate(OCCUPATIONS))
ALL_BUSY = start(len(OCCUPATIONS)) + join(len(OCCUPATIONS)) + "(call $pause)"
WORK = repeat(100_000, "")  # about 800,000 units of fuel


class SpawnTest(ProgramTest):
    def run_guest(self, source, *options, status=0):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        return self.wasmunch(*MODE, *options, self.write("a.wat", source), status=status,
                             stdin=reading)

    def trap_of(self, source, *options):
        return self.run_guest(source, *options, status=TRAPPED).stderr


class Running(SpawnTest):
    def test_each_kind_of_code(self):
        for option in ["--eager", "--lazy", "--bounds=explicit", "--fuel=10000000"]:
            self.run_guest(ADDING, option, status=6)

    def test_compiled_file_and_executable(self):
        self.write("a.wat", ADDING)
        self.output("compile", *MODE, "a.wat", "-o", "a.elf")
        self.wasmunch(*MODE, "--allow-precompiled", "a.elf", status=6)
        self.output("compile", *MODE, "--executable", "a.wat", "-o", "a")
        self.execute([*EMULATOR, "./a"], 6)

    def test_a_thread_spawns_and_ids_differ(self):
        source = guest("(call $start (i32.const 3))" + join(4), """
            (call $put (i32.const 1) (local.get $id))
            (if (local.get $argument)
              (then (call $start (i32.sub (local.get $argument) (i32.const 1)))))
            (call $signal)""")
        self.assertEqual(len(set(self.run_guest(source).stdout) - {"\0"}), 4)

    def test_wasmtimes_switch(self):
        self.run_guest(ADDING, "-Sthreads", status=6)
        self.assertIn("thread-spawn", self.run_guest(ADDING, "-Sthreads=n", status=1).stderr)

    def test_every_imported_memory_is_made(self):
        self.write("a.wat", """
            (import "a" "b" (memory 2)) (import "a" "b" (memory i64 3 4))
            (import "env" "memory" (memory 5 5 shared))
            (func (export "sizes") (result i32 i64 i32)
              (memory.size 0) (memory.size 1) (memory.size 2))""")
        self.assertEqual(self.output("--invoke=sizes", "a.wat").split(), ["2", "3", "5"])
        self.refused(["--max-memory=256K", "--invoke=sizes", "a.wat"], 1, "past the memory limit")

    def test_faults_of_the_build_are_named(self):
        for old, new, words in [
                ('"wasi_thread_start"', '"other"', "needs the export wasi_thread_start"),
                ("(memory 1 100 shared)", "(memory 1 100)", 'cannot share the import "env"')]:
            self.assertIn(words, self.trap_of(ADDING.replace(old, new)))
        unshared = guest(start(1), "", "(memory 1 1 shared)").replace("(import", ";;", 1)
        self.assertIn("imports its shared memory", self.trap_of(unshared))


class Ending(SpawnTest):
    def test_the_main_thread_ends_all(self):
        self.run_guest(guest(ALL_BUSY, BUSY))
        self.run_guest(guest(ALL_BUSY + "(call $exit (i32.const 7))", BUSY), status=7)
        self.assertIn("at main", self.trap_of(guest(ALL_BUSY + "unreachable", BUSY)))

    def test_another_thread_ends_all(self):
        def ended_by(ending, occupation):
            return guest(ALL_BUSY + "(call $start (i32.const 9))" + occupation,
                         BUSY + "(call $pause)" + ending, "(tag $oops)")

        for occupation in OCCUPATIONS:
            self.run_guest(ended_by("(call $exit (i32.const 7))", occupation), status=7)
        self.assertRegex(self.trap_of(ended_by("unreachable", "(call $wait)")),
                         "unreachable.*\n  at thread")
        self.assertIn("uncaught exception", self.trap_of(ended_by("(throw $oops)", "(call $spin)")))

    def test_a_timeout_ends_all(self):
        source = guest(ALL_BUSY + "(call $wait)", BUSY)
        self.assertIn("timeout", self.trap_of(source, "--timeout=200ms", "--max-compile-time=1h"))

    def test_threads_that_spawn_without_end(self):
        breed = "(drop (call $spawn (i32.const 0)))" * 2
        self.run_guest(guest(breed + "(call $pause)", breed), "--max-threads=8")

    def test_a_broken_pipe_ends_the_process(self):
        source = guest(start(1) + "(call $wait)",
                       "(loop (call $put (i32.const 1) (i32.const 0)) (br 0))")
        process = self.start(*MODE, self.write("a.wat", source))
        assert process.stdout is not None
        process.stdout.close()
        self.assertEqual(process.wait(PATIENCE_SECONDS), -signal.SIGPIPE)


class Limits(SpawnTest):
    def test_the_number_of_threads(self):
        count = """(loop (if (i32.gt_s (call $spawn (i32.const 0)) (i32.const 0))
            (then (local.set $i (i32.add (local.get $i) (i32.const 1))) (br 1))))
            (call $exit (local.get $i))"""
        for limit in [0, 5]:
            self.run_guest(guest(count, "(call $wait)"), f"--max-threads={limit}", status=limit)

    def test_a_thread_that_has_ended_makes_room(self):
        one = """(loop (br_if 0 (i32.lt_s (call $spawn (i32.const 0)) (i32.const 0))))
            (call $await (i32.add (local.get $i) (i32.const 1)))"""
        self.run_guest(guest(repeat(20, one), "(call $signal)"), "--max-threads=1")

    def test_fuel_is_for_all_together(self):
        source = guest(start(4) + join(4), WORK + "(call $signal)")
        self.run_guest(source, "--fuel=4000000")
        self.assertIn("all fuel consumed", self.trap_of(source, "--fuel=3000000"))

    def test_one_thread_may_spend_nearly_all_fuel(self):
        source = guest(start(4) + WORK, "(call $wait)")
        self.run_guest(source, "--fuel=950000")

    def test_shared_memory_counts_once(self):
        source = guest(start(4) + join(4) + "(call $exit (memory.size))",
                       repeat(30, "(drop (memory.grow (i32.const 1)))") + "(call $signal)")
        self.run_guest(source, "--max-memory=2M", status=32)

    def test_what_threads_own_counts_together(self):
        # Each counts its success. There is room for two, besides the shared memory.
        for more, attempt in [("(table 0 externref)", "(table.grow (ref.null extern) "
                                                      "(i32.const 131072))"),
                              ("(memory 0)", "(memory.grow 1 (i32.const 16))")]:
            source = guest(start(4) + join(4) + "(call $exit (i32.load (i32.const 8)))", f"""
                (drop (i32.atomic.rmw.add (i32.const 8) (i32.eqz {attempt})))
                (call $signal) (call $wait)""", more)
            self.run_guest(source, "--max-memory=2560K", status=2)

    def test_heaps_count_together(self):
        source = guest(start(4) + join(4), """
            (global.set $kept (array.new_default $bytes (i32.const 4_000_000)))
            (call $signal) (call $wait)""",
                       "(type $bytes (array i8)) (global $kept (mut anyref) (ref.null any))")
        self.run_guest(source, "--max-memory=64M")
        self.assertIn("heap", self.trap_of(source, "--max-memory=12M"))


class MeteredWaits(SpawnTest):
    def assert_deadlock(self, source):
        self.assertIn("no other thread", self.trap_of(source, "--fuel=1000000"))

    def test_all_wait(self):
        self.assert_deadlock(guest(start(2) + "(call $wait)", "(call $wait)"))

    def test_the_other_has_ended(self):
        self.assert_deadlock(guest(start(1) + "(call $wait)", ""))

    def test_all_wait_for_years(self):
        wait = "(call $wait_for (i64.const 1_000_000_000_000_000_000))"
        self.assert_deadlock(guest(start(1) + wait, wait))

    def test_they_wait_on_different_memories(self):
        source = guest(start(1) + "(call $wait)",
                       "(drop (memory.atomic.wait32 1 (i32.const 0) (i32.const 0) (i64.const -1)))")
        spawn = '(import "wasi" '
        self.assert_deadlock(source.replace(spawn, '(import "" "" (memory 1 1 shared))' + spawn))

    def test_a_sleeping_thread_may_yet_wake_another(self):
        source = guest(start(1) + join(1), "(call $sleep (i64.const 250_000_000)) (call $signal)")
        self.run_guest(source, "--fuel=1000000")

    def test_short_waits_cost_fuel(self):
        doze = "(loop (call $wait_for (i64.const 100_000_000)) (br 0))"
        self.assertIn("all fuel", self.trap_of(guest(start(1) + doze, doze), "--fuel=4000"))


class SharedDescriptors(SpawnTest):
    def test_a_blocked_thread_holds_up_no_other(self):
        os.mkfifo(self.folder / "p")
        opens_pipe = "(drop (call $get (call $open (i32.const 112) (i32.const 0))))"
        source = guest(start(5) + join(5) + """(call $pause)
            (call $put (call $open (i32.const 102) (i32.const 1)) (i32.const 33))""",
                       BUSY + opens_pipe)
        self.run_guest(source, "--dir=.")
        self.assertEqual((self.folder / "f").read_text(), "!")

    def test_many_open_write_and_close(self):
        once = """(local.set $file (call $open (i32.add (local.get $argument) (i32.const 97))
                                              (i32.const 1)))
            (call $put (local.get $file) (i32.add (local.get $argument) (i32.const 97)))
            (call $check (i32.eqz (call $close (local.get $file))))"""
        self.run_guest(guest(start(4) + join(4), repeat(200, once) + "(call $signal)"), "--dir=.")
        for name in "abcd":
            self.assertEqual((self.folder / name).read_text(), name * 200)


if __name__ == "__main__":
    unittest.main()
