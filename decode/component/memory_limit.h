// Holds the loading of a component to an amount of memory that follows the size of its file.
//
// The other limits count items, whose cost differs by kind. This one counts what is allocated.
#pragma once

#include "wasm/support/arena.h"

// Runs `body`, which gives the bytes that its result will take outside the arena. Raises
// ERROR_LIMIT as soon as it has allocated more than `limit`, or if both together are more.
void run_within_memory_limit(Arena *arena, size_t limit, size_t (*body)(void *context),
                             void *context);
