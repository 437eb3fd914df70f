// Edits a compiled file, and checks what the loader makes of it.
//
// The input chooses a mode and a length, then lists edits. A file that this build made is trusted
// once its checksum holds, so such a file is only loaded, never run.

#include <stdlib.h>
#include <string.h>

#include "runtime/compile/files/checksum.h"
#include "test/fuzz/support/trial.h"

// As docs/compiled-files.md gives them.
enum {
    MAGIC_OFFSET = 64,
    CHECKSUM_OFFSET = 72,
    FILE_SIZE_OFFSET = 80,
    MODULE_EXTENT_OFFSET = 88,
    DIGEST_OFFSET = 112,
};

enum {
    EDIT_SIZE = 3,    // a place and a byte
    DENSE_SIZE = 512, // half of the edits go here, to the headers and the module
    ANSWER = 42,
};

typedef enum Mode {
    MODE_DAMAGED,     // the checksum stays, so any change must be refused
    MODE_OTHER_BUILD, // nothing but the module inside may matter
    MODE_THIS_BUILD,  // the loader must stay inside the file
    MODE_COUNT,
} Mode;

static const char source[] =
    "(memory 1) (data (i32.const 0) \"\\15\")"
    "(func $half (result i32) (i32.load (i32.const 0)))"
    "(func (export \"answer\") (result i32) call $half call $half i32.add)";

static wm_engine *engine;
static wm_bytes original;

static void compile_original(void) {
    wm_module *module = NULL;
    uint8_t *bytes = NULL;
    REQUIRE(wm_engine_new(NULL, &engine) == NULL);
    REQUIRE(wm_module_read(engine, source, strlen(source), &module) == NULL);
    REQUIRE(wm_module_serialize(module, &bytes, &original.size) == NULL);
    original.data = bytes;
    wm_module_free(module);
}

static void apply_edits(uint8_t *file, size_t size, Bytes edits) {
    for (size_t index = 0; size > 0 && index + EDIT_SIZE <= edits.size; index += EDIT_SIZE) {
        size_t place = edits.data[index] << 8 | edits.data[index + 1];
        size_t range = place & 1 ? size : MIN(size, DENSE_SIZE);
        file[place / 2 % range] = edits.data[index + 2];
    }
}

static void seal(uint8_t *file, size_t size) {
    Checksum checksum = {0};
    checksum_add(&checksum, (Bytes){file, CHECKSUM_OFFSET});
    checksum_add(&checksum, (Bytes){file + FILE_SIZE_OFFSET, size - FILE_SIZE_OFFSET});
    uint64_t sum = checksum_finish(&checksum);
    memcpy(file + CHECKSUM_OFFSET, &sum, sizeof sum);
}

static bool is_unchanged(const uint8_t *file, size_t offset, size_t size) {
    return memcmp(file + offset, original.data + offset, size) == 0;
}

// Whether a file of the original's size still says all that another build needs.
static bool has_original_module(const uint8_t *file) {
    uint64_t extent[2];
    memcpy(extent, original.data + MODULE_EXTENT_OFFSET, sizeof extent);
    return is_unchanged(file, 0, strlen("\177ELF")) &&
           is_unchanged(file, MAGIC_OFFSET, CHECKSUM_OFFSET - MAGIC_OFFSET) &&
           is_unchanged(file, FILE_SIZE_OFFSET, sizeof(uint64_t) + sizeof extent) &&
           is_unchanged(file, extent[0], extent[1]);
}

static void check_answer(wm_module *module) {
    wm_store *store = NULL;
    wm_instance *instance = NULL;
    wm_value result;
    REQUIRE(module != NULL && wm_store_new(engine, &store) == NULL);
    wm_store_set_fuel(store, UINT32_MAX); // an edit may have made the file metered
    REQUIRE(wm_instance_new(store, module, NULL, 0, &instance) == NULL);
    REQUIRE(wm_func_call(wm_instance_func(instance, "answer"), NULL, 0, &result, 1) == NULL);
    REQUIRE(result.i32 == ANSWER);
    wm_store_free(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) {
        return -1;
    }
    if (engine == NULL) {
        compile_original();
    }
    Mode mode = data[0] % MODE_COUNT;
    bool is_whole = data[0] < 0xc0;
    size_t file_size = is_whole ? original.size : data[1];
    uint8_t *file = memcpy(malloc(file_size + 1), original.data, file_size);
    apply_edits(file, file_size, (Bytes){data + 2, size - 2});
    if (mode == MODE_OTHER_BUILD && file_size > DIGEST_OFFSET) {
        file[DIGEST_OFFSET] = '?';
    }
    if (mode != MODE_DAMAGED && file_size >= FILE_SIZE_OFFSET) {
        seal(file, file_size);
    }

    wm_module *module = NULL;
    wm_error *error = wm_module_deserialize(engine, file, file_size, &module);
    REQUIRE((error == NULL) == (module != NULL));
    if (is_whole &&
        (mode == MODE_OTHER_BUILD ? has_original_module(file) : is_unchanged(file, 0, file_size))) {
        check_answer(module);
    } else if (mode == MODE_DAMAGED) {
        REQUIRE(error != NULL && wm_error_code(error) == WM_ERROR_MALFORMED);
    }
    wm_error_free(error);
    wm_module_free(module);
    free(file);
    return 0;
}
