"""The plain path, on lists too long to write out and in what a user sees of a run."""

import unittest

from harness import ProgramTest

COUNT = 48  # of each of six types
BOX = "(ref null $box)"
TYPES = f"i32 f64 {BOX} v128 i64 funcref " * COUNT
WIDTH = 6 * COUNT


def make(number):
    return (f"i32.const {number} f64.const {number} i32.const {number} struct.new $box "
            f"v128.const i32x4 1 2 3 {number} i64.const {number} ref.func $forward ")


def digest(number):
    first = 6 * number
    parts = [f"local.get {first}", f"local.get {first + 1} i32.trunc_f64_s",
             f"local.get {first + 2} struct.get $box 0",
             f"local.get {first + 3} i32x4.extract_lane 3", f"local.get {first + 4} i32.wrap_i64",
             f"local.get {first + 5} ref.is_null"]
    return " ".join(f"i32.const 3 i32.mul {part} i32.add" for part in parts)


def expected_digest():
    total = 0
    for number in range(COUNT):
        for part in [number] * 5 + [0]:
            total = (3 * total + part) % 2**32
    return total


GETS = " ".join(f"local.get {index}" for index in range(WIDTH))
FIELDS = " ".join(f"local.get $record struct.get $record {index}" for index in range(WIDTH))
COLLECT = "i32.const 0 struct.new $box drop"
# Under it, so that a branch has to move the list.
JUNK = "(block (type $pass) call $stash i64.const 9 ref.null none call $unstash {})"

# Each takes the list and gives it again.
PASSAGES = {
    "call": "call $forward",
    "call_indirect": "i32.const 0 call_indirect (type $pass)",
    "call_ref": "ref.func $forward call_ref $pass",
    "tail calls": "call $tail",
    "br": JUNK.format("br 0"),
    "br_if": JUNK.format("global.get $one br_if 0 unreachable"),
    "br_table": f"(block (type $pass) {JUNK.format('global.get $one br_table 0 1 0')} unreachable)",
    "if": "global.get $one (if (type $pass) (then call $forward)) "
          "global.get $one i32.eqz (if (type $pass) (then unreachable))",
    "loop": "(loop (type $pass) call $stash i32.const 1 call $unstash "
            "(local.tee $count (i32.eqz (local.get $count))) br_if 0 call $stash drop "
            "call $unstash)",
    "try_table": "(block (type $pass) (try_table (type $pass) (catch $other 0) (catch $tag 0) "
                 "call $thrower))",
    "catch_ref": f"(block (param {TYPES}) (result {TYPES} exnref) "
                 "(try_table (type $pass) (catch_ref $tag 0) throw $tag) unreachable) drop",
    "rethrow": f"try (type $pass) try (type $pass) throw $tag catch $tag try {COLLECT} "
               "throw $other_small catch_all rethrow 1 end end catch $tag end",
}

WIDE = f"""(module
  (type $box (struct (field i32)))
  (type $pass (func (param {TYPES}) (result {TYPES})))
  (type $record (struct (field {TYPES})))
  (type $shorts (array i16))
  (type $boxes (array {BOX}))
  (tag $tag (param {TYPES})) (tag $other (param {TYPES})) (tag $other_small)
  (global $one (mut i32) (i32.const 1))
  (global $stashed (mut (ref null $record)) (ref.null none))
  (table funcref (elem $forward))
  (func $forward (type $pass) {COLLECT} {GETS})
  (func $tail (type $pass) {GETS} return_call $last)
  (func $last (type $pass) {GETS} i32.const 0 return_call_indirect (type $pass))
  (func $thrower (type $pass) {GETS} throw $tag)
  (func $stash (param {TYPES}) {GETS} struct.new $record global.set $stashed)
  (func $unstash (result {TYPES}) (local $record (ref null $record))
    global.get $stashed local.set $record {COLLECT} {FIELDS} return)
  (func $make (result {TYPES}) {''.join(map(make, range(COUNT)))})
  (func $digest (param {TYPES}) (result i32) i32.const 0 {' '.join(map(digest, range(COUNT)))})
  {' '.join(f'''(func (export "{name}") (result i32) (local $count i32)
                 call $make {code} {COLLECT} call $digest)''' for name, code in PASSAGES.items())}
  (func (export "shorts") (param i32) (result i32)
    {' '.join(f'i32.const {65536 + number}' for number in range(20))} array.new_fixed $shorts 20
    local.get 0 array.get_u $shorts)
  (func (export "boxes") (param i32) (result i32)
    {' '.join(f'i32.const {number} struct.new $box' for number in range(20))}
    array.new_fixed $boxes 20 {COLLECT} local.get 0 array.get $boxes struct.get $box 0))
{''.join(f'(assert_return (invoke "{name}") (i32.const {expected_digest()}))' for name in PASSAGES)}
{''.join(f'(assert_return (invoke "{name}" (i32.const {index})) (i32.const {index}))'
         for name in ["shorts", "boxes"] for index in [0, 7, 19])}
"""

CASES = 2500  # more than two superblocks hold
LONG_TABLE = f"""(module (func (export "choose") (param i32) (result i32)
  {'block (result i32) ' * 300} i32.const 0 local.get 0
  br_table {' '.join(str(case % 300) for case in range(CASES))}
  {'end i32.const 1 i32.add ' * 300}))
{''.join(f'''(assert_return (invoke "choose" (i32.const {index}))
                            (i32.const {300 - min(index, CASES - 1) % 300}))'''
         for index in [0, 1, 1023, 1024, 1025, 2047, 2048, 2049, 2498, 2499, 2500, 2**32 - 1])}
"""

