// Calls a function when a deadline has passed, on a thread that lives while any alarm is set.
#pragma once

#include "wasm/support/basics.h"

// All zeros but for `ring` is an alarm that is not set.
typedef struct Alarm {
    // It holds up every other alarm meanwhile, so it must not wait.
    void (*ring)(struct Alarm *alarm);
    uint64_t deadline; // by monotonic_time; zero while it is not set
    struct Alarm *earlier;
    struct Alarm *later;
} Alarm;

// The alarm must not be set. False if the thread cannot be started.
bool alarm_set(Alarm *alarm, uint64_t deadline);
// Once this returns the alarm is not ringing, and will not.
void alarm_cancel(Alarm *alarm);

// The child of a fork has the alarms but not their thread. False if it cannot be started.
bool alarms_resume(void);
