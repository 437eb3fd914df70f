// The stubs of stubs.h for an x86-64 host. wasm/abi/abi.h has the guest's convention.
//
// Every register that the guest expects to survive a call also survives a call to C, so the stubs
// save only the instance. While they are on the host's stack, its register holds the store.
#ifdef __x86_64__

#include "runtime/platform/stub_layout.h"

#define SYSCALL_ARCH_PRCTL 158
#define ARCH_SET_GS 0x1001
#define DWARF_RSP 7
#define DWARF_R15 15

    .intel_syntax noprefix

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

.macro TRACKED_PUSH register
    push \register
    .cfi_adjust_cfa_offset 8
.endm

.macro TRACKED_POP register
    pop \register
    .cfi_adjust_cfa_offset -8
.endm

// Applies `move` to each integer argument register and its place, `step` bytes apart.
.macro EACH_INTEGER_ARGUMENT move, place, step
    .set .Lindex, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10
        \move mov, \register, \place + .Lindex * \step
        .set .Lindex, .Lindex + 1
    .endr
.endm

.macro LOAD instruction, register, place:vararg
    \instruction \register, [\place]
.endm

.macro SAVE instruction, register, place:vararg
    \instruction [\place], \register
.endm

// These two apply `move` to the registers of a call, and their places in a Transfer.
.macro ARGUMENTS move, overflow
    EACH_INTEGER_ARGUMENT \move, \overflow+TRANSFER_INTEGERS, 8
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7
        \move vmovups, xmm\index, \overflow + TRANSFER_VECTORS + \index * 16
    .endr
.endm

.macro RESULTS move, overflow
    \move mov, rax, \overflow + TRANSFER_INTEGERS
    \move mov, rdx, \overflow + TRANSFER_INTEGERS + 8
    \move mov, rcx, \overflow + TRANSFER_INTEGERS + 16
    \move mov, rsi, \overflow + TRANSFER_INTEGERS + 24
    .irp index, 0, 1, 2, 3
        \move vmovups, xmm\index, \overflow + TRANSFER_VECTORS + \index * 16
    .endr
.endm

// Completes a StubFrame below the return address, and moves to the host's stack.
.macro TO_HOST
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    mov r15, [r15 + INSTANCE_STORE]
    mov [r15 + STORE_EXIT_FRAME], rsp
    FRAME_ADDRESS_AT DWARF_R15, STORE_EXIT_FRAME
    mov rsp, [r15 + STORE_HOST_STACK_POINTER]
.endm

// Moves to the guest's stack. An interrupting thread takes a store that has an exit frame to be in
// the host, and sends no more signals. So the flag must be read after that frame is cleared.
.macro TO_GUEST store
    mov rsp, [\store + STORE_EXIT_FRAME]
    .ifc \store, r15
        .cfi_def_cfa rsp, 16
    .endif
    mov qword ptr [\store + STORE_EXIT_FRAME], 0
    cmp byte ptr [\store + STORE_IS_INTERRUPTED], 0
.endm

.macro RETURN_TO_GUEST
    TO_GUEST r15
    jne .Linterrupted
    TRACKED_POP r15
    .cfi_restore r15
    ret
.endm

.macro FIND_CALLEE
    mov r11, [r15 + INSTANCE_CALLEE]
    mov r11, [r11 + ENTRY_FUNCTION]
.endm

// Gives gs the base of the instance in r15. Changes only rdi and r8.
.macro PIN_BASE
    mov rdi, [r15 + INSTANCE_PINNED_BASE]
    mov r8, [rip + guest_thread@gottpoff]
    cmp rdi, fs:[r8 + THREAD_PINNED_BASE]
    je 1f
    call stub_set_base
1:
.endm

    .text
    LABEL stubs_start
// gdb ends a backtrace where the stack seems to grow the wrong way, unless that is in a function of
// this name. So the stubs, which change stacks, are all one function to it.
    .type __morestack, @function
