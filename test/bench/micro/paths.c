// The status of a file deep in a tree: from a guest, beside the system call on the same path.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "test/bench/shim.h"
#include "wasmunch.h"

enum {
    BATCH = 1000,
    MAX_DEPTH = 32,
};

static const char step[] = "folder/";

// Takes the size of the path, which is at address 64, and a count. Gives the last error.
static const char guest[] =
    "(import \"wasi_snapshot_preview1\" \"path_filestat_get\""
    "  (func $stat (param i32 i32 i32 i32 i32) (result i32)))"
    "(memory (export \"memory\") 1)"
    "(func (export \"run\") (param $size i32) (param $count i32) (result i32)"
    "  (loop $again (result i32)"
    "    (call $stat (i32.const 3) (i32.const 1) (i32.const 64) (local.get $size) (i32.const 0))"
    "    (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1))))))";

typedef struct Case {
    const char *name;
    unsigned depth;
    bool is_native;
} Case;

typedef struct Tree {
    char root[sizeof "/tmp/wasmunch-paths-XXXXXX"];
    int folder;
    char path[MAX_DEPTH * sizeof step + sizeof "file"];
} Tree;

static bool make_tree(Tree *tree, unsigned depth) {
    *tree = (Tree){.root = "/tmp/wasmunch-paths-XXXXXX"};
    tree->folder = mkdtemp(tree->root) != NULL ? open(tree->root, O_PATH) : -1;
    char *end = tree->path;
    for (unsigned level = 0; level < depth; level++) {
        end = stpcpy(end, step);
        mkdirat(tree->folder, tree->path, S_IRWXU);
    }
    stpcpy(end, "file");
    return mknodat(tree->folder, tree->path, S_IFREG | S_IRUSR, 0) == 0;
}

static void remove_tree(Tree *tree) {
    unlinkat(tree->folder, tree->path, 0);
    for (char *slash = NULL; (slash = strrchr(tree->path, '/')) != NULL;) {
        *slash = '\0';
        unlinkat(tree->folder, tree->path, AT_REMOVEDIR);
    }
    close(tree->folder);
    rmdir(tree->root);
}

static bool time_native(BenchState *state, const Tree *tree) {
    struct stat status;
    int result = 0;
    while (result == 0 && bench_keep_running(state)) {
        result = fstatat(tree->folder, tree->path, &status, 0);
    }
    return result == 0;
}

static bool succeeds(wm_error *error) {
    bool is_null = error == NULL;
    wm_error_free(error);
    return is_null;
}

static bool time_guest(BenchState *state, const Tree *tree) {
    wm_engine *engine = NULL;
    wm_module *module = NULL;
    wm_store *store = NULL;
    wm_linker *linker = NULL;
    wm_wasi *wasi = NULL;
    wm_instance *instance = NULL;
    size_t size = strlen(tree->path);
    bool works = succeeds(wm_engine_new(NULL, &engine)) && succeeds(wm_store_new(engine, &store)) &&
                 succeeds(wm_wasi_new(&wasi));
    if (works) {
        wm_store_set_wasi(store, wasi);
    }
    works = works && succeeds(wm_wasi_add_folder(wasi, tree->root, "/", WM_READ_ONLY)) &&
            succeeds(wm_module_read(engine, guest, strlen(guest), &module)) &&
            succeeds(wm_linker_new(engine, &linker)) && succeeds(wm_linker_define_wasi(linker)) &&
            succeeds(wm_linker_instantiate(linker, store, module, &instance)) &&
            succeeds(wm_memory_write(wm_instance_memory(instance, "memory"), 64, tree->path, size));
    while (works && bench_keep_running_batch(state, BATCH)) {
        wm_raw slots[] = {{.u32 = (uint32_t)size}, {.u32 = BATCH}};
        works = succeeds(wm_func_call_raw(wm_instance_func(instance, "run"), slots)) &&
                slots[0].u32 == 0;
    }
    wm_linker_free(linker);
    wm_store_free(store);
    wm_module_free(module);
    wm_engine_free(engine);
    return works;
}

static void time_case(BenchState *state, const void *argument) {
    const Case *timed = argument;
    Tree tree;
    if (!make_tree(&tree, timed->depth) ||
        !(timed->is_native ? time_native(state, &tree) : time_guest(state, &tree))) {
        bench_fail(state, "the file cannot be made or found");
    }
    remove_tree(&tree);
}

void register_benchmarks(void) {
    static const Case cases[] = {
        {"stat at depth 0, native", 0, true},          {"stat at depth 0", 0, false},
        {"stat at depth 8, native", 8, true},          {"stat at depth 8", 8, false},
        {"stat at depth 16, native", 16, true},        {"stat at depth 16", 16, false},
        {"stat at depth 32, native", MAX_DEPTH, true}, {"stat at depth 32", MAX_DEPTH, false},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        bench_register(cases[index].name, time_case, &cases[index]);
    }
}
