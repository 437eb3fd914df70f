// Moves values between the host's slots and the guest's registers, and enters the guest.
#include "runtime/execute/call.h"

#include "runtime/execute/continuation.h"
#include "runtime/execute/host_stack.h"
#include "runtime/execute/interruption.h"
#include "runtime/execute/slices.h"
#include "runtime/execute/task.h"
#include "runtime/execute/threads.h"
#include "runtime/instance/failure.h"
#include "runtime/instance/values.h"

ALWAYS_INLINE void send_values(Transfer *transfer, const CallValue *values, uint32_t count,
                               const wm_raw *slots) {
    for (uint32_t index = 0; index < count; index++) {
        copy_value((uint8_t *)transfer + values[index].offset, &slots[index], values[index].size);
    }
}

ALWAYS_INLINE void receive_values(const Transfer *transfer, const CallValue *values, uint32_t count,
                                  wm_raw *slots) {
    for (uint32_t index = 0; index < count; index++) {
        copy_value(&slots[index], (const uint8_t *)transfer + values[index].offset,
                   values[index].size);
    }
}

// ---- Into the guest -----------------------------------------------------------------------------

wm_error *call_failure(Call *call, HostResult result) {
    if (result.stop == TRAP_INTERRUPTED) {
        RETURN_IF_HELD(call->store);
    }
    wm_error *error = result.stop == STOP_ERROR    ? (wm_error *)result.value
                      : result.stop == STOP_SIGNAL ? failure_from_fault(call)
                                                   : failure_from_trap((TrapCode)result.stop);
    if (error != failure_suspension()) {
        continuations_leave(call, NULL);
    }
    if (error->trap == WM_TRAP_STACK_OVERFLOW) {
        fiber_shrink(call);
    }
    return call->store->group == NULL ? error : threads_on_failure(call->store, error);
}

// The call has its place on the fiber, and the thread is prepared.
ALWAYS_INLINE wm_error *run_call(wm_store *store, Thread *thread, Fiber *fiber, Call *call,
                                 const wm_func *func, wm_raw *slots) {
    InstanceContext *instance = func->context.instance;
    const CanonicalType *type = function_type(func);
    Call *outer = call->outer;
    store->latest_serial += SERIAL_STEP;
    call->serial = store->latest_serial;
    call->exit_frame = (StubFrame *)call;
    call->store = store;
    call->continuation = NULL;
    call->host_float_mode = DEFAULT_FLOAT_MODE;
    fiber->call = call;
    call_select(store, call, thread);
    call_take_thread(call, thread, instance->pinned_base);

    send_values(&fiber->transfer, type->parameters, type->parameter_count, slots);
    HostResult result =
        stub_enter(call, instance, func->context.entry.code, fiber->transfer.overflow);
    thread = current_thread();
    wm_error *error = NULL;
    if (LIKELY(result.stop == 0)) {
        receive_values(&fiber->transfer, type->results, type->result_count, slots);
    } else if (result.stop == STOP_DROPPED) {
        return (wm_error *)result.value;
    } else {
        error = call_failure(call, result);
    }

    call_release_thread(call, thread);
    fiber->call = outer;
    store->call = outer;
    // Only resume_with_care sees that a task owes a pause, or that the guest is on another stack.
    bool is_plain = outer != NULL && !fiber_has_task(fiber) && outer->continuation == NULL;
    Ticket ticket = is_plain ? outer->serial | thread->id : 0;
    atomic_store_explicit(&store->ticket, ticket, memory_order_release);
    if (UNLIKELY(atomic_load_explicit(&store->interruptions, memory_order_relaxed) != 0)) {
        interruption_settle(store);
    }
    if (UNLIKELY(store->fibers->next != NULL || fiber->is_outdated)) {
        fibers_trim(store);
    }
    return error;
}

typedef struct Request {
    const wm_func *func;
    wm_raw *slots;
    InstanceContext *caller; // or null
} Request;

static wm_error *place_and_run(void *context, uintptr_t stack_pointer, HostStackLimit limit) {
    const Request *request = context;
    wm_store *store = function_store(request->func);
    Call *call = NULL;
    wm_error *error = fibers_place_call(store, stack_pointer, &call);
    if (error != NULL) {
        return error;
    }
    call->host_stack = limit;
    store->context.overflow = NULL; // the limit may be that of a continuation
    return run_call(store, current_thread(), call->fiber, call, request->func, request->slots);
}

