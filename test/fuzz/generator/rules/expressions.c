// Rules for conditions and expressions. They lean towards patterns that fuse, and their near
// misses.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

static const Rule comparison[] = {
    {INT, 0, 1, "{t}.{eq|ne|lt_s|lt_u|gt_s|gt_u|le_s|le_u|ge_s|ge_u}"},
    {FLOAT, 0, 1, "{t}.{eq|ne|lt|gt|le|ge}"},
};

static const Rule condition[] = {
    {ALL, 0, 8, "{some_scalar}({comparison} {T} {T})"},
    {ALL, 0, 8, "{some_int}({comparison} {T} {constant})"},
    {ALL, 0, 2, "{some_int}({comparison} {constant} {T})"},
    {ALL, 0, 4, "{some_int}({t}.eqz ({t}.and {T} {constant}))"},
    {ALL, 0, 2, "{some_int}({comparison} ({t}.{and|add|sub|xor} {T} {T}) ({t}.const 0))"},
    {ALL, 0, 2, "{some_int}({comparison} ({t}.load{|8_u|8_s|16_u|16_s} {place}) {constant})"},
    {ALL, 0, 1, "{some_int}({t}.eqz ({t}.and {T} ({t}.shl ({t}.const 1) {T})))"},
    {ALL, 0, 3, "(i32.and {i32} (i32.const {1|2|128|0x80000000}))"},
    {ALL, GC, 1, "(if (result i32) {condition} (then (i32.const {0|1}))"
                 " (else (ref.test (ref {|null} {$node|$branch|i31}) {any})))"},
    {ALL, 0, 1, "{some_int}({t}.eqz ({t}.and ({t}.shr_u {T} {T}) ({t}.const 1)))"},
    {ALL, 0, 2, "{some_int}({t}.eqz ({t}.and ({t}.load{|8_u|8_s|16_u} {place}) {constant}))"},
    {ALL, 0, 1, "{some_int}({comparison} ({t}.and {T} ({t}.const {255|65535})) {constant})"},
    {ALL, 0, 2, "{some_int}({comparison} (local.tee {local} ({t}.{add|sub|and|shl} {leaf} {leaf}))"
                " ({t}.const {0|0|-1|1}))"},
    {ALL, SIMD, 1, "({v128.any|i8x16.all|i16x8.all|i32x4.all|i64x2.all}_true {v128})"},
    {ALL, 0, 3, "(i32.eqz {condition})"},
    {ALL, 0, 3, "(i32.{and|or|xor} {condition} {condition})"},
    {ALL, 0, 2, "(if (result i32) {condition} (then {condition}) (else (i32.const {0|1})))"},
    {ALL, 0, 3, "{i32}"},
};

static const Rule truth[] = {
    {I32, 0, 1, "{condition}"},
    {I32, 0, 1, "{some_int}({t}.{lt_u|gt_u|ge_u} {T} {T})"},
    {I64, 0, 1, "(i64.extend_i32_u {condition})"},
    {I64, 0, 1, "(i64.extend_i32_u {some_int}({t}.{lt_u|gt_u|ge_u} {T} {T}))"},
};

static const Rule known[] = {
    {INT, 0, 1, "({comparison} (local.get {local}) {leaf})"},
};

static const Rule seldom[] = {
    {ALL, 0, 1, "(i32.eq (i32.and {i32} (i32.const 63)) (i32.const {17..63}))"},
};

// Large enough for carries, as few other values are.
static const Rule factor[] = {
    {ALL, 0, 1, "{i64}"},
    {ALL, 0, 3, "(i64.mul (i64.xor {i64} (global.get $hash)) (i64.const 0x9e3779b97f4a7c15))"},
};

static const Rule half[] = {
    {ALL, 0, 1, "(i64.shr_u {factor} (i64.const {32|32|32|32|32|32|31|8}))"},
};

