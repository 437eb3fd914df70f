// A store: the owner of instances and of all that they use, and the state of calls into them.
//
// One thread uses it at a time. Only the atomic members are touched by others.
#pragma once

#include "runtime/engine.h"
#include "runtime/execute/host_stack.h"
#include "runtime/failure.h"
#include "runtime/gc/heap.h"
#include "runtime/platform/alarms.h"
#include "wasm/trap.h"

// The frames that the latest exception has passed, innermost first, up to that of its handler. A
// handler that does not want it throws it again, and its backtrace must still start at the throw.
typedef struct Trail {
    uint64_t serial;              // of the exception
    const uint8_t *stack_pointer; // of the handler's frame
    uint32_t count;               // may be more than are kept
    StubFrame frames[MAX_BACKTRACE_FRAMES];
} Trail;

typedef struct Owned Owned;
typedef struct Operand Operand;

enum {
    LIMIT_COUNT = WM_LIMIT_STACK_BYTES + 1
};

struct wm_store {
    // The stubs know the places of the first five; see platform/stub_layout.h.
    StoreContext context;
    Call *call;                     // the one that runs, or ran last and is unfinished; or null
    _Atomic(uint8_t) interruptions; // a sum of Interruption bits
    atomic_uint interrupter_count;  // of the threads that are signalling it
    _Atomic(Ticket) ticket;         // its thread is zero if none needs a signal
    Alarm timeout;
    Fiber *fibers;
    SpareStack *spare_stacks;
    uint64_t latest_serial;

    wm_engine *engine;
    uint64_t serial; // unlike its address, no later store of the engine has the same
    uint64_t limits[LIMIT_COUNT];
    uint64_t bytes_used;
    Owned *owned;
    wm_instance **instances;
    uint32_t instance_count;
    wm_memory *shared_memories;

    // The collector's roots, besides the stack and the instances' element segments.
    wm_table *traced_tables;
    wm_global *traced_globals;
    wm_ref *references;
    ObjectHeader *uncaught;
    Operand *operands; // of the constant expression that is being evaluated
    uint32_t operand_count;
    Heap heap;

    uint64_t exception_count;
    Trail trail;

    void *data;
    wm_finalizer data_finalizer;
    void *wasi;
    wm_finalizer wasi_finalizer;
};

static inline wm_store *store_of_context(const InstanceContext *instance) {
    return CONTAINER_OF(instance->store, wm_store, context);
}

// How many more bytes WM_LIMIT_TOTAL_BYTES allows.
uint64_t store_room(const wm_store *store);

// Keeps the definition in a type from the host alive, after checking that it is this engine's.
wm_error *store_hold_type(wm_store *store, const CanonicalType *type);
