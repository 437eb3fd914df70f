// What the parts of the library that are written against wasmunch.h need beyond it.
#pragma once

#include "wasm/error.h"
#include "wasmunch.h"

// These never give null: short of memory, they give the error that says so.
wm_error *api_error(wm_error_kind kind, const char *format, ...) PRINTF_LIKE(2);
wm_error *api_error_from(const Error *error);
wm_error *api_out_of_memory(void);

// Zeros that last as long as the store, aligned as by malloc; or null. `finalizer`, if there is
// one, gets them when the store is freed.
void *store_allocate(wm_store *store, size_t size, wm_finalizer finalizer);
// Frees it early, without its finalizer. This is for what a call needs while the host runs, which
// would leak from malloc if the host function never returned.
void store_deallocate(wm_store *store, void *contents);

// The store calls `finalizer` when it is freed, or when its WASI state is replaced.
void store_set_wasi(wm_store *store, void *wasi, wm_finalizer finalizer);
void *store_wasi(const wm_store *store);
// Null if its engine has no cache.
const char *store_cache_folder(const wm_store *store);
