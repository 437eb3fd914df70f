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
    uint32_t read;       // the last that the backward walk has not passed
    uint32_t reads_left; // that one and those before it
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

static void add_block(BlockSet *set, BlockId block) {
    bit_set_add(set->words, block);
    set->lowest_word = MIN(set->lowest_word, block / WORD_BITS);
    set->end_word = MAX(set->end_word, (block / WORD_BITS) + 1);
}

// Returns NO_BLOCK if there is none.
static BlockId take_last_block(Liveness *liveness, BlockSet *set) {
    for (; set->end_word > set->lowest_word; set->end_word--) {
        uint64_t word = set->words[set->end_word - 1];
        liveness->allocator->analysis_budget--;
        if (word != 0) {
            BlockId block = (set->end_word * WORD_BITS) - 1 - (BlockId)__builtin_clzll(word);
            bit_set_remove(set->words, block);
            return block;
        }
    }
    set->lowest_word = UINT32_MAX;
    set->end_word = 0;
    return NO_BLOCK;
}

static void need_on_entry(Liveness *liveness, BlockId id, uint64_t members) {
    BlockLiveness *block = &liveness->blocks[id];
    members &= ~(block->defined | block->live_in);
    if (members != 0) {
        block->live_in |= members;
        add_block(&liveness->pending, id);
    }
}

static void mark_definitions_and_reads(Liveness *liveness) {
    const Occurrence *occurrences = liveness->scan->occurrences;
    for (uint32_t i = 0; i < liveness->member_count; i++) {
        const Member *member = &liveness->members[i];
        BlockId defining = block_at(liveness->allocator, member->definition.from);
        liveness->blocks[defining].defined |= (uint64_t)1 << i;
        add_block(&liveness->touched, defining);
        uint32_t read = member->read;
        for (uint32_t left = member->reads_left; left > 0; left--) {
            BlockId block = block_at(liveness->allocator, occurrences[read].use.point);
            need_on_entry(liveness, block, (uint64_t)1 << i);
            read = occurrences[read].earlier_read;
        }
    }
}

// Most edges lead forward, so taking the last block first visits few of them twice.
static void propagate(Liveness *liveness) {
    Allocator *allocator = liveness->allocator;
    BlockId id = NO_BLOCK;
    while ((id = take_last_block(liveness, &liveness->pending)) != NO_BLOCK) {
        SsaList list = machine_block(allocator, id)->predecessors;
        const BlockId *predecessors = machine_edges(allocator->function, list);
        uint64_t live = liveness->blocks[id].live_in;
        add_block(&liveness->touched, id);
        for (uint32_t i = 0; i < list.count; i++) {
            liveness->blocks[predecessors[i]].live_out |= live;
            need_on_entry(liveness, predecessors[i], live);
        }
        allocator->analysis_budget -= list.count;
    }
}

// Where the member's last read in the block ends, or else its definition.
static ProgramPoint end_in_block(const Liveness *liveness, Member *member,
                                 const MachineBlock *block) {
    const Occurrence *occurrences = liveness->scan->occurrences;
    ProgramPoint end = 0;
    for (; member->reads_left > 0; member->reads_left--) {
        const Occurrence *read = &occurrences[member->read];
        if (read->use.point < block_start(block)) {
            break;
        }
        end = read->use.point < block_end(block) ? MAX(end, read->read_end) : end;
        member->read = read->earlier_read;
    }
    bool is_defined_here =
        member->definition.from >= block_start(block) && member->definition.from < block_end(block);
    return is_defined_here ? MAX(end, member->definition.to) : end;
}

static void close_segment(Liveness *liveness, uint32_t member, ProgramPoint from) {
    liveness->members[member].segment_count++;
    VECTOR_PUSH(liveness->allocator->arena, &liveness->traced,
                (Traced){from, liveness->members[member].to, member});
}

// Walks the touched blocks backwards, and clears them. A definition always starts a segment.
static void trace_segments(Liveness *liveness) {
    uint64_t open = 0; // live at `edge`, the start of the block after this
    ProgramPoint edge = 0;
    BlockId id = NO_BLOCK;
    while ((id = take_last_block(liveness, &liveness->touched)) != NO_BLOCK) {
        const MachineBlock *block = machine_block(liveness->allocator, id);
        BlockLiveness live = liveness->blocks[id];
        liveness->blocks[id] = (BlockLiveness){0};
        uint64_t continuing = block_end(block) == edge ? open & live.live_out : 0;
        FOR_EACH_BIT (member, open & ~continuing) {
            close_segment(liveness, member, edge);
        }
        FOR_EACH_BIT (member, live.live_out & ~continuing) {
            liveness->members[member].to = block_end(block);
        }
        FOR_EACH_BIT (member, (live.live_in | live.defined) & ~live.live_out) {
            liveness->members[member].to =
                end_in_block(liveness, &liveness->members[member], block);
        }
        FOR_EACH_BIT (member, live.defined) {
            close_segment(liveness, member, liveness->members[member].definition.from);
        }
        open = live.live_in;
        edge = block_start(block);
    }
    FOR_EACH_BIT (member, open) {
        close_segment(liveness, member, edge);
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
        mark_definitions_and_reads(liveness);
        propagate(liveness);
        trace_segments(liveness);
    }
    distribute_segments(liveness);
    liveness->member_count = 0;
}

void compute_liveness(Allocator *allocator, const Scan *scan) {
    Liveness liveness;
    liveness.allocator = allocator;
    liveness.scan = scan;
    liveness.member_count = 0;
    liveness.blocks = NULL;
    memset(&liveness.traced, 0, sizeof liveness.traced);
    for (BundleId id = 0; id < allocator->bundles.count; id++) {
        Bundle *bundle = &allocator->bundles.items[id];
        Segment *segment = &scan->definitions[id];
        const VregReads *reads = &scan->reads[segment->vreg];
        const MachineBlock *block = machine_block(allocator, block_at(allocator, segment->from));
        bundle->use_count = 1 + reads->count;
        if (reads->count == 0 ||
            (reads->first_end > segment->from && reads->last_end <= block_end(block))) {
            segment->to = MAX(segment->to, reads->last_end);
            continue;
        }
        liveness.members[liveness.member_count++] =
            (Member){bundle, *segment, reads->last, reads->count, 0, 0};
        if (liveness.member_count == GROUP_SIZE) {
            trace_group(&liveness);
        }
    }
    if (liveness.member_count != 0) {
        trace_group(&liveness);
    }
}
