// The event loop of one thread, over its connections and its instances.
//
// Connections are in an epoll set. What guests wait for is not, since a guest may close a
// descriptor at any time: it is asked for anew before each wait, and polled beside that set.
#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cli/serve/server.h"

enum {
    EVENTS_AT_ONCE = 128,
};

uint64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * CLI_NANOSECONDS_PER_SECOND) + (uint64_t)now.tv_nsec;
}

bool worker_init(Worker *worker, Server *server, size_t most_instances) {
    *worker = (Worker){.server = server, .inbox = {-1, -1}, .now = monotonic_now()};
    pthread_mutex_init(&worker->turn.lock, NULL);
    list_init(&worker->connections);
    list_init(&worker->ready);
    pool_set_up(&worker->pool, most_instances);
    worker->epoll = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {EPOLLIN, {.ptr = NULL}};
    if (worker->epoll < 0 || pipe2(worker->inbox, O_CLOEXEC) != 0 ||
        epoll_ctl(worker->epoll, EPOLL_CTL_ADD, worker->inbox[0], &event) != 0) {
        cli_fail("cannot make an event loop: %s", strerror(errno));
        return false;
    }
    return cli_report(server->options.operands[0], pool_add_first_instance(worker)) == CLI_SUCCESS;
}

void worker_free(Worker *worker) {
    pool_free_instances(&worker->pool);
    close(worker->epoll);
    close(worker->inbox[0]);
    pthread_mutex_destroy(&worker->turn.lock);
}

static void read_inbox(Worker *worker) {
    worker->is_awake = true;
    int sockets[EVENTS_AT_ONCE];
    ssize_t size = read(worker->inbox[0], sockets, sizeof sockets);
    for (ssize_t index = 0; index < size / (ssize_t)sizeof *sockets; index++) {
        connection_open(worker, sockets[index]);
    }
    if (size != 0) {
        return;
    }
    epoll_ctl(worker->epoll, EPOLL_CTL_DEL, worker->inbox[0], NULL);
    worker->is_stopping = true;
    // A request may have arrived on one that seems idle.
    FOR_EACH_LINK(link, &worker->connections) {
        connection_note_events(ITEM_OF(link, Connection, link), EPOLLIN);
    }
}

// ---- Waiting ------------------------------------------------------------------------------------

static void add_poll(Buffer *polls, int descriptor, unsigned events) {
    struct pollfd entry = {
        .fd = descriptor,
        .events =
            (short)((events & WM_READABLE ? POLLIN : 0) | (events & WM_WRITABLE ? POLLOUT : 0)),
    };
    buffer_add(polls, &entry, sizeof entry);
}

// Gives the earliest of their deadlines and `deadline`.
static uint64_t gather_waits(Pool *pool, Buffer *polls, uint64_t deadline) {
    FOR_EACH_LINK(link, &pool->waiting) {
        Instance *instance = ITEM_OF(link, Instance, turn_link);
        const wm_wait *waits = wm_components_waits(instance->store, &instance->wait_count);
        instance->first_wait = polls->end / sizeof(struct pollfd);
        for (size_t index = 0; index < instance->wait_count; index++) {
            add_poll(polls, waits[index].descriptor, waits[index].events);
        }
        deadline = instance->deadline < deadline ? instance->deadline : deadline;
    }
    return deadline;
}

