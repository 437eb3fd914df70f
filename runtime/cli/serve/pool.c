// A worker's instances: which takes a request, when each runs, and when it is made clean again.
//
// Each has a store of its own, with a checkpoint from before its first request. One that is retired
// finishes the requests that it has, and then returns there. A handler of WASI 0.2 retires with
// its first request, so both versions take the same path.
#include <inttypes.h>

#include "runtime/cli/serve/server.h"

enum {
    // How long a guest that computes holds up the rest of its worker.
    TIME_SLICE_NANOSECONDS = 5000000,
    // A guest gets so many before another instance is made, which takes about as long for a large
    // component. So a slice that was lost to another process does not make the pool grow.
    SLICES_WORTH_WAITING = 4,
    // As in Wasmtime, for a handler that is async.
    USUAL_REUSE_COUNT = 128,
    USUAL_CONCURRENT_COUNT = 16,
    // An instance may take so many times as long to make as the first did, besides --hold-timeout.
    START_COST_FACTOR = 10,
    LONGEST_CAUSE = 160,
};

void pool_set_up(Pool *pool, size_t most_instances) {
    *pool = (Pool){.most_instances = most_instances};
    Link *lists[] = {&pool->instances, &pool->queue,   &pool->open, &pool->ready,
                     &pool->computing, &pool->waiting, &pool->spent};
    for (size_t index = 0; index < sizeof lists / sizeof *lists; index++) {
        list_init(lists[index]);
    }
}

// ---- Making and cleaning ------------------------------------------------------------------------

static void end_lines(Instance *instance) {
    log_end_guest_line(&instance->outputs[0]);
    log_end_guest_line(&instance->outputs[1]);
}

static void free_instance(Instance *instance) {
    wm_store_free(instance->store);
    end_lines(instance);
    buffer_free(&instance->outputs[0].line);
    buffer_free(&instance->outputs[1].line);
    list_remove(&instance->link);
    list_remove(&instance->open_link);
    list_remove(&instance->turn_link);
    instance->worker->pool.instance_count--;
    free(instance);
}

void pool_free_instances(Pool *pool) {
    FOR_EACH_LINK(link, &pool->instances) {
        free_instance(ITEM_OF(link, Instance, link));
    }
}

// Gives the limit that the turn has failed for. One that has ended just in time is let off.
static TimeLimit end_turn(Instance *instance, const wm_error *error) {
    TimeLimit passed = turn_end(&instance->worker->turn);
    if (passed != LIMIT_NONE && error == NULL) {
        wm_store_clear_interrupt(instance->store);
    }
    return error != NULL && wm_error_trap(error) == WM_TRAP_INTERRUPTED ? passed : LIMIT_NONE;
}

static wm_error *prepare_store(Instance *instance) {
    const Server *server = instance->worker->server;
    wm_wasi *wasi = NULL;
    wm_error *error = wm_store_new(server->engine, &instance->store);
    error = error != NULL ? error : wm_wasi_new(&wasi);
    if (error != NULL) {
        return error;
    }
    cli_set_limits(&server->options, instance->store);
    wm_store_set_wasi(instance->store, wasi);
    for (wm_stream stream = WM_STDOUT; stream <= WM_STDERR; stream++) {
        GuestOutput *output = &instance->outputs[stream - WM_STDOUT];
        *output = (GuestOutput){.stream = stream, .has_prefix = !server->options.no_logging_prefix};
        if (!server->options.no_stream[stream]) {
            wm_wasi_set_output(wasi, stream, log_guest_bytes, output);
        }
    }
    error = cli_describe_system(&server->options, wasi, NULL);
    return error != NULL ? error
                         : wm_components_set_time_slice(instance->store, TIME_SLICE_NANOSECONDS);
}

static wm_error *instantiate(Instance *instance, uint64_t timeout, TimeLimit *passed) {
    const Server *server = instance->worker->server;
    wm_error *error = prepare_store(instance);
    error = error != NULL ? error : wm_store_set_timeout(instance->store, timeout);
    if (error != NULL) {
        return error;
    }
    wm_component_instance *made = NULL;
    turn_begin(
        &instance->worker->turn, instance->store,
        saturating_sum(server->options.hold_nanoseconds, START_COST_FACTOR * server->start_cost));
    error = wm_linked_component_instantiate(server->linked, instance->store, &made);
    *passed = end_turn(instance, error);
    error = error != NULL ? error : wm_store_set_timeout(instance->store, WM_UNLIMITED);
    if (error != NULL) {
        return error;
    }
    instance->handler = wm_http_handler(made);
    if (instance->handler == NULL) {
        return wm_trap_new("its export of wasi:http has no function handle of the right type");
    }
    instance->is_async = wm_component_type_is_async(wm_component_func_type(instance->handler));
    end_lines(instance);
    // One that holds a resource of the host from its start is made anew each time.
    error = wm_store_checkpoint(instance->store);
    instance->has_checkpoint = error == NULL;
    wm_error_free(error);
    instance->clean_bytes = wm_store_bytes_used(instance->store);
    return NULL;
}

