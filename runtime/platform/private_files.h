// Files and folders that no other user can have written, for the cache and for profilers. They are
// closed by file_close. On failure errno is set.
#pragma once

#include "runtime/platform/files.h"

enum {
    FOLDER_IS_SHARED = -2,
    LONGEST_PATH = 4096, // with its terminator
};

// Makes the folder, and those that lead to it, if need be. Gives it, -1 or FOLDER_IS_SHARED.
int private_folder_open(const char *path);

// Opens a regular file for reading, and sets its time of modification to now.
int private_file_open(int folder, const char *name);
void private_file_remove(int folder, const char *name);

typedef struct FolderReader FolderReader;

typedef struct FolderEntry {
    const char *name; // lasts until the next is read
    uint64_t size;
    int64_t modified; // in nanoseconds
} FolderEntry;

FolderReader *folder_reader_open(int folder);
// False at the end.
bool folder_reader_next(FolderReader *reader, FolderEntry *entry);
void folder_reader_close(FolderReader *reader);

// Opens or makes a file to append to, in a folder that may be shared. It makes the path absolute.
int private_log_open(char path[LONGEST_PATH]);
// Empties such a file and maps its start as code for good, which is how perf learns of a dump.
bool private_log_announce(int descriptor);
