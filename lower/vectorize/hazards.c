// Finds the distances between streams at which the vector loop would compute something else.
//
// Its turns keep their order, and in a turn a pack runs where its first source stood. So two
// accesses change places only within one such turn, and that matters only if they overlap and one
// is a store. Within a stream the distances are known. Between two they are tested at run time.
#include "lower/vectorize/plan.h"

static bool accesses_memory(const Pack *pack) {
    return pack->kind == PACK_LOAD || pack->kind == PACK_REPEATED_LOAD || pack->kind == PACK_STORE;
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
    int32_t step = plan->streams[one->stream].start.step;
    int32_t apart = one->displacement - other->displacement;
    int32_t low = apart + fewest_turns * step - access_info(plan, late)->access_size + 1;
    int32_t high = apart + most_turns * step + access_info(plan, early)->access_size - 1;
    if (one->stream == other->stream) {
        return low > 0 || high < 0;
    }
    if (one->stream < other->stream) {
        add_hazard(&plan->hazards[one->stream][other->stream], low, high);
    } else {
        add_hazard(&plan->hazards[other->stream][one->stream], -high, -low);
    }
    return true;
}

static bool compare_packs(VectorPlan *plan, const Pack *early, const Pack *late) {
    if (early->sources[0] > late->sources[0]) {
        SWAP(early, late);
    }
    for (unsigned i = 0; i < early->count; i++) {
        for (unsigned j = 0; j < late->count; j++) {
            if (!compare_accesses(plan, early->sources[i], late->sources[j])) {
                return false;
            }
        }
    }
    return true;
}

bool find_hazards(VectorPlan *plan) {
    const Pack *end = plan->packs.items + plan->packs.count;
    for (const Pack *store = plan->packs.items; store < end; store++) {
        for (const Pack *other = plan->packs.items; store->kind == PACK_STORE && other < end;
             other++) {
            if (other != store && accesses_memory(other) && !compare_packs(plan, store, other)) {
                return false;
            }
        }
    }
    return true;
}
