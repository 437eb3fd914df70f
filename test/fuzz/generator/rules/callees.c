// Rules for the bodies of functions that are small enough to be inlined anywhere, and of those that
// have a short way through them. Each has one parameter, an i32.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

static const Rule small_test[] = {
    {ALL, 0, 1, "(i32.and (local.get 0) (i32.const {1|2|3|7|-1}))"},
    {ALL, 0, 1, "(i32.{lt_s|gt_u|ne} (local.get 0) (global.get $g_i32_0))"},
};

static const Rule small_effect[] = {
    {ALL, 0, 1, "(if {small_test} (then ({return|return|br 1})))"
                " (global.set $g_i32_{0|1} (local.get 0))"},
    {ALL, 0, 1, "(global.set $g_i32_{0|1} (call $small_value (local.get 0)))"},
};

static const Rule small_leaf[] = {
    {ALL, 0, 2, "(if {small_test} (then (return (i32.const {0..9})))) (local.get 0)"},
    // The local is zero on each call, and the parameter is not the caller's local.
    {ALL, 0, 1, "(local i32) (if {small_test} (then (local.set 1 (local.get 0)))) (local.get 1)"},
    {ALL, 0, 1, "(loop (br_if 0 (i32.and (local.tee 0 (i32.shr_u (local.get 0) (i32.const 1)))"
                " (i32.const 1)))) (local.get 0)"},
};

static const Rule small_value[] = {
    {ALL, 0, 2, "{small_leaf}"},
    {ALL, 0, 2, "(i32.{add|xor} (call $small_leaf (local.get 0)) (local.get 0))"},
    {ALL, FEATURE_TAIL_CALLS, 6, "(if {small_test} (then (return_call $small_leaf (local.get 0))))"
                                 " (i32.const {0..9})"},
};

// It shows if it runs twice.
static const Rule count_up[] = {
    {ALL, 0, 1, "(global.set {=$g_i32_0|$g_i32_1} (i32.add (global.get {=$g_i32_0|$g_i32_1})"
                " (i32.const {1..9})))"},
};

static const Rule head_step[] = {
    {ALL, 0, 3, ""},
    {ALL, 0, 2, "{count_up}"},
    {ALL, 0, 1, "(local.set 0 (i32.shr_u (local.get 0) (i32.const 1)))"},
    {ALL, 0, 1, "(local.set 1 (i32.add (local.get 0) (i32.const {1..9})))"},
    {ALL, 0, 1, "(block {count_up} (br 0))"},
    {ALL, 0, 1, "(if {small_test} (then {head_step}) (else {head_step}))"},
    {ALL, 0, 1, "(if {small_test} (then {head_step} (return (local.get {0|1}))))"},
};

// Too heavy to be inlined. The recursion ends, since its argument only ever shrinks.
static const Rule gap[] = {
    {ALL, 0, 2, "(call $small_effect (local.get 0)) {count_up} {count_up} {count_up} {count_up}"
                " (local.set 1 (call $small_value (local.get 1)))"},
    {ALL, 0, 1, "(if (local.get 0) (then (local.set 1"
                " (call $early_exit (i32.shr_u (local.get 0) (i32.const {4|9}))))))"
                " {count_up} {count_up} {count_up}"},
};

static const Rule early_exit[] = {
    {ALL, 0, 2, "{head_step} (block {head_step} (br_if 0 {small_test}) {gap}) {head_step}"
                " (local.get 1)"},
    {ALL, 0, 2, "{head_step} (if {small_test} (then {head_step} (return (local.get 1)))) {gap}"
                " (local.get 0)"},
    {ALL, 0, 1, "(block (block (br_if 0 {small_test}) {head_step} (br {0|1|1})) {head_step}"
                " (br_if 0 {small_test}) {gap}) (local.get 1)"},
    {ALL, 0, 1, "(if {small_test} (then {head_step} {gap})) (local.get 1)"},
    {ALL, 0, 1, "(if (result i32) {small_test} (then {head_step} (local.get 0))"
                " (else {gap} (local.get 1)))"},
    {ALL, 0, 1, "(local.get 0) (if (result i32) {small_test} (then {gap} (local.get 1))"
                " (else {head_step} (local.get 0))) (i32.xor)"},
    {ALL, 0, 1, "(block (br_if 0 {small_test}) (if (result i32) {small_test}"
                " (then {gap} (local.get 1)) (else (i32.const 7))) (local.set 1)) (local.get 1)"},
};

// clang-format on

const Symbol callee_symbols[] = {
    SYMBOL(small_test),  SYMBOL(small_effect), SYMBOL(small_leaf),
    SYMBOL(small_value), SYMBOL(count_up),     SYMBOL(head_step),
    SYMBOL(gap),         SYMBOL(early_exit),   {0},
};
