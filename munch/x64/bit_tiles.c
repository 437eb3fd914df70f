// x86-64 tiles for shifts, rotations, extensions and bit fields, and for counting bits.
#include "munch/x64/tiles.h"

static bool write_narrow_mask(Match *match, Vreg value, uint32_t mask) {
    X64Opcode opcode = mask == UINT8_MAX    ? X64_MOVZX_BYTE
                       : mask == UINT16_MAX ? X64_MOVZX_WORD
                       : mask == UINT32_MAX ? X64_MOV
                                            : X64_AND_IMMEDIATE;
    X64Operation operation = x64_root_operation(match, opcode);
    operation.size = sizeof(uint32_t);
    operation.source = x64_value(value);
    operation.immediate = (int32_t)mask;
    x64_write(match, &operation);
    return true;
}

// a & 0xff, a & 0xffff, a & 0xffffffff: a move that extends. Any other mask that clears the upper
// half needs only a 32-bit instruction.
static bool match_narrow_mask(Match *match) {
    int64_t mask = 0;
    return tile_is_constant(match, match->right, &mask) && (uint64_t)mask <= UINT32_MAX &&
           write_narrow_mask(match, tile_low_half(match, match->left), (uint32_t)mask);
}

// (a >> n) & mask or (a << n) & mask, where a is needed again. rorx spares the copy that a shift
// would overwrite, and the mask clears the bits that come round.
static bool match_field(Match *match) {
    const SsaInstruction *shift = tile_at(match, match->left);
    uint64_t mask = 0;
    uint64_t count = 0;
    if (shift->op != match->argument || !ssa_is_constant(match->ssa, match->right, &mask) ||
        mask > UINT32_MAX || !ssa_is_constant(match->ssa, shift->operands[1], &count) ||
        tile_use_count(match, shift->operands[0]) < 2 ||
        !tile_absorb(match, match->left, shift->op)) {
        return false;
    }
    X64Operation rotate = x64_root_operation(match, X64_RORX);
    unsigned bits = 8 * rotate.size;
    uint64_t ones = UINT64_MAX >> (64 - bits);
    count %= bits;
    mask &= shift->op == SSA_SHL ? ones << count : ones >> count;
    rotate.result = X64_TEMPORARY;
    rotate.source = x64_value(x64_low_part(match, shift->operands[0], rotate.size));
    rotate.immediate = (int32_t)(shift->op == SSA_SHL ? (bits - count) % bits : count);
    return write_narrow_mask(match, x64_integer(match, rotate), (uint32_t)mask);
}

static bool is_constant_count(const Match *match, int32_t *count) {
    int64_t constant = 0;
    if (!tile_is_constant(match, match->right, &constant)) {
        return false;
    }
    *count = (int32_t)(constant & (8 * x64_root_size(match) - 1));
    return true;
}

// The argument holds the opcodes for a count in a register and for a constant one.
static bool match_shift(Match *match) {
    unsigned size = x64_root_size(match);
    int32_t count = 0;
    if (!is_constant_count(match, &count)) {
        Vreg first = x64_shift_count(match, match->right, size);
        return x64_finish_binary(match, x64_argument_opcode(match), first,
                                 x64_source(match, match->left, size));
    }

    if (count == 1 && match->root->op == SSA_SHL) {
        X64Operation sum = x64_root_operation(match, X64_SUM);
        sum.first = x64_low_part(match, match->left, size);
        sum.source = x64_in_register(sum.first);
        x64_write_sum(match, &sum);
        return true;
    }
    return x64_finish_in_place(match, x64_argument_number(match), match->left, count);
}

static bool match_rotate(Match *match) {
    X64Operation rotate = x64_root_operation(match, match->argument);
    int32_t count = 0;
    if (is_constant_count(match, &count)) {
        return x64_finish_unary(match, X64_RORX, match->left, count); // folding made it go right
    }
    Vreg variable = x64_shift_count(match, match->right, rotate.size);
    rotate.source = x64_value(x64_low_part(match, match->left, rotate.size));
    x64_write(match, &rotate);
    tile_fixed(match, OPERAND_USE_FIXED, variable, X64_RCX);
    return true;
}

static bool match_count_bits(Match *match) {
    return x64_finish_unary(match, match->argument, match->left, 0);
}

static bool match_byte_swap(Match *match) {
    X64Source source;
    if (x64_absorb_load(match, match->left, x64_root_size(match), &source)) {
        return x64_finish_binary(match, X64_MOVBE, NO_VREG, source);
    }
    return x64_finish_in_place(match, X64_BSWAP, match->left, 0);
}

// The argument holds the opcode and the size of what it reads.
static bool match_extend(Match *match) {
    X64Source source = x64_source(match, match->left, x64_argument_number(match));
    return x64_finish_binary(match, x64_argument_opcode(match), NO_VREG, source);
}

const Tile x64_bit_tiles[] = {
    TILE(AND, field, SSA_SHR_U, OVER(SHR_U)),
    TILE(AND, field, SSA_SHL, OVER(SHL)),
    TILE(AND, narrow_mask, 0, OVER(CONSTANT)),
    TILE(SHL, shift, X64_WITH(X64_SHLX, X64_SHL_IMMEDIATE)),
    TILE(SHR_U, shift, X64_WITH(X64_SHRX, X64_SHR_IMMEDIATE)),
    TILE(SHR_S, shift, X64_WITH(X64_SARX, X64_SAR_IMMEDIATE)),
    TILE(ROTL, rotate, X64_ROL),
    TILE(ROTR, rotate, X64_ROR),
    TILE(CLZ, count_bits, X64_LZCNT),
    TILE(CTZ, count_bits, X64_TZCNT),
    TILE(POPCNT, count_bits, X64_POPCNT),
    TILE(BYTE_SWAP, byte_swap, 0),
    TILE(EXTEND8_S, extend, X64_WITH(X64_MOVSX_BYTE, 1)),
    TILE(EXTEND16_S, extend, X64_WITH(X64_MOVSX_WORD, 2)),
    TILE(EXTEND32_S, extend, X64_WITH(X64_MOVSXD, 4)),
    TILE(EXTEND_S, extend, X64_WITH(X64_MOVSXD, 4)),
    TILE(WRAP, extend, X64_WITH(X64_MOV, 4)),
    {0},
};
