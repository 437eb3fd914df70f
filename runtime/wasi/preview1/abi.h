// The numbers and records of WASI preview 1, as a guest sees them.
//
// Both hosts are little-endian and align as wasm32 does, so a record is a C struct. Padding is
// spelled out, so that an initializer clears it and no byte of the host's stack reaches the guest.
#pragma once

#include <stdint.h>

// In the order of their numbers, from 1. Each has a POSIX namesake.
// clang-format off
#define WASI_POSIX_ERRORS(X)                                                                       \
    X(2BIG) X(ACCES) X(ADDRINUSE) X(ADDRNOTAVAIL) X(AFNOSUPPORT) X(AGAIN) X(ALREADY) X(BADF)       \
    X(BADMSG) X(BUSY) X(CANCELED) X(CHILD) X(CONNABORTED) X(CONNREFUSED) X(CONNRESET) X(DEADLK)    \
    X(DESTADDRREQ) X(DOM) X(DQUOT) X(EXIST) X(FAULT) X(FBIG) X(HOSTUNREACH) X(IDRM) X(ILSEQ)       \
    X(INPROGRESS) X(INTR) X(INVAL) X(IO) X(ISCONN) X(ISDIR) X(LOOP) X(MFILE) X(MLINK) X(MSGSIZE)   \
    X(MULTIHOP) X(NAMETOOLONG) X(NETDOWN) X(NETRESET) X(NETUNREACH) X(NFILE) X(NOBUFS) X(NODEV)    \
    X(NOENT) X(NOEXEC) X(NOLCK) X(NOLINK) X(NOMEM) X(NOMSG) X(NOPROTOOPT) X(NOSPC) X(NOSYS)        \
    X(NOTCONN) X(NOTDIR) X(NOTEMPTY) X(NOTRECOVERABLE) X(NOTSOCK) X(NOTSUP) X(NOTTY) X(NXIO)       \
    X(OVERFLOW) X(OWNERDEAD) X(PERM) X(PIPE) X(PROTO) X(PROTONOSUPPORT) X(PROTOTYPE) X(RANGE)      \
    X(ROFS) X(SPIPE) X(SRCH) X(STALE) X(TIMEDOUT) X(TXTBSY) X(XDEV)

typedef enum WasiErrno {
    WASI_SUCCESS,
#define X(name) WASI_E##name,
    WASI_POSIX_ERRORS(X)
#undef X
    WASI_ENOTCAPABLE,
    WASI_DEFERRED, // for HOST_DEFERRED; no guest sees it
} WasiErrno;
// clang-format on

_Static_assert(WASI_ENOTCAPABLE == 76, "an error is missing from the list");

#define WASI_TRY(expression)                  \
    do {                                      \
        WasiErrno tried_error = (expression); \
        if (tried_error != WASI_SUCCESS) {    \
            return tried_error;               \
        }                                     \
    } while (0)

enum {
    RIGHT_FD_DATASYNC = 1 << 0,
    RIGHT_FD_READ = 1 << 1,
    RIGHT_FD_SEEK = 1 << 2,
    RIGHT_FD_FDSTAT_SET_FLAGS = 1 << 3,
    RIGHT_FD_SYNC = 1 << 4,
    RIGHT_FD_TELL = 1 << 5,
    RIGHT_FD_WRITE = 1 << 6,
    RIGHT_FD_ADVISE = 1 << 7,
    RIGHT_FD_ALLOCATE = 1 << 8,
    RIGHT_PATH_CREATE_DIRECTORY = 1 << 9,
    RIGHT_PATH_CREATE_FILE = 1 << 10,
    RIGHT_PATH_LINK_SOURCE = 1 << 11,
    RIGHT_PATH_LINK_TARGET = 1 << 12,
    RIGHT_PATH_OPEN = 1 << 13,
    RIGHT_FD_READDIR = 1 << 14,
    RIGHT_PATH_READLINK = 1 << 15,
    RIGHT_PATH_RENAME_SOURCE = 1 << 16,
    RIGHT_PATH_RENAME_TARGET = 1 << 17,
    RIGHT_PATH_FILESTAT_GET = 1 << 18,
    RIGHT_PATH_FILESTAT_SET_SIZE = 1 << 19,
    RIGHT_PATH_FILESTAT_SET_TIMES = 1 << 20,
    RIGHT_FD_FILESTAT_GET = 1 << 21,
    RIGHT_FD_FILESTAT_SET_SIZE = 1 << 22,
    RIGHT_FD_FILESTAT_SET_TIMES = 1 << 23,
    RIGHT_PATH_SYMLINK = 1 << 24,
    RIGHT_PATH_REMOVE_DIRECTORY = 1 << 25,
    RIGHT_PATH_UNLINK_FILE = 1 << 26,
    RIGHT_POLL_FD_READWRITE = 1 << 27,
    RIGHT_SOCK_SHUTDOWN = 1 << 28,
    RIGHT_SOCK_ACCEPT = 1 << 29,
};