static wm_error *add_instance(Worker *worker, uint64_t timeout, TimeLimit *passed) {
    Pool *pool = &worker->pool;
    Instance *instance = cli_allocate(1, sizeof *instance);
    instance->worker = worker;
    list_init(&instance->requests);
    list_append(&pool->instances, &instance->link);
    pool->instance_count++;
    wm_error *error = instantiate(instance, timeout, passed);
    worker->now = monotonic_now();
    if (error != NULL) {
        free_instance(instance);
        return error;
    }
    instance->idle_since = worker->now;
    list_prepend(&pool->open, &instance->open_link);
    return NULL;
}

// No other thread watches this one, so the store keeps the time. A short limit on requests must not
// keep the server from starting on a busy machine.
wm_error *pool_add_first_instance(Worker *worker) {
    Server *server = worker->server;
    uint64_t total = server->options.timeout_nanoseconds;
    uint64_t stall = server->options.stall_nanoseconds;
    uint64_t timeout =
        saturating_sum(total < stall ? total : stall, server->options.hold_nanoseconds);
    uint64_t before = processor_time(pthread_self());
    wm_error *error = add_instance(worker, timeout, &(TimeLimit){LIMIT_NONE});
    uint64_t cost = processor_time(pthread_self()) - before;
    server->start_cost = cost > server->start_cost ? cost : server->start_cost;
    return error;
}

// Ends all that is under way in it, and gives whether it can serve again.
static bool restore(Instance *instance) {
    wm_error *error = instance->has_checkpoint ? wm_store_restore(instance->store) : NULL;
    bool is_clean = instance->has_checkpoint && error == NULL;
    wm_error_free(error);
    if (!is_clean) {
        wm_store_free(instance->store);
        instance->store = NULL;
    }
    end_lines(instance);
    return is_clean;
}

static void reopen(Instance *instance) {
    if (wm_store_is_interrupted(instance->store)) {
        wm_store_clear_interrupt(instance->store);
    }
    instance->served = 0;
    instance->failed_count = 0;
    instance->slices_in_a_row = 0;
    instance->is_retired = false;
    list_remove(&instance->turn_link);
    list_prepend(&instance->worker->pool.open, &instance->open_link);
}

static void clean(Instance *instance) {
    if (restore(instance)) {
        reopen(instance);
    } else {
        free_instance(instance);
    }
}

void pool_clean_spent(Pool *pool) {
    for (Link *link = NULL; (link = list_take_first(&pool->spent)) != NULL;) {
        clean(ITEM_OF(link, Instance, turn_link));
    }
}

// ---- Running ------------------------------------------------------------------------------------

static double in_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / CLI_NANOSECONDS_PER_SECOND;
}

// Gives `cause`, or null for no limit.
static const char *describe_limit(char cause[LONGEST_CAUSE], const Worker *worker,
                                  TimeLimit limit) {
    const CliOptions *options = &worker->server->options;
    switch (limit) {
    case LIMIT_NONE:
        return NULL;
    case LIMIT_TOTAL:
        snprintf(cause, LONGEST_CAUSE, "timeout: not finished after %g s (--timeout)",
                 in_seconds(options->timeout_nanoseconds));
        break;
    case LIMIT_STALL:
        snprintf(cause, LONGEST_CAUSE, "timeout: no progress for %g s (--stall-timeout)",
                 in_seconds(options->stall_nanoseconds));
        break;
    case LIMIT_RATE:
        snprintf(cause, LONGEST_CAUSE,
                 "timeout: it has computed for %g s (--stall-timeout) and moves less than %" PRIu64
                 " bytes a second (--min-rate)",
                 in_seconds(options->stall_nanoseconds), options->min_rate);
        break;
    case LIMIT_HOLD:
        snprintf(cause, LONGEST_CAUSE,
                 "timeout: over %g s in a call that cannot be suspended (--hold-timeout)",
                 in_seconds(options->hold_nanoseconds));
        break;
    case LIMIT_SHUTDOWN:
        snprintf(cause, LONGEST_CAUSE,
                 "timeout: not finished %g s after the server was told to stop "
                 "(--shutdown-timeout)",
                 in_seconds(options->shutdown_nanoseconds));
        break;
    }
    return cause;
}

