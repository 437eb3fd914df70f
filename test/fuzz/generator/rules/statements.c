// Rules for statements, and for the shapes of loops and switches.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

static const Rule near_access[] = {
    {ALL, 0, 8, "{some_int}({t}.store{||16} {spot} {leaf}) ({t}.store{|8|16} {beside} {argument})"
                " (local.set ${kind}_0 ({t}.load{|||16_u} {spot})) {observe}"},
    {ALL, 0, 8, "{some_int}({t}.store{|||8|16} {near} {leaf})"},
    {ALL, 0, 8, "{some_int}(local.set {=local} ({t}.{add|xor} (local.get {=local})"
                " ({t}.load{||||8_s|8_u|16_s|16_u} {near})))"},
    {ALL, 0, 2, "{some_scalar}({t}.store {near} ({t}.load {near}))"},
    {ALL, 0, 2, "{some_scalar}(local.set {local} ({t}.load {near}))"},
    {ALL, 0, 1, "{some_scalar}({t}.store {near} {exact})"},
    {ALL, 0, 1, "(i64.store32 {near} {i64}) (local.set $i64_0 (i64.load32_{s|u} {near}))"},
    {ALL, SIMD, 1, "(v128.store {near} (v128.xor (v128.load {near}) {v128}))"},
    {ALL, 0, 2, "{some_int}(global.set {global} ({t}.add (global.get {global}) {leaf}))"},
    {ALL, 0, 1, "{to_address}(memory.fill {memory} (local.get $base_{kind}) {i32} {length})"},
    {ALL, 0, 1, "{to_address}(memory.copy {memory} {memory} (local.get $base_{kind})"
                " ({t}.add (local.get $base_{kind}) ({t}.const {0..9})) {length})"},
    {ALL, 0, 2, "{statements}"},
    {ALL, 0, 1, "{some_int}(if {condition} (then ({t}.store {near} {leaf})))"},
    {ALL, 0, 1, "{call_statement}"},
};

static const Rule hint[] = {
    {ALL, 0, 6, ""},
    {ALL, 0, 1, "(@metadata.code.branch_hint \"\\0{0|1}\") "},
};

static const Rule throw[] = {
    {ALL, 0, 3, "{some}(throw $tag_{kind} {T})"},
    {ALL, 0, 3, "(throw $tag_i32 {i32})"},
    {ALL, 0, 1, "(throw $tag_pair {i64} {f64})"},
};

static const Rule risky[] = {
    {ALL, 0, 2, "{statements} (if {condition} (then {throw})) {statements}"},
    {ALL, 0, 1, "{statements} {call_statement} {statements} {call_statement}"},
    {ALL, 0, 1, "{statements} (call $small_thrower {i32}) {statements}"},
    {ALL, 0, 1, "{statements} {i32} (loop (param i32) (call $late_thrower)) {statements}"},
};

// Every back edge is taken under this condition, which is why loops end.
static const Rule again[] = {
    {ALL, 0, 1, "(i32.gt_s (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))"
                " (i32.const {0|0|4|9}))"},
};

static const Rule selector[] = {
    {ALL, 0, 3, "(i32.{add|sub} (i32.{and|rem_u} {i32} (i32.const {3|7|15})) (i32.const {0..2}))"},
    {ALL, 0, 1, "(i32.load8_{u|u|s} {spot})"},
    {ALL, 0, 2, "(i32.and (i32.load8_u {spot}) (i32.const {7|31|63}))"},
};

static const Rule first_state[] = {
    {ALL, 0, 1, "(i32.const {0|0|0|1|99})"},
    {ALL, 0, 3, "(i32.and {i32} (i32.const {1|7|15}))"},
    {ALL, 0, 2, "(local.get $i32_0)"},
};

// What may stand between the choice of a state and the jump. The last may choose another.
static const Rule leap[] = {
    {ALL, 0, 8, ""},
    {ALL, 0, 1, "{some_int}{some_subject}{observe}"},
    {ALL, 0, 1, "(br_if 0 {condition})"},
    {ALL, 0, 1, "{statements}"},
    {ALL, 0, 4, "(local.set $i32_0 (i32.const {0..15}))"},
    {ALL, 0, 5, "(local.set {state} (local.get {$turns|$i32_0|$base_i32}))"},
};

