"""Running a command component: exit statuses, limits, and the options that concern it."""

import unittest

from component_texts import ALLOCATOR, NESTED, OPTIONS, command, echo, runner
from harness import ProgramTest

OK = "i32.const 0"
ERR = "i32.const 1"

WRITTEN = 1 << 20  # more than a pipe holds

# It starts one write to its output, and returns without waiting for it. Then it yields for ever.
HASTY = f"""(component
  (import "wasi:cli/types@0.3.0" (instance $types
    (type $enum (enum "io" "illegal-byte-sequence" "pipe"))
    (export "error-code" (type (eq $enum)))))
  (alias export $types "error-code" (type $code))
  (import "wasi:cli/stdout@0.3.0" (instance $stdout
    (export "error-code" (type $own-code (eq $code)))
    (export "write-via-stream"
      (func (param "data" (stream u8)) (result (future (result (error $own-code))))))))
  (core module $heap {ALLOCATOR}) (core instance $i (instantiate $heap))
  (type $bytes (stream u8))
  (core func $connect (canon lower (func $stdout "write-via-stream")))
  (core func $new (canon stream.new $bytes))
  (core func $write (canon stream.write $bytes async (memory (core memory $i "memory"))))
  (core func $return (canon task.return (result (result))))
  (core module $m
    (import "" "connect" (func $connect (param i32) (result i32)))
    (import "" "new" (func $new (result i64)))
    (import "" "write" (func $write (param i32 i32 i32) (result i32)))
    (import "" "return" (func $return (param i32)))
    (func (export "run") (result i32) (local $ends i64)
      (local.set $ends (call $new))
      (drop (call $write (i32.wrap_i64 (i64.shr_u (local.get $ends) (i64.const 32)))
                         (i32.const 0) (i32.const {WRITTEN})))
      (drop (call $connect (i32.wrap_i64 (local.get $ends))))
      (call $return (i32.const 0))
      i32.const 1)
    (func (export "yield") (param i32 i32 i32) (result i32) i32.const 1))
  (core instance $main (instantiate $m (with "" (instance
    (export "connect" (func $connect)) (export "new" (func $new))
    (export "write" (func $write)) (export "return" (func $return))))))
  (func $run async (result (result))
    (canon lift (core func $main "run") async (callback (core func $main "yield"))))
  (instance $command (export "run" (func $run)))
  (export "wasi:cli/run@0.3.0" (instance $command)))"""

# Each export gives what the function of WASI gives.
PASSING = """(component
  (import "wasi:cli/environment@0.2.0" (instance $environment
    (export "get-arguments" (func (result (list string))))
    (export "initial-cwd" (func (result (option string))))))
  (import "wasi:random/random@0.2.0" (instance $random
    (export "get-random-bytes" (func (param "len" u64) (result (list u8))))))
  (import "wasi:cli/exit@0.2.12" (instance $exit
    (export "exit-with-code" (func (param "status-code" u8)))))
  (export "arguments" (func $environment "get-arguments"))
  (export "cwd" (func $environment "initial-cwd"))
  (export "random" (func $random "get-random-bytes"))
  (export "exit" (func $exit "exit-with-code")))"""

HOARDER = """(component
  (type $thing (resource (rep i32))) (core func $make (canon resource.new $thing))
  (core module $m (import "" "make" (func $make (param i32) (result i32)))
    (func (export "hoard") (param i32)
      (loop (drop (call $make (i32.const 0)))
            (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))
  (core instance $i (instantiate $m (with "" (instance (export "make" (func $make))))))
  (func (export "hoard") (param "count" u32) (canon lift (core func $i "hoard"))))"""

# It gives whether a new list of headers takes this one.
HEADERS = f"""(component
  (import "wasi:http/types@0.2.0" (instance $http
    (export "fields" (type $fields (sub resource)))
    (type $cases (variant (case "invalid-syntax") (case "forbidden") (case "immutable")))
    (export "header-error" (type $error (eq $cases)))
    (export "[constructor]fields" (func (result (own $fields))))
    (export "[method]fields.append" (func (param "self" (borrow $fields)) (param "name" string)
      (param "value" (list u8)) (result (result (error $error)))))))
  (core module $heap {ALLOCATOR}) (core instance $i (instantiate $heap))
  (core func $new (canon lower (func $http "[constructor]fields")))
  (core func $append (canon lower (func $http "[method]fields.append") {OPTIONS}))
  (core module $m (import "" "new" (func $new (result i32)))
    (import "" "append" (func $append (param i32 i32 i32 i32 i32 i32)))
    (func (export "add") (param i32 i32)
      (call $append (call $new) (local.get 0) (local.get 1) (local.get 0) (local.get 1)
                    (i32.const 0))))
  (core instance $main (instantiate $m
    (with "" (instance (export "new" (func $new)) (export "append" (func $append))))))
  (func (export "add") (param "text" string) (canon lift (core func $main "add") {OPTIONS})))"""


