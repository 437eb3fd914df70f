// Error contexts. Each handle has a message of its own, so none is shared or counted.
#include "runtime/component/execute/builtins.h"
#include "runtime/component/execute/values.h"

uint32_t error_context_new(const Binding *to, wm_name message) {
    ErrorContext *context = state_allocate(to->state, sizeof *context + message.size);
    if (context == NULL) {
        return 0;
    }
    context->size = message.size;
    if (message.size > 0) {
        memcpy(context->message, message.data, message.size);
    }
    return handles_add(to->state, &to->part->handles,
                       (Handle){HANDLE_ERROR_CONTEXT, .object = context});
}

static ErrorContext *find_context(const Binding *builtin, uint32_t number) {
    return handles_object(builtin->state, &builtin->part->handles, number, HANDLE_ERROR_CONTEXT);
}

static const ComponentType string_type = {
    KIND_STRING,
    .layouts = {{8, 4}, {16, 8}},
    .flat_count = 2,
};

Progress builtin_error_context_new(const Binding *builtin, wm_raw *slots) {
    Lifter lifter;
    wm_val message;
    lifter_begin(&lifter, builtin, NULL, TO_COPY);
    bool is_lifted = lift_values(&lifter, &string_type, MOST_FLAT_PARAMETERS, slots, &message);
    slots[0].u64 = is_lifted ? error_context_new(builtin, message.string) : 0;
    lifter_end(&lifter);
    return answer_if(slots[0].u64 != 0);
}

Progress builtin_error_context_message(const Binding *builtin, wm_raw *slots) {
    const ErrorContext *context = find_context(builtin, slots[0].u32);
    if (context == NULL || !state_meter(builtin->state, 0, context->size)) {
        return PROGRESS_FAILS;
    }
    wm_val message = wm_val_text(context->message, context->size);
    return answer_if(
        lower_values(&(Lowerer){.to = builtin}, &string_type, 0, &message, true, &slots[1]));
}

Progress builtin_error_context_drop(const Binding *builtin, wm_raw *slots) {
    ErrorContext *context = find_context(builtin, slots[0].u32);
    if (context != NULL) {
        handles_remove(&builtin->part->handles, slots[0].u32);
        component_free(builtin->state->store, context);
    }
    return answer_if(context != NULL);
}
