// The HTTP library alone: llhttp on a thread for each core, with one fixed response.
//
//     bare_server PORT
//
// It does the least that answers wrk: one read and one write for a request, and no limits.
#include <arpa/inet.h>
#include <llhttp.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 128,
    READ_SIZE = 4096,
};

typedef struct Client {
    llhttp_t parser;
    int socket;
} Client;

static void check(bool holds, const char *action) {
    if (!holds) {
        perror(action);
        exit(1);
    }
}

static int answer(llhttp_t *parser) {
    static const char response[] = "HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\nhello 1\n";
    return send(((Client *)parser)->socket, response, sizeof response - 1, MSG_NOSIGNAL) < 0 ? -1
                                                                                             : 0;
}

static void *work(void *epoll) {
    for (;;) {
        struct epoll_event events[EVENTS_AT_ONCE];
        int count = epoll_wait(*(int *)epoll, events, EVENTS_AT_ONCE, -1);
        for (int index = 0; index < count; index++) {
            Client *client = events[index].data.ptr;
            char input[READ_SIZE];
            ssize_t size = recv(client->socket, input, sizeof input, 0);
            if (size <= 0 || llhttp_execute(&client->parser, input, size) != HPE_OK) {
                close(client->socket);
                free(client);
            }
        }
    }
    return NULL;
}

static int listen_at(const char *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(strtoul(port, NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    check(listener >= 0, "socket");
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    check(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "bind");
    check(listen(listener, SOMAXCONN) == 0, "listen");
    return listener;
}

int main(int count, char **arguments) {
    static const llhttp_settings_t callbacks = {.on_message_complete = answer};
    static int epolls[CPU_SETSIZE];
    cpu_set_t cores;
    check(count == 2 && sched_getaffinity(0, sizeof cores, &cores) == 0, "usage");
    int listener = listen_at(arguments[1]);
    for (int core = 0; core < CPU_COUNT(&cores); core++) {
        pthread_t thread;
        epolls[core] = epoll_create1(0);
        check(pthread_create(&thread, NULL, work, &epolls[core]) == 0, "pthread_create");
    }
    for (int core = 0;; core = (core + 1) % CPU_COUNT(&cores)) {
        Client *client = malloc(sizeof *client);
        check(client != NULL, "malloc");
        llhttp_init(&client->parser, HTTP_REQUEST, &callbacks);
        client->socket = accept(listener, NULL, NULL);
        struct epoll_event event = {EPOLLIN, {.ptr = client}};
        check(epoll_ctl(epolls[core], EPOLL_CTL_ADD, client->socket, &event) == 0, "accept");
    }
}
