// Finds the phis that equal each other, or an earlier content.
//
// A phi whose inputs agree is that input, and two phis of one block with the same inputs are the
// same. That is how a local, a block parameter, its register and its slot are found to be one
// value. Loops are taken optimistically: the first round ignores back edges, and rounds follow
// until nothing changes (Simpson's value numbering in reverse postorder).
#include "emit/debug/tracker.h"
#include "wasm/support/hash.h"

#define NOT_YET_NUMBERED UINT32_MAX

typedef struct NumberedPhi {
    HashEntry link;
    const Phi *phi;
} NumberedPhi;

typedef struct Numberer {
    Tracker *tracker;
    HashTable table;      // the distinct phis of the current block, by their inputs
    NumberedPhi *entries; // room for those of any block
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
    uint64_t hash = (uintptr_t)numberer; // a seed that the module cannot know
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
        hash = hash_add(hash, number);
    }
    if (agree) {
        return only;
    }
    for (HashEntry *link = hash_table_chain(&numberer->table, hash); link != NULL;
         link = link->next) {
        const Phi *other = ((NumberedPhi *)link)->phi;
        if (link->hash == hash && have_same_inputs(tracker, phi, other, width)) {
            return other->content;
        }
    }
    NumberedPhi *entry = &numberer->entries[numberer->table.count];
    *entry = (NumberedPhi){{.hash = hash}, phi};
    hash_table_add(&numberer->table, &entry->link);
    return phi->content;
}

static void number_block(Numberer *numberer, BlockId id) {
    Tracker *tracker = numberer->tracker;
    const TrackedBlock *block = &tracker->blocks[id];
    uint32_t width = tracker->function->blocks.items[id].predecessors.count;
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
    while (numberer->table.count != 0) {
        hash_table_remove(&numberer->table, &numberer->entries[numberer->table.count - 1].link);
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
    uint32_t most_phis = 0;
    for (uint32_t place = 0; place < tracker->function->blocks.count; place++) {
        BlockId id = tracker->order[place];
        const TrackedBlock *block = &tracker->blocks[id];
        if (block->known_count != 0) {
            VECTOR_PUSH(tracker->arena, &merges, (Merge){id, has_back_edge(tracker->function, id)});
        }
        for (uint32_t i = 0; i < block->known_count; i++) {
            tracker->numbers[tracker->phis.items[block->first_phi + i].content] = NOT_YET_NUMBERED;
        }
        most_phis = MAX(most_phis, block->known_count);
    }
    Numberer numberer = {tracker,
                         {.arena = tracker->arena},
                         ARENA_ARRAY(tracker->arena, NumberedPhi, most_phis),
                         true};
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
