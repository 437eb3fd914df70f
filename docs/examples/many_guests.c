// Serves 10,000 waiting guests from one epoll loop on one thread, while another guest spins.
//
// Each has a store of its own. It sleeps for a moment, reads a line, and writes it back. A process
// may not have a socket for each, so the others read from a callback, as from a queue in memory.
#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static const char text[] =
    "(module"
    "  (import \"wasi_snapshot_preview1\" \"fd_read\""
    "    (func $read (param i32 i32 i32 i32) (result i32)))"
    "  (import \"wasi_snapshot_preview1\" \"fd_write\""
    "    (func $write (param i32 i32 i32 i32) (result i32)))"
    "  (import \"wasi_snapshot_preview1\" \"poll_oneoff\""
    "    (func $poll (param i32 i32 i32 i32) (result i32)))"
    "  (memory 1)"
    "  (func (export \"echo\")"
    "    (i64.store (i32.const 88) (i64.const 1000000))" // a subscription at 64, for 1 ms
    "    (drop (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8)))"
    "    (i64.store (i32.const 0) (i64.const 0x4000000100))" // a buffer of 64 bytes at 256
    "    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))"
    "    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))"
    "  (func (export \"spin\") (loop $again (br $again))))";

enum {
    GUEST_COUNT = 10000,
    SLICE_NANOSECONDS = 1000000,
    EVENTS_PER_TURN = 256,
};

static const char request[] = "hello\n";

typedef struct Guest {
    wm_store *store;
    wm_task *task;
    int client; // the other end of its socket, or -1
    bool has_request;
    bool is_queued;
    struct Guest *next;
} Guest;

// Those that can run, or that sleep, take turns. A real server would keep sleepers in a heap.
static Guest *first_queued;
static Guest **queue_end = &first_queued;
static int poller;
static int answered_count;
static int slice_count;

