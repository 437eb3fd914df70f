// wasi:http 0.3, where a body is a stream<u8>, with one future for its trailers and one for its
// receipt.
#include "runtime/component/http/interfaces.h"
#include "runtime/component/http/transfer.h"

const wm_resource_type request_resource = {"request", message_destroy};
const wm_resource_type response_resource = {"response", message_destroy};

// The store has failed if there is an error, and reports that itself.
static void set_future(wm_writer **writer, wm_val value) {
    wm_error_free(wm_future_set(*writer, value));
    *writer = NULL;
}

static void drop_reader(wm_reader **reader) {
    wm_reader_drop(*reader);
    *reader = NULL;
}

static void drop_writer(wm_writer **writer) {
    wm_writer_drop(*writer);
    *writer = NULL;
}

// ---- The guest as a source ----------------------------------------------------------------------

// It reads from the start, so a guest can write a small body before it has sent the message. Each
// end is null once it is done with.
typedef struct GuestSource {
    Job job;
    Body *body;
    wm_reader *contents;
    wm_reader *outcome;
    wm_writer *receipt;
    Fields *trailers; // that have come before the end of the contents
    bool is_reading;
} GuestSource;

static void read_contents(GuestSource *source) {
    size_t room = body_room(source->body);
    if (source->contents != NULL && !source->is_reading && room > 0) {
        source->is_reading = true;
        wm_reader_read(source->contents, room);
    }
}

static void give_receipt(GuestSource *source) {
    const Body *body = source->body;
    const HttpError *error = body_has_failed(body) ? &body->error : &body->receipt;
    ErrorParts parts;
    if (error->code != HTTP_NO_ERROR) {
        set_future(&source->receipt, WM_ERR(http_error_value(error, &parts)));
    } else if (body->has_receipt) {
        set_future(&source->receipt, plain_result(true));
    }
}

// It may free the source.
static void advance_source(GuestSource *source) {
    Body *body = source->body;
    if (source->contents == NULL && source->outcome == NULL && body_is_open(body)) {
        body_end(body, source->trailers);
        source->trailers = NULL;
    }
    if (body_is_open(body)) {
        read_contents(source);
    } else {
        drop_reader(&source->contents);
        drop_reader(&source->outcome);
    }
    if (source->receipt != NULL) {
        give_receipt(source);
    }
    if (source->receipt == NULL && !body_is_open(body)) {
        wm_store *store = body->store;
        list_remove(&source->job.link);
        fields_release(source->trailers);
        body_leave_as_source(body);
        component_free(store, source);
    }
}

static void run_source(Job *job) {
    advance_source(CONTAINER_OF(job, GuestSource, job));
}

static void take_contents(void *data, const wm_val *bytes) {
    GuestSource *source = data;
    source->is_reading = false;
    if (bytes != NULL) {
        body_write(source->body, bytes->numbers.data, bytes->numbers.count);
    } else {
        drop_reader(&source->contents);
    }
    advance_source(source);
}

static void take_outcome(void *data, const wm_val *outcome) {
    GuestSource *source = data;
    if (outcome == NULL) {
        body_give_up(source->body);
    } else if (outcome->index == WM_CASE_OK) {
        source->trailers = optional_data_of(outcome->payload);
    } else {
        HttpError error = http_error_from_value(outcome->payload);
        body_fail(source->body, &error);
    }
    drop_reader(&source->outcome);
    advance_source(source);
}

// The arguments are the headers, the contents and the trailers.
static wm_error *return_message(wm_call *call, const wm_resource_type *type, Message *message,
                                const wm_val *arguments) {
    wm_store *store = wm_call_store(call);
    GuestSource *source = message != NULL ? component_allocate(store, sizeof *source, NULL) : NULL;
    wm_reader *receipt = NULL;
    wm_error *error = source == NULL ? component_memory_failure()
                                     : wm_future_new(store, &receipt, &source->receipt);
    if (source == NULL || error != NULL) {
        return error;
    }
    source->job.run = run_source;
    source->body = body_share(message->body);
    source->body->source = &source->job;
    source->body->is_absent = arguments[1].payload == NULL;
    if (!source->body->is_absent) {
        source->contents = arguments[1].payload->reader;
        wm_reader_listen(source->contents, take_contents, source);
        read_contents(source);
    }
    source->outcome = arguments[2].reader;
    wm_reader_listen(source->outcome, take_outcome, source);
    wm_reader_read(source->outcome, 1);
    return wm_call_return(call, WM_RECORD(wm_val_resource(type, message), wm_val_reader(receipt)));
}

