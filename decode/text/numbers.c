#include "decode/text/numbers.h"

#include "decode/text/lexer.h"

enum {
    // A tie between two doubles has at most 768 decimal digits. Later ones can only break it.
    KEPT_DIGITS = 800,
    // A number further than this many decimal places from one is zero or infinite.
    DECIMAL_RANGE = 400,
    // Holds the kept digits, scaled by four bits for each division by ten and by 64 more.
    LIMB_BITS = 32,
    LIMB_COUNT = (4 * KEPT_DIGITS + 4 * (KEPT_DIGITS + DECIMAL_RANGE) + 64) / LIMB_BITS + 1,
    // Where a written exponent saturates: no count of digits in a source can make up for it.
    EXPONENT_BITS = 40,
};

typedef struct FloatFormat {
    unsigned fraction_bits;
    int64_t bias;
} FloatFormat;

// The number limbs * 2^exponent, or slightly more if `is_inexact`.
typedef struct BigFloat {
    uint32_t limbs[LIMB_COUNT]; // the lowest first; the highest is not zero
    uint32_t limb_count;
    int64_t exponent;
    bool is_inexact;
} BigFloat;

static bool take_prefix(Bytes *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) {
        return false;
    }
    text->data += size;
    text->size -= size;
    return true;
}

static bool take_minus(Bytes *text) {
    return !take_prefix(text, "+") && take_prefix(text, "-");
}

// Digits with single underscores between them; empty if there are none.
static Bytes take_digits(Bytes *text, unsigned base) {
    size_t size = 0;
    for (size_t next = 0; next < text->size && digit_value(text->data[next]) < base;) {
        size = next + 1;
        next = size + (size < text->size && text->data[size] == '_');
    }
    Bytes digits = {text->data, size};
    text->data += size;
    text->size -= size;
    return digits;
}

static uint64_t low_bits(unsigned bits) {
    return UINT64_MAX >> (64 - bits);
}

// Out of range, gives the limit.
static NumberStatus parse_digits(Bytes text, unsigned base, uint64_t limit, uint64_t *value) {
    Bytes digits = take_digits(&text, base);
    if (digits.size == 0 || text.size != 0) {
        return NUMBER_MALFORMED;
    }
    *value = 0;
    for (size_t index = 0; index < digits.size; index++) {
        if (digits.data[index] != '_' &&
            (__builtin_mul_overflow(*value, base, value) ||
             __builtin_add_overflow(*value, digit_value(digits.data[index]), value) ||
             *value > limit)) {
            *value = limit;
            return NUMBER_OUT_OF_RANGE;
        }
    }
    return NUMBER_OK;
}

static NumberStatus parse_magnitude(Bytes text, uint64_t limit, uint64_t *value) {
    unsigned base = take_prefix(&text, "0x") ? 16 : 10;
    return parse_digits(text, base, limit, value);
}

NumberStatus parse_unsigned(Bytes text, unsigned bits, uint64_t *value) {
    return parse_magnitude(text, low_bits(bits), value);
}

NumberStatus parse_integer(Bytes text, unsigned bits, uint64_t *value) {
    if (take_prefix(&text, "+")) {
        return parse_magnitude(text, low_bits(bits - 1), value);
    }
    if (!take_prefix(&text, "-")) {
        return parse_magnitude(text, low_bits(bits), value);
    }
    uint64_t magnitude = 0;
    NumberStatus status = parse_magnitude(text, low_bits(bits - 1) + 1, &magnitude);
    *value = -magnitude & low_bits(bits);
    return status;
}

static void multiply_add(BigFloat *number, uint32_t factor, uint32_t addend) {
    uint64_t carry = addend;
    for (uint32_t index = 0; index < number->limb_count; index++) {
        carry += (uint64_t)number->limbs[index] * factor;
        number->limbs[index] = (uint32_t)carry;
        carry >>= LIMB_BITS;
    }
    if (carry != 0) {
        number->limbs[number->limb_count++] = (uint32_t)carry;
    }
}

static void divide(BigFloat *number, uint32_t divisor) {
    uint64_t remainder = 0;
    for (uint32_t index = number->limb_count; index-- > 0;) {
        uint64_t part = remainder << LIMB_BITS | number->limbs[index];
        number->limbs[index] = (uint32_t)(part / divisor);
        remainder = part % divisor;
    }
    number->limb_count -= number->limbs[number->limb_count - 1] == 0;
    number->is_inexact |= remainder != 0;
}

// Gives how many of the digits were dropped. `kept` counts the significant ones so far.
static int64_t add_digits(BigFloat *number, Bytes digits, unsigned base, int64_t *kept) {
    int64_t dropped = 0;
    for (size_t index = 0; index < digits.size; index++) {
        if (digits.data[index] == '_') {
            continue;
        }
        if (*kept < KEPT_DIGITS) {
            multiply_add(number, base, digit_value(digits.data[index]));
            *kept += number->limb_count != 0;
        } else {
            number->is_inexact |= digits.data[index] != '0';
            dropped++;
        }
    }
    return dropped;
}

static int64_t count_digits(Bytes digits) {
    int64_t count = 0;
    for (size_t index = 0; index < digits.size; index++) {
        count += digits.data[index] != '_';
    }
    return count;
}

