// The functions of wasi:filesystem that take a path. Each hands it to the sandbox as it is.
#include "decode/module/reader.h"
#include "runtime/component/wasi/filesystem/descriptor.h"
#include "runtime/wasi/preview1/aliases.h"

// open-flags
enum {
    OPEN_CREATE = 1 << 0,
    OPEN_DIRECTORY = 1 << 1,
    OPEN_EXCLUSIVE = 1 << 2,
    OPEN_TRUNCATE = 1 << 3,
};

static Bytes text_in(const wm_val *argument) {
    return (Bytes){(const uint8_t *)argument->string.data, argument->string.size};
}

// The only one of path-flags.
static bool follows(const wm_val *argument) {
    return argument->u32 != 0;
}

static HostError find_path(const FileDescriptor *base, Bytes text, HostPath *path) {
    const wm_wasi *wasi = wasi_settings(base->object.store);
    path->text = text;
    HOST_TRY(descriptor_file(base, &path->base));
    if (is_root_of_aliases(path->base)) {
        uint32_t number = 0;
        WasiErrno error = aliases_resolve(wasi, &path->text, &number);
        if (error != WASI_SUCCESS) {
            return error == WASI_ENOENT ? ENOENT : ENAMETOOLONG;
        }
        path->base = &wasi->descriptors.items[number].file;
    }
    for (uint32_t number = 0; number < HOST_STREAM_COUNT; number++) {
        const Descriptor *stream = descriptors_get(&wasi->descriptors, number);
        path->streams[number] = stream != NULL ? &stream->file : NULL;
    }
    return HOST_SUCCESS;
}

static HostError path_in(const wm_val *base, const wm_val *text, HostPath *path) {
    return find_path(descriptor_in(base), text_in(text), path);
}

// ---- Opening ------------------------------------------------------------------------------------

typedef struct Opening {
    FileDescriptor *base;
    FileDescriptor *opened; // made first, since nothing may fail once a file has been created
    Bytes text;
    bool follows;
    unsigned host_flags;
} Opening;

// One that waits for a named pipe to have a reader. The system cannot tell when, so it tries again.
typedef struct WaitingOpening {
    Opening opening;
    wm_call *call;
    Watch watch;
    uint8_t text[];
} WaitingOpening;

// As in Wasmtime, a file is opened for reading by default, and for writing if it may be changed.
static uint32_t implied_flags(uint32_t open_flags, uint32_t flags) {
    flags |= flags & FLAG_WRITE ? 0 : FLAG_READ;
    return flags | (open_flags & (OPEN_CREATE | OPEN_TRUNCATE) ? FLAG_WRITE : 0);
}

static unsigned host_flags_for(uint32_t open_flags, uint32_t flags) {
    return (flags & FLAG_READ ? HOST_READ : 0) | (flags & FLAG_WRITE ? HOST_WRITE : 0) |
           (flags & FLAG_SYNC_ALL ? HOST_SYNC_ALL : 0) |
           (flags & FLAG_SYNC_DATA ? HOST_SYNC_DATA : 0) |
           (flags & FLAG_SYNC_READS ? HOST_SYNC_READS : 0) |
           (open_flags & OPEN_CREATE ? HOST_CREATE : 0) |
           (open_flags & OPEN_DIRECTORY ? HOST_ONLY_FOLDER : 0) |
           (open_flags & OPEN_EXCLUSIVE ? HOST_EXCLUSIVE : 0) |
           (open_flags & OPEN_TRUNCATE ? HOST_TRUNCATE : 0);
}

// The standard stream that a callback was copied from.
static uint32_t stream_number(const HostPath *path, const HostFile *copy) {
    uint32_t number = 0;
    for (; number + 1 < HOST_STREAM_COUNT; number++) {
        const HostFile *stream = path->streams[number];
        if (stream != NULL && stream->origin == HOST_CALLBACK &&
            (stream->flags & copy->flags & (HOST_READ | HOST_WRITE)) &&
            memcmp(&stream->callbacks, &copy->callbacks, sizeof copy->callbacks) == 0) {
            break;
        }
    }
    return number;
}

static void leave_waiting_to_caller(void *data, uint64_t nanoseconds) {
    (void)data;
    (void)nanoseconds;
}

