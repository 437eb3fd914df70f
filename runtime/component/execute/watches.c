#include "runtime/component/execute/watches.h"

#include <stdlib.h>

#include "runtime/execute/interruption.h"
#include "runtime/wasi/host/polling.h"

// ---- Timers -------------------------------------------------------------------------------------

static void place_timer(Watches *watches, uint32_t place, Watch *watch) {
    watches->timers[place] = watch;
    watch->timer = place + 1;
}

// Puts the watch into the heap, which has a hole at `place`.
static void settle_timer(Watches *watches, uint32_t place, Watch *watch) {
    Watch **timers = watches->timers;
    for (; place > 0 && timers[(place - 1) / 2]->deadline > watch->deadline;
         place = (place - 1) / 2) {
        place_timer(watches, place, timers[(place - 1) / 2]);
    }
    for (uint32_t child = (2 * place) + 1; child < watches->timer_count; child = (2 * place) + 1) {
        child += child + 1 < watches->timer_count &&
                 timers[child + 1]->deadline < timers[child]->deadline;
        if (timers[child]->deadline >= watch->deadline) {
            break;
        }
        place_timer(watches, place, timers[child]);
        place = child;
    }
    place_timer(watches, place, watch);
}

// Gives a larger array in place of a full one, or null.
static void *enlarge(ComponentState *state, void *items, uint32_t *capacity, size_t item_size) {
    uint32_t larger = MAX(2 * *capacity, 8);
    void *enlarged = state_allocate(state, larger * item_size);
    if (enlarged != NULL && items != NULL) {
        memcpy(enlarged, items, *capacity * item_size);
        component_free(state->store, items);
    }
    *capacity = enlarged != NULL ? larger : *capacity;
    return enlarged;
}

static bool make_room(ComponentState *state) {
    Watches *watches = &state->now.watches;
    if (watches->timer_count == watches->timer_capacity) {
        void *timers =
            enlarge(state, (void *)watches->timers, &watches->timer_capacity, sizeof(Watch *));
        if (timers == NULL) {
            return false;
        }
        watches->timers = (Watch **)timers;
    }
    if (watches->descriptor_count == watches->wait_capacity) {
        wm_wait *waits = enlarge(state, watches->waits, &watches->wait_capacity, sizeof *waits);
        if (waits == NULL) {
            return false;
        }
        watches->waits = waits;
    }
    return true;
}

void watch_start(wm_store *store, Watch *watch, wm_wait wait, uint64_t deadline,
                 void (*callback)(Watch *watch)) {
    Watches *watches = &state_of(store)->now.watches;
    watch_stop(store, watch);
    if (!make_room(state_of(store))) {
        return;
    }
    *watch = (Watch){.callback = callback, .wait = wait, .deadline = deadline};
    if (wait.events != 0) {
        list_append(&watches->descriptors, &watch->link);
        watches->descriptor_count++;
    }
    if (deadline != NO_DEADLINE) {
        settle_timer(watches, watches->timer_count++, watch);
    }
}

void watch_stop(wm_store *store, Watch *watch) {
    Watches *watches = &state_of(store)->now.watches;
    watches->descriptor_count -= is_linked(&watch->link);
    list_remove(&watch->link);
    if (watch->timer != 0) {
        Watch *last = watches->timers[--watches->timer_count];
        if (last != watch) {
            settle_timer(watches, watch->timer - 1, last);
        }
        watch->timer = 0;
    }
}

uint64_t watches_deadline(const ComponentState *state) {
    const Watches *watches = &state->now.watches;
    return watches->timer_count > 0 ? watches->timers[0]->deadline : NO_DEADLINE;
}

static void call_back(ComponentState *state, Watch *watch) {
    watch_stop(state->store, watch);
    watch->callback(watch);
}

// The count keeps a watch that starts itself again from holding the store for ever.
static void call_timers(ComponentState *state) {
    const Watches *watches = &state->now.watches;
    uint32_t count = watches->timer_count;
    uint64_t now = count > 0 ? monotonic_time() : 0;
    for (; count > 0 && watches_deadline(state) <= now; count--) {
        call_back(state, watches->timers[0]);
    }
}

// ---- Descriptors --------------------------------------------------------------------------------

static int compare_descriptors(const void *left, const void *right) {
    return ((const wm_wait *)left)->descriptor - ((const wm_wait *)right)->descriptor;
}

