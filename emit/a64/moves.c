// Writes moves between registers, slots and constants. None of them changes the flags.
//
// A constant is built in as few instructions as it can be, or else loaded from the pool.
#include "emit/a64/writer.h"

enum {
    HALFWORD_BITS = 16,
    HALFWORD_MASK = 0xffff,
};

static uint64_t halfword(uint64_t value, unsigned shift) {
    return value >> shift & HALFWORD_MASK;
}

static unsigned count_differing_halfwords(uint64_t value, uint64_t other, A64Size size) {
    unsigned count = 0;
    for (unsigned shift = 0; shift < a64_bits(size); shift += HALFWORD_BITS) {
        count += halfword(value ^ other, shift) != 0;
    }
    return count;
}

// Turns `present`, which the register holds, into `value`.
static void put_differences(A64Writer *writer, Register to, A64Size size, uint64_t present,
                            uint64_t value) {
    for (unsigned shift = 0; shift < a64_bits(size); shift += HALFWORD_BITS) {
        if (halfword(value ^ present, shift) != 0) {
            a64_put(writer, A64(A64_MOVK, size, .result = to, .amount = shift,
                                .immediate = halfword(value, shift)));
        }
    }
}

// A logical immediate that differs from the value in one halfword, or 0. The pattern of such an
// immediate repeats, or else is one run, so only a few fillings need trying.
static uint64_t nearby_logical_immediate(uint64_t value) {
    for (unsigned shift = 0; shift < 64; shift += HALFWORD_BITS) {
        uint64_t fillings[] = {halfword(value, shift ^ 32), 0, HALFWORD_MASK};
        for (unsigned index = 0; index < COUNT_OF(fillings); index++) {
            uint64_t near = value ^ (halfword(value, shift) ^ fillings[index]) << shift;
            if (a64_is_logical_immediate(near, A64_64)) {
                return near;
            }
        }
    }
    return 0;
}

void a64_put_integer(A64Writer *writer, Register to, uint64_t value) {
    A64Size size = value <= UINT32_MAX ? A64_32 : A64_64;
    unsigned from_zeros = count_differing_halfwords(value, 0, size);
    unsigned from_ones = count_differing_halfwords(value, UINT64_MAX, size);
    unsigned length = MIN(from_zeros, from_ones);
    uint64_t present = 0;
    if (length > 1 && a64_is_logical_immediate(value, size)) {
        present = value;
    } else if (length > 2) {
        present = nearby_logical_immediate(value);
    }

    if (present != 0) {
        a64_put(writer, A64(A64_ORR_IMMEDIATE, size, .result = to, .sources = {A64_ZERO},
                            .immediate = (int64_t)present));
    } else {
        bool inverts = from_ones < from_zeros;
        uint64_t rest = (inverts ? ~value : value) & a64_low_bits(a64_bits(size));
        unsigned shift = rest == 0 ? 0 : __builtin_ctzll(rest) / HALFWORD_BITS * HALFWORD_BITS;
        a64_put(writer, A64(inverts ? A64_MOVN : A64_MOVZ, size, .result = to, .amount = shift,
                            .immediate = halfword(rest, shift)));
        present = halfword(rest, shift) << shift;
        present = inverts ? ~present : present;
    }
    put_differences(writer, to, size, present, value);
}

static bool repeats(uint64_t pattern, A64Size size) {
    return size == A64_64 ||
           pattern >> a64_bits(size) == (pattern & a64_low_bits(64 - a64_bits(size)));
}

// Every byte is all zeros or all ones.
static bool choose_byte_mask(uint64_t pattern, A64Instruction *move) {
    const uint64_t lowest_bits = 0x0101010101010101;
    if ((pattern & lowest_bits) * UINT8_MAX != pattern) {
        return false;
    }
    move->opcode = A64_MOVI_MASK;
    for (unsigned byte = 0; byte < 8; byte++) {
        move->immediate |= (int64_t)(pattern >> 8 * byte & 1) << byte;
    }
    return true;
}

