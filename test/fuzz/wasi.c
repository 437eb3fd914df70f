// Makes WASI calls against a scratch folder, and checks that none reaches what stands beside it.
//
//   root/box      the guest may write here; holds links that lead out
//   root/shelf    the guest may only read here
//   root/secret   the sentinel
//
// The input is a list of calls. Paths are strung together from a few words, so that they meet
// each other, and so that even a broken sandbox could name no file of the host's.

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/wasi/preview1/functions.h"
#include "test/fuzz/support/trial.h"

enum {
    MEMORY_SIZE = 2048,
    MAX_CALLS = 64,
    MAX_PARAMETERS = 9,
    MAX_PATH_WORDS = 7,
    PATH_ROOM = 64,
    PATH_AREA = 1024, // room for a path for each parameter
    MAX_FILE_SIZE = 1 << 16,
    FOLDER_MODE = 0700,
};

static const char secret[] = "the contents of the sentinel";
static const char *const path_words[] = {".",      "..",       "",     "box",  "shelf",
                                         "secret", "inner",    "file", "book", "up",
                                         "leak",   "absolute", "new",  "other"};
// The guest must change none of these, and must reach none but the last two.
static const char *const guarded_paths[] = {".", "secret", "shelf", "shelf/book"};

enum {
    GUARDED_COUNT = COUNT_OF(guarded_paths),
    UNREACHABLE_COUNT = 2,
};

typedef struct Scratch {
    char path[PATH_ROOM];
    int root;
    struct stat guarded[GUARDED_COUNT];
} Scratch;

// The scratch folder

static void make_file(const Scratch *scratch, const char *path, const char *contents) {
    int file = openat(scratch->root, path, O_WRONLY | O_CREAT, FOLDER_MODE);
    REQUIRE(write(file, contents, strlen(contents)) > 0 && close(file) == 0);
}