// The halves of two factors, one of which is now and then too wide.
static const Rule halves[] = {
    {ALL, 0, 4, "(local.set $x0 (i64.and (local.tee $x1 {factor}) (i64.const 0xffffffff)))"
                " (local.set $x1 (i64.shr_u (local.get $x1) (i64.const 32)))"
                " (local.set $y0 (i64.and (local.tee $y1 {factor}) (i64.const 0xffffffff)))"
                " (local.set $y1 (i64.shr_{u|u|u|u|s} (local.get $y1)"
                " (i64.const {32|32|32|32|31})))"},
    {ALL, 0, 1, "(local.set $x0 (i64.extend_i32_u {i32})) (local.set $x1 (i64.extend_i32_u {i32}))"
                " (local.set $y0 (i64.extend_i32_{u|u|s} {i32}))"
                " (local.set $y1 (i64.shr_u {factor} (i64.const {32|40})))"},
    {ALL, 0, 5, "(local.set $x0 {half}) (local.set $x1 {half}) (local.set $y0 {half})"
                " (local.set $y1 {half})"},
};

// The words of their 128-bit product, in both of the usual ways.
static const Rule product[] = {
    {ALL, 0, 1, "(local.set $low (i64.mul (local.get $x0) (local.get $y0)))"
                " (local.set $cross (i64.add (i64.mul (local.get $x1) (local.get $y0))"
                " (i64.shr_u (local.get $low) (i64.const 32))))"
                " (local.set $middle (i64.add (i64.and (local.get $cross) (i64.const 0xffffffff))"
                " (i64.mul (local.get $x0) (local.get ${y1|y1|y1|y1|y0}))))"
                " (i64.or (i64.shl (local.get $middle) (i64.const 32))"
                " (i64.and (local.get $low) (i64.const 0xffffffff)))"
                " (i64.add (i64.add (i64.mul (local.get $x1) (local.get ${y1|y1|y1|y1|x1}))"
                " (i64.shr_u (local.get $cross) (i64.const 32)))"
                " (i64.shr_u (local.get $middle) (i64.const 32)))"},
    {ALL, 0, 1, "(local.set $low (i64.mul (local.get $x0) (local.get $y0)))"
                " (local.set $cross (i64.mul (local.get $x1) (local.get $y0)))"
                " (local.set $middle (i64.add (local.get $cross) (i64.mul (local.get $x0)"
                " (local.get $y1))))"
                " (local.tee $x0 (i64.add (local.get $low) (i64.shl (local.get $middle)"
                " (i64.const 32))))"
                " (i64.add (i64.add (i64.mul (local.get $x1) (local.get $y1))"
                " (i64.or (i64.shr_u (local.get $middle) (i64.const 32)) (i64.shl (i64.extend_i32_u"
                " (i64.lt_u (local.get $middle) (local.get ${cross|cross|cross|low})))"
                " (i64.const 32))))"
                " (i64.extend_i32_u (i64.{lt|lt|lt|le}_u (local.get $x0) (local.get $low))))"},
};

