// Finds the name that a misspelled one was most likely meant to be.
#pragma once

#include <string.h>

#include "wasm/support/basics.h"

enum {
    // Longer names are not compared. This bounds the cost of each candidate.
    LONGEST_COMPARED_NAME = 64
};

// Start with only `wanted` set. `best` has no data until a candidate comes near enough.
typedef struct Suggestion {
    Bytes wanted;
    Bytes best;
    unsigned distance;
} Suggestion;

static inline Bytes spelling_of(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

// Gives whether the candidate is the best so far. Of two that are as near, the first in the
// alphabet wins, so the order of the offers does not matter.
bool suggestion_offer(Suggestion *suggestion, Bytes candidate);
