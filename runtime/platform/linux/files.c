// Files, through POSIX calls. A file is replaced by renaming a whole new one.
#include "runtime/platform/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    // A larger write makes the page cache take larger blocks of memory. In a virtual machine those
    // have often been given back to the host, and then cost five times as much to fill.
    LARGEST_WRITE = 64 << 10,
    WRITTEN_BETWEEN_FLUSHES = 512 << 10,
    PERMISSION_BITS = S_ISUID | S_ISGID | S_ISVTX | S_IRWXU | S_IRWXG | S_IRWXO,
};

// Signals

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

// `chosen` has a bit for each of write_signals.
static sigset_t write_signal_set(unsigned chosen) {
    sigset_t set;
    sigemptyset(&set);
    FOR_EACH_BIT (index, chosen) {
        sigaddset(&set, write_signals[index]);
    }
    return set;
}

// A signal that the host has blocked is left for the host to take.
unsigned write_signals_hold(void) {
    sigset_t all = write_signal_set((1U << COUNT_OF(write_signals)) - 1);
    sigset_t earlier;
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    unsigned held = 0;
    for (size_t index = 0; index < COUNT_OF(write_signals); index++) {
        held |= sigismember(&earlier, write_signals[index]) ? 0 : 1U << index;
    }
    return held;
}

// Success proves nothing: a reader that leaves during a write causes a short count and the signal.
void write_signals_drop(unsigned held) {
    int cause = errno;
    sigset_t set = write_signal_set(held);
    sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    errno = cause;
}

// Reading

int file_open(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC);
}

void file_close(int descriptor) {
    close(descriptor);
}

ptrdiff_t file_read(int descriptor, void *buffer, size_t size) {
    ssize_t count = 0;
    do {
        count = read(descriptor, buffer, size);
    } while (count < 0 && errno == EINTR);
    return count;
}

bool file_size(int descriptor, size_t *size) {
    struct stat status;
    bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    *size = is_regular ? (size_t)status.st_size : 0;
    return is_regular;
}

// One fault for all pages is cheaper than one for each.
bool file_map(int descriptor, Reservation *pages) {
    size_t size = 0;
    (void)file_size(descriptor, &size); // mmap refuses a size of zero
    void *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (start == MAP_FAILED) {
        return false;
    }
    *pages = (Reservation){start, size};
    return true;
}

// Writing

bool file_write(int descriptor, Bytes bytes) {
    unsigned held = write_signals_hold();
    while (bytes.size > 0) {
        ssize_t written = write(descriptor, bytes.data, MIN(bytes.size, LARGEST_WRITE));
        if (written >= 0) {
            bytes = (Bytes){bytes.data + written, bytes.size - (size_t)written};
        } else if (errno != EINTR) {
            break;
        }
    }
    write_signals_drop(held);
    return bytes.size == 0;
}

// If the file is to be synced, the disk starts on each part while the next is written.
static bool write_pieces(int descriptor, const Bytes *pieces, size_t count, bool will_sync) {
    size_t written = 0;
    for (size_t index = 0; index < count; index++) {
        for (Bytes rest = pieces[index]; rest.size > 0;) {
            size_t size =
                MIN(rest.size, WRITTEN_BETWEEN_FLUSHES - (written % WRITTEN_BETWEEN_FLUSHES));
            if (!file_write(descriptor, (Bytes){rest.data, size})) {
                return false;
            }
            rest = (Bytes){rest.data + size, rest.size - size};
            written += size;
            if (will_sync && written % WRITTEN_BETWEEN_FLUSHES == 0) {
                (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
            }
        }
    }
    return true;
}

// Gives whether both the work on the file and closing it succeeded. errno tells the first failure.
static bool close_after(int descriptor, bool succeeded) {
    int cause = errno;
    bool closed = close(descriptor) == 0;
    errno = succeeded ? errno : cause;
    return succeeded && closed;
}

// Replacing

typedef struct Replacement {
    int folder;
    const char *name;
    unsigned mode;
    bool syncs;
    const struct stat *earlier; // the file to take the owner and mode from, or null
} Replacement;

// With its blocks allocated at once, a file is written and renamed in half the time on ext4.
static void allocate_ahead(int descriptor, const Bytes *pieces, size_t count) {
    size_t size = 0;
    for (size_t index = 0; index < count; index++) {
        size += pieces[index].size;
    }
    (void)WITHOUT_WRITE_SIGNALS(fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)size));
}

