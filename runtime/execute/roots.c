// Lists the places outside the heap that hold references to objects in it.
//
// The context's `exception` is not one: a handler reads it before anything can collect.
#include "runtime/execute/roots.h"

#include "runtime/execute/call.h"
#include "runtime/execute/continuation.h"
#include "runtime/execute/frames.h"
#include "runtime/execute/task.h"
#include "runtime/instance/constant.h"
#include "runtime/instance/handles.h"

enum {
    // Finding a frame's slots takes two searches, which cost about as much as this many slots.
    FRAME_WORK = 16
};

typedef struct RootScan {
    RootVisitor *visit;
    void *context;
    size_t work;
} RootScan;

static void visit_slots(RootScan *scan, uint64_t *slots, size_t count) {
    scan->work += 1 + count;
    scan->visit(scan->context, slots, count);
}

static void visit_frames(RootScan *scan, FrameWalk walk) {
    while (frame_walk_next(&walk)) {
        scan->work += FRAME_WORK;
        for (uint32_t index = 0; index < walk.call.root_count; index++) {
            visit_slots(scan, (uint64_t *)(walk.stack_pointer + call_site_root(&walk.call, index)),
                        1);
        }
    }
}

static void mark_stacks(const Heap *heap, Continuation *innermost) {
    for (Continuation *stack = innermost; stack != NULL; stack = stack->parent) {
        stack->marking = heap->marking_count;
    }
}

static void visit_fiber(RootScan *scan, const Fiber *fiber) {
    for (const Call *call = fiber->call; call != NULL; call = call->outer) {
        mark_stacks(&call->store->heap, call->continuation);
    }
    if (fiber_waits_for_host(fiber)) {
        visit_frames(scan, frame_walk(fiber->call, WALK_WHOLE_STACK));
    }
}

static void visit_passing_slots(RootScan *scan, const wm_store *store) {
    const Continuations *continuations = &store->continuations;
    wm_raw *slots = passing_slots(store);
    visit_slots(scan, &slots[SUBJECT_SLOT].ref, 1);
    for (uint32_t index = 0; index < continuations->passed_count; index++) {
        bool is_traced = value_is_traced(continuations->passed_type->parameters[index].type);
        visit_slots(scan, &slots[FIRST_VALUE_SLOT + index].ref, is_traced ? 1 : 0);
    }
}

// The fiber of one that runs is among the store's.
static void visit_task(RootScan *scan, wm_task *task) {
    if (task_has_frames(task)) {
        visit_fiber(scan, task_fiber(task));
    }
    for (uint32_t index = 0; index < task->value_count; index++) {
        const CallValue *value = &task->values[index];
        visit_slots(scan, task_value(task, value), value_is_traced(value->type) ? 1 : 0);
    }
    visit_slots(scan, &task->exception, 1);
}

static void visit_segments(RootScan *scan, const wm_instance *instance) {
    for (uint32_t index = 0; index < instance->module->decoded->element_count; index++) {
        const Elements *segment = &instance->elements[index];
        bool is_traced = segment->count > 0 && instance_elements_are_traced(instance, index);
        visit_slots(scan, segment->references, is_traced ? segment->count : 0);
    }
}

static void visit_for_engine(void *scan, uint64_t *slots, size_t count) {
    visit_slots(scan, slots, count);
}

static void visit_engine(RootScan *scan, const Attachment *attachment) {
    if (attachment != NULL && attachment->visit_roots != NULL) {
        attachment->visit_roots(attachment->data, visit_for_engine, scan);
    }
}

static size_t visit_roots(Heap *heap, RootVisitor *visit, void *context) {
    wm_store *store = CONTAINER_OF(heap, wm_store, heap);
    RootScan scan = {visit, context, store->instance_count};
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        visit_fiber(&scan, fiber);
    }
    if (store->continuations.passed_type != NULL) {
        visit_passing_slots(&scan, store);
    }
    for (wm_task *task = store->tasks; task != NULL; task = task->next) {
        visit_task(&scan, task);
    }
    for (uint32_t index = 0; index < store->instance_count; index++) {
        visit_segments(&scan, store->instances[index]);
        visit_engine(&scan, store->instances[index]->attachment);
    }
    for (wm_table *table = store->traced_tables; table != NULL; table = table->next_traced) {
        visit_slots(&scan, table->context->elements, table->context->length);
    }
    for (wm_global *global = store->traced_globals; global != NULL; global = global->next_traced) {
        visit_slots(&scan, global->value, 1);
    }
    for (wm_ref *ref = store->handles; ref != NULL; ref = ref->next) {
        visit_slots(&scan, &ref->bits, ref->is_function ? 0 : 1);
    }
    for (uint32_t index = 0; index < store->operand_count; index++) {
        Operand *operand = &store->operands[index];
        visit_slots(&scan, &operand->value.ref, operand->is_traced ? 1 : 0);
    }
    if (heap->kept_count > 0) {
        visit_slots(&scan, heap->kept_objects, heap->kept_count);
    }
    uint64_t uncaught = (uintptr_t)store->uncaught;
    visit_slots(&scan, &uncaught, 1);
    store->uncaught = (ObjectHeader *)uncaught;
    return scan.work;
}

static void visit_suspended(RootScan *scan, const Continuation *continuation) {
    visit_frames(scan, frame_walk_suspended(continuation));
    for (uint32_t index = 0; index < continuation->bound_count; index++) {
        BoundValue *bound = continuation_bound_value(continuation, index);
        visit_slots(scan, &bound->value.ref, bound->is_traced ? 1 : 0);
    }
}

static size_t visit_stack(Heap *heap, Continuation *continuation, RootVisitor *visit,
                          void *context) {
    RootScan scan = {visit, context, 0};
    mark_stacks(heap, continuation->innermost);
    visit_suspended(&scan, continuation);
    return scan.work;
}

// Any other stack is seen from one of these, or from a fiber.
static void visit_list(RootScan *scan, const Continuation *first) {
    for (const Continuation *stack = first; stack != NULL; stack = stack->next) {
        if (continuation_is_suspended(stack)) {
            visit_suspended(scan, stack);
        }
    }
}

static void visit_stacks(Heap *heap, bool only_young, RootVisitor *visit, void *context) {
    wm_store *store = CONTAINER_OF(heap, wm_store, heap);
    RootScan scan = {visit, context, 0};
    visit_list(&scan, store->continuations.young);
    if (only_young) {
        continuations_age(store);
    } else {
        visit_list(&scan, store->continuations.old);
    }
}

static void sweep_stacks(Heap *heap) {
    continuations_sweep(CONTAINER_OF(heap, wm_store, heap));
}

// Only a guest is stopped. What the host asks of an interrupted store is still done.
static bool is_interrupted(Heap *heap) {
    const wm_store *store = CONTAINER_OF(heap, wm_store, heap);
    return store->interruptions != 0 && store->call != NULL &&
           current_thread()->running == store->call;
}

const Mutator store_mutator = {visit_roots, call_finalizer, is_interrupted,
                               visit_stack, visit_stacks,   sweep_stacks};
