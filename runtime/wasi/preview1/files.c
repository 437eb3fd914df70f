// The WASI functions that read or change the state of one open descriptor.

#include "runtime/wasi/preview1/convert.h"
#include "runtime/wasi/preview1/functions.h"

WasiErrno wasi_fd_advise(WasiCall *call, uint32_t number, uint64_t offset, uint64_t size,
                         uint32_t advice) {
    static const HostAdvice host_advice[] = {HOST_ADVISE_NORMAL,    HOST_ADVISE_SEQUENTIAL,
                                             HOST_ADVISE_RANDOM,    HOST_ADVISE_WILL_NEED,
                                             HOST_ADVISE_DONT_NEED, HOST_ADVISE_NO_REUSE};
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_ADVISE, &descriptor));
    if (advice >= COUNT_OF(host_advice)) {
        return WASI_EINVAL;
    }
    return wasi_error_from(host_advise(&descriptor->file, offset, size, host_advice[advice]));
}

WasiErrno wasi_fd_allocate(WasiCall *call, uint32_t number, uint64_t offset, uint64_t size) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_ALLOCATE, &descriptor));
    const HostFile *file = wasi_unlock_holding(call, &descriptor->file);
    return wasi_error_from(host_allocate(&call->client, file, offset, size));
}

WasiErrno wasi_fd_close(WasiCall *call, uint32_t number) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, 0, &descriptor));
    return wasi_error_from(descriptors_close(&call->wasi->descriptors, number));
}

// The descriptor moves also if closing the one that it replaces gives an error.
WasiErrno wasi_fd_renumber(WasiCall *call, uint32_t from, uint32_t to) {
    Descriptor *source = NULL;
    Descriptor *target = NULL;
    WASI_TRY(wasi_find(call, from, 0, &source));
    WASI_TRY(wasi_find(call, to, 0, &target));
    if (from == to) {
        return WASI_SUCCESS;
    }
    SWAP(*source, *target);
    target->is_renumbered = true;
    return wasi_fd_close(call, from);
}

WasiErrno wasi_fd_datasync(WasiCall *call, uint32_t number) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_DATASYNC, &descriptor));
    return wasi_error_from(host_sync(wasi_unlock_holding(call, &descriptor->file), true));
}

WasiErrno wasi_fd_sync(WasiCall *call, uint32_t number) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_SYNC, &descriptor));
    return wasi_error_from(host_sync(wasi_unlock_holding(call, &descriptor->file), false));
}

WasiErrno wasi_fd_fdstat_get(WasiCall *call, uint32_t number, uint32_t record_out) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, 0, &descriptor));
    WasiFdstat record = {
        .type = wasi_file_type(descriptor->file.type),
        .flags = wasi_descriptor_flags(descriptor->file.flags),
        .rights = descriptor->rights,
        .inherited_rights = descriptor->inherited_rights,
    };
    return wasi_store(call, record_out, &record, sizeof record);
}

WasiErrno wasi_fd_fdstat_set_flags(WasiCall *call, uint32_t number, uint32_t flags) {
    Descriptor *descriptor = NULL;
    unsigned host_flags = 0;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_FDSTAT_SET_FLAGS, &descriptor));
    WASI_TRY(wasi_host_flags(flags, &host_flags));
    return wasi_error_from(host_set_flags(&descriptor->file, host_flags));
}

WasiErrno wasi_fd_fdstat_set_rights(WasiCall *call, uint32_t number, uint64_t rights,
                                    uint64_t inherited_rights) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, 0, &descriptor));
    if ((rights & ~descriptor->rights) || (inherited_rights & ~descriptor->inherited_rights)) {
        return WASI_ENOTCAPABLE;
    }
    descriptor->rights = rights;
    descriptor->inherited_rights = inherited_rights;
    return WASI_SUCCESS;
}

