// An exchange is the source of its request's body, and the sink of its response's.
//
// Whatever happens to it is only noted, and posts its job. That job alone calls the host, so the
// callbacks come in order, and none runs inside a function that the host has called.
#include "runtime/component/http/exchange.h"

#include "runtime/component/execute/values.h"
#include "runtime/component/http/interfaces.h"

struct wm_http_exchange {
    wm_store *store;
    const wm_http_callbacks *callbacks;
    void *data;
    Job job;
    Job farewell;
    uint32_t references; // until `finished`, and of the guest's response-outparam
    wm_call *call;       // of the handler, until it returns
    bool is_async;
    bool is_head;
    bool is_abandoned;
    bool is_finished;

    Body *request;
    wm_bytes offered; // what is left of the host's write
    bool is_writing;
    bool is_request_whole; // after that write
    bool is_host_silent;   // it writes no more, and need not be told to stop
    Fields *request_trailers;

    bool has_answer;
    bool has_ended;
    Message *response; // until the host has its head
    Body *response_body;
    size_t wanted;
    HttpError error; // in place of a response
};

static void wake(wm_http_exchange *exchange) {
    if (!exchange->is_finished) {
        job_wake(exchange->store, &exchange->job);
    }
}

static void release(wm_http_exchange *exchange) {
    if (--exchange->references == 0) {
        component_free(exchange->store, exchange);
    }
}

// ---- The request --------------------------------------------------------------------------------

static void tell_writer(const wm_http_exchange *exchange, bool is_open) {
    if (exchange->callbacks->written != NULL) {
        exchange->callbacks->written(exchange->data, is_open);
    }
}

// An empty write waits until the guest has asked for the body.
static void feed_request(wm_http_exchange *exchange) {
    Body *body = exchange->request;
    if (exchange->is_writing && body_is_open(body)) {
        size_t size = MIN(exchange->offered.size, body_room(body));
        bool is_empty = exchange->offered.size == 0;
        if (size > 0 && body_write(body, exchange->offered.data, size)) {
            exchange->offered.data += size;
            exchange->offered.size -= size;
        }
        if (exchange->offered.size == 0 && (!is_empty || body->sink != NULL)) {
            exchange->is_writing = false;
            tell_writer(exchange, true);
        }
    }
    if (exchange->is_request_whole && !exchange->is_writing) {
        body_end(body, exchange->request_trailers);
        exchange->request_trailers = NULL;
        exchange->is_host_silent = true;
    }
    if (!body_is_open(body) && !exchange->is_host_silent) {
        exchange->is_writing = false;
        exchange->is_host_silent = true;
        tell_writer(exchange, false);
    }
}

void exchange_write(wm_http_exchange *exchange, wm_bytes bytes) {
    if (exchange->is_writing) {
        component_fail(exchange->store,
                       failure_new(WM_ERROR_ARGUMENT, "a request takes one write at a time"));
    } else if (!exchange->is_host_silent && !exchange->is_request_whole) {
        exchange->offered = bytes;
        exchange->is_writing = true;
        wake(exchange);
    }
}

static void fail_request(wm_http_exchange *exchange, HttpErrorCode code) {
    exchange->is_writing = false;
    exchange->is_host_silent = true;
    if (!exchange->is_finished) {
        body_fail(exchange->request, HTTP_ERROR(code));
    }
}

void exchange_end_request(wm_http_exchange *exchange, wm_http_fields trailers) {
    if (exchange->is_request_whole || exchange->is_host_silent) {
        return;
    }
    FieldError error = FIELD_IS_FINE;
    if (trailers.count > 0) {
        error = fields_receive_all(exchange->store, trailers, &exchange->request_trailers);
    }
    exchange->is_request_whole = true;
    if (error != FIELD_IS_FINE) {
        body_fail(exchange->request,
                  HTTP_ERROR(error == FIELD_IS_TOO_LARGE ? HTTP_REQUEST_TRAILERS_SIZE
                                                         : HTTP_PROTOCOL_ERROR));
    }
    wake(exchange);
}

void exchange_break_request(wm_http_exchange *exchange) {
    fail_request(exchange, HTTP_CONNECTION_TERMINATED);
}

// ---- The response -------------------------------------------------------------------------------

void exchange_answer(wm_http_exchange *exchange, Message *response, const HttpError *error) {
    if (exchange->has_answer || exchange->has_ended) {
        if (response != NULL) {
            message_refuse(response, HTTP_ERROR(HTTP_CONNECTION_TERMINATED));
        }
        return;
    }
    exchange->has_answer = true;
    exchange->response = response;
    if (error != NULL) {
        exchange->error = *error;
    }
    wake(exchange);
}

static void destroy_outparam(wm_store *store, void *exchange) {
    (void)store;
    exchange_answer(exchange, NULL, NULL);
    release(exchange);
}

const wm_resource_type outparam_resource = {"response-outparam", destroy_outparam};

