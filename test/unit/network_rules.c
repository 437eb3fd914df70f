// Reading the rules, and what a client of one host asks of them. It makes no socket and names only
// loopback; test/cli/test_network_rules.py has the rest.

#include <stdlib.h>

#include "runtime/wasi/host/network/rules.h"
#include "test/unit/support/guest.h"
#include "wasmunch_component.h"

static Bytes text_of(const char *text) {
    return (Bytes){(const uint8_t *)text, strlen(text)};
}

static void malformed_rules_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "expected HOST"},
        {":80", "expected HOST"},
        {"localhost:", "expected HOST"},
        {"localhost:http", "expected HOST"},
        {"localhost:-1", "expected HOST"},
        {"localhost/8", "expected HOST"},
        {"localhost,localhost", "expected HOST"},
        {"*.", "expected HOST"},
        {"*localhost", "expected HOST"},
        {"*.*.localhost", "expected HOST"},
        {"127.1", "expected HOST"},
        {"127.0.0.*", "expected HOST"},
        {"127.0.0.1/", "expected HOST"},
        {"[127.0.0.1]", "expected HOST"},
        {"[::1", "expected HOST"},
        {"http://localhost", "not a URL"},
        {"::1", "needs brackets"},
        {"localhost:65536", "at most 65535"},
        {"localhost:4294967376", "at most 65535"},
        {"127.0.0.1/33", "longer than the address"},
        {"[::1]/129", "longer than the address"},
        {"[::ffff:127.0.0.1]", "as IPv4"},
    };
    wm_wasi *wasi = NULL;
    EXPECT_OK(wm_wasi_new(&wasi));
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        EXPECT_ERROR(wm_wasi_allow_network(wasi, cases[index][0]), WM_ERROR_ARGUMENT,
                     cases[index][1]);
    }
    EXPECT_OK(wm_wasi_allow_network(wasi, "[::1]/128:65535"));
    wm_wasi_free(wasi);
}

static void client_asks_before_and_after_resolving(void **state) {
    (void)state;
    static const struct {
        const char *rule; // or null
        const char *host;
        const char *address;
        bool before;
        bool after;
    } cases[] = {
        {NULL, "localhost", "127.0.0.1", false, false},
        {NULL, "127.0.0.1", "127.0.0.1", false, false},
        {"*", "localhost", "127.0.0.1", true, true},
        {"*:81", "localhost", "127.0.0.1", false, false},
        {"localhost:80", "LOCALHOST.", "::1", true, true},
        {"localhost:81", "localhost", "::1", false, false},
        {"localhost", "localhost", "127.0.0.2", true, false},
        {"localhost", "[::1]", "::1", true, true},
        {"127.0.0.1", "localhost", "127.0.0.1", false, true},
        {"127.0.0.1", "[::ffff:127.0.0.1]", "::ffff:127.0.0.1", true, true},
        {"[::1]/0", "[::ffff:127.0.0.1]", "::ffff:127.0.0.1", false, false},
        {"127.0.0.0/9", "127.127.0.1", "127.127.0.1", true, true},
        {"127.0.0.0/9", "127.128.0.1", "127.128.0.1", false, false},
        {"*", "2130706433", "127.0.0.1", false, true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        NetworkRules *rules = NULL;
        const char *problem = NULL;
        if (cases[index].rule != NULL) {
            assert_int_equal(rules_add(&rules, cases[index].rule, &problem), HOST_SUCCESS);
        }
        HostAddress peer;
        assert_true(host_parse_address(text_of(cases[index].address), &peer));
        peer.port = 80;
        Bytes host = text_of(cases[index].host);
        if (rules_allow_host(rules, host, peer.port) != cases[index].before ||
            rules_allow_peer(rules, host, &peer) != cases[index].after) {
            fail_msg("case %zu", index);
        }
        free(rules);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_rules_are_refused),
        cmocka_unit_test(client_asks_before_and_after_resolving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
