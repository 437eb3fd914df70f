"""A component costs what its modules do, and is refused if it asks for far more than its size."""

import unittest

from costly_components import SHAPES, padded, planned_modules
from harness import ProgramTest

MOST_MODULES = 4000
MOST_ADAPTERS = 10000


class Costs(ProgramTest):
    def test_a_module_is_decoded_once(self):
        """Decoded, it takes 14 MiB."""
        count = b"\xc0\x9a\x0c"  # 200,000
        module = (b"\0asm\1\0\0\0" + b"\1\4\1\x60\0\0"
                  + b"\3\xc3\x9a\x0c" + count + bytes(200000)
                  + b"\x0a\xc3\xcf\x24" + count + b"\2\0\x0b" * 200000)
        size = bytes([len(module) & 127 | 128, len(module) >> 7 & 127 | 128, len(module) >> 14])
        for contents in [module, b"\0asm\x0d\0\1\0\1" + size + module]:
            words = ["validate", self.write("a.wasm", contents), "--max-compile-memory"]
            self.output(*words, "24M")
            self.refused([*words, "12M"], 1, "memory")

    def test_the_modules_to_compile_have_a_limit(self):
        definitions = "".join(f"(core module) (core instance (instantiate {index}))"
                              for index in range(MOST_MODULES + 1))
        self.refused(["validate", self.write("a.wat", f"(component {definitions})")], 1,
                     f"more than {MOST_MODULES} different modules")

    def test_memory_follows_the_size(self):
        """The host's own limit is only a little higher, and would give another message."""
        size = 3 << 20
        for shape in SHAPES:
            with self.subTest(shape.__name__):
                file = self.write("a.wasm", padded(shape(), size))
                self.refused(["validate", "--max-compile-memory", "96M", file], 1,
                             "too much memory to load the component")

    def test_a_larger_file_may_have_more(self):
        self.output("validate", self.write("a.wasm", padded(planned_modules(), 5 << 20)))

    def test_memory_follows_the_size_of_a_text(self):
        file = self.write("a.wat", f"(component {'(core module)' * 80000})")
        self.refused(["validate", "--max-compile-memory", "80M", file], 1,
                     "too much memory to load the component")

    def test_many_adapters_fit(self):
        self.write("a.wat", f"""(component
            (core module $m (func (export "f"))) (core instance $i (instantiate $m))
            (func $f (canon lift (core func $i "f")))
            {"(core func (canon lower (func $f)))" * MOST_ADAPTERS})""")
        self.output("validate", "--max-compile-memory", "24M", "a.wat")

    def test_a_long_name_counts_each_time_that_it_is_looked_up(self):
        def text(name):
            instances = '(core instance (instantiate $user (with "m" (instance $i))))' * 3000
            return f"""(component
                (core module $giver (func (export "{name}")))
                (core module $user (import "m" "{name}" (func)))
                (core instance $i (instantiate $giver)) {instances})"""

        self.output("validate", self.write("a.wat", text("a" * 1000)))
        self.refused(["validate", self.write("a.wat", text("a" * 100000))], 1, "would take more")


if __name__ == "__main__":
    unittest.main()
