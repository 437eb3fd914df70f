// Makes an instance of a module.
#pragma once

#include "runtime/instance/instance.h"

// Does all of wm_instance_new but call the start function.
wm_error *instantiate(wm_store *store, wm_module *module, wm_extern *const *imports,
                      size_t import_count, wm_instance **instance);
