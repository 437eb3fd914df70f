// Finds the end of a body that comes in chunks.
//
// libcurl decodes and checks them, but tells of their end only when the request has ended too. So
// this follows the same bytes. It judges nothing: on bad ones libcurl fails the transfer.
#pragma once

#include "wasm/support/basics.h"

typedef enum ChunkPlace {
    CHUNK_IN_SIZE,
    CHUNK_AFTER_SIZE,
    CHUNK_IN_DATA,
    CHUNK_AFTER_DATA,
    CHUNK_BEFORE_TRAILER,
    CHUNK_IN_TRAILER,
    CHUNK_AT_END,
} ChunkPlace;

// All zeros is the start of a body.
typedef struct Chunks {
    ChunkPlace place;
    uint64_t left;   // of the present chunk
    uint64_t length; // of all data so far
} Chunks;

void chunks_follow(Chunks *chunks, Bytes bytes);