// Of an interpreter. Each runs on into the next.
static const Rule handler[] = {
    {ALL, 0, 6, "{some_int}{some_subject}{observe}"},
    {ALL, 0, 1, "{statements}"},
    {ALL, 0, 1, "{advance}"},
};

// The program counter is the base.
static const Rule advance[] = {
    {ALL, 0, 1, "{to_address}(local.set $base_{kind} ({t}.add (local.get $base_{kind})"
                " (select ({t}.const {2..9}) ({t}.const 1) {condition})))"},
};

static const Rule leave_arm[] = {
    {ALL, 0, 1, ""},
    {ALL, 0, 2, "{goto}"},
    {ALL, 0, 3, "(if {condition} (then {goto}))"},
    {ALL, 0, 2, "(if {condition} (then {goto})) {goto}"},
};

static const Rule counted[] = {
    {INT, 0, 6, "(local.set {counter} ({t}.const {0|0|1})) (loop {=name} {turn} (br_if {=name}"
                " ({t}.{ne|lt_u|lt_s|le_s} {step_up} ({t}.const {2|3|4|5|8|9|16}))))"},
    {INT, 0, 2, "(local.set {counter} ({t}.const {0|-8})) (loop {=name} {turn} (br_if {=name}"
                " ({t}.{ne|lt_s} (local.tee {counter} ({t}.add (local.get {counter})"
                " ({t}.const {2|4|8}))) ({t}.const {8|16}))))"},
    {INT, 0, 3, "(local.set {counter} {trips}) (loop {=name} {turn} (br_if {=name}"
                " ({t}.{ne|gt_s|gt_u}"
                " (local.tee {counter} ({t}.add (local.get {counter}) ({t}.const -1)))"
                " ({t}.const 0))))"},
    {INT, 0, 3, "(local.set {counter} ({t}.sub ({t}.const 0) {trips})) (loop {=name} {turn}"
                " (br_if {=name} ({t}.{ne|lt_s} {step_up} ({t}.const {0|0|3}))))"},
    {INT, 0, 2, "(local.set {counter} {trips}) (block (loop {=name} (br_if 1"
                " ({t}.{ge_u|ge_s|gt_s} (local.get {counter}) ({t}.const {0..9}))) {turn}"
                " (drop {step_up}) (br {=name})))"},
    {INT, 0, 2, "(local.set {counter} ({t}.const 0)) (loop {=name} {turn} (local.get {counter})"
                " (drop {step_up}) (br_if {=name} ({t}.{ne|lt_u} ({t}.const {0..7}))))"},
    // The counter passes the edge of its type, or of its lower half.
    {INT, 0, 2, "(local.set {counter} ({t}.const 0x7ffffffd)) (loop {=name} {turn} (br_if {=name}"
                " ({t}.{ne|lt_u} {step_up} ({t}.const 0x8000000{0..3}))))"},
    {I32, 0, 1, "(local.set {counter} (i32.const {0x7ffffffd|-3})) (loop {=name} {turn}"
                " (br_if {=name} (i32.gt_s {step_up} (i32.const 0))))"},
    // The counter runs with a pointer or against it, and nothing else uses the pointer.
    {I32, 0, 6, "(local.set {counter} (i32.mul {trips} (i32.const -{=1|2|3|4})))"
                " (loop {=name} {stride} (br_if {=name} (i32.{ne|lt_s} (local.tee {counter}"
                " (i32.add (local.get {counter}) (i32.const {=1|2|3|4}))) (i32.const 0))))"
                " {rewind}"},
    {I32, 0, 6, "(local.set {counter} (i32.mul {trips} (i32.const {=1|2|3|4})))"
                " (loop {=name} {stride} (br_if {=name} (i32.{ne|gt_s|gt_u} (local.tee {counter}"
                " (i32.add (local.get {counter}) (i32.const -{=1|2|3|4}))) (i32.const 0))))"
                " {rewind}"},
};

