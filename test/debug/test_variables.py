"""gdb prints the variables of C and C++ by name and type."""

import re
import unittest

from debugging import DebugTest

# What holds in `visit` during its first call of `show`.
IN_VISIT = [
    "sum => 20", "index => 0", "visits => 41", "scale => 1.5", "point => {x = 10, y = 20}",
    'text => "second"', "array[2] => 30", "*array@3 => {10, 20, 30}",
    "*node => {value = 1, next = 0x.*, small = 5, colour = BLUE, .*}", "node->next->value => 2",
    "node->next->next => 0x0", 'node->name => "first"', "node->name[1] => 'i'",
    "node->weights[1] => -2.25", "(*link)->colour => GREEN", "*link == node->next => 1",
    "((struct Node *) opaque)->value => 2", "head == node => 1", "total => -5000000000",
    "primes => {3, 3, 5, 7}", 'names[1] => "second"', "sizeof(struct Node) => 24",
]


class C(DebugTest):
    def test_unoptimized_code_shows_everything_in_outer_frames(self):
        for version, options in [("4", ""), ("5", "--bounds=explicit --disable=inlining"),
                                 ("5", "--plain")]:
            with self.subTest(version=version, options=options):
                self.assert_prints(
                    [*options.split(), self.build("variables.c", "-O0", f"-gdwarf-{version}")],
                    "show", "value => 20", "up", "once => 20", "up", *IN_VISIT, "up",
                    "numbers => {10, 20, 30}", "first.next->small => 1",
                    'arguments[0] => "guest.wasm"', "down",
                    "set var point.y = 7", "point => {x = 10, y = 7}")

    def test_optimized_code_shows_right_values_or_none(self):
        for version in "45":
            with self.subTest(version=version):
                module = self.build("variables.c", "-O2", f"-gdwarf-{version}")
                log = self.gdb(["--debug-info", module], "show", "backtrace 3",
                               *["up 2", "info locals", "continue", "continue"] * 3)
                self.assert_in_order(log, r"^#1 .*show_twice \(once=20\) at variables.c:\d+$",
                                     r"^#2 .*visit \(.*scale=1.5")
                self.assertEqual(re.findall(r"^sum = (.*)\nindex = (.*)$", log, re.MULTILINE),
                                 [("20", "0"), ("60", "1"), ("150", "2")])
                for point in re.findall(r"^point = (.*)$", log, re.MULTILINE) or [""]:
                    self.assertRegex(point.replace("<optimized out>", "?"),
                                     r"^(\?|{x = (10|\?), y = (20|\?)})$")

    def test_wasm_locals_are_reachable_but_not_listed(self):
        log = self.gdb(["--debug-info", self.build("average.c", "-O1", "-g")], "average",
                       "info locals", "print local1")
        self.assert_in_order(log, r"^\$1 = 3$")
        self.assertNotIn("local", log)

    def test_long_double_has_the_guests_format(self):
        self.write("wide.c", """long double real = 1.5; _Complex long double both = {2.5, 4};
            int first(void *one, void *other) { return one == other; }
            int main(void) { return first(&real, &both); }""")
        self.execute(["clang-19", "--target=wasm32-wasi", "-g", "-c", "wide.c"])
        self.execute(["clang-19", "--target=wasm32-wasi", "wide.o"])
        self.assert_prints(["--disable=inlining", "a.out"], "first", "real => 1.5",
                           r"both => 2.5 \+ 4i")

    def test_structs_keep_the_padding_at_their_end(self):
        self.write("padded.c", """struct Padded { int wide; char narrow; } all[] = {{1, 2}, {3, 4}};
            int first(struct Padded *items) { return items->wide; }
            int main(void) { return first(all); }""")
        self.execute(["clang-19", "--target=wasm32-wasi", "-g", "-c", "padded.c"])
        self.execute(["clang-19", "--target=wasm32-wasi", "padded.o"])
        self.assert_prints(["--disable=inlining", "a.out"], "first", "sizeof *items => 8",
                           "*items@2 => {{wide = 1, narrow = 2 .*}, {wide = 3, narrow = 4 .*}}")

    def test_each_file_has_its_own_statics(self):
        for suffix, options in [("c", ""), ("cpp", "--disable=inlining")]:
            with self.subTest(suffix):
                sources = [self.write(f"{name}.{suffix}", f"static int same = {value};"
                                      f"int {name}(void) {{ return same++; }}")
                           for name, value in [("one", 1), ("two", 2)]]
                main = self.write(f"main.{suffix}", "static int same = 3; int one(), two();"
                                  "int main() { return one() + two() + same++; }")
                self.execute(["clang-19", "--target=wasm32-wasi", "-g", "-c", *sources, main])
                self.execute(["clang-19", "--target=wasm32-wasi", "one.o", "two.o", "main.o"])
                self.assert_prints([*options.split(), "a.out"], "one", "same => 1", "break two",
                                   "continue", "same => 2", "up", "same => 3")


class Cplusplus(DebugTest):
    def test_classes_references_and_namespaces(self):
        self.assert_prints(
            ["--disable=inlining", self.build("variables.cpp", "-g")], "shapes::Box<int>::area",
            "*this => {<shapes::Named> = {name = .*}, static count = 9, width = 4, height = 5}",
            "height => 5", 'name => "box"', "scale => 15", "limit => 13", "shapes::made => 3",
            "shapes::Box<int>::count => 9", "sizeof(shapes::Box<int>) => 12", "break width_of",
            "continue", "box.width => 4", "break shapes::twice(double)", "continue",
            "number => 1.5")


if __name__ == "__main__":
    unittest.main()
