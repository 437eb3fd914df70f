// Joins vregs that a move would connect, hottest move first, wherever they are not live together.
//
// The moves are those from a jump's arguments to its target's parameters, and from a tied use to
// its definition. Two that cannot be joined get a hint to share a register. A fixed register
// is only a hint too: nothing is ever joined to one.
#include "regalloc/scan.h"
#include "wasm/support/sort.h"

// A three-address form in place of a two-address one costs this much of a move.
static const float PREFERRED_TIE_WEIGHT = 0.25F;

enum {
    MANY_SEGMENTS = 64
};

typedef struct Coalescer {
    Allocator *allocator;
    Scan *scan;
    // By bundle: the loop's parameter from which a chain of two-address operations leads to it.
    ProgramPoint *chain_start;
    // By bundle, for one with many segments: those added lately. Keeping them apart until they
    // number about the square root of the rest makes that the cost of adding one.
    Segments *recent;
} Coalescer;

static inline BundleId find_bundle(Allocator *allocator, Vreg vreg) {
    Bundle *bundles = allocator->bundles.items;
    // One step always, since few need more and which need one would be hard to predict.
    BundleId id = bundles[allocator->vregs[vreg].bundle].joined;
    while (bundles[id].joined != id) {
        bundles[id].joined = bundles[bundles[id].joined].joined;
        id = bundles[id].joined;
    }
    return id;
}

static void add_copy_hint(Bundle *bundle, CopyHint hint) {
    for (unsigned i = 0; i < MAX_COPY_HINTS; i++) {
        if (hint.weight > bundle->copy_hints[i].weight) {
            SWAP(hint, bundle->copy_hints[i]);
        }
    }
}

static void hint_each_other(Allocator *allocator, Vreg first, Vreg second, float weight) {
    add_copy_hint(&allocator->bundles.items[find_bundle(allocator, first)],
                  (CopyHint){second, weight});
    add_copy_hint(&allocator->bundles.items[find_bundle(allocator, second)],
                  (CopyHint){first, weight});
}

static bool segments_overlap(const Segments *few, const Segments *many) {
    uint32_t index = 0;
    for (uint32_t i = 0; i < few->count; i++) {
        const Segment *segment = &few->items[i];
        index += find_segment(many->items + index, many->count - index, segment->to - 1);
        if (many->items[index].from < segment->to && segment->from < many->items[index].to) {
            return true;
        }
    }
    return false;
}

// Merges from the back, so that adding near the end is cheap.
static void merge_segments(Allocator *allocator, Segments *into, const Segments *from) {
    uint32_t kept = into->count;
    VECTOR_RESERVE(allocator->arena, into, from->count);
    into->count += from->count;
    Segment *items = into->items;
    for (uint32_t left = from->count; left > 0; left--) {
        Segment added = from->items[left - 1];
        for (; kept > 0 && items[kept - 1].from > added.from; kept--) {
            items[kept + left - 1] = items[kept - 1];
        }
        items[kept + left - 1] = added;
    }
    allocator->analysis_budget -= (into->count - kept) / 4;
}

static Segments *recent_segments(Coalescer *coalescer, const Bundle *bundle) {
    if (coalescer->recent == NULL) {
        coalescer->recent =
            ARENA_ZEROS(coalescer->allocator->arena, Segments, coalescer->allocator->bundles.count);
    }
    return &coalescer->recent[bundle->joined];
}

static void merge_recent_segments(Coalescer *coalescer, Bundle *bundle) {
    if (bundle->segments.count >= MANY_SEGMENTS) {
        Segments *recent = recent_segments(coalescer, bundle);
        merge_segments(coalescer->allocator, &bundle->segments, recent);
        recent->count = 0;
    }
}

// Fails if they overlap.
static bool add_segments(Coalescer *coalescer, Bundle *bundle, const Segments *added) {
    if (segments_overlap(added, &bundle->segments)) {
        return false;
    }
    if (bundle->segments.count < MANY_SEGMENTS) {
        merge_segments(coalescer->allocator, &bundle->segments, added);
        return true;
    }
    Segments *recent = recent_segments(coalescer, bundle);
    if (recent->count != 0 && segments_overlap(added, recent)) {
        return false;
    }
    merge_segments(coalescer->allocator, recent, added);
    if ((uint64_t)recent->count * recent->count > 4 * (uint64_t)bundle->segments.count) {
        merge_recent_segments(coalescer, bundle);
    }
    return true;
}

static bool try_join(Coalescer *coalescer, BundleId first, BundleId second) {
    Allocator *allocator = coalescer->allocator;
    Bundle *large = &allocator->bundles.items[first];
    Bundle *small = &allocator->bundles.items[second];
    if (large->segments.count < small->segments.count) {
        SWAP(large, small);
    }
    bool is_affordable = allocator->analysis_budget >= 0 || large->segments.count == 1;
    if (!is_affordable || large->is_live_everywhere || small->is_live_everywhere ||
        is_rematerialized(large) || is_rematerialized(small)) {
        return false;
    }
    merge_recent_segments(coalescer, small);
    allocator->analysis_budget -= small->segments.count;
    if (!add_segments(coalescer, large, &small->segments)) {
        return false;
    }
    for (unsigned i = 0; i < MAX_COPY_HINTS && small->copy_hints[i].vreg != NO_VREG; i++) {
        add_copy_hint(large, small->copy_hints[i]);
    }
    if (ssa_type_size(small->type) > ssa_type_size(large->type)) {
        large->type = small->type;
    }
    large->use_count += small->use_count;
    large->is_joined = true;
    small->joined = large->joined;
    small->segments.count = 0;
    return true;
}

