#include "runtime/wasi/preview1/convert.h"

WasiErrno wasi_error_from(HostError error) {
    switch (error) {
    case HOST_SUCCESS:
        return WASI_SUCCESS;
    case HOST_FORBIDDEN:
        return WASI_ENOTCAPABLE;
    case HOST_DEFERRED:
        return WASI_DEFERRED;
#define X(name)   \
    case E##name: \
        return WASI_E##name;
        WASI_POSIX_ERRORS(X)
#undef X
    default:
        return WASI_EIO;
    }
}

WasiFileType wasi_file_type(HostFileType type) {
    static const uint8_t types[] = {
        [HOST_FILE_UNKNOWN] = WASI_FILE_UNKNOWN,
        [HOST_FILE_REGULAR] = WASI_FILE_REGULAR,
        [HOST_FILE_FOLDER] = WASI_FILE_DIRECTORY,
        [HOST_FILE_LINK] = WASI_FILE_SYMBOLIC_LINK,
        [HOST_FILE_PIPE] = WASI_FILE_UNKNOWN,
        [HOST_FILE_TERMINAL] = WASI_FILE_CHARACTER_DEVICE,
        [HOST_FILE_CHARACTER_DEVICE] = WASI_FILE_CHARACTER_DEVICE,
        [HOST_FILE_BLOCK_DEVICE] = WASI_FILE_BLOCK_DEVICE,
        [HOST_FILE_STREAM_SOCKET] = WASI_FILE_STREAM_SOCKET,
        [HOST_FILE_DATAGRAM_SOCKET] = WASI_FILE_DATAGRAM_SOCKET,
    };
    return types[type];
}

static const struct {
    uint16_t guest;
    unsigned host;
} flag_pairs[] = {
    {WASI_FD_APPEND, HOST_APPEND},        {WASI_FD_DSYNC, HOST_SYNC_DATA},
    {WASI_FD_NONBLOCK, HOST_NONBLOCKING}, {WASI_FD_RSYNC, HOST_SYNC_READS},
    {WASI_FD_SYNC, HOST_SYNC_ALL},
};

WasiErrno wasi_host_flags(uint32_t descriptor_flags, unsigned *flags) {
    *flags = 0;
    for (size_t index = 0; index < COUNT_OF(flag_pairs); index++) {
        if (descriptor_flags & flag_pairs[index].guest) {
            *flags |= flag_pairs[index].host;
        }
    }
    return descriptor_flags > WASI_FD_ALL_FLAGS ? WASI_EINVAL : WASI_SUCCESS;
}

uint16_t wasi_descriptor_flags(unsigned host_flags) {
    uint16_t flags = 0;
    for (size_t index = 0; index < COUNT_OF(flag_pairs); index++) {
        if (host_flags & flag_pairs[index].host) {
            flags |= flag_pairs[index].guest;
        }
    }
    return flags;
}

static WasiErrno new_time(uint64_t value, bool to_value, bool to_now, HostNewTime *time) {
    time->choice = to_value ? HOST_TIME_GIVEN : to_now ? HOST_TIME_NOW : HOST_KEEP_TIME;
    time->nanoseconds = value;
    return to_value && to_now ? WASI_EINVAL : WASI_SUCCESS;
}

WasiErrno wasi_new_times(uint64_t access, uint64_t modification, uint32_t flags,
                         HostNewTimes *times) {
    if (flags > WASI_SET_ALL_FLAGS) {
        return WASI_EINVAL;
    }
    WASI_TRY(new_time(access, flags & WASI_SET_ACCESS_TIME, flags & WASI_SET_ACCESS_NOW,
                      &times->access));
    return new_time(modification, flags & WASI_SET_MODIFICATION_TIME,
                    flags & WASI_SET_MODIFICATION_NOW, &times->modification);
}

WasiErrno wasi_store_filestat(const WasiCall *call, uint32_t address, const HostStatus *status) {
    WasiFileTimes times = {
        .access = status->access_time,
        .modification = status->modification_time,
        .change = status->change_time,
    };
    if (call->unstable) {
        WasiUnstableFilestat record = {
            .device = status->device,
            .inode = status->inode,
            .type = wasi_file_type(status->type),
            .link_count = (uint32_t)status->link_count,
            .size = status->size,
            .times = times,
        };
        return wasi_store(call, address, &record, sizeof record);
    }
    WasiFilestat record = {
        .device = status->device,
        .inode = status->inode,
        .type = wasi_file_type(status->type),
        .link_count = status->link_count,
        .size = status->size,
        .times = times,
    };
    return wasi_store(call, address, &record, sizeof record);
}
