// Places the stores to slots where they run least.
//
// A value never changes, so one store where it is defined can stand for all those where it leaves
// a register. And if that is done for every value that enters a bundle, its parameters need no
// store at all. Each bundle takes the cheapest of these.
#include "regalloc/moves.h"

typedef struct Costs {
    float *leaving;  // by vreg: of storing it wherever it leaves a register
    float *entering; // by bundle: of storing every value that enters it
    bool *is_stored; // by vreg: its slot holds it from its definition on
} Costs;

// A store on a frameless path would open the frame there.
static float store_cost(const Allocator *allocator, ProgramPoint point) {
    BlockId block = block_at(allocator, point);
    bool opens_frame = allocator->is_frameless != NULL && allocator->is_frameless[block];
    return machine_block(allocator, block)->frequency + (opens_frame ? 1.0F : 0.0F);
}

static bool is_parameter(const Allocator *allocator, ProgramPoint definition) {
    return definition == block_start(machine_block(allocator, block_at(allocator, definition)));
}

// Whether the segment starts with a definition in a register, of a value that is read later.
static bool needs_store(const Allocator *allocator, const Bundle *bundle, const Segment *segment) {
    ProgramPoint definition = allocator->vregs[segment->vreg].definition;
    return segment->from == definition &&
           split_location_at(bundle, definition) != bundle->spill_location &&
           segment->to > cut_after(definition);
}

static void store_at_definition(Resolver *resolver, const Bundle *bundle, const Segment *segment) {
    add_move(resolver, move_of(resolver, segment->vreg, cut_after(segment->from),
                               split_location_at(bundle, segment->from), bundle->spill_location));
}

// Returns whether every value is stored as it enters.
static bool place_bundle_stores(Resolver *resolver, const Costs *costs, BundleId id) {
    const Allocator *allocator = resolver->allocator;
    const Bundle *bundle = &allocator->bundles.items[id];
    float one_by_one = 0;
    float on_entering = costs->entering[id];
    for (uint32_t i = 0; i < bundle->segments.count; i++) {
        const Segment *segment = &bundle->segments.items[i];
        if (needs_store(allocator, bundle, segment)) {
            float cost = store_cost(allocator, segment->from);
            one_by_one += MIN(cost, costs->leaving[segment->vreg]);
            on_entering += is_parameter(allocator, segment->from) ? 0 : cost;
        }
    }
    bool stores_all = on_entering < one_by_one || bundle->is_live_everywhere;
    for (uint32_t i = 0; i < bundle->segments.count; i++) {
        const Segment *segment = &bundle->segments.items[i];
        if (segment->from != allocator->vregs[segment->vreg].definition) {
            continue;
        }
        bool is_cheaper = store_cost(allocator, segment->from) <= costs->leaving[segment->vreg];
        bool stores = stores_all ? !is_parameter(allocator, segment->from) : is_cheaper;
        if (stores && needs_store(allocator, bundle, segment)) {
            store_at_definition(resolver, bundle, segment);
        }
        costs->is_stored[segment->vreg] =
            stores_all || stores ||
            split_location_at(bundle, segment->from) == bundle->spill_location;
    }
    return stores_all;
}

void place_stores(Resolver *resolver) {
    const Allocator *allocator = resolver->allocator;
    Arena *arena = allocator->arena;
    if (allocator->function->spill_bytes == 0) {
        return;
    }
    Costs costs = {
        .leaving = ARENA_ZEROS(arena, float, allocator->function->vregs.count),
        .entering = ARENA_ZEROS(arena, float, allocator->bundles.count),
        .is_stored = ARENA_ZEROS(arena, bool, allocator->function->vregs.count),
    };
    for (uint32_t i = 0; i < resolver->stores.count; i++) {
        const Store *store = &resolver->stores.items[i];
        Vreg vreg = store->move.vreg;
        float *sum = store->is_arrival ? &costs.entering[allocator->vregs[vreg].bundle]
                                       : &costs.leaving[vreg];
        *sum += store_cost(allocator, store->move.point);
    }
    bool *stores_all = ARENA_ZEROS(arena, bool, allocator->bundles.count);
    for (uint32_t i = 0; i < allocator->split_bundles.count; i++) {
        BundleId id = allocator->split_bundles.items[i];
        if (location_kind(allocator->bundles.items[id].spill_location) == LOCATION_SLOT) {
            stores_all[id] = place_bundle_stores(resolver, &costs, id);
        }
    }
    for (uint32_t i = 0; i < resolver->stores.count; i++) {
        const Store *store = &resolver->stores.items[i];
        Vreg vreg = store->move.vreg;
        if (store->is_arrival ? stores_all[allocator->vregs[vreg].bundle]
                              : !costs.is_stored[vreg]) {
            add_move(resolver, store->move);
        }
    }
}
