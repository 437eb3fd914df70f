// The part of a checkpoint that covers a guest's descriptors and strings.
#pragma once

#include "runtime/wasi/preview1/context.h"

// False if memory is short, and then nothing is saved.
bool wasi_save(wm_wasi *wasi);
// Does all that it can. An error means that some position in a file or a folder is not as it was.
WasiErrno wasi_restore(wm_wasi *wasi);
void wasi_forget_saved(wm_wasi *wasi);
