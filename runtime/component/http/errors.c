#include "runtime/component/http/errors.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum Shape {
    SHAPE_NONE,
    SHAPE_TEXT,
    SHAPE_U32,
    SHAPE_U64,
    SHAPE_DNS,
    SHAPE_ALERT,
    SHAPE_FIELD,
    SHAPE_OPTIONAL_FIELD,
} Shape;

#define PAYLOAD_NONE ""
#define PAYLOAD_TEXT "(option<string>)"
#define PAYLOAD_U32 "(option<u32>)"
#define PAYLOAD_U64 "(option<u64>)"
#define PAYLOAD_DNS "(DNS-error-payload)"
#define PAYLOAD_ALERT "(TLS-alert-received-payload)"
#define PAYLOAD_FIELD "(field-size-payload)"
#define PAYLOAD_OPTIONAL_FIELD "(option<field-size-payload>)"

const char http_error_code_type[] = "variant { "
#define ERROR_CODE(constant, name, shape) name PAYLOAD_##shape ", "
#include "runtime/component/http/errors.def"
#undef ERROR_CODE
                                    "}";

static const struct {
    const char *name;
    Shape shape;
} cases[] = {
    {"no error", SHAPE_NONE},
#define ERROR_CODE(constant, name, shape) {name, SHAPE_##shape},
#include "runtime/component/http/errors.def"
#undef ERROR_CODE
};

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static void set_text(HttpError *error, wm_name text) {
    size_t size = MIN(text.size, LONGEST_ERROR_TEXT);
    while (size < text.size && size > 0 && continues_character(text.data[size])) {
        size--;
    }
    if (size > 0) {
        memcpy(error->text, text.data, size);
    }
    error->text_size = (uint8_t)size;
    error->has_text = true;
}

HttpError http_internal_error(const char *text) {
    HttpError error = {.code = HTTP_INTERNAL_ERROR};
    set_text(&error, (wm_name){text, strlen(text)});
    return error;
}

static void set_number(HttpError *error, uint64_t number) {
    error->number = number;
    error->has_number = true;
}

// NOLINTNEXTLINE(misc-no-recursion): a value is at most MAX_VALUE_DEPTH deep
static void gather_payload(HttpError *error, const wm_val *value) {
    switch (value->kind) {
    case WM_VAL_STRING:
        set_text(error, value->string);
        break;
    case WM_VAL_U8:
        set_number(error, value->u8);
        break;
    case WM_VAL_U16:
        set_number(error, value->u16);
        break;
    case WM_VAL_U32:
        set_number(error, value->u32);
        break;
    case WM_VAL_U64:
        set_number(error, value->u64);
        break;
    case WM_VAL_RECORD:
        for (size_t index = 0; index < value->list.count; index++) {
            gather_payload(error, &value->list.items[index]);
        }
        break;
    default:
        if (value->kind == WM_VAL_CASE && value->payload != NULL) {
            gather_payload(error, value->payload);
        }
    }
}

HttpError http_error_from_value(const wm_val *value) {
    HttpError error = {.code = HTTP_INTERNAL_ERROR};
    if (value != NULL && value->kind == WM_VAL_CASE && value->index < HTTP_ERROR_CODE_END - 1) {
        error.code = (HttpErrorCode)(value->index + 1);
        gather_payload(&error, value);
    }
    return error;
}

static wm_val number_value(Shape shape, uint64_t number) {
    switch (shape) {
    case SHAPE_ALERT:
        return wm_val_u8((uint8_t)number);
    case SHAPE_DNS:
        return wm_val_u16((uint16_t)number);
    case SHAPE_U64:
        return wm_val_u64(number);
    default:
        return wm_val_u32((uint32_t)number);
    }
}

static wm_val option_of(bool is_some, const wm_val *payload) {
    return wm_val_case(is_some, is_some ? payload : NULL);
}

wm_val http_error_value(const HttpError *error, ErrorParts *parts) {
    Shape shape = cases[error->code].shape;
    parts->text = wm_val_text(error->text, error->text_size);
    parts->number = number_value(shape, error->number);
    wm_val text = option_of(error->has_text, &parts->text);
    wm_val number = option_of(error->has_number, &parts->number);
    parts->options[0] = shape == SHAPE_ALERT ? number : text;
    parts->options[1] = shape == SHAPE_ALERT ? text : number;
    parts->record = wm_val_record(parts->options, COUNT_OF(parts->options));
    if (shape == SHAPE_TEXT) {
        parts->payload = text;
    } else if (shape == SHAPE_U32 || shape == SHAPE_U64) {
        parts->payload = number;
    } else if (shape == SHAPE_OPTIONAL_FIELD) {
        parts->payload = option_of(error->has_text || error->has_number, &parts->record);
    } else {
        parts->payload = parts->record;
    }
    return wm_val_case(error->code - 1, shape == SHAPE_NONE ? NULL : &parts->payload);
}

const char *http_error_name(HttpErrorCode code) {
    return cases[code].name;
}

void http_error_describe(const HttpError *error, char line[ERROR_LINE_SIZE]) {
    char text[LONGEST_ERROR_TEXT + 1] = "";
    char number[sizeof ": 18446744073709551615"] = "";
    for (size_t index = 0; index < error->text_size; index++) {
        uint8_t byte = (uint8_t)error->text[index];
        text[index] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
    }
    if (error->has_number) {
        (void)snprintf(number, sizeof number, ": %" PRIu64, error->number);
    }
    (void)snprintf(line, ERROR_LINE_SIZE, "%s%s%s%s", cases[error->code].name,
                   error->has_text ? ": " : "", text, number);
}
