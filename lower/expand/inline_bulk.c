// Turns a short memory.copy or memory.fill into loads and stores, in place of the call of a helper.
// This optimization is here because it is made of expansions.
//
// A copy reads all its bytes before it writes one, since its ranges may overlap. The highest chunk
// is stored first: if it does not fault, none will, and if it does, nothing has been written.
#include "lower/analysis/loops.h"
#include "lower/expand/expansions.h"
#include "wasm/abi/fuel.h"

enum {
    LONGEST_INLINE_BULK = 128, // of a known length. It must fit in registers
    MOST_CHUNKS = LONGEST_INLINE_BULK / sizeof(SsaVector),
    // Paths for short lengths are a few times faster than the helper, and take some 40
    // instructions. So many copies and fills of a function get them.
    MOST_SHORT_PATHS = 12,
    CHUNKS_IN_PATH = 4,
    // Amid more instructions, a path for 1 to 3 bytes saves too small a share to be worth
    // compiling.
    MOST_WORK_FOR_BYTES = 64,
};

_Static_assert((int)LONGEST_INLINE_BULK <= FREE_BYTES, "an inline copy or fill charges no fuel");

typedef struct ShortPaths {
    uint32_t count; // of the copies and fills that have them
} ShortPaths;

typedef struct Bulk {
    uint32_t to_memory;
    uint32_t from_memory; // NO_INDEX for a fill
    SsaValue to;
    SsaValue from; // or the byte
    SsaValue length;
} Bulk;

static SsaValue repeat_byte(Lowering *lowering, SsaValue byte, unsigned size) {
    if (size == sizeof(SsaVector)) {
        return ssa_vector_operation(builder_of(lowering), SSA_I8X16_SPLAT, SSA_V128, &byte, 0);
    }
    SsaValue low = make_immediate(lowering, SSA_AND, byte, UINT8_MAX);
    return make_immediate(lowering, SSA_MUL, make_resized(lowering, type_for_size(size), low),
                          UINT64_MAX / UINT8_MAX);
}

// Known lengths

// A short range, as equal chunks of which the last may overlap the one before.
typedef struct Chunks {
    uint32_t length;
    uint32_t size;
    uint32_t count;
} Chunks;

