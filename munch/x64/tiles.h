// What the x86-64 tiles share: writing an instruction, and the operands that many of them take.
//
// Every 32-bit instruction clears the upper half of its result, so each i32 is zero-extended, and
// none cares about the upper half of an operand, so each looks through a WRAP.
#pragma once

#include "munch/patterns.h"
#include "munch/x64/immediates.h"

extern const Tile x64_integer_tiles[];
extern const Tile x64_bit_tiles[];
extern const Tile x64_memory_tiles[];
extern const Tile x64_condition_tiles[];
extern const Tile x64_float_tiles[];
extern const Tile x64_vector_tiles[];
extern const Tile x64_lane_tiles[];
extern const Tile x64_shuffle_tiles[];

// An r/m operand. A value is in `base`; an address may lack either register.
typedef struct X64Source {
    uint8_t space;
    uint8_t scale;
    Vreg base;
    Vreg index;
    int32_t displacement;
} X64Source;

// An instruction to be written. Its opcode's form says which of the operands it has.
typedef struct X64Operation {
    uint16_t opcode;
    uint8_t size; // of an integer operation
    bool locks;
    Vreg result;
    Vreg first;
    Vreg second;
    X64Source source;
    int32_t immediate;
} X64Operation;

typedef struct X64Condition {
    X64Operation test;
    X64ConditionCode code;
} X64Condition;

// A tile's argument often holds an opcode and one more small number.
#define X64_WITH(opcode, number) ((opcode) | (number) << 16)

static inline X64Opcode x64_argument_opcode(const Match *match) {
    return match->argument & UINT16_MAX;
}

static inline unsigned x64_argument_number(const Match *match) {
    return match->argument >> 16;
}

static inline unsigned x64_size_of(const Match *match, SsaValue value) {
    return ssa_type_size(tile_at(match, value)->type);
}

// The tiles of vector operations also serve those of 256 bits, whose temporaries are as wide.
static inline bool x64_is_wide(const Match *match) {
    return match->root->type == SSA_V256;
}

static inline SsaType x64_vector_type(const Match *match) {
    return x64_is_wide(match) ? SSA_V256 : SSA_V128;
}

static inline unsigned x64_vector_size(const Match *match) {
    return ssa_type_size(x64_vector_type(match));
}

static inline X64Precision x64_precision_of(const Match *match, SsaValue value) {
    return tile_at(match, value)->type == SSA_F64 ? X64_DOUBLE : X64_SINGLE;
}

static inline X64Source x64_value(Vreg value) {
    return (X64Source){.space = X64_VALUE, .base = value, .index = NO_VREG};
}

static inline X64Source x64_in_register(Vreg value) {
    return (X64Source){.space = X64_VALUE_IN_REGISTER, .base = value, .index = NO_VREG};
}

// Whether the value is a constant that a sign-extended immediate can hold.
static inline bool x64_is_immediate(const Match *match, SsaValue value, int32_t *immediate) {
    int64_t constant = 0;
    if (!tile_is_constant(match, value, &constant) || !fits_signed(constant, 32)) {
        return false;
    }
    *immediate = (int32_t)constant;
    return true;
}

// For an operand of which only `size` bytes are read.
static inline SsaValue x64_low_part(Match *match, SsaValue value, unsigned size) {
    return size < sizeof(uint64_t) ? tile_low_half(match, value) : value;
}

// operands.c

// The address of a load, store or atomic, with as much arithmetic absorbed as it can hold.
X64Source x64_address(Match *match, const SsaInstruction *access);

// The address whose computation, in `size` bytes, gives `left + right`.
X64Source x64_sum(Match *match, SsaValue left, SsaValue right, unsigned size);

// Absorbs the value if it is a load of exactly `size` bytes, and gives its address in `source`.
bool x64_absorb_load(Match *match, SsaValue value, unsigned size, X64Source *source);

// A source of `size` bytes: the load that gives the value if that can be absorbed, else the value.
X64Source x64_source(Match *match, SsaValue value, unsigned size);

// Makes one of two values the source, preferring a load and then `right`, and the other `first`.
// True if that exchanged them.
bool x64_choose_source(Match *match, SsaValue left, SsaValue right, unsigned size,
                       X64Operation *operation);

// Absorbs `constant op x` for a shift or rotate, and gives x as x64_shift_count would.
bool x64_absorb_shifted(Match *match, SsaValue value, SsaOp op, int64_t constant, SsaValue *count);