static const Rule expression[] = {
    {VALUE, 0, 50, "{leaf}"},
    {NUMBER, 0, 110, "{opcode}"},
    {NUMBER, 0, 16, "{access}"},
    {VALUE, 0, 8, "(local.tee {local} {T})"},
    {VALUE, 0, 8, "(select (result {t}) {T} {T} {condition})"},
    {VALUE, 0, 5, "{call}"},
    {VALUE, 0, 4, "{condition} (if {label} (result {t})"
                  " (then {statements} {T}) (else {statements} {T}))"},
    {VALUE, 0, 3, "(block {label} (result {t}) {statements} {T})"},
    {NUMBER, 0, 2, "(block {=name} (result {t}) (block (block (block (block (br_table {0..3} {0..3}"
                   " {0..3} {0..3} {0..3} {0..3} {first_state})) (br {=name} {constant}))"
                   " (br {=name} {constant})) (br {=name} {constant})) {leaf})"},
    {VALUE, 0, 2, "(if (result {t}) {condition} (then {leaf}) (else {leaf}))"},
    {VALUE, 0, 1, "{T} {condition} (if (param {t}) (result {t}) (then (local.set {local}) {T}))"},
    {VALUE, 0, 1, "{T} {T} (loop {=name} (param {t} {t}) (result {t}) (local.set {=local})"
                  " (local.set {=local'}) {statements} (local.get {=local}) (local.get {=local'})"
                  " (br_if {=name} {again}) (drop))"},
    {I32, 0, 5, "(call $small_value {i32})"},
    // A short loop, though it runs once, makes the call seem hot.
    {I32, 0, 3, "(block (result i32) {i32} (loop (param i32) (result i32) (call $early_exit)))"},
    {I64, FEATURE_LINKING, 4, "(call $meddle {i32} {i64})"},
    {I64, FEATURE_IMPORTS, 1, "(call $host {i32} {f64} {i64})"},

    {INT, 0, 30, "({t}.{add|add|sub|mul|and|or|xor} {T} {constant})"},
    {INT, 0, 20, "({t}.{add|sub|mul|and|or|xor} {T} {T})"},
    {INT, 0, 8, "({t}.{shl|shr_s|shr_u|rotl|rotr} {T} ({t}.const {0..65}))"},
    {INT, 0, 3, "({t}.{shl|shr_s|shr_u|rotl|rotr} {T} ({t}.and {T} ({t}.const {15|31|63|127})))"},
    {INT, 0, 6, "({t}.{add|sub|and|or|xor} {T} ({t}.{shl|shr_s|shr_u|rotr} {T}"
                " ({t}.const {0..33})))"},
    {INT, 0, 4, "({t}.add ({t}.add {T} ({t}.shl {T} ({t}.const {1..4}))) {constant})"},
    {INT, 0, 4, "({t}.{add|sub} {T} ({t}.mul {T} {T}))"},
    {INT, 0, 6, "({t}.{=add|and|or|xor|mul|shl|shr_u} ({t}.{=add|and|or|xor|mul|shl|shr_u} {T}"
                " {constant}) {constant})"},
    {INT, 0, 4, "({t}.and ({t}.{shr_u|shr_s|shl} {T} ({t}.const {0..63})) {constant})"},
    {INT, 0, 4, "({t}.{shr_u|shr_s|shl} ({t}.{shl|shr_u} {T} ({t}.const {=0..63})) ({t}.const"
                " {=0..63}))"},
    {INT, 0, 3, "({t}.{shr_u|shr_s|shl} ({t}.{shl|and|shr_s} {T} {constant}) {constant})"},
    {INT, 0, 4, "({t}.{or|or|xor|add} ({t}.shl {=leaf} ({t}.const {=0..64}))"
                " ({t}.{shr_u|shr_u|shr_s} {=leaf} ({t}.sub ({t}.const {64|64|64|32|63})"
                " ({t}.const {=0..64}))))"},
    {INT, 0, 2, "({t}.{or|xor} ({t}.shl {=leaf} {=leaf'})"
                " ({t}.shr_u {=leaf} ({t}.sub ({t}.const {0|32|64}) {=leaf'})))"},
    {INT, 0, 2, "({t}.or ({t}.shl {T} ({t}.const {=1..31}))"
                " ({t}.shr_u {T} ({t}.const -{=1..31})))"},
    {INT, 0, 3, "({t}.{and|or|xor} ({t}.xor {T} ({t}.const -1)) {T})"},
    {INT, 0, 3, "({t}.{or|xor} ({t}.and {=leaf} {=leaf'})"
                " ({t}.and {T} ({t}.{or|xor} {=leaf'} {=leaf})))"},
    {INT, 0, 3, "({t}.and ({t}.add {T} ({t}.and {T} ({t}.const -{8|16|65536})))"
                " ({t}.const {-8|-16|-65536|-24|0xfff0}))"},
    {I32, 0, 2, "(i32.and (i32.shr_u {T} (i32.const {21|22|23})) (i32.const 0x3f{8|c|e|4}))"},
    {INT, 0, 2, "({t}.{and|xor} {=leaf} ({t}.{add|sub} {=leaf} ({t}.const {1|-1})))"},
    {INT, 0, 2, "({t}.{add|and|mul} ({t}.sub ({t}.const 0) {=leaf}) {=leaf})"},
    {INT, 0, 2, "({t}.or ({t}.and {T} {=constant}) ({t}.and {T} ({t}.xor {=constant}"
                " ({t}.const -1))))"},
    {INT, 0, 3, "({t}.{sub|xor|and|or} {=leaf} ({t}.{add|sub|xor|or} {=leaf} {T}))"},
    {INT, 0, 6, "({t}.{add|sub|mul|and|or|xor} {T} ({t}.load{||8_u|16_s} {place}))"},
    {INT, 0, 3, "({t}.{and|shr_u} ({t}.load{|8_s|16_u} {place}) {constant})"},
    {INT, 0, 2, "({t}.{or|xor} {T} ({t}.shl ({t}.const 1) {T}))"},
    {INT, 0, 1, "({t}.and {T} ({t}.rotl ({t}.const -2) {T}))"},
    {INT, 0, 1, "({t}.and {T} ({t}.add ({t}.shl ({t}.const 1) {T}) ({t}.const -1)))"},
    {INT, 0, 1, "({t}.and {T} ({t}.xor ({t}.shl ({t}.const -1) {T}) ({t}.const -1)))"},
    {INT, 0, 2, "({t}.{=add|sub} ({t}.{=add|sub} {T} {T}) {truth})"},
    {INT, 0, 2, "({t}.{add|sub|and|or|xor|mul} {T} {truth})"},
    {INT, 0, 1, "({t}.sub ({t}.const 0) {truth})"},
    {INT, 0, 2, "({t}.mul {T} ({t}.const {|-}{3|5|6|7|9|10|15|17|24|40|72}))"},
    {INT, 0, 1, "({t}.sub {=leaf} ({t}.mul ({t}.div_{s|u} {=leaf} {=divisor}) {=divisor}))"},
    {INT, 0, 2, "({t}.{div|rem}_{s|u} {T} ({t}.const {|-}{1..999}{|1|001|00001}))"},
    {INT, 0, 1, "({t}.sub ({t}.xor {=leaf} ({t}.shr_s {=leaf} ({t}.const {=-1|-2})))"
                " ({t}.shr_s {=leaf} ({t}.const {=-1|-2})))"},
    {INT, 0, 1, "(select ({t}.sub ({t}.const 0) {=leaf}) {=leaf} ({comparison} {=leaf}"
                " ({t}.const 0)))"},
    {INT, 0, 1, "({t}.trunc_{|sat_}f64_{s|u} (f64.mul (f64.mul (f64.convert_i32_u {i32})"
                " (f64.const 0x1p-32)) (f64.const {1|6|100|1000|2.5|0x7fffffff})))"},
    // How LLVM guards a truncation that must not trap.
    {I32, 0, 1, "(if (result i32) (f64.lt (f64.abs (local.tee $f64_0 {f64})) (f64.const 0x1p31))"
                " (then (i32.trunc_f64_s (local.get $f64_0))) (else {constant}))"},
    {I64, 0, 1, "(if (result i64) (i32.and (f32.lt (local.tee $f32_0 {f32}) (f32.const 0x1p64))"
                " (f32.ge (local.get $f32_0) (f32.const 0)))"
                " (then (i64.trunc_f32_u (local.get $f32_0))) (else {constant}))"},
    {INT | FLOAT, 0, 3, "(select {constant} {constant} {condition})"},
    {INT | FLOAT, 0, 6, "(select {constant} {argument} {condition})"},
    {INT | FLOAT, 0, 3, "(select {argument} {constant} {condition})"},
    // The second test looks like the first, and may get its register.
    {INT, 0, 4, "(select {leaf} (local.get {local}) ({comparison} (select (local.get {local})"
                " (local.get {local})"
                " ({comparison} ({t}.mul {leaf} (local.get {local})) ({t}.const {=0..9})))"
                " ({t}.const {=0..9})))"},
    {INT, 0, 2, "(select ({t}.{add|sub|xor} {=leaf} ({t}.const {1|-1})) {=leaf} {condition})"},
    {INT | FLOAT, 0, 4, "(select {=leaf} {=leaf'} ({comparison} {=leaf} {=leaf'}))"},
    // A load that would fuse, but for a store between it and its use.
    {INT, 0, 3, "({t}.{add|sub|xor} ({t}.load {=steady_place})"
                " (block (result {t}) ({t}.store{|8|16} {=steady_place} {T}) {T}))"},
    {INT, 0, 3, "({t}.store{||8|16} {=steady_place} {T}) {statements}"
                " ({t}.load{||8_s|8_u|16_s|16_u} {=steady_place})"},
    {I32, 0, 12, "{condition}"},
    {I32, 0, 3, "(select {leaf} {leaf} (i32.{extend8_s|extend16_s} (i32.shl {T}"
                " (i32.const {8|16}))))"},
    {I32, 0, 3, "(i32.{add|sub} {T} {condition})"},
    {I32, 0, 4, "(i32.wrap_i64 (i64.{add|mul|shr_u|shr_s|shl|and} {i64} {i64}))"},
    {I32, 0, 1, "(i32.or (i32.and (i32.rotl {=leaf} (i32.const 8)) (i32.const 0x00ff00ff))"
                " (i32.and (i32.rotr {=leaf} (i32.const 8)) (i32.const 0xff00ff00)))"},
    {I32, 0, 1, "(i32.or (i32.or (i32.shl {=leaf} (i32.const 24))"
                " (i32.shl (i32.and {=leaf} (i32.const 0xff00)) (i32.const {8|8|8|7})))"
                " (i32.or (i32.and (i32.shr_u {=leaf} (i32.const 8)) (i32.const 0xff00))"
                " (i32.{shr_u|shr_u|shr_s} {=leaf} (i32.const 24))))"},
    {I32, 0, 1, "(ref.is_null (table.get $spare (i32.and {T} (i32.const 3))))"},
    {I32, 0, 1, "(table.size $spare)"},
    {I64, 0, 8, "(i64.extend_i32_{u|u|s} {i32})"},
    {I64, 0, 3, "(i64.{add|sub|mul} {T} (i64.extend_i32_{s|u} {i32}))"},
    {I64, 0, 2, "(i64.shr_{u|s} (i64.mul (i64.extend_i32_{=s|u} {i32})"
                " (i64.extend_i32_{=s|u} {i32}))"
                " (i64.const 32))"},
    {I64, 0, 2, "(i64.extend_i32_{s|u} (i32.wrap_i64 {T}))"},
    {I64, 0, 2, "{halves} {product} {(drop)|(i64.xor)|(i64.sub)|(i64.add)}"},
    {INT, 0, 4, "({t}.{=add|xor} ({t}.{=add|xor} ({t}.{=add|xor} {T} {T}) {T})"
                " ({t}.{=add|xor} {T} {constant}))"},
    {INT, 0, 4, "({t}.{=add|xor} ({t}.{add|sub|xor|or|and} ({t}.mul {argument} {argument})"
                " {argument}) {argument})"},
    {I64, WIDE, 3, "(i64.{add|sub}128 {T} {T} {T} {T}) {(drop)|(i64.xor)|(i64.sub)}"},
    {I64, WIDE, 3, "(i64.mul_wide_{s|u} {T} {T}) {(drop)|(i64.xor)|(i64.sub)}"},
    {FLOAT, 0, 20, "({t}.{add|sub|mul|div} {T} {T})"},
    {FLOAT, 0, 6, "({t}.{add|sub|mul|div} {T} {constant})"},
    {FLOAT, 0, 4, "({t}.{add|sub} ({t}.{neg|abs} ({t}.mul {T} {T})) {T})"},
    {FLOAT, 0, 4, "({t}.{add|sub|mul} {T} ({t}.load {place}))"},
    {FLOAT, 0, 3, "({t}.{div|mul} ({t}.convert_i32_{s|u} {i32}) ({t}.const 0x1p{|-}{0..33}))"},

    {V128, 0, 14, "(i8x16.shuffle {shuffle} {T} {T})"},
    {V128, 0, 4, "(i8x16.shuffle {shuffle} {=leaf} {=leaf})"},
    {V128, 0, 6, "(i{8x16|16x8|32x4|64x2}.{shl|shr_s|shr_u} {T} (i32.const {0..65}))"},
    {V128, 0, 4, "(v128.bitselect {T} {T}"
                 " ({i8x16|i16x8|i32x4|i64x2|f32x4|f64x2}.{eq|ne} {T} {T}))"},
    {V128, 0, 4, "(v128.{and|or|xor|andnot} (v128.not {T}) {T})"},
    {V128, 0, 4, "(i{=16x8|32x4}.{add|sub} {T} (i{=16x8|32x4}.mul {T} {T}))"},
    {V128, 0, 4, "(i{8x16|32x4}.{add|sub|min_s|max_u} {T} (v128.load {place}))"},
    {V128, 0, 2, "(i32x4.replace_lane {0..3} {T} (i32x4.extract_lane {0..3} {T}))"},
    {V128, RELAXED, 1, "(i8x16.relaxed_swizzle {T} {mild})"},
    {V128, RELAXED, 1, "(i{8x16|16x8|32x4|64x2}.relaxed_laneselect {T} {T} (i64x2.lt_s {T} {T}))"},
    {V128, RELAXED, 1, "(i16x8.relaxed_{q15mulr_s|dot_i8x16_i7x16_s} {T} {mild})"},
    {V128, RELAXED, 1, "(i32x4.relaxed_dot_i8x16_i7x16_add_s {T} {mild} {T})"},
    {V128, RELAXED, 1, "(f32x4.relaxed_{madd|nmadd} {mild_f32} {mild_f32} {mild_f32})"},
    {V128, RELAXED, 1, "(f64x2.relaxed_{madd|nmadd} {mild_f64} {mild_f64} {mild_f64})"},
    {V128, RELAXED, 1, "(f32x4.relaxed_{min|max} {mild_f32} {mild_f32})"},
    {V128, RELAXED, 1, "(f64x2.relaxed_{min|max} {mild_f64} {mild_f64})"},
    {V128, RELAXED, 1, "(i32x4.relaxed_trunc_f32x4_{s|u} {mild_f32})"},
    {V128, RELAXED, 1, "(i32x4.relaxed_trunc_f64x2_{s|u}_zero {mild_f64})"},

    {VALUE, STACKS, 3, "{resumption}"},
    {VALUE, EXCEPTIONS, 2, "(block {=name} (result {t}) (try_table {label} (result {t})"
                           " (catch $tag_{kind} {=name}) (if {condition} (then"
                           " (throw $tag_{kind} {T})))"
                           " {statements} {T}))"},
    {VALUE, LEGACY, 2, "(try {label} (result {t}) (do {risky} {T}) (catch $tag_{kind})"
                       " (catch_all {statements} {T}))"},

    {NODE, 0, 30, "(struct.new $node {i32} {i32} {node})"},
    {NODE, 0, 20, "(struct.new $branch {i32} {i32} {node} {i64} {f64} {i32} {any})"},
    {NODE, 0, 20, "(block (result {t}) (br_on_non_null 0 (struct.get $node 2 {node})) {leaf})"},
    {NODE, 0, 10, "(block (result {t}) (br_on_non_null 0"
                  " (array.get $nodes {nodes} {element})) {leaf})"},
    {NODE, 0, 4, "(ref.as_non_null {node})"},
    {NODE, 0, 1, "(ref.cast (ref $node) (struct.get $node 2"
                 " (struct.new $node {i32} {i32} {node})))"},
    {NODE | ARRAY, 0, 10, "(block (result {t}) (drop (br_on_cast 0 anyref"
                          " (ref ${kind}) {any})) {leaf})"},
    {BYTES, 0, 10, "(array.new $bytes {i32} (i32.add (i32.and {element} (i32.const 63))"
                   " (i32.const 9)))"},
    {BYTES, 0, 5, "(array.new_data $bytes $passive (i32.const {0..8}) (i32.const {8..24}))"},
    {LONGS, 0, 10, "(array.new $longs {i64} (i32.const {8|9|100|3000}))"},
    {LONGS, 0, 5, "(array.new_fixed $longs 8 {i64} {i64}"
                  " {=i64} {=i64} {=i64} {=i64} {=i64} {i64})"},
    {NODES, 0, 10, "(array.new $nodes {node} (i32.const {8..20}))"},
    {ANY, 0, 20, "(ref.i31 {i32})"},
    {ANY, 0, 30, "{node}"},
    {ANY, 0, 10, "{bytes}"},
    {ANY, 0, 10, "{nodes}"},
    {ANY, 0, 5, "(any.convert_extern (extern.convert_any {any}))"},
    {ANY, 0, 5, "(block (result anyref) (struct.get $branch 6"
                " (br_on_cast_fail 0 anyref (ref $branch) {any})))"},
    {I32, GC, 6, "(struct.get $node 0 {node})"},
    // An object that may not escape, since its local gets the old value back.
    {I32, GC, 6, "(block (result i32) (local.get $node_0) (local.set $node_0 {new_node})"
                 " {node_use} {node_use} {node_use} (local.set $node_0) (local.get $i32_0))"},
    {I64, GC, 2, "(array.get $longs (array.new_fixed $longs 3 {i64} {i64} {i64})"
                 " (i32.const {0..2}))"},
    {I32, GC, 1, "(array.len (array.new_fixed $nodes 2 {node} {new_node}))"},
    {I32, GC, 3, "(block (result i32) (local.set $any_0 {any}) (if (result i32)"
                 " (ref.test (ref {|null} {$node|$branch|eq}) (local.get $any_0))"
                 " (then (ref.test (ref {|null} {$node|$branch|struct}) (local.get $any_0)))"
                 " (else (ref.test (ref {|null} {$node|any}) (local.get $any_0)))))"},
    {I32, GC, 4, "(struct.get_{s|u} $node 1 {node})"},
    {I32, GC, 4, "(array.get_{s|u} $bytes {bytes} {element})"},
    {I32, GC, 2, "(array.len {bytes})"},
    {I32, GC, 6, "(ref.test (ref {|null} {$node|$branch|$twig|$bytes|i31|eq|struct|array|any|none})"
                 " {any})"},
    {I32, GC, 2, "(ref.eq {node} {node})"},
    {I32, GC, 2, "(ref.is_null {any})"},
    {I32, GC, 2, "(i31.get_{s|u} (block (result i31ref)"
                 " (drop (br_on_cast 0 anyref (ref i31) {any})) (ref.i31 {T})))"},
    {I32, GC, 2, "(struct.get_{s|u} $branch 5 {a_branch})"},
    {I64, GC, 3, "(struct.get $branch 3 {a_branch})"},
    {I64, GC, 4, "(array.get $longs {longs} {element})"},
    {F64, GC, 3, "(struct.get $branch 4 {a_branch})"},
    {I32, GC, 2, "(array.get_{s|u} $shorts (array.new $shorts {i32}"
                 " (i32.const {8|9|200})) {element})"},
    {F32, GC, 2, "(array.get $floats (array.new $floats {T} (i32.const {8|9|200})) {element})"},
    {I32, GC, 1, "(ref.is_null (array.get $callees (array.new_elem $callees $elements"
                 " (i32.const 0) (i32.const 2)) (i32.and {T} (i32.const 1))))"},
    {I32, GC, 2, "(ref.test (ref {|null} {$s0|$sub0|func|nofunc})"
                 " (table.get $functions (i32.and {T} (i32.const 1))))"},
    {ANY, GC, 10, "(table.get $objects {element})"},
    {ANY, GC | FEATURE_MEMORY64, 10, "(table.get $wide {wide_element})"},
};

