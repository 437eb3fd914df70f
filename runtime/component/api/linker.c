// Defining imports, instantiating, and finding exports.
#include "runtime/component/link/linker.h"

#include <stdlib.h>

#include "runtime/component/execute/lifetime.h"
#include "runtime/component/link/names.h"
#include "runtime/component/plan/same_build.h"

wm_error *wm_component_linker_new(wm_engine *engine, wm_component_linker **linker) {
    wm_error *error = check_core();
    if (error != NULL) {
        return error;
    }
    wm_component_linker *result = calloc(1, sizeof *result);
    if (result == NULL) {
        return failure_out_of_memory();
    }
    result->engine = engine_hold(engine);
    *linker = result;
    return NULL;
}

void wm_component_linker_free(wm_component_linker *linker) {
    if (linker == NULL) {
        return;
    }
    while (linker->latest != NULL) {
        Offer *offer = linker->latest;
        linker->latest = offer->earlier;
        free(offer);
    }
    wm_engine_free(linker->engine);
    free(linker);
}

static bool is_well_formed(const wm_member *member) {
    return member->name != NULL && (member->type == NULL) != (member->resource == NULL) &&
           (member->callback == NULL || member->type != NULL);
}

wm_error *wm_component_linker_define(wm_component_linker *linker, const char *interface,
                                     const wm_member *members, size_t count, void *data) {
    for (size_t index = 0; index < count; index++) {
        if (!is_well_formed(&members[index])) {
            return failure_new(WM_ERROR_ARGUMENT,
                               "member %zu needs a name, and either a type or a resource", index);
        }
        if (members[index].resource != NULL && is_guest_resource(members[index].resource)) {
            return failure_new(WM_ERROR_ARGUMENT, "member %zu is a resource of a guest", index);
        }
    }
    interface = interface != NULL ? interface : "";
    size_t size = strlen(interface) + 1;
    Offer *offer = malloc(sizeof *offer + size);
    if (offer == NULL) {
        return failure_out_of_memory();
    }
    *offer = (Offer){linker->latest, members, count, data};
    memcpy(offer->interface, interface, size);
    linker->latest = offer;
    return NULL;
}

void wm_component_linker_set_trap_unknown_imports(wm_component_linker *linker, bool trap) {
    linker->traps_unknown_imports = trap;
}

wm_error *wm_component_linker_link(const wm_component_linker *linker, wm_component *component,
                                   wm_linked_component **linked) {
    return link_component(linker, component, linked);
}

void wm_linked_component_free(wm_linked_component *linked) {
    linked_component_free(linked);
}

wm_error *wm_linked_component_instantiate(const wm_linked_component *linked, wm_store *store,
                                          wm_component_instance **instance) {
    if (store->engine != linked->component->engine) {
        return failure_new(WM_ERROR_ARGUMENT, "the component belongs to another engine");
    }
    ComponentState *state = NULL;
    wm_error *error = state_for_store(store, &state);
    error = error != NULL ? error : state_enter(state);
    if (error != NULL) {
        return error;
    }
    wm_component_instance *result = instantiate_component(state, linked);
    error = state_leave(state);
    if (error == NULL) {
        *instance = result;
    }
    return error;
}

wm_error *wm_component_linker_instantiate(const wm_component_linker *linker, wm_store *store,
                                          wm_component *component,
                                          wm_component_instance **instance) {
    wm_linked_component *linked = NULL;
    wm_error *error = link_component(linker, component, &linked);
    error = error != NULL ? error : wm_linked_component_instantiate(linked, store, instance);
    linked_component_free(linked);
    return error;
}

static const Item *find_interface(const Bundle *exports, Name wanted) {
    const Item *exact = bundle_find(exports, wanted);
    bool has_version = interface_base(wanted).size < wanted.size;
    const NamedItem *newest = NULL;
    for (uint32_t index = 0; exact == NULL && index < exports->count; index++) {
        const NamedItem *named = &exports->items[index];
        bool suits = has_version ? interfaces_are_compatible(named->name, wanted)
                                 : name_compare(interface_base(named->name), wanted) == 0;
        if (suits && (newest == NULL || compare_versions(named->name, newest->name) > 0)) {
            newest = named;
        }
    }
    return newest != NULL ? &newest->item : exact;
}

wm_component_func *wm_component_instance_func(wm_component_instance *instance,
                                              const char *interface, const char *name) {
    const Bundle *bundle = instance->component->plan.exports;
    if (interface != NULL) {
        const Item *item = find_interface(bundle, name_from_string(interface));
        if (item == NULL || item->sort != SORT_INSTANCE) {
            return NULL;
        }
        bundle = item->instance;
    }
    const Item *item = bundle_find(bundle, name_from_string(name));
    return item == NULL || item->sort != SORT_FUNCTION ? NULL
                                                       : instance_callee(instance, item->function);
}