// Every lane is one shifted byte, or the inverse of one.
static bool choose_shifted_byte(uint64_t pattern, A64Instruction *move) {
    static const uint16_t opcodes[][2] = {
        [A64_8] = {A64_MOVI_8, A64_MOVI_8}, // the first always serves
        [A64_16] = {A64_MOVI_16, A64_MVNI_16},
        [A64_32] = {A64_MOVI_32, A64_MVNI_32},
    };
    for (A64Size size = A64_8; size <= A64_32; size++) {
        for (unsigned inverts = 0; inverts < 2 && repeats(pattern, size); inverts++) {
            uint64_t lane = (inverts ? ~pattern : pattern) & a64_low_bits(a64_bits(size));
            unsigned shift = lane == 0 ? 0 : __builtin_ctzll(lane) / 8 * 8;
            if (lane >> shift <= UINT8_MAX) {
                move->opcode = opcodes[size][inverts];
                move->amount = shift;
                move->immediate = (int64_t)(lane >> shift);
                return true;
            }
        }
    }
    return false;
}

static bool choose_float(uint64_t pattern, SsaType type, A64Instruction *move) {
    for (A64Size size = A64_32; size <= A64_64; size++) {
        uint8_t packed = 0;
        if (repeats(pattern, size) &&
            a64_is_float_immediate(pattern & a64_low_bits(a64_bits(size)), size, &packed)) {
            move->opcode = a64_size_of(type) == size ? A64_FMOV_IMMEDIATE
                           : size == A64_32          ? A64_VFMOV_32
                                                     : A64_VFMOV_64;
            move->size = size;
            move->immediate = packed;
            return true;
        }
    }
    return false;
}

static void put_constant(A64Writer *writer, SsaType type, Register to, MachineConstant constant) {
    if (register_class(to) == CLASS_INTEGER) {
        a64_put_integer(writer, to, type == SSA_I32 ? (uint32_t)constant.low : constant.low);
        return;
    }
    // A float may fill the whole register with copies of itself.
    uint64_t pattern = type == SSA_F32 ? (uint32_t)constant.low | constant.low << 32 : constant.low;
    A64Instruction move = {.result = to};
    if ((type != SSA_V128 || constant.high == constant.low) &&
        (choose_byte_mask(pattern, &move) || choose_float(pattern, type, &move) ||
         choose_shifted_byte(pattern, &move))) {
        a64_put(writer, &move);
        return;
    }
    CodeLabel label = emit_constant(writer->emitter, constant, ssa_type_size(type));
    a64_put_literal_load(writer, to, a64_size_of(type), label);
}

void a64_put_vector_copy(A64Writer *writer, uint32_t to, uint32_t from) {
    a64_put(writer, A64(A64_VORR, A64_8, .result = to, .sources = {from, from}));
}

void a64_move(Emitter *emitter, SsaType type, Location to, Location from) {
    A64Writer *writer = a64_writer(emitter);
    A64Size slot_size = ssa_type_is_integer(type) ? A64_64 : a64_size_of(type);
    if (location_kind(to) == LOCATION_SLOT) {
        a64_put_access(writer,
                       A64(A64_STR, slot_size, .sources = {from, A64_STACK_POINTER, A64_ZERO},
                           .immediate = location_number(to)),
                       false);
    } else if (location_kind(from) == LOCATION_SLOT) {
        a64_put_access(writer,
                       A64(A64_LDR, slot_size, .result = to,
                           .sources = {A64_STACK_POINTER, A64_ZERO},
                           .immediate = location_number(from)),
                       false);
    } else if (location_kind(from) == LOCATION_CONSTANT) {
        put_constant(writer, type, to, emitter->function->constants.items[location_number(from)]);
    } else if (register_class(to) == CLASS_VECTOR) {
        a64_put_vector_copy(writer, to, from);
    } else {
        a64_put(writer, A64(A64_ORR, A64_64, .result = to, .sources = {A64_ZERO, from}));
    }
}
