// A store: the owner of instances and of all that they use, and the state of calls into them.
//
// One thread uses it at a time. Only the atomic members are touched by others.
#pragma once

#include "runtime/gc/heap.h"
#include "runtime/instance/module.h"
#include "runtime/platform/alarms.h"
#include "runtime/platform/thread.h"
#include "wasm/trap.h"

// The frames that the latest exception has passed, innermost first, up to that of its handler. A
// handler that does not want it throws it again, and its backtrace must still start at the throw.
typedef struct Trail {
    uint64_t serial;              // of the exception
    const uint8_t *stack_pointer; // of the handler's frame
    uint32_t count;               // may be more than are kept
    wm_error *before;             // or null: holds the frames that it passed before these
    StubFrame frames[MAX_BACKTRACE_FRAMES];
} Trail;

// The serial of a store's current call, joined with the id of its thread in the low bits. So one
// comparison shows a returning host function that neither has changed.
typedef uint64_t Ticket;

enum {
    TICKET_THREAD_MASK = (1 << THREAD_ID_BITS) - 1,
    SERIAL_STEP = 1 << THREAD_ID_BITS,
};

// These four are defined in execute/.
typedef struct Continuation Continuation;
typedef struct Call Call;
typedef struct Fiber Fiber;
typedef struct SpareStack SpareStack;

typedef struct Operand Operand;
typedef struct ThreadGroup ThreadGroup;

typedef struct Checkpoint Checkpoint;

// What a checkpoint must save of an allocation.
typedef enum OwnedState {
    OWNED_NO_STATE,
    OWNED_GLOBALS, // an array of wm_global
    OWNED_MEMORY,
    OWNED_TABLE,
} OwnedState;

// What store_allocate gives, in a list from the newest to the oldest.
typedef struct Owned {
    struct Owned *older;
    struct Owned *newer;
    wm_finalizer finalizer;
    size_t size;
    // For execute/reclaim.h: the oldest of its group, or null. Only that one uses the other two.
    struct Owned *head;
    uint8_t kind;
    bool is_reached;
    uint8_t state; // an OwnedState
    max_align_t contents[];
} Owned;

// The bits of a store's `pause`.
typedef enum Pause {
    PAUSE_FOR_TIME = 1 << 0, // the running task's slice has ended
    PAUSE_FOR_FUEL = 1 << 1,
    PAUSE_HOLDS = 1 << 2, // a task has stopped between two instructions, and no other guest may run
} Pause;

// What the running task may use before it pauses; see execute/slices.h.
typedef struct Slice {
    wm_task *task; // null if there is none
    Alarm alarm;
} Slice;

// The stacks of a store's continuations; see execute/continuation.h.
typedef struct Continuations {
    Continuation *young; // those whose frames may refer to young objects
    Continuation *old;
    Continuation *kept; // those that have ended, but that the checkpoint will return to
    Continuation *spare;
    uint32_t spare_count;
    // While a helper allocates, the passing slots are roots. They hold so many of the parameters of
    // this function type, and before those a continuation.
    const CanonicalType *passed_type;
    uint32_t passed_count;
} Continuations;

// What libwasmunch-component keeps in a store, as far as the core knows it.
typedef struct StoreExtension {
    // Before the store is freed or restored: ends all that is under way.
    void (*stop)(wm_store *store);
    // Before a checkpoint. It changes nothing if it refuses.
    wm_error *(*save)(wm_store *store);
    // After a restore, if the extension is older than the checkpoint.
    void (*restore)(wm_store *store);
    // The count of the host's calls into it. It calls the host also while no guest runs.
    const uint32_t *depth;
} StoreExtension;

struct wm_store {
    // The stubs know the places of the first six; see platform/stub_layout.h.
    StoreContext context;
    Call *call;                     // the one that runs, or ran last and is unfinished; or null
    _Atomic(uint8_t) interruptions; // a sum of Interruption bits
    _Atomic(uint8_t) pause;         // the stubs read it in one load with that
    atomic_uint interrupter_count;  // of the threads that are signalling it
    _Atomic(Ticket) ticket;         // its thread is zero if none needs a signal
    Alarm timeout;
    bool uses_signals;
    Fiber *fibers;  // of the calls on the host's stacks, and at most one that is idle
    wm_task *tasks; // each has a fiber, which is among those only while it runs
    Slice slice;
    // Added to the context's fuel. A paused guest may have that in a register, so it cannot be set.
    int64_t fuel_offset;
    Continuations continuations;
    Reservation resting_stack; // for its next fiber, since the engine's pool costs a system call
    SpareStack *spare_stacks;
    uint64_t latest_serial;
    _Atomic(ThreadGroup *) group; // null until its guest spawns a thread, unless it is one's

    wm_engine *engine;
    uint64_t serial; // unlike its address, no later store of the engine has the same
    Quota quota;
    Owned *owned;
    HashTable types;         // those that it holds
    wm_instance **instances; // by rising number
    uint32_t instance_count;
    bool has_attached_instance; // so another engine's frames may lie between any two calls
    wm_memory *shared_memories;

    // The collector's roots, besides the stack and the instances' element segments.
    wm_table *traced_tables;
    wm_global *traced_globals;
    wm_ref *handles;
    ObjectHeader *uncaught;
    Operand *operands; // of the constant expression or the growth that is under way
    uint32_t operand_count;
    Heap heap;

    uint64_t exception_count;
    Trail trail;

    void *data;
    wm_finalizer data_finalizer;
    void *wasi;
    wm_finalizer wasi_finalizer;
    StoreExtension *extension; // or null
    Checkpoint *checkpoint;    // or null
    void *saved_wasi; // the one that it returns to, which therefore outlasts its replacement
    // In a store of wasm.h, frees what is out of reach. False if memory is short.
    bool (*reclaim)(void *data);
    void *reclaim_data;
};

static inline wm_store *store_of_context(const InstanceContext *instance) {
    return CONTAINER_OF(instance->store, wm_store, context);
}

// Negative once it has run out.
static inline int64_t store_fuel(const wm_store *store) {
    return store->context.fuel + store->fuel_offset;
}

// An error while a paused task holds the store. Its registers may then have the addresses of
// objects, tables and memories, or a half-made object, so none of those may change.
wm_error *store_check_not_held(const wm_store *store);

#define RETURN_IF_HELD(store)                            \
    do {                                                 \
        wm_error *refusal = store_check_not_held(store); \
        if (refusal != NULL) {                           \
            return refusal;                              \
        }                                                \
    } while (0)

// Zeros that last as long as the store, aligned as by malloc; or null. `finalizer`, if there is
// one, gets them when the store is freed.
void *store_allocate(wm_store *store, size_t size, wm_finalizer finalizer)
    SHARED_AS(store_allocate);
void *store_allocate_state(wm_store *store, size_t size, wm_finalizer finalizer, OwnedState state);
// Frees it early, without its finalizer. This is for what a call needs while the host runs, which
// would leak from malloc if the host function never returned.
void store_deallocate(wm_store *store, void *contents);
// Only takes it out of the list.
void store_disown(wm_store *store, const Owned *owned);
void owned_free(Owned *owned);
// Runs all of those finalizers, and then frees everything, the host's handles included.
void store_free_owned(wm_store *store);
// The same for only the allocations that came after this one.
void store_free_newer(wm_store *store, const void *contents);

// The store calls `finalizer` when it is freed, or when its WASI state is replaced.
void store_set_wasi(wm_store *store, void *wasi, wm_finalizer finalizer);

// Keeps the definition in a type from the host alive, after checking that it is this engine's.
wm_error *store_hold_type(wm_store *store, const CanonicalType *type);
