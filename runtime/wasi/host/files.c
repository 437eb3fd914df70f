#include "runtime/wasi/host/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/platform/files.h"
#include "runtime/wasi/host/convert.h"

// Making and closing

HostFile host_callback_file(unsigned flags, HostCallbacks callbacks) {
    return (HostFile){
        .origin = HOST_CALLBACK, .descriptor = -1, .flags = flags, .callbacks = callbacks};
}

// The copy never takes the number of a standard stream that is closed.
static int duplicate(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

HostError host_share(int descriptor, HostOrigin origin, HostFile *file) {
    int system_flags = fcntl(descriptor, F_GETFL);
    HOST_TRY(host_check(system_flags));
    if (origin == HOST_DUPLICATED) {
        descriptor = duplicate(descriptor);
        HOST_TRY(host_check(descriptor));
    }
    *file = host_describe(descriptor, origin, host_flags_from(system_flags));
    return HOST_SUCCESS;
}

// Linux has closed the descriptor even after EINTR, so that is no error, and no cause to try again.
static HostError close_descriptor(int descriptor) {
    return close(descriptor) == 0 || errno == EINTR ? HOST_SUCCESS : errno;
}

// The number stays taken. A file opened later would otherwise get what is meant for the stream.
static HostError close_given(int descriptor) {
    // dup2 would hide an error. Closing a copy flushes the file just as well.
    int copy = duplicate(descriptor);
    HostError error = copy < 0 ? HOST_SUCCESS : close_descriptor(copy);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, descriptor);
        close(null);
    } else if (errno == EMFILE) {
        // No other number is free, so the same one comes back.
        error = close_descriptor(descriptor);
        open("/dev/null", O_RDWR);
    }
    return error;
}

HostError host_close(const HostFile *file) {
    switch (file->origin) {
    case HOST_OPENED:
    case HOST_DUPLICATED:
        return close_descriptor(file->descriptor);
    case HOST_GIVEN:
        return close_given(file->descriptor);
    default:
        return HOST_SUCCESS;
    }
}

// State

// Linux fixes the flags of synchronization when it opens a file. streams.c acts out the
// HOST_NONBLOCKING of a shared one.
HostError host_set_flags(HostFile *file, unsigned flags) {
    bool is_own = file->origin == HOST_OPENED;
    unsigned changeable = HOST_NONBLOCKING | (is_own ? HOST_APPEND : 0);
    if (flags & ~file->flags & ~changeable) {
        return ENOTSUP;
    }
    if (is_own) {
        HOST_TRY(host_check(fcntl(file->descriptor, F_SETFL, host_system_flags(flags))));
    }
    file->flags = (file->flags & ~changeable) | flags;
    return HOST_SUCCESS;
}

HostError host_file_status(const HostFile *file, HostStatus *status) {
    struct stat record = {0};
    if (file->origin != HOST_CALLBACK) {
        HOST_TRY(host_check(fstat(file->descriptor, &record)));
    }
    *status = host_status_from(&record);
    status->type = file->type;
    return HOST_SUCCESS;
}

static HostError check_changeable(const HostFile *file) {
    return file->is_read_only ? EROFS : HOST_SUCCESS;
}

HostError host_set_file_times(const HostFile *file, HostNewTimes times) {
    // The system asks only for ownership of the file, so even an input would allow it.
    if (file->origin != HOST_OPENED) {
        return HOST_FORBIDDEN;
    }
    HOST_TRY(check_changeable(file));
    struct timespec pair[] = {host_time_to_set(times.access), host_time_to_set(times.modification)};
    return host_check(futimens(file->descriptor, pair));
}

HostError host_set_size(const HostFile *file, uint64_t size) {
    // What a file holds already is safe from a client that was given it only to append.
    if (host_is_shared(file) && (file->flags & HOST_APPEND)) {
        return HOST_FORBIDDEN;
    }
    HOST_TRY(check_changeable(file));
    return host_check(WITHOUT_WRITE_SIGNALS(ftruncate(file->descriptor, (off_t)size)));
}

// Not posix_fallocate: where the file system cannot allocate, that writes to every block in a loop
// that an interruption cannot stop.
HostError host_allocate(const HostClient *client, const HostFile *file, uint64_t offset,
                        uint64_t size) {
    HOST_TRY(check_changeable(file));
    return host_check(HOST_BLOCKING(
        client, WITHOUT_WRITE_SIGNALS(fallocate(file->descriptor, 0, (off_t)offset, (off_t)size))));
}

HostError host_advise(const HostFile *file, uint64_t offset, uint64_t size, HostAdvice advice) {
    static const int system_advice[] = {
        [HOST_ADVISE_NORMAL] = POSIX_FADV_NORMAL,
        [HOST_ADVISE_SEQUENTIAL] = POSIX_FADV_SEQUENTIAL,
        [HOST_ADVISE_RANDOM] = POSIX_FADV_RANDOM,
        [HOST_ADVISE_WILL_NEED] = POSIX_FADV_WILLNEED,
        [HOST_ADVISE_DONT_NEED] = POSIX_FADV_DONTNEED,
        [HOST_ADVISE_NO_REUSE] = POSIX_FADV_NOREUSE,
    };
    return posix_fadvise(file->descriptor, (off_t)offset, (off_t)size, system_advice[advice]);
}

HostError host_seek(const HostFile *file, int64_t offset, HostSeekOrigin origin,
                    uint64_t *position) {
    static const int system_origins[] = {
        [HOST_FROM_START] = SEEK_SET, [HOST_FROM_POSITION] = SEEK_CUR, [HOST_FROM_END] = SEEK_END};
    off_t result = lseek(file->descriptor, offset, system_origins[origin]);
    *position = result;
    return host_check(result);
}

HostError host_sync(const HostFile *file, bool only_data) {
    if (file->origin == HOST_CALLBACK) {
        return EINVAL;
    }
    return host_check(only_data ? fdatasync(file->descriptor) : fsync(file->descriptor));
}
