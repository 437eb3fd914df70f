#include "decode/component/types.h"

const char *component_kind_name(ComponentKind kind) {
    static const char *const names[] = {
        "bool",     "s8",     "u8",       "s16",       "u16",    "s32",     "u32",
        "s64",      "u64",    "f32",      "f64",       "char",   "string",  "error-context",
        "list",     "list",   "map",      "record",    "tuple",  "variant", "enum",
        "option",   "result", "flags",    "own",       "borrow", "stream",  "future",
        "resource", "func",   "instance", "component", "module",
    };
    _Static_assert(COUNT_OF(names) == KIND_MODULE + 1, "each kind has a name");
    return names[kind];
}
