// The WASI functions that work inside a folder: listing it, and all that take a path.

#include "runtime/wasi/host/folders.h"

#include "runtime/wasi/preview1/aliases.h"
#include "runtime/wasi/preview1/convert.h"
#include "runtime/wasi/preview1/functions.h"

static WasiErrno find_text(const WasiCall *call, WasiBuffer buffer, Bytes *text) {
    WASI_TRY(wasi_check(call, buffer.address, buffer.size));
    *text = (Bytes){call->memory + buffer.address, buffer.size};
    return WASI_SUCCESS;
}

// `base` is the number of a folder, which must have `rights`.
static WasiErrno find_path(const WasiCall *call, uint32_t base, uint64_t rights, WasiBuffer text,
                           HostPath *path) {
    Descriptor *folder = NULL;
    WASI_TRY(wasi_find(call, base, rights, &folder));
    WASI_TRY(find_text(call, text, &path->text));
    if (descriptor_is_root(folder)) {
        WASI_TRY(aliases_resolve(call->wasi, &path->text, &base));
        WASI_TRY(wasi_find(call, base, rights, &folder));
    }
    path->base = &folder->file;
    for (uint32_t number = 0; number < HOST_STREAM_COUNT; number++) {
        const Descriptor *stream = descriptors_get(&call->wasi->descriptors, number);
        path->streams[number] = stream != NULL ? &stream->file : NULL;
    }
    return WASI_SUCCESS;
}

static bool follows(uint32_t lookup) {
    return lookup & WASI_LOOKUP_FOLLOW;
}

// Listing

// A guest's buffer, which takes as much as fits. A full one tells the guest to ask again.
typedef struct Output {
    uint8_t *data;
    size_t size;
    size_t capacity;
} Output;

static void output_append(Output *output, const void *data, size_t size) {
    size_t taken = MIN(size, output->capacity - output->size);
    memcpy(output->data + output->size, data, taken);
    output->size += taken;
}

typedef struct Listing {
    WasiCall *call;
    Cookies *cookies;
    uint64_t entries_to_skip;
    Output output;
    WasiErrno error;
} Listing;

static bool list_entry(void *data, const HostEntry *entry) {
    Listing *listing = data;
    WasiDirent record = {
        .inode = entry->inode,
        .name_size = strlen(entry->name),
        .type = wasi_file_type(entry->type),
    };
    listing->error = wasi_count(listing->call, sizeof record + record.name_size);
    if (listing->error != WASI_SUCCESS) {
        return false;
    }
    listing->error =
        cookies_find_or_add(listing->cookies, entry->next_position, &record.next_cookie);
    if (listing->entries_to_skip > 0) {
        listing->entries_to_skip--;
    } else {
        output_append(&listing->output, &record, sizeof record);
        output_append(&listing->output, entry->name, record.name_size);
    }
    return listing->error == WASI_SUCCESS && listing->output.size < listing->output.capacity;
}

WasiErrno wasi_fd_readdir(WasiCall *call, uint32_t number, WasiBuffer buffer, uint64_t cookie,
                          uint32_t size_out) {
    Descriptor *folder = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_READDIR, &folder));
    WASI_TRY(wasi_check(call, buffer.address, buffer.size));
    // For a guest that lists every folder that it was given.
    if (descriptor_is_root(folder)) {
        return wasi_store_32(call, size_out, 0);
    }
    if (cookie == 0) {
        cookies_rewind(&folder->cookies);
    }
    // A cookie that this descriptor has not given out is taken to count entries.
    uint64_t known = MIN(cookie, cookies_last(&folder->cookies));
    Listing listing = {
        .call = call,
        .cookies = &folder->cookies,
        .entries_to_skip = cookie - known,
        .output = {.data = call->memory + buffer.address, .capacity = buffer.size},
    };
    int64_t position = cookies_position(&folder->cookies, known);
    WASI_TRY_HOST(host_list(&folder->file, position, list_entry, &listing));
    WASI_TRY(listing.error);
    return wasi_store_32(call, size_out, listing.output.size);
}

