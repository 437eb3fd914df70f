// The members of wasi:filesystem. WASI 0.3 has most of those of 0.2, as async functions.
#include "runtime/component/wasi/interfaces.h"

#include "runtime/component/wasi/filesystem/descriptor.h"

#define FILE_TYPES \
    "block-device, character-device, directory, fifo, symbolic-link, regular-file, socket"

#define LATER_ERROR_CODES                                                                  \
    "already, bad-descriptor, busy, deadlock, quota, exist, file-too-large, "              \
    "illegal-byte-sequence, in-progress, interrupted, invalid, io, is-directory, loop, "   \
    "too-many-links, message-size, name-too-long, no-device, no-entry, no-lock, "          \
    "insufficient-memory, insufficient-space, not-directory, not-empty, not-recoverable, " \
    "unsupported, no-tty, no-such-device, overflow, not-permitted, pipe, read-only, "      \
    "invalid-seek, text-file-busy, cross-device"

// clang-format off
#define SHARED_TYPES(time) \
    {"filesize", "u64"}, \
    {"link-count", "u64"}, \
    {"descriptor-flags", "flags { read, write, file-integrity-sync, data-integrity-sync, " \
                         "requested-write-sync, mutate-directory }"}, \
    {"path-flags", "flags { symlink-follow }"}, \
    {"open-flags", "flags { create, directory, exclusive, truncate }"}, \
    {"descriptor-stat", "record { type: descriptor-type, link-count: link-count, " \
                        "size: filesize, data-access-timestamp: option<" time ">, " \
                        "data-modification-timestamp: option<" time ">, " \
                        "status-change-timestamp: option<" time "> }"}, \
    {"new-timestamp", "variant { no-change, now, timestamp(" time ") }"}, \
    {"directory-entry", "record { type: descriptor-type, name: string }"}, \
    {"advice", "enum { normal, sequential, random, will-need, dont-need, no-reuse }"}, \
    {"metadata-hash-value", "record { lower: u64, upper: u64 }"}

// Each parameter starts with a comma.
#define METHOD(async, name, parameters, result, callback) \
    {"[method]descriptor." name, \
     async "func(self: borrow<descriptor>" parameters ") -> " result, callback}
#define RESULT(type) "result<" type ", error-code>"
#define PATH ", path: string"
#define LOOKUP ", path-flags: path-flags" PATH
#define OFFSET ", offset: filesize"
#define TIMES ", data-access-timestamp: new-timestamp, data-modification-timestamp: new-timestamp"
#define TWO_PATHS ", old-path: string, new-descriptor: borrow<descriptor>, new-path: string"

#define SHARED_METHODS(async) \
    METHOD(async, "advise", OFFSET ", length: filesize, advice: advice", RESULT("_"), \
           filesystem_advise), \
    METHOD(async, "sync-data", "", RESULT("_"), filesystem_sync_data), \
    METHOD(async, "get-flags", "", RESULT("descriptor-flags"), filesystem_get_flags), \
    METHOD(async, "get-type", "", RESULT("descriptor-type"), filesystem_get_type), \
    METHOD(async, "set-size", ", size: filesize", RESULT("_"), filesystem_set_size), \
    METHOD(async, "set-times", TIMES, RESULT("_"), filesystem_set_times), \
    METHOD(async, "sync", "", RESULT("_"), filesystem_sync), \
    METHOD(async, "create-directory-at", PATH, RESULT("_"), filesystem_create_directory_at), \
    METHOD(async, "stat", "", RESULT("descriptor-stat"), filesystem_stat), \
    METHOD(async, "stat-at", LOOKUP, RESULT("descriptor-stat"), filesystem_stat_at), \
    METHOD(async, "set-times-at", LOOKUP TIMES, RESULT("_"), filesystem_set_times_at), \
    METHOD(async, "link-at", ", old-path-flags: path-flags" TWO_PATHS, RESULT("_"), \
           filesystem_link_at), \
    METHOD(async, "open-at", LOOKUP ", open-flags: open-flags, flags: descriptor-flags", \
           RESULT("descriptor"), filesystem_open_at), \
    METHOD(async, "readlink-at", PATH, RESULT("string"), filesystem_readlink_at), \
    METHOD(async, "remove-directory-at", PATH, RESULT("_"), filesystem_remove_directory_at), \
    METHOD(async, "rename-at", TWO_PATHS, RESULT("_"), filesystem_rename_at), \
    METHOD(async, "symlink-at", ", old-path: string, new-path: string", RESULT("_"), \
           filesystem_symlink_at), \
    METHOD(async, "unlink-file-at", PATH, RESULT("_"), filesystem_unlink_file_at), \
    METHOD(async, "is-same-object", ", other: borrow<descriptor>", "bool", \
           filesystem_is_same_object), \
    METHOD(async, "metadata-hash", "", RESULT("metadata-hash-value"), filesystem_metadata_hash), \
    METHOD(async, "metadata-hash-at", LOOKUP, RESULT("metadata-hash-value"), \
           filesystem_metadata_hash_at)

