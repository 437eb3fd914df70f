// Machine code that grows by one function at a time while it runs.
//
//   slots    for each function, the address to call: its stub, and later its code
//   stubs    for each function, a jump to CompileSettings.first_call with its index
//   code     the functions, in the order that they were added
//
// Only slots ever change. Code is written through a second mapping, before anything can reach it.
// Functions are counted from the first that has a body. One thread at a time may change an image,
// while any number read it.
#pragma once

#include <stdatomic.h>

#include "emit/link.h"
#include "runtime/platform/code_pages.h"

typedef struct LazyFunction {
    uint32_t start; // in the span
    uint32_t size;  // of its instructions
    uint32_t function;
    const SideTables *tables;
} LazyFunction;

typedef struct LazyImage {
    Arena *arena;
    uint32_t first_function;
    uint32_t count;
    CodeSpace space;
    uint32_t end;                    // of the code in the span
    _Atomic(const uint8_t *) *slots; // one more follows, for CompileSettings.first_call
    _Atomic(LazyFunction *) added;   // by rising start; a row is complete before it is counted
    atomic_uint added_count;
    uint32_t added_capacity;
} LazyImage;

// The room for stubs and code that is enough for any module of this size. Zero where addresses are
// limited or short: they are better spent on memories.
size_t lazy_image_ample_room(uint32_t count, uint64_t body_bytes);
// What a module makes do with then, if it cannot be compiled whole.
size_t lazy_image_scarce_room(uint32_t count, uint64_t body_bytes);

// False where the system does not let code be added to while it runs. Raises on the arena's error.
bool lazy_image_open(LazyImage *image, Arena *arena, uint32_t first_function, uint32_t count,
                     size_t room, const void *first_call);
void lazy_image_close(LazyImage *image);

// Copies or moves code to its place.
typedef void CodeTransfer(uint8_t *to, Bytes code);

// Gives the start of the code, which nothing reaches yet. Its calls are direct where the callee has
// been enabled, and otherwise go through the callee's slot. A function may be added many times.
// Raises on the arena's error.
uint32_t lazy_image_add(LazyImage *image, uint32_t index, const FunctionCode *code,
                        bool starts_at_loop, CodeTransfer *transfer);
// Leads the function's slot past its stub, to the code at `start`.
void lazy_image_enable(LazyImage *image, uint32_t index, uint32_t start);
bool lazy_image_is_enabled(const LazyImage *image, uint32_t index);

static inline const uint8_t *lazy_image_entry(const LazyImage *image, uint32_t index) {
    return atomic_load_explicit(&image->slots[index], memory_order_acquire);
}

// Safe in a signal handler. A stub counts as the first instruction of its function.
bool lazy_image_locate(const LazyImage *image, size_t offset, CodePoint *point);
