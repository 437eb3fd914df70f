// Looks up positions in a table of inlined calls.
#include "wasm/positions.h"

const InlinedCall *find_inlined_call(InlinedCalls calls, uint32_t position) {
    if (!position_is_inlined(position)) {
        return NULL;
    }
    uint32_t low = 0;
    uint32_t high = calls.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (calls.items[middle].first_position <= position) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &calls.items[low];
}

SourceFrame source_frame_at(const Module *module, uint32_t function, InlinedCalls calls,
                            uint32_t position) {
    const InlinedCall *inlined = find_inlined_call(calls, position);
    if (inlined == NULL) {
        return (SourceFrame){.function = function, .offset = position};
    }
    uint32_t body = module->functions[inlined->callee].body_offset;
    return (SourceFrame){
        .function = inlined->callee,
        .offset = body + (position - inlined->first_position),
        .is_inlined = true,
        .call = inlined->call,
    };
}

uint32_t outermost_offset(InlinedCalls calls, uint32_t position) {
    while (position_is_inlined(position)) {
        position = find_inlined_call(calls, position)->call;
    }
    return position;
}
