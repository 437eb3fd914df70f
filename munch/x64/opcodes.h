// The x86-64 opcodes: what the columns of opcodes.def mean, and the steps between related rows.
#pragma once

#include "munch/machine.h"

typedef enum X64Opcode {
    X64_BEFORE_OPCODES = MACHINE_FIRST_TARGET_OPCODE - 1,
#define X64_OPCODE(name, ...) X64_##name,
#include "munch/x64/opcodes.def"
#undef X64_OPCODE
    X64_OPCODE_END
} X64Opcode;

// The operands of an instruction, and the fields of the encoding that they go in.
typedef enum X64Form {
    X64_FORM_UNARY,         // result (reg), source
    X64_FORM_COUNT,         // the same, but some processors wait for the result's old value
    X64_FORM_MERGE,         // the same, but the upper lanes come from vvvv
    X64_FORM_DIGIT_UNARY,   // result (vvvv), source
    X64_FORM_HIGH_HALF,     // result (reg and vvvv), rdx, source
    X64_FORM_BINARY,        // result (reg), first (vvvv), source
    X64_FORM_BLEND,         // result (reg), second (the mask: immediate), first (vvvv), source
    X64_FORM_TIED,          // result (reg), first (tied), source
    X64_FORM_TIED_REVERSED, // result (r/m), first (tied), source (reg)
    X64_FORM_ACCUMULATE,    // result (reg), first (tied), second (vvvv), source
    X64_FORM_MODIFY,        // memory; or result (r/m), source (tied)
    X64_FORM_IN_OPCODE,     // result (the opcode's low bits), source (tied)
    X64_FORM_EXTRACT,       // first (reg), memory; or result (r/m), source (reg)
    X64_FORM_READ,          // first (reg), source, which a store writes
    X64_FORM_DIGIT,         // source
    X64_FORM_DIVIDE,        // source; rax is first extended into rdx
    X64_FORM_SEQUENCE,      // as its row says
} X64Form;

// A prefix and an opcode map, numbered as in the fields of VEX.
typedef enum X64Encoding {
    X64_PREFIX_66 = 1,
    X64_PREFIX_F3 = 2,
    X64_PREFIX_F2 = 3,
    X64_PREFIX_MASK = 3,
    X64_MAP_SHIFT = 2,
    X64_MAP_MASK = 3 << X64_MAP_SHIFT,
    X64_IS_VEX = 1 << 4,

    X64_IN_PLAIN = 0,
    X64_IN_0F = 1 << X64_MAP_SHIFT,
    X64_IN_0F38 = 2 << X64_MAP_SHIFT,
    X64_IN_0F3A = 3 << X64_MAP_SHIFT,
    X64_IN_F3_0F = X64_PREFIX_F3 | X64_IN_0F,
    X64_IN_VEX_0F = X64_IS_VEX | X64_IN_0F,
    X64_IN_VEX_66_0F = X64_IN_VEX_0F | X64_PREFIX_66,
    X64_IN_VEX_F3_0F = X64_IN_VEX_0F | X64_PREFIX_F3,
    X64_IN_VEX_F2_0F = X64_IN_VEX_0F | X64_PREFIX_F2,
    X64_IN_VEX_0F38 = X64_IS_VEX | X64_IN_0F38,
    X64_IN_VEX_66_0F38 = X64_IN_VEX_0F38 | X64_PREFIX_66,
    X64_IN_VEX_F3_0F38 = X64_IN_VEX_0F38 | X64_PREFIX_F3,
    X64_IN_VEX_F2_0F38 = X64_IN_VEX_0F38 | X64_PREFIX_F2,
    X64_IN_VEX_66_0F3A = X64_IS_VEX | X64_IN_0F3A | X64_PREFIX_66,
    X64_IN_VEX_F2_0F3A = X64_IS_VEX | X64_IN_0F3A | X64_PREFIX_F2,
} X64Encoding;

typedef enum X64Immediate {
    X64_IMMEDIATE_NONE,
    X64_IMMEDIATE_BYTE,
    X64_IMMEDIATE_FULL,     // of the operand's size, but at most 4 bytes
    X64_IMMEDIATE_SHORTEST, // full, or a signed byte under the neighbouring opcode
} X64Immediate;

