// A checkpoint can be made only while nothing is under way. So it needs to save only handles of the
// guests' own resources, and returning to it is to drop all else.
#include "runtime/component/execute/lifetime.h"

#include <stdlib.h>

#include "runtime/component/execute/calls.h"
#include "runtime/component/execute/channels.h"
#include "runtime/component/execute/watches.h"
#include "runtime/component/plan/same_build.h"
#include "runtime/instance/instance.h"

#define FOR_EACH_PART(state, part)                                                             \
    for (Link *link = (state)->instances.next; link != &(state)->instances; link = link->next) \
        for (Part *part = CONTAINER_OF(link, wm_component_instance, link)->parts,              \
                  *end = part + CONTAINER_OF(link, wm_component_instance, link)->part_count;   \
             part < end; part++)

static void clear_queues(Part *part) {
    part->exclusive = NULL;
    part->entrant_count = 0;

    list_init(&part->ready);
    for (Gate gate = 0; gate < GATE_COUNT; gate++) {
        list_init(&part->gates[gate]);
    }
}

static void begin_activity(ComponentState *state) {
    Activity *now = &state->now;
    *now = (Activity){0};
    Link *lists[] = {&now->ready,     &now->jobs,        &now->host_jobs,
                     &now->farewells, &now->tasks,       &now->calls,
                     &now->channels,  &now->allocations, &now->watches.descriptors};
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        list_init(lists[index]);
    }
    state->entry = ENTRY_UNRECORDED;
}

// ---- Ending -------------------------------------------------------------------------------------

static void discard_fibers(ComponentState *state) {
    Activity *now = &state->now;
    for (Link *link = now->tasks.next; link != &now->tasks; link = link->next) {
        const Link *threads = &CONTAINER_OF(link, ComponentTask, link)->threads;
        for (Link *sibling = threads->next; sibling != threads; sibling = sibling->next) {
            ComponentThread *thread = CONTAINER_OF(sibling, ComponentThread, sibling);
            if (thread->own_fiber != NULL) {
                fiber_discard(state, thread->own_fiber);
            }
        }
    }
    list_init(&now->tasks);
    while (now->spare_fiber_count > 0) {
        fiber_discard(state, now->spare_fibers[--now->spare_fiber_count]);
    }
    now->paused = NULL;
}

static void destroy_resources(ComponentState *state, HandleTable *table) {
    while (table->count > 0) {
        Handle handle = table->items[--table->count];
        if (handle.kind == HANDLE_OWNED && handle.type->destroy != NULL) {
            handle.type->destroy(state->store, handle.object);
        }
    }
    table->first_free = 0;
}

// A callback may free any channel. Those that outlive theirs are told again when the store stops.
static void abandon_channels(ComponentState *state) {
    Link *list = &state->now.channels;
    Link marker;
    link_after(list->previous, &marker);
    while (list->next != &marker) {
        Channel *channel = CONTAINER_OF(list->next, Channel, link);
        list_remove(&channel->link);
        list_append(list, &channel->link);
        channel_abandon(channel);
    }
    list_remove(&marker);
}

// The records of threads and calls stay until the store stops, since the host may still name some.
static void abandon(ComponentState *state) {
    Activity *now = &state->now;
    now->depth++;
    discard_fibers(state);
    while (!list_is_empty(&now->calls)) {
        call_abandon(LIST_FIRST(&now->calls, wm_call, link));
    }
    abandon_channels(state);
    FOR_EACH_PART(state, part) {
        destroy_resources(state, &part->handles);
    }
    abandon_channels(state);
    while (!list_is_empty(&now->farewells)) {
        Job *job = LIST_FIRST(&now->farewells, Job, link);
        list_remove(&job->link);
        job->run(job);
    }
    now->depth--;
}

wm_error *state_wind_up(ComponentState *state) {
    wm_error *error = state_take_failure(state);
    if (state->now.depth == 0) {
        abandon(state);
    }
    return error;
}

