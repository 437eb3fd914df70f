// Finds the segments over which each vreg is live.
//
// For a vreg that is read only in its own block, the scan knows them already. The others are
// followed back from their reads to their definitions, 64 at a time, each a bit of one word. That
// costs the blocks in which some of the 64 is live, and needs no set for each block.
#include "regalloc/scan.h"

enum {
    GROUP_SIZE = WORD_BITS
};

// Each has a bit for each member of the group. All are clear between groups.
typedef struct BlockLiveness {
    uint64_t defined;
    uint64_t live_in;
    uint64_t live_out;
} BlockLiveness;

typedef struct Member {
    Bundle *bundle;
    Segment definition;
    uint32_t occurrence; // the last that the backward walk has not passed
    ProgramPoint to;     // of the segment being traced
    uint32_t segment_count;
} Member;

typedef struct Traced {
    ProgramPoint from;
    ProgramPoint to;
    uint32_t member;
} Traced;

// A set of blocks, with bounds that keep a search short.
typedef struct BlockSet {
    uint64_t *words;
    uint32_t lowest_word;
    uint32_t end_word;
} BlockSet;

typedef struct Liveness {
    Allocator *allocator;
    const Scan *scan;
    Member members[GROUP_SIZE];
    uint32_t member_count;
    BlockLiveness *blocks;
    BlockSet touched;
    BlockSet pending;      // their predecessors have yet to learn what is live in them
    VECTOR(Traced) traced; // the last first
} Liveness;

bool vreg_is_live_at(const Allocator *allocator, Vreg vreg, ProgramPoint point) {
    const Segments *segments = &bundle_of(allocator, vreg)->segments;
    const Segment *found = &segments->items[find_segment(segments->items, segments->count, point)];
    return found->vreg == vreg && found->from <= point && point < found->to;
}

ALWAYS_INLINE void add_block_if(bool condition, BlockSet *set, BlockId block) {
    uint32_t word = block / WORD_BITS;
    set->words[word] |= (uint64_t)condition << block % WORD_BITS;
    set->lowest_word = MIN(set->lowest_word, word);
    set->end_word = MAX(set->end_word, (word + 1) * condition);
}

// Returns NO_BLOCK if there is none.
ALWAYS_INLINE BlockId take_last_block(Liveness *liveness, BlockSet *set) {
    for (; set->end_word > set->lowest_word; set->end_word--) {
        uint64_t *word = &set->words[set->end_word - 1];
        if (*word != 0) {
            unsigned bit = WORD_BITS - 1 - (unsigned)__builtin_clzll(*word);
            *word ^= (uint64_t)1 << bit;
            return ((set->end_word - 1) * WORD_BITS) + bit;
        }
        liveness->allocator->analysis_budget--;
    }
    set->lowest_word = UINT32_MAX;
    set->end_word = 0;
    return NO_BLOCK;
}

ALWAYS_INLINE void need_on_entry(BlockLiveness *blocks, BlockSet *pending, BlockId id,
                                 uint64_t members) {
    members &= ~(blocks[id].defined | blocks[id].live_in);
    blocks[id].live_in |= members;
    add_block_if(members != 0, pending, id);
}

// Most edges lead forward, so taking the last block first visits few of them twice.
static void propagate(Liveness *liveness) {
    Allocator *allocator = liveness->allocator;
    const Occurrence *occurrences = liveness->scan->occurrences;
    BlockLiveness *blocks = liveness->blocks;
    BlockSet pending = liveness->pending;
    BlockSet touched = liveness->touched;
    for (uint32_t i = 0; i < liveness->member_count; i++) {
        const Member *member = &liveness->members[i];
        BlockId defining = block_at(allocator, member->definition.from);
        blocks[defining].defined |= (uint64_t)1 << i;
        add_block_if(true, &touched, defining);
        for (uint32_t number = member->occurrence; number != NO_OCCURRENCE;
             number = occurrences[number].earlier) {
            need_on_entry(blocks, &pending, block_at(allocator, occurrences[number].use.point),
                          (uint64_t)1 << i);
        }
    }
    int64_t steps = 0;
    BlockId id = NO_BLOCK;
    while ((id = take_last_block(liveness, &pending)) != NO_BLOCK) {
        SsaList list = machine_block(allocator, id)->predecessors;
        const BlockId *predecessors = machine_edges(allocator->function, list);
        uint64_t live = blocks[id].live_in;
        add_block_if(true, &touched, id);
        for (uint32_t i = 0; i < list.count; i++) {
            blocks[predecessors[i]].live_out |= live;
            need_on_entry(blocks, &pending, predecessors[i], live);
        }
        steps += 2 + list.count;
    }
    allocator->analysis_budget -= steps;
    liveness->touched = touched;
}

