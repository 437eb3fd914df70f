// The stubs of stubs.h for an AArch64 host. wasm/abi/abi.h has the guest's convention.
//
// Every register that the guest expects to survive a call also survives a call to C, so the stubs
// save only the instance. While they are on the host's stack, its register holds the store.
#ifdef __aarch64__

#include "runtime/platform/stub_layout.h"

#define HOST_FRAME_SIZE 160
#define DWARF_X28 28
#define DWARF_SP 31

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

.macro BEGIN name
    .p2align 4
    LABEL \name
    .cfi_startproc
.endm

.macro END
    .cfi_endproc
.endm

// Tells a debugger that the address of the StubFrame is at `offset` from a register, given by its
// number in DWARF. The caller's stack pointer is 16 bytes above that frame.
.macro FRAME_ADDRESS_AT register, offset
    // DW_CFA_def_cfa_expression: DW_OP_bregN, DW_OP_deref, DW_OP_plus_uconst
    .cfi_escape 0x0f, 6, 0x70 + \register, 0x80 | ((\offset) & 0x7f), (\offset) >> 7, 0x06, 0x23, 16
.endm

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

.macro TO_HOST_STACK
    ldr x17, [x28, STORE_HOST_STACK_POINTER]
    mov sp, x17
.endm

// Pushes a StubFrame, leaves its address in x9, and moves to the host's stack.
.macro TO_HOST
    PUSH_STUB_FRAME
    ldr x28, [x28, INSTANCE_STORE]
    mov x9, sp
    str x9, [x28, STORE_EXIT_FRAME]
    FRAME_ADDRESS_AT DWARF_X28, STORE_EXIT_FRAME
    TO_HOST_STACK
.endm

// Moves to the guest's stack. An interrupting thread takes a store that has an exit frame to be in
// the host, and sends no more signals. So the flag must be read after that frame is cleared.
.macro TO_GUEST returns=1
    ldr x17, [x28, STORE_EXIT_FRAME]
    mov sp, x17
    .if \returns
        .cfi_def_cfa sp, 16
    .endif
    str xzr, [x28, STORE_EXIT_FRAME]
    ldrb w17, [x28, STORE_IS_INTERRUPTED]
    cbnz w17, .Linterrupted
.endm

.macro FIND_CALLEE
    ldr x16, [x28, INSTANCE_CALLEE]
    ldr x16, [x16, ENTRY_FUNCTION]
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

// The caller keeps and restores the store's exit frame and host stack pointer.
BEGIN stub_enter
    sub sp, sp, HOST_FRAME_SIZE
    .cfi_def_cfa_offset HOST_FRAME_SIZE
    HOST_REGISTERS stp
    .set .Lplace, 0
    .irp register, x29, x30, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, \
        d8, d9, d10, d11, d12, d13, d14, d15
        .cfi_rel_offset \register, .Lplace
        .set .Lplace, .Lplace + 8
    .endr
    mov x29, sp // only for a debugger
    .cfi_def_cfa_register x29
    mov x28, x0
    mov x16, x2
    mov x17, sp
    str x17, [x28, STORE_HOST_STACK_POINTER]
    // Only an acquiring load is ordered after the store that published this thread's id.
    add x17, x28, STORE_IS_INTERRUPTED
    ldarb w17, [x17]
    TO_GUEST 0
    ldr x17, [x28, STORE_OVERFLOW]
    mov x28, x1
    ldr x27, [x28, INSTANCE_PINNED_BASE]
    ARGUMENTS ldp, x17
    blr x16
    LABEL stub_entry_return
    ldr x28, [x28, INSTANCE_STORE]
    ldr x17, [x28, STORE_OVERFLOW]
    RESULTS stp, x17
    TO_HOST_STACK
    mov w0, 1