// A round can end between a switch and the turn of its thread. The host's call may make switches of
// its own, or run that thread to its end, so the thread joins those that are ready.
wm_error *state_enter_unsettled(ComponentState *state) {
    Activity *now = &state->now;
    if (now->has_failed) {
        return state_wind_up(state);
    }
    if (now->paused != NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "a component's time slice has ended in the middle "
                                              "of a call: run the store first");
    }
    thread_resume_later(now->next);
    now->next = NULL;
    now->depth++;
    return NULL;
}

static void end_activity(ComponentState *state) {
    state_free_allocations(state);
    wm_error_free(state->now.failure);
    FOR_EACH_PART(state, part) {
        handle_table_free(state->store, &part->threads);
        clear_queues(part);
    }
    begin_activity(state);
}

static void stop(wm_store *store) {
    ComponentState *state = state_of(store);
    state->now.has_failed = true;
    abandon(state);
    end_activity(state);
    state->now.has_failed = true;
}

// ---- Checkpoints --------------------------------------------------------------------------------

static bool has_only_guest_resources(const HandleTable *table) {
    for (uint32_t number = 0; number < table->count; number++) {
        const Handle *handle = &table->items[number];
        if (handle->kind != HANDLE_FREE &&
            (handle->kind != HANDLE_OWNED || !is_guest_resource(handle->type))) {
            return false;
        }
    }
    return true;
}

static const char *obstacle_to_saving(ComponentState *state) {
    const Activity *now = &state->now;
    if (now->has_failed) {
        return "a component of the store has failed";
    }
    if (!list_is_empty(&now->tasks) || !list_is_empty(&now->calls) ||
        !list_is_empty(&now->channels) || !list_is_empty(&now->farewells) || watches_exist(state)) {
        return "a call, a stream or a future of a component is under way";
    }
    FOR_EACH_PART(state, part) {
        if (!has_only_guest_resources(&part->handles)) {
            return "a component holds a handle to something other than a guest's resource";
        }
    }
    return NULL;
}

// It keeps what the copy holds. The capacity of a copy is that of the table when it was saved.
static bool make_room_for(HandleTable *copy, const HandleTable *table) {
    if (copy->capacity >= table->capacity) {
        return true;
    }
    Handle *items = realloc(copy->items, table->capacity * sizeof *items);
    if (items != NULL) {
        copy->items = items;
    }
    return items != NULL;
}

// A table is never smaller than it was at the checkpoint, so there is room both ways.
static void copy_table(HandleTable *copy, const HandleTable *table) {
    if (table->count > 0) {
        memcpy(copy->items, table->items, table->count * sizeof *table->items);
    }
    copy->count = table->count;
    copy->first_free = table->first_free;
}

static void save_table(HandleTable *copy, const HandleTable *table) {
    copy_table(copy, table);
    copy->capacity = table->capacity;
}

static void restore_table(wm_store *store, HandleTable *table, const HandleTable *copy) {
    handle_table_shrink(store, table, copy->capacity);
    copy_table(table, copy);
}

static wm_error *save(wm_store *store) {
    ComponentState *state = state_of(store);
    const char *obstacle = obstacle_to_saving(state);
    if (obstacle != NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "%s", obstacle);
    }
    bool has_room = make_room_for(&state->saved_host_handles, &state->host_handles);
    FOR_EACH_PART(state, part) {
        has_room = has_room && make_room_for(&part->saved_handles, &part->handles);
    }
    if (!has_room) {
        return failure_out_of_memory();
    }
    save_table(&state->saved_host_handles, &state->host_handles);
    FOR_EACH_PART(state, part) {
        save_table(&part->saved_handles, &part->handles);
        part->saved_backpressure = part->backpressure;
    }
    discard_fibers(state);
    end_activity(state);
    return NULL;
}