// Wakes the instances whose wait is over, and gives whether a connection has an event.
static bool wait_with_guests(Worker *worker, Buffer *polls, uint64_t deadline) {
    buffer_take(polls, buffer_size(polls));
    add_poll(polls, worker->epoll, WM_READABLE);
    deadline = gather_waits(&worker->pool, polls, deadline);
    uint64_t left = deadline > worker->now ? deadline - worker->now : 0;
    struct timespec timeout = {(time_t)(left / CLI_NANOSECONDS_PER_SECOND),
                               (long)(left % CLI_NANOSECONDS_PER_SECOND)};
    struct pollfd *entries = (struct pollfd *)polls->data;
    size_t count = polls->end / sizeof *entries;
    bool is_unknown = count == 1 && left == 0;
    if (!is_unknown) {
        ppoll(entries, count, deadline == NEVER ? NULL : &timeout, NULL);
        worker->now = monotonic_now();
    }
    FOR_EACH_LINK(link, &worker->pool.waiting) {
        Instance *instance = ITEM_OF(link, Instance, turn_link);
        bool is_over = instance->deadline <= worker->now;
        for (size_t index = 0; index < instance->wait_count; index++) {
            is_over |= entries[instance->first_wait + index].revents != 0;
        }
        if (is_over) {
            instance_wake(instance);
        }
    }
    return is_unknown || entries[0].revents != 0;
}

// A sweep is never far off, so the milliseconds fit.
static void wait_for_events(Worker *worker, Buffer *polls, uint64_t deadline) {
    int milliseconds = 0;
    if (!list_is_empty(&worker->pool.waiting)) {
        if (!wait_with_guests(worker, polls, deadline)) {
            return;
        }
    } else if (deadline == NEVER) {
        milliseconds = -1;
    } else if (deadline > worker->now) {
        milliseconds = (int)((deadline - worker->now) / NANOSECONDS_PER_MILLISECOND) + 1;
    }
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(worker->epoll, events, EVENTS_AT_ONCE, milliseconds);
    worker->now = monotonic_now();
    for (int index = 0; index < count; index++) {
        if (events[index].data.ptr == NULL) {
            read_inbox(worker);
        } else {
            connection_note_events(events[index].data.ptr, events[index].events);
        }
    }
}

// ---- Working ------------------------------------------------------------------------------------

// Moves those that are ready now out of the way, so that each gets one turn.
static void advance_connections(Worker *worker) {
    Link due;
    list_take_all(&due, &worker->ready);
    for (Link *link = NULL; (link = list_take_first(&due)) != NULL;) {
        connection_advance(ITEM_OF(link, Connection, ready_link));
    }
}

// A response is sent before the next request is read, and before its instance is cleaned.
static void take_turns(Worker *worker) {
    Link due;
    list_take_all(&due, &worker->ready);
    Link later;
    list_init(&later);
    Link *link = NULL;
    do {
        pool_run(worker);
        advance_connections(worker);
        pool_clean_spent(&worker->pool);
        while (!list_is_empty(&worker->ready)) {
            list_append(&later, worker->ready.next);
        }
        link = list_take_first(&due);
        if (link != NULL) {
            connection_advance(ITEM_OF(link, Connection, ready_link));
        }
    } while (link != NULL);
    list_take_all(&worker->ready, &later);
}

// Gives when to do so again.
static uint64_t sweep(Worker *worker) {
    FOR_EACH_LINK(link, &worker->connections) {
        connection_check_time(ITEM_OF(link, Connection, link));
    }
    bool is_needed = pool_check_time(worker) || !list_is_empty(&worker->connections);
    worker->is_awake = is_needed;
    return is_needed ? worker->now + worker->server->sweep_nanoseconds : NEVER;
}

void *worker_run(void *data) {
    Worker *worker = data;
    Buffer polls = {0};
    uint64_t next_sweep = NEVER;
    while (!worker->is_stopping || worker->request_count > 0 ||
           !list_is_empty(&worker->connections)) {
        bool has_work = !list_is_empty(&worker->ready) || pool_has_work(&worker->pool);
        wait_for_events(worker, &polls, has_work ? 0 : next_sweep);
        bool is_due = next_sweep == NEVER || worker->now >= next_sweep;
        take_turns(worker);
        if (is_due) {
            next_sweep = sweep(worker);
        }
        pool_run_computing(worker);
    }
    buffer_free(&polls);
    pool_free_instances(&worker->pool);
    return NULL;
}
