// Says why one type does not match another.
#pragma once

#include "decode/component/decoder.h"

// The way that a comparison has come, as a list on the stack.
typedef struct Trail {
    const struct Trail *outer;
    const char *words; // such as "type mismatch in record field"
    Name name;         // follows the words, unless its data is null
} Trail;

// The message is the reason, and then the trail from the inside out.
_Noreturn void raise_mismatch(const ComponentDecoder *decoder, const Trail *trail,
                              const char *format, ...) PRINTF_LIKE(3);

// Finds the first difference of two types that differ in kind or, up to functions, in identity.
_Noreturn void raise_difference(const ComponentDecoder *decoder, const ComponentType *actual,
                                const ComponentType *expected, const Trail *trail);
