// The x86-64 registers, by the hardware's numbers. target.c gives them their purposes.
#pragma once

#include "munch/target.h"

typedef enum X64Register {
    X64_RAX,
    X64_RCX,
    X64_RDX,
    X64_RBX,
    X64_RSP,
    X64_RBP,
    X64_RSI,
    X64_RDI,
    X64_R8,
    X64_R9,
    X64_R10,
    X64_R11,
    X64_R12,
    X64_R13,
    X64_R14,
    X64_R15,
    X64_XMM0 = FIRST_VECTOR_REGISTER,
} X64Register;
