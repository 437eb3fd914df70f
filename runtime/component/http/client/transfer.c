// A transfer looks its host up, has libcurl speak HTTP/1.1 to it, and answers the guest.
//
// Whatever happens is only noted, and posts the transfer's job, which takes the next step.
#include "runtime/component/http/transfer.h"

#include "runtime/component/http/client/chunks.h"
#include "runtime/component/http/client/curl.h"
#include "runtime/component/http/destination.h"

#ifdef WASMUNCH_HAVE_CURL

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/component/wasi/context.h"
#include "runtime/platform/sync.h"
#include "runtime/wasi/host/network/lookup.h"

enum {
    // What a transfer counts against the memory limit for libcurl: its two buffers, and TLS.
    LIBRARY_BYTES = 256 << 10,
    MOST_TRIED_ADDRESSES = 16,
    SWITCHING_PROTOCOLS = 101,
};

typedef enum Phase {
    PHASE_NEW,
    PHASE_LOOKING_UP,
    PHASE_CONNECTING,
    PHASE_AWAITING_HEAD,
    PHASE_RECEIVING,
} Phase;

struct HttpTransfer {
    CurlTask task;
    wm_store *store;
    Phase phase;
    HttpError error; // the first reason to stop
    TransferCallback callback;
    void *data;
    Watch watch; // for the lookup, and then for the timeouts
    uint64_t connect_deadline;

    Destination destination;
    HostLookup *lookup;
    HttpErrorCode socket_error; // why the latest address has got no socket
    bool has_made_socket;
    struct curl_slist *addresses;

    Message *request;
    struct curl_slist *header_lines;
    size_t charge;

    Message *response; // until the callback has it
    Body *response_body;
    uint64_t response_length; // or WM_UNLIMITED
    size_t line_count;        // of the head, and then of the trailers
    size_t line_bytes;
    Chunks chunks;
    bool seems_closed; // the connection; see follow_closing
};

static void wake(HttpTransfer *transfer) {
    job_wake(transfer->store, &transfer->task.job);
}

static void stop_with(HttpTransfer *transfer, const HttpError *error) {
    if (transfer->error.code == HTTP_NO_ERROR) {
        transfer->error = *error;
    }
    wake(transfer);
}

static void stop(HttpTransfer *transfer, HttpErrorCode code) {
    stop_with(transfer, HTTP_ERROR(code));
}

static bool is_method(const HttpTransfer *transfer, const char *method) {
    return text_equals(transfer->request->parts[PART_METHOD], method);
}

// ---- Timeouts -----------------------------------------------------------------------------------

static uint64_t deadline_of(const HttpTransfer *transfer, TimeoutKind kind) {
    const RequestOptions *options = &transfer->request->options;
    uint64_t now = options->has_timeout[kind] ? monotonic_time() : NO_DEADLINE;
    return now + MIN(options->nanoseconds[kind], NO_DEADLINE - now);
}

static void time_out(Watch *watch) {
    HttpTransfer *transfer = CONTAINER_OF(watch, HttpTransfer, watch);
    stop(transfer,
         transfer->phase == PHASE_CONNECTING ? HTTP_CONNECTION_TIMEOUT : HTTP_READ_TIMEOUT);
}

static void set_deadline(HttpTransfer *transfer, uint64_t deadline) {
    watch_start(transfer->store, &transfer->watch, (wm_wait){0}, deadline, time_out);
}

