// Lists the places outside the heap that hold references to objects in it.
//
// The context's `exception` is not one: a handler reads it before anything can collect.
#include "runtime/constant.h"
#include "runtime/execute/frames.h"
#include "runtime/gc/collector.h"
#include "runtime/gc/reference.h"

enum {
    // Finding a frame's slots takes two searches, which cost about as much as this many slots.
    FRAME_WORK = 16
};

typedef struct Tour {
    RootVisitor *visit;
    void *context;
    size_t work;
} Tour;

static void visit_slots(Tour *tour, uint64_t *slots, size_t count) {
    tour->work += 1 + count;
    tour->visit(tour->context, slots, count);
}

static void visit_frames(Tour *tour, const Call *call) {
    FrameWalk walk = frame_walk(call, WALK_WHOLE_STACK);
    while (frame_walk_next(&walk)) {
        tour->work += FRAME_WORK;
        for (uint32_t index = 0; index < walk.call.root_count; index++) {
            visit_slots(tour, (uint64_t *)(walk.stack_pointer + walk.call.roots[index]), 1);
        }
    }
}

static void visit_segments(Tour *tour, const wm_instance *instance) {
    for (uint32_t index = 0; index < instance->module->decoded->element_count; index++) {
        const Elements *segment = &instance->elements[index];
        visit_slots(tour, segment->references, segment->are_traced ? segment->count : 0);
    }
}

size_t visit_roots(wm_store *store, RootVisitor *visit, void *context) {
    Tour tour = {visit, context, store->instance_count};
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber_waits_for_host(fiber)) {
            visit_frames(&tour, fiber->call);
        }
    }
    for (uint32_t index = 0; index < store->instance_count; index++) {
        visit_segments(&tour, store->instances[index]);
    }
    for (wm_table *table = store->traced_tables; table != NULL; table = table->next_traced) {
        visit_slots(&tour, table->context->elements, table->context->length);
    }
    for (wm_global *global = store->traced_globals; global != NULL; global = global->next_traced) {
        visit_slots(&tour, global->value, 1);
    }
    for (wm_ref *ref = store->references; ref != NULL; ref = ref->next) {
        visit_slots(&tour, &ref->bits, ref->is_function ? 0 : 1);
    }
    for (uint32_t index = 0; index < store->operand_count; index++) {
        Operand *operand = &store->operands[index];
        visit_slots(&tour, &operand->value.ref, operand->is_traced ? 1 : 0);
    }
    uint64_t uncaught = (uintptr_t)store->uncaught;
    visit_slots(&tour, &uncaught, 1);
    store->uncaught = (ObjectHeader *)uncaught;
    return tour.work;
}
