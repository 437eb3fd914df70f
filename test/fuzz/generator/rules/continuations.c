// Rules for stack switching. Each kind of value has small functions that suspend or switch with it,
// and the expressions that resume those. Whole functions run as continuations too: see
// declarations.c.
#include "test/fuzz/generator/rules/rules.h"

// clang-format off

static const Rule continuation_declarations[] = {
    {ALL, 0, 1,
     "(type $step_{kind} (func (param {t}) (result {t}))) (type $k_{kind} (cont $step_{kind}))\n"
     "(type $rest_{kind} (func (result {t}))) (type $bound_{kind} (cont $rest_{kind}))\n"
     "(type $peer_{kind} (func (param {t} (ref $k_{kind})) (result {t})))\n"
     "(type $k_peer_{kind} (cont $peer_{kind}))\n"
     "(tag $yield_{kind} (param {t}) (result {t})) (tag $swap_{kind} (result {t}))\n"
     "(elem declare func $echo_{kind} $switcher_{kind} $peer_{kind})\n"
     "(func $echo_{kind} (type $step_{kind})"
     " (if (i64.ne (i64.and (global.get $hash) (i64.const {1|2|12})) (i64.const 0))"
     " (then (global.set {global} (suspend $yield_{kind} (local.get 0))))) (local.get 0))\n"
     "(func $switcher_{kind} (type $step_{kind}) (switch $k_peer_{kind} $swap_{kind} (local.get 0)"
     " (cont.new $k_peer_{kind} (ref.func $peer_{kind}))))\n"
     "(func $peer_{kind} (type $peer_{kind}) {peer_body})\n"},
};

static const Rule peer_body[] = {
    {ALL, 0, 1, "(local.get 0)"},
    {ALL, 0, 2, "(resume $k_{kind} (local.get 0) (local.get 1))"},
};

// Takes the value that was yielded and its continuation, and gives a value.
static const Rule after_suspension[] = {
    {ALL, 0, 3, "(resume $k_{kind})"},
    {ALL, 0, 2, "(cont.bind $k_{kind} $bound_{kind}) {statements} (resume $bound_{kind})"},
    {ALL, 0, 1, "(drop)"},
    {ALL, EXCEPTIONS, 2, "(try_table (param {t} (ref $k_{kind})) (result {t})"
                         " (catch $tag_{kind} 0) (resume_throw $k_{kind} $tag_{kind}))"},
};

static const Rule other_clause[] = {
    {ALL, 0, 1, ""},
    {ALL, FEATURE_DIRECT_SWITCH, 1, "(on $swap_{kind} switch)"},
};

static const Rule resumption[] = {
    {ALL, 0, 4, "(block {=name} (result {t}) (block {=name'} (result {t} (ref $k_{kind}))"
                " (br {=name} (resume $k_{kind} {other_clause} (on $yield_{kind} {=name'})"
                " {T} (cont.new $k_{kind} (ref.func $echo_{kind})))))"
                " {statements} {after_suspension})"},
    {ALL, FEATURE_DIRECT_SWITCH, 2, "(resume $k_{kind} (on $swap_{kind} switch) {T}"
                                    " (cont.new $k_{kind} (ref.func $switcher_{kind})))"},
};

const Symbol continuation_symbols[] = {
    SYMBOL(continuation_declarations), SYMBOL(peer_body), SYMBOL(after_suspension),
    SYMBOL(other_clause), SYMBOL(resumption), {0},
};
