// Ends a guest's call early: lands an exception in its handler, or builds the error for the host.
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/execute/call.h"
#include "runtime/execute/continuation.h"
#include "runtime/execute/frames.h"
#include "runtime/execute/task.h"
#include "runtime/gc/object.h"
#include "runtime/instance/failure.h"
#include "wasm/positions.h"

// ---- Backtraces ---------------------------------------------------------------------------------

enum {
    // Of a stack that is too deep for a backtrace, this many machine frames are kept at its far
    // end.
    OUTERMOST_FRAMES = 10,
    // This leaves room for two inlined calls in each of those. With more, fewer of them are kept.
    INNERMOST_FRAMES = MAX_BACKTRACE_FRAMES - (OUTERMOST_FRAMES + 1) * 3,
};

void failure_add_place(wm_error *error, wm_instance *instance, uint32_t function, uint32_t offset,
                       size_t omitted) {
    const Module *module = instance->module->decoded;
    const LineTable *lines = compiled_module_lines(instance->module->compiled);
    wm_frame frame = {instance, NULL, function, WM_NO_OFFSET, WM_NO_OFFSET, .omitted = omitted};
    frame.module = instance->module->origin;
    const LineRow *row = NULL;
    if (offset != NO_POSITION) {
        frame.module_offset = offset;
        frame.function_offset = offset - module->functions[function].body_offset;
        row = lines == NULL ? NULL : line_table_find(lines, offset);
    }
    if (row != NULL) {
        frame.line = row->line;
        frame.column = row->column;
    }
    DemangledName room;
    Name name = demangle(compiled_module_demangler(instance->module->compiled),
                         module_function_name(module, function), &room);
    (void)failure_add_frame(error, frame, name,
                            row == NULL ? NULL : &lines->files.items[row->file]);
}

// A machine frame stands for the functions that were inlined in it as well.
static void add_frame(wm_error *error, wm_instance *instance, CodePoint point, uint32_t position,
                      size_t omitted) {
    InlinedCalls calls = side_tables_inlined_calls(point.tables);
    SourceFrame source = {.is_inlined = true, .call = position};
    for (uint32_t index = 0; source.is_inlined; index++) {
        source = source_frame_at(instance->module->decoded, point.function, calls, source.call);
        failure_add_place(error, instance, source.function, source.offset,
                          index == 0 ? omitted : 0);
    }
}

// Only the other engine knows its frames. So where there is one, each side adds its own as the
// error leaves them.
static WalkExtent backtrace_extent(const Call *call) {
    return call->store->has_attached_instance ? WALK_TO_ENTRY : WALK_WHOLE_STACK;
}

typedef struct WaitingFrame {
    wm_instance *instance;
    CodePoint point;
} WaitingFrame;

static void add_waiting_frame(wm_error *error, WaitingFrame frame, size_t omitted) {
    add_frame(error, frame.instance, frame.point,
              side_tables_position(frame.point.tables, frame.point.offset), omitted);
}

// Takes frames from the inside out, and holds back the last few until it knows that they are last.
typedef struct Backtrace {
    wm_error *error;
    WaitingFrame outermost[OUTERMOST_FRAMES];
    size_t outer_count;
    size_t unknown_count; // of frames before those, which were never given to it
} Backtrace;

static void extend_backtrace(Backtrace *backtrace, WaitingFrame frame) {
    if (backtrace->error->frame_count <= INNERMOST_FRAMES) {
        add_waiting_frame(backtrace->error, frame, 0);
    } else {
        backtrace->outermost[backtrace->outer_count++ % OUTERMOST_FRAMES] = frame;
    }
}

static void finish_backtrace(Backtrace *backtrace, const Call *call, FrameWalk walk) {
    wm_error *error = backtrace->error;
    if (!failure_is_writable(error)) {
        return;
    }
    while (frame_walk_next(&walk)) {
        extend_backtrace(backtrace, (WaitingFrame){walk.instance, walk.point});
    }
    error->traced_store = call->store;
    error->traced_fiber = call->fiber;
    error->inner_count = error->frame_count;
    error->outer_count = backtrace->unknown_count + backtrace->outer_count;
    size_t first = backtrace->outer_count - MIN(backtrace->outer_count, OUTERMOST_FRAMES);
    for (size_t index = first; index < backtrace->outer_count; index++) {
        add_waiting_frame(error, backtrace->outermost[index % OUTERMOST_FRAMES],
                          index == first ? first + backtrace->unknown_count : 0);
    }
}

