// Defines the packages of WASI in a linker.
#include "runtime/component/wasi/interfaces.h"

static const WasiInterface *const packages[] = {
    // clang-format off
    wasi_poll_interfaces,
    wasi_stream_interfaces,
    wasi_cli_interfaces,
    wasi_clock_interfaces,
    wasi_random_interfaces,
    wasi_filesystem_interfaces,
    wasi_socket_02_interfaces,
    wasi_socket_03_interfaces,
    // clang-format on
};

wm_error *wm_component_linker_define_wasi(wm_component_linker *linker) {
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < COUNT_OF(packages); index++) {
        error = wasi_define_interfaces(linker, packages[index], NULL);
    }
    return error;
}
