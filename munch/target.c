// Finds a target by its id. Each is defined in the target.c of its own folder.
#include "munch/target.h"

const Target *target_for(TargetId id) {
    return id == TARGET_AARCH64 ? &target_a64 : &target_x64;
}
