// What the fuzz targets share. A target reports a finding by aborting.
#pragma once

#include "wasm/support/arena.h"
#include "wasmunch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void report_finding(const char *format, ...) PRINTF_LIKE(1);

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding("does not hold: %s", #condition))

// Runs the body with a fresh arena. Whatever it raises there is a finding.
void run_trial(void (*body)(Arena *arena, Bytes input), Bytes input);

// What docs/limits.md promises of one thread, and of a function's code and side tables.

static inline size_t compile_memory_bound(size_t module_size) {
    return (64 << 20) + 200 * module_size;
}

static inline size_t code_bound(size_t body_size) {
    return 1024 + 200 * body_size;
}

// Takes up to `size` bytes from the input, as a number.
uint64_t take_number(Bytes *input, size_t size);

// A valid binary with sections of hints that are made up.
Bytes with_wrong_hints(Arena *arena, Bytes binary);
// The same with a SHORTCUT_SECTION that names about one function in so many.
Bytes with_unpinned_functions(Arena *arena, Bytes binary, uint32_t one_in);

// Runs a valid module, binary or text, in the compiler's default mode and in one that `variation`
// picks. Both must verify, and their exports must give the same. A module whose NaNs may be seen
// and whose loops may not end `is_wild`. Only that may meet a limit, which ends the comparison.
void compare_modes(Arena *arena, Bytes module, unsigned variation, bool is_wild);
