// A fast checksum, against damage and not against forgery. Compiled files of every version use it,
// so it must never change.
#pragma once

#include "wasm/support/basics.h"

enum {
    CHECKSUM_STATES = 4,
    CHECKSUM_BLOCK_SIZE = CHECKSUM_STATES * 2 * sizeof(uint64_t),
};

// Starts zeroed. The result does not depend on how the bytes are cut into pieces.
typedef struct Checksum {
    uint64_t states[CHECKSUM_STATES];
    uint64_t size;
    uint8_t block[CHECKSUM_BLOCK_SIZE]; // the bytes that do not fill one yet
} Checksum;

void checksum_add(Checksum *checksum, Bytes bytes);
uint64_t checksum_finish(Checksum *checksum);
