// Rules for addresses, lengths and indices. They lean towards overlaps and the ends of memory, but
// seldom trap, so that most code runs.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

// The current type is that of the current memory's addresses.
static const Rule address[] = {
    {INT, 0, 120, "({t}.const {0..99})"},
    {INT, 0, 100, "(local.get $base_{kind})"},
    {INT, 0, 60, "({t}.add (local.get $base_{kind}) ({t}.const {1|2|4|8|16}))"},
    {INT, 0, 40, "({t}.add (local.get $base_{kind}) ({t}.shl ({t}.and (local.get {counter})"
                 " ({t}.const 63)) ({t}.const {0..3})))"},
    {INT, 0, 200, "({t}.and {T} ({t}.const {15|63|255}))"},
    {INT, 0, 80, "({t}.add ({t}.and {T} ({t}.const 63)) ({t}.const {0..200}))"},
    {INT, 0, 80, "({t}.add ({t}.and {leaf} ({t}.const 63))"
                 " ({t}.shl ({t}.and {leaf} ({t}.const 15)) ({t}.const {0..4})))"},
    // The sum wraps into the memory, which the static offset must never do.
    {INT, 0, 40, "({t}.add ({t}.or {leaf} ({t}.const -64)) ({t}.const {64..99}))"},
    {INT, 0, 40, "({t}.add ({t}.shl ({t}.or {leaf} ({t}.const -8)) ({t}.const {0..3}))"
                 " ({t}.or ({t}.and {leaf} ({t}.const 31)) ({t}.const 64)))"},
    {INT, 0, 30, "({t}.{add|sub} ({t}.or ({t}.and {leaf} ({t}.const 31)) ({t}.const 64))"
                 " ({t}.const {|-}{1..64}))"},
    {I32, 0, 50, "(i32.shl (i32.or (i32.and {leaf} (i32.const 15)) (i32.const 0x80000000))"
                 " (i32.const {1..3}))"},
    {I32, 0, 30, "(i32.wrap_i64 (i64.and {i64} (i64.const 0xffffffff000000ff)))"},
    {I64, 0, 30, "(i64.extend_i32_u (i32.and {i32} (i32.const 255)))"},
    {INT, 0, 20, "({t}.load8_u {memory} ({t}.const {0..99}))"},
    {INT, 0, 1, "({t}.sub ({t}.const {memory_size}) ({t}.const {0..20}))"},
    {I64, 0, 1, "(i64.or (i64.and {leaf} (i64.const 0x{1|ffffffff|80000000}00000000)) {address})"},
};

// In a large memory, where a wrong extension or wrap reads other bytes instead of trapping.
static const Rule far_address[] = {
    {INT, 0, 2, "({t}.const 0x{7ffffff8|7ffffffe|80000000|80000008|ffffff00})"},
    {INT, 0, 4, "({t}.{add|or} {address} ({t}.const 0x{7fffffe0|80000000|fffff000}))"},
    {INT, 0, 2, "({t}.add ({t}.shl ({t}.or ({t}.and {leaf} ({t}.const 15)) ({t}.const 0x20000000))"
                " ({t}.const 2)) (local.get $base_{kind}))"},
    {INT, 0, 2, "({t}.and {T} ({t}.const 0x8000000f))"},
    {I32, 0, 2, "(i32.add (i32.or {address} (i32.const 0x80000000)) (i32.const 0x80000000))"},
    {I32, 0, 2, "(i32.shl (i32.and {T} (i32.const 0xe000000f)) (i32.const {2|3}))"},
    {I32, 0, 1, "(i32.wrap_i64 (i64.and {i64} (i64.const 0xffffffff8000000f)))"},
    {I64, 0, 2, "(i64.add {address} (i64.const 0x{ffffffe0|100000000}))"},
    {I64, 0, 1, "(i64.const 0x10000000{0|4|8})"},
    {I64, 0, 2, "(i64.extend_i32_u (i32.and {i32} (i32.const 0x8000000f)))"},
};

static const Rule last_bytes[] = {
    {INT, 0, 2, "({t}.sub ({t}.const {memory_size}) ({t}.const {16..64}))"},
    {INT, 0, 2, "({t}.sub ({t}.const {memory_size}) ({t}.or ({t}.and {leaf} ({t}.const 47))"
                " ({t}.const 16)))"},
};

static const Rule offset[] = {
    {ALL, 0, 500, ""},
    {ALL, 0, 400, " offset={0..64}"},
    {ALL, 0, 200, " offset={127|128|255|256|257|504|512|1024|4095|4096|4097|16380|32768}"},
    {ALL, 0, 1, " offset={65520|65535|0x7fffffff|0x80000000|0xfffffff0|0xffffffff}"},
};

