// The arguments and results of --invoke as text. What is printed reads back as the same bits.
#pragma once

#include <stdio.h>

#include "wasmunch.h"

// Integers are decimal or hexadecimal, signed or unsigned. A vector is one hexadecimal number whose
// low end is lane 0. The only reference is "null".
bool cli_parse_value(const char *text, wm_type type, wm_value *value);

// With the fewest digits that read back as the number, and no exponent. Every NaN is "nan".
void cli_print_plain_float(FILE *stream, double number, bool is_f32);

// Prints one line.
void cli_print_value(FILE *stream, wm_value value);