WasiErrno wasi_fd_filestat_get(WasiCall *call, uint32_t number, uint32_t record_out) {
    Descriptor *descriptor = NULL;
    HostStatus status;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_FILESTAT_GET, &descriptor));
    WASI_TRY_HOST(host_file_status(&descriptor->file, &status));
    return wasi_store_filestat(call, record_out, &status);
}

WasiErrno wasi_fd_filestat_set_size(WasiCall *call, uint32_t number, uint64_t size) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, RIGHT_FD_FILESTAT_SET_SIZE, &descriptor));
    return wasi_error_from(host_set_size(&descriptor->file, size));
}

WasiErrno wasi_fd_filestat_set_times(WasiCall *call, uint32_t number, uint64_t access,
                                     uint64_t modification, uint32_t flags) {
    Descriptor *descriptor = NULL;
    HostNewTimes times;
    WASI_TRY(wasi_new_times(access, modification, flags, &times));
    WASI_TRY(wasi_find(call, number, RIGHT_FD_FILESTAT_SET_TIMES, &descriptor));
    return wasi_error_from(host_set_file_times(&descriptor->file, times));
}

// wasi-libc asks about each descriptor from 3 on, and stops at the first EBADF.
static WasiErrno find_preopened_name(const WasiCall *call, uint32_t number, const char **name) {
    Descriptor *folder = NULL;
    WASI_TRY(wasi_find(call, number, 0, &folder));
    *name = folder->preopened_name;
    return *name == NULL ? WASI_EBADF : WASI_SUCCESS;
}

WasiErrno wasi_fd_prestat_get(WasiCall *call, uint32_t number, uint32_t record_out) {
    const char *name = NULL;
    WASI_TRY(find_preopened_name(call, number, &name));
    WasiPrestat record = {.name_size = strlen(name)};
    return wasi_store(call, record_out, &record, sizeof record);
}

WasiErrno wasi_fd_prestat_dir_name(WasiCall *call, uint32_t number, WasiBuffer buffer) {
    const char *name = NULL;
    WASI_TRY(find_preopened_name(call, number, &name));
    size_t size = strlen(name);
    return buffer.size < size ? WASI_ENAMETOOLONG : wasi_store(call, buffer.address, name, size);
}

static WasiErrno seek(const WasiCall *call, uint32_t number, int64_t offset, HostSeekOrigin origin,
                      uint32_t position_out) {
    Descriptor *descriptor = NULL;
    WASI_TRY(wasi_find(call, number, 0, &descriptor));
    // Either right allows a seek that goes nowhere.
    bool only_tells =
        offset == 0 && origin == HOST_FROM_POSITION && (descriptor->rights & RIGHT_FD_TELL);
    WASI_TRY(descriptor_require(descriptor, only_tells ? RIGHT_FD_TELL : RIGHT_FD_SEEK));
    uint64_t position = 0;
    WASI_TRY(wasi_check(call, position_out, sizeof position));
    WASI_TRY_HOST(host_seek(&descriptor->file, offset, origin, &position));
    return wasi_store_64(call, position_out, position);
}

WasiErrno wasi_fd_seek(WasiCall *call, uint32_t number, uint64_t offset, uint32_t whence,
                       uint32_t position_out) {
    static const HostSeekOrigin origins[] = {HOST_FROM_START, HOST_FROM_POSITION, HOST_FROM_END};
    static const HostSeekOrigin unstable_origins[] = {HOST_FROM_POSITION, HOST_FROM_END,
                                                      HOST_FROM_START};
    if (whence >= COUNT_OF(origins)) {
        return WASI_EINVAL;
    }
    HostSeekOrigin origin = call->unstable ? unstable_origins[whence] : origins[whence];
    return seek(call, number, (int64_t)offset, origin, position_out);
}

WasiErrno wasi_fd_tell(WasiCall *call, uint32_t number, uint32_t position_out) {
    return seek(call, number, 0, HOST_FROM_POSITION, position_out);
}
