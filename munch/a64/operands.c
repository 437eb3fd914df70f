// Matches the operands of AArch64 instructions: shifted and extended sources, and addresses.
//
// A tile states an address as base + index + offset and does not ask whether that encodes: the
// emitter computes the rest in a scratch register, and shares it between neighboring accesses.
#include "munch/a64/tiles.h"

enum {
    LARGEST_EXTENSION_SHIFT = 4
};

bool a64_absorb_shift(Match *match, SsaValue value, bool may_rotate, A64Instruction *instruction) {
    SsaOp op = tile_at(match, value)->op;
    bool rotates = op == SSA_ROTR;
    if (op != SSA_SHL && op != SSA_SHR_U && op != SSA_SHR_S && !(rotates && may_rotate)) {
        return false;
    }
    int64_t count = 0;
    SsaValue shifted = tile_absorb_with_constant(match, value, op, &count);
    if (shifted == NO_VALUE) {
        return false;
    }
    instruction->sources[1] = shifted;
    instruction->modifier = rotates           ? A64_ROR
                            : op == SSA_SHL   ? A64_LSL
                            : op == SSA_SHR_U ? A64_LSR
                                              : A64_ASR;
    instruction->amount = (uint64_t)count % a64_bits(instruction->size);
    return true;
}

// The extension that an operation performs on its first operand, or A64_LSL for none.
static A64Modifier extension_of(const Match *match, const SsaInstruction *operation) {
    switch (operation->op) {
    case SSA_EXTEND8_S:
        return A64_SXTB;
    case SSA_EXTEND16_S:
        return A64_SXTH;
    case SSA_EXTEND32_S:
    case SSA_EXTEND_S:
        return A64_SXTW;
    case SSA_WRAP:
        return A64_UXTW;
    case SSA_AND:
        return tile_is_number(match, operation->operands[1], UINT8_MAX)    ? A64_UXTB
               : tile_is_number(match, operation->operands[1], UINT16_MAX) ? A64_UXTH
               : tile_is_number(match, operation->operands[1], UINT32_MAX) ? A64_UXTW
                                                                           : A64_LSL;
    default:
        return A64_LSL;
    }
}

bool a64_absorb_extension(Match *match, SsaValue value, A64Instruction *instruction) {
    SsaValue chain[3];
    unsigned length = 0;
    int64_t shift = 0;
    const SsaInstruction *inner = tile_at(match, value);
    if (inner->op == SSA_SHL && tile_is_constant(match, inner->operands[1], &shift)) {
        chain[length++] = value;
        value = inner->operands[0];
        inner = tile_at(match, value);
    }
    // Below EXTEND_U only another zero extension will do, and only there is a WRAP one.
    bool is_widened = inner->op == SSA_EXTEND_U;
    if (is_widened) {
        chain[length++] = value;
        value = inner->operands[0];
        inner = tile_at(match, value);
    }
    A64Modifier extension = extension_of(match, inner);
    if (extension == A64_LSL || (uint64_t)shift > LARGEST_EXTENSION_SHIFT ||
        (is_widened ? extension >= A64_SXTB : inner->op == SSA_WRAP)) {
        return false;
    }
    chain[length++] = value;

    Absorbed before = match->absorbed;
    for (unsigned link = 0; link < length; link++) {
        if (!tile_try_absorb(match, chain[link], false)) {
            match->absorbed = before;
            return false;
        }
    }
    instruction->sources[1] = inner->operands[0];
    instruction->modifier = extension;
    instruction->amount = shift;
    return true;
}

// An index that is multiplied by the size of the access loses that shift.
static SsaValue absorb_scale(Match *match, SsaValue index, A64Instruction *access) {
    const SsaInstruction *shift = tile_at(match, index);
    if (access->size == A64_8 || shift->op != SSA_SHL ||
        !tile_is_number(match, shift->operands[1], access->size)) {
        return index;
    }
    // The shift of an i32 wraps, and that of the address does not.
    bool may_wrap = shift->type == SSA_I32 &&
                    tile_upper_bound(match, shift->operands[0]) > UINT32_MAX >> access->size;
    if (may_wrap || !tile_try_absorb(match, index, false)) {
        return index;
    }
    access->amount = access->size;
    return shift->operands[0];
}

static void take_guest_address(Match *match, SsaValue address, A64Instruction *access,
                               Vreg *parts) {
    int64_t constant = 0;
    parts[0] = A64_USE_MEMORY_BASE;
    if (tile_is_constant(match, address, &constant)) {
        access->immediate += (uint32_t)constant;
    } else {
        parts[1] = absorb_scale(match, address, access);
        access->modifier = A64_UXTW;
    }
}

static void take_pointer(Match *match, SsaValue address, A64Instruction *access, Vreg *parts) {
    const SsaInstruction *pointer = tile_at(match, address);
    int64_t constant = 0;
    parts[0] = address;
    if (pointer->op == SSA_FRAME) {
        if (tile_try_absorb(match, address, true)) {
            parts[0] = A64_USE_FRAME;
            access->immediate += pointer->index;
        }
    } else if (pointer->op != SSA_ADD) {
        return;
    } else if (tile_is_constant(match, pointer->operands[1], &constant)) {
        if (fits_signed(constant, 32) && tile_try_absorb(match, address, false)) {
            parts[0] = pointer->operands[0];
            access->immediate += constant;
        }
    } else if (access->immediate == 0 && tile_try_absorb(match, address, false)) {
        bool index_is_first = tile_at(match, pointer->operands[0])->op == SSA_SHL;
        parts[0] = pointer->operands[index_is_first];
        parts[1] = absorb_scale(match, pointer->operands[!index_is_first], access);
        access->modifier = A64_UXTX;
    }
}

A64Instruction *a64_take_address(Match *match, const SsaInstruction *operation,
                                 A64Instruction *access) {
    Vreg *parts = access->sources + a64_opcodes[access->opcode].source_count - 2;
    parts[1] = A64_USE_ZERO;
    access->size = a64_size_of_bytes(operation->access.size);
    access->immediate = operation->access.offset;
    if ((operation->access.flags & ACCESS_PINNED) != 0) {
        take_guest_address(match, operation->operands[0], access, parts);
    } else {
        take_pointer(match, operation->operands[0], access, parts);
    }
    return access;
}
