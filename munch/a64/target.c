// The AArch64 target: its registers, the convention of wasm/abi/abi.h, and its tables of tiles.
#include "munch/a64/tiles.h"

#define FOUR(kind, first) kind(first), kind((first) + 1), kind((first) + 2), kind((first) + 3)
#define EIGHT(kind, first) FOUR(kind, first), FOUR(kind, (first) + 4)
#define EIGHT_DOWNWARDS(kind) kind(7), kind(6), kind(5), kind(4), kind(3), kind(2), kind(1), kind(0)

static const char *register_name(Register reg) {
    static const char names[REGISTER_COUNT][sizeof "x10"] = {
        "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12",
        "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25",
        "x26", "x27", "x28", "x29", "x30", "sp",  "v0",  "v1",  "v2",  "v3",  "v4",  "v5",  "v6",
        "v7",  "v8",  "v9",  "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",
        "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
    };
    return names[reg];
}

static const Tile *const tile_tables[] = {
    a64_condition_tiles, a64_memory_tiles,  a64_bit_tiles,
    a64_integer_tiles,   a64_float_tiles,   a64_vector_tiles,
    a64_lane_tiles,      a64_shuffle_tiles, NULL,
};

const Target target_a64 = {
    .name = "aarch64",
    // The argument registers come late, so that a value with no hint leaves them to those with one.
    .allocatable =
        {
            [CLASS_INTEGER] = {25,
                               {EIGHT(A64_X, 8), EIGHT_DOWNWARDS(A64_X), EIGHT(A64_X, 19),
                                A64_X(29)}},
            [CLASS_VECTOR] = {32,
                              {EIGHT(A64_V, 16), EIGHT(A64_V, 24), EIGHT(A64_V, 8),
                               EIGHT_DOWNWARDS(A64_V)}},
        },
    .callee_saved = (RegisterMask)0xff << A64_X(19) | (RegisterMask)1 << A64_X(29),
    .arguments = {{EIGHT(A64_X, 0)}, {EIGHT(A64_V, 0)}},
    .results = {{FOUR(A64_X, 0)}, {FOUR(A64_V, 0)}},
    .call_address_register = A64_CALL_ADDRESS,
    .instance_register = A64_INSTANCE,
    .frame_pointer = A64_X(29),
    .tile_tables = tile_tables,
    .register_name = register_name,
    .print_instruction = a64_print_instruction,
};
