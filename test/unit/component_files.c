// wasi:filesystem of WASI 0.2 and 0.3: its sandbox, its limits, and files of unusual kinds.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "test/unit/support/filesystem.h"

#define IS(outcome, expected) assert_string_equal(outcome, expected)
#define TEXT wm_val_string

static const wm_val now = {.kind = WM_VAL_CASE, .index = 1};

static void drop(const Files *files, wm_val resource) {
    EXPECT_OK(wm_resource_drop(files->store, &resource));
}

// ---- The sandbox --------------------------------------------------------------------------------

static void expect_no_lookup(Files *files, wm_val base, const char *path) {
    wm_val follow = wm_val_flags(FOLLOW);
    IS(files_open(files, base, path, 0, READ), "not-permitted");
    IS(files_open(files, base, path, CREATE | TRUNCATE, WRITE), "not-permitted");
    IS(METHOD("stat-at", base, follow, TEXT(path)), "not-permitted");
    IS(METHOD("metadata-hash-at", base, follow, TEXT(path)), "not-permitted");
    IS(METHOD("set-times-at", base, follow, TEXT(path), now, now), "not-permitted");
    IS(METHOD("link-at", base, follow, TEXT(path), base, TEXT("new")), "not-permitted");
}

static void expect_no_way(Files *files, wm_val base, const char *path) {
    wm_val box = files->folders[BOX];
    expect_no_lookup(files, base, path);
    IS(METHOD("readlink-at", base, TEXT(path)), "not-permitted");
    IS(METHOD("create-directory-at", base, TEXT(path)), "not-permitted");
    IS(METHOD("remove-directory-at", base, TEXT(path)), "not-permitted");
    IS(METHOD("unlink-file-at", base, TEXT(path)), "not-permitted");
    IS(METHOD("symlink-at", base, TEXT("file"), TEXT(path)), "not-permitted");
    IS(METHOD("rename-at", base, TEXT(path), box, TEXT("new")), "not-permitted");
    IS(METHOD("rename-at", box, TEXT("file"), base, TEXT(path)), "not-permitted");
    IS(METHOD("link-at", box, wm_val_flags(0), TEXT("file"), base, TEXT(path)), "not-permitted");
}

static void no_path_leads_out(void **state) {
    Files *files = *state;
    wm_val box = files->folders[BOX];
    char absolute[128];
    (void)snprintf(absolute, sizeof absolute, "%s/secret", files->scratch);
    const char *paths[] = {"..",          "../secret", "../new", "inner/../../secret",
                           "../box/file", absolute};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        expect_no_way(files, box, paths[index]);
    }
    expect_no_way(files, files_opened(files, box, "inner", DIRECTORY, READ), "../file");
    IS(files_open(files, box, "inner/../file", 0, READ), "ok");
    IS(METHOD("unlink-file-at", box, wm_val_text("file\0x", 6)), "invalid");
    IS(file_text("box/file"), "in the box");
}

static void no_link_leads_out(void **state) {
    Files *files = *state;
    wm_val box = files->folders[BOX];
    assert_int_equal(symlink(files->scratch, "box/absolute"), 0);
    IS(METHOD("symlink-at", box, TEXT(files->scratch), TEXT("new")), "not-permitted");
    IS(METHOD("symlink-at", box, TEXT(".."), TEXT("up")), "ok");
    IS(METHOD("symlink-at", box, TEXT("../secret"), TEXT("leak")), "ok");
    IS(METHOD("symlink-at", box, TEXT("../new"), TEXT("dangling")), "ok");
    IS(METHOD("symlink-at", box, TEXT("loop"), TEXT("loop")), "ok");
    IS(METHOD("symlink-at", box, TEXT("../file"), TEXT("inner/back")), "ok");
    expect_no_way(files, box, "up/secret");
    expect_no_way(files, box, "absolute/secret");
    expect_no_lookup(files, box, "leak");
    expect_no_lookup(files, box, "dangling");
    IS(METHOD("remove-directory-at", box, TEXT("up/")), "not-permitted");
    IS(METHOD("remove-directory-at", box, TEXT("up")), "not-directory");
    IS(METHOD("readlink-at", box, TEXT("absolute")), "not-permitted");
    IS(METHOD("readlink-at", box, TEXT("leak")), "ok");
    assert_memory_equal(files->result.payload->string.data, "../secret", 9);
    IS(METHOD("stat-at", box, wm_val_flags(0), TEXT("leak")), "ok");
    IS(files_open(files, box, "loop", 0, READ), "loop");
    IS(files_open(files, box, "inner/back", 0, READ), "ok");
}