// Opening

static WasiErrno opening_flags(const WasiOpening *opening, unsigned *flags) {
    WASI_TRY(wasi_host_flags(opening->descriptor_flags, flags));
    *flags |= opening->rights & RIGHT_FD_READ ? HOST_READ : 0;
    *flags |= opening->rights & RIGHT_FD_WRITE ? HOST_WRITE : 0;
    *flags |= opening->open_flags & WASI_OPEN_CREATE ? HOST_CREATE : 0;
    *flags |= opening->open_flags & WASI_OPEN_DIRECTORY ? HOST_ONLY_FOLDER : 0;
    *flags |= opening->open_flags & WASI_OPEN_EXCLUSIVE ? HOST_EXCLUSIVE : 0;
    *flags |= opening->open_flags & WASI_OPEN_TRUNCATE ? HOST_TRUNCATE : 0;
    return opening->open_flags > WASI_OPEN_ALL_FLAGS ? WASI_EINVAL : WASI_SUCCESS;
}

// Refuses what needs a right that the guest has given up.
static WasiErrno check_opening(const Descriptor *folder, unsigned flags) {
    WASI_TRY(
        descriptor_require(folder, (flags & HOST_CREATE ? RIGHT_PATH_CREATE_FILE : 0) |
                                       (flags & HOST_TRUNCATE ? RIGHT_PATH_FILESTAT_SET_SIZE : 0)));
    // wasi-libc leaves out what the folder cannot pass on, and would truncate what it cannot write.
    bool writes = flags & (HOST_WRITE | HOST_TRUNCATE);
    bool reads = (flags & HOST_READ) && !(flags & HOST_ONLY_FOLDER);
    uint64_t needed = (reads ? RIGHT_FD_READ : 0) | (writes ? RIGHT_FD_WRITE : 0);
    return needed & ~folder->inherited_rights ? WASI_ENOTCAPABLE : WASI_SUCCESS;
}

// All that could refuse the call comes before the file is created or truncated.
WasiErrno wasi_path_open(WasiCall *call, uint32_t base, uint32_t lookup, WasiBuffer text,
                         WasiOpening opening, uint32_t number_out) {
    uint32_t number = 0;
    HostPath path;
    unsigned flags = 0;
    WASI_TRY(descriptors_reserve(&call->wasi->descriptors, &number));
    WASI_TRY(find_path(call, base, RIGHT_PATH_OPEN, text, &path));
    const Descriptor *folder = CONTAINER_OF(path.base, const Descriptor, file);
    WASI_TRY(opening_flags(&opening, &flags));
    WASI_TRY(check_opening(folder, flags));
    WASI_TRY(wasi_check(call, number_out, sizeof number));

    HostFile file;
    DescriptorTable *table = &call->wasi->descriptors;
    uint64_t allowed = folder->inherited_rights;
    table->items[number].is_promised = true;
    _Static_assert(HOST_STREAM_COUNT + 1 <= MOST_HELD_FILES, "it holds all that a path needs");
    for (size_t stream = 0; stream < HOST_STREAM_COUNT; stream++) {
        path.streams[stream] = wasi_hold(call, path.streams[stream]);
    }
    path.base = wasi_unlock_holding(call, path.base);
    HostError error = host_open(&call->client, path, follows(lookup), flags, &file);
    wasi_lock(call);
    descriptors_assign(table, number, error == HOST_SUCCESS ? &file : NULL, allowed);
    WASI_TRY_HOST(error);
    return wasi_store_32(call, number_out, number);
}

// Status

