// Writes a module whose instances start in the state that one instance is in.
#pragma once

#include "runtime/instance/instance.h"

// The result comes from malloc. It lacks the start function, the export `_initialize`, and the
// export `initializer` if that is not null. No guest may be running in the store.
wm_error *snapshot_write(const wm_instance *instance, const char *initializer, Bytes *module);

// Refuses a module that imports state, which no snapshot of it could hold.
wm_error *snapshot_check_imports(const Module *module);
