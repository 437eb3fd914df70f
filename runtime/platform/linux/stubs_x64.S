// The stubs of stubs.h for an x86-64 host. wasm/abi/abi.h has the guest's convention.
//
// Every register that the guest expects to survive a call also survives a call to C, so the stubs
// save only the instance. While they are on the host's stack, its register holds the Call.
//
// A guest leaves the upper halves of vector registers in use, which would slow down the host's SSE
// instructions. So each way to the host has a vzeroupper.
#ifdef __x86_64__

#include <features.h>

#include "runtime/platform/stub_layout.h"
#include "runtime/platform/thread_local.h"
#include "runtime/platform/linux/stub_macros.inc"

#define SYSCALL_ARCH_PRCTL 158
#define ARCH_SET_GS 0x1001
#define DEFAULT_MXCSR 0x1f80
#define MXCSR_STATUS_BITS 0x3f
#define DWARF_RSP 7
#define DWARF_R15 15
#define DWARF_RIP 16
#define HOST_FRAME_SIZE 64 // of stub_enter, with its return address

    .intel_syntax noprefix

// The offset of thread_state from fs. It may change the flags. The register is not rax.
.macro THREAD_OFFSET register
#if HAS_STATIC_TLS
    mov \register, [rip + thread_state@gottpoff]
#else
    mov \register, rax
    lea rax, [rip + thread_state@tlsdesc]
    call [rax + thread_state@tlscall]
    xchg \register, rax
#endif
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

// Tells an unwinder that stub_enter's frame starts this far above the stack pointer.
.macro HOST_FRAME_AT offset
    .cfi_def_cfa rsp, \offset + HOST_FRAME_SIZE
    .set .Lplace, -16
    .irp register, rbp, rbx, r12, r13, r14, r15
        .cfi_offset \register, .Lplace
        .set .Lplace, .Lplace - 8
    .endr
.endm

// Completes a StubFrame below the return address, and moves to the host's stack.
.macro TO_HOST
    vzeroupper
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    mov r15, [r15 + INSTANCE_STORE]
    mov r15, [r15 + STORE_CALL]
    mov [r15 + CALL_EXIT_FRAME], rsp
    STUB_FRAME_AT DWARF_R15, CALL_EXIT_FRAME
    mov rsp, [r15 + CALL_HOST_STACK_POINTER]
.endm

// Moves to the guest's stack. The interrupting signal does nothing to a call that has an exit
// frame, so the store's flags must be read after that frame is cleared.
.macro TO_GUEST flagged=.Lpoll_and_return
    mov rsp, [r15 + CALL_EXIT_FRAME]
    .cfi_def_cfa rsp, 16
    mov qword ptr [r15 + CALL_EXIT_FRAME], 0
    mov r15, [r15 + CALL_STORE]
    cmp word ptr [r15 + STORE_INTERRUPTIONS], 0
    jne \flagged
.endm

.macro RETURN_TO_GUEST
    TO_GUEST
    TRACKED_POP r15
    .cfi_restore r15
    ret
.endm

// Applies `move` to the guest's callee-saved registers, and their places in the Call.
.macro KEPT_REGISTERS move
    .set .Lplace, CALL_REGISTERS + 8
    .irp register, rbx, rbp, r12, r13, r14
        \move mov, \register, r15 + .Lplace
        .set .Lplace, .Lplace + 8
    .endr
.endm

// The same for all the others, and a PollFrame that has no StubFrame of its own yet.
.macro VOLATILE_REGISTERS move
    EACH_INTEGER_ARGUMENT \move, rsp+8, 8
    \move mov, r11, rsp + 72
    .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move vmovups, ymm\index, rsp + 80 + \index * 32
    .endr
.endm

// Saves the host's registers for the Call in rdi.
.macro OPEN_HOST_FRAME
    .irp register, rbp, rbx, r12, r13, r14, r15
        TRACKED_PUSH \register
        .cfi_rel_offset \register, 0
    .endr
    TRACKED_PUSH rdi // see ENTRY_FRAME_CALL_WORD
    mov [rdi + CALL_HOST_STACK_POINTER], rsp
.endm

