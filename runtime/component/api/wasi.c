// Defines the packages of WASI in a linker.
#include "runtime/component/wasi/interfaces.h"

static const WasiInterface *const packages[] = {
    (const WasiInterface[]){{0}},
};

wm_error *wm_component_linker_define_wasi(wm_component_linker *linker) {
    wm_error *error = NULL;
    for (size_t index = 0; error == NULL && index < COUNT_OF(packages); index++) {
        error = wasi_define_interfaces(linker, packages[index], NULL);
    }
    return error;
}
