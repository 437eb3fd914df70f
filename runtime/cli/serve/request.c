// Joins a connection to an exchange with a guest, and holds it to its time limits.
//
// Either side may end first. The connection lets go of the request when it is done or broken, and
// the library says when the guest is. The request lasts as long as the guest's side, or as the
// connection's if it never had a guest.
#include <inttypes.h>

#include "runtime/cli/serve/server.h"

void request_new(Connection *connection) {
    Worker *worker = connection->worker;
    const RequestParser *parser = &connection->parser;
    Request *request = cli_allocate(1, sizeof *request);
    request->worker = worker;
    request->connection = connection;
    request->start = worker->now;
    request->progress = worker->now;
    RequestLabel *label = &request->label;
    label->number = ++worker->server->request_count;
    label->method = llhttp_method_name(parser->machine.method);
    label->target_size = strnlen(parser_target(parser), sizeof label->target);
    memcpy(label->target, parser_target(parser), label->target_size);
    connection->request = request;
    worker->request_count++;
    list_append(&worker->pool.queue, &request->link);
}

static void free_request(Request *request) {
    if (request->connection != NULL) {
        request->connection->request = NULL;
        request->connection->since = request->worker->now;
        connection_wake(request->connection);
    }
    request->worker->request_count--;
    list_remove(&request->link);
    buffer_free(&request->kept_input);
    free(request);
}

// Time is not saved up, or a burst would pay for a long trickle after it.
static void earn_time(Request *request, size_t bytes) {
    uint64_t earned =
        (uint64_t)bytes * CLI_NANOSECONDS_PER_SECOND / request->worker->server->options.min_rate;
    reduce_lag(&request->lag, earned);
    reduce_lag(&request->instance->lag, earned);
}

// ---- What the guest does ------------------------------------------------------------------------

// Gives the connection, if there still is one.
static Connection *note_progress(Request *request) {
    if (request->connection != NULL) {
        request->progress = request->worker->now;
        connection_wake(request->connection);
    }
    return request->connection;
}

// Gives whether it has asked.
static bool ask_for_response(Request *request) {
    const Response *response = &request->connection->response;
    if (request->is_reading || !response->has_head || response->has_ended ||
        buffer_size(&response->output) >= BODY_STEP) {
        return false;
    }
    request->is_reading = true;
    wm_http_exchange_read(request->exchange, BODY_STEP);
    return true;
}

static void on_head(void *data, const wm_http_response *head) {
    Request *request = data;
    Connection *connection = note_progress(request);
    if (connection != NULL) {
        connection->response.is_last |= request->worker->is_stopping;
        response_add_head(&connection->response, &connection->parser, head);
        ask_for_response(request);
    }
}

static void on_body(void *data, wm_bytes bytes) {
    Request *request = data;
    Connection *connection = note_progress(request);
    request->is_reading = false;
    earn_time(request, bytes.size);
    if (connection != NULL) {
        response_add_body(&connection->response, bytes);
        ask_for_response(request);
    }
}

// The failure of an instance is logged once, when its backtrace is known.
static void on_end(void *data, wm_http_outcome outcome, const char *reason,
                   wm_http_fields trailers) {
    Request *request = data;
    Instance *instance = request->instance;
    Connection *connection = note_progress(request);
    if (outcome == WM_HTTP_FAILED && instance->failed_count++ == 0) {
        instance->label = request->label;
    }
    if (connection == NULL) {
        return;
    }
    if (outcome == WM_HTTP_COMPLETE) {
        response_end(&connection->response, trailers);
        return;
    }
    if (outcome != WM_HTTP_FAILED) {
        log_request(&request->label, "%s", reason);
    }
    connection->response.is_last |= request->worker->is_stopping;
    bool is_late = request->passed != LIMIT_NONE || wm_store_is_interrupted(instance->store);
    response_fail(&connection->response, &connection->parser,
                  is_late ? HTTP_STATUS_GATEWAY_TIMEOUT : HTTP_STATUS_INTERNAL_SERVER_ERROR);
}

static void on_written(void *data, bool is_open) {
    Request *request = data;
    Connection *connection = note_progress(request);
    request->has_offer = false;
    request->takes_body &= is_open;
    if (connection != NULL && !request->is_asking) {
        connection->body = (wm_bytes){0};
    } else if (connection != NULL && is_open) {
        response_add_continue(&connection->response);
    }
    request->is_asking = false;
}

static void on_finished(void *data) {
    Request *request = data;
    request->instance->request_count--;
    request->instance->idle_since = request->worker->now;
    free_request(request);
}

static const wm_http_callbacks callbacks = {on_head,    on_body,     on_end,
                                            on_written, on_finished, on_body};

// ---- What the connection does -------------------------------------------------------------------

