// Converts between the host's checked values and raw ones.
#pragma once

#include "runtime/instance/store.h"

// Reads a value at its own width, which is how it was just written: a wider read would stall. A
// narrow one is written zero-extended, as the guest expects of an i32.
ALWAYS_INLINE void copy_value(void *to, const void *from, uint32_t size) {
    if (LIKELY(size == sizeof(uint32_t))) {
        uint32_t narrow = 0;
        memcpy(&narrow, from, sizeof narrow);
        memcpy(to, &(uint64_t){narrow}, sizeof(uint64_t));
    } else if (size == sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
    } else {
        memcpy(to, from, sizeof(wm_raw));
    }
}

// Null if the value is of the type and of the store. `role` and `index` name it in the message.
wm_error *value_check(const wm_store *store, wm_type type, const wm_value *value, const char *role,
                      size_t index);
void value_to_raw(const wm_value *value, wm_raw *raw);
// Roots a reference. Reads only as many bytes of `raw` as the type has.
wm_error *value_from_raw(wm_store *store, wm_type type, const void *raw, wm_value *value);

// Frees the references among them, and leaves null in their place.
void values_free(wm_value *values, size_t count);

// The conversions again, for the parameters or results of a call. Leaves no reference behind if it
// fails.
wm_error *values_from_raw(wm_store *store, const CallValue *types, uint32_t count,
                          const wm_raw *slots, wm_value *values);
wm_error *values_to_raw(const wm_store *store, const CallValue *types, uint32_t count,
                        const wm_value *values, const char *role, wm_raw *slots);
