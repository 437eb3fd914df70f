// wasmunch: run WebAssembly components. This header belongs to libwasmunch-component.
//
//     check(wm_component_load(engine, "shapes.wasm", &component));
//     check(wm_component_linker_new(engine, &linker));
//     check(wm_component_linker_define_wasi(linker));
//     check(wm_component_linker_instantiate(linker, store, component, &instance));
//
//     wm_component_func *flip = wm_component_instance_func(instance, "munch:demo/shapes", "flip");
//     wm_val data = wm_val_bytes("abc", 3);
//     wm_val flipped;
//     check(wm_component_func_call(flip, &data, 1, &flipped));
//     wm_val_free(&flipped);
//
// The rules of wasmunch.h for errors, ownership and threads hold here too, with two differences.
//
// A trap leaves a component in an unknown state. So once a call has failed in a guest, no component
// of that store runs again, unless the store returns to a checkpoint.
//
// A host function may call back into its store. But while it has yielded as a coroutine, nothing
// else may use the store, and if it never returns the store can only be freed.
#ifndef WASMUNCH_COMPONENT_H
#define WASMUNCH_COMPONENT_H

#include "wasmunch.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wm_component wm_component;
typedef struct wm_component_type wm_component_type;
typedef struct wm_component_linker wm_component_linker;
typedef struct wm_linked_component wm_linked_component;
typedef struct wm_component_instance wm_component_instance;
typedef struct wm_component_func wm_component_func;
typedef struct wm_call wm_call;
typedef struct wm_reader wm_reader; // the readable end of a stream or a future
typedef struct wm_writer wm_writer;
typedef struct wm_val wm_val;

// ---- Components ---------------------------------------------------------------------------------

// Whether wm_component_read would take these bytes for a component, and not for a module. Of a
// binary or a compiled file, the first 4,096 are enough.
WM_API bool wm_is_component(const void *bytes, size_t size);

// Each of these is like the function of wasmunch.h that has "module" for "component" in its name.
// The engine's limits on compiling hold for all of a component's modules together.
WM_FALLIBLE wm_error *wm_component_new(wm_engine *engine, const void *bytes, size_t size,
                                       wm_component **component);
WM_FALLIBLE wm_error *wm_component_read(wm_engine *engine, const void *bytes, size_t size,
                                        wm_component **component);
WM_FALLIBLE wm_error *wm_component_load(wm_engine *engine, const char *path,
                                        wm_component **component);
WM_FALLIBLE wm_error *wm_component_validate(wm_engine *engine, const void *bytes, size_t size);
WM_FALLIBLE wm_error *wm_component_with_hints(const wm_component *component, uint8_t **bytes,
                                              size_t *size);
WM_FALLIBLE wm_error *wm_component_serialize(const wm_component *component, uint8_t **bytes,
                                             size_t *size);
WM_FALLIBLE wm_error *wm_component_save(const wm_component *component, const char *path);
WM_FALLIBLE wm_error *wm_component_deserialize(wm_engine *engine, const void *bytes, size_t size,
                                               wm_component **component);
WM_API wm_component *wm_component_copy(wm_component *component);
WM_API void wm_component_free(wm_component *component);
WM_API wm_bytes wm_component_binary(const wm_component *component);

// The core modules that it runs: its own, and the adapters between its parts. Borrowed.
WM_API size_t wm_component_module_count(const wm_component *component);
WM_API wm_module *wm_component_module(const wm_component *component, size_t index);

// Where one of those comes from. For a backtrace, look for wm_frame_module among them.
typedef struct wm_module_place {
    size_t number; // among all core modules of the binary, in its order; adapters follow them
    size_t offset; // in the binary; WM_NO_OFFSET for an adapter
    wm_name name;  // from its name section; else empty
} wm_module_place;

WM_API wm_module_place wm_component_module_place(const wm_component *component, size_t index);

// ---- Types --------------------------------------------------------------------------------------

