// Calls wasi:filesystem through a component that exports what it imports. A test works in a scratch
// folder, which is the current one:
//
//     secret    box/file    box/inner/    shelf/file
//
// The guest may change `box`, and read `shelf`.
#pragma once

#include "test/unit/support/guest.h"
#include "wasmunch_component.h"

enum {
    BOX,
    SHELF,
    MOST_FOLDERS = 4,
};

// Of path-flags, open-flags and descriptor-flags.
enum {
    FOLLOW = 1,
    CREATE = 1,
    DIRECTORY = 2,
    TRUNCATE = 8,
    READ = 1,
    WRITE = 2,
    MUTATE = 32,
};

typedef struct Files {
    bool is_03;
    char scratch[64];
    size_t descriptors_before;
    wm_engine *engine;
    wm_store *store;
    wm_wasi *wasi;
    wm_component_instance *instance;
    wm_val folders[MOST_FOLDERS];
    wm_val result; // of the latest call
} Files;

// Two tests whose state is a Files, one for each version. Each checks at its end that the store
// has left no descriptor open, and that `secret` and `shelf` are as they were.
#define FILES_TESTS(name)                                             \
    {#name " (0.2)", name, files_set_up_02, files_tear_down, NULL}, { \
        #name " (0.3)", name, files_set_up_03, files_tear_down, NULL  \
    }
int files_set_up_02(void **state);
int files_set_up_03(void **state);
int files_tear_down(void **state);

void files_get_folders(Files *files);
size_t open_descriptor_count(void);
void write_file(const char *path, const char *text);
// Of up to 63 bytes. It lasts until the next call.
const char *file_text(const char *path);

wm_component_func *files_method(const Files *files, const char *name);
// Calls a method of `descriptor`, and gives "ok" or the name of its error.
#define METHOD(name, ...) files_call(files, files_method(files, name), WM_RECORD(__VA_ARGS__))
const char *files_call(Files *files, wm_component_func *func, wm_val arguments);
const char *files_outcome(const Files *files, const wm_val *result);

// The descriptor is the payload of the result.
const char *files_open(Files *files, wm_val base, const char *path, uint32_t open_flags,
                       uint32_t flags);
wm_val files_opened(Files *files, wm_val base, const char *path, uint32_t open_flags,
                    uint32_t flags);

// Each of these uses a stream up to its end, and gives "ok" or the name of the error.
typedef void ItemsVisitor(void *data, const wm_val *items);
const char *files_read(Files *files, wm_val file, uint64_t offset, char text[64]);
const char *files_list(Files *files, wm_val folder, ItemsVisitor *visit, void *data);
// It appends if the offset is UINT64_MAX.
const char *files_write(Files *files, wm_val file, uint64_t offset, const char *text);