__morestack:

// Takes the base in rdi. Changes only rdi and r8.
BEGIN stub_set_base
    test rdi, rdi
    jz 2f
    mov r8, [rip + guest_thread@gottpoff]
    mov fs:[r8 + THREAD_PINNED_BASE], rdi
    cmp byte ptr fs:[r8 + THREAD_HAS_BASE_INSTRUCTIONS], 0
    je 1f
    wrgsbase rdi
    ret
1:  .irp register, rax, rcx, rsi, r11
        TRACKED_PUSH \register
    .endr
    mov rsi, rdi
    mov edi, ARCH_SET_GS
    mov eax, SYSCALL_ARCH_PRCTL
    syscall
    .irp register, r11, rsi, rcx, rax
        TRACKED_POP \register
    .endr
2:  ret
END

// The caller keeps and restores the store's exit frame and host stack pointer.
BEGIN stub_enter
    .irp register, rbp, rbx, r12, r13, r14, r15
        TRACKED_PUSH \register
        .cfi_rel_offset \register, 0
    .endr
    TRACKED_PUSH rdi // aligns the stack
    mov rbp, rsp // only for a debugger
    .cfi_def_cfa_register rbp
    mov [rdi + STORE_HOST_STACK_POINTER], rsp
    mov r15, rsi
    mov r11, rdx
    mov rbx, [rdi + STORE_OVERFLOW]
    TO_GUEST rdi
    jne .Linterrupted_at_entry
    ARGUMENTS LOAD, rbx
    call r11
    LABEL stub_entry_return
    mov r15, [r15 + INSTANCE_STORE]
    RESULTS SAVE, rbx
    mov rsp, [r15 + STORE_HOST_STACK_POINTER]
    mov eax, 1
.Lreturn_to_host:
    .cfi_def_cfa_register rsp
    .cfi_remember_state
    .irp register, rdi, r15, r14, r13, r12, rbx, rbp
        TRACKED_POP \register
    .endr
    ret
    .cfi_restore_state
    LABEL stub_leave
    xor eax, eax
    jmp .Lreturn_to_host
.Linterrupted_at_entry:
    .cfi_undefined rip // there may be no guest frame to go back to
    mov r15, rdi
    // The stack pointer is at the exit frame, and r15 holds the store.
.Linterrupted:
    mov [r15 + STORE_EXIT_FRAME], rsp
    mov edx, STOP_INTERRUPTED
    // The same but for the stack pointer, with a HostResult in rax and rdx.
.Lstop:
    mov rsp, [r15 + STORE_HOST_STACK_POINTER]
    mov rdi, r15
    mov rsi, rax
    call unwind_guest
    test al, al
    jz stub_leave
    RETURN_TO_GUEST
END

BEGIN stub_foreign_call
    mov r11, [r15 + INSTANCE_CALLEE]
    mov r11d, [r11 + ENTRY_KEY]
    cmp r11d, [r15 + INSTANCE_EXPECTED_KEY]
    jne .Lother_type
    LABEL stub_import_call
    FIND_CALLEE
    cmp qword ptr [r11 + FUNCTION_INSTANCE], 0
    jne .Lswitch
    jmp [r11 + ENTRY_CODE]

.Lswitch:
    mov byte ptr [rsp - 64], 0 // if any push below would overflow the stack, this does first
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    TRACKED_PUSH rdi
    TRACKED_PUSH r8
    mov r15, [r11 + FUNCTION_INSTANCE]
    PIN_BASE
    lea rdi, [rip + stub_switch_return]
    cmp rdi, [rsp + 24]
    TRACKED_POP r8
    TRACKED_POP rdi
    je .Lreuse_frame
    call [r11 + ENTRY_CODE]
    LABEL stub_switch_return
    TRACKED_POP r15
    .cfi_restore r15
    PIN_BASE
    ret
