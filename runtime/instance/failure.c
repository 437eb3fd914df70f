// Makes the errors that the host sees, and their backtraces.
#include "runtime/instance/failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/compile/files/compiled_file.h"
#include "wasm/names.h"

#define X(name, message) \
    _Static_assert((int)WM_TRAP_##name == (int)TRAP_##name, "a wm_trap is a TrapCode");
TRAP_CODES(X)
#undef X
_Static_assert(WM_ERROR_OUT_OF_MEMORY == (wm_error_kind)ERROR_OUT_OF_MEMORY &&
                   WM_ERROR_INTERNAL == (wm_error_kind)ERROR_INTERNAL,
               "wm_error_kind extends ErrorCode");

static const wm_error out_of_memory = {
    .kind = WM_ERROR_OUT_OF_MEMORY,
    .function = WM_NO_FUNCTION,
    .offset = WM_NO_OFFSET,
    .message = "out of memory",
};

static const wm_error suspension = {
    .kind = WM_ERROR_SUSPENDED,
    .function = WM_NO_FUNCTION,
    .offset = WM_NO_OFFSET,
    .message = "suspended",
};

wm_error *failure_suspension(void) {
    return (wm_error *)&suspension;
}

wm_error *failure_out_of_memory(void) {
    return (wm_error *)&out_of_memory;
}

bool failure_is_writable(const wm_error *error) {
    return error != &out_of_memory && error != &suspension;
}

// The message follows the error in one allocation.
wm_error *failure_from_format(wm_error_kind kind, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    wm_error *error = length < 0 ? NULL : malloc(sizeof *error + (size_t)length + 1);
    if (error == NULL) {
        return failure_out_of_memory();
    }
    char *message = (char *)(error + 1);
    (void)vsnprintf(message, (size_t)length + 1, format, arguments);
    *error = (wm_error){
        .kind = kind,
        .trap = kind == WM_ERROR_TRAP ? WM_TRAP_HOST : WM_TRAP_NONE,
        .function = WM_NO_FUNCTION,
        .offset = WM_NO_OFFSET,
        .message = message,
    };
    return error;
}

wm_error *failure_new(wm_error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wm_error *error = failure_from_format(kind, format, arguments);
    va_end(arguments);
    return error;
}

wm_error *failure_from_error(const Error *error) {
    wm_error *result = failure_new((wm_error_kind)error->code, "%s", error->message);
    if (failure_is_writable(result)) {
        result->offset = error->offset;
        result->function = error->function;
    }
    return result;
}

wm_error *failure_from_trap(TrapCode code) {
    wm_error *error = failure_new(WM_ERROR_TRAP, "%s", trap_message(code));
    if (failure_is_writable(error)) {
        error->trap = (wm_trap)code;
    }
    return error;
}

PrintableName printable_name(Bytes name) {
    enum {
        LONGEST_STEP = sizeof "\\e2\\80\\ae...",
    };
    PrintableName result;
    size_t length = 0;
    size_t offset = 0;
    while (offset < name.size && length + LONGEST_STEP <= sizeof result.text) {
        size_t escaped = control_length(name.data + offset, name.size - offset);
        for (size_t index = 0; index < escaped; index++) {
            length += (size_t)snprintf(result.text + length, 4, "\\%02x", name.data[offset++]);
        }
        if (escaped == 0) {
            size_t limit = MIN(offset + 4, name.size);
            do {
                result.text[length++] = (char)name.data[offset++];
            } while (offset < limit && (name.data[offset] & 0xc0) == 0x80);
        }
    }
    (void)snprintf(result.text + length, sizeof result.text - length, "%s",
                   offset < name.size ? "..." : "");
    return result;
}

typedef struct PathCopy {
    const SourceFile *file;
    Arena arena;
    char *text;
} PathCopy;

static void print_path(void *context) {
    PathCopy *copy = context;
    Text path = {.arena = &copy->arena};
    print_source_path(&path, copy->file, true);
    copy->text = strdup(text_string(&path));
}

// Null if there is no memory.
static char *copy_path(const SourceFile *file) {
    Error error;
    error_init(&error);
    PathCopy copy = {.file = file};
    arena_init(&copy.arena, &error);
    (void)error_catch(&error, print_path, &copy);
    arena_free(&copy.arena);
    return copy.text;
}

static void omit_frame(wm_error *error) {
    wm_frame *frame = &error->frames[FIRST_OMITTED_FRAME];
    frame[1].omitted += frame->omitted + 1;
    free(frame->name);
    free(frame->file);
    error->frame_count--;
    memmove(frame, frame + 1, (error->frame_count - FIRST_OMITTED_FRAME) * sizeof *frame);
}

bool failure_add_frame(wm_error *error, wm_frame frame, Bytes name, const SourceFile *file) {
    if (!failure_is_writable(error)) {
        return false;
    }
    if (error->frame_count == MAX_BACKTRACE_FRAMES) {
        omit_frame(error);
    }
    if (error->frames == NULL) {
        error->frames = malloc(MAX_BACKTRACE_FRAMES * sizeof *error->frames);
    }
    PrintableName printable = printable_name(name);
    if (name.size == 0) {
        (void)snprintf(printable.text, sizeof printable.text, "func%u", frame.function);
    }
    frame.name = error->frames == NULL ? NULL : strdup(printable.text);
    if (frame.name == NULL) {
        return false;
    }
    frame.file = file == NULL ? NULL : copy_path(file);
    error->frames[error->frame_count++] = frame;
    return true;
}

void failure_cut_frames(wm_error *error, size_t count) {
    for (size_t index = count; index < error->frame_count; index++) {
        free(error->frames[index].name);
        free(error->frames[index].file);
    }
    error->frame_count = count;
}

void failure_free(wm_error *error) {
    if (error == NULL || !failure_is_writable(error)) {
        return;
    }
    failure_cut_frames(error, 0);
    free(error->frames);
    free(error);
}

wm_error *failure_unless_built_from(const char *digest) {
    return strcmp(digest, source_digest()) == 0
               ? NULL
               : failure_new(WM_ERROR_UNSUPPORTED,
                             "libwasmunch-component and libwasmunch are of different builds");
}
