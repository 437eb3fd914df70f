#include "wasm/support/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "wasm/support/float_mode.h"

__attribute__((format(printf, 4, 0))) static void
describe(Error *error, ErrorCode code, size_t offset, const char *format, va_list arguments) {
    error->code = code;
    error->offset = offset;
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
}

void error_init(Error *error) {
    error->code = ERROR_NONE;
    error->offset = ERROR_NO_OFFSET;
    error->function = ERROR_NO_FUNCTION;
    error->catcher = NULL;
    error->message[0] = '\0';
}

bool error_set(Error *error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(error, code, ERROR_NO_OFFSET, format, arguments);
    va_end(arguments);
    return false;
}

void error_raise(Error *error, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(error, code, ERROR_NO_OFFSET, format, arguments);
    va_end(arguments);
    error_propagate(error);
}

void error_raise_at(Error *error, ErrorCode code, size_t offset, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(error, code, offset, format, arguments);
    va_end(arguments);
    error_propagate(error);
}

void error_propagate(Error *error) {
    longjmp(*error->catcher, 1);
}

static bool run_until_raised(Error *error, void (*body)(void *context), void *context) {
    jmp_buf catcher;
    jmp_buf *outer = error->catcher;
    error->catcher = &catcher;
    if (setjmp(catcher) != 0) {
        error->catcher = outer;
        return false;
    }
    body(context);
    error->catcher = outer;
    return true;
}

bool error_catch(Error *error, void (*body)(void *context), void *context) {
    FloatEnvironment of_host = float_environment_reset();
    bool has_returned = run_until_raised(error, body, context);
    float_environment_restore(of_host);
    return has_returned;
}
