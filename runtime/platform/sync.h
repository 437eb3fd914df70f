// Locks, conditions, and the threads that the library starts for itself.
#pragma once

#include <stdatomic.h>

#include "wasm/support/basics.h"

// Each of these is room for the system's own. All zeros is a new one, and none needs to be freed.

typedef struct Lock {
    uint64_t opaque[6];
    int holder_cancel_state;
} Lock;

typedef struct ConditionVariable {
    uint64_t opaque[6];
} ConditionVariable;

typedef struct Once {
    uint64_t opaque;
} Once;

// The host cannot cancel a thread that holds a lock, or that waits in thread_join: others depend on
// it. Of several locks, the first that is taken is released last.
void lock_acquire(Lock *lock);
void lock_release(Lock *lock);

// Both let go of the lock meanwhile, and may return for no reason.
void condition_wait(ConditionVariable *condition, Lock *lock);
// False once the time is up.
bool condition_wait_for(ConditionVariable *condition, Lock *lock, unsigned milliseconds);
void condition_wake_all(ConditionVariable *condition);

// The first caller runs the function, and the others wait for it.
void run_once(Once *once, void (*function)(void));

#define NO_DEADLINE UINT64_MAX
// Without signals, a wait looks this often for an interruption. It trades delay for idle wakings.
#define POLLING_NANOSECONDS UINT64_C(10000000)

// In nanoseconds.
uint64_t monotonic_time(void);
// Sleeps while the word is zero, until a thread_wake or a signal. False once the deadline is past.
bool thread_sleep(atomic_uint *word, uint64_t deadline);
void thread_wake(atomic_uint *word);

typedef uintptr_t ThreadHandle;

// The thread takes none of the host's signals. It must later be joined or detached.
bool thread_start(ThreadHandle *thread, void *(*run)(void *context), void *context);
// This one takes the signals that its starter takes, as a program's own would. It is detached.
bool thread_start_for_guest(void *(*run)(void *context), void *context);
void thread_join(ThreadHandle thread);
void thread_detach(ThreadHandle thread);

// As the system's tools show them.
int process_id(void);
int thread_id(void);