.Lreuse_frame:
    .cfi_adjust_cfa_offset 8
    add rsp, 8
    .cfi_adjust_cfa_offset -8
    jmp [r11 + ENTRY_CODE]

    // Looks for the expected id among the ancestors of the function's type.
.Lother_type:
    test r11d, r11d
    jz .Lnull_entry
    mov byte ptr [rsp - 16], 0
    TRACKED_PUSH rax
    TRACKED_PUSH rcx
    FIND_CALLEE
    mov r11, [r11 + FUNCTION_TYPE]
    movzx ecx, byte ptr [r11 + TYPE_DEPTH]
1:  sub ecx, 1
    jb 2f
    mov rax, [r11 + TYPE_ANCESTORS + rcx * 8]
    mov eax, [rax + TYPE_ID]
    cmp eax, [r15 + INSTANCE_EXPECTED_KEY]
    jne 1b
2:  TRACKED_POP rcx
    TRACKED_POP rax
    je stub_import_call
    mov edx, STOP_TYPE_MISMATCH
    jmp .Ltrap
.Lnull_entry:
    mov edx, STOP_UNINITIALIZED_ELEMENT
.Ltrap:
    TO_HOST
    jmp .Lstop
END

// The helper's number gives way to the instance, and the other arguments are already in place.
BEGIN stub_helper_call
    lea r11, [rip + helper_functions]
    mov r11, [r11 + rdi * 8]
    mov rdi, r15
    TO_HOST
    call r11
    test edx, edx
    jnz .Lstop
    RETURN_TO_GUEST
END

BEGIN stub_host_call
    FIND_CALLEE
    TO_HOST
    push r11
    mov r11, [r15 + STORE_OVERFLOW]
    ARGUMENTS SAVE, r11
    pop rdi
    // A call back into the guest changes the store's exit frame, so a debugger needs a copy.
    .rept 2
        push qword ptr [r15 + STORE_EXIT_FRAME]
    .endr
    FRAME_ADDRESS_AT DWARF_RSP, 0
    call call_host_from_guest
    test rax, rax
    jnz .Lhost_error
    mov r11, [r15 + STORE_OVERFLOW]
    RESULTS LOAD, r11
    RETURN_TO_GUEST
.Lhost_error:
    xor edx, edx
    jmp .Lstop
END

// The host's stack takes eight slots and then a wm_caller.
.macro DIRECT_HOST_CALL name, result
BEGIN \name
    FIND_CALLEE
    TO_HOST
    sub rsp, 8 * 16 + 16
    EACH_INTEGER_ARGUMENT SAVE, rsp, 16
    mov rax, [r15 + STORE_EXIT_FRAME]
    lea rdi, [rsp + 8 * 16]
    mov [rdi], r11
    mov [rdi + 8], rax
    mov rsi, [r11 + FUNCTION_DATA]
    mov rdx, rsp
    FRAME_ADDRESS_AT DWARF_RSP, (8 * 16 + 8)
    call [r11 + FUNCTION_RAW_CALLBACK]
    test rax, rax
    jnz .Lhost_error
    mov \result, [rsp]
    RETURN_TO_GUEST
END
.endm

DIRECT_HOST_CALL stub_host_call_32, eax
DIRECT_HOST_CALL stub_host_call_64, rax

BEGIN stub_first_call
    TO_HOST
    push r11
    mov r11, [r15 + STORE_OVERFLOW]
    ARGUMENTS SAVE, r11
    pop rsi
    mov rdi, r15
    call call_demand_function
    test edx, edx
    jnz .Lhost_error
    push rax
    mov r11, [r15 + STORE_OVERFLOW]
    ARGUMENTS LOAD, r11
    pop r11
    TO_GUEST r15
    jne .Linterrupted
    TRACKED_POP r15
    .cfi_restore r15
    jmp r11
END

    LABEL stubs_end
    .size __morestack, . - __morestack

#endif

    .section .note.GNU-stack, "", %progbits