.macro FIND_CALLEE
    mov r11, [r15 + INSTANCE_CALLEE]
    mov r11, [r11 + ENTRY_FUNCTION]
.endm

.macro FIND_CONTINUATION
    mov r11, [r15 + INSTANCE_STORE]
    mov r11, [r11 + STORE_CALL]
    mov r11, [r11 + CALL_CONTINUATION]
.endm

// Applies ARGUMENTS or RESULTS to the Transfer of the Call. Changes r11.
.macro TRANSFER values, move
    mov r11, [r15 + CALL_STORE]
    mov r11, [r11 + STORE_OVERFLOW]
    \values \move, r11
.endm

// Makes r15 the instance in r8, and gives gs its base. Changes only rdi and r8.
.macro SWITCH_INSTANCE
    xchg r15, r8
    mov rdi, [r15 + INSTANCE_PINNED_BASE]
    test rdi, rdi
    jz 1f
    cmp rdi, [r8 + INSTANCE_PINNED_BASE]
    je 1f
    call stub_set_base
1:
.endm

// Sets the flags for "equal" where float_arithmetic_is_default gives true.
.macro ARITHMETIC_IS_DEFAULT
    vmovaps xmm0, [rip + float_test_operands]
    vsubps xmm0, xmm0, [rip + float_test_operands + 16]
    vroundps xmm0, xmm0, 10
    vroundps xmm1, [rip + float_test_operands + 32], 12
    vpcmpeqd xmm0, xmm0, xmm1
    vmovmskps ecx, xmm0
    cmp ecx, 0xf
.endm

// Calls what may not return. The stub has taken `size` bytes of the host's stack, and the lowest
// eight hold the address of its StubFrame.
.macro CALL_HOST size, function:vararg
END
    .cfi_startproc
    HOST_FRAME_AT \size
.Lcall_start\@:
    call \function
.Lcall_end\@:
END
    DEBUGGER_SEES_GUEST .Lcall_start\@, .Lcall_end\@, DWARF_RSP, DWARF_R15, DWARF_RIP
    .cfi_startproc
    STUB_FRAME_AT DWARF_RSP, 0
    .cfi_offset r15, -16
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
    THREAD_OFFSET r8
    cmp byte ptr fs:[r8 + THREAD_INSPECTION], 0 // INSPECTION_NONE
    je 1f
    rdgsbase r8
    cmp r8, rdi
    je 2f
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

BEGIN stub_call_on_stack
    TRACKED_PUSH rbp
    .cfi_rel_offset rbp, 0
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov rsp, rdx
    call rsi
    leave
    .cfi_def_cfa rsp, 8
    ret
END

// A task may return on another stack of the host than it began on, so only the Call knows that.
BEGIN stub_enter
    OPEN_HOST_FRAME
    mov r15, rsi
    mov r11, rdx
    mov rbx, rcx // see ENTRY_BUFFER_REGISTER
    mov rsp, rdi
    .cfi_escape DW_CFA_def_cfa_expression, 5, DW_OP_breg0 + DWARF_RSP, CALL_HOST_STACK_POINTER, \
        DW_OP_deref, DW_OP_plus_uconst, HOST_FRAME_SIZE
    mov qword ptr [rdi + CALL_EXIT_FRAME], 0
    mov rax, [rsi + INSTANCE_STORE]
    cmp word ptr [rax + STORE_INTERRUPTIONS], 0
    jne .Lflagged_at_entry
.Lenter:
    ARGUMENTS LOAD, rbx
.Lcall_entry:
    call r11
    LABEL stub_entry_return
    RESULTS SAVE, rbx
    xor edx, edx
.Lleave_guest:
    mov rcx, [rsp + CALL_HOST_STACK_POINTER]
    mov [rsp + CALL_EXIT_FRAME], rsp
    mov rsp, rcx
    // The stack pointer is the Call's, and a HostResult is in rax and rdx.
.Lreturn_to_host:
    .cfi_remember_state
    .cfi_def_cfa rsp, HOST_FRAME_SIZE
    vzeroupper
    .irp register, rdi, r15, r14, r13, r12, rbx, rbp
        TRACKED_POP \register
    .endr
    ret
    .cfi_restore_state
