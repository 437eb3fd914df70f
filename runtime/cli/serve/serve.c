// The command `serve`: loads a component, starts a worker for each core, and hands each connection
// to the worker that has the fewest, until a signal ends that. Meanwhile it watches over them.
#include <errno.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "runtime/cli/serve/server.h"

enum {
    USUAL_MEMORY = 512 << 20,
    USUAL_CONNECTIONS = 10000,
    USUAL_INSTANCES = 256,
    USUAL_MIN_RATE = 256,
    USUAL_STALL_SECONDS = 30,
    USUAL_HEADER_SECONDS = 30,
    USUAL_IDLE_SECONDS = 1,
    // More would let a realloc move gigabytes, and a bad one hold up its worker for longer.
    USUAL_HOLD_SECONDS = 2,
    // A time limit is passed by at most this part of it, within the two bounds that follow.
    SWEEPS_PER_LIMIT = 8,
    SHORTEST_SWEEP_NANOSECONDS = 5000000,
    LONGEST_SWEEP_NANOSECONDS = 250000000,
    // How long accepting rests when the process or the system has no descriptor left.
    REST_MILLISECONDS = 50,
};

typedef struct Acceptor {
    Server *server;
    Worker *workers;
    size_t worker_count;  // that must be freed
    size_t running_count; // of those, the first so many
    int listener;
    int stopper; // the listener of --shutdown-addr, or -1
    int signals;
    uint64_t next_complaint;
    uint64_t next_look;      // at the workers; NEVER while all are at rest
    bool had_more_instances; // than one for each worker, at the latest look
} Acceptor;

// ---- Settings -----------------------------------------------------------------------------------

