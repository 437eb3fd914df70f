"""Valid modules that cost as much to compile as they can, for their size.

Each form takes a rough size in bytes, and gives a module in the binary format. As a program,
`costly_modules.py FOLDER NAME...` writes small ones, for a fuzzer to start from.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

HEADER = b"\0asm\1\0\0\0"
I32, I64, F64, V128, ANYREF = b"\x7f", b"\x7e", b"\x7c", b"\x7b", b"\x6e"
WIDTH = 1000
MIXED = (I32 + F64 + ANYREF + V128) * (WIDTH // 4)

# Each of the first types is that of the import with the same number.
NOTHING, PASS, GIVE, TAKE, NUMBER, MAKE, USE, STRUCT, ARRAY, FIRST_OWN_TYPE = range(10)
FIRST_FUNCTION = USE + 1

UNREACHABLE, ELSE, END, RETURN, DROP = b"\0", b"\5", b"\x0b", b"\x0f", b"\x1a"
BLOCK, LOOP, IF, TRY, CATCH_ALL = b"\2\x40", b"\3\x40", b"\4\x40", b"\6\x40", b"\x19"
ZERO, ADD = b"\x41\0", b"\x6a"

Form = Callable[[int], bytes]
FORMS: dict[str, Form] = {}


def form(generate: Form) -> Form:
    FORMS[generate.__name__] = generate
    return generate


def leb(number: int) -> bytes:
    return bytes([number & 127 | 128]) + leb(number >> 7) if number > 127 else bytes([number])


def with_index(opcode: int) -> Callable[[int], bytes]:
    return lambda index: bytes([opcode]) + leb(index)


call, get, put, br, br_if = map(with_index, b"\x10\x20\x21\x0c\x0d")
block_of, loop_of, if_of, throw, return_call = map(with_index, b"\2\3\4\x08\x12")


def vector(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return leb(len(listed)) + b"".join(listed)


def sized(contents: bytes) -> bytes:
    return leb(len(contents)) + contents


def section(number: int, items: Iterable[bytes]) -> bytes:
    return bytes([number]) + sized(vector(items))


def custom(name: bytes, contents: bytes) -> bytes:
    return b"\0" + sized(sized(name) + contents)


def each(count: int, pattern: Callable[[int], bytes]) -> bytes:
    return b"".join(map(pattern, range(count)))


def fill(size: int, pattern: bytes) -> bytes:
    return pattern * (size // len(pattern))


def br_table(labels: Iterable[int]) -> bytes:
    encoded = list(map(leb, labels))
    return b"\x0e" + leb(len(encoded) - 1) + b"".join(encoded)


def body(code: bytes, count: int = 0, kind: bytes = I32) -> bytes:
    """It ends in `unreachable`, so the code may leave anything on the stack."""
    return (b"\1" + leb(count) + kind if count else b"\0") + code + UNREACHABLE + END


def module(bodies: list[bytes], wide: bytes = I32 * WIDTH, signature: int = NOTHING,
           own_types: Iterable[bytes] = (), last: bytes = b"") -> bytes:
    signatures = [(b"", b""), (wide, wide), (b"", wide), (wide, b""), (b"", I32), (b"", ANYREF),
                  (ANYREF, b"")]
    types = [*(b"\x60" + sized(takes) + sized(gives) for takes, gives in signatures),
             b"\x5f" + vector(bytes([kind, 1]) for kind in wide), b"\x5e" + wide[:1] + b"\1"]
    return (HEADER + section(1, [*types, *own_types])
            + section(2, (b"\1m\1" + bytes([97 + index, 0, index]) for index in range(USE + 1)))
            + section(3, [leb(signature)] * len(bodies)) + section(4, [b"\x70\0\1"])
            + section(5, [b"\0\1"]) + section(13, [b"\0" + leb(TAKE), b"\0" + leb(NOTHING)])
            + section(10, map(sized, bodies)) + last)


def between_lists(pattern: bytes, size: int, wide: bytes = MIXED) -> bytes:
    """A pattern that takes and gives a wide list, again and again."""
    return module([body(call(GIVE) + fill(size, pattern) + call(TAKE))], wide)


# Wide lists

@form
def calls(size: int) -> bytes:
    return between_lists(call(PASS), size, I32 * WIDTH)


@form
def mixed_calls(size: int) -> bytes:
    return between_lists(call(PASS), size)


@form
def mixed_calls_with_a_handler(size: int) -> bytes:
    return module([body(TRY + call(GIVE) + fill(size, call(PASS)) + call(TAKE) + CATCH_ALL + END)],
                  MIXED)


@form
def short_lists(size: int) -> bytes:
    return between_lists(call(PASS), size, MIXED[:16])


@form
def indirect_calls(size: int) -> bytes:
    return between_lists(ZERO + bytes([0x11, PASS, 0]), size)


@form
def calls_of_references(size: int) -> bytes:
    return between_lists(bytes([0xd0, PASS, 0x14, PASS]), size)


@form
def tail_calls(size: int) -> bytes:
    once = call(NUMBER) + if_of(PASS) + return_call(PASS) + END
    return module([body(call(GIVE) + fill(size, once))], MIXED, GIVE)


@form
def returns(size: int) -> bytes:
    return module([body(call(GIVE) + fill(size, call(NUMBER) + if_of(PASS) + RETURN + END))], MIXED,
                  GIVE)


@form
def branches(size: int) -> bytes:
    code = call(GIVE) + fill(size, call(PASS) + call(NUMBER) + br_if(0))
    return module([body(block_of(GIVE) + code + END + call(TAKE))], MIXED)


@form
def loops(size: int) -> bytes:
    return between_lists(loop_of(PASS) + call(NUMBER) + br_if(0) + END, size)


@form
def ifs(size: int) -> bytes:
    return between_lists(call(NUMBER) + if_of(PASS) + call(PASS) + END, size)


@form
def branch_tables(size: int) -> bytes:
    once = block_of(GIVE) + call(GIVE) + call(NUMBER) + br_table(range(120)) + END + call(TAKE)
    code = block_of(GIVE) * 120 + fill(size, once) + call(GIVE) + (END + call(PASS)) * 120
    return module([body(code)], MIXED)


@form
def throws(size: int) -> bytes:
    return between_lists(bytes([6, PASS]) + throw(0) + b"\7\0" + END, size)


@form
def catch_clauses(size: int) -> bytes:
    clauses = vector([b"\0\0\0"] * (size // 3))
    code = b"\x1f\x40" + clauses + call(NOTHING) + END + call(GIVE)
    return module([body(block_of(GIVE) + code + END + call(TAKE))], MIXED)


@form
def structs(size: int) -> bytes:
    return module([body(fill(size, call(GIVE) + bytes([0xfb, 0, STRUCT]) + call(USE)))], MIXED)


@form
def arrays(size: int) -> bytes:
    once = call(GIVE) * 10 + bytes([0xfb, 8, ARRAY]) + leb(10 * WIDTH) + call(USE)
    return module([body(fill(size, once))], ANYREF * WIDTH)


@form
def high_stack(size: int) -> bytes:
    count = min(size // 4, 8000)
    return module([body(call(GIVE) * count + call(TAKE) * count)], ANYREF * WIDTH)


@form
def unreachable_lists(size: int) -> bytes:
    return module([body(UNREACHABLE + fill(size, call(PASS) + block_of(PASS) + END))], MIXED)


@form
def deep_subtypes(size: int) -> bytes:
    def reference(depth: int) -> bytes:
        return b"\x64" + leb(FIRST_OWN_TYPE + depth | 128)[:1] + b"\0"
    chain = [b"\x50\0\x5f\0", *(b"\x50\1" + leb(FIRST_OWN_TYPE + n) + b"\x5f\0" for n in range(63))]
    narrowing = b"\x60" + vector([reference(0)] * WIDTH) + vector([reference(63)] * WIDTH)
    return module([body(UNREACHABLE + fill(size, call(FIRST_FUNCTION)))],
                  signature=FIRST_OWN_TYPE + 64, own_types=[*chain, narrowing])


@form
def functions_of_wide_types(size: int) -> bytes:
    return module([body(call(GIVE) + RETURN)] * (size // 8), MIXED, PASS)


@form
def unused_parameters(size: int) -> bytes:
    return module([b"\0" + END] * (size // 4), MIXED, TAKE)


@form
def few_unused_parameters(size: int) -> bytes:
    return module([b"\0" + END] * (size // 4), MIXED[:20], TAKE)


# Values that are live in many places

@form
def references_across_tables(size: int) -> bytes:
    targets = min(round(size ** 0.5), 1000)
    once = call(NUMBER) + br_table(range(targets)) + END
    code = (BLOCK * targets + each(targets, lambda n: BLOCK + call(MAKE) + put(n) + once)
            + (END + call(NOTHING)) * targets + each(2 * targets, lambda n: get(n) + call(USE)))
    return module([body(code, 2 * targets, ANYREF)])


@form
def few_references_across_tables(size: int) -> bytes:
    once = each(60, lambda n: call(MAKE) + put(n)) + call(NUMBER) + br_table(range(120))
    table = BLOCK + call(NUMBER) + br_table(range(121)) + END
    code = (BLOCK * 120 + BLOCK + once + END + fill(size, table + call(MAKE) + put(0))
            + (END + call(NOTHING)) * 120 + each(60, lambda n: get(n) + call(USE)))
    return module([body(code, 60, ANYREF)])


@form
def roots_at_calls(size: int) -> bytes:
    return module([body(call(MAKE) * (size // 4) + call(USE) * (size // 4))])


@form
def changing_roots(size: int) -> bytes:
    code = fill(size, each(60, lambda n: get(n) + call(USE) + call(MAKE) + put(n)))
    return module([body(code, 60, ANYREF)])


@form
def locals_at_handlers(size: int) -> bytes:
    assign = each(64, lambda n: call(NUMBER) + put(n))
    code = (TRY + fill(size, assign + call(NOTHING) * 200) + CATCH_ALL + END
            + ZERO + each(64, lambda n: get(n) + ADD) + IF + call(NOTHING) + END)
    return module([body(code, 64)])


@form
def permuted_locals(size: int) -> bytes:
    rotate = each(64, get) + each(64, lambda n: put(n * 5 % 64))
    code = (each(64, lambda n: call(NUMBER) + put(n))
            + LOOP + fill(size, rotate + (get(0) + br_if(0)) * 200) + END)
    return module([body(code, 64)])


@form
def nested_loops(size: int) -> bytes:
    assign = each(64, lambda n: get(n) + call(NUMBER) + ADD + put(n))
    return module([body(LOOP * (size // 7) + assign + (get(0) + br_if(0) + END) * (size // 7), 64)])


@form
def budget_ladder(size: int) -> bytes:
    """Ever costlier functions, so that some are near their budgets."""
    counts = [size * step // 800 for step in range(1, 21)]
    return module([body(call(MAKE) * count + call(USE) * count) for count in counts])


@form
def many_locals(size: int) -> bytes:
    count = min(size // 12, 50_000)
    code = (LOOP + each(count, lambda n: get(n) + IF + call(NUMBER) + put(n) + END) + br(0) + END)
    return module([body(code, count)])


@form
def late_locals(size: int) -> bytes:
    return module([body(get(49_999) + call(USE), 50_000, ANYREF)] * (size // 16))


# Instructions that are large for their bytes

@form
def conversions(size: int) -> bytes:
    return module([body(call(NUMBER) + b"\xad" + fill(size, b"\xba\xb1"))])


@form
def divisions(size: int) -> bytes:
    return module([body(fill(size, call(GIVE) + b"\x7f" * (WIDTH - 1) + DROP))], I64 * WIDTH)


@form
def allocations(size: int) -> bytes:
    return module([body(fill(size, bytes([0xfb, 1, STRUCT]) + call(USE)))], I64 * 30)


@form
def calls_with_a_handler(size: int) -> bytes:
    return module([body(TRY + fill(size, call(NOTHING)) + CATCH_ALL + END)])


@form
def nested_handlers(size: int) -> bytes:
    count = size // 9
    return module([body((TRY + call(NOTHING)) * count + (b"\7\1\x09\0" + END) * count)])


@form
def nested_blocks(size: int) -> bytes:
    return module([body(BLOCK * (size // 3) + END * (size // 3))])


@form
def one_branch_table(size: int) -> bytes:
    count = size // 8
    return module([body(BLOCK * count + call(NUMBER) + br_table(range(count))
                        + (END + call(NOTHING)) * count)])


@form
def small_branch_tables(size: int) -> bytes:
    once = BLOCK + call(NUMBER) + br_table(range(121)) + END
    return module([body(BLOCK * 120 + fill(size, once) + (END + call(NOTHING)) * 120)])


@form
def peeled_loops(size: int) -> bytes:
    read = get(0) + bytes([0xfb, 22, ARRAY]) + ZERO + bytes([0xfb, 11, ARRAY])
    once = call(MAKE) + put(0) + LOOP + (read + br_if(0)) + END
    return module([body(fill(size, once), 1, ANYREF)])


def inliners(size: int, last: bytes = b"") -> bytes:
    leaf = b"\0" + ZERO + b"\x29\0\0" + b"\xba\xb1" * 90 + DROP + END
    caller = body(LOOP + call(FIRST_FUNCTION) + END)
    return module([leaf, *[caller] * (size // 10)], last=last)


@form
def inlining(size: int) -> bytes:
    return inliners(size)


# What debug information repeats

@form
def long_names(size: int) -> bytes:
    names = b"\1" + sized(vector([leb(FIRST_FUNCTION) + sized(b"\1" * 4000)]))
    leaf = b"\0" + call(NOTHING) + END
    return module([leaf, *[body(call(FIRST_FUNCTION))] * (size // 7)], last=custom(b"name", names))


@form
def long_paths(size: int) -> bytes:
    def with_length(contents: bytes) -> bytes:
        return len(contents).to_bytes(4, "little") + contents
    header = b"\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1" + b"\0" + b"p" * (size // 2) + b"\0" * 5
    program = b"\0\5\2\1\0\0\0" + b"\1" + b"\2" + leb(size) + b"\0\1\1"
    lines = with_length(b"\4\0" + with_length(header) + program)
    return module([body(call(NOTHING))] * (size // 14), last=custom(b".debug_line", lines))


# Sections

@form
def empty_functions(size: int) -> bytes:
    return module([b"\0" + END] * min(size // 4, 1_000_000))


@form
def types(size: int) -> bytes:
    chain = [b"\x50\0\x5f\0", *(b"\x50\1" + leb(FIRST_OWN_TYPE + n) + b"\x5f\0" for n in range(62))]
    leaf = b"\x50\1" + leb(FIRST_OWN_TYPE + 62) + b"\x5f\0"
    return module([], own_types=[*chain, b"\x4e" + vector([leaf] * min(size // 5, 999_000))])


@form
def group_of_empty_types(size: int) -> bytes:
    return module([], own_types=[b"\x4e" + vector([b"\x5f\0"] * min(size // 2, 999_000))])


@form
def elements(size: int) -> bytes:
    return (HEADER + section(1, [b"\x60\0\0"]) + section(3, [b"\0"])
            + section(9, [b"\1\0" + vector([b"\0"] * size)]) + section(10, [sized(b"\0" + END)]))


if __name__ == "__main__":
    for chosen in sys.argv[2:]:
        Path(sys.argv[1], f"{chosen}.wasm").write_bytes(FORMS[chosen](200))