// An indirect call that fails says which element it tried. Code need not tell a null element from
// one of another type.
static wm_error *describe_trap(InstanceContext *instance, TrapCode trap) {
    uint64_t index = 0;
    const CallEntry *entry = NULL;
    if (trap == TRAP_UNINITIALIZED_ELEMENT || trap == TRAP_INDIRECT_CALL_TYPE_MISMATCH) {
        entry = instance_called_entry(instance_of_context(instance), &index);
    }
    if (entry == NULL || entry->key != 0) {
        return failure_from_trap(trap);
    }
    trap = TRAP_UNINITIALIZED_ELEMENT;
    wm_error *error = failure_new(WM_ERROR_TRAP, "%s %" PRIu64, trap_message(trap), index);
    if (failure_is_writable(error)) {
        error->trap = (wm_trap)trap;
    }
    return error;
}

// Only the innermost frame can be anywhere but at a call.
static void add_fault_frames(wm_error *error, const Call *call) {
    const Fault *fault = &call->fiber->fault;
    wm_instance *instance = instance_of_context(fault->instance);
    FrameState state = {RETURN_ADDRESS_BYTES_AT_ENTRY, RETURN_ADDRESS_BYTES_AT_ENTRY != 0};
    CodePoint point;
    if (compiled_module_locate(instance->module->compiled, fault->address, &point)) {
        Site site = side_tables_trap(point.tables, point.offset);
        add_frame(error, instance, point,
                  site.trap != TRAP_NONE ? site.position
                                         : side_tables_position(point.tables, point.offset),
                  0);
        state = side_tables_frame(point.tables, point.offset);
    }
    uint8_t *stack_pointer = fault->stack_pointer + state.depth;
    uintptr_t return_address =
        state.return_address_is_saved ? saved_return_address(stack_pointer) : fault->link;
    finish_backtrace(
        &(Backtrace){.error = error}, call,
        frame_walk_from(backtrace_extent(call), fault->instance, return_address, stack_pointer));
}

wm_error *failure_from_fault(const Call *call) {
    const Fault *fault = &call->fiber->fault;
    if (fault->instance == NULL) {
        return failure_from_trap(fault->trap);
    }
    wm_error *error = describe_trap(fault->instance, fault->trap);
    add_fault_frames(error, call);
    return error;
}

void failure_add_suspended_frames(wm_error *error, const Call *call, bool is_at_fault) {
    if (is_at_fault) {
        add_fault_frames(error, call);
    } else {
        finish_backtrace(&(Backtrace){.error = error}, call, frame_walk(call, WALK_WHOLE_STACK));
    }
}

// ---- Exceptions ---------------------------------------------------------------------------------

// Whether the frame that throws the exception is the one that has last caught it.
static bool continues_trail(const Trail *trail, const ObjectHeader *exception,
                            const FrameWalk *thrower) {
    return trail->serial == ((const ExceptionHeader *)exception)->serial &&
           trail->stack_pointer == thrower->stack_pointer;
}

static void replace_trail_start(Trail *trail, wm_error *before) {
    failure_free(trail->before);
    trail->before = before;
}

// The frames below the handler's are dead, so an exit frame that returns to it can be put there.
// No register needs to be restored: a function with a handler has saved all that its caller keeps.
static bool land_in_handler(Call *call, ObjectHeader *exception) {
    wm_store *store = call->store;
    Trail *trail = &store->trail;
    uint32_t count = 0;
    FrameWalk walk = frame_walk(call, WALK_TO_ENTRY);
    while (frame_walk_next(&walk) && !walk.instance->is_adapter) {
        if (count == 0 && continues_trail(trail, exception, &walk)) {
            count = trail->count;
        } else {
            if (count == 0) {
                trail->serial = 0; // it is being overwritten
                replace_trail_start(trail, NULL);
            }
            if (count < COUNT_OF(trail->frames)) {
                trail->frames[count] = (StubFrame){&walk.instance->context, walk.return_address};
            }
            count++;
        }
        if (walk.call.handler != 0) {
            trail->serial = ((const ExceptionHeader *)exception)->serial;
            trail->stack_pointer = walk.stack_pointer;
            trail->count = count;
            store->context.exception = exception;
            if (walk.left != NULL) {
                continuations_leave(call, walk.left->parent);
            }
            call->exit_frame = (StubFrame *)walk.stack_pointer - 1;
            *call->exit_frame = (StubFrame){
                .instance = &walk.instance->context,
                .return_address = walk.return_address - walk.point.offset + walk.call.handler,
            };
            thread_set_memory_base(walk.instance->context.pinned_base);
            return true;
        }
    }
    return false;
}