void request_start(Request *request, Instance *instance) {
    Connection *connection = request->connection;
    wm_http_field fields[MAX_FIELDS];
    wm_http_request head = parser_request(&connection->parser, fields);
    wm_error *error =
        wm_http_exchange_start(instance->handler, &head, &callbacks, request, &request->exchange);
    if (error != NULL) {
        request->exchange = NULL;
        bool is_invalid = wm_error_code(error) == WM_ERROR_ARGUMENT;
        log_failure(&request->label, 0, NULL, error);
        connection_refuse(connection,
                          is_invalid ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_INTERNAL_SERVER_ERROR);
        return;
    }
    request->instance = instance;
    request->takes_body = head.has_body;
    request->start = request->worker->now;
    request->progress = request->start;
    instance->label = request->label;
    instance->request_count++;
    instance->served++;
    instance->lag = 0;
    list_append(&instance->requests, &request->link);
    if (!connection->parser.has_ended) {
        if (connection->parser.expects_continue && connection->body.size == 0) {
            connection->response.owes_continue = true;
            request->is_asking = true;
            wm_http_exchange_write(request->exchange, (wm_bytes){0});
        }
        connection_wake(connection);
    }
    request_pump(request);
}

// Gives whether the guest has been told anything.
static bool offer_body(Request *request) {
    Connection *connection = request->connection;
    if (!request->takes_body) {
        connection->body.size = request->has_offer ? connection->body.size : 0;
        return false;
    }
    if (request->is_asking) {
        return false;
    }
    bool is_new = !request->has_offer && connection->body.size > 0;
    if (is_new) {
        request->has_offer = true;
        request->progress = request->worker->now;
        earn_time(request, connection->body.size);
        wm_http_exchange_write(request->exchange, connection->body);
    }
    if (connection->parser.has_ended) {
        wm_http_field fields[MAX_FIELDS];
        request->takes_body = false;
        wm_http_exchange_end_request(request->exchange,
                                     parser_trailers(&connection->parser, fields));
    }
    return is_new || connection->parser.has_ended;
}

void request_pump(Request *request) {
    if (request->exchange == NULL) {
        return;
    }
    bool has_offered = offer_body(request);
    if (ask_for_response(request) || has_offered) {
        instance_wake(request->instance);
    }
}

// The connection goes on with a copy of what it has not parsed.
static void keep_input(Request *request, Buffer *input) {
    request->kept_input = *input;
    *input = (Buffer){0};
    buffer_add(input, request->kept_input.data + request->kept_input.start,
               buffer_size(&request->kept_input));
}

void request_detach(Request *request, bool is_whole) {
    Connection *connection = request->connection;
    connection->request = NULL;
    request->connection = NULL;
    if (request->exchange == NULL) {
        free_request(request);
        return;
    }
    if (request->has_offer) {
        keep_input(request, &connection->input);
    }
    if (!is_whole) {
        wm_http_exchange_abandon(request->exchange);
        instance_wake(request->instance);
    }
}

// ---- Time ---------------------------------------------------------------------------------------

static bool waits_for_client(const Request *request) {
    const Connection *connection = request->connection;
    return connection != NULL && !is_computing(request->instance) &&
           (buffer_size(&connection->response.output) > 0 ||
            (request->takes_body && !request->has_offer && !request->is_asking));
}

static void drop_slow_client(Request *request, bool has_stalled) {
    const CliOptions *options = &request->worker->server->options;
    if (has_stalled) {
        log_request(&request->label, "timeout: the client has stalled for %g s",
                    (double)options->stall_nanoseconds / CLI_NANOSECONDS_PER_SECOND);
    } else {
        log_request(&request->label,
                    "timeout: the client moves less than %" PRIu64 " bytes a second (--min-rate)",
                    options->min_rate);
    }
    Connection *connection = request->connection;
    connection->is_broken = buffer_size(&connection->response.output) > 0;
    connection_refuse(connection, HTTP_STATUS_REQUEST_TIMEOUT);
    request->progress = request->worker->now; // the guest has as long again to give up
}

TimeLimit limit_of_request(const Server *server, uint64_t now, uint64_t start, uint64_t progress) {
    return now - start >= server->options.timeout_nanoseconds    ? LIMIT_TOTAL
           : now - progress >= server->options.stall_nanoseconds ? LIMIT_STALL
           : now >= server->stop_deadline                        ? LIMIT_SHUTDOWN
                                                                 : LIMIT_NONE;
}

// Lag is counted in sweeps, so a client is not blamed for time in which the worker was held up.
void request_check_time(Request *request) {
    const Server *server = request->worker->server;
    const CliOptions *options = &server->options;
    uint64_t now = request->worker->now;
    bool has_stalled = now - request->progress >= options->stall_nanoseconds;
    if (request->instance == NULL) {
        if (has_stalled || now >= server->stop_deadline) {
            log_request(&request->label, "no instance became free (%s)",
                        has_stalled ? "--max-instances" : "--shutdown-timeout");
            connection_refuse(request->connection, HTTP_STATUS_SERVICE_UNAVAILABLE);
        }
        return;
    }
    if (request->passed != LIMIT_NONE) {
        return;
    }
    bool is_up_to_client = waits_for_client(request);
    if (is_up_to_client && (has_stalled || request->lag > options->stall_nanoseconds)) {
        drop_slow_client(request, has_stalled);
        return;
    }
    request->passed = limit_of_request(server, now, request->start, request->progress);
    // An instance's lag may be one sweep ahead of the clock.
    uint64_t most_lag = saturating_sum(options->stall_nanoseconds, server->sweep_nanoseconds);
    if (request->passed == LIMIT_NONE && request->instance->lag > most_lag) {
        request->passed = LIMIT_RATE;
    }
    if (is_up_to_client) {
        request->lag += server->sweep_nanoseconds;
    }
}