typedef enum X64Trait {
    X64_COMMUTES = 1 << 0,
    X64_SETS_FLAGS = 1 << 1,
    X64_TESTS_RESULT = 1 << 2,  // sets the flags, with zero and sign as for its result
    X64_REGISTER_ONLY = 1 << 3, // the source cannot be memory
    X64_BYTE_SOURCE = 1 << 4,
    X64_SIZED = 1 << 5, // VEX.W follows the size, as REX.W always does
    X64_WIDE = 1 << 6,  // VEX.W is set
} X64Trait;

typedef struct X64OpcodeInfo {
    uint8_t form;
    uint8_t encoding;
    uint8_t code;
    uint8_t digit;
    uint8_t immediate;
    uint8_t weight;
    uint8_t traits;
} X64OpcodeInfo;

extern const X64OpcodeInfo x64_opcode_info[X64_OPCODE_END];

// In upper case, as in the table.
const char *x64_opcode_name(X64Opcode opcode);

// ---- Relatives ----------------------------------------------------------------------------------

// Relatives stand in a fixed order in opcodes.def, so the step from an opcode to one of them is an
// addition. All such arithmetic is below, each step with assertions for the opcodes it may be
// given.

typedef enum X64Lane {
    X64_BYTES,
    X64_WORDS,
    X64_DOUBLEWORDS,
    X64_QUADWORDS,
} X64Lane;

typedef enum X64Precision {
    X64_SINGLE,
    X64_DOUBLE,
} X64Precision;

typedef enum X64Shape {
    X64_SCALAR_SINGLE = X64_SINGLE,
    X64_SCALAR_DOUBLE = X64_DOUBLE,
    X64_F32X4,
    X64_F64X2,
    X64_SCALAR, // only in a tile's argument: as the root's type says
} X64Shape;