.Lflagged_at_entry:
    test dword ptr [rax + STORE_INTERRUPTIONS], FLAGS_AGAINST_ENTRY
    jz .Lenter
    mov edx, STOP_INTERRUPTED
    jmp .Lleave_guest
    HOST_FRAME_AT 0
    LABEL stub_leave
    mov edx, STOP_BY_SIGNAL
    jmp .Lreturn_to_host

    // Nothing of a dropped call is left but the frame of stub_enter, where the stack pointer is.
.Lhost_stop:
    cmp edx, STOP_BY_DROP
    je .Lreturn_to_host
    // The Call is in r15, the stack is the host's, and a HostResult is in rax and rdx.
.Lstop:
    mov rdi, r15
    mov rsi, rax
    call unwind_guest
    test rax, rax
    jz 1f
    KEPT_REGISTERS SAVE
    mov edx, STOP_BY_ERROR
    jmp .Lreturn_to_host
    .cfi_undefined rip
1:  RETURN_TO_GUEST
END

BEGIN stub_resume
    OPEN_HOST_FRAME
    mov r15, rdi
    KEPT_REGISTERS LOAD
    .rept 2
        TRACKED_PUSH [r15+CALL_EXIT_FRAME]
    .endr
    CALL_HOST 16, task_step
    test rax, rax
    jz .Lgo_on
    test edx, edx
    jnz .Lgo_on
    // A task that begins has the return address of stub_enter's call in place, and makes that call
    // even so. After a jump, the processor would mispredict every return on the way to the host.
    mov rcx, [r15 + CALL_EXIT_FRAME]
    lea rsi, [rip + stub_entry_return]
    cmp rsi, [rcx + 8]
    jne .Lgo_on
    add rsp, 16
    STUB_FRAME_AT DWARF_R15, CALL_EXIT_FRAME
    push rax
    TRANSFER ARGUMENTS, LOAD
    pop r11
    TO_GUEST .Lpoll_and_jump
    TRACKED_POP r15
    .cfi_restore r15
    add rsp, 8
    .cfi_adjust_cfa_offset -8
    jmp .Lcall_entry
END

// Completes a PollFrame below a StubFrame and its own return address, and calls slice_poll. Takes
// the PollOrigin in r15. If it returns, only that register has changed.
    .p2align 4
    .cfi_startproc
.Lpoll:
    pushfq
    .cfi_adjust_cfa_offset 8
    sub rsp, POLL_SAVED_SIZE - 16
    .cfi_def_cfa_offset POLL_SAVED_SIZE
    mov [rsp], r15
    VOLATILE_REGISTERS SAVE
    vzeroupper
    mov r15, [rsp + POLL_SAVED_SIZE]
    call .Lask
.Lpolled:
    VOLATILE_REGISTERS LOAD
    add rsp, POLL_SAVED_SIZE - 16
    .cfi_def_cfa_offset 16
    popfq
    .cfi_def_cfa_offset 8
    ret
.Lask:
    TO_HOST
    mov rdi, r15
    call slice_poll
    test edx, edx
    jnz .Lstop
    RETURN_TO_GUEST

    // The stack pointer is at a StubFrame. A poll that returns asks again, and adds no other.
    .cfi_def_cfa rsp, 16
    .cfi_offset r15, -16
.Lpoll_and_return:
    lea r15, [rip + .Lpolled]
    cmp r15, [rsp + 8]
    je 1f
    mov r15d, ORIGIN_AT_CALL
.Lpoll_from_origin:
    call .Lpoll
    pop r15
    ret
1:  pop r15
    jmp .Lask
.Lpoll_and_jump:
    mov r15d, ORIGIN_AT_CALL
    call .Lpoll
    pop r15
    jmp r11
END

BEGIN stub_pause
    .cfi_undefined rip
    .rept 2
        push r15
    .endr
    mov r15d, ORIGIN_AS_NOTED
    call .Lpoll
    .rept 2
        pop r15
    .endr
    LABEL stub_pause_end
    ud2
END

