// The tables that describe the SSA operations, and the dominance query.
#include "wasm/ssa/ssa.h"

const SsaOpInfo ssa_op_info[SSA_OP_COUNT] = {
#define SSA_OPERATION(name, mnemonic, operands, properties) [SSA_##name] = {operands, properties},
#include "wasm/ssa/operations.def"
#undef SSA_OPERATION
#define IS_PRESENT(type) (OPCODE_TYPE_##type != OPCODE_TYPE_NONE)
#define VECTOR_OPCODE(name, mnemonic, prefix, code, immediate, lanes, result, first, second, \
                      third)                                                                 \
    [SSA_##name] = {1 + IS_PRESENT(second) + IS_PRESENT(third), SSA_PURE},
#include "wasm/vector_opcodes.def"
#undef IS_PRESENT
};

static const char *const op_names[SSA_OP_COUNT] = {
#define SSA_OPERATION(name, mnemonic, ...) [SSA_##name] = mnemonic,
#include "wasm/ssa/operations.def"
#undef SSA_OPERATION
#define VECTOR_OPCODE(name, mnemonic, ...) [SSA_##name] = mnemonic,
#include "wasm/vector_opcodes.def"
};

const char *ssa_op_name(SsaOp op) {
    return op_names[op];
}

const char *ssa_type_name(SsaType type) {
    static const char *const names[] = {
        [SSA_VOID] = "void", [SSA_I32] = "i32",   [SSA_I64] = "i64", [SSA_F32] = "f32",
        [SSA_F64] = "f64",   [SSA_V128] = "v128", [SSA_REF] = "ref", [SSA_V256] = "v256",
    };
    return names[type];
}

// The others name a lane, give a scalar, or narrow doubles, which AVX does across the halves.
bool ssa_op_can_be_wide(SsaOp op) {
    switch (op) {
    case SSA_I8X16_EXTRACT_LANE_S ... SSA_F64X2_REPLACE_LANE:
    case SSA_V128_ANY_TRUE:
    case SSA_I8X16_ALL_TRUE:
    case SSA_I16X8_ALL_TRUE:
    case SSA_I32X4_ALL_TRUE:
    case SSA_I64X2_ALL_TRUE:
    case SSA_I8X16_BITMASK:
    case SSA_I16X8_BITMASK:
    case SSA_I32X4_BITMASK:
    case SSA_I64X2_BITMASK:
    case SSA_F32X4_DEMOTE_F64X2_ZERO:
    case SSA_I32X4_TRUNC_SAT_F64X2_S_ZERO:
    case SSA_I32X4_TRUNC_SAT_F64X2_U_ZERO:
    case SSA_I32X4_RELAXED_TRUNC_F64X2_S_ZERO:
    case SSA_I32X4_RELAXED_TRUNC_F64X2_U_ZERO:
        return false;
    default:
        return op >= SSA_SCALAR_OP_COUNT;
    }
}

typedef struct Comparison {
    uint8_t negated;
    uint8_t mirrored;
} Comparison;

// An ordered comparison of floats has no opposite, because of NaN.
static const Comparison comparisons[SSA_SCALAR_OP_COUNT] = {
    [SSA_EQ] = {SSA_NE, SSA_EQ},        [SSA_NE] = {SSA_EQ, SSA_NE},
    [SSA_LT_S] = {SSA_GE_S, SSA_GT_S},  [SSA_LT_U] = {SSA_GE_U, SSA_GT_U},
    [SSA_GT_S] = {SSA_LE_S, SSA_LT_S},  [SSA_GT_U] = {SSA_LE_U, SSA_LT_U},
    [SSA_LE_S] = {SSA_GT_S, SSA_GE_S},  [SSA_LE_U] = {SSA_GT_U, SSA_GE_U},
    [SSA_GE_S] = {SSA_LT_S, SSA_LE_S},  [SSA_GE_U] = {SSA_LT_U, SSA_LE_U},
    [SSA_FEQ] = {SSA_FNE, SSA_FEQ},     [SSA_FNE] = {SSA_FEQ, SSA_FNE},
    [SSA_FLT] = {SSA_NOTHING, SSA_FGT}, [SSA_FGT] = {SSA_NOTHING, SSA_FLT},
    [SSA_FLE] = {SSA_NOTHING, SSA_FGE}, [SSA_FGE] = {SSA_NOTHING, SSA_FLE},
};

SsaOp ssa_negate_comparison(SsaOp op) {
    return comparisons[op].negated;
}

SsaOp ssa_mirror_comparison(SsaOp op) {
    return comparisons[op].mirrored;
}

BlockId ssa_dominator_at_depth(const SsaFunction *function, BlockId block, uint32_t depth) {
    const SsaBlock *blocks = function->blocks.items;
    while (blocks[block].dominator_depth > depth) {
        BlockId shortcut = blocks[block].dominator_shortcut;
        block = blocks[shortcut].dominator_depth >= depth ? shortcut : blocks[block].dominator;
    }
    return block;
}

bool ssa_dominates(const SsaFunction *function, BlockId dominator, BlockId block) {
    uint32_t depth = ssa_block(function, dominator)->dominator_depth;
    return ssa_dominator_at_depth(function, block, depth) == dominator;
}
