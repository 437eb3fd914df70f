// What a module may hold. Where the web has a limit, ours is no lower. Past one, decoding gives
// ERROR_LIMIT.
#pragma once

enum {
    MAX_MODULE_SIZE = 1 << 30, // so an offset into a module fits 30 bits
    MAX_TYPES = 1000000,
    MAX_SUBTYPE_DEPTH = 63,
    MAX_PARAMETERS = 1000,
    MAX_RESULTS = 1000,
    MAX_STRUCT_FIELDS = 10000,
    MAX_IMPORTS = 1000000,
    MAX_EXPORTS = 1000000,
    MAX_FUNCTIONS = 1000000, // this and the next four count imports and definitions apart
    MAX_TABLES = 100000,
    MAX_MEMORIES = 100,
    MAX_GLOBALS = 1000000,
    MAX_TAGS = 1000000,
    MAX_ELEMENT_SEGMENTS = 10000000,
    MAX_SEGMENT_ELEMENTS = 10000000,
    MAX_DATA_SEGMENTS = 100000,
    MAX_FUNCTION_SIZE = 7654321,
    MAX_LOCALS = 50000,     // parameters included
    MAX_OPERANDS = 1 << 23, // on the stack at once; only calls with many results can reach it
    MAX_ARRAY_NEW_FIXED = 10000,
};

// Each level of inlining is a level of recursion in the decoder.
enum {
    MAX_INLINING_DEPTH = 4
};

enum {
    DEFAULT_PAGE_SIZE_LOG2 = 16
};
