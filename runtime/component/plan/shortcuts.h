// What a plan knows about core functions before they are compiled, and that makes calls cheaper.
#pragma once

#include "runtime/component/plan/plan.h"

static inline bool accesses_context(const Canon *canon) {
    return canon->kind == CANON_CONTEXT_GET || canon->kind == CANON_CONTEXT_SET;
}

// The THREAD_SLOT_SECTION for a module with these imports, or nothing if it needs none. With it at
// its end, the module's calls of context.get and context.set are a load and a store.
Bytes thread_slot_section(Arena *arena, const Plan *plan, const Module *module,
                          const CoreItem *imports);

// Whether it is a short function that only computes. On x86-64, a call of any other one in another
// part must move the base of gs twice, which takes several times as long as the rest.
bool is_memoryless(const Plan *plan, CoreItem function);
