// Small arithmetic and bit helpers that every folder uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer) - offsetof(Type, member)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// After the declaration of a function of the core that libwasmunch-component calls too. It is
// exported under a name that no host would choose.
#define SHARED_AS(name) __asm__("wm_private_" #name) __attribute__((visibility("default")))

// These evaluate their arguments twice.
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))

#define SWAP(left, right)                  \
    do {                                   \
        __typeof__(left) swapped = (left); \
        (left) = (right);                  \
        (right) = swapped;                 \
    } while (0)

// Declares `index` and gives it the position of each set bit of `mask`, lowest first.
#define FOR_EACH_BIT(index, mask)                                                        \
    for (uint64_t index##_rest = (mask), index = 0;                                      \
         index##_rest != 0 && ((index) = (uint64_t)__builtin_ctzll(index##_rest), true); \
         index##_rest &= index##_rest - 1)

// Bytes that someone else owns.
typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

// For a condition that is hard to predict. A compiler is free to make a branch of `?:`, and does.
static inline uint32_t choose(bool condition, uint32_t if_true, uint32_t if_false) {
    return if_false ^ ((if_true ^ if_false) & -(uint32_t)condition);
}

static inline uint64_t align_up(uint64_t value, uint64_t power_of_two) {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

static inline bool is_power_of_two(uint64_t value) {
    return value != 0 && (value & (value - 1)) == 0;
}

static inline bool fits_signed(int64_t value, unsigned bits) {
    uint64_t limit = (uint64_t)1 << (bits - 1);
    return (uint64_t)value + limit <= (2 * limit) - 1;
}