// Its requests end as it is restored, and only then is their number known.
static void fail(Instance *instance, wm_error *error, TimeLimit passed) {
    char cause[LONGEST_CAUSE];
    passed = wm_error_trap(error) == WM_TRAP_INTERRUPTED ? passed : LIMIT_NONE;
    bool is_clean = restore(instance);
    log_failure(&instance->label, instance->failed_count - (instance->failed_count > 0),
                describe_limit(cause, instance->worker, passed), error);
    if (is_clean) {
        reopen(instance);
    } else {
        free_instance(instance);
    }
}

static bool takes_another(Instance *instance) {
    const CliOptions *options = &instance->worker->server->options;
    bool is_async = instance->is_async;
    uint64_t reuses = options->reuse_count != 0 ? options->reuse_count
                      : is_async                ? USUAL_REUSE_COUNT
                                                : 1;
    uint64_t at_once = !is_async                        ? 1
                       : options->concurrent_count != 0 ? options->concurrent_count
                                                        : USUAL_CONCURRENT_COUNT;
    // So a request starts with at least half of the room that a clean instance has.
    uint64_t most_bytes = (instance->clean_bytes / 2) + (options->max_memory / 2) + 1;
    instance->is_retired |=
        instance->served >= reuses || wm_store_bytes_used(instance->store) > most_bytes;
    return !instance->is_retired && !is_computing(instance) && instance->request_count < at_once;
}

static bool has_served_its_last(const Instance *instance) {
    return instance->is_retired && instance->request_count == 0;
}

// Puts it in the lists that it now belongs in.
static void file_instance(Instance *instance) {
    Pool *pool = &instance->worker->pool;
    instance->slices_in_a_row = instance->deadline == 0 ? instance->slices_in_a_row + 1 : 0;
    if (!takes_another(instance)) {
        list_remove(&instance->open_link);
    } else if (!is_linked(&instance->open_link)) {
        list_prepend(&pool->open, &instance->open_link);
    }
    size_t wait_count = 0;
    wm_components_waits(instance->store, &wait_count);
    bool has_work = wait_count > 0 || instance->deadline != NEVER;
    // An async guest may have work left when all its handlers have returned.
    if (has_served_its_last(instance) && !(instance->is_async && has_work)) {
        list_append(&pool->spent, &instance->turn_link);
    } else if (has_work) {
        list_append(is_computing(instance) ? &pool->computing : &pool->waiting,
                    &instance->turn_link);
    } else {
        list_remove(&instance->turn_link);
    }
}

// Runs it until it waits, or for one time slice. If it has `passed` a limit, that stops it.
static void run_instance(Instance *instance, TimeLimit passed) {
    Worker *worker = instance->worker;
    uint64_t end = worker->now + TIME_SLICE_NANOSECONDS;
    if (passed != LIMIT_NONE) {
        wm_store_interrupt(instance->store);
    }
    turn_begin(&worker->turn, instance->store, worker->server->options.hold_nanoseconds);
    wm_error *error = NULL;
    while (error == NULL) {
        error = wm_components_run(instance->store);
        instance->deadline = wm_components_deadline(instance->store);
        worker->now = monotonic_now();
        if (instance->deadline != 0 || worker->now >= end) {
            break;
        }
    }
    TimeLimit passed_in_turn = end_turn(instance, error);
    if (error != NULL) {
        fail(instance, error, passed != LIMIT_NONE ? passed : passed_in_turn);
    } else {
        file_instance(instance);
    }
}

void instance_wake(Instance *instance) {
    if (!is_computing(instance)) {
        list_append(&instance->worker->pool.ready, &instance->turn_link);
    }
}

static bool can_start_request(const Pool *pool) {
    return !list_is_empty(&pool->queue) &&
           (!list_is_empty(&pool->open) || pool->instance_count < pool->most_instances);
}

// The last of those that compute is the one that ran last.
static void make_room(Worker *worker) {
    Pool *pool = &worker->pool;
    pool_clean_spent(pool);
    while (list_is_empty(&pool->open) && !list_is_empty(&pool->computing)) {
        Instance *latest = ITEM_OF(pool->computing.previous, Instance, turn_link);
        if (latest->slices_in_a_row >= SLICES_WORTH_WAITING) {
            break;
        }
        run_instance(latest, LIMIT_NONE);
        pool_clean_spent(pool);
    }
    // A request comes before what a guest does after its last.
    FOR_EACH_LINK(link, &pool->waiting) {
        if (can_start_request(pool)) {
            return;
        }
        if (has_served_its_last(ITEM_OF(link, Instance, turn_link))) {
            clean(ITEM_OF(link, Instance, turn_link));
        }
    }
}

