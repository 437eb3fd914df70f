// A module's table of functions, filled in once for all its instances.
//
// A call needs only an entry's key and code, and those can be the same in every instance. So an
// instance uses the image itself, until its table is written or another instance imports it. Then
// it gets entries of its own; see table.h.
#pragma once

#include "runtime/instance/image_state.h"
#include "wasm/abi/abi.h"

// Takes the place of an instance's number in the keys of an image. No instance has it.
#define IMAGE_OWNER UINT32_MAX

// All zeros is unused. Any thread may use one.
typedef struct TableImage {
    _Atomic(ImageState) state;
    uint32_t table;
    uint64_t length;
    CallEntry *entries;  // their `function` is one that stands for all
    uint32_t *functions; // the index of each entry's, unless the entry is null
    uint64_t work;       // what a meter counts for applying the segments
} TableImage;

struct wm_module;

// Whether an instance may use the image in place of applying that table's active segments.
bool table_image_is_ready(struct wm_module *module, bool spares_first);
// For a function that has just been compiled: mends the entry if it is the image's for that one.
void table_image_lead_to_code(const TableImage *image, CallEntry *entry, uint32_t function,
                              const void *code);
void table_image_free(TableImage *image);
