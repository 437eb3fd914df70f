// Turns a fault or an interruption in guest code into a trap.
#pragma once

#include "wasmunch.h"

// Prepares the process for running guests, the first time that it is called. It refuses a
// processor that cannot run the generated code.
wm_error *traps_install(void);
