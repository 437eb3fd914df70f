// Which references live in the frame, where the collector can find and change them.
#pragma once

#include "wasm/ssa/ssa.h"

#define NO_SLOT UINT32_MAX

typedef struct Roots {
    uint32_t *slots; // by value: its offset in the frame, or NO_SLOT. Null if none has one
    // By instruction that may collect: the slots in use, a slice of `offsets`. If it is null, all
    // instructions share the whole of `offsets`, and the slots must be cleared on entry.
    SsaList *sets;
    IndexVector offsets;
    uint32_t frame_bytes;
} Roots;

// Takes a pruned function.
Roots find_roots(const SsaFunction *function);
// The same for a superblock. Its side tables make all slots roots, so it needs no sets.
Roots find_superblock_roots(const SsaFunction *superblock);

// Whether the collector may run during the instruction.
bool is_safepoint(const SsaFunction *function, const SsaInstruction *instruction);

// Whether the value may be the address of a collected object.
bool refers_to_heap(const SsaFunction *function, SsaValue value);
