// Each line of a guest starts with a prefix that none of the server's has, and holds nothing that
// a terminal or a reader of logs would take for the end of a line or for a command.
//
// Both streams may lead to one place, so the lock of standard error covers standard output too.
#include "runtime/cli/serve/log.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
    // A longer line of a guest is broken. Escaped, it may be four times as long.
    LONGEST_LINE = 16 << 10,
    LONGEST_NAME = 512,
};

// ---- The server's lines -------------------------------------------------------------------------

// The parser lets only printable ASCII into a target.
static void name_request(char name[LONGEST_NAME], const RequestLabel *label, size_t others) {
    bool is_cut = label->target_size > LOGGED_TARGET_BYTES;
    int size = snprintf(name, LONGEST_NAME, "request %" PRIu64 " (%s %.*s%s)", label->number,
                        label->method, (int)(label->target_size - is_cut), label->target,
                        is_cut ? "..." : "");
    if (others > 0) {
        snprintf(name + size, LONGEST_NAME - size, " and %zu more", others);
    }
}

void log_request(const RequestLabel *label, const char *format, ...) {
    char name[LONGEST_NAME];
    name_request(name, label, 0);
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fprintf(stderr, "wasmunch: %s: ", name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

void log_failure(const RequestLabel *label, size_t others, const char *cause, wm_error *error) {
    char name[LONGEST_NAME];
    name_request(name, label, others);
    flockfile(stderr);
    if (wm_error_code(error) == WM_ERROR_EXIT) {
        cli_fail("%s: the guest exited with status %" PRIu32, name, wm_error_exit_status(error));
        wm_error_free(error);
    } else {
        cli_report_trap(name, cause != NULL ? cause : wm_error_message(error), error);
    }
    funlockfile(stderr);
}

// ---- A guest's lines ----------------------------------------------------------------------------

// Controls, separators of lines, and those that change the direction of text.
static bool is_unsafe(uint32_t code) {
    return (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
           code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// The bytes of the first character, or 0 if that is unsafe or not UTF-8.
static size_t safe_length(const uint8_t *bytes, size_t size) {
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > size || (bytes[0] & 0xc0) == 0x80 || bytes[0] >= 0xf8) {
        return 0;
    }
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[index] & 0x3f);
    }
    bool is_character =
        code >= least_of_length[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return is_character && !is_unsafe(code) ? length : 0;
}

static void write_line(GuestOutput *output) {
    Buffer text = {0};
    char piece[sizeof "stdout [18446744073709551615] :: "];
    if (output->has_prefix) {
        snprintf(piece, sizeof piece,
                 "%s [%" PRIu64 "] :: ", output->stream == WM_STDOUT ? "stdout" : "stderr",
                 output->number);
        buffer_add_text(&text, piece);
    }
    Buffer *line = &output->line;
    while (buffer_size(line) > 0) {
        const uint8_t *next = line->data + line->start;
        size_t length = safe_length(next, buffer_size(line));
        if (length > 0) {
            buffer_add(&text, next, length);
        } else {
            snprintf(piece, sizeof piece, "\\%02x", *next);
            buffer_add_text(&text, piece);
        }
        buffer_take(line, length > 0 ? length : 1);
    }
    buffer_add_text(&text, "\n");
    FILE *stream = output->stream == WM_STDOUT ? stdout : stderr;
    flockfile(stderr);
    fwrite(text.data, 1, text.end, stream);
    fflush(stream);
    clearerr(stream); // the server goes on without a reader
    funlockfile(stderr);
    buffer_free(&text);
}

// It takes only so much at once, since no time limit can end a callback.
ptrdiff_t log_guest_bytes(void *data, const void *bytes, size_t size) {
    GuestOutput *output = data;
    size = size < LONGEST_LINE ? size : LONGEST_LINE;
    for (const uint8_t *next = bytes; next < (const uint8_t *)bytes + size; next++) {
        if (*next == '\n' || buffer_size(&output->line) == LONGEST_LINE) {
            write_line(output);
        }
        if (*next != '\n') {
            buffer_add(&output->line, next, 1);
        }
    }
    return (ptrdiff_t)size;
}

void log_end_guest_line(GuestOutput *output) {
    if (buffer_size(&output->line) > 0) {
        write_line(output);
    }
}