WasiErrno wasi_path_filestat_get(WasiCall *call, uint32_t base, uint32_t lookup, WasiBuffer text,
                                 uint32_t record_out) {
    HostPath path;
    HostStatus status;
    WASI_TRY(find_path(call, base, RIGHT_PATH_FILESTAT_GET, text, &path));
    WASI_TRY_HOST(host_path_status(path, follows(lookup), &status));
    return wasi_store_filestat(call, record_out, &status);
}

WasiErrno wasi_path_filestat_set_times(WasiCall *call, uint32_t base, uint32_t lookup,
                                       WasiBuffer text, uint64_t access, uint64_t modification,
                                       uint32_t flags) {
    HostNewTimes times;
    HostPath path;
    WASI_TRY(wasi_new_times(access, modification, flags, &times));
    WASI_TRY(find_path(call, base, RIGHT_PATH_FILESTAT_SET_TIMES, text, &path));
    return wasi_error_from(host_set_path_times(path, follows(lookup), times));
}

WasiErrno wasi_path_readlink(WasiCall *call, uint32_t base, WasiBuffer text, WasiBuffer buffer,
                             uint32_t size_out) {
    HostPath path;
    WASI_TRY(find_path(call, base, RIGHT_PATH_READLINK, text, &path));
    WASI_TRY(wasi_check(call, buffer.address, buffer.size));
    char target[HOST_PATH_SIZE];
    size_t size = 0;
    WASI_TRY_HOST(host_read_link(path, target, &size));
    Output output = {.data = call->memory + buffer.address, .capacity = buffer.size};
    output_append(&output, target, size);
    return wasi_store_32(call, size_out, output.size);
}

// Making, moving and removing entries

WasiErrno wasi_path_create_directory(WasiCall *call, uint32_t base, WasiBuffer text) {
    HostPath path;
    WASI_TRY(find_path(call, base, RIGHT_PATH_CREATE_DIRECTORY, text, &path));
    return wasi_error_from(host_make_folder(path));
}

WasiErrno wasi_path_remove_directory(WasiCall *call, uint32_t base, WasiBuffer text) {
    HostPath path;
    WASI_TRY(find_path(call, base, RIGHT_PATH_REMOVE_DIRECTORY, text, &path));
    return wasi_error_from(host_remove_folder(path));
}

WasiErrno wasi_path_unlink_file(WasiCall *call, uint32_t base, WasiBuffer text) {
    HostPath path;
    WASI_TRY(find_path(call, base, RIGHT_PATH_UNLINK_FILE, text, &path));
    return wasi_error_from(host_remove_file(path));
}

WasiErrno wasi_path_link(WasiCall *call, uint32_t old_base, uint32_t lookup, WasiBuffer old_text,
                         uint32_t new_base, WasiBuffer new_text) {
    HostPath from;
    HostPath to;
    WASI_TRY(find_path(call, old_base, RIGHT_PATH_LINK_SOURCE, old_text, &from));
    WASI_TRY(find_path(call, new_base, RIGHT_PATH_LINK_TARGET, new_text, &to));
    return wasi_error_from(host_make_hard_link(from, follows(lookup), to));
}

WasiErrno wasi_path_rename(WasiCall *call, uint32_t old_base, WasiBuffer old_text,
                           uint32_t new_base, WasiBuffer new_text) {
    HostPath from;
    HostPath to;
    WASI_TRY(find_path(call, old_base, RIGHT_PATH_RENAME_SOURCE, old_text, &from));
    WASI_TRY(find_path(call, new_base, RIGHT_PATH_RENAME_TARGET, new_text, &to));
    return wasi_error_from(host_rename(from, to));
}

WasiErrno wasi_path_symlink(WasiCall *call, WasiBuffer target, uint32_t base, WasiBuffer text) {
    HostPath path;
    Bytes target_text;
    WASI_TRY(find_path(call, base, RIGHT_PATH_SYMLINK, text, &path));
    WASI_TRY(find_text(call, target, &target_text));
    return wasi_error_from(host_make_symbolic_link(target_text, path));
}
