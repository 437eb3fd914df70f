// Reads and writes what a file holds: through streams, and in WASI 0.2 also at an offset.
#include "runtime/component/wasi/file_streams.h"
#include "runtime/component/wasi/filesystem/descriptor.h"
#include "runtime/component/wasi/pumps.h"
#include "runtime/wasi/host/streams.h"

enum {
    // The host keeps all of one `read` in memory. But some programs take a short one for the end.
    LONGEST_READ = 64 << 20
};

static HostError find_file(const FileDescriptor *self, HostDirection direction,
                           const HostFile **file) {
    HOST_TRY(descriptor_file(self, file));
    if ((*file)->type == HOST_FILE_FOLDER) {
        return direction == HOST_INPUT ? EISDIR : EBADF;
    }
    unsigned way = direction == HOST_INPUT ? FLAG_READ : FLAG_WRITE;
    return self->flags & way ? HOST_SUCCESS : EBADF;
}

// ---- Streams ------------------------------------------------------------------------------------

// Null if memory is short. A copy of a standard stream goes on from where that is.
static Stream *open_stream(FileDescriptor *self, FileStreamSource source) {
    if (self->owner == OWNED_AS_CALLBACK) {
        return standard_stream_new(self->object.store, (wm_stream)self->number);
    }
    source.parent = &self->object;
    source.domain = DOMAIN_FILESYSTEM;
    source.place = host_is_shared(source.file) ? FILE_AT_POSITION : source.place;
    return file_stream_new(self->object.store, source);
}

static wm_val error_code_03(const StreamError *error) {
    return error_code_value(VERSION_03, error->code);
}

// WASI 0.2 refuses in the result, and 0.3 in the future. Only its output has `bytes`.
static wm_error *return_stream(wm_call *call, FileDescriptor *self, FileStreamSource source,
                               const wm_val *bytes) {
    HostError error = find_file(self, source.direction, &source.file);
    if (error != HOST_SUCCESS && self->version == VERSION_02) {
        return filesystem_return(call, self, error, NULL);
    }
    Stream *stream = error == HOST_SUCCESS
                         ? open_stream(self, source)
                         : stream_new_failed(self->object.store, DOMAIN_FILESYSTEM, error);
    bool is_input = source.direction == HOST_INPUT;
    if (self->version == VERSION_03) {
        return is_input ? pump_return_input(call, stream, error_code_03)
                        : pump_return_output(call, stream, bytes->reader, error_code_03);
    }
    const wm_resource_type *type = is_input ? &input_stream_type : &output_stream_type;
    return stream != NULL ? wm_call_return(call, WM_OK(wm_val_resource(type, stream)))
                          : component_memory_failure();
}

WASI_EXTERN_FUNCTION(filesystem_read_via_stream) {
    FileStreamSource source = {
        .direction = HOST_INPUT, .place = FILE_AT_OFFSET, .offset = arguments[1].u64};
    return return_stream(call, descriptor_in(arguments), source, &arguments[1]);
}

WASI_EXTERN_FUNCTION(filesystem_write_via_stream) {
    FileDescriptor *self = descriptor_in(arguments);
    uint64_t offset = arguments[self->version == VERSION_02 ? 1 : 2].u64;
    FileStreamSource source = {.direction = HOST_OUTPUT, .place = FILE_AT_OFFSET, .offset = offset};
    return return_stream(call, self, source, &arguments[1]);
}

WASI_EXTERN_FUNCTION(filesystem_append_via_stream) {
    FileStreamSource source = {.direction = HOST_OUTPUT, .place = FILE_AT_END};
    return return_stream(call, descriptor_in(arguments), source, &arguments[1]);
}

// The adapter asks this about the standard streams too, to tell a broken pipe or a full disk.
WASI_EXTERN_FUNCTION(filesystem_error_code) {
    const StreamError *error = arguments[0].resource.data;
    if (error->domain != DOMAIN_FILESYSTEM && error->domain != DOMAIN_STANDARD_STREAM) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    return wm_call_return(call, WM_SOME(error_code_value(VERSION_02, error->code)));
}

// ---- At an offset -------------------------------------------------------------------------------

static HostError move_at(const FileDescriptor *self, HostDirection direction, HostBuffer buffer,
                         uint64_t offset, size_t *moved) {
    HostClient client = wasi_client(self->object.store);
    HostTransfer transfer = {.client = &client, .buffers = &buffer, .count = 1};
    HOST_TRY(find_file(self, direction, &transfer.file));
    if (transfer.file->origin == HOST_CALLBACK) {
        return ESPIPE;
    }
    HostError error = direction == HOST_INPUT ? host_read_at(&transfer, offset)
                                              : host_write_at(&transfer, offset);
    *moved = transfer.moved;
    return error;
}

// A guest may ask for any length, so the room goes by what the file has.
static size_t room_to_read(const FileDescriptor *self, uint64_t length, uint64_t offset) {
    HostStatus status;
    uint64_t left = 0;
    if (length > WASI_PIECE_SIZE && self->owner == OWNED_BY_GUEST &&
        host_file_status(&self->file, &status) == HOST_SUCCESS) {
        left = status.size - MIN(status.size, offset);
    }
    size_t most = MIN(left, LONGEST_READ);
    most = MAX(most, WASI_PIECE_SIZE);
    return MIN(length, most);
}

WASI_EXTERN_FUNCTION(filesystem_read) {
    const FileDescriptor *self = descriptor_in(arguments);
    wm_store *store = self->object.store;
    uint64_t offset = arguments[2].u64;
    size_t size = room_to_read(self, arguments[1].u64, offset);
    void *large = size > WASI_PIECE_SIZE ? component_allocate(store, size, NULL) : NULL;
    size = large != NULL ? size : MIN(size, WASI_PIECE_SIZE);
    void *room = large != NULL ? large : wasi_scratch(store, size);
    if (room == NULL) {
        return component_memory_failure();
    }
    size_t moved = 0;
    HostError error = move_at(self, HOST_INPUT, (HostBuffer){room, size}, offset, &moved);
    wm_error *trap = wasi_pay(store, moved);
    if (trap == NULL) {
        wm_val pair = WM_RECORD(wm_val_bytes(room, moved), wm_val_bool(moved == 0 && size > 0));
        trap = filesystem_return(call, self, error, &pair);
    }
    component_free(store, large);
    return trap;
}

WASI_EXTERN_FUNCTION(filesystem_write) {
    const FileDescriptor *self = descriptor_in(arguments);
    HostBuffer buffer = {(void *)arguments[1].numbers.data, arguments[1].numbers.count};
    wm_error *trap = wasi_pay(self->object.store, buffer.size);
    if (trap != NULL) {
        return trap;
    }
    size_t moved = 0;
    HostError error = move_at(self, HOST_OUTPUT, buffer, arguments[2].u64, &moved);
    return filesystem_return(call, self, error, WM_VALS(wm_val_u64(moved)));
}
