// This library reads the core's private structures, so both must come from the same sources.
#pragma once

#include "wasmunch.h"

// A WM_ERROR_UNSUPPORTED if they do not. Each function that a host can begin with asks first.
wm_error *check_core(void);
