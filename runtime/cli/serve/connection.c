// Moves bytes between one client's socket and its requests, which it takes one at a time.
//
// Both directions move at once, and neither holds more than a step. Nothing is read while the guest
// has yet to take what was read before, and the guest is asked for nothing while the output is
// full. Events come by their edges, so a socket counts as ready until a call has shown otherwise.
#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/cli/serve/server.h"

enum {
    // Closing a socket that has unread input resets it, and the client may lose the response.
    LINGER_NANOSECONDS = 2000000000
};

static void begin_phase(Connection *connection, Phase phase) {
    connection->phase = phase;
    connection->since = connection->worker->now;
}

void connection_open(Worker *worker, int socket) {
    Connection *connection = cli_allocate(1, sizeof *connection);
    *connection = (Connection){
        .worker = worker,
        .socket = socket,
        .can_read = true,
        .can_write = true,
    };
    parser_reset(&connection->parser);
    begin_phase(connection, PHASE_HEAD);
    list_append(&worker->connections, &connection->link);
    struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.ptr = connection}};
    connection->is_broken = epoll_ctl(worker->epoll, EPOLL_CTL_ADD, socket, &event) != 0;
    connection_wake(connection);
}

static void close_connection(Connection *connection) {
    if (connection->request != NULL) {
        request_detach(connection->request, false);
    }
    // Such a body ends with the connection, so only a reset shows that it is not whole.
    if (connection->phase == PHASE_EXCHANGE && connection->is_broken &&
        connection->response.framing == FRAMING_CLOSE) {
        setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    }
    connection->worker->connection_count--;
    close(connection->socket);
    list_remove(&connection->link);
    list_remove(&connection->ready_link);
    buffer_free(&connection->input);
    buffer_free(&connection->parser.text);
    buffer_free(&connection->response.output);
    free(connection);
}

void connection_note_events(Connection *connection, uint32_t events) {
    connection->can_read |= (events & (EPOLLIN | EPOLLRDHUP | EPOLLHUP)) != 0;
    connection->can_write |= (events & EPOLLOUT) != 0;
    connection->has_hung_up |= (events & (EPOLLRDHUP | EPOLLHUP)) != 0;
    connection->is_broken |= (events & EPOLLERR) != 0;
    connection_wake(connection);
}

void connection_refuse(Connection *connection, uint16_t status) {
    if (connection->request != NULL) {
        request_detach(connection->request, false);
    }
    connection->response.is_last = true;
    connection->parser.refusal = status;
    response_fail(&connection->response, &connection->parser, status);
    begin_phase(connection, PHASE_EXCHANGE);
    connection_wake(connection);
}

// ---- Sending ------------------------------------------------------------------------------------

static void send_output(Connection *connection) {
    Buffer *output = &connection->response.output;
    size_t size = buffer_size(output);
    if (size == 0 || !connection->can_write) {
        return;
    }
    ssize_t sent = send(connection->socket, output->data + output->start, size, MSG_NOSIGNAL);
    if (sent < 0) {
        connection->can_write = false;
        connection->is_broken |= errno != EAGAIN;
        return;
    }
    buffer_take(output, (size_t)sent);
    connection->can_write = (size_t)sent == size;
    connection->since = connection->worker->now;
    if (connection->request != NULL) {
        connection->request->progress = connection->since;
    }
}

// A guest may still read the body when it has answered.
static bool exchange_is_over(const Connection *connection) {
    const Response *response = &connection->response;
    if (connection->phase != PHASE_EXCHANGE || !response->has_ended ||
        buffer_size(&response->output) > 0) {
        return false;
    }
    bool is_wanted = connection->request != NULL && connection->request->takes_body;
    return response->is_cut_short ||
           (!is_wanted && (connection->parser.has_ended || response->is_last));
}

