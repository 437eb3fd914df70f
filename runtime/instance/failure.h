// The errors that the library hands to its host. One holds no store or module, so it may
// outlive them, and its pointers to a store and to instances are never followed.
#pragma once

#include <stdarg.h>

#include "decode/dwarf/lines.h"
#include "wasm/support/basics.h"
#include "wasm/support/error.h"
#include "wasm/trap.h"
#include "wasmunch.h"

enum {
    MAX_BACKTRACE_FRAMES = 100,
    // A backtrace that is full makes room for an outer frame by leaving out the one at this index.
    FIRST_OMITTED_FRAME = 68,
};

struct wm_frame {
    wm_instance *instance;
    char *name;
    uint32_t function;
    size_t module_offset;
    size_t function_offset;
    char *file; // or null
    uint32_t line;
    uint32_t column;
    size_t omitted;
    const wm_module *module;
};

struct wm_error {
    wm_error_kind kind;
    wm_trap trap;
    uint32_t exit_status;
    uint32_t function;
    uint32_t line;
    uint32_t column;
    size_t offset;
    const char *message;
    const wm_store *thrower; // that holds the exception of a WM_ERROR_EXCEPTION
    wm_tag *tag;             // of that exception
    wm_frame *frames;        // room for MAX_BACKTRACE_FRAMES, or null
    size_t frame_count;
    // Where the backtrace ends, so that a call on another fiber of that store can continue it.
    const wm_store *traced_store;
    const void *traced_fiber;
    size_t inner_count; // of `frames`, before those that are kept of the far end
    size_t outer_count; // of the machine frames beyond those, kept or not
};

// These never give null: short of memory, they give the error that says so.
wm_error *failure_new(wm_error_kind kind, const char *format, ...) SHARED_AS(failure_new)
    PRINTF_LIKE(2);
__attribute__((format(printf, 2, 0))) wm_error *
failure_from_format(wm_error_kind kind, const char *format, va_list arguments)
    SHARED_AS(failure_from_format);
wm_error *failure_from_error(const Error *error) SHARED_AS(failure_from_error);
wm_error *failure_from_trap(TrapCode code);
wm_error *failure_out_of_memory(void) SHARED_AS(failure_out_of_memory);
// Null if this is the core's SOURCE_DIGEST. Its name and type are the same in every release.
wm_error *failure_unless_built_from(const char *digest) SHARED_AS(failure_unless_built_from);
// What carries the suspension of a task out to wm_task_run.
wm_error *failure_suspension(void);

// Takes null too.
void failure_free(wm_error *error);

// False for those two, which are shared and so must not be changed.
bool failure_is_writable(const wm_error *error) SHARED_AS(failure_is_writable);

// Adds an outer frame, and escapes its name and its file, which may be null.
// Gives false when there is no memory for it.
bool failure_add_frame(wm_error *error, wm_frame frame, Bytes name, const SourceFile *file);
// Keeps only the innermost.
void failure_cut_frames(wm_error *error, size_t count);

// A name from a module, made safe to print and cut to a length that suits a message.
typedef struct PrintableName {
    char text[256];
} PrintableName;

PrintableName printable_name(Bytes name) SHARED_AS(printable_name);