// The result of a handler of WASI 0.3 is known to be a `result`, and no more.
static void take_result(void *data, const wm_val *result) {
    wm_http_exchange *exchange = data;
    const wm_val *payload = result != NULL && exchange->is_async ? result->payload : NULL;
    exchange->call = NULL;
    wake(exchange);
    if (payload == NULL) {
        exchange_answer(exchange, NULL, NULL);
    } else if (result->index == WM_CASE_OK && payload->kind == WM_VAL_RESOURCE &&
               payload->resource.type == &response_resource) {
        exchange_answer(exchange, data_of(payload), NULL);
    } else {
        HttpError error = http_error_from_value(payload);
        exchange_answer(exchange, NULL, result->index == WM_CASE_ERR ? &error : NULL);
        value_drop(state_of(exchange->store), NULL, payload, 0);
    }
}

// `receipt` is what the guest learns of it.
static void end_response(wm_http_exchange *exchange, wm_http_outcome outcome, const char *reason,
                         const HttpError *receipt) {
    Body *body = exchange->response_body;
    if (body == NULL && exchange->response != NULL) {
        body = message_take_body(exchange->response, NULL);
        message_destroy(exchange->store, exchange->response);
    }
    exchange->has_ended = true;
    exchange->response = NULL;
    exchange->response_body = NULL;
    bool has_trailers = outcome == WM_HTTP_COMPLETE && body != NULL && !body->is_discarded;
    exchange->callbacks->end(exchange->data, outcome, reason,
                             fields_view(has_trailers ? body->trailers : NULL));
    if (body != NULL) {
        body_leave_as_sink(body, receipt);
    }
}

static void end_with_error(wm_http_exchange *exchange, wm_http_outcome outcome, HttpError error) {
    char reason[ERROR_LINE_SIZE];
    http_error_describe(&error, reason);
    end_response(exchange, outcome, reason, &error);
}

static void refuse_answer(wm_http_exchange *exchange, const char *reason) {
    end_response(exchange, WM_HTTP_UNANSWERED, reason, HTTP_ERROR(HTTP_PROTOCOL_ERROR));
}

static void send_head(wm_http_exchange *exchange) {
    Message *message = exchange->response;
    if (message == NULL && exchange->error.code != HTTP_NO_ERROR) {
        end_with_error(exchange, WM_HTTP_ERROR_CODE, exchange->error);
        return;
    }
    if (message == NULL) {
        refuse_answer(exchange, "the handler gave no response");
        return;
    }
    wm_http_response head = {message->status, fields_view(message->headers), WM_UNLIMITED};
    if (head.status < LOWEST_FINAL_STATUS || head.status > HIGHEST_STATUS) {
        refuse_answer(exchange, "the response's status is not from 200 to 599");
        return;
    }
    if (!fields_content_length(message->headers, &head.content_length)) {
        refuse_answer(exchange, "the response's Content-Length is not one number");
        return;
    }
    exchange->response = NULL;
    exchange->response_body = message_take_body(message, &exchange->job);
    if (exchange->is_head || !status_has_body(head.status)) {
        body_discard(exchange->response_body);
    } else {
        body_expect(exchange->response_body, head.content_length);
    }
    exchange->callbacks->head(exchange->data, &head);
    message_destroy(exchange->store, message);
}

// What is still in the buffer of a body that has failed is held back, as it could make the body
// look whole.
static void send_body(wm_http_exchange *exchange) {
    Body *body = exchange->response_body;
    if (body_has_failed(body) && !body->is_discarded) {
        end_with_error(exchange, WM_HTTP_CUT_SHORT, body->error);
        return;
    }
    Bytes unread = body_unread(body);
    size_t size = MIN(unread.size, exchange->wanted);
    if (size > 0) {
        exchange->wanted = 0;
        body_consume(body, size);
        exchange->callbacks->body(exchange->data, (wm_bytes){unread.data, size});
    }
    if ((body->is_discarded || body_is_drained(body)) && !exchange->is_abandoned) {
        end_response(exchange, WM_HTTP_COMPLETE, "", NULL);
    }
}

static void send_response(wm_http_exchange *exchange) {
    if (exchange->has_answer && !exchange->has_ended && !exchange->is_abandoned &&
        exchange->response_body == NULL) {
        send_head(exchange);
    }
    if (exchange->response_body != NULL && !exchange->is_abandoned) {
        send_body(exchange);
    }
}

void exchange_read(wm_http_exchange *exchange, size_t most) {
    exchange->wanted = MAX(most, 1);
    wake(exchange);
}

void exchange_abandon(wm_http_exchange *exchange) {
    exchange->is_abandoned = true;
    fail_request(exchange, HTTP_CONNECTION_TERMINATED);
    if (exchange->call != NULL && exchange->is_async) {
        wm_call_cancel(exchange->call);
    }
    wake(exchange);
}

// ---- From start to finish -----------------------------------------------------------------------

