// What a plan knows about core functions before they are compiled, and that makes calls cheaper.
#pragma once

#include "runtime/component/plan/plan.h"

static inline bool accesses_context(const Canon *canon) {
    return canon->kind == CANON_CONTEXT_GET || canon->kind == CANON_CONTEXT_SET;
}

// A call of a part need not clear or restore the other slots; see PlannedPart.
uint8_t find_used_slots(const Component *component);

// Finds the imports that are context.get and context.set, whose calls become a load and a store.
Shortcuts find_thread_slots(Arena *arena, const Plan *plan, const Module *module,
                            const CoreItem *imports);
bool have_same_slots(const Shortcuts *left, const Shortcuts *right);

// For a lifted function that an adapter calls. If it is short, it is to be unpinned, with the short
// functions that it calls: on x86-64, moving the base of gs twice would take most of the time. It
// is also *self-contained* if those are all that it calls, and then it needs no thread.
void examine_callee(Arena *arena, Plan *plan, PlannedCanon *lifted);

// Puts the SHORTCUT_SECTION at the end of its binary, if it has any shortcuts.
void add_shortcut_section(Arena *arena, PlannedModule *module);
