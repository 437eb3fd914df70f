// The format of side tables: packs them, and reads them.
//
// Collection and unwinding look up calls often, so those are rows to search. Traps, backtraces and
// interruptions are rare, so what they need is a stream of differences, about two bytes a site.
//
//   header
//   calls    three words each, by rising return address; on the plain path a last row follows,
//            with EVERY_CALL, the number of roots and the first of them
//   inlined  three words each: the inlined calls that the sites are in
//   roots    for each set a count, then the offsets
//   sites    LEB (offset difference << 2 | SiteKind), LEB position difference, [trap code]
//   states   LEB offset difference, LEB (depth << 1 | return address is saved)
#include "emit/side_tables.h"

#include "emit/join.h"
#include "emit/state.h"

struct SideTables {
    uint32_t frame_size;
    uint32_t call_count;
    uint32_t inlined_count;
    uint32_t sites; // these three are offsets from the header
    uint32_t states;
    uint32_t end;
};

typedef struct CallRow {
    uint32_t return_offset;
    uint32_t handler;
    uint32_t roots; // offset from the header, or 0
} CallRow;

#define EVERY_CALL UINT32_MAX

typedef enum SiteKind {
    SITE_CALL,
    SITE_MEMORY_ACCESS,
    SITE_OTHER_TRAP,
} SiteKind;

enum {
    SITE_KIND_BITS = 2,
    LEB_BITS = 7,
    LEB_CONTINUES = 1 << LEB_BITS,
    LONGEST_LEB = 5,
    LONGEST_ROW = 2 * LONGEST_LEB + 1, // of either stream
};

// ---- Packing ------------------------------------------------------------------------------------

static uint8_t *put_number(uint8_t *next, uint32_t number) {
    for (; number >= LEB_CONTINUES; number >>= LEB_BITS) {
        *next++ = (uint8_t)(number | LEB_CONTINUES);
    }
    *next++ = (uint8_t)number;
    return next;
}

// Moves the sign to the lowest bit, so that a small difference is a small number.
static uint32_t fold_sign(uint32_t difference) {
    return difference << 1 ^ -(difference >> 31);
}

static uint32_t unfold_sign(uint32_t number) {
    return number >> 1 ^ -(number & 1);
}

// Gives the offset of a root set, which is written when it is first used.
static uint32_t pack_roots(const Emitter *emitter, ByteVector *bytes, uint32_t *placed,
                           uint32_t set) {
    if (set == NO_ROOTS) {
        return 0;
    }
    if (placed[set] == 0) {
        const SsaFunction *ssa = emitter->function->ssa;
        SsaList roots = ssa->root_sets.items[set];
        placed[set] = bytes->count;
        bytes_append(emitter->assembler.arena, bytes, &roots.count, sizeof roots.count);
        for (uint32_t index = 0; index < roots.count; index++) {
            uint32_t offset = emitter->frame.locals_offset + ssa_list(ssa, roots)[index];
            bytes_append(emitter->assembler.arena, bytes, &offset, sizeof offset);
        }
    }
    return placed[set];
}

static void pack_calls(const Emitter *emitter, ByteVector *bytes) {
    const Assembler *assembler = &emitter->assembler;
    uint32_t count = emitter->state->calls.count;
    uint32_t *placed =
        ARENA_ZEROS(assembler->arena, uint32_t, emitter->function->ssa->root_sets.count);
    for (uint32_t index = 0; index < count; index++) {
        const PendingCall *call = &emitter->state->calls.items[index];
        CallRow row = {
            .return_offset = assembler_offset(assembler, call->point),
            .roots = pack_roots(emitter, bytes, placed, call->roots),
        };
        if (call->handler != NO_LABEL) {
            row.handler = assembler_offset(assembler, assembler->labels.items[call->handler]);
        }
        memcpy(bytes->items + sizeof(SideTables) + index * sizeof row, &row, sizeof row);
    }
}

// Gives their number.
static uint32_t pack_inlined_calls(const Emitter *emitter, ByteVector *bytes) {
    InlinedCalls calls = emitter->function->ssa->inlined_calls;
    if (calls.count == 0) {
        return 0;
    }
    bool *is_needed = ARENA_ZEROS(emitter->assembler.arena, bool, calls.count);
    for (uint32_t index = 0; index < emitter->state->sites.count; index++) {
        uint32_t position = emitter->state->sites.items[index].position;
        while (position_is_inlined(position)) {
            const InlinedCall *call = find_inlined_call(calls, position);
            is_needed[call - calls.items] = true;
            position = call->call;
        }
    }
    uint32_t count = 0;
    for (uint32_t index = 0; index < calls.count; index++) {
        if (is_needed[index]) {
            bytes_append(emitter->assembler.arena, bytes, &calls.items[index], sizeof(InlinedCall));
            count++;
        }
    }
    return count;
}

