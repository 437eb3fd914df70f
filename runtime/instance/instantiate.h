// Makes an instance of a module.
#pragma once

#include "runtime/instance/instance.h"

// Does all of wm_instance_new but call the start function.
wm_error *instantiate(wm_store *store, wm_module *module, wm_extern *const *imports,
                      size_t import_count, wm_instance **instance);
// An instance on the state of another engine, which stays as it is. `module` is an `attached` one.
wm_error *instantiate_attached(wm_store *store, wm_module *module, const wm_attachment *state,
                               wm_instance **instance);

// For the adapter of a call between components, which has no memory, before anything imports it.
// From now on an exception that reaches one of its frames is uncaught, and a suspension unhandled.
// It must make no tail call of a function that can throw or suspend. `callee_is_unpinned` is that
// flag of the function which it imports first, and the sandbox rests on it.
void instance_make_adapter(wm_instance *instance, bool callee_is_unpinned)
    SHARED_AS(instance_make_adapter);