WASI_FUNCTION(new_request) {
    Message *message = message_from_guest(data_of(&arguments[0]), true);
    RequestOptions *options = optional_data_of(&arguments[3]);
    if (message != NULL && options != NULL) {
        message->has_options = true;
        message->options = *options;
    }
    component_free(wm_call_store(call), options);
    return return_message(call, &request_resource, message, arguments);
}

WASI_FUNCTION(new_response) {
    Message *message = message_from_guest(data_of(&arguments[0]), false);
    return return_message(call, &response_resource, message, arguments);
}

// ---- The guest as a sink ------------------------------------------------------------------------

typedef struct GuestSink {
    Job job;
    Body *body;
    wm_writer *contents;
    wm_writer *outcome;
    wm_reader *receipt;
    void *lent; // the buffer of the write that is under way
} GuestSink;

// A guest that has dropped the contents may still want the trailers. This may free the sink.
static void advance_sink(GuestSink *sink) {
    Body *body = sink->body;
    Bytes unread = body_unread(body);
    if (sink->contents != NULL && sink->lent == NULL && unread.size > 0) {
        sink->lent = body_take_buffer(body);
        wm_writer_write(sink->contents, wm_val_bytes(unread.data, unread.size));
    }
    if (sink->lent == NULL && body_is_drained(body)) {
        drop_writer(&sink->contents);
        if (sink->outcome != NULL) {
            OutcomeParts parts;
            set_future(&sink->outcome, http_body_outcome(body, &parts));
        }
    }
    if (sink->contents != NULL || sink->outcome != NULL) {
        return;
    }
    body_refuse(body);
    if (sink->receipt == NULL) {
        wm_store *store = body->store;
        list_remove(&sink->job.link);
        body_leave_as_sink(body, NULL);
        component_free(store, sink);
    }
}

static void run_sink(Job *job) {
    advance_sink(CONTAINER_OF(job, GuestSink, job));
}

static void after_write(void *data, bool is_open) {
    GuestSink *sink = data;
    component_free(sink->body->store, sink->lent);
    sink->lent = NULL;
    if (!is_open) {
        drop_writer(&sink->contents);
        body_discard(sink->body);
    }
    advance_sink(sink);
}

static void after_outcome_is_dropped(void *data, bool is_open) {
    (void)is_open;
    GuestSink *sink = data;
    drop_writer(&sink->outcome);
    advance_sink(sink);
}

// A good receipt is kept back until the body has been read.
static void take_receipt(void *data, const wm_val *receipt) {
    GuestSink *sink = data;
    if (receipt != NULL && receipt->index == WM_CASE_ERR) {
        HttpError error = http_error_from_value(receipt->payload);
        body_close(sink->body, &error);
        body_fail(sink->body, &error);
    }
    drop_reader(&sink->receipt);
    advance_sink(sink);
}

WASI_FUNCTION(consume_body) {
    wm_store *store = wm_call_store(call);
    Message *message = data_of(&arguments[0]);
    GuestSink *sink = component_allocate(store, sizeof *sink, NULL);
    if (sink == NULL) {
        return component_memory_failure();
    }
    wm_reader *contents = NULL;
    wm_reader *outcome = NULL;
    wm_error *error = wm_stream_new(store, &contents, &sink->contents);
    error = error != NULL ? error : wm_future_new(store, &outcome, &sink->outcome);
    if (error != NULL) {
        return error;
    }
    sink->job.run = run_sink;
    sink->body = message_take_body(message, &sink->job);
    message_destroy(store, message);
    wm_writer_listen(sink->contents, after_write, sink);
    wm_writer_listen(sink->outcome, after_outcome_is_dropped, sink);
    sink->receipt = arguments[1].reader;
    wm_reader_listen(sink->receipt, take_receipt, sink);
    wm_reader_read(sink->receipt, 1);
    advance_sink(sink);
    return wm_call_return(call, WM_RECORD(wm_val_reader(contents), wm_val_reader(outcome)));
}

// ---- Options, and sending -----------------------------------------------------------------------

