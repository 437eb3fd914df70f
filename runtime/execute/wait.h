// memory.atomic.wait and memory.atomic.notify. The address is in bounds and aligned.
#pragma once

#include "runtime/execute/fiber.h"
#include "runtime/instance/meter.h"

// The values are those that the instruction gives.
typedef enum WaitOutcome {
    WAIT_WOKEN,
    WAIT_NOT_EQUAL,
    WAIT_TIMED_OUT, // or the store was interrupted, or the meter has a trap
} WaitOutcome;

// `size` is 4 or 8 bytes. A negative timeout never ends. The value is a WaitOutcome.
HostResult memory_wait(wm_memory *memory, uint64_t address, uint64_t expected, unsigned size,
                       int64_t timeout_nanoseconds, Meter *meter);
// For a task that has paused in that.
HostResult memory_wait_again(Waiter *waiter);
void memory_wait_cancel(Waiter *waiter);

// Gives the number of waiters woken.
uint32_t memory_notify(wm_memory *memory, uint64_t address, uint32_t count);
