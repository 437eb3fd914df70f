// Keeps what threads share usable in the child of a fork, where only one of them goes on.
#pragma once

#include "runtime/platform/sync.h"

typedef struct ForkGuard ForkGuard;

// All zeros is a guard that has not been added.
struct ForkGuard {
    ForkGuard *next;
    ForkGuard **link; // what points to this one
    Lock *lock;
    void (*in_child)(ForkGuard *guard);
};

// A fork takes `lock` first, so the child finds it free and what it protects whole. `in_child` then
// runs there, to forget the other threads. Either may be null.
//
// Whoever holds such a lock may take no other of them, and may not add or remove a guard.
void fork_guard_add(ForkGuard *guard, Lock *lock, void (*in_child)(ForkGuard *guard));
void fork_guard_remove(ForkGuard *guard);

// For what belongs to the whole process. A fork takes it last, so it may be taken under any other.
extern Lock process_lock;
