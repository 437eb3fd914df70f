// Marks the groups that can be reached, and frees the others.
//
// The collector does not trace functions or tags, so this walks the heap itself, and moves nothing.
// No side table says where a frame has a function, so any word of a waiting guest that points into
// a group keeps it. A dead object may still point to a freed group, but nothing follows that.
#include "runtime/execute/reclaim.h"

#include <stdlib.h>

#include "runtime/execute/call.h"
#include "runtime/execute/continuation.h"
#include "runtime/execute/frames.h"
#include "runtime/execute/task.h"
#include "runtime/instance/handles.h"
#include "wasm/support/hash_map.h"
#include "wasm/support/vector.h"

struct Reclaimer {
    wm_store *store;
    const ReclaimClient *client;
    Arena arena;
    VECTOR(Owned *) members; // of all groups, by rising address
    HashMap seen_objects;
    // Reached, but not yet looked into.
    VECTOR(Owned *) groups;
    VECTOR(const ObjectHeader *) objects;
    size_t work;
};

void group_new(wm_store *store, const Owned *newest, GroupKind kind) {
    Owned *head = newest != NULL ? newest->newer : store->owned;
    while (newest == NULL && head != NULL && head->older != NULL) {
        head = head->older;
    }
    if (head == NULL) {
        return;
    }
    head->kind = kind;
    for (Owned *member = head; member != NULL; member = member->newer) {
        member->head = head;
    }
    if (kind == GROUP_FUNCTION) {
        // Of all stubs, only this one shows the guest's registers.
        wm_func *func = (void *)head->contents;
        func->context.entry.code = stub_host_call;
    }
}

static int compare_addresses(const void *left, const void *right) {
    uintptr_t first = *(const uintptr_t *)left;
    uintptr_t second = *(const uintptr_t *)right;
    return (first > second) - (first < second);
}

static Owned *find_group(const Reclaimer *reclaimer, uintptr_t address) {
    uint32_t low = 0;
    uint32_t high = reclaimer->members.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Owned *member = reclaimer->members.items[middle];
        if (address < (uintptr_t)member) {
            high = middle;
        } else if (address < (uintptr_t)member->contents + member->size) {
            return member->head;
        } else {
            low = middle + 1;
        }
    }
    return NULL;
}

bool reclaimer_has_lost(const Reclaimer *reclaimer, const void *address) {
    const Owned *head = find_group(reclaimer, (uintptr_t)address);
    return head != NULL && !head->is_reached;
}

// ---- Marking ------------------------------------------------------------------------------------

void reclaimer_reach(Reclaimer *reclaimer, const void *address) {
    Owned *head = find_group(reclaimer, (uintptr_t)address);
    reclaimer->work++;
    if (head != NULL && !head->is_reached) {
        head->is_reached = true;
        VECTOR_PUSH(&reclaimer->arena, &reclaimer->groups, head);
    }
}

static void reach_reference(Reclaimer *reclaimer, uint64_t reference, bool is_traced) {
    if (!is_traced) {
        reclaimer_reach(reclaimer, (const void *)reference);
        return;
    }
    reclaimer->work++;
    if (reference != 0 && !reference_is_i31(reference) &&
        hash_map_set(&reclaimer->seen_objects, 0, KEY_OF(reference), 0) == NOT_IN_MAP) {
        VECTOR_PUSH(&reclaimer->arena, &reclaimer->objects, (const ObjectHeader *)reference);
    }
}

static void scan_object(Reclaimer *reclaimer, const ObjectHeader *object) {
    if (object->type->kind == TYPE_CONTEXT_HOST) {
        reclaimer_reach(reclaimer, reclaimer->client->find_target((const HostObject *)object));
    } else if (object->type->kind == TYPE_CONTEXT_FUNCTION) {
        reclaimer_reach(reclaimer, exception_tag(object));
    }
    for (uint32_t index = 0; index < object_length(object); index++) {
        wm_type type = object_field(object, index)->type;
        if (value_kind(type) == WM_REF) {
            reach_reference(reclaimer, object_read(object, index).ref, value_is_traced(type));
        } else if (object->type->kind == TYPE_CONTEXT_ARRAY) {
            break;
        }
    }
}

// A shared one holds only functions of the instance that it is part of.
static void scan_table(Reclaimer *reclaimer, const wm_table *table) {
    if (table != NULL && table->sharer != NULL) {
        return;
    }
    for (uint64_t index = 0; table != NULL && index < table->context->length; index++) {
        reach_reference(reclaimer, table_get(table, index), !table->holds_functions);
    }
}

static void scan_global(Reclaimer *reclaimer, const wm_global *global) {
    if (global != NULL && value_kind(global->type.value) == WM_REF) {
        reach_reference(reclaimer, *(const uint64_t *)global->value,
                        value_is_traced(global->type.value));
    }
}

