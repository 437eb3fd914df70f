// Describes a function: runs the tracker's phases, and lists the steps of the code.
#include "emit/debug/tracker.h"

enum {
    // The work that tracking may do, in steps of a few nanoseconds. Compiled programs use a small
    // part of it. It keeps time and memory linear where locals times blocks would not be.
    BUDGET_PER_FUNCTION = 200000,
    BUDGET_PER_INSTRUCTION = 400,
};

static void copy_dominators(Tracker *tracker) {
    const MachineFunction *function = tracker->function;
    tracker->blocks = ARENA_ARRAY(tracker->arena, TrackedBlock, function->blocks.count);
    tracker->order = ARENA_ARRAY(tracker->arena, BlockId, function->blocks.count);
    for (BlockId id = 0; id < function->blocks.count; id++) {
        tracker->order[function->blocks.items[id].origin] = id;
    }
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const SsaBlock *origin = ssa_block(function->ssa, function->blocks.items[id].origin);
        tracker->blocks[id] = (TrackedBlock){
            .dominator = id == 0 ? NO_BLOCK : tracker->order[origin->dominator],
            .depth = origin->dominator_depth,
            .phi_cells = END_OF_LIST,
        };
    }
}

// Until an inlined call has stored its parameters where the source says that they are, its code
// counts as the caller's. So a breakpoint on it comes after that, unless it has no other code. Each
// position that is asked about adds to `has_body`, which is by call.
static uint32_t shown_position(const Description *description, uint32_t position, bool *has_body) {
    const SsaFunction *ssa = description->ssa;
    while (position_is_inlined(position)) {
        const InlinedCall *call = find_inlined_call(ssa->inlined_calls, position);
        uint32_t offset = description->module->functions[call->callee].body_offset + position -
                          call->first_position;
        bool *known = &has_body[call - ssa->inlined_calls.items];
        if (offset >= source_function(description->source, call->callee).prologue_end) {
            *known = true;
            break;
        }
        if (!*known) {
            break;
        }
        position = call->call;
    }
    return position;
}

// The body starts in the entry block, which runs once, as early as there is code of its own.
static void list_steps(const Tracker *tracker) {
    Description *description = tracker->description;
    const FunctionCode *code = description->code;
    const SsaFunction *ssa = tracker->function->ssa;
    uint32_t start = description->module->functions[ssa->index].body_offset;
    uint32_t prologue_end = source_function(description->source, ssa->index).prologue_end;
    bool is_in_prologue = true;
    bool *has_body = ARENA_ZEROS(tracker->arena, bool, ssa->inlined_calls.count);
    for (uint32_t index = 0; index < code->origin_count && description->source->functions != NULL;
         index++) {
        SsaValue value = tracker->stands_for[code->origins[index].instruction];
        if (value != NO_VALUE) {
            shown_position(description, ssa_at(ssa, value)->position, has_body);
        }
    }
    VECTOR_RESERVE(tracker->arena, &description->steps, code->origin_count / 2);
    for (uint32_t index = 0; index < code->origin_count; index++) {
        const CodeOrigin *origin = &code->origins[index];
        SsaValue value = tracker->stands_for[origin->instruction];
        CodeStep step = {{origin->offset, origin_end(code, index)},
                         value == NO_VALUE
                             ? start
                             : shown_position(description, ssa_at(ssa, value)->position, has_body),
                         .value = value};
        if (is_in_prologue && tracker->block_of[origin->instruction] == 0) {
            description->body_step = description->steps.count;
        }
        is_in_prologue &= step.position == start || step.position < prologue_end;
        if (description->steps.count > description->body_step &&
            VECTOR_LAST(&description->steps).position == step.position &&
            VECTOR_LAST(&description->steps).value <= step.value) {
            VECTOR_LAST(&description->steps).code.end = step.code.end;
        } else {
            VECTOR_PUSH(tracker->arena, &description->steps, step);
        }
    }
}

void describe_function(Description *description, const MachineFunction *function) {
    description->ssa = function->ssa;
    const SsaNotes *notes = function->ssa->notes;
    int64_t size = (int64_t)function->instructions.count + notes->list.count;
    Tracker tracker = {
        .arena = function->arena,
        .description = description,
        .function = function,
        .notes = notes,
        .budget = MIN(BUDGET_PER_FUNCTION + BUDGET_PER_INSTRUCTION * size, INT32_MAX / 2),
        .first_variable =
            REGISTER_COUNT +
            (uint32_t)align_up(function->spill_bytes, sizeof(SsaVector)) / SLOT_CELL_SIZE,
    };
    tracker.cell_count = tracker.first_variable + notes->variables.count;
    tracker.first_inlined = tracker.first_variable;
    while (tracker.first_inlined < tracker.cell_count &&
           !position_is_inlined(
               notes->variables.items[tracker.first_inlined - tracker.first_variable].body)) {
        tracker.first_inlined++;
    }
    copy_dominators(&tracker);
    name_contents(&tracker);
    list_writes(&tracker);
    if (!place_phis(&tracker) || !gather_inputs(&tracker) || !number_contents(&tracker) ||
        !find_locations(&tracker)) {
        description->ranges.count = 0;
        description->is_over_budget = true;
    }
    list_steps(&tracker);
    find_scopes(description);
}
