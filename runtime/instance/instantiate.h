// Makes an instance of a module.
#pragma once

#include "runtime/instance/instance.h"

// Does all of wm_instance_new but call the start function.
wm_error *instantiate(wm_store *store, wm_module *module, wm_extern *const *imports,
                      size_t import_count, wm_instance **instance);
// An instance on the state of another engine, which stays as it is. `module` is an `attached` one.
wm_error *instantiate_attached(wm_store *store, wm_module *module, const wm_attachment *state,
                               wm_instance **instance);

// Makes the calls of an imported function cheaper; see stub_memoryless_call. The sandbox rests on
// the caller's word that it is such a one, and that it never returns to an instance which shares
// its memory: that return would take the base in gs to be right already.
void instance_note_memoryless(wm_instance *instance, uint32_t function)
    SHARED_AS(instance_note_memoryless);
