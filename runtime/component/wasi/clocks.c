// wasi:clocks of WASI 0.2 and 0.3. A guest is not told the host's time zone.
#include "runtime/wasi/host/clocks.h"

#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/objects.h"

enum {
    NANOSECONDS_IN_A_SECOND = 1000000000,
    EMPTY_WAITS_IN_A_TURN = 64,
};

// No deadline is later, so none is NO_DEADLINE, and a wait for ever is not taken for a deadlock.
#define LATEST_TIME ((uint64_t)INT64_MAX)

static uint64_t time_after(uint64_t nanoseconds) {
    uint64_t now = monotonic_time();
    return now + MIN(nanoseconds, LATEST_TIME - now);
}

// ---- Reading ------------------------------------------------------------------------------------

WASI_FUNCTION(monotonic_now) {
    return wm_call_return(call, wm_val_u64(monotonic_time()));
}

WASI_FUNCTION(monotonic_resolution) {
    return wm_call_return(call, wm_val_u64(host_clock_resolution(HOST_CLOCK_MONOTONIC)));
}

// `kind` is that of the seconds.
static wm_error *return_time(wm_call *call, wm_val_kind kind, uint64_t nanoseconds) {
    wm_val seconds = {.kind = kind, .u64 = nanoseconds / NANOSECONDS_IN_A_SECOND};
    return wm_call_return(call,
                          WM_RECORD(seconds, wm_val_u32(nanoseconds % NANOSECONDS_IN_A_SECOND)));
}

WASI_FUNCTION(wall_now) {
    return return_time(call, WM_VAL_U64, host_clock_time(HOST_CLOCK_REALTIME));
}

WASI_FUNCTION(wall_resolution) {
    return return_time(call, WM_VAL_U64, host_clock_resolution(HOST_CLOCK_REALTIME));
}

WASI_FUNCTION(system_now) {
    return return_time(call, WM_VAL_S64, host_clock_time(HOST_CLOCK_REALTIME));
}

WASI_FUNCTION(system_resolution) {
    return wm_call_return(call, wm_val_u64(host_clock_resolution(HOST_CLOCK_REALTIME)));
}

WASI_FUNCTION(display_zone) {
    return wm_call_return(call, WM_RECORD(wm_val_s32(0), wm_val_string("UTC"), wm_val_bool(false)));
}

WASI_FUNCTION(zone_offset) {
    return wm_call_return(call, wm_val_s32(0));
}

WASI_FUNCTION(describe_zone) {
    return wm_call_return(call, wm_val_string("no time zone is available"));
}

// ---- Waiting in 0.2 -----------------------------------------------------------------------------

typedef struct Timer {
    WasiObject object;
    uint64_t deadline;
} Timer;

static bool has_expired(WasiObject *object, Awaited *awaited) {
    awaited->deadline = ((Timer *)object)->deadline;
    return awaited->deadline <= monotonic_time();
}

static wm_error *return_timer(wm_call *call, uint64_t deadline) {
    static const ObjectOperations operations = {.is_ready = has_expired};
    Timer *timer = object_new(wm_call_store(call), sizeof *timer, &operations);
    if (timer == NULL) {
        return component_memory_failure();
    }
    timer->deadline = deadline;
    return wm_call_return(call, wm_val_resource(&pollable_type, timer));
}

WASI_FUNCTION(subscribe_instant) {
    return return_timer(call, MIN(arguments[0].u64, LATEST_TIME));
}

WASI_FUNCTION(subscribe_duration) {
    return return_timer(call, time_after(arguments[0].u64));
}

// ---- Waiting in 0.3 -----------------------------------------------------------------------------

typedef struct Sleep {
    Watch watch;
    wm_store *store;
    wm_call *call;
} Sleep;

static void free_sleep(void *data) {
    Sleep *sleep = data;
    watch_stop(sleep->store, &sleep->watch);
    component_free(sleep->store, sleep);
}

