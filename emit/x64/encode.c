// The x86-64 instruction format: prefixes, REX or VEX, opcode, ModRM, SIB, displacement, immediate.
//
// Of the encodings of an instruction it writes the shortest.
#include "emit/x64/encode.h"

enum {
    // An instruction has at most 15 bytes, but each number is first written whole.
    ROOM_FOR_INSTRUCTION = 24,

    PREFIX_GS = 0x65,
    PREFIX_OPERAND_SIZE = 0x66,
    PREFIX_ADDRESS_SIZE = 0x67,
    PREFIX_LOCK = 0xf0,
    PREFIX_F3 = 0xf3,
    VEX_OF_THREE_BYTES = 0xc4,
    VEX_OF_TWO_BYTES = 0xc5,
    ESCAPE = 0x0f,
    ESCAPE_38 = 0x38,

    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,

    // Bits of an opcode.
    FULL_SIZE_BIT = 1,
    SHORT_IMMEDIATE_BIT = 2,

    MOD_NO_DISPLACEMENT = 0,
    MOD_SHORT_DISPLACEMENT = 1,
    MOD_LONG_DISPLACEMENT = 2,
    MOD_REGISTER = 3,
    // The numbers of rsp and rbp have these other meanings.
    RM_HAS_SIB = 4,
    RM_FROM_RIP = 5,
    SIB_NO_INDEX = 4,
    SIB_NO_BASE = 5,

    CODE_PUSH = 0x50,
    CODE_POP = 0x58,
    CODE_EXTEND_INTO_RDX = 0x99,
    CODE_MOV_NUMBER = 0xb8,
};

static unsigned low_bits(Register reg) {
    return reg & 7;
}

static bool is_extended(Register reg) {
    return (reg != NO_REGISTER) & (reg >> 3 & 1);
}

// Without a REX prefix these numbers would name ah, ch, dh and bh.
static bool byte_needs_rex(Register reg) {
    return reg >= X64_RSP && reg <= X64_RDI;
}

// The layout of ModRM, and of SIB.
static uint8_t three_fields(unsigned high, unsigned middle, unsigned low) {
    return high << 6 | middle << 3 | low;
}

static uint8_t *put_number(uint8_t *code, int32_t number, unsigned size) {
    memcpy(code, &number, sizeof number);
    return code + size;
}

// Which prefixes and fields an instruction has would be hard to predict, so this takes no branch.
static uint8_t *put_byte_if(bool condition, uint8_t *code, uint8_t byte) {
    *code = byte;
    return code + condition;
}

ALWAYS_INLINE uint8_t *put_address(uint8_t *code, unsigned reg, X64RegMem rm) {
    unsigned index = choose(rm.index == NO_REGISTER, SIB_NO_INDEX, low_bits(rm.index));
    if (rm.base == NO_REGISTER) {
        *code++ = three_fields(MOD_NO_DISPLACEMENT, reg, RM_HAS_SIB);
        *code++ = three_fields(rm.scale, index, SIB_NO_BASE);
        return put_number(code, rm.displacement, 4);
    }
    unsigned base = low_bits(rm.base);
    static const uint8_t displacement_sizes[] = {
        [MOD_NO_DISPLACEMENT] = 0, [MOD_SHORT_DISPLACEMENT] = 1, [MOD_LONG_DISPLACEMENT] = 4};
    unsigned mod = choose(
        (rm.displacement == 0) & (base != SIB_NO_BASE), MOD_NO_DISPLACEMENT,
        choose(fits_signed(rm.displacement, 8), MOD_SHORT_DISPLACEMENT, MOD_LONG_DISPLACEMENT));
    bool has_sib = (rm.index != NO_REGISTER) | (base == RM_HAS_SIB);
    *code++ = three_fields(mod, reg, choose(has_sib, RM_HAS_SIB, base));
    code = put_byte_if(has_sib, code, three_fields(rm.scale, index, base));
    return put_number(code, rm.displacement, displacement_sizes[mod]);
}

static uint8_t *put_vex(uint8_t *code, const X64OpcodeInfo *info, const X64Fields *fields,
                        unsigned rex) {
    bool is_wide =
        (info->traits & X64_WIDE) != 0 || ((info->traits & X64_SIZED) != 0 && fields->size == 8);
    unsigned last =
        (~fields->vvvv & 15) << 3 | fields->has_256_bits << 2 | (info->encoding & X64_PREFIX_MASK);
    unsigned map = info->encoding & X64_MAP_MASK;
    if (map == X64_IN_0F && !is_wide && (rex & (REX_X | REX_B)) == 0) {
        *code++ = VEX_OF_TWO_BYTES;
        *code++ = (~rex & REX_R) << 5 | last;
    } else {
        *code++ = VEX_OF_THREE_BYTES;
        *code++ = (~rex & (REX_R | REX_X | REX_B)) << 5 | map >> X64_MAP_SHIFT;
        *code++ = is_wide << 7 | last;
    }
    return code;
}

static uint8_t *put_legacy_prefixes(uint8_t *code, const X64OpcodeInfo *info,
                                    const X64Fields *fields, unsigned rex) {
    bool reads_byte = (fields->size == 1) | ((info->traits & X64_BYTE_SOURCE) != 0);
    if (fields->locks) {
        *code++ = PREFIX_LOCK;
    }
    code = put_byte_if(fields->size == 2, code, PREFIX_OPERAND_SIZE);
    if ((info->encoding & X64_PREFIX_MASK) == X64_PREFIX_F3) {
        *code++ = PREFIX_F3;
    }
    rex |= (fields->size == 8) * REX_W;
    bool reg_needs_rex = (fields->size == 1) & byte_needs_rex(fields->reg);
    bool rm_needs_rex =
        reads_byte & (fields->rm.kind == X64_AT_REGISTER) & byte_needs_rex(fields->rm.base);
    bool has_rex = (rex != 0) | reg_needs_rex | rm_needs_rex;
    code = put_byte_if(has_rex, code, REX | rex);
    code = put_byte_if((info->encoding & X64_MAP_MASK) != X64_IN_PLAIN, code, ESCAPE);
    if ((info->encoding & X64_MAP_MASK) == X64_IN_0F38) {
        *code++ = ESCAPE_38;
    }
    return code;
}

