// The usual paths load what they need before they store. Where speculative store bypass is
// disabled, as in many virtual machines, a load waits for the addresses of all stores before it.
#include "runtime/execute/switching.h"

#include "decode/module/reader.h"
#include "runtime/execute/continuation.h"
#include "runtime/instance/values.h"
#include "wasm/encoding.h"

enum {
    // What a running continuation counts as against the limit on the stack of the call that it is
    // part of. This ends a recursion by resume before the process runs out of mappings.
    BYTES_PER_LEVEL = 512,
    DEPTH_ALWAYS_ALLOWED = SMALLEST_STACK / BYTES_PER_LEVEL,
};

static HostResult trap(TrapCode code) {
    return (HostResult){0, code};
}

static HostResult exhaustion(const wm_store *store) {
    return trap(store->interruptions != 0 ? TRAP_INTERRUPTED : TRAP_HEAP_EXHAUSTED);
}

static const CanonicalType *type_at(const InstanceContext *context, uint64_t index) {
    return instance_of_context(context)->module->types[index];
}

// ---- Objects ------------------------------------------------------------------------------------

// The first `count` parameters of `type` are in the passing slots, until the type is null again.
static void root_passing_slots(wm_store *store, const CanonicalType *type, uint32_t count) {
    store->continuations.passed_type = type;
    store->continuations.passed_count = count;
}

// It owns nothing yet. Null if the heap is exhausted.
ALWAYS_INLINE ContinuationObject *allocate(wm_store *store, const TypeContext *type,
                                           const CanonicalType *passed_type,
                                           uint32_t passed_count) {
    StoreContext *context = &store->context;
    ContinuationObject *object = (ContinuationObject *)context->heap_next;
    if (LIKELY(sizeof *object <= (uintptr_t)context->heap_limit - (uintptr_t)object)) {
        context->heap_next += sizeof *object;
    } else {
        root_passing_slots(store, passed_type, passed_count);
        object = heap_allocate(&store->heap, sizeof *object);
        root_passing_slots(store, NULL, 0);
        if (object == NULL) {
            return NULL;
        }
    }
    object->object.type = type;
    object->continuation = NULL;
    return object;
}

static ContinuationObject *subject(const wm_store *store) {
    return (ContinuationObject *)passing_slots(store)[SUBJECT_SLOT].ref;
}

static TrapCode check_subject(const wm_store *store) {
    return subject(store) == NULL                 ? TRAP_NULL_CONTINUATION
           : subject(store)->continuation == NULL ? TRAP_CONTINUATION_CONSUMED
                                                  : TRAP_NONE;
}

static Continuation *consume_subject(const wm_store *store) {
    Continuation *continuation = subject(store)->continuation;
    subject(store)->continuation = NULL;
    return continuation;
}

ALWAYS_INLINE void give_owner(wm_store *store, Continuation *continuation,
                              ContinuationObject *object) {
    object->continuation = continuation;
    continuation->marking = 0; // it has changed, so a marking must reach it anew
    if (UNLIKELY(!continuation->is_young)) {
        continuation_make_young(store, continuation);
    }
}

HostResult helper_cont_new(InstanceContext *context, uint64_t type_index, SPARE_4) {
    wm_store *store = store_of_context(context);
    const CanonicalType *type = type_at(context, type_index);
    wm_raw *slot = &passing_slots(store)[SUBJECT_SLOT];
    const wm_func *func = (const wm_func *)slot->ref;
    if (func == NULL) {
        return trap(TRAP_NULL_FUNCTION);
    }
    slot->ref = 0;
    slot->ref = (uintptr_t)allocate(store, &type->context, type, 0);
    if (slot->ref == 0) {
        return exhaustion(store);
    }
    root_passing_slots(store, type, 0);
    InstanceContext *instance = func->context.instance != NULL ? func->context.instance : context;
    Continuation *continuation = continuation_new(store, func, instance);
    root_passing_slots(store, NULL, 0);
    subject(store)->continuation = continuation;
    return continuation != NULL ? trap(TRAP_NONE) : exhaustion(store);
}

HostResult helper_cont_bind(InstanceContext *context, uint64_t from, uint64_t to, SPARE_3) {
    wm_store *store = store_of_context(context);
    const CanonicalType *function = canonical_continuation_function(type_at(context, from));
    uint32_t count = function->parameter_count -
                     canonical_continuation_function(type_at(context, to))->parameter_count;
    if (check_subject(store) != TRAP_NONE) {
        return trap(check_subject(store));
    }
    ContinuationObject *object = allocate(store, &type_at(context, to)->context, function, count);
    if (object == NULL) {
        return exhaustion(store);
    }
    Continuation *continuation = consume_subject(store);
    wm_raw *slots = passing_slots(store);
    for (uint32_t index = 0; index < count; index++) {
        *continuation_bound_value(continuation, continuation->bound_count++) = (BoundValue){
            slots[FIRST_VALUE_SLOT + index], value_is_traced(function->parameters[index].type)};
    }
    give_owner(store, continuation, object);
    slots[SUBJECT_SLOT].ref = (uintptr_t)object;
    return trap(TRAP_NONE);
}

