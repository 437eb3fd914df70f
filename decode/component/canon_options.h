// The options of a `canon` definition.
#pragma once

#include "decode/component/decoder.h"

// The values are those of the binary format.
typedef enum CanonOption {
    CANON_OPTION_UTF8,
    CANON_OPTION_UTF16,
    CANON_OPTION_LATIN1_OR_UTF16,
    CANON_OPTION_MEMORY,
    CANON_OPTION_REALLOC,
    CANON_OPTION_POST_RETURN,
    CANON_OPTION_ASYNC,
    CANON_OPTION_CALLBACK,
    CANON_OPTION_COUNT,
} CanonOption;

// Sets of options. The encodings and the memory are always allowed.
enum {
    ALLOWS_REALLOC = 1 << CANON_OPTION_REALLOC,
    ALLOWS_ASYNC = 1 << CANON_OPTION_ASYNC,
    ALLOWS_EVERY_OPTION = (1 << CANON_OPTION_COUNT) - 1,
};

// Checks all that does not depend on the type that is lifted or lowered.
void read_canon_options(ComponentDecoder *decoder, Canon *canon, unsigned allowed);
// Sets `memory` and `width`.
void read_canon_memory(ComponentDecoder *decoder, Canon *canon);

// Raises if the definition lacks an option that it needs. Realloc needs a memory too.
void require_canon_options(const ComponentDecoder *decoder, const Canon *canon, bool needs_memory,
                           bool needs_realloc);
// Raises unless the function that the option names, if any, has this signature.
void check_option_signature(const ComponentDecoder *decoder, CanonOption option, uint32_t function,
                            FunctionType expected);

static inline ValueType canon_address_type(const Canon *canon) {
    return canon->width == ADDRESSES_64 ? TYPE_I64 : TYPE_I32;
}
