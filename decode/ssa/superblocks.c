// Starts and ends superblocks, and passes operands from one to another.
//
// A branch does not know where its label keeps its operands, so a switch passes them once for all
// of its targets.
#include "decode/ssa/superblocks.h"

#include "wasm/ssa/wasm_operations.h"

enum {
    USUAL_SUPERBLOCK_SIZE = 32, // instructions
    CASES_IN_SUPERBLOCK = 1024, // more need more memory at once, and fewer comparisons
};

// ---- Slots --------------------------------------------------------------------------------------

SsaType operand_type(const Flow *flow, const SsaValue *operand) {
    const Superblocks *superblocks = flow->superblocks;
    return ssa_type_of(superblocks->defined_types,
                       superblocks->types[operand - superblocks->values]);
}

SsaValue load_slot(Flow *flow, uint32_t slot, SsaType type) {
    return flow_load_local(flow,
                           &(Local){.place = slot_offset_for(slot, type), .frame_type = type});
}

void store_slot(Flow *flow, uint32_t slot, SsaValue value) {
    const SsaInstruction *stored = ssa_at(flow->builder->function, value);
    Local place = {.place = slot_offset_for(slot, stored->type), .frame_type = stored->type};
    if (stored->op != SSA_LOAD || stored->access.offset != (int32_t)place.place) {
        flow_store_local(flow, &place, value);
    }
}

SsaValue move_list(Flow *flow, ListMove kind, uint32_t index, uint32_t slot, SsaValue word) {
    SsaWasmOperation move = {
        .opcode = WASM_MOVE_LIST, .index = index, .second_index = kind, .offset = slot};
    return ssa_wasm(flow->builder, SSA_WASM, kind == LIST_TO_EXCEPTION ? SSA_REF : SSA_VOID, &move,
                    &word, word != NO_VALUE);
}

// ---- Superblocks --------------------------------------------------------------------------------

static void open_superblock(Flow *flow, uint32_t label) {
    const Superblocks *superblocks = flow->superblocks;
    SsaBuilder *builder = flow->builder;
    uint32_t position = builder->position;
    arena_reset(superblocks->arena);
    ssa_builder_init(builder, superblocks->arena, superblocks->function, USUAL_SUPERBLOCK_SIZE);
    builder->position = position;
    builder->function->is_superblock = true;
    builder->function->label = label;
    builder->function->local_bytes =
        (uint32_t)align_up(superblocks->slot_count * sizeof(FrameSlot), sizeof(SsaVector));
    flow->is_live = true;
}

void superblocks_begin(Flow *flow, Superblocks *superblocks, SsaBuilder *builder) {
    flow->mode = FLOW_PLAIN;
    flow->superblocks = superblocks;
    flow->builder = builder;
    superblocks->label_count = 1;
    open_superblock(flow, 0);
}

void superblocks_finish(Flow *flow) {
    flow->superblocks->sink(flow->superblocks->context, ssa_builder_finish(flow->builder));
}

static void leave_superblock(Flow *flow, uint32_t label) {
    SsaInstruction jump = {.op = SSA_TAIL_CALL, .call = {SUPERBLOCK_LABEL | label, NO_ROOTS}};
    ssa_terminate(flow->builder, jump, NULL, 0);
    flow->is_live = false;
}

static void next_superblock(Flow *flow, uint32_t label) {
    superblocks_finish(flow);
    open_superblock(flow, label);
}

void superblocks_cut(Flow *flow) {
    uint32_t label = flow->superblocks->label_count++;
    leave_superblock(flow, label);
    next_superblock(flow, label);
}

// ---- Labels -------------------------------------------------------------------------------------

// Like a loop's, such a label needs nothing more of a branch once that is built.
Label *superblocks_open_label(Flow *flow, uint32_t arity) {
    Label *label = ARENA_ARRAY(flow->arena, Label, 1);
    *label = (Label){.arity = arity, .number = flow->superblocks->label_count++, .is_loop = true};
    return label;
}

static void pass_operands(Flow *flow, uint32_t arity, const SsaValue *operands) {
    if (arity > PASSING_SLOTS) {
        store_slot(flow, 0, ssa_constant(flow->builder, SSA_I32, slot_of(flow, operands)));
        return;
    }
    for (uint32_t index = 0; index < arity; index++) {
        const SsaValue *operand = &operands[index];
        store_slot(flow, index,
                   load_slot(flow, slot_of(flow, operand), operand_type(flow, operand)));
    }
}