.Lreturn_to_host:
    .cfi_def_cfa_register sp
    HOST_REGISTERS ldp
    add sp, sp, HOST_FRAME_SIZE
    .cfi_remember_state
    .cfi_def_cfa_offset 0
    ret
    .cfi_restore_state
    LABEL stub_leave
    mov w0, 0
    b .Lreturn_to_host
    // The stack pointer is at the exit frame, and x28 holds the store.
.Linterrupted:
    .cfi_undefined x30 // there may be no guest frame to go back to
    mov x9, sp
    str x9, [x28, STORE_EXIT_FRAME]
    mov w1, STOP_INTERRUPTED
    // The same but for the stack pointer, with a HostResult in x0 and x1.
.Lstop:
    TO_HOST_STACK
    mov w2, w1
    mov x1, x0
    mov x0, x28
    bl unwind_guest
    tbz w0, 0, stub_leave
    RETURN_TO_GUEST
END

// x9 to x11 carry no argument, and do not survive a call.
BEGIN stub_foreign_call
    ldr x16, [x28, INSTANCE_CALLEE]
    ldr w9, [x16, ENTRY_KEY]
    ldr w10, [x28, INSTANCE_EXPECTED_KEY]
    cmp w9, w10
    b.ne .Lother_type
    LABEL stub_import_call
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
.Lnull_entry:
    mov w1, STOP_UNINITIALIZED_ELEMENT
.Ltrap:
    TO_HOST
    b .Lstop
END

// The helper's number gives way to the instance, and the other arguments are already in place.
BEGIN stub_helper_call
    adrp x16, helper_functions
    add x16, x16, :lo12:helper_functions
    ldr x16, [x16, x0, lsl 3]
    mov x0, x28
    TO_HOST
    blr x16
    cbnz w1, .Lstop
    RETURN_TO_GUEST
END

BEGIN stub_host_call
    FIND_CALLEE
    TO_HOST
    ldr x17, [x28, STORE_OVERFLOW]
    ARGUMENTS stp, x17
    mov x0, x16
    // A call back into the guest changes the store's exit frame, so a debugger needs a copy.
    str x9, [sp, -16]!
    FRAME_ADDRESS_AT DWARF_SP, 0
    bl call_host_from_guest
    cbnz x0, .Lhost_error
    ldr x17, [x28, STORE_OVERFLOW]
    RESULTS ldp, x17
    RETURN_TO_GUEST
.Lhost_error:
    mov w1, 0
    b .Lstop
END

// The host's stack takes eight slots and then a wm_caller.
.macro DIRECT_HOST_CALL name, result
BEGIN \name
    FIND_CALLEE
    TO_HOST
    sub sp, sp, 8 * 16 + 16
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        str x\index, [sp, \index * 16]
    .endr
    add x0, sp, 8 * 16
    stp x16, x9, [x0]
    ldr x1, [x16, FUNCTION_DATA]
    mov x2, sp
    ldr x17, [x16, FUNCTION_RAW_CALLBACK]
    FRAME_ADDRESS_AT DWARF_SP, (8 * 16 + 8)
    blr x17
    cbnz x0, .Lhost_error
    ldr \result, [sp]
    RETURN_TO_GUEST
END
.endm

DIRECT_HOST_CALL stub_host_call_32, w0
DIRECT_HOST_CALL stub_host_call_64, x0

BEGIN stub_first_call
    TO_HOST
    ldr x17, [x28, STORE_OVERFLOW]
    ARGUMENTS stp, x17
    mov x0, x28
    mov w1, w16
    bl call_demand_function
    cbnz w1, .Lhost_error
    // Another core may have written the code, so this one must discard what it has fetched.
    isb
    mov x16, x0
    ldr x17, [x28, STORE_OVERFLOW]
    ARGUMENTS ldp, x17
    TO_GUEST
    POP_STUB_FRAME
    br x16
END

    LABEL stubs_end
    .size __morestack, . - __morestack

#endif

    .section .note.GNU-stack, "", %progbits
