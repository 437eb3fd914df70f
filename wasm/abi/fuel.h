// What work costs beyond the one unit of its instruction. Generated code and the runtime both
// charge by this rule, so the amount does not depend on which of them does the work.
#pragma once

#include <stdint.h>

enum {
    // So many bytes are part of the instruction's own unit. Code that moves no more by itself, in
    // place of a helper, therefore needs no charge.
    FREE_BYTES = 256,
    // Moving a word takes about as long as an instruction.
    BYTES_PER_FUEL = 8,
    // What an element of a table or a field of a struct counts as, whatever it holds.
    SLOT_BYTES = 8,
};

static inline uint64_t fuel_for_bytes(uint64_t bytes) {
    return bytes > FREE_BYTES ? (bytes - FREE_BYTES) / BYTES_PER_FUEL : 0;
}
