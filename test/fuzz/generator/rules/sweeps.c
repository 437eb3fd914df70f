// Rules for loops that sweep over arrays, alike in each element, as vector loops need.
//
// The arrays often overlap, by less than a vector or by a little more. A loop does 16 bytes of each
// in a turn, or one element, or is unrolled by two.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

static const Rule sweep_start[] = {
    {ALL, 0, 3, "(i32.add (global.get $unknown_i32) (i32.const {0|8|16|24|32|40|64|512}))"},
    {ALL, 0, 1, "(i32.add (global.get $unknown_i32) (i32.const {0..70}))"},
    {ALL, 0, 1, "(i32.const {0|4|16|32|600})"},
};

// Near the end of the memory, or of its addresses.
static const Rule sweep_edge[] = {
    {ALL, 0, 4, "(i32.sub (i32.mul (memory.size $m0) (i32.const 65536))"
                " (i32.const {64|96|100|128|160|256|260|512}))"},
    {ALL, 0, 1, "(i32.const -{8|16|64|128})"},
    {ALL, 0, 2, "{sweep_start}"},
};

static const Rule sweep_length[] = {
    {ALL, 0, 3, "(local.set $left (i32.add (i32.and (global.get $unknown_i32) (i32.const 63))"
                " (i32.const {1..24})))"},
    {ALL, 0, 1, "(local.set $left (i32.const {4|5|8|9|16|17|33|70}))"},
};

static const Rule sweep_again[] = {
    {ALL, 0, 3, "(local.tee $left (i32.sub (local.get $left) (i32.const 1)))"},
    {ALL, 0, 2, "(i32.{gt_s|ge_s|gt_u} (local.tee $left (i32.sub (local.get $left) (i32.const 1)))"
                " (i32.const {1|3}))"},
    {ALL, 0, 1, "(i32.lt_s (i32.const 0) (local.tee $left (i32.sub (local.get $left)"
                " (i32.const {2|3|4}))))"},
};

// An address that the loop reads.
static const Rule swept[] = {
    {ALL, 0, 6, "(local.get $from)"},
    {ALL, 0, 3, "(local.get $to)"},
    {ALL, 0, 3, "(i32.add (local.get ${from|to}) (i32.const {4|8|16|32|48}))"},
    {ALL, 0, 1, "(i32.const {0|16|64|200})"},
};

// Combines the value on the stack with an invariant. It never makes a NaN.
static const Rule sweep_operation[] = {
    {INT, 0, 4, "(local.get ${kind}_0) ({t}.{add|sub|mul|and|or|xor|shl|shr_s|shr_u})"},
    {INT, 0, 2, "({t}.const {3|37|-1}) ({t}.{add|mul|xor|shl|shr_s})"},
    {I32, 0, 1, "(i32.const 8) (i32.shr_s) (f32.convert_i32_{s|u}) (f32.const {0.5|-3.25})"
                " (f32.{add|mul|div|min}) (f32.{neg|abs|floor|nearest}) (i32.trunc_sat_f32_s)"},
    {INT, 0, 1, "({t}.extend{8|16}_s)"},
    {V128, 0, 3, "(local.get $v128_0) (i{8x16|16x8|32x4|64x2}.{add|sub|eq|lt_s})"},
    {V128, 0, 1, "(local.get $i32_0) (i{8x16|16x8|32x4|64x2}.{shl|shr_s|shr_u})"},
    {V128, 0, 2, "(i16x8.extend_{low|high}_i8x16_{s|u})"},
    {V128, 0, 3, "(local.get $v128_0) (i8x16.shuffle {shuffle_pattern})"},
};

static const Rule sweep_join[] = {
    {INT, 0, 1, "({t}.{add|sub|xor|mul})"},
    {V128, 0, 1, "({i32x4.add|i16x8.mul|v128.xor|i8x16.narrow_i16x8_u|i32x4.dot_i16x8_s})"},
};

#define ELEMENT(access, offset)                                                          \
    " (local.get $to) ({t}.load" access " offset=" offset " {=swept}) {=sweep_operation}" \
    " ({t}.load" access " offset=" offset " {=swept'}) {=sweep_join}"
#define STORE(load, store, offset) ELEMENT(load, offset) " ({t}.store" store " offset=" offset ")"
#define REDUCE(op, offset)                                                               \
    " (local.set ${kind} (" op " (local.get ${kind}) ({t}.load offset=" offset " {=swept})" \
    " {=sweep_operation}))"
// A minimum, a maximum, or a near miss.
#define SELECT(offset)                                                                         \
    " (local.set $i32 (select (local.tee $term (i32.load offset=" offset " {=swept}))"        \
    " (local.get $i32) (i32.{=lt_s|lt_u|gt_s|gt_u|ge_s|ne}"                                    \
    " (local.get ${=i32|term}) (local.get ${=term|term|i32}))))"
#define COUNT(offset) " (i32.{=eq|lt_u|gt_s} (i32.load8_s offset=" offset " {=swept}) (local.get $i32_0))"
// It stores what the turn before has loaded.
#define PASS_ON(offset) \
    " (local.get $to) (local.get ${kind}) (local.tee ${kind} ({t}.load offset=" offset " {=swept}))" \
    " {=sweep_join} ({t}.store offset=" offset ")"
