"""Help, wrong usage, and the documents that must agree with the help."""

import re
import shlex
import unittest

from harness import COMMAND, PROJECT, ProgramTest


class Usage(ProgramTest):
    def test_help_lists_the_options_of_one_command(self):
        self.assertIn("--html", self.output("--help"))
        self.assertIn("--dir", self.output("run", "-h"))
        self.assertNotIn("--html", self.output("run", "--help"))

    def test_help_as_a_command(self):
        self.assertEqual(self.output("help"), self.output("--help"))
        self.assertEqual(self.output("help", "compile"), self.output("compile", "--help"))

    def test_version(self):
        self.assertRegex(self.output("--version"), r"^wasmunch \d+\.\d+\.\d+\n$")

    def test_wrong_usage(self):
        for words, phrase in [
            ("", "Usage:"),
            ("run", "needs a file"),
            ("validate", "needs a file"),
            ("--frobnicate a.wasm", "unknown option --frobnicate"),
            ("--inv add a.wasm", "did you mean --invoke"),
            ("compile a.wasm --out=a", "did you mean --output"),
            ("--verify compile a.wasm -o out", "before its options"),
            ("--eager --lazy a.wasm", "contradict"),
            ("--timeuot=1 a.wasm", "did you mean --timeout"),
            ("help nothing", "no command nothing"),
            ("--listen 8080 a.wasm", "HOST:PORT"),
            ("--listen 127.0.0.1:65536 a.wasm", "HOST:PORT"),
            ("--allow-network ::1 a.wasm", "needs brackets"),
            ("--allow-network localhost:65536 a.wasm", "at most 65535"),
            ("-x a.wasm", "unknown option -x"),
            ("run --dir", "--dir needs a value"),
            ("--verify=yes a.wasm", "takes no value"),
            ("compile a.wasm", "-o OUT"),
            ("compile a.wasm b.wasm -o out", "takes one file"),
            ("compile a.wasm -o out --dir .", "only with --executable"),
            ("compile a.wasm -o out --target mips", "x86_64|aarch64"),
            ("run --target x86_64 a.wasm", "not an option of run"),
            ("validate --fuel 1 a.wasm", "not an option of validate"),
            ("--munch weight a.wasm", "weighted|single-pass|off"),
            ("--jobs 0 a.wasm", "from 1 to"),
            ("--fuel -1 a.wasm", "whole number"),
            ("--fuel 1.5 a.wasm", "whole number"),
            ("--fuel 18446744073709551616 a.wasm", "whole number"),
            ("--timeout soon a.wasm", "500ms"),
            ("--timeout 0 a.wasm", "500ms"),
            ("--max-memory 1X a.wasm", "a size"),
            ("--max-memory 99999999999G a.wasm", "a size"),
            ("--env =1 a.wasm", "NAME=VALUE"),
            ("--dir ::guest a.wasm", "HOST[::GUEST]"),
        ]:
            with self.subTest(words):
                self.refused(words.split(), 2, phrase)

    def test_manuals_name_every_option(self):
        options = set(re.findall(r"^  (?:-., )?(--[a-z0-9-]+)", self.output("--help"), re.M))
        self.assertGreater(len(options), 20)
        for manual in ["wasmunch.1", "command-line.md"]:
            text = (PROJECT / "docs" / manual).read_text().replace("\\-", "-")
            self.assertEqual(options - set(re.findall(r"--[a-z0-9-]+", text)), set(), manual)

    def test_program_uses_only_the_public_header(self):
        folder = PROJECT / "runtime/cli"  # explain/ and wast/ may look inside
        sources = [*folder.glob("*.[ch]"), *folder.glob("serve/*.[ch]")]
        included = {name for path in sources
                    for name in re.findall(r'#include "(.*)"', path.read_text())}
        know_nothing_of_wasm = {f"wasm/support/{name}.h"
                                for name in ["float_mode", "hash_map", "spelling", "text"]}
        self.assertEqual({name for name in included if not name.startswith("runtime/cli/")},
                         {"wasmunch.h", "wasmunch_component.h", *know_nothing_of_wasm})

    def test_manual_page_has_no_faults(self):
        manual = str(PROJECT / "docs/wasmunch.1")
        self.assertEqual(self.execute(["groff", "-man", "-ww", "-z", manual]).stderr, "")

    def complete(self, *words):
        script = f"""
            source {shlex.quote(str(PROJECT / "runtime/package/completion.bash"))}
            wasmunch() {{ {shlex.join(COMMAND)} "$@"; }}
            COMP_WORDS=(wasmunch {shlex.join(words)}) COMP_CWORD={len(words)}
            _wasmunch wasmunch
            echo "${{COMPREPLY[@]}}" """
        return self.execute(["bash", "-c", script]).stdout.split()

    def test_completion(self):
        self.assertEqual(self.complete("va"), ["validate"])
        self.assertEqual(self.complete("run", "--max-"),
                         ["--max-memory", "--max-stack", "--max-threads", "--max-compile-time",
                          "--max-compile-memory"])
        self.assertEqual(self.complete("compile", "--target", ""), ["x86_64", "aarch64"])
        self.assertEqual(self.complete("--munch", "=", "s"), ["single-pass"])
        self.assertEqual(self.complete("--disable", "pe"), ["peeling"])
        self.assertEqual(self.complete("explain", "--stage", "lo"), ["lower", "load-forwarding"])
        self.assertEqual(self.complete("validate", "--features", "cu"), ["custom-page-sizes"])
        self.assertEqual(self.complete("--features", "-gc,-th"), ["-gc,-threads"])
        self.assertEqual(self.complete("run", "--ht"), [])
        self.assertEqual(self.complete("help", "co"), ["compile"])
        self.assertEqual(self.complete("--arg"), ["--argv0"])
        self.assertEqual(self.complete("-W", "gc,max-w"), ["gc,max-wasm-stack"])
        self.assertEqual(self.complete("run", "--wasi", "inherit-e"), ["inherit-env"])


if __name__ == "__main__":
    unittest.main()
