// Four independent states, each taking 16 bytes to a multiplication, keep up with memory.
#include "runtime/compile/files/checksum.h"

#include <string.h>

// The fractions of the square roots of 2 and 3.
static const uint64_t first_key = 0x6a09e667f3bcc909;
static const uint64_t second_key = 0xbb67ae8584caa73b;

// Both factors are added in too, so that neither is lost when the other is zero.
static inline uint64_t mix(uint64_t state, uint64_t first, uint64_t second) {
    uint64_t left = first ^ first_key;
    uint64_t right = second ^ second_key ^ state;
    unsigned __int128 product = (unsigned __int128)left * right;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) + left + right;
}

static void add_blocks(Checksum *checksum, const uint8_t *bytes, size_t count) {
    uint64_t states[CHECKSUM_STATES];
    memcpy(states, checksum->states, sizeof states);
    for (; count > 0; count--) {
#pragma GCC unroll 4
        for (size_t index = 0; index < CHECKSUM_STATES; index++) {
            uint64_t first = 0;
            uint64_t second = 0;
            memcpy(&first, bytes, sizeof first);
            memcpy(&second, bytes + sizeof first, sizeof second);
            states[index] = mix(states[index], first, second);
            bytes += sizeof first + sizeof second;
        }
    }
    memcpy(checksum->states, states, sizeof states);
}

void checksum_add(Checksum *checksum, Bytes bytes) {
    while (bytes.size > 0) {
        size_t held = checksum->size % CHECKSUM_BLOCK_SIZE;
        size_t taken = bytes.size - bytes.size % CHECKSUM_BLOCK_SIZE;
        if (held == 0 && taken != 0) {
            add_blocks(checksum, bytes.data, taken / CHECKSUM_BLOCK_SIZE);
        } else {
            taken = MIN(bytes.size, CHECKSUM_BLOCK_SIZE - held);
            memcpy(checksum->block + held, bytes.data, taken);
            if (held + taken == CHECKSUM_BLOCK_SIZE) {
                add_blocks(checksum, checksum->block, 1);
            }
        }
        checksum->size += taken;
        bytes = (Bytes){bytes.data + taken, bytes.size - taken};
    }
}

uint64_t checksum_finish(Checksum *checksum) {
    size_t held = checksum->size % CHECKSUM_BLOCK_SIZE;
    memset(checksum->block + held, 0, CHECKSUM_BLOCK_SIZE - held);
    add_blocks(checksum, checksum->block, 1);
    uint64_t result = checksum->size;
    for (size_t index = 0; index < CHECKSUM_STATES; index++) {
        result = mix(result, checksum->states[index], index);
    }
    return result;
}