BEGIN stub_foreign_call
    mov r11, [r15 + INSTANCE_CALLEE]
    mov r11d, [r11 + ENTRY_KEY]
    cmp r11d, [r15 + INSTANCE_EXPECTED_KEY]
    jne .Lother_type
    // A loop of such calls spends nearly all of its time here, where no signal can stop it.
    LABEL stub_import_call
    mov r11, [r15 + INSTANCE_STORE]
    cmp word ptr [r11 + STORE_INTERRUPTIONS], 0
    jne .Lpoll_before_call
.Lcall_import:
    FIND_CALLEE
    cmp qword ptr [r11 + FUNCTION_INSTANCE], 0
    jne .Lswitch
    jmp [r11 + ENTRY_CODE]

.Lswitch:
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    TRACKED_PUSH rdi
    TRACKED_PUSH r8
    mov r8, [r11 + FUNCTION_INSTANCE]
    SWITCH_INSTANCE
    lea rdi, [rip + stub_switch_return]
    cmp rdi, [rsp + 24]
    TRACKED_POP r8
    TRACKED_POP rdi
    je .Lreuse_frame
    call [r11 + ENTRY_CODE]
    LABEL stub_switch_return
    TRACKED_POP r8
    .cfi_register r15, r8
    SWITCH_INSTANCE
    ret
.Lreuse_frame:
    .cfi_restore r15
    .cfi_adjust_cfa_offset 8
    add rsp, 8
    .cfi_adjust_cfa_offset -8
    jmp [r11 + ENTRY_CODE]

    // Each way has an indirect branch of its own, since one with a single target is faster.
    .p2align 4
    LABEL stub_adapter_call
    FIND_CALLEE
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    mov r15, [r11 + FUNCTION_INSTANCE]
    call [r11 + ENTRY_CODE]
    // The instance that returns says nothing about the base in gs.
.Ladapter_return:
    TRACKED_POP r15
    .cfi_restore r15
    mov rdi, [r15 + INSTANCE_PINNED_BASE]
    jmp stub_set_base

    .p2align 4
    LABEL stub_sealed_unpinned_call
    lea r11, [rip + .Ladapter_return]
    cmp r11, [rsp]
    jne 1f
    FIND_CALLEE
    mov r15, [r11 + FUNCTION_INSTANCE]
    jmp [r11 + ENTRY_CODE]
1:  FIND_CONTINUATION
    test r11, r11
    jnz .Lseal
    FIND_CALLEE
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    mov r15, [r11 + FUNCTION_INSTANCE]
    call [r11 + ENTRY_CODE]
    TRACKED_POP r15
    .cfi_restore r15
    ret

    // Only a return leaves this frame and lets the continuation go on; see instance_make_adapter.
    LABEL stub_sealed_call
    FIND_CONTINUATION
    test r11, r11
    jz stub_import_call
.Lseal:
    inc qword ptr [r11 + CONTINUATION_SEAL_COUNT]
    TRACKED_PUSH r15
    call stub_import_call
    LABEL stub_sealed_return
    FIND_CONTINUATION
    dec qword ptr [r11 + CONTINUATION_SEAL_COUNT]
    TRACKED_POP r15
    ret

    // Looks for the expected id among the ancestors of the function's type.
.Lother_type:
    test r11d, r11d
    jz .Lnull_entry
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
.Lpoll_before_call:
    lea r11, [rip + .Lcall_import]
    push r15
    jmp .Lpoll_and_jump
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
    jnz .Lhelper_stop
    .cfi_remember_state
    RETURN_TO_GUEST
    .cfi_restore_state
.Lhelper_stop:
    cmp edx, STOP_BY_SWITCH
    jb .Lstop
    .cfi_undefined rip
    // The SwitchPoint is in rax. All of it is loaded before anything is stored.
    .set .Lplace, 0
    .irp register, rcx, rsi, rdi, r8, r9, r10
        mov \register, [rax + .Lplace]
        .set .Lplace, .Lplace + 8
    .endr
    mov r11, [r15 + CALL_EXIT_FRAME]
    .set .Lplace, 0
    .irp register, r11, rbx, rbp, r12, r13, r14
        mov [rax + .Lplace], \register
        .set .Lplace, .Lplace + 8
    .endr
    mov [r15 + CALL_EXIT_FRAME], rcx
    mov rbx, rsi
    mov rbp, rdi
    mov r12, r8
    mov r13, r9
    mov r14, r10
    jne 1f
    // The processor would predict that a return goes to where this stub was called from.
    TO_GUEST
    pop r15
    pop r11
    jmp r11