class Commands(ProgramTest):
    def test_exit_statuses(self):
        for version in ["0.2.0", "0.2.12", "0.3.0", "0.3.7"]:
            self.assertEqual(self.output(self.write("a.wat", command(OK, version=version))), "")
            self.write("a.wat", command(ERR, version=version))
            self.assertEqual(self.refused(["a.wat"], 1), "")
        self.refused([self.write("a.wat", command("unreachable"))], 134, "trap: unreachable")
        self.assertEqual(self.refused(["--invoke", "exit(7)", self.write("a.wat", PASSING)], 7), "")

    def test_the_newer_run_is_chosen(self):
        older, newer = runner("0.2.12", ERR), runner("0.3.0", OK)
        for text in [older + newer, newer + older]:
            self.output(self.write("a.wat", f"(component {text} {runner('0.4.0', ERR)})"))
        self.assertEqual(self.refused(["-S", "p3=n", "a.wat"], 1), "")

    def test_the_last_candidate_of_wasi_03_links(self):
        def importing(version):
            return self.write("a.wat", f"""(component
                (import "wasi:random/random@{version}" (instance $random
                  (export "get-random-bytes" (func (param "max-len" u64) (result (list u8))))))
                (export "random" (func $random "get-random-bytes")))""")

        self.assertEqual(self.output("--invoke", "random(0)", importing("0.3.0-rc-2026-03-15")),
                         "[]\n")
        self.refused(["--invoke", "random(0)", importing("0.3.0-rc-2026-01-06")], 1,
                     "there is wasi:random/random@0.3.0")

    def test_what_is_no_command(self):
        self.refused([self.write("a.wat", command(OK, version="0.1.0"))], 1, "no command")
        self.refused([self.write("a.wat", command(OK).replace("(result (result))", "(result u8)"))],
                     1, "not of type func() -> result")
        self.refused([self.write("a.wasm", b"\0asm\x0d\0\x01\0")], 1, "no command")
        handler = '(component (instance $a) (export "wasi:http/handler@0.3.0" (instance $a)))'
        self.refused([self.write("a.wat", handler)], 1, "wasmunch serve")

    def test_any_way_to_give_the_file(self):
        text = ";; a long comment\n" * 1000 + command(OK)
        self.output(self.write("a.wat", text))
        self.output("-", input=text)
        self.output(self.write("script", "#!/usr/bin/env wasmunch\n" + text))

    def test_output_that_was_handed_over_is_not_lost(self):
        self.write("a.wat", HASTY)
        self.assertEqual(len(self.output("a.wat")), WRITTEN)
        with open(self.folder / "output", "wb") as file:
            self.wasmunch("a.wat", stdout=file)
        self.assertEqual((self.folder / "output").stat().st_size, WRITTEN)

    def test_the_timeout_ends_the_wait_for_its_reader(self):
        process = self.start("--timeout", "100ms", "--max-compile-time", "1m",
                             self.write("a.wat", HASTY))
        self.assertEqual(process.wait(), 134)

    def test_a_missing_import_is_named_with_its_version(self):
        text = '(import "a:b/c@1.2.3" (instance (export "f" (func))))' + runner("0.2.0", OK)
        self.refused([self.write("a.wat", f"(component {text})")], 1, '"f" of "a:b/c@1.2.3"',
                     "--trap-unknown-imports")
        self.output("--trap-unknown-imports", "a.wat")

    def test_validate(self):
        self.output("validate", self.write("a.wat", NESTED), self.write("b", b"\0asm\x0d\0\x01\0"))
        self.write("c.wat", "(component\n  (core module (func i32.eqz)))")
        self.write("d.wasm", b"\0asm\x0d\0\x01\0\x63")
        self.refused(["validate", "c.wat", "d.wasm"], 1, "c.wat:2:22: invalid", "d.wasm: malformed")


