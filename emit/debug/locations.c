// Goes along the code with a cursor, and reports where each local can be read.
//
// A local keeps its place for as long as that holds its value, and then moves to any other that
// does. A place is given up one byte into the instruction that overwrites it. That covers sequences
// which write early, and calls, for which a debugger looks just before the return address.
#include "emit/debug/tracker.h"
#include "wasm/support/bit_set.h"

// A member of one of the lists of a content: a register or slot that holds it, or a variable's
// interest in it.
typedef uint32_t Member;

#define NO_MEMBER UINT32_MAX

typedef struct Link {
    Content content; // UNKNOWN while it is in no list
    Member previous;
    Member next;
} Link;

typedef struct Lists {
    Member holders;
    Member watchers;
} Lists;

// What is reported of a variable so far.
typedef struct Shown {
    VariableRange range; // its end is open
    Cell cells[MAX_FORMULA_PLACES];
    bool is_stale;
} Shown;

typedef struct Locator {
    Tracker *tracker;
    Cursor cursor;
    Link *links;  // one for each register and slot, then MAX_FORMULA_PLACES for each variable
    Lists *lists; // by content
    Shown *shown;
    uint64_t *has_place; // by variable
    IndexVector stale;
    bool is_leaving; // an epilogue is taking the frame down
} Locator;

static void apply_numbers(Tracker *tracker) {
    for (uint32_t index = 0; index < tracker->phis.count; index++) {
        Phi *phi = &tracker->phis.items[index];
        phi->content = tracker->numbers[phi->content];
    }
    for (uint32_t index = 0; index < tracker->writes.count; index++) {
        Content *content = &tracker->writes.items[index].content;
        *content = *content & COPY_OF ? *content : tracker->numbers[*content];
    }
}

// ---- Who holds and who watches each content -----------------------------------------------------

static Member *list_of(const Locator *locator, Member member, Content content) {
    Lists *lists = &locator->lists[content];
    return member < locator->tracker->first_variable ? &lists->holders : &lists->watchers;
}

static void relink(const Locator *locator, Member member, Content content) {
    Link *links = locator->links;
    Link *link = &links[member];
    if (link->content != UNKNOWN) {
        *(link->previous == NO_MEMBER ? list_of(locator, member, link->content)
                                      : &links[link->previous].next) = link->next;
        if (link->next != NO_MEMBER) {
            links[link->next].previous = link->previous;
        }
    }
    link->content = content;
    if (content != UNKNOWN) {
        Member *list = list_of(locator, member, content);
        *link = (Link){content, NO_MEMBER, *list};
        if (*list != NO_MEMBER) {
            links[*list].previous = member;
        }
        *list = member;
    }
}

static Member first_watch(const Locator *locator, VariableId variable) {
    return locator->tracker->first_variable + variable * MAX_FORMULA_PLACES;
}

static void mark_stale(Locator *locator, VariableId variable) {
    if (!locator->shown[variable].is_stale) {
        locator->shown[variable].is_stale = true;
        locator->stale.items[locator->stale.count++] = variable;
    }
}

// Marks the variables that read the content from that cell, or with NO_CELL, from nowhere.
static void alert_watchers(Locator *locator, Content content, Cell cell) {
    for (Member member = locator->lists[content].watchers; member != NO_MEMBER;
         member = locator->links[member].next) {
        uint32_t watch = member - locator->tracker->first_variable;
        if (locator->shown[watch / MAX_FORMULA_PLACES].cells[watch % MAX_FORMULA_PLACES] == cell) {
            mark_stale(locator, watch / MAX_FORMULA_PLACES);
        }
        locator->tracker->budget--;
    }
}

static inline void absorb_change(Locator *locator, Cell cell) {
    const Tracker *tracker = locator->tracker;
    if (cell >= tracker->first_variable) {
        mark_stale(locator, cell - tracker->first_variable);
        return;
    }
    Content content = locator->cursor.contents[cell];
    Content old = locator->links[cell].content;
    content = content_is_constant(tracker, content) ? UNKNOWN : content;
    if (content != old) {
        relink(locator, cell, content);
        alert_watchers(locator, old, cell);
        alert_watchers(locator, content, NO_CELL);
    }
}

// ---- Choosing places ----------------------------------------------------------------------------

