// The frame of a function on the plain path, and how lists of values move in and out of it.
//
// Every local and every place of the operand stack has a slot. A function clears its slots on
// entry, and from then on the `reference` of each is a root during every call. So slots can be
// copied without knowing their types.
#pragma once

#include <stdint.h>

typedef struct FrameSlot {
    uint8_t bits[16];   // a number, a vector or a function reference
    uint64_t reference; // one that the collector traces
} FrameSlot;

// What HELPER_MOVE_LIST does with the slots from a given one on. Each kind has an index, and some
// take one more word.
typedef enum ListMove {
    // The index is a count.
    LIST_CLEAR,
    LIST_FROM_SLOTS, // the word is the number of the first slot to copy
    // The index is a function type. Only the values that get no register move.
    LIST_TO_ARGUMENTS,
    LIST_FROM_ARGUMENTS,
    LIST_TO_RESULTS,
    LIST_FROM_RESULTS,
    // The word is an object that has just been allocated, and the index is its type or its tag.
    LIST_TO_STRUCT,
    LIST_TO_ARRAY,
    LIST_TO_EXCEPTION,
    LIST_FROM_EXCEPTION, // which may be of any age
    // The index is a function type, and the word says how many of its first values move.
    LIST_SEND_PARAMETERS, // see continuations.h
    LIST_RECEIVE_PARAMETERS,
    LIST_RECEIVE_RESULTS,
} ListMove;

enum {
    LIST_MOVE_BITS = 4 // the helper takes the kind in these, and the index above them
};