static void expect_read_only(Files *files, wm_val folder) {
    wm_val box = files->folders[BOX];
    wm_val plain = wm_val_flags(0);
    IS(files_open(files, folder, "file", 0, WRITE), "read-only");
    IS(files_open(files, folder, "file", TRUNCATE, READ), "read-only");
    IS(files_open(files, folder, "new", CREATE, READ), "read-only");
    IS(files_open(files, folder, ".", DIRECTORY, READ | MUTATE), "read-only");
    IS(METHOD("create-directory-at", folder, TEXT("new")), "read-only");
    IS(METHOD("remove-directory-at", folder, TEXT("file")), "read-only");
    IS(METHOD("unlink-file-at", folder, TEXT("file")), "read-only");
    IS(METHOD("symlink-at", folder, TEXT("file"), TEXT("new")), "read-only");
    IS(METHOD("set-times", folder, now, now), "read-only");
    IS(METHOD("set-times-at", folder, plain, TEXT("file"), now, now), "read-only");
    IS(METHOD("rename-at", folder, TEXT("file"), box, TEXT("new")), "read-only");
    IS(METHOD("rename-at", box, TEXT("file"), folder, TEXT("new")), "read-only");
    IS(METHOD("link-at", folder, plain, TEXT("file"), box, TEXT("new")), "read-only");
    IS(METHOD("link-at", box, plain, TEXT("file"), folder, TEXT("new")), "read-only");
    IS(METHOD("get-flags", folder), "ok");
    assert_int_equal(files->result.payload->u32, READ);

    char text[64];
    wm_val file = files_opened(files, folder, "file", 0, READ);
    IS(METHOD("set-size", file, wm_val_u64(0)), "read-only");
    IS(METHOD("set-times", file, now, now), "read-only");
    IS(files_write(files, file, 0, "x"), "bad-descriptor");
    IS(files_write(files, file, UINT64_MAX, "x"), "bad-descriptor");
    IS(files_read(files, file, 3, text), "ok");
    IS(text, "the shelf");
}

static void a_read_only_folder_stays_as_it_is(void **state) {
    Files *files = *state;
    expect_read_only(files, files->folders[SHELF]);
    expect_read_only(files, files_opened(files, files->folders[SHELF], ".", DIRECTORY, READ));
}

typedef struct Census {
    size_t count;
    size_t largest_batch;
    long sum; // of the names that are numbers
} Census;

static void count_entries(void *data, const wm_val *entries) {
    Census *census = data;
    census->count += entries->list.count;
    census->largest_batch = MAX(census->largest_batch, entries->list.count);
    for (size_t index = 0; index < entries->list.count; index++) {
        wm_name name = entries->list.items[index].list.items[1].string;
        char copy[256] = "";
        memcpy(copy, name.data, name.size);
        census->sum += strtol(copy, NULL, 10);
    }
}

static void aliases_lead_into_the_sandbox_of_their_folder(void **state) {
    Files *files = *state;
    EXPECT_OK(wm_wasi_add_alias(files->wasi, "box", "/home/box"));
    EXPECT_OK(wm_wasi_add_alias(files->wasi, "shelf", "/home/shelf"));
    files_get_folders(files);
    wm_val root = files->folders[SHELF + 1];
    IS(files_write(files, files_opened(files, root, "./home/box/new", CREATE, WRITE), 0, "x"),
       "ok");
    IS(file_text("box/new"), "x");
    IS(files_open(files, root, "home/shelf/file", 0, WRITE), "read-only");
    IS(files_open(files, root, "home/secret", 0, READ), "no-entry");
    IS(files_open(files, root, "home/box/../secret", 0, READ), "not-permitted");
    Census census = {0};
    IS(files_list(files, root, count_entries, &census), "ok");
    assert_int_equal(census.count, 0);
}

static void a_folder_that_the_host_takes_back_is_gone(void **state) {
    Files *files = *state;
    wm_wasi *empty = NULL;
    EXPECT_OK(wm_wasi_new(&empty));
    wm_store_set_wasi(files->store, empty);
    IS(files_open(files, files->folders[BOX], "file", 0, READ), "bad-descriptor");
}

