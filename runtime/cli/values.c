// The arguments and results of --invoke as text.

#include "runtime/cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Numbers outside these powers of ten are printed with an exponent.
    LEAST_PLAIN_EXPONENT = -4,
    GREATEST_PLAIN_EXPONENT = 15,
};

// The widths of a float format.
typedef struct FloatFormat {
    unsigned bits;
    unsigned fraction_bits;
} FloatFormat;

static const FloatFormat f32_format = {32, FLT_MANT_DIG - 1};
static const FloatFormat f64_format = {64, DBL_MANT_DIG - 1};

static uint64_t low_bits(unsigned count) {
    return UINT64_MAX >> (64 - count);
}

static const char *after_sign(const char *text) {
    return text + (text[0] == '-' || text[0] == '+');
}

static bool has_hex_prefix(const char *text) {
    return strncasecmp(text, "0x", 2) == 0;
}

static bool parse_integer(const char *text, unsigned bits, uint64_t *value) {
    const char *digits = after_sign(text);
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, has_hex_prefix(digits) ? 16 : 10);
    bool is_negative = text[0] == '-';
    *value = is_negative ? -magnitude : magnitude;
    return isdigit((unsigned char)digits[0]) && *end == '\0' && errno == 0 &&
           magnitude <= (is_negative ? low_bits(bits - 1) + 1 : low_bits(bits));
}

// "nan:0x..." gives the fraction, as in the text format.
static bool parse_nan(const char *text, FloatFormat format, uint64_t *bits) {
    const char *digits = after_sign(text) + strlen("nan:");
    uint64_t fraction = 0;
    if (!has_hex_prefix(digits) || !parse_integer(digits, format.fraction_bits, &fraction)) {
        return false;
    }
    uint64_t sign = (uint64_t)(text[0] == '-') << (format.bits - 1);
    *bits = sign | (low_bits(format.bits - 1) & ~low_bits(format.fraction_bits)) | fraction;
    return fraction != 0;
}

static bool parse_float(const char *text, wm_value *value) {
    bool is_single = value->kind == WM_F32;
    if (strncmp(after_sign(text), "nan:", strlen("nan:")) == 0) {
        return parse_nan(text, is_single ? f32_format : f64_format, (uint64_t *)&value->i64);
    }
    char *end = NULL;
    errno = 0;
    if (is_single) {
        value->f32 = strtof(text, &end);
    } else {
        value->f64 = strtod(text, &end);
    }
    bool overflows = errno == ERANGE && isinf(is_single ? value->f32 : value->f64);
    return end != text && *end == '\0' && !overflows;
}

static bool parse_vector(const char *text, uint8_t lanes[16]) {
    const char *digits = text + (has_hex_prefix(text) ? 2 : 0);
    size_t count = strlen(digits);
    // Without the prefix, a short number might be meant as decimal.
    if (count == 0 || count > 32 || (digits == text && count != 32)) {
        return false;
    }
    for (size_t place = 0; place < count; place++) {
        int digit = tolower((unsigned char)digits[count - 1 - place]);
        if (!isxdigit(digit)) {
            return false;
        }
        lanes[place / 2] |= (isdigit(digit) ? digit - '0' : digit - 'a' + 10) << (place % 2 * 4);
    }
    return true;
}

// The hosts are little-endian, so the low half of `i64` is `i32` and the bits of `f32`.
bool cli_parse_value(const char *text, wm_type type, wm_value *value) {
    *value = (wm_value){.kind = wm_type_kind(type), .v128 = {0}};
    switch (value->kind) {
    case WM_I32:
        return parse_integer(text, 32, (uint64_t *)&value->i64);
    case WM_I64:
        return parse_integer(text, 64, (uint64_t *)&value->i64);
    case WM_F32:
    case WM_F64:
        return parse_float(text, value);
    case WM_V128:
        return parse_vector(text, value->v128);
    case WM_REF:
        return strcmp(text, "null") == 0 && wm_type_is_nullable(type);
    }
    return false;
}

// A positive number as `digits` times ten to the `exponent`.
typedef struct Decimal {
    uint64_t digits;
    int exponent;
} Decimal;

static bool reads_back(Decimal decimal, double number, FloatFormat format) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return (format.bits == 32 ? strtof(text, NULL) : strtod(text, NULL)) == number;
}

