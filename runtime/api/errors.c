// Errors and their frames, as the host makes and reads them.
#include "runtime/instance/failure.h"

static const wm_error success = {
    .function = WM_NO_FUNCTION,
    .offset = WM_NO_OFFSET,
    .message = "no error",
};

wm_error *wm_trap_new(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wm_error *error = failure_from_format(WM_ERROR_TRAP, format, arguments);
    va_end(arguments);
    return error;
}

wm_error *wm_trap_from_code(wm_trap trap) {
    if (trap == WM_TRAP_NONE || (unsigned)trap >= TRAP_CODE_COUNT) {
        return wm_trap_new("trap in a host function");
    }
    return failure_from_trap((TrapCode)trap);
}

wm_error *wm_exit_new(uint32_t status) {
    wm_error *error = failure_new(WM_ERROR_EXIT, "exited with status %u", status);
    if (failure_is_writable(error)) {
        error->exit_status = status;
    }
    return error;
}

void wm_error_free(wm_error *error) {
    failure_free(error);
}

static const wm_error *or_success(const wm_error *error) {
    return error != NULL ? error : &success;
}

wm_error_kind wm_error_code(const wm_error *error) {
    return or_success(error)->kind;
}

const char *wm_error_message(const wm_error *error) {
    return or_success(error)->message;
}

wm_trap wm_error_trap(const wm_error *error) {
    return or_success(error)->trap;
}

uint32_t wm_error_exit_status(const wm_error *error) {
    return or_success(error)->exit_status;
}

size_t wm_error_offset(const wm_error *error) {
    return or_success(error)->offset;
}

uint32_t wm_error_function(const wm_error *error) {
    return or_success(error)->function;
}

uint32_t wm_error_line(const wm_error *error) {
    return or_success(error)->line;
}

uint32_t wm_error_column(const wm_error *error) {
    return or_success(error)->column;
}

size_t wm_error_frame_count(const wm_error *error) {
    return or_success(error)->frame_count;
}

const wm_frame *wm_error_frame(const wm_error *error, size_t index) {
    return index < wm_error_frame_count(error) ? &error->frames[index] : NULL;
}

uint32_t wm_frame_function(const wm_frame *frame) {
    return frame->function;
}

const char *wm_frame_name(const wm_frame *frame) {
    return frame->name;
}

size_t wm_frame_module_offset(const wm_frame *frame) {
    return frame->module_offset;
}

size_t wm_frame_function_offset(const wm_frame *frame) {
    return frame->function_offset;
}

const char *wm_frame_file(const wm_frame *frame) {
    return frame->file;
}

uint32_t wm_frame_line(const wm_frame *frame) {
    return frame->line;
}

uint32_t wm_frame_column(const wm_frame *frame) {
    return frame->column;
}

size_t wm_frame_omitted(const wm_frame *frame) {
    return frame->omitted;
}

const wm_module *wm_frame_module(const wm_frame *frame) {
    return frame->module;
}

wm_instance *wm_frame_instance(const wm_frame *frame) {
    return frame->instance;
}

wm_tag *wm_error_tag(const wm_error *error) {
    return or_success(error)->tag;
}
