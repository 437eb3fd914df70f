// Uses its standard streams in the way that its argument names.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check.h"

static char buffer[1 << 20];

static void copy_input(void) {
    for (ssize_t size = 0; (size = read(0, buffer, sizeof buffer)) > 0;) {
        for (ssize_t written = 0; written < size;) {
            ssize_t step = write(1, buffer + written, size - written);
            CHECK(step > 0);
            written += step;
        }
    }
}

// Pays no heed to errors, so only a signal or a timeout ends it.
static void write_forever(void) {
    for (;;) {
        write(1, buffer, sizeof buffer);
    }
}

static void sleep_forever(void) {
    sleep(UINT32_MAX);
}

static void open_pipe(void) {
    open("pipe", O_RDONLY);
}

static void use_closed_streams(void) {
    CHECK(open("file", O_RDWR | O_CREAT) > 2);
    CHECK(write(1, "x", 1) == -1 && errno == EBADF);
    CHECK(read(0, buffer, 1) == -1 && errno == EBADF);
}

static void write_to_full_device(void) {
    CHECK(write(1, "x", 1) == -1 && errno == ENOSPC);
}

static void try_to_truncate(void) {
    CHECK_ERROR(__wasi_fd_filestat_set_size(1, 0), NOTCAPABLE);
    CHECK_SUCCESS(fcntl(1, F_SETFL, 0));
    CHECK_ERROR(__wasi_fd_filestat_set_size(1, 0), NOTCAPABLE);
    CHECK_EQUAL(pwrite(1, "x", 1, 0), 1);
}

static void name_terminals(void) {
    fprintf(stderr, "%d%d%d", isatty(0), isatty(1), isatty(2));
}

// More buffers than the kernel takes at once give a short write, not an error.
static void write_many_buffers(void) {
    static struct iovec vectors[3000];
    for (size_t index = 0; index < COUNT_OF(vectors); index++) {
        vectors[index] = (struct iovec){"x", index % 2};
    }
    CHECK_EQUAL(writev(1, vectors, COUNT_OF(vectors)), 1024);
}

// The host writes three bytes and closes the pipe once it reads from standard error. It does not
// read standard output.
static void use_without_blocking(void) {
    struct pollfd input = {.fd = 0, .events = POLLIN};
    CHECK(lseek(0, 0, SEEK_CUR) == -1 && errno == ESPIPE);
    CHECK_SUCCESS(fcntl(0, F_SETFL, O_NONBLOCK) | fcntl(1, F_SETFL, O_NONBLOCK));
    CHECK(read(0, buffer, 1) == -1 && errno == EAGAIN);
    CHECK_EQUAL(poll(&input, 1, 1), 0);
    while (write(1, buffer, sizeof buffer) > 0) {
    }
    CHECK_EQUAL(errno, EAGAIN);

    fputs("ready\n", stderr);
    __wasi_subscription_t subscription = {42, {__WASI_EVENTTYPE_FD_READ, {.fd_read = {0}}}};
    __wasi_event_t event;
    size_t count = 0;
    CHECK_SUCCESS(__wasi_poll_oneoff(&subscription, &event, 1, &count));
    CHECK(count == 1 && event.userdata == 42 && event.fd_readwrite.nbytes == 3);
    CHECK_EQUAL(read(0, buffer, sizeof buffer), 3);
    CHECK(poll(&input, 1, -1) == 1 && (input.revents & POLLHUP));
    CHECK_EQUAL(read(0, buffer, sizeof buffer), 0);

    subscription.u.u.fd_read.file_descriptor = 99;
    CHECK_SUCCESS(__wasi_poll_oneoff(&subscription, &event, 1, &count));
    CHECK_ERROR(event.error, BADF);
    CHECK_ERROR(__wasi_poll_oneoff(&subscription, &event, 0, &count), INVAL);
}

// Standard input is a listening socket. Sends back the first four bytes of one connection.
static void serve(void) {
    int connection = 0;
    size_t size = 0;
    __wasi_roflags_t flags = 0;
    __wasi_iovec_t vector = {(uint8_t *)buffer, 4};
    CHECK_ERROR(__wasi_sock_accept(1, 0, &connection), NOTSOCK);
    CHECK_SUCCESS(__wasi_sock_accept(0, 0, &connection));
    CHECK_SUCCESS(
        __wasi_sock_recv(connection, &vector, 1, __WASI_RIFLAGS_RECV_PEEK, &size, &flags));
    CHECK_SUCCESS(
        __wasi_sock_recv(connection, &vector, 1, __WASI_RIFLAGS_RECV_WAITALL, &size, &flags));
    CHECK_EQUAL(send(connection, buffer, size, 0), 4);
    CHECK_SUCCESS(shutdown(connection, SHUT_WR));
    CHECK_EQUAL(read(connection, buffer, 1), 0);
}

int main(int count, char **arguments) {
    static const Mode modes[] = {
        MODE(copy_input),     MODE(write_forever),      MODE(sleep_forever),
        MODE(open_pipe),      MODE(use_closed_streams), MODE(write_to_full_device),
        MODE(name_terminals), MODE(write_many_buffers), MODE(use_without_blocking),
        MODE(serve),          MODE(try_to_truncate),
    };
    return count == 2 ? run_mode(modes, COUNT_OF(modes), arguments[1]) : 2;
}