// ---- Files --------------------------------------------------------------------------------------

// wasi-libc adds `mutate-directory` to every open for writing.
static void streams_keep_their_own_places(void **state) {
    Files *files = *state;
    char text[64];
    wm_val file = files_opened(files, files->folders[BOX], "file", 0, READ | WRITE | MUTATE);
    IS(METHOD("get-flags", file), "ok");
    assert_int_equal(files->result.payload->u32, READ | WRITE);
    IS(files_write(files, file, UINT64_MAX, "es"), "ok");
    IS(files_write(files, file, 0, "on"), "ok");
    IS(files_read(files, file, 0, text), "ok");
    IS(text, "on the boxes");
    IS(files_read(files, file, UINT64_MAX, text), "invalid");
    IS(files_write(files, file, UINT64_MAX - 1, "x"), "invalid");
    IS(files_read(files, files->folders[BOX], 0, text), "is-directory");
}

static void any_length_may_be_read(void **state) {
    enum {
        SIZE = 1 << 20
    };
    Files *files = *state;
    wm_val file = files_opened(files, files->folders[BOX], "file", 0, READ | WRITE);
    IS(METHOD("write", file, wm_val_bytes("!", 1), wm_val_u64(SIZE - 1)), "ok");
    const struct {
        uint64_t offset;
        size_t count;
    } reads[] = {{0, SIZE}, {SIZE - 1, 1}, {SIZE, 0}};
    for (size_t index = 0; index < COUNT_OF(reads); index++) {
        IS(METHOD("read", file, wm_val_u64(UINT64_MAX), wm_val_u64(reads[index].offset)), "ok");
        const wm_val *pair = files->result.payload->list.items;
        assert_int_equal(pair[0].numbers.count, reads[index].count);
        assert_int_equal(pair[1].boolean, reads[index].count == 0);
    }
    wm_store_set_limit(files->store, WM_LIMIT_TOTAL_BYTES, SIZE / 2);
    IS(METHOD("read", file, wm_val_u64(UINT64_MAX), wm_val_u64(0)), "ok");
    assert_in_range(files->result.payload->list.items[0].numbers.count, 1, SIZE / 2);
}

static const char *set_time(Files *files, int64_t seconds, uint32_t nanoseconds) {
    wm_val whole = files->is_03 ? wm_val_s64(seconds) : wm_val_u64(seconds);
    wm_val time = WM_CASE(2, WM_RECORD(whole, wm_val_u32(nanoseconds)));
    return METHOD("set-times-at", files->folders[BOX], wm_val_flags(0), TEXT("file"), now, time);
}

static void times_are_checked(void **state) {
    Files *files = *state;
    IS(set_time(files, 1000, 5), "ok");
    IS(set_time(files, 0, 1000000000), "invalid");
    IS(set_time(files, INT64_MAX, 0), "overflow");
    IS(set_time(files, -1, 0), "overflow");
    IS(METHOD("stat-at", files->folders[BOX], wm_val_flags(0), TEXT("file")), "ok");
    assert_int_equal(files->result.payload->list.items[4].payload->list.items[0].u64, 1000);
}

static void get_hash(Files *files, const char *path, uint64_t hash[2]) {
    IS(METHOD("metadata-hash-at", files->folders[BOX], wm_val_flags(0), TEXT(path)), "ok");
    hash[0] = files->result.payload->list.items[0].u64;
    hash[1] = files->result.payload->list.items[1].u64;
}

static void the_lower_half_of_a_hash_serves_as_an_inode_number(void **state) {
    Files *files = *state;
    uint64_t before[2];
    uint64_t after[2];
    uint64_t other[2];
    get_hash(files, "file", before);
    write_file("box/file", "changed");
    get_hash(files, "file", after);
    get_hash(files, "inner", other);
    assert_true(before[0] == after[0] && before[1] != after[1] && before[0] != other[0]);
}

static ptrdiff_t collect_output(void *text, const void *bytes, size_t size) {
    memcpy((char *)text + strlen(text), bytes, size);
    return (ptrdiff_t)size;
}

