// What a thread can wait for in a set: a subtask, or an end of a stream or a future.
#pragma once

#include "runtime/component/execute/threads.h"

// The values are the ABI's.
typedef enum EventCode {
    EVENT_NONE,
    EVENT_SUBTASK,
    EVENT_STREAM_READ,
    EVENT_STREAM_WRITE,
    EVENT_FUTURE_READ,
    EVENT_FUTURE_WRITE,
    EVENT_TASK_CANCELLED,
} EventCode;

enum {
    // A count or a handle lies above so many bits of a code.
    CODE_BITS = 4
};

// What a built-in gives that is async and is not done.
#define RESULT_BLOCKED UINT32_MAX

typedef struct Waitable {
    EventCode code;
    uint32_t number; // of its handle, or 0
    bool has_event;
    WaitableSet *set;
    Link in_set;             // while it has an event
    ComponentThread *waiter; // that waits for it alone
} Waitable;

void waitable_signal(Waitable *waitable);
// Gives the event's payload.
uint32_t waitable_take_event(Waitable *waitable);
void waitable_join(Waitable *waitable, WaitableSet *set);
// For a built-in that is about to wait for it alone, if it is not async.
bool waitable_check_alone(const Binding *builtin, const Waitable *waitable);
// Ends such a built-in with the payload of the next event.
Progress waitable_finish(const Binding *builtin, Waitable *waitable, wm_raw *slots);

// The three numbers that a callback gets, for a thread whose wait is over.
void thread_take_event(ComponentThread *thread, WaitableSet *set, wm_raw *slots);