// Zero if the variable must not be read there. Otherwise, higher where it is likely to stay longer.
static unsigned merit(const Locator *locator, const Variable *variable, Cell cell) {
    bool outlives_calls = cell >= REGISTER_COUNT ||
                          (locator->tracker->function->target->callee_saved & register_bit(cell));
    if (!outlives_calls) {
        return 1;
    }
    // A call may move an object, and then only the copies in the frame's roots are updated.
    if (locator->is_leaving || variable->type == SSA_REF) {
        return 0;
    }
    return cell >= REGISTER_COUNT ? 3 : 2;
}

static Cell choose_cell(Locator *locator, const Variable *variable, Content content, Cell current) {
    if (current != NO_CELL && locator->links[current].content == content &&
        merit(locator, variable, current) != 0) {
        return current;
    }
    Cell best = NO_CELL;
    unsigned best_merit = 0;
    for (Cell cell = locator->lists[content].holders; cell != NO_MEMBER;
         cell = locator->links[cell].next) {
        if (merit(locator, variable, cell) > best_merit) {
            best = cell;
            best_merit = merit(locator, variable, cell);
        }
        locator->tracker->budget--;
    }
    return best;
}

// Has one of the variable's places follow the content.
static Place follow(Locator *locator, VariableId id, unsigned place, Content content) {
    const Tracker *tracker = locator->tracker;
    const Variable *variable = &tracker->notes->variables.items[id];
    Cell *cell = &locator->shown[id].cells[place];
    bool is_in_cells = content != UNKNOWN && content != tracker->in_frame &&
                       !content_is_constant(tracker, content);
    Member watch = first_watch(locator, id) + place;
    if (locator->links[watch].content != (is_in_cells ? content : UNKNOWN)) {
        relink(locator, watch, is_in_cells ? content : UNKNOWN);
    }
    *cell = is_in_cells ? choose_cell(locator, variable, content, *cell) : NO_CELL;
    if (*cell != NO_CELL) {
        return *cell < REGISTER_COUNT
                   ? (Place){PLACE_REGISTER, *cell}
                   : (Place){PLACE_STACK, (*cell - REGISTER_COUNT) * SLOT_CELL_SIZE};
    }
    if (content_is_constant(tracker, content)) {
        return (Place){PLACE_CONSTANT, content - tracker->first_constant};
    }
    if (content == tracker->in_frame && !locator->is_leaving) {
        return (Place){PLACE_STACK,
                       tracker->description->code->frame.locals_offset + variable->frame_offset};
    }
    return (Place){PLACE_NONE, 0};
}

static void close_range(Locator *locator, VariableRange *range, uint32_t offset) {
    if (range->places[0].kind != PLACE_NONE && range->code.start < offset) {
        range->code.end = offset;
        VECTOR_PUSH(locator->tracker->arena, &locator->tracker->description->ranges, *range);
        locator->tracker->budget -= RANGE_WORK;
    }
}

static bool is_same_place(Place left, Place right) {
    return left.kind == right.kind && left.number == right.number;
}

static void update_variable(Locator *locator, VariableId id, uint32_t offset) {
    const Tracker *tracker = locator->tracker;
    Content content = locator->cursor.contents[tracker->first_variable + id];
    const Formula *formula = content_formula(tracker, content);
    Content other = formula == NULL ? UNKNOWN : tracker->numbers[formula->inputs[1]];
    Place first =
        follow(locator, id, 0, formula == NULL ? content : tracker->numbers[formula->inputs[0]]);
    Place second = {PLACE_NONE, 0};
    if (other != UNKNOWN || locator->links[first_watch(locator, id) + 1].content != UNKNOWN) {
        second = follow(locator, id, 1, other);
    }
    if (formula != NULL && formula->is_fallback) {
        if (first.kind != PLACE_NONE) {
            formula = NULL;
            second = (Place){PLACE_NONE, 0};
        } else {
            first = second;
        }
    }
    if (first.kind == PLACE_NONE ||
        (formula != NULL && formula->inputs[1] != UNKNOWN && second.kind == PLACE_NONE)) {
        first = second = (Place){PLACE_NONE, 0};
        formula = NULL;
    }
    Shown *shown = &locator->shown[id];
    shown->is_stale = false;
    if (formula != shown->range.formula || !is_same_place(first, shown->range.places[0]) ||
        !is_same_place(second, shown->range.places[1])) {
        close_range(locator, &shown->range, offset);
        shown->range = (VariableRange){{offset, 0}, id, {first, second}, formula};
        bit_set_remove(locator->has_place, id);
        if (first.kind != PLACE_NONE) {
            bit_set_add(locator->has_place, id);
        }
    }
}

