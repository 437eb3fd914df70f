#include "runtime/wasi/host/convert.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    NANOSECONDS_PER_SECOND = 1000000000
};

uint64_t host_nanoseconds(const struct timespec *time) {
    if (time->tv_sec < 0) {
        return 0;
    }
    uint64_t total = 0;
    if (__builtin_mul_overflow(time->tv_sec, NANOSECONDS_PER_SECOND, &total) ||
        __builtin_add_overflow(total, time->tv_nsec, &total)) {
        return UINT64_MAX;
    }
    return total;
}

struct timespec host_timespec(uint64_t nanoseconds) {
    return (struct timespec){
        .tv_sec = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
        .tv_nsec = (long)(nanoseconds % NANOSECONDS_PER_SECOND),
    };
}

struct timespec host_time_to_set(HostNewTime time) {
    if (time.choice == HOST_TIME_GIVEN) {
        return host_timespec(time.nanoseconds);
    }
    return (struct timespec){.tv_nsec = time.choice == HOST_TIME_NOW ? UTIME_NOW : UTIME_OMIT};
}

HostFileType host_type_of_mode(unsigned mode) {
    switch (mode & S_IFMT) {
    case S_IFREG:
        return HOST_FILE_REGULAR;
    case S_IFDIR:
        return HOST_FILE_FOLDER;
    case S_IFLNK:
        return HOST_FILE_LINK;
    case S_IFIFO:
        return HOST_FILE_PIPE;
    case S_IFCHR:
        return HOST_FILE_CHARACTER_DEVICE;
    case S_IFBLK:
        return HOST_FILE_BLOCK_DEVICE;
    case S_IFSOCK:
        return HOST_FILE_STREAM_SOCKET;
    default:
        return HOST_FILE_UNKNOWN;
    }
}

HostStatus host_status_from(const struct stat *status) {
    return (HostStatus){
        .type = host_type_of_mode(status->st_mode),
        .device = status->st_dev,
        .inode = status->st_ino,
        .link_count = status->st_nlink,
        .size = status->st_size,
        .access_time = host_nanoseconds(&status->st_atim),
        .modification_time = host_nanoseconds(&status->st_mtim),
        .change_time = host_nanoseconds(&status->st_ctim),
    };
}

static const struct {
    unsigned ours;
    int system;
} flag_pairs[] = {
    {HOST_APPEND, O_APPEND},    {HOST_NONBLOCKING, O_NONBLOCK}, {HOST_SYNC_DATA, O_DSYNC},
    {HOST_SYNC_READS, O_RSYNC}, {HOST_SYNC_ALL, O_SYNC},        {HOST_CREATE, O_CREAT},
    {HOST_EXCLUSIVE, O_EXCL},   {HOST_TRUNCATE, O_TRUNC},       {HOST_ONLY_FOLDER, O_DIRECTORY},
};

int host_system_flags(unsigned flags) {
    int system_flags = O_RDONLY;
    if (flags & HOST_WRITE) {
        system_flags = flags & HOST_READ ? O_RDWR : O_WRONLY;
    }
    for (size_t index = 0; index < COUNT_OF(flag_pairs); index++) {
        if (flags & flag_pairs[index].ours) {
            system_flags |= flag_pairs[index].system;
        }
    }
    return system_flags;
}

unsigned host_flags_from(int system_flags) {
    int access = system_flags & O_ACCMODE;
    unsigned flags = (access != O_WRONLY ? HOST_READ : 0) | (access != O_RDONLY ? HOST_WRITE : 0);
    for (size_t index = 0; index < COUNT_OF(flag_pairs); index++) {
        if ((system_flags & flag_pairs[index].system) == flag_pairs[index].system) {
            flags |= flag_pairs[index].ours;
        }
    }
    return flags;
}

static bool is_datagram_socket(int descriptor) {
    int type = 0;
    socklen_t size = sizeof type;
    return getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_DGRAM;
}

HostFile host_describe(int descriptor, HostOrigin origin, unsigned flags) {
    HostFile file = {.origin = origin, .descriptor = descriptor, .flags = flags};
    struct stat status;
    if (fstat(descriptor, &status) == 0) {
        file.type = host_type_of_mode(status.st_mode);
    }
    if (file.type == HOST_FILE_CHARACTER_DEVICE && isatty(descriptor)) {
        file.type = HOST_FILE_TERMINAL;
    } else if (file.type == HOST_FILE_STREAM_SOCKET && is_datagram_socket(descriptor)) {
        file.type = HOST_FILE_DATAGRAM_SOCKET;
    }
    return file;
}
