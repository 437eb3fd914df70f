// The opcode table: what each WebAssembly instruction is called, how it is encoded, and which
// types it takes and gives. The rows are in opcodes.def and vector_opcodes.def; the decoder, the
// validator, the text reader and the SSA operations all derive from them.

#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum Opcode {
    OPCODE_INVALID,
#define ANY_OPCODE(name, mnemonic, prefix, code) OPCODE_##name,
#include "wasm/opcodes.def"
    OPCODE_COUNT
} Opcode;

// The byte before an opcode whose code is a LEB128 number.
typedef enum OpcodePrefix {
    OPCODE_PREFIX_NONE = 0,
    OPCODE_PREFIX_GC = 0xfb,
    OPCODE_PREFIX_MISC = 0xfc,
    OPCODE_PREFIX_VECTOR = 0xfd,
    OPCODE_PREFIX_ATOMIC = 0xfe,
} OpcodePrefix;

// What follows the opcode. Names of two indices give them in the order of the binary format.
typedef enum ImmediateKind {
    IMMEDIATE_NONE,
    IMMEDIATE_BLOCK,     // a block type
    IMMEDIATE_TRY_TABLE, // a block type and a vector of catch clauses
    IMMEDIATE_LABEL,
    IMMEDIATE_LABEL_TABLE, // a vector of labels and the default
    IMMEDIATE_FUNCTION,
    IMMEDIATE_LOCAL,
    IMMEDIATE_GLOBAL,
    IMMEDIATE_TAG,
    IMMEDIATE_TABLE,
    IMMEDIATE_MEMORY,
    IMMEDIATE_DATA,
    IMMEDIATE_ELEMENT,
    IMMEDIATE_TYPE,
    IMMEDIATE_TYPE_TABLE,
    IMMEDIATE_TYPE_FIELD,
    IMMEDIATE_TYPE_COUNT,
    IMMEDIATE_TYPE_DATA,
    IMMEDIATE_TYPE_ELEMENT,
    IMMEDIATE_TYPE_TAG,
    IMMEDIATE_RESUME,        // a type and a vector of `on` clauses
    IMMEDIATE_RESUME_THROW,  // the same with a tag between them
    IMMEDIATE_TYPE_TYPE,     // destination, source
    IMMEDIATE_TABLE_TABLE,   // destination, source
    IMMEDIATE_MEMORY_MEMORY, // destination, source
    IMMEDIATE_ELEMENT_TABLE,
    IMMEDIATE_DATA_MEMORY,
    IMMEDIATE_VALUE_TYPES, // a vector of value types
    IMMEDIATE_HEAP_TYPE,
    IMMEDIATE_CAST,        // a heap type; the opcode says whether null passes
    IMMEDIATE_BRANCH_CAST, // nullability flags, a label and two heap types
    IMMEDIATE_MEMARG,      // alignment, memory and offset
    IMMEDIATE_MEMARG_LANE, // the same and a lane byte
    IMMEDIATE_LANE,        // one byte below lane_count
    IMMEDIATE_SHUFFLE,     // 16 bytes, each below 32
    IMMEDIATE_ZERO_BYTE,
    IMMEDIATE_I32,
    IMMEDIATE_I64,
    IMMEDIATE_F32,
    IMMEDIATE_F64,
    IMMEDIATE_V128,
} ImmediateKind;

// A type in a fixed signature. The number types have their codes in the binary format.
typedef enum OpcodeType {
    OPCODE_TYPE_NONE = 0,
    OPCODE_TYPE_ADDRESS = 1, // i32 or i64, as the accessed memory says
    OPCODE_TYPE_V128 = 0x7b,
    OPCODE_TYPE_F64 = 0x7c,
    OPCODE_TYPE_F32 = 0x7d,
    OPCODE_TYPE_I64 = 0x7e,
    OPCODE_TYPE_I32 = 0x7f,
} OpcodeType;

// The kind of row that defines an opcode. All but special ones have a fixed signature.
typedef enum OpcodeClass {
    OPCODE_CLASS_SPECIAL,
    OPCODE_CLASS_CONSTANT,
    OPCODE_CLASS_SCALAR,
    OPCODE_CLASS_MEMORY,
    OPCODE_CLASS_WIDE,
    OPCODE_CLASS_VECTOR,
} OpcodeClass;

