// What the stubs of both hosts share: labels, and how they describe their frames.

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_offset 0x80
#define DW_OP_deref 0x06
#define DW_OP_plus_uconst 0x23
#define DW_OP_breg0 0x70

// The address of a StubFrame is at a small offset from a register, given by its number in DWARF.
// The caller's stack pointer is 16 bytes above that frame.
#define STUB_FRAME_RULE(register, offset) \
    DW_CFA_def_cfa_expression, 5, DW_OP_breg0 + register, offset, DW_OP_deref, DW_OP_plus_uconst, 16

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

.macro STUB_FRAME_AT register, offset
    .cfi_escape STUB_FRAME_RULE(\register, \offset)
.endm

// A call to the host has two descriptions. A C++ exception or a thread that is cancelled reads
// .eh_frame, which leads straight to the host's call into the guest: guest frames need no cleaning
// up. A debugger prefers this one in .debug_frame, which leads through them. The stack pointer
// points to the address of the StubFrame.
.macro DEBUGGER_SEES_GUEST start, end, stack_pointer, instance, return_address
    .pushsection .debug_frame, "", %progbits
    .p2align 3
.Lcommon\@:
    .long .Lrange\@ - . - 4
    .long -1 // a common entry
    .byte 1, 0 // its version, and no augmentation
    .uleb128 1 // the units of code and of data
    .sleb128 -8
    .byte \return_address
    .byte STUB_FRAME_RULE(\stack_pointer, 0)
    .byte DW_CFA_offset + \instance, 2
    .byte DW_CFA_offset + \return_address, 1
    .p2align 3, 0
.Lrange\@:
    .long 20 // the bytes that follow
    .long .Lcommon\@
    .quad \start
    .quad \end - \start
    .popsection
.endm
