// The functions of wasi:http 0.2, and ways to print what they give.
#pragma once

#include "component.h"

#define HTTP(name) IMPORT_02("http/types", name)

typedef struct OptionalText {
    bool is_some;
    Text text;
} OptionalText;

typedef struct HandleResult {
    bool is_error;
    Handle handle;
} HandleResult;

typedef struct ErrorCode {
    uint8_t index;
    _Alignas(8) bool has_payload;
    union {
        Text text;
        struct __attribute__((packed)) {
            uint32_t padding;
            uint64_t number;
        };
    };
    uint64_t rest;
} ErrorCode;

// A result with an error-code, or an option of one.
typedef struct Outcome {
    bool is_error;
    union {
        Handle handle;
        struct {
            bool is_some;
            Handle fields;
        } trailers;
        ErrorCode error;
    };
} Outcome;

// What the `get` of a future gives.
typedef struct Awaited {
    bool is_ready;
    _Alignas(8) bool is_taken;
    Outcome outcome;
} Awaited;

typedef struct Change {
    bool is_error;
    uint8_t error;
} Change;

typedef struct Entries {
    const Text (*items)[2];
    size_t count;
} Entries;

enum {
    INVALID_SYNTAX,
    FORBIDDEN,
    IMMUTABLE,
    OTHER_SCHEME = 2,
    OTHER_METHOD = 9,
    REQUEST_BODY_SIZE = 17,
    RESPONSE_BODY_SIZE = 28,
    INTERNAL_ERROR = 38,
};

IMPORT_02("io/poll", "[method]pollable.block") void block(Handle pollable);
IMPORT_02("io/poll", "[resource-drop]pollable") void drop_pollable(Handle pollable);
IMPORT_02("io/streams", "[method]input-stream.blocking-read")
void read_some(Handle input, uint64_t most, StreamResult *result);
IMPORT_02("io/streams", "[resource-drop]input-stream") void drop_input(Handle input);
IMPORT_02("io/streams", "[resource-drop]output-stream") void drop_output(Handle output);
HTTP("http-error-code") void code_of_error(Handle error, Outcome *result);
HTTP("[constructor]fields") Handle new_fields(void);
HTTP("[method]fields.append")
void append(Handle fields, const char *name, size_t, const char *value, size_t, Change *result);
HTTP("[method]fields.entries") void get_entries(Handle fields, Entries *result);
HTTP("[method]fields.clone") Handle clone(Handle fields);
HTTP("[method]incoming-body.stream") void open_input(Handle body, HandleResult *result);
HTTP("[static]incoming-body.finish") Handle finish_incoming(Handle body);
HTTP("[method]future-trailers.subscribe") Handle subscribe_trailers(Handle future);
HTTP("[method]future-trailers.get") void get_trailers(Handle future, Awaited *result);
HTTP("[method]outgoing-body.write") void open_output(Handle body, HandleResult *result);
HTTP("[static]outgoing-body.finish")
void finish_outgoing(Handle body, bool has_trailers, Handle trailers, Outcome *result);
HTTP("[resource-drop]outgoing-body") void drop_outgoing(Handle body);

static char filler[4096];

static inline Handle take(void (*function)(Handle, HandleResult *), Handle parent) {
    HandleResult result;
    function(parent, &result);
    CHECK(!result.is_error);
    Handle child = result.handle;
    function(parent, &result);
    CHECK(result.is_error);
    return child;
}

static inline Change add_field(Handle fields, Text name, Text value) {
    Change change;
    append(fields, name.data, name.size, value.data, value.size, &change);
    return change;
}

static inline void print_text(Text text) {
    print_to(get_stdout(), text);
}

static inline void print_number(const char *label, uint64_t number) {
    char digits[20];
    char *start = digits + sizeof digits;
    do {
        *--start = (char)('0' + (number % 10));
        number /= 10;
    } while (number > 0);
    print(label);
    print_text((Text){start, (size_t)(digits + sizeof digits - start)});
}

static inline void print_error(const char *label, const ErrorCode *error) {
    print(label);
    print_number(" error ", error->index);
    if (error->has_payload && error->index == INTERNAL_ERROR) {
        print(" ");
        print_text(error->text);
    } else if (error->has_payload &&
               (error->index == REQUEST_BODY_SIZE || error->index == RESPONSE_BODY_SIZE)) {
        print_number(" ", error->number);
    }
    print("\n");
}

// A stream that is only closed has no error.
static inline void print_stream_error(const char *label, const StreamResult *result) {
    if (!result->is_closed) {
        Outcome code;
        code_of_error(result->error, &code);
        CHECK(code.is_error);
        print_error(label, &code.error);
    }
}

static inline void print_fields(const char *label, Handle fields) {
    Entries entries;
    get_entries(fields, &entries);
    for (size_t index = 0; index < entries.count; index++) {
        print(label);
        print_text(entries.items[index][0]);
        print("=");
        print_text(entries.items[index][1]);
        print("\n");
    }
}

static inline Outcome await(Handle future, Handle (*subscribe)(Handle),
                            void (*get)(Handle, Awaited *)) {
    Handle pollable = subscribe(future);
    block(pollable);
    drop_pollable(pollable);
    Awaited first;
    Awaited second;
    get(future, &first);
    get(future, &second);
    CHECK(first.is_ready && !first.is_taken && second.is_ready && second.is_taken);
    return first.outcome;
}

static inline bool write_text(Handle output, Text text) {
    StreamResult result;
    write_and_flush(output, text.data, text.size, &result);
    if (result.is_error) {
        print_stream_error("write", &result);
    }
    return !result.is_error;
}

// Empty at the end. It lasts until the next is read.
static inline Text read_text(Handle input) {
    uintptr_t mark = heap_end;
    StreamResult result;
    read_some(input, sizeof filler, &result);
    heap_end = mark;
    if (result.is_error) {
        print_stream_error("read", &result);
    }
    return result.is_error ? (Text){0} : result.bytes;
}

static inline void finish(Handle body, bool has_trailers, Handle trailers) {
    Outcome outcome;
    finish_outgoing(body, has_trailers, trailers, &outcome);
    if (outcome.is_error) {
        print_error("finish", &outcome.error);
    }
}