static void scan_instance(Reclaimer *reclaimer, const wm_instance *instance) {
    const Module *module = instance->module->decoded;
    for (uint32_t index = 0; index < module->import_count; index++) {
        const Import *import = &module->imports[index];
        reclaimer_reach(reclaimer, instance_extern(instance, import->kind, import->index));
    }
    for (uint32_t index = module->imported[EXTERN_TABLE]; index < module->table_count; index++) {
        scan_table(reclaimer, instance->tables[index]);
    }
    for (uint32_t index = module->imported[EXTERN_GLOBAL]; index < module->global_count; index++) {
        scan_global(reclaimer, instance->globals[index]);
    }
    for (uint32_t index = 0; index < module->element_count; index++) {
        const Elements *segment = &instance->elements[index];
        for (uint32_t item = 0; item < segment->count; item++) {
            reach_reference(reclaimer, segment->references[item],
                            instance_elements_are_traced(instance, index));
        }
    }
    reclaimer->work += module->global_count + module->element_count;
}

static void scan_group(Reclaimer *reclaimer, const Owned *head) {
    const void *contents = head->contents;
    if (head->kind == GROUP_INSTANCE) {
        scan_instance(reclaimer, contents);
    } else if (head->kind == GROUP_TABLE) {
        scan_table(reclaimer, contents);
    } else if (head->kind == GROUP_GLOBAL) {
        scan_global(reclaimer, contents);
    }
}

static void scan_words(Reclaimer *reclaimer, const void *start, const void *end) {
    for (const void *const *word = start; word < (const void *const *)end; word++) {
        reclaimer_reach(reclaimer, *word);
    }
}

// The words include the registers of each switch, and each StubFrame with its instance.
static void scan_stacks(Reclaimer *reclaimer, const Continuation *stack, const StubFrame *frame) {
    for (; stack != NULL; frame = stack->other_side.exit_frame, stack = stack->parent) {
        scan_words(reclaimer, frame, stack + 1);
    }
}

static void scan_roots(Reclaimer *reclaimer, FrameWalk walk) {
    while (frame_walk_next(&walk)) {
        for (uint32_t index = 0; index < walk.call.root_count; index++) {
            const uint64_t *root =
                (const uint64_t *)(walk.stack_pointer + call_site_root(&walk.call, index));
            reach_reference(reclaimer, *root, true);
        }
    }
}

static void scan_fiber(Reclaimer *reclaimer, const Fiber *fiber) {
    scan_words(reclaimer, call_fiber_frame(fiber->call), fiber->first_call + 1);
    for (const Call *call = fiber->call; call != NULL; call = call->outer) {
        scan_stacks(reclaimer, call->continuation, call->exit_frame);
    }
    scan_roots(reclaimer, frame_walk(fiber->call, WALK_WHOLE_STACK));
}

// One that is dead is taken for alive until the collector has freed it.
static void scan_continuations(Reclaimer *reclaimer, const Continuation *first) {
    for (const Continuation *stack = first; stack != NULL; stack = stack->next) {
        if (continuation_is_suspended(stack)) {
            scan_stacks(reclaimer, stack->innermost, stack->other_side.exit_frame);
            scan_roots(reclaimer, frame_walk_suspended(stack));
            for (uint32_t index = 0; index < stack->bound_count; index++) {
                const BoundValue *bound = continuation_bound_value(stack, index);
                reach_reference(reclaimer, bound->value.ref, bound->is_traced);
            }
        }
    }
}

static void scan_task(Reclaimer *reclaimer, const wm_task *task) {
    reclaimer_reach(reclaimer, task->func);
    reclaimer_reach(reclaimer, task->retried);
    reach_reference(reclaimer, task->exception, !task_is_paused(task));
    for (uint32_t index = 0; index < task->value_count; index++) {
        const CallValue *value = &task->values[index];
        reach_reference(reclaimer, *(const uint64_t *)task_value(task, value),
                        value_is_traced(value->type));
    }
    if (task_has_frames(task)) {
        scan_fiber(reclaimer, task_fiber(task));
    }
}

static void reach_roots(Reclaimer *reclaimer) {
    const wm_store *store = reclaimer->store;
    reclaimer->client->reach_roots(reclaimer->client->data, reclaimer);
    for (const Fiber *fiber = store->fibers; fiber != NULL; fiber = fiber->next) {
        if (fiber_waits_for_host(fiber)) {
            scan_fiber(reclaimer, fiber);
        }
    }
    for (const wm_task *task = store->tasks; task != NULL; task = task->next) {
        scan_task(reclaimer, task);
    }
    scan_continuations(reclaimer, store->continuations.young);
    scan_continuations(reclaimer, store->continuations.old);
    for (const wm_ref *ref = store->handles; ref != NULL; ref = ref->next) {
        reach_reference(reclaimer, ref->bits, !ref->is_function);
    }
    reach_reference(reclaimer, (uintptr_t)store->uncaught, true);
    // An exception that is thrown again takes its backtrace from the trail.
    for (uint32_t index = 0; index < MIN(store->trail.count, MAX_BACKTRACE_FRAMES); index++) {
        reclaimer_reach(reclaimer, store->trail.frames[index].instance);
    }
}

