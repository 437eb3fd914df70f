// The public functions by which a host gives a component some of the network.

#include "runtime/instance/failure.h"
#include "runtime/wasi/host/network/rules.h"
#include "runtime/wasi/preview1/context.h"
#include "wasmunch_component.h"

wm_error *wm_wasi_allow_network(wm_wasi *wasi, const char *rule) {
    const char *problem = NULL;
    HostError error = rules_add(&wasi->network_rules, rule, &problem);
    if (error == EINVAL) {
        return failure_new(WM_ERROR_ARGUMENT, "cannot allow '%s': %s", rule, problem);
    }
    return error == HOST_SUCCESS ? NULL : failure_out_of_memory();
}

void wm_wasi_set_tcp(wm_wasi *wasi, bool is_allowed) {
    wasi->lacks_tcp = !is_allowed;
}

void wm_wasi_set_udp(wm_wasi *wasi, bool is_allowed) {
    wasi->lacks_udp = !is_allowed;
}

void wm_wasi_set_any_lookup(wm_wasi *wasi, bool is_allowed) {
    wasi->looks_up_any_name = is_allowed;
}
