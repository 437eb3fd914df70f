// Records a body's control flow during the survey, and builds its blocks afterwards.
//
// A branch saves the values that its label carries, and nothing else is ever saved or undone. When
// the label is bound, each local that it does not carry is either unchanged or dead. The jumps that
// dispatchers.c recognizes are led to their cases here.
#include "decode/ssa/flow.h"

#include "decode/ssa/superblocks.h"
#include "wasm/ssa/notes.h"
#include "wasm/ssa/wasm_operations.h"
#include "wasm/support/bit_set.h"

enum {
    // An access in a loop weighs 2^3 times one outside it, up to a depth where floats stay finite.
    LOOP_WEIGHT_LOG2 = 3,
    DEEPEST_WEIGHTED_LOOP = 10,
};

// A forward branch whose arguments wait for the label to be bound.
struct Edge {
    Edge *earlier;
    SsaValue jump; // NO_VALUE for a conditional branch, whose `block` is still to be opened
    BlockId block;
    uint32_t position;
    SsaValue values[]; // the operands, then the carried locals
};

void flow_begin_survey(Flow *flow) {
    flow->mode = FLOW_SURVEY;
    flow->next_label = &flow->labels;
    flow->stretch = 1;
    flow->access_weight = 1;
}

ALWAYS_INLINE void record(Flow *flow, EventKind kind, Label *label) {
    VECTOR_PUSH(flow->arena, &flow->events, (Event){kind, .label = label});
}

static void record_branch(Flow *flow, Label *label) {
    label->branch_count++;
    if (label->dispatch != NULL) {
        label->dispatch->is_exact = false;
    }
    record(flow, EVENT_BRANCH, label);
}

void flow_expose(Flow *flow, Local *local) {
    local->is_exposed = true;
    VECTOR_PUSH(flow->arena, &flow->exposed, local);
}

static void set_loop_depth(Flow *flow, uint32_t depth) {
    flow->loop_depth = depth;
    flow->access_weight = (float)(1 << LOOP_WEIGHT_LOG2 * MIN(depth, DEEPEST_WEIGHTED_LOOP));
}

static SsaValue access_frame(Flow *flow, SsaOp op, const Local *local, SsaValue value) {
    SsaBuilder *builder = flow->builder;
    SsaType type = local->frame_type;
    SsaValue frame = ssa_intern(builder, &(SsaInstruction){.op = SSA_FRAME, .type = SSA_I64});
    return ssa_append(builder, (SsaInstruction){
                                   .op = op,
                                   .type = op == SSA_LOAD ? type : SSA_VOID,
                                   .operands = {frame, value},
                                   .access = {.offset = (int32_t)local->place,
                                              .size = (uint8_t)ssa_type_size(type)},
                               });
}

SsaValue flow_load_local(Flow *flow, const Local *local) {
    return access_frame(flow, SSA_LOAD, local, NO_VALUE);
}

void flow_store_local(Flow *flow, const Local *local, SsaValue value) {
    access_frame(flow, SSA_STORE, local, value);
}

static void give_default_values(Flow *flow, LocalList locals, const DefinedType *types) {
    for (uint32_t index = 0; index < locals.count; index++) {
        Local *local = locals.items[index];
        if (local->value == NO_VALUE) {
            local->value = ssa_constant(flow->builder, ssa_type_of(types, local->type), 0);
        }
    }
}

// Gives a place to each local of the frame that is, or is not, a traced reference.
static void place_in_frame(Flow *flow, bool references) {
    SsaFunction *function = flow->builder->function;
    for (uint32_t index = 0; index < flow->in_frame.count; index++) {
        Local *local = flow->in_frame.items[index];
        SsaType type = ssa_at(function, local->value)->type;
        if ((type == SSA_REF) == references) {
            local->is_in_frame = true;
            local->frame_type = type;
            local->place = (uint32_t)align_up(function->local_bytes, ssa_type_size(type));
            function->local_bytes = local->place + ssa_type_size(type);
            function->local_references += references;
            flow_store_local(flow, local, local->value);
        }
    }
    function->local_bytes = (uint32_t)align_up(function->local_bytes, sizeof(SsaVector));
}

