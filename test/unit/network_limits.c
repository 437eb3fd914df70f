// A component's sockets count against its limit on descriptors, and end with its store.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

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

int main(void) {
    const struct CMUnitTest tests[] = {
        GUEST_TEST(sockets_count_as_descriptors),
        cmocka_unit_test(small_writes_are_not_delayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