const wm_wait *watches_waits(ComponentState *state, size_t *count) {
    Watches *watches = &state->now.watches;
    wm_wait *waits = watches->waits;
    size_t total = 0;
    for (Link *link = watches->descriptors.next; link != &watches->descriptors; link = link->next) {
        wm_wait wait = CONTAINER_OF(link, Watch, link)->wait;
        if (wait.events != 0) { // and so it is not the marker of call_descriptors
            waits[total++] = wait;
        }
    }
    if (total > 1) {
        qsort(waits, total, sizeof *waits, compare_descriptors);
    }
    *count = 0;
    for (size_t index = 0; index < total; index++) {
        if (*count > 0 && waits[*count - 1].descriptor == waits[index].descriptor) {
            waits[*count - 1].events |= waits[index].events;
        } else {
            waits[(*count)++] = waits[index];
        }
    }
    return waits;
}

static const unsigned events_by_direction[] = {
    [HOST_INPUT] = WM_READABLE,
    [HOST_OUTPUT] = WM_WRITABLE,
};

static bool is_ready(const HostPoll *poll, size_t slot, wm_wait wait) {
    for (HostDirection direction = HOST_INPUT; direction <= HOST_OUTPUT; direction++) {
        if ((wait.events & events_by_direction[direction]) != 0 &&
            host_poll_result(poll, slot, &(HostFile){0}, direction) != HOST_NOT_READY) {
            return true;
        }
    }
    return false;
}

// A callback may stop any watch, so those that are due wait in the same ring, ahead of a marker.
static void call_descriptors(ComponentState *state, const HostPoll *poll, size_t count) {
    Watches *watches = &state->now.watches;
    Link *list = &watches->descriptors;
    Watch marker = {0};
    link_after(list, &marker.link);
    for (Link *link = marker.link.next; link != list;) {
        Watch *watch = CONTAINER_OF(link, Watch, link);
        link = link->next;
        const wm_wait *wait =
            bsearch(&watch->wait, watches->waits, count, sizeof *wait, compare_descriptors);
        if (is_ready(poll, (size_t)(wait - watches->waits), watch->wait)) {
            list_remove(&watch->link);
            link_after(marker.link.previous, &watch->link);
        }
    }
    while (list->next != &marker.link) {
        call_back(state, CONTAINER_OF(list->next, Watch, link));
    }
    list_remove(&marker.link);
}

static bool poll_descriptors(ComponentState *state, uint64_t nanoseconds) {
    size_t count = 0;
    const wm_wait *waits = watches_waits(state, &count);
    HostPoll *poll = host_poll_new(count);
    if (poll == NULL) {
        return state_fail(state, failure_out_of_memory());
    }
    for (size_t slot = 0; slot < count; slot++) {
        for (HostDirection direction = HOST_INPUT; direction <= HOST_OUTPUT; direction++) {
            if ((waits[slot].events & events_by_direction[direction]) != 0) {
                host_poll_watch(poll, slot, &(HostFile){.descriptor = waits[slot].descriptor},
                                direction);
            }
        }
    }
    HostClient client = nanoseconds > 0 ? component_client(state->store) : (HostClient){0};
    HostError error = host_poll_wait(&client, poll, nanoseconds);
    if (error == HOST_SUCCESS) {
        call_descriptors(state, poll, count);
    }
    host_poll_free(poll);
    return error == HOST_SUCCESS || error == EINTR ||
           state_fail(state, failure_new(WM_ERROR_SYSTEM, "cannot wait: %s", strerror(error)));
}

bool watches_poll(ComponentState *state, bool blocks) {
    uint64_t nanoseconds = 0;
    if (blocks) {
        uint64_t deadline = watches_deadline(state);
        nanoseconds = deadline - MIN(deadline, monotonic_time());
    }
    if ((nanoseconds > 0 || state->now.watches.descriptor_count > 0) &&
        !poll_descriptors(state, nanoseconds)) {
        return false;
    }
    call_timers(state);
    return !state->now.has_failed;
}

static bool begin_blocking(void *store) {
    return blocking_begin(store);
}

static void end_blocking(void *store) {
    (void)store;
    blocking_end();
}

HostClient component_client(wm_store *store) {
    return (HostClient){
        .begin_blocking = begin_blocking,
        .end_blocking = end_blocking,
        .data = store,
        .has_no_signals = !store->uses_signals,
    };
}
