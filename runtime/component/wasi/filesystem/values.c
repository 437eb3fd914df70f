// Translates between the values of wasi:filesystem and the records of the WASI host.
#include "runtime/component/wasi/filesystem/descriptor.h"

enum {
    NANOSECONDS_PER_SECOND = 1000000000
};

// ---- Errors -------------------------------------------------------------------------------------

// The cases of error-code in WASI 0.2. Those of 0.3 lack the second.
static const uint8_t errors_in_order[] = {
    EACCES,  EAGAIN,    EALREADY,        EBADF,   EBUSY,  EDEADLK, EDQUOT,    EEXIST,
    EFBIG,   EILSEQ,    EINPROGRESS,     EINTR,   EINVAL, EIO,     EISDIR,    ELOOP,
    EMLINK,  EMSGSIZE,  ENAMETOOLONG,    ENODEV,  ENOENT, ENOLCK,  ENOMEM,    ENOSPC,
    ENOTDIR, ENOTEMPTY, ENOTRECOVERABLE, ENOTSUP, ENOTTY, ENXIO,   EOVERFLOW, EPERM,
    EPIPE,   EROFS,     ESPIPE,          ETXTBSY, EXDEV,
};

static HostError nearest_error(WasiVersion version, HostError error) {
    switch (error) {
    case HOST_FORBIDDEN:
        return EPERM;
    case EMFILE:
    case ENFILE:
        return ENOMEM;
    case ENOSYS:
        return ENOTSUP;
    case EAGAIN:
        return version == VERSION_02 ? EAGAIN : EBUSY;
    default:
        return error;
    }
}

// COUNT_OF(errors_in_order) if it is not there.
static uint32_t find_error(HostError error) {
    uint32_t index = 0;
    while (index < COUNT_OF(errors_in_order) && errors_in_order[index] != error) {
        index++;
    }
    return index;
}

wm_val error_code_value(WasiVersion version, HostError error) {
    uint32_t index = find_error(nearest_error(version, error));
    index = index < COUNT_OF(errors_in_order) ? index : find_error(EIO);
    return wm_val_case(version == VERSION_03 && index > 0 ? index - 1 : index, NULL);
}

// An interruption of the store is a trap, and no error for the guest to handle.
wm_error *filesystem_return(wm_call *call, const FileDescriptor *self, HostError error,
                            const wm_val *value) {
    if (error == HOST_SUCCESS) {
        return wm_call_return(call, wm_val_case(WM_CASE_OK, value));
    }
    wm_error *trap = error == EINTR ? wasi_pay(self->object.store, 0) : NULL;
    return trap != NULL ? trap
                        : wm_call_return(call, WM_ERR(error_code_value(self->version, error)));
}

// ---- Status -------------------------------------------------------------------------------------

// The cases of descriptor-type in WASI 0.2. In 0.3 the first has become the last, `other`.
enum {
    TYPE_UNKNOWN,
    TYPE_BLOCK_DEVICE,
    TYPE_CHARACTER_DEVICE,
    TYPE_DIRECTORY,
    TYPE_FIFO,
    TYPE_SYMBOLIC_LINK,
    TYPE_REGULAR_FILE,
    TYPE_SOCKET,
    TYPE_COUNT,
};

wm_val file_type_value(WasiVersion version, HostFileType type) {
    static const wm_val no_name = {.kind = WM_VAL_CASE, .index = WM_CASE_NONE};
    static const uint8_t cases[] = {
        [HOST_FILE_UNKNOWN] = TYPE_UNKNOWN,
        [HOST_FILE_REGULAR] = TYPE_REGULAR_FILE,
        [HOST_FILE_FOLDER] = TYPE_DIRECTORY,
        [HOST_FILE_LINK] = TYPE_SYMBOLIC_LINK,
        [HOST_FILE_PIPE] = TYPE_FIFO,
        [HOST_FILE_TERMINAL] = TYPE_CHARACTER_DEVICE,
        [HOST_FILE_CHARACTER_DEVICE] = TYPE_CHARACTER_DEVICE,
        [HOST_FILE_BLOCK_DEVICE] = TYPE_BLOCK_DEVICE,
        [HOST_FILE_STREAM_SOCKET] = TYPE_SOCKET,
        [HOST_FILE_DATAGRAM_SOCKET] = TYPE_SOCKET,
    };
    if (version == VERSION_02) {
        return wm_val_case(cases[type], NULL);
    }
    return cases[type] == TYPE_UNKNOWN ? wm_val_case(TYPE_COUNT - 1, &no_name)
                                       : wm_val_case(cases[type] - 1, NULL);
}

