// Knows the content of every cell at one point of the code, and moves to another.
//
// With the phis in place, a point's contents follow from the writes of its dominators alone. So
// the cursor undoes blocks up the dominator tree and replays others down it, and no block has to
// keep a copy of the cells.
#include "emit/debug/tracker.h"

Cursor cursor_new(Tracker *tracker) {
    Cursor cursor = {
        .tracker = tracker,
        .block = NO_BLOCK,
        .contents = ARENA_ZEROS(tracker->arena, Content, tracker->cell_count),
        .path = ARENA_ARRAY(tracker->arena, Visit, tracker->function->blocks.count),
        .changed = ARENA_ARRAY(tracker->arena, Cell, tracker->cell_count + 1),
        .is_changed = ARENA_ZEROS(tracker->arena, bool, tracker->cell_count),
    };
    VECTOR_RESERVE(tracker->arena, &cursor.undo, tracker->writes.count / 4 + REGISTER_COUNT);
    return cursor;
}

ALWAYS_INLINE void store(Cursor *cursor, Cell cell, Content content) {
    cursor->contents[cell] = content;
    if (cell < REGISTER_COUNT) {
        cursor->occupied &= ~register_bit(cell);
        cursor->occupied |= (RegisterMask)(content != UNKNOWN) << cell;
    }
    cursor->changed[cursor->changed_count] = cell;
    cursor->changed_count += !cursor->is_changed[cell];
    cursor->is_changed[cell] = true;
}

ALWAYS_INLINE void overwrite(Cursor *cursor, Cell cell, Content content) {
    if (cursor->contents[cell] != content) {
        VECTOR_PUSH(cursor->tracker->arena, &cursor->undo, (Write){cell, cursor->contents[cell]});
        store(cursor, cell, content);
    }
}

static inline void empty_registers(Cursor *cursor, RegisterMask registers) {
    FOR_EACH_BIT (reg, cursor->occupied & registers) {
        overwrite(cursor, (Cell)reg, UNKNOWN);
    }
}

ALWAYS_INLINE void replay_writes(Cursor *cursor, uint32_t end) {
    Tracker *tracker = cursor->tracker;
    tracker->budget -= end - cursor->next_write;
    for (uint32_t index = cursor->next_write; index < end; index++) {
        Write write = tracker->writes.items[index];
        if (write.cell >= CALLER_SAVED_CELLS) {
            empty_registers(cursor, emptied_registers(tracker, write.cell));
        } else if (write.content & COPY_OF) {
            overwrite(cursor, write.cell, cursor->contents[write.content & ~COPY_OF]);
        } else {
            overwrite(cursor, write.cell, write.content);
        }
    }
    cursor->next_write = end;
}

// Enters the next block of the path.
static void descend(Cursor *cursor) {
    Tracker *tracker = cursor->tracker;
    Visit *visit = &cursor->path[cursor->depth++];
    const TrackedBlock *block = &tracker->blocks[visit->block];
    visit->undo_count = cursor->undo.count;
    tracker->budget -= block->phi_count + 1;
    empty_registers(cursor, block->emptied);
    for (uint32_t i = 0; i < block->phi_count; i++) {
        const Phi *phi = &tracker->phis.items[block->first_phi + i];
        if (phi->cell != NO_CELL) {
            overwrite(cursor, phi->cell, phi->content);
        }
    }
    cursor->next_write = block->writes.first;
}

// Leaves the first `depth` blocks on the path.
static void ascend(Cursor *cursor, uint32_t depth) {
    while (cursor->undo.count > cursor->path[depth].undo_count) {
        Write old = VECTOR_POP(&cursor->undo);
        store(cursor, old.cell, old.content);
    }
    cursor->depth = depth;
    if (depth > 0) {
        cursor->next_write = cursor->tracker->blocks[cursor->path[depth - 1].block].writes.end;
    }
}

static void enter(Cursor *cursor, BlockId block) {
    const TrackedBlock *blocks = cursor->tracker->blocks;
    uint32_t depth = blocks[block].depth;
    BlockId above = blocks[block].dominator;
    cursor->path[depth].block = block;
    while (depth > 0 && (depth > cursor->depth || cursor->path[depth - 1].block != above)) {
        cursor->path[--depth].block = above;
        above = blocks[above].dominator;
    }
    if (depth < cursor->depth) {
        ascend(cursor, depth);
    }
    while (cursor->depth <= blocks[block].depth) {
        if (cursor->depth > 0) {
            replay_writes(cursor, blocks[cursor->path[cursor->depth - 1].block].writes.end);
        }
        descend(cursor);
    }
}

void cursor_move(Cursor *cursor, BlockId block, uint32_t write) {
    if (cursor->block != block || write < cursor->next_write) {
        enter(cursor, block);
        cursor->block = block;
    }
    replay_writes(cursor, write);
}