static const Rule step_up[] = {
    {INT, 0, 1, "(local.tee {counter} ({t}.add (local.get {counter}) ({t}.const 1)))"},
};

static const Rule trips[] = {
    {INT, 0, 1, "({t}.const {1..9})"},
    {INT, 0, 1, "({t}.add ({t}.and {T} ({t}.const 7)) ({t}.const 1))"},
};

// The body of a counted loop. The current type is the counter's.
static const Rule turn[] = {
    {INT, 0, 4, "{statements}"},
    {INT, 0, 3, "{near_access} {near_access}"},
    {INT, 0, 4, "(local.set {=local} ({t}.{add|xor|sub} ({t}.{mul|rotl}"
                " (local.get {=local}) {leaf})"
                " (local.get {counter})))"},
    {INT, 0, 2, "(local.set {local} (local.get {counter})) {statements}"},
    {INT, 0, 3, "{near_access} {to_address}(local.set $base_{kind}"
                " ({t}.and ({t}.add (local.get $base_{kind}) ({t}.const {1|4|8}))"
                " ({t}.const 255)))"},
    {INT, 0, 2, "{near_access} {statements}"},
    {INT, 0, 6, "{stride}"},
};

// A pointer that steps with the counter, which may then stand in for it.
static const Rule stride[] = {
    {INT, 0, 1, "{some_int}(local.set {=local} ({t}.add ({t}.rotl ({t}.xor ({t}.mul ({t}.add"
                " (local.get {=local}) {leaf}) ({t}.const 37)) ({t}.load{|8_u|16_s} {pointer}))"
                " ({t}.const 5)) {leaf})) {to_address}(local.set $base_{kind} ({t}.add"
                " (local.get $base_{kind}) ({t}.const {1|2|3|4|4|5|6|8|8|9|12|16|-1})))"},
};

static const Rule rewind[] = {
    {ALL, 0, 1, "{to_address}(local.set $base_{kind} ({t}.const {0|4|12}))"},
};

// Two dozen of these wait on the stack, which is more than there are registers for.
static const Rule term[] = {
    {INT, 0, 4, "({t}.load {near})"},
    {INT, 0, 4, "({t}.{mul|rotl} (local.tee {local} ({t}.load {near})) {leaf})"},
    {INT, 0, 3, "({t}.{add|mul|xor} (local.get {local}) (local.get {local}))"},
    {INT, 0, 2, "({t}.store {near} {leaf}) ({t}.sub {leaf} (local.get {local}))"},
    {INT, 0, 1, "({t}.div_u (local.get {local}) ({t}.or (local.get {local}) ({t}.const 1)))"},
    {INT, 0, 1, "(global.get {=global}) (global.set {=global} {leaf})"},
};

static const Rule terms[] = {
    {INT, 0, 1, "{term} {term} {term} {term} {term} {term} {term} {term}"},
};

static const Rule folds[] = {
    {INT, 0, 1, "({t}.sub) ({t}.xor) ({t}.sub) ({t}.add) ({t}.sub) ({t}.xor) ({t}.sub) ({t}.add)"},
};

static const Rule pure_arm[] = {
    {INT, 0, 1, ""},
    {INT, 0, 3, "(local.set {local} ({t}.{add|sub|xor|shl|mul} (local.get {local}) {constant}))"},
    {INT, 0, 1, "(local.set {local} (local.get {local})) (local.set {local} {constant})"},
    {INT, 0, 1, "(local.set {local} ({t}.{div_u|add} {constant} ({t}.load {near})))"},
};

