// Expands memory.copy and memory.fill. Short ones are loads and stores, and the rest call a helper.
//
// A copy reads all its bytes before it writes one, since its ranges may overlap. The highest chunk
// is stored first: if it does not fault, none will, and if it does, nothing has been written.
#include "lower/expander.h"

enum {
    LONGEST_INLINE_BULK = 128, // of a known length. It must fit in registers
    MOST_CHUNKS = LONGEST_INLINE_BULK / sizeof(SsaVector),
    // Paths for short lengths are a few times faster than the helper, and take some 40
    // instructions. So many copies and fills of a function get them.
    MOST_SHORT_PATHS = 12,
    CHUNKS_IN_PATH = 4,
};

static SsaValue repeat_byte(Expander *expander, SsaValue byte, unsigned size) {
    if (size == sizeof(SsaVector)) {
        return ssa_vector_operation(&expander->builder, SSA_I8X16_SPLAT, SSA_V128, &byte, 0);
    }
    SsaValue low = make_immediate(expander, SSA_AND, byte, UINT8_MAX);
    return make_immediate(expander, SSA_MUL, make_resized(expander, type_for_size(size), low),
                          UINT64_MAX / UINT8_MAX);
}

// Known lengths

// A short range, as equal chunks of which the last may overlap the one before.
typedef struct Chunks {
    uint32_t length;
    uint32_t size;
    uint32_t count;
} Chunks;

static bool split_into_chunks(const Expander *expander, SsaValue length, Chunks *chunks) {
    uint64_t bytes = 0;
    if (!is_constant(expander, length, &bytes) || bytes == 0 || bytes > LONGEST_INLINE_BULK) {
        return false;
    }
    uint32_t size = sizeof(SsaVector);
    while (size > bytes) {
        size /= 2;
    }
    *chunks = (Chunks){(uint32_t)bytes, size, ((uint32_t)bytes + size - 1) / size};
    return true;
}

// The last chunk is no larger than it must be, so that it seldom straddles two earlier stores.
static uint32_t chunk_size(Chunks chunks, uint32_t number) {
    uint32_t size = chunks.size;
    while (size / 2 >= chunks.length - number * chunks.size) {
        size /= 2;
    }
    return size;
}

static Place chunk_place(Place start, Chunks chunks, uint32_t number) {
    return place_after(start,
                       MIN(number * chunks.size, chunks.length - chunk_size(chunks, number)));
}

static void store_chunks(Expander *expander, uint32_t memory, Chunks chunks,
                         const SsaValue *values) {
    Place to = guest_store_place(expander, memory, operand(expander, 0), 0, chunks.length,
                                 chunk_size(chunks, chunks.count - 1));
    for (uint32_t i = chunks.count; i-- > 0;) {
        make_store(expander, chunk_place(to, chunks, i), chunk_size(chunks, i), values[i]);
    }
}

// Unknown lengths

typedef struct Bulk {
    uint32_t to_memory;
    uint32_t from_memory; // NO_INDEX for a fill
    SsaValue to;
    SsaValue from; // or the byte
    SsaValue length;
} Bulk;

static bool is_guarded(const Expander *expander, uint32_t memory) {
    return memory == NO_INDEX || expander->layout->memory_styles[memory] != MEMORY_EXPLICIT;
}

// By way of a pointer, since the sum must not wrap. It ends in the guard at worst.
static Place place_in_range(Expander *expander, uint32_t memory, SsaValue start,
                            SsaValue distance) {
    SsaValue base = load_memory_base(expander, memory);
    SsaValue pointer = make_binary(expander, SSA_ADD, base, make_wide(expander, start));
    bool is_shared = expander->module->memories[memory].is_shared;
    Place place = place_at(make_binary(expander, SSA_ADD, pointer, make_wide(expander, distance)),
                           0, is_shared ? REGION_SHARED_GUEST : REGION_GUEST);
    place.access.trap = TRAP_MEMORY_OUT_OF_BOUNDS;
    return place;
}