// Makes what the cursor knows hold from that offset on.
ALWAYS_INLINE void settle(Locator *locator, uint32_t offset) {
    Cursor *cursor = &locator->cursor;
    for (uint32_t index = 0; index < cursor->changed_count; index++) {
        cursor->is_changed[cursor->changed[index]] = false;
        absorb_change(locator, cursor->changed[index]);
    }
    cursor->changed_count = 0;
    while (locator->stale.count > 0) {
        update_variable(locator, VECTOR_POP(&locator->stale), offset);
    }
}

// An epilogue takes away the places that belong to the frame, but only until the next code.
static void leave_frame(Locator *locator, uint32_t offset) {
    Tracker *tracker = locator->tracker;
    uint32_t words = tracker->notes->variables.count / WORD_BITS + 1;
    for (uint32_t word = 0; word < words; word++) {
        FOR_EACH_BIT (bit, locator->has_place[word]) {
            mark_stale(locator, word * WORD_BITS + (uint32_t)bit);
        }
    }
    uint32_t count = locator->stale.count;
    tracker->budget -= words + 2 * count;
    locator->is_leaving = true;
    for (uint32_t index = 0; index < count; index++) {
        update_variable(locator, locator->stale.items[index], offset);
        locator->shown[locator->stale.items[index]].is_stale = true;
    }
    locator->is_leaving = false;
}

static void pass_origin(Locator *locator, const CodeOrigin *origin, uint32_t end) {
    const Tracker *tracker = locator->tracker;
    BlockId id = tracker->block_of[origin->instruction];
    bool is_move = origin->move < TRAP_STUB;
    Span writes = is_move ? tracker->move_writes[origin->move]
                          : tracker->instruction_writes[origin->instruction];
    // By the time that an instruction goes to its trap stub, it may have written something.
    cursor_seek(&locator->cursor, id, origin->move == TRAP_STUB ? writes.end : writes.first);
    settle(locator, origin->offset);

    MachineOpcode opcode = tracker->function->instructions.items[origin->instruction].opcode;
    bool leaves = opcode == MACHINE_RETURN || opcode == MACHINE_TAIL_CALL ||
                  opcode == MACHINE_TAIL_CALL_ADDRESS;
    if (leaves && !is_move && tracker->function->blocks.items[id].has_frame) {
        leave_frame(locator, origin->offset + 1);
    } else if (writes.first != writes.end && end - origin->offset > 1) {
        cursor_seek(&locator->cursor, id, writes.end);
        settle(locator, origin->offset + 1);
    }
}

bool find_locations(Tracker *tracker) {
    Arena *arena = tracker->arena;
    const FunctionCode *code = tracker->description->code;
    uint32_t count = tracker->notes->variables.count;
    apply_numbers(tracker);
    Locator locator = {
        .tracker = tracker,
        .cursor = cursor_new(tracker),
        .links = ARENA_ZEROS(arena, Link, tracker->first_variable + count * MAX_FORMULA_PLACES),
        .lists = ARENA_ONES(arena, Lists, tracker->content_count),
        .shown = ARENA_ARRAY(arena, Shown, count),
        .has_place = bit_set_new(arena, count),
    };
    VECTOR_RESERVE(arena, &locator.stale, count);
    VECTOR_RESERVE(arena, &tracker->description->ranges, tracker->notes->list.count);
    for (VariableId id = 0; id < count; id++) {
        locator.shown[id] = (Shown){.cells = {NO_CELL, NO_CELL}};
    }
    for (uint32_t index = 0; index < code->origin_count && tracker->budget >= 0; index++) {
        pass_origin(&locator, &code->origins[index], origin_end(code, index));
    }
    for (VariableId id = 0; id < count; id++) {
        close_range(&locator, &locator.shown[id].range, code->instructions_size);
    }
    return tracker->budget >= 0;
}
