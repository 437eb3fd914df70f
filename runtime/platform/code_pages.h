// Memory for machine code. No mapping is ever writable and executable at once.
#pragma once

#include "runtime/platform/pages.h"
#include "wasm/options.h"

TargetId host_target(void);

// How many cores this process may run on; at least 1.
unsigned host_core_count(void);

// Makes writable pages hold at least `size` bytes, and may move them. They start out empty.
bool code_pages_grow(Reservation *pages, size_t size);
// Gives back the pages after the first `size` bytes.
void code_pages_trim(Reservation *pages, size_t size);
// Turns pages that have been written, or mapped from a file, into code that any thread may run.
// That is every page that the bytes touch.
bool code_pages_publish(Bytes code);
// The same with a copy in new pages, for a process in which nothing may become executable later.
bool code_pages_publish_copy(Bytes code, Reservation *copy);

// Pages of data, followed by code that can be added to while it runs: through a second mapping.
typedef struct CodeSpace {
    Reservation span; // the data, then the code
    size_t data_size;
    Reservation writable; // the second mapping, of the end of the span; or empty
} CodeSpace;

// It takes twice `code_size` in addresses. False where the system does not allow it.
bool code_space_open(CodeSpace *space, size_t data_size, size_t code_size);
void code_space_close(CodeSpace *space);
// Lets any thread run bytes that were never run before. `offset` counts from the span's start.
void code_space_publish(const CodeSpace *space, size_t offset, size_t size);

// The child of a fork shares the code with its parent, and does not get the second mapping.
static inline void code_space_inherit(CodeSpace *space) {
    space->writable = (Reservation){0};
}

// Gives such a child pages of its own to add code to, from `offset` on, which starts a page.
bool code_space_reopen(CodeSpace *space, size_t offset);

static inline uint8_t *code_space_writable(const CodeSpace *space, size_t offset) {
    return space->writable.base + (offset - (space->span.size - space->writable.size));
}
