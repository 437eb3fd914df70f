// Faults, and the signal that interrupts a thread. What is not for the library goes on to the
// handlers that the host had installed before.
#pragma once

#include "wasm/support/basics.h"
#include "wasm/support/float_mode.h"

// Of the code that a signal has stopped. A handler may change the first two.
typedef struct Registers {
    uintptr_t program_counter;
    uintptr_t stack_pointer;
    uintptr_t instance; // the one that guest code keeps it in
    uintptr_t link;     // zero where there is none
} Registers;

// `address` is the one that could not be accessed, or zero. False if the fault is the host's.
typedef bool FaultHandler(Registers *registers, uintptr_t address);

// The thread has been stopped by a floating-point exception in this mode. True lets it try again in
// the default mode. False if the exception is the host's.
typedef bool FloatHandler(FloatMode mode);

// False asks to be called again a little later. Without `can_retry` that happens only if the thread
// is in a signal handler of the host, and then when that returns; elsewhere it must not ask.
typedef bool InterruptHandler(Registers *registers, bool can_retry);

typedef struct SignalHandlers {
    FaultHandler *on_fault;
    FloatHandler *on_float_exception;
    InterruptHandler *on_interrupt;
} SignalHandlers;

// Prepares the process, the first time that it is called, after threads_init. False if that has
// failed.
bool signals_install(const SignalHandlers *handlers);

// Lets the calling thread receive these signals. True if any was blocked.
bool signals_unblock(void);

// Makes the thread of that id, if there is one, run the InterruptHandler. If it `is_blocking`, its
// system call fails with EINTR. This does not wait, and is safe in a signal handler.
void signals_interrupt(int thread_id);

// Ends the retries for the calling thread, and takes any signal that has been sent to it. Either
// would make some later system call of the host fail with EINTR.
void signals_settle(void);

// For a thread that ends.
void signals_delete_timer(void);
