// When a module makes an image: something that is built once, and then serves all its instances.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef enum ImageState {
    IMAGE_UNUSED,
    IMAGE_WANTED, // one instance has gone without
    IMAGE_ABSENT, // it would not pay, could not be made, or is being made
    IMAGE_READY,
} ImageState;

// True for the one caller that must now make it. With `spares_first`, that is the second to ask.
static inline bool image_is_due(_Atomic(ImageState) *state, bool spares_first) {
    ImageState seen = *state;
    ImageState next = seen == IMAGE_UNUSED && spares_first ? IMAGE_WANTED : IMAGE_ABSENT;
    return seen < IMAGE_ABSENT && atomic_compare_exchange_strong(state, &seen, next) &&
           next == IMAGE_ABSENT;
}