ALWAYS_INLINE uint8_t *put_site(uint8_t *next, Site site, Site *last) {
    SiteKind kind = site.trap == TRAP_NONE                   ? SITE_CALL
                    : site.trap == TRAP_MEMORY_OUT_OF_BOUNDS ? SITE_MEMORY_ACCESS
                                                             : SITE_OTHER_TRAP;
    next = put_number(next, (site.offset - last->offset) << SITE_KIND_BITS | kind);
    next = put_number(next, fold_sign(site.position - last->position));
    if (kind == SITE_OTHER_TRAP) {
        *next++ = (uint8_t)site.trap;
    }
    *last = site;
    return next;
}

ALWAYS_INLINE uint8_t *put_state(uint8_t *next, uint32_t offset, FrameState state, uint32_t *last) {
    next = put_number(next, offset - *last);
    *last = offset;
    return put_number(next, state.depth << 1 | state.return_address_is_saved);
}

static uint8_t *pack_sites(const Emitter *emitter, uint8_t *next) {
    Site last = {0};
    for (uint32_t index = 0; index < emitter->state->sites.count; index++) {
        const PendingSite *pending = &emitter->state->sites.items[index];
        Site site = {assembler_offset(&emitter->assembler, pending->point), pending->position,
                     pending->trap};
        next = put_site(next, site, &last);
    }
    return next;
}

static uint8_t *pack_states(const Emitter *emitter, uint8_t *next) {
    uint32_t last = 0;
    for (uint32_t index = 0; index < emitter->state->frame_states.count; index++) {
        const PendingFrameState *pending = &emitter->state->frame_states.items[index];
        next = put_state(next, assembler_offset(&emitter->assembler, pending->point),
                         pending->state, &last);
    }
    return next;
}

void pack_side_tables(const Emitter *emitter, FunctionCode *code) {
    const EmitState *state = emitter->state;
    Arena *arena = emitter->assembler.arena;
    size_t streams_room =
        ((size_t)state->sites.count + state->frame_states.count) * LONGEST_ROW + sizeof(uint32_t);
    size_t rows_end = sizeof(SideTables) + state->calls.count * sizeof(CallRow);
    ByteVector bytes = {0};
    VECTOR_RESERVE(arena, &bytes, rows_end + streams_room);
    bytes.count = (uint32_t)rows_end;
    uint32_t inlined_count = pack_inlined_calls(emitter, &bytes);
    pack_calls(emitter, &bytes);
    VECTOR_RESERVE(arena, &bytes, streams_room);

    SideTables *tables = (SideTables *)bytes.items;
    tables->frame_size = emitter->frame.size;
    tables->call_count = state->calls.count;
    tables->inlined_count = inlined_count;
    tables->sites = bytes.count;
    tables->states = (uint32_t)(pack_sites(emitter, bytes.items + tables->sites) - bytes.items);
    tables->end = (uint32_t)(pack_states(emitter, bytes.items + tables->states) - bytes.items);
    code->tables = tables;
    code->tables_size = (uint32_t)align_up(tables->end, sizeof(uint32_t));
    memset(bytes.items + tables->end, 0, code->tables_size - tables->end);
}

// ---- Joining ------------------------------------------------------------------------------------

void join_side_tables(Arena *arena, JoinedTables *joined, const SideTables *tables,
                      uint32_t start) {
    const CallRow *rows = (const CallRow *)(tables + 1);
    for (uint32_t index = 0; index < tables->call_count; index++) {
        CallRow row = {start + rows[index].return_offset, start + rows[index].handler, 0};
        bytes_append(arena, &joined->calls, &row, sizeof row);
    }
    uint8_t row[LONGEST_ROW];
    for (SiteReader sites = side_tables_sites(tables); site_reader_next(&sites);) {
        Site site = {start + sites.site.offset, sites.site.position, sites.site.trap};
        bytes_append(arena, &joined->sites, row, put_site(row, site, &joined->last_site) - row);
    }
    for (StateReader states = side_tables_states(tables); state_reader_next(&states);) {
        FrameState state = states.state;
        if (state.depth != joined->state.depth ||
            state.return_address_is_saved != joined->state.return_address_is_saved) {
            joined->state = state;
            bytes_append(arena, &joined->states, row,
                         put_state(row, start + states.offset, state, &joined->state_offset) - row);
        }
    }
}

void finish_side_tables(Arena *arena, const JoinedTables *joined, uint32_t slot_count,
                        FunctionCode *code) {
    CallRow roots = {EVERY_CALL, slot_count,
                     code->frame.locals_offset + (uint32_t)offsetof(FrameSlot, reference)};
    SideTables header = {
        .frame_size = code->frame.size,
        .call_count = joined->calls.count / (uint32_t)sizeof(CallRow) + 1,
        .sites = (uint32_t)(sizeof header + joined->calls.count + sizeof roots),
    };
    header.states = header.sites + joined->sites.count;
    header.end = header.states + joined->states.count;
    code->tables_size = (uint32_t)align_up(header.end, sizeof(uint32_t));
    ByteVector bytes = {ARENA_ZEROS(arena, uint8_t, code->tables_size), 0, code->tables_size};
    bytes_append(arena, &bytes, &header, sizeof header);
    bytes_append(arena, &bytes, joined->calls.items, joined->calls.count);
    bytes_append(arena, &bytes, &roots, sizeof roots);
    bytes_append(arena, &bytes, joined->sites.items, joined->sites.count);
    bytes_append(arena, &bytes, joined->states.items, joined->states.count);
    code->tables = (const SideTables *)bytes.items;
}

