// The AArch64 opcodes: what the columns of opcodes.def mean. A form names fields of A64Instruction.
#pragma once

#include "munch/machine.h"

typedef enum A64Opcode {
    A64_BEFORE_OPCODES = MACHINE_FIRST_TARGET_OPCODE - 1,
#define A64_OPCODE(name, ...) A64_##name,
#include "munch/a64/opcodes.def"
#undef A64_OPCODE
    A64_OPCODE_END
} A64Opcode;

typedef enum A64Result {
    A64_RESULT_NONE,
    A64_RESULT_FLAGS,
    A64_RESULT_NEW,
    A64_RESULT_EARLY, // is written while the sources are still needed
    A64_RESULT_TIED,  // replaces the first source
} A64Result;

// Which fields an instruction has beside its registers, and what they mean.
typedef enum A64Form {
    A64_FORM_FIXED,
    A64_FORM_PAGE, // `immediate` counts pages of 4 KiB from the instruction's own
    // `size` is 32 or 64 bits.
    A64_FORM_INTEGER,
    A64_FORM_SHIFTED,     // the second source is shifted by `modifier` and `amount`
    A64_FORM_EXTENDED,    // it is extended by `modifier`, then shifted left by `amount`
    A64_FORM_ARITHMETIC,  // `immediate` passes a64_is_arithmetic_immediate
    A64_FORM_LOGICAL,     // `immediate` passes a64_is_logical_immediate
    A64_FORM_HALFWORD,    // 16 bits of `immediate`, shifted left by `amount`
    A64_FORM_FIELD_DOWN,  // `immediate` bits move from bit `amount` to bit 0
    A64_FORM_FIELD_UP,    // `immediate` bits move from bit 0 to bit `amount`
    A64_FORM_FUNNEL,      // both sources side by side, shifted right by `amount`
    A64_FORM_CONDITIONAL, // `condition`
    A64_FORM_CHAINED,     // compares if `condition` holds, and else sets the flags to `amount`
    // `size` is that of the float, or of each lane.
    A64_FORM_FLOAT,
    A64_FORM_FLOAT_CONDITIONAL,
    A64_FORM_FLOAT_IMMEDIATE,
    A64_FORM_CONVERSION,       // and `integer_size`
    A64_FORM_VECTOR_IMMEDIATE, // 8 bits of `immediate`, shifted left by `amount`
    A64_FORM_LANES,
    A64_FORM_LEFT_SHIFT, // by `amount`
    A64_FORM_RIGHT_SHIFT,
    A64_FORM_LANE,   // lane `amount`; an insertion from a vector takes its lane `immediate`
    A64_FORM_WINDOW, // from byte `amount` on
    // `size` bytes at base + index + `immediate`, the index as in A64_FORM_EXTENDED. The zero
    // register stands for no index. The emitter computes whatever part does not encode.
    A64_FORM_ACCESS,
    A64_FORM_REPLICATE,
    A64_FORM_LANE_ACCESS, // of lane `lane`
    A64_FORM_ORDERED,
    A64_FORM_ADDRESS, // gives the address itself
    A64_FORM_PAIR,
    // The rest are not single words.
    A64_FORM_BRANCH,    // on `condition`, on a whole register, or on its bit `amount`
    A64_FORM_SWITCH,    // its origin has the cases; the index is at most `immediate`
    A64_FORM_EXCLUSIVE, // `immediate` is the opcode that an UPDATE applies
    A64_FORM_BITSELECT, // bits of the first source where the third has ones, else of the second
} A64Form;

typedef struct A64OpcodeInfo {
    uint32_t bits;
    uint8_t result;
    uint8_t source_count;
    uint8_t form;
    uint8_t weight; // in one-cycle instructions
} A64OpcodeInfo;

extern const A64OpcodeInfo a64_opcodes[A64_OPCODE_END];
