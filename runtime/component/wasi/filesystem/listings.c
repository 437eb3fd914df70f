// Lists a folder, a batch of entries at a time, so that any size needs the same memory.
//
// A listing keeps its own position and needs no descriptor of the system. A string cannot hold a
// name that is not UTF-8. Such entries are passed over, and the listing then ends with an error.
#include "decode/module/reader.h"
#include "runtime/component/wasi/filesystem/descriptor.h"

enum {
    // About what host_list gets from one system call.
    BATCH_ENTRIES = 128,
    BATCH_NAME_BYTES = 4096,
};

typedef struct Listing {
    WasiObject object;
    FileDescriptor *folder;
    int64_t position;
    bool has_more;   // than the batch
    HostError error; // to end with
    // WASI 0.3
    wm_writer *entry_writer;
    wm_writer *outcome_writer;
    // The batch
    uint32_t visited_count;
    uint32_t count;
    uint32_t taken_count;
    size_t name_bytes;
    wm_val entries[BATCH_ENTRIES];
    wm_val fields[BATCH_ENTRIES][2];
    char names[BATCH_NAME_BYTES];
} Listing;

const wm_resource_type listing_type = {"directory-entry-stream", object_destroy};

static void close_listing(WasiObject *object) {
    object_release(&((Listing *)object)->folder->object);
}

// Null if memory is short.
static Listing *listing_new(FileDescriptor *folder) {
    static const ObjectOperations operations = {.close = close_listing};
    Listing *listing = object_new(folder->object.store, sizeof *listing, &operations);
    if (listing != NULL) {
        listing->folder = object_hold(&folder->object);
    }
    return listing;
}

static bool add_entry(void *data, const HostEntry *entry) {
    Listing *listing = data;
    size_t size = strlen(entry->name);
    if (listing->visited_count == BATCH_ENTRIES || size > BATCH_NAME_BYTES - listing->name_bytes) {
        listing->has_more = true;
        return false;
    }
    listing->visited_count++;
    listing->position = entry->next_position;
    if (!is_utf8((Bytes){(const uint8_t *)entry->name, size})) {
        listing->error = EILSEQ;
    } else if (strcmp(entry->name, ".") != 0 && strcmp(entry->name, "..") != 0) {
        wm_val *fields = listing->fields[listing->count];
        fields[0] = file_type_value(listing->folder->version, entry->type);
        fields[1] = wm_val_text(&listing->names[listing->name_bytes], size);
        memcpy(&listing->names[listing->name_bytes], entry->name, size);
        listing->name_bytes += size;
        listing->entries[listing->count++] = wm_val_record(fields, 2);
    }
    return true;
}

// The batch may come out empty although there is more. The error is a trap.
static wm_error *read_batch(Listing *listing) {
    listing->has_more = false;
    listing->visited_count = 0;
    listing->count = 0;
    listing->taken_count = 0;
    listing->name_bytes = 0;
    const HostFile *file = NULL;
    HostError error = descriptor_file(listing->folder, &file);
    if (error == HOST_SUCCESS && !is_root_of_aliases(file)) {
        error = host_list(file, listing->position, add_entry, listing);
    }
    listing->error = error != HOST_SUCCESS ? error : listing->error;
    return wasi_pay(listing->object.store,
                    listing->visited_count * sizeof(HostEntry) + listing->name_bytes);
}

// ---- WASI 0.2 -----------------------------------------------------------------------------------

WASI_EXTERN_FUNCTION(filesystem_read_directory_02) {
    FileDescriptor *self = descriptor_in(arguments);
    const HostFile *file = NULL;
    HostError error = descriptor_file(self, &file);
    if (error != HOST_SUCCESS || file->type != HOST_FILE_FOLDER) {
        return filesystem_return(call, self, error != HOST_SUCCESS ? error : ENOTDIR, NULL);
    }
    Listing *listing = listing_new(self);
    if (listing == NULL) {
        return component_memory_failure();
    }
    listing->has_more = true;
    return wm_call_return(call, WM_OK(wm_val_resource(&listing_type, listing)));
}

WASI_EXTERN_FUNCTION(filesystem_read_directory_entry) {
    Listing *listing = arguments[0].resource.data;
    while (listing->taken_count == listing->count && listing->has_more) {
        wm_error *trap = read_batch(listing);
        if (trap != NULL) {
            return trap;
        }
    }
    if (listing->taken_count < listing->count) {
        const wm_val *entry = &listing->entries[listing->taken_count++];
        return wm_call_return(call, WM_OK(wm_val_case(WM_CASE_SOME, entry)));
    }
    HostError error = listing->error;
    listing->error = HOST_SUCCESS;
    return filesystem_return(call, listing->folder, error,
                             WM_VALS(wm_val_case(WM_CASE_NONE, NULL)));
}

// ---- WASI 0.3 -----------------------------------------------------------------------------------

static wm_error *end_stream(Listing *listing, HostError error) {
    wm_val code = error_code_value(VERSION_03, error);
    wm_writer_drop(listing->entry_writer);
    wm_error *trap = wm_future_set(listing->outcome_writer, error == HOST_SUCCESS
                                                                ? wm_val_case(WM_CASE_OK, NULL)
                                                                : wm_val_case(WM_CASE_ERR, &code));
    object_release(&listing->object);
    return trap;
}

static wm_error *offer_batch(Listing *listing) {
    wm_error *trap = read_batch(listing);
    if (trap != NULL) {
        return trap;
    }
    if (listing->count == 0 && !listing->has_more) {
        return end_stream(listing, listing->error);
    }
    wm_writer_write(listing->entry_writer, wm_val_list(listing->entries, listing->count));
    return NULL;
}

static void follow_batch(void *data, bool is_open) {
    Listing *listing = data;
    wm_store *store = listing->object.store;
    wm_error *trap = is_open && listing->has_more
                         ? offer_batch(listing)
                         : end_stream(listing, is_open ? listing->error : HOST_SUCCESS);
    if (trap != NULL) {
        component_fail(store, trap);
    }
}

// After an error the guest never runs again, and what was made for it goes with the store.
WASI_EXTERN_FUNCTION(filesystem_read_directory_03) {
    wm_store *store = wm_call_store(call);
    Listing *listing = listing_new(descriptor_in(arguments));
    if (listing == NULL) {
        return component_memory_failure();
    }
    wm_reader *entries = NULL;
    wm_reader *outcome = NULL;
    wm_error *trap = wm_stream_new(store, &entries, &listing->entry_writer);
    if (trap == NULL) {
        trap = wm_future_new(store, &outcome, &listing->outcome_writer);
    }
    if (trap == NULL) {
        wm_writer_listen(listing->entry_writer, follow_batch, listing);
        trap = offer_batch(listing);
    }
    return trap != NULL
               ? trap
               : wm_call_return(call, WM_RECORD(wm_val_reader(entries), wm_val_reader(outcome)));
}
