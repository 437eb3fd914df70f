// `wasmunch explain`: a function at each stage, as listings that are shown as text or as a page.
#pragma once

#include "runtime/compile/pipeline.h"

typedef struct Line {
    uint32_t start;    // in the listing's text
    uint32_t size;     // without the end of the line
    uint32_t position; // of the wasm instruction that it comes from, or NO_POSITION
    SsaValue tile;     // for machine code: the root of the tile that it is part of. Else NO_VALUE
} Line;

typedef struct Listing {
    Text text;
    VECTOR(Line) lines;
} Listing;

// The first five are in the order of the stages, and of the words of --stage.
typedef enum ListingKind {
    LISTING_SSA,
    LISTING_LOWERED,
    LISTING_MUNCHED,
    LISTING_ALLOCATED,
    LISTING_ASSEMBLY,
    LISTING_WASM,
    LISTING_COUNT,
} ListingKind;

typedef struct Disassembler Disassembler;

typedef struct Explanation {
    Arena *arena;
    const Module *module;
    uint32_t base; // of the module in its file, from whose start the offsets that are shown count
    uint32_t function;
    const char *name; // escaped for a terminal
    const MachineFunction *machine;
    AllocationReport report;
    Listing listings[LISTING_COUNT];
} Explanation;

// Makes lines of all that was printed to the listing's text since the last call.
void listing_end_lines(Listing *listing, uint32_t position);

// The same for the code of a machine instruction.
void listing_end_machine_line(Listing *listing, const MachineInstruction *instruction);

// The values that each tile absorbed, as a list for each root.
typedef struct AbsorbedLists {
    SsaValue *first; // by root
    SsaValue *next;  // by absorbed value
} AbsorbedLists;

// stages.c
AbsorbedLists find_absorbed(const MachineFunction *function);
void list_ssa(Listing *listing, const SsaFunction *function);
void list_machine(Listing *listing, const MachineFunction *function, bool shows_tiles);

// wasm.c
void list_wasm(Listing *listing, const Module *module, uint32_t function, uint32_t base);

// assembly.c. Without Capstone the disassembler is null, and the code is shown as bytes.
Disassembler *disassembler_open(TargetId target);
void disassembler_close(Disassembler *disassembler);
void list_assembly(Listing *listing, Disassembler *disassembler, const Module *module,
                   const Compilation *compilation);

// page.c
void page_begin(Text *page, const char *title);
void page_add_function(Text *page, const Explanation *explanation);
void page_end(Text *page);

// chart.c
void print_live_range_chart(Text *page, const Explanation *explanation);

// Neighbouring vregs get hues far apart.
static inline unsigned vreg_hue(Vreg vreg) {
    enum {
        GOLDEN_ANGLE = 137
    };
    return vreg % 360 * GOLDEN_ANGLE % 360;
}

// What links a line to the wasm listing: inlined code counts as its call.
static inline uint32_t link_of(const Explanation *explanation, uint32_t position) {
    return outermost_offset(explanation->machine->ssa->inlined_calls, position);
}
