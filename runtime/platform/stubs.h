// The assembly routines between the host's stack and the guest's, and between instances.
//
// C runs only on the host's stack. A stub that leaves guest code pushes a StubFrame, so that the
// guest's stack can be walked from the Call's `exit_frame`. Stubs never fault: prologues keep far
// more of the stack free than they need.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/trap.h"

// Why a stub must not simply return: zero, a TrapCode, or one of these.
typedef uint32_t Stop;

enum {
    STOP_THROW = 256, // the exception is the value
    STOP_ERROR,       // the wm_error is the value
    STOP_SIGNAL,      // the fiber's Fault says why
    STOP_DROPPED,     // the guest's frames are gone, and the Call with them
};

// What C and the stubs give each other, in two registers.
typedef struct HostResult {
    uint64_t value;
    Stop stop;
} HostResult;

// What a stub leaves on the guest's stack when it calls the host or changes instance.
typedef struct StubFrame {
    InstanceContext *instance; // to be restored
    uintptr_t return_address;
} StubFrame;

struct Call;

// Calls `code` on the guest's stack, with the arguments in the Transfer of `overflow`, and puts the
// results there. It stops with TRAP_INTERRUPTED if the guest did not start, and never with another
// TrapCode or STOP_THROW.
HostResult stub_enter(struct Call *call, InstanceContext *instance, const void *code,
                      void *overflow);

// Calls a C function with the stack pointer at `top`.
void *stub_call_on_stack(void *argument, void *(*function)(void *argument), void *top);

// On x86-64 only; see thread_set_memory_base.
void stub_set_base(const uint8_t *base);

// Code addresses, which C never calls.
#define STUB_ADDRESS(name) extern const uint8_t name[] __attribute__((visibility("hidden")))

STUB_ADDRESS(stubs_start);
STUB_ADDRESS(stubs_end);
// The return address that stub_enter leaves below a Call, and a change of instance below a
// StubFrame.
STUB_ADDRESS(stub_entry_return);
STUB_ADDRESS(stub_switch_return);
// Makes stub_enter give STOP_SIGNAL. Jump to it with the Call's `host_stack_pointer`.
STUB_ADDRESS(stub_leave);
// See InstanceContext and CompileSettings.
STUB_ADDRESS(stub_foreign_call);
STUB_ADDRESS(stub_import_call); // the same without the check of the type
STUB_ADDRESS(stub_helper_call);
STUB_ADDRESS(stub_first_call);
STUB_ADDRESS(stub_trap_call); // see StoreContext; it makes stub_enter give STOP_SIGNAL
// The `code` of a host function, which they find through the instance's `callee`. The first serves
// any. The others serve a raw one with at most RAW_STUB_PARAMETERS integers, and whose only result,
// if it has one, is an integer of that width.
STUB_ADDRESS(stub_host_call);
STUB_ADDRESS(stub_host_call_32);
STUB_ADDRESS(stub_host_call_64);
// The same for a checked one that has no reference.
STUB_ADDRESS(stub_checked_call_32);
STUB_ADDRESS(stub_checked_call_64);

enum {
    RAW_STUB_PARAMETERS = 6
};

// What a call instruction pushes, and which word of stub_enter's frame holds its Call.
#ifdef __x86_64__
#define RETURN_ADDRESS_BYTES_AT_ENTRY 8
#define ENTRY_FRAME_CALL_WORD 0
#else
#define RETURN_ADDRESS_BYTES_AT_ENTRY 0
#define ENTRY_FRAME_CALL_WORD 20
#endif
