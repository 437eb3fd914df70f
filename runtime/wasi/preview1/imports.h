// Offers the functions of preview 1 to a linker.
#pragma once

#include "wasmunch.h"

// Defines "wasi_snapshot_preview1" and "wasi_unstable".
wm_error *wasi_define_preview1(wm_linker *linker);