static void follow_trail(Backtrace *backtrace, const Trail *trail) {
    for (uint32_t index = 0; index < MIN(trail->count, COUNT_OF(trail->frames)); index++) {
        const StubFrame *passed = &trail->frames[index];
        WaitingFrame frame = {.instance = instance_of_context(passed->instance)};
        if (compiled_module_locate(frame.instance->module->compiled, passed->return_address,
                                   &frame.point)) {
            extend_backtrace(backtrace, frame);
        }
    }
}

// The thrower's frame is the last of the trail, unless the trail was too long to hold it.
static void add_exception_frames(wm_error *error, const Call *call, const ObjectHeader *exception) {
    Trail *trail = &call->store->trail;
    Backtrace backtrace = {.error = error};
    FrameWalk walk = frame_walk(call, backtrace_extent(call));
    FrameWalk thrower = walk;
    if (frame_walk_next(&thrower) && continues_trail(trail, exception, &thrower)) {
        if (trail->before != NULL && failure_is_writable(error)) {
            SWAP(error->frames, trail->before->frames);
            SWAP(error->frame_count, trail->before->frame_count);
        }
        follow_trail(&backtrace, trail);
        if (trail->count <= COUNT_OF(trail->frames)) {
            walk = thrower;
        } else {
            backtrace.unknown_count =
                backtrace.outer_count + trail->count - COUNT_OF(trail->frames) - 1;
            backtrace.outer_count = 0;
        }
    }
    finish_backtrace(&backtrace, call, walk);
}

// From the name section, else its first export name, else empty.
static Name tag_name(const wm_tag *tag) {
    const Module *module = tag->instance->module->decoded;
    Name name = module->tags[tag->index].name;
    for (uint32_t index = 0; name.size == 0 && index < module->export_count; index++) {
        const Export *export = &module->exports[index];
        if (export->kind == EXTERN_TAG && export->index == tag->index) {
            name = export->name;
        }
    }
    return name;
}

enum {
    MAX_SHOWN_VALUES = 8, // of an exception
    VALUE_TEXT_SIZE = sizeof "0x00112233445566778899aabbccddeeff",
};

// With enough digits to read back as the same number.
static void describe_float(char text[VALUE_TEXT_SIZE], double number, bool is_f32) {
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, VALUE_TEXT_SIZE, "%.*g", digits, number);
        if ((is_f32 ? (double)strtof(text, NULL) : strtod(text, NULL)) == number) {
            return;
        }
    }
}

static const char *describe_reference(wm_type type, uint64_t reference) {
    static const char *const objects[] = {
        [TYPE_CONTEXT_FUNCTION] = "ref.exn",      [TYPE_CONTEXT_STRUCT] = "ref.struct",
        [TYPE_CONTEXT_ARRAY] = "ref.array",       [TYPE_CONTEXT_HOST] = "ref.extern",
        [TYPE_CONTEXT_CONTINUATION] = "ref.cont",
    };
    if (reference == 0) {
        return "null";
    }
    return value_is_function(type) ? "ref.func"
                                   : objects[((const ObjectHeader *)reference)->type->kind];
}

static void describe_value(char text[VALUE_TEXT_SIZE], wm_type type, wm_raw value) {
    uint64_t halves[2];
    switch (value_kind(type)) {
    case WM_I32:
    case WM_I64:
        (void)snprintf(text, VALUE_TEXT_SIZE, "%" PRId64, type == WM_I32 ? value.i32 : value.i64);
        break;
    case WM_F32:
    case WM_F64:
        describe_float(text, type == WM_F32 ? (double)value.f32 : value.f64, type == WM_F32);
        break;
    case WM_V128:
        memcpy(halves, value.v128, sizeof halves);
        (void)snprintf(text, VALUE_TEXT_SIZE, "0x%016" PRIx64 "%016" PRIx64, halves[1], halves[0]);
        break;
    case WM_REF:
        if (reference_is_i31(value.ref)) {
            (void)snprintf(text, VALUE_TEXT_SIZE, "ref.i31 %d", (int32_t)value.ref >> 1);
        } else {
            (void)snprintf(text, VALUE_TEXT_SIZE, "%s", describe_reference(type, value.ref));
        }
        break;
    }
}

