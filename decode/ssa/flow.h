// Turns control flow and locals into blocks and block parameters.
//
// The decoder describes a body as labels and branches to them, and does so twice. The survey
// records what it hears, and from that liveness.c finds the locals that each label must carry:
// those that are assigned in its scope and live at the label. The build then reads only those at
// each branch, and makes a parameter only where the branches disagree. Validation alone ignores
// every call. A body with no loop, which only reads its parameters, can be built without a survey.
//
// A label's scope runs from where it is opened to where it is bound, or for a loop closed. Scopes
// nest, and every branch to a label is inside its scope.
#pragma once

#include "wasm/ssa/builder.h"

typedef struct Local {
    ValueType type;
    SsaValue value; // the current one, while building
    union {
        uint32_t stretch;  // of the survey, in which it was last accessed
        uint32_t variable; // while building with debug information
    };
    uint32_t place;  // its bit in the sets of liveness.c, or if it is in the frame, its offset
    float weight;    // accesses, those in loops counting more
    bool is_set;     // validation lets it be read
    bool is_exposed; // some read may see a value from another stretch
    bool is_in_frame;
    uint8_t frame_type; // if so, its SsaType
} Local;

typedef struct LocalList {
    Local **items;
    uint32_t count;
} LocalList;

typedef struct Edge Edge;
typedef struct Superblocks Superblocks;

typedef enum FlowMode {
    FLOW_IGNORE,
    FLOW_SURVEY,
    FLOW_BUILD,
    FLOW_PLAIN, // builds with no survey: see superblocks.h
} FlowMode;

// A loop that does nothing before it switches on a local: see dispatchers.c.
typedef struct Dispatch {
    struct Label *loop;
    const Local *selector;
    struct Label **cases; // the last is the default
    uint32_t case_count;
    bool is_exact;           // it is known which case each branch to the loop reaches
    SsaList entry_arguments; // of the jump into the loop
} Dispatch;

typedef struct Label {
    struct Label *next; // in the order of opening
    uint32_t arity;     // the operands that a branch passes
    uint32_t branch_count;
    uint32_t number; // among the labels that have branches
    uint32_t size;   // of a loop, in bytes of code
    bool is_loop;
    bool is_reentered; // a case that a later jump goes back to
    FlowMode bound_in; // the last pass that has bound it
    BlockId block;
    LocalList carried;
    const uint64_t *live; // by the `place` of a local
    Edge *edges;          // those built so far, the latest first
    Dispatch *dispatch;
} Label;

typedef enum EventKind {
    EVENT_READ, // only a local's first access in a stretch
    EVENT_WRITE,
    EVENT_BRANCH,
    EVENT_STOP, // control does not reach the next event from here
    EVENT_OPEN,
    EVENT_CLOSE,
} EventKind;

typedef struct Event {
    EventKind kind;
    union {
        Local *local;
        Label *label;
    };
} Event;

typedef struct Flow {
    FlowMode mode;
    bool is_live;     // building, with a block open: only then do SSA values mean anything
    bool takes_notes; // for debug information
    Arena *arena;
    SsaBuilder *builder;
    Label *labels;
    Label **next_label; // where the survey links the next label, and the build finds it

    VECTOR(Event) events;
    VECTOR(Local *) exposed;
    uint32_t stretch; // counts the runs of code that are entered only at their start
    uint32_t loop_depth;
    float access_weight; // at that depth

    LocalList live_at_entry;
    LocalList in_frame;
    IndexVector merged;       // scratch
    Dispatch *open_dispatch;  // whose switch comes next
    Superblocks *superblocks; // on the plain path
} Flow;

void flow_begin_survey(Flow *flow);
// Finds what each label carries, and which locals live in the frame. In liveness.c.
void flow_analyze(Flow *flow, size_t body_size);
// Gives the locals their first values. Parameters already have theirs.
void flow_begin_build(Flow *flow, SsaBuilder *builder, const DefinedType *types);