static bool split_into_chunks(const Lowering *lowering, SsaValue length, Chunks *chunks) {
    uint64_t bytes = 0;
    if (!is_constant(lowering, length, &bytes) || bytes == 0 || bytes > LONGEST_INLINE_BULK) {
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

static bool inline_known_length(Lowering *lowering, const Bulk *bulk) {
    Chunks chunks;
    if (!split_into_chunks(lowering, bulk->length, &chunks)) {
        return false;
    }
    bool fills = bulk->from_memory == NO_INDEX;
    Place from = {0};
    if (!fills) {
        from = guest_place(lowering, bulk->from_memory, bulk->from, 0, chunks.length);
    }
    SsaValue values[MOST_CHUNKS];
    for (uint32_t i = 0; i < chunks.count; i++) {
        uint32_t size = chunk_size(chunks, i);
        values[i] =
            fills ? repeat_byte(lowering, bulk->from, size)
                  : make_load(lowering, type_for_size(size), chunk_place(from, chunks, i), size);
    }
    Place to = guest_store_place(lowering, bulk->to_memory, bulk->to, 0, chunks.length,
                                 chunk_size(chunks, chunks.count - 1));
    for (uint32_t i = chunks.count; i-- > 0;) {
        make_store(lowering, chunk_place(to, chunks, i), chunk_size(chunks, i), values[i]);
    }
    return true;
}

// Unknown lengths

static bool is_guarded(const Lowering *lowering, uint32_t memory) {
    return memory == NO_INDEX || lowering->facts->layout->memory_styles[memory] != MEMORY_EXPLICIT;
}

// By way of a pointer, since the sum must not wrap. It ends in the guard at worst.
static Place place_in_range(Lowering *lowering, uint32_t memory, SsaValue start,
                            SsaValue distance) {
    SsaValue base = load_memory_base(lowering, memory);
    SsaValue pointer = make_binary(lowering, SSA_ADD, base, make_wide(lowering, start));
    bool is_shared = lowering->facts->module->memories[memory].is_shared;
    Place place = place_at(make_binary(lowering, SSA_ADD, pointer, make_wide(lowering, distance)),
                           0, is_shared ? ALIAS_SHARED_MEMORY : ALIAS_MEMORY);
    place.access.trap = TRAP_MEMORY_OUT_OF_BOUNDS;
    return place;
}

// Four chunks cover any length from one chunk's to four's: one at each end, and one a step in from
// each end.
static void make_short_path(Lowering *lowering, const Bulk *bulk, unsigned size, BlockId done) {
    BlockId path = new_block(lowering);
    BlockId rest = new_block(lowering);
    SsaValue last = make_immediate(lowering, SSA_SUB, bulk->length, size);
    make_branch(lowering,
                make_immediate(lowering, SSA_LE_U, last, (uint64_t)(CHUNKS_IN_PATH - 1) * size),
                BRANCH_UNKNOWN, path, rest);
    start_block(lowering, path);
    // The mask is for a processor that has guessed the branch wrong.
    last = make_immediate(lowering, SSA_AND, last, ((uint64_t)CHUNKS_IN_PATH * size) - 1);
    SsaValue length = make_immediate(lowering, SSA_ADD, last, size);
    SsaValue pairs = make_immediate(lowering, SSA_DIV_U, length, (uint64_t)2 * size);
    SsaValue step = make_immediate(lowering, SSA_MUL, pairs, size);
    SsaValue distances[CHUNKS_IN_PATH] = {last, make_binary(lowering, SSA_SUB, last, step), step};
    distances[CHUNKS_IN_PATH - 1] = make_constant(lowering, SSA_I32, 0);
    SsaValue values[CHUNKS_IN_PATH];
    for (unsigned i = 0; i < CHUNKS_IN_PATH; i++) {
        if (bulk->from_memory == NO_INDEX) {
            values[i] = repeat_byte(lowering, bulk->from, size);
        } else {
            Place from = place_in_range(lowering, bulk->from_memory, bulk->from, distances[i]);
            values[i] = make_load(lowering, type_for_size(size), from, size);
        }
    }
    probe_store(lowering, place_in_range(lowering, bulk->to_memory, bulk->to, last), size);
    for (unsigned i = 0; i < CHUNKS_IN_PATH; i++) {
        make_store(lowering, place_in_range(lowering, bulk->to_memory, bulk->to, distances[i]),
                   size, values[i]);
    }
    make_jump(lowering, done, NO_VALUE);
    start_block(lowering, rest);
}

// The instructions of the loop that the operation is in, or else of its function.
static uint32_t work_around(const Lowering *lowering) {
    const SsaFunction *input = input_of(lowering);
    BlockId loop = ssa_block(input, ssa_at(input, lowering->copier.source)->block)->loop;
    return loop == NO_BLOCK
               ? input->instructions.count
               : ssa_block(input, last_latch(input, loop))->end - ssa_block(input, loop)->first;
}

static bool inline_unknown_length(Lowering *lowering, const Bulk *bulk) {
    ShortPaths *paths = STATE_OF(lowering, OPTIMIZATION_INLINE_BULK, ShortPaths);
    if (built(lowering, bulk->length)->op == SSA_CONSTANT ||
        !is_guarded(lowering, bulk->to_memory) || !is_guarded(lowering, bulk->from_memory) ||
        paths->count == MOST_SHORT_PATHS) {
        return false;
    }
    paths->count++;
    BlockId done = new_block(lowering);
    make_short_path(lowering, bulk, sizeof(uint32_t), done);
    make_short_path(lowering, bulk, sizeof(SsaVector), done);
    if (work_around(lowering) <= MOST_WORK_FOR_BYTES) {
        make_short_path(lowering, bulk, sizeof(uint8_t), done);
    }
    Helper helper = bulk->from_memory == NO_INDEX ? HELPER_MEMORY_FILL : HELPER_MEMORY_COPY;
    forward_to_helper(lowering, helper, bulk->to_memory, bulk->from_memory);
    make_jump(lowering, done, NO_VALUE);
    start_block(lowering, done);
    return true;
}

bool inline_bulk(Lowering *lowering, uint32_t to_memory, uint32_t from_memory) {
    if (!is_enabled(lowering, OPTIMIZATION_INLINE_BULK)) {
        return false;
    }
    Bulk bulk = {.to_memory = to_memory, .from_memory = from_memory};
    bulk.to = operand(lowering, 0);
    bulk.from = operand(lowering, 1);
    bulk.length = operand(lowering, 2);
    if (!inline_known_length(lowering, &bulk) && !inline_unknown_length(lowering, &bulk)) {
        return false;
    }
    log_applied(lowering, OPTIMIZATION_INLINE_BULK);
    return true;
}
