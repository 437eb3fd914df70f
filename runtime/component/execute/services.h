// What the library's own interfaces, WASI and HTTP, use beyond the public header.
//
// Each function takes a store that has an instance of a component.
#pragma once

#include "runtime/component/execute/list.h"
#include "runtime/wasi/host/client.h"
#include "wasmunch_component.h"

// ---- Memory -------------------------------------------------------------------------------------

// Zeros that count against the store's memory limit; null if that or the system refuses them.
//
// What is left is freed when the store is freed, marked or restored: after the callbacks that tell
// of the end of calls, streams and resources, and after all the finalizers, in any order.
void *component_allocate(wm_store *store, size_t size, wm_finalizer finalizer);
// Runs its finalizer too. It takes null.
void component_free(wm_store *store, void *memory);
// The trap for when that has given null.
wm_error *component_memory_failure(void);

typedef enum ComponentSlot {
    SLOT_WASI,
    SLOT_NETWORK,
    SLOT_HTTP,
    COMPONENT_SLOT_COUNT,
} ComponentSlot;

// A place for what an interface keeps for a whole store. It is null at first, and again once the
// memory of component_allocate has been freed.
void **component_slot(wm_store *store, ComponentSlot slot);

// ---- Waiting ------------------------------------------------------------------------------------

// Calls back once, from wm_components_run, when a descriptor is ready or a time has come. It may do
// so needlessly. All zeros is one that is stopped.
typedef struct Watch {
    void (*callback)(struct Watch *watch);
    wm_wait wait;
    uint64_t deadline;
    Link link;
    uint32_t timer; // one more than its place in the heap of timers, or 0
} Watch;

// `events` is a sum of WM_READABLE and WM_WRITABLE, or 0 for no descriptor. `deadline` is by
// monotonic_time, or NO_DEADLINE. A watch that was started is stopped first.
void watch_start(wm_store *store, Watch *watch, wm_wait wait, uint64_t deadline,
                 void (*callback)(Watch *watch));
// Before its descriptor is closed, or its memory freed.
void watch_stop(wm_store *store, Watch *watch);

// For the functions of runtime/wasi/host/. An interruption of the store ends what blocks.
HostClient component_client(wm_store *store);

// Whether a host function that is about to defer its call may wait in a system call instead: the
// host is blocked in a call of its own, and nothing else of the store could happen meanwhile.
// It holds only for a function that is not async.
bool component_may_block(const wm_store *store);

// Ends the guest with this error, for a callback that has nobody to return it to.
void component_fail(wm_store *store, wm_error *error);

// ---- Streams of bytes, without a copy -----------------------------------------------------------

// What the reader of a stream<u8> is waiting for now. An empty write tells when there is something.
typedef struct Demand {
    bool is_waiting;
    size_t size;     // 0 if it only asks whether bytes are ready
    uint8_t *buffer; // until a guest next runs; null if the reader is the host, which needs a write
} Demand;

Demand writer_demand(const wm_writer *writer);
// Ends the read of a guest, whose buffer now has so many bytes.
void writer_commit(wm_writer *writer, size_t size);

// Gives how many of the bytes it has taken. The writer's turn is over only if that is not 0.
typedef size_t ByteTaker(void *data, const uint8_t *bytes, size_t size);
// As wm_reader_read, but the bytes go to `taker`, with the data of wm_reader_listen.
void reader_take(wm_reader *reader, ByteTaker *taker);