1:  mov rdi, r15
    call switching_step
    jmp .Lact_on_step
END

// A debugger looks for the rule of a frame just before its return address.
    .cfi_startproc
    .cfi_undefined rip
    nop
    LABEL stub_continuation_return
    lea r11, [rip + stub_continuation_return]
    push r11
    TO_HOST
    TRANSFER RESULTS, SAVE
    mov rdi, r15
    call switching_finish
    jmp .Lhelper_stop
END

BEGIN stub_host_call
    FIND_CALLEE
    TO_HOST
    mov [r15 + CALL_REGISTERS], r11
    KEPT_REGISTERS SAVE
    push r11
    TRANSFER ARGUMENTS, SAVE
    pop rdi
    .rept 2
        push qword ptr [r15 + CALL_EXIT_FRAME]
    .endr
    mov rsi, r15
    CALL_HOST 16, call_host_from_guest
    add rsp, 16
    STUB_FRAME_AT DWARF_R15, CALL_EXIT_FRAME
    test edx, edx
    jnz .Lhost_stop
.Lreturn_results:
    TRANSFER RESULTS, LOAD
    RETURN_TO_GUEST
END

.macro SAVE_FIRST_INTEGERS place, step
    .set .Lplace, \place
    .irp register, rdi, rsi, rdx, rcx, r8, r9
        mov [rsp + .Lplace], \register
        .set .Lplace, .Lplace + \step
    .endr
.endm

.macro SAVE_RESULT_KIND register
    vmovd [rsp + CHECKED_KIND], \register
    vmovd [rsp + CHECKED_RESULT], \register
    mov qword ptr [rsp + CHECKED_RESULT + VALUE_BITS], 0
.endm

// Makes the wm_values of a checked function, whose kinds are in xmm0 to xmm2.
.macro SAVE_VALUES
    SAVE_FIRST_INTEGERS (CHECKED_ARGUMENTS+VALUE_BITS), VALUE_SIZE
    vmovd [rsp + CHECKED_ARGUMENTS], xmm0
    .irp lane, 1, 2, 3
        vpextrd [rsp + CHECKED_ARGUMENTS + \lane * VALUE_SIZE], xmm0, \lane
    .endr
    vmovd [rsp + CHECKED_ARGUMENTS + 4 * VALUE_SIZE], xmm1
    vpextrd [rsp + CHECKED_ARGUMENTS + 5 * VALUE_SIZE], xmm1, 1
    SAVE_RESULT_KIND xmm2
.endm

// Puts each of the registers at its place, as the bytes of r10 give them, up to the first zero.
.macro SCATTER move, registers:vararg
    .irp register, \registers
        movzx eax, r10b
        test eax, eax
        jz .Lscattered\@
        \move [rsp + rax], \register
        shr r10, 8
    .endr
.Lscattered\@:
.endm

// The places are in xmm11, the last two integers in xmm12 and xmm13, and the kinds in xmm8 to xmm10.
.macro SAVE_MIXED is_checked
    vmovq r10, xmm11
    SCATTER mov, rdi, rsi, rdx, rcx, r8, r9
    SCATTER vmovq, xmm12, xmm13
    vpextrq r10, xmm11, 1
    SCATTER vmovups, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    .if \is_checked
        .irp lane, 0, 1, 2, 3
            vpextrd [rsp + CHECKED_ARGUMENTS + \lane * VALUE_SIZE], xmm8, \lane
        .endr
        vptest xmm9, xmm9
        jz .Lhas_few\@
        .irp lane, 0, 1, 2, 3
            vpextrd [rsp + CHECKED_ARGUMENTS + (4 + \lane) * VALUE_SIZE], xmm9, \lane
        .endr