static const Rule new_node[] = {
    {ALL, 0, 2, "(struct.new $node {i32} {i32} {node})"},
    {ALL, 0, 1, "(struct.new $node {i32} {i32} {new_node})"},
    {ALL, 0, 1, "(struct.new_default ${node|branch|twig})"},
};

static const Rule node_use[] = {
    {ALL, 0, 4, "(local.set $i32_0 (i32.xor (local.get $i32_0)"
                " (struct.get $node 0 (local.get $node_0))))"},
    {ALL, 0, 2, "(struct.set $node 0 (local.get $node_0) {i32})"},
    {ALL, 0, 1, "(struct.set $node 2 (local.get $node_0) {new_node})"},
    {ALL, 0, 1, "(if {condition} (then {node_use}))"},
    {ALL, 0, 1, "(block (local.set $node_0"
                " (br_on_null 0 (struct.get $node 2 (local.get $node_0)))))"},
    {ALL, 0, 1, "(drop (block (result anyref) (local.set $f64_0 (struct.get $branch 4"
                " (br_on_cast_fail 0 anyref (ref $branch) (local.get $node_0)))) (ref.null any)))"},
    {ALL, 0, 2, "(local.set $i32_0 (i32.add (local.get $i32_0)"
                " (ref.test (ref {|null} {extern|noextern})"
                " (extern.convert_any (local.get $node_0)))))"},
    {ALL, 0, 1, "{call_statement}"},
};

static const Rule a_branch[] = {
    {ALL, 0, 100, "(block (result (ref $branch)) (drop (br_on_cast 0 anyref (ref $branch) {node}))"
                  " (struct.new_default $twig))"},
    {ALL, 0, 1, "(ref.cast (ref {|null} $branch) {any})"},
};

// clang-format on

const Symbol expression_symbols[] = {
    SYMBOL(comparison), SYMBOL(condition),
    SYMBOL(truth),      SYMBOL(known),
    SYMBOL(seldom),     SYMBOL(factor),
    SYMBOL(half),       SYMBOL(halves),
    SYMBOL(product),    SYMBOL(expression),
    SYMBOL(a_branch),   SYMBOL(new_node),
    SYMBOL(node_use),   {0},
};