static void restore(wm_store *store) {
    ComponentState *state = state_of(store);
    restore_table(store, &state->host_handles, &state->saved_host_handles);
    FOR_EACH_PART(state, part) {
        restore_table(store, &part->handles, &part->saved_handles);
        part->backpressure = part->saved_backpressure;
    }
    state->now.has_failed = false;
}

// ---- Beginning ----------------------------------------------------------------------------------

static void finalize_state(void *data) {
    ComponentState *state = data;
    state_free_allocations(state);
    wm_error_free(state->now.failure);
    handle_table_free(state->store, &state->host_handles);
    free(state->saved_host_handles.items);
    state->store->extension = NULL;
}

wm_error *state_for_store(wm_store *store, ComponentState **state) {
    wm_error *error = check_core();
    if (error != NULL) {
        return error;
    }
    if (store->extension == NULL) {
        ComponentState *made = store_allocate(store, sizeof *made, finalize_state);
        if (made == NULL) {
            return failure_out_of_memory();
        }
        made->extension = (StoreExtension){stop, save, restore, &made->now.depth};
        made->store = store;
        made->time_slice = WM_UNLIMITED;
        list_init(&made->instances);
        begin_activity(made);
        store->extension = &made->extension;
    }
    *state = state_of(store);
    return NULL;
}

static void finalize_instance(void *data) {
    wm_component_instance *instance = data;
    wm_store *store = instance->state->store;
    for (Part *part = instance->parts; part < instance->parts + instance->part_count; part++) {
        handle_table_free(store, &part->handles);
        handle_table_free(store, &part->threads);
        free(part->saved_handles.items);
    }
    quota_give(&store->quota, instance->charge);
    list_remove(&instance->link);
    component_release(instance->component);
}

// Gives the next `size` bytes of one allocation, whose every part is made of pointers.
static void *carve(uint8_t **next, size_t size) {
    *next += size;
    return *next - size;
}

wm_component_instance *component_instance_new(ComponentState *state, wm_component *component) {
    const Plan *plan = &component->plan;
    size_t parts_size = plan->parts.count * sizeof(Part);
    size_t canons_size = plan->canons.count * sizeof(Binding);
    size_t imports_size = plan->imports.count * sizeof(Binding);
    size_t resources_size = plan->resources.count * sizeof(const wm_resource_type *);
    size_t cores_size = plan->core_instances.count * sizeof(wm_instance *);
    size_t size = sizeof(wm_component_instance) + parts_size + canons_size + imports_size +
                  resources_size + cores_size;
    size_t charge = size + (plan->canons.count * sizeof(HostFunction));
    for (uint32_t index = 0; index < plan->resources.count; index++) {
        charge += sizeof(GuestResource) + plan->resources.items[index].name.size;
    }
    if (!quota_take(&state->store->quota, charge)) {
        state_fail(state, failure_new(WM_ERROR_LIMIT,
                                      "an instance of the component needs %zu bytes of the host, "
                                      "which is past the memory limit",
                                      charge));
        return NULL;
    }
    wm_component_instance *instance = store_allocate(state->store, size, finalize_instance);
    if (instance == NULL) {
        quota_give(&state->store->quota, charge);
        state_fail(state, failure_out_of_memory());
        return NULL;
    }
    instance->charge = charge;
    uint8_t *next = (uint8_t *)(instance + 1);
    instance->state = state;
    instance->component = component_hold(component);
    instance->part_count = plan->parts.count;
    instance->parts = carve(&next, parts_size);
    instance->canons = carve(&next, canons_size);
    instance->imports = carve(&next, imports_size);
    instance->resources = (const wm_resource_type **)carve(&next, resources_size);
    instance->core_instances = (wm_instance **)carve(&next, cores_size);
    for (uint32_t index = 0; index < plan->parts.count; index++) {
        Part *part = &instance->parts[index];
        part->planned = &plan->parts.items[index];
        part->resources = instance->resources;
        clear_queues(part);
    }
    list_append(&state->instances, &instance->link);
    return instance;
}