static void let_go(wm_http_exchange *exchange) {
    exchange->request->source = NULL;
    fail_request(exchange, HTTP_CONNECTION_TERMINATED);
    exchange->is_finished = true;
    body_release(exchange->request);
    fields_release(exchange->request_trailers);
    list_remove(&exchange->job.link);
    list_remove(&exchange->farewell.link);
}

static void finish(wm_http_exchange *exchange) {
    let_go(exchange);
    exchange->callbacks->finished(exchange->data);
    release(exchange);
}

static Body *body_of_response(const wm_http_exchange *exchange) {
    return exchange->response != NULL ? exchange->response->body : exchange->response_body;
}

// A handler of WASI 0.2 that has returned can write no more. Wasmtime takes a body that it has
// neither finished nor dropped for whole, and SpiderMonkey leaves one so after every exception.
static void end_forgotten_body(const wm_http_exchange *exchange) {
    Body *body = body_of_response(exchange);
    if (!exchange->is_async && exchange->call == NULL && body != NULL) {
        body_end(body, NULL);
    }
}

static void advance(Job *job) {
    wm_http_exchange *exchange = CONTAINER_OF(job, wm_http_exchange, job);
    feed_request(exchange);
    end_forgotten_body(exchange);
    send_response(exchange);
    if (exchange->is_abandoned && !exchange->has_ended) {
        end_response(exchange, WM_HTTP_ABANDONED, "the client has gone",
                     HTTP_ERROR(HTTP_CONNECTION_TERMINATED));
    }
    // Only a task of WASI 0.3 can go on after it has returned.
    bool reads_on =
        exchange->is_async && body_is_open(exchange->request) && exchange->request->sink != NULL;
    if (exchange->has_ended && exchange->call == NULL && !reads_on) {
        finish(exchange);
    }
}

// In WASI 0.3 a body also ends when the failure of the store closes its stream.
static bool has_finished_response(const wm_http_exchange *exchange) {
    const Body *body = body_of_response(exchange);
    return !exchange->is_async && !exchange->is_abandoned && body != NULL && body->has_ended &&
           !body_has_failed(body);
}

// A guest may trap or exit straight after its response, which the host then has yet to get.
static void say_farewell(Job *job) {
    wm_http_exchange *exchange = CONTAINER_OF(job, wm_http_exchange, farewell);
    while (has_finished_response(exchange)) {
        send_response(exchange);
        if (exchange->wanted == 0) {
            break;
        }
    }
    if (has_finished_response(exchange) && exchange->callbacks->rest != NULL) {
        Bytes unread = body_unread(exchange->response_body);
        body_consume(exchange->response_body, unread.size);
        exchange->callbacks->rest(exchange->data, (wm_bytes){unread.data, unread.size});
        send_response(exchange);
    }
    if (!exchange->has_ended) {
        end_response(exchange, WM_HTTP_FAILED, "the guest can no longer run",
                     HTTP_ERROR(HTTP_INTERNAL_ERROR));
    }
    finish(exchange);
}

static wm_error *call_handler(wm_http_exchange *exchange, wm_component_func *handler,
                              Message *request) {
    bool is_async = exchange->is_async;
    wm_val arguments[] = {
        wm_val_resource(is_async ? &request_resource : &incoming_request_resource, request),
        wm_val_resource(&outparam_resource, exchange),
    };
    wm_error *error = wm_component_func_start(handler, arguments, is_async ? 1 : 2, take_result,
                                              exchange, &exchange->call);
    if (error != NULL && error->kind == WM_ERROR_ARGUMENT) {
        wm_error_free(error);
        return failure_new(WM_ERROR_LINK, "the handler does not take the types of wasi:http");
    }
    return error;
}

wm_error *exchange_start(wm_component_func *handler, const wm_http_request *request,
                         const wm_http_callbacks *callbacks, void *data,
                         wm_http_exchange **exchange) {
    bool is_async = handler->type->element != NULL;
    ComponentState *state = handler->state;
    Message *message = NULL;
    wm_error *error = state->now.has_failed ? state_failure_copy(state)
                                            : message_from_host(state->store, request, &message);
    if (error != NULL) {
        return error;
    }
    wm_http_exchange *made = state_allocate(state, sizeof *made);
    error = made == NULL ? component_memory_failure() : NULL;
    if (made != NULL) {
        made->is_async = is_async;
        error = call_handler(made, handler, message);
    }
    if (made == NULL || error != NULL) {
        component_free(state->store, made);
        message_destroy(state->store, message);
        return error;
    }
    made->store = state->store;
    made->callbacks = callbacks;
    made->data = data;
    made->job.run = advance;
    made->farewell.run = say_farewell;
    list_append(&state->now.farewells, &made->farewell.link);
    made->references = is_async ? 1 : 2;
    made->is_head = text_equals(request->method, "HEAD");
    made->request = body_share(message->body);
    if (request->has_body) {
        made->request->source = &made->job;
    } else {
        made->is_host_silent = true;
        made->request->is_absent = true;
        body_end(made->request, NULL);
    }
    *exchange = made;
    return NULL;
}
