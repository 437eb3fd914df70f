// The flow of the plain path: builds a body as a series of small functions that share one frame.
//
// Each is a superblock: it has one entry and any number of exits. No value lives from one to the
// next but in a slot of the frame (wasm/abi/slots.h). Every label that is branched to starts one,
// so a branch needs no analysis. Each is compiled and forgotten before the next is begun.
#pragma once

#include "decode/ssa/flow.h"
#include "wasm/abi/slots.h"

// Takes each superblock when it is complete.
typedef void SuperblockSink(void *context, SsaFunction *superblock);

enum {
    // A branch leaves up to this many operands in the first slots of the frame, where the label
    // finds them. For more it leaves their place, and the label moves them as a block.
    PASSING_SLOTS = 2,
    SWITCH_SLOT = PASSING_SLOTS, // the index of a switch that spans superblocks
    FIRST_LOCAL_SLOT,
};

struct Superblocks {
    Arena *arena; // of the open superblock
    SuperblockSink *sink;
    void *context;
    uint32_t function;
    uint32_t slot_count;
    uint32_t first_catch_slot; // each open arm of a legacy try keeps its exception, for a rethrow
    uint32_t label_count;      // label 0 is the function's entry

    // The decoder's operand stack, which has grown to its full size already.
    const DefinedType *defined_types;
    const ValueType *types;
    const SsaValue *values;
    uint32_t first_operand_slot;
};

// Opens the function's first superblock.
void superblocks_begin(Flow *flow, Superblocks *superblocks, SsaBuilder *builder);
// Hands over the last one.
void superblocks_finish(Flow *flow);
// Goes on in a new one.
void superblocks_cut(Flow *flow);

// Of a value of this type in this slot.
static inline uint32_t slot_offset_for(uint32_t slot, SsaType type) {
    return slot * (uint32_t)sizeof(FrameSlot) +
           (type == SSA_REF ? (uint32_t)offsetof(FrameSlot, reference) : 0);
}

// The slot of an operand, by the address of its value on the stack.
static inline uint32_t slot_of(const Flow *flow, const SsaValue *operand) {
    return flow->superblocks->first_operand_slot + (uint32_t)(operand - flow->superblocks->values);
}

SsaType operand_type(const Flow *flow, const SsaValue *operand);
SsaValue load_slot(Flow *flow, uint32_t slot, SsaType type);
void store_slot(Flow *flow, uint32_t slot, SsaValue value);
// `word` may be NO_VALUE. For LIST_TO_EXCEPTION this makes the exception, and gives it.
SsaValue move_list(Flow *flow, ListMove kind, uint32_t index, uint32_t slot, SsaValue word);

// What the functions of flow.h do on the plain path. All operands are in their slots.
Label *superblocks_open_label(Flow *flow, uint32_t arity);
void superblocks_jump(Flow *flow, Label *label, const SsaValue *operands);
void superblocks_bind(Flow *flow, Label *label, const SsaValue *operands);
void superblocks_switch(Flow *flow, const Switch *table, const SsaValue *operands, SsaValue index);
