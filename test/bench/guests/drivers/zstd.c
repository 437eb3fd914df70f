// Zstandard: packs made-up text at a fast, a middle and a thorough level, and unpacks it.
#include "common.h"

#include <zstd.h>

enum {
    TEXT_SIZE = 1 << 20,
    WORDS = 4096,
    LONGEST_WORD = 12,
    UNPACKINGS = 8
};

static char text[TEXT_SIZE];
static char packed[ZSTD_COMPRESSBOUND(TEXT_SIZE)];
static char unpacked[TEXT_SIZE];

// Early words are much the most common, as in a language.
static void write_text(void) {
    static char words[WORDS][LONGEST_WORD + 1];
    for (int i = 0; i < WORDS; i++) {
        for (int at = (int)(next_random() % LONGEST_WORD); at >= 0; at--) {
            words[i][at] = (char)('a' + next_random() % 26);
        }
    }
    for (size_t at = 0; at + LONGEST_WORD + 1 < TEXT_SIZE; at++) {
        uint32_t choices = WORDS >> next_random() % 10;
        const char *word = words[next_random() % choices];
        memcpy(text + at, word, strlen(word) + 1);
        at += strlen(word);
        text[at] = next_random() % 12 ? ' ' : '\n';
    }
}

static uint64_t round_trip(uint64_t hash, size_t size, int level) {
    size_t packed_size = ZSTD_compress(packed, sizeof packed, text, size, level);
    for (int i = 0; i < UNPACKINGS; i++) {
        if (ZSTD_decompress(unpacked, size, packed, packed_size) != size) {
            abort();
        }
    }
    return mix_bytes(hash, unpacked, size);
}

int main(int count, char **arguments) {
    uint64_t hash = 0;
    write_text();
    for (int round = repetitions(count, arguments, 4); round > 0; round--) {
        hash = round_trip(hash, TEXT_SIZE, 1);
        hash = round_trip(hash, TEXT_SIZE, 3);
        hash = round_trip(hash, TEXT_SIZE, 7);
        hash = round_trip(hash, TEXT_SIZE / 8, 17);
    }
    report("zstd", hash);
    return 0;
}