typedef enum wm_component_kind {
    WM_TYPE_BOOL,
    WM_TYPE_S8,
    WM_TYPE_U8,
    WM_TYPE_S16,
    WM_TYPE_U16,
    WM_TYPE_S32,
    WM_TYPE_U32,
    WM_TYPE_S64,
    WM_TYPE_U64,
    WM_TYPE_F32,
    WM_TYPE_F64,
    WM_TYPE_CHAR,
    WM_TYPE_STRING,
    WM_TYPE_ERROR_CONTEXT,
    WM_TYPE_LIST,
    WM_TYPE_FIXED_LIST,
    WM_TYPE_MAP, // a list of tuples of a key and a value
    WM_TYPE_RECORD,
    WM_TYPE_TUPLE,
    WM_TYPE_VARIANT,
    WM_TYPE_ENUM,
    WM_TYPE_OPTION, // has the cases "none" and "some"
    WM_TYPE_RESULT, // has the cases "ok" and "err"
    WM_TYPE_FLAGS,
    WM_TYPE_OWN,
    WM_TYPE_BORROW,
    WM_TYPE_STREAM,
    WM_TYPE_FUTURE,
    WM_TYPE_RESOURCE,
    WM_TYPE_FUNC,
    WM_TYPE_INSTANCE, // an interface
    WM_TYPE_COMPONENT,
    WM_TYPE_MODULE,
} wm_component_kind;

// All that a component imports, or exports, as the members of one WM_TYPE_INSTANCE. A type lasts as
// long as its component. Types share their parts, so a walk over all of one can be very long.
WM_API const wm_component_type *wm_component_imports(const wm_component *component);
WM_API const wm_component_type *wm_component_exports(const wm_component *component);

WM_API wm_component_kind wm_component_type_kind(const wm_component_type *type);
// Members are fields, cases, flags, parameters or exports. A case or a flag may have no type.
WM_API size_t wm_component_type_member_count(const wm_component_type *type);
WM_API wm_name wm_component_type_member_name(const wm_component_type *type, size_t index);
WM_API const wm_component_type *wm_component_type_member(const wm_component_type *type,
                                                         size_t index);
// Whether an import or export is a type, and not something that has one.
WM_API bool wm_component_type_member_is_type(const wm_component_type *type, size_t index);
// The element of a list, map, stream or future, the resource of a handle, or the result of a
// function. Null if there is none.
WM_API const wm_component_type *wm_component_type_element(const wm_component_type *type);
WM_API size_t wm_component_type_length(const wm_component_type *type); // of a fixed list
WM_API bool wm_component_type_is_async(const wm_component_type *type);

// ---- Values -------------------------------------------------------------------------------------

// A kind of resource. The host defines one as a constant, and its address tells it from others.
typedef struct wm_resource_type {
    const char *name;
    // Runs when a guest drops one that it owns, or can no longer run. It may be null.
    void (*destroy)(wm_store *store, void *data);
} wm_resource_type;

// The first fourteen are the same numbers as their types.
typedef enum wm_val_kind {
    WM_VAL_BOOL,
    WM_VAL_S8,
    WM_VAL_U8,
    WM_VAL_S16,
    WM_VAL_U16,
    WM_VAL_S32,
    WM_VAL_U32,
    WM_VAL_S64,
    WM_VAL_U64,
    WM_VAL_F32,
    WM_VAL_F64,
    WM_VAL_CHAR,          // in `u32`
    WM_VAL_STRING,        // UTF-8
    WM_VAL_ERROR_CONTEXT, // its message, in `string`
    WM_VAL_NUMBERS,       // any list of integers or floats, as a C array; `index` is their kind
    WM_VAL_LIST,          // any other list, or a map
    WM_VAL_RECORD,        // or a tuple; its fields are in `list`, in their type's order
    WM_VAL_CASE,          // of a variant, enum, option or result: `index`, and `payload` or null
    WM_VAL_FLAGS,         // in `u32`, with the first flag as the lowest bit
    WM_VAL_RESOURCE,      // owned or borrowed, as its type says
    WM_VAL_READER,        // a stream or a future
    WM_VAL_NONE,          // the result of a function that has none
} wm_val_kind;

// A value points to its parts, and does not own them. Passing one gives away the resources that its
// type says are owned, and its readers. Whoever receives those must pass them on or drop them.
struct wm_val {
    wm_val_kind kind;
    uint32_t index;
    union {
        uint64_t u64;
        int64_t s64;
        uint32_t u32;
        int32_t s32;
        uint16_t u16;
        int16_t s16;
        uint8_t u8;
        int8_t s8;
        bool boolean;
        float f32;
        double f64;
        wm_name string;
        struct {
            const void *data;
            size_t count;
        } numbers;
        struct {
            const wm_val *items;
            size_t count;
        } list;
        const wm_val *payload;
        struct {
            const wm_resource_type *type;
            void *data; // the host's own pointer; for a guest's resource, a number that is checked
        } resource;
        wm_reader *reader;
    };
};