typedef struct Timestamp {
    wm_val fields[2];
    wm_val record;
} Timestamp;

static wm_val timestamp_value(WasiVersion version, uint64_t nanoseconds, Timestamp *parts) {
    uint64_t seconds = nanoseconds / NANOSECONDS_PER_SECOND;
    parts->fields[0] = version == VERSION_02 ? wm_val_u64(seconds) : wm_val_s64((int64_t)seconds);
    parts->fields[1] = wm_val_u32(nanoseconds % NANOSECONDS_PER_SECOND);
    parts->record = wm_val_record(parts->fields, COUNT_OF(parts->fields));
    return wm_val_case(WM_CASE_SOME, &parts->record);
}

wm_error *filesystem_return_status(wm_call *call, const FileDescriptor *self, HostError error,
                                   const HostStatus *status) {
    if (error != HOST_SUCCESS) {
        return filesystem_return(call, self, error, NULL);
    }
    Timestamp times[3];
    wm_val fields[] = {
        file_type_value(self->version, status->type),
        wm_val_u64(status->link_count),
        wm_val_u64(status->size),
        timestamp_value(self->version, status->access_time, &times[0]),
        timestamp_value(self->version, status->modification_time, &times[1]),
        timestamp_value(self->version, status->change_time, &times[2]),
    };
    return wm_call_return(call, WM_OK(wm_val_record(fields, COUNT_OF(fields))));
}

// Both halves come from what preview 1 shows anyway. wasi-libc and the adapter take the lower one
// for the inode number, so it tells files apart and stays as it is when one is written.
wm_error *filesystem_return_hash(wm_call *call, const FileDescriptor *self, HostError error,
                                 const HostStatus *status) {
    static const uint64_t spread = UINT64_C(0x9e3779b97f4a7c15); // 2^64 over the golden ratio
    if (error != HOST_SUCCESS) {
        return filesystem_return(call, self, error, NULL);
    }
    uint64_t identity = status->device * spread + status->inode;
    uint64_t contents = status->size * spread + status->modification_time;
    return wm_call_return(call, WM_OK(WM_RECORD(wm_val_u64(identity), wm_val_u64(contents))));
}

// ---- Times to set -------------------------------------------------------------------------------

// A time before 1970 reads as one that is too late, so both versions' seconds can be unsigned here.
static HostError new_time_from(const wm_val *value, HostNewTime *time) {
    static const HostTimeChoice choices[] = {HOST_KEEP_TIME, HOST_TIME_NOW, HOST_TIME_GIVEN};
    *time = (HostNewTime){.choice = choices[value->index]};
    if (time->choice != HOST_TIME_GIVEN) {
        return HOST_SUCCESS;
    }
    uint64_t seconds = value->payload->list.items[0].u64;
    uint32_t nanoseconds = value->payload->list.items[1].u32;
    if (nanoseconds >= NANOSECONDS_PER_SECOND) {
        return EINVAL;
    }
    if (seconds > (UINT64_MAX - nanoseconds) / NANOSECONDS_PER_SECOND) {
        return EOVERFLOW;
    }
    time->nanoseconds = seconds * NANOSECONDS_PER_SECOND + nanoseconds;
    return HOST_SUCCESS;
}

HostError new_times_from(const wm_val *arguments, HostNewTimes *times) {
    HOST_TRY(new_time_from(&arguments[0], &times->access));
    return new_time_from(&arguments[1], &times->modification);
}
