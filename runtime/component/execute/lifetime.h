// Makes the state of a store's components, and ends what is under way in it.
#pragma once

#include "runtime/component/execute/state.h"

// That of the store, which is made if it has none.
wm_error *state_for_store(wm_store *store, ComponentState **state);

// One whose parts are empty. It holds the component, and belongs to the store. Null if that has
// failed by it.
wm_component_instance *component_instance_new(ComponentState *state, wm_component *component);

// As state_enter, for a store that has failed or has stopped in the middle of something.
wm_error *state_enter_unsettled(ComponentState *state) __attribute__((cold));
// Reports the failure. Once no call is left, it tells the host of all that has ended with it.
wm_error *state_wind_up(ComponentState *state) __attribute__((cold));

// These two stand around each function of the host's that may run a guest.
static inline wm_error *state_enter(ComponentState *state) {
    if (UNLIKELY(state->now.has_failed || state->now.paused != NULL || state->now.next != NULL)) {
        return state_enter_unsettled(state);
    }
    state->now.depth++;
    return NULL;
}

static inline wm_error *state_leave(ComponentState *state) {
    state->now.depth--;
    return UNLIKELY(state->now.has_failed) ? state_wind_up(state) : NULL;
}