static void require(bool has_worked, const char *what) {
    if (!has_worked) {
        perror(what);
        exit(1);
    }
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void enqueue(Guest *guest) {
    if (!guest->is_queued) {
        guest->is_queued = true;
        guest->next = NULL;
        *queue_end = guest;
        queue_end = &guest->next;
    }
}

static void watch(Guest *guest, wm_wait wait) {
    struct epoll_event event = {EPOLLONESHOT, {.ptr = guest}};
    event.events |=
        (wait.events & WM_READABLE ? EPOLLIN : 0) | (wait.events & WM_WRITABLE ? EPOLLOUT : 0);
    require(epoll_ctl(poller, EPOLL_CTL_ADD, wait.descriptor, &event) == 0 ||
                epoll_ctl(poller, EPOLL_CTL_MOD, wait.descriptor, &event) == 0,
            "epoll_ctl");
}

static void finish(Guest *guest) {
    char reply[sizeof request] = "";
    if (guest->client >= 0) {
        require(read(guest->client, reply, sizeof reply) > 0, "read");
        answered_count += strcmp(reply, request) == 0;
        close(guest->client);
    }
    wm_store_free(guest->store);
    guest->store = NULL;
}

// Gives true if it now waits for its request.
static bool run(Guest *guest) {
    check(wm_task_run(guest->task));
    size_t count;
    const wm_wait *waits = wm_task_waits(guest->task, &count);
    for (size_t index = 0; index < count; index++) {
        watch(guest, waits[index]);
    }
    wm_task_state state = wm_task_status(guest->task);
    slice_count += state == WM_TASK_OUT_OF_TIME;
    if (state == WM_TASK_RETURNED) {
        finish(guest);
    } else if (state == WM_TASK_OUT_OF_TIME || wm_task_deadline(guest->task) != WM_UNLIMITED) {
        enqueue(guest);
    } else {
        return true;
    }
    return false;
}

// Runs each guest that is ready once. Gives how many have begun to wait for their request.
static int take_turn(void) {
    struct epoll_event events[EVENTS_PER_TURN];
    int event_count = epoll_wait(poller, events, EVENTS_PER_TURN, first_queued != NULL ? 0 : -1);
    for (int index = 0; index < event_count; index++) {
        enqueue(events[index].data.ptr);
    }
    Guest *next = first_queued;
    first_queued = NULL;
    queue_end = &first_queued;
    int waiting_count = 0;
    for (Guest *guest = next; guest != NULL; guest = next) {
        next = guest->next;
        guest->is_queued = false;
        uint64_t deadline = wm_task_deadline(guest->task);
        if (deadline != WM_UNLIMITED && deadline > now()) {
            enqueue(guest);
        } else {
            waiting_count += run(guest);
        }
    }
    return waiting_count;
}

static ptrdiff_t read_request(void *data, void *buffer, size_t size) {
    const Guest *guest = data;
    if (!guest->has_request) {
        return -EAGAIN;
    }
    size = size < strlen(request) ? size : strlen(request);
    memcpy(buffer, request, size);
    return (ptrdiff_t)size;
}

static ptrdiff_t write_reply(void *data, const void *bytes, size_t size) {
    (void)data;
    answered_count += size == strlen(request) && memcmp(bytes, request, size) == 0;
    return (ptrdiff_t)size;
}

static wm_wasi *connect_streams(Guest *guest, bool has_socket) {
    wm_wasi *wasi;
    int ends[2] = {-1, -1};
    check(wm_wasi_new(&wasi));
    if (has_socket) {
        require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
        check(wm_wasi_set_descriptor(wasi, WM_STDIN, ends[1]));
        check(wm_wasi_set_descriptor(wasi, WM_STDOUT, ends[1]));
        close(ends[1]);
    } else {
        wm_wasi_set_input(wasi, read_request, guest);
        wm_wasi_set_output(wasi, WM_STDOUT, write_reply, guest);
    }
    guest->client = ends[0];
    return wasi;
}

static void start(Guest *guest, wm_engine *engine, const wm_linked_module *linked, const char *name,
                  bool has_socket) {
    wm_instance *instance;
    check(wm_store_new(engine, &guest->store));
    wm_store_set_limit(guest->store, WM_LIMIT_STACK_BYTES, 64 << 10);
    wm_store_set_wasi(guest->store, connect_streams(guest, has_socket));
    check(wm_linked_module_instantiate(linked, guest->store, &instance));
    check(wm_task_new(wm_instance_func(instance, name), NULL, 0, &guest->task));
    wm_task_set_time_slice(guest->task, SLICE_NANOSECONDS);
    enqueue(guest);
}

// A guest with a socket takes three descriptors, one of them the client's.
static rlim_t count_sockets(void) {
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
    limit.rlim_cur = limit.rlim_max;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
    return (limit.rlim_cur - 16) / 3;
}

int main(void) {
    // With guard pages each memory would reserve 4 GiB of addresses, which not every host has.
    wm_config *config;
    wm_engine *engine;
    wm_module *module;
    wm_linker *linker;
    wm_linked_module *linked;
    check(wm_config_new(&config));
    wm_config_set_bounds(config, WM_BOUNDS_EXPLICIT);
    check(wm_engine_new(config, &engine));
    check(wm_module_read(engine, text, strlen(text), &module));
    check(wm_linker_new(engine, &linker));
    check(wm_linker_define_wasi(linker));
    check(wm_linker_link(linker, module, &linked));
    poller = epoll_create1(0);
    require(poller >= 0, "epoll_create1");

    static Guest spinner;
    static Guest guests[GUEST_COUNT];
    rlim_t socket_count = count_sockets();
    start(&spinner, engine, linked, "spin", false);
    for (rlim_t index = 0; index < GUEST_COUNT; index++) {
        start(&guests[index], engine, linked, "echo", index < socket_count);
    }
    int waiting_count = 0;
    while (waiting_count < GUEST_COUNT) {
        waiting_count += take_turn();
    }
    printf("%d guests wait\n", waiting_count);

    slice_count = 0;
    for (Guest *guest = guests; guest < guests + GUEST_COUNT; guest++) {
        guest->has_request = true;
        if (guest->client >= 0) {
            require(write(guest->client, request, strlen(request)) > 0, "write");
        } else {
            enqueue(guest);
        }
    }
    for (const Guest *guest = guests; guest < guests + GUEST_COUNT; guest++) {
        while (guest->store != NULL) {
            take_turn();
        }
    }
    printf("%d have answered\n", answered_count);
    printf("the spinner %s\n", slice_count > 0 ? "has had its turns too" : "has starved");

    wm_store_free(spinner.store);
    wm_linked_module_free(linked);
    wm_linker_free(linker);
    wm_module_free(module);
    wm_engine_free(engine);
    wm_config_free(config);
    return 0;
}

// Output:
// 10000 guests wait
// 10000 have answered
// the spinner has had its turns too