typedef struct ValueList {
    char text[MAX_SHOWN_VALUES * (VALUE_TEXT_SIZE + sizeof ", ") + sizeof " and the values ..."];
} ValueList;

static ValueList describe_values(const ObjectHeader *exception) {
    ValueList list = {""};
    uint32_t count = object_length(exception);
    const char *separator = count == 1 ? " and the value " : " and the values ";
    for (uint32_t index = 0; index < count && index <= MAX_SHOWN_VALUES; index++) {
        char value[VALUE_TEXT_SIZE] = "...";
        if (index < MAX_SHOWN_VALUES) {
            describe_value(value, object_field(exception, index)->type,
                           object_read(exception, index));
        }
        size_t length = strlen(list.text);
        (void)snprintf(list.text + length, sizeof list.text - length, "%s%s", separator, value);
        separator = ", ";
    }
    return list;
}

wm_error *failure_from_exception(wm_store *store, ObjectHeader *exception) {
    const wm_tag *tag = exception_tag(exception);
    ValueList values = describe_values(exception);
    wm_error *error = NULL;
    if (tag->instance == NULL) {
        error = failure_new(WM_ERROR_EXCEPTION, "uncaught exception with a tag of the host%s",
                            values.text);
    } else if (tag_name(tag).size == 0) {
        error = failure_new(WM_ERROR_EXCEPTION, "uncaught exception with tag %u%s", tag->index,
                            values.text);
    } else {
        error = failure_new(WM_ERROR_EXCEPTION, "uncaught exception with tag %u \"%s\"%s",
                            tag->index, printable_name(tag_name(tag)).text, values.text);
    }
    if (failure_is_writable(error)) {
        error->thrower = store;
        error->tag = exception_tag(exception);
        store->uncaught = exception;
    }
    return error;
}

// ---- Stops --------------------------------------------------------------------------------------

// An error that already has frames comes from a nested call. If that was on this fiber, they
// include those of this call. If it was in another store, they stay that store's.
static wm_error *with_frames(const Call *call, wm_error *error) {
    if (backtrace_extent(call) == WALK_TO_ENTRY && error->kind != WM_ERROR_EXIT) {
        finish_backtrace(&(Backtrace){.error = error}, call, frame_walk(call, WALK_TO_ENTRY));
        return error;
    }
    bool lacks_frames = error->frame_count == 0 ||
                        (error->traced_store == call->store && error->traced_fiber != call->fiber);
    FrameWalk walk = frame_walk(call, WALK_WHOLE_STACK);
    FrameWalk trial = walk;
    if (lacks_frames && error->kind != WM_ERROR_EXIT && failure_is_writable(error) &&
        frame_walk_next(&trial)) {
        failure_cut_frames(error, error->inner_count);
        finish_backtrace(&(Backtrace){.error = error, .unknown_count = error->outer_count}, call,
                         walk);
    }
    return error;
}

wm_error *unwind_guest(Call *call, uint64_t value, Stop stop) {
    wm_store *store = call->store;
    if (stop == STOP_THROW) {
        ObjectHeader *exception = (ObjectHeader *)value;
        if (land_in_handler(call, exception)) {
            return NULL;
        }
        wm_error *error = failure_from_exception(store, exception);
        add_exception_frames(error, call, exception);
        return error;
    }
    if (stop == STOP_SIGNAL || stop == STOP_PAUSE) {
        return stop == STOP_SIGNAL ? failure_from_fault(call) : failure_suspension();
    }
    if (stop != STOP_ERROR) {
        return with_frames(call, describe_trap(call->exit_frame->instance, (TrapCode)stop));
    }
    wm_error *error = (wm_error *)value;
    if (error == failure_suspension()) {
        return task_begin_waiting(call)
                   ? error
                   : with_frames(call, failure_new(WM_ERROR_ARGUMENT,
                                                   "the suspension is that of another call"));
    }
    if (error->thrower == store && store->uncaught != NULL &&
        land_in_handler(call, store->uncaught)) {
        store->uncaught = NULL;
        if (backtrace_extent(call) == WALK_TO_ENTRY) {
            replace_trail_start(&store->trail, error);
        } else {
            failure_free(error); // its frames go on past the handler's
        }
        return NULL;
    }
    return with_frames(call, error);
}
