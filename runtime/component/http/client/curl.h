// Opens libcurl on first use, and runs the transfers of a store on that store's watches.
//
// A store has its own multi handle, so no guest gets a connection or a TLS session of another's.
// The callbacks of libcurl may only take notes and post jobs: it cannot be called from them.
#pragma once

#include "runtime/component/http/body.h"

#ifdef WASMUNCH_HAVE_CURL

// Its checks of types are macros, which cannot be called through a table.
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_getinfo
#undef curl_easy_setopt
#undef curl_multi_setopt

// clang-format off
#define CURL_FUNCTIONS(X)                                                             \
    X(global_init) X(version_info) X(slist_append) X(slist_free_all)                  \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_pause)         \
    X(easy_header) X(easy_nextheader) X(easy_strerror)                                \
    X(multi_init) X(multi_cleanup) X(multi_setopt) X(multi_assign) X(multi_info_read) \
    X(multi_add_handle) X(multi_remove_handle) X(multi_socket_action)
// clang-format on

typedef struct CurlLibrary {
#define DECLARE_FUNCTION(name) __typeof__(curl_##name) *name;
    CURL_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} CurlLibrary;

// It may be used once curl_client_of has given a client.
extern CurlLibrary libcurl;

typedef struct CurlClient CurlClient;

// One easy handle. Its job is posted when it is done, and when `is_watched` may have changed.
typedef struct CurlTask {
    CurlClient *client;
    CURL *easy;
    Job job;
    Link link;
    Link overfull;
    bool is_running;
    bool is_done;
    bool is_watched; // libcurl waits for its socket
    CURLcode result;
    int pauses; // a sum of CURLPAUSE_RECV and CURLPAUSE_SEND
} CurlTask;

// Gives null and the error if there is no such library, or no memory.
CurlClient *curl_client_of(wm_store *store, HttpError *error);

// Makes a socket that counts against the guest's limits, or gives EMFILE, ENOMEM or another error.
HostError curl_socket_open(CurlClient *client, const struct curl_sockaddr *address,
                           curl_socket_t *made);
// As CURLOPT_CLOSESOCKETFUNCTION, whose data is the client. A connection may outlast its transfer.
int curl_socket_close(void *data, curl_socket_t socket);

// Gives it a handle. False if memory is short.
bool curl_task_open(CurlTask *task, CurlClient *client);
bool curl_task_run(CurlTask *task);
// It may be done twice, and to a task that is all zeros.
void curl_task_close(CurlTask *task);

// For the callback that takes a body: stops reading, once libcurl has passed on what it has read.
void curl_task_pause_input(CurlTask *task);
// Ends these pauses.
void curl_task_resume(CurlTask *task, int pauses);

#endif
