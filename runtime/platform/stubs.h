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
    STOP_THROW = 256,     // the exception is the value
    STOP_ERROR,           // the wm_error is the value
    STOP_SIGNAL,          // the fiber's Fault says why
    STOP_DROPPED,         // the guest's frames are gone, and the Call with them
    STOP_PAUSE,           // the task has been told its state and its next step
    STOP_SWITCH,          // the value is a SwitchPoint, to be exchanged with where the guest stands
    STOP_SWITCH_AND_STEP, // the same, and then the guest goes on as switching_step says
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

// Where a guest stands on a stack that it has switched away from.
typedef struct SwitchPoint {
    StubFrame *exit_frame;
#ifdef __x86_64__
    uintptr_t registers[5]; // those that are callee-saved
#else
    uintptr_t registers[9];
#endif
} SwitchPoint;

typedef enum PollOrigin {
    POLL_AS_NOTED,    // the fiber's Fault says where the guest is
    POLL_AT_CALL,     // a stub was about to return to guest code, or to jump there
    POLL_AFTER_CHECK, // code without signals has gone to stub_trap_call
} PollOrigin;

// What a stub leaves on the guest's stack when it asks whether the guest may go on. It has every
// register that C would not keep.
typedef struct PollFrame {
    StubFrame own;
    uint64_t origin; // a PollOrigin
#ifdef __x86_64__
    uint64_t registers[75];
#else
    uint64_t x16;
    uint64_t registers[84];
#endif
    StubFrame guest; // on AArch64 it has the link register, whatever that holds
} PollFrame;

// For POLL_AFTER_CHECK: an address within the code that stands for the trap.
static inline uintptr_t poll_frame_trap_address(const PollFrame *frame) {
#ifdef __x86_64__
    return frame->guest.return_address - 1;
#else
    return frame->x16;
#endif
}

struct Call;

// Calls `code` on the guest's stack, with the arguments in the Transfer of `overflow`, and puts the
// results there. It stops with TRAP_INTERRUPTED if the guest did not start, and never with another
// TrapCode or STOP_THROW.
HostResult stub_enter(struct Call *call, InstanceContext *instance, const void *code,
                      void *overflow);

// The same for a call that is suspended at its exit frame. It goes on as task_step says.
HostResult stub_resume(struct Call *call);

// Calls a C function with the stack pointer at `top`.
void *stub_call_on_stack(void *argument, void *(*function)(void *argument), void *top);

#ifdef __x86_64__
// See thread_set_memory_base. Generated code calls it too.
void stub_set_base(const uint8_t *base);
#define STUB_SET_BASE ((const void *)(uintptr_t)stub_set_base)
#else
#define STUB_SET_BASE NULL
#endif

// Code addresses, which C never calls.
#define STUB_ADDRESS(name) extern const uint8_t name[] __attribute__((visibility("hidden")))

STUB_ADDRESS(stubs_start);
STUB_ADDRESS(stubs_end);
// The return address that stub_enter leaves below a Call.
STUB_ADDRESS(stub_entry_return);
// The first and the last of the return addresses that lie below a StubFrame.
STUB_ADDRESS(stub_switch_return);
STUB_ADDRESS(stub_sealed_return);
// The return address below a Continuation.
STUB_ADDRESS(stub_continuation_return);
// Makes stub_enter give STOP_SIGNAL. Jump to it with the Call's `host_stack_pointer`.
STUB_ADDRESS(stub_leave);
// Polls for a guest that a signal has stopped, and then faults at the second address with every
// register as it was. Only a signal handler can go back to any instruction without changing one.
STUB_ADDRESS(stub_pause);
STUB_ADDRESS(stub_pause_end);
// See InstanceContext and CompileSettings.
STUB_ADDRESS(stub_foreign_call);
STUB_ADDRESS(stub_import_call); // the same without the check of the type
// The same for an adapter. It has no base, so gs stays as it is until the call returns.
STUB_ADDRESS(stub_adapter_call);
// For an adapter's calls of a guest, which no suspension may leave. The second also leaves gs as it
// is, so its callee must be unpinned.
STUB_ADDRESS(stub_sealed_call);
STUB_ADDRESS(stub_sealed_unpinned_call);
STUB_ADDRESS(stub_helper_call);
STUB_ADDRESS(stub_first_call);
STUB_ADDRESS(stub_trap_call); // see StoreContext
// The `code` of a host function, which they find through the instance's `callee`. The first serves
// any. The others serve a raw one with at most RAW_STUB_PARAMETERS integers, and whose only result,
// if it has one, is an integer of that width.
STUB_ADDRESS(stub_host_call);
STUB_ADDRESS(stub_host_call_32);
STUB_ADDRESS(stub_host_call_64);
// The same for a checked one that has no reference.
STUB_ADDRESS(stub_checked_call_32);
STUB_ADDRESS(stub_checked_call_64);
// These four are a little slower, and serve any ARGUMENT_REGISTERS values. The result may be a
// float.
STUB_ADDRESS(stub_mixed_call_32);
STUB_ADDRESS(stub_mixed_call_64);
STUB_ADDRESS(stub_mixed_checked_call_32);
STUB_ADDRESS(stub_mixed_checked_call_64);

enum {
    RAW_STUB_PARAMETERS = 6,
    // Of a Call's registers, the one in which stub_entry_return expects the overflow buffer.
    ENTRY_BUFFER_REGISTER = 1,
};

// What a call instruction pushes, and which word of stub_enter's frame holds its Call. Then the
// size of the instruction that traps, and what code pushes before a trap call that may return.
#ifdef __x86_64__
#define RETURN_ADDRESS_BYTES_AT_ENTRY 8
#define ENTRY_FRAME_CALL_WORD 0
#define TRAP_INSTRUCTION_SIZE 2
#define RESUMABLE_TRAP_BYTES 8
#else
#define RETURN_ADDRESS_BYTES_AT_ENTRY 0
#define ENTRY_FRAME_CALL_WORD 20
#define TRAP_INSTRUCTION_SIZE 4
#define RESUMABLE_TRAP_BYTES 0
#endif
