// The part of a checkpoint that covers a store's instances and all that they use.
#pragma once

#include "runtime/instance/store.h"

// The store has none yet, and no guest of it runs. It collects. If it fails there is still none.
wm_error *checkpoint_new(wm_store *store);
// Refuses a store whose state others can change.
wm_error *checkpoint_check_store(const wm_store *store, bool is_restoring);
// Frees all that the store has come to own since.
void checkpoint_restore(wm_store *store);
void checkpoint_free(wm_store *store);
