// Sets and clears O_NONBLOCK on its standard streams, in the way that its argument names. It says
// "waiting" on standard error before a call that must block.

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check.h"

static unsigned char buffer[1 << 20];

static void start_waiting(int stream) {
    CHECK(fcntl(stream, F_GETFL) & O_NONBLOCK);
    CHECK_SUCCESS(fcntl(stream, F_SETFL, fcntl(stream, F_GETFL) & ~O_NONBLOCK));
    CHECK(!(fcntl(stream, F_GETFL) & O_NONBLOCK));
    fputs("waiting\n", stderr);
}

// Writes bytes that count modulo 251, from buffers of odd sizes.
static ssize_t write_pattern(void) {
    for (size_t index = 0; index < sizeof buffer; index++) {
        buffer[index] = index % 251;
    }
    struct iovec vectors[] = {
        {buffer, 7}, {buffer + 7, 5000}, {buffer + 5007, sizeof buffer - 5007}};
    return writev(1, vectors, COUNT_OF(vectors));
}

static void wait_to_read(void) {
    CHECK_FAILS(read(0, buffer, 1), EAGAIN);
    start_waiting(0);
    CHECK_EQUAL(read(0, buffer, sizeof buffer), 2);
}

static void wait_to_write(void) {
    start_waiting(1);
    CHECK_EQUAL(write_pattern(), sizeof buffer);
}

static void wait_for_all(void) {
    start_waiting(0);
    CHECK_EQUAL(recv(0, buffer, 4, MSG_WAITALL), 4);
    CHECK_SUCCESS(memcmp(buffer, "ping", 4));
}

static void wait_to_accept(void) {
    int connection = 0;
    CHECK_ERROR(__wasi_sock_accept(0, 0, &connection), AGAIN);
    start_waiting(0);
    CHECK_SUCCESS(__wasi_sock_accept(0, 0, &connection));
}

// Nobody reads. Prints what the first write took.
static void write_what_fits(void) {
    CHECK_SUCCESS(fcntl(1, F_SETFL, O_NONBLOCK));
    fprintf(stderr, "%zd", write_pattern());
    while (write(1, buffer, sizeof buffer) > 0) {
    }
    CHECK_EQUAL(errno, EAGAIN);
}

static void read_nothing(void) {
    CHECK_SUCCESS(fcntl(0, F_SETFL, O_NONBLOCK));
    CHECK_FAILS(read(0, buffer, 1), EAGAIN);
}

int main(int count, char **arguments) {
    static const Mode modes[] = {
        MODE(wait_to_read),   MODE(wait_to_write),   MODE(wait_for_all),
        MODE(wait_to_accept), MODE(write_what_fits), MODE(read_nothing),
    };
    return count == 2 ? run_mode(modes, COUNT_OF(modes), arguments[1]) : 2;
}
