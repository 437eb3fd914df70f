#include "runtime/component/http/client/chunks.h"

// Or -1.
static int digit_value(uint8_t byte) {
    uint8_t letter = byte | ('a' - 'A');
    return byte >= '0' && byte <= '9'       ? byte - '0'
           : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10
                                            : -1;
}

// For a byte that is not data.
static ChunkPlace place_after(Chunks *chunks, uint8_t byte) {
    if (chunks->place == CHUNK_IN_SIZE && digit_value(byte) >= 0) {
        chunks->left = (chunks->left << 4) | (uint64_t)digit_value(byte);
        return CHUNK_IN_SIZE;
    }
    bool ends_line = byte == '\n';
    switch (chunks->place) {
    case CHUNK_IN_SIZE:
    case CHUNK_AFTER_SIZE:
        return !ends_line         ? CHUNK_AFTER_SIZE
               : chunks->left > 0 ? CHUNK_IN_DATA
                                  : CHUNK_BEFORE_TRAILER;
    case CHUNK_AFTER_DATA:
        return ends_line ? CHUNK_IN_SIZE : CHUNK_AFTER_DATA;
    case CHUNK_BEFORE_TRAILER:
        return ends_line ? CHUNK_AT_END : byte == '\r' ? CHUNK_BEFORE_TRAILER : CHUNK_IN_TRAILER;
    case CHUNK_IN_TRAILER:
        return ends_line ? CHUNK_BEFORE_TRAILER : CHUNK_IN_TRAILER;
    default:
        return chunks->place;
    }
}

void chunks_follow(Chunks *chunks, Bytes bytes) {
    for (size_t offset = 0; offset < bytes.size;) {
        if (chunks->place != CHUNK_IN_DATA) {
            chunks->place = place_after(chunks, bytes.data[offset++]);
            continue;
        }
        size_t size = MIN(chunks->left, bytes.size - offset);
        offset += size;
        chunks->length += size;
        chunks->left -= size;
        chunks->place = chunks->left > 0 ? CHUNK_IN_DATA : CHUNK_AFTER_DATA;
    }
}
