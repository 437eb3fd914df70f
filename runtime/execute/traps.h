// Turns a fault or an interruption in guest code into a trap.
#pragma once

#include "wasmunch.h"

struct Call;

// Prepares the process for running guests, the first time that it is called. It refuses a
// processor that cannot run the generated code.
wm_error *traps_install(bool uses_signals);

// For stub_trap_call: notes the trap at this address of the code, as a signal handler would.
void traps_note(struct Call *call, uintptr_t address);
