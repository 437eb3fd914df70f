// What a component may hold. Past one of these, decoding gives ERROR_LIMIT.
#pragma once

enum {
    MAX_COMPONENT_SIZE = 1 << 30,
    MAX_COMPONENT_NESTING = 100, // of components and of the types that declare things, together
    MAX_COMPONENT_NAME_SIZE = 100000,
    MAX_COMPONENT_ITEMS = 1000000, // in an index space or in any one list
    MAX_COMPONENT_MODULES = 10000, // in the whole file
    MAX_VALUE_TYPE_DEPTH = 100,
    MAX_COMPONENT_TYPE_DEPTH = 300, // of any type, with the value types in it
    // The parts of a type if it were written out as a tree. No walk of one takes more steps.
    MAX_COMPONENT_TYPE_SIZE = 1000000,
};

// The bytes for decoding, validating and planning a file, and for translating a text. A toolchain's
// component takes about 2 for each byte, and one that is nearly all types up to 16.
enum {
    BASE_LOADING_MEMORY = 32 << 20,
    LOADING_MEMORY_PER_BYTE = 16,
    TRANSLATING_MEMORY_PER_BYTE = 32,
};

// The work of validating a whole file. A step reads, copies or compares one part of a type. Each
// use of a type may copy it, so a small file could ask for any number.
enum {
    BASE_VALIDATION_STEPS = 1000000,
    VALIDATION_STEPS_PER_BYTE = 2,
    MAX_VALIDATION_STEPS = 8000000,
};

// The specification sets these, so past them a component is invalid.
enum {
    MAX_VALUE_SIZE = (1 << 28) - 1, // in bytes, in a 64-bit memory
    MAX_FLAGS = 32,
};
