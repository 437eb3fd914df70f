// Lists the places outside the heap that hold references to objects in it.
//
// The context's `exception` is not one: a handler reads it before anything can collect.
#include "runtime/execute/roots.h"

#include "runtime/execute/call.h"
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

static void visit_frames(RootScan *scan, const Call *call) {
    FrameWalk walk = frame_walk(call, WALK_WHOLE_STACK);
    while (frame_walk_next(&walk)) {
        scan->work += FRAME_WORK;
        for (uint32_t index = 0; index < walk.call.root_count; index++) {
            visit_slots(scan, (uint64_t *)(walk.stack_pointer + call_site_root(&walk.call, index)),
                        1);
        }
    }
}

// The fiber of one that runs is among the store's.
static void visit_task(RootScan *scan, wm_task *task) {
    if (task_has_frames(task)) {
        visit_frames(scan, task_fiber(task)->call);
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
        if (fiber_waits_for_host(fiber)) {
            visit_frames(&scan, fiber->call);
        }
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

// Only a guest is stopped. What the host asks of an interrupted store is still done.
static bool is_interrupted(Heap *heap) {
    const wm_store *store = CONTAINER_OF(heap, wm_store, heap);
    return store->interruptions != 0 && store->call != NULL &&
           current_thread()->running == store->call;
}

const Mutator store_mutator = {visit_roots, call_finalizer, is_interrupted};
