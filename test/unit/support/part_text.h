// Writes the text of a component around one core module, so that a test gives only what is its own.
#pragma once

#include "wasm/support/text.h"

// The module imports it as $NAME, with this signature, from `(canon CANON (core func $NAME))`.
typedef struct CoreImport {
    const char *name;
    const char *canon;
    const char *signature;
} CoreImport;

// The memory is $memory, and the module's instance $m. Both the component and the module know
// $realloc, which never frees. They also have the built-ins of tasks, contexts and waitable sets,
// under the names of their canons.
typedef struct PartText {
    const char *declarations;
    const CoreImport *imports; // up to one without a name; or null
    const char *code;
    const char *exports;
} PartText;

#define CORE_IMPORTS(...) ((const CoreImport[]){__VA_ARGS__, {0}})
#define MEMORY " (memory $memory) "
#define ALLOCATING " (memory $memory) (realloc $realloc) "

void print_part(Text *text, const PartText *part);
