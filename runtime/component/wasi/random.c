// wasi:random of WASI 0.2 and 0.3. All of it is the system's secure kind, so a store keeps no state
// that a checkpoint could repeat.
#include "runtime/component/wasi/context.h"
#include "runtime/component/wasi/interfaces.h"
#include "runtime/instance/store.h"
#include "runtime/wasi/host/process.h"

enum {
    // Of one call of 0.2, which must give all of them, and holds the thread meanwhile.
    MOST_RANDOM_BYTES = 64 << 20
};

static wm_error *fill(wm_store *store, void *buffer, size_t size) {
    HostClient client = component_client(store);
    for (size_t offset = 0; offset < size; offset += WASI_PIECE_SIZE) {
        size_t piece = MIN(size - offset, WASI_PIECE_SIZE);
        wm_error *trap = wasi_pay(store, piece);
        if (trap != NULL) {
            return trap;
        }
        HostError error = host_random_bytes(&client, (uint8_t *)buffer + offset, piece);
        if (error != HOST_SUCCESS) {
            return error == EINTR ? wm_trap_from_code(WM_TRAP_INTERRUPTED)
                                  : wm_trap_new("cannot get random bytes: %s", strerror(error));
        }
    }
    return NULL;
}

static wm_error *return_bytes(wm_call *call, size_t size) {
    wm_store *store = wm_call_store(call);
    void *own = size > WASI_PIECE_SIZE ? component_allocate(store, size, NULL) : NULL;
    void *bytes = size > WASI_PIECE_SIZE ? own : wasi_scratch(store, size);
    wm_error *error = bytes == NULL ? component_memory_failure() : fill(store, bytes, size);
    error = error != NULL ? error : wm_call_return(call, wm_val_bytes(bytes, size));
    component_free(store, own);
    return error;
}

static uint64_t most_bytes(const wm_call *call) {
    return MIN(wm_call_store(call)->quota.limits[WM_LIMIT_RANDOM_BYTES], MOST_RANDOM_BYTES);
}

WASI_FUNCTION(get_all_bytes) {
    uint64_t size = arguments[0].u64;
    return size <= most_bytes(call)
               ? return_bytes(call, size)
               : wm_trap_new("one call can give at most %u random bytes, not %llu",
                             (unsigned)most_bytes(call), (unsigned long long)size);
}

WASI_FUNCTION(get_some_bytes) {
    uint64_t most = MIN(most_bytes(call), WASI_PIECE_SIZE);
    return return_bytes(call, MIN(arguments[0].u64, most));
}

WASI_FUNCTION(get_number) {
    uint64_t number = 0;
    wm_error *error = fill(wm_call_store(call), &number, sizeof number);
    return error != NULL ? error : wm_call_return(call, wm_val_u64(number));
}

// It stays the same, so that nobody takes it for a source of random numbers.
WASI_FUNCTION(get_seed) {
    wm_store *store = wm_call_store(call);
    uint64_t *seed = wasi_seed(store);
    if (seed == NULL) {
        return component_memory_failure();
    }
    wm_error *error = (seed[0] | seed[1]) == 0 ? fill(store, seed, 2 * sizeof *seed) : NULL;
    return error != NULL
               ? error
               : wm_call_return(call, WM_RECORD(wm_val_u64(seed[0]), wm_val_u64(seed[1])));
}

// clang-format off
const WasiInterface wasi_random_interfaces[] = {
    INTERFACE("wasi:random/random" WASI_02,
        {"get-random-bytes", "func(len: u64) -> list<u8>", get_all_bytes},
        {"get-random-u64", "func() -> u64", get_number}),
    INTERFACE("wasi:random/insecure" WASI_02,
        {"get-insecure-random-bytes", "func(len: u64) -> list<u8>", get_all_bytes},
        {"get-insecure-random-u64", "func() -> u64", get_number}),
    INTERFACE("wasi:random/insecure-seed" WASI_02,
        {"insecure-seed", "func() -> tuple<u64, u64>", get_seed}),

    INTERFACE("wasi:random/random" WASI_03,
        {"get-random-bytes", "func(max-len: u64) -> list<u8>", get_some_bytes},
        {"get-random-u64", "func() -> u64", get_number}),
    INTERFACE("wasi:random/insecure" WASI_03,
        {"get-insecure-random-bytes", "func(max-len: u64) -> list<u8>", get_some_bytes},
        {"get-insecure-random-u64", "func() -> u64", get_number}),
    INTERFACE("wasi:random/insecure-seed" WASI_03,
        {"get-insecure-seed", "func() -> tuple<u64, u64>", get_seed}),
    {0},
};
// clang-format on