static wm_error *run_host_function(void *context, uintptr_t stack_pointer, HostStackLimit limit) {
    (void)stack_pointer;
    (void)limit;
    const Request *request = context;
    return host_function_run(&(wm_caller){(const HostFunction *)request->func, request->caller, 0},
                             request->slots);
}

// The call that a signal handler of the host has stopped, if this is such a handler. One that has
// left guest code by siglongjmp is back on the thread's own stack.
static Call *call_beneath_handler(void) {
    Thread *thread = current_thread();
    if (thread->running != NULL && thread->running->exit_frame == NULL &&
        thread_owns_stack_at(thread, (uintptr_t)__builtin_frame_address(0))) {
        thread->running = NULL;
    }
    return thread->running;
}

wm_error *call_on_host_stack(wm_store *store, HostStackBody *body, void *context) {
    Call *beneath = call_beneath_handler();
    const uint8_t *its_base = beneath != NULL ? thread_memory_base() : NULL;
    wm_error *error = host_stack_run(store, body, context);
    if (beneath != NULL) {
        thread_set_memory_base(its_base);
        current_thread()->running = beneath;
    }
    return error;
}

// A host function needs room too: a guest can make one recurse by handing it a reference to itself.
__attribute__((noinline)) static wm_error *call_with_care(const wm_func *func, wm_raw *slots,
                                                          InstanceContext *caller) {
    HostStackBody *body = func->context.instance != NULL ? place_and_run : run_host_function;
    return call_on_host_stack(function_store(func), body, &(Request){func, slots, caller});
}

wm_error *call_function(const wm_func *func, wm_raw *slots) {
    Thread *thread = current_thread();
    if (UNLIKELY(func->context.instance == NULL || thread->running != NULL)) {
        return call_with_care(func, slots, NULL);
    }
    wm_store *store = store_of_context(func->context.instance);
    Call *call =
        thread_is_ready_at(thread, (uintptr_t)__builtin_frame_address(0), store->uses_signals)
            ? fiber_place_first_call(store->fibers)
            : NULL;
    if (UNLIKELY(call == NULL)) {
        return call_with_care(func, slots, NULL);
    }
    call->host_stack = (HostStackLimit){0};
    return run_call(store, thread, store->fibers, call, func, slots);
}

wm_error *call_host_for(InstanceContext *instance, const wm_func *func, wm_raw *slots) {
    return call_with_care(func, slots, instance);
}

// ---- Out to the host ----------------------------------------------------------------------------

ALWAYS_INLINE HostResult go_on(Call *call, Thread *thread, wm_error *error) {
    call_take_thread(call, thread, call->exit_frame->instance->pinned_base);
    return (HostResult){(uintptr_t)error, error != NULL ? STOP_ERROR : 0};
}

// Another call of the store has run and is unfinished, or this is another thread.
__attribute__((noinline)) static HostResult resume_with_care(wm_store *store, uint64_t serial,
                                                             wm_error *error) {
    Call *call = fibers_resume_call(store, serial);
    if (call == NULL) {
        failure_free(error);
        error = failure_new(WM_ERROR_ARGUMENT, "the call was taken for abandoned, and has been "
                                               "dropped: give each coroutine a stack of its own");
        return (HostResult){(uintptr_t)error, STOP_DROPPED};
    }
    Thread *thread = current_thread();
    if (!thread_has_met(thread, store->uses_signals) &&
        !thread_prepare((uintptr_t)__builtin_frame_address(0), store->uses_signals)) {
        failure_free(error);
        error = failure_out_of_memory();
    }
    call_select_stack(call);
    call_select(store, call, thread);
    slice_claim_pause(call);
    return go_on(call, thread, error);
}

HostResult call_resume(const wm_caller *caller, wm_error *error) {
    wm_store *store = caller->function->store;
    Thread *thread = current_thread();
    Ticket ticket = atomic_load_explicit(&store->ticket, memory_order_relaxed);
    return LIKELY(ticket == (caller->serial | thread->id))
               ? go_on(store->call, thread, error)
               : resume_with_care(store, caller->serial, error);
}

