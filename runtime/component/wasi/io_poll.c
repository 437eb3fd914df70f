// wasi:io/poll of WASI 0.2.
//
// Descriptors are only ever polled by the store's loop. So a call that cannot tell about each of
// its pollables at once is deferred, if only for one turn. The cost is linear in their number.
#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/objects.h"

typedef enum PollKind {
    POLL_READY,
    POLL_BLOCK,
    POLL_LIST,
} PollKind;

typedef struct Poll Poll;

typedef struct PollEntry {
    Waiter waiter;
    Poll *poll;
    WasiObject *object; // which the guest has lent for the call
    bool is_ready;
} PollEntry;

struct Poll {
    wm_store *store;
    wm_call *call;
    PollKind kind;
    Watch end; // a timer, since those run after all descriptors that are ready
    size_t count;
    PollEntry entries[]; // and after them as many numbers, for the result
};

static bool is_object_ready(WasiObject *object, Awaited *awaited) {
    *awaited = AWAIT_NOTHING;
    return object->operations->is_ready == NULL || object->operations->is_ready(object, awaited);
}

static wm_error *answer(wm_call *call, PollKind kind, const uint32_t *ready, size_t count) {
    return wm_call_return(call, kind == POLL_READY  ? wm_val_bool(count > 0)
                                : kind == POLL_LIST ? wm_val_numbers(WM_VAL_U32, ready, count)
                                                    : (wm_val){.kind = WM_VAL_NONE});
}

static void free_poll(void *data) {
    Poll *poll = data;
    watch_stop(poll->store, &poll->end);
    for (size_t index = 0; index < poll->count; index++) {
        waiter_stop(&poll->entries[index].waiter);
    }
    component_free(poll->store, poll);
}

static wm_error *finish_poll(Poll *poll) {
    uint32_t *ready = (uint32_t *)(poll->entries + poll->count);
    size_t count = 0;
    for (size_t index = 0; index < poll->count; index++) {
        PollEntry *entry = &poll->entries[index];
        waiter_stop(&entry->waiter);
        if (entry->is_ready) {
            ready[count++] = (uint32_t)index;
        }
    }
    wm_error *error = answer(poll->call, poll->kind, ready, count);
    free_poll(poll);
    return error;
}

// An error has failed the store already.
static void finish_deferred_poll(Watch *watch) {
    wm_error_free(finish_poll(CONTAINER_OF(watch, Poll, end)));
}

static void finish_soon(Poll *poll) {
    // After the signals, whose time is 0.
    watch_start(poll->store, &poll->end, (wm_wait){0}, 1, finish_deferred_poll);
}

static void notice(Waiter *waiter);

static bool check_entry(PollEntry *entry) {
    Awaited awaited;
    entry->is_ready = is_object_ready(entry->object, &awaited);
    if (!entry->is_ready) {
        waiter_start(&entry->waiter, entry->object, awaited, notice);
    }
    return entry->is_ready;
}

static void notice(Waiter *waiter) {
    PollEntry *entry = CONTAINER_OF(waiter, PollEntry, waiter);
    entry->is_ready = waiter->has_descriptor_fired;
    if (entry->is_ready || check_entry(entry)) {
        finish_soon(entry->poll);
    }
}

static wm_error *begin_poll(wm_call *call, PollKind kind, const wm_val *pollables, size_t count) {
    Awaited awaited;
    if (count == 1 && is_object_ready(pollables[0].resource.data, &awaited)) {
        return answer(call, kind, &(uint32_t){0}, 1);
    }
    wm_store *store = wm_call_store(call);
    Poll *poll = component_allocate(
        store, sizeof *poll + (count * (sizeof(PollEntry) + sizeof(uint32_t))), NULL);
    if (poll == NULL) {
        return component_memory_failure();
    }
    *poll = (Poll){.store = store, .call = call, .kind = kind, .count = count};
    size_t ready_count = 0;
    for (size_t index = 0; index < count; index++) {
        PollEntry *entry = &poll->entries[index];
        entry->poll = poll;
        entry->object = pollables[index].resource.data;
        ready_count += check_entry(entry);
    }
    if (ready_count == count) {
        return finish_poll(poll);
    }
    if (ready_count > 0 || kind == POLL_READY) {
        finish_soon(poll);
    }
    wm_call_defer(call, free_poll, poll);
    return NULL;
}

WASI_FUNCTION(pollable_ready) {
    return begin_poll(call, POLL_READY, arguments, 1);
}

WASI_FUNCTION(pollable_block) {
    return begin_poll(call, POLL_BLOCK, arguments, 1);
}

WASI_FUNCTION(poll_list) {
    size_t count = arguments[0].list.count;
    return count == 0 ? wm_trap_new("poll needs at least one pollable")
                      : begin_poll(call, POLL_LIST, arguments[0].list.items, count);
}

// clang-format off
const WasiInterface wasi_poll_interfaces[] = {
    INTERFACE("wasi:io/poll" WASI_02,
        RESOURCE("pollable", pollable_type),
        {"[method]pollable.ready", "func(self: borrow<pollable>) -> bool", pollable_ready},
        {"[method]pollable.block", "func(self: borrow<pollable>)", pollable_block},
        {"poll", "func(in: list<borrow<pollable>>) -> list<u32>", poll_list}),
    {0},
};
// clang-format on
