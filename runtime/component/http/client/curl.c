#include "runtime/component/http/client/curl.h"

#ifdef WASMUNCH_HAVE_CURL

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "runtime/component/wasi/sockets/buffers.h"
#include "runtime/platform/sync.h"

enum {
    OLDEST_CURL = 0x075500,    // 7.85.0, which can limit the protocols by name
    MOST_IDLE_CONNECTIONS = 8, // each holds a descriptor of the guest's
    NANOSECONDS_IN_A_MILLISECOND = 1000000,
};

CurlLibrary libcurl;
static bool is_loaded;

// It is never closed: another part of the process may use it too.
static void load(void) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define FIND_FUNCTION(name)                                                                \
    is_whole = is_whole && (libcurl.name = (__typeof__(libcurl.name))dlsym(library, "curl" \
                                                                                    "_" #name));
    CURL_FUNCTIONS(FIND_FUNCTION)
#undef FIND_FUNCTION
    is_loaded = is_whole && libcurl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK &&
                libcurl.version_info(CURLVERSION_NOW)->version_num >= OLDEST_CURL;
}

struct CurlClient {
    wm_store *store;
    CURLM *multi;
    Watch timer;
    Link tasks;
    Link overfull;
    Link sockets;
};

typedef struct OpenSocket {
    Link link;
    curl_socket_t descriptor;
    SocketBuffers buffers;
} OpenSocket;

typedef struct SocketWatch {
    Watch watch;
    CurlClient *client;
} SocketWatch;

// ---- Watches ------------------------------------------------------------------------------------

static void set_pauses(CurlTask *task, int pauses) {
    task->pauses = pauses;
    if (!task->is_done) {
        (void)libcurl.easy_pause(task->easy, pauses);
    }
}

static void act(CurlClient *client, curl_socket_t socket) {
    int count = 0;
    if (libcurl.multi_socket_action(client->multi, socket, 0, &count) != CURLM_OK) {
        component_fail(client->store, failure_new(WM_ERROR_SYSTEM, "libcurl cannot go on"));
        return;
    }
    for (const CURLMsg *news; (news = libcurl.multi_info_read(client->multi, &count)) != NULL;) {
        CurlTask *task = NULL;
        if (news->msg == CURLMSG_DONE &&
            libcurl.easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &task) == CURLE_OK) {
            task->is_done = true;
            task->result = news->data.result;
            job_wake(client->store, &task->job);
        }
    }
    while (!list_is_empty(&client->overfull)) {
        CurlTask *task = LIST_FIRST(&client->overfull, CurlTask, overfull);
        list_remove(&task->overfull);
        set_pauses(task, task->pauses | CURLPAUSE_RECV);
        job_wake(client->store, &task->job);
    }
}

static void act_on_time(Watch *watch) {
    act(CONTAINER_OF(watch, CurlClient, timer), CURL_SOCKET_TIMEOUT);
}

// libcurl expects a socket to stay watched until it says otherwise.
static void act_on_socket(Watch *watch) {
    CurlClient *client = CONTAINER_OF(watch, SocketWatch, watch)->client;
    wm_wait wait = watch->wait;
    watch_start(client->store, watch, wait, NO_DEADLINE, act_on_socket);
    act(client, wait.descriptor);
}

static int change_timer(CURLM *multi, long milliseconds, void *data) {
    (void)multi;
    CurlClient *client = data;
    if (milliseconds < 0) {
        watch_stop(client->store, &client->timer);
    } else {
        uint64_t deadline =
            monotonic_time() + (uint64_t)milliseconds * NANOSECONDS_IN_A_MILLISECOND;
        watch_start(client->store, &client->timer, (wm_wait){0}, deadline, act_on_time);
    }
    return 0;
}

// The handle may be one of libcurl's own, which has no task.
static void note_watching(const CurlClient *client, CURL *easy, bool is_watched) {
    CurlTask *task = NULL;
    if (libcurl.easy_getinfo(easy, CURLINFO_PRIVATE, &task) == CURLE_OK && task != NULL) {
        task->is_watched = is_watched;
        job_wake(client->store, &task->job);
    }
}

static int change_socket(CURL *easy, curl_socket_t socket, int what, void *data, void *assigned) {
    CurlClient *client = data;
    SocketWatch *watched = assigned;
    note_watching(client, easy, what != CURL_POLL_REMOVE);
    if (what == CURL_POLL_REMOVE) {
        if (watched != NULL) {
            watch_stop(client->store, &watched->watch);
            component_free(client->store, watched);
        }
        return 0;
    }
    if (watched == NULL) {
        watched = state_allocate(state_of(client->store), sizeof *watched);
        if (watched == NULL) {
            return 0; // the store has failed, so nothing will wait for it
        }
        watched->client = client;
        (void)libcurl.multi_assign(client->multi, socket, watched);
    }
    unsigned events = ((what & CURL_POLL_IN) != 0 ? WM_READABLE : 0) |
                      ((what & CURL_POLL_OUT) != 0 ? WM_WRITABLE : 0);
    watch_start(client->store, &watched->watch, (wm_wait){.descriptor = socket, .events = events},
                NO_DEADLINE, act_on_socket);
    return 0;
}

