// Lists the two IRs with their own printers, and finds which wasm instruction each line comes from.
//
// Both printers indent exactly the lines that stand for an instruction or a move, in order.
#include "runtime/cli/explain/explain.h"

#include "wasm/ssa/inspect.h"

enum {
    TILE_COLUMN = 56
};

void listing_end_lines(Listing *listing, uint32_t position) {
    const char *text = text_string(&listing->text);
    uint32_t start = 0;
    if (listing->lines.count != 0) {
        start = VECTOR_LAST(&listing->lines).start + VECTOR_LAST(&listing->lines).size + 1;
    }
    while (start < listing->text.characters.count) {
        uint32_t size = (uint32_t)strcspn(text + start, "\n");
        VECTOR_PUSH(listing->text.arena, &listing->lines, (Line){start, size, position, NO_VALUE});
        start += size + 1;
    }
}

void listing_end_machine_line(Listing *listing, const MachineInstruction *instruction) {
    text_print(&listing->text, "\n");
    listing_end_lines(listing, instruction->position);
    VECTOR_LAST(&listing->lines).tile = instruction->origin;
}

// Copies a printer's output into a listing.
typedef struct Copier {
    Listing *listing;
    const char *rest;
} Copier;

// Copies the headings that come next, then one indented line without its end. Gives its length.
static int copy_indented_line(Copier *copier) {
    for (;;) {
        const char *line = copier->rest;
        int size = (int)strcspn(line, "\n");
        copier->rest += size + (line[size] != '\0');
        text_print(&copier->listing->text, "%.*s", size, line);
        if (*line == ' ' || *line == '\0') {
            return size;
        }
        text_print(&copier->listing->text, "\n");
        listing_end_lines(copier->listing, NO_POSITION);
    }
}

static void end_line(Copier *copier, uint32_t position) {
    text_print(&copier->listing->text, "\n");
    listing_end_lines(copier->listing, position);
}

void list_ssa(Listing *listing, const SsaFunction *function) {
    Text printed = {.arena = function->arena};
    ssa_print(&printed, function);
    Copier copier = {listing, text_string(&printed)};
    for (uint32_t index = 0; index < function->blocks.count; index++) {
        const SsaBlock *block =
            ssa_block(function, function->layout.count > 0 ? function->layout.items[index] : index);
        for (SsaValue value = block->first; value < block->end; value++) {
            const SsaInstruction *instruction = ssa_at(function, value);
            if (instruction->op != SSA_NOTHING && instruction->op != SSA_CONSTANT) {
                copy_indented_line(&copier);
                end_line(&copier, instruction->position);
            }
        }
    }
}

AbsorbedLists find_absorbed(const MachineFunction *function) {
    uint32_t count = function->ssa->instructions.count;
    AbsorbedLists lists = {ARENA_ONES(function->arena, SsaValue, count),
                           ARENA_ONES(function->arena, SsaValue, count)};
    for (SsaValue value = count; value-- > 0;) {
        SsaValue root = function->covered_by[value];
        if (root != NO_VALUE) {
            lists.next[value] = lists.first[root];
            lists.first[root] = value;
        }
    }
    return lists;
}

static void print_tile(Text *text, const MachineFunction *function, const AbsorbedLists *absorbed,
                       SsaValue root, int column) {
    text_print(text, "%*s ; tile %s: v%u %s", MAX(TILE_COLUMN - column, 0), "",
               function->tile_names[root], root, ssa_op_name(ssa_at(function->ssa, root)->op));
    for (SsaValue value = absorbed->first[root]; value != NO_VALUE; value = absorbed->next[value]) {
        text_print(text, ", v%u %s", value, ssa_op_name(ssa_at(function->ssa, value)->op));
    }
}

void list_machine(Listing *listing, const MachineFunction *function, bool shows_tiles) {
    Text printed = {.arena = function->arena};
    machine_print(&printed, function);
    Copier copier = {listing, text_string(&printed)};
    AbsorbedLists absorbed = find_absorbed(function);
    uint32_t move = 0;
    SsaValue last_root = NO_VALUE;
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        const MachineInstruction *instruction = &function->instructions.items[index];
        for (; move < function->moves.count && function->moves.items[move].instruction == index;
             move++) {
            copy_indented_line(&copier);
            end_line(&copier, instruction->position);
        }
        if (instruction->opcode <= MACHINE_LABEL) {
            continue;
        }
        int column = copy_indented_line(&copier);
        SsaValue root = instruction->origin;
        if (shows_tiles && instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE &&
            root != last_root && root < function->ssa->instructions.count &&
            function->tile_names[root] != NULL) {
            print_tile(&listing->text, function, &absorbed, root, column);
            last_root = root;
        }
        listing_end_machine_line(listing, instruction);
    }
}
