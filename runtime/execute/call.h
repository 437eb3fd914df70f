// Calls between the host and the guest: the C half of the stubs in platform/.
#pragma once

#include "runtime/execute/fiber.h"
#include "runtime/execute/host_stack.h"
#include "runtime/instance/instance.h"
#include "wasm/abi/helpers.h"

// The stubs build one of these too.
struct wm_caller {
    const HostFunction *function;
    InstanceContext *instance; // null if the host made the call
    uint64_t serial;           // of the Call, which may be gone when the function returns
};

// Arguments that a helper does not have hold anything.
typedef HostResult HelperFunction(InstanceContext *, uint64_t, uint64_t, uint64_t, uint64_t,
                                  uint64_t);

// Every helper has one type, so most have parameters to spare.
#define UNUSED(name) uint64_t name __attribute__((unused))
#define SPARE_1 UNUSED(fifth)
#define SPARE_2 UNUSED(fourth), SPARE_1
#define SPARE_3 UNUSED(third), SPARE_2
#define SPARE_4 UNUSED(second), SPARE_3
#define ANY_INSTANCE InstanceContext *context __attribute__((unused))

extern HelperFunction *const helper_functions[HELPER_COUNT] __attribute__((visibility("hidden")));

// Calls any function from the host, as wm_func_call_raw does.
wm_error *call_function(const wm_func *func, wm_raw *slots);

// The same for a function of the host, which sees `instance` as its caller.
wm_error *call_host_for(InstanceContext *instance, const wm_func *func, wm_raw *slots);

// As host_stack_run, and also from a signal handler of the host that has stopped a guest.
wm_error *call_on_host_stack(wm_store *store, HostStackBody *body, void *context);
// The error for what stub_enter or stub_resume has stopped with.
__attribute__((cold)) wm_error *call_failure(Call *call, HostResult result);
// Puts the slots of a raw function back in the Transfer of a task, for it to be called again.
void call_keep_arguments(Fiber *fiber, const CanonicalType *type, const wm_raw *slots);

// Takes the arguments from the fiber's Transfer, and leaves the results there.
HostResult call_host_from_guest(const HostFunction *function, Call *call);
// Takes up the call again, and the thread, once a host function has returned this error or null.
HostResult call_resume(const wm_caller *caller, wm_error *error);

// Runs a finalizer of the host, also from a helper.
void call_finalizer(wm_finalizer finalizer, void *data);

// For a function of the exit frame's instance that had no code. Gives code to jump to, with the
// arguments in the Transfer. Gives null if another engine has run it, with the results there.
HostResult call_demand_function(Call *call, uint32_t function);

// Acts on a HostResult that stops. Gives null if the exit frame now returns to a handler, and
// otherwise the error that ends the call, or failure_suspension.
wm_error *unwind_guest(Call *call, uint64_t value, Stop stop);

// The trap that a signal handler has noted in the call's fiber, with its backtrace.
wm_error *failure_from_fault(const Call *call);

// Those of a call that is suspended at its exit frame, or else where its fiber's Fault says.
void failure_add_suspended_frames(wm_error *error, const Call *call, bool is_at_fault);

// Adds a frame of the instance's function to a backtrace. `offset` may be NO_POSITION.
void failure_add_place(wm_error *error, wm_instance *instance, uint32_t function, uint32_t offset,
                       size_t omitted);

// Makes the exception the store's uncaught one.
wm_error *failure_from_exception(wm_store *store, ObjectHeader *exception);

// The store owns the function, and the caller keeps its type alive. Null if memory is short.
wm_func *host_function_new(wm_store *store, const CanonicalType *type, const HostFunction *model);
// Runs it with `slots` as a raw function gets them.
wm_error *host_function_run(wm_caller *caller, wm_raw *slots);
// For the stub of a checked function that has given an error, or a result of the wrong kind.
wm_error *host_function_refuse(const wm_caller *caller, wm_error *error, wm_value *result);

enum {
    // A call with no more values than this allocates nothing.
    FEW_VALUES = 16
};

static inline uint32_t slot_count(const CanonicalType *type) {
    return MAX(type->parameter_count, type->result_count);
}
