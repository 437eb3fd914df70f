// Places phis: a cell gets one in the iterated dominance frontier of the blocks that write it.
//
// Cells go through the frontiers 64 at a time, as the bits of a word. All the registers share one
// word, so a call costs no more than any other write.
#include "emit/debug/tracker.h"
#include "wasm/support/bit_set.h"

typedef struct FrontierEdge {
    BlockId block;
    uint32_t next;
} FrontierEdge;

typedef struct Placer {
    Tracker *tracker;
    VECTOR(FrontierEdge) edges;
    uint32_t *frontiers; // by block: a list of edges
    uint32_t *written;   // by word: a list of sets
    // By block, for the current word.
    uint64_t *has_phi;
    uint64_t *to_spread;
    IndexVector worklist;
    IndexVector reached;
} Placer;

static bool find_frontiers(Placer *placer) {
    Tracker *tracker = placer->tracker;
    const MachineFunction *function = tracker->function;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        SsaList predecessors = function->blocks.items[id].predecessors;
        uint32_t edges_before = placer->edges.count;
        for (uint32_t i = 0; i < predecessors.count && predecessors.count > 1; i++) {
            BlockId runner = machine_edges(function, predecessors)[i];
            while (runner != tracker->blocks[id].dominator &&
                   (placer->frontiers[runner] == END_OF_LIST ||
                    placer->frontiers[runner] < edges_before)) {
                VECTOR_PUSH(tracker->arena, &placer->edges,
                            (FrontierEdge){id, placer->frontiers[runner]});
                placer->frontiers[runner] = placer->edges.count - 1;
                runner = tracker->blocks[runner].dominator;
            }
        }
        if (!spend(tracker, 2 * (int64_t)(placer->edges.count - edges_before))) {
            return false;
        }
    }
    return true;
}

static void add_to_list(Placer *placer, uint32_t *list, uint32_t owner, uint64_t cells) {
    if (*list == END_OF_LIST || placer->tracker->sets.items[*list].owner != owner) {
        VECTOR_PUSH(placer->tracker->arena, &placer->tracker->sets, (CellSet){0, owner, *list});
        *list = placer->tracker->sets.count - 1;
    }
    placer->tracker->sets.items[*list].cells |= cells;
}

// A register that is never given a known content needs no phis.
static void collect_writes(Placer *placer) {
    const Tracker *tracker = placer->tracker;
    RegisterMask used = 0;
    for (BlockId id = 0; id < tracker->function->blocks.count; id++) {
        Span span = tracker->blocks[id].writes;
        RegisterMask registers = 0;
        for (uint32_t index = span.first; index < span.end; index++) {
            Cell cell = tracker->writes.items[index].cell;
            if (cell < REGISTER_COUNT) {
                registers |= register_bit(cell);
                used |= (RegisterMask)(tracker->writes.items[index].content != UNKNOWN) << cell;
            } else if (cell >= CALLER_SAVED_CELLS) {
                registers |= emptied_registers(tracker, cell);
            } else if (placer->frontiers[id] != END_OF_LIST) {
                add_to_list(placer, &placer->written[cell / WORD_BITS], id,
                            (uint64_t)1 << cell % WORD_BITS);
            }
        }
        if (registers != 0 && placer->frontiers[id] != END_OF_LIST) {
            add_to_list(placer, &placer->written[0], id, registers);
        }
    }
    for (uint32_t set = placer->written[0]; set != END_OF_LIST;
         set = tracker->sets.items[set].next) {
        tracker->sets.items[set].cells &= used;
    }
}

static void add_to_spread(Placer *placer, BlockId block, uint64_t cells) {
    if (placer->to_spread[block] == 0 && cells != 0) {
        VECTOR_PUSH(placer->tracker->arena, &placer->worklist, block);
    }
    placer->to_spread[block] |= cells;
}

// The locals of an inlined call are all written where it starts, and are of no interest outside it.
static uint64_t cells_outside_calls(const Tracker *tracker, uint32_t word) {
    int64_t count = (int64_t)tracker->first_inlined - (int64_t)word * WORD_BITS;
    return count >= WORD_BITS ? UINT64_MAX : ((uint64_t)1 << MAX(count, 0)) - 1;
}

static bool starts_in_call(const Tracker *tracker, BlockId block) {
    const MachineFunction *function = tracker->function;
    SsaValue first = tracker->stands_for[function->blocks.items[block].first];
    return position_is_inlined(ssa_at(function->ssa, first)->position);
}

static bool place_word(Placer *placer, uint32_t word) {
    Tracker *tracker = placer->tracker;
    uint64_t outside_calls = cells_outside_calls(tracker, word);
    for (uint32_t set = placer->written[word]; set != END_OF_LIST;
         set = tracker->sets.items[set].next) {
        add_to_spread(placer, tracker->sets.items[set].owner, tracker->sets.items[set].cells);
    }
    // First in, first out: a block then gathers the cells of many writers before it passes them on.
    for (uint32_t next = 0; next < placer->worklist.count && tracker->budget >= 0; next++) {
        BlockId block = placer->worklist.items[next];
        uint64_t cells = placer->to_spread[block];
        placer->to_spread[block] = 0;
        for (uint32_t edge = placer->frontiers[block]; edge != END_OF_LIST;
             edge = placer->edges.items[edge].next) {
            BlockId target = placer->edges.items[edge].block;
            uint64_t added = cells & ~placer->has_phi[target];
            if ((added & ~outside_calls) != 0 && !starts_in_call(tracker, target)) {
                added &= outside_calls;
            }
            if (placer->has_phi[target] == 0 && added != 0) {
                VECTOR_PUSH(tracker->arena, &placer->reached, target);
            }
            add_to_spread(placer, target, added);
            placer->has_phi[target] |= added;
            tracker->budget--;
        }
    }
    placer->worklist.count = 0;
    while (placer->reached.count > 0) {
        BlockId block = VECTOR_POP(&placer->reached);
        add_to_list(placer, &tracker->blocks[block].phi_cells, word, placer->has_phi[block]);
        uint32_t count = (uint32_t)__builtin_popcountll(placer->has_phi[block]);
        tracker->most_phis += count;
        tracker->budget -= PHI_WORK * count;
        placer->has_phi[block] = 0;
    }
    return tracker->budget >= 0;
}

bool place_phis(Tracker *tracker) {
    Arena *arena = tracker->arena;
    uint32_t block_count = tracker->function->blocks.count;
    uint32_t word_count = tracker->cell_count / WORD_BITS + 1;
    Placer placer = {
        .tracker = tracker,
        .frontiers = ARENA_ONES(arena, uint32_t, block_count),
        .written = ARENA_ONES(arena, uint32_t, word_count),
        .has_phi = ARENA_ZEROS(arena, uint64_t, block_count),
        .to_spread = ARENA_ZEROS(arena, uint64_t, block_count),
    };
    if (!find_frontiers(&placer)) {
        return false;
    }
    collect_writes(&placer);
    for (uint32_t word = 0; word < word_count; word++) {
        if (!place_word(&placer, word)) {
            return false;
        }
    }
    return true;
}