typedef enum WasiFileType {
    WASI_FILE_UNKNOWN, // also a pipe
    WASI_FILE_BLOCK_DEVICE,
    WASI_FILE_CHARACTER_DEVICE,
    WASI_FILE_DIRECTORY,
    WASI_FILE_REGULAR,
    WASI_FILE_DATAGRAM_SOCKET,
    WASI_FILE_STREAM_SOCKET,
    WASI_FILE_SYMBOLIC_LINK,
} WasiFileType;

enum {
    WASI_FD_APPEND = 1 << 0,
    WASI_FD_DSYNC = 1 << 1,
    WASI_FD_NONBLOCK = 1 << 2,
    WASI_FD_RSYNC = 1 << 3,
    WASI_FD_SYNC = 1 << 4,
    WASI_FD_ALL_FLAGS = (1 << 5) - 1,
};

enum {
    WASI_OPEN_CREATE = 1 << 0,
    WASI_OPEN_DIRECTORY = 1 << 1,
    WASI_OPEN_EXCLUSIVE = 1 << 2,
    WASI_OPEN_TRUNCATE = 1 << 3,
    WASI_OPEN_ALL_FLAGS = (1 << 4) - 1,
};

enum {
    WASI_LOOKUP_FOLLOW = 1 << 0
};

enum {
    WASI_SET_ACCESS_TIME = 1 << 0,
    WASI_SET_ACCESS_NOW = 1 << 1,
    WASI_SET_MODIFICATION_TIME = 1 << 2,
    WASI_SET_MODIFICATION_NOW = 1 << 3,
    WASI_SET_ALL_FLAGS = (1 << 4) - 1,
};

enum {
    WASI_RECEIVE_PEEK = 1 << 0,
    WASI_RECEIVE_WAIT_ALL = 1 << 1,
    WASI_RECEIVED_TRUNCATED = 1 << 0,
    WASI_SHUTDOWN_READ = 1 << 0,
    WASI_SHUTDOWN_WRITE = 1 << 1,
};

typedef enum WasiClock {
    WASI_CLOCK_REALTIME,
    WASI_CLOCK_MONOTONIC,
    WASI_CLOCK_PROCESS,
    WASI_CLOCK_THREAD,
} WasiClock;

typedef enum WasiEventType {
    WASI_EVENT_CLOCK,
    WASI_EVENT_READ,
    WASI_EVENT_WRITE,
} WasiEventType;

enum {
    WASI_CLOCK_ABSOLUTE = 1 << 0,
    WASI_EVENT_HANGUP = 1 << 0,
};

typedef struct WasiBuffer {
    uint32_t address;
    uint32_t size;
} WasiBuffer;

typedef struct WasiPrestat {
    uint32_t kind; // 0, a folder, is the only one
    uint32_t name_size;
} WasiPrestat;

typedef struct WasiFdstat {
    uint8_t type;
    uint8_t padding;
    uint16_t flags;
    uint32_t more_padding;
    uint64_t rights;
    uint64_t inherited_rights;
} WasiFdstat;

typedef struct WasiFileTimes {
    uint64_t access;
    uint64_t modification;
    uint64_t change;
} WasiFileTimes;

typedef struct WasiFilestat {
    uint64_t device;
    uint64_t inode;
    uint8_t type;
    uint8_t padding[7];
    uint64_t link_count;
    uint64_t size;
    WasiFileTimes times;
} WasiFilestat;

typedef struct WasiUnstableFilestat {
    uint64_t device;
    uint64_t inode;
    uint8_t type;
    uint8_t padding[3];
    uint32_t link_count;
    uint64_t size;
    WasiFileTimes times;
} WasiUnstableFilestat;

// The name follows, without a terminator.
typedef struct WasiDirent {
    uint64_t next_cookie;
    uint64_t inode;
    uint32_t name_size;
    uint8_t type;
    uint8_t padding[3];
} WasiDirent;

typedef struct WasiClockWait {
    uint32_t clock;
    uint32_t padding;
    uint64_t timeout;
    uint64_t precision;
    uint16_t flags;
    uint8_t more_padding[6];
} WasiClockWait;

typedef struct WasiSubscription {
    uint64_t user_data;
    uint8_t type;
    uint8_t padding[7];
    union {
        uint32_t descriptor;
        WasiClockWait wait;
    };
} WasiSubscription;

typedef struct WasiUnstableSubscription {
    uint64_t user_data;
    uint8_t type;
    uint8_t padding[7];
    union {
        uint32_t descriptor;
        uint64_t clock_identifier;
    };
    WasiClockWait wait;
} WasiUnstableSubscription;

typedef struct WasiEvent {
    uint64_t user_data;
    uint16_t error;
    uint8_t type;
    uint8_t padding[5];
    uint64_t available_bytes;
    uint16_t flags;
    uint8_t more_padding[6];
} WasiEvent;

_Static_assert(sizeof(WasiFdstat) == 24, "fdstat");
_Static_assert(sizeof(WasiFilestat) == 64 && sizeof(WasiUnstableFilestat) == 56, "filestat");
_Static_assert(sizeof(WasiDirent) == 24, "dirent");
_Static_assert(sizeof(WasiSubscription) == 48, "subscription");
_Static_assert(sizeof(WasiUnstableSubscription) == 56, "subscription of wasi_unstable");
_Static_assert(sizeof(WasiEvent) == 32, "event");
