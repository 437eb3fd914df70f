// poll_oneoff: waits until a descriptor is ready or a time has come.
//
// The subscriptions are read twice, before and after the wait, and never copied as a whole: the
// host's memory use depends on the number of descriptors, not on what the guest asks for.

#include "runtime/wasi/host/clocks.h"
#include "runtime/wasi/host/polling.h"
#include "runtime/wasi/preview1/convert.h"
#include "runtime/wasi/preview1/functions.h"

typedef struct Poll {
    WasiCall *call;
    uint32_t subscriptions;
    uint32_t count;
    HostPoll *watched;                      // a slot is the guest's descriptor number
    uint32_t slot_count;                    // another thread may open more descriptors meanwhile
    uint64_t start;                         // on the monotonic clock
    uint64_t now[WASI_CLOCK_MONOTONIC + 1]; // by clock
} Poll;

static size_t subscription_size(const WasiCall *call) {
    return call->unstable ? sizeof(WasiUnstableSubscription) : sizeof(WasiSubscription);
}

static WasiSubscription read_subscription(const Poll *poll, uint32_t index) {
    const uint8_t *record =
        poll->call->memory + poll->subscriptions + index * subscription_size(poll->call);
    WasiSubscription subscription;
    memcpy(&subscription, record, sizeof subscription);
    if (poll->call->unstable && subscription.type == WASI_EVENT_CLOCK) {
        memcpy(&subscription.wait, record + offsetof(WasiUnstableSubscription, wait),
               sizeof subscription.wait);
    }
    return subscription;
}

static void read_clocks(Poll *poll) {
    poll->now[WASI_CLOCK_REALTIME] = host_clock_time(HOST_CLOCK_REALTIME);
    poll->now[WASI_CLOCK_MONOTONIC] = host_clock_time(HOST_CLOCK_MONOTONIC);
}

static WasiErrno time_left(const Poll *poll, const WasiClockWait *wait, uint64_t *left) {
    *left = 0;
    if (wait->clock > WASI_CLOCK_MONOTONIC) {
        // A guest that waits uses no processor time, so those clocks would never get there.
        return wait->clock > WASI_CLOCK_THREAD ? WASI_EINVAL : WASI_ENOTSUP;
    }
    uint64_t reached = wait->flags & WASI_CLOCK_ABSOLUTE
                           ? poll->now[wait->clock]
                           : poll->now[WASI_CLOCK_MONOTONIC] - poll->start;
    *left = wait->timeout > reached ? wait->timeout - reached : 0;
    return WASI_SUCCESS;
}

static HostDirection direction_of(const WasiSubscription *subscription) {
    return subscription->type == WASI_EVENT_READ ? HOST_INPUT : HOST_OUTPUT;
}

static WasiErrno find_watched(const Poll *poll, const WasiSubscription *subscription,
                              Descriptor **descriptor) {
    if (subscription->descriptor >= poll->slot_count) {
        return WASI_EBADF;
    }
    uint64_t right = subscription->type == WASI_EVENT_READ ? RIGHT_FD_READ : RIGHT_FD_WRITE;
    return wasi_find(poll->call, subscription->descriptor, right | RIGHT_POLL_FD_READWRITE,
                     descriptor);
}

// Notes what to watch, and gives the longest wait that every subscription allows. One that is in
// error has its event at once.
static WasiErrno prepare_wait(Poll *poll, uint64_t *timeout) {
    *timeout = HOST_FOREVER;
    for (uint32_t index = 0; index < poll->count; index++) {
        WASI_TRY(wasi_count(poll->call, 0));
        WasiSubscription subscription = read_subscription(poll, index);
        uint64_t left = 0;
        Descriptor *descriptor = NULL;
        if (subscription.type > WASI_EVENT_WRITE) {
            return WASI_EINVAL;
        }
        if (subscription.type == WASI_EVENT_CLOCK) {
            time_left(poll, &subscription.wait, &left);
        } else if (find_watched(poll, &subscription, &descriptor) == WASI_SUCCESS) {
            host_poll_watch(poll->watched, subscription.descriptor, &descriptor->file,
                            direction_of(&subscription));
            left = HOST_FOREVER;
        }
        *timeout = MIN(*timeout, left);
    }
    return WASI_SUCCESS;
}

// Gives whether the subscription has an event.
static bool find_event(const Poll *poll, const WasiSubscription *subscription, WasiEvent *event) {
    *event = (WasiEvent){.user_data = subscription->user_data, .type = subscription->type};
    if (subscription->type == WASI_EVENT_CLOCK) {
        uint64_t left = 0;
        event->error = time_left(poll, &subscription->wait, &left);
        return left == 0;
    }
    Descriptor *descriptor = NULL;
    event->error = find_watched(poll, subscription, &descriptor);
    if (event->error != WASI_SUCCESS) {
        return true;
    }
    HostReadiness readiness = host_poll_result(poll->watched, subscription->descriptor,
                                               &descriptor->file, direction_of(subscription));
    if (readiness == HOST_NOT_READY) {
        return false;
    }
    event->error = readiness == HOST_NOT_OPEN ? WASI_EBADF : WASI_SUCCESS;
    event->flags = readiness == HOST_HUNG_UP ? WASI_EVENT_HANGUP : 0;
    if (subscription->type == WASI_EVENT_READ) {
        event->available_bytes = host_readable_bytes(&descriptor->file);
    }
    return true;
}

static WasiErrno wait_for_events(Poll *poll, uint32_t events_out, uint32_t count_out) {
    read_clocks(poll);
    if (poll->call->progress == 0) {
        poll->call->progress = poll->now[WASI_CLOCK_MONOTONIC];
    }
    poll->start = poll->call->progress;
    uint32_t event_count = 0;
    while (event_count == 0) {
        uint64_t timeout = 0;
        WASI_TRY(prepare_wait(poll, &timeout));
        wasi_unlock(poll->call);
        WASI_TRY_HOST(host_poll_wait(&poll->call->client, poll->watched, timeout));
        wasi_lock(poll->call);
        read_clocks(poll);
        for (uint32_t index = 0; index < poll->count; index++) {
            WASI_TRY(wasi_count(poll->call, 0));
            WasiSubscription subscription = read_subscription(poll, index);
            WasiEvent event;
            if (find_event(poll, &subscription, &event)) {
                uint32_t address = events_out + event_count++ * sizeof event;
                WASI_TRY(wasi_store(poll->call, address, &event, sizeof event));
            }
        }
    }
    return wasi_store_32(poll->call, count_out, event_count);
}

WasiErrno wasi_poll_oneoff(WasiCall *call, uint32_t subscriptions, uint32_t events_out,
                           uint32_t count, uint32_t count_out) {
    if (count == 0) {
        return WASI_EINVAL;
    }
    WASI_TRY(wasi_check(call, subscriptions, count * subscription_size(call)));
    WASI_TRY(wasi_check(call, events_out, count * sizeof(WasiEvent)));
    WASI_TRY(wasi_check(call, count_out, sizeof(uint32_t)));
    WASI_TRY(wasi_count(call, count * subscription_size(call)));
    Poll poll = {.call = call, .subscriptions = subscriptions, .count = count};
    poll.slot_count = call->wasi->descriptors.count;
    poll.watched = host_poll_new(poll.slot_count);
    if (poll.watched == NULL) {
        return WASI_ENOMEM;
    }
    WasiErrno error = wait_for_events(&poll, events_out, count_out);
    host_poll_free(poll.watched);
    return error;
}
