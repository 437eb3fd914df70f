#include "runtime/wasi/host/network/punycode.h"

// The parameters of the RFC.
enum {
    BASE = 36,
    LEAST_THRESHOLD = 1,
    MOST_THRESHOLD = 26,
    SKEW = 38,
    DAMPING = 700,
    FIRST_BIAS = 72,
    FIRST_POINT = 0x80,
};

// A name that does not fit fills it, and is then too long for host_parse_name.
typedef struct Output {
    uint8_t bytes[HOST_NAME_SIZE];
    size_t size;
} Output;

static void put(Output *output, uint32_t character) {
    if (output->size < sizeof output->bytes) {
        output->bytes[output->size++] = (uint8_t)character;
    }
}

static void put_number(Output *output, uint32_t number, uint32_t bias) {
    static const char digits[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (uint32_t place = BASE;; place += BASE) {
        uint32_t threshold = place <= bias ? LEAST_THRESHOLD : MIN(place - bias, MOST_THRESHOLD);
        if (number < threshold) {
            put(output, (uint8_t)digits[number]);
            return;
        }
        put(output, (uint8_t)digits[threshold + ((number - threshold) % (BASE - threshold))]);
        number = (number - threshold) / (BASE - threshold);
    }
}

static uint32_t next_bias(uint32_t delta, uint32_t count, bool is_first) {
    delta /= is_first ? DAMPING : 2;
    delta += delta / count;
    uint32_t bias = 0;
    for (; delta > (BASE - LEAST_THRESHOLD) * MOST_THRESHOLD / 2; bias += BASE) {
        delta /= BASE - LEAST_THRESHOLD;
    }
    return bias + ((BASE - LEAST_THRESHOLD + 1) * delta / (delta + SKEW));
}

// Says where each of the other characters goes among the `ascii_count`, the lowest first.
static void put_insertions(Output *output, const uint32_t *label, uint32_t count,
                           uint32_t ascii_count) {
    uint32_t bias = FIRST_BIAS;
    uint32_t delta = 0;
    for (uint32_t done = ascii_count, point = FIRST_POINT; done < count; point++, delta++) {
        uint32_t next = UINT32_MAX;
        for (uint32_t index = 0; index < count; index++) {
            next = label[index] >= point ? MIN(next, label[index]) : next;
        }
        delta += (next - point) * (done + 1);
        point = next;
        for (uint32_t index = 0; index < count; index++) {
            delta += label[index] < point;
            if (label[index] == point) {
                put_number(output, delta, bias);
                bias = next_bias(delta, done + 1, done == ascii_count);
                delta = 0;
                done++;
            }
        }
    }
}

static void put_label(Output *output, const uint32_t *label, uint32_t count) {
    uint32_t ascii_count = 0;
    for (uint32_t index = 0; index < count; index++) {
        ascii_count += label[index] < FIRST_POINT;
    }
    for (const char *prefix = ascii_count < count ? "xn--" : ""; *prefix != '\0'; prefix++) {
        put(output, (uint8_t)*prefix);
    }
    for (uint32_t index = 0; index < count; index++) {
        if (label[index] < FIRST_POINT) {
            put(output, label[index]);
        }
    }
    if (ascii_count > 0 && ascii_count < count) {
        put(output, '-');
    }
    put_insertions(output, label, count, ascii_count);
}

bool host_parse_unicode_name(Bytes text, char name[HOST_NAME_SIZE]) {
    Output output = {0};
    uint32_t label[HOST_NAME_SIZE];
    uint32_t count = 0;
    for (size_t index = 0; index < text.size; index++) {
        uint8_t byte = text.data[index];
        if (count == COUNT_OF(label) || output.size == sizeof output.bytes) {
            return false;
        }
        if (byte == '.') {
            put_label(&output, label, count);
            put(&output, byte);
            count = 0;
        } else if ((byte & 0xc0) == 0x80 && count > 0) {
            label[count - 1] = label[count - 1] << 6 | (byte & 0x3f);
        } else {
            label[count++] = byte & (byte >= 0xf0   ? 0x07
                                     : byte >= 0xe0 ? 0x0f
                                     : byte >= 0xc0 ? 0x1f
                                                    : 0x7f);
        }
    }
    put_label(&output, label, count);
    return host_parse_name((Bytes){output.bytes, output.size}, name);
}