// Looks through what cannot change a count that is taken modulo the bits of `size` bytes.
SsaValue x64_shift_count(Match *match, SsaValue count, unsigned size);

// tiles.c

MachineInstruction *x64_write(Match *match, const X64Operation *operation);

// The steps of x64_write, for an instruction with operands that its form does not name.
MachineInstruction *x64_begin(Match *match, const X64Operation *operation);
void x64_add_operands(Match *match, const X64Operation *operation);
void x64_add_source(Match *match, X64Source source);

// Starts a test and its consumer. Add the consumer's operands, and then the test's.
MachineInstruction *x64_begin_consumer(Match *match, X64Consumer consumer,
                                       const X64Condition *condition);

// The shorthands below give their result, which is a new vreg if this is passed for it.
#define X64_TEMPORARY NO_VREG

// An integer instruction of any form. Its `first` and `immediate` count if it has them.
Vreg x64_integer(Match *match, X64Operation operation);

// A scalar float may be the source only of a scalar instruction: its slot has just 8 bytes.
Vreg x64_unary(Match *match, Vreg result, X64Opcode opcode, Vreg source);
Vreg x64_unary_with(Match *match, Vreg result, X64Opcode opcode, Vreg source, int immediate);
Vreg x64_binary(Match *match, Vreg result, X64Opcode opcode, Vreg first, Vreg source);
Vreg x64_binary_with(Match *match, Vreg result, X64Opcode opcode, Vreg first, Vreg source,
                     int immediate);
Vreg x64_blend(Match *match, Vreg result, X64Opcode opcode, Vreg mask, Vreg if_set, Vreg if_clear);

// A binary instruction on the way to the root.
static inline Vreg x64_step(Match *match, X64Opcode opcode, Vreg first, Vreg source) {
    return x64_binary(match, X64_TEMPORARY, opcode, first, source);
}

// A vector constant with the same bits in every lane.
Vreg x64_splat(Match *match, X64Lane lane, uint64_t bits);
Vreg x64_splat_float(Match *match, X64Precision precision, double value);

// For a root that is an integer. Those named `finish` return true, for the matcher to return.

static inline unsigned x64_root_size(const Match *match) {
    return ssa_type_size(match->root->type);
}

// The root's instruction, without its operands.
static inline X64Operation x64_root_operation(const Match *match, X64Opcode opcode) {
    return (X64Operation){.opcode = opcode, .size = x64_root_size(match), .result = match->value};
}

// An instruction with one operand, which may be memory.
static inline bool x64_finish_unary(Match *match, X64Opcode opcode, SsaValue value,
                                    int32_t immediate) {
    X64Operation operation = x64_root_operation(match, opcode);
    operation.source = x64_source(match, value, operation.size);
    operation.immediate = immediate;
    x64_write(match, &operation);
    return true;
}

// An instruction that overwrites its one operand.
static inline bool x64_finish_in_place(Match *match, X64Opcode opcode, SsaValue value,
                                       int32_t immediate) {
    X64Operation operation = x64_root_operation(match, opcode);
    operation.source = x64_value(x64_low_part(match, value, operation.size));
    operation.immediate = immediate;
    x64_write(match, &operation);
    return true;
}

static inline bool x64_finish_binary(Match *match, X64Opcode opcode, Vreg first, X64Source source) {
    X64Operation operation = x64_root_operation(match, opcode);
    operation.first = first;
    operation.source = source;
    x64_write(match, &operation);
    return true;
}

// The encoder writes add where the result meets an operand, and lea elsewhere.
static inline void x64_write_sum(Match *match, X64Operation *sum) {
    bool has_two = sum->opcode == X64_SUM;
    x64_begin(match, sum)->flags |= MACHINE_PREFERS_TIE | (has_two ? MACHINE_COMMUTES : 0);
    tile_define(match, match->value);
    if (has_two) {
        tile_use(match, sum->first);
    }
    x64_add_source(match, sum->source);
}

// condition_tiles.c

// A test of `left` against `right`, both in registers or slots, or against an immediate.
X64Condition x64_compare(X64Opcode opcode, unsigned size, Vreg left, Vreg right,
                         X64ConditionCode code);
X64Condition x64_compare_immediate(unsigned size, X64Source left, int32_t right,
                                   X64ConditionCode code);

void x64_select(Match *match, Vreg result, const X64Condition *condition, Vreg if_true,
                Vreg if_false);
