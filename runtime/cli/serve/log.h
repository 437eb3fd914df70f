// The server's log, and the guests' output. Any thread may write to them, and lines never mix.
#pragma once

#include "runtime/cli/serve/buffer.h"

enum {
    LOGGED_TARGET_BYTES = 80
};

// How the log names a request.
typedef struct RequestLabel {
    uint64_t number;
    const char *method;
    char target[LOGGED_TARGET_BYTES + 1]; // one byte more shows that it is cut
    size_t target_size;
} RequestLabel;

// The standard output or error of one instance.
typedef struct GuestOutput {
    wm_stream stream;
    bool has_prefix;
    uint64_t number; // for the prefix
    Buffer line;     // which has not ended yet
} GuestOutput;

void log_request(const RequestLabel *label, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Logs and frees an error, with its backtrace. `others` more requests have ended in it. `cause`
// stands in for its message, unless it is null.
void log_failure(const RequestLabel *label, size_t others, const char *cause, wm_error *error);

// A wm_write_callback for a GuestOutput.
ptrdiff_t log_guest_bytes(void *data, const void *bytes, size_t size);
// Ends the line that is open, if there is one.
void log_end_guest_line(GuestOutput *output);
