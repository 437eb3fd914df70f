// An open file, folder, stream or socket, and what can be done to its state.
#pragma once

#include "runtime/wasi/host/client.h"

typedef enum HostFileType {
    HOST_FILE_UNKNOWN,
    HOST_FILE_REGULAR,
    HOST_FILE_FOLDER,
    HOST_FILE_LINK,
    HOST_FILE_PIPE,
    HOST_FILE_TERMINAL, // only an open file is known as one
    HOST_FILE_CHARACTER_DEVICE,
    HOST_FILE_BLOCK_DEVICE,
    HOST_FILE_STREAM_SOCKET,
    HOST_FILE_DATAGRAM_SOCKET,
} HostFileType;

// The three in the middle are shared with the embedding program, and often with other processes.
// Their flags in the system are never changed, and they open no way into the file system.
typedef enum HostOrigin {
    HOST_OPENED,     // by the WASI host, which alone has it
    HOST_DUPLICATED, // a copy of a descriptor
    HOST_BORROWED,   // a descriptor that is never closed
    HOST_GIVEN,      // a descriptor that leads to /dev/null once it is closed
    HOST_CALLBACK,   // no descriptor
} HostOrigin;

enum {
    HOST_READ = 1 << 0,
    HOST_WRITE = 1 << 1,
    HOST_APPEND = 1 << 2,
    HOST_NONBLOCKING = 1 << 3,
    HOST_SYNC_DATA = 1 << 4,
    HOST_SYNC_READS = 1 << 5,
    HOST_SYNC_ALL = 1 << 6,
    // These only tell how to open a file.
    HOST_CREATE = 1 << 7,
    HOST_EXCLUSIVE = 1 << 8,
    HOST_TRUNCATE = 1 << 9,
    HOST_ONLY_FOLDER = 1 << 10,
};

// Each function gives the number of bytes that it moved, or a negated errno value.
typedef struct HostCallbacks {
    ptrdiff_t (*read)(void *data, void *buffer, size_t size);       // null: at its end
    ptrdiff_t (*write)(void *data, const void *bytes, size_t size); // null: discards
    void *data;
} HostCallbacks;

typedef struct HostFile {
    HostOrigin origin;
    HostFileType type;
    int descriptor; // -1 for a callback
    unsigned flags;
    bool is_read_only; // it is a read-only folder, or was opened through one
    HostCallbacks callbacks;
} HostFile;

// Times are nanoseconds since 1970.
typedef struct HostStatus {
    HostFileType type;
    uint64_t device;
    uint64_t inode;
    uint64_t link_count;
    uint64_t size;
    uint64_t access_time;
    uint64_t modification_time;
    uint64_t change_time;
} HostStatus;

typedef enum HostTimeChoice {
    HOST_KEEP_TIME,
    HOST_TIME_NOW,
    HOST_TIME_GIVEN,
} HostTimeChoice;

typedef struct HostNewTime {
    HostTimeChoice choice;
    uint64_t nanoseconds;
} HostNewTime;

typedef struct HostNewTimes {
    HostNewTime access;
    HostNewTime modification;
} HostNewTimes;

typedef enum HostAdvice {
    HOST_ADVISE_NORMAL,
    HOST_ADVISE_SEQUENTIAL,
    HOST_ADVISE_RANDOM,
    HOST_ADVISE_WILL_NEED,
    HOST_ADVISE_DONT_NEED,
    HOST_ADVISE_NO_REUSE,
} HostAdvice;

typedef enum HostSeekOrigin {
    HOST_FROM_START,
    HOST_FROM_POSITION,
    HOST_FROM_END,
} HostSeekOrigin;

static inline bool host_is_shared(const HostFile *file) {
    return file->origin != HOST_OPENED && file->origin != HOST_CALLBACK;
}

static inline bool host_is_socket(const HostFile *file) {
    return file->type == HOST_FILE_STREAM_SOCKET || file->type == HOST_FILE_DATAGRAM_SOCKET;
}

// Making and closing one. folders.h and sockets.h open the others.

HostFile host_callback_file(unsigned flags, HostCallbacks callbacks);
// `origin` is one of the shared ones.
HostError host_share(int descriptor, HostOrigin origin, HostFile *file);
// The file is closed also after an error, which tells of data that could not be written.
HostError host_close(const HostFile *file);

// Its state

// Changes HOST_NONBLOCKING, and HOST_APPEND of a file that is not shared. It is an error to ask for
// any other flag that the file lacks.
HostError host_set_flags(HostFile *file, unsigned flags);
HostError host_file_status(const HostFile *file, HostStatus *status);
HostError host_set_file_times(const HostFile *file, HostNewTimes times);
HostError host_set_size(const HostFile *file, uint64_t size);
HostError host_allocate(const HostClient *client, const HostFile *file, uint64_t offset,
                        uint64_t size);
HostError host_advise(const HostFile *file, uint64_t offset, uint64_t size, HostAdvice advice);
HostError host_seek(const HostFile *file, int64_t offset, HostSeekOrigin origin,
                    uint64_t *position);
HostError host_sync(const HostFile *file, bool only_data);