static const Rule statement[] = {
    {ALL, 0, 1, "{some_int}(global.get {=global}) {terms} {terms} {terms} {folds} {folds} {folds}"
                " (global.set {=global})"},
    {ALL, 0, 6, "{some_int}(loop {=name} (if {condition} (then {pure_arm}) (else {pure_arm}))"
                " {statements} (br_if {=name} {again}))"},
    {ALL, 0, 14, "{counted_loop}"},
    {ALL, 0, 5, "{dispatch}"},
    {ALL, 0, 6, "(if {condition} (then {goto}))"},
    {ALL, 0, 12, "{near_access} {near_access} {near_access} {near_access}"},
    {ALL, 0, 6, "{to_address}(local.set $base_{kind} ({t}.and {T} ({t}.const {4|12|63})))"},
    // One comparison whose flags may serve twice, unless its operand has changed.
    {ALL, 0, 4, "{some_int}(local.set {local} (select {leaf} {leaf} {=known}))"
                " (local.set {local} (select {leaf} {leaf} {=known}))"},
    {ALL, 0, 2, "{some_int}(local.set {=local} (select {leaf} {leaf} ({comparison}"
                " (local.get {=local}) {=leaf})))"
                " (local.set {local} (select {leaf} {leaf} ({comparison}"
                " (local.get {=local}) {=leaf})))"},
    // A test whose outcome each way into it has settled.
    {ALL, 0, 4, "(if (if (result i32) {condition} (then {statements} (i32.const {0..2}))"
                " (else {first_state})) (then {statements}) (else {statements}))"},
    {ALL, 0, 4, "{some_int}(if {=known} (then {statements})) {statements}"
                " (if {=known} (then {statements}))"},
    {ALL, 0, 6, "{halves} {product} (global.set $hash (i64.xor (i64.sub) (global.get $hash)))"},
    {ALL, 0, 120, "{some}(local.set {local} {T})"},
    {ALL, 0, 20, "{some_int}(local.set {=local} ({t}.{add|sub|xor} (local.get {=local}) {T}))"},
    {ALL, 0, 10, "{some}(local.get {=local}) (local.set {=local} (local.get {=local'}))"
                 " (local.set {=local'})"},
    {ALL, 0, 12, "{some}(global.set {global} {T})"},
    {ALL, 0, 4, "{some_int}(global.set {=global} ({t}.add (global.get {=global}) {T}))"},
    {ALL, 0, 20, "{some}{some_subject}{observe}"},
    {ALL, 0, 4, "{some}(drop {T})"},
    {ALL, 0, 30, "{access}"},
    {ALL, 0, 6, "{some_int}({t}.store{||8|16} {place} {constant})"},
    {ALL, 0, 8, "{some_int}({t}.store {=steady_place}"
                " ({t}.{add|sub|and|or|xor} ({t}.load {=steady_place}) {T}))"},
    {ALL, 0, 3, "{some_int}({t}.store{=8|16} {=steady_place}"
                " ({t}.{add|or|shl} ({t}.load{=8|16}_{u|s} {=steady_place}) {T}))"},
    {ALL, 0, 16, "{call_statement}"},
    {ALL, 0, 4, "(call $small_effect {i32})"},
    {ALL, FEATURE_LINKING, 6, "{relay}"},

    {ALL, 0, 16, "{condition} {hint}(if {label} (then {statements}))"},
    {ALL, 0, 16, "{condition} {hint}(if {label} (then {statements}) (else {statements}))"},
    {ALL, 0, 10, "(block {label} {statements})"},
    {ALL, 0, 12, "(loop {=name} {statements} (br_if {=name} {again}))"},
    {ALL, 0, 6, "(block {label} (loop {=name} (br_if 1 (i32.eqz {again})) {statements}"
                " (br_if {=name} {condition}) {statements} (br {=name})))"},
    // Invariant casts have a loop peeled, whatever its exits and the values that leave it.
    {ALL, FEATURE_GC, 16, "(block {label} (loop {=name} (drop (ref.cast (ref $bytes) (local.get $bytes_0)))"
                  " (drop (ref.cast (ref array) (local.get $bytes_0)))"
                  " (drop (ref.cast (ref eq) (local.get $bytes_0))) (br_if 1 (i32.eqz {again}))"
                  " {statements} (br_if {=name} {condition})))"},
    {ALL, 0, 12, "{some_target}(block (br_if {target} {T} {condition}) (br 0))"},
    {ALL, 0, 6, "(if {condition} (then {statements} {some_target}(br {target} {T})))"},
    {ALL, 0, 2, "(if {condition} (then {some_target}(br_table {target} {target} {target} {target}"
                " {T} (i32.and {i32} (i32.const 7)))))"},
    {ALL, 0, 4, "{switch}"},
    {ALL, 0, 2, "(loop {=name} {switch} (br_if {=name} {again}))"},
    // Interpreters. The second always has enough handlers for a jump table.
    {ALL, 0, 3, "(loop {=name} {switch} {advance} (br_if {=name} {again}))"},
    {ALL, 0, 3, "(loop {=name} (block (block (block (block (block (block (block (block"
                " (br_table 0 1 2 3 4 5 6 7 (i32.and (i32.load8_u {spot}) (i32.const 7))))"
                " {handler}) {handler}) {handler}) {handler}) {handler}) {handler}) {handler})"
                " {advance} (br_if {=name} {again}))"},
    {ALL, 0, 2, "(if {seldom} (then (return {results})))"},
    {ALL, 0, 1, "(if (i32.and {seldom} {seldom}) (then (unreachable) {statements}))"},
    {ALL, FEATURE_TAIL_CALLS, 3, "(if {condition} (then {tail_call}))"},

    {ALL, 0, 3, "{to_address}(memory.fill {memory} {address} {i32} {length})"},
    {ALL, 0, 4, "{to_address}(memory.copy {memory} {memory} {address} {address} {length})"},
    {ALL, 0, 1, "{to_address}(memory.fill {memory} {last_bytes} {i32} ({t}.const {0..33}))"},
    {ALL, 0, 1, "{to_address}(memory.copy {memory} {memory} {last_bytes} {address}"
                " ({t}.const {0..33}))"},
    {ALL, 0, 1, "{to_address}(memory.copy {memory} {memory} {address} {last_bytes}"
                " ({t}.const {0..33}))"},
    {ALL, FEATURE_MULTI_MEMORY, 1, "(memory.copy {to_address}{memory} {copy_source})"},
    {ALL, 0, 1, "{to_address}(memory.init {memory} $passive {address} (i32.const {0..8})"
                " (i32.const {0..24}))"},
    {ALL, 0, 2, "{to_address}(local.set {local} (memory.grow {memory} ({t}.const {0|1|1|9})))"},
    {ALL, 0, 1, "{to_address}(local.set {local} (memory.size {memory}))"},
    {ALL, LARGE, 4, "{to_address}(memory.copy {memory} {memory}"
                    " {far_address} {far_address} {length})"},
    {ALL, LARGE, 2, "{to_address}(memory.fill {memory} {far_address} {i32} {length})"},
    {ALL, FEATURE_ATOMICS, 1, "(atomic.fence)"},
    {ALL, FEATURE_ATOMICS, 1, "(local.set $i32_0 (memory.atomic.notify {atomic_place} {i32}))"},
    {ALL, 0, 1, "(table.set $spare (i32.const {0..3}) (table.get $functions (i32.const 0)))"},
    {ALL, 0, 1, "(table.fill $spare (i32.const {0..2}) (ref.{null func|func $f0})"
                " (i32.const {0..2}))"},
    {ALL, 0, 1, "(table.copy $spare $spare (i32.const {0..2}) (i32.const {0..2})"
                " (i32.const {0..2}))"},
    {ALL, 0, 1, "(table.init $spare $elements (i32.const {0..2}) (i32.const 0)"
                " (i32.const {0..2}))"},
    {ALL, 0, 1, "(local.set $i32_0 (table.grow $spare (ref.func $f0) (i32.const {0..2})))"},

    {ALL, STACKS, 4, "(if (global.get $drivers) (then (local.set $i64_0 (suspend $pause {i64}))))"},
    {ALL, EXCEPTIONS, 4, "(block {=name} (try_table {label} (catch_all {=name}) {risky}))"},
    {ALL, EXCEPTIONS, 4, "(block {=name} (block {=name'} (result i32)"
                         " (try_table (catch $tag_i32 {=name'}) (catch_all {=name}) {risky})"
                         " (br {=name})) (local.set $i32_0) {statements})"},
    {ALL, EXCEPTIONS, 2, "(block {=name} (try_table (catch_all {=name})"
                         " (block {=name'} (result exnref) (try_table"
                         " (catch_all_ref {=name'}) {risky})"
                         " (br {=name})) {statements} (throw_ref)))"},
    {ALL, EXCEPTIONS, 1, "(block {=name} (block {=name'} (result i64 f64 exnref)"
                         " (try_table (catch_ref $tag_pair {=name'}) (catch_all {=name}) {risky})"
                         " (br {=name})) (drop) (local.set $f64_0) (local.set $i64_0))"},
    {ALL, EXCEPTIONS, 1, "(if {seldom} (then {throw}))"},
    {ALL, LEGACY, 4, "(try {label} (do {risky}) (catch $tag_i32 (local.set $i32_0) {statements})"
                     " (catch $tag_pair (local.set $f64_0) (local.set $i64_0))"
                     " (catch_all {statements}))"},
    {ALL, LEGACY, 2, "(try (do (try {=name} (do {risky}) (catch_all {statements}"
                     " (if {condition} (then (rethrow {=name}))))) {statements}) (catch_all))"},
    {ALL, LEGACY, 2, "(try {=name} (do (try (do (try (do {risky}) (delegate {0|1})) {statements})"
                     " (catch $tag_i32 (local.set $i32_0)))) (catch_all {statements}))"},
    {ALL, LEGACY, 1, "(if {seldom} (then {throw}))"},

    {ALL, GC, 3, "(table.set $objects {element} {any})"},
    {ALL, GC, 1, "(table.fill $objects (i32.const {0..4}) {any} (i32.const {0..4}))"},
    {ALL, GC, 1, "(local.set $i32_0 (table.grow $objects {any} (i32.const {0..2})))"},
    {ALL, GC | FEATURE_MEMORY64, 3, "(table.set $wide {wide_element} {any})"},
    {ALL, GC, 8, "(struct.set $node {0|1} {node} {i32})"},
    {ALL, GC, 8, "(struct.set $node 2 {node} {node})"},
    {ALL, GC, 2, "(struct.set $branch 6 {a_branch} {any})"},
    {ALL, GC, 2, "(struct.set $branch 3 {a_branch} {i64})"},
    {ALL, GC, 4, "(array.set $bytes {bytes} {element} {i32})"},
    {ALL, GC, 4, "(array.set $longs {longs} {element} {i64})"},
    {ALL, GC, 4, "(array.set $nodes {nodes} {element} {node})"},
    {ALL, GC, 2, "(array.fill $longs {longs} (i32.const {0..4}) {i64} (i32.const {0..4}))"},
    {ALL, GC, 2, "(array.fill $nodes {nodes} (i32.const {0..4}) {node} (i32.const {0..4}))"},
    {ALL, GC, 3, "{some_array}(array.copy ${kind} ${kind} {T} (i32.const {0..3}) {T}"
                 " (i32.const {0..3}) (i32.const {0..5}))"},
    {ALL, GC, 1, "(array.init_data $bytes $passive {bytes} (i32.const {0..3}) (i32.const {0..9})"
                 " (i32.const {0..5}))"},
    {ALL, GC, 2, "(block {=name} (local.set $node_0 (br_on_null {=name}"
                 " (struct.get $node 2 {node})))"
                 " {statements})"},
};

static const Rule observe[] = {
    {VALUE, 0, 1, "(global.set $hash (i64.add (i64.mul (i64.rotl (global.get $hash) (i64.const 23))"
                  " (i64.const 0x100000001b3)) {bits}))"},
};

// clang-format on

const Symbol statement_symbols[] = {
    SYMBOL(near_access), SYMBOL(hint),      SYMBOL(throw),       SYMBOL(risky),
    SYMBOL(again),       SYMBOL(selector),  SYMBOL(first_state), SYMBOL(leap),
    SYMBOL(handler),     SYMBOL(advance),   SYMBOL(leave_arm),   SYMBOL(counted),
    SYMBOL(step_up),     SYMBOL(trips),     SYMBOL(turn),        SYMBOL(stride),
    SYMBOL(rewind),      SYMBOL(statement), SYMBOL(observe),     SYMBOL(term),
    SYMBOL(terms),       SYMBOL(folds),     SYMBOL(pure_arm),    {0},
};
