// Slices of fuel and of time: they pause a task where the store's own limits would make it trap.
//
// A guest may pause between any two instructions. A stub saves every register on its stack and
// calls slice_poll. No side table says which of them hold references, so nothing may collect or
// move until the task goes on: it holds its store.
//
// Only a task's own call can pause. If a slice ends while one of its host functions has called the
// store again, the task owes the pause, and takes it when that function returns.
#pragma once

#include "runtime/execute/fiber.h"
#include "runtime/instance/meter.h"

// False if the timekeeping thread cannot be started.
bool slice_begin(wm_task *task);
// It does nothing unless the store's slice is this task's.
void slice_end(wm_task *task);
// For a call whose host function has returned.
void slice_claim_pause(const Call *call);

// Sets all of the store's fuel, and makes no slice longer.
void slice_set_fuel(wm_store *store, int64_t fuel);

// For a guest that may have to trap or to pause. Its exit frame is a PollFrame.
HostResult slice_poll(Call *call);

// Null unless the running call must pause now. The caller then sets its step, and stops with
// STOP_PAUSE.
wm_task *slice_task_to_pause(wm_store *store);

// Copies or fills in steps, for a helper. A task may pause between two.
HostResult slice_run_bulk(wm_store *store, Bulk bulk);
