// Sends a made-up value of a made-up type from the host through two guests to the host, and back.
#pragma once

#include "wasm/support/arena.h"
#include "wasmunch.h"

// The input chooses the type, the value, and each guest's string encoding and width of addresses.
// What is left of it is then lifted from a guest's memory, which may trap. A finding is raised.
void relay_trial(Arena *arena, wm_engine *engine, Bytes input);
