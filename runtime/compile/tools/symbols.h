// The names that tools show for functions.
#pragma once

#include "emit/elf.h"
#include "emit/link.h"
#include "wasm/names.h"

// One for each function and each veneer. The image's code starts at `base` in the file's.
void add_function_symbols(ElfFile *elf, const Module *module, const Image *image, uint32_t base)
    SHARED_AS(add_function_symbols);
