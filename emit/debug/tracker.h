// Follows values through allocated code, to find where each local can be read.
//
// Registers, spill slots and locals are all cells. Each holds a content: a name for a value, such
// that two cells with the same content hold the same bits. A local can then be read from any
// register or slot that shares its content. A register is one cell, whatever part of it is used.
//
//   contents.c    names the values, and finds those that matter
//   writes.c      lists what each instruction, move and note does to the cells
//   phis.c        gives a cell a content of its own where paths with different writes meet
//   cursor.c      knows every cell's content at one point, and moves to another
//   phi_inputs.c  finds what each path gives to each phi
//   numbering.c   finds the phis that equal each other, or some earlier content
//   locations.c   goes along the code, and reports where the locals are
//
// Nothing here relies on the allocator's analysis, only on what the code does.
#pragma once

#include "emit/debug/description.h"
#include "wasm/support/hash_map.h"

// The registers, then the slots of 8 bytes, then the variables.
typedef uint32_t Cell;

// Nothing known; the vregs; the arguments, by register; the frame; then constants; then phis.
typedef uint32_t Content;

enum {
    UNKNOWN = 0,
    FIRST_VREG_CONTENT = 1,
    SLOT_CELL_SIZE = 8,
    // What these take from the budget, for their memory.
    PHI_WORK = 8,
    RANGE_WORK = 16,
};

// These two stand for a cell in a write that empties several registers.
#define CALLER_SAVED_CELLS (UINT32_MAX - 1)
#define ALL_REGISTER_CELLS UINT32_MAX

// In place of a content: that of the cell in the other bits.
#define COPY_OF (1U << 31)

typedef struct Write {
    Cell cell;
    Content content;
} Write;

// A slice of the writes.
typedef struct Span {
    uint32_t first;
    uint32_t end;
} Span;

#define NO_CELL UINT32_MAX

// A cell, or a block parameter, at the start of a block with several predecessors.
typedef struct Phi {
    Cell cell; // NO_CELL for a parameter
    Content content;
    Content first_input;
    uint32_t inputs; // if they differ: where it has one for each predecessor. Else NO_INDEX
} Phi;

#define END_OF_LIST UINT32_MAX

// Some of the 64 cells of one word in one block, in a list for that word or for that block.
typedef struct CellSet {
    uint64_t cells;
    uint32_t owner; // the block in a word's list, and the word in a block's
    uint32_t next;
} CellSet;

typedef struct TrackedBlock {
    BlockId dominator;
    uint32_t depth; // in the dominator tree
    Span writes;
    uint32_t first_phi; // the parameters come first
    uint32_t phi_count;
    uint32_t known_count; // of those phis. The rest, which come last, were given an unknown input
    // A list of sets, from which its phis are made when a path first arrives.
    uint32_t phi_cells;
    RegisterMask emptied; // the registers among them that were unknown on that path
    bool has_phis;        // they have been made
} TrackedBlock;

typedef struct Tracker {
    Arena *arena;
    Description *description;
    const MachineFunction *function;
    const SsaNotes *notes;
    int64_t budget; // when it is spent, the function's locals get no places

    Cell first_variable;
    Cell first_inlined; // the variables from here on belong to inlined calls
    uint32_t cell_count;
    Content first_argument;
    Content in_frame;
    Content first_constant;
    uint32_t content_count;
    HashMap constant_indices; // into the description's constants
    Content *constants;       // by index in the function's
    VECTOR(Formula) formulas;
    uint32_t *formula_numbers; // by vreg: counted from 1, or 0
    Content *noted;            // by note
    uint64_t *is_defined;      // by vreg
    uint64_t *is_wanted;       // likewise: a variable may come to depend on it

    TrackedBlock *blocks;
    BlockId *order; // only back edges lead backwards in it
    VECTOR(Write) writes;
    Span *instruction_writes;
    Span *move_writes;
    BlockId *block_of;    // by instruction
    SsaValue *stands_for; // likewise: the notes up to this value have taken effect
    VECTOR(CellSet) sets;
    size_t most_phis; // besides those of parameters
    VECTOR(Phi) phis;
    Content *inputs;  // UNKNOWN stands for the phi's first
    Content *numbers; // by content: the one that stands for all that equal it
} Tracker;

static inline Content vreg_content(Vreg vreg) {
    return FIRST_VREG_CONTENT + vreg;
}

static inline Content operand_content(const Tracker *tracker, Vreg vreg) {
    uint32_t constant = tracker->function->vregs.items[vreg].constant;
    return constant == NO_CONSTANT ? vreg_content(vreg) : tracker->constants[constant];
}

static inline bool content_is_constant(const Tracker *tracker, Content content) {
    return content - tracker->first_constant < tracker->description->constants.count;
}

// Null if the content has none.
static inline const Formula *content_formula(const Tracker *tracker, Content content) {
    Vreg vreg = content - FIRST_VREG_CONTENT;
    uint32_t number = vreg < tracker->function->vregs.count ? tracker->formula_numbers[vreg] : 0;
    return number == 0 ? NULL : &tracker->formulas.items[number - 1];
}

// Of a write to CALLER_SAVED_CELLS or ALL_REGISTER_CELLS.
static inline RegisterMask emptied_registers(const Tracker *tracker, Cell cells) {
    return cells == ALL_REGISTER_CELLS ? UINT64_MAX : ~tracker->function->target->callee_saved;
}

// Where the code of that origin ends.
static inline uint32_t origin_end(const FunctionCode *code, uint32_t index) {
    return index + 1 < code->origin_count ? code->origins[index + 1].offset
                                          : code->instructions_size;
}

// Gives false once the budget is spent.
static inline bool spend(Tracker *tracker, int64_t work) {
    tracker->budget -= work;
    return tracker->budget >= 0;
}

// The phases, in order. Those that give false have spent the budget.
void name_contents(Tracker *tracker);
void list_writes(Tracker *tracker);
bool place_phis(Tracker *tracker);
bool gather_inputs(Tracker *tracker);
bool number_contents(Tracker *tracker);
bool find_locations(Tracker *tracker);

// A block on the cursor's path from the entry.
typedef struct Visit {
    BlockId block;
    uint32_t undo_count; // before its phis
} Visit;

typedef struct Cursor {
    Tracker *tracker;
    Content *contents;     // by cell
    RegisterMask occupied; // the registers whose content is known
    Visit *path;           // by depth
    uint32_t depth;        // how many blocks are on the path
    BlockId block;         // the last of them
    uint32_t next_write;   // in that block
    VECTOR(Write) undo;    // the contents that were overwritten on the way
    // The cells that were written since the reader last cleared these.
    Cell *changed;
    uint32_t changed_count;
    bool *is_changed;
} Cursor;

Cursor cursor_new(Tracker *tracker);
void cursor_move(Cursor *cursor, BlockId block, uint32_t write);

// Goes to the point in the block just before the write of that index.
static inline void cursor_seek(Cursor *cursor, BlockId block, uint32_t write) {
    if (cursor->block != block || cursor->next_write != write) {
        cursor_move(cursor, block, write);
    }
}