#define PREOPENS(version, callback) \
    INTERFACE("wasi:filesystem/preopens" version, \
        USE("descriptor", "wasi:filesystem/types" version), \
        {"get-directories", "func() -> list<tuple<descriptor, string>>", callback})

#define OUTCOME "future<" RESULT("_") ">"

const WasiInterface wasi_filesystem_interfaces[] = {
    INTERFACE("wasi:filesystem/types" WASI_02,
        USE("input-stream", "wasi:io/streams" WASI_02),
        USE("output-stream", "wasi:io/streams" WASI_02),
        USE("error", "wasi:io/streams" WASI_02),
        USE("datetime", "wasi:clocks/wall-clock" WASI_02),
        RESOURCE("descriptor", descriptor_types[VERSION_02]),
        RESOURCE("directory-entry-stream", listing_type),
        {"descriptor-type", "enum { unknown, " FILE_TYPES " }"},
        {"error-code", "enum { access, would-block, " LATER_ERROR_CODES " }"},
        SHARED_TYPES("datetime"),
        SHARED_METHODS(""),
        METHOD("", "read-via-stream", OFFSET, RESULT("input-stream"), filesystem_read_via_stream),
        METHOD("", "write-via-stream", OFFSET, RESULT("output-stream"),
               filesystem_write_via_stream),
        METHOD("", "append-via-stream", "", RESULT("output-stream"), filesystem_append_via_stream),
        METHOD("", "read", ", length: filesize" OFFSET, RESULT("tuple<list<u8>, bool>"),
               filesystem_read),
        METHOD("", "write", ", buffer: list<u8>" OFFSET, RESULT("filesize"), filesystem_write),
        METHOD("", "read-directory", "", RESULT("directory-entry-stream"),
               filesystem_read_directory_02),
        {"[method]directory-entry-stream.read-directory-entry",
         "func(self: borrow<directory-entry-stream>) -> " RESULT("option<directory-entry>"),
         filesystem_read_directory_entry},
        {"filesystem-error-code", "func(err: borrow<error>) -> option<error-code>",
         filesystem_error_code}),
    PREOPENS(WASI_02, filesystem_get_directories_02),

    INTERFACE("wasi:filesystem/types" WASI_03,
        USE("instant", "wasi:clocks/system-clock" WASI_03),
        RESOURCE("descriptor", descriptor_types[VERSION_03]),
        {"descriptor-type", "variant { " FILE_TYPES ", other(option<string>) }"},
        {"error-code", "variant { access, " LATER_ERROR_CODES ", other(option<string>) }"},
        SHARED_TYPES("instant"),
        SHARED_METHODS("async "),
        METHOD("", "read-via-stream", OFFSET, "tuple<stream<u8>, " OUTCOME ">",
               filesystem_read_via_stream),
        METHOD("", "write-via-stream", ", data: stream<u8>" OFFSET, OUTCOME,
               filesystem_write_via_stream),
        METHOD("", "append-via-stream", ", data: stream<u8>", OUTCOME,
               filesystem_append_via_stream),
        METHOD("", "read-directory", "", "tuple<stream<directory-entry>, " OUTCOME ">",
               filesystem_read_directory_03)),
    PREOPENS(WASI_03, filesystem_get_directories_03),
    {0},
};
// clang-format on