#define ADVANCE(bytes)                                                   \
    " (local.set $to (i32.add (local.get $to) (i32.const " bytes ")))" \
    " (local.set $from (i32.add (local.get $from) (i32.const " bytes ")))"

// By a variable, which is often just the size of a turn's elements.
#define STRIDE(bytes) \
    " (local.set $to (i32.add (local.get $to) (local.get $stride_" bytes ")))" \
    " (local.set $from (i32.add (local.get $stride_" bytes ") (local.get $from)))"

// Updates an element in place. Its distance from the turn's first is a variable too.
#define UPDATE(apart, offset)                                                                \
    " (i32.add (local.get $to) " apart ") ({t}.load (i32.add (local.get $to) " apart "))"    \
    " {=sweep_operation} ({t}.load offset=" offset " {=swept}) {=sweep_join} ({t}.store)"

static const Rule sweep_strides[] = {
    {ALL, 0, 1, "(local.set $stride_8 (i32.add (global.get $unknown_i32) (i32.const {8|8|8|8|4|0|16|-8})))"
                " (local.set $stride_16 (i32.add (global.get $unknown_i32) (i32.const {16|16|16|16|8|32})))"
                " (local.set $stride_32 (i32.add (global.get $unknown_i32) (i32.const {32|32|40|16|0|-32})))"},
};

static const Rule sweep_turn[] = {
    {I32, 0, 2, STORE("", "", "0") STORE("", "", "4") STRIDE("8")},
    {I64, 0, 2, STORE("", "", "0") STRIDE("8")},
    {V128, 0, 2, STORE("", "", "0") STORE("", "", "16") STRIDE("32")},
    {I64, 0, 3, UPDATE("(i32.const 0)", "0") UPDATE("(local.get $stride_8)", "8") STRIDE("16")},
    {I32, 0, 2, STORE("", "", "0") ADVANCE("4")},
    {I32, 0, 2, STORE("", "", "0") STORE("", "", "4") ADVANCE("8")},
    {I32, 0, 1, STORE("", "", "4") STORE("", "", "0") ADVANCE("8")},
    {I32, 0, 1, STORE("8_{=s|u}", "8", "0") ADVANCE("1")},
    {I32, 0, 1, STORE("16_{=s|u}", "16", "0") STORE("16_{=s|u}", "16", "2") ADVANCE("4")},
    {I32, 0, 1, STORE("16_{=s|u}", "", "0")
                " (local.set $to (i32.add (local.get $to) (i32.const 4)))"
                " (local.set $from (i32.add (local.get $from) (i32.const 2)))"},
    {I32, 0, 2, REDUCE("i32.{=add|xor|or}", "0") REDUCE("i32.{=add|xor|or}", "4") ADVANCE("8")},
    {I32, 0, 1, REDUCE("i32.{=add|xor|or}", "4") REDUCE("i32.{=add|xor|or}", "0") ADVANCE("8")},
    {I32, 0, 3, SELECT("0") SELECT("4") ADVANCE("8")},
    {I32, 0, 2, "(local.set $i32 (i32.{add|add|xor} (local.get $i32)" COUNT("0") "))" ADVANCE("1")},
    {I32, 0, 1, PASS_ON("0") ADVANCE("4")},
    {I64, 0, 1, PASS_ON("0") PASS_ON("8") ADVANCE("16")},
    {V128, 0, 1, PASS_ON("0") ADVANCE("16")},
    {I64, 0, 2, STORE("", "", "0") ADVANCE("8")},
    {I64, 0, 2, STORE("", "", "0") STORE("", "", "8") ADVANCE("16")},
    {I64, 0, 1, STORE("", "", "0") REDUCE("i64.{add|xor|sub}", "0") ADVANCE("8")},
    {V128, 0, 3, STORE("", "", "0") ADVANCE("16")},
    {V128, 0, 2, STORE("", "", "0") STORE("", "", "16") ADVANCE("{=32|48}")},
    {V128, 0, 1, REDUCE("{i32x4.add|i8x16.add|v128.xor|i32x4.sub|i32x4.min_s|i32x4.max_u}", "0") ADVANCE("16")},
};

// The current type is that of the elements.
static const Rule sweep_loop[] = {
    {INT | V128, 0, 1, "{sweep_length} {sweep_strides}\n"
                       " (loop {=name} {sweep_turn} (br_if {=name} {sweep_again}))"
                       " (local.set ${kind}_0 (local.get ${kind})) {sweep_end}"},
};

static const Rule sweep_end[] = {
    {ALL, 0, 1, "(local.set $i32_0 (i32.add (local.get $i32_0) (local.get ${to|from|left})))"},
};

// clang-format on

const Symbol sweep_symbols[] = {
    SYMBOL(sweep_start), SYMBOL(sweep_edge),      SYMBOL(sweep_length),  SYMBOL(sweep_again),
    SYMBOL(swept),       SYMBOL(sweep_operation), SYMBOL(sweep_join),    SYMBOL(sweep_turn),
    SYMBOL(sweep_loop),  SYMBOL(sweep_end),       SYMBOL(sweep_strides), {0},
};