// Four chunks cover any length from one chunk's to four's: one at each end, and one a step in from
// each end.
static void make_short_path(Expander *expander, const Bulk *bulk, unsigned size, BlockId done) {
    BlockId path = ssa_new_block(&expander->builder);
    BlockId rest = ssa_new_block(&expander->builder);
    SsaValue last = make_immediate(expander, SSA_SUB, bulk->length, size);
    make_branch(expander,
                make_immediate(expander, SSA_LE_U, last, (uint64_t)(CHUNKS_IN_PATH - 1) * size),
                BRANCH_UNKNOWN, path, rest);
    start_block(expander, path);
    // The mask is for a processor that has guessed the branch wrong.
    last = make_immediate(expander, SSA_AND, last, ((uint64_t)CHUNKS_IN_PATH * size) - 1);
    SsaValue length = make_immediate(expander, SSA_ADD, last, size);
    SsaValue pairs = make_immediate(expander, SSA_DIV_U, length, (uint64_t)2 * size);
    SsaValue step = make_immediate(expander, SSA_MUL, pairs, size);
    SsaValue distances[CHUNKS_IN_PATH] = {last, make_binary(expander, SSA_SUB, last, step), step};
    distances[CHUNKS_IN_PATH - 1] = make_constant(expander, SSA_I32, 0);
    SsaValue values[CHUNKS_IN_PATH];
    for (unsigned i = 0; i < CHUNKS_IN_PATH; i++) {
        if (bulk->from_memory == NO_INDEX) {
            values[i] = repeat_byte(expander, bulk->from, size);
        } else {
            Place from = place_in_range(expander, bulk->from_memory, bulk->from, distances[i]);
            values[i] = make_load(expander, type_for_size(size), from, size);
        }
    }
    probe_store(expander, place_in_range(expander, bulk->to_memory, bulk->to, last), size);
    for (unsigned i = 0; i < CHUNKS_IN_PATH; i++) {
        make_store(expander, place_in_range(expander, bulk->to_memory, bulk->to, distances[i]),
                   size, values[i]);
    }
    make_jump(expander, done, NO_VALUE);
    start_block(expander, rest);
}

static void expand_unknown_length(Expander *expander, uint32_t to_memory, uint32_t from_memory) {
    Bulk bulk = {.to_memory = to_memory, .from_memory = from_memory};
    bulk.to = operand(expander, 0);
    bulk.from = operand(expander, 1);
    bulk.length = operand(expander, 2);
    Helper helper = from_memory == NO_INDEX ? HELPER_MEMORY_FILL : HELPER_MEMORY_COPY;
    if (built(expander, bulk.length)->op == SSA_CONSTANT || !is_guarded(expander, to_memory) ||
        !is_guarded(expander, from_memory) || expander->short_paths == MOST_SHORT_PATHS) {
        forward_to_helper(expander, helper, to_memory, from_memory);
        return;
    }
    expander->short_paths++;
    BlockId done = ssa_new_block(&expander->builder);
    make_short_path(expander, &bulk, sizeof(uint32_t), done);
    make_short_path(expander, &bulk, sizeof(SsaVector), done);
    forward_to_helper(expander, helper, to_memory, from_memory);
    make_jump(expander, done, NO_VALUE);
    start_block(expander, done);
}

void expand_memory_copy(Expander *expander, uint32_t to_memory, uint32_t from_memory) {
    SsaValue from = operand(expander, 1);
    SsaValue length = operand(expander, 2);
    Chunks chunks;
    if (!split_into_chunks(expander, length, &chunks)) {
        expand_unknown_length(expander, to_memory, from_memory);
        return;
    }
    SsaValue values[MOST_CHUNKS];
    Place start = guest_place(expander, from_memory, from, 0, chunks.length);
    for (uint32_t i = 0; i < chunks.count; i++) {
        uint32_t size = chunk_size(chunks, i);
        values[i] = make_load(expander, type_for_size(size), chunk_place(start, chunks, i), size);
    }
    store_chunks(expander, to_memory, chunks, values);
}

void expand_memory_fill(Expander *expander, uint32_t memory) {
    SsaValue byte = operand(expander, 1);
    SsaValue length = operand(expander, 2);
    Chunks chunks;
    if (!split_into_chunks(expander, length, &chunks)) {
        expand_unknown_length(expander, memory, NO_INDEX);
        return;
    }
    SsaValue values[MOST_CHUNKS];
    for (uint32_t i = 0; i < chunks.count; i++) {
        values[i] = repeat_byte(expander, byte, chunk_size(chunks, i));
    }
    store_chunks(expander, memory, chunks, values);
}
