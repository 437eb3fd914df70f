// The x86-64 target: its registers, the convention of wasm/abi/abi.h, and its tables of tiles.
#include "munch/x64/tiles.h"

static const char *register_name(Register reg) {
    static const char names[CLASS_COUNT][16][sizeof "xmm15"] = {
        {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
         "r13", "r14", "r15"},
        {"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
         "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"},
    };
    return names[register_class(reg)][reg % REGISTERS_PER_CLASS];
}

static const Tile *const tile_tables[] = {
    x64_bit_tiles,       x64_integer_tiles, x64_memory_tiles,
    x64_condition_tiles, x64_float_tiles,   x64_vector_tiles,
    x64_lane_tiles,      x64_shuffle_tiles, NULL,
};

#define XMM(number) (X64_XMM0 + (number))

const Target target_x64 = {
    .name = "x86_64",
    // Registers that need no REX prefix come first. As a base, r13 and r12 cost another byte.
    .allocatable =
        {
            [CLASS_INTEGER] = {14,
                               {X64_RAX, X64_RCX, X64_RDX, X64_RSI, X64_RDI, X64_R8, X64_R9,
                                X64_R10, X64_R11, X64_RBX, X64_RBP, X64_R14, X64_R13, X64_R12}},
            [CLASS_VECTOR] = {16,
                              {XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7),
                               XMM(8), XMM(9), XMM(10), XMM(11), XMM(12), XMM(13), XMM(14),
                               XMM(15)}},
        },
    .callee_saved = 1U << X64_RBX | 1U << X64_RBP | 1U << X64_R12 | 1U << X64_R13 | 1U << X64_R14,
    .arguments =
        {
            [CLASS_INTEGER] = {X64_RDI, X64_RSI, X64_RDX, X64_RCX, X64_R8, X64_R9, X64_RAX,
                               X64_R10},
            [CLASS_VECTOR] = {XMM(0), XMM(1), XMM(2), XMM(3), XMM(4), XMM(5), XMM(6), XMM(7)},
        },
    .results =
        {
            [CLASS_INTEGER] = {X64_RAX, X64_RDX, X64_RCX, X64_RSI},
            [CLASS_VECTOR] = {XMM(0), XMM(1), XMM(2), XMM(3)},
        },
    .call_address_register = X64_R11,
    .instance_register = X64_R15,
    .frame_pointer = X64_RBP,
    .tile_tables = tile_tables,
    .register_name = register_name,
    .print_instruction = x64_print_instruction,
};