#define WM_VAL_MAKER(name, Type, KIND, member)        \
    static inline wm_val wm_val_##name(Type member) { \
        wm_val value = {KIND, 0, {0}};                \
        value.member = member;                        \
        return value;                                 \
    }
WM_VAL_MAKER(bool, bool, WM_VAL_BOOL, boolean) // wm_val wm_val_bool(bool), and so on
WM_VAL_MAKER(s8, int8_t, WM_VAL_S8, s8)
WM_VAL_MAKER(u8, uint8_t, WM_VAL_U8, u8)
WM_VAL_MAKER(s16, int16_t, WM_VAL_S16, s16)
WM_VAL_MAKER(u16, uint16_t, WM_VAL_U16, u16)
WM_VAL_MAKER(s32, int32_t, WM_VAL_S32, s32)
WM_VAL_MAKER(u32, uint32_t, WM_VAL_U32, u32)
WM_VAL_MAKER(s64, int64_t, WM_VAL_S64, s64)
WM_VAL_MAKER(u64, uint64_t, WM_VAL_U64, u64)
WM_VAL_MAKER(f32, float, WM_VAL_F32, f32)
WM_VAL_MAKER(f64, double, WM_VAL_F64, f64)
WM_VAL_MAKER(char, uint32_t, WM_VAL_CHAR, u32)
WM_VAL_MAKER(flags, uint32_t, WM_VAL_FLAGS, u32)
WM_VAL_MAKER(reader, wm_reader *, WM_VAL_READER, reader)
#undef WM_VAL_MAKER

static inline wm_val wm_val_text(const char *data, size_t size) {
    wm_val value = {WM_VAL_STRING, 0, {0}};
    value.string.data = data;
    value.string.size = size;
    return value;
}

static inline wm_val wm_val_string(const char *string) {
    return wm_val_text(string, strlen(string));
}

static inline wm_val wm_val_numbers(wm_val_kind kind, const void *data, size_t count) {
    wm_val value = {WM_VAL_NUMBERS, (uint32_t)kind, {0}};
    value.numbers.data = data;
    value.numbers.count = count;
    return value;
}

static inline wm_val wm_val_bytes(const void *data, size_t size) {
    return wm_val_numbers(WM_VAL_U8, data, size);
}

static inline wm_val wm_val_list(const wm_val *items, size_t count) {
    wm_val value = {WM_VAL_LIST, 0, {0}};
    value.list.items = items;
    value.list.count = count;
    return value;
}

static inline wm_val wm_val_record(const wm_val *fields, size_t count) {
    wm_val value = wm_val_list(fields, count);
    value.kind = WM_VAL_RECORD;
    return value;
}

static inline wm_val wm_val_case(uint32_t index, const wm_val *payload) {
    wm_val value = {WM_VAL_CASE, index, {0}};
    value.payload = payload;
    return value;
}

static inline wm_val wm_val_resource(const wm_resource_type *type, void *data) {
    wm_val value = {WM_VAL_RESOURCE, 0, {0}};
    value.resource.type = type;
    value.resource.data = data;
    return value;
}

enum {
    WM_CASE_NONE = 0,
    WM_CASE_SOME = 1,
    WM_CASE_OK = 0,
    WM_CASE_ERR = 1,
};

// For C. Their parts are compound literals, so these last until the end of the enclosing block.
#define WM_VALS(...) ((const wm_val[]){__VA_ARGS__})
#define WM_RECORD(...) \
    wm_val_record(WM_VALS(__VA_ARGS__), sizeof(WM_VALS(__VA_ARGS__)) / sizeof(wm_val))
#define WM_CASE(index, payload) wm_val_case(index, WM_VALS(payload))
#define WM_SOME(payload) WM_CASE(WM_CASE_SOME, payload)
#define WM_OK(payload) WM_CASE(WM_CASE_OK, payload)
#define WM_ERR(payload) WM_CASE(WM_CASE_ERR, payload)

// Copies all the parts of a value, to keep one that is only lent. It makes no new resources.
WM_FALLIBLE wm_error *wm_val_copy(const wm_val *value, wm_val *copy);
// Frees the parts of a whole value from that or from wm_component_func_call. It drops nothing.
WM_API void wm_val_free(wm_val *value);

// Drops a resource that the host owns, which runs its destructor.
WM_FALLIBLE wm_error *wm_resource_drop(wm_store *store, const wm_val *resource);

// ---- Defining imports ---------------------------------------------------------------------------