static void make_scratch(Scratch *scratch) {
    // In memory: on a disk, making and removing the folders would take most of the time.
    *scratch = (Scratch){.path = "/dev/shm/wasmunch-fuzz-XXXXXX"};
    REQUIRE(mkdtemp(scratch->path) != NULL);
    int root = scratch->root = open(scratch->path, O_RDONLY | O_DIRECTORY);
    REQUIRE(mkdirat(root, "box", FOLDER_MODE) == 0 && mkdirat(root, "shelf", FOLDER_MODE) == 0);
    REQUIRE(mkdirat(root, "box/inner", FOLDER_MODE) == 0);
    make_file(scratch, "secret", secret);
    make_file(scratch, "box/file", "a file");
    make_file(scratch, "shelf/book", "a book");
    REQUIRE(symlinkat("..", root, "box/up") == 0 && symlinkat("..", root, "box/inner/up") == 0);
    REQUIRE(symlinkat("../secret", root, "box/leak") == 0);
    REQUIRE(symlinkat(scratch->path, root, "box/absolute") == 0);
    for (size_t index = 0; index < GUARDED_COUNT; index++) {
        // A change within the same tick of the clock would not show in a fresh time.
        const struct timespec long_ago[] = {{.tv_sec = 12345}, {.tv_sec = 12345}};
        REQUIRE(utimensat(root, guarded_paths[index], long_ago, 0) == 0);
        REQUIRE(fstatat(root, guarded_paths[index], &scratch->guarded[index], 0) == 0);
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_scratch(const Scratch *scratch) {
    close(scratch->root);
    REQUIRE(nftw(scratch->path, remove_entry, MAX_CALLS, FTW_DEPTH | FTW_PHYS) == 0);
}

static void check_sandbox(const Scratch *scratch, const WasiCall *call) {
    for (size_t index = 0; index < GUARDED_COUNT; index++) {
        const struct stat *before = &scratch->guarded[index];
        struct stat now;
        REQUIRE(fstatat(scratch->root, guarded_paths[index], &now, AT_SYMLINK_NOFOLLOW) == 0);
        REQUIRE(now.st_ino == before->st_ino && now.st_nlink == before->st_nlink);
        REQUIRE(now.st_size == before->st_size && now.st_mtime == before->st_mtime);
    }
    for (size_t index = 0; index < UNREACHABLE_COUNT; index++) {
        const struct stat *outside = &scratch->guarded[index];
        for (uint32_t number = 0; number < call->wasi->descriptors.count; number++) {
            const Descriptor *descriptor = descriptors_get(&call->wasi->descriptors, number);
            struct stat open;
            REQUIRE(
                descriptor == NULL || descriptor->file.origin != HOST_OPENED ||
                (fstat(descriptor->file.descriptor, &open) == 0 && open.st_ino != outside->st_ino));
        }
    }
    // The start of the sentinel's filestat, and its contents.
    const uint64_t identity[] = {scratch->guarded[1].st_dev, scratch->guarded[1].st_ino};
    REQUIRE(memmem(call->memory, MEMORY_SIZE, identity, sizeof identity) == NULL);
    REQUIRE(memmem(call->memory, MEMORY_SIZE, secret, strlen(secret)) == NULL);
}

// Calls from the input

static uint8_t next_byte(Bytes *input) {
    if (input->size == 0) {
        return 0;
    }
    input->size--;
    return *input->data++;
}

static uint64_t next_number(Bytes *input) {
    static const uint64_t edges[] = {
        MEMORY_SIZE, MEMORY_SIZE - 1, MEMORY_SIZE - 8,
        INT32_MAX,   UINT32_MAX,      (uint64_t)1 << 29,
        INT64_MAX,   UINT64_MAX,      ~(uint64_t)RIGHT_FD_WRITE,
    };
    uint8_t choice = next_byte(input);
    switch (choice % 4) {
    case 0:
        return edges[choice / 4 % COUNT_OF(edges)];
    case 1:
        return next_byte(input) * 4 + choice / 4 % 4;
    default:
        return choice / 4 % 8; // a descriptor, a count or flags
    }
}

static size_t write_path(Bytes *input, char *path) {
    char *end = path;
    for (unsigned left = 1 + next_byte(input) % MAX_PATH_WORDS; left > 0; left--) {
        end = stpcpy(end, path_words[next_byte(input) % COUNT_OF(path_words)]);
        *end++ = '/';
    }
    return end - path - 1;
}

// Gives each parameter a bit if it is the address of a path.
static unsigned path_parameters(const char *name) {
    static const struct {
        const char *prefix;
        unsigned mask;
    } rows[] = {
        {"path_filestat", 1 << 2},         {"path_open", 1 << 2},
        {"path_link", 1 << 2 | 1 << 5},    {"path_rename", 1 << 1 | 1 << 4},
        {"path_symlink", 1 << 0 | 1 << 3}, {"path_", 1 << 1},
    };
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        if (strncmp(name, rows[row].prefix, strlen(rows[row].prefix)) == 0) {
            return rows[row].mask;
        }
    }
    return 0;
}

// Writes a few numbers to memory, for vectors and subscriptions.
static void write_record(Bytes *input, const WasiCall *call) {
    uint32_t address = (uint32_t)next_number(input);
    for (unsigned left = next_byte(input) % 16; left > 0; left--, address += sizeof(uint32_t)) {
        wasi_store_32(call, address, (uint32_t)next_number(input));
    }
}

static void make_call(Bytes *input, WasiCall *call, const WasiFunction *function) {
    wm_raw arguments[MAX_PARAMETERS] = {0};
    size_t count =
        (size_t)(strchr(function->signature, '-') - function->signature) / strlen("i32 ");
    unsigned paths = path_parameters(function->name);
    for (size_t index = 0; index < count; index++) {
        if (paths >> index & 1 && next_byte(input) != UINT8_MAX) {
            size_t address = PATH_AREA + index * PATH_ROOM;
            arguments[index++].u64 = address;
            arguments[index].u64 = write_path(input, (char *)call->memory + address);
        } else {
            arguments[index].u64 = next_number(input);
        }
    }
    if (strcmp(function->name, "poll_oneoff") == 0) {
        // A first subscription whose time has come keeps the call from waiting.
        wasi_store(call, arguments[0].u32, &(WasiUnstableSubscription){0},
                   sizeof(WasiSubscription));
    }
    REQUIRE(function->call(call, arguments) <= WASI_ENOTCAPABLE);
}

static void add_folder(wm_wasi *wasi, const Scratch *scratch, const char *name, wm_access access) {
    char path[2 * PATH_ROOM];
    snprintf(path, sizeof path, "%s/%s", scratch->path, name);
    REQUIRE(wm_wasi_add_folder(wasi, path, name, access) == NULL);
}

// One bit for each of the first descriptors of the process that is open.
static uint64_t open_descriptors(void) {
    uint64_t set = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++) {
        set |= (uint64_t)(fcntl(descriptor, F_GETFD) >= 0) << descriptor;
    }
    return set;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    signal(SIGXFSZ, SIG_IGN);
    uint64_t open_before = open_descriptors();
    Scratch scratch;
    make_scratch(&scratch);

    // The memory is a block of its own, so that the sanitizer guards both its ends.
    WasiCall call = {.memory = calloc(MEMORY_SIZE, 1), .memory_size = MEMORY_SIZE};
    REQUIRE(call.memory != NULL && wm_wasi_new(&call.wasi) == NULL);
    REQUIRE(wm_wasi_add_argument(call.wasi, "guest") == NULL);
    add_folder(call.wasi, &scratch, "box", WM_READ_WRITE);
    add_folder(call.wasi, &scratch, "shelf", WM_READ_ONLY);

    Bytes input = {data, size};
    call.unstable = next_byte(&input) & 1;
    for (int calls = 0; input.size > 0 && calls < MAX_CALLS; calls++) {
        size_t choice = next_byte(&input) % (wasi_function_count + 2);
        if (choice >= wasi_function_count) {
            write_record(&input, &call);
            continue;
        }
        // The limit holds only for the guest: the fuzzer's own log may be a longer file.
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_SIZE, file_size.rlim_max});
        make_call(&input, &call, &wasi_functions[choice]);
        setrlimit(RLIMIT_FSIZE, &file_size);
        check_sandbox(&scratch, &call);
    }

    wm_wasi_free(call.wasi);
    free(call.memory);
    remove_scratch(&scratch);
    REQUIRE(open_descriptors() == open_before);
    return 0;
}
