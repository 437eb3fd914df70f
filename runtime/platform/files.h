// Reads files, and writes them so that a failure leaves an earlier file as it was. An open file or
// folder is a number that is not negative. On failure errno is set.
#pragma once

#include "runtime/platform/pages.h"

enum {
    TEMPORARY_SUFFIX_SIZE = sizeof ".12345678.tmp",
    // Who may use a new file. The umask narrows these.
    MODE_PRIVATE = 0600,
    MODE_DATA = 0666,
    MODE_PROGRAM = 0777,
};

// For reading.
int file_open(const char *path);
void file_close(int descriptor);
// Gives the number of bytes read, which is 0 at the end; or -1.
ptrdiff_t file_read(int descriptor, void *buffer, size_t size);
// False unless it is a regular file.
bool file_size(int descriptor, size_t *size);
// Maps the whole file privately, for a caller that will read every page.
bool file_map(int descriptor, Reservation *pages);

// Writes the pieces to a new file beside `name` in the open folder, and renames that to `name`.
// Nothing is synced, so a crash of the system may leave the file damaged.
bool file_replace(int folder, const char *name, unsigned mode, const Bytes *pieces, size_t count);

// The same for a path that a user chose. It follows links, writes into a device or a pipe, and
// syncs. A file that it replaces passes on its mode, and its owner and group where that is allowed.
// If `mode` is that of a program and the file was none, whoever could read it can now run it.
bool file_save(const char *path, unsigned mode, const Bytes *pieces, size_t count);

// Writes all of the bytes, however many calls that takes.
bool file_write(int descriptor, Bytes bytes);

// A write to a pipe without a reader, or past the limit on file size, raises a signal that ends the
// process. Between these two it only fails. The first gives what the second takes, which keeps
// errno.
unsigned write_signals_hold(void);
void write_signals_drop(unsigned held);

// Makes a system call between those two, and gives its result.
#define WITHOUT_WRITE_SIGNALS(system_call)            \
    ({                                                \
        unsigned held_signals = write_signals_hold(); \
        ptrdiff_t quiet_result = (system_call);       \
        write_signals_drop(held_signals);             \
        quiet_result;                                 \
    })
