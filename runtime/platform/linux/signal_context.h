// Reads and edits the registers that the kernel has saved for a signal handler.
#pragma once

#include <ucontext.h>

#include "runtime/platform/signals.h"

// qemu 7, which runs x86-64 containers on other hosts, enters a handler with a misaligned stack.
#ifdef __x86_64__
#define SIGNAL_HANDLER __attribute__((force_align_arg_pointer))
#else
#define SIGNAL_HANDLER
#endif

Registers context_registers(const ucontext_t *context);
// Takes the program counter and the stack pointer.
void context_resume_at(ucontext_t *context, const Registers *registers);

// On AArch64, where the mode is never inferred, the first gives the default.
FloatMode context_float_mode(const ucontext_t *context);
void context_reset_float_mode(ucontext_t *context);

// If the thread is about to make a system call that may block, or to restart one because of
// SA_RESTART, makes that call fail with EINTR instead.
void context_fail_system_call(ucontext_t *context);
