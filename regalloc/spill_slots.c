// After assignment: finds where each split bundle has a register, and gives it a slot for the rest.
//
// A bundle keeps its slot for its whole life, so that one store can serve many reloads. Bundles
// that are never live together share one.
#include "regalloc/allocator.h"
#include "wasm/support/sort.h"

enum {
    SMALL_SLOT_SIZE = 8,
    // Each page tracks MAX_COLUMNS slots of one size. Past these, a bundle gets a slot to itself.
    MAX_SLOT_PAGES = 6,
};

typedef struct SlotPage {
    Occupancy taken;
    uint32_t size;
    ColumnMask used;
    uint32_t offsets[MAX_COLUMNS];
} SlotPage;

typedef struct Slots {
    Allocator *allocator;
    unsigned page_count;
    SlotPage pages[MAX_SLOT_PAGES];
} Slots;

void collect_pieces(Allocator *allocator) {
    Arena *arena = allocator->arena;
    IndexVector split;
    VECTOR_INIT(arena, &split, allocator->bundles.count);
    for (BundleId id = 0; id < allocator->bundles.count; id++) {
        VECTOR_PUSH_IF(allocator->bundles.items[id].is_split, &split, id);
    }
    allocator->split_bundles = split;
    if (split.count == 0) {
        return;
    }
    VECTOR(Piece) pieces;
    VECTOR(SortItem) order;
    VECTOR_INIT(arena, &pieces, 4 * split.count);
    VECTOR_INIT(arena, &order, 4 * split.count);
    for (RangeId id = 0; id < allocator->ranges.count; id++) {
        const LiveRange *range = &allocator->ranges.items[id];
        if ((range->reg == NO_REGISTER) | !allocator->bundles.items[range->bundle].is_split) {
            continue;
        }
        allocator->bundles.items[range->bundle].piece_count += range->segment_count;
        for (uint32_t i = 0; i < range->segment_count; i++) {
            VECTOR_PUSH(arena, &order, (SortItem){range->segments[i].from, pieces.count});
            VECTOR_PUSH(arena, &pieces, (Piece){range->segments[i], range->reg});
        }
    }
    sort_items(arena, order.items, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        const Piece *piece = &pieces.items[order.items[i].index];
        Bundle *bundle = bundle_of(allocator, piece->segment.vreg);
        if (bundle->pieces == NULL) {
            bundle->pieces = ARENA_ARRAY(arena, Piece, bundle->piece_count);
            bundle->piece_count = 0;
        }
        bundle->pieces[bundle->piece_count++] = *piece;
    }
}

static bool is_ever_spilled(const Bundle *bundle) {
    uint32_t length = 0;
    for (uint32_t i = 0; i < bundle->segments.count; i++) {
        length += bundle->segments.items[i].to - bundle->segments.items[i].from;
    }
    for (uint32_t i = 0; i < bundle->piece_count; i++) {
        length -= bundle->pieces[i].segment.to - bundle->pieces[i].segment.from;
    }
    return length != 0;
}

uint32_t new_slot(MachineFunction *function, uint32_t size) {
    uint32_t offset = (uint32_t)align_up(function->spill_bytes, size);
    function->spill_bytes = offset + size;
    return offset;
}

static uint32_t take_column(const Slots *slots, SlotPage *page, ColumnMask free,
                            const Bundle *bundle) {
    unsigned column = (unsigned)__builtin_ctz(free);
    if ((page->used & column_bit(column)) == 0) {
        page->used |= column_bit(column);
        occupancy_add_columns(slots->allocator->arena, &page->taken, page->used,
                              slots->allocator->end);
        page->offsets[column] = new_slot(slots->allocator->function, page->size);
    }
    for (uint32_t i = 0; i < bundle->segments.count; i++) {
        occupancy_take(&page->taken, column, bundle->segments.items[i].from,
                       bundle->segments.items[i].to);
    }
    return page->offsets[column];
}

static uint32_t find_slot(Slots *slots, const Bundle *bundle) {
    const Allocator *allocator = slots->allocator;
    uint32_t size = MAX(ssa_type_size(bundle->type), SMALL_SLOT_SIZE);
    LiveRange whole = {.segments = bundle->segments.items, .segment_count = bundle->segments.count};
    for (unsigned i = 0; i < MAX_SLOT_PAGES && !bundle->is_live_everywhere; i++) {
        SlotPage *page = &slots->pages[i];
        if (i == slots->page_count) {
            slots->page_count++;
            page->taken = (Occupancy){0};
            page->size = size;
            page->used = 0;
        }
        ColumnMask free =
            page->size == size ? ~page->used | free_columns(&page->taken, page->used, &whole) : 0;
        if (free != 0) {
            return take_column(slots, page, free, bundle);
        }
    }
    return new_slot(allocator->function, size);
}

void assign_slots(Allocator *allocator) {
    Slots slots;
    slots.allocator = allocator;
    slots.page_count = 0;
    for (uint32_t i = 0; i < allocator->split_bundles.count; i++) {
        Bundle *bundle = &allocator->bundles.items[allocator->split_bundles.items[i]];
        if (!is_rematerialized(bundle) && (bundle->is_live_everywhere || is_ever_spilled(bundle))) {
            bundle->spill_location = location_of(LOCATION_SLOT, find_slot(&slots, bundle));
        }
    }
}
