// What a store holds for its components: their instances, and all that is under way among them.
//
// A function of this folder that fails notes its error here, and gives false or null. From then on
// the store has failed: no guest runs again, so what is half done need not be undone.
#pragma once

#include "runtime/component/execute/handles.h"
#include "runtime/component/execute/services.h"
#include "runtime/component/plan/adapter.h"
#include "runtime/component/plan/component.h"
#include "runtime/instance/store.h"

typedef struct ComponentThread ComponentThread;

// What a thread can be queued for, within its part.
typedef enum Gate {
    GATE_BACKPRESSURE,
    GATE_ENTRY,    // a new task needs the part's lock
    GATE_CALLBACK, // a task needs it again
    GATE_COUNT,
} Gate;

// An instance of one component, be that the outermost or a nested one.
typedef struct Part {
    HandleTable handles;
    HandleTable threads;
    uint32_t backpressure;
    uint32_t entrant_count;     // of the tasks that wait to begin
    ComponentThread *exclusive; // that holds the lock
    Link gates[GATE_COUNT];
    Link ready; // those of the state's `ready` that are in `threads`
    const PlannedPart *planned;
    const wm_resource_type **resources; // for each of the plan
    // At the store's checkpoint
    HandleTable saved_handles;
    uint32_t saved_backpressure;
} Part;

// A canon of the plan with its items looked up, or a function of the host.
typedef struct wm_component_func Binding;

struct wm_component_func {
    ComponentState *state;
    const ComponentType *type;
    Part *part;
    const Canon *canon; // null for a function of the host
    wm_func *core;      // that is lifted, or that this defines
    wm_memory *memory;
    wm_func *realloc;
    wm_func *post_return;
    wm_func *callback;
    union {
        const Binding *callee; // that is lowered
        const wm_resource_type *resource;
        wm_table *table;
        struct {
            wm_component_callback host_callback; // null if it has no definition
            void *host_data;
            const PlannedImport *import;
        };
    };
};

// A resource that a part defines. The host holds one by a number in the state's `host_handles`.
typedef struct GuestResource {
    wm_resource_type type;
    Binding destructor; // takes the representation; its `core` may be null
} GuestResource;

// It belongs to the store. Null if memory is short.
const wm_resource_type *guest_resource_new(ComponentState *state, Part *part, Name name,
                                           wm_func *destructor);
// For one that the host holds. Unless it `waits`, the destructor is left to the scheduler.
wm_error *guest_resource_drop(ComponentState *state, const void *data, bool waits);
// The `destroy` of each of them.
void destroy_guest_resource(wm_store *store, void *data);

static inline bool is_guest_resource(const wm_resource_type *type) {
    return type->destroy == destroy_guest_resource;
}

struct wm_component_instance {
    Link link;
    ComponentState *state;
    wm_component *component;
    size_t charge; // against the memory limit
    uint32_t part_count;
    // Each array has a place for each of the plan.
    Part *parts;
    Binding *canons;
    Binding *imports;
    const wm_resource_type **resources;
    wm_instance **core_instances;
};

static inline Binding *instance_callee(const wm_component_instance *instance, Callee callee) {
    return &(callee.is_import ? instance->imports : instance->canons)[callee.index];
}

// Work that must wait until no guest is in the middle of a call.
typedef struct Job {
    Link link;
    void (*run)(struct Job *job);
} Job;

// Records that are kept for their next use, each of which starts with the pointer to the next.
typedef struct Spares {
    void *first;
    uint32_t count;
} Spares;

typedef struct Watches {
    Link descriptors;
    uint32_t descriptor_count;
    Watch **timers; // a heap, with the earliest first
    uint32_t timer_count;
    uint32_t timer_capacity;
    wm_wait *waits; // as they were last asked for
    uint32_t wait_capacity;
} Watches;

enum {
    MOST_SPARE_FIBERS = 4
};