// Objects may outlive the instance, dead or alive, and the collector reads their types.
static void keep_object_types(Reclaimer *reclaimer, const wm_module *module) {
    const Module *decoded = module->decoded;
    for (uint32_t index = 0; index < decoded->type_count + decoded->tag_count; index++) {
        bool is_tag = index >= decoded->type_count;
        const CanonicalType *type =
            module->types[is_tag ? decoded->tags[index - decoded->type_count].type : index];
        wm_error *error = is_tag || type->context.kind != TYPE_CONTEXT_FUNCTION
                              ? store_hold_type(reclaimer->store, type)
                              : NULL;
        if (error != NULL) {
            failure_free(error);
            error_raise(reclaimer->arena.error, ERROR_OUT_OF_MEMORY, "out of memory");
        }
    }
}

static void mark(void *context) {
    Reclaimer *reclaimer = context;
    wm_store *store = reclaimer->store;
    for (Owned *owned = store->owned; owned != NULL; owned = owned->older) {
        reclaimer->work++;
        owned->is_reached = false;
        if (owned->head != NULL) {
            VECTOR_PUSH(&reclaimer->arena, &reclaimer->members, owned);
        }
    }
    if (reclaimer->members.count > 0) {
        qsort(reclaimer->members.items, reclaimer->members.count, sizeof(Owned *),
              compare_addresses);
    }
    reach_roots(reclaimer);
    while (reclaimer->groups.count > 0 || reclaimer->objects.count > 0) {
        if (reclaimer->objects.count > 0) {
            scan_object(reclaimer, VECTOR_POP(&reclaimer->objects));
        } else {
            scan_group(reclaimer, VECTOR_POP(&reclaimer->groups));
        }
    }
    for (uint32_t index = 0; index < store->instance_count; index++) {
        if (reclaimer_has_lost(reclaimer, store->instances[index])) {
            keep_object_types(reclaimer, store->instances[index]->module);
        }
    }
}

// ---- Freeing ------------------------------------------------------------------------------------

#define UNLINK_LOST(reclaimer, first, next)                    \
    for (__typeof__(first) *link = &(first); *link != NULL;) { \
        if (reclaimer_has_lost(reclaimer, *link)) {            \
            *link = (*link)->next;                             \
        } else {                                               \
            link = &(*link)->next;                             \
        }                                                      \
    }

// Gives what is lost as a list of its own, from the newest to the oldest.
static Owned *unlink_lost(const Reclaimer *reclaimer) {
    wm_store *store = reclaimer->store;
    UNLINK_LOST(reclaimer, store->traced_tables, next_traced)
    UNLINK_LOST(reclaimer, store->traced_globals, next_traced)
    UNLINK_LOST(reclaimer, store->shared_memories, next_shared)
    uint32_t count = 0;
    for (uint32_t index = 0; index < store->instance_count; index++) {
        if (!reclaimer_has_lost(reclaimer, store->instances[index])) {
            store->instances[count++] = store->instances[index];
        }
    }
    store->instance_count = count;

    Owned *lost = NULL;
    Owned **end = &lost;
    for (Owned *owned = store->owned; owned != NULL; owned = owned->older) {
        if (owned->head != NULL && !owned->head->is_reached) {
            store_disown(store, owned);
            *end = owned;
            end = &owned->older;
        }
    }
    *end = NULL;
    return lost;
}

// The store is whole again before any finalizer of the host runs.
size_t store_reclaim(wm_store *store, const ReclaimClient *client) {
    Error error;
    error_init(&error);
    Reclaimer reclaimer = {.store = store, .client = client, .work = 1};
    arena_init(&reclaimer.arena, &error);
    reclaimer.seen_objects = hash_map_new(&reclaimer.arena);
    bool has_marked = error_catch(&error, mark, &reclaimer);
    Owned *lost = NULL;
    if (has_marked) {
        lost = unlink_lost(&reclaimer);
        client->forget(client->data, &reclaimer);
    }
    arena_free(&reclaimer.arena);
    while (lost != NULL) {
        Owned *owned = lost;
        lost = owned->older;
        if (owned->finalizer != NULL) {
            owned->finalizer(owned->contents);
        }
        owned_free(owned);
    }
    return has_marked ? reclaimer.work : 0;
}
