// The public functions by which a host decides what a guest sees of the system.

#include <stdlib.h>

#include "runtime/instance/store.h"
#include "runtime/wasi/host/folders.h"
#include "runtime/wasi/host/process.h"
#include "runtime/wasi/preview1/context.h"
#include "runtime/wasi/preview1/grow.h"
#include "runtime/wasi/preview1/imports.h"

enum {
    STREAM_COUNT = WM_STDERR + 1
};

static void set_stream(wm_wasi *wasi, wm_stream stream, HostFile file) {
    descriptors_drop(&wasi->descriptors, stream);
    wasi->descriptors.items[stream] = descriptor_for(file, UINT64_MAX);
}

static void set_callbacks(wm_wasi *wasi, wm_stream stream, HostCallbacks callbacks) {
    unsigned flags = stream == WM_STDIN ? HOST_READ : HOST_WRITE;
    set_stream(wasi, stream, host_callback_file(flags, callbacks));
}

wm_error *wm_wasi_new(wm_wasi **wasi) {
    wm_wasi *made = malloc(sizeof *made);
    Descriptor *streams = calloc(STREAM_COUNT, sizeof *streams);
    if (made == NULL || streams == NULL) {
        free(made);
        free(streams);
        return failure_out_of_memory();
    }
    *made = (wm_wasi){
        .descriptors.items = streams,
        .descriptors.count = STREAM_COUNT,
        .descriptors.capacity = STREAM_COUNT,
        .descriptors.limit = DEFAULT_DESCRIPTOR_LIMIT,
        .has_file_size_limit = host_has_file_size_limit(),
    };
    for (wm_stream stream = WM_STDIN; stream <= WM_STDERR; stream++) {
        set_callbacks(made, stream, (HostCallbacks){0});
    }
    *wasi = made;
    return NULL;
}

void wm_wasi_free(wm_wasi *wasi) {
    if (wasi == NULL) {
        return;
    }
    for (uint32_t number = 0; number < wasi->descriptors.count; number++) {
        descriptors_drop(&wasi->descriptors, number);
    }
    while (wasi->aliases != NULL) {
        Alias *alias = wasi->aliases;
        wasi->aliases = alias->next;
        free(alias);
    }
    free(wasi->descriptors.items);
    free(wasi->arguments.bytes);
    free(wasi->variables.bytes);
    free(wasi->network_rules);
    free(wasi->working_folder);
    free(wasi);
}

static void free_wasi(void *wasi) {
    wm_wasi_free(wasi);
}

void wm_store_set_wasi(wm_store *store, wm_wasi *wasi) {
    wm_error_free(wm_store_end_threads(store));
    store_set_wasi(store, wasi, free_wasi);
}

wm_error *wm_linker_define_wasi(wm_linker *linker) {
    return wasi_define_preview1(linker);
}

static wm_error *add_string(StringList *list, const char *first, const char *second,
                            const char *third) {
    size_t size = list->size + strlen(first) + strlen(second) + strlen(third) + 1;
    char *bytes = wasi_grow(list->bytes, &list->capacity, size, 1);
    if (bytes == NULL) {
        return failure_out_of_memory();
    }
    char *end = bytes + list->size;
    const char *parts[] = {first, second, third};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        size_t length = strlen(parts[index]);
        memcpy(end, parts[index], length + 1);
        end += length;
    }
    list->bytes = bytes;
    list->size = size;
    list->count++;
    return NULL;
}

wm_error *wm_wasi_add_argument(wm_wasi *wasi, const char *argument) {
    return add_string(&wasi->arguments, argument, "", "");
}

wm_error *wm_wasi_add_variable(wm_wasi *wasi, const char *name, const char *value) {
    if (name[0] == '\0' || strchr(name, '=') != NULL) {
        return failure_new(WM_ERROR_ARGUMENT, "a variable's name cannot be empty or hold '='");
    }
    return add_string(&wasi->variables, name, "=", value);
}

// Takes over the file. `name` is null unless it is a folder.
static wm_error *add_descriptor(wm_wasi *wasi, HostFile file, const char *name, uint32_t *number) {
    WasiErrno reserved = descriptors_reserve(&wasi->descriptors, number);
    char *copy = reserved == WASI_SUCCESS && name != NULL ? strdup(name) : NULL;
    if (reserved != WASI_SUCCESS || (name != NULL && copy == NULL)) {
        (void)host_close(&file);
        return reserved == WASI_EMFILE
                   ? failure_new(WM_ERROR_LIMIT,
                                 "more folders and sockets than the guest may have descriptors")
                   : failure_out_of_memory();
    }
    wasi->descriptors.items[*number] = descriptor_for(file, UINT64_MAX);
    wasi->descriptors.items[*number].preopened_name = copy;
    return NULL;
}

wm_error *wm_wasi_add_folder(wm_wasi *wasi, const char *host_path, const char *guest_path,
                             wm_access access) {
    HostFile folder;
    HostError error = host_open_root(host_path, access != WM_READ_WRITE, &folder);
    if (error != HOST_SUCCESS) {
        return failure_new(WM_ERROR_SYSTEM, "cannot open the folder %s: %s", host_path,
                           strerror(error));
    }
    wasi->spares_cache = false;
    uint32_t number = 0;
    return add_descriptor(wasi, folder, guest_path, &number);
}

