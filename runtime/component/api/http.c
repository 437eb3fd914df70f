// Defines wasi:http in a linker. The functions of exchanges are in runtime/component/http/.
#include "runtime/component/http/interfaces.h"

static wm_error *define_version(wm_component_linker *linker, const WasiInterface *interfaces,
                                const HttpVersion *version) {
    wm_error *error =
        wm_component_linker_define(linker, interfaces[0].name, http_common_types.members,
                                   http_common_types.count, (void *)version);
    return error != NULL ? error : wasi_define_interfaces(linker, interfaces, (void *)version);
}

wm_error *wm_component_linker_define_http(wm_component_linker *linker) {
    static const HttpVersion older = {0};
    static const HttpVersion newer = {.has_size_error = true, .has_options_error = true};
    wm_error *error = define_version(linker, http_02_interfaces, &older);
    return error != NULL ? error : define_version(linker, http_03_interfaces, &newer);
}
