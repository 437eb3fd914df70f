// The stubs of stubs.h for an AArch64 host. wasm/abi/abi.h has the guest's convention.
//
// Every register that the guest expects to survive a call also survives a call to C, so the stubs
// save only the instance. While they are on the host's stack, its register holds the Call.
#ifdef __aarch64__

#include <features.h>

#include "runtime/platform/stub_layout.h"
#include "runtime/platform/thread_local.h"
#include "runtime/platform/linux/stub_macros.inc"

#define HOST_FRAME_SIZE 176
#define POLL_FLAGS 160 // and then the link register
#define DWARF_X28 28
#define DWARF_X30 30
#define DWARF_SP 31

.macro PUSH_STUB_FRAME
    stp x28, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x28, -16
    .cfi_offset x30, -8
.endm

// These three apply ldp or stp. The first two take the address of a Transfer's overflow buffer.
.macro RESULTS move, overflow
    \move x0, x1, [\overflow, TRANSFER_INTEGERS]
    \move x2, x3, [\overflow, TRANSFER_INTEGERS + 16]
    \move q0, q1, [\overflow, TRANSFER_VECTORS]
    \move q2, q3, [\overflow, TRANSFER_VECTORS + 32]
.endm

.macro ARGUMENTS move, overflow
    RESULTS \move, \overflow
    \move x4, x5, [\overflow, TRANSFER_INTEGERS + 32]
    \move x6, x7, [\overflow, TRANSFER_INTEGERS + 48]
    \move q4, q5, [\overflow, TRANSFER_VECTORS + 64]
    \move q6, q7, [\overflow, TRANSFER_VECTORS + 96]
.endm

.macro HOST_REGISTERS move
    \move x29, x30, [sp]
    \move x19, x20, [sp, 16]
    \move x21, x22, [sp, 32]
    \move x23, x24, [sp, 48]
    \move x25, x26, [sp, 64]
    \move x27, x28, [sp, 80]
    \move d8, d9, [sp, 96]
    \move d10, d11, [sp, 112]
    \move d12, d13, [sp, 128]
    \move d14, d15, [sp, 144]
.endm

// The guest's callee-saved registers, and x16 in the place of the callee. The Call is in x28.
.macro KEPT_REGISTERS move
    \move x16, x29, [x28, CALL_REGISTERS]
    \move x19, x20, [x28, CALL_REGISTERS + 16]
    \move x21, x22, [x28, CALL_REGISTERS + 32]
    \move x23, x24, [x28, CALL_REGISTERS + 48]
    \move x25, x26, [x28, CALL_REGISTERS + 64]
.endm

// All the others, in a PollFrame that has no StubFrame of its own yet.
.macro VOLATILE_REGISTERS move
    \move x28, x16, [sp]
    \move x17, x27, [sp, 16]
    POLLED_PAIRS \move, x, 32, 8, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    POLLED_PAIRS \move, q, 176, 16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
.endm

.macro POLLED_PAIRS move, kind, place, size, first, second, rest:vararg
    \move \kind\first, \kind\second, [sp, \place + \first * \size]
    .ifnb \rest
        POLLED_PAIRS \move, \kind, \place, \size, \rest
    .endif
.endm

// Tells an unwinder that stub_enter's frame starts this far above the stack pointer.
.macro HOST_FRAME_AT offset
    .cfi_def_cfa sp, \offset + HOST_FRAME_SIZE
    .set .Lplace, -HOST_FRAME_SIZE
    .irp register, x29, x30, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, \
        d8, d9, d10, d11, d12, d13, d14, d15
        .cfi_offset \register, .Lplace
        .set .Lplace, .Lplace + 8
    .endr
.endm

// Saves the host's registers for the Call in x0, and moves that to x28.
.macro OPEN_HOST_FRAME
    sub sp, sp, HOST_FRAME_SIZE
    .cfi_def_cfa_offset HOST_FRAME_SIZE
    HOST_REGISTERS stp
    str x0, [sp, 160] // see ENTRY_FRAME_CALL_WORD
    HOST_FRAME_AT 0
    mov x17, sp
    str x17, [x0, CALL_HOST_STACK_POINTER]
    mov x28, x0
