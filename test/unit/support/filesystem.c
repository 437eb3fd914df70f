#include "test/unit/support/filesystem.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// ---- The component ------------------------------------------------------------------------------

// clang-format off
#define LATER_CODES(X) \
    X("already") X("bad-descriptor") X("busy") X("deadlock") X("quota") X("exist") \
    X("file-too-large") X("illegal-byte-sequence") X("in-progress") X("interrupted") X("invalid") \
    X("io") X("is-directory") X("loop") X("too-many-links") X("message-size") X("name-too-long") \
    X("no-device") X("no-entry") X("no-lock") X("insufficient-memory") X("insufficient-space") \
    X("not-directory") X("not-empty") X("not-recoverable") X("unsupported") X("no-tty") \
    X("no-such-device") X("overflow") X("not-permitted") X("pipe") X("read-only") \
    X("invalid-seek") X("text-file-busy") X("cross-device")
#define KINDS(X) \
    X("block-device") X("character-device") X("directory") X("fifo") X("symbolic-link") \
    X("regular-file") X("socket")
#define LABEL(name) "\"" name "\" "
#define CASE(name) "(case \"" name "\")"
#define ITEM(name) name,

#define TYPE(name, text) \
    "(type $" name "' " text ") (export \"" name "\" (type $" name " (eq $" name "')))"
#define RESOURCE(name) "(export \"" name "\" (type $" name " (sub resource)))"
#define FIELD(name, type) "(field \"" name "\" " type ")"
#define PARAM(name, type) "(param \"" name "\" " type ")"
#define FUNC(async, resource, name, parameters, result) \
    "(export \"[method]" resource "." name "\" (func " async \
    PARAM("self", "(borrow $" resource ")") parameters "(result " result ")))"
#define TRY(type) "(result " type " (error $error-code))"
#define FALLIBLE(async, name, parameters, type) FUNC(async, "descriptor", name, parameters, TRY(type))
#define PATH PARAM("path", "string")
#define LOOKUP PARAM("path-flags", "$path-flags") PATH
#define OFFSET PARAM("offset", "u64")
#define TIMES \
    PARAM("data-access-timestamp", "$new-timestamp") \
    PARAM("data-modification-timestamp", "$new-timestamp")
#define TWO_PATHS \
    PARAM("old-path", "string") PARAM("new-descriptor", "(borrow $descriptor)") \
    PARAM("new-path", "string")

#define SHARED(async, time, seconds) \
    RESOURCE("descriptor") \
    TYPE(time, "(record" FIELD("seconds", seconds) FIELD("nanoseconds", "u32") ")") \
    TYPE("path-flags", "(flags \"symlink-follow\")") \
    TYPE("open-flags", "(flags \"create\" \"directory\" \"exclusive\" \"truncate\")") \
    TYPE("descriptor-flags", "(flags \"read\" \"write\" \"file-integrity-sync\" " \
         "\"data-integrity-sync\" \"requested-write-sync\" \"mutate-directory\")") \
    TYPE("new-timestamp", \
         "(variant" CASE("no-change") CASE("now") "(case \"timestamp\" $" time "))") \
    TYPE("directory-entry", "(record" FIELD("type", "$descriptor-type") FIELD("name", "string") ")") \
    TYPE("metadata-hash-value", "(record" FIELD("lower", "u64") FIELD("upper", "u64") ")") \
    TYPE("descriptor-stat", "(record" FIELD("type", "$descriptor-type") FIELD("link-count", "u64") \
         FIELD("size", "u64") FIELD("data-access-timestamp", "(option $" time ")") \
         FIELD("data-modification-timestamp", "(option $" time ")") \
         FIELD("status-change-timestamp", "(option $" time ")") ")") \
    FALLIBLE(async, "open-at", \
             LOOKUP PARAM("open-flags", "$open-flags") PARAM("flags", "$descriptor-flags"), \
             "(own $descriptor)") \
    FALLIBLE(async, "get-flags", "", "$descriptor-flags") \
    FALLIBLE(async, "stat-at", LOOKUP, "$descriptor-stat") \
    FALLIBLE(async, "metadata-hash-at", LOOKUP, "$metadata-hash-value") \
    FALLIBLE(async, "set-size", PARAM("size", "u64"), "") \
    FALLIBLE(async, "set-times", TIMES, "") \
    FALLIBLE(async, "set-times-at", LOOKUP TIMES, "") \
    FALLIBLE(async, "readlink-at", PATH, "string") \
    FALLIBLE(async, "create-directory-at", PATH, "") \
    FALLIBLE(async, "remove-directory-at", PATH, "") \
    FALLIBLE(async, "unlink-file-at", PATH, "") \
    FALLIBLE(async, "symlink-at", PARAM("old-path", "string") PARAM("new-path", "string"), "") \
    FALLIBLE(async, "rename-at", TWO_PATHS, "") \
    FALLIBLE(async, "link-at", PARAM("old-path-flags", "$path-flags") TWO_PATHS, "")

