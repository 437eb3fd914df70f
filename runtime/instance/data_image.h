// A module's active data segments, laid out once in pages that instances map instead of copying.
//
// Making the image costs more than one copy, so the first instance copies and the second makes it.
// Pages are shared between instances until they are written.
#pragma once

#include <stdatomic.h>

#include "runtime/platform/pages.h"
#include "wasm/module.h"

typedef enum ImageState {
    IMAGE_UNUSED,
    IMAGE_WANTED, // one instance has been made
    IMAGE_ABSENT, // it would not pay, could not be made, or is being made
    IMAGE_READY,
} ImageState;

// All zeros is unused. Any thread may use one.
typedef struct DataImage {
    _Atomic(ImageState) state;
    Reservation prototype; // of the start of memory 0
} DataImage;

// Whether an instance may map the image in place of applying every active segment.
bool data_image_is_ready(DataImage *image, const Module *module);
void data_image_free(DataImage *image);
