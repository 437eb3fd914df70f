// The processor's floating-point mode: rounding, flushing to zero, and which exceptions trap.
//
// WebAssembly and the compiler need the default. A host may have any other, if only because it has
// loaded a library that was built with -Ofast. <fenv.h> is too slow for calls, and needs libm.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t FloatMode;

#if defined(__x86_64__)

// The mode is MXCSR. The x87 unit has one of its own, by which the C library rounds numbers that it
// reads and prints.
enum {
    DEFAULT_FLOAT_MODE = 0x1f80,
    FLOAT_STATUS_BITS = 0x3f, // record exceptions, and change no result
    DEFAULT_X87_MODE = 0x37f,
};

static inline FloatMode float_mode_get(void) {
    uint32_t bits = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(bits));
    return bits;
}

static inline void float_mode_set(FloatMode mode) {
    uint32_t bits = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(bits) : "memory");
}

static inline uint16_t x87_mode_exchange(uint16_t mode) {
    uint16_t earlier = 0;
    __asm__ volatile("fnstcw %0" : "=m"(earlier));
    if (earlier != mode) {
        // An exception that is recorded would trap as soon as it is unmasked.
        __asm__ volatile("fnclex; fldcw %0" : : "m"(mode) : "memory");
    }
    return earlier;
}

#elif defined(__aarch64__)

// The mode is FPCR.
enum {
    DEFAULT_FLOAT_MODE = 0,
    FLOAT_STATUS_BITS = 0,
    DEFAULT_X87_MODE = 0,
};

static inline FloatMode float_mode_get(void) {
    FloatMode mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void float_mode_set(FloatMode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static inline uint16_t x87_mode_exchange(uint16_t mode) {
    return mode;
}

#else
#error "wasmunch runs on x86-64 and AArch64"
#endif

static inline bool float_mode_is_default(FloatMode mode) {
    return (mode & ~(FloatMode)FLOAT_STATUS_BITS) == DEFAULT_FLOAT_MODE;
}

// Makes the mode the default, and gives the earlier one. That is enough for guest code.
static inline FloatMode float_mode_reset(void) {
    FloatMode earlier = float_mode_get();
    if (__builtin_expect(!float_mode_is_default(earlier), 0)) {
        float_mode_set(DEFAULT_FLOAT_MODE);
    }
    return earlier;
}

static inline void float_mode_restore(FloatMode earlier) {
    if (__builtin_expect(!float_mode_is_default(earlier), 0)) {
        float_mode_set(earlier);
    }
}

// The same for C code, which may call the C library.
typedef struct FloatEnvironment {
    FloatMode mode;
    uint16_t x87_mode;
} FloatEnvironment;

static inline FloatEnvironment float_environment_reset(void) {
    return (FloatEnvironment){float_mode_reset(), x87_mode_exchange(DEFAULT_X87_MODE)};
}

static inline void float_environment_restore(FloatEnvironment earlier) {
    float_mode_restore(earlier.mode);
    x87_mode_exchange(earlier.x87_mode);
}
