// The vectors of wasm.h. One that cannot be made whole is left empty.

#include <stdlib.h>

#include "runtime/api/standard/standard.h"

// `copy_element(to, from)` gives whether it succeeded. Both it and `delete_element` take addresses.
#define DEFINE_VECTOR(name, Element, copy_element, delete_element)                                \
    void wasm_##name##_vec_new_empty(wasm_##name##_vec_t *out) {                                  \
        *out = (wasm_##name##_vec_t)WASM_EMPTY_VEC;                                               \
    }                                                                                             \
    void wasm_##name##_vec_new_uninitialized(wasm_##name##_vec_t *out, size_t size) {             \
        out->data = size != 0 ? calloc(size, sizeof(Element)) : NULL;                             \
        out->size = out->data != NULL ? size : 0;                                                 \
    }                                                                                             \
    void wasm_##name##_vec_new(wasm_##name##_vec_t *out, size_t size, Element const elements[]) { \
        wasm_##name##_vec_new_uninitialized(out, size);                                           \
        if (out->size != 0) {                                                                     \
            memcpy(out->data, elements, size * sizeof(Element));                                  \
        }                                                                                         \
        for (size_t index = out->size; index < size; index++) {                                   \
            delete_element((Element *)&elements[index]);                                          \
        }                                                                                         \
    }                                                                                             \
    void wasm_##name##_vec_copy(wasm_##name##_vec_t *out, const wasm_##name##_vec_t *self) {      \
        wasm_##name##_vec_new_uninitialized(out, self->size);                                     \
        for (size_t index = 0; index < out->size; index++) {                                      \
            if (!copy_element(&out->data[index], &self->data[index])) {                           \
                wasm_##name##_vec_delete(out);                                                    \
            }                                                                                     \
        }                                                                                         \
    }                                                                                             \
    void wasm_##name##_vec_delete(wasm_##name##_vec_t *self) {                                    \
        if (self != NULL) {                                                                       \
            for (size_t index = 0; index < self->size; index++) {                                 \
                delete_element(&self->data[index]);                                               \
            }                                                                                     \
            free(self->data);                                                                     \
            wasm_##name##_vec_new_empty(self);                                                    \
        }                                                                                         \
    }

#define DEFINE_POINTER_VECTOR(name)                                               \
    static bool copy_##name(wasm_##name##_t **to, wasm_##name##_t *const *from) { \
        *to = wasm_##name##_copy(*from);                                          \
        return *to != NULL || *from == NULL;                                      \
    }                                                                             \
    static void delete_##name(wasm_##name##_t *const *element) {                  \
        wasm_##name##_delete(*element);                                           \
    }                                                                             \
    DEFINE_VECTOR(name, wasm_##name##_t *, copy_##name, delete_##name)

static bool copy_byte(wasm_byte_t *to, const wasm_byte_t *from) {
    *to = *from;
    return true;
}

static bool copy_value(wasm_val_t *to, const wasm_val_t *from) {
    wasm_val_copy(to, from);
    return true;
}

DEFINE_VECTOR(byte, wasm_byte_t, copy_byte, (void))
DEFINE_VECTOR(val, wasm_val_t, copy_value, wasm_val_delete)
DEFINE_POINTER_VECTOR(valtype)
DEFINE_POINTER_VECTOR(functype)
DEFINE_POINTER_VECTOR(globaltype)
DEFINE_POINTER_VECTOR(tabletype)
DEFINE_POINTER_VECTOR(memorytype)
DEFINE_POINTER_VECTOR(tagtype)
DEFINE_POINTER_VECTOR(externtype)
DEFINE_POINTER_VECTOR(importtype)
DEFINE_POINTER_VECTOR(exporttype)
DEFINE_POINTER_VECTOR(frame)
DEFINE_POINTER_VECTOR(extern)