void flow_begin_build(Flow *flow, SsaBuilder *builder, const DefinedType *types) {
    flow->mode = FLOW_BUILD;
    flow->is_live = true;
    flow->builder = builder;
    flow->next_label = &flow->labels;
    give_default_values(flow, flow->live_at_entry, types);
    give_default_values(flow, flow->in_frame, types);
    place_in_frame(flow, true);
    place_in_frame(flow, false);
}

Label *flow_open_label(Flow *flow, uint32_t arity) {
    if (flow->mode == FLOW_IGNORE) {
        return NULL;
    }
    if (UNLIKELY(flow->mode == FLOW_PLAIN)) {
        return superblocks_open_label(flow, arity);
    }
    if (*flow->next_label == NULL) {
        *flow->next_label = ARENA_ARRAY(flow->arena, Label, 1);
        **flow->next_label = (Label){.arity = arity, .block = NO_BLOCK};
    }
    if (flow->mode == FLOW_SURVEY) {
        record(flow, EVENT_OPEN, *flow->next_label);
    }
    Label *label = *flow->next_label;
    flow->next_label = &label->next;
    return label;
}

Label *flow_open_handler(Flow *flow) {
    return flow_open_label(flow, flow->mode != FLOW_PLAIN);
}

static uint32_t label_width(const Label *label) {
    return label->arity + label->carried.count;
}

static void gather(const Label *label, const SsaValue *operands, SsaValue *values) {
    for (uint32_t index = 0; index < label->arity; index++) {
        values[index] = operands[index];
    }
    for (uint32_t index = 0; index < label->carried.count; index++) {
        values[label->arity + index] = label->carried.items[index]->value;
    }
}

static void scatter(const Label *label, const SsaValue *values, SsaValue *operands) {
    for (uint32_t index = 0; index < label->arity; index++) {
        operands[index] = values[index];
    }
    for (uint32_t index = 0; index < label->carried.count; index++) {
        label->carried.items[index]->value = values[label->arity + index];
    }
}

static SsaValue *scratch_values(Flow *flow, const Label *label) {
    VECTOR_RESERVE(flow->arena, &flow->merged, label_width(label) + 1);
    return flow->merged.items;
}

static void open_block(Flow *flow, BlockId block, bool is_loop_header) {
    ssa_open_block(flow->builder, block, is_loop_header);
    flow->is_live = true;
}

ALWAYS_INLINE SsaValue end_block(Flow *flow, SsaInstruction terminator, const BlockId *successors,
                                 uint32_t count) {
    flow->is_live = false;
    return ssa_terminate(flow->builder, terminator, successors, count);
}

static SsaValue end_with_jump(Flow *flow, Label *label, SsaList arguments) {
    if (label->block == NO_BLOCK) {
        label->block = ssa_new_block(flow->builder);
    }
    return end_block(flow, (SsaInstruction){.op = SSA_JUMP, .list = arguments}, &label->block, 1);
}

// Gives the arguments.
static SsaList jump_to_loop(Flow *flow, Label *loop, const SsaValue *operands) {
    if (UNLIKELY(flow->mode == FLOW_PLAIN)) {
        superblocks_jump(flow, loop, operands);
        return (SsaList){0};
    }
    SsaValue *values = scratch_values(flow, loop);
    gather(loop, operands, values);
    SsaList arguments = ssa_new_list(flow->builder, values, label_width(loop));
    end_with_jump(flow, loop, arguments);
    return arguments;
}

static void add_edge(Flow *flow, Label *label, const SsaValue *operands, SsaValue jump,
                     BlockId block) {
    Edge *edge =
        arena_allocate(flow->arena, 1, sizeof *edge + label_width(label) * sizeof(SsaValue));
    *edge = (Edge){label->edges, jump, block, flow->builder->position};
    gather(label, operands, edge->values);
    label->edges = edge;
}