#define EXPORTS(version) \
    "(alias export $types \"descriptor\" (type $descriptor))" \
    "(import \"wasi:filesystem/preopens@" version "\" (instance $preopens" \
    "  (export \"descriptor\" (type $own (eq $descriptor)))" \
    "  (export \"get-directories\" (func (result (list (tuple (own $own) string)))))))" \
    "(export \"types\" (instance $types)) (export \"preopens\" (instance $preopens))"

#define OUTCOME "(future " TRY("") ")"

static const char component_02[] =
    "(component (import \"wasi:io/streams@0.2.0\" (instance $streams"
    RESOURCE("error") RESOURCE("input-stream") RESOURCE("output-stream")
    TYPE("stream-error", "(variant (case \"last-operation-failed\" (own $error))" CASE("closed") ")")
    FUNC("", "input-stream", "blocking-read", PARAM("len", "u64"),
         "(result (list u8) (error $stream-error))")
    FUNC("", "output-stream", "blocking-write-and-flush", PARAM("contents", "(list u8)"),
         "(result (error $stream-error))")
    "))"
    "(alias export $streams \"error\" (type $any-error))"
    "(alias export $streams \"input-stream\" (type $any-input))"
    "(alias export $streams \"output-stream\" (type $any-output))"
    "(import \"wasi:filesystem/types@0.2.0\" (instance $types"
    "(export \"error\" (type $error (eq $any-error)))"
    "(export \"input-stream\" (type $input (eq $any-input)))"
    "(export \"output-stream\" (type $output (eq $any-output)))"
    TYPE("error-code", "(enum " LABEL("access") LABEL("would-block") LATER_CODES(LABEL) ")")
    TYPE("descriptor-type", "(enum " LABEL("unknown") KINDS(LABEL) ")")
    SHARED("", "datetime", "u64")
    RESOURCE("directory-entry-stream")
    FALLIBLE("", "read-via-stream", OFFSET, "(own $input)")
    FALLIBLE("", "write-via-stream", OFFSET, "(own $output)")
    FALLIBLE("", "append-via-stream", "", "(own $output)")
    FALLIBLE("", "read", PARAM("length", "u64") OFFSET, "(tuple (list u8) bool)")
    FALLIBLE("", "write", PARAM("buffer", "(list u8)") OFFSET, "u64")
    FALLIBLE("", "read-directory", "", "(own $directory-entry-stream)")
    FUNC("", "directory-entry-stream", "read-directory-entry", "", TRY("(option $directory-entry)"))
    "(export \"filesystem-error-code\""
    "  (func" PARAM("err", "(borrow $error)") "(result (option $error-code))))))"
    "(export \"streams\" (instance $streams))" EXPORTS("0.2.0") ")";

