// One list of alarms for the process, by rising deadline.
#include "runtime/platform/alarms.h"

#include "runtime/platform/fork.h"

enum {
    // With no alarm set the thread waits this long for another, and then ends.
    IDLE_NANOSECONDS = 1000000000
};

static Lock lock;                                       // of all that follows
static Alarm ends = {.earlier = &ends, .later = &ends}; // of the circular list
static bool has_thread;
static uint64_t next_waking;
static atomic_uint must_wake_sooner;

static void unlink_alarm(Alarm *alarm) {
    alarm->earlier->later = alarm->later;
    alarm->later->earlier = alarm->earlier;
    alarm->deadline = 0;
}

static void ring_those_due(void) {
    uint64_t now = monotonic_time();
    while (ends.later != &ends && ends.later->deadline <= now) {
        Alarm *alarm = ends.later;
        unlink_alarm(alarm);
        alarm->ring(alarm);
    }
}

static void *keep_time(void *unused) {
    (void)unused;
    lock_acquire(&lock);
    for (bool was_idle = false; !was_idle || ends.later != &ends;) {
        was_idle = ends.later == &ends;
        uint64_t waking = was_idle ? monotonic_time() + IDLE_NANOSECONDS : ends.later->deadline;
        next_waking = waking;
        must_wake_sooner = false;
        lock_release(&lock);
        was_idle &= !thread_sleep(&must_wake_sooner, waking);
        lock_acquire(&lock);
        ring_those_due();
    }
    has_thread = false;
    lock_release(&lock);
    return NULL;
}

// Most children of a fork only call exec, so their thread waits for alarms_resume.
static void forget_thread(ForkGuard *guard) {
    (void)guard;
    has_thread = false;
}

static void add_fork_guard(void) {
    static ForkGuard guard;
    fork_guard_add(&guard, &lock, forget_thread);
}

static void take_lock(void) {
    static Once once;
    run_once(&once, add_fork_guard);
    lock_acquire(&lock);
}

static bool provide_thread(void) {
    ThreadHandle thread = 0;
    if (!has_thread && thread_start(&thread, keep_time, NULL)) {
        thread_detach(thread);
        has_thread = true;
    }
    return has_thread;
}

// Most timeouts of a process are equally long, and time slices are much shorter. So the search goes
// inward from both ends.
static void link_alarm(Alarm *alarm, uint64_t deadline) {
    Alarm *earlier = ends.earlier;
    for (Alarm *front = ends.later; earlier->deadline > deadline; front = front->later) {
        earlier = front->deadline > deadline ? front->earlier : earlier->earlier;
    }
    *alarm = (Alarm){alarm->ring, deadline, earlier, earlier->later};
    alarm->earlier->later = alarm;
    alarm->later->earlier = alarm;
    if (deadline < next_waking) {
        next_waking = deadline;
        must_wake_sooner = true;
        thread_wake(&must_wake_sooner);
    }
}

bool alarm_set(Alarm *alarm, uint64_t deadline) {
    take_lock();
    bool is_set = provide_thread();
    if (is_set) {
        link_alarm(alarm, deadline);
    }
    lock_release(&lock);
    return is_set;
}

void alarm_cancel(Alarm *alarm) {
    take_lock();
    if (alarm->deadline != 0) {
        unlink_alarm(alarm);
    }
    lock_release(&lock);
}

bool alarms_resume(void) {
    take_lock();
    bool is_kept = ends.later == &ends || provide_thread();
    lock_release(&lock);
    return is_kept;
}
