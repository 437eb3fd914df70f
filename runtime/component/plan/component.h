// A component as the host holds it: its plan, and the code of the modules that the plan names.
#pragma once

#include "runtime/component/plan/plan.h"
#include "runtime/instance/engine.h"
#include "runtime/instance/failure.h"
#include "wasmunch_component.h"

struct wm_component {
    atomic_size_t holders;
    wm_engine *engine;
    Bytes bytes;       // which lie in the next
    SharedPages *home; // its modules hold this too, and so are neither copied nor decoded again
    Error error;       // of the arena
    Arena arena;       // of all that follows
    const Component *decoded;
    ComponentType exports;
    Plan plan;
    wm_module **modules;       // for each of the plan
    wm_module_place *places;   // likewise
    wm_signature **signatures; // for each canon that defines a core function; else null
};

// Decodes and plans the bytes, and validates the modules that the plan does not name. Each place of
// `modules` is null. Also when it fails, it takes over the file that the bytes lie in, or without
// one the bytes, which are then from malloc.
wm_error *component_new(wm_engine *engine, Bytes bytes, SharedPages *file, Supervisor *supervisor,
                        wm_component **component);
// Validates the bodies of the plan's modules. With settings it compiles them, into `modules`.
wm_error *component_finish(wm_component *component, const CompileSettings *settings,
                           Supervisor *supervisor);
// Makes the offset in an error of one of its modules count from the start of the component.
wm_error *place_in_component(const wm_component *component, Bytes module, wm_error *error);

static inline const wm_component_type *public_type(const ComponentType *type) {
    return (const wm_component_type *)type;
}

// For a message: its name in quotes, and its interface.
typedef struct ImportName {
    char text[(2 * sizeof(PrintableName)) + sizeof "\"\" of \"\""];
} ImportName;

ImportName import_name(const PlannedImport *import);

// It lives until the last of its holders releases it.
wm_component *component_hold(wm_component *component);
void component_release(wm_component *component);
