// The names that tools show for functions.
#pragma once

#include "emit/elf.h"
#include "emit/link.h"
#include "wasm/names.h"

// One for each function and each veneer.
void add_function_symbols(ElfFile *elf, const Module *module, const Image *image);
