// wasi:http 0.2, where a body is an input-stream or an output-stream, and waiting is by pollables.
//
// A body's stream must be dropped before the body. The WIT files say that of headers too, but
// Wasmtime does not hold guests to it.
#include "runtime/component/http/exchange.h"
#include "runtime/component/http/interfaces.h"
#include "runtime/component/http/transfer.h"
#include "runtime/component/wasi/streams.h"

// An incoming-body, the future-trailers that it turns into, or an outgoing-body.
typedef struct BodyHandle {
    WasiObject object;
    Job job;
    Body *body;
    Stream *stream; // while there is one; it holds this
    bool has_given_stream;
    bool has_given_trailers;
} BodyHandle;

static BodyHandle *handle_of(const Stream *stream) {
    return (BodyHandle *)stream->parent;
}

static void signal_handle(Job *job) {
    BodyHandle *handle = CONTAINER_OF(job, BodyHandle, job);
    object_signal(&handle->object);
    if (handle->stream != NULL) {
        object_signal(&handle->stream->object);
    }
}

static wm_error *return_ok(wm_call *call, const wm_resource_type *type, void *data) {
    return data != NULL ? wm_call_return(call, WM_OK(wm_val_resource(type, data)))
                        : component_memory_failure();
}

// ---- Streams ------------------------------------------------------------------------------------

static void forget_stream(Stream *stream) {
    handle_of(stream)->stream = NULL;
}

// `detail` is one more than the error's number, or 0.
static HostError fail_stream(Stream *stream, const HttpError *error) {
    stream->error.kind = error->code;
    stream->error.detail = error->has_number ? error->number + 1 : 0;
    stream->error.text = http_error_name(error->code);
    return EIO;
}

WASI_FUNCTION(error_code_of_stream) {
    const StreamError *cause = data_of(&arguments[0]);
    if (cause->domain != DOMAIN_HTTP || cause->kind == HTTP_NO_ERROR) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    HttpError error = {
        .code = (HttpErrorCode)cause->kind,
        .has_number = cause->detail > 0,
        .number = cause->detail - 1,
    };
    ErrorParts parts;
    return wm_call_return(call, WM_SOME(http_error_value(&error, &parts)));
}

static HostError read_body(Stream *stream, StreamTransfer *transfer) {
    Body *body = handle_of(stream)->body;
    Bytes unread = body_unread(body);
    if (unread.size == 0 && body_has_failed(body)) {
        return fail_stream(stream, &body->error);
    }
    if (unread.size == 0) {
        return body->has_ended ? STREAM_ENDED : EAGAIN;
    }
    transfer->moved = MIN(unread.size, transfer->size);
    memcpy(transfer->data, unread.data, transfer->moved);
    body_consume(body, transfer->moved);
    return HOST_SUCCESS;
}

static bool can_read(Stream *stream, Awaited *awaited) {
    (void)awaited;
    const Body *body = handle_of(stream)->body;
    return body->has_ended || body_unread(body).size > 0;
}

// The guest may be a piece further ahead than other sources, so that a whole one always fits when
// the sink has made room.
static size_t room_in_body(Stream *stream) {
    const Body *body = handle_of(stream)->body;
    size_t most = BODY_BUFFER_SIZE + WASI_PIECE_SIZE;
    return body_is_open(body) ? most - MIN(body_unread(body).size, most) : most;
}

static bool can_write(Stream *stream, Awaited *awaited) {
    (void)awaited;
    return room_in_body(stream) > 0;
}

static HostError write_body(Stream *stream, StreamTransfer *transfer) {
    Body *body = handle_of(stream)->body;
    size_t room = room_in_body(stream);
    size_t size = MIN(transfer->size, room);
    if (size == 0) {
        return EAGAIN;
    }
    if (!body_write(body, transfer->data, size)) {
        return body_has_failed(body) ? fail_stream(stream, &body->error) : STREAM_ENDED;
    }
    transfer->moved = size;
    return HOST_SUCCESS;
}

static wm_error *return_stream(wm_call *call, BodyHandle *handle, const wm_resource_type *type,
                               const StreamOperations *operations) {
    if (handle->has_given_stream) {
        return wm_call_return(call, plain_result(false));
    }
    handle->has_given_stream = true;
    handle->stream =
        stream_new(wm_call_store(call), sizeof(Stream), operations, DOMAIN_HTTP, &handle->object);
    return return_ok(call, type, handle->stream);
}

// For a guest that drops or finishes the body. A store that has ended drops handles in any order.
static void end_stream_of(const BodyHandle *handle, const char *resource) {
    ComponentState *state = state_of(handle->object.store);
    if (handle->stream == NULL) {
        return;
    }
    if (!handle->stream->is_dropped && !state->now.has_failed) {
        state_trap(state, "an %s has children: its stream must be dropped first", resource);
    }
    stream_end(handle->stream);
}