// A function of the host. Its arguments have the types that it was defined with, and are lent until
// it returns; strings and numbers are mostly still in the guest's memory. It ends in one of these:
//
//     return wm_call_return(call, result);
//     return NULL;                           if it has no result, or after wm_call_defer
//     return error;                          which ends the guest as a trap does
typedef wm_error *(*wm_component_callback)(wm_call *call, void *data, const wm_val *arguments);

// One function, type or resource of an interface. `type` is written as in WIT:
//
//     {"file", NULL, NULL, &file_type}
//     {"mode", "enum { read, write }"}
//     {"error", "use wasi:io/error@0.2.0"}
//     {"[method]file.read", "async func(self: borrow<file>, n: u32) -> list<u8>", read_file}
typedef struct wm_member {
    const char *name;
    const char *type;
    wm_component_callback callback;
    const wm_resource_type *resource;
} wm_member;

// A linker finds a component's imports by name, and checks their types. An interface serves every
// compatible version: 0.2.12 serves any 0.2.x, and 1.4.0 any 1.x.y.
WM_FALLIBLE wm_error *wm_component_linker_new(wm_engine *engine, wm_component_linker **linker);
WM_API void wm_component_linker_free(wm_component_linker *linker);
// Adds members to an interface, or with null to what is imported by itself. A later one replaces an
// earlier one of the same name. `members` is not copied, and must outlast all that uses it.
WM_FALLIBLE wm_error *wm_component_linker_define(wm_component_linker *linker, const char *interface,
                                                 const wm_member *members, size_t count,
                                                 void *data);
// Links each function that has no definition to one that traps when it is called.
WM_API void wm_component_linker_set_trap_unknown_imports(wm_component_linker *linker, bool trap);

// Defines WASI 0.2 and 0.3, but for HTTP. The guest sees what wm_store_set_wasi has given it.
WM_FALLIBLE wm_error *wm_component_linker_define_wasi(wm_component_linker *linker);
// What a component gets as its initial working folder; by default none. It gives no access.
WM_FALLIBLE wm_error *wm_wasi_set_working_folder(wm_wasi *wasi, const char *path);

// A component has no network but what these rules give it, for sockets and for HTTP. A rule is HOST
// or HOST:PORT, and HOST is one of:
//
//     127.0.0.1  [::1]  10.0.0.0/8    addresses to reach and to bind
//     example.com  *.example.com      names to look up, and their public addresses to reach
//     localhost                       that name, 127.0.0.1 and [::1]
//     *                               every name and every address
WM_FALLIBLE wm_error *wm_wasi_allow_network(wm_wasi *wasi, const char *rule);
// Whether it may make such sockets at all. At first it may.
WM_API void wm_wasi_set_tcp(wm_wasi *wasi, bool is_allowed);
WM_API void wm_wasi_set_udp(wm_wasi *wasi, bool is_allowed);
// Whether it may also look up names that no rule covers. That lets it reach nothing more.
WM_API void wm_wasi_set_any_lookup(wm_wasi *wasi, bool is_allowed);

WM_API wm_store *wm_call_store(const wm_call *call);
// Checks the result and gives it to the guest. A wrong one ends the guest as a trap does. After an
// error too, the call is over and the result has been given away.
WM_FALLIBLE wm_error *wm_call_return(wm_call *call, wm_val result);

// ---- Instances and calls ------------------------------------------------------------------------

// These are like their namesakes in wasmunch.h. An instance belongs to its store.
WM_FALLIBLE wm_error *wm_component_linker_instantiate(const wm_component_linker *linker,
                                                      wm_store *store, wm_component *component,
                                                      wm_component_instance **instance);
WM_FALLIBLE wm_error *wm_component_linker_link(const wm_component_linker *linker,
                                               wm_component *component,
                                               wm_linked_component **linked);
WM_API void wm_linked_component_free(wm_linked_component *linked);
WM_FALLIBLE wm_error *wm_linked_component_instantiate(const wm_linked_component *linked,
                                                      wm_store *store,
                                                      wm_component_instance **instance);

// An exported function, or null. `interface` is null for one that is exported by itself. A name
// with a version finds any compatible one, and a name without finds the newest.
WM_API wm_component_func *wm_component_instance_func(wm_component_instance *instance,
                                                     const char *interface, const char *name);
WM_API const wm_component_type *wm_component_func_type(const wm_component_func *func);

// Checks the arguments, and runs the store's components until the function has returned. It waits
// for WASI if need be. Free `*result` with wm_val_free; it may be null if the function has none.
// After a WM_ERROR_ARGUMENT nothing has happened. After any other the arguments are given away.
WM_FALLIBLE wm_error *wm_component_func_call(wm_component_func *func, const wm_val *arguments,
                                             size_t argument_count, wm_val *result);

