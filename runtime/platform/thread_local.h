// How the library reaches its thread-local variables. The stubs include this too.
//
// Signal handlers read them, so no access may allocate. glibc promises that only for static
// storage, which lies at a fixed offset from the thread pointer. musl never allocates at an access,
// but gives a library that is loaded by dlopen no static storage.
#pragma once

// Any header of the C library tells which it is. A stub includes one that has only macros.
#ifndef __ASSEMBLER__
#include <string.h>
#endif

#ifdef __GLIBC__
#define HAS_STATIC_TLS 1
#define TLS_MODEL __attribute__((tls_model("initial-exec")))
#else
#define HAS_STATIC_TLS 0
#define TLS_MODEL
#endif
