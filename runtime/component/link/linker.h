// The host's definitions, and a component whose imports have been found among them.
#pragma once

#include "runtime/component/execute/state.h"

// What one call of wm_component_linker_define has added.
typedef struct Offer {
    struct Offer *earlier;
    const wm_member *members;
    size_t count;
    void *data;
    char interface[]; // empty for what is imported by itself
} Offer;

struct wm_component_linker {
    wm_engine *engine;
    Offer *latest;
    bool traps_unknown_imports;
};

typedef struct FoundMember {
    const wm_member *member; // null if there is none
    const Offer *offer;
} FoundMember;

FoundMember linker_find(const wm_component_linker *linker, Name interface, Name name);

typedef struct LinkedImport {
    wm_component_callback callback;
    void *data;
    const wm_resource_type *resource;
} LinkedImport;

struct wm_linked_component {
    wm_component *component;
    LinkedImport imports[]; // for each of the plan
};

// Free it with linked_component_free.
wm_error *link_component(const wm_component_linker *linker, wm_component *component,
                         wm_linked_component **linked);
void linked_component_free(wm_linked_component *linked);

// ---- Types (matcher.c) --------------------------------------------------------------------------

// Null if the import has the type that the member's text gives. Otherwise the place in a text of
// the host where they part. The resources of earlier imports are linked.
const char *match_function(const wm_component_linker *linker, const wm_linked_component *linked,
                           FoundMember found, const ComponentType *type);
// Follows `use`. Null if the member is no resource.
const wm_resource_type *member_resource(const wm_component_linker *linker, FoundMember found);

// ---- Instances (instantiate.c) ------------------------------------------------------------------

// Null if the store has failed by it.
wm_component_instance *instantiate_component(ComponentState *state,
                                             const wm_linked_component *linked);