static void satisfy(Coalescer *coalescer, const Affinity *affinity) {
    Allocator *allocator = coalescer->allocator;
    unsigned count = affinity->sources[1] == NO_VREG ? 1 : 2;
    BundleId target = find_bundle(allocator, affinity->target);
    BundleId sources[COUNT_OF(affinity->sources)];
    for (unsigned i = 0; i < count; i++) {
        sources[i] = find_bundle(allocator, affinity->sources[i]);
        if (sources[i] == target) {
            return;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        if (try_join(coalescer, sources[i], target)) {
            return;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        hint_each_other(allocator, affinity->sources[i], affinity->target, affinity->weight);
    }
}

// A chain that begins at a loop's parameter is likely to be its accumulator, and so to end in the
// register where it began. Otherwise the younger value is preferred: that leaves the older one free
// to stay in a slot. The lower rank is preferred.
static uint32_t rank_source(const Coalescer *coalescer, Vreg vreg) {
    const Allocator *allocator = coalescer->allocator;
    const VregState *state = &allocator->vregs[vreg];
    const MachineBlock *block = machine_block(allocator, block_at(allocator, state->definition));
    if (state->definition == block_start(block) && block->loop != NO_BLOCK) {
        return state->definition;
    }
    return MIN(coalescer->chain_start[state->bundle], ~state->definition);
}

static void collect_tie(Coalescer *coalescer, uint32_t index) {
    Allocator *allocator = coalescer->allocator;
    float frequency = frequency_at(allocator, point_at(index, POINT_GAP));
    const MachineInstruction *instruction = &allocator->function->instructions.items[index];
    const MachineOperand *operands = machine_operands(allocator->function, instruction);
    bool is_tied = operands[0].kind == OPERAND_DEFINE_TIED;
    bool commutes = is_tied ? may_exchange(allocator, instruction, operands)
                            : (instruction->flags & MACHINE_COMMUTES) != 0;
    Affinity affinity = {operands[0].vreg, {NO_VREG, NO_VREG}, frequency, NO_OCCURRENCE};
    unsigned count = 0;
    for (unsigned i = 1; i <= 1U + commutes; i++) {
        if (has_bundle(allocator, operands[i].vreg) &&
            !vreg_is_live_at(allocator, operands[i].vreg, point_at(index, POINT_LATE))) {
            affinity.sources[count++] = operands[i].vreg;
        }
    }
    if (count == 0) {
        return;
    }
    if (count == 2 &&
        rank_source(coalescer, affinity.sources[1]) < rank_source(coalescer, affinity.sources[0])) {
        SWAP(affinity.sources[0], affinity.sources[1]);
    }
    uint32_t rank = rank_source(coalescer, affinity.sources[0]);
    if (rank < allocator->end) {
        coalescer->chain_start[allocator->vregs[affinity.target].bundle] = rank;
    }
    if (is_tied) {
        VECTOR_PUSH(allocator->arena, &coalescer->scan->affinities, affinity);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        hint_each_other(allocator, affinity.sources[i], affinity.target,
                        frequency * PREFERRED_TIE_WEIGHT);
    }
}

// Gives each vreg its final bundle. An argument that has its parameter's costs no spill.
static void settle_bundles(Coalescer *coalescer) {
    Allocator *allocator = coalescer->allocator;
    const Scan *scan = coalescer->scan;
    for (BundleId id = 0; id < allocator->bundles.count; id++) {
        Vreg vreg = scan->occurrences[scan->definitions.items[id]].vreg;
        allocator->vregs[vreg].bundle = find_bundle(allocator, vreg);
        if (UNLIKELY(coalescer->recent != NULL)) {
            merge_recent_segments(coalescer, &allocator->bundles.items[id]);
        }
    }
    for (uint32_t i = 0; i < scan->affinities.count; i++) {
        const Affinity *affinity = &scan->affinities.items[i];
        if (affinity->occurrence != NO_OCCURRENCE &&
            bundle_of(allocator, affinity->target) == bundle_of(allocator, affinity->sources[0])) {
            scan->occurrences[affinity->occurrence].use.weight = 0;
        }
    }
}

void coalesce(Allocator *allocator, Scan *scan) {
    Coalescer coalescer = {
        .allocator = allocator,
        .scan = scan,
        .chain_start = ARENA_ONES(allocator->arena, ProgramPoint, allocator->bundles.count),
    };
    // The jumps are listed already, so among equally hot moves they win.
    for (uint32_t i = 0; i < allocator->constrained.ties.count; i++) {
        collect_tie(&coalescer, allocator->constrained.ties.items[i]);
    }
    uint32_t count = scan->affinities.count;
    if (count == 0) {
        return;
    }
    SortItem *order = ARENA_ARRAY(allocator->arena, SortItem, count);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (SortItem){falling_key(scan->affinities.items[i].weight), i};
    }
    sort_items(allocator->arena, order, count);
    for (uint32_t i = 0; i < count; i++) {
        satisfy(&coalescer, &scan->affinities.items[order[i].index]);
    }
    settle_bundles(&coalescer);
}
