// A module's active data segments, laid out once in pages that instances map instead of copying.
// Pages are shared between instances until they are written.
#pragma once

#include "runtime/instance/image_state.h"
#include "runtime/platform/pages.h"
#include "wasm/module.h"

enum {
    // Each costs an instance a few microseconds, and two of the mappings that a process may have.
    MOST_IMAGE_PIECES = 8
};

// A range of memory 0, in whole pages.
typedef struct ImagePiece {
    size_t start;
    size_t size;
    size_t offset; // in the prototype
} ImagePiece;

// All zeros is unused. Any thread may use one.
typedef struct DataImage {
    _Atomic(ImageState) state;
    Reservation prototype;
    ImagePiece pieces[MOST_IMAGE_PIECES]; // by rising start
    uint32_t piece_count;
    uint64_t work; // what a meter counts for applying the segments
} DataImage;

// Whether an instance may map the image in place of applying every active segment.
bool data_image_is_ready(DataImage *image, const Module *module, bool spares_first);
// For a new memory that never moves. False if it is left unusable.
bool data_image_map(const DataImage *image, uint8_t *memory, bool *is_mapped);
void data_image_free(DataImage *image);
