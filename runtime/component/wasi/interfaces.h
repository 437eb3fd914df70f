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

typedef enum WasiVersion {
    VERSION_02,
    VERSION_03,
    VERSION_COUNT,
} WasiVersion;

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

typedef wm_error *WasiCallback(wm_call *call, void *data, const wm_val *arguments);

// The head of one, which need not use each parameter. The first is for one that another file lists.
#define WASI_EXTERN_FUNCTION(name)                                                            \
    wm_error *name(wm_call *call __attribute__((unused)), void *data __attribute__((unused)), \
                   const wm_val *arguments __attribute__((unused)))
#define WASI_FUNCTION(name) static WASI_EXTERN_FUNCTION(name)

// A whole function whose result is always `none`.
WasiCallback wasi_return_none;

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