// An error has failed the store already.
static void end_sleep(Watch *watch) {
    Sleep *sleep = CONTAINER_OF(watch, Sleep, watch);
    wm_error_free(wm_call_return(sleep->call, (wm_val){.kind = WM_VAL_NONE}));
    free_sleep(sleep);
}

static wm_error *sleep_until(wm_call *call, uint64_t deadline) {
    wm_store *store = wm_call_store(call);
    Sleep *sleep = component_allocate(store, sizeof *sleep, NULL);
    if (sleep == NULL) {
        return component_memory_failure();
    }
    *sleep = (Sleep){.store = store, .call = call};
    wm_call_defer(call, free_sleep, sleep);
    watch_start(store, &sleep->watch, (wm_wait){0}, deadline, end_sleep);
    return NULL;
}

// A guest may count on finding a time that has come ready at its first look. It may also loop on
// such a wait to let other tasks and its own events through, so now and then one does block.
static wm_error *wait_for_no_time(wm_call *call) {
    bool ends_turn = wasi_count_empty_wait(wm_call_store(call)) % EMPTY_WAITS_IN_A_TURN == 0;
    return ends_turn ? sleep_until(call, monotonic_time()) : NULL;
}

WASI_FUNCTION(wait_until) {
    uint64_t mark = arguments[0].u64;
    return mark <= monotonic_time() ? wait_for_no_time(call)
                                    : sleep_until(call, MIN(mark, LATEST_TIME));
}

WASI_FUNCTION(wait_for) {
    uint64_t duration = arguments[0].u64;
    return duration == 0 ? wait_for_no_time(call) : sleep_until(call, time_after(duration));
}

// clang-format off
const WasiInterface wasi_clock_interfaces[] = {
    INTERFACE("wasi:clocks/monotonic-clock" WASI_02,
        USE("pollable", "wasi:io/poll" WASI_02),
        {"instant", "u64"},
        {"duration", "u64"},
        {"now", "func() -> instant", monotonic_now},
        {"resolution", "func() -> duration", monotonic_resolution},
        {"subscribe-instant", "func(when: instant) -> pollable", subscribe_instant},
        {"subscribe-duration", "func(when: duration) -> pollable", subscribe_duration}),
    INTERFACE("wasi:clocks/wall-clock" WASI_02,
        {"datetime", "record { seconds: u64, nanoseconds: u32 }"},
        {"now", "func() -> datetime", wall_now},
        {"resolution", "func() -> datetime", wall_resolution}),
    INTERFACE("wasi:clocks/timezone" WASI_02,
        USE("datetime", "wasi:clocks/wall-clock" WASI_02),
        {"timezone-display",
         "record { utc-offset: s32, name: string, in-daylight-saving-time: bool }"},
        {"display", "func(when: datetime) -> timezone-display", display_zone},
        {"utc-offset", "func(when: datetime) -> s32", zone_offset}),

    INTERFACE("wasi:clocks/types" WASI_03,
        {"duration", "u64"}),
    INTERFACE("wasi:clocks/monotonic-clock" WASI_03,
        USE("duration", "wasi:clocks/types" WASI_03),
        {"mark", "u64"},
        {"now", "func() -> mark", monotonic_now},
        {"get-resolution", "func() -> duration", monotonic_resolution},
        {"wait-until", "async func(when: mark)", wait_until},
        {"wait-for", "async func(how-long: duration)", wait_for}),
    INTERFACE("wasi:clocks/system-clock" WASI_03,
        USE("duration", "wasi:clocks/types" WASI_03),
        {"instant", "record { seconds: s64, nanoseconds: u32 }"},
        {"now", "func() -> instant", system_now},
        {"get-resolution", "func() -> duration", system_resolution}),
    INTERFACE("wasi:clocks/timezone" WASI_03,
        USE("instant", "wasi:clocks/system-clock" WASI_03),
        {"iana-id", "func() -> option<string>", wasi_return_none},
        {"utc-offset", "func(when: instant) -> option<s64>", wasi_return_none},
        {"to-debug-string", "func() -> string", describe_zone}),
    {0},
};
// clang-format on