static HostError try_to_open(const Opening *opening) {
    FileDescriptor *opened = opening->opened;
    wm_store *store = opened->object.store;
    HostPath path;
    HOST_TRY(find_path(opening->base, opening->text, &path));
    // wasi-libc adds the flag to every open for writing, which is the sandbox's to judge.
    if ((opened->flags & (FLAG_MUTATE_FOLDER | FLAG_WRITE)) == FLAG_MUTATE_FOLDER &&
        path.base->is_read_only) {
        return EROFS;
    }
    HOST_TRY(wasi_take_descriptor(store));
    HostClient client = wasi_client(store);
    client.await_time = leave_waiting_to_caller;
    HostFile *file = &opened->file;
    HostError error = host_open(&client, path, opening->follows, opening->host_flags, file);
    if (error != HOST_SUCCESS || file->origin == HOST_CALLBACK) {
        wasi_give_descriptor(store);
    }
    HOST_TRY(error);
    opened->owner = file->origin == HOST_CALLBACK ? OWNED_AS_CALLBACK : OWNED_BY_GUEST;
    opened->number = file->origin == HOST_CALLBACK ? stream_number(&path, file) : 0;
    // A standard stream may have only one of the two ways that were asked for.
    opened->flags &=
        ~((file->flags & HOST_READ ? 0 : FLAG_READ) | (file->flags & HOST_WRITE ? 0 : FLAG_WRITE) |
          (file->type == HOST_FILE_FOLDER ? 0 : FLAG_MUTATE_FOLDER));
    return HOST_SUCCESS;
}

static wm_error *finish_opening(wm_call *call, const Opening *opening, HostError error) {
    wm_val value = descriptor_value(opening->opened);
    if (error != HOST_SUCCESS) {
        object_release(&opening->opened->object);
    }
    return filesystem_return(call, opening->base, error, &value);
}

static void stop_waiting(WaitingOpening *waiting) {
    FileDescriptor *base = waiting->opening.base;
    watch_stop(base->object.store, &waiting->watch);
    component_free(base->object.store, waiting);
    object_release(&base->object);
}

static void cancel_opening(void *data) {
    WaitingOpening *waiting = data;
    object_release(&waiting->opening.opened->object);
    stop_waiting(waiting);
}

static void open_later(WaitingOpening *waiting);

static void open_again(Watch *watch) {
    WaitingOpening *waiting = CONTAINER_OF(watch, WaitingOpening, watch);
    HostError error = try_to_open(&waiting->opening);
    // An interruption ends the store's run by itself, and that cancels the call.
    if (error == HOST_DEFERRED || error == EINTR) {
        open_later(waiting);
        return;
    }
    wm_error *trap = finish_opening(waiting->call, &waiting->opening, error);
    if (trap != NULL) {
        component_fail(waiting->opening.base->object.store, trap);
    }
    stop_waiting(waiting);
}

static void open_later(WaitingOpening *waiting) {
    watch_start(waiting->opening.base->object.store, &waiting->watch, (wm_wait){0},
                monotonic_time() + POLLING_NANOSECONDS, open_again);
}

static wm_error *defer_opening(wm_call *call, const Opening *opening) {
    WaitingOpening *waiting =
        component_allocate(wm_call_store(call), sizeof *waiting + opening->text.size, NULL);
    if (waiting == NULL) {
        return component_memory_failure();
    }
    waiting->opening = *opening;
    waiting->opening.text.data = memcpy(waiting->text, opening->text.data, opening->text.size);
    waiting->call = call;
    object_hold(&opening->base->object);
    open_later(waiting);
    wm_call_defer(call, cancel_opening, waiting);
    return NULL;
}

WASI_EXTERN_FUNCTION(filesystem_open_at) {
    FileDescriptor *base = descriptor_in(arguments);
    uint32_t open_flags = arguments[3].u32;
    uint32_t flags = implied_flags(open_flags, arguments[4].u32);
    Opening opening = {
        .base = base,
        .opened = descriptor_new(base->object.store, base->version),
        .text = text_in(&arguments[2]),
        .follows = follows(&arguments[1]),
        .host_flags = host_flags_for(open_flags, flags),
    };
    if (opening.opened == NULL) {
        return component_memory_failure();
    }
    opening.opened->flags = flags;
    HostError error = try_to_open(&opening);
    return error == HOST_DEFERRED ? defer_opening(call, &opening)
                                  : finish_opening(call, &opening, error);
}