HostResult call_host_from_guest(const HostFunction *function, Call *call) {
    wm_store *store = function->store;
    const CanonicalType *type = function_type(&function->func);
    wm_raw few[FEW_VALUES];
    wm_raw *slots = slot_count(type) <= FEW_VALUES
                        ? few
                        : store_allocate(store, slot_count(type) * sizeof *slots, NULL);
    if (slots == NULL) {
        return (HostResult){(uintptr_t)failure_out_of_memory(), STOP_ERROR};
    }
    receive_values(&call->fiber->transfer, type->parameters, type->parameter_count, slots);
    wm_caller caller = {function, call->exit_frame->instance, call->serial};
    call_release_thread(call, current_thread());
    HostResult result = call_resume(&caller, host_function_run(&caller, slots));
    if (result.stop == 0) {
        send_values(&call->fiber->transfer, type->results, type->result_count, slots);
    }
    if (slots != few) {
        store_deallocate(store, slots);
    }
    return result;
}

void call_keep_arguments(Fiber *fiber, const CanonicalType *type, const wm_raw *slots) {
    send_values(&fiber->transfer, type->parameters, type->parameter_count, slots);
    task_keep_values(&fiber->task, type->parameters, type->parameter_count);
}

// A finalizer does not use its store, so the call stays as it is.
void call_finalizer(wm_finalizer finalizer, void *data) {
    Call *call = current_thread()->running;
    if (call == NULL || call->exit_frame == NULL) {
        finalizer(data);
        return;
    }
    call_release_thread(call, current_thread());
    finalizer(data);
    go_on(call, current_thread(), NULL);
}

// ---- Functions that have no code yet ------------------------------------------------------------

// To the code below it, and to the engine's wm_caller, the function is one of the host.
typedef struct EngineFunction {
    HostFunction host;
    uint32_t index;
    const wm_func *tail_callee;
} EngineFunction;

static wm_error *run_in_engine(wm_caller *caller, void *data, wm_raw *slots) {
    EngineFunction *function = data;
    Attachment *attachment = instance_of_context(caller->instance)->attachment;
    wm_error *error = attachment->run(caller, attachment->data, function->index, slots);
    SWAP(function->tail_callee, attachment->tail_callee);
    return error;
}

static HostResult call_engine(Call *call, wm_instance *instance, uint32_t index) {
    EngineFunction function = {
        .host = {.func.context.type = instance_function(instance, index)->context.type,
                 .raw_callback = run_in_engine,
                 .data = &function,
                 .store = call->store,
                 .is_of_engine = true},
        .index = index,
    };
    HostResult result = call_host_from_guest(&function.host, call);
    const wm_func *callee = function.tail_callee;
    if (result.stop != 0 || callee == NULL) {
        return result;
    }
    const CanonicalType *type = function_type(callee);
    send_values(&call->fiber->transfer, type->parameters, type->parameter_count,
                instance->attachment->tail_arguments);
    instance->context.callee = &callee->context.entry;
    bool is_own = callee->context.instance == &instance->context;
    return (HostResult){(uintptr_t)(is_own ? callee->context.entry.code : stub_import_call), 0};
}

// Each place that is mended here is one that would otherwise lead to the stub on every call.
static HostResult lead_to_code(wm_instance *instance, uint32_t function, const void *code) {
    wm_func *func = instance_function(instance, function);
    if (func != NULL) {
        uint64_t index = 0;
        CallEntry *entry = instance_called_entry(instance, &index);
        func->context.entry.code = code;
        if (entry != NULL && entry->function == &func->context) {
            entry->code = code;
        } else if (entry != NULL) {
            table_image_lead_to_code(&instance->module->table_image, entry, function, code);
        }
    }
    return (HostResult){(uintptr_t)code, 0};
}

HostResult call_demand_function(Call *call, uint32_t function) {
    wm_instance *instance = instance_of_context(call->exit_frame->instance);
    if (instance->attachment != NULL) {
        const void *code = compiled_module_installed(instance->module->compiled, function);
        return code != NULL ? lead_to_code(instance, function, code)
                            : call_engine(call, instance, function);
    }
    Error error;
    error_init(&error);
    const void *code = compiled_module_demand(instance->module->compiled, function,
                                              &call->store->interruptions, &error);
    if (code == NULL && error.code == ERROR_CANCELLED) {
        return (HostResult){0, TRAP_INTERRUPTED};
    }
    return code != NULL ? lead_to_code(instance, function, code)
                        : (HostResult){(uintptr_t)failure_from_error(&error), STOP_ERROR};
}