static void devices_lead_to_the_streams_of_the_guest(void **state) {
    Files *files = *state;
    char output[64] = "";
    char errors[64] = "";
    wm_wasi_set_output(files->wasi, WM_STDOUT, collect_output, output);
    wm_wasi_set_output(files->wasi, WM_STDERR, collect_output, errors);
    EXPECT_OK(wm_wasi_add_folder(files->wasi, "/dev", "/dev", WM_READ_ONLY));
    files_get_folders(files);
    const char *names[] = {"null", "stdout", "stderr"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        wm_val device = files_opened(files, files->folders[SHELF + 1], names[index],
                                     CREATE | TRUNCATE, WRITE | MUTATE);
        IS(files_write(files, device, 0, names[index]), "ok");
    }
    IS(output, "stdout");
    IS(errors, "stderr");
}

// ---- Listings -----------------------------------------------------------------------------------

static void a_large_folder_comes_in_pieces(void **state) {
    enum {
        COUNT = 600
    };
    Files *files = *state;
    for (int number = 1; number <= COUNT; number++) {
        char path[300];
        (void)snprintf(path, sizeof path, "box/inner/%0*d", number % 7 == 0 ? 255 : 1, number);
        assert_int_equal(link("box/file", path), 0);
    }
    Census census = {0};
    wm_val folder = files_opened(files, files->folders[BOX], "inner", DIRECTORY, READ);
    IS(files_list(files, folder, count_entries, &census), "ok");
    assert_int_equal(census.count, COUNT);
    assert_int_equal(census.sum, COUNT * (COUNT + 1) / 2);
    assert_in_range(census.largest_batch, 1, COUNT / 2);
    wm_val file = files_opened(files, files->folders[BOX], "file", 0, READ);
    IS(files_list(files, file, count_entries, &census), "not-directory");
}

static void a_name_that_is_not_utf8_hides_no_other(void **state) {
    Files *files = *state;
    for (int number = 0; number < 300; number++) {
        char path[32];
        (void)snprintf(path, sizeof path, "box/caf\xe9 %d", number);
        assert_int_equal(link("box/file", path), 0);
    }
    assert_int_equal(symlink("caf\xe9", "box/link"), 0);
    Census census = {0};
    IS(files_list(files, files->folders[BOX], count_entries, &census), "illegal-byte-sequence");
    assert_int_equal(census.count, 3);
    IS(METHOD("readlink-at", files->folders[BOX], TEXT("link")), "illegal-byte-sequence");

    wm_val result;
    EXPECT_OK(wm_wasi_add_folder(files->wasi, "box", "caf\xe9", WM_READ_ONLY));
    wm_component_func *func =
        wm_component_instance_func(files->instance, "preopens", "get-directories");
    EXPECT_ERROR(wm_component_func_call(func, NULL, 0, &result), WM_ERROR_UNSUPPORTED, "not UTF-8");
}

// ---- Named pipes --------------------------------------------------------------------------------

typedef struct Answer {
    bool has_come;
    wm_val descriptor; // all zeros if the call was given up
} Answer;

static void keep_answer(void *data, const wm_val *result) {
    Answer *answer = data;
    answer->has_come = true;
    if (result != NULL) {
        assert_int_equal(result->index, WM_CASE_OK);
        answer->descriptor = *result->payload;
    }
}

static wm_call *start_opening_pipe(const Files *files, Answer *answer) {
    wm_call *call = NULL;
    wm_val arguments[] = {files->folders[BOX], wm_val_flags(0), TEXT("pipe"), wm_val_flags(0),
                          wm_val_flags(WRITE)};
    EXPECT_OK(wm_component_func_start(files_method(files, "open-at"), arguments,
                                      COUNT_OF(arguments), keep_answer, answer, &call));
    EXPECT_OK(wm_components_run(files->store));
    assert_false(answer->has_come);
    return call;
}

static void await_answer(const Files *files, const Answer *answer) {
    while (!answer->has_come) {
        EXPECT_OK(wm_components_wait(files->store));
        EXPECT_OK(wm_components_run(files->store));
    }
}

