// Reads and edits the registers that the kernel has saved for a signal handler.
#pragma once

#include <ucontext.h>

#include "runtime/platform/signals.h"

Registers context_registers(const ucontext_t *context);
// Takes the program counter and the stack pointer.
void context_resume_at(ucontext_t *context, const Registers *registers);

// On AArch64, where the mode is never inferred, the first gives the default.
FloatMode context_float_mode(const ucontext_t *context);
void context_reset_float_mode(ucontext_t *context);

// If the thread is about to make a system call that may block, or to restart one because of
// SA_RESTART, makes that call fail with EINTR instead.
void context_fail_system_call(ucontext_t *context);
