#include "test/unit/support/part_text.h"

static const char allocator[] =
    "(core module $Libc (memory (export \"memory\") 1) (global $next (mut i32) (i32.const 4096))"
    " (func (export \"realloc\") (param i32 i32 i32 i32) (result i32) (global.get $next)"
    "  (global.set $next (i32.and (i32.const -8)"
    "    (i32.add (i32.add (global.get $next) (local.get 3)) (i32.const 7))))"
    "  (if (i32.ge_u (i32.shr_u (global.get $next) (i32.const 16)) (memory.size))"
    "    (then (drop (memory.grow (i32.shr_u (global.get $next) (i32.const 16))))))))"
    "(core instance $libc (instantiate $Libc))"
    "(alias core export $libc \"memory\" (core memory $memory))"
    "(alias core export $libc \"realloc\" (core func $realloc))\n";

static const CoreImport built_ins[] = {
    {"context.get", "context.get i32 0", "(result i32)"},
    {"context.set", "context.set i32 0", "(param i32)"},
    {"backpressure.inc", "backpressure.inc", ""},
    {"backpressure.dec", "backpressure.dec", ""},
    {"task.cancel", "task.cancel", ""},
    {"subtask.cancel", "subtask.cancel", "(param i32) (result i32)"},
    {"subtask.drop", "subtask.drop", "(param i32)"},
    {"waitable-set.new", "waitable-set.new", "(result i32)"},
    {"waitable-set.wait", "waitable-set.wait" MEMORY, "(param i32 i32) (result i32)"},
    {"waitable-set.drop", "waitable-set.drop", "(param i32)"},
    {"waitable.join", "waitable.join", "(param i32 i32)"},
    {"thread.yield", "thread.yield", "(result i32)"},
    {0},
};

void print_part(Text *text, const PartText *part) {
    Text imports = {.arena = text->arena};
    Text arguments = {.arena = text->arena};
    text_print(text, "(component %s\n%s", part->declarations != NULL ? part->declarations : "",
               allocator);
    const CoreImport *lists[] = {built_ins, part->imports};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (const CoreImport *next = lists[list]; next != NULL && next->name != NULL; next++) {
            text_print(text, "(canon %s (core func $%s))\n", next->canon, next->name);
            text_print(&imports, "(import \"\" \"%s\" (func $%s %s))\n", next->name, next->name,
                       next->signature);
            text_print(&arguments, "(export \"%s\" (func $%s))", next->name, next->name);
        }
    }
    text_print(text,
               "(core module $M (import \"libc\" \"memory\" (memory 1))"
               " (import \"libc\" \"realloc\" (func $realloc (param i32 i32 i32 i32) (result i32)))"
               " %s%s)\n"
               "(core instance $m (instantiate $M (with \"libc\" (instance $libc))"
               " (with \"\" (instance %s))))\n%s)\n",
               text_string(&imports), part->code, text_string(&arguments), part->exports);
}
