// The cache of compiled code.
//
// Runs may share the folder without a lock: a file appears whole, by renaming, and one that is
// removed stays readable to those who have it mapped. A file's time of modification is its last
// use.
#include "runtime/compile/files/cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/compile/files/checksum.h"
#include "runtime/compile/files/compiled_file.h"
#include "runtime/platform/private_files.h"

enum {
    HASH_DIGITS = 16,
    CACHE_NAME_SIZE = 32,
};

static const char suffix[] = ".wasmunch";

typedef struct Cache {
    const CompileSettings *settings;
    int folder;
    char name[CACHE_NAME_SIZE]; // of the module's file
} Cache;

typedef struct CachedFile {
    int64_t used;
    uint64_t size;
    char name[CACHE_NAME_SIZE + TEMPORARY_SUFFIX_SIZE];
} CachedFile;

typedef struct Listing {
    FolderReader *folder;
    Arena arena;
    VECTOR(CachedFile) files;
    uint64_t size;
} Listing;

static bool cache_open(Cache *cache, const CompileSettings *settings, Bytes binary, Error *error) {
    const char *path = settings->cache_folder;
    *cache = (Cache){settings, private_folder_open(path), ""};
    if (cache->folder == FOLDER_IS_SHARED) {
        return error_set(error, ERROR_SYSTEM,
                         "the cache folder %s holds native code, so it must belong to you and be "
                         "writable by nobody else",
                         path);
    }
    if (cache->folder < 0) {
        return error_set(error, ERROR_SYSTEM, "cannot open the cache folder %s: %s", path,
                         strerror(errno));
    }
    uint64_t key = options_key(&settings->options);
    Checksum hash = {0};
    checksum_add(&hash, binary);
    checksum_add(&hash, (Bytes){(const uint8_t *)&key, sizeof key});
    (void)snprintf(cache->name, sizeof cache->name, "%0*" PRIx64 "%s", HASH_DIGITS,
                   checksum_finish(&hash), suffix);
    return true;
}

static CompiledModule *cache_find(const Cache *cache, Bytes binary) {
    int file = private_file_open(cache->folder, cache->name);
    if (file < 0) {
        return NULL;
    }
    CompiledModule *compiled = map_exact_compiled_file(cache->settings, file, binary);
    file_close(file);
    return compiled;
}

// True also of the temporary file that a killed run leaves behind.
static bool is_cache_name(const char *name) {
    return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, suffix, strlen(suffix)) == 0 &&
           strlen(name) < sizeof((CachedFile){0}).name;
}

static void list_files(void *context) {
    Listing *listing = context;
    for (FolderEntry entry; folder_reader_next(listing->folder, &entry);) {
        if (is_cache_name(entry.name)) {
            CachedFile *file = VECTOR_EXTEND(&listing->arena, &listing->files, 1);
            *file = (CachedFile){.used = entry.modified, .size = entry.size};
            memcpy(file->name, entry.name, strlen(entry.name));
            listing->size += file->size;
        }
    }
}

static int compare_last_use(const void *left, const void *right) {
    int64_t first = ((const CachedFile *)left)->used;
    int64_t second = ((const CachedFile *)right)->used;
    return (first > second) - (first < second);
}

static void remove_oldest(const Cache *cache, Listing *listing, uint64_t limit) {
    qsort(listing->files.items, listing->files.count, sizeof(CachedFile), compare_last_use);
    for (uint32_t index = 0; index < listing->files.count && listing->size > limit; index++) {
        const CachedFile *file = &listing->files.items[index];
        if (strcmp(file->name, cache->name) != 0) {
            private_file_remove(cache->folder, file->name);
            listing->size -= file->size;
        }
    }
}

// Also removes the files that were used longest ago, until the rest fit the limit.
static void cache_add(const Cache *cache, const CompiledModule *compiled) {
    uint64_t limit = cache->settings->cache_limit;
    Error ignored;
    error_init(&ignored);
    (void)save_compiled_file_in(compiled, cache->folder, cache->name, limit, &ignored);

    Listing listing = {.folder = folder_reader_open(cache->folder)};
    if (listing.folder == NULL) {
        return;
    }
    arena_init(&listing.arena, &ignored);
    if (error_catch(&ignored, list_files, &listing) && listing.size > limit) {
        remove_oldest(cache, &listing, limit);
    }
    arena_free(&listing.arena);
    folder_reader_close(listing.folder);
}

CompiledModule *compile_through_cache(const CompileSettings *settings, Bytes binary,
                                      SharedPages *home, Supervisor *supervisor, Error *error) {
    // Loading a compiled file does not describe its code to a debugger, and counting code is not
    // saved.
    if (settings->cache_folder == NULL || settings->options.debug_info || settings->records_hints) {
        return compiled_module_new(settings, binary, home, supervisor, error);
    }
    Cache cache;
    if (!cache_open(&cache, settings, binary, error)) {
        binary_release(binary, home);
        return NULL;
    }
    CompiledModule *compiled = cache_find(&cache, binary);
    if (compiled != NULL) {
        binary_release(binary, home);
    } else {
        compiled = compiled_module_new(settings, binary, home, supervisor, error);
        if (compiled != NULL) {
            cache_add(&cache, compiled);
        }
    }
    file_close(cache.folder);
    return compiled;
}