// Leads `block`, a successor of the terminator just built, to the label.
static void lead_to_label(Flow *flow, BlockId block, Label *label, const SsaValue *operands) {
    if (label->is_loop) {
        open_block(flow, block, false);
        jump_to_loop(flow, label, operands);
    } else {
        add_edge(flow, label, operands, NO_VALUE, block);
    }
}

void flow_jump(Flow *flow, Label *label, const SsaValue *operands) {
    if (flow->mode == FLOW_SURVEY) {
        record_branch(flow, label);
        record(flow, EVENT_STOP, NULL);
    } else if (flow->is_live && label->is_loop) {
        jump_to_loop(flow, label, operands);
    } else if (flow->is_live) {
        add_edge(flow, label, operands, end_with_jump(flow, label, (SsaList){0}), NO_BLOCK);
    }
}

void flow_branch(Flow *flow, Label *label, const SsaValue *operands, Condition condition) {
    if (flow->mode == FLOW_SURVEY) {
        record_branch(flow, label);
    }
    if (!flow->is_live) {
        return;
    }
    const SsaInstruction *known = ssa_at(flow->builder->function, condition.value);
    if (known->op == SSA_CONSTANT) {
        if ((known->bits == 0) == condition.branches_on_zero) {
            flow_jump(flow, label, operands);
        }
        return;
    }
    BlockId successors[2];
    successors[0] = ssa_new_block(flow->builder);
    successors[1] = ssa_new_block(flow->builder);
    SsaInstruction branch = {
        .op = SSA_BRANCH, .operands = {condition.value}, .index = condition.hint};
    end_block(flow, branch, successors, 2);
    lead_to_label(flow, successors[condition.branches_on_zero], label, operands);
    open_block(flow, successors[!condition.branches_on_zero], false);
}

void flow_expect_dispatch(Flow *flow, Label *loop, const Local *selector) {
    loop->dispatch = ARENA_ARRAY(flow->arena, Dispatch, 1);
    *loop->dispatch = (Dispatch){.loop = loop, .selector = selector, .is_exact = true};
    flow->open_dispatch = loop->dispatch;
}

static void list_cases(Flow *flow, Dispatch *dispatch, const Switch *table) {
    dispatch->case_count = table->cases.count;
    dispatch->cases = ARENA_ARRAY(flow->arena, Label *, table->cases.count);
    for (uint32_t index = 0; index < table->cases.count; index++) {
        dispatch->cases[index] = table->targets.items[table->cases.items[index]];
    }
}

// A case ahead is jumped to directly. One behind is not, since that would give a loop several
// entries; but the jump passes zero for each local that is dead there.
void flow_jump_to_case(Flow *flow, Label *loop, Label *chosen) {
    if (chosen->bound_in != flow->mode) {
        flow_jump(flow, chosen, NULL);
    } else if (flow->mode == FLOW_SURVEY) {
        loop->branch_count++;
        chosen->is_reentered = true;
        record(flow, EVENT_BRANCH, chosen);
        record(flow, EVENT_STOP, NULL);
    } else if (flow->is_live) {
        SsaValue *values = scratch_values(flow, loop);
        const SsaFunction *function = flow->builder->function;
        for (uint32_t index = 0; index < loop->carried.count; index++) {
            const Local *local = loop->carried.items[index];
            bool matters =
                local == loop->dispatch->selector || bit_set_has(chosen->live, local->place);
            values[index] =
                matters ? local->value
                        : ssa_constant(flow->builder, ssa_at(function, local->value)->type, 0);
        }
        end_with_jump(flow, loop, ssa_new_list(flow->builder, values, loop->carried.count));
    }
}

// A case that no jump goes back to is chosen only on entry to the loop. Passing it the values of
// that moment leaves most parameters of the header without a use.
static void pass_entry_values(const Flow *flow, const Dispatch *dispatch, const Label *label) {
    const SsaFunction *function = flow->builder->function;
    for (uint32_t index = 0; index < label_width(label); index++) {
        const SsaInstruction *passed = ssa_at(function, label->edges->values[index]);
        if (passed->op == SSA_PARAMETER && passed->block == dispatch->loop->block) {
            label->edges->values[index] =
                ssa_list(function, dispatch->entry_arguments)[passed->index];
        }
    }
}

