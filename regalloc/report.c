// Records what the allocator did, for `explain` and `--stats`.
#include "regalloc/allocator.h"

// One function's guess at a deep nest of loops should not drown the rest.
static uint64_t rounded(double weight) {
    static const double most_counted = 1e9;
    return (uint64_t)(MIN(weight, most_counted) + 0.5);
}

void regalloc_count_moves(const MachineFunction *function, CompileCounters *counters) {
    const MachineBlock *block = function->blocks.items;
    double moves = 0;
    double spills = 0;
    double reloads = 0;
    for (uint32_t i = 0; i < function->moves.count; i++) {
        const MachineMove *move = &function->moves.items[i];
        while (block->end <= move->instruction) {
            block++;
        }
        float frequency = block->frequency;
        if (location_kind(move->to) == LOCATION_SLOT) {
            counters->spills++;
            spills += frequency;
        } else if (location_kind(move->from) == LOCATION_SLOT) {
            counters->reloads++;
            reloads += frequency;
        } else if (location_kind(move->from) == LOCATION_REGISTER) {
            counters->moves++;
            moves += frequency;
        } else if (!function->vregs.items[move->vreg].is_literal) {
            counters->rematerializations++;
        }
    }
    counters->weighted_moves += rounded(moves);
    counters->weighted_spills += rounded(spills);
    counters->weighted_reloads += rounded(reloads);
}

void report_decision(const Allocator *allocator, RangeId id, const char *what, Register reg) {
    const LiveRange *range = &allocator->ranges.items[id];
    Text *text = &allocator->report->decisions;
    text_print(text, "v%u%s over %u..%u, weight %.3g, %s", range->segments[0].vreg,
               allocator->bundles.items[range->bundle].is_joined ? "+" : "",
               point_instruction(range_start(range)), point_instruction(range_end(range) - 1),
               (double)range->spill_weight, what);
    if (reg != NO_REGISTER) {
        text_print(text, " %s", allocator->target->register_name(reg));
    }
    text_print(text, "\n");
}

static void add_placement(const Allocator *allocator, Segment segment, Location location) {
    if (segment.from < segment.to) {
        VECTOR_PUSH(allocator->arena, &allocator->report->placements,
                    (Placement){segment.vreg, point_instruction(segment.from),
                                point_instruction(segment.to - 1) + 1, location});
    }
}

static void report_bundle(const Allocator *allocator, const Bundle *bundle) {
    uint32_t next_piece = 0;
    for (uint32_t i = 0; i < bundle->segments.count; i++) {
        Segment rest = bundle->segments.items[i];
        while (next_piece < bundle->piece_count &&
               bundle->pieces[next_piece].segment.from < rest.to) {
            const Piece *piece = &bundle->pieces[next_piece++];
            add_placement(allocator, (Segment){rest.from, piece->segment.from, rest.vreg},
                          bundle->spill_location);
            add_placement(allocator, piece->segment, piece->reg);
            rest.from = piece->segment.to;
        }
        add_placement(allocator, rest, bundle->is_split ? bundle->spill_location : bundle->reg);
    }
}

void report_placements(const Allocator *allocator) {
    for (BundleId id = 0; id < allocator->bundles.count; id++) {
        report_bundle(allocator, &allocator->bundles.items[id]);
    }
}