class Limits(ProgramTest):
    def test_time_and_fuel(self):
        self.write("a.wat", command("(loop (br 0)) unreachable"))
        self.refused(["--timeout", "50ms", "--max-compile-time", "1m", "a.wat"], 134, "timeout")
        self.refused(["--fuel", "1000", "a.wat"], 134, "(--fuel 1000)")

    def test_memory_counts_over_all_modules(self):
        two = "(core module $big (memory 16))" + "(core instance (instantiate $big))" * 2
        self.write("a.wat", f"(component {two} {runner('0.2.0', OK)})")
        self.output("--max-memory", "3M", "a.wat")
        self.refused(["--max-memory", "1.5M", "a.wat"], 1, "limit")

    def test_too_little_memory_to_start_is_no_trap(self):
        imports = "".join(f'(import "m" "f{index}" (func))' for index in range(1000))
        exports = "".join(f'(export "f{index}")' for index in range(1000))
        self.write("a.wat", f"""(component {runner('0.2.0', OK)}
            (core module $giver (func {exports})) (core instance $given (instantiate $giver))
            (core module $user {imports})
            (core instance (instantiate $user (with "m" (instance $given)))))""")
        self.refused(["--max-memory", "100", "a.wat"], 1, "an instance", "past the memory limit")
        self.refused(["--max-memory", "6K", "a.wat"], 1, "past the memory limit")

    def test_the_stack(self):
        deep = """(func $down (param i32) (result i32) (if (result i32) (local.get 0)
            (then (i32.eqz (call $down (i32.sub (local.get 0) (i32.const 1)))))
            (else i32.const 0)))"""
        for version in ["0.2.0", "0.3.0"]:
            self.write("a.wat", command("(call $down (i32.const 50000))", deep, version))
            self.output("a.wat")
            self.refused(["--max-stack", "64K", "a.wat"], 134, "stack")

    def test_a_limit_on_compiling_holds_for_all_modules_together(self):
        def component(count):
            modules = "".join(f"(core module $m{index} {'(func)' * 2000})"
                              f"(core instance (instantiate $m{index}))" for index in range(count))
            self.output("compile", self.write("a.wat", f"(component {modules})"), "-o", "a.elf")
            # A binary, so that its text does not count.
            file = (self.folder / "a.elf").read_bytes()
            start, size = (int.from_bytes(file[at:at + 8], "little") for at in [88, 96])
            return self.write("a.wasm", file[start:start + size])

        words = ["compile", "--jobs", "1", "--max-compile-memory", "12M", "-o", "a.elf"]
        self.output(*words, component(1))
        self.refused([*words, component(60)], 1, "more memory than its limit")
        self.refused(["validate", "--max-compile-time", "1us", "a.wasm"], 1, "more time")


class Options(ProgramTest):
    def test_those_for_modules_say_so(self):
        self.write("a.wat", command(OK))
        self.write("module.wat", '(func (export "_start"))')
        for words in ["--preload m=module.wat", "--listen 127.0.0.1:0", "--max-threads 2",
                      "-W unknown-imports-default", "snapshot -o out",
                      "compile --executable -o out --listen 127.0.0.1:0"]:
            self.refused([*words.split(), "a.wat"], 2, "this is a component", "module")
        self.assertFalse((self.folder / "out").exists())
        self.refused(["--preload", "m=a.wat", "module.wat"], 1, "a.wat: this is a component")

    def test_arguments_and_the_working_folder(self):
        self.write("a.wat", PASSING)
        self.assertEqual(self.output("--invoke", "arguments()", "a.wat", "-x"), '["a.wat", "-x"]\n')
        self.assertEqual(self.output("--invoke", "cwd()", "a.wat"), "none\n")
        self.assertEqual(self.output("-S", "cwd=/a", "--invoke", "cwd()", "a.wat"), 'some("/a")\n')

    def test_interfaces_can_be_withheld(self):
        self.refused(["-S", "cli=n", "--invoke", "cwd()", self.write("a.wat", PASSING)], 1,
                     "wasi:cli/environment@0.2.0")
        self.refused(["-S", "p3=n", self.write("a.wat", HASTY)], 1, "wasi:cli/types@0.3.0")
        self.refused(["-S", "http=n", "--invoke", 'add("a")', self.write("a.wat", HEADERS)], 1,
                     "wasi:http/types@0.2.0")

    def test_the_limits_of_wasmtime(self):
        for setting, text, allowed, refused, phrase in [
            ("max-resources=20", HOARDER, "hoard(20)", "hoard(21)", "at most 20 handles"),
            ("max-random-size=3", PASSING, "random(3)", "random(4)", "at most 3 random bytes"),
            ("hostcall-fuel=1000", echo("u8"), f"echo([{'0,' * 900}])", f"echo([{'0,' * 1001}])",
             "at most 1000 bytes"),
            ("max-http-fields-size=6", HEADERS, 'add("abc")', 'add("abcd")', " 6 bytes"),
        ]:
            with self.subTest(setting):
                self.output("--invoke", refused, self.write("a.wat", text))
                self.output("-S", setting, "--invoke", allowed, "a.wat")
                self.refused(["-S", setting, "--invoke", refused, "a.wat"], 134, phrase)

    def test_modes_of_compiling(self):
        self.write("a.wat", NESTED)
        for words in "--lazy --eager --verify --plain --no-signals --deterministic".split():
            self.assertEqual(self.output(words, "--invoke", "share(4)", "a.wat"), "16\n")
        errors = self.wasmunch("--stats", "--invoke", "share(4)", "a.wat").stderr
        self.assertRegex(errors,
                         r"(?s)module 1 divider\n.*adapter 3\n.*module 2 front\n.*validating")

    def test_hints_go_into_the_modules(self):
        self.write("a.wat", NESTED)
        self.output("--record-hints", "a.wasm", "--invoke", "spin(1000)", "a.wat")
        self.assertIn(b"metadata.code.branch_hint", (self.folder / "a.wasm").read_bytes())
        self.assertEqual(self.output("--invoke", "share(4)", "a.wasm"), "16\n")


if __name__ == "__main__":
    unittest.main()