// Running it at once lets the next request have the same instance, whose pages are in the cache.
static void start_first_request(Worker *worker) {
    Pool *pool = &worker->pool;
    Request *request = ITEM_OF(pool->queue.next, Request, link);
    if (worker->now >= worker->server->stop_deadline) {
        request_check_time(request); // which refuses it
        return;
    }
    TimeLimit passed = LIMIT_NONE;
    wm_error *error =
        list_is_empty(&pool->open) ? add_instance(worker, WM_UNLIMITED, &passed) : NULL;
    if (error != NULL) {
        char cause[LONGEST_CAUSE];
        log_failure(&request->label, 0, describe_limit(cause, worker, passed), error);
        connection_refuse(request->connection, passed != LIMIT_NONE
                                                   ? HTTP_STATUS_GATEWAY_TIMEOUT
                                                   : HTTP_STATUS_INTERNAL_SERVER_ERROR);
        return;
    }
    Instance *instance = ITEM_OF(pool->open.next, Instance, open_link);
    if (instance->served == 0) {
        instance->outputs[0].number = request->label.number;
        instance->outputs[1].number = request->label.number;
    } else if (worker->server->options.fuel != CLI_NO_LIMIT) {
        wm_store_set_fuel(instance->store, worker->server->options.fuel);
    }
    request_start(request, instance);
    run_instance(instance, LIMIT_NONE);
}

void pool_run(Worker *worker) {
    Pool *pool = &worker->pool;
    for (Link *link = NULL; (link = list_take_first(&pool->ready)) != NULL;) {
        run_instance(ITEM_OF(link, Instance, turn_link), LIMIT_NONE);
    }
    while (!list_is_empty(&pool->queue)) {
        make_room(worker);
        if (!can_start_request(pool)) {
            break;
        }
        start_first_request(worker);
    }
}

void pool_run_computing(Worker *worker) {
    Link *link = list_take_first(&worker->pool.computing);
    if (link != NULL) {
        run_instance(ITEM_OF(link, Instance, turn_link), LIMIT_NONE);
    }
}

bool pool_has_work(const Pool *pool) {
    return !list_is_empty(&pool->ready) || !list_is_empty(&pool->computing) ||
           !list_is_empty(&pool->spent) || can_start_request(pool);
}

// ---- Time ---------------------------------------------------------------------------------------

// A guest that computes is held to --min-rate as a client is. Its pauses make up for its lag, so a
// stream of events that mostly waits never falls behind.
static void count_lag(Instance *instance) {
    uint64_t sweep = instance->worker->server->sweep_nanoseconds;
    if (is_computing(instance)) {
        instance->lag += sweep;
    } else {
        reduce_lag(&instance->lag, sweep);
    }
}

// Stopping a guest ends all of its requests. So while one is still in time, those that are overdue
// are only answered and abandoned.
static void check_requests(Instance *instance) {
    count_lag(instance);
    size_t overdue_count = 0;
    FOR_EACH_LINK(link, &instance->requests) {
        Request *request = ITEM_OF(link, Request, link);
        request_check_time(request);
        overdue_count += request->passed != LIMIT_NONE;
    }
    if (overdue_count == 0) {
        return;
    }
    instance->is_retired = true;
    list_remove(&instance->open_link);
    if (overdue_count == instance->request_count) {
        const Request *first = ITEM_OF(instance->requests.next, Request, link);
        instance->label = first->label;
        run_instance(instance, first->passed);
        return;
    }
    FOR_EACH_LINK(link, &instance->requests) {
        Request *request = ITEM_OF(link, Request, link);
        if (request->passed != LIMIT_NONE && request->connection != NULL) {
            char cause[LONGEST_CAUSE];
            log_request(&request->label, "%s",
                        describe_limit(cause, instance->worker, request->passed));
            connection_refuse(request->connection, HTTP_STATUS_GATEWAY_TIMEOUT);
        }
    }
}

// One clean instance stays, so that a request after a quiet spell need not wait for a new one. That
// is the oldest, since a later one would pin the heap where a burst has left it. It takes the next
// request, which lets the others go idle.
static void check_idle(Instance *instance) {
    Pool *pool = &instance->worker->pool;
    const Worker *worker = instance->worker;
    if (worker->now - instance->idle_since < worker->server->options.idle_instance_nanoseconds) {
        return;
    }
    if (&instance->link != pool->instances.next) {
        free_instance(instance);
    } else if (instance->served > 0) {
        clean(instance);
    } else {
        list_prepend(&pool->open, &instance->open_link);
    }
}

bool pool_check_time(Worker *worker) {
    Pool *pool = &worker->pool;
    FOR_EACH_LINK(link, &pool->queue) {
        request_check_time(ITEM_OF(link, Request, link));
    }
    FOR_EACH_LINK(link, &pool->instances) {
        Instance *instance = ITEM_OF(link, Instance, link);
        if (instance->request_count > 0) {
            check_requests(instance);
        } else {
            check_idle(instance);
        }
    }
    return pool->instance_count > 1 ||
           (pool->instance_count == 1 && ITEM_OF(pool->instances.next, Instance, link)->served > 0);
}