static BodyHandle *handle_new(Message *message, const ObjectOperations *operations) {
    BodyHandle *handle = object_new(message->store, sizeof *handle, operations);
    if (handle != NULL) {
        handle->job.run = signal_handle;
        message->has_given_body = true;
    }
    return handle;
}

// ---- Incoming bodies ----------------------------------------------------------------------------

static bool has_trailers(WasiObject *object, Awaited *awaited) {
    (void)awaited;
    return ((BodyHandle *)object)->body->has_ended;
}

static void close_incoming(WasiObject *object) {
    BodyHandle *handle = (BodyHandle *)object;
    list_remove(&handle->job.link);
    body_refuse(handle->body);
    body_leave_as_sink(handle->body, NULL);
}

static void destroy_incoming_body(wm_store *store, void *handle) {
    end_stream_of(handle, "incoming-body");
    object_destroy(store, handle);
}

static const wm_resource_type incoming_body_resource = {"incoming-body", destroy_incoming_body};
static const wm_resource_type future_trailers_resource = {"future-trailers", object_destroy};

WASI_FUNCTION(consume) {
    static const ObjectOperations operations = {has_trailers, close_incoming};
    Message *message = data_of(&arguments[0]);
    if (message->has_given_body) {
        return wm_call_return(call, plain_result(false));
    }
    BodyHandle *handle = handle_new(message, &operations);
    if (handle != NULL) {
        handle->body = message_take_body(message, &handle->job);
    }
    return return_ok(call, &incoming_body_resource, handle);
}

WASI_FUNCTION(open_input) {
    static const StreamOperations operations = {
        .read = read_body,
        .is_ready = can_read,
        .close = forget_stream,
    };
    return return_stream(call, data_of(&arguments[0]), &input_stream_type, &operations);
}

WASI_FUNCTION(finish_incoming) {
    BodyHandle *handle = data_of(&arguments[0]);
    end_stream_of(handle, "incoming-body");
    body_discard(handle->body);
    return http_return_resource(call, &future_trailers_resource, handle);
}

WASI_FUNCTION(get_trailers) {
    BodyHandle *handle = data_of(&arguments[0]);
    if (!handle->body->has_ended) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    if (handle->has_given_trailers) {
        return wm_call_return(call, WM_SOME(plain_result(false)));
    }
    handle->has_given_trailers = true;
    OutcomeParts parts;
    return wm_call_return(call, WM_SOME(WM_OK(http_body_outcome(handle->body, &parts))));
}

// ---- Outgoing bodies ----------------------------------------------------------------------------

static void close_outgoing(WasiObject *object) {
    BodyHandle *handle = (BodyHandle *)object;
    list_remove(&handle->job.link);
    body_leave_as_source(handle->body);
}

static void destroy_outgoing_body(wm_store *store, void *data) {
    BodyHandle *handle = data;
    end_stream_of(handle, "outgoing-body");
    body_give_up(handle->body);
    object_destroy(store, handle);
}

static const wm_resource_type outgoing_body_resource = {"outgoing-body", destroy_outgoing_body};

WASI_FUNCTION(take_outgoing_body) {
    static const ObjectOperations operations = {NULL, close_outgoing};
    Message *message = data_of(&arguments[0]);
    if (message->has_given_body) {
        return wm_call_return(call, plain_result(false));
    }
    BodyHandle *handle = handle_new(message, &operations);
    if (handle != NULL) {
        handle->body = body_share(message->body);
        handle->body->source = &handle->job;
    }
    return return_ok(call, &outgoing_body_resource, handle);
}

WASI_FUNCTION(open_output) {
    static const StreamOperations operations = {
        .write = write_body,
        .is_ready = can_write,
        .room = room_in_body,
        .close = forget_stream,
    };
    return return_stream(call, data_of(&arguments[0]), &output_stream_type, &operations);
}

WASI_FUNCTION(finish_outgoing) {
    BodyHandle *handle = data_of(&arguments[0]);
    Body *body = handle->body;
    end_stream_of(handle, "outgoing-body");
    if (state_of(body->store)->now.has_failed) {
        body_give_up(body);
    }
    body_end(body, optional_data_of(&arguments[1]));
    wm_error *error = body_has_failed(body) ? http_return_error(call, &body->error)
                                            : wm_call_return(call, plain_result(true));
    object_release(&handle->object);
    return error;
}

