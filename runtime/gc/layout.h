// An object as the collector sees it: so many words, some of which are slots that hold references.
#pragma once

#include <string.h>

#include "runtime/gc/object.h"

typedef struct Layout {
    size_t words;
    size_t slot_count;
    const uint32_t *offsets; // of the slots, in bytes; null if they are an array's elements
} Layout;

ALWAYS_INLINE Layout layout_of(const Word *object) {
    const ObjectShape *shape = &canonical_of_context((const TypeContext *)object[0])->shape;
    if (LIKELY(shape->element_size == 0)) {
        return (Layout){shape->size / sizeof(Word), shape->reference_count,
                        shape->reference_offsets};
    }
    uint32_t length = ((const ArrayHeader *)object)->length;
    return (Layout){array_object_size(shape->element_size, length) / sizeof(Word),
                    shape->has_traced_elements ? length : 0, NULL};
}

ALWAYS_INLINE Word *slot_of(Word *object, Layout layout, size_t index) {
    size_t offset = layout.offsets != NULL ? layout.offsets[index]
                                           : ARRAY_ELEMENTS_OFFSET + index * sizeof(Word);
    return (Word *)((uint8_t *)object + offset);
}

ALWAYS_INLINE bool is_object(uint64_t reference) {
    return reference != 0 && !reference_is_i31(reference);
}

// The two may overlap if the target is the lower.
ALWAYS_INLINE void move_object(Word *target, const Word *object, size_t words) {
    enum {
        // Up to this many words a loop is faster than a call to memmove.
        LONGEST_LOOP = 8
    };
    if (words > LONGEST_LOOP) {
        memmove(target, object, words * sizeof(Word));
        return;
    }
    for (size_t index = 0; index < words; index++) {
        // Being volatile keeps the compiler from turning this loop into that call.
        target[index] = ((const volatile Word *)object)[index];
    }
}