// ---- Clients ------------------------------------------------------------------------------------

static void finalize_client(void *data) {
    CurlClient *client = data;
    while (!list_is_empty(&client->tasks)) {
        curl_task_close(LIST_FIRST(&client->tasks, CurlTask, link));
    }
    if (client->multi != NULL) {
        (void)libcurl.multi_cleanup(client->multi);
    }
    watch_stop(client->store, &client->timer);
}

static CurlClient *client_new(wm_store *store) {
    CurlClient *client = component_allocate(store, sizeof *client, finalize_client);
    if (client == NULL) {
        return NULL;
    }
    client->store = store;
    list_init(&client->tasks);
    list_init(&client->overfull);
    list_init(&client->sockets);
    client->multi = libcurl.multi_init();
    if (client->multi == NULL) {
        component_free(store, client);
        return NULL;
    }
    (void)libcurl.multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, change_socket);
    (void)libcurl.multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    (void)libcurl.multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, change_timer);
    (void)libcurl.multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    (void)libcurl.multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)MOST_IDLE_CONNECTIONS);
    return client;
}

CurlClient *curl_client_of(wm_store *store, HttpError *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, load);
    void **slot = component_slot(store, SLOT_HTTP);
    if (*slot == NULL && is_loaded) {
        *slot = client_new(store);
    }
    if (*slot == NULL) {
        *error = http_internal_error(
            is_loaded
                ? "no memory is left for an HTTP client"
                : "outgoing HTTP needs libcurl.so.4, of version 7.85 or later, to be installed");
    }
    return *slot;
}

// ---- Sockets ------------------------------------------------------------------------------------

static void forget_socket(wm_store *store, OpenSocket *record) {
    if (record != NULL) {
        list_remove(&record->link);
        buffers_release(store, &record->buffers);
        component_free(store, record);
    }
    wasi_give_descriptor(store);
}

HostError curl_socket_open(CurlClient *client, const struct curl_sockaddr *address,
                           curl_socket_t *made) {
    wm_store *store = client->store;
    HOST_TRY(wasi_take_descriptor(store));
    OpenSocket *record = component_allocate(store, sizeof *record, NULL);
    HostError error = record == NULL ? ENOMEM : buffers_reserve(store, &record->buffers);
    if (error == HOST_SUCCESS) {
        *made = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
        error = host_check(*made);
    }
    if (record == NULL || error != HOST_SUCCESS) {
        forget_socket(store, record);
        return error;
    }
    record->descriptor = *made;
    list_append(&client->sockets, &record->link);
    HostFile file = {.type = HOST_FILE_STREAM_SOCKET, .descriptor = *made};
    buffers_fit(store, &record->buffers, &file, NULL);
    return HOST_SUCCESS;
}

int curl_socket_close(void *data, curl_socket_t socket) {
    CurlClient *client = data;
    for (Link *link = client->sockets.next; link != &client->sockets; link = link->next) {
        OpenSocket *record = CONTAINER_OF(link, OpenSocket, link);
        if (record->descriptor == socket) {
            forget_socket(client->store, record);
            break;
        }
    }
    return close(socket);
}

// ---- Tasks --------------------------------------------------------------------------------------

bool curl_task_open(CurlTask *task, CurlClient *client) {
    task->client = client;
    task->easy = libcurl.easy_init();
    list_append(&client->tasks, &task->link);
    return task->easy != NULL && libcurl.easy_setopt(task->easy, CURLOPT_PRIVATE, task) == CURLE_OK;
}

bool curl_task_run(CurlTask *task) {
    task->is_running = libcurl.multi_add_handle(task->client->multi, task->easy) == CURLM_OK;
    return task->is_running;
}

void curl_task_close(CurlTask *task) {
    if (task->is_running) {
        (void)libcurl.multi_remove_handle(task->client->multi, task->easy);
    }
    if (task->easy != NULL) {
        libcurl.easy_cleanup(task->easy);
    }
    task->is_running = false;
    task->easy = NULL;
    list_remove(&task->link);
    list_remove(&task->overfull);
    list_remove(&task->job.link);
}

// Pausing within the callback would have libcurl keep the rest in buffers that nothing counts.
void curl_task_pause_input(CurlTask *task) {
    list_append(&task->client->overfull, &task->overfull);
}

void curl_task_resume(CurlTask *task, int pauses) {
    if ((task->pauses & pauses) != 0) {
        set_pauses(task, task->pauses & ~pauses);
    }
}

#endif
