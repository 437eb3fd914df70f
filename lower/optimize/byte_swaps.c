// Recognizes the shifts, rotations and masks that swap the bytes of an integer, for which wasm has
// no instruction.
//
// It takes the OR apart into pieces, and follows each back to where its bits came from.
#include "lower/optimize/optimize.h"

// The value, rotated left and then masked. Shifts, rotations and masks all have this form.
typedef struct Piece {
    SsaValue value;
    unsigned rotation;
    uint64_t mask;
} Piece;

static uint64_t rotate_bits(uint64_t bits, unsigned count, SsaType type) {
    uint64_t rotated = 0;
    ssa_evaluate(SSA_ROTL, type, type, bits, count, &rotated);
    return rotated & ssa_type_mask(type);
}

// Whether every bit of the piece stands where a byte swap of its value would put it.
static bool is_swapped(Piece piece, unsigned size) {
    uint64_t right_places = 0;
    for (unsigned byte = 0; byte < size; byte++) {
        unsigned origin = size - 1 - byte;
        if ((origin * CHAR_BIT + piece.rotation) % (size * CHAR_BIT) == byte * CHAR_BIT) {
            right_places |= (uint64_t)UINT8_MAX << (byte * CHAR_BIT);
        }
    }
    return (piece.mask & ~right_places) == 0;
}

// Restates the piece in terms of its value's first operand.
static bool open_piece(const Lowering *lowering, Piece *piece) {
    const SsaInstruction *instruction = built(lowering, piece->value);
    SsaOp op = instruction->op;
    SsaType type = instruction->type;
    uint64_t constant = 0;
    if ((op != SSA_AND && op != SSA_SHL && op != SSA_SHR_U && op != SSA_ROTR) ||
        !is_constant(lowering, instruction->operands[1], &constant)) {
        return false;
    }
    uint64_t kept = 0;
    ssa_evaluate(op, type, type, ssa_type_mask(type), constant, &kept);
    piece->mask &= rotate_bits(kept & ssa_type_mask(type), piece->rotation, type);
    piece->value = instruction->operands[0];
    if (op != SSA_AND) {
        piece->rotation += op == SSA_SHL ? constant : ssa_type_width(type) - constant;
    }
    return true;
}

static bool may_be_piece(const Lowering *lowering, SsaValue value) {
    SsaOp op = built(lowering, value)->op;
    return op >= SSA_AND && op <= SSA_ROTR;
}

SsaValue rewrite_byte_swap(Lowering *lowering, const SsaInstruction *source,
                           const SsaValue *operands) {
    enum {
        MOST_STEPS = 40 // eight bytes, each shifted, masked and joined
    };
    SsaValue left = operands[0];
    SsaValue right = operands[1];
    if (!may_be_piece(lowering, left) || !may_be_piece(lowering, right)) {
        return NO_VALUE;
    }
    SsaType type = source->type;
    uint64_t all = ssa_type_mask(type);
    Piece pieces[MOST_STEPS + 2];
    pieces[0] = (Piece){left, 0, all};
    pieces[1] = (Piece){right, 0, all};
    unsigned count = 2;
    SsaValue swapped = NO_VALUE;
    uint64_t covered = 0;
    for (unsigned step = 0; step < MOST_STEPS && count > 0; step++) {
        Piece *piece = &pieces[count - 1];
        const SsaInstruction *instruction = built(lowering, piece->value);
        if (is_swapped(*piece, ssa_type_size(type))) {
            if (swapped != NO_VALUE && swapped != piece->value) {
                return NO_VALUE;
            }
            swapped = piece->value;
            covered |= piece->mask;
            count--;
        } else if (instruction->op == SSA_OR) {
            piece->value = instruction->operands[0];
            pieces[count++] = (Piece){instruction->operands[1], piece->rotation, piece->mask};
        } else if (!open_piece(lowering, piece)) {
            return NO_VALUE;
        }
    }
    return count == 0 && covered == all ? make_unary(lowering, SSA_BYTE_SWAP, type, swapped)
                                        : NO_VALUE;
}