.endm

// Makes the stack pointer the exit frame of the Call in x28, and moves to the host's stack.
.macro LEAVE_GUEST_STACK
    mov x17, sp
    str x17, [x28, CALL_EXIT_FRAME]
    ldr x17, [x28, CALL_HOST_STACK_POINTER]
    mov sp, x17
.endm

.macro TO_HOST
    PUSH_STUB_FRAME
    ldr x28, [x28, INSTANCE_STORE]
    ldr x28, [x28, STORE_CALL]
    LEAVE_GUEST_STACK
    STUB_FRAME_AT DWARF_X28, CALL_EXIT_FRAME
.endm

// Moves to the guest's stack. The interrupting signal does nothing to a
// call that has an exit frame, so the store's flags must be read after that frame is cleared. Only
// an acquiring load is ordered after the store that published this thread's id.
.macro TO_GUEST flagged=.Lpoll_and_return, returns=1
    ldr x17, [x28, CALL_EXIT_FRAME]
    mov sp, x17
    .if \returns
        .cfi_def_cfa sp, 16
    .endif
    str xzr, [x28, CALL_EXIT_FRAME]
    ldr x9, [x28, CALL_STORE]
    add x17, x9, STORE_INTERRUPTIONS
    ldarh w17, [x17]
    cbnz w17, \flagged
.endm

// Applies ARGUMENTS or RESULTS to the Transfer of the Call.
.macro TRANSFER values, move
    ldr x17, [x28, CALL_STORE]
    ldr x17, [x17, STORE_OVERFLOW]
    \values \move, x17
.endm

// Calls what may not return. The stub has taken `size` bytes of the host's stack, and the lowest
// eight hold the address of its StubFrame.
.macro CALL_HOST size, instruction:vararg
END
    .cfi_startproc
    HOST_FRAME_AT \size
.Lcall_start\@:
    \instruction
.Lcall_end\@:
END
    DEBUGGER_SEES_GUEST .Lcall_start\@, .Lcall_end\@, DWARF_SP, DWARF_X28, DWARF_X30
    .cfi_startproc
    STUB_FRAME_AT DWARF_SP, 0
    .cfi_offset x28, -16
    .cfi_offset x30, -8
.endm

// Gives back those bytes, and acts on the HostResult in x0 and x1.
.macro AFTER_HOST size
    add sp, sp, \size
    STUB_FRAME_AT DWARF_X28, CALL_EXIT_FRAME
    cbnz w1, .Lhost_stop
.endm

.macro FIND_CALLEE
    ldr x16, [x28, INSTANCE_CALLEE]
    ldr x16, [x16, ENTRY_FUNCTION]
.endm

.macro FIND_CONTINUATION
    ldr x16, [x28, INSTANCE_STORE]
    ldr x16, [x16, STORE_CALL]
    ldr x16, [x16, CALL_CONTINUATION]
.endm

.macro COUNT_SEAL operation
    ldr x17, [x16, CONTINUATION_SEAL_COUNT]
    \operation x17, x17, 1
    str x17, [x16, CONTINUATION_SEAL_COUNT]
.endm

.macro POP_STUB_FRAME
    ldp x28, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x28
    .cfi_restore x30
    ldr x27, [x28, INSTANCE_PINNED_BASE]
.endm

.macro RETURN_TO_GUEST
    TO_GUEST
    POP_STUB_FRAME
    ret
.endm

    .text
    .p2align 2
    LABEL stubs_start
// gdb ends a backtrace where the stack seems to grow the wrong way, unless that is in a function of
// this name. So the stubs, which change stacks, are all one function to it.
    .type __morestack, %function
__morestack:

BEGIN stub_call_on_stack
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
END

