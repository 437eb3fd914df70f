#include "decode/component/memory_limit.h"

typedef struct LimitedWork {
    Arena *arena;
    size_t (*body)(void *context);
    void *context;
    bool fits;
} LimitedWork;

static void do_work(void *context) {
    LimitedWork *work = context;
    size_t outside = work->body(work->context);
    work->fits = outside <= arena_lift_budget(work->arena);
}

void run_within_memory_limit(Arena *arena, size_t limit, size_t (*body)(void *context),
                             void *context) {
    LimitedWork work = {arena, body, context, false};
    arena_set_budget(arena, limit);
    if (!error_catch(arena->error, do_work, &work)) {
        arena_recover(arena);
    }
    if (!work.fits) {
        error_raise(arena->error, ERROR_LIMIT,
                    "too much memory to load the component: the limit for its size is %zu bytes",
                    limit);
    }
}