// ---- Changing the chain -------------------------------------------------------------------------

ALWAYS_INLINE HostResult go_to(const InstanceContext *from, const InstanceContext *to,
                               SwitchPoint *point, Stop stop) {
    if (UNLIKELY(to != from && to->pinned_base != from->pinned_base)) {
        thread_set_memory_base(to->pinned_base);
    }
    return (HostResult){(uintptr_t)point, stop};
}

// Makes the stacks of a suspended continuation those of the call. Gives how the stub goes on, or
// a trap if the chain is too long.
ALWAYS_INLINE Stop attach(Call *call, Continuation *continuation, Continuation *parent,
                          StubFrame *fiber_frame) {
    Continuation *innermost = continuation->innermost;
    uint32_t depth = parent != NULL ? parent->depth : 0;
    Stop stop = innermost->has_begun ? STOP_SWITCH : STOP_SWITCH_AND_STEP;
    uint32_t inner_count = 0;
    for (const Continuation *stack = innermost; stack != continuation; stack = stack->parent) {
        inner_count++;
    }
    if (UNLIKELY(depth + inner_count >= DEPTH_ALWAYS_ALLOWED &&
                 depth + inner_count >= fiber_stack_size(call->store) / BYTES_PER_LEVEL)) {
        return TRAP_STACK_OVERFLOW;
    }
    call_enter_stack(call, innermost);
    for (Continuation *stack = innermost; inner_count > 0; stack = stack->parent) {
        stack->depth = depth + 1 + inner_count--;
        stack->fiber_frame = fiber_frame;
    }
    continuation->depth = depth + 1;
    continuation->fiber_frame = fiber_frame;
    continuation->innermost = NULL;
    continuation->parent = parent;
    return stop;
}

// Puts them before the `count` values that have been sent.
static void pass_bound_values(const wm_store *store, Continuation *continuation, uint32_t count) {
    wm_raw *values = passing_slots(store) + FIRST_VALUE_SLOT;
    memmove(values + continuation->bound_count, values, count * sizeof *values);
    for (uint32_t index = 0; index < continuation->bound_count; index++) {
        values[index] = continuation_bound_value(continuation, index)->value;
    }
    continuation->bound_count = 0;
}

// The subject has been checked. `exception` is null, or is to be thrown where it goes on.
static HostResult resume(InstanceContext *context, uint64_t type, uint64_t clauses,
                         ObjectHeader *exception) {
    wm_store *store = store_of_context(context);
    Call *call = store->call;
    wm_raw *slots = passing_slots(store);
    ContinuationObject *object = subject(store);
    Continuation *continuation = object->continuation;
    const InstanceContext *to = continuation->other_instance;
    const uint8_t *bytes = instance_of_context(context)->module->decoded->bytes.data;
    if (UNLIKELY(continuation->bound_count > 0)) {
        pass_bound_values(store, continuation,
                          canonical_continuation_function(type_at(context, type))->parameter_count);
    }
    Stop stop = attach(call, continuation, call->continuation, call_fiber_frame(call));
    object->continuation = NULL;
    if (UNLIKELY(stop == TRAP_STACK_OVERFLOW)) {
        return trap(TRAP_STACK_OVERFLOW);
    }
    continuation->other_instance = context;
    continuation->clauses = bytes + clauses;
    slots[SUBJECT_SLOT].ref = (uintptr_t)exception;
    return go_to(context, to, &continuation->other_side,
                 exception != NULL ? STOP_SWITCH_AND_STEP : stop);
}

HostResult helper_resume(InstanceContext *context, uint64_t type, UNUSED(second), uint64_t clauses,
                         SPARE_2) {
    TrapCode fault = check_subject(store_of_context(context));
    return UNLIKELY(fault != TRAP_NONE) ? trap(fault) : resume(context, type, clauses, NULL);
}

HostResult helper_resume_throw_ref(InstanceContext *context, uint64_t type, UNUSED(second),
                                   uint64_t clauses, SPARE_2) {
    const wm_store *store = store_of_context(context);
    ObjectHeader *exception = (ObjectHeader *)passing_slots(store)[FIRST_VALUE_SLOT].ref;
    if (check_subject(store) != TRAP_NONE) {
        return trap(check_subject(store));
    }
    return exception == NULL ? trap(TRAP_NULL_EXCEPTION)
                             : resume(context, type, clauses, exception);
}

