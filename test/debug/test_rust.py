"""gdb prints the variables of Rust, as Debian's compiler describes them."""

import sys
import unittest
from pathlib import Path

from debugging import FOLDER, DebugTest

SKIPPED = 77


class Rust(DebugTest):
    def test_references_slices_and_enums(self):
        self.execute(["/usr/bin/rustc", "--edition=2021", "--target=wasm32-wasi", "-g",
                      str(FOLDER / "guests/variables.rs"), "-o", "guest.wasm"])
        self.assert_prints(
            ["guest.wasm"], "variables::show", "value => 7", "up", "size => 7", 'text => "text"',
            r"numbers => \[20, 30, 40\]", "numbers[1] => 30", r"maybe => \S*Some\(2\)",
            "*shape => variables::Shape::Circle{radius: 7}", "VISITS => 41",
            '*node => variables::Node {value: 1, name: "first", .*}', "node.point.y => 2.5",
            r"*node.items.data@3 => \[20, 30, 40\]", '(*node.next.0).name => "last"',
            r"(*node.next.0).next => \S*None", r"*node.shape => \S*Circle{radius: 7}", "up",
            "point => variables::Point {x: -1, y: 2.5}")
        self.output("compile", "--debug-info", "guest.wasm", "-o", "out.elf")
        self.execute(["llvm-dwarfdump-19", "--verify", "--quiet", "out.elf"])


if __name__ == "__main__":
    if not Path("/usr/lib/rustlib/wasm32-wasi").exists():
        print("libstd-rust-dev-wasm32 is not installed")
        sys.exit(SKIPPED)
    unittest.main()
