// The binary format: bytes to a module whose sections are valid. decode/body/ sees to the bodies.
//
// Every function allocates only from the arena it is given and raises on that arena's error, so
// call it under error_catch.
#pragma once

#include "wasm/module.h"
#include "wasm/support/arena.h"

// Whether the bytes start with the magic number of the binary format.
bool is_wasm_binary(Bytes bytes);

// What a file that is no core module seems to be ("a gzip file"), or null if nothing is known.
// Text gives null, since it may be in the text format.
const char *describe_foreign_file(Bytes bytes);

// Fills in the module. If this raises, the module has what was read until then.
void decode_sections(Arena *arena, Bytes bytes, FeatureSet disabled, Module *module);

// Sets the module's `hints`, which only compiling needs. No section can make it invalid.
void decode_hints(Arena *arena, Module *module);

// The names of a function's first `count` locals, parameters included; empty where there is none.
Name *decode_local_names(Arena *arena, const Module *module, uint32_t function, uint32_t count);
