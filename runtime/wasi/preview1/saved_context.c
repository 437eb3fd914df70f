// A file that is open at a checkpoint stays open for as long as that lasts. When the guest closes
// it, only its number becomes free.
#include "runtime/wasi/preview1/saved_context.h"

#include <stdlib.h>

#include "runtime/wasi/preview1/convert.h"

typedef struct SavedDescriptor {
    Descriptor descriptor; // with cookies of its own
    bool has_position;
    uint64_t position;
} SavedDescriptor;

struct SavedContext {
    StringList arguments; // only their sizes and counts matter, since strings are only added
    StringList variables;
    Alias **alias_end; // likewise
    uint32_t count;
    SavedDescriptor descriptors[];
};

static WasiErrno copy_cookies(Cookies *to, const Cookies *from) {
    *to = (Cookies){0};
    for (uint64_t cookie = 1; cookie <= cookies_last(from); cookie++) {
        uint64_t same = 0;
        WASI_TRY(cookies_find_or_add(to, cookies_position(from, cookie), &same));
    }
    to->pass_length = from->pass_length;
    to->longest_pass = from->longest_pass;
    return WASI_SUCCESS;
}

// A stream that the host shares has the host's position, and a folder is read by cookies.
bool wasi_save(wm_wasi *wasi) {
    DescriptorTable *table = &wasi->descriptors;
    SavedContext *saved = calloc(1, sizeof *saved + table->count * sizeof *saved->descriptors);
    if (saved == NULL) {
        return false;
    }
    saved->arguments = wasi->arguments;
    saved->variables = wasi->variables;
    saved->alias_end = &wasi->aliases;
    while (*saved->alias_end != NULL) {
        saved->alias_end = &(*saved->alias_end)->next;
    }
    wasi->saved = saved;
    while (saved->count < table->count) {
        Descriptor *descriptor = &table->items[saved->count];
        SavedDescriptor *copy = &saved->descriptors[saved->count++];
        const HostFile *file = &descriptor->file;
        descriptor->saved_as = descriptor->is_open ? saved->count : 0;
        copy->descriptor = *descriptor;
        copy->has_position =
            descriptor->is_open && file->origin == HOST_OPENED && file->type != HOST_FILE_FOLDER &&
            host_seek(file, 0, HOST_FROM_POSITION, &copy->position) == HOST_SUCCESS;
        if (copy_cookies(&copy->descriptor.cookies, &descriptor->cookies) != WASI_SUCCESS) {
            wasi_forget_saved(wasi);
            return false;
        }
    }
    return true;
}

static WasiErrno restore_descriptor(Descriptor *descriptor, const SavedDescriptor *saved) {
    *descriptor = saved->descriptor;
    WASI_TRY(copy_cookies(&descriptor->cookies, &saved->descriptor.cookies));
    HostFile *file = &descriptor->file;
    if (!descriptor->is_open || file->origin != HOST_OPENED) {
        return WASI_SUCCESS;
    }
    uint64_t position = 0;
    HostError error = saved->has_position
                          ? host_seek(file, (int64_t)saved->position, HOST_FROM_START, &position)
                          : HOST_SUCCESS;
    // A file that takes no flags has had none changed.
    (void)host_set_flags(file, file->flags);
    return wasi_error_from(error);
}

static void cut_strings(StringList *list, const StringList *earlier) {
    list->size = earlier->size;
    list->count = earlier->count;
}

WasiErrno wasi_restore(wm_wasi *wasi) {
    DescriptorTable *table = &wasi->descriptors;
    const SavedContext *saved = wasi->saved;
    WasiErrno outcome = WASI_SUCCESS;
    for (uint32_t number = 0; number < table->count; number++) {
        descriptors_drop(table, number);
        if (number < saved->count) {
            WasiErrno error =
                restore_descriptor(&table->items[number], &saved->descriptors[number]);
            outcome = outcome != WASI_SUCCESS ? outcome : error;
        }
    }
    table->count = saved->count;
    cut_strings(&wasi->arguments, &saved->arguments);
    cut_strings(&wasi->variables, &saved->variables);
    while (*saved->alias_end != NULL) {
        Alias *alias = *saved->alias_end;
        *saved->alias_end = alias->next;
        free(alias);
    }
    return outcome;
}

void wasi_forget_saved(wm_wasi *wasi) {
    SavedContext *saved = wasi->saved;
    DescriptorTable *table = &wasi->descriptors;
    for (uint32_t number = 0; number < table->count; number++) {
        Descriptor *descriptor = &table->items[number];
        if (descriptor->saved_as != 0) {
            saved->descriptors[descriptor->saved_as - 1].descriptor.is_open = false;
            descriptor->saved_as = 0;
        }
    }
    for (uint32_t index = 0; index < saved->count; index++) {
        Descriptor *descriptor = &saved->descriptors[index].descriptor;
        cookies_free(&descriptor->cookies);
        if (descriptor->is_open) {
            descriptor->saved_as = 0;
            descriptors_drop(&(DescriptorTable){.items = descriptor, .count = 1}, 0);
        }
    }
    free(saved);
    wasi->saved = NULL;
}
