// What all of the WASI host shares: its errors, and what it knows of the one who calls it.
//
// The host does what every version of WASI needs of the operating system, and holds the sandbox. It
// knows no guest, no guest memory and no ABI, and its headers hide the system's.
#pragma once

#include <errno.h>

#include "wasm/support/basics.h"

// One of these, or a value of errno.
typedef int HostError;

enum {
    HOST_SUCCESS = 0,
    HOST_FORBIDDEN = -1, // it would lead out of the sandbox
    HOST_DEFERRED = -2,  // the client has been told what to wait for, and is to call again
};

#define HOST_TRY(expression)                  \
    do {                                      \
        HostError tried_error = (expression); \
        if (tried_error != HOST_SUCCESS) {    \
            return tried_error;               \
        }                                     \
    } while (0)

// For a system call that fails with a negative result and errno.
static inline HostError host_check(int64_t result) {
    return result < 0 ? errno : HOST_SUCCESS;
}

// A function that takes a client may block. It gives EINTR if the client is interrupted.
typedef struct HostClient {
    // These stand around each system call that may block, and let an interruption end it. The first
    // gives false if the client is interrupted already. Both are null if nothing can interrupt it.
    bool (*begin_blocking)(void *data);
    void (*end_blocking)(void *data);
    // A client that has these two waits by itself, for whatever comes first of what they are given.
    // `directions` is a sum of HOST_READ and HOST_WRITE.
    void (*await_descriptor)(void *data, int descriptor, unsigned directions);
    void (*await_time)(void *data, uint64_t nanoseconds);
    void *data;
    // No signal ends a system call, so none may wait for longer than POLLING_NANOSECONDS.
    bool has_no_signals;
    bool raises_sigpipe;      // when it writes to a pipe without a reader
    bool has_file_size_limit; // as host_has_file_size_limit gave it
} HostClient;

static inline bool host_client_waits(const HostClient *client) {
    return client->await_time != NULL;
}

// Whether a system call that blocks could hold it for too long.
static inline bool host_client_polls(const HostClient *client) {
    return client->has_no_signals || host_client_waits(client);
}

// Sets errno to EINTR when it gives false.
static inline bool host_begin_blocking(const HostClient *client) {
    if (client->begin_blocking != NULL && !client->begin_blocking(client->data)) {
        errno = EINTR;
        return false;
    }
    return true;
}

// Keeps errno.
static inline void host_end_blocking(const HostClient *client) {
    if (client->end_blocking != NULL) {
        int error = errno;
        client->end_blocking(client->data);
        errno = error;
    }
}

// Makes a system call that may block, and gives its result. An interruption of the client ends it
// with EINTR. Any other signal starts it again.
#define HOST_BLOCKING(client, system_call)            \
    ({                                                \
        ptrdiff_t call_result = -1;                   \
        while (host_begin_blocking(client)) {         \
            call_result = (system_call);              \
            host_end_blocking(client);                \
            if (call_result >= 0 || errno != EINTR) { \
                break;                                \
            }                                         \
        }                                             \
        call_result;                                  \
    })
