// The tables of WASI's interfaces, for all versions.
//
//     const WasiInterface wasi_random_interfaces[] = {
//         INTERFACE("wasi:random/random" WASI_02,
//                   {"get-random-u64", "func() -> u64", get_number}),
//         {0},
//     };
//
// A test holds each table to the WIT files of its package.
#pragma once

#include "wasm/support/basics.h"
#include "wasmunch_component.h"

#define WASI_02 "@0.2.12"
#define WASI_03 "@0.3.0"

typedef struct WasiInterface {
    const char *name;
    const wm_member *members;
    size_t count;
} WasiInterface;

#define INTERFACE(name, ...) \
    {name, (const wm_member[]){__VA_ARGS__}, COUNT_OF(((const wm_member[]){__VA_ARGS__}))}
#define RESOURCE(name, type) {name, NULL, NULL, &(type)}
#define USE(name, interface) {name, "use " interface}

// A row leaves out the fields that its kind of member lacks.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// The head of a wm_component_callback, which need not use each parameter.
#define WASI_FUNCTION(name)                                      \
    static wm_error *name(wm_call *call __attribute__((unused)), \
                          void *data __attribute__((unused)),    \
                          const wm_val *arguments __attribute__((unused)))

// A whole function whose result is always `none`.
wm_error *wasi_return_none(wm_call *call, void *data, const wm_val *arguments);

// The list ends with one that has no name. `data` goes to each function.
wm_error *wasi_define_interfaces(wm_component_linker *linker, const WasiInterface *interfaces,
                                 void *data);

// The packages, which runtime/component/api/wasi.c lists.
extern const WasiInterface wasi_poll_interfaces[];
extern const WasiInterface wasi_stream_interfaces[];
extern const WasiInterface wasi_cli_interfaces[];
extern const WasiInterface wasi_clock_interfaces[];
extern const WasiInterface wasi_random_interfaces[];
extern const WasiInterface wasi_filesystem_interfaces[];
extern const WasiInterface wasi_socket_02_interfaces[];
extern const WasiInterface wasi_socket_03_interfaces[];