static void a_pipe_waits_for_its_reader_without_the_thread(void **state) {
    Files *files = *state;
    assert_int_equal(mkfifo("box/pipe", 0600), 0);
    Answer cancelled = {0};
    wm_call_cancel(start_opening_pipe(files, &cancelled));
    await_answer(files, &cancelled);
    assert_null(cancelled.descriptor.resource.data);

    Answer answer = {0};
    start_opening_pipe(files, &answer);
    int reader = open("box/pipe", O_RDONLY | O_NONBLOCK);
    await_answer(files, &answer);
    IS(files_write(files, answer.descriptor, 99, "hello"), "ok");
    char text[8] = "";
    assert_int_equal(read(reader, text, sizeof text), 5);
    close(reader);
    IS(files_write(files, answer.descriptor, 0, "anyone?"), files->is_03 ? "pipe" : "closed");

    static Answer abandoned; // it comes when the store is freed
    abandoned = (Answer){0};
    start_opening_pipe(files, &abandoned);
}

static void *write_to_pipe_later(void *data) {
    pause_microseconds(20000);
    write_file("box/pipe", "late");
    return data;
}

static void a_pipe_without_a_writer_has_not_ended(void **state) {
    Files *files = *state;
    char text[64];
    assert_int_equal(mkfifo("box/pipe", 0600), 0);
    wm_val pipe = files_opened(files, files->folders[BOX], "pipe", 0, READ);
    pthread_t writer = start_thread(write_to_pipe_later, NULL);
    const char *outcome = files_read(files, pipe, 99, text);
    join_thread(writer);
    IS(outcome, "ok");
    IS(text, "late");
}

// ---- Descriptors --------------------------------------------------------------------------------

static void the_limit_counts_what_is_open(void **state) {
    Files *files = *state;
    wm_val box = files->folders[BOX];
    wm_wasi_set_descriptor_limit(files->wasi, 3 + 2 + 1);
    IS(files_open(files, box, "missing", 0, READ), "no-entry");
    wm_val file = files_opened(files, box, "file", 0, READ);
    IS(files_open(files, box, "new", CREATE, WRITE), "insufficient-memory");
    IS(file_text("box/new"), "(missing)");
    files_get_folders(files);
    drop(files, file);
    IS(files_open(files, box, "new", CREATE, WRITE), "ok");
}

static void a_checkpoint_closes_what_was_opened_since(void **state) {
    Files *files = *state;
    size_t count = open_descriptor_count();
    EXPECT_OK(wm_store_checkpoint(files->store));
    wm_wasi_set_descriptor_limit(files->wasi, 3 + 2 + 2);
    for (int round = 0; round < 3; round++) {
        files_get_folders(files);
        wm_val file = files_opened(files, files->folders[BOX], "file", 0, READ);
        wm_val folder = files_opened(files, files->folders[BOX], "inner", 0, READ);
        wm_val stream;
        wm_val listing;
        EXPECT_OK(wm_component_func_call(files_method(files, "read-via-stream"),
                                         WM_VALS(file, wm_val_u64(0)), 2, &stream));
        EXPECT_OK(
            wm_component_func_call(files_method(files, "read-directory"), &folder, 1, &listing));
        wm_val_free(&stream);
        wm_val_free(&listing);
        drop(files, file);
        assert_int_equal(open_descriptor_count(), count + 2);
        EXPECT_OK(wm_store_restore(files->store));
        assert_int_equal(open_descriptor_count(), count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILES_TESTS(no_path_leads_out),
        FILES_TESTS(no_link_leads_out),
        FILES_TESTS(a_read_only_folder_stays_as_it_is),
        FILES_TESTS(aliases_lead_into_the_sandbox_of_their_folder),
        FILES_TESTS(a_folder_that_the_host_takes_back_is_gone),
        FILES_TESTS(streams_keep_their_own_places),
        cmocka_unit_test_setup_teardown(any_length_may_be_read, files_set_up_02, files_tear_down),
        FILES_TESTS(times_are_checked),
        FILES_TESTS(the_lower_half_of_a_hash_serves_as_an_inode_number),
        FILES_TESTS(devices_lead_to_the_streams_of_the_guest),
        FILES_TESTS(a_large_folder_comes_in_pieces),
        FILES_TESTS(a_name_that_is_not_utf8_hides_no_other),
        FILES_TESTS(a_pipe_waits_for_its_reader_without_the_thread),
        FILES_TESTS(a_pipe_without_a_writer_has_not_ended),
        FILES_TESTS(the_limit_counts_what_is_open),
        FILES_TESTS(a_checkpoint_closes_what_was_opened_since),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
