// Walks the guest's frames on one fiber and on the continuations that run there, from the innermost
// outward.
//
// There is no frame pointer: the side tables give each frame's size, and StubFrames tell where the
// instance changes, and where the host called in.
#pragma once

#include "runtime/execute/fiber.h"
#include "runtime/instance/instance.h"

typedef enum WalkExtent {
    WALK_WHOLE_STACK,
    WALK_TO_ENTRY, // stop at the latest call from the host
} WalkExtent;

typedef struct FrameWalk {
    WalkExtent extent;
    // Of the current frame, which waits for a call to return.
    wm_instance *instance;
    uintptr_t return_address;
    uint8_t *stack_pointer;
    CodePoint point;
    CallSite call;
    Continuation *left; // the latest whose stack the walk has left; or null
} FrameWalk;

// A walk starts before its first frame: the one that this address and stack pointer return to.
FrameWalk frame_walk_from(WalkExtent extent, InstanceContext *instance, uintptr_t return_address,
                          uint8_t *stack_pointer);
// The same from the exit frame of a call that waits for the host.
FrameWalk frame_walk(const Call *call, WalkExtent extent);

// The same for all the stacks of a suspended continuation.
FrameWalk frame_walk_suspended(const Continuation *continuation);

// Moves to the next frame; false if there is none.
bool frame_walk_next(FrameWalk *walk);

// Of the frame that ends at this address, on either host.
static inline uintptr_t saved_return_address(const uint8_t *callers_stack_pointer) {
    return ((const uintptr_t *)callers_stack_pointer)[-1];
}
