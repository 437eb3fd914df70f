// The WASI functions that need no descriptor: arguments, variables, clocks and random bytes.

#include "runtime/wasi/host/process.h"

#include "runtime/wasi/host/clocks.h"
#include "runtime/wasi/preview1/convert.h"
#include "runtime/wasi/preview1/functions.h"

static WasiErrno store_strings(const WasiCall *call, const StringList *strings,
                               uint32_t pointers_out, uint32_t bytes_out) {
    if (strings->count == 0) {
        return WASI_SUCCESS;
    }
    WASI_TRY(wasi_check(call, pointers_out, strings->count * sizeof(uint32_t)));
    WASI_TRY(wasi_store(call, bytes_out, strings->bytes, strings->size));
    size_t offset = 0;
    for (uint32_t index = 0; index < strings->count; index++) {
        WASI_TRY(wasi_store_32(call, pointers_out + index * sizeof(uint32_t), bytes_out + offset));
        offset += strlen(strings->bytes + offset) + 1;
    }
    return WASI_SUCCESS;
}

static WasiErrno store_sizes(const WasiCall *call, const StringList *strings, uint32_t count_out,
                             uint32_t size_out) {
    if (strings->size > UINT32_MAX) {
        return WASI_EOVERFLOW;
    }
    WASI_TRY(wasi_store_32(call, count_out, strings->count));
    return wasi_store_32(call, size_out, strings->size);
}

WasiErrno wasi_args_get(WasiCall *call, uint32_t pointers_out, uint32_t bytes_out) {
    return store_strings(call, &call->wasi->arguments, pointers_out, bytes_out);
}

WasiErrno wasi_args_sizes_get(WasiCall *call, uint32_t count_out, uint32_t size_out) {
    return store_sizes(call, &call->wasi->arguments, count_out, size_out);
}

WasiErrno wasi_environ_get(WasiCall *call, uint32_t pointers_out, uint32_t bytes_out) {
    return store_strings(call, &call->wasi->variables, pointers_out, bytes_out);
}

WasiErrno wasi_environ_sizes_get(WasiCall *call, uint32_t count_out, uint32_t size_out) {
    return store_sizes(call, &call->wasi->variables, count_out, size_out);
}

static WasiErrno store_clock(const WasiCall *call, uint32_t clock, uint64_t (*query)(HostClock),
                             uint32_t time_out) {
    static const HostClock host_clocks[] = {
        [WASI_CLOCK_REALTIME] = HOST_CLOCK_REALTIME,
        [WASI_CLOCK_MONOTONIC] = HOST_CLOCK_MONOTONIC,
        [WASI_CLOCK_PROCESS] = HOST_CLOCK_PROCESS,
        [WASI_CLOCK_THREAD] = HOST_CLOCK_THREAD,
    };
    if (clock >= COUNT_OF(host_clocks)) {
        return WASI_EINVAL;
    }
    return wasi_store_64(call, time_out, query(host_clocks[clock]));
}

WasiErrno wasi_clock_res_get(WasiCall *call, uint32_t clock, uint32_t time_out) {
    return store_clock(call, clock, host_clock_resolution, time_out);
}

WasiErrno wasi_clock_time_get(WasiCall *call, uint32_t clock, uint64_t precision,
                              uint32_t time_out) {
    (void)precision; // an allowance for lag, which the host's clocks do not need
    return store_clock(call, clock, host_clock_time, time_out);
}

// A guest has no signal handlers of its own, and must not reach the host's.
WasiErrno wasi_proc_raise(WasiCall *call, uint32_t signal) {
    (void)call;
    return signal == 0 ? WASI_SUCCESS : WASI_ENOTSUP;
}

WasiErrno wasi_random_get(WasiCall *call, WasiBuffer buffer) {
    wasi_unlock(call);
    WASI_TRY(wasi_check(call, buffer.address, buffer.size));
    WASI_TRY(wasi_count(call, buffer.size));
    return wasi_error_from(
        host_random_bytes(&call->client, call->memory + buffer.address, buffer.size));
}

WasiErrno wasi_sched_yield(WasiCall *call) {
    wasi_unlock(call);
    return wasi_error_from(host_yield());
}
