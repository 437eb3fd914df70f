"""Standing in for Wasmtime: its option groups and other options, as test runners pass them."""

import os
import re
import unittest

from harness import COMMAND, EMULATOR, ProgramTest

MODULE = """(module (memory 1) (table 1 funcref)
  (func (export "_start"))
  (func (export "spin") (loop (br 0)))
  (func $deep (export "deep") (param i32) (result i32)
    (if (result i32) (local.get 0)
      (then (i32.rotl (call $deep (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
      (else (i32.const 0))))
  (func (export "grow") (result i32 i32)
    (memory.grow (i32.const 2)) (table.grow (ref.null func) (i32.const 2))))"""
LIBRARY = """(module (global $ready (mut i32) (i32.const 0)) (memory (export "memory") 1)
  (data (i32.const 0) "\\05")
  (func (export "_initialize") (global.set $ready (i32.const 2)))
  (func (export "two") (result i32) (global.get $ready)))"""


class WasmtimeTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("a.wat", MODULE)


class Groups(WasmtimeTest):
    def test_command_lines_of_test_runners(self):
        self.write("wasmtime.toml", "[wasm]\nmax-wasm-stack = 33_554_432\n")
        for line in [
            "run --dir=/ --env PWD=/ --env PATH=/bin -W max-wasm-stack=8388608 a.wat -test.v",
            "--dir=. -- a.wat --listen=-",
            "run --wasm max-wasm-stack=16777216 --wasi preview2 --dir .::/ --env A=/Lib a.wat -m",
            "run --argv0 /python.wasm --dir .::/ --config wasmtime.toml a.wat -m test",
            "-W threads=y -S threads=y -W gc,function-references,exceptions=y -C cache=n a.wat",
            "-O opt-level=s,pooling-allocator=n -Ccranelift-has_avx -D logging=n a.wat",
        ]:
            with self.subTest(line):
                self.assertEqual(self.output(*line.split()), "")

    def test_spellings(self):
        for words in ["-W fuel=1000", "-Wfuel=1_000", "-W=fuel=0x3e8", "--wasm fuel=1000",
                      "--wasm=simd=true,fuel=1000", "-W fuel=5 -W fuel=1000"]:
            with self.subTest(words):
                self.refused([*words.split(), "--invoke=spin", "a.wat"], 134, "--fuel 1000)")

    def test_limits(self):
        for time in ["50ms", "50000us", "50000\u03bcs", "50000000ns"]:
            self.refused([f"-Wtimeout={time}", "--max-compile-time=1m", "--invoke=spin", "a.wat"],
                         134, "after 0.05 s")
        deep = ["--invoke=deep", "a.wat", "100000"]
        self.assertEqual(self.output(*deep), "0\n")
        self.refused(["-Wmax-wasm-stack=65536", *deep], 134, "stack")
        for option, results in [("max-memory-size=196608,max-table-elements=3", "1\n1\n"),
                                ("max-memory-size=196607", "-1\n1\n"),
                                ("max-table-elements=2", "1\n-1\n")]:
            self.assertEqual(self.output("-W", option, "--invoke=grow", "a.wat"), results)

    def test_proposals(self):
        self.write("v.wat", '(module (func (export "_start") (local v128)))')
        for words in ["simd=n", "all-proposals=no", "simd=false,all-proposals",
                      "simd=n,relaxed-simd"]:
            self.refused(["-W", words, "v.wat"], 1, "simd")
        for words in ["simd=n,simd", "simd=yes,all-proposals=n", "gc=n"]:
            self.output("-W", words, "v.wat")

    def test_unknown_imports(self):
        self.write("u.wat", """(module (import "a" "b" (func (result i32 f64)))
            (import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))
            (func (export "f") (result i32 f64) (call 0))
            (func (export "_start") (call 1 (i32.const 7))))""")
        self.assertEqual(self.output("-Wunknown-imports-default", "--invoke=f", "u.wat"), "0\n0\n")
        self.wasmunch("-Wunknown-imports-default", "u.wat", status=7)
        self.refused(["-Wunknown-imports-trap", "--invoke=f", "u.wat"], 134, "unknown import")
        self.refused(["-Scli=n", "u.wat"], 1, "proc_exit")

    def test_options_that_change_the_code(self):
        self.write("f.wat", """(module (memory 1) (func (export "f") (param f32) (result f32)
            (f32.add (local.get 0) (f32.load (i32.const 0)))))""")

        def code(*words):
            return self.output("compile", *words, "f.wat", "-o", "-")

        for theirs, ours in [("-Wnan-canonicalization", "--deterministic"),
                             ("-Ccranelift-enable_nan_canonicalization=true", "--deterministic"),
                             ("-Wfuel=1", "--metered"), ("-Osignals-based-traps=n", "--no-signals"),
                             ("-Ddebug-info", "--debug-info")]:
            with self.subTest(theirs):
                self.assertEqual(code(theirs), code(ours))
                self.assertNotEqual(code(theirs), code())

    def test_what_is_missing_is_refused_by_name(self):
        for words in ["-W wmemcheck", "-W trap-on-grow-failure=y", "-W max-instances=3", "-S nn",
                      "-S preview0=n", "-D coredump=core", "-W shared-everything-threads"]:
            self.refused([*words.split(), "a.wat"], 2, words, "does not support")
        self.output("-Wwmemcheck=n", "-Snn,nn=n,preview0", "a.wat")

    def test_wrong_settings(self):
        for words, phrase in [
            ("-W max_wasm_stack=1", "did you mean -W max-wasm-stack"),
            ("-W inherit-env", "did you mean -S inherit-env"),
            ("-W zzzzzz", "-W help"), ("-W gc,", "unknown option"), ("-W gc=1", "gc=y|n"),
            ("-W fuel", "fuel=N"), ("-W fuel=1k", "fuel=N"), ("-W fuel=-1", "fuel=N"),
            ("-W fuel=18446744073709551616", "fuel=N"), ("-W timeout=1m", "Nms"),
            ("-O opt-level=3", "0|1|2|s"), ("-S tcplisten=80", "HOST:PORT"),
        ]:
            with self.subTest(words):
                self.refused([*words.split(), "a.wat"], 2, phrase)

    def test_help_tells_what_each_key_does(self):
        for letter in "WSCOD":
            keys = re.findall(r"^  ([\w-]+)=(\S+) +accepted", self.output(f"-{letter}", "help"),
                              re.M)
            self.assertGreater(len(keys), 4)
            values = [f"{key}={form.split('|')[0].replace('N', '1')}" for key, form in keys]
            self.output(f"-{letter}", ",".join(values), "a.wat")

    def test_file(self):
        self.write("c.toml", """# limits
            codegen.cache = false
            [wasm] # a table
            'fuel' = 1_000\r
            timeout = "100s"
            [wasi]
            tcplisten = [
            ]""")
        spin = ["--invoke=spin", "a.wat"]
        self.refused(["--config", "c.toml", *spin], 134, "--fuel 1000)")
        self.refused(["-Wfuel=7", "--config", "c.toml", *spin], 134, "--fuel 7)")
        for text, phrase in [("[wasm]\nfuel 1", "c.toml:2: expected ="), ("[record]", "table"),
                             ("[wasm]\nfuel = 1 2", "end of the line"), ("[wasm]\n\0", "a key"),
                             ('[wasm]\ntimeout = "1s', "string"), ("wasi.nn = true", "-S nn"),
                             ("wasi.tcplisten = [", "a string")]:
            self.refused(["--config", self.write("c.toml", text), "a.wat"], 2, phrase)

    def test_executable_keeps_its_settings(self):
        self.output("compile", "--executable", "--invoke=spin", "-Wfuel=99", "a.wat", "-o", "a")
        self.assertIn("--fuel 99)", self.execute([*EMULATOR, "./a"], 134).stderr)


