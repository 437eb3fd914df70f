// The main thread's watch over the workers: it interrupts a guest that does not give its turn back.
//
// A time slice ends most turns within milliseconds. None ends where frames of C are in the way: in
// a start function, or in a realloc, post-return or destructor. Such a turn is judged by the
// processor time of its thread, so that a loaded machine does not make a guest fail.
//
// A worker reads no clock for this. A turn is timed from the look that first sees it.
#include <time.h>

#include "runtime/cli/serve/server.h"

void turn_begin(Turn *turn, wm_store *store, uint64_t allowance) {
    pthread_mutex_lock(&turn->lock);
    turn->store = store;
    turn->allowance = allowance;
    turn->is_seen = false;
    turn->passed = LIMIT_NONE;
    pthread_mutex_unlock(&turn->lock);
}

TimeLimit turn_end(Turn *turn) {
    pthread_mutex_lock(&turn->lock);
    turn->store = NULL;
    TimeLimit passed = turn->passed;
    pthread_mutex_unlock(&turn->lock);
    return passed;
}

uint64_t processor_time(pthread_t thread) {
    clockid_t clock = 0;
    struct timespec time = {0};
    if (pthread_getcpuclockid(thread, &clock) == 0) {
        clock_gettime(clock, &time);
    }
    return ((uint64_t)time.tv_sec * CLI_NANOSECONDS_PER_SECOND) + (uint64_t)time.tv_nsec;
}

// A start function may also sleep, so the limits of a request hold too.
static TimeLimit limit_passed(const Worker *worker, uint64_t now) {
    const Turn *turn = &worker->turn;
    if (processor_time(worker->thread) >= saturating_sum(turn->seen_used, turn->allowance)) {
        return LIMIT_HOLD;
    }
    return limit_of_request(worker->server, now, turn->seen_at, turn->seen_at);
}

bool watchdog_look(Worker *worker, uint64_t now) {
    Turn *turn = &worker->turn;
    pthread_mutex_lock(&turn->lock);
    bool is_held = turn->store != NULL && turn->is_seen;
    if (is_held && turn->passed == LIMIT_NONE) {
        turn->passed = limit_passed(worker, now);
        if (turn->passed != LIMIT_NONE) {
            wm_store_interrupt(turn->store);
        }
    } else if (turn->store != NULL && !turn->is_seen) {
        turn->is_seen = true;
        turn->seen_at = now;
        turn->seen_used = processor_time(worker->thread);
    }
    pthread_mutex_unlock(&turn->lock);
    return is_held;
}
