#include "wasm/support/spelling.h"

enum {
    LETTERS_PER_MISTAKE = 3 // fewer would offer names that have little in common
};

// Case and punctuation are left out, so computeTotal is compute_total. Gives the size of the rest.
static size_t letters_of(Bytes name, uint8_t letters[LONGEST_COMPARED_NAME]) {
    size_t size = 0;
    for (size_t index = 0; index < name.size; index++) {
        uint8_t letter = name.data[index];
        if (letter != '_' && letter != '-' && letter != '.') {
            letters[size++] = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
        }
    }
    return size;
}

// Counts the letters that are added, dropped, changed, or swapped with their neighbor.
static unsigned edit_distance(Bytes left, Bytes right) {
    uint8_t table[LONGEST_COMPARED_NAME + 1][LONGEST_COMPARED_NAME + 1];
    for (size_t row = 0; row <= left.size; row++) {
        for (size_t column = 0; column <= right.size; column++) {
            unsigned least = (unsigned)(row + column);
            if (row > 0 && column > 0) {
                least = table[row - 1][column - 1] + (left.data[row - 1] != right.data[column - 1]);
                least = MIN(least, MIN(table[row - 1][column], table[row][column - 1]) + 1U);
            }
            if (row > 1 && column > 1 && left.data[row - 1] == right.data[column - 2] &&
                left.data[row - 2] == right.data[column - 1]) {
                least = MIN(least, table[row - 2][column - 2] + 1U);
            }
            table[row][column] = (uint8_t)least;
        }
    }
    return table[left.size][right.size];
}

bool suggestion_offer(Suggestion *suggestion, Bytes candidate) {
    if (candidate.size == 0 ||
        MAX(candidate.size, suggestion->wanted.size) > LONGEST_COMPARED_NAME) {
        return false;
    }
    uint8_t letters[2][LONGEST_COMPARED_NAME] = {{0}};
    Bytes wanted = {letters[0], letters_of(suggestion->wanted, letters[0])};
    Bytes offered = {letters[1], letters_of(candidate, letters[1])};
    unsigned distance = edit_distance(wanted, offered);
    if (distance * LETTERS_PER_MISTAKE > MAX(wanted.size, offered.size)) {
        return false;
    }
    Bytes best = suggestion->best;
    if (best.data != NULL && distance >= suggestion->distance) {
        int order = memcmp(candidate.data, best.data, MIN(candidate.size, best.size));
        if (distance > suggestion->distance || order > 0 ||
            (order == 0 && candidate.size >= best.size)) {
            return false;
        }
    }
    suggestion->best = candidate;
    suggestion->distance = distance;
    return true;
}
