// What stands behind a resource of WASI: an object with a count of holders, that can be waited for.
//
// A child holds its parent, so a guest may drop them in any order. A pollable of WASI 0.2 is just
// one more holder of its object. Nothing here blocks the thread.
#pragma once

#include "runtime/component/wasi/context.h"
#include "runtime/platform/sync.h"

typedef struct WasiObject WasiObject;

// What an object that is not ready waits for, besides object_signal. At first it is nothing.
typedef struct Awaited {
    wm_wait wait;      // when this descriptor is ready, so is the object
    uint64_t deadline; // by monotonic_time; the object is then asked again
} Awaited;

#define AWAIT_NOTHING ((Awaited){.deadline = NO_DEADLINE})

typedef struct ObjectOperations {
    // Need not ask the system about a descriptor: it gives false and names that. Null is true.
    bool (*is_ready)(WasiObject *object, Awaited *awaited);
    // Runs once, when the last holder lets go or the store's memory is freed. It may be null.
    void (*close)(WasiObject *object);
} ObjectOperations;

// The first member of an implementation's own record.
struct WasiObject {
    const ObjectOperations *operations;
    wm_store *store;
    size_t holder_count;
    Link waiters;
};

// `size` zeros of component_allocate, with one holder; or null.
void *object_new(wm_store *store, size_t size, const ObjectOperations *operations);
// Gives the object. Both take null.
void *object_hold(WasiObject *object);
void object_release(WasiObject *object);
// object_release, as the `destroy` of a wm_resource_type.
void object_destroy(wm_store *store, void *object);
// Says that the answer of `is_ready` may have changed. Call it also before closing a descriptor
// that it has named. Those who wait are called back later, never from inside this.
void object_signal(WasiObject *object);

extern const wm_resource_type pollable_type;

// A new pollable, which holds the object.
static inline wm_val pollable_for(WasiObject *object) {
    return wm_val_resource(&pollable_type, object_hold(object));
}

// A whole `subscribe` method, for any resource whose data is a WasiObject.
wm_error *object_subscribe(wm_call *call, void *data, const wm_val *arguments);

// ---- Waiting ------------------------------------------------------------------------------------

// All zeros is one that is stopped. Its owner holds the object meanwhile.
typedef struct Waiter {
    Watch watch;
    Link link;
    WasiObject *object;
    void (*callback)(struct Waiter *waiter);
    bool has_descriptor_fired; // for the callback: it was neither a signal nor the time
} Waiter;

// Calls back once, from wm_components_run, after a signal or when what is awaited has come.
void waiter_start(Waiter *waiter, WasiObject *object, Awaited awaited,
                  void (*callback)(Waiter *waiter));
void waiter_stop(Waiter *waiter);