// Gives whether the connection stays open.
static bool end_exchange(Connection *connection) {
    const RequestParser *parser = &connection->parser;
    const Response *response = &connection->response;
    if (connection->request != NULL) {
        request_detach(connection->request, !response->is_cut_short);
    }
    connection->body = (wm_bytes){0};
    if (response->is_cut_short && response->framing == FRAMING_CLOSE) {
        connection->is_broken = true;
        return false;
    }
    if (response->is_last || response->is_cut_short) {
        bool expects_no_more = parser->has_ended && !parser->keeps_alive && parser->refusal == 0 &&
                               buffer_size(&connection->input) == 0;
        begin_phase(connection, PHASE_LINGERING);
        return !expects_no_more && shutdown(connection->socket, SHUT_WR) == 0;
    }
    parser_reset(&connection->parser);
    response_reset(&connection->response);
    buffer_shrink(&connection->input);
    begin_phase(connection, PHASE_HEAD);
    return true;
}

// ---- Receiving ----------------------------------------------------------------------------------

static bool wants_input(const Connection *connection) {
    const RequestParser *parser = &connection->parser;
    const Request *request = connection->request;
    if (connection->phase == PHASE_LINGERING) {
        return true;
    }
    return !parser->has_ended && parser->refusal == 0 &&
           (request == NULL || (request->exchange != NULL && connection->body.size == 0));
}

// False at the end of the input.
static bool receive(Connection *connection) {
    Buffer *input = &connection->input;
    size_t room = connection->phase == PHASE_HEAD ? SMALL_BUFFER : BODY_STEP;
    ssize_t size = recv(connection->socket, buffer_reserve(input, room), room, 0);
    if (size < 0) {
        connection->can_read = false;
        connection->is_broken |= errno != EAGAIN;
        return true;
    }
    input->end += (size_t)size;
    connection->can_read = (size_t)size == room || connection->has_hung_up;
    return size > 0;
}

static void parse(Connection *connection) {
    RequestParser *parser = &connection->parser;
    connection->body = parser_take(parser, &connection->input);
    if (parser->refusal != 0) {
        connection_refuse(connection, parser->refusal);
    } else if (connection->phase == PHASE_HEAD && parser->has_head) {
        begin_phase(connection, PHASE_EXCHANGE);
        request_new(connection);
    } else if (connection->request != NULL) {
        request_pump(connection->request);
    }
}

// Takes one step, so that a fast client cannot hold the worker. Gives whether it stays open.
static bool take_input(Connection *connection) {
    Buffer *input = &connection->input;
    if (buffer_size(input) == 0 && connection->can_read && !receive(connection)) {
        if (connection->phase == PHASE_LINGERING || !connection->parser.has_begun) {
            return false;
        }
        connection_refuse(connection, HTTP_STATUS_BAD_REQUEST);
    } else if (connection->phase == PHASE_LINGERING) {
        buffer_take(input, buffer_size(input));
    } else if (buffer_size(input) > 0) {
        parse(connection);
    }
    if ((connection->can_read && wants_input(connection)) || exchange_is_over(connection)) {
        connection_wake(connection);
    }
    return !connection->worker->is_stopping || connection->parser.has_begun ||
           connection->phase != PHASE_HEAD;
}

// ---- Going on -----------------------------------------------------------------------------------

void connection_advance(Connection *connection) {
    send_output(connection);
    if (connection->request != NULL) {
        request_pump(connection->request);
    }
    bool is_open = !connection->is_broken;
    if (is_open && exchange_is_over(connection)) {
        is_open = end_exchange(connection);
    }
    if (is_open && wants_input(connection)) {
        is_open = take_input(connection);
    }
    if (!is_open || connection->is_broken) {
        close_connection(connection);
    }
}

// While it has a request, that keeps the time.
void connection_check_time(Connection *connection) {
    const CliOptions *options = &connection->worker->server->options;
    uint64_t limit = connection->phase == PHASE_HEAD       ? options->header_nanoseconds
                     : connection->phase == PHASE_EXCHANGE ? options->stall_nanoseconds
                                                           : LINGER_NANOSECONDS;
    uint64_t now = connection->worker->now;
    bool must_stop =
        now >= connection->worker->server->stop_deadline && connection->phase != PHASE_LINGERING;
    if (connection->request != NULL || (now - connection->since < limit && !must_stop)) {
        return;
    }
    if (connection->phase == PHASE_HEAD && connection->parser.has_begun) {
        connection_refuse(connection, HTTP_STATUS_REQUEST_TIMEOUT);
    } else {
        connection->is_broken = true;
        close_connection(connection);
    }
}
