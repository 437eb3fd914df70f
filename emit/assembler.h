// Bytes and labels: the part of an assembler that no target owns.
//
// Bytes go into a buffer. Branches and padding, whose sizes are not known yet, are kept beside it
// as fragments. Finishing gives each branch the shortest form that reaches, and merges the two. So
// an address is a CodeLabel or a BufferPoint until then, and a number only afterwards.
#pragma once

#include "wasm/support/vector.h"

typedef uint32_t CodeLabel;

#define NO_LABEL UINT32_MAX

// An instruction, or a short sequence, whose size depends on the distance to a label: a branch, or
// on AArch64 also the load of a constant or of an address. Distances count from its first byte.
typedef struct LabelUse {
    uint8_t short_size;
    uint8_t long_size;
    int32_t short_minimum;
    int32_t short_maximum;
    int32_t long_reach; // in either direction; a function that needs more is past a limit
    // Writes short_size or long_size bytes. `detail` is the target's: a condition, an opcode.
    void (*encode)(uint8_t *code, uint32_t detail, int32_t distance, bool is_long);
} LabelUse;

// Fills a fragment with instructions that do nothing.
typedef void PaddingWriter(uint8_t *code, uint32_t size);

// A point in the buffer.
typedef struct BufferPoint {
    uint32_t offset;
    uint32_t fragments_before;
} BufferPoint;

typedef struct Fragment Fragment;
typedef struct LabelFixup LabelFixup;

typedef struct Assembler {
    Arena *arena;
    ByteVector buffer;
    VECTOR(BufferPoint) labels;
    VECTOR(Fragment) fragments;
    VECTOR(LabelFixup) fixups;
    uint32_t *growth; // once finished: the bytes that the first N fragments add
} Assembler;

// Makes the labels below `label_count`, unbound. A zeroed assembler with an arena works too.
void assembler_init(Assembler *assembler, Arena *arena, size_t expected_size, uint32_t label_count);

// Gives room for up to `size` bytes. Write them, then pass their end to assembler_commit.
static inline uint8_t *assembler_reserve(Assembler *assembler, uint32_t size) {
    VECTOR_RESERVE(assembler->arena, &assembler->buffer, size);
    return assembler->buffer.items + assembler->buffer.count;
}

static inline void assembler_commit(Assembler *assembler, const uint8_t *end) {
    assembler->buffer.count = (uint32_t)(end - assembler->buffer.items);
}

static inline void assembler_byte(Assembler *assembler, uint8_t byte) {
    VECTOR_PUSH(assembler->arena, &assembler->buffer, byte);
}

// Hosts and targets are all little-endian.
static inline void assembler_word(Assembler *assembler, uint32_t word) {
    memcpy(VECTOR_EXTEND(assembler->arena, &assembler->buffer, sizeof word), &word, sizeof word);
}

static inline BufferPoint assembler_here(const Assembler *assembler) {
    return (BufferPoint){assembler->buffer.count, assembler->fragments.count};
}

CodeLabel assembler_new_label(Assembler *assembler);

static inline void assembler_bind(Assembler *assembler, CodeLabel label) {
    assembler->labels.items[label] = assembler_here(assembler);
}

void assembler_use_label(Assembler *assembler, const LabelUse *use, uint32_t detail,
                         CodeLabel label);

// Writes the 4 bytes of `label - base + addend`. With NO_LABEL the base is the address of these
// bytes, so an x86-64 rip-relative operand has an addend of -4 less the size of any immediate.
void assembler_fixup(Assembler *assembler, CodeLabel label, CodeLabel base, int32_t addend);

// Pads to a multiple of `alignment`, unless that takes more than `most_padding` bytes.
void assembler_align(Assembler *assembler, uint8_t alignment, uint8_t most_padding);
// If the code from the label to here fits a line of that size, gives true and changes the padding
// that comes just before the label, so that the code crosses no multiple of the size.
bool assembler_keep_in_line(Assembler *assembler, CodeLabel label, uint8_t line_size);

// Every label in use must be bound. The code lives in the arena.
Bytes assembler_finish(Assembler *assembler, PaddingWriter *pad);

// Once finished: the offset of a point in the code.
static inline uint32_t assembler_offset(const Assembler *assembler, BufferPoint point) {
    return point.offset + assembler->growth[point.fragments_before];
}
