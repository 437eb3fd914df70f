// Linking: the code of every function in, one position-independent image with direct calls out.
//
// Where a call cannot span the image, an island follows each stretch of functions, with a veneer
// for each function that the stretch calls.
#pragma once

#include "emit/debug_sections.h"
#include "emit/emit.h"
#include "emit/stubs.h"
#include "wasm/support/sort.h"
#include "wasm/support/vector.h"

// Compiled files hold these two records as they are.
typedef struct PlacedFunction {
    uint32_t start; // in the image's code
    uint32_t size;  // of its instructions; its data follows
    uint32_t tables;
} PlacedFunction;

typedef struct Veneer {
    uint32_t start;
    uint32_t function;
} Veneer;

typedef struct Image {
    TargetId target;
    Bytes code; // to be run from a multiple of CODE_BASE_ALIGNMENT
    Bytes tables;
    uint32_t first_function; // the index of `functions[0]`; imports come before it
    uint32_t function_count;
    const PlacedFunction *functions;
    const uint32_t *order; // indices into `functions`, by rising start
    uint32_t veneer_count;
    const Veneer *veneers; // by rising start
    DebugSections debug;
} Image;

// An address in guest code. `tables` answers the questions of side_tables.h about `offset`.
typedef struct CodePoint {
    uint32_t function;
    uint32_t offset;
    const SideTables *tables;
} CodePoint;

static inline const SideTables *image_tables(const Image *image, const PlacedFunction *function) {
    return (const SideTables *)(image->tables.data + function->tables);
}

// Safe in a signal handler. A veneer counts as the first instruction of its function.
bool image_locate(const Image *image, size_t offset, CodePoint *point);

// A stretch of functions and its island, by where they end in the linker's vectors.
typedef struct Stretch {
    uint32_t calls_end;
    uint32_t veneers_end;
} Stretch;

typedef struct Linker {
    Arena *arena;   // for the image's tables
    Arena *scratch; // for what is not needed once linking is finished
    TargetId target;
    uint32_t reach; // of a call
    uint32_t size;
    uint32_t first_function;
    uint32_t function_count;
    PlacedFunction *functions;
    IndexVector order;
    ByteVector tables;
    DebugSections debug;
    VECTOR(Veneer) veneers;
    VECTOR(Relocation) calls; // with offsets in the image
    VECTOR(Stretch) stretches;
    uint32_t stretch_start;
    IndexVector callees;    // of the current stretch, each once
    uint32_t *veneer_place; // by function: nonzero if it is in `callees`; later, its veneer's start
} Linker;

void linker_init(Linker *linker, Arena *arena, Arena *scratch, TargetId target,
                 uint32_t first_function, uint32_t function_count);

// The caller owns the code's memory, and may move it between calls. This many bytes are enough for
// adding `next`, or with null for finishing.
size_t linker_room(const Linker *linker, const FunctionCode *next);

// Takes every function, in the order of their code. `function` counts from the first. Gives where
// the caller must put its bytes.
uint8_t *linker_add(Linker *linker, uint8_t *memory, uint32_t function, const FunctionCode *code);
Image linker_finish(Linker *linker, uint8_t *memory);
