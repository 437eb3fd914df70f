// Calls between the host and the guest: the C half of the stubs in platform/.
#pragma once

#include "runtime/instance.h"
#include "wasm/abi/helpers.h"

// The stubs build one of these too.
struct wm_caller {
    const HostFunction *function;
    const StubFrame *frame; // null if the host made the call
};

// Why a stub must not simply return: zero, a TrapCode, or this.
typedef uint32_t Stop;

enum {
    STOP_THROW = TRAP_CODE_COUNT, // the exception is the value
    STOP_ERROR,                   // the wm_error is the value
};

// What C gives a stub, in two registers.
typedef struct HostResult {
    uint64_t value;
    Stop stop;
} HostResult;

// Arguments that a helper does not have hold anything.
typedef HostResult HelperFunction(InstanceContext *, uint64_t, uint64_t, uint64_t, uint64_t,
                                  uint64_t);

extern HelperFunction *const helper_functions[HELPER_COUNT] __attribute__((visibility("hidden")));

// Takes the arguments from the store's Transfer, and leaves the results there.
wm_error *call_host_from_guest(const HostFunction *function);

// Compiles a function of the exit frame's instance, and gives its code.
HostResult call_demand_function(wm_store *store, uint32_t function);

// Acts on a HostResult, where a stop of zero counts as STOP_ERROR. Gives true if
// the exit frame now returns to a handler. Otherwise it sets the store's `failure`.
bool unwind_guest(wm_store *store, uint64_t value, Stop stop);

// The trap that a signal handler has noted in the store, with its backtrace.
wm_error *failure_from_fault(const wm_store *store);

// Makes the exception the store's uncaught one.
wm_error *failure_from_exception(wm_store *store, ObjectHeader *exception);

// The store owns the function, and the caller keeps its type alive. Null if memory is short.
wm_func *host_function_new(wm_store *store, const CanonicalType *type, const HostFunction *model);
// Runs it with `slots` as a raw function gets them.
wm_error *host_function_run(wm_caller *caller, wm_raw *slots);

enum {
    // A call with no more values than this allocates nothing.
    FEW_VALUES = 16
};

static inline uint32_t slot_count(const CanonicalType *type) {
    return MAX(type->parameter_count, type->result_count);
}