static void receive_operands(Flow *flow, uint32_t arity, const SsaValue *operands) {
    if (arity > PASSING_SLOTS) {
        SsaValue source = load_slot(flow, 0, SSA_I32);
        move_list(flow, LIST_FROM_SLOTS, arity, slot_of(flow, operands), source);
        return;
    }
    for (uint32_t index = 0; index < arity; index++) {
        const SsaValue *operand = &operands[index];
        store_slot(flow, slot_of(flow, operand),
                   load_slot(flow, index, operand_type(flow, operand)));
    }
}

void superblocks_jump(Flow *flow, Label *label, const SsaValue *operands) {
    label->branch_count++;
    pass_operands(flow, label->arity, operands);
    leave_superblock(flow, label->number);
}

void superblocks_bind(Flow *flow, Label *label, const SsaValue *operands) {
    SsaFunction *open = flow->builder->function;
    if (label->branch_count == 0) {
        return;
    }
    // The entry is never empty, so no branch comes to lead to the prologue.
    if (open->instructions.count == 0 && label->arity == 0) {
        VECTOR_PUSH(open->arena, &open->later_labels, label->number);
    } else {
        flow_jump(flow, label, operands);
        next_superblock(flow, label->number);
        receive_operands(flow, label->arity, operands);
    }
}

// Ends the superblock with a switch among the labels of these numbers, of which the last is the
// default. A label that comes several times has one successor.
static void switch_to_labels(Flow *flow, SsaValue index, uint32_t *cases, uint32_t count) {
    enum {
        BUCKETS = 256 // a label that is forgotten only costs another jump
    };
    SsaBuilder *builder = flow->builder;
    Arena *arena = flow->superblocks->arena;
    uint32_t *labels = ARENA_ARRAY(arena, uint32_t, count); // by successor
    BlockId *successors = ARENA_ARRAY(arena, BlockId, count);
    uint32_t *recent = ARENA_ONES(arena, uint32_t, BUCKETS);
    uint32_t successor_count = 0;
    for (uint32_t number = 0; number < count; number++) {
        uint32_t *successor = &recent[cases[number] % BUCKETS];
        if (*successor == NO_INDEX || labels[*successor] != cases[number]) {
            *successor = successor_count++;
            labels[*successor] = cases[number];
            successors[*successor] = ssa_new_block(builder);
        }
        cases[number] = *successor;
    }
    SsaList list = ssa_new_list(builder, cases, count);
    ssa_terminate(builder, (SsaInstruction){.op = SSA_SWITCH, .operands = {index}, .cases = list},
                  successors, successor_count);
    for (uint32_t successor = 0; successor < successor_count; successor++) {
        ssa_open_block(builder, successors[successor], false);
        leave_superblock(flow, labels[successor]);
    }
}

// A long one is a chain of superblocks, each of which has the next as its default.
void superblocks_switch(Flow *flow, const Switch *table, const SsaValue *operands, SsaValue index) {
    pass_operands(flow, table->targets.items[0]->arity, operands);
    for (uint32_t first = 0;; first += CASES_IN_SUPERBLOCK) {
        uint32_t count = MIN(table->cases.count - first, CASES_IN_SUPERBLOCK + 1);
        uint32_t *cases = ARENA_ARRAY(flow->superblocks->arena, uint32_t, count);
        for (uint32_t number = 0; number < count; number++) {
            Label *target = table->targets.items[table->cases.items[first + number]];
            target->branch_count++;
            cases[number] = target->number;
        }
        if (first + count == table->cases.count) {
            switch_to_labels(flow, index, cases, count);
            return;
        }
        uint32_t rest = flow->superblocks->label_count++;
        cases[count - 1] = rest;
        SsaValue step = ssa_constant(flow->builder, SSA_I32, CASES_IN_SUPERBLOCK);
        store_slot(flow, SWITCH_SLOT, ssa_binary(flow->builder, SSA_SUB, SSA_I32, index, step));
        switch_to_labels(flow, index, cases, count);
        next_superblock(flow, rest);
        index = load_slot(flow, SWITCH_SLOT, SSA_I32);
    }
}
