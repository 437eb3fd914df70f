// A component's sockets count against its limits, and end with its store. Its lookups hold up
// nobody else's.

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include "runtime/wasi/host/network/lookup.h"
#include "runtime/wasi/host/network/transport.h"
#include "test/unit/support/guest.h"
#include "wasmunch_component.h"

// "fill" makes sockets until it cannot, drops the last, and gives how many it made.
// clang-format off
static const char filler[] = WAT((component
    (import "wasi:sockets/types@0.3.0" (instance $types
        (export "udp-socket" (type $socket (sub resource)))
        (type $families (enum "ipv4" "ipv6"))
        (export "ip-address-family" (type $family (eq $families)))
        (type $codes (variant (case "access-denied") (case "not-supported")
            (case "invalid-argument") (case "out-of-memory") (case "timeout") (case "invalid-state")
            (case "address-not-bindable") (case "address-in-use") (case "remote-unreachable")
            (case "connection-refused") (case "connection-broken") (case "connection-reset")
            (case "connection-aborted") (case "datagram-too-large") (case "other" (option string))))
        (export "error-code" (type $code (eq $codes)))
        (export "[static]udp-socket.create"
            (func (param "address-family" $family) (result (result (own $socket) (error $code)))))))
    (alias export $types "udp-socket" (type $socket))
    (core module $Heap
        (memory (export "memory") 1)
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 64)))
    (core instance $heap (instantiate $Heap))
    (alias core export $heap "memory" (core memory $memory))
    (alias core export $heap "realloc" (core func $realloc))
    (core func $create (canon lower (func $types "[static]udp-socket.create")
        (memory $memory) (realloc $realloc)))
    (core func $drop (canon resource.drop $socket))
    (core module $Main
        (import "" "memory" (memory 1))
        (import "" "create" (func $create (param i32 i32)))
        (import "" "drop" (func $drop (param i32)))
        (func (export "fill") (result i32) (local $count i32) (local $last i32)
            (loop $next
                (call $create (i32.const 0) (i32.const 0))
                (if (i32.eqz (i32.load8_u (i32.const 0))) (then
                    (local.set $last (i32.load (i32.const 4)))
                    (local.set $count (i32.add (local.get $count) (i32.const 1)))
                    (br $next))))
            (call $drop (local.get $last))
            (local.get $count)))
    (core instance $main (instantiate $Main (with "" (instance
        (export "memory" (memory $memory))
        (export "create" (func $create))
        (export "drop" (func $drop))))))
    (func (export "fill") (result u32) (canon lift (core func $main "fill")))));
// clang-format on

static int lowest_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static void sockets_count_as_descriptors(void **state) {
    Guest *guest = *state;
    wm_component *component = NULL;
    wm_component_linker *linker = NULL;
    wm_component_instance *instance = NULL;
    wm_store *store = NULL;
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_component_read(guest->engine, filler, strlen(filler), &component));
    EXPECT_OK(wm_component_linker_new(guest->engine, &linker));
    EXPECT_OK(wm_component_linker_define_wasi(linker));
    EXPECT_OK(wm_store_new(guest->engine, &store));
    EXPECT_OK(wm_wasi_new(&wasi));
    wm_wasi_set_descriptor_limit(wasi, 10);
    wm_store_set_wasi(store, wasi);
    EXPECT_OK(wm_component_linker_instantiate(linker, store, component, &instance));

    int first = lowest_free_descriptor();
    wm_component_func *fill = wm_component_instance_func(instance, NULL, "fill");
    wm_val count;
    EXPECT_OK(wm_component_func_call(fill, NULL, 0, &count));
    assert_int_equal(count.u32, 7); // beside the standard streams
    EXPECT_OK(wm_component_func_call(fill, NULL, 0, &count));
    assert_int_equal(count.u32, 1);
    assert_true(lowest_free_descriptor() > first);
    // Without a limit they were charged nothing.
    size_t bytes_before = wm_store_bytes_used(store);
    wm_wasi_set_descriptor_limit(wasi, 200);
    wm_store_set_limit(store, WM_LIMIT_TOTAL_BYTES, bytes_before + (1 << 20));
    EXPECT_OK(wm_component_func_call(fill, NULL, 0, &count));
    assert_in_range(count.u32, 4, 8);
    wm_store_free(store);
    assert_true(lowest_free_descriptor() <= first);
    wm_component_linker_free(linker);
    wm_component_free(component);
}

static void small_writes_are_not_delayed(void **state) {
    (void)state;
    HostFile made;
    int is_set = 0;
    assert_int_equal(host_new_socket(HOST_FILE_STREAM_SOCKET, false, &made), HOST_SUCCESS);
    getsockopt(made.descriptor, IPPROTO_TCP, TCP_NODELAY, &is_set, &(socklen_t){sizeof is_set});
    assert_true(is_set);
    close(made.descriptor);
}

static sem_t answers;

// In place of the system's. It knows no name, and for "slow" it waits.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found) {
    (void)service;
    (void)hints;
    (void)found;
    if (strcmp(name, "slow") == 0) {
        sem_wait(&answers);
        sem_post(&answers);
    }
    return EAI_NONAME;
}

static void finish_lookup(HostLookup *lookup) {
    struct pollfd signal = {host_lookup_signal(lookup)->descriptor, POLLIN, 0};
    assert_int_equal(poll(&signal, 1, -1), 1);
    assert_int_equal(host_lookup_result(lookup, &(HostAddresses){0}), HOST_NO_SUCH_NAME);
    host_lookup_free(lookup);
}

static void slow_lookups_delay_only_their_asker(void **state) {
    (void)state;
    enum {
        ASKER_COUNT = (HOST_MAX_SHARED_RESOLVERS / HOST_MAX_OWN_RESOLVERS) + 2,
        LOOKUP_COUNT = ASKER_COUNT * (HOST_MAX_OWN_RESOLVERS + 4),
    };
    HostLookup *slow[LOOKUP_COUNT];
    HostLookup *quick = NULL;
    sem_init(&answers, 0, 0);
    for (size_t index = 0; index < LOOKUP_COUNT; index++) {
        assert_int_equal(
            host_lookup_start(index * ASKER_COUNT / LOOKUP_COUNT, "slow", &slow[index]),
            HOST_SUCCESS);
    }
    assert_int_equal(host_lookup_start(ASKER_COUNT, "quick", &quick), HOST_SUCCESS);
    finish_lookup(quick);
    for (size_t index = 0; index < LOOKUP_COUNT; index += 3) {
        host_lookup_free(slow[index]);
    }
    sem_post(&answers);
    for (size_t index = 0; index < LOOKUP_COUNT; index++) {
        if (index % 3 != 0) {
            finish_lookup(slow[index]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(sockets_count_as_descriptors),
        cmocka_unit_test(small_writes_are_not_delayed),
        cmocka_unit_test(slow_lookups_delay_only_their_asker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
