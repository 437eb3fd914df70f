// Demangles the names of C++ and of Rust, in both of its manglings, with libiberty.
#include <setjmp.h>
#include <string.h>

#include "runtime/cli/cli.h"

#ifdef WASMUNCH_HAVE_LIBIBERTY
#include <libiberty/demangle.h>

// A short name can stand for a text of any length, so demangling is left once the buffer is full.
typedef struct Output {
    char *buffer;
    size_t size;
    size_t length;
    jmp_buf is_full;
} Output;

static void append(const char *text, size_t length, void *context) {
    Output *output = context;
    size_t room = output->size - output->length;
    memcpy(output->buffer + output->length, text, length < room ? length : room);
    if (length >= room) {
        longjmp(output->is_full, 1);
    }
    output->length += length;
}

// The older mangling of Rust is also valid as C++, where its hash would show. So Rust goes first.
size_t cli_demangle(const char *name, char *buffer, size_t size) {
    Output output = {.buffer = buffer, .size = size};
    if (setjmp(output.is_full) != 0) {
        return output.size;
    }
    if (rust_demangle_callback(name, 0, append, &output)) {
        return output.length;
    }
    output.length = 0;
    bool is_known = cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append, &output);
    return is_known ? output.length : 0;
}
#else
// NOLINTNEXTLINE(readability-non-const-parameter): it is a wm_demangler
size_t cli_demangle(const char *name, char *buffer, size_t size) {
    (void)name;
    (void)buffer;
    (void)size;
    return 0;
}
#endif
