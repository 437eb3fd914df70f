// The `error-code` of wasi:http, which is the same in both versions.
//
// No payload has more than one text and one number, so an error is a plain value of fixed size.
#pragma once

#include "runtime/component/execute/services.h"

typedef enum HttpErrorCode {
    HTTP_NO_ERROR,
#define ERROR_CODE(constant, name, shape) HTTP_##constant,
#include "runtime/component/http/errors.def"
#undef ERROR_CODE
    HTTP_ERROR_CODE_END,
} HttpErrorCode;

enum {
    LONGEST_ERROR_TEXT = 128, // a guest's longer one is cut
    ERROR_LINE_SIZE = LONGEST_ERROR_TEXT + 64,
};

// All zeros is no error.
typedef struct HttpError {
    HttpErrorCode code;
    bool has_number;
    bool has_text;
    uint8_t text_size;
    uint64_t number;
    char text[LONGEST_ERROR_TEXT]; // UTF-8
} HttpError;

#define HTTP_ERROR(constant) (&(const HttpError){.code = (constant)})

// Its type, as WIT.
extern const char http_error_code_type[];

HttpError http_internal_error(const char *text);
// It takes any value, since nothing has checked the result type of a guest's handler.
HttpError http_error_from_value(const wm_val *value);

// Room for the parts of a value.
typedef struct ErrorParts {
    wm_val text;
    wm_val number;
    wm_val options[2];
    wm_val record;
    wm_val payload;
} ErrorParts;

// The value points into both.
wm_val http_error_value(const HttpError *error, ErrorParts *parts);

const char *http_error_name(HttpErrorCode code);
// Printable ASCII, such as "HTTP-response-body-size: 12".
void http_error_describe(const HttpError *error, char line[ERROR_LINE_SIZE]);