#define X64_CHECK(step, relative) \
    _Static_assert((step) == X64_##relative, #relative " is out of place in opcodes.def")

// ---- Operands -----------------------------------------------------------------------------------

// Of integer arithmetic whose source is a register or memory.
#define X64_WITH_IMMEDIATE(opcode) ((opcode) + 1)
#define X64_INTO_MEMORY(opcode) ((opcode) + 2)

#define X64_CHECK_IMMEDIATE(name) X64_CHECK(X64_WITH_IMMEDIATE(X64_##name), name##_IMMEDIATE)
#define X64_CHECK_UPDATE(name) \
    X64_CHECK_IMMEDIATE(name); \
    X64_CHECK(X64_INTO_MEMORY(X64_##name), name##_STORE)
X64_CHECK_UPDATE(ADD);
X64_CHECK_UPDATE(SUB);
X64_CHECK_UPDATE(AND);
X64_CHECK_UPDATE(OR);
X64_CHECK_UPDATE(XOR);
X64_CHECK_IMMEDIATE(ADC);
X64_CHECK_IMMEDIATE(SBB);

// Of a load into a vector register.
#define X64_STORE_OF(load) ((load) + 1)

X64_CHECK(X64_STORE_OF(X64_VMOVSS), VMOVSS_STORE);
X64_CHECK(X64_STORE_OF(X64_VMOVSD), VMOVSD_STORE);
X64_CHECK(X64_STORE_OF(X64_VMOVUPS), VMOVUPS_STORE);

// Of a shift of lanes whose count is in a vector.
#define X64_BY_IMMEDIATE(shift) ((shift) + (X64_VPSLLW_IMMEDIATE - X64_VPSLLW))

#define X64_CHECK_SHIFT(name) X64_CHECK(X64_BY_IMMEDIATE(X64_##name), name##_IMMEDIATE)
X64_CHECK_SHIFT(VPSLLW);
X64_CHECK_SHIFT(VPSLLD);
X64_CHECK_SHIFT(VPSLLQ);
X64_CHECK_SHIFT(VPSRLW);
X64_CHECK_SHIFT(VPSRLD);
X64_CHECK_SHIFT(VPSRLQ);
X64_CHECK_SHIFT(VPSRAW);
X64_CHECK_SHIFT(VPSRAD);

// ---- Floats -------------------------------------------------------------------------------------

// Of the opcode for single precision. A shape needs the scalar one.
#define X64_FOR_PRECISION(single, precision) ((single) + (precision))
#define X64_FOR_SHAPE(single, shape) ((single) + (shape))

#define X64_CHECK_PRECISIONS(first, second) \
    X64_CHECK(X64_FOR_PRECISION(X64_##first, X64_DOUBLE), second)
#define X64_CHECK_SHAPES(stem)                                     \
    X64_CHECK_PRECISIONS(stem##SS, stem##SD);                      \
    X64_CHECK(X64_FOR_SHAPE(X64_##stem##SS, X64_F32X4), stem##PS); \
    X64_CHECK(X64_FOR_SHAPE(X64_##stem##SS, X64_F64X2), stem##PD)
X64_CHECK_SHAPES(VADD);
X64_CHECK_SHAPES(VSUB);
X64_CHECK_SHAPES(VMUL);
X64_CHECK_SHAPES(VDIV);
X64_CHECK_SHAPES(VMIN);
X64_CHECK_SHAPES(VMAX);
X64_CHECK_SHAPES(VCMP);
X64_CHECK_SHAPES(VSQRT);
X64_CHECK_SHAPES(VROUND);
X64_CHECK_PRECISIONS(VCMPPS, VCMPPD);
X64_CHECK_PRECISIONS(VUCOMISS, VUCOMISD);
X64_CHECK_PRECISIONS(VBLENDVPS, VBLENDVPD);
X64_CHECK_PRECISIONS(VCVTSI2SS, VCVTSI2SD);
X64_CHECK_PRECISIONS(VCVTTSS2SI, VCVTTSD2SI);

// ---- Integer lanes ------------------------------------------------------------------------------

// Of the opcode for bytes. One that widens goes by the lane that it reads.
#define X64_FOR_LANE(bytes, lane) ((bytes) + (lane))

#define X64_CHECK_LANE(bytes, lane, name) X64_CHECK(X64_FOR_LANE(X64_##bytes, X64_##lane), name)
#define X64_CHECK_NARROW_LANES(stem)         \
    X64_CHECK_LANE(stem##B, WORDS, stem##W); \
    X64_CHECK_LANE(stem##B, DOUBLEWORDS, stem##D)
#define X64_CHECK_LANES(stem)     \
    X64_CHECK_NARROW_LANES(stem); \
    X64_CHECK_LANE(stem##B, QUADWORDS, stem##Q)
#define X64_CHECK_WIDENING(stem)               \
    X64_CHECK_LANE(stem##BW, WORDS, stem##WD); \
    X64_CHECK_LANE(stem##BW, DOUBLEWORDS, stem##DQ)
#define X64_CHECK_INTERLEAVING(stem) \
    X64_CHECK_WIDENING(stem);        \
    X64_CHECK_LANE(stem##BW, QUADWORDS, stem##QDQ)
X64_CHECK_LANES(VPADD);
X64_CHECK_LANES(VPSUB);
X64_CHECK_LANES(VPCMPEQ);
X64_CHECK_LANES(VPCMPGT);
X64_CHECK_LANES(VPBROADCAST);
X64_CHECK_LANES(VPEXTR);
X64_CHECK_LANES(VPINSR);
X64_CHECK_NARROW_LANES(VPMINS);
X64_CHECK_NARROW_LANES(VPMINU);
X64_CHECK_NARROW_LANES(VPMAXS);
X64_CHECK_NARROW_LANES(VPMAXU);
X64_CHECK_NARROW_LANES(VPABS);
X64_CHECK_WIDENING(VPMOVSX);
X64_CHECK_WIDENING(VPMOVZX);
X64_CHECK_INTERLEAVING(VPUNPCKL);
X64_CHECK_INTERLEAVING(VPUNPCKH);
X64_CHECK_LANE(MOVSX_BYTE, WORDS, MOVSX_WORD);
