#include "runtime/wasi/preview1/aliases.h"

#include "runtime/wasi/host/folders.h"

// Drops the slashes and the components "." at the start.
static void skip_separators(Bytes *path) {
    while (path->size > 0 &&
           (path->data[0] == '/' ||
            (path->data[0] == '.' && (path->size == 1 || path->data[1] == '/')))) {
        path->data++;
        path->size--;
    }
}

// Gives false unless the alias starts the path.
static bool skip_alias(Bytes *path, const char *text) {
    Bytes alias = {(const uint8_t *)text, strlen(text)};
    for (;;) {
        skip_separators(&alias);
        skip_separators(path);
        if (alias.size == 0) {
            return true;
        }
        size_t size = strcspn((const char *)alias.data, "/");
        if (path->size < size || memcmp(path->data, alias.data, size) != 0 ||
            (path->size > size && path->data[size] != '/')) {
            return false;
        }
        alias = (Bytes){alias.data + size, alias.size - size};
        *path = (Bytes){path->data + size, path->size - size};
    }
}

WasiErrno aliases_resolve(const wm_wasi *wasi, Bytes *path, uint32_t *folder) {
    if (path->size >= HOST_PATH_SIZE) {
        return WASI_ENAMETOOLONG;
    }
    Bytes shortest = {.size = SIZE_MAX};
    for (const Alias *alias = wasi->aliases; alias != NULL; alias = alias->next) {
        // Once the guest has closed the folder, its number may be that of anything.
        const Descriptor *descriptor = descriptors_get(&wasi->descriptors, alias->folder);
        Bytes rest = *path;
        if (descriptor != NULL && descriptor->preopened_name != NULL &&
            skip_alias(&rest, alias->name) && rest.size < shortest.size) {
            shortest = rest;
            *folder = alias->folder;
        }
    }
    if (shortest.size == SIZE_MAX || path->size == 0) {
        return WASI_ENOENT;
    }
    *path = shortest.size > 0 ? shortest : (Bytes){(const uint8_t *)".", 1};
    return WASI_SUCCESS;
}