// The last with that name, which is the one that wasi-libc takes; or 0.
static uint32_t find_folder(const wm_wasi *wasi, const char *guest_path) {
    uint32_t number = wasi->descriptors.count - 1;
    for (; number > 0; number--) {
        const char *name = wasi->descriptors.items[number].preopened_name;
        if (name != NULL && strcmp(name, guest_path) == 0) {
            break;
        }
    }
    return number;
}

wm_error *wm_wasi_add_alias(wm_wasi *wasi, const char *guest_path, const char *alias) {
    uint32_t folder = find_folder(wasi, guest_path);
    if (folder == 0) {
        return failure_new(WM_ERROR_ARGUMENT, "the guest has no folder %s", guest_path);
    }
    Alias *added = calloc(1, sizeof *added + strlen(alias) + 1);
    wm_error *error = added == NULL ? failure_out_of_memory() : NULL;
    if (added != NULL && wasi->aliases == NULL) {
        HostFile root = host_callback_file(HOST_READ, (HostCallbacks){0});
        root.type = HOST_FILE_FOLDER;
        uint32_t number = 0;
        error = add_descriptor(wasi, root, "/", &number);
    }
    if (added == NULL || error != NULL) {
        free(added);
        return error;
    }
    added->folder = folder;
    memcpy(added->name, alias, strlen(alias) + 1);
    Alias **end = &wasi->aliases;
    while (*end != NULL) {
        end = &(*end)->next;
    }
    *end = added;
    return NULL;
}

wm_error *wm_wasi_add_socket(wm_wasi *wasi, int descriptor, uint32_t *number) {
    HostFile file;
    HostError error = host_share(descriptor, HOST_DUPLICATED, &file);
    if (error == HOST_SUCCESS && !host_is_socket(&file)) {
        (void)host_close(&file);
        error = ENOTSOCK;
    }
    if (error != HOST_SUCCESS) {
        return failure_new(WM_ERROR_SYSTEM, "cannot duplicate the socket %d: %s", descriptor,
                           strerror(error));
    }
    uint32_t added = 0;
    wm_error *failure = add_descriptor(wasi, file, NULL, &added);
    if (failure == NULL && number != NULL) {
        *number = added;
    }
    return failure;
}

bool wm_wasi_can_change(const wm_wasi *wasi, const char *path) {
    for (uint32_t number = 0; number < wasi->descriptors.count; number++) {
        const Descriptor *descriptor = descriptors_get(&wasi->descriptors, number);
        if (descriptor != NULL && host_can_change(&descriptor->file, path)) {
            return true;
        }
    }
    return false;
}

static wm_error *share_stream(wm_wasi *wasi, wm_stream stream, int descriptor, HostOrigin origin) {
    if ((unsigned)stream >= STREAM_COUNT) {
        return failure_new(WM_ERROR_ARGUMENT, "there is no stream %d", (int)stream);
    }
    // In place of a stream that the process lacks, this keeps the first folder from its number.
    HostFile file = host_callback_file(0, (HostCallbacks){0});
    HostError error = host_share(descriptor, origin, &file);
    if (error != HOST_SUCCESS && origin == HOST_DUPLICATED) {
        return failure_new(WM_ERROR_SYSTEM, "cannot duplicate descriptor %d: %s", descriptor,
                           strerror(error));
    }
    set_stream(wasi, stream, file);
    return NULL;
}

wm_error *wm_wasi_set_descriptor(wm_wasi *wasi, wm_stream stream, int descriptor) {
    return share_stream(wasi, stream, descriptor, HOST_DUPLICATED);
}

wm_error *wm_wasi_inherit_streams(wm_wasi *wasi) {
    wm_error *error = NULL;
    for (wm_stream stream = WM_STDIN; error == NULL && stream <= WM_STDERR; stream++) {
        error = share_stream(wasi, stream, (int)stream, HOST_BORROWED);
    }
    return error;
}

wm_error *wm_wasi_give_stream(wm_wasi *wasi, wm_stream stream) {
    return share_stream(wasi, stream, (int)stream, HOST_GIVEN);
}

void wm_wasi_set_input(wm_wasi *wasi, wm_read_callback callback, void *data) {
    set_callbacks(wasi, WM_STDIN, (HostCallbacks){.read = callback, .data = data});
}

void wm_wasi_set_output(wm_wasi *wasi, wm_stream stream, wm_write_callback callback, void *data) {
    if (stream == WM_STDOUT || stream == WM_STDERR) {
        set_callbacks(wasi, stream, (HostCallbacks){.write = callback, .data = data});
    }
}

void wm_wasi_set_descriptor_limit(wm_wasi *wasi, uint32_t limit) {
    wasi->descriptors.limit = limit;
}

void wm_wasi_set_sigpipe(wm_wasi *wasi, bool raised) {
    wasi->raises_sigpipe = raised;
}