// A task may return on another stack of the host than it began on, so only the Call knows that.
BEGIN stub_enter
    OPEN_HOST_FRAME
    mov x16, x2
    TO_GUEST .Lflagged_at_entry, 0
    .cfi_escape DW_CFA_def_cfa_expression, 6, DW_OP_breg0 + DWARF_SP, CALL_HOST_STACK_POINTER, \
        DW_OP_deref, DW_OP_plus_uconst, HOST_FRAME_SIZE | 0x80, HOST_FRAME_SIZE >> 7
.Lenter:
    mov x29, x3 // see ENTRY_BUFFER_REGISTER
    mov x28, x1
    ldr x27, [x28, INSTANCE_PINNED_BASE]
    ARGUMENTS ldp, x29
.Lcall_entry:
    blr x16
    LABEL stub_entry_return
    RESULTS stp, x29
    mov x28, sp
    mov w1, 0
    // The Call is in x28, and a HostResult in x0 and x1.
.Lleave_guest:
    LEAVE_GUEST_STACK
.Lreturn_to_host:
    .cfi_remember_state
    .cfi_def_cfa sp, HOST_FRAME_SIZE
    HOST_REGISTERS ldp
    add sp, sp, HOST_FRAME_SIZE
    .cfi_def_cfa_offset 0
    ret
    .cfi_restore_state
.Lflagged_at_entry:
    mov w9, FLAGS_AGAINST_ENTRY
    tst w17, w9
    b.eq .Lenter
    mov w1, STOP_INTERRUPTED
    b .Lleave_guest
    .cfi_def_cfa sp, HOST_FRAME_SIZE
    LABEL stub_leave
    mov w1, STOP_BY_SIGNAL
    b .Lreturn_to_host

    // Nothing of a dropped call is left but the frame of stub_enter, where the stack pointer is.
.Lhost_stop:
    cmp w1, STOP_BY_DROP
    b.eq .Lreturn_to_host
    // The Call is in x28, the stack is the host's, and a HostResult is in x0 and x1.
.Lstop:
    mov w2, w1
    mov x1, x0
    mov x0, x28
    bl unwind_guest
    cbz x0, 1f
    KEPT_REGISTERS stp
    mov w1, STOP_BY_ERROR
    b .Lreturn_to_host
    .cfi_undefined x30
1:  RETURN_TO_GUEST
END

BEGIN stub_resume
    OPEN_HOST_FRAME
    KEPT_REGISTERS ldp
    ldr x17, [x28, CALL_EXIT_FRAME]
    str x17, [sp, -16]!
    CALL_HOST 16, bl task_step
    cbz x0, .Lgo_on
    cbnz w1, .Lgo_on
    // A task that begins has the return address of stub_enter's call in place, and makes that call
    // even so. After a jump, the processor would mispredict every return on the way to the host.
    ldr x16, [x28, CALL_EXIT_FRAME]
    ldr x16, [x16, 8]
    adr x17, stub_entry_return
    cmp x16, x17
    b.ne .Lgo_on
    add sp, sp, 16
    STUB_FRAME_AT DWARF_X28, CALL_EXIT_FRAME
    mov x16, x0
    TRANSFER ARGUMENTS, ldp
    TO_GUEST .Lpoll_and_jump
    POP_STUB_FRAME
    b .Lcall_entry
END

// Completes a PollFrame below a StubFrame, and calls slice_poll. Takes the PollOrigin in x28. If it
// returns, only that register has changed.
    .p2align 4
    .cfi_startproc
.Lpoll:
    sub sp, sp, POLL_SAVED_SIZE
    .cfi_def_cfa_offset POLL_SAVED_SIZE
    VOLATILE_REGISTERS stp
    mrs x0, nzcv
    stp x0, x30, [sp, POLL_FLAGS]
    .cfi_offset x30, POLL_FLAGS + 8 - POLL_SAVED_SIZE
    ldr x28, [sp, POLL_SAVED_SIZE]
    bl .Lask