// What follows the name of a load or a store.
static const Rule place[] = {
    {ALL, 0, 200, "{to_address}{memory}{offset} {address}"},
    {ALL, LARGE, 100, "{to_address}{memory} offset={0|0|0|4|8|64} {far_address}"},
    {ALL, LARGE, 50, "{to_address}{memory}"
                     " offset=0x{7fffff0|7fffffc|8000000|7ffffff8|7fffffff|80000000|fffff000}"
                     " {address}"},
    {ALL, 0, 8, "{to_address}{memory} ({t}.sub ({t}.const {memory_size}) ({t}.const 16))"},
    {ALL, 0, 1, "{to_address}{memory} offset={0..7} ({t}.sub ({t}.const {memory_size})"
                " ({t}.and {leaf} ({t}.const 31)))"},
    {ALL, 0, 1, "{to_address}{memory} ({t}.sub ({t}.const {memory_size}) ({t}.const {1|2|4|8}))"},
};

static const Rule steady_place[] = {
    {ALL, 0, 1, "{to_address}{memory} offset={0..32} ({t}.and (local.get {local}) ({t}.const 63))"},
    {ALL, 0, 1, "{to_address}{memory} ({t}.const {0..32})"},
    {ALL, 0, 1, "{near}"},
};

// Few enough that neighbours often overlap, in ways that a compiler can or cannot see.
static const Rule near[] = {
    {ALL, 0, 8, "{to_address}{memory} offset={0|0|4|8|8|16} (local.get $base_{kind})"},
    {ALL, 0, 3, "{to_address}{memory} offset={0..12} (local.get $base_{kind})"},
    {ALL, 0, 2, "{to_address}{memory} ({t}.add (local.get $base_{kind}) ({t}.const {1|4|8}))"},
    {ALL, 0, 2, "{to_address}{memory} offset={0|4} ({t}.const {0|4|8|12})"},
    {ALL, 0, 1, "{to_address}{memory} ({t}.and {leaf} ({t}.const {7|12}))"},
    {ALL, LARGE, 4, "{to_address}{memory} offset={0|0x80000000} ({t}.add (local.get $base_{kind})"
                    " ({t}.const 0x{0|7ffff000}))"},
};

static const Rule pointer[] = {
    {ALL, 0, 1, "{to_address}{memory} offset={0|0|0|4} (local.get $base_{kind})"},
};

static const Rule spot[] = {
    {ALL, 0, 1, "{to_address}{memory} offset=8 (local.get $base_{kind})"},
};

// An access here may just touch one at the spot, or just miss it.
static const Rule beside[] = {
    {ALL, 0, 2, "{to_address}{memory} offset={0|1|4|5|7|9|10|11|12|15|16}"
                " (local.get $base_{kind})"},
    {ALL, 0, 1, "{to_address}{memory} ({t}.add (local.get $base_{kind})"
                " ({t}.const {1|5|7|9|11|15}))"},
};

static const Rule inner_place[] = {
    {ALL, 0, 4, "{to_address}{memory} offset={0|0|3|16|256|4096} ({t}.and {T} ({t}.const 255))"},
    {ALL, 0, 1, "{to_address}{memory} ({t}.sub ({t}.const {memory_size}) ({t}.const 16))"},
    {ALL, 0, 2, "{near}"},
};

static const Rule atomic_place[] = {
    {ALL, 0, 200, "{to_address}{memory} offset={0|0|8|64|4096} ({t}.and {T} ({t}.const 56))"},
    {ALL, 0, 1, "{place}"},
};

static const Rule length[] = {
    {INT, 0, 3, "({t}.const {0..33})"},
    {INT, 0, 1, "({t}.const {48|63|64|65|128|300})"},
    {INT, 0, 2, "({t}.and {leaf} ({t}.const {7|63|255}))"},
    // Unknown to the compiler, and at the edge of a path for short lengths.
    {INT, 0, 3, "({t}.add (global.get $unknown_{kind})"
                " ({t}.const {0|1|2|3|4|7|8|16|17|31|32|64|65}))"},
};

// Arrays have eight elements or more.
static const Rule element[] = {
    {ALL, 0, 100, "(i32.const {0..7})"},
    {ALL, 0, 200, "(i32.and {i32} (i32.const 7))"},
    {ALL, 0, 1, "(i32.const {8|9|40|-1|0x80000000})"},
};

static const Rule wide_element[] = {
    {ALL, 0, 50, "(i64.and {i64} (i64.const 7))"},
    {ALL, 0, 1, "(i64.and {i64} (i64.const 0x100000007))"},
};

// clang-format on

const Symbol place_symbols[] = {
    SYMBOL(address), SYMBOL(far_address),  SYMBOL(last_bytes),   SYMBOL(offset),
    SYMBOL(place),   SYMBOL(steady_place), SYMBOL(near),         SYMBOL(spot),
    SYMBOL(pointer), SYMBOL(beside),       SYMBOL(inner_place),  SYMBOL(atomic_place),
    SYMBOL(length),  SYMBOL(element),      SYMBOL(wide_element), {0},
};