WASI_FUNCTION(get_options) {
    const Message *message = data_of(&arguments[0]);
    if (!message->has_options) {
        return wm_call_return(call, wm_val_case(WM_CASE_NONE, NULL));
    }
    RequestOptions *copy = component_allocate(message->store, sizeof *copy, NULL);
    if (copy == NULL) {
        return component_memory_failure();
    }
    *copy = message->options;
    copy->is_frozen = true;
    return wm_call_return(call, WM_SOME(wm_val_resource(&options_resource, copy)));
}

WASI_FUNCTION(clone_options) {
    return http_return_options(call, data_of(&arguments[0]));
}

static void take_answer(void *call, Message *response, const HttpError *error) {
    wm_error_free(response != NULL
                      ? wm_call_return(call, WM_OK(wm_val_resource(&response_resource, response)))
                      : http_return_error(call, error));
}

static void cancel_sending(void *transfer) {
    transfer_cancel(transfer);
}

WASI_FUNCTION(send_request) {
    HttpError error;
    HttpTransfer *transfer = transfer_start(data_of(&arguments[0]), take_answer, call, &error);
    if (transfer == NULL) {
        return http_return_error(call, &error);
    }
    wm_call_defer(call, cancel_sending, transfer);
    return NULL;
}

// ---- The tables ---------------------------------------------------------------------------------

#define OUTCOME "future<result<option<trailers>, error-code>>"
#define RECEIPT "future<result<_, error-code>>"
#define BODY "headers: headers, contents: option<stream<u8>>, trailers: " OUTCOME
#define CONSUME_BODY(message)            \
    {"[static]" message ".consume-body", \
     "func(this: " message ", res: " RECEIPT ") -> tuple<stream<u8>, " OUTCOME ">", consume_body}

// clang-format off
#define SENDING(function)                         \
    USE("request", "wasi:http/types" WASI_03),    \
    USE("response", "wasi:http/types" WASI_03),   \
    USE("error-code", "wasi:http/types" WASI_03), \
    {function, "async func(request: request) -> result<response, error-code>", send_request}

const WasiInterface http_03_interfaces[] = {
    INTERFACE("wasi:http/types" WASI_03,
        {"header-error",
         "variant { invalid-syntax, forbidden, immutable, size-exceeded, other(option<string>) }"},
        {"[method]fields.get-and-delete",
         "func(self: borrow<fields>, name: field-name) -> result<list<field-value>, header-error>",
         http_fields_get_and_delete},
        GETTER("fields", "copy-all", "list<tuple<field-name, field-value>>", http_fields_entries),

        RESOURCE("request", request_resource),
        {"[static]request.new",
         "func(" BODY ", options: option<request-options>) -> tuple<request, " RECEIPT ">",
         new_request},
        GETTER("request", "get-method", "method", http_get_method),
        SETTER("request", "method", "method", http_set_method),
        GETTER("request", "get-path-with-query", "option<string>", http_get_path),
        SETTER("request", "path-with-query", "option<string>", http_set_path),
        GETTER("request", "get-scheme", "option<scheme>", http_get_scheme),
        SETTER("request", "scheme", "option<scheme>", http_set_scheme),
        GETTER("request", "get-authority", "option<string>", http_get_authority),
        SETTER("request", "authority", "option<string>", http_set_authority),
        GETTER("request", "get-options", "option<request-options>", get_options),
        GETTER("request", "get-headers", "headers", http_get_headers),
        CONSUME_BODY("request"),

        {"request-options-error", "variant { not-supported, immutable, other(option<string>) }"},
        TIMEOUT("get-", "connect", connect, "result<_, request-options-error>"),
        TIMEOUT("get-", "first-byte", first_byte, "result<_, request-options-error>"),
        TIMEOUT("get-", "between-bytes", between_bytes, "result<_, request-options-error>"),
        GETTER("request-options", "clone", "request-options", clone_options),

        RESOURCE("response", response_resource),
        {"[static]response.new", "func(" BODY ") -> tuple<response, " RECEIPT ">", new_response},
        GETTER("response", "get-status-code", "status-code", http_get_status),
        SETTER("response", "status-code", "status-code", http_set_status),
        GETTER("response", "get-headers", "headers", http_get_headers),
        CONSUME_BODY("response")),

    INTERFACE("wasi:http/client" WASI_03, SENDING("send")),
    // The last of a chain of middleware has the network for its next handler.
    INTERFACE("wasi:http/handler" WASI_03, SENDING("handle")),
    {0},
};
// clang-format on