.Lpolled:
    ldp x0, x30, [sp, POLL_FLAGS]
    msr nzcv, x0
    VOLATILE_REGISTERS ldp
    add sp, sp, POLL_SAVED_SIZE
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    ret
.Lask:
    TO_HOST
    mov x0, x28
    bl slice_poll
    cbnz w1, .Lstop
    RETURN_TO_GUEST

    // The stack pointer is at a StubFrame. A poll that returns asks again, and adds no other.
    .cfi_def_cfa sp, 16
    .cfi_offset x28, -16
    .cfi_offset x30, -8
.Lpoll_and_return:
    ldr x16, [sp, 8]
    adr x17, .Lpolled
    cmp x16, x17
    b.ne .Lpoll_and_jump
    adr x16, .Lask
    b 1f
.Lpoll_and_jump:
    mov x28, ORIGIN_AT_CALL
    bl .Lpoll
1:  POP_STUB_FRAME
    br x16
END

BEGIN stub_pause
    .cfi_undefined x30
    stp x28, x30, [sp, -16]!
    mov x28, ORIGIN_AS_NOTED
    bl .Lpoll
    ldp x28, x30, [sp], 16
    LABEL stub_pause_end
    udf 0
END

// x9 to x11 carry no argument, and do not survive a call.
BEGIN stub_foreign_call
    ldr x16, [x28, INSTANCE_CALLEE]
    ldr w9, [x16, ENTRY_KEY]
    ldr w10, [x28, INSTANCE_EXPECTED_KEY]
    cmp w9, w10
    b.ne .Lother_type
    // A loop of such calls spends most of its time here, where no signal can stop it.
    LABEL stub_import_call
    LABEL stub_adapter_call
    ldr x9, [x28, INSTANCE_STORE]
    ldrh w9, [x9, STORE_INTERRUPTIONS]
    cbnz w9, .Lpoll_before_call
.Lcall_import:
    FIND_CALLEE
    ldr x9, [x16, FUNCTION_INSTANCE]
    ldr x17, [x16, ENTRY_CODE]
    cbnz x9, .Lswitch
    br x17

.Lswitch:
    ldr x27, [x9, INSTANCE_PINNED_BASE]
    adr x10, stub_switch_return
    cmp x10, x30
    b.eq .Lreuse_frame
    PUSH_STUB_FRAME
    mov x28, x9
    blr x17
    LABEL stub_switch_return
    POP_STUB_FRAME
    ret
.Lreuse_frame:
    mov x28, x9
    br x17

    // Only a return leaves this frame and lets the continuation go on; see instance_make_adapter.
    LABEL stub_sealed_call
    LABEL stub_sealed_unpinned_call
    FIND_CONTINUATION
    cbz x16, stub_import_call
    COUNT_SEAL add
    PUSH_STUB_FRAME
    bl stub_import_call
    LABEL stub_sealed_return
    FIND_CONTINUATION
    COUNT_SEAL sub
    POP_STUB_FRAME
    ret

    // Looks for the expected id among the ancestors of the function's type.
.Lother_type:
    cbz w9, .Lnull_entry
    FIND_CALLEE
    ldr x9, [x16, FUNCTION_TYPE]
    ldrb w11, [x9, TYPE_DEPTH]
    add x9, x9, TYPE_ANCESTORS
1:  cbz w11, .Ltype_mismatch
    sub w11, w11, 1
    ldr x17, [x9, x11, lsl 3]
    ldr w17, [x17, TYPE_ID]
    cmp w17, w10
    b.ne 1b
    b stub_import_call
.Ltype_mismatch:
    mov w1, STOP_TYPE_MISMATCH
    b .Ltrap
.Lpoll_before_call:
    adr x16, .Lcall_import
    stp x28, x30, [sp, -16]!
    b .Lpoll_and_jump
.Lnull_entry:
    mov w1, STOP_UNINITIALIZED_ELEMENT
.Ltrap:
    TO_HOST
    b .Lstop
END