class Options(WasmtimeTest):
    def test_preload(self):
        self.write("lib.wat", LIBRARY)
        self.write("middle.wat", """(module (import "lib" "two" (func (result i32)))
            (func (export "four") (result i32) (i32.add (call 0) (call 0))))""")
        self.write("main.wat", """(module (import "middle" "four" (func (result i32)))
            (import "lib" "memory" (memory 1))
            (func (export "f") (result i32) (i32.add (call 0) (i32.load (i32.const 0)))))""")
        first, second = "--preload=lib=lib.wat", "--preload=middle=middle.wat"
        self.assertEqual(self.output(first, second, "--invoke=f", "main.wat"), "9\n")
        self.refused([second, first, "--invoke=f", "main.wat"], 1, "middle.wat: unknown import")
        self.refused(["--preload=lib=none.wat", "a.wat"], 1, "none.wat")
        self.refused(["--preload=lib.wat", "a.wat"], 2, "NAME=FILE")

    def test_target_triples(self):
        def code(target):
            return self.output("compile", "--target", target, "a.wat", "-o", "-")

        self.assertEqual(code("aarch64-unknown-linux-gnu"), code("aarch64"))
        self.assertEqual(code("x86_64-linux-musl"), code("x86_64"))
        for target in ["aarch64-apple-darwin", "x86_64-unknown-linux-gnux32", "riscv64gc-linux"]:
            self.refused(["compile", "--target", target, "a.wat", "-o", "a"], 2, "--target")

    def test_link_named_wasmtime_compiles_to_cwasm(self):
        (self.folder / "wasmtime").symlink_to(COMMAND[-1])
        self.execute([*EMULATOR, "./wasmtime", "compile", "a.wat"])
        self.execute([*EMULATOR, "./wasmtime", "--allow-precompiled", "a.cwasm"])

    def test_interpreter_line(self):
        line = "#!/usr/bin/env wasmunch\n"
        self.output(self.write("text", line + ";; a comment\n" + MODULE))
        self.output("explain", "--func=spin", "--stage=ssa", "text")
        self.output("validate", self.write("binary", line + "\0asm\1\0\0\0"))
        self.refused([self.write("bad", line + "(module\n(fun))")], 1, "bad:3:")
        self.refused([self.write("shell", "#!/bin/sh\necho\n")], 1, "a script")
        compiled = self.output("compile", "a.wat", "-o", "-").encode("latin-1")
        self.refused([self.write("native", line.encode() + compiled)], 1, "--allow-precompiled")

    def test_cache_from_the_environment(self):
        environment = {**os.environ, "WASMUNCH_CACHE": "kept"}
        self.output("-Ccache=n", "a.wat", env=environment)
        self.output("--cache=other", "a.wat", env=environment)
        self.assertIn("not used", self.wasmunch("--dir=.", "a.wat", env=environment).stderr)
        self.assertFalse((self.folder / "kept").exists())
        self.output("a.wat", env=environment)
        self.assertEqual(len(os.listdir(self.folder / "kept")), 1)

    def test_emscripten_program_whose_memory_grows(self):
        self.output(self.write("e.wat", """(module
            (import "env" "emscripten_notify_memory_growth" (func (param i32))) (memory 1)
            (func (export "_start") (drop (memory.grow (i32.const 1))) (call 0 (i32.const 0))))"""))


if __name__ == "__main__":
    unittest.main()
