// Lets the threads of a guest use one descriptor table.
//
// A call holds the table's lock, but lets go of it before it may wait. It then works on a copy of
// its file, and holds the system's descriptor: if another thread closes that meanwhile, the last
// holder does so for it. Otherwise the number could come to mean a file of the host's.

#include "runtime/wasi/preview1/context.h"

void wasi_lock(WasiCall *call) {
    if (call->wasi->is_shared) {
        lock_acquire(&call->wasi->lock);
        call->has_lock = true;
    }
}

void wasi_unlock(WasiCall *call) {
    if (call->has_lock) {
        call->has_lock = false;
        lock_release(&call->wasi->lock);
    }
}

// A callback has nothing to close, and may never return to take itself off the list.
static bool is_listed(const HeldFile *held) {
    return held->file.origin != HOST_CALLBACK;
}

const HostFile *wasi_hold(WasiCall *call, const HostFile *file) {
    if (!call->has_lock || file == NULL) {
        return file;
    }
    DescriptorTable *table = &call->wasi->descriptors;
    HeldFile *held = &call->held[call->held_count++];
    *held = (HeldFile){.next = table->held_files, .file = *file};
    if (is_listed(held)) {
        table->held_files = held;
    }
    return &held->file;
}

const HostFile *wasi_unlock_holding(WasiCall *call, const HostFile *file) {
    file = wasi_hold(call, file);
    wasi_unlock(call);
    return file;
}

void wasi_finish(WasiCall *call) {
    if (call->held_count > 0 && !call->has_lock) {
        wasi_lock(call);
    }
    for (const HeldFile *held = call->held; held < call->held + call->held_count; held++) {
        if (is_listed(held)) {
            descriptors_release(&call->wasi->descriptors, held);
        }
    }
    wasi_unlock(call);
}
