// The functions of WASI preview 1.
//
// Each takes the guest's arguments unchecked. A parameter named `..._out` is the guest address of a
// result; a function with an effect checks it before it acts, so that a fault changes nothing.
#pragma once

#include "runtime/wasi/preview1/context.h"

// process.c
WasiErrno wasi_args_get(WasiCall *call, uint32_t pointers_out, uint32_t bytes_out);
WasiErrno wasi_args_sizes_get(WasiCall *call, uint32_t count_out, uint32_t size_out);
WasiErrno wasi_environ_get(WasiCall *call, uint32_t pointers_out, uint32_t bytes_out);
WasiErrno wasi_environ_sizes_get(WasiCall *call, uint32_t count_out, uint32_t size_out);
WasiErrno wasi_clock_res_get(WasiCall *call, uint32_t clock, uint32_t time_out);
WasiErrno wasi_clock_time_get(WasiCall *call, uint32_t clock, uint64_t precision,
                              uint32_t time_out);
WasiErrno wasi_proc_raise(WasiCall *call, uint32_t signal);
WasiErrno wasi_random_get(WasiCall *call, WasiBuffer buffer);
WasiErrno wasi_sched_yield(WasiCall *call);

// streams.c. `vectors` is an array of buffers, and its size counts them.
WasiErrno wasi_fd_read(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t size_out);
WasiErrno wasi_fd_write(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t size_out);
WasiErrno wasi_fd_pread(WasiCall *call, uint32_t number, WasiBuffer vectors, uint64_t offset,
                        uint32_t size_out);
WasiErrno wasi_fd_pwrite(WasiCall *call, uint32_t number, WasiBuffer vectors, uint64_t offset,
                         uint32_t size_out);
WasiErrno wasi_sock_accept(WasiCall *call, uint32_t number, uint32_t flags, uint32_t number_out);
WasiErrno wasi_sock_recv(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t flags,
                         uint32_t size_out, uint32_t flags_out);
WasiErrno wasi_sock_send(WasiCall *call, uint32_t number, WasiBuffer vectors, uint32_t flags,
                         uint32_t size_out);
WasiErrno wasi_sock_shutdown(WasiCall *call, uint32_t number, uint32_t directions);

// files.c
WasiErrno wasi_fd_advise(WasiCall *call, uint32_t number, uint64_t offset, uint64_t size,
                         uint32_t advice);
WasiErrno wasi_fd_allocate(WasiCall *call, uint32_t number, uint64_t offset, uint64_t size);
WasiErrno wasi_fd_close(WasiCall *call, uint32_t number);
WasiErrno wasi_fd_datasync(WasiCall *call, uint32_t number);
WasiErrno wasi_fd_fdstat_get(WasiCall *call, uint32_t number, uint32_t record_out);
WasiErrno wasi_fd_fdstat_set_flags(WasiCall *call, uint32_t number, uint32_t flags);
WasiErrno wasi_fd_fdstat_set_rights(WasiCall *call, uint32_t number, uint64_t rights,
                                    uint64_t inherited_rights);
WasiErrno wasi_fd_filestat_get(WasiCall *call, uint32_t number, uint32_t record_out);
WasiErrno wasi_fd_filestat_set_size(WasiCall *call, uint32_t number, uint64_t size);
WasiErrno wasi_fd_filestat_set_times(WasiCall *call, uint32_t number, uint64_t access,
                                     uint64_t modification, uint32_t flags);
WasiErrno wasi_fd_prestat_get(WasiCall *call, uint32_t number, uint32_t record_out);
WasiErrno wasi_fd_prestat_dir_name(WasiCall *call, uint32_t number, WasiBuffer buffer);
WasiErrno wasi_fd_renumber(WasiCall *call, uint32_t from, uint32_t to);
WasiErrno wasi_fd_seek(WasiCall *call, uint32_t number, uint64_t offset, uint32_t whence,
                       uint32_t position_out);
WasiErrno wasi_fd_sync(WasiCall *call, uint32_t number);
WasiErrno wasi_fd_tell(WasiCall *call, uint32_t number, uint32_t position_out);

// folders.c. `text` is that of a path, which starts from the folder `base`.
typedef struct WasiOpening {
    uint32_t open_flags;
    uint64_t rights; // only those to read and to write count
    uint32_t descriptor_flags;
} WasiOpening;

WasiErrno wasi_fd_readdir(WasiCall *call, uint32_t number, WasiBuffer buffer, uint64_t cookie,
                          uint32_t size_out);
WasiErrno wasi_path_create_directory(WasiCall *call, uint32_t base, WasiBuffer text);
WasiErrno wasi_path_filestat_get(WasiCall *call, uint32_t base, uint32_t lookup, WasiBuffer text,
                                 uint32_t record_out);
WasiErrno wasi_path_filestat_set_times(WasiCall *call, uint32_t base, uint32_t lookup,
                                       WasiBuffer text, uint64_t access, uint64_t modification,
                                       uint32_t flags);
WasiErrno wasi_path_link(WasiCall *call, uint32_t old_base, uint32_t lookup, WasiBuffer old_text,
                         uint32_t new_base, WasiBuffer new_text);
WasiErrno wasi_path_open(WasiCall *call, uint32_t base, uint32_t lookup, WasiBuffer text,
                         WasiOpening opening, uint32_t number_out);
WasiErrno wasi_path_readlink(WasiCall *call, uint32_t base, WasiBuffer text, WasiBuffer buffer,
                             uint32_t size_out);
WasiErrno wasi_path_remove_directory(WasiCall *call, uint32_t base, WasiBuffer text);
WasiErrno wasi_path_rename(WasiCall *call, uint32_t old_base, WasiBuffer old_text,
                           uint32_t new_base, WasiBuffer new_text);
WasiErrno wasi_path_symlink(WasiCall *call, WasiBuffer target, uint32_t base, WasiBuffer text);
WasiErrno wasi_path_unlink_file(WasiCall *call, uint32_t base, WasiBuffer text);

// poll.c
WasiErrno wasi_poll_oneoff(WasiCall *call, uint32_t subscriptions, uint32_t events_out,
                           uint32_t count, uint32_t count_out);

// imports.c. proc_exit is not in the table: it alone has no result and does not return.
typedef struct WasiFunction {
    const char *name;
    const char *signature;
    WasiErrno (*call)(WasiCall *call, const wm_raw *arguments);
} WasiFunction;

extern const WasiFunction wasi_functions[];
extern const size_t wasi_function_count;
