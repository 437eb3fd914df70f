// Finds the phis that equal each other, or an earlier content.
//
// A phi whose inputs agree is that input, and two phis of one block with the same inputs are the
// same. That is how a local, a block parameter, its register and its slot are found to be one
// value. Loops are taken optimistically: the first round ignores back edges, and rounds follow
// until nothing changes (Simpson's value numbering in reverse postorder).
#include "emit/debug/tracker.h"

#define NOT_YET_NUMBERED UINT32_MAX

typedef struct Bucket {
    uint32_t visit; // to a block; the bucket is empty during any other
    uint32_t hash;
    const Phi *phi;
} Bucket;

typedef struct Numberer {
    Tracker *tracker;
    Bucket *buckets;
    uint32_t mask;
    uint32_t visit;
    bool has_changed;
} Numberer;

static Content input_number(const Tracker *tracker, const Phi *phi, uint32_t edge) {
    Content input = tracker->inputs[phi->inputs + edge];
    return tracker->numbers[input == UNKNOWN ? phi->first_input : input];
}

static bool have_same_inputs(const Tracker *tracker, const Phi *left, const Phi *right,
                             uint32_t width) {
    for (uint32_t edge = 0; edge < width; edge++) {
        if (input_number(tracker, left, edge) != input_number(tracker, right, edge)) {
            return false;
        }
    }
    return true;
}

static Content number_phi(Numberer *numberer, const Phi *phi, uint32_t width) {
    Tracker *tracker = numberer->tracker;
    if (phi->inputs == NO_INDEX) {
        return tracker->numbers[phi->first_input];
    }
    Content only = NOT_YET_NUMBERED;
    bool agree = true;
    uint32_t hash = 0;
    tracker->budget -= width;
    for (uint32_t edge = 0; edge < width; edge++) {
        Content number = input_number(tracker, phi, edge);
        if (number == UNKNOWN) {
            return UNKNOWN;
        }
        if (number != NOT_YET_NUMBERED) {
            agree &= only == NOT_YET_NUMBERED || only == number;
            only = number;
        }
        hash = (hash + number) * 0x9e3779b1;
    }
    if (agree) {
        return only;
    }
    for (uint32_t probe = hash ^ hash >> 16;; probe++, tracker->budget--) {
        Bucket *bucket = &numberer->buckets[probe & numberer->mask];
        if (bucket->visit != numberer->visit) {
            *bucket = (Bucket){numberer->visit, hash, phi};
            return phi->content;
        }
        if (bucket->hash == hash && have_same_inputs(tracker, phi, bucket->phi, width)) {
            return bucket->phi->content;
        }
    }
}

static void number_block(Numberer *numberer, BlockId id) {
    Tracker *tracker = numberer->tracker;
    const TrackedBlock *block = &tracker->blocks[id];
    uint32_t width = tracker->function->blocks.items[id].predecessors.count;
    numberer->visit++;
    tracker->budget -= block->known_count;
    for (uint32_t i = 0; i < block->known_count && tracker->budget >= 0; i++) {
        const Phi *phi = &tracker->phis.items[block->first_phi + i];
        Content *number = &tracker->numbers[phi->content];
        if (*number != UNKNOWN) {
            Content found = number_phi(numberer, phi, width);
            numberer->has_changed |= found != *number;
            *number = found;
        }
    }
}

// A block that a later one leads to.
static bool has_back_edge(const MachineFunction *function, BlockId id) {
    const MachineBlock *block = &function->blocks.items[id];
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        BlockId predecessor = machine_edges(function, block->predecessors)[i];
        if (function->blocks.items[predecessor].origin >= block->origin) {
            return true;
        }
    }
    return false;
}

typedef struct Merge {
    BlockId block;
    bool has_back_edge;
} Merge;

bool number_contents(Tracker *tracker) {
    VECTOR(Merge) merges = {0};
    uint32_t size = 1;
    for (uint32_t place = 0; place < tracker->function->blocks.count; place++) {
        BlockId id = tracker->order[place];
        const TrackedBlock *block = &tracker->blocks[id];
        if (block->known_count != 0) {
            VECTOR_PUSH(tracker->arena, &merges, (Merge){id, has_back_edge(tracker->function, id)});
        }
        for (uint32_t i = 0; i < block->known_count; i++) {
            tracker->numbers[tracker->phis.items[block->first_phi + i].content] = NOT_YET_NUMBERED;
        }
        while (size < 2 * block->known_count) {
            size *= 2;
        }
    }
    Numberer numberer = {tracker, ARENA_ZEROS(tracker->arena, Bucket, size), size - 1, 0, true};
    for (bool is_first = true; numberer.has_changed && tracker->budget >= 0; is_first = false) {
        numberer.has_changed = is_first;
        // Until a round changes something, only a back edge can bring news.
        for (uint32_t index = 0; index < merges.count; index++) {
            if (numberer.has_changed || merges.items[index].has_back_edge) {
                number_block(&numberer, merges.items[index].block);
            }
        }
        tracker->budget -= merges.count;
    }
    return tracker->budget >= 0;
}