# Every product is used twice, so one superblock spills more than a frame usually has room for.
PRODUCTS = " ".join(f"local.get 0 i64.const {1001 + 2 * n} i64.mul i64.add" for n in range(40))
SPILLS = f"""(module (func (export "sum") (param i64) (result i64)
  (block (br 0)) i64.const 0 {PRODUCTS} {PRODUCTS}))
(assert_return (invoke "sum" (i64.const 1)) (i64.const {2 * sum(range(1001, 1081, 2))}))
"""

LEVELS = 30  # lists, which make a frame of 200 KB
HIGH = f"""(module (type $box (struct (field i32)))
  (func $make (result {TYPES}) {''.join(map(make, range(COUNT)))})
  (func $digest (param {TYPES}) (result i32) i32.const 0 {' '.join(map(digest, range(COUNT)))})
  (func $forward (export "high") (result i32) (local i32)
    {'call $make ' * LEVELS} {COLLECT}
    {'call $digest local.get 0 i32.add local.set 0 ' * LEVELS} local.get 0)
  (func (export "too high") {'call $make ' * 3000} unreachable))
(assert_return (invoke "high") (i32.const {LEVELS * expected_digest() % 2**32}))
(assert_exhaustion (invoke "too high") "call stack exhausted")
"""

# Its code is long enough to be moved in pieces.
LONG_CODE = f"""(module (type $pass (func (param {'i32 f64 ' * 9}) (result {'i32 f64 ' * 9})))
  (func $count (type $pass) (i32.add (local.get 0) (i32.const 1))
    {' '.join(f'local.get {index}' for index in range(1, 18))})
  (func (export "calls") (result i32)
    {'i32.const 0 f64.const 0 ' * 9} {'call $count ' * 12_000} {'drop ' * 17}))
(assert_return (invoke "calls") (i32.const 12000))
"""

COUNTER = """(module (memory 1)
  (func $inner (param i32) (result i32)
    (block (result i32) (br_if 0 (i32.const 1) (local.get 0)) drop (i32.load (i32.const -1))))
  (func $outer (export "outer") (param $left i32) (result i32)
    (loop $again (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (call $inner (local.get $left)))
  (func (export "count") (param $left i32) (result i32)
    (loop $again
      (if (call $inner (i32.const 1)) (then nop) (else unreachable))
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (i32.const 7))
  (func (export "spin") (loop (br 0))))"""


class Plain(ProgramTest):
    def passes(self, script, assertions, *options):
        self.assertEqual(self.output("wast", "--verify", *options, self.write("a.wast", script)),
                         f"{assertions} passed, 0 failed, 0 skipped\n")

    def test_wide_lists_pass_through_every_construct(self):
        # Without --plain, functions of both paths call each other.
        for options in ["--plain", "--plain --lazy --metered --no-signals", ""]:
            with self.subTest(options):
                self.passes(WIDE, len(PASSAGES) + 6, "--gc-stress", *options.split())

    def test_a_branch_table_spans_superblocks(self):
        self.passes(LONG_TABLE, 12, "--plain")

    def test_a_frame_grows_for_the_spills_of_a_later_superblock(self):
        self.passes(SPILLS, 1, "--plain")

    def test_a_large_frame_keeps_its_references_or_overflows_the_stack(self):
        for options in ["--gc-stress", "--no-signals"]:
            self.passes(HIGH, 2, "--plain", options)

    def test_long_code_reaches_the_image_whole(self):
        script = self.write("a.wast", LONG_CODE)
        for options in ["--plain", "--plain --lazy"]:
            self.assertEqual(self.output("wast", *options.split(), script),
                             "1 passed, 0 failed, 0 skipped\n")

    def test_a_backtrace_is_the_same(self):
        run = ["--invoke", "outer", self.write("a.wat", COUNTER), "3"]
        self.assertEqual(self.refused(["run", "--plain", *run], 134, "at inner", "at outer"),
                         self.refused(["run", *run], 134))

    def test_fuel_is_the_same(self):
        run = ["--invoke", "count", self.write("a.wat", COUNTER), "10"]
        needed = 2 + 10 * 13
        for option in ["--eager", "--plain"]:
            self.assertEqual(self.output("run", "--fuel", str(needed), option, *run), "7\n")
            self.refused(["run", "--fuel", str(needed - 1), option, *run], 134, "fuel")

    def test_a_loop_is_interrupted(self):
        run = ["--plain", "--timeout", "500ms", "--max-compile-time", "100s", "--invoke", "spin",
               self.write("a.wat", COUNTER)]
        for option in ["--eager", "--no-signals"]:
            self.refused(["run", option, *run], 134, "interrupted", "at spin")

    def test_explain_shows_each_superblock(self):
        module = self.write("a.wat", COUNTER)
        text = self.wasmunch("explain", "--plain", "--func", "outer", module).stdout
        self.assertEqual(text.count("on the plain path"), 2)
        self.assertEqual(text.count("-- asm"), 2)


if __name__ == "__main__":
    unittest.main()
