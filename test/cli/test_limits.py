"""The limits of docs/limits.md: a module at one is accepted, and one past it refused by name."""

import unittest

from harness import ProgramTest

HEADER = b"\0asm\1\0\0\0"
TYPE, IMPORT, FUNCTION, TABLE, MEMORY, GLOBAL, EXPORT = range(1, 8)
ELEMENT, CODE, DATA, TAG = 9, 10, 11, 13
I32, EMPTY_FUNCTION_TYPE, END = b"\x7f", b"\x60\0\0", b"\x0b"
I32_CONST_0, UNREACHABLE, NOP, CALL_0 = b"\x41\0", b"\0", b"\1", b"\x10\0"


def leb(number):
    return bytes([number & 127 | 128]) + leb(number >> 7) if number > 127 else bytes([number])


def repeat(count, item):
    return leb(count) + item * count


def sized(contents):
    return leb(len(contents)) + contents


def section(number, contents):
    return bytes([number]) + sized(contents)


ONE_TYPE = section(TYPE, repeat(1, EMPTY_FUNCTION_TYPE))


def functions(count, body, before_code=b"", types=ONE_TYPE):
    return (types + section(FUNCTION, repeat(count, b"\0")) + before_code
            + section(CODE, repeat(count, sized(body))))


def giving(results):
    return section(TYPE, b"\1\x60\0" + repeat(results, I32))


def subtypes(depth):
    chain = b"".join(b"\x50\1" + leb(index) + b"\x5f\0" for index in range(depth))
    return section(TYPE, leb(depth + 1) + b"\x50\0\x5f\0" + chain)


def exports(count):
    entries = b"".join(b"\6%06x\0\0" % index for index in range(count))
    return functions(1, b"\0" + END, section(EXPORT, leb(count) + entries))


def fixed_array(length):
    types = section(TYPE, leb(2) + EMPTY_FUNCTION_TYPE + b"\x5e" + I32 + b"\0")
    code = UNREACHABLE + b"\xfb\x08\1" + leb(length) + UNREACHABLE
    return functions(1, b"\0" + code + END, types=types)


# The words of the refusal, the limit, and the sections of a module with so many.
LIMITS = [
    ("types", 1_000_000, lambda n: section(TYPE, repeat(n, EMPTY_FUNCTION_TYPE))),
    ("supertypes", 63, subtypes),
    ("parameters", 1000, lambda n: section(TYPE, b"\1\x60" + repeat(n, I32) + b"\0")),
    ("results", 1000, lambda n: section(TYPE, b"\1\x60\0" + repeat(n, I32))),
    ("fields", 10_000, lambda n: section(TYPE, b"\1\x5f" + repeat(n, I32 + b"\0"))),
    ("imports", 1_000_000, lambda n: ONE_TYPE + section(IMPORT, repeat(n, b"\0\0\0\0"))),
    ("exports", 1_000_000, exports),
    ("functions", 1_000_000, lambda n: functions(n, b"\0" + END)),
    ("tables", 100_000, lambda n: section(TABLE, repeat(n, b"\x70\0\0"))),
    ("memories", 100, lambda n: section(MEMORY, repeat(n, b"\0\0"))),
    ("globals", 1_000_000, lambda n: section(GLOBAL, repeat(n, I32 + b"\0" + I32_CONST_0 + END))),
    ("tags", 1_000_000, lambda n: ONE_TYPE + section(TAG, repeat(n, b"\0\0"))),
    ("data segments", 100_000, lambda n: section(DATA, repeat(n, b"\1\0"))),
    ("bytes in a function", 7_654_321, lambda n: functions(1, b"\0" + NOP * (n - 2) + END)),
    ("locals", 50_000, lambda n: functions(1, b"\1" + leb(n) + I32 + END)),
    ("array.new_fixed", 10_000, fixed_array),
]

# A module at one of these takes hundreds of megabytes, so only the refusal is tried.
COSTLY_LIMITS = [
    ("element segments", 10_000_000, lambda n: section(ELEMENT, repeat(n, b"\1\0\0"))),
    ("elements", 10_000_000,
     lambda n: functions(1, b"\0" + END, section(ELEMENT, b"\1\1\0" + repeat(n, b"\0")))),
]


class Limits(ProgramTest):
    def module(self, sections):
        return self.write("module.wasm", HEADER + sections)

    def test_a_module_at_a_limit_is_accepted(self):
        for words, limit, sections in LIMITS:
            with self.subTest(words):
                self.assertEqual(self.output("validate", self.module(sections(limit))), "")

    def test_a_module_past_a_limit_is_refused_by_name(self):
        for words, limit, sections in LIMITS + COSTLY_LIMITS:
            with self.subTest(words):
                self.refused(["validate", self.module(sections(limit + 1))], 1, "too many", words,
                             f"limit is {limit}")

    def test_too_many_operands(self):
        name = self.module(functions(1, b"\0" + CALL_0 * 2**19 + END, types=giving(16)))
        self.refused(["validate", name], 1, "too many operands", "8388608")

    def test_long_lists_of_values_have_no_limit(self):
        name = self.module(functions(2000, b"\0" + CALL_0 + END, types=giving(1000)))
        self.assertEqual(self.output("compile", name, "-o", "out"), "")

    def test_a_file_past_the_limit_is_not_read(self):
        name = self.module(b"")
        with open(self.folder / name, "ab") as file:
            file.truncate(2**30 + 1)
        self.refused(["run", name], 1, "larger than 1073741824 bytes")
        self.refused(["validate", name], 1, "too large")

    def test_a_count_that_the_file_cannot_hold_is_refused_by_name(self):
        count = leb(900_000)
        cases = [(words, section(number, count)) for words, number in [
            ("types", TYPE), ("imports", IMPORT), ("functions", FUNCTION), ("tables", TABLE),
            ("memories", MEMORY), ("globals", GLOBAL), ("exports", EXPORT), ("tags", TAG),
            ("element segments", ELEMENT), ("functions", CODE), ("data segments", DATA)]]
        cases += [
            ("bytes in a section", bytes([TYPE]) + count),
            ("parameters", section(TYPE, b"\1\x60" + count)),
            ("bytes of a name", section(IMPORT, b"\1" + count)),
            ("elements", section(ELEMENT, b"\1\1\0" + count)),
            ("bytes of data", section(DATA, b"\1\1" + count)),
            ("declarations", functions(1, count)),
            ("labels", functions(1, b"\0" + I32_CONST_0 + b"\x0e" + count)),
            ("catch clauses", functions(1, b"\0\x1f\x40" + count)),
        ]
        for words, sections in cases:
            with self.subTest(words):
                self.refused(["validate", self.module(sections)], 1, f"900000 {words}, but")


if __name__ == "__main__":
    unittest.main()
