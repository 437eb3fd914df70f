// The functions that an adapter imports; see AdapterImport. The data of each is the caller's
// binding.
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/values.h"

static wm_error *outcome(const Binding *binding, bool has_succeeded) {
    return has_succeeded ? NULL : state_take_failure(binding->state);
}

static wm_error *fail(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    const Binding *binding = data;
    return outcome(binding,
                   state_trap(binding->state, "%s", adapter_failure_message(slots[0].u32)));
}

static wm_error *finish(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    (void)slots;
    const Binding *binding = data;
    return outcome(binding, thread_return_to_caller(binding->state));
}

static wm_error *pass_arguments(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    const Binding *from = data;
    const Binding *to = from->callee;
    Lenders *lenders = NULL;
    if (from->type->parameters->has_handles) {
        ComponentThread *thread = thread_running(to);
        if (thread == NULL) {
            return outcome(from, false);
        }
        lenders = &thread->task->lenders;
    }
    Lifter lifter;
    wm_val arguments;
    lifter_begin(&lifter, from, lenders, destination_of(from->part, to));
    bool is_passed =
        lift_values(&lifter, from->type->parameters, MOST_FLAT_PARAMETERS, slots, &arguments) &&
        lower_values(&(Lowerer){.to = to}, to->type->parameters, MOST_FLAT_PARAMETERS, &arguments,
                     false, slots);
    lifter_end(&lifter);
    return outcome(from, is_passed);
}

static wm_error *pass_result(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    const Binding *to = data;
    const Binding *from = to->callee;
    Lifter lifter;
    wm_val result;
    wm_raw lowered = {.u64 = slots[1].u64};
    lifter_begin(&lifter, from, NULL, destination_of(from->part, to));
    bool is_passed = lift_values(&lifter, from->type->element, MOST_FLAT_RESULTS, slots, &result) &&
                     lower_values(&(Lowerer){.to = to}, to->type->element, MOST_FLAT_RESULTS,
                                  &result, true, &lowered);
    lifter_end(&lifter);
    slots[0].u64 = lowered.u64;
    return outcome(to, is_passed);
}

static wm_error *drop(wm_caller *caller, void *data, wm_raw *slots) {
    (void)caller;
    Handle handle = {0};
    bool is_dropped = resource_drop(data, slots[0].u32, &handle);
    slots[0].u64 = (uintptr_t)handle.object;
    slots[1].u64 = handle.kind == HANDLE_BORROWED;
    return outcome(data, is_dropped);
}

wm_raw_host_func adapter_helper(AdapterImport import) {
    switch (import) {
    case ADAPTER_FAIL:
        return fail;
    case ADAPTER_FINISH:
        return finish;
    case ADAPTER_ARGUMENTS:
        return pass_arguments;
    case ADAPTER_RESULT:
        return pass_result;
    default:
        return drop;
    }
}
