// Translates errors, flags, times and file records between the WASI host and preview 1.
#pragma once

#include "runtime/wasi/preview1/context.h"

WasiErrno wasi_error_from(HostError error);

#define WASI_TRY_HOST(expression) WASI_TRY(wasi_error_from(expression))

WasiFileType wasi_file_type(HostFileType type);

// These give EINVAL for a flag that preview 1 lacks.
WasiErrno wasi_host_flags(uint32_t descriptor_flags, unsigned *flags);
WasiErrno wasi_new_times(uint64_t access, uint64_t modification, uint32_t flags,
                         HostNewTimes *times);

uint16_t wasi_descriptor_flags(unsigned host_flags);
WasiErrno wasi_store_filestat(const WasiCall *call, uint32_t address, const HostStatus *status);
