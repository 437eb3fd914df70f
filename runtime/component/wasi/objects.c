#include "runtime/component/wasi/objects.h"

static void finalize_object(void *memory) {
    WasiObject *object = memory;
    if (object->operations->close != NULL) {
        object->operations->close(object);
    }
}

void *object_new(wm_store *store, size_t size, const ObjectOperations *operations) {
    WasiObject *object = component_allocate(store, size, finalize_object);
    if (object != NULL) {
        *object = (WasiObject){.operations = operations, .store = store, .holder_count = 1};
        list_init(&object->waiters);
    }
    return object;
}

void *object_hold(WasiObject *object) {
    if (object != NULL) {
        object->holder_count++;
    }
    return object;
}

// The last holder stays counted, so that `close` may hold and release the object.
void object_release(WasiObject *object) {
    if (object != NULL && object->holder_count == 1) {
        component_free(object->store, object);
    } else if (object != NULL) {
        object->holder_count--;
    }
}

void object_destroy(wm_store *store, void *object) {
    (void)store;
    object_release(object);
}

const wm_resource_type pollable_type = {"pollable", object_destroy};

wm_error *object_subscribe(wm_call *call, void *data, const wm_val *arguments) {
    (void)data;
    return wm_call_return(call, pollable_for(arguments[0].resource.data));
}

// ---- Waiting ------------------------------------------------------------------------------------

static void wake(Watch *watch) {
    Waiter *waiter = CONTAINER_OF(watch, Waiter, watch);
    list_remove(&waiter->link);
    waiter->has_descriptor_fired = watch->wait.events != 0 && (watch->deadline == NO_DEADLINE ||
                                                               watch->deadline > monotonic_time());
    waiter->object = NULL;
    waiter->callback(waiter);
}

void object_signal(WasiObject *object) {
    while (!list_is_empty(&object->waiters)) {
        Waiter *waiter = LIST_FIRST(&object->waiters, Waiter, link);
        list_remove(&waiter->link);
        watch_start(object->store, &waiter->watch, (wm_wait){0}, 0, wake);
    }
}

void waiter_start(Waiter *waiter, WasiObject *object, Awaited awaited,
                  void (*callback)(Waiter *waiter)) {
    waiter_stop(waiter);
    waiter->object = object;
    waiter->callback = callback;
    list_append(&object->waiters, &waiter->link);
    watch_start(object->store, &waiter->watch, awaited.wait, awaited.deadline, wake);
}

void waiter_stop(Waiter *waiter) {
    if (waiter->object != NULL) {
        list_remove(&waiter->link);
        watch_stop(waiter->object->store, &waiter->watch);
        waiter->object = NULL;
    }
}
