// A stub's return address has a StubFrame above it. For stub_enter a Call lies between them, and
// that frame is the exit frame of the call that it is nested in.
#include "runtime/execute/frames.h"

FrameWalk frame_walk_from(WalkExtent extent, InstanceContext *instance, uintptr_t return_address,
                          uint8_t *stack_pointer) {
    return (FrameWalk){
        .extent = extent,
        .instance = instance_of_context(instance),
        .return_address = return_address,
        .stack_pointer = stack_pointer,
    };
}

FrameWalk frame_walk(const Call *call, WalkExtent extent) {
    return (FrameWalk){
        .extent = extent,
        .return_address = (uintptr_t)stub_switch_return,
        .stack_pointer = (uint8_t *)call->exit_frame,
    };
}

bool frame_walk_next(FrameWalk *walk) {
    if (walk->point.tables != NULL) {
        walk->stack_pointer += walk->call.depth;
        walk->return_address = saved_return_address(walk->stack_pointer);
    }
    while (walk->return_address == (uintptr_t)stub_switch_return ||
           walk->return_address == (uintptr_t)stub_entry_return) {
        if (walk->return_address == (uintptr_t)stub_entry_return) {
            const Call *call = (const Call *)walk->stack_pointer;
            if (call->outer == NULL || walk->extent == WALK_TO_ENTRY) {
                return false;
            }
            walk->stack_pointer += sizeof *call;
        }
        const StubFrame *frame = (const StubFrame *)walk->stack_pointer;
        walk->instance = instance_of_context(frame->instance);
        walk->return_address = frame->return_address;
        walk->stack_pointer += sizeof *frame;
    }
    if (!compiled_module_locate(walk->instance->module->compiled, walk->return_address,
                                &walk->point)) {
        return false;
    }
    walk->call = side_tables_call(walk->point.tables, walk->point.offset);
    return true;
}
