// Ends recursion through the host in a trap, before the host's own stack overflows.
#pragma once

#include "runtime/execute/fiber.h"

// `stack_pointer` is where the host made the call, also if the body runs on another stack.
typedef wm_error *HostStackBody(void *context, uintptr_t stack_pointer, HostStackLimit limit);

// Prepares the thread, and runs the body on a stack that has room for a call into the store.
wm_error *host_stack_run(wm_store *store, HostStackBody *body, void *context);

void spare_stacks_free(wm_store *store);