// ---- Sockets ------------------------------------------------------------------------------------

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address) {
    (void)purpose;
    HttpTransfer *transfer = data;
    HostAddress peer;
    if (!host_address_from_system(&address->addr, &peer) ||
        !destination_allows(transfer->store, &transfer->destination, &peer)) {
        transfer->socket_error = HTTP_IP_PROHIBITED;
        return CURL_SOCKET_BAD;
    }
    curl_socket_t made = CURL_SOCKET_BAD;
    HostError error = curl_socket_open(transfer->task.client, address, &made);
    if (error != HOST_SUCCESS) {
        bool is_limit = error == EMFILE || error == ENFILE || error == ENOMEM;
        transfer->socket_error = is_limit ? HTTP_CONNECTION_LIMIT : HTTP_IP_UNROUTABLE;
        return CURL_SOCKET_BAD;
    }
    transfer->has_made_socket = true;
    return made;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's
static int note_connection(void *data, char *peer, char *own, int peer_port, int own_port) {
    (void)peer;
    (void)own;
    (void)peer_port;
    (void)own_port;
    HttpTransfer *transfer = data;
    transfer->phase = PHASE_AWAITING_HEAD;
    set_deadline(transfer, deadline_of(transfer, TIMEOUT_FIRST_BYTE));
    wake(transfer);
    return CURL_PREREQFUNC_OK;
}

// ---- Sending ------------------------------------------------------------------------------------

static bool append_line(struct curl_slist **list, const char *line) {
    struct curl_slist *longer = libcurl.slist_append(*list, line);
    *list = longer != NULL ? longer : *list;
    return longer != NULL;
}

// To libcurl, a header with no value is "name;", and "name:" takes away one of its own.
static bool append_fields(struct curl_slist **list, const Fields *fields, bool are_headers) {
    size_t size = fields->size + sizeof ": ";
    char *line = component_allocate(fields->store, size, NULL);
    bool is_whole = line != NULL;
    for (uint32_t index = 0; is_whole && index < fields->count; index++) {
        wm_http_field field = fields->items[index];
        bool is_empty = are_headers && without_blanks(field.value).size == 0;
        (void)snprintf(line, size, "%s%s%s", field.name.data, is_empty ? ";" : ": ",
                       is_empty ? "" : field.value.data);
        is_whole =
            equals_in_any_case(field.name, text_of("content-length")) || append_line(list, line);
    }
    component_free(fields->store, line);
    return is_whole;
}

static size_t give_body(char *buffer, size_t item_size, size_t count, void *data) {
    HttpTransfer *transfer = data;
    Body *body = transfer->request->body;
    Bytes unread = body_unread(body);
    size_t size = MIN(unread.size, item_size * count);
    if (body_has_failed(body)) {
        stop_with(transfer, &body->error);
        return CURL_READFUNC_ABORT;
    }
    if (size == 0 && !body->has_ended) {
        transfer->task.pauses |= CURLPAUSE_SEND;
        return CURL_READFUNC_PAUSE;
    }
    if (size > 0) {
        memcpy(buffer, unread.data, size);
        body_consume(body, size);
    }
    if (transfer->phase == PHASE_AWAITING_HEAD) {
        set_deadline(transfer, deadline_of(transfer, TIMEOUT_FIRST_BYTE));
    }
    wake(transfer);
    return size;
}

static int give_trailers(struct curl_slist **list, void *data) {
    const Fields *trailers = ((HttpTransfer *)data)->request->body->trailers;
    return trailers == NULL || append_fields(list, trailers, false) ? CURL_TRAILERFUNC_OK
                                                                    : CURL_TRAILERFUNC_ABORT;
}

// The length to announce, or WM_UNLIMITED for chunks. A GET that has no body so far is taken to
// have none, since a guest need not finish one before it waits for the response.
static uint64_t choose_length(const HttpTransfer *transfer) {
    const Body *body = transfer->request->body;
    uint64_t length = 0;
    (void)fields_content_length(transfer->request->headers, &length);
    if (is_method(transfer, "HEAD")) {
        return 0;
    }
    if (length != WM_UNLIMITED) {
        return length;
    }
    if (body->length == 0 && is_method(transfer, "GET")) {
        return 0;
    }
    const Fields *headers = transfer->request->headers;
    bool has_trailers = fields_view(body->trailers).count > 0 ||
                        fields_find(headers, text_of("trailer"), 0) < headers->count;
    return (body->has_ended || body->is_absent) && !has_trailers ? body->length : WM_UNLIMITED;
}

// ---- Receiving ----------------------------------------------------------------------------------

// Null after it has stopped the transfer.
static Fields *collect_fields(HttpTransfer *transfer, unsigned origin, HttpErrorCode too_large) {
    Fields *fields = fields_new(transfer->store, transfer->line_count, transfer->line_bytes);
    FieldError error = fields != NULL ? FIELD_IS_FINE : FIELD_LACKS_MEMORY;
    struct curl_header *header = NULL;
    while (error == FIELD_IS_FINE &&
           (header = libcurl.easy_nextheader(transfer->task.easy, origin, -1, header)) != NULL) {
        // Some versions leave the end of the line in an empty value.
        bool is_empty = header->value[strspn(header->value, "\r\n")] == '\0';
        error =
            fields_receive(fields, text_of(header->name), text_of(is_empty ? "" : header->value));
    }
    transfer->line_count = 0;
    transfer->line_bytes = 0;
    if (error != FIELD_IS_FINE) {
        fields_release(fields);
        stop(transfer, error == FIELD_IS_TOO_LARGE ? too_large : HTTP_PROTOCOL_ERROR);
        return NULL;
    }
    return fields;
}

// libcurl is done only when the request is too, and the guest may be waiting for this end first.
static void await_more(HttpTransfer *transfer) {
    Body *body = transfer->response_body;
    if (body->length == transfer->response_length) {
        body_end(body, NULL);
    } else if (body_room(body) == 0) {
        curl_task_pause_input(&transfer->task);
    }
    set_deadline(transfer, body->has_ended || body_room(body) == 0
                               ? NO_DEADLINE
                               : deadline_of(transfer, TIMEOUT_BETWEEN_BYTES));
}

// libcurl shows these bytes before it decodes them.
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's
static int see_bytes(CURL *easy, curl_infotype kind, char *bytes, size_t size, void *data) {
    (void)easy;
    HttpTransfer *transfer = data;
    if (kind == CURLINFO_DATA_IN) {
        chunks_follow(&transfer->chunks, (Bytes){(const uint8_t *)bytes, size});
    }
    if (transfer->chunks.place == CHUNK_AT_END) {
        wake(transfer);
    }
    return 0;
}

static void end_with_trailers(HttpTransfer *transfer) {
    Fields *trailers = collect_fields(transfer, CURLH_TRAILER, HTTP_RESPONSE_TRAILERS_SIZE);
    if (trailers != NULL) {
        body_end(transfer->response_body, trailers->count > 0 ? fields_share(trailers) : NULL);
        fields_release(trailers);
    }
}

// If libcurl has not taken the bytes for chunks, it has passed on more of them than were data.
static void follow_chunks(HttpTransfer *transfer) {
    const Body *body = transfer->response_body;
    bool is_sound = !transfer->task.is_done || transfer->task.result == CURLE_SEND_ERROR;
    if (transfer->chunks.place == CHUNK_AT_END && body != NULL && !body->has_ended &&
        body->length == transfer->chunks.length && is_sound) {
        set_deadline(transfer, NO_DEADLINE);
        end_with_trailers(transfer);
    }
}

// While its sending is paused, libcurl may say nothing of a connection that has closed, and only
// stop watching it. Once resumed it ends the transfer if the response is whole, or pauses again.
static void follow_closing(HttpTransfer *transfer) {
    CurlTask *task = &transfer->task;
    const Body *body = transfer->response_body;
    if (task->is_done || task->pauses != CURLPAUSE_SEND || (body != NULL && body->has_ended)) {
        return;
    }
    if (task->is_watched) {
        transfer->seems_closed = false;
    } else if (transfer->seems_closed) {
        stop(transfer, HTTP_RESPONSE_INCOMPLETE);
    } else {
        transfer->seems_closed = true;
        curl_task_resume(task, CURLPAUSE_SEND);
    }
}

static bool take_head(HttpTransfer *transfer) {
    long status = 0;
    (void)libcurl.easy_getinfo(transfer->task.easy, CURLINFO_RESPONSE_CODE, &status);
    if (status == SWITCHING_PROTOCOLS || status < LOWEST_STATUS || status > UINT16_MAX) {
        stop(transfer, status == SWITCHING_PROTOCOLS ? HTTP_UPGRADE_FAILED : HTTP_PROTOCOL_ERROR);
        return false;
    }
    if (status < LOWEST_FINAL_STATUS) {
        return true;
    }
    Fields *headers = collect_fields(transfer, CURLH_HEADER, HTTP_RESPONSE_HEADERS_SIZE);
    Message *response = headers != NULL ? message_new(headers, false) : NULL;
    if (response == NULL) {
        return false;
    }
    struct curl_header *coding = NULL;
    if (is_method(transfer, "HEAD") || !status_has_body((uint16_t)status)) {
        transfer->response_length = 0;
    } else if (libcurl.easy_header(transfer->task.easy, "transfer-encoding", 0, CURLH_HEADER, -1,
                                   &coding) != CURLHE_MISSING ||
               !fields_content_length(headers, &transfer->response_length)) {
        transfer->response_length = WM_UNLIMITED;
    }
    response->status = (uint16_t)status;
    response->body->source = &transfer->task.job;
    transfer->response = response;
    transfer->response_body = body_share(response->body);
    transfer->phase = PHASE_RECEIVING;
    await_more(transfer);
    wake(transfer);
    return true;
}

// libcurl keeps the lines, and reads them. This only counts them, and sees the end of a head.
static size_t take_line(const char *line, size_t item_size, size_t count, void *data) {
    enum {
        SPARE_LINES = 16,       // for statuses and informational responses
        SPARE_BYTES = 16 << 10, // and for what stands around names and values
    };
    HttpTransfer *transfer = data;
    size_t size = item_size * count;
    bool is_head = transfer->phase != PHASE_RECEIVING;
    transfer->line_count++;
    transfer->line_bytes += size;
    if (transfer->line_count > MAX_FIELDS + SPARE_LINES ||
        transfer->line_bytes > MAX_FIELDS_BYTES + SPARE_BYTES) {
        stop(transfer, is_head ? HTTP_RESPONSE_HEADERS_SIZE : HTTP_RESPONSE_TRAILERS_SIZE);
        return 0;
    }
    bool ends_head = is_head && size > 0 && (line[0] == '\r' || line[0] == '\n');
    return !ends_head || take_head(transfer) ? size : 0;
}

static size_t take_body(const char *bytes, size_t item_size, size_t count, void *data) {
    HttpTransfer *transfer = data;
    Body *body = transfer->response_body;
    size_t size = item_size * count;
    if (body == NULL || !body_write(body, bytes, size)) {
        return 0;
    }
    await_more(transfer);
    transfer->seems_closed = false;
    return size;
}

// ---- Beginning ----------------------------------------------------------------------------------

#define SET(option, value) \
    (libcurl.easy_setopt(transfer->task.easy, CURLOPT_##option, value) == CURLE_OK)

static const char *host_setting(const char *name) {
    const char *value = secure_getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

// Either variable takes the place of both the file and the folder that libcurl was built with.
// With some TLS libraries it has no folder, and refuses even to be told of none.
static bool set_trust(const HttpTransfer *transfer) {
    const char *file = host_setting("SSL_CERT_FILE");
    const char *folder = host_setting("SSL_CERT_DIR");
    return (file == NULL && folder == NULL) ||
           (SET(CAINFO, file) && (SET(CAPATH, folder) || folder == NULL));
}

// Beyond these, libcurl follows no redirect, reads no netrc, and keeps no cookies unless asked to.
static bool set_policy(const HttpTransfer *transfer) {
    return SET(PROTOCOLS_STR, "http,https") && SET(PROXY, "") && SET(NOSIGNAL, 1L) &&
           SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(SSL_VERIFYPEER, 1L) &&
           SET(SSL_VERIFYHOST, 2L) && SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
           set_trust(transfer);
}

static bool set_callbacks(HttpTransfer *transfer) {
    return SET(OPENSOCKETFUNCTION, open_socket) && SET(OPENSOCKETDATA, transfer) &&
           SET(CLOSESOCKETFUNCTION, curl_socket_close) &&
           SET(CLOSESOCKETDATA, transfer->task.client) && SET(PREREQFUNCTION, note_connection) &&
           SET(PREREQDATA, transfer) && SET(READFUNCTION, give_body) && SET(READDATA, transfer) &&
           SET(TRAILERFUNCTION, give_trailers) && SET(TRAILERDATA, transfer) &&
           SET(HEADERFUNCTION, take_line) && SET(HEADERDATA, transfer) &&
           SET(WRITEFUNCTION, take_body) && SET(WRITEDATA, transfer) &&
           SET(DEBUGFUNCTION, see_bytes) && SET(DEBUGDATA, transfer);
}

// The URL has only the host, so that libcurl sends the path just as the guest has it.
static bool set_request_line(const HttpTransfer *transfer) {
    const Destination *to = &transfer->destination;
    char url[HOST_NAME_SIZE + sizeof "https://[]:65535/"];
    (void)snprintf(url, sizeof url, "http%s://%s%s%s:%u/", to->is_secure ? "s" : "",
                   to->is_bracketed ? "[" : "", to->host, to->is_bracketed ? "]" : "", to->port);
    wm_name method = transfer->request->parts[PART_METHOD];
    wm_name path = transfer->request->parts[PART_PATH];
    char *texts = component_allocate(transfer->store, method.size + path.size + 3, NULL);
    if (texts == NULL) {
        return false;
    }
    char *target = texts + method.size + 1;
    bool needs_root = path.size == 0 || path.data[0] == '?';
    memcpy(texts, method.data, method.size);
    target[0] = '/';
    if (path.size > 0) {
        memcpy(target + needs_root, path.data, path.size);
    }
    bool is_set = SET(URL, url) && SET(CUSTOMREQUEST, texts) && SET(REQUEST_TARGET, target);
    component_free(transfer->store, texts);
    return is_set;
}

static bool set_headers(HttpTransfer *transfer) {
    uint64_t length = choose_length(transfer);
    body_expect(transfer->request->body, length);
    bool uploads = length > 0 || is_method(transfer, "POST") || is_method(transfer, "PUT") ||
                   is_method(transfer, "PATCH");
    // Only then does libcurl call see_bytes, in place of printing.
    bool may_answer_early = length > 0;
    curl_off_t size = length == WM_UNLIMITED ? -1 : (curl_off_t)length;
    return append_fields(&transfer->header_lines, transfer->request->headers, true) &&
           append_line(&transfer->header_lines, "Accept:") &&
           append_line(&transfer->header_lines, "Expect:") &&
           SET(HTTPHEADER, transfer->header_lines) && SET(VERBOSE, (long)may_answer_early) &&
           (!is_method(transfer, "HEAD") || SET(NOBODY, 1L)) &&
           (!uploads || (SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, size)));
}

static void connect_to_host(HttpTransfer *transfer) {
    transfer->phase = PHASE_CONNECTING;
    set_deadline(transfer, transfer->connect_deadline);
    if (!set_policy(transfer) || !set_callbacks(transfer) || !set_request_line(transfer) ||
        !set_headers(transfer) || !SET(RESOLVE, transfer->addresses) ||
        !curl_task_run(&transfer->task)) {
        HttpError error = http_internal_error("libcurl cannot set up the request");
        stop_with(transfer, &error);
    }
    wake(transfer);
}

// Tells libcurl those that are allowed, in an entry that expires, so that it looks nothing up.
static HttpErrorCode note_addresses(HttpTransfer *transfer, const HostAddresses *found) {
    const Destination *to = &transfer->destination;
    char entry[HOST_NAME_SIZE +
               sizeof "+:65535:" + (MOST_TRIED_ADDRESSES * (INET6_ADDRSTRLEN + sizeof "[],"))];
    size_t size = (size_t)snprintf(entry, sizeof entry, "+%s:%u", to->host, to->port);
    size_t count = 0;
    for (size_t index = 0; index < found->count && count < MOST_TRIED_ADDRESSES; index++) {
        HostAddress peer = found->items[index];
        char text[INET6_ADDRSTRLEN];
        peer.port = to->port;
        if (destination_allows(transfer->store, to, &peer) &&
            inet_ntop(peer.is_ipv6 ? AF_INET6 : AF_INET, peer.bytes, text, sizeof text) != NULL) {
            size += (size_t)snprintf(entry + size, sizeof entry - size, "%c%s%s%s",
                                     count++ == 0 ? ':' : ',', peer.is_ipv6 ? "[" : "", text,
                                     peer.is_ipv6 ? "]" : "");
        }
    }
    if (count == 0) {
        return HTTP_IP_PROHIBITED;
    }
    return append_line(&transfer->addresses, entry) ? HTTP_NO_ERROR : HTTP_INTERNAL_ERROR;
}

static void end_lookup(HttpTransfer *transfer) {
    watch_stop(transfer->store, &transfer->watch);
    if (transfer->lookup != NULL) {
        host_lookup_free(transfer->lookup);
        wasi_give_descriptor(transfer->store);
        transfer->lookup = NULL;
    }
}

static void follow_lookup(Watch *watch) {
    HttpTransfer *transfer = CONTAINER_OF(watch, HttpTransfer, watch);
    HostAddresses found;
    HostError error = host_lookup_result(transfer->lookup, &found);
    if (error == EAGAIN && monotonic_time() < transfer->connect_deadline) {
        wm_wait wait = {host_lookup_signal(transfer->lookup)->descriptor, WM_READABLE};
        watch_start(transfer->store, watch, wait, transfer->connect_deadline, follow_lookup);
        return;
    }
    end_lookup(transfer);
    HttpErrorCode code = error == EAGAIN ? HTTP_DNS_TIMEOUT : HTTP_DNS_ERROR;
    code = error == HOST_SUCCESS ? note_addresses(transfer, &found) : code;
    if (code == HTTP_NO_ERROR) {
        connect_to_host(transfer);
    } else {
        stop(transfer, code);
    }
}

static void begin(HttpTransfer *transfer) {
    transfer->connect_deadline = deadline_of(transfer, TIMEOUT_CONNECT);
    if (!transfer->destination.needs_lookup) {
        connect_to_host(transfer);
    } else if (wasi_take_descriptor(transfer->store) != HOST_SUCCESS) {
        stop(transfer, HTTP_CONNECTION_LIMIT);
    } else if (host_lookup_start(wasi_identity(transfer->store), transfer->destination.host,
                                 &transfer->lookup) != HOST_SUCCESS) {
        wasi_give_descriptor(transfer->store);
        stop(transfer, HTTP_CONNECTION_LIMIT);
    } else {
        transfer->phase = PHASE_LOOKING_UP;
        follow_lookup(&transfer->watch);
    }
}

// ---- Ending -------------------------------------------------------------------------------------

static HttpErrorCode reason_for_no_connection(const HttpTransfer *transfer) {
    long number = 0;
    if (!transfer->has_made_socket && transfer->socket_error != HTTP_NO_ERROR) {
        return transfer->socket_error;
    }
    (void)libcurl.easy_getinfo(transfer->task.easy, CURLINFO_OS_ERRNO, &number);
    switch (number) {
    case ENETUNREACH:
    case EHOSTUNREACH:
        return HTTP_IP_UNROUTABLE;
    case ETIMEDOUT:
        return HTTP_CONNECTION_TIMEOUT;
    default:
        return HTTP_CONNECTION_REFUSED;
    }
}

static HttpErrorCode code_for_result(const HttpTransfer *transfer) {
    switch (transfer->task.result) {
    case CURLE_URL_MALFORMAT:
        return HTTP_URI_INVALID;
    case CURLE_COULDNT_RESOLVE_HOST:
        return HTTP_DNS_ERROR;
    case CURLE_COULDNT_CONNECT:
        return reason_for_no_connection(transfer);
    case CURLE_OPERATION_TIMEDOUT:
        return HTTP_CONNECTION_TIMEOUT;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CIPHER:
        return HTTP_TLS_PROTOCOL_ERROR;
    case CURLE_PEER_FAILED_VERIFICATION:
        return HTTP_TLS_CERTIFICATE_ERROR;
    case CURLE_SSL_CACERT_BADFILE:
        return HTTP_CONFIGURATION_ERROR;
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_FAIL_REWIND:
        return HTTP_CONNECTION_TERMINATED;
    case CURLE_OK: // with no head
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return HTTP_RESPONSE_INCOMPLETE;
    case CURLE_BAD_CONTENT_ENCODING:
        return HTTP_TRANSFER_CODING;
    case CURLE_UNSUPPORTED_PROTOCOL: // the response is not HTTP
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_BAD_FUNCTION_ARGUMENT: // a header has no colon
        return HTTP_PROTOCOL_ERROR;
    default:
        return HTTP_INTERNAL_ERROR;
    }
}

static void take_result(HttpTransfer *transfer) {
    if (transfer->task.result != CURLE_OK || transfer->response_body == NULL) {
        HttpError error = {.code = code_for_result(transfer)};
        if (error.code == HTTP_INTERNAL_ERROR) {
            error = http_internal_error(libcurl.easy_strerror(transfer->task.result));
        }
        stop_with(transfer, &error);
        return;
    }
    end_with_trailers(transfer);
}

// A request of a known length has been sent with its last byte, whenever the guest ends it.
static void leave_request(const HttpTransfer *transfer) {
    Body *body = transfer->request->body;
    if (transfer->error.code != HTTP_NO_ERROR) {
        body_leave_as_sink(body, &transfer->error);
    } else if (body_unread(body).size > 0 || body->length != body->expected_length) {
        body_leave_as_sink(body, HTTP_ERROR(HTTP_CONNECTION_TERMINATED));
    } else {
        body->is_discarded = true;
        body_leave_as_sink(body, NULL);
    }
}

static void finalize_transfer(void *data) {
    HttpTransfer *transfer = data;
    curl_task_close(&transfer->task);
    libcurl.slist_free_all(transfer->header_lines);
    libcurl.slist_free_all(transfer->addresses);
    end_lookup(transfer);
    quota_give(&transfer->store->quota, transfer->charge);
}

// The messages need no finalizer: when the store's memory is freed, theirs is too.
static void transfer_free(HttpTransfer *transfer) {
    wm_store *store = transfer->store;
    leave_request(transfer);
    message_destroy(store, transfer->request);
    if (transfer->response_body != NULL) {
        body_fail(transfer->response_body, &transfer->error);
        body_leave_as_source(transfer->response_body);
    }
    if (transfer->response != NULL) {
        message_destroy(store, transfer->response);
    }
    component_free(store, transfer);
}

void transfer_cancel(HttpTransfer *transfer) {
    stop(transfer, HTTP_CONNECTION_TERMINATED);
    transfer_free(transfer);
}

// ---- From start to end --------------------------------------------------------------------------

static void follow_bodies(HttpTransfer *transfer) {
    Body *sent = transfer->request->body;
    const Body *received = transfer->response_body;
    if (body_has_failed(sent)) {
        stop_with(transfer, &sent->error);
    } else if (received != NULL && received->is_refused && !received->has_ended) {
        stop(transfer, HTTP_CONNECTION_TERMINATED);
    }
    if (transfer->error.code != HTTP_NO_ERROR || transfer->phase < PHASE_AWAITING_HEAD) {
        return;
    }
    follow_chunks(transfer);
    follow_closing(transfer);
    if (body_is_drained(sent)) {
        body_close(sent, NULL);
    }
    // A head may have ended the sending, which libcurl notices only if that is not paused.
    if (sent->has_ended || body_unread(sent).size > 0 || transfer->response != NULL) {
        curl_task_resume(&transfer->task, CURLPAUSE_SEND);
    }
    if (received != NULL && body_room(received) > 0 &&
        (transfer->task.pauses & CURLPAUSE_RECV) != 0) {
        set_deadline(transfer, received->has_ended ? NO_DEADLINE
                                                   : deadline_of(transfer, TIMEOUT_BETWEEN_BYTES));
        curl_task_resume(&transfer->task, CURLPAUSE_RECV);
    }
}

static void advance(Job *job) {
    HttpTransfer *transfer = CONTAINER_OF(job, HttpTransfer, task.job);
    follow_bodies(transfer);
    if (transfer->phase == PHASE_NEW && transfer->error.code == HTTP_NO_ERROR) {
        begin(transfer);
    }
    if (transfer->task.is_done) {
        take_result(transfer);
    }
    HttpError error = transfer->error;
    Message *response = transfer->response;
    TransferCallback callback = transfer->callback;
    void *data = transfer->data;
    bool answers = callback != NULL && (response != NULL || error.code != HTTP_NO_ERROR);
    if (answers) {
        transfer->callback = NULL;
        transfer->response = NULL;
    }
    if (transfer->task.is_done || error.code != HTTP_NO_ERROR) {
        transfer_free(transfer);
    }
    if (answers) {
        callback(data, response, &error);
    }
}

// It begins from the scheduler. By then the guest has often written all of a small body, which so
// needs no chunks.
HttpTransfer *transfer_start(Message *request, TransferCallback callback, void *data,
                             HttpError *error) {
    wm_store *store = request->store;
    Destination destination;
    *error = (HttpError){.code = destination_find(request, &destination)};
    CurlClient *client = error->code == HTTP_NO_ERROR ? curl_client_of(store, error) : NULL;
    if (client == NULL) {
        message_refuse(request, error);
        return NULL;
    }
    size_t charge = LIBRARY_BYTES + (2 * request->headers->size);
    HttpTransfer *transfer = component_allocate(store, sizeof *transfer, finalize_transfer);
    if (transfer != NULL) {
        transfer->store = store;
        transfer->charge = quota_take(&store->quota, charge) ? charge : 0;
    }
    if (transfer == NULL || transfer->charge == 0 || !curl_task_open(&transfer->task, client)) {
        component_free(store, transfer);
        *error = http_internal_error("the request would pass the memory limit");
        message_refuse(request, error);
        return NULL;
    }
    transfer->task.job.run = advance;
    transfer->callback = callback;
    transfer->data = data;
    transfer->destination = destination;
    transfer->request = request;
    (void)message_take_body(request, &transfer->task.job);
    return transfer;
}

#endif
