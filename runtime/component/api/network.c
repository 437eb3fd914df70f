// The public functions by which a host gives a component some of the network.

#include "runtime/component/plan/same_build.h"
#include "runtime/instance/failure.h"
#include "runtime/wasi/host/network/rules.h"
#include "runtime/wasi/preview1/context.h"
#include "wasmunch_component.h"

wm_error *wm_wasi_allow_network(wm_wasi *wasi, const char *rule) {
    wm_error *refusal = check_core();
    if (refusal != NULL) {
        return refusal;
    }
    const char *problem = NULL;
    HostError error = rules_add(&wasi->network_rules, rule, &problem);
    if (error == EINVAL) {
        return failure_new(WM_ERROR_ARGUMENT, "cannot allow '%s': %s", rule, problem);
    }
    return error == HOST_SUCCESS ? NULL : failure_out_of_memory();
}

// Without the same core the store can run no component, and these fields may be elsewhere.
static void set_flag(bool *flag, bool value) {
    wm_error *error = check_core();
    if (error == NULL) {
        *flag = value;
    }
    wm_error_free(error);
}

void wm_wasi_set_tcp(wm_wasi *wasi, bool is_allowed) {
    set_flag(&wasi->lacks_tcp, !is_allowed);
}

void wm_wasi_set_udp(wm_wasi *wasi, bool is_allowed) {
    set_flag(&wasi->lacks_udp, !is_allowed);
}

void wm_wasi_set_any_lookup(wm_wasi *wasi, bool is_allowed) {
    set_flag(&wasi->looks_up_any_name, is_allowed);
}