// ---- From an event loop -------------------------------------------------------------------------

// Nothing in this part or the next blocks, and a callback never runs inside the function that asks
// for it. A callback may use all of both but wm_components_run and wm_components_wait.

// Gets the result, which is lent; or null if the call was cancelled or the store has failed.
typedef void (*wm_result_callback)(void *data, const wm_val *result);

// Checks and copies the arguments, and leaves the call for wm_components_run. `call`, which may be
// null, is valid until the callback runs. That happens once, at the latest when the store is freed.
// After an error it does not, and the arguments are still the host's.
WM_FALLIBLE wm_error *wm_component_func_start(wm_component_func *func, const wm_val *arguments,
                                              size_t argument_count, wm_result_callback callback,
                                              void *data, wm_call **call);
// Asks the guest to give up such a call. It may return all the same.
WM_API void wm_call_cancel(wm_call *call);

// Lets a host function return now, and give its result to wm_call_return or wm_call_fail later.
// Meanwhile other tasks run if the function is async, and otherwise none of the store does.
//
// `cancel` runs instead if the guest gives the call up, or can no longer run; the call is then
// over.
WM_API void wm_call_defer(wm_call *call, wm_finalizer cancel, void *data);
// Takes over the error, which ends the guest as a trap does.
WM_API void wm_call_fail(wm_call *call, wm_error *error);

// Runs what is ready in the store, for a while. A trap or an exit is the error.
WM_FALLIBLE wm_error *wm_components_run(wm_store *store);
// Run the store again when one of these is ready, or the deadline has come; see wm_task_waits. The
// deadline is 0 while there is work. Ask again after each use of the store.
WM_API const wm_wait *wm_components_waits(wm_store *store, size_t *count);
WM_API uint64_t wm_components_deadline(const wm_store *store);
// Waits for those, for a host that has nothing else to wait for. Without any, that is a trap.
WM_FALLIBLE wm_error *wm_components_wait(wm_store *store);
// For a store that is about to be freed: finishes the writes and the HTTP requests that its guests
// have not waited for, and waits for whoever reads those; on the network, for up to 5 seconds. It
// lets no guest go on, and works after an exit or a trap too. A write that is over needs none of
// it.
WM_FALLIBLE wm_error *wm_components_flush(wm_store *store);
// Makes wm_components_run return after about this long, also while a guest computes.
WM_FALLIBLE wm_error *wm_components_set_time_slice(wm_store *store, uint64_t nanoseconds);

// ---- Streams and futures ------------------------------------------------------------------------

// A new one has the type of the place that its reader is passed to. An end belongs to its store,
// and the host drops each that it holds, at the latest in the callback that tells of the other's
// end.
WM_FALLIBLE wm_error *wm_stream_new(wm_store *store, wm_reader **reader, wm_writer **writer);
WM_FALLIBLE wm_error *wm_future_new(wm_store *store, wm_reader **reader, wm_writer **writer);
// Both take null. No callback of that end runs afterwards. A write under way is given up.
WM_API void wm_reader_drop(wm_reader *reader);
WM_API void wm_writer_drop(wm_writer *writer);

// `items` is lent. For a stream it is a list, and for a future the value. It is null, once, when
// nothing more can come, whether a read is under way or not.
typedef void (*wm_reader_callback)(void *data, const wm_val *items);
WM_API void wm_reader_listen(wm_reader *reader, wm_reader_callback callback, void *data);
// Asks for one callback with up to `most` items. Until then the writer has to wait.
WM_API void wm_reader_read(wm_reader *reader, size_t most);

// `is_open` is true when all of a write has been taken. It is false, once, when nothing more can
// be, whether a write is under way or not. Owned parts of items that were not taken are dropped.
typedef void (*wm_writer_callback)(void *data, bool is_open);
WM_API void wm_writer_listen(wm_writer *writer, wm_writer_callback callback, void *data);
// Offers a list to a stream, and lends its items until the callback. A list that is empty is taken
// when the reader wants items, so a source need not produce them earlier.
WM_API void wm_writer_write(wm_writer *writer, wm_val items);
// Copies the value of a future, and drops the writer, also after an error.
WM_FALLIBLE wm_error *wm_future_set(wm_writer *writer, wm_val value);

// ---- HTTP ---------------------------------------------------------------------------------------

