// The descriptors and times that a store's components wait for; see Watch in services.h.
#pragma once

#include "runtime/component/execute/state.h"

static inline bool watches_exist(const ComponentState *state) {
    return state->now.watches.descriptor_count > 0 || state->now.watches.timer_count > 0;
}

// The earliest, or NO_DEADLINE.
uint64_t watches_deadline(const ComponentState *state);
// Each descriptor once, in rising order.
const wm_wait *watches_waits(ComponentState *state, size_t *count);
// Calls those that are due. If it `blocks`, it first waits until one may be.
bool watches_poll(ComponentState *state, bool blocks);
