// Ends one compilation when it passes the host's limits, or when somebody asks.
//
// It watches the arenas of all the threads that take part, and they ask it as they allocate.
#pragma once

#include "wasm/support/arena.h"

// Zero means no limit.
typedef struct CompileLimits {
    size_t bytes;
    uint64_t nanoseconds;
} CompileLimits;

typedef struct Supervisor {
    ArenaWatcher watcher;
    CompileLimits limits;
    uint64_t start;
    // Either may be null. One that is set gives ERROR_CANCELLED.
    const atomic_bool *cancel;
    const _Atomic(uint8_t) *interruptions;
} Supervisor;

// The time counts from now.
void supervisor_init(Supervisor *supervisor, CompileLimits limits, const atomic_bool *cancel)
    SHARED_AS(supervisor_init);

// Counts memory that is in no arena, until the compilation ends. It may raise.
void supervisor_charge(Supervisor *supervisor, size_t bytes, Error *error);