static bool take_owner_and_mode(int descriptor, const Replacement *replacement) {
    const struct stat *earlier = replacement->earlier;
    mode_t mode = earlier->st_mode & PERMISSION_BITS;
    if ((replacement->mode & S_IXUSR) && !(mode & S_IXUSR)) {
        mode |= (mode & (S_IRUSR | S_IRGRP | S_IROTH)) / (S_IRUSR / S_IXUSR);
    }
    // A program must not come to run as another user or group than before.
    if (fchown(descriptor, earlier->st_uid, -1) != 0) {
        mode &= ~S_ISUID;
    }
    if (fchown(descriptor, -1, earlier->st_gid) != 0) {
        mode &= ~S_ISGID;
    }
    // Some file systems have no modes.
    return fchmod(descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

// Some file systems cannot sync.
static bool sync_file(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL;
}

static bool replace(const Replacement *replacement, const Bytes *pieces, size_t count) {
    uint32_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0) {
        return false;
    }
    // The longest names are cut to leave room for the suffix.
    const char *name = replacement->name;
    size_t last_start = strlen(name) - strlen(basename(name));
    int kept = (int)MIN(last_start + NAME_MAX - TEMPORARY_SUFFIX_SIZE, PATH_MAX);
    char temporary[PATH_MAX + TEMPORARY_SUFFIX_SIZE];
    (void)snprintf(temporary, sizeof temporary, "%.*s.%08x.tmp", kept, name, unique);

    // Until it has the earlier file's mode, nobody else can open it.
    int folder = replacement->folder;
    bool is_new = replacement->earlier == NULL;
    int descriptor = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            replacement->mode & (is_new ? PERMISSION_BITS : S_IRWXU));
    if (descriptor < 0) {
        return false;
    }
    allocate_ahead(descriptor, pieces, count);
    bool written = write_pieces(descriptor, pieces, count, replacement->syncs) &&
                   (is_new || take_owner_and_mode(descriptor, replacement)) &&
                   (!replacement->syncs || sync_file(descriptor));
    if (close_after(descriptor, written) && renameat(folder, temporary, folder, name) == 0) {
        return true;
    }
    int cause = errno;
    unlinkat(folder, temporary, 0);
    errno = cause;
    return false;
}

bool file_replace(int folder, const char *name, unsigned mode, const Bytes *pieces, size_t count) {
    return replace(&(Replacement){.folder = folder, .name = name, .mode = mode}, pieces, count);
}

// Makes a rename last. A folder that may be written but not read cannot be synced.
static bool sync_folder_of(const char *path) {
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%.*s.", (int)(basename(path) - path), path);
    int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? errno == EACCES : close_after(folder, sync_file(folder));
}

bool file_save(const char *path, unsigned mode, const Bytes *pieces, size_t count) {
    Replacement replacement = {.folder = AT_FDCWD, .name = path, .mode = mode, .syncs = true};
    struct stat earlier;
    char resolved[PATH_MAX];
    if (stat(path, &earlier) == 0) {
        // A rename would replace /dev/null itself.
        if (!S_ISREG(earlier.st_mode)) {
            int descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
            return descriptor >= 0 &&
                   close_after(descriptor, write_pieces(descriptor, pieces, count, false));
        }
        // Likewise a link, such as /dev/stdout: it is the link's target that is replaced.
        replacement.name = realpath(path, resolved);
        replacement.earlier = &earlier;
    }
    return replacement.name != NULL && replace(&replacement, pieces, count) &&
           sync_folder_of(replacement.name);
}