.Lhas_few\@:
        SAVE_RESULT_KIND xmm10
    .endif
.endm

// This does what call_release_thread does, and what call_resume does if the host function has
// changed nothing. Leaving those to C would make such a call take half as long again.
//
// Each half loads what it needs before it stores. Where speculative store bypass is disabled, as in
// many virtual machines, a load waits for the addresses of all stores before it.
.macro QUICK_HOST_CALL name, result, is_checked, is_mixed
BEGIN \name
    vzeroupper
    FIND_CALLEE
    .if \is_mixed
        vmovups xmm11, [r11 + FUNCTION_PLACES]
        vmovq xmm12, rax
        vmovq xmm13, r10
        .if \is_checked
            vmovups xmm8, [r11 + FUNCTION_PARAMETER_KINDS]
            vmovups xmm9, [r11 + FUNCTION_PARAMETER_KINDS + 16]
            vmovd xmm10, [r11 + FUNCTION_RESULT_KIND]
        .endif
    .elseif \is_checked
        vmovups xmm0, [r11 + FUNCTION_PARAMETER_KINDS]
        vmovq xmm1, [r11 + FUNCTION_PARAMETER_KINDS + 16]
        vmovd xmm2, [r11 + FUNCTION_RESULT_KIND]
    .endif
    mov rax, [r15 + INSTANCE_STORE]
    mov rax, [rax + STORE_CALL]
    THREAD_OFFSET r10
    TRACKED_PUSH r15
    .cfi_offset r15, -16
    mov qword ptr fs:[r10 + THREAD_RUNNING], 0
    mov r10, rsp
    .cfi_def_cfa_register r10
    mov [rax + CALL_EXIT_FRAME], rsp
    mov rsp, [rax + CALL_HOST_STACK_POINTER]
    sub rsp, RAW_FRAME_SIZE
    .if \is_mixed
        vmovq xmm14, [rax + CALL_SERIAL]
        vmovq [rsp + RAW_CALLER + CALLER_SERIAL], xmm14
    .else
        .if \is_checked
            SAVE_VALUES
        .else
            SAVE_FIRST_INTEGERS RAW_SLOTS, 16
        .endif
        mov rcx, [rax + CALL_SERIAL]
        mov [rsp + RAW_CALLER + CALLER_SERIAL], rcx
    .endif
    mov [rsp], r10
    mov [rsp + RAW_CALLER + CALLER_FUNCTION], r11
    mov [rsp + RAW_CALLER + CALLER_INSTANCE], r15
    cmp dword ptr [rax + CALL_HOST_FLOAT_MODE], DEFAULT_MXCSR
    jne .Lrestore_mode\@
.Lcall\@:
    .if \is_mixed
        STUB_FRAME_AT DWARF_RSP, 0
        SAVE_MIXED \is_checked
    .endif
    lea rdi, [rsp + RAW_CALLER]
    mov rsi, [r11 + FUNCTION_DATA]
    .if \is_checked
        lea rdx, [rsp + CHECKED_ARGUMENTS]
        lea rcx, [rsp + CHECKED_RESULT]
        CALL_HOST RAW_FRAME_SIZE, [r11 + FUNCTION_CALLBACK]
        mov ecx, [rsp + CHECKED_RESULT]
        xor ecx, [rsp + CHECKED_KIND]
        or rcx, rax
        jnz .Lrefuse\@
    .else
        lea rdx, [rsp + RAW_SLOTS]
        CALL_HOST RAW_FRAME_SIZE, [r11 + FUNCTION_RAW_CALLBACK]
        test rax, rax
        jnz .Lresume\@
    .endif
    mov rsi, [r15 + INSTANCE_STORE]
    mov rdi, [rsi + STORE_CALL]
    THREAD_OFFSET r8
    mov ecx, fs:[r8 + THREAD_ID]
    or rcx, [rsp + RAW_CALLER + CALLER_SERIAL]
    cmp rcx, [rsi + STORE_TICKET]
    jne .Lresume\@
    mov rdx, [rsp]
    mov fs:[r8 + THREAD_RUNNING], rdi
    cmp byte ptr fs:[r8 + THREAD_INSPECTION], INSPECT_BY_READING
    jbe .Lread_mode\@
    ARITHMETIC_IS_DEFAULT
    jne .Lresume\@
