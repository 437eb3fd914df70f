// Positions: which wasm instruction a piece of code came from, through any inlined calls.
//
// The position of an instruction of the compiled function is its offset in the module. Each call
// that is inlined gets an entry in the function's table, and a fresh range of positions with one
// for each byte of the callee. The entry holds the position of the call, which may be in another
// entry's range. So the width of a position limits neither the size of a callee nor the depth.
#pragma once

#include "wasm/module.h"

#define NO_POSITION UINT32_MAX
#define FIRST_INLINED_POSITION (1U << 31) // above every offset in a module

typedef struct InlinedCall {
    uint32_t first_position; // that of the first byte of the callee's body
    uint32_t callee;
    uint32_t call; // the position of the call instruction
} InlinedCall;

// The table of one compiled function, by rising `first_position`.
typedef struct InlinedCalls {
    const InlinedCall *items;
    uint32_t count;
} InlinedCalls;

static inline bool position_is_inlined(uint32_t position) {
    return position >= FIRST_INLINED_POSITION && position != NO_POSITION;
}

// The entry whose range holds the position, or null unless the position is inlined.
const InlinedCall *find_inlined_call(InlinedCalls calls, uint32_t position);

// One of the calls that are under way at a position.
typedef struct SourceFrame {
    uint32_t function;
    uint32_t offset; // in the module, or NO_POSITION
    bool is_inlined;
    uint32_t call; // if so: the position that gives the next frame outwards
} SourceFrame;

// The innermost frame at `position`, which is in the code of `function`.
SourceFrame source_frame_at(const Module *module, uint32_t function, InlinedCalls calls,
                            uint32_t position);

// The offset of the instruction of the compiled function itself: for inlined code, its call's.
uint32_t outermost_offset(InlinedCalls calls, uint32_t position);