// Where the member's last occurrence in the block ends. There is one.
ALWAYS_INLINE ProgramPoint end_in_block(const Liveness *liveness, Member *member,
                                        const MachineBlock *block) {
    const Occurrence *occurrences = liveness->scan->occurrences;
    const Occurrence *last = &occurrences[member->occurrence];
    while (last->use.point >= block_end(block)) {
        last = &occurrences[last->earlier];
    }
    // Those of one instruction come in no order.
    ProgramPoint end = last->end;
    ProgramPoint start = point_at(point_instruction(last->use.point), POINT_GAP);
    while (last->earlier != NO_OCCURRENCE && occurrences[last->earlier].use.point >= start) {
        last = &occurrences[last->earlier];
        end = MAX(end, last->end);
    }
    member->occurrence = last->earlier;
    return end;
}

ALWAYS_INLINE void close_segment(Liveness *liveness, uint32_t member, ProgramPoint from) {
    liveness->members[member].segment_count++;
    VECTOR_PUSH(liveness->allocator->arena, &liveness->traced,
                (Traced){from, liveness->members[member].to, member});
}

// Walks the touched blocks backwards, and clears them. A definition always starts a segment.
static void trace_segments(Liveness *liveness) {
    BlockLiveness later = {0}; // of the block after this, which starts at `edge`
    ProgramPoint edge = 0;
    for (;;) {
        BlockId id = take_last_block(liveness, &liveness->touched);
        const MachineBlock *block = id == NO_BLOCK ? NULL : machine_block(liveness->allocator, id);
        bool is_adjacent = block != NULL && block_end(block) == edge;
        uint64_t continuing = is_adjacent ? later.live_in & liveness->blocks[id].live_out : 0;
        FOR_EACH_BIT (member, (later.live_in & ~continuing) | later.defined) {
            close_segment(liveness, member,
                          choose(later.defined >> member & 1,
                                 liveness->members[member].definition.from, edge));
        }
        if (block == NULL) {
            return;
        }
        BlockLiveness live = liveness->blocks[id];
        liveness->blocks[id] = (BlockLiveness){0};
        FOR_EACH_BIT (member, live.live_out & ~continuing) {
            liveness->members[member].to = block_end(block);
        }
        FOR_EACH_BIT (member, (live.live_in | live.defined) & ~live.live_out) {
            liveness->members[member].to =
                end_in_block(liveness, &liveness->members[member], block);
        }
        later = live;
        edge = block_start(block);
    }
}

static void distribute_segments(Liveness *liveness) {
    Allocator *allocator = liveness->allocator;
    Segment *storage = ARENA_ARRAY(allocator->arena, Segment, liveness->traced.count);
    for (uint32_t i = 0; i < liveness->member_count; i++) {
        uint32_t count = liveness->members[i].segment_count;
        liveness->members[i].bundle->segments = (Segments){storage, count, count};
        storage += count;
    }
    for (uint32_t i = 0; i < liveness->traced.count; i++) {
        const Traced *traced = &liveness->traced.items[i];
        Member *member = &liveness->members[traced->member];
        member->bundle->segments.items[--member->segment_count] =
            (Segment){traced->from, traced->to, member->definition.vreg};
    }
    allocator->analysis_budget -= (int64_t)SEGMENT_STEPS * liveness->traced.count;
    liveness->traced.count = 0;
}

