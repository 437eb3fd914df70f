// The folders that a guest starts with, and the functions on the state of an open file.
#include "runtime/component/wasi/filesystem/descriptor.h"

#include "decode/module/reader.h"
#include "runtime/instance/failure.h"

// Dropping a resource has no result, so an error of closing cannot reach the guest.
static void close_descriptor(WasiObject *object) {
    FileDescriptor *descriptor = (FileDescriptor *)object;
    if (descriptor->owner == OWNED_BY_GUEST) {
        (void)host_close(&descriptor->file);
        wasi_give_descriptor(object->store);
    }
}

const wm_resource_type descriptor_types[] = {
    [VERSION_02] = {"descriptor", object_destroy},
    [VERSION_03] = {"descriptor", object_destroy},
};

FileDescriptor *descriptor_new(wm_store *store, WasiVersion version) {
    static const ObjectOperations operations = {.close = close_descriptor};
    FileDescriptor *descriptor = object_new(store, sizeof *descriptor, &operations);
    if (descriptor != NULL) {
        descriptor->version = version;
    }
    return descriptor;
}

HostError descriptor_file(const FileDescriptor *descriptor, const HostFile **file) {
    *file = &descriptor->file;
    if (descriptor->owner == OWNED_BY_GUEST) {
        return HOST_SUCCESS;
    }
    wm_store *store = descriptor->object.store;
    const Descriptor *given =
        descriptors_get(&wasi_settings(store)->descriptors, descriptor->number);
    if (given == NULL ||
        (given->preopened_name != NULL) != (descriptor->owner == OWNED_AS_FOLDER)) {
        return EBADF;
    }
    *file = &given->file;
    // The host may have given other folders since the guest asked for these.
    wm_error *refusal = wasi_check_cache(store);
    wm_error_free(refusal);
    return refusal == NULL ? HOST_SUCCESS : HOST_FORBIDDEN;
}

bool is_root_of_aliases(const HostFile *file) {
    return file->origin == HOST_CALLBACK && file->type == HOST_FILE_FOLDER;
}

// ---- Preopens -----------------------------------------------------------------------------------

static wm_error *describe_folder(wm_store *store, WasiVersion version, uint32_t number,
                                 wm_val pair[2]) {
    const Descriptor *given = &wasi_settings(store)->descriptors.items[number];
    Bytes name = {(const uint8_t *)given->preopened_name, strlen(given->preopened_name)};
    if (!is_utf8(name)) {
        return failure_new(WM_ERROR_UNSUPPORTED,
                           "a component cannot be given the folder %s, whose name is not UTF-8",
                           printable_name(name).text);
    }
    FileDescriptor *folder = descriptor_new(store, version);
    if (folder == NULL) {
        return component_memory_failure();
    }
    folder->owner = OWNED_AS_FOLDER;
    folder->number = number;
    folder->flags = FLAG_READ | (given->file.is_read_only ? 0 : FLAG_MUTATE_FOLDER);
    pair[0] = descriptor_value(folder);
    pair[1] = wm_val_string(given->preopened_name);
    return NULL;
}

// After an error the guest never runs again, and what was made for it goes with the store.
static wm_error *get_directories(wm_call *call, WasiVersion version) {
    wm_store *store = wm_call_store(call);
    const DescriptorTable *table = &wasi_settings(store)->descriptors;
    wm_val *list = component_allocate(store, 3 * sizeof *list * table->count, NULL);
    if (list == NULL) {
        return component_memory_failure();
    }
    wm_error *error = wasi_check_cache(store);
    size_t count = 0;
    for (uint32_t number = 0; error == NULL && number < table->count; number++) {
        if (table->items[number].preopened_name != NULL) {
            wm_val *pair = &list[table->count + 2 * count];
            error = describe_folder(store, version, number, pair);
            list[count++] = wm_val_record(pair, 2);
        }
    }
    if (error == NULL) {
        error = wm_call_return(call, wm_val_list(list, count));
    }
    component_free(store, list);
    return error;
}

WASI_EXTERN_FUNCTION(filesystem_get_directories_02) {
    return get_directories(call, VERSION_02);
}