.Lcheck_base\@:
    rdgsbase rcx
    cmp rcx, [r15 + INSTANCE_PINNED_BASE]
    jne .Lother_base\@
.Lreturn\@:
    mov \result, [rsp + RAW_SLOTS]
    .if \is_mixed
        vmovq xmm0, rax
    .endif
    .cfi_remember_state
    mov rsp, rdx
    .cfi_def_cfa rsp, 16
    mov qword ptr [rdi + CALL_EXIT_FRAME], 0
    cmp word ptr [rsi + STORE_INTERRUPTIONS], 0
    jne .Lpoll_and_return
    add rsp, 8
    .cfi_def_cfa_offset 8
    ret
    .cfi_restore_state

.Lrestore_mode\@:
    vldmxcsr [rax + CALL_HOST_FLOAT_MODE]
    mov dword ptr [rax + CALL_HOST_FLOAT_MODE], DEFAULT_MXCSR
    jmp .Lcall\@
.Lread_mode\@:
    jb .Lresume\@
    vstmxcsr [rsp - 4]
    mov ecx, [rsp - 4]
    and ecx, ~MXCSR_STATUS_BITS
    cmp ecx, DEFAULT_MXCSR
    je .Lcheck_base\@
    jmp .Lresume\@
.Lother_base\@:
    cmp qword ptr [r15 + INSTANCE_PINNED_BASE], 0
    je .Lreturn\@
    .if \is_checked
        jmp .Lresume\@
.Lrefuse\@:
        lea rdi, [rsp + RAW_CALLER]
        mov rsi, rax
        lea rdx, [rsp + CHECKED_RESULT]
        call host_function_refuse
    .endif
.Lresume\@:
    lea rdi, [rsp + RAW_CALLER]
    mov rsi, rax
    call call_resume
    mov r15, [r15 + INSTANCE_STORE]
    mov r15, [r15 + STORE_CALL]
    mov rcx, [rsp + RAW_SLOTS]
    add rsp, RAW_FRAME_SIZE
    STUB_FRAME_AT DWARF_R15, CALL_EXIT_FRAME
    test edx, edx
    jnz .Lhost_stop
    mov rax, rcx
    mov \result, \result
    vmovq xmm0, rax
    RETURN_TO_GUEST
END
.endm

QUICK_HOST_CALL stub_host_call_32, eax, 0, 0
QUICK_HOST_CALL stub_host_call_64, rax, 0, 0
QUICK_HOST_CALL stub_checked_call_32, eax, 1, 0
QUICK_HOST_CALL stub_checked_call_64, rax, 1, 0
QUICK_HOST_CALL stub_mixed_call_32, eax, 0, 1
QUICK_HOST_CALL stub_mixed_call_64, rax, 0, 1
QUICK_HOST_CALL stub_mixed_checked_call_32, eax, 1, 1
QUICK_HOST_CALL stub_mixed_checked_call_64, rax, 1, 1

BEGIN stub_trap_call
    TRACKED_PUSH r15
    mov r15d, ORIGIN_AFTER_CHECK
    jmp .Lpoll_from_origin
END

BEGIN stub_first_call
    TO_HOST
    push r11
    TRANSFER ARGUMENTS, SAVE
    pop rsi
    .rept 2
        push qword ptr [r15 + CALL_EXIT_FRAME]
    .endr
    mov rdi, r15
    CALL_HOST 16, call_demand_function
.Lgo_on:
    add rsp, 16
    STUB_FRAME_AT DWARF_R15, CALL_EXIT_FRAME
.Lact_on_step:
    test edx, edx
    jnz .Lhost_stop
    test rax, rax
    jz .Lreturn_results
    push rax
    TRANSFER ARGUMENTS, LOAD
    pop r11
    TO_GUEST .Lpoll_and_jump
    TRACKED_POP r15
    .cfi_restore r15
    jmp r11
END

    LABEL stubs_end
    .size __morestack, . - __morestack

#endif

    .section .note.GNU-stack, "", %progbits