static uint64_t least(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

static void fill_in(uint64_t *setting, uint64_t usual) {
    *setting = *setting != 0 ? *setting : usual;
}

static uint64_t seconds(uint64_t count) {
    return count * CLI_NANOSECONDS_PER_SECOND;
}

static uint64_t core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0
               ? (uint64_t)CPU_COUNT(&cores)
               : (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

// The soft limit is for programs that use `select`. Gives the limit that then holds.
static uint64_t raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) {
        return UINT64_MAX;
    }
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

static void choose_settings(Server *server) {
    CliOptions *options = &server->options;
    options->address = options->address != NULL ? options->address : "127.0.0.1:8080";
    if (options->max_memory == CLI_NO_LIMIT) {
        // A limit on each memory must be within reach, and leave room for all else.
        uint64_t of_each = options->max_memory_size;
        options->max_memory =
            USUAL_MEMORY + (of_each != CLI_NO_LIMIT ? least(of_each, INT64_MAX) : 0);
    }
    // Half of the descriptors are left for guests.
    fill_in(&options->max_connections, least(USUAL_CONNECTIONS, raise_descriptor_limit() / 2));
    fill_in(&options->max_instances, USUAL_INSTANCES);
    fill_in(&options->workers, core_count());
    options->workers = least(options->workers, options->max_instances);
    // Whoever allows a request five minutes does not expect it to end after half of one.
    uint64_t total = options->timeout_nanoseconds;
    bool is_longer = total != CLI_NO_LIMIT && total > seconds(USUAL_STALL_SECONDS);
    fill_in(&options->stall_nanoseconds, is_longer ? total : seconds(USUAL_STALL_SECONDS));
    fill_in(&options->shutdown_nanoseconds, is_longer ? total : seconds(USUAL_STALL_SECONDS));
    // No slice ends while a function is compiled. One that was stopped there would be stopped in
    // every later request too.
    fill_in(&options->hold_nanoseconds,
            options->lazy ? options->stall_nanoseconds : seconds(USUAL_HOLD_SECONDS));
    fill_in(&options->min_rate, USUAL_MIN_RATE);
    fill_in(&options->header_nanoseconds, seconds(USUAL_HEADER_SECONDS));
    fill_in(&options->idle_instance_nanoseconds, seconds(USUAL_IDLE_SECONDS));
    uint64_t shortest =
        least(least(options->timeout_nanoseconds, options->stall_nanoseconds),
              least(options->header_nanoseconds, options->idle_instance_nanoseconds));
    shortest = least(shortest, least(options->hold_nanoseconds, options->shutdown_nanoseconds));
    uint64_t sweep = least(shortest / SWEEPS_PER_LIMIT, LONGEST_SWEEP_NANOSECONDS);
    server->sweep_nanoseconds =
        sweep > SHORTEST_SWEEP_NANOSECONDS ? sweep : SHORTEST_SWEEP_NANOSECONDS;
}

// ---- Watching -----------------------------------------------------------------------------------

// The engine's pools and the C library's heap both stay as large as the busiest moment made them.
static void give_back_memory(const Server *server) {
    wm_engine_trim(server->engine);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

// A worker wakes before it closes a connection, so in this order none that has work is missed.
static bool is_at_rest(const Worker *worker) {
    return worker->connection_count == 0 && !worker->is_awake;
}

static void look_at_workers(Acceptor *acceptor) {
    uint64_t now = monotonic_now();
    bool are_at_rest = true;
    bool has_more_instances = false;
    for (size_t index = 0; index < acceptor->worker_count; index++) {
        Worker *worker = &acceptor->workers[index];
        worker->is_held_up = watchdog_look(worker, now);
        are_at_rest &= is_at_rest(worker);
        has_more_instances |= worker->pool.instance_count > 1;
    }
    if (are_at_rest || (acceptor->had_more_instances && !has_more_instances)) {
        give_back_memory(acceptor->server);
    }
    acceptor->had_more_instances = has_more_instances;
    acceptor->next_look = are_at_rest ? NEVER : now + acceptor->server->sweep_nanoseconds;
}

// Gives the milliseconds until it is time again, or -1.
static int look_if_due(Acceptor *acceptor) {
    uint64_t now = monotonic_now();
    if (now >= acceptor->next_look) {
        look_at_workers(acceptor);
    }
    return acceptor->next_look == NEVER
               ? -1
               : (int)((acceptor->next_look - now) / NANOSECONDS_PER_MILLISECOND) + 1;
}

// ---- Accepting ----------------------------------------------------------------------------------

// A flood of refusals does not become a flood of lines.
static void complain(Acceptor *acceptor, const char *reason) {
    uint64_t now = monotonic_now();
    if (now >= acceptor->next_complaint) {
        acceptor->next_complaint = now + seconds(1);
        flockfile(stderr);
        cli_fail("cannot take a connection: %s", reason);
        funlockfile(stderr);
    }
}

static void turn_away(Acceptor *acceptor, int socket) {
    complain(acceptor, "too many are open (--max-connections)");
    RequestParser unread = {0};
    Response response = {0};
    response_fail(&response, &unread, HTTP_STATUS_SERVICE_UNAVAILABLE);
    send(socket, response.output.data, response.output.end, MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    recv(socket, response.output.data, response.output.capacity, 0); // or closing would reset it
    buffer_free(&response.output);
    close(socket);
}

static bool is_idler(const Worker *worker, const Worker *other) {
    return worker->is_held_up != other->is_held_up
               ? other->is_held_up
               : worker->connection_count < other->connection_count;
}

static void hand_over(Acceptor *acceptor, int socket) {
    Worker *idlest = acceptor->workers;
    size_t total = 0;
    for (size_t index = 0; index < acceptor->worker_count; index++) {
        Worker *worker = &acceptor->workers[index];
        total += worker->connection_count;
        idlest = is_idler(worker, idlest) ? worker : idlest;
    }
    if (total >= acceptor->server->options.max_connections) {
        turn_away(acceptor, socket);
        return;
    }
    if (acceptor->next_look == NEVER) {
        acceptor->next_look = monotonic_now() + acceptor->server->sweep_nanoseconds;
    }
    idlest->connection_count++;
    if (write(idlest->inbox[1], &socket, sizeof socket) != sizeof socket) {
        idlest->connection_count--;
        close(socket);
    }
}

// Takes at most a full backlog, so that a signal is seen also in a flood.
static void accept_connections(Acceptor *acceptor) {
    for (int count = 0; count < SOMAXCONN; count++) {
        int socket = accept4(acceptor->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0) {
            hand_over(acceptor, socket);
            continue;
        }
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
            complain(acceptor, strerror(errno));
            poll(NULL, 0, REST_MILLISECONDS);
        }
        return;
    }
}

static void accept_until_stopped(Acceptor *acceptor) {
    struct pollfd polls[] = {
        {.fd = acceptor->signals, .events = POLLIN},
        {.fd = acceptor->stopper, .events = POLLIN},
        {.fd = acceptor->listener, .events = POLLIN},
    };
    while (polls[0].revents == 0 && polls[1].revents == 0) {
        poll(polls, sizeof polls / sizeof *polls, look_if_due(acceptor));
        accept_connections(acceptor);
    }
    // Closing the listener would reset a connection that was never accepted.
    if (polls[1].revents != 0) {
        close(accept4(acceptor->stopper, NULL, NULL, SOCK_CLOEXEC));
    }
}

// ---- Starting and stopping ----------------------------------------------------------------------

static sigset_t stopping_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

// Connections inherit both options. With the second, a slow reader shows progress after a step, and
// not only after megabytes.
static bool open_listeners(Acceptor *acceptor) {
    const CliOptions *options = &acceptor->server->options;
    acceptor->listener = cli_open_listener(&(CliListener){options->address, true});
    if (acceptor->listener < 0) {
        return false;
    }
    setsockopt(acceptor->listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(acceptor->listener, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){2 * BODY_STEP},
               sizeof(int));
    if (options->shutdown_address != NULL) {
        acceptor->stopper = cli_open_listener(&(CliListener){options->shutdown_address, true});
    }
    return options->shutdown_address == NULL || acceptor->stopper >= 0;
}

// Each makes its first instance here, so that a component that cannot start is reported at once.
static bool make_workers(Acceptor *acceptor) {
    const CliOptions *options = &acceptor->server->options;
    acceptor->workers = cli_allocate(options->workers, sizeof(Worker));
    for (size_t index = 0; index < options->workers; index++) {
        size_t share = (options->max_instances / options->workers) +
                       (index < options->max_instances % options->workers);
        if (!worker_init(&acceptor->workers[acceptor->worker_count++], acceptor->server, share)) {
            return false;
        }
    }
    return true;
}

static bool start_workers(Acceptor *acceptor) {
    signal(SIGPIPE, SIG_IGN);
    sigset_t signals = stopping_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    acceptor->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    int error = acceptor->signals < 0 ? errno : 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    while (error == 0 && acceptor->running_count < acceptor->worker_count) {
        Worker *worker = &acceptor->workers[acceptor->running_count];
        error = pthread_create(&worker->thread, &attributes, worker_run, worker);
        acceptor->running_count += error == 0;
    }
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        cli_fail("cannot start the workers: %s", strerror(error));
    }
    return error == 0;
}

static void announce(const Acceptor *acceptor) {
    const CliOptions *options = &acceptor->server->options;
    cli_announce_listener(acceptor->listener, options->address, "serving HTTP on http://", "/");
    if (acceptor->stopper >= 0) {
        cli_announce_listener(acceptor->stopper, options->shutdown_address,
                              "listening for shutdown on ", "");
    }
}

// False if it has not ended within a sweep.
static bool try_to_join(const Worker *worker) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    uint64_t nanoseconds = (uint64_t)end.tv_nsec + worker->server->sweep_nanoseconds;
    end.tv_sec += (time_t)(nanoseconds / CLI_NANOSECONDS_PER_SECOND);
    end.tv_nsec = (long)(nanoseconds % CLI_NANOSECONDS_PER_SECOND);
    return pthread_timedjoin_np(worker->thread, NULL, &end) != ETIMEDOUT;
}

