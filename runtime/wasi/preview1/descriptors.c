#include "runtime/wasi/preview1/descriptors.h"

#include "runtime/wasi/preview1/grow.h"

enum {
    RIGHTS_OF_STREAM = RIGHT_FD_READ | RIGHT_FD_WRITE | RIGHT_FD_FDSTAT_SET_FLAGS |
                       RIGHT_FD_FILESTAT_GET | RIGHT_POLL_FD_READWRITE | RIGHT_FD_SYNC |
                       RIGHT_FD_DATASYNC,
    RIGHTS_OF_SOCKET = RIGHTS_OF_STREAM | RIGHT_SOCK_SHUTDOWN | RIGHT_SOCK_ACCEPT,
    RIGHTS_OF_FILE = RIGHTS_OF_STREAM | RIGHT_FD_SEEK | RIGHT_FD_TELL | RIGHT_FD_ADVISE |
                     RIGHT_FD_ALLOCATE | RIGHT_FD_FILESTAT_SET_SIZE | RIGHT_FD_FILESTAT_SET_TIMES,
    RIGHTS_OF_FOLDER =
        RIGHT_FD_FDSTAT_SET_FLAGS | RIGHT_FD_SYNC | RIGHT_FD_DATASYNC | RIGHT_FD_READDIR |
        RIGHT_FD_FILESTAT_GET | RIGHT_FD_FILESTAT_SET_TIMES | RIGHT_PATH_CREATE_DIRECTORY |
        RIGHT_PATH_CREATE_FILE | RIGHT_PATH_LINK_SOURCE | RIGHT_PATH_LINK_TARGET | RIGHT_PATH_OPEN |
        RIGHT_PATH_READLINK | RIGHT_PATH_RENAME_SOURCE | RIGHT_PATH_RENAME_TARGET |
        RIGHT_PATH_FILESTAT_GET | RIGHT_PATH_FILESTAT_SET_SIZE | RIGHT_PATH_FILESTAT_SET_TIMES |
        RIGHT_PATH_SYMLINK | RIGHT_PATH_REMOVE_DIRECTORY | RIGHT_PATH_UNLINK_FILE,
};

// Rights

static Descriptor with_rights_of_type(HostFile file) {
    Descriptor descriptor = {.is_open = true, .file = file};
    switch (file.type) {
    case HOST_FILE_FOLDER:
        descriptor.rights = RIGHTS_OF_FOLDER;
        descriptor.inherited_rights = RIGHTS_OF_FOLDER | RIGHTS_OF_FILE;
        break;
    case HOST_FILE_REGULAR:
    case HOST_FILE_BLOCK_DEVICE:
    case HOST_FILE_CHARACTER_DEVICE:
        descriptor.rights = RIGHTS_OF_FILE;
        break;
    case HOST_FILE_STREAM_SOCKET:
    case HOST_FILE_DATAGRAM_SOCKET:
        descriptor.rights = RIGHTS_OF_SOCKET;
        descriptor.inherited_rights = RIGHTS_OF_SOCKET;
        break;
    default:
        // A guest knows a terminal as a character device that has no right to seek.
        descriptor.rights = RIGHTS_OF_STREAM;
        break;
    }
    return descriptor;
}

Descriptor descriptor_for(HostFile file, uint64_t allowed) {
    uint64_t closed_ways = (file.flags & HOST_READ ? 0 : RIGHT_FD_READ) |
                           (file.flags & HOST_WRITE ? 0 : RIGHT_FD_WRITE);
    Descriptor descriptor = with_rights_of_type(file);
    descriptor.rights &= allowed & ~closed_ways;
    descriptor.inherited_rights &= allowed;
    return descriptor;
}

WasiErrno descriptor_require(const Descriptor *descriptor, uint64_t rights) {
    uint64_t missing = rights & ~descriptor->rights;
    if (missing == 0) {
        return WASI_SUCCESS;
    }
    // Where POSIX has an error for the same mistake, programs expect that one.
    bool is_folder = descriptor->file.type == HOST_FILE_FOLDER;
    if (missing & (RIGHT_FD_READ | RIGHT_FD_WRITE)) {
        return is_folder && (missing & RIGHT_FD_READ) ? WASI_EISDIR : WASI_EBADF;
    }
    if ((missing & (RIGHTS_OF_FOLDER & ~RIGHTS_OF_FILE)) && !is_folder) {
        return WASI_ENOTDIR;
    }
    if ((missing & (RIGHT_FD_SEEK | RIGHT_FD_TELL)) && !is_folder &&
        descriptor->file.type != HOST_FILE_REGULAR) {
        return WASI_ESPIPE;
    }
    return WASI_ENOTCAPABLE;
}

// The table

WasiErrno descriptors_reserve(DescriptorTable *table, uint32_t *number) {
    while (table->lowest_free < table->count && (table->items[table->lowest_free].is_open ||
                                                 table->items[table->lowest_free].is_promised)) {
        table->lowest_free++;
    }
    *number = table->lowest_free;
    if (*number >= table->limit) {
        return WASI_EMFILE;
    }
    if (*number == table->count) {
        Descriptor *grown =
            wasi_grow(table->items, &table->capacity, (size_t)*number + 1, sizeof *grown);
        if (grown == NULL) {
            return WASI_ENOMEM;
        }
        table->items = grown;
        table->items[table->count++] = (Descriptor){.is_open = false};
    }
    return WASI_SUCCESS;
}

void descriptors_assign(DescriptorTable *table, uint32_t number, const HostFile *file,
                        uint64_t allowed) {
    table->items[number] =
        file != NULL ? descriptor_for(*file, allowed) : (Descriptor){.is_open = false};
    table->lowest_free = MIN(table->lowest_free, number);
}

static HostError close_unless_held(const DescriptorTable *table, const HostFile *file) {
    bool is_held = false;
    for (HeldFile *held = table->held_files; held != NULL; held = held->next) {
        if (held->file.descriptor == file->descriptor && held->file.origin == file->origin) {
            held->is_closed = true;
            is_held = true;
        }
    }
    return is_held ? HOST_SUCCESS : host_close(file);
}

void descriptors_release(DescriptorTable *table, const HeldFile *held) {
    HeldFile **link = &table->held_files;
    while (*link != held) {
        link = &(*link)->next;
    }
    *link = held->next;
    if (held->is_closed) {
        close_unless_held(table, &held->file);
    }
}

HostError descriptors_close(DescriptorTable *table, uint32_t number) {
    Descriptor *descriptor = &table->items[number];
    HostError error = HOST_SUCCESS;
    if (descriptor->is_open && descriptor->saved_as == 0) {
        error = close_unless_held(table, &descriptor->file);
        free(descriptor->preopened_name);
    }
    cookies_free(&descriptor->cookies);
    *descriptor = (Descriptor){.is_open = false};
    table->lowest_free = MIN(table->lowest_free, number);
    return error;
}

void descriptors_drop(DescriptorTable *table, uint32_t number) {
    HostFile *file = &table->items[number].file;
    if (file->origin == HOST_GIVEN) {
        file->origin = HOST_BORROWED;
    }
    descriptors_close(table, number);
}
