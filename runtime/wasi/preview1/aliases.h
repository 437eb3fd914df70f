// Other names for the folders that a guest was given.
//
// A guest's library chooses a folder by comparing the start of a path with each folder's name,
// letter by letter, so it takes "./data/f" to be outside "data". A path that matches no name goes
// to the folder named "/". If there are aliases, that is the *root*: a descriptor with no folder
// behind it, whose paths are matched here, component by component. They then go through the sandbox
// of the folder that they match, as if the guest had chosen that one.
#pragma once

#include "runtime/wasi/preview1/context.h"

static inline bool descriptor_is_root(const Descriptor *descriptor) {
    return descriptor->file.origin == HOST_CALLBACK && descriptor->file.type == HOST_FILE_FOLDER;
}

// Finds the folder with the longest alias that starts the path, and leaves the rest of the path.
WasiErrno aliases_resolve(const wm_wasi *wasi, Bytes *path, uint32_t *folder);