// Below, `operands` holds as many values as the label's arity. In validation, labels are null.

Label *flow_open_label(Flow *flow, uint32_t arity);
// One that takes an exception. On the plain path that stays in the store, and is not passed.
Label *flow_open_handler(Flow *flow);
// Continues at the label. `operands` gives the values that fall through, and takes the merged ones.
void flow_bind(Flow *flow, Label *label, SsaValue *operands);
Label *flow_open_loop(Flow *flow, uint32_t arity, SsaValue *operands);
void flow_close_loop(Flow *flow, Label *loop);
// Tells the survey, of the loop just opened, that only blocks stand before a switch on this local.
void flow_expect_dispatch(Flow *flow, Label *loop, const Local *selector);

void flow_jump(Flow *flow, Label *label, const SsaValue *operands);
// A jump to a dispatcher that will choose this case.
void flow_jump_to_case(Flow *flow, Label *loop, Label *chosen);

typedef struct Condition {
    SsaValue value;
    bool branches_on_zero;
    uint8_t hint; // the SsaBranchHint of the value not being zero; so small, all fits a register
} Condition;

void flow_branch(Flow *flow, Label *label, const SsaValue *operands, Condition condition);

// Each case is an index into `targets`, which are distinct. The last case is the default.
typedef struct Switch {
    VECTOR(Label *) targets;
    IndexVector cases;
    const uint32_t *weights; // by target, as in a SWITCH; or null
} Switch;

void flow_switch(Flow *flow, const Switch *table, const SsaValue *operands, SsaValue index);

// Follows an instruction that may throw to `handler`, a label that takes the exception.
void flow_catch(Flow *flow, Label *handler);

// The exception that has last landed in a handler.
SsaValue flow_caught(Flow *flow);

// Follows a terminator that leaves the function.
void flow_leave(Flow *flow);
void flow_trap(Flow *flow, TrapCode trap);

static inline bool flow_builds_plain(const Flow *flow) {
    return flow->is_live && UNLIKELY(flow->mode == FLOW_PLAIN);
}

void flow_expose(Flow *flow, Local *local);
SsaValue flow_load_local(Flow *flow, const Local *local);
void flow_store_local(Flow *flow, const Local *local, SsaValue value);
void flow_note_write(Flow *flow, const Local *local);
void flow_note_loop(Flow *flow, const Label *loop);

// A read that is not the first access of its stretch leaves no event. Which it is would be hard to
// predict, so the event is always written, and then counted or not.
ALWAYS_INLINE void flow_record_access(Flow *flow, Local *local, EventKind kind) {
    bool is_news = (kind == EVENT_WRITE) | (local->stretch != flow->stretch);
    if (UNLIKELY(choose(local->is_exposed | (kind == EVENT_WRITE), false, is_news))) {
        flow_expose(flow, local);
    }
    local->weight += flow->access_weight;
    local->stretch = flow->stretch;
    VECTOR_RESERVE(flow->arena, &flow->events, 1);
    flow->events.items[flow->events.count] = (Event){kind, .local = local};
    flow->events.count += is_news;
}

ALWAYS_INLINE SsaValue flow_read(Flow *flow, Local *local) {
    if (flow->is_live) {
        return UNLIKELY(local->is_in_frame) ? flow_load_local(flow, local) : local->value;
    }
    if (flow->mode == FLOW_SURVEY) {
        flow_record_access(flow, local, EVENT_READ);
    }
    return NO_VALUE;
}

ALWAYS_INLINE void flow_write(Flow *flow, Local *local, SsaValue value) {
    if (flow->is_live) {
        local->value = value;
        if (UNLIKELY(local->is_in_frame)) {
            flow_store_local(flow, local, value);
        } else if (UNLIKELY(flow->takes_notes)) {
            flow_note_write(flow, local);
        }
    } else if (flow->mode == FLOW_SURVEY) {
        flow_record_access(flow, local, EVENT_WRITE);
    }
}
