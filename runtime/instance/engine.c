// Counts the holders of an engine.
#include "runtime/instance/engine.h"

#include <stdlib.h>

wm_engine *engine_hold(wm_engine *engine) {
    atomic_fetch_add_explicit(&engine->holders, 1, memory_order_relaxed);
    return engine;
}

void engine_release(wm_engine *engine) {
    if (atomic_fetch_sub(&engine->holders, 1) > 1) {
        return;
    }
    fork_guard_remove(&engine->fork_guard);
    registry_free(&engine->types);
    pool_free(&engine->memories);
    pool_free(&engine->stacks);
    free((char *)engine->settings.cache_folder);
    free(engine);
}