void flow_switch(Flow *flow, const Switch *table, const SsaValue *operands, SsaValue index) {
    uint32_t count = table->targets.count;
    Dispatch *dispatch = flow->open_dispatch;
    flow->open_dispatch = NULL;
    if (flow->mode == FLOW_SURVEY) {
        if (dispatch != NULL) {
            list_cases(flow, dispatch, table);
        }
        for (uint32_t target = 0; target < count; target++) {
            record_branch(flow, table->targets.items[target]);
        }
        record(flow, EVENT_STOP, NULL);
    }
    if (!flow->is_live) {
        return;
    }
    const SsaInstruction *known = ssa_at(flow->builder->function, index);
    if (known->op == SSA_CONSTANT || count == 1) {
        uint64_t chosen = count == 1 ? 0 : MIN(known->bits, table->cases.count - 1);
        flow_jump(flow, table->targets.items[table->cases.items[chosen]], operands);
        return;
    }
    if (UNLIKELY(flow->mode == FLOW_PLAIN)) {
        superblocks_switch(flow, table, operands, index);
        return;
    }
    BlockId *successors = ARENA_ARRAY(flow->arena, BlockId, count);
    for (uint32_t target = 0; target < count; target++) {
        successors[target] = ssa_new_block(flow->builder);
    }
    SsaList cases = ssa_new_list(flow->builder, table->cases.items, table->cases.count);
    SsaList weights =
        ssa_new_list(flow->builder, table->weights, table->weights != NULL ? count : 0);
    end_block(flow, (SsaInstruction){.op = SSA_SWITCH, .choice = {index, weights}, .cases = cases},
              successors, count);
    for (uint32_t target = 0; target < count; target++) {
        Label *label = table->targets.items[target];
        lead_to_label(flow, successors[target], label, operands);
        if (dispatch != NULL && dispatch->is_exact && !label->is_loop && !label->is_reentered) {
            pass_entry_values(flow, dispatch, label);
        }
    }
}

SsaValue flow_caught(Flow *flow) {
    SsaWasmOperation caught = {.opcode = WASM_CAUGHT};
    return ssa_wasm(flow->builder, SSA_WASM, SSA_REF, &caught, NULL, 0);
}

void flow_catch(Flow *flow, Label *handler) {
    if (flow->mode == FLOW_SURVEY) {
        record_branch(flow, handler);
    }
    if (!flow->is_live) {
        return;
    }
    BlockId successors[2];
    successors[0] = ssa_new_block(flow->builder);
    successors[1] = ssa_new_block(flow->builder);
    end_block(flow, (SsaInstruction){.op = SSA_CATCH}, successors, 2);
    open_block(flow, successors[1], false);
    SsaValue exception = flow_caught(flow);
    flow_jump(flow, handler, &exception);
    open_block(flow, successors[0], false);
}

void flow_leave(Flow *flow) {
    if (flow->mode == FLOW_SURVEY) {
        record(flow, EVENT_STOP, NULL);
    }
    flow->is_live = false;
}

void flow_trap(Flow *flow, TrapCode trap) {
    if (flow->is_live) {
        end_block(flow, (SsaInstruction){.op = SSA_TRAP, .index = trap}, NULL, 0);
    }
    flow_leave(flow);
}

// Has the edge pass those of its values that are NO_VALUE in `agreed`.
static void finish_edge(Flow *flow, Label *label, Edge *edge, const SsaValue *agreed) {
    SsaBuilder *builder = flow->builder;
    uint32_t count = 0;
    for (uint32_t index = 0; index < label_width(label); index++) {
        edge->values[count] = edge->values[index];
        count += agreed[index] == NO_VALUE;
    }
    SsaList arguments = ssa_new_list(builder, edge->values, count);
    if (edge->jump != NO_VALUE) {
        ssa_at(builder->function, edge->jump)->list = arguments;
        return;
    }
    SWAP(builder->position, edge->position);
    open_block(flow, edge->block, false);
    end_with_jump(flow, label, arguments);
    SWAP(builder->position, edge->position);
}

