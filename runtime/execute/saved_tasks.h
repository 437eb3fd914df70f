// The part of a checkpoint that covers a store's tasks and continuations. None of them runs.
#pragma once

#include "runtime/instance/store.h"

// False if memory is short.
bool tasks_save(wm_store *store);
// A task that is newer than the checkpoint has then failed.
void tasks_restore(wm_store *store);
void tasks_forget_saved(wm_store *store);
