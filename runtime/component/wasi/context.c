#include "runtime/component/wasi/context.h"

#include "runtime/component/wasi/interfaces.h"
#include "runtime/instance/failure.h"
#include "wasm/support/hash_table.h"

enum {
    SMALLEST_SCRATCH = 4 << 10
};

typedef struct WasiContext {
    uint32_t descriptor_count; // that the guest has opened
    uint32_t empty_wait_count;
    uint64_t socket_bytes;
    void *scratch;
    size_t scratch_size;
    uint64_t seed[2];
} WasiContext;

// Null if memory is short.
static WasiContext *context_of(wm_store *store) {
    void **slot = component_slot(store, SLOT_WASI);
    if (*slot == NULL) {
        *slot = component_allocate(store, sizeof(WasiContext), NULL);
    }
    return *slot;
}

const wm_wasi *wasi_settings(const wm_store *store) {
    static const wm_wasi nothing = {.descriptors.limit = DEFAULT_DESCRIPTOR_LIMIT};
    return store->wasi != NULL ? store->wasi : &nothing;
}

wm_error *wasi_check_cache(wm_store *store) {
    wm_wasi *wasi = store->wasi;
    return wasi == NULL || wasi->spares_cache ? NULL : wasi_spare_cache(wasi, store);
}

HostClient wasi_client(wm_store *store) {
    HostClient client = component_client(store);
    client.raises_sigpipe = wasi_settings(store)->raises_sigpipe;
    client.has_file_size_limit = wasi_settings(store)->has_file_size_limit;
    return client;
}

HostError wasi_take_descriptor(wm_store *store) {
    const DescriptorTable *given = &wasi_settings(store)->descriptors;
    WasiContext *context = context_of(store);
    if (context == NULL) {
        return ENOMEM;
    }
    if ((uint64_t)given->count + context->descriptor_count >= given->limit) {
        return EMFILE;
    }
    context->descriptor_count++;
    return HOST_SUCCESS;
}

void wasi_give_descriptor(wm_store *store) {
    context_of(store)->descriptor_count--;
}

uint64_t *wasi_socket_bytes(wm_store *store) {
    return &context_of(store)->socket_bytes;
}

uint64_t wasi_identity(const wm_store *store) {
    return hash_bytes((uintptr_t)store->engine, &store->serial, sizeof store->serial);
}

wm_error *wasi_pay(wm_store *store, uint64_t bytes) {
    Meter meter = {.store = store, .spends_fuel = store->engine->settings.options.metered};
    return meter_count(&meter, bytes) ? NULL : wm_trap_from_code((wm_trap)meter.trap);
}

uint64_t *wasi_seed(wm_store *store) {
    WasiContext *context = context_of(store);
    return context != NULL ? context->seed : NULL;
}

uint32_t wasi_count_empty_wait(wm_store *store) {
    WasiContext *context = context_of(store);
    return context != NULL ? ++context->empty_wait_count : 0;
}

void *wasi_scratch(wm_store *store, size_t size) {
    WasiContext *context = context_of(store);
    if (context == NULL) {
        return NULL;
    }
    if (context->scratch == NULL || context->scratch_size < size) {
        component_free(store, context->scratch);
        context->scratch_size = size <= SMALLEST_SCRATCH ? SMALLEST_SCRATCH : WASI_PIECE_SIZE;
        context->scratch = component_allocate(store, context->scratch_size, NULL);
    }
    return context->scratch;
}

WASI_EXTERN_FUNCTION(wasi_return_none) {
    return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
}

wm_error *wasi_define_interfaces(wm_component_linker *linker, const WasiInterface *interfaces,
                                 void *data) {
    wm_error *error = NULL;
    for (; error == NULL && interfaces->name != NULL; interfaces++) {
        error = wm_component_linker_define(linker, interfaces->name, interfaces->members,
                                           interfaces->count, data);
    }
    return error;
}