static SsaValue parameter_like(Flow *flow, SsaValue argument) {
    return ssa_parameter(flow->builder, ssa_at(flow->builder->function, argument)->type);
}

static void merge_edges(Flow *flow, Label *label, SsaValue *operands) {
    uint32_t width = label_width(label);
    SsaValue *values = scratch_values(flow, label);
    memcpy(values, label->edges->values, width * sizeof *values);
    for (const Edge *edge = label->edges->earlier; edge != NULL; edge = edge->earlier) {
        for (uint32_t index = 0; index < width; index++) {
            values[index] = values[index] == edge->values[index] ? values[index] : NO_VALUE;
        }
    }
    for (Edge *edge = label->edges; edge != NULL; edge = edge->earlier) {
        finish_edge(flow, label, edge, values);
    }
    open_block(flow, label->block, false);
    const SsaValue *argument = label->edges->values;
    for (uint32_t index = 0; index < width; index++) {
        if (values[index] == NO_VALUE) {
            values[index] = parameter_like(flow, *argument++);
        }
    }
    scatter(label, values, operands);
}

void flow_bind(Flow *flow, Label *label, SsaValue *operands) {
    if (flow->mode == FLOW_SURVEY) {
        flow->stretch += label->branch_count > 0;
        record(flow, EVENT_CLOSE, label);
    }
    if (flow->mode == FLOW_IGNORE) {
        return;
    }
    label->bound_in = flow->mode;
    if (label->edges == NULL) {
        if (UNLIKELY(flow->mode == FLOW_PLAIN)) {
            superblocks_bind(flow, label, operands);
        }
        return;
    }
    flow_jump(flow, label, operands);
    const Edge *edge = label->edges;
    if (edge->earlier == NULL) {
        open_block(flow, edge->jump == NO_VALUE ? edge->block : label->block, false);
        scatter(label, edge->values, operands);
    } else {
        merge_edges(flow, label, operands);
    }
}

Label *flow_open_loop(Flow *flow, uint32_t arity, SsaValue *operands) {
    Label *loop = flow_open_label(flow, arity);
    set_loop_depth(flow, flow->loop_depth + 1);
    if (flow->mode == FLOW_SURVEY) {
        loop->is_loop = true;
        flow->stretch++;
    }
    if (flow_builds_plain(flow)) {
        loop->branch_count++; // there may be some later
        superblocks_bind(flow, loop, operands);
    } else if (flow->is_live && loop->branch_count > 0) {
        SsaList arguments = jump_to_loop(flow, loop, operands);
        if (loop->dispatch != NULL) {
            loop->dispatch->entry_arguments = arguments;
            flow->open_dispatch = loop->dispatch;
        }
        open_block(flow, loop->block, true);
        SsaValue *values = flow->merged.items; // still the arguments of that jump
        for (uint32_t index = 0; index < label_width(loop); index++) {
            values[index] = parameter_like(flow, values[index]);
        }
        scatter(loop, values, operands);
        if (UNLIKELY(flow->takes_notes) && loop->dispatch == NULL) {
            flow_note_loop(flow, loop);
        }
    }
    return loop;
}

void flow_close_loop(Flow *flow, Label *loop) {
    set_loop_depth(flow, flow->loop_depth - 1);
    if (flow->mode == FLOW_SURVEY) {
        record(flow, EVENT_CLOSE, loop);
    }
}

void flow_note_write(Flow *flow, const Local *local) {
    ssa_add_note(flow->builder->function, local->variable, local->value);
}

void flow_note_loop(Flow *flow, const Label *loop) {
    for (uint32_t index = 0; index < loop->carried.count; index++) {
        flow_note_write(flow, loop->carried.items[index]);
        VECTOR_LAST(&flow->builder->function->notes->list).is_reminder = true;
    }
}
