// Orders the packs of a turn, and finds the distances between streams at which that order is wrong.
//
// A pack runs where its first source stood, or sooner if another needs it. Turns of the vector loop
// keep their order. So two accesses change places only within one of them, and that matters only if
// they overlap and one is a store. Within a stream the distances are known, as they are between
// two that are stored to as adjacent lanes. The others are tested at run time.
#include "lower/vectorize/plan.h"

enum {
    UNSEEN,
    WAITING, // for its operands
    SCHEDULED,
};

static bool is_ready(const Pack *pack) {
    return pack->progress == SCHEDULED || pack->kind == PACK_INVARIANT ||
           pack->kind == PACK_ACCUMULATOR;
}

// Adds the pack after its operands. It fails at a cycle, where each lane needs the one before it.
static bool schedule_pack(VectorPlan *plan, PackId root, IndexVector *stack) {
    Arena *arena = plan->input->arena;
    Pack *packs = plan->packs.items;
    if (!is_ready(&packs[root])) {
        VECTOR_PUSH(arena, stack, root);
    }
    while (stack->count > 0) {
        Pack *pack = &packs[VECTOR_LAST(stack)];
        PackId needed = NO_PACK;
        pack->progress = WAITING;
        for (unsigned i = 0; i < SSA_INLINE_OPERANDS && needed == NO_PACK; i++) {
            PackId operand = pack->operands[i];
            needed = operand == NO_PACK || is_ready(&packs[operand]) ? NO_PACK : operand;
        }
        if (needed == NO_PACK) {
            PackId done = VECTOR_POP(stack);
            pack->progress = SCHEDULED;
            VECTOR_PUSH(arena, &plan->schedule, done);
        } else if (packs[needed].progress == WAITING) {
            return false;
        } else {
            VECTOR_PUSH(arena, stack, needed);
        }
    }
    return true;
}

static bool accesses_memory(const Pack *pack) {
    return is_adjacent_access(pack) || pack->kind == PACK_REPEATED_LOAD;
}

static void add_hazard(Hazard *hazard, int32_t low, int32_t high) {
    *hazard = hazard->exists ? (Hazard){true, MIN(hazard->low, low), MAX(hazard->high, high)}
                             : (Hazard){true, low, high};
}

// The vector loop runs `early` of all its turns before `late` of any.
static bool compare_accesses(VectorPlan *plan, SsaValue early, SsaValue late) {
    // In the loop, `late` comes first if it is so many turns behind.
    int32_t fewest_turns = late < early ? 0 : 1;
    int32_t most_turns = (int32_t)plan->turns - 1;
    if (fewest_turns > most_turns) {
        return true;
    }
    const Node *one = node_of(plan, early);
    const Node *other = node_of(plan, late);
    int32_t step = plan->streams[one->stream].step.constant; // no variable is left if it matters
    int32_t apart = one->displacement - other->displacement;
    int32_t low = apart + fewest_turns * step - access_info(plan, late)->access_size + 1;
    int32_t high = apart + most_turns * step + access_info(plan, early)->access_size - 1;
    const Stream *early_stream = &plan->streams[one->stream];
    const Stream *late_stream = &plan->streams[other->stream];
    if (early_stream->anchor == late_stream->anchor) {
        int32_t distance = late_stream->shift - early_stream->shift;
        return distance < low || distance > high;
    }
    if (one->stream < other->stream) {
        add_hazard(&plan->hazards[one->stream][other->stream], low, high);
    } else {
        add_hazard(&plan->hazards[other->stream][one->stream], -high, -low);
    }
    return true;
}

static bool compare_packs(VectorPlan *plan, const Pack *early, const Pack *late) {
    for (unsigned i = 0; i < early->count; i++) {
        for (unsigned j = 0; j < late->count; j++) {
            if (!compare_accesses(plan, early->sources[i], late->sources[j])) {
                return false;
            }
        }
    }
    return true;
}

// A test at run time would fail for adjacent lanes, since it joins the ranges on either side.
static void anchor_streams(VectorPlan *plan, const Pack *pack) {
    const Stream *first = &plan->streams[node_of(plan, pack->sources[0])->stream];
    for (int32_t lane = 1; lane < pack->count; lane++) {
        Stream *stream = &plan->streams[node_of(plan, pack->sources[lane])->stream];
        if (stream->anchor != first->anchor) {
            stream->anchor = first->anchor;
            stream->shift = first->shift + adjacent_distance(plan, pack, lane);
        }
    }
}

static bool find_hazards(VectorPlan *plan) {
    const Pack *packs = plan->packs.items;
    const PackId *order = plan->schedule.items;
    for (uint32_t i = 0; i < plan->schedule.count; i++) {
        if (packs[order[i]].kind == PACK_STORE) {
            anchor_streams(plan, &packs[order[i]]);
        }
    }
    for (uint32_t i = 0; i < plan->schedule.count; i++) {
        const Pack *store = &packs[order[i]];
        for (uint32_t j = 0; store->kind == PACK_STORE && j < plan->schedule.count; j++) {
            if (j != i && accesses_memory(&packs[order[j]]) &&
                !compare_packs(plan, &packs[order[MIN(i, j)]], &packs[order[MAX(i, j)]])) {
                return false;
            }
        }
    }
    return true;
}

bool schedule_packs(VectorPlan *plan) {
    IndexVector stack = {0};
    for (SsaValue source = plan->first; source < plan->end; source++) {
        if (!does_work(ssa_at(plan->input, source)) || !is_in_loop(plan, source)) {
            continue;
        }
        for (PackId id = node_of(plan, source)->last_pack; id != NO_PACK;
             id = plan->packs.items[id].earlier) {
            if (!schedule_pack(plan, id, &stack)) {
                return false;
            }
        }
    }
    return find_hazards(plan);
}