// Multiplies a number that is not zero by 10^power, and leaves more bits than any float holds.
static void scale_by_ten(BigFloat *number, int64_t power) {
    enum {
        STEP_DIGITS = 9
    };
    static const uint32_t powers[STEP_DIGITS + 1] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000,
    };
    for (int64_t left = power; left > 0; left -= STEP_DIGITS) {
        multiply_add(number, powers[MIN(left, STEP_DIGITS)], 0);
    }
    if (power >= 0) {
        return;
    }
    size_t added = (size_t)(4 * -power + 64 + LIMB_BITS - 1) / LIMB_BITS;
    memmove(number->limbs + added, number->limbs, number->limb_count * sizeof *number->limbs);
    memset(number->limbs, 0, added * sizeof *number->limbs);
    number->limb_count += added;
    number->exponent -= (int64_t)added * LIMB_BITS;
    for (int64_t left = -power; left > 0; left -= STEP_DIGITS) {
        divide(number, powers[MIN(left, STEP_DIGITS)]);
    }
}

static bool bit_at(const BigFloat *number, int64_t bit) {
    return bit >= 0 && bit / LIMB_BITS < number->limb_count &&
           (number->limbs[bit / LIMB_BITS] >> (bit % LIMB_BITS) & 1) != 0;
}

static bool has_bits_below(const BigFloat *number, int64_t bit) {
    for (uint32_t index = 0; index < number->limb_count; index++) {
        if (number->limbs[index] != 0) {
            return index * LIMB_BITS + __builtin_ctz(number->limbs[index]) < bit;
        }
    }
    return false;
}

static uint64_t infinity_of(FloatFormat format) {
    return (uint64_t)(2 * format.bias + 1) << format.fraction_bits;
}

// The bits of the nearest float to a number that is not zero; those of infinity if it overflows.
static uint64_t round_to_nearest(const BigFloat *number, FloatFormat format) {
    int64_t top = (int64_t)number->limb_count * LIMB_BITS - 1 -
                  __builtin_clz(number->limbs[number->limb_count - 1]);
    int64_t exponent = MAX(top + number->exponent, 1 - format.bias);
    if (exponent > format.bias) {
        return infinity_of(format);
    }
    int64_t lowest = exponent - format.fraction_bits - number->exponent;
    uint64_t significand = 0;
    for (int64_t bit = lowest + format.fraction_bits; bit >= lowest; bit--) {
        significand = significand << 1 | bit_at(number, bit);
    }
    if (bit_at(number, lowest - 1) &&
        (number->is_inexact || has_bits_below(number, lowest - 1) || (significand & 1) != 0)) {
        significand++;
    }
    // The leading bit, and any carry out of it, add to the exponent field.
    return ((uint64_t)(exponent + format.bias - 1) << format.fraction_bits) + significand;
}

// The rest of a literal: nothing, or an exponent.
static bool parse_exponent(Bytes text, unsigned base, int64_t *exponent) {
    if (!take_prefix(&text, base == 16 ? "p" : "e") &&
        !take_prefix(&text, base == 16 ? "P" : "E")) {
        return text.size == 0;
    }
    bool is_negative = take_minus(&text);
    uint64_t magnitude = 0;
    NumberStatus status = parse_digits(text, 10, low_bits(EXPONENT_BITS), &magnitude);
    *exponent = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return status != NUMBER_MALFORMED;
}

static NumberStatus parse_finite(Bytes text, FloatFormat format, uint64_t *value) {
    unsigned base = take_prefix(&text, "0x") ? 16 : 10;
    Bytes whole = take_digits(&text, base);
    Bytes fraction = take_prefix(&text, ".") ? take_digits(&text, base) : (Bytes){0};
    int64_t exponent = 0;
    if (whole.size == 0 || !parse_exponent(text, base, &exponent)) {
        return NUMBER_MALFORMED;
    }
    BigFloat number = {0};
    int64_t kept = 0;
    int64_t places = add_digits(&number, whole, base, &kept);
    places += add_digits(&number, fraction, base, &kept) - count_digits(fraction);
    if (kept == 0) {
        *value = 0;
        return NUMBER_OK;
    }
    if (base == 16) {
        number.exponent = exponent + 4 * places;
    } else {
        int64_t power = MAX(exponent + places, -DECIMAL_RANGE - kept);
        scale_by_ten(&number, MIN(power, DECIMAL_RANGE));
    }
    *value = round_to_nearest(&number, format);
    return *value < infinity_of(format) ? NUMBER_OK : NUMBER_OUT_OF_RANGE;
}

static NumberStatus parse_float_magnitude(Bytes text, FloatFormat format, uint64_t *value) {
    if (take_prefix(&text, "inf")) {
        *value = infinity_of(format);
        return text.size == 0 ? NUMBER_OK : NUMBER_MALFORMED;
    }
    if (!take_prefix(&text, "nan")) {
        return parse_finite(text, format, value);
    }
    uint64_t payload = (uint64_t)1 << (format.fraction_bits - 1);
    NumberStatus status = text.size == 0 ? NUMBER_OK : NUMBER_MALFORMED;
    if (take_prefix(&text, ":0x")) {
        status = parse_digits(text, 16, low_bits(format.fraction_bits), &payload);
    }
    *value = infinity_of(format) | payload;
    return status == NUMBER_OK && payload == 0 ? NUMBER_OUT_OF_RANGE : status;
}

NumberStatus parse_float(Bytes text, unsigned bits, uint64_t *value) {
    FloatFormat format = bits == 32 ? (FloatFormat){23, 127} : (FloatFormat){52, 1023};
    bool is_negative = take_minus(&text);
    uint64_t magnitude = 0;
    NumberStatus status = parse_float_magnitude(text, format, &magnitude);
    *value = (uint64_t)is_negative << (bits - 1) | magnitude;
    return status;
}