// What a memory opcode does. The atomic ones come last.
typedef enum OpcodeAccess {
    OPCODE_ACCESS_NONE,
    OPCODE_ACCESS_LOAD,
    OPCODE_ACCESS_STORE,
    OPCODE_ACCESS_LOAD_8X8, // eight bytes, each lane extended to twice its width
    OPCODE_ACCESS_LOAD_16X4,
    OPCODE_ACCESS_LOAD_32X2,
    OPCODE_ACCESS_LOAD_SPLAT,
    OPCODE_ACCESS_LOAD_ZERO,
    OPCODE_ACCESS_LOAD_LANE,
    OPCODE_ACCESS_STORE_LANE,
    OPCODE_ACCESS_ATOMIC_LOAD,
    OPCODE_ACCESS_ATOMIC_STORE,
    OPCODE_ACCESS_ATOMIC_ADD,
    OPCODE_ACCESS_ATOMIC_SUB,
    OPCODE_ACCESS_ATOMIC_AND,
    OPCODE_ACCESS_ATOMIC_OR,
    OPCODE_ACCESS_ATOMIC_XOR,
    OPCODE_ACCESS_ATOMIC_XCHG,
    OPCODE_ACCESS_ATOMIC_CMPXCHG,
    OPCODE_ACCESS_ATOMIC_WAIT,
    OPCODE_ACCESS_ATOMIC_NOTIFY,
} OpcodeAccess;

enum {
    OPCODE_MAX_OPERANDS = 4,
    OPCODE_PREFIX_COUNT = OPCODE_PREFIX_ATOMIC - OPCODE_PREFIX_GC + 1,
    OPCODE_CODE_LIMIT = 0x120, // above every code of every prefix
};

typedef struct OpcodeInfo {
    const char *mnemonic;
    uint16_t code;
    uint8_t prefix;       // OpcodePrefix
    uint8_t immediate;    // ImmediateKind
    uint8_t opcode_class; // OpcodeClass
    uint8_t operand_count;
    uint8_t operands[OPCODE_MAX_OPERANDS]; // OpcodeType, the deepest on the stack first
    uint8_t result_count;                  // two only for wide arithmetic
    uint8_t result;                        // OpcodeType of every result
    uint8_t access;                        // OpcodeAccess
    uint8_t access_size;                   // bytes touched, which is also the natural alignment
    bool is_signed;                        // a narrow load that extends the sign
    uint8_t lane_count;                    // bounds a lane immediate
} OpcodeInfo;

extern const OpcodeInfo opcode_infos[OPCODE_COUNT];
extern const uint16_t opcodes_by_byte[UINT8_MAX + 1];
extern const uint16_t opcodes_by_prefix[OPCODE_PREFIX_COUNT][OPCODE_CODE_LIMIT];

static inline const OpcodeInfo *opcode_info(Opcode opcode) {
    return &opcode_infos[opcode];
}

static inline bool opcode_is_prefix(uint8_t byte) {
    return byte >= OPCODE_PREFIX_GC && byte <= OPCODE_PREFIX_ATOMIC;
}

static inline bool opcode_is_of_stack_switching(unsigned opcode) {
    return opcode >= OPCODE_CONT_NEW && opcode <= OPCODE_SWITCH;
}

static inline bool opcode_is_atomic_access(const OpcodeInfo *info) {
    return info->access >= OPCODE_ACCESS_ATOMIC_LOAD;
}

// OPCODE_INVALID for a prefix or an unassigned byte.
static inline Opcode opcode_from_byte(uint8_t byte) {
    return (Opcode)opcodes_by_byte[byte];
}

// OPCODE_INVALID for an unassigned code. `prefix` must satisfy opcode_is_prefix.
static inline Opcode opcode_from_prefixed(uint8_t prefix, uint32_t code) {
    if (code >= OPCODE_CODE_LIMIT) {
        return OPCODE_INVALID;
    }
    return (Opcode)opcodes_by_prefix[prefix - OPCODE_PREFIX_GC][code];
}