// All of this is dropped when the store is freed, marked or restored.
typedef struct Activity {
    ComponentThread *current; // that runs, or that has called what is unrecorded
    ComponentThread *next;    // that a thread has switched to
    ComponentThread *top;     // of the threads that hold others up; see threads.h
    ComponentThread *floor;   // this and those below it belong to an outer call of the host
    wm_task *paused;          // whose time slice has ended
    uint32_t depth;           // of the host's calls into the store
    uint32_t fiber_count;
    uint32_t inline_count; // of threads that run inside the built-ins of others
    bool has_failed;
    bool is_in_round;  // of wm_components_run, which must not block
    bool is_releasing; // all of `allocations`
    wm_error *failure; // until it has been reported
    Link ready;        // threads that may be able to go on
    Link jobs;
    Link host_jobs; // which touch no guest, and so need not wait
    Link farewells; // jobs that run only when the store fails or stops, after all other callbacks
    Link tasks;
    Link calls;
    Link channels;
    Link allocations;
    Watches watches;
    Spares spare_tasks;
    Spares spare_calls;
    wm_task *spare_fibers[MOST_SPARE_FIBERS];
    uint32_t spare_fiber_count;
    void *slots[COMPONENT_SLOT_COUNT];
} Activity;

struct ComponentState {
    StoreExtension extension;
    wm_store *store;
    uint32_t entry; // a sum of EntryFlags
    Activity now;
    Link instances;
    HandleTable host_handles;
    HandleTable saved_host_handles;
    uint32_t latest_serial; // of those
    uint32_t latest_claim;
    uint64_t time_slice;
};

// Null until the store has an instance of a component.
static inline ComponentState *state_of(const wm_store *store) {
    return (ComponentState *)store->extension;
}

static inline const wm_resource_type *resource_in(const Part *part, const ComponentType *type) {
    return part->resources[part_resource(part->planned, type)];
}

// Both give false. The first takes over the error, and only the first error counts.
bool state_fail(ComponentState *state, wm_error *error) __attribute__((cold));
bool state_trap(ComponentState *state, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((cold));
// The error of a store that has failed, for whoever is to pass it on.
wm_error *state_take_failure(ComponentState *state) __attribute__((cold));
// The same without a backtrace, for a function after which the store must still report it.
wm_error *state_failure_copy(const ComponentState *state) __attribute__((cold));

// Takes what a call into the core has given.
static inline bool state_accept(ComponentState *state, wm_error *error) {
    return LIKELY(error == NULL) || state_fail(state, error);
}

bool state_charge(ComponentState *state, size_t size);
// Holds `size` more bytes of work, after the `counted` ones, to the fuel and an interruption.
bool state_meter(ComponentState *state, uint64_t counted, uint64_t size);
// As component_allocate.
void *state_allocate(ComponentState *state, size_t size);
void state_free_allocations(ComponentState *state);

// A record of one size, whose contents are anything.
static inline void *spares_take(ComponentState *state, Spares *spares, size_t size) {
    void *record = spares->first;
    if (record == NULL) {
        return state_allocate(state, size);
    }
    spares->first = *(void **)record;
    spares->count--;
    return record;
}

static inline void spares_give(ComponentState *state, Spares *spares, void *record) {
    enum {
        MOST_SPARES = 64
    };
    if (spares->count == MOST_SPARES) {
        component_free(state->store, record);
        return;
    }
    *(void **)record = spares->first;
    spares->first = record;
    spares->count++;
}

static inline void job_post(ComponentState *state, Job *job, void (*run)(Job *job)) {
    job->run = run;
    list_append(&state->now.jobs, &job->link);
}

// ---- Calls on the caller's stack ----------------------------------------------------------------

// What the caller had. C does with these two what an adapter does around its callee.
typedef struct OuterEntry {
    uint64_t slots[THREAD_SLOT_COUNT];
    uint32_t entry;
} OuterEntry;

_Static_assert((int)THREAD_SLOT_COUNT == (int)CONTEXT_SLOT_COUNT, "the store has each slot");

static inline OuterEntry entry_begin(ComponentState *state, unsigned flags) {
    uint64_t *slots = state->store->context.thread_slots;
    OuterEntry outer = {{slots[0], slots[1]}, state->entry};
    slots[0] = 0;
    slots[1] = 0;
    state->entry = flags;
    return outer;
}

static inline void entry_end(ComponentState *state, OuterEntry outer) {
    uint64_t *slots = state->store->context.thread_slots;
    slots[0] = outer.slots[0];
    slots[1] = outer.slots[1];
    state->entry = outer.entry;
}