// ---- Status -------------------------------------------------------------------------------------

static HostError get_status(const wm_val *arguments, HostStatus *status) {
    HostPath path;
    HOST_TRY(path_in(&arguments[0], &arguments[2], &path));
    return host_path_status(path, follows(&arguments[1]), status);
}

WASI_EXTERN_FUNCTION(filesystem_stat_at) {
    HostStatus status;
    HostError error = get_status(arguments, &status);
    return filesystem_return_status(call, descriptor_in(arguments), error, &status);
}

WASI_EXTERN_FUNCTION(filesystem_metadata_hash_at) {
    HostStatus status;
    HostError error = get_status(arguments, &status);
    return filesystem_return_hash(call, descriptor_in(arguments), error, &status);
}

static HostError set_times(const wm_val *arguments) {
    HostNewTimes times;
    HostPath path;
    HOST_TRY(new_times_from(&arguments[3], &times));
    HOST_TRY(path_in(&arguments[0], &arguments[2], &path));
    return host_set_path_times(path, follows(&arguments[1]), times);
}

// Unlike preview 1, these versions hide a target that is absolute.
static HostError read_link(const wm_val *arguments, char target[HOST_PATH_SIZE], size_t *size) {
    HostPath path;
    HOST_TRY(path_in(&arguments[0], &arguments[1], &path));
    HOST_TRY(host_read_link(path, target, size));
    if (*size > 0 && target[0] == '/') {
        return HOST_FORBIDDEN;
    }
    return is_utf8((Bytes){(const uint8_t *)target, *size}) ? HOST_SUCCESS : EILSEQ;
}

WASI_EXTERN_FUNCTION(filesystem_readlink_at) {
    char target[HOST_PATH_SIZE];
    size_t size = 0;
    HostError error = read_link(arguments, target, &size);
    return filesystem_return(call, descriptor_in(arguments), error,
                             WM_VALS(wm_val_text(target, size)));
}

// ---- Making, moving and removing entries --------------------------------------------------------

static HostError make_folder(const wm_val *arguments) {
    HostPath path;
    HOST_TRY(path_in(&arguments[0], &arguments[1], &path));
    return host_make_folder(path);
}

// Linux follows no link to remove it, even with a slash after its name. WASI does, and so refuses
// one that leads outside for that reason.
static HostError remove_folder(const wm_val *arguments) {
    HostPath path;
    HostStatus status;
    HOST_TRY(path_in(&arguments[0], &arguments[1], &path));
    HostError error = host_remove_folder(path);
    bool leads_out = error == ENOTDIR && host_path_status(path, false, &status) == HOST_FORBIDDEN;
    return leads_out ? HOST_FORBIDDEN : error;
}

static HostError remove_file(const wm_val *arguments) {
    HostPath path;
    HOST_TRY(path_in(&arguments[0], &arguments[1], &path));
    return host_remove_file(path);
}

static HostError make_hard_link(const wm_val *arguments) {
    HostPath from;
    HostPath to;
    HOST_TRY(path_in(&arguments[0], &arguments[2], &from));
    HOST_TRY(path_in(&arguments[3], &arguments[4], &to));
    return host_make_hard_link(from, follows(&arguments[1]), to);
}

static HostError make_symbolic_link(const wm_val *arguments) {
    HostPath path;
    HOST_TRY(path_in(&arguments[0], &arguments[2], &path));
    return host_make_symbolic_link(text_in(&arguments[1]), path);
}

static HostError rename_entry(const wm_val *arguments) {
    HostPath from;
    HostPath to;
    HOST_TRY(path_in(&arguments[0], &arguments[1], &from));
    HOST_TRY(path_in(&arguments[2], &arguments[3], &to));
    return host_rename(from, to);
}

DEFINE_ACTION(filesystem_set_times_at, set_times)
DEFINE_ACTION(filesystem_create_directory_at, make_folder)
DEFINE_ACTION(filesystem_remove_directory_at, remove_folder)
DEFINE_ACTION(filesystem_unlink_file_at, remove_file)
DEFINE_ACTION(filesystem_link_at, make_hard_link)
DEFINE_ACTION(filesystem_symlink_at, make_symbolic_link)
DEFINE_ACTION(filesystem_rename_at, rename_entry)
