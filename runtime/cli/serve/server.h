// The parts of `wasmunch serve`; docs/serve.md explains how they work together.
//
// Only the Server, a Turn and what is atomic are shared between threads. All else belongs to one
// worker. A callback of the library never frees a connection or runs a store: it puts them in a
// list for the worker's loop.
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "runtime/cli/serve/list.h"
#include "runtime/cli/serve/log.h"
#include "runtime/cli/serve/response.h"

#define NEVER UINT64_MAX

enum {
    // The most of a body that waits in the server, in each direction of each connection.
    BODY_STEP = 64 << 10,
    // Guests have stacks of their own. This is for host functions, and more than musl would give.
    WORKER_STACK_BYTES = 8 << 20,
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

typedef struct Server {
    CliOptions options; // with the defaults of serve
    wm_engine *engine;
    wm_linked_component *linked;
    uint64_t sweep_nanoseconds; // between two looks at the time limits
    uint64_t start_cost;        // the most processor time that a worker's first instance took
    atomic_uint_fast64_t request_count;
    atomic_uint_fast64_t stop_deadline; // NEVER until it is told to stop
} Server;

// The one that a request or a guest has passed.
typedef enum TimeLimit {
    LIMIT_NONE,
    LIMIT_TOTAL,
    LIMIT_STALL,
    LIMIT_RATE, // of a guest that computes
    LIMIT_HOLD,
    LIMIT_SHUTDOWN,
} TimeLimit;

// The guest that a worker runs now, as the main thread sees it.
typedef struct Turn {
    pthread_mutex_t lock; // of all that follows
    wm_store *store;      // null between turns
    uint64_t allowance;   // of processor time
    bool is_seen;         // by the main thread, which has then set the next two
    uint64_t seen_at;
    uint64_t seen_used; // the worker's processor time then
    TimeLimit passed;   // for which the store has been interrupted
} Turn;

typedef struct Pool {
    Link instances;
    atomic_size_t instance_count;
    size_t most_instances;
    Link queue; // of requests that have no instance yet
    Link open;  // instances that take another request, the latest first
    // An instance is in at most one of these four.
    Link ready;     // has been given something to do
    Link computing; // has used up a time slice
    Link waiting;   // for a descriptor or a time
    Link spent;     // is to return to its checkpoint
} Pool;

typedef struct Worker {
    Server *server;
    pthread_t thread;
    int epoll;
    int inbox[2]; // a pipe of accepted sockets; its end tells the worker to stop
    atomic_size_t connection_count;
    Link connections;
    Link ready; // connections that may have something to do
    Pool pool;
    size_t request_count;
    uint64_t now; // by CLOCK_MONOTONIC, as of the last wait or guest
    bool is_stopping;
    atomic_bool is_awake; // false while only a new connection can give it work
    Turn turn;
    bool is_held_up; // by a turn, at the latest look; only for the main thread
} Worker;

typedef struct Instance {
    Link link;
    Link open_link;
    Link turn_link;
    Worker *worker;
    wm_store *store;
    wm_component_func *handler;
    GuestOutput outputs[2];
    Link requests;
    size_t request_count;
    uint64_t served;      // since it was clean
    uint64_t clean_bytes; // that it used then
    uint64_t idle_since;
    uint64_t lag;      // how long it has computed, less its pauses and what bytes have earned
    uint64_t deadline; // while it waits
    size_t first_wait; // in the worker's array for poll
    size_t wait_count;
    RequestLabel label; // of the request that a failure is logged under
    size_t failed_count;
    bool is_async; // its handler
    bool has_checkpoint;
    uint64_t slices_in_a_row; // that it has used up
    bool is_retired;          // it takes no more requests until it is clean again
} Instance;

typedef struct Connection Connection;

// It lasts from the head of a request until its handler has finished, which may be long after the
// response.
typedef struct Request {
    Link link; // in the queue, or in its instance
    Worker *worker;
    Connection *connection; // null once that has gone on
    Instance *instance;     // null in the queue, as is the next
    wm_http_exchange *exchange;
    RequestLabel label;
    uint64_t start;
    uint64_t progress; // when a part of a body last moved
    uint64_t lag; // how long it has waited for its client, less the time that bytes have earned
    Buffer kept_input; // holds the body that was on offer when the connection went on
    bool has_offer;    // the guest has yet to take the connection's `body`
    bool is_asking;    // by an empty write, whether the guest wants the body at all
    bool takes_body;   // the guest does, and has not been told of its end
    bool is_reading;   // the guest has been asked for more of the response
    TimeLimit passed;
} Request;

typedef enum Phase {
    PHASE_HEAD,      // it waits for the head of a request
    PHASE_EXCHANGE,  // until both the request and the response have ended
    PHASE_LINGERING, // all is sent, and it waits for the client to close
} Phase;

struct Connection {
    Link link;
    Link ready_link;
    Worker *worker;
    int socket;
    Phase phase;
    uint64_t since; // when the phase began, or in an exchange when bytes were last sent
    Buffer input;
    RequestParser parser;
    wm_bytes body; // in `input`, which is not read into until the guest has taken this
    Response response;
    Request *request;
    bool can_read;
    bool can_write;
    bool has_hung_up; // the client sends no more than is here already
    bool is_broken;
};

static inline uint64_t saturating_sum(uint64_t left, uint64_t right) {
    return left < NEVER - right ? left + right : NEVER;
}

static inline void reduce_lag(uint64_t *lag, uint64_t nanoseconds) {
    *lag -= nanoseconds < *lag ? nanoseconds : *lag;
}

// watchdog.c

// Between these two the main thread may interrupt the store. The second gives why it has.
void turn_begin(Turn *turn, wm_store *store, uint64_t allowance);
TimeLimit turn_end(Turn *turn);
uint64_t processor_time(pthread_t thread);
// For the main thread. Gives whether the worker is still in the turn that it was in last time.
bool watchdog_look(Worker *worker, uint64_t now);

// worker.c

uint64_t monotonic_now(void);
// False comes after a message. A worker is freed also then, once its inbox has been closed.
bool worker_init(Worker *worker, Server *server, size_t most_instances);
void *worker_run(void *data);
void worker_free(Worker *worker);

// connection.c

// Takes over the socket.
void connection_open(Worker *worker, int socket);
void connection_note_events(Connection *connection, uint32_t events);
// Each of these two may free it.
void connection_advance(Connection *connection);
void connection_check_time(Connection *connection);
// Answers with this status if it still can, lets go of the request, and then closes.
void connection_refuse(Connection *connection, uint16_t status);

static inline void connection_wake(Connection *connection) {
    if (!is_linked(&connection->ready_link)) {
        list_append(&connection->worker->ready, &connection->ready_link);
    }
}

// request.c

// Queues the request whose head the connection has read.
void request_new(Connection *connection);
// It frees the request if that cannot start.
void request_start(Request *request, Instance *instance);
// Passes on what the connection has of the request's body, and asks for more of the response.
void request_pump(Request *request);
// The guest goes on without the connection. Unless the exchange was whole, it is abandoned.
void request_detach(Request *request, bool is_whole);
// Ends it if it has passed a time limit, which frees it only in the queue.
void request_check_time(Request *request);
// The limit that a request with these times has passed. Any thread may ask.
TimeLimit limit_of_request(const Server *server, uint64_t now, uint64_t start, uint64_t progress);

// pool.c

void pool_set_up(Pool *pool, size_t most_instances);
// For the main thread, before the worker runs.
wm_error *pool_add_first_instance(Worker *worker);
void pool_free_instances(Pool *pool);
// Starts the requests that can be, and runs the instances that are ready.
void pool_run(Worker *worker);
// Gives a time slice to the instance that has waited longest for one.
void pool_run_computing(Worker *worker);
void pool_clean_spent(Pool *pool);
bool pool_has_work(const Pool *pool);
// Holds requests and idle instances to their limits. False if there is nothing left to watch.
bool pool_check_time(Worker *worker);
void instance_wake(Instance *instance);

static inline bool is_computing(const Instance *instance) {
    return instance->slices_in_a_row > 0;
}
