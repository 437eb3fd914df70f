// What is known of how a module runs, and the custom sections that carry it.
//
// Each section has the layout of code metadata: by rising function index, a list of hints by rising
// offset in the body, each with a value of some bytes. Wrong hints make code slower, and never
// wrong.
#pragma once

#include <stdint.h>

// In the order in which they are read, since each may refine what the earlier ones say.
typedef enum HintSection {
    HINTS_OF_PRIORITY, // at offset 0: that of compiling, and then perhaps that of optimizing
    // Ours, for what the proposals cannot say: how often a branch or br_table went each of its
    // ways, and at offset 0 how often the function was called.
    HINTS_OF_COUNTS,
    HINTS_OF_BRANCHES,  // the likely condition
    HINTS_OF_FREQUENCY, // the runs of an instruction for each call of its function
    HINTS_OF_TARGETS,   // pairs of a function and its percentage of the calls
    HINT_SECTION_COUNT,
} HintSection;

static inline const char *hint_section_name(HintSection section) {
    static const char *const names[HINT_SECTION_COUNT] = {
        [HINTS_OF_PRIORITY] = "metadata.code.compilation_priority",
        [HINTS_OF_COUNTS] = "metadata.code.wasmunch_counts",
        [HINTS_OF_BRANCHES] = "metadata.code.branch_hint",
        [HINTS_OF_FREQUENCY] = "metadata.code.instr_freq",
        [HINTS_OF_TARGETS] = "metadata.code.call_targets",
    };
    return names[section];
}

enum {
    // A frequency is a logarithm to base 2, rounded down, plus that of once.
    FREQUENCY_LEAST = 1, // and 0 asks for no optimizing
    FREQUENCY_ONCE = 32,
    FREQUENCY_MOST = 64,
    FREQUENCY_ALWAYS_OPTIMIZE = 127,
    // Any other priority of optimizing is the negative logarithm of the function's share of the
    // time.
    PRIORITY_RUNS_ONCE = 127,
    MOST_CALL_TARGETS = 4, // that are read or written for one call
    PERCENT = 100,
};

// How often the instruction at a module offset has gone one way.
typedef struct Count {
    uint32_t offset;
    uint32_t target; // a condition as 0 or 1, a case of a br_table, or the function that was called
    uint64_t count;
} Count;

typedef struct Counts {
    const Count *rows; // by rising offset
    uint32_t row_count;
    uint64_t hot_call; // the least count of one
} Counts;

typedef struct Hints {
    Counts counts;
    const uint32_t *needed;  // functions that have a priority, the most urgent first
    const uint32_t *hottest; // the same, by their falling share of the time
    uint32_t needed_count;
} Hints;
