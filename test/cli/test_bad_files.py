"""Each kind of file that cannot be run gets one clear message and the status 1."""

import gzip
import os
import unittest

from harness import ProgramTest
from modules import ADD, ADD_BINARY, ADD_OPCODE_OFFSET

I64_ADD = 0x7c


class BadFiles(ProgramTest):
    def refused_by_all(self, name, *phrases):
        for command in [["run"], ["validate"], ["compile", "-o", "out"]]:
            with self.subTest(command[0]):
                message = self.refused([*command, name], 1, f"wasmunch: {name}", *phrases)
                self.assertEqual(message.count("wasmunch:"), 1)
        self.assertFalse((self.folder / "out").exists())

    def test_missing(self):
        self.refused_by_all("missing.wasm", "No such file")

    def test_folder(self):
        (self.folder / "folder").mkdir()
        self.refused_by_all("folder", "Is a directory")

    def test_empty(self):
        self.refused_by_all(self.write("nothing.wasm", b""), "empty")

    def test_cut_at_every_byte(self):
        whole_modules = {8, 17}  # the header alone, and with the type section
        sizes = [size for size in range(1, len(ADD_BINARY)) if size not in whole_modules]
        names = [self.write(f"cut{size}.wasm", ADD_BINARY[:size]) for size in sizes]
        message = self.refused(["validate", *names], 1)
        for name in names:
            self.assertIn(f"wasmunch: {name}: malformed at byte", message)

    def test_invalid_binary_names_the_byte_and_function(self):
        binary = bytearray(ADD_BINARY)
        binary[ADD_OPCODE_OFFSET] = I64_ADD
        self.refused_by_all(self.write("bad.wasm", bytes(binary)),
                            f"byte {ADD_OPCODE_OFFSET:#x}", "function 0", "i64", "i32")

    def test_malformed_text_shows_the_line(self):
        self.refused_by_all(self.write("bad.wat", "(module\n  (func i32.ad))"),
                            "bad.wat:2:9", "(func i32.ad))")

    def test_invalid_text_shows_the_line(self):
        source = "(module\n  (func (result i32)\n    f32.const 1\n    i32.eqz))"
        self.refused_by_all(self.write("bad.wat", source), "bad.wat:4:5", "type mismatch")

    def test_foreign_files(self):
        self.refused_by_all(self.write("a.gz", gzip.compress(ADD_BINARY)), "gzip")
        self.refused_by_all(self.write("a.wat", ADD.encode("utf-16")), "UTF-16")

    def test_too_large(self):
        os.truncate(self.folder / self.write("large.wasm", ADD_BINARY), (1 << 30) + 1)
        self.refused_by_all("large.wasm", "large")

    def test_link_error_lists_every_missing_import(self):
        name = self.write("a.wat", """(module (import "host" "first" (func))
            (import "host" "second" (global i32)) (func (export "_start")))""")
        self.refused([name], 1, "first", "second")

    def test_import_of_the_wrong_type(self):
        name = self.write("a.wat", """(module (import "wasi_snapshot_preview1" "fd_write" (func))
            (func (export "_start")))""")
        self.refused([name], 1, "fd_write")

    def test_modules_that_need_javascript(self):
        for module, name, tool in [("env", "emscripten_resize_heap", "Emscripten"),
                                   ("wbg", "__wbindgen_throw", "wasm-bindgen"),
                                   ("gojs", "runtime.wasmExit", "GOOS=js")]:
            path = self.write("a.wat", f'(module (import "{module}" "{name}" (func)))')
            self.refused([path], 1, tool, "JavaScript")

    def test_no_entry_point(self):
        self.refused([self.write("add.wat", ADD)], 1, "_start", "--invoke", "add")
        self.refused(["add.wat", "--invoke", "add"], 1, "before the file")

    def test_scripts(self):
        (self.folder / "folder").mkdir()
        script = self.write(f"{'long ' * 20}näme.wast", '\n(assert_return (invoke "absent"))')
        result = self.wasmunch("wast", "missing", "folder", self.write("a.wast", ""), script,
                               status=1)
        self.assertRegex(result.stderr, r"missing: .*No such.*\n.*folder: .*no \*.wast.*\n.*empty")
        self.assertRegex(result.stdout.encode("latin-1").decode(),
                         f"^{script}:2: .+\n0 passed, 4 failed, 0 skipped\n$")

    def test_assertions_that_are_not_reached_count_as_skipped(self):
        true = '(assert_return (invoke "f"))\n'
        hidden = '(; (assert_trap) (; ;) (assert_trap) ;) "\\" (assert_trap)" ;; (assert_trap)\n'
        for middle, counts in [(f"(script {true} {hidden} {true})", "3 passed, 1 failed, 2"),
                               (f"(assert_return {hidden}", "1 passed, 1 failed, 2"),
                               ('(invoke "f)\n', "1 passed, 1 failed, 2"),
                               ('(assert_return (invoke "g"))', "3 passed, 1 failed, 0")]:
            self.write("a.wast", f'(module (func (export "f"))) {true} {middle} {true} {true}')
            result = self.wasmunch("wast", "a.wast", status=1)
            self.assertEqual(result.stdout.splitlines()[-1], f"{counts} skipped")

    def test_names_cannot_act_on_the_terminal(self):
        for source, status in [('(import "a" "\\1b[2J" (func))', 1),
                               ('(func (export "\\1b[2J"))', 1),
                               ('(func $"\\1b[2J" (export "_start") unreachable)', 134)]:
            message = self.refused([self.write("a.wat", f"(module {source})")], status, "\\1b[2J")
            self.assertNotIn("\x1b", message)

    def test_validate_goes_on_after_a_bad_file(self):
        good = [self.write("a.wat", ADD), self.write("a.wasm", ADD_BINARY)]
        self.assertEqual(self.output("validate", *good), "")
        message = self.refused(["validate", "first", *good, "second"], 1, "first", "second")
        self.assertEqual(len(message.splitlines()), 2)

    def test_missing_folder(self):
        name = self.write("a.wat", '(module (func (export "_start")))')
        self.refused(["--dir", "nowhere", name], 1, "nowhere", "No such file")


if __name__ == "__main__":
    unittest.main()