// Defines wasi:http 0.2 and 0.3. Call wm_component_linker_define_wasi too. A guest's own requests
// reach only the addresses that its store's WASI allows.
WM_FALLIBLE wm_error *wm_component_linker_define_http(wm_component_linker *linker);

// One request from the host's server to a guest, and its response. It belongs to the guest's store,
// and goes on in wm_components_run. The rules of "From an event loop" hold for it.
typedef struct wm_http_exchange wm_http_exchange;

typedef struct wm_http_field {
    wm_name name;
    wm_name value;
} wm_http_field;

// Headers or trailers. Those from a guest are valid HTTP, have a zero byte after each name and
// value, and include none that is about the connection, such as Transfer-Encoding.
typedef struct wm_http_fields {
    const wm_http_field *items;
    size_t count;
} wm_http_fields;

typedef struct wm_http_request {
    wm_name method;
    wm_name scheme; // each of these three is absent if its `data` is null
    wm_name authority;
    wm_name path; // with the query, and not decoded
    wm_http_fields headers;
    bool has_body; // if not, the request has ended
} wm_http_request;

typedef struct wm_http_response {
    uint16_t status; // from 200 to 599
    wm_http_fields headers;
    // What its Content-Length says, or WM_UNLIMITED. A body of another length is cut short, unless
    // the method or the status allows no body; then none is passed on.
    uint64_t content_length;
} wm_http_response;

typedef enum wm_http_outcome {
    WM_HTTP_COMPLETE,
    WM_HTTP_ERROR_CODE, // the guest gave one in place of a response
    WM_HTTP_UNANSWERED, // it gave no response, or one that cannot be sent
    WM_HTTP_CUT_SHORT,  // the body is not whole, so the client must not take it for whole
    WM_HTTP_FAILED,     // the store can no longer run; wm_components_run tells why
    WM_HTTP_ABANDONED,  // by wm_http_exchange_abandon
} wm_http_outcome;

// What they are given is lent. `head` and `body` come in that order, if at all. `end` follows them,
// and `finished` is the last of all. Those two run once each, at the latest when the store is freed
// or restored.
typedef struct wm_http_callbacks {
    void (*head)(void *data, const wm_http_response *response);
    // One for each wm_http_exchange_read. It is never empty.
    void (*body)(void *data, wm_bytes bytes);
    // `reason` is a line of printable ASCII for a log, and empty if the response is complete.
    void (*end)(void *data, wm_http_outcome outcome, const char *reason, wm_http_fields trailers);
    // Like a wm_writer_callback, for the request's body. It may be null if there is none.
    void (*written)(void *data, bool is_open);
    // The handler has returned, and the guest reads no more of the request. The exchange is gone.
    void (*finished)(void *data);
    // The last of a body, up to 128 KiB, that a guest of WASI 0.2 has finished before its store
    // could no longer run. It comes unasked, before `end`. If this is null, the response fails.
    void (*rest)(void *data, wm_bytes bytes);
} wm_http_callbacks;

// The function that answers requests: that of wasi:http/handler, or else of incoming-handler. Null
// if there is neither. The first is async, and takes many requests at once. The second takes one.
WM_API wm_component_func *wm_http_handler(wm_component_instance *instance);

// Copies the request, without the headers that are about the connection. A request that is not
// valid or passes a limit gives WM_ERROR_ARGUMENT. After an error no callback runs. `callbacks` is
// not copied.
WM_FALLIBLE wm_error *wm_http_exchange_start(wm_component_func *handler,
                                             const wm_http_request *request,
                                             const wm_http_callbacks *callbacks, void *data,
                                             wm_http_exchange **exchange);
// Offers the next part of the request's body, and lends it until `written` or `finished`.
WM_API void wm_http_exchange_write(wm_http_exchange *exchange, wm_bytes bytes);
// Ends the request's body, after the write that is under way. The trailers are copied.
WM_API void wm_http_exchange_end_request(wm_http_exchange *exchange, wm_http_fields trailers);
// Gives the guest an error for the rest of the request's body. A write under way is taken back.
WM_API void wm_http_exchange_break_request(wm_http_exchange *exchange);
// Asks, from `head` on, for up to `most` bytes of the response's body. Until then the guest waits.
WM_API void wm_http_exchange_read(wm_http_exchange *exchange, size_t most);
// Says that the client has gone. Both bodies break, and an async handler is asked to give up. Only
// `end` and `finished` still run.
WM_API void wm_http_exchange_abandon(wm_http_exchange *exchange);

#ifdef __cplusplus
}
#endif

#endif
