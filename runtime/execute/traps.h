// Turns a fault or an interruption in guest code into a trap.
#pragma once

#include "runtime/platform/stubs.h"
#include "wasmunch.h"

// Prepares the process for running guests, the first time that it is called. It refuses a
// processor that cannot run the generated code.
wm_error *traps_install(bool uses_signals);

// Makes the fiber's Fault say where and why the guest has polled, as a signal handler would.
void traps_note(struct Call *call, PollFrame *frame);
