// What the shared stages know of a target: its registers, its calling convention and its tiles.
#pragma once

#include "wasm/abi/abi.h"
#include "wasm/options.h"
#include "wasm/support/text.h"

// The hardware's number for an integer register, and FIRST_VECTOR_REGISTER more for a vector one.
typedef uint8_t Register;
typedef uint64_t RegisterMask;

typedef enum RegisterClass {
    CLASS_INTEGER,
    CLASS_VECTOR,
    CLASS_COUNT,
} RegisterClass;

enum {
    REGISTERS_PER_CLASS = 32,
    FIRST_VECTOR_REGISTER = REGISTERS_PER_CLASS,
    REGISTER_COUNT = CLASS_COUNT * REGISTERS_PER_CLASS,
    NO_REGISTER = UINT8_MAX,
};

typedef struct RegisterOrder {
    uint8_t count;
    Register registers[REGISTERS_PER_CLASS];
} RegisterOrder;

struct MachineInstruction;
struct Tile;

typedef struct Target {
    const char *name;
    RegisterOrder allocatable[CLASS_COUNT]; // the cheapest first, the callee-saved ones last
    RegisterMask callee_saved;
    Register arguments[CLASS_COUNT][ARGUMENT_REGISTERS];
    Register results[CLASS_COUNT][RESULT_REGISTERS];
    // Holds the address of an indirect call or tail call. It is allocatable, caller-saved, and
    // carries no argument.
    Register call_address_register;
    Register instance_register; // not allocatable
    // Callee-saved, and allocatable like any other unless `keeps_frame_pointer`.
    Register frame_pointer;
    bool keeps_frame_pointer;
    // Several tables, so that each family of tiles has its own file. A null ends the list, and a
    // row with no matcher ends a table.
    const struct Tile *const *tile_tables;
    const char *(*register_name)(Register reg);
    // Prints one of its own instructions without the operands: "add.32 imm=8".
    void (*print_instruction)(Text *text, const struct MachineInstruction *instruction);
} Target;

extern const Target target_x64;
extern const Target target_a64;

const Target *target_for(TargetId id);
const Target *target_with_frame_pointer(Arena *arena, TargetId id);

static inline RegisterMask register_bit(unsigned reg) {
    return (RegisterMask)1 << reg;
}

static inline RegisterClass register_class(unsigned reg) {
    return reg < FIRST_VECTOR_REGISTER ? CLASS_INTEGER : CLASS_VECTOR;
}
