// A `descriptor` of wasi:filesystem, and the functions of that package.
//
// WASI 0.2 and 0.3 share them. A descriptor knows its version, which decides only how a few values
// are numbered. What a guest may reach or change is decided in runtime/wasi/host/, as for
// preview 1.
#pragma once

#include "runtime/component/wasi/interfaces.h"
#include "runtime/component/wasi/streams.h"
#include "runtime/wasi/host/folders.h"

// descriptor-flags
enum {
    FLAG_READ = 1 << 0,
    FLAG_WRITE = 1 << 1,
    FLAG_SYNC_ALL = 1 << 2,
    FLAG_SYNC_DATA = 1 << 3,
    FLAG_SYNC_READS = 1 << 4,
    FLAG_MUTATE_FOLDER = 1 << 5,
};

typedef enum FileOwner {
    OWNED_BY_NOBODY, // it is not open yet
    OWNED_BY_GUEST,
    // The wm_wasi has these two under `number`. They are looked up for each use.
    OWNED_AS_FOLDER,
    OWNED_AS_CALLBACK, // a standard stream, which a path such as /dev/stdout has led to
} FileOwner;

// Its streams and listings hold it, so the file is closed after the last of them.
typedef struct FileDescriptor {
    WasiObject object;
    WasiVersion version;
    FileOwner owner;
    uint32_t flags;
    uint32_t number;
    HostFile file; // if the guest owns it
} FileDescriptor;

extern const wm_resource_type descriptor_types[VERSION_COUNT];
extern const wm_resource_type listing_type;

// Null if memory is short.
FileDescriptor *descriptor_new(wm_store *store, WasiVersion version);
// The pointer lasts until the guest or the host next runs. EBADF if the host has taken it back.
HostError descriptor_file(const FileDescriptor *descriptor, const HostFile **file);
// The folder that stands for aliases has no entries and no file behind it.
bool is_root_of_aliases(const HostFile *file);

static inline FileDescriptor *descriptor_in(const wm_val *argument) {
    return argument->resource.data;
}

static inline wm_val descriptor_value(FileDescriptor *descriptor) {
    return wm_val_resource(&descriptor_types[descriptor->version], descriptor);
}

// ---- Values (values.c) --------------------------------------------------------------------------

wm_val error_code_value(WasiVersion version, HostError error);
wm_val file_type_value(WasiVersion version, HostFileType type);
// Takes two new-timestamps in a row.
HostError new_times_from(const wm_val *arguments, HostNewTimes *times);

// Each ends a call with a result<T, error-code>. `value` is null where there is no T, and what
// comes after `error` is read only if that is HOST_SUCCESS.
wm_error *filesystem_return(wm_call *call, const FileDescriptor *self, HostError error,
                            const wm_val *value);
wm_error *filesystem_return_status(wm_call *call, const FileDescriptor *self, HostError error,
                                   const HostStatus *status);
wm_error *filesystem_return_hash(wm_call *call, const FileDescriptor *self, HostError error,
                                 const HostStatus *status);

// ---- The functions, which interfaces.c lists ----------------------------------------------------

// Defines a method whose result is only an error, from a function of its arguments that gives that.
#define DEFINE_ACTION(name, action)                                                        \
    WASI_EXTERN_FUNCTION(name) {                                                           \
        return filesystem_return(call, descriptor_in(arguments), action(arguments), NULL); \
    }

// descriptor.c
WasiCallback filesystem_get_directories_02, filesystem_get_directories_03;
WasiCallback filesystem_get_flags, filesystem_get_type, filesystem_stat;
WasiCallback filesystem_metadata_hash, filesystem_is_same_object;
WasiCallback filesystem_set_size, filesystem_set_times;
WasiCallback filesystem_advise, filesystem_sync, filesystem_sync_data;

// contents.c
WasiCallback filesystem_read, filesystem_write, filesystem_error_code;
WasiCallback filesystem_read_via_stream, filesystem_write_via_stream;
WasiCallback filesystem_append_via_stream;

// paths.c
WasiCallback filesystem_open_at, filesystem_stat_at, filesystem_metadata_hash_at;
WasiCallback filesystem_set_times_at, filesystem_readlink_at;
WasiCallback filesystem_create_directory_at, filesystem_remove_directory_at;
WasiCallback filesystem_link_at, filesystem_symlink_at;
WasiCallback filesystem_rename_at, filesystem_unlink_file_at;

// listings.c
WasiCallback filesystem_read_directory_02, filesystem_read_directory_03;
WasiCallback filesystem_read_directory_entry;