// ---- Reading ------------------------------------------------------------------------------------

const SideTables *side_tables_of_stub(TargetId target) {
    typedef struct StubTables {
        SideTables header;
        uint8_t states[2];
    } StubTables;
    enum {
        START = sizeof(SideTables)
    };
    static const StubTables pushed = {{0, 0, 0, START, START, START + 2},
                                      {0, FRAME_SLOT_SIZE << 1 | 1}};
    static const SideTables in_link_register = {0, 0, 0, START, START, START};
    return encoder_for(target)->call_pushes_return_address ? &pushed.header : &in_link_register;
}

static const uint8_t *at(const SideTables *tables, uint32_t offset) {
    return (const uint8_t *)tables + offset;
}

static uint32_t take_number(const uint8_t **next) {
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += LEB_BITS) {
        uint8_t byte = *(*next)++;
        number |= (uint32_t)(byte & (LEB_CONTINUES - 1)) << shift;
        if (byte < LEB_CONTINUES) {
            return number;
        }
    }
}

uint32_t side_tables_frame_size(const SideTables *tables) {
    return tables->frame_size;
}

CallSite side_tables_call(const SideTables *tables, uint32_t return_offset) {
    const CallRow *rows = (const CallRow *)(tables + 1);
    CallSite call = {.depth = tables->frame_size};
    uint32_t low = 0;
    uint32_t high = tables->call_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rows[middle].return_offset < return_offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (tables->call_count > 0 && rows[tables->call_count - 1].return_offset == EVERY_CALL) {
        call.root_count = rows[tables->call_count - 1].handler;
        call.first_root = rows[tables->call_count - 1].roots;
    }
    if (low < tables->call_count && rows[low].return_offset == return_offset) {
        call.handler = rows[low].handler;
        if (rows[low].roots != 0) {
            const uint32_t *set = (const uint32_t *)at(tables, rows[low].roots);
            call.root_count = set[0];
            call.listed_roots = set + 1;
        }
    }
    return call;
}

InlinedCalls side_tables_inlined_calls(const SideTables *tables) {
    const CallRow *rows = (const CallRow *)(tables + 1);
    return (InlinedCalls){(const InlinedCall *)(rows + tables->call_count), tables->inlined_count};
}

StateReader side_tables_states(const SideTables *tables) {
    return (StateReader){.next = at(tables, tables->states), .end = at(tables, tables->end)};
}

bool state_reader_next(StateReader *reader) {
    if (reader->next == reader->end) {
        return false;
    }
    reader->offset += take_number(&reader->next);
    uint32_t packed = take_number(&reader->next);
    reader->state = (FrameState){packed >> 1, packed & 1};
    return true;
}

FrameState side_tables_frame(const SideTables *tables, uint32_t offset) {
    FrameState state = {0};
    StateReader reader = side_tables_states(tables);
    while (state_reader_next(&reader) && reader.offset <= offset) {
        state = reader.state;
    }
    return state;
}

SiteReader side_tables_sites(const SideTables *tables) {
    return (SiteReader){.next = at(tables, tables->sites), .end = at(tables, tables->states)};
}

bool site_reader_next(SiteReader *reader) {
    if (reader->next == reader->end) {
        return false;
    }
    uint32_t packed = take_number(&reader->next);
    SiteKind kind = packed & ((1U << SITE_KIND_BITS) - 1);
    reader->site.offset += packed >> SITE_KIND_BITS;
    reader->site.position += unfold_sign(take_number(&reader->next));
    reader->site.trap = kind == SITE_CALL            ? TRAP_NONE
                        : kind == SITE_MEMORY_ACCESS ? TRAP_MEMORY_OUT_OF_BOUNDS
                                                     : *reader->next++;
    return true;
}

Site side_tables_trap(const SideTables *tables, uint32_t offset) {
    Site site = {.position = NO_POSITION};
    SiteReader reader = side_tables_sites(tables);
    while (site_reader_next(&reader) && reader.site.offset <= offset) {
        site = reader.site;
    }
    return site;
}

uint32_t side_tables_position(const SideTables *tables, uint32_t offset) {
    uint32_t position = NO_POSITION;
    SiteReader reader = side_tables_sites(tables);
    while (site_reader_next(&reader) && reader.site.offset <= offset) {
        position = reader.site.position;
        // The next instruction may be a site too, with the same offset.
        if (reader.site.offset == offset) {
            break;
        }
    }
    return position;
}
