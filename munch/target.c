// Finds a target by its id. Each is defined in the target.c of its own folder.
#include "munch/target.h"

const Target *target_for(TargetId id) {
    return id == TARGET_AARCH64 ? &target_a64 : &target_x64;
}

const Target *target_with_frame_pointer(Arena *arena, TargetId id) {
    Target *target = arena_copy(arena, target_for(id), 1, sizeof *target);
    RegisterOrder *order = &target->allocatable[CLASS_INTEGER];
    uint8_t kept = 0;
    for (uint8_t i = 0; i < order->count; i++) {
        order->registers[kept] = order->registers[i];
        kept += order->registers[i] != target->frame_pointer;
    }
    order->count = kept;
    target->callee_saved &= ~register_bit(target->frame_pointer);
    target->keeps_frame_pointer = true;
    return target;
}