// From here on, one more signal ends the process at once.
static void stop(Acceptor *acceptor) {
    Server *server = acceptor->server;
    server->stop_deadline = saturating_sum(monotonic_now(), server->options.shutdown_nanoseconds);
    close(acceptor->listener);
    close(acceptor->stopper);
    struct signalfd_siginfo taken;
    if (read(acceptor->signals, &taken, sizeof taken) >= 0 || errno == EAGAIN) {
        sigset_t signals = stopping_signals();
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    }
    close(acceptor->signals);
    for (size_t index = 0; index < acceptor->worker_count; index++) {
        close(acceptor->workers[index].inbox[1]);
    }
    for (size_t index = 0; index < acceptor->running_count; index++) {
        while (!try_to_join(&acceptor->workers[index])) {
            look_at_workers(acceptor);
        }
    }
    for (size_t index = 0; index < acceptor->worker_count; index++) {
        worker_free(&acceptor->workers[index]);
    }
    free(acceptor->workers);
}

static int run_server(Server *server) {
    Acceptor acceptor = {.server = server, .listener = -1, .stopper = -1, .signals = -1};
    bool has_started =
        make_workers(&acceptor) && open_listeners(&acceptor) && start_workers(&acceptor);
    if (has_started) {
        announce(&acceptor);
        accept_until_stopped(&acceptor);
    }
    stop(&acceptor);
    return has_started ? CLI_SUCCESS : CLI_FAILURE;
}

int cli_serve_guest(const CliOptions *options, wm_engine *engine, const CliGuest *guest) {
    const char *path = options->operands[0];
    if (!cli_is_server(guest)) {
        return cli_fail("%s: %s", cli_file_name(path),
                        guest->component == NULL
                            ? "this is a module, and serve needs a component of wasi:http"
                            : "the component exports neither wasi:http/handler nor "
                              "wasi:http/incoming-handler");
    }
    cli_print_stats(options, guest);
    Server server = {.options = *options, .engine = engine, .stop_deadline = NEVER};
    choose_settings(&server);
    wm_component_linker *linker = NULL;
    wm_error *error = cli_component_linker_new(options, engine, &linker);
    if (error == NULL) {
        error = wm_component_linker_link(linker, guest->component, &server.linked);
    }
    int status = error != NULL ? cli_report(path, error) : run_server(&server);
    wm_linked_component_free(server.linked);
    wm_component_linker_free(linker);
    return status;
}
