// The one way that failure travels: an Error record that the caller owns.
//
// Code that holds resources sets the record and returns false. Code whose memory all lives in an
// arena raises it instead, which returns from the nearest error_catch on the same record.
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum ErrorCode {
    ERROR_NONE,
    ERROR_OUT_OF_MEMORY,
    ERROR_MALFORMED,   // not in the binary or text grammar
    ERROR_INVALID,     // well formed, but fails validation
    ERROR_LIMIT,       // past one of wasm/limits.h
    ERROR_UNSUPPORTED, // the host or the file lacks something that is needed
    ERROR_LINK,
    ERROR_SYSTEM, // a system call failed
    ERROR_CANCELLED,
    ERROR_INTERNAL,    // a verifier found a fault of the compiler
    ERROR_OVER_BUDGET, // of an arena. Whoever sets the budget catches this, so no host sees it
} ErrorCode;

enum {
    ERROR_MESSAGE_SIZE = 512
};

#define ERROR_NO_OFFSET SIZE_MAX
#define ERROR_NO_FUNCTION UINT32_MAX

typedef struct Error {
    ErrorCode code;
    size_t offset;     // of the offending byte in the input
    uint32_t function; // index of the function that holds it
    jmp_buf *catcher;
    char message[ERROR_MESSAGE_SIZE];
} Error;

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void error_init(Error *error);

// Always returns false, for `return error_set(...)`.
bool error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3);

_Noreturn void error_raise(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3)
    __attribute__((cold));
_Noreturn void error_raise_at(Error *error, ErrorCode code, size_t offset, const char *format, ...)
    PRINTF_LIKE(4) __attribute__((cold));

// Passes on an error that is already set.
_Noreturn void error_propagate(Error *error);

// Runs `body`, and returns false if it raised `error`. All of the compiler runs under this, so it
// is also where the floating-point mode becomes the default one, whatever the host's is.
bool error_catch(Error *error, void (*body)(void *context), void *context);