HostResult helper_resume_throw(InstanceContext *context, uint64_t type, uint64_t tag_index,
                               uint64_t clauses, SPARE_2) {
    wm_store *store = store_of_context(context);
    const wm_tag *tag = instance_of_context(context)->tags[tag_index];
    const CanonicalType *payload = tag->type.signature;
    root_passing_slots(store, payload, payload->parameter_count);
    ObjectHeader *exception = exception_allocate(tag);
    root_passing_slots(store, NULL, 0);
    if (exception == NULL) {
        return exhaustion(store);
    }
    wm_raw *values = passing_slots(store) + FIRST_VALUE_SLOT;
    for (uint32_t index = 0; index < payload->parameter_count; index++) {
        const Field *field = &payload->fields[index];
        memcpy((uint8_t *)exception + field->offset, &values[index], field->size);
    }
    values[0].ref = (uintptr_t)exception;
    return helper_resume_throw_ref(context, type, 0, clauses, 0, 0);
}

// The values of a function move between their passing slots and their places in the Transfer. None
// lies later there, so arguments move from the first on, and results from the last.
HostResult switching_step(Call *call) {
    Transfer *transfer = &call->fiber->transfer;
    Continuation *continuation = call->continuation;
    if (transfer->overflow[SUBJECT_SLOT].ref != 0) {
        return (HostResult){transfer->overflow[SUBJECT_SLOT].ref, STOP_THROW};
    }
    const CanonicalType *type = function_type(continuation->func);
    for (uint32_t index = 0; index < type->parameter_count; index++) {
        copy_value((uint8_t *)transfer + type->parameters[index].offset,
                   &transfer->overflow[FIRST_VALUE_SLOT + index], type->parameters[index].size);
    }
    continuation->has_begun = true;
    call->exit_frame->instance->callee = &continuation->func->context.entry;
    return (HostResult){(uintptr_t)continuation->func->context.entry.code, 0};
}

HostResult switching_finish(Call *call) {
    Transfer *transfer = &call->fiber->transfer;
    Continuation *continuation = call->continuation;
    const CanonicalType *type = function_type(continuation->func);
    for (uint32_t index = type->result_count; index-- > 0;) {
        copy_value(&transfer->overflow[FIRST_VALUE_SLOT + index],
                   (uint8_t *)transfer + type->results[index].offset, type->results[index].size);
    }
    transfer->overflow[SUBJECT_SLOT].u32 = RESUME_RETURNED;
    continuations_leave(call, continuation->parent);
    return go_to(call->exit_frame->instance, continuation->other_instance,
                 &continuation->other_side, STOP_SWITCH);
}

// ---- Finding a clause ---------------------------------------------------------------------------

// The bytes have been validated.
ALWAYS_INLINE uint32_t read_number(const uint8_t **next) {
    uint32_t number = *(*next)++;
    if (UNLIKELY(number & LEB_CONTINUES)) {
        number -= LEB_CONTINUES;
        for (unsigned shift = LEB_DIGIT_BITS; (*next)[-1] & LEB_CONTINUES;
             shift += LEB_DIGIT_BITS) {
            number |= (uint32_t)(*(*next)++ & (LEB_CONTINUES - 1)) << shift;
        }
    }
    return number;
}

// Gives the number of the first clause of that kind for the tag, or RESUME_RETURNED for none.
ALWAYS_INLINE uint32_t find_clause(const Continuation *stack, const wm_tag *tag, uint8_t kind,
                                   size_t *work) {
    wm_tag *const *tags = instance_of_context(stack->other_instance)->tags;
    const uint8_t *next = stack->clauses;
    uint32_t count = read_number(&next);
    *work += (1 + (size_t)count) * SLOT_BYTES;
    for (uint32_t index = 0; index < count; index++) {
        uint8_t its_kind = *next++;
        if (tags[read_number(&next)] == tag && its_kind == kind) {
            return FIRST_CLAUSE + index;
        }
        if (its_kind == ON_SUSPEND) {
            read_number(&next);
        }
    }
    return RESUME_RETURNED;
}

typedef struct Handler {
    Continuation *stack; // whose resume has the clause; null for a trap
    uint32_t clause;
    TrapCode trap;
} Handler;