// Once a message is sent, nobody can ask for its body any more.
static Message *end_unwritten_body(Message *message) {
    if (!message->has_given_body) {
        message->body->is_absent = true;
        body_end(message->body, NULL);
    }
    return message;
}

// ---- Messages -----------------------------------------------------------------------------------

const wm_resource_type incoming_request_resource = {"incoming-request", message_destroy};
static const wm_resource_type outgoing_request_resource = {"outgoing-request", message_destroy};
static const wm_resource_type incoming_response_resource = {"incoming-response", message_destroy};
static const wm_resource_type outgoing_response_resource = {"outgoing-response", message_destroy};

WASI_FUNCTION(new_request) {
    return http_return_resource(call, &outgoing_request_resource,
                                message_from_guest(data_of(&arguments[0]), true));
}

WASI_FUNCTION(new_response) {
    return http_return_resource(call, &outgoing_response_resource,
                                message_from_guest(data_of(&arguments[0]), false));
}

WASI_FUNCTION(set_outparam) {
    wm_http_exchange *exchange = data_of(&arguments[0]);
    const wm_val *payload = arguments[1].payload;
    if (arguments[1].index == WM_CASE_OK) {
        exchange_answer(exchange, end_unwritten_body(data_of(payload)), NULL);
    } else {
        HttpError error = http_error_from_value(payload);
        exchange_answer(exchange, NULL, &error);
    }
    outparam_resource.destroy(wm_call_store(call), exchange);
    return NULL;
}

WASI_FUNCTION(send_informational) {
    uint16_t status = arguments[1].u16;
    fields_release(data_of(&arguments[2]));
    HttpError error = http_internal_error("informational responses are not supported");
    bool is_valid = status >= LOWEST_STATUS && status < LOWEST_FINAL_STATUS;
    return http_return_error(call, is_valid ? &error : HTTP_ERROR(HTTP_PROTOCOL_ERROR));
}

// ---- Outgoing requests --------------------------------------------------------------------------

typedef struct FutureResponse {
    WasiObject object;
    HttpTransfer *transfer; // until it has answered
    Message *response;
    HttpError error;
    bool is_taken;
} FutureResponse;

static const wm_resource_type future_response_resource = {"future-incoming-response",
                                                          object_destroy};

static bool has_response(WasiObject *object, Awaited *awaited) {
    (void)awaited;
    return ((FutureResponse *)object)->transfer == NULL;
}

static void close_future(WasiObject *object) {
    FutureResponse *future = (FutureResponse *)object;
    if (future->transfer != NULL) {
        transfer_cancel(future->transfer);
    }
    if (future->response != NULL) {
        message_destroy(object->store, future->response);
    }
}

static void take_answer(void *data, Message *response, const HttpError *error) {
    FutureResponse *future = data;
    future->transfer = NULL;
    future->response = response;
    future->error = *error;
    object_signal(&future->object);
}

WASI_FUNCTION(send_request) {
    static const ObjectOperations operations = {has_response, close_future};
    wm_store *store = wm_call_store(call);
    Message *request = end_unwritten_body(data_of(&arguments[0]));
    RequestOptions *options = optional_data_of(&arguments[1]);
    if (options != NULL) {
        request->options = *options;
        component_free(store, options);
    }
    FutureResponse *future = object_new(store, sizeof *future, &operations);
    if (future == NULL) {
        message_destroy(store, request);
        return component_memory_failure();
    }
    HttpError error;
    future->transfer = transfer_start(request, take_answer, future, &error);
    if (future->transfer == NULL) {
        object_release(&future->object);
        return http_return_error(call, &error);
    }
    return return_ok(call, &future_response_resource, future);
}

WASI_FUNCTION(get_response) {
    FutureResponse *future = data_of(&arguments[0]);
    if (future->transfer != NULL) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    if (future->is_taken) {
        return wm_call_return(call, WM_SOME(plain_result(false)));
    }
    Message *response = future->response;
    future->response = NULL;
    future->is_taken = true;
    ErrorParts parts;
    wm_val answer = response != NULL ? wm_val_resource(&incoming_response_resource, response)
                                     : http_error_value(&future->error, &parts);
    return wm_call_return(
        call, WM_SOME(WM_OK(wm_val_case(response != NULL ? WM_CASE_OK : WM_CASE_ERR, &answer))));
}

// ---- The tables ---------------------------------------------------------------------------------

