// Reads and writes whole files.

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cli/cli.h"

enum {
    READ_STEP = 1 << 16,
    MAX_FILE_SIZE = 1 << 30, // as for a module; it stops an endless input
};

void *cli_allocate(size_t count, size_t size) {
    void *memory = calloc(count == 0 ? 1 : count, size);
    if (memory == NULL) {
        exit(cli_fail("out of memory"));
    }
    return memory;
}

// Its capacity is the next power of two.
void *cli_make_room(void *array, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return array;
    }
    void *grown = cli_allocate(2 * count, size);
    if (count > 0) {
        memcpy(grown, array, count * size);
    }
    free(array);
    return grown;
}

char *cli_copy_text(const char *text, size_t size) {
    return memcpy(cli_allocate(size + 1, 1), text, size);
}

const char *cli_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

// Sets errno on failure.
static bool read_all(int file, uint8_t **bytes, size_t *size) {
    struct stat status;
    size_t expected = fstat(file, &status) == 0 ? status.st_size : 0;
    for (size_t capacity = expected + READ_STEP;; capacity *= 2) {
        if (expected > MAX_FILE_SIZE || *size > MAX_FILE_SIZE) {
            errno = EFBIG;
            return false;
        }
        capacity = capacity < MAX_FILE_SIZE ? capacity : MAX_FILE_SIZE + 1;
        uint8_t *grown = realloc(*bytes, capacity);
        if (grown == NULL) {
            return false;
        }
        *bytes = grown;
        while (*size < capacity) {
            ssize_t count = read(file, *bytes + *size, capacity - *size);
            if (count <= 0) {
                return count == 0;
            }
            *size += count;
        }
    }
}

bool cli_read_file(const char *path, uint8_t **bytes, size_t *size) {
    *bytes = NULL;
    *size = 0;
    int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    bool has_read = file >= 0 && read_all(file, bytes, size);
    if (!has_read) {
        cli_fail("%s: cannot read: %s", cli_file_name(path), strerror(errno));
        free(*bytes);
        *bytes = NULL;
    }
    if (file >= 0) {
        close(file);
    }
    return has_read;
}

// A script in another language is left as it is, for the library to name.
static void drop_interpreter_line(uint8_t *bytes, size_t *size) {
    const uint8_t *end =
        *size > 2 && memcmp(bytes, "#!", 2) == 0 ? memchr(bytes, '\n', *size) : NULL;
    size_t start = end == NULL ? *size : (size_t)(end + 1 - bytes);
    if (start == *size) {
        return;
    }
    if (bytes[start] == '\0' || wm_format_of(bytes + start, *size - start) == WM_FORMAT_COMPILED) {
        *size -= start;
        memmove(bytes, bytes + start, *size);
        return;
    }
    size_t first = start;
    while (first < *size && isspace(bytes[first])) {
        first++;
    }
    if (first < *size && (bytes[first] == '(' || bytes[first] == ';')) {
        memset(bytes, ' ', start - 1); // which keeps the numbers of the lines
    }
}

bool cli_read_module(const char *path, uint8_t **bytes, size_t *size) {
    bool has_read = cli_read_file(path, bytes, size);
    if (has_read) {
        drop_interpreter_line(*bytes, size);
    }
    return has_read;
}

bool cli_write_file(const char *path, const wm_bytes *parts, size_t part_count, bool executable) {
    if (strcmp(path, "-") == 0) {
        for (size_t index = 0; index < part_count; index++) {
            fwrite(parts[index].data, 1, parts[index].size, stdout);
        }
        return true; // cli_flush_output reports an error
    }
    return cli_report(NULL, wm_save_file(path, parts, part_count, executable)) == CLI_SUCCESS;
}