// The search costs fuel as a bulk operation on the clauses would.
__attribute__((noinline)) static Handler search_for_handler(const InstanceContext *context,
                                                            const wm_tag *tag, uint8_t kind) {
    size_t work = 0;
    for (Continuation *stack = store_of_context(context)->call->continuation;
         stack != NULL && stack->seal_count == 0; stack = stack->parent) {
        size_t paid = work;
        uint32_t clause = find_clause(stack, tag, kind, &work);
        if (UNLIKELY(work > FREE_BYTES)) {
            Meter meter = instance_meter(instance_of_context(context));
            meter.bytes = paid;
            if (!meter_count(&meter, work - paid)) {
                return (Handler){.trap = meter.trap};
            }
        }
        if (clause != RESUME_RETURNED) {
            return (Handler){stack, clause, TRAP_NONE};
        }
    }
    return (Handler){.trap = TRAP_UNHANDLED_TAG};
}

// Mostly it is the first clause of the innermost resume, and each of its numbers takes one byte.
ALWAYS_INLINE Handler find_handler(const InstanceContext *context, uint64_t tag, uint8_t kind) {
    Continuation *stack = store_of_context(context)->call->continuation;
    if (LIKELY(stack != NULL && stack->other_instance == context && stack->seal_count == 0)) {
        const uint8_t *count = stack->clauses;
        if (LIKELY(*count > 0 && *count < FREE_BYTES / SLOT_BYTES && count[1] == kind &&
                   count[2] == tag && tag < LEB_CONTINUES)) {
            return (Handler){stack, FIRST_CLAUSE, TRAP_NONE};
        }
    }
    return search_for_handler(context, instance_of_context(context)->tags[tag], kind);
}

// The new object is half made until the clause gives it a type, and nothing can collect before.
HostResult helper_suspend(InstanceContext *context, uint64_t tag, uint64_t count, SPARE_3) {
    wm_store *store = store_of_context(context);
    Call *call = store->call;
    Handler handler = find_handler(context, tag, ON_SUSPEND);
    if (UNLIKELY(handler.stack == NULL)) {
        return trap(handler.trap);
    }
    Continuation *continuation = handler.stack;
    Continuation *innermost = call->continuation;
    Continuation *parent = continuation->parent;
    const InstanceContext *to = continuation->other_instance;
    wm_raw *slots = passing_slots(store);
    slots[SUBJECT_SLOT].ref = 0;
    ContinuationObject *object =
        allocate(store, NULL, instance_of_context(context)->tags[tag]->type.signature, count);
    if (UNLIKELY(object == NULL)) {
        return exhaustion(store);
    }
    call_enter_stack(call, parent);
    give_owner(store, continuation, object);
    slots[SUBJECT_SLOT].u32 = handler.clause;
    slots[FIRST_VALUE_SLOT + count].ref = (uintptr_t)object;
    continuation->other_instance = context;
    continuation->innermost = innermost;
    continuation->parent = NULL;
    return go_to(context, to, &continuation->other_side, STOP_SWITCH);
}

// The target takes the place of what is suspended, under the same resume.
HostResult helper_switch(InstanceContext *context, uint64_t type, uint64_t tag, SPARE_3) {
    wm_store *store = store_of_context(context);
    Call *call = store->call;
    if (UNLIKELY(check_subject(store) != TRAP_NONE)) {
        return trap(check_subject(store));
    }
    Handler handler = find_handler(context, tag, ON_SWITCH);
    if (UNLIKELY(handler.stack == NULL)) {
        return trap(handler.trap);
    }
    const CanonicalType *function = canonical_continuation_function(type_at(context, type));
    uint32_t last = function->parameter_count - 1;
    ContinuationObject *object = allocate(
        store, &value_definition(function->parameters[last].type)->context, function, last);
    if (UNLIKELY(object == NULL)) {
        return exhaustion(store);
    }
    Continuation *own = handler.stack;
    Continuation *innermost = call->continuation;
    Continuation *target = consume_subject(store);
    passing_slots(store)[SUBJECT_SLOT].ref = 0;
    passing_slots(store)[FIRST_VALUE_SLOT + last].ref = (uintptr_t)object;
    if (UNLIKELY(target->bound_count > 0)) {
        pass_bound_values(store, target, last + 1);
    }
    Stop stop = attach(call, target, own->parent, own->fiber_frame);
    if (UNLIKELY(stop == TRAP_STACK_OVERFLOW)) {
        return trap(TRAP_STACK_OVERFLOW);
    }
    target->clauses = own->clauses;
    SWAP(target->other_side, own->other_side);
    const InstanceContext *to = target->other_instance;
    target->other_instance = own->other_instance;
    own->other_instance = context;
    own->innermost = innermost;
    own->parent = NULL;
    give_owner(store, own, object);
    return go_to(context, to, &own->other_side, stop);
}
