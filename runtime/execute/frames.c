// A stub's return address has a StubFrame above it. That of stub_enter has a Call, which leads to
// the call that it is nested in, and that of a continuation leads to whoever has resumed it.
#include "runtime/execute/frames.h"

#include "runtime/execute/continuation.h"

FrameWalk frame_walk_from(WalkExtent extent, InstanceContext *instance, uintptr_t return_address,
                          uint8_t *stack_pointer) {
    return (FrameWalk){
        .extent = extent,
        .instance = instance_of_context(instance),
        .return_address = return_address,
        .stack_pointer = stack_pointer,
    };
}

static FrameWalk walk_from_exit(StubFrame *exit_frame, WalkExtent extent) {
    return (FrameWalk){
        .extent = extent,
        .return_address = (uintptr_t)stub_switch_return,
        .stack_pointer = (uint8_t *)exit_frame,
    };
}

FrameWalk frame_walk(const Call *call, WalkExtent extent) {
    return walk_from_exit(call->exit_frame, extent);
}

FrameWalk frame_walk_suspended(const Continuation *continuation) {
    return walk_from_exit(continuation->other_side.exit_frame, WALK_WHOLE_STACK);
}

static bool lies_below_stub_frame(uintptr_t return_address) {
    return return_address >= (uintptr_t)stub_switch_return &&
           return_address <= (uintptr_t)stub_sealed_return;
}

// Null where the walk ends.
static const StubFrame *next_stub_frame(FrameWalk *walk) {
    if (walk->return_address == (uintptr_t)stub_entry_return) {
        const Call *outer = ((const Call *)walk->stack_pointer)->outer;
        return outer == NULL || walk->extent == WALK_TO_ENTRY ? NULL : outer->exit_frame;
    }
    if (walk->return_address == (uintptr_t)stub_continuation_return) {
        walk->left = (Continuation *)walk->stack_pointer;
        return continuation_is_suspended(walk->left) ? NULL : walk->left->other_side.exit_frame;
    }
    return (const StubFrame *)walk->stack_pointer;
}

bool frame_walk_next(FrameWalk *walk) {
    if (walk->point.tables != NULL) {
        walk->stack_pointer += walk->call.depth;
        walk->return_address = saved_return_address(walk->stack_pointer);
    }
    while (lies_below_stub_frame(walk->return_address) ||
           walk->return_address == (uintptr_t)stub_entry_return ||
           walk->return_address == (uintptr_t)stub_continuation_return) {
        const StubFrame *frame = next_stub_frame(walk);
        if (frame == NULL) {
            return false;
        }
        walk->instance = instance_of_context(frame->instance);
        walk->return_address = frame->return_address;
        walk->stack_pointer = (uint8_t *)(frame + 1);
    }
    if (!compiled_module_locate(walk->instance->module->compiled, walk->return_address,
                                &walk->point)) {
        return false;
    }
    walk->call = side_tables_call(walk->point.tables, walk->point.offset);
    return true;
}
