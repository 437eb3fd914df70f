// The opcodes that the interpreter knows, as in the binary format.
#pragma once

#include "reader.h"

// One that follows PREFIX_MISC.
#define MISC(number) (0x100 + (number))

typedef enum Opcode {
    UNREACHABLE = 0x00,
    NOP = 0x01,
    BLOCK = 0x02,
    LOOP = 0x03,
    IF = 0x04,
    ELSE = 0x05,
    END = 0x0b,
    BR = 0x0c,
    BR_IF = 0x0d,
    BR_TABLE = 0x0e,
    RETURN = 0x0f,
    CALL = 0x10,
    CALL_INDIRECT = 0x11,
    RETURN_CALL = 0x12,
    RETURN_CALL_INDIRECT = 0x13,
    DROP = 0x1a,
    SELECT = 0x1b,
    SELECT_TYPED = 0x1c,
    LOCAL_GET = 0x20,
    LOCAL_SET = 0x21,
    LOCAL_TEE = 0x22,
    GLOBAL_GET = 0x23,
    GLOBAL_SET = 0x24,
    TABLE_GET = 0x25,
    TABLE_SET = 0x26,
    MEMORY_SIZE = 0x3f,
    MEMORY_GROW = 0x40,
    I32_CONST = 0x41,
    I64_CONST = 0x42,
    F32_CONST = 0x43,
    F64_CONST = 0x44,
    REF_NULL = 0xd0,
    REF_IS_NULL = 0xd1,
    REF_FUNC = 0xd2,
    PREFIX_GC = 0xfb,
    PREFIX_MISC = 0xfc,
    PREFIX_SIMD = 0xfd,
    MEMORY_INIT = MISC(8),
    DATA_DROP = MISC(9),
    MEMORY_COPY = MISC(10),
    MEMORY_FILL = MISC(11),
    TABLE_INIT = MISC(12),
    ELEM_DROP = MISC(13),
    TABLE_COPY = MISC(14),
    TABLE_GROW = MISC(15),
    TABLE_SIZE = MISC(16),
    TABLE_FILL = MISC(17),
#define LOAD(name, opcode, ...) name = (opcode),
#define STORE LOAD
#define UNARY LOAD
#define BINARY LOAD
#define DIVIDE LOAD
#define TRUNCATE(name, opcode, saturating, ...) name = (opcode), name##_SAT = (saturating),
#include "numeric.def"
} Opcode;

static inline Opcode read_opcode(Reader *reader) {
    uint8_t byte = read_byte(reader);
    return byte == PREFIX_MISC ? MISC(read_u32(reader)) : byte;
}

// The immediate of I32_CONST to F64_CONST, zero-extended.
static inline uint64_t read_constant(Reader *reader, Opcode opcode) {
    uint64_t bits = 0;
    if (opcode == F32_CONST || opcode == F64_CONST) {
        read_bytes(reader, &bits, opcode == F32_CONST ? sizeof(float) : sizeof(double));
        return bits;
    }
    bits = read_leb(reader, true);
    return opcode == I32_CONST ? (uint32_t)bits : bits;
}