// Of two registers and their place in the SwitchPoint that x0 points to.
.macro EXCHANGE first, second, place
    ldp x9, x10, [x0, \place]
    stp \first, \second, [x0, \place]
    mov \first, x9
    mov \second, x10
.endm

// The helper's number gives way to the instance, and the other arguments are already in place.
BEGIN stub_helper_call
    adrp x16, helper_functions
    add x16, x16, :lo12:helper_functions
    ldr x16, [x16, x0, lsl 3]
    mov x0, x28
    TO_HOST
    blr x16
    cbnz w1, .Lhelper_stop
    .cfi_remember_state
    RETURN_TO_GUEST
    .cfi_restore_state
.Lhelper_stop:
    cmp w1, STOP_BY_SWITCH
    b.lo .Lstop
    .cfi_undefined x30
    ldr x16, [x28, CALL_EXIT_FRAME]
    EXCHANGE x16, x29, 0
    EXCHANGE x19, x20, 16
    EXCHANGE x21, x22, 32
    EXCHANGE x23, x24, 48
    EXCHANGE x25, x26, 64
    str x16, [x28, CALL_EXIT_FRAME]
    b.ne 1f
    // The processor would predict that a return goes to where this stub was called from.
    TO_GUEST
    POP_STUB_FRAME
    br x30
1:  mov x0, x28
    bl switching_step
    cbnz w1, .Lstop
    b .Ljump_to_code
END

// A debugger looks for the rule of a frame just before its return address.
    .cfi_startproc
    .cfi_undefined x30
    nop
    LABEL stub_continuation_return
    adr x30, stub_continuation_return
    TO_HOST
    TRANSFER RESULTS, stp
    mov x0, x28
    bl switching_finish
    b .Lhelper_stop
END

BEGIN stub_host_call
    FIND_CALLEE
    TO_HOST
    KEPT_REGISTERS stp
    TRANSFER ARGUMENTS, stp
    ldr x17, [x28, CALL_EXIT_FRAME]
    str x17, [sp, -16]!
    mov x0, x16
    mov x1, x28
    CALL_HOST 16, bl call_host_from_guest
    AFTER_HOST 16
.Lreturn_results:
    TRANSFER RESULTS, ldp
    RETURN_TO_GUEST
END

// Puts each argument register of one kind at its place, up to the first that has none.
.macro SCATTER kind, places:vararg
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        ldrb w9, [x16, \places + \index]
        cbz w9, .Lscattered\@
        str \kind\index, [sp, x9]
    .endr
.Lscattered\@:
.endm

// Before the host function, this does what call_release_thread does.
.macro QUICK_HOST_CALL name, result, kept, is_checked, is_mixed
BEGIN \name
    FIND_CALLEE
    TO_HOST
    sub sp, sp, RAW_FRAME_SIZE
    .if \is_mixed
        SCATTER x, FUNCTION_PLACES
        SCATTER q, FUNCTION_PLACES + 8
        .if \is_checked
            .irp index, 0, 1, 2, 3, 4, 5, 6, 7
                ldr w9, [x16, FUNCTION_PARAMETER_KINDS + \index * 4]
                str w9, [sp, CHECKED_ARGUMENTS + \index * VALUE_SIZE]
            .endr
        .endif
    .else
        .irp index, 0, 1, 2, 3, 4, 5
            .if \is_checked
                ldr w9, [x16, FUNCTION_PARAMETER_KINDS + \index * 4]
                stp x9, x\index, [sp, CHECKED_ARGUMENTS + \index * VALUE_SIZE]
            .else
                str x\index, [sp, RAW_SLOTS + \index * 16]
            .endif
        .endr
    .endif
    ldr x9, [x28, CALL_EXIT_FRAME]
    str x9, [sp]
    ldr x9, [x9]
    ldr x10, [x28, CALL_SERIAL]
    add x0, sp, RAW_CALLER
    str x16, [x0, CALLER_FUNCTION]
    str x9, [x0, CALLER_INSTANCE]
    str x10, [x0, CALLER_SERIAL]