// Counts every member as live everywhere.
static void assume_live_everywhere(Liveness *liveness) {
    for (uint32_t i = 0; i < liveness->member_count; i++) {
        Member *member = &liveness->members[i];
        member->bundle->is_live_everywhere = true;
        member->to = liveness->allocator->end;
        close_segment(liveness, i, member->definition.from);
        member->to = cut_before(member->definition.from);
        if (member->to > 0) {
            close_segment(liveness, i, 0);
        }
    }
}

static BlockSet new_block_set(Arena *arena, uint32_t block_count) {
    return (BlockSet){bit_set_new(arena, block_count), UINT32_MAX, 0};
}

static void trace_group(Liveness *liveness) {
    Allocator *allocator = liveness->allocator;
    if (liveness->blocks == NULL) {
        uint32_t block_count = allocator->function->blocks.count;
        liveness->blocks = ARENA_ZEROS(allocator->arena, BlockLiveness, block_count);
        liveness->touched = new_block_set(allocator->arena, block_count);
        liveness->pending = new_block_set(allocator->arena, block_count);
        VECTOR_RESERVE(allocator->arena, &liveness->traced, 4 * (size_t)liveness->member_count);
    }
    if (allocator->analysis_budget < 0) {
        assume_live_everywhere(liveness);
    } else {
        propagate(liveness);
        trace_segments(liveness);
    }
    distribute_segments(liveness);
    liveness->member_count = 0;
}

static Bundle *add_bundle(Allocator *allocator, Scan *scan, BundleId id, Segment *segment) {
    const VregInfo *info = &allocator->function->vregs.items[segment->vreg];
    bool rematerialized =
        info->constant != NO_CONSTANT && technique_is_on(allocator, TECHNIQUE_REMATERIALIZATION);
    Bundle *bundle = &allocator->bundles.items[id];
    scan->classes |= 1U << register_class_for(info->type);
    allocator->vregs[segment->vreg] = (VregState){segment->from, id};
    *bundle = (Bundle){
        .segments = {segment, 1, 1},
        .joined = id,
        .use_count = scan->vregs[segment->vreg].count,
        .copy_hints = {{NO_VREG, 0}, {NO_VREG, 0}},
        .spill_location =
            rematerialized ? location_of(LOCATION_CONSTANT, info->constant) : NO_LOCATION,
        .type = info->type,
        .reg = NO_REGISTER,
    };
    return bundle;
}

void compute_liveness(Allocator *allocator, Scan *scan) {
    Arena *arena = allocator->arena;
    uint32_t count = scan->definitions.count;
    Segment *segments = ARENA_ARRAY(arena, Segment, count);
    allocator->vregs = ARENA_ONES(arena, VregState, allocator->function->vregs.count);
    VECTOR_RESERVE(arena, &allocator->bundles, count);
    allocator->bundles.count = count;
    Liveness liveness;
    liveness.allocator = allocator;
    liveness.scan = scan;
    liveness.member_count = 0;
    liveness.blocks = NULL;
    memset(&liveness.traced, 0, sizeof liveness.traced);
    for (BundleId id = 0; id < count; id++) {
        const Occurrence *definition = &scan->occurrences[scan->definitions.items[id]];
        const VregOccurrences *all = &scan->vregs[definition->vreg];
        segments[id] = (Segment){definition->use.point, all->end, definition->vreg};
        Bundle *bundle = add_bundle(allocator, scan, id, &segments[id]);
        const MachineBlock *block =
            machine_block(allocator, block_at(allocator, definition->use.point));
        // It is written either way, since which it is would be hard to predict.
        liveness.members[liveness.member_count] = (Member){bundle, segments[id], all->last, 0, 0};
        liveness.member_count +=
            (definition->earlier != NO_OCCURRENCE) | (all->end > block_end(block));
        if (liveness.member_count == GROUP_SIZE) {
            trace_group(&liveness);
        }
    }
    if (liveness.member_count != 0) {
        trace_group(&liveness);
    }
}