static const char component_03[] =
    "(component (import \"wasi:filesystem/types@0.3.0\" (instance $types"
    TYPE("error-code",
         "(variant" CASE("access") LATER_CODES(CASE) "(case \"other\" (option string)))")
    TYPE("descriptor-type", "(variant" KINDS(CASE) "(case \"other\" (option string)))")
    SHARED("async ", "instant", "s64")
    FUNC("", "descriptor", "read-via-stream", OFFSET, "(tuple (stream u8) " OUTCOME ")")
    FUNC("", "descriptor", "write-via-stream", PARAM("data", "(stream u8)") OFFSET, OUTCOME)
    FUNC("", "descriptor", "append-via-stream", PARAM("data", "(stream u8)"), OUTCOME)
    FUNC("", "descriptor", "read-directory", "", "(tuple (stream $directory-entry) " OUTCOME ")")
    "))" EXPORTS("0.3.0") ")";

static const char *const codes_02[] = {"access", "would-block", LATER_CODES(ITEM)};
static const char *const codes_03[] = {"access", LATER_CODES(ITEM) "other"};
// clang-format on

// ---- The scratch folder -------------------------------------------------------------------------

static size_t entry_count(const char *path) {
    DIR *folder = opendir(path);
    assert_non_null(folder);
    size_t count = 0;
    while (folder != NULL && readdir(folder) != NULL) {
        count++;
    }
    assert_true(folder != NULL && closedir(folder) == 0);
    return count - 2;
}