#if HAS_STATIC_TLS
    adrp x9, :gottprel:thread_state
    ldr x9, [x9, :gottprel_lo12:thread_state]
#else
    mov x10, x30
    adrp x0, :tlsdesc:thread_state
    ldr x9, [x0, :tlsdesc_lo12:thread_state]
    add x0, x0, :tlsdesc_lo12:thread_state
    .tlsdesccall thread_state
    blr x9
    mov x9, x0
    mov x30, x10
    add x0, sp, RAW_CALLER
#endif
    mrs x10, tpidr_el0
    add x9, x9, x10
    str xzr, [x9, THREAD_RUNNING]
    ldr x9, [x28, CALL_HOST_FLOAT_MODE]
    cbz x9, 1f
    msr fpcr, x9
    str xzr, [x28, CALL_HOST_FLOAT_MODE]
1:  ldr x1, [x16, FUNCTION_DATA]
    .if \is_checked
        ldr w9, [x16, FUNCTION_RESULT_KIND]
        str w9, [sp, CHECKED_KIND]
        stp x9, xzr, [sp, CHECKED_RESULT]
        add x2, sp, CHECKED_ARGUMENTS
        add x3, sp, CHECKED_RESULT
        ldr x17, [x16, FUNCTION_CALLBACK]
    .else
        add x2, sp, RAW_SLOTS
        ldr x17, [x16, FUNCTION_RAW_CALLBACK]
    .endif
    CALL_HOST RAW_FRAME_SIZE, blr x17
    .if \is_checked
        ldr w9, [sp, CHECKED_RESULT]
        ldr w10, [sp, CHECKED_KIND]
        cmp w9, w10
        ccmp x0, 0, 0, eq
        b.eq 2f
        mov x1, x0
        add x0, sp, RAW_CALLER
        add x2, sp, CHECKED_RESULT
        bl host_function_refuse
    .endif
2:  mov x1, x0
    add x0, sp, RAW_CALLER
    bl call_resume
    ldr \kept, [sp, RAW_SLOTS]
    AFTER_HOST RAW_FRAME_SIZE
    mov \result, \kept
    .if \is_mixed
        fmov d0, x0
    .endif
    RETURN_TO_GUEST
END
.endm

QUICK_HOST_CALL stub_host_call_32, w0, w2, 0, 0
QUICK_HOST_CALL stub_host_call_64, x0, x2, 0, 0
QUICK_HOST_CALL stub_checked_call_32, w0, w2, 1, 0
QUICK_HOST_CALL stub_checked_call_64, x0, x2, 1, 0
QUICK_HOST_CALL stub_mixed_call_32, w0, w2, 0, 1
QUICK_HOST_CALL stub_mixed_call_64, x0, x2, 0, 1
QUICK_HOST_CALL stub_mixed_checked_call_32, w0, w2, 1, 1
QUICK_HOST_CALL stub_mixed_checked_call_64, x0, x2, 1, 1

BEGIN stub_trap_call
    PUSH_STUB_FRAME
    mov x28, ORIGIN_AFTER_CHECK
    bl .Lpoll
    ldp x28, x30, [sp], 16
    .cfi_def_cfa_offset 0
    add x16, x16, 16 // past the four instructions that led here
    br x16
END

BEGIN stub_first_call
    TO_HOST
    TRANSFER ARGUMENTS, stp
    ldr x17, [x28, CALL_EXIT_FRAME]
    str x17, [sp, -16]!
    mov x0, x28
    mov w1, w16
    CALL_HOST 16, bl call_demand_function
.Lgo_on:
    AFTER_HOST 16
    cbz x0, .Lreturn_results
    // Another core may have written the code, so this one must discard what it has fetched.
    isb
.Ljump_to_code:
    mov x16, x0
    TRANSFER ARGUMENTS, ldp
    TO_GUEST .Lpoll_and_jump
    POP_STUB_FRAME
    br x16
END

    LABEL stubs_end
    .size __morestack, . - __morestack

#endif

    .section .note.GNU-stack, "", %progbits