static Decimal shortest_decimal(double number, FloatFormat format) {
    for (int decimals = 0;; decimals++) {
        char text[48];
        snprintf(text, sizeof text, "%.*e", decimals, number);
        Decimal nearest = {0};
        const char *cursor = text;
        for (; *cursor != 'e'; cursor++) {
            nearest.digits = *cursor == '.' ? nearest.digits : nearest.digits * 10 + *cursor - '0';
        }
        nearest.exponent = (int)strtol(cursor + 1, NULL, 10) - decimals;
        if (reads_back(nearest, number, format)) {
            return nearest;
        }
        // Above a power of two the floats are twice as far apart, so a farther decimal may do.
        Decimal above = {nearest.digits + 1, nearest.exponent};
        if (reads_back(above, number, format)) {
            return above;
        }
    }
}

static void print_zeros(FILE *stream, int count) {
    for (int index = 0; index < count; index++) {
        fputc('0', stream);
    }
}

static void print_decimal(FILE *stream, Decimal decimal, bool allows_exponent) {
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int whole_count = count + decimal.exponent;
    if (allows_exponent &&
        (whole_count - 1 < LEAST_PLAIN_EXPONENT || whole_count - 1 > GREATEST_PLAIN_EXPONENT)) {
        fprintf(stream, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1,
                whole_count - 1);
    } else if (whole_count <= 0) {
        fputs("0.", stream);
        print_zeros(stream, -whole_count);
        fputs(digits, stream);
    } else if (whole_count < count) {
        fprintf(stream, "%.*s.%s", whole_count, digits, digits + whole_count);
    } else {
        fputs(digits, stream);
        print_zeros(stream, decimal.exponent);
    }
}

void cli_print_plain_float(FILE *stream, double number, bool is_f32) {
    fputs(signbit(number) && !isnan(number) ? "-" : "", stream);
    if (isfinite(number)) {
        print_decimal(stream, shortest_decimal(fabs(number), is_f32 ? f32_format : f64_format),
                      false);
    } else {
        fputs(isnan(number) ? "nan" : "inf", stream);
    }
}

static void print_float(FILE *stream, double number, uint64_t bits, FloatFormat format) {
    bool is_negative = bits >> (format.bits - 1);
    uint64_t fraction = bits & low_bits(format.fraction_bits);
    fputs(is_negative ? "-" : "", stream);
    if (isinf(number)) {
        fputs("inf", stream);
    } else if (!isnan(number)) {
        print_decimal(stream, shortest_decimal(fabs(number), format), true);
    } else if (fraction == (uint64_t)1 << (format.fraction_bits - 1)) {
        fputs("nan", stream);
    } else {
        fprintf(stream, "nan:0x%" PRIx64, fraction);
    }
}

static void print_reference(FILE *stream, const wm_ref *reference) {
    static const char *const names[] = {
        [WM_HEAP_FUNC] = "ref.func",     [WM_HEAP_EXTERN] = "ref.extern", [WM_HEAP_I31] = "ref.i31",
        [WM_HEAP_STRUCT] = "ref.struct", [WM_HEAP_ARRAY] = "ref.array",   [WM_HEAP_EXN] = "ref.exn",
        [WM_HEAP_CONT] = "ref.cont",     [WM_HEAP_NONE] = "null",
    };
    fputs(names[wm_ref_heap(reference)], stream);
    if (wm_ref_heap(reference) == WM_HEAP_I31) {
        fprintf(stream, " %" PRId32, wm_ref_i31(reference));
    }
}

void cli_print_value(FILE *stream, wm_value value) {
    switch (value.kind) {
    case WM_I32:
        fprintf(stream, "%" PRId32, value.i32);
        break;
    case WM_I64:
        fprintf(stream, "%" PRId64, value.i64);
        break;
    case WM_F32:
        print_float(stream, value.f32, (uint32_t)value.i32, f32_format);
        break;
    case WM_F64:
        print_float(stream, value.f64, (uint64_t)value.i64, f64_format);
        break;
    case WM_V128:
        fputs("0x", stream);
        for (size_t lane = sizeof value.v128; lane-- > 0;) {
            fprintf(stream, "%02x", value.v128[lane]);
        }
        break;
    case WM_REF:
        print_reference(stream, value.ref);
        break;
    }
    fputc('\n', stream);
}