size_t open_descriptor_count(void) {
    return entry_count("/proc/self/fd");
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *file_text(const char *path) {
    static char text[64];
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return "(missing)";
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_int_equal(fclose(file), 0);
    return text;
}

static int set_up(void **state, bool is_03) {
    Files *files = calloc(1, sizeof *files);
    *state = files;
    *files = (Files){.is_03 = is_03, .scratch = "/tmp/wasmunch-files-XXXXXX"};
    assert_non_null(mkdtemp(files->scratch));
    assert_int_equal(chdir(files->scratch), 0);
    assert_int_equal(mkdir("box", 0700) | mkdir("box/inner", 0700) | mkdir("shelf", 0700), 0);
    write_file("secret", "secret");
    write_file("box/file", "in the box");
    write_file("shelf/file", "on the shelf");
    files->descriptors_before = open_descriptor_count();

    const char *text = is_03 ? component_03 : component_02;
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    EXPECT_OK(wm_engine_new(NULL, &files->engine));
    EXPECT_OK(wm_store_new(files->engine, &files->store));
    EXPECT_OK(wm_wasi_new(&files->wasi));
    EXPECT_OK(wm_wasi_add_folder(files->wasi, "box", "box", WM_READ_WRITE));
    EXPECT_OK(wm_wasi_add_folder(files->wasi, "shelf", "shelf", WM_READ_ONLY));
    wm_store_set_wasi(files->store, files->wasi);
    EXPECT_OK(wm_component_read(files->engine, text, strlen(text), &component));
    EXPECT_OK(wm_component_linker_new(files->engine, &linker));
    EXPECT_OK(wm_component_linker_define_wasi(linker));
    EXPECT_OK(wm_component_linker_instantiate(linker, files->store, component, &files->instance));
    wm_component_linker_free(linker);
    wm_component_free(component);
    files_get_folders(files);
    return 0;
}

int files_set_up_02(void **state) {
    return set_up(state, false);
}

int files_set_up_03(void **state) {
    return set_up(state, true);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int files_tear_down(void **state) {
    Files *files = *state;
    wm_val_free(&files->result);
    wm_store_free(files->store);
    wm_engine_free(files->engine);
    assert_int_equal(open_descriptor_count(), files->descriptors_before);
    assert_int_equal(entry_count("."), 3);
    assert_int_equal(entry_count("shelf"), 1);
    assert_string_equal(file_text("secret"), "secret");
    assert_string_equal(file_text("shelf/file"), "on the shelf");
    assert_int_equal(chdir("/") | nftw(files->scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    free(files);
    return 0;
}

// ---- Calls --------------------------------------------------------------------------------------

static const wm_val *call(Files *files, wm_component_func *func, wm_val arguments) {
    wm_val result;
    assert_non_null(func);
    EXPECT_OK(wm_component_func_call(func, arguments.list.items, arguments.list.count, &result));
    wm_val_free(&files->result);
    files->result = result;
    return &files->result;
}

static const wm_val *call_in(Files *files, const char *interface, const char *name,
                             wm_val arguments) {
    return call(files, wm_component_instance_func(files->instance, interface, name), arguments);
}

void files_get_folders(Files *files) {
    const wm_val *list = call_in(files, "preopens", "get-directories", wm_val_record(NULL, 0));
    assert_in_range(list->list.count, 0, MOST_FOLDERS);
    for (size_t index = 0; index < list->list.count; index++) {
        files->folders[index] = list->list.items[index].list.items[0];
    }
}

wm_component_func *files_method(const Files *files, const char *name) {
    char whole[64];
    (void)snprintf(whole, sizeof whole, "[method]descriptor.%s", name);
    return wm_component_instance_func(files->instance, "types", whole);
}

const char *files_outcome(const Files *files, const wm_val *result) {
    assert_int_equal(result->kind, WM_VAL_CASE);
    const char *const *codes = files->is_03 ? codes_03 : codes_02;
    return result->index == WM_CASE_OK ? "ok" : codes[result->payload->index];
}

const char *files_call(Files *files, wm_component_func *func, wm_val arguments) {
    return files_outcome(files, call(files, func, arguments));
}

const char *files_open(Files *files, wm_val base, const char *path, uint32_t open_flags,
                       uint32_t flags) {
    return METHOD("open-at", base, wm_val_flags(FOLLOW), wm_val_string(path),
                  wm_val_flags(open_flags), wm_val_flags(flags));
}

wm_val files_opened(Files *files, wm_val base, const char *path, uint32_t open_flags,
                    uint32_t flags) {
    assert_string_equal(files_open(files, base, path, open_flags, flags), "ok");
    return *files->result.payload;
}

// ---- Streams of WASI 0.3 ------------------------------------------------------------------------

typedef struct Transfer {
    const Files *files;
    wm_reader *items;
    wm_writer *bytes;
    ItemsVisitor *visit;
    void *data;
    const char *outcome;
} Transfer;

static void hear_items(void *data, const wm_val *items) {
    Transfer *transfer = data;
    if (items != NULL) {
        transfer->visit(transfer->data, items);
        wm_reader_read(transfer->items, SIZE_MAX);
    }
}

static void hear_of_write(void *data, bool is_open) {
    (void)is_open;
    Transfer *transfer = data;
    wm_writer_drop(transfer->bytes);
    transfer->bytes = NULL;
}

static void hear_outcome(void *data, const wm_val *result) {
    Transfer *transfer = data;
    if (result != NULL) {
        transfer->outcome = files_outcome(transfer->files, result);
    }
}

static const char *await_outcome(Transfer *transfer, wm_reader *future) {
    wm_reader_listen(future, hear_outcome, transfer);
    wm_reader_read(future, 1);
    while (transfer->outcome == NULL) {
        EXPECT_OK(wm_components_wait(transfer->files->store));
        EXPECT_OK(wm_components_run(transfer->files->store));
    }
    wm_reader_drop(future);
    wm_reader_drop(transfer->items);
    wm_writer_drop(transfer->bytes);
    return transfer->outcome;
}

static const char *drain(Files *files, const char *method, wm_val arguments, Transfer transfer) {
    const wm_val *pair = call(files, files_method(files, method), arguments)->list.items;
    transfer.files = files;
    transfer.items = pair[0].reader;
    wm_reader_listen(transfer.items, hear_items, &transfer);
    wm_reader_read(transfer.items, SIZE_MAX);
    return await_outcome(&transfer, pair[1].reader);
}

// ---- Streams of both versions -------------------------------------------------------------------

// Takes the result of the last use of a stream of WASI 0.2, and drops the stream.
static const char *end_stream(Files *files, wm_val stream, const char *if_closed) {
    const char *outcome = files->result.index == WM_CASE_OK ? "ok" : if_closed;
    if (files->result.index == WM_CASE_ERR && files->result.payload->payload != NULL) {
        wm_val error = *files->result.payload->payload;
        const wm_val *code = call_in(files, "types", "filesystem-error-code", WM_RECORD(error));
        outcome = code->payload != NULL ? codes_02[code->payload->index] : "none";
        EXPECT_OK(wm_resource_drop(files->store, &error));
    }
    EXPECT_OK(wm_resource_drop(files->store, &stream));
    return outcome;
}

static void append_bytes(void *text, const wm_val *bytes) {
    assert_in_range(strlen(text) + bytes->numbers.count, 0, 63);
    if (bytes->numbers.count > 0) {
        memcpy((char *)text + strlen(text), bytes->numbers.data, bytes->numbers.count);
    }
}

const char *files_read(Files *files, wm_val file, uint64_t offset, char text[64]) {
    memset(text, 0, 64);
    if (files->is_03) {
        return drain(files, "read-via-stream", WM_RECORD(file, wm_val_u64(offset)),
                     (Transfer){.visit = append_bytes, .data = text});
    }
    const char *outcome = METHOD("read-via-stream", file, wm_val_u64(offset));
    if (files->result.index != WM_CASE_OK) {
        return outcome;
    }
    wm_val stream = *files->result.payload;
    while (call_in(files, "streams", "[method]input-stream.blocking-read",
                   WM_RECORD(stream, wm_val_u64(UINT64_MAX)))
               ->index == WM_CASE_OK) {
        append_bytes(text, files->result.payload);
    }
    return end_stream(files, stream, "ok");
}

const char *files_list(Files *files, wm_val folder, ItemsVisitor *visit, void *data) {
    if (files->is_03) {
        return drain(files, "read-directory", WM_RECORD(folder),
                     (Transfer){.visit = visit, .data = data});
    }
    const char *outcome = METHOD("read-directory", folder);
    if (files->result.index != WM_CASE_OK) {
        return outcome;
    }
    wm_val listing = *files->result.payload;
    for (;;) {
        const wm_val *next =
            call_in(files, "types", "[method]directory-entry-stream.read-directory-entry",
                    WM_RECORD(listing));
        if (next->index != WM_CASE_OK || next->payload->index == WM_CASE_NONE) {
            EXPECT_OK(wm_resource_drop(files->store, &listing));
            return files_outcome(files, next);
        }
        visit(data, WM_VALS(wm_val_list(next->payload->payload, 1)));
    }
}

const char *files_write(Files *files, wm_val file, uint64_t offset, const char *text) {
    bool appends = offset == UINT64_MAX;
    wm_component_func *func =
        files_method(files, appends ? "append-via-stream" : "write-via-stream");
    wm_val bytes = wm_val_bytes(text, strlen(text));
    if (files->is_03) {
        Transfer transfer = {.files = files};
        wm_reader *reader = NULL;
        EXPECT_OK(wm_stream_new(files->store, &reader, &transfer.bytes));
        wm_writer_listen(transfer.bytes, hear_of_write, &transfer);
        wm_writer_write(transfer.bytes, bytes);
        wm_val arguments[] = {file, wm_val_reader(reader), wm_val_u64(offset)};
        return await_outcome(&transfer,
                             call(files, func, wm_val_record(arguments, 3 - appends))->reader);
    }
    const char *outcome =
        files_call(files, func, wm_val_record(WM_VALS(file, wm_val_u64(offset)), 2 - appends));
    if (files->result.index != WM_CASE_OK) {
        return outcome;
    }
    wm_val stream = *files->result.payload;
    call_in(files, "streams", "[method]output-stream.blocking-write-and-flush",
            WM_RECORD(stream, bytes));
    return end_stream(files, stream, "closed");
}