WASI_EXTERN_FUNCTION(filesystem_get_directories_03) {
    return get_directories(call, VERSION_03);
}

// ---- Asking -------------------------------------------------------------------------------------

WASI_EXTERN_FUNCTION(filesystem_get_flags) {
    return wm_call_return(call, WM_OK(wm_val_flags(descriptor_in(arguments)->flags)));
}

WASI_EXTERN_FUNCTION(filesystem_get_type) {
    const FileDescriptor *self = descriptor_in(arguments);
    const HostFile *file = NULL;
    HostError error = descriptor_file(self, &file);
    return filesystem_return(call, self, error,
                             WM_VALS(file_type_value(self->version, file->type)));
}

static HostError get_status(const wm_val *argument, HostStatus *status) {
    const HostFile *file = NULL;
    HOST_TRY(descriptor_file(descriptor_in(argument), &file));
    return host_file_status(file, status);
}

WASI_EXTERN_FUNCTION(filesystem_stat) {
    HostStatus status;
    HostError error = get_status(arguments, &status);
    return filesystem_return_status(call, descriptor_in(arguments), error, &status);
}

WASI_EXTERN_FUNCTION(filesystem_metadata_hash) {
    HostStatus status;
    HostError error = get_status(arguments, &status);
    return filesystem_return_hash(call, descriptor_in(arguments), error, &status);
}

// What has no file behind it has only its number to tell it from others.
WASI_EXTERN_FUNCTION(filesystem_is_same_object) {
    HostStatus own;
    HostStatus other;
    bool is_same = get_status(&arguments[0], &own) == HOST_SUCCESS &&
                   get_status(&arguments[1], &other) == HOST_SUCCESS &&
                   own.device == other.device && own.inode == other.inode &&
                   (own.inode != 0 ||
                    descriptor_in(&arguments[0])->number == descriptor_in(&arguments[1])->number);
    return wm_call_return(call, wm_val_bool(is_same));
}

// ---- Changing -----------------------------------------------------------------------------------

static HostError find_contents(const wm_val *argument, const HostFile **file) {
    HOST_TRY(descriptor_file(descriptor_in(argument), file));
    return (*file)->type == HOST_FILE_FOLDER ? EBADF : HOST_SUCCESS;
}

static HostError set_size(const wm_val *arguments) {
    const HostFile *file = NULL;
    HOST_TRY(find_contents(arguments, &file));
    return host_set_size(file, arguments[1].u64);
}

static HostError set_times(const wm_val *arguments) {
    const HostFile *file = NULL;
    HostNewTimes times;
    HOST_TRY(descriptor_file(descriptor_in(arguments), &file));
    HOST_TRY(new_times_from(&arguments[1], &times));
    return host_set_file_times(file, times);
}

// The cases of `advice` are in the order of HostAdvice.
static HostError advise(const wm_val *arguments) {
    const HostFile *file = NULL;
    HOST_TRY(find_contents(arguments, &file));
    return host_advise(file, arguments[1].u64, arguments[2].u64, (HostAdvice)arguments[3].index);
}

// A folder is never open for writing, but a rename is durable only once it has been synchronized.
static HostError synchronize(const wm_val *arguments, bool only_data) {
    const FileDescriptor *self = descriptor_in(arguments);
    const HostFile *file = NULL;
    HOST_TRY(descriptor_file(self, &file));
    HostError error = host_sync(file, only_data);
    return error == EINVAL && !(self->flags & FLAG_WRITE) ? HOST_SUCCESS : error;
}

static HostError sync_all(const wm_val *arguments) {
    return synchronize(arguments, false);
}

static HostError sync_data(const wm_val *arguments) {
    return synchronize(arguments, true);
}

DEFINE_ACTION(filesystem_set_size, set_size)
DEFINE_ACTION(filesystem_set_times, set_times)
DEFINE_ACTION(filesystem_advise, advise)
DEFINE_ACTION(filesystem_sync, sync_all)
DEFINE_ACTION(filesystem_sync_data, sync_data)