// clang-format off
const WasiInterface http_02_interfaces[] = {
    INTERFACE("wasi:http/types" WASI_02,
        USE("input-stream", "wasi:io/streams" WASI_02),
        USE("output-stream", "wasi:io/streams" WASI_02),
        USE("pollable", "wasi:io/poll" WASI_02),
        RESOURCE("io-error", stream_error_type),
        {"http-error-code", "func(err: borrow<io-error>) -> option<error-code>",
         error_code_of_stream},
        {"header-error", "variant { invalid-syntax, forbidden, immutable }"},
        {"field-key", "string"},
        GETTER("fields", "entries", "list<tuple<field-name, field-value>>", http_fields_entries),

        RESOURCE("incoming-request", incoming_request_resource),
        GETTER("incoming-request", "method", "method", http_get_method),
        GETTER("incoming-request", "path-with-query", "option<string>", http_get_path),
        GETTER("incoming-request", "scheme", "option<scheme>", http_get_scheme),
        GETTER("incoming-request", "authority", "option<string>", http_get_authority),
        GETTER("incoming-request", "headers", "headers", http_get_headers),
        GETTER("incoming-request", "consume", "result<incoming-body>", consume),

        RESOURCE("outgoing-request", outgoing_request_resource),
        {"[constructor]outgoing-request", "func(headers: headers) -> outgoing-request",
         new_request},
        GETTER("outgoing-request", "body", "result<outgoing-body>", take_outgoing_body),
        GETTER("outgoing-request", "method", "method", http_get_method),
        SETTER("outgoing-request", "method", "method", http_set_method),
        GETTER("outgoing-request", "path-with-query", "option<string>", http_get_path),
        SETTER("outgoing-request", "path-with-query", "option<string>", http_set_path),
        GETTER("outgoing-request", "scheme", "option<scheme>", http_get_scheme),
        SETTER("outgoing-request", "scheme", "option<scheme>", http_set_scheme),
        GETTER("outgoing-request", "authority", "option<string>", http_get_authority),
        SETTER("outgoing-request", "authority", "option<string>", http_set_authority),
        GETTER("outgoing-request", "headers", "headers", http_get_headers),

        TIMEOUT("", "connect", connect, "result"),
        TIMEOUT("", "first-byte", first_byte, "result"),
        TIMEOUT("", "between-bytes", between_bytes, "result"),

        RESOURCE("response-outparam", outparam_resource),
        {"[method]response-outparam.send-informational",
         "func(self: borrow<response-outparam>, status: u16, headers: headers)"
         " -> result<_, error-code>", send_informational},
        {"[static]response-outparam.set",
         "func(param: response-outparam, response: result<outgoing-response, error-code>)",
         set_outparam},

        RESOURCE("incoming-response", incoming_response_resource),
        GETTER("incoming-response", "status", "status-code", http_get_status),
        GETTER("incoming-response", "headers", "headers", http_get_headers),
        GETTER("incoming-response", "consume", "result<incoming-body>", consume),

        RESOURCE("incoming-body", incoming_body_resource),
        GETTER("incoming-body", "stream", "result<input-stream>", open_input),
        {"[static]incoming-body.finish", "func(this: incoming-body) -> future-trailers",
         finish_incoming},

        RESOURCE("future-trailers", future_trailers_resource),
        GETTER("future-trailers", "subscribe", "pollable", object_subscribe),
        GETTER("future-trailers", "get", "option<result<result<option<trailers>, error-code>>>",
               get_trailers),

        RESOURCE("outgoing-response", outgoing_response_resource),
        {"[constructor]outgoing-response", "func(headers: headers) -> outgoing-response",
         new_response},
        GETTER("outgoing-response", "status-code", "status-code", http_get_status),
        SETTER("outgoing-response", "status-code", "status-code", http_set_status),
        GETTER("outgoing-response", "headers", "headers", http_get_headers),
        GETTER("outgoing-response", "body", "result<outgoing-body>", take_outgoing_body),

        RESOURCE("outgoing-body", outgoing_body_resource),
        GETTER("outgoing-body", "write", "result<output-stream>", open_output),
        {"[static]outgoing-body.finish",
         "func(this: outgoing-body, trailers: option<trailers>) -> result<_, error-code>",
         finish_outgoing},

        RESOURCE("future-incoming-response", future_response_resource),
        GETTER("future-incoming-response", "subscribe", "pollable", object_subscribe),
        GETTER("future-incoming-response", "get",
               "option<result<result<incoming-response, error-code>>>", get_response)),

    INTERFACE("wasi:http/outgoing-handler" WASI_02,
        USE("outgoing-request", "wasi:http/types" WASI_02),
        USE("request-options", "wasi:http/types" WASI_02),
        USE("future-incoming-response", "wasi:http/types" WASI_02),
        USE("error-code", "wasi:http/types" WASI_02),
        {"handle", "func(request: outgoing-request, options: option<request-options>)"
                   " -> result<future-incoming-response, error-code>", send_request}),
    {0},
};
// clang-format on
