// The encodings of the opcodes, for code that goes by an instruction's first byte.
#pragma once

// For one with a prefix, this is the number after that.
enum {
#define ANY_OPCODE(name, mnemonic, prefix, code) CODE_##name = (code),
#include "wasm/opcodes.def"
};

// IF_ONE_BYTE_##prefix keeps its arguments for the opcodes that have no prefix.
#define IF_ONE_BYTE_NONE(...) __VA_ARGS__
#define IF_ONE_BYTE_MISC(...)
#define IF_ONE_BYTE_VECTOR(...)
#define IF_ONE_BYTE_ATOMIC(...)
