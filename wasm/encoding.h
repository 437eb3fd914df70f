// The codes of the binary format, other than opcodes.
#pragma once

enum {
    BINARY_VERSION = 1
};

typedef enum SectionId {
    SECTION_CUSTOM,
    SECTION_TYPE,
    SECTION_IMPORT,
    SECTION_FUNCTION,
    SECTION_TABLE,
    SECTION_MEMORY,
    SECTION_GLOBAL,
    SECTION_EXPORT,
    SECTION_START,
    SECTION_ELEMENT,
    SECTION_CODE,
    SECTION_DATA,
    SECTION_DATA_COUNT,
    SECTION_TAG,
    SECTION_ID_COUNT,
} SectionId;

// Each is also a negative integer of one byte, which sets it apart from a type index.
typedef enum TypeCode {
    TYPE_CODE_I32 = 0x7f,
    TYPE_CODE_I64 = 0x7e,
    TYPE_CODE_F32 = 0x7d,
    TYPE_CODE_F64 = 0x7c,
    TYPE_CODE_V128 = 0x7b,
    TYPE_CODE_I8 = 0x78,
    TYPE_CODE_I16 = 0x77,
    TYPE_CODE_NOCONT = 0x75,
    TYPE_CODE_NOEXN = 0x74,
    TYPE_CODE_NOFUNC = 0x73,
    TYPE_CODE_NOEXTERN = 0x72,
    TYPE_CODE_NONE = 0x71,
    TYPE_CODE_FUNC = 0x70,
    TYPE_CODE_EXTERN = 0x6f,
    TYPE_CODE_ANY = 0x6e,
    TYPE_CODE_EQ = 0x6d,
    TYPE_CODE_I31 = 0x6c,
    TYPE_CODE_STRUCT = 0x6b,
    TYPE_CODE_ARRAY = 0x6a,
    TYPE_CODE_EXN = 0x69,
    TYPE_CODE_CONT = 0x68,
    TYPE_CODE_REF = 0x64,
    TYPE_CODE_REF_NULL = 0x63,
    TYPE_CODE_FUNCTION_TYPE = 0x60,
    TYPE_CODE_STRUCT_TYPE = 0x5f,
    TYPE_CODE_ARRAY_TYPE = 0x5e,
    TYPE_CODE_CONTINUATION_TYPE = 0x5d,
    TYPE_CODE_SUB = 0x50,
    TYPE_CODE_SUB_FINAL = 0x4f,
    TYPE_CODE_REC = 0x4e,
    TYPE_CODE_EMPTY = 0x40, // of a block; also opens a table that has an initializer
} TypeCode;

enum {
    LIMITS_HAS_MAXIMUM = 1 << 0,
    LIMITS_SHARED = 1 << 1,
    LIMITS_64 = 1 << 2,
    LIMITS_HAS_PAGE_SIZE = 1 << 3,
};

enum {
    SEGMENT_NOT_ACTIVE = 1 << 0,
    SEGMENT_HAS_INDEX = 1 << 1, // of a table or memory; with SEGMENT_NOT_ACTIVE, declarative
    SEGMENT_HAS_EXPRESSIONS = 1 << 2,
};

// The kind of a try_table clause: `catch` is zero, and `catch_all_ref` both.
enum {
    CATCH_WITH_REFERENCE = 1 << 0,
    CATCH_ANY_TAG = 1 << 1,
};

// The kind of a clause of `resume`. Its tag follows, and for the first a label.
enum {
    ON_SUSPEND,
    ON_SWITCH,
};

enum {
    CAST_SOURCE_NULLABLE = 1 << 0,
    CAST_TARGET_NULLABLE = 1 << 1,
};

enum {
    MEMARG_HAS_MEMORY = 1 << 6 // above the bits of the alignment
};

// The custom section that the plan of a component adds to a module. It has two vectors. The first
// says which imported functions are context.get and context.set, in pairs: a function's index, and
// its slot. The second has the indices of the functions that are to be unpinned.
#define SHORTCUT_SECTION "wasmunch.shortcuts"

// The subsections of the name section that are read.
enum {
    NAMES_OF_MODULE,
    NAMES_OF_FUNCTIONS,
    NAMES_OF_LOCALS,
    NAMES_OF_TAGS = 11,
};
