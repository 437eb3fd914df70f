// Text from a module, made safe for a terminal, a symbol table or a profiler's map.
#pragma once

#include "wasm/module.h"
#include "wasm/support/text.h"

// The bytes at the start of valid UTF-8 that a terminal could act on: a C0 or C1 control, or a
// mark that changes the direction of text.
size_t control_length(const uint8_t *text, size_t size);

// Writes those bytes as the text format would: a backslash and two hexadecimal digits.
void print_escaped(Text *text, Name name);

// As wm_demangler.
typedef size_t Demangler(const char *name, char *buffer, size_t size);

enum {
    LONGEST_MANGLED_NAME = 1024 // and the longest result
};

typedef struct DemangledName {
    char text[LONGEST_MANGLED_NAME];
} DemangledName;

// Gives the name itself if the demangler is null or does not know it.
Name demangle(Demangler *demangler, Name name, DemangledName *room);

// From the name section, else its export name, else "func" and its index.
void print_function_name(Text *text, const Module *module, uint32_t function, Demangler *demangler);