void x64_encode(Assembler *assembler, const X64Fields *fields) {
    const X64OpcodeInfo *info = &x64_opcode_info[fields->opcode];
    X64RegMem rm = fields->rm;
    unsigned opcode = info->code + fields->condition;
    bool is_short = (info->immediate == X64_IMMEDIATE_SHORTEST) & (fields->size != 1) &
                    fits_signed(fields->immediate, 8);
    unsigned immediate_size =
        choose((info->immediate >= X64_IMMEDIATE_FULL) & !is_short, MIN(fields->size, 4),
               is_short | (info->immediate == X64_IMMEDIATE_BYTE));
    opcode = (opcode & ~((fields->size == 1) * FULL_SIZE_BIT)) | is_short * SHORT_IMMEDIATE_BIT;

    uint8_t *code = assembler_reserve(assembler, ROOM_FOR_INSTRUCTION);
    bool wraps = rm.kind == X64_AT_WRAPPING_GUEST_ADDRESS;
    code = put_byte_if(wraps | (rm.kind == X64_AT_GUEST_ADDRESS), code, PREFIX_GS);
    code = put_byte_if(wraps, code, PREFIX_ADDRESS_SIZE);
    unsigned rex = is_extended(fields->reg) * REX_R | is_extended(rm.index) * REX_X |
                   is_extended(rm.base) * REX_B;
    code = (info->encoding & X64_IS_VEX) != 0 ? put_vex(code, info, fields, rex)
                                              : put_legacy_prefixes(code, info, fields, rex);
    *code++ = opcode;

    unsigned reg = low_bits(fields->reg) | info->digit;
    if (info->form == X64_FORM_IN_OPCODE) {
        code[-1] |= low_bits(rm.base);
    } else if (rm.kind == X64_AT_REGISTER) {
        *code++ = three_fields(MOD_REGISTER, reg, low_bits(rm.base));
    } else if (rm.kind == X64_AT_LABEL) {
        *code++ = three_fields(MOD_NO_DISPLACEMENT, reg, RM_FROM_RIP);
        assembler_commit(assembler, code);
        assembler_fixup(assembler, rm.label, NO_LABEL, -4 - (int32_t)immediate_size);
        code = assembler_reserve(assembler, sizeof fields->immediate);
    } else {
        code = put_address(code, reg, rm);
    }
    assembler_commit(assembler, put_number(code, fields->immediate, immediate_size));
}

void x64_encode_move(Assembler *assembler, X64Opcode opcode, unsigned size, Register reg,
                     X64RegMem rm) {
    uint8_t *code = assembler_reserve(assembler, ROOM_FOR_INSTRUCTION);
    unsigned rex = (size == 8) * REX_W | is_extended(reg) * REX_R | is_extended(rm.base) * REX_B;
    code = put_byte_if(rex != 0, code, REX | rex);
    *code++ = x64_opcode_info[opcode].code;
    if (rm.kind == X64_AT_REGISTER) {
        *code++ = three_fields(MOD_REGISTER, low_bits(reg), low_bits(rm.base));
    } else {
        code = put_address(code, low_bits(reg), x64_at_address(X64_RSP, rm.displacement));
    }
    assembler_commit(assembler, code);
}

// An opcode that holds the register's number.
static void encode_short_form(Assembler *assembler, unsigned code, Register reg, bool is_wide) {
    unsigned rex = (is_wide ? REX_W : 0) | (is_extended(reg) ? REX_B : 0);
    if (rex != 0) {
        assembler_byte(assembler, REX | rex);
    }
    assembler_byte(assembler, code | low_bits(reg));
}

void x64_encode_integer(Assembler *assembler, Register reg, uint64_t value) {
    bool is_wide = value > UINT32_MAX;
    if (is_wide && fits_signed((int64_t)value, 32)) {
        x64_encode_with_immediate(assembler, X64_MOV_IMMEDIATE, 8, x64_at_register(reg),
                                  (int32_t)value);
        return;
    }
    encode_short_form(assembler, CODE_MOV_NUMBER, reg, is_wide);
    assembler_word(assembler, (uint32_t)value);
    if (is_wide) {
        assembler_word(assembler, value >> 32);
    }
}

void x64_encode_push(Assembler *assembler, Register reg) {
    encode_short_form(assembler, CODE_PUSH, reg, false);
}

void x64_encode_pop(Assembler *assembler, Register reg) {
    encode_short_form(assembler, CODE_POP, reg, false);
}

void x64_encode_extend_into_rdx(Assembler *assembler, unsigned size) {
    encode_short_form(assembler, CODE_EXTEND_INTO_RDX, X64_RAX, size == 8);
}

void x64_pad(uint8_t *code, uint32_t size) {
    // The forms of nop that the manuals recommend, by size.
    static const uint8_t nops[][10] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f, 0x00},
        {0x0f, 0x1f, 0x40, 0x00},
        {0x0f, 0x1f, 0x44, 0x00, 0x00},
        {0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00},
        {0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00},
        {0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
        {0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
        {0x66, 0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
    };
    while (size > 0) {
        uint32_t part = MIN(size, COUNT_OF(nops));
        memcpy(code, nops[part - 1], part);
        code += part;
        size -= part;
    }
}
