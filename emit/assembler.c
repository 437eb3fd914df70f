// Branch relaxation: a buffer and its fragments in, final code out.
//
// Every use of a label starts short and can only become long, which is why relaxation ends.
#include "emit/assembler.h"

enum {
    // After this many rounds, label uses that nearly fail are lengthened too, by a margin that
    // doubles. That bounds the rounds when each lengthening breaks one more branch.
    EXACT_ROUNDS = 6,
    LARGEST_FUNCTION = 1 << 30,
};

// A use of a label, or padding.
struct Fragment {
    const LabelUse *use; // null for padding
    uint32_t offset;     // in the buffer
    uint32_t detail;
    CodeLabel label;
    uint8_t size; // of a label use
    uint8_t alignment;
    uint8_t most_padding;
};

struct LabelFixup {
    BufferPoint point;
    CodeLabel label;
    CodeLabel base;
    int32_t addend;
};

void assembler_init(Assembler *assembler, Arena *arena, size_t expected_size,
                    uint32_t label_count) {
    *assembler = (Assembler){.arena = arena};
    VECTOR_INIT(arena, &assembler->buffer, expected_size);
    VECTOR_INIT(arena, &assembler->fragments, label_count);
    VECTOR_INIT(arena, &assembler->labels, label_count + label_count / 4);
    assembler->labels.count = label_count;
}

CodeLabel assembler_new_label(Assembler *assembler) {
    VECTOR_PUSH(assembler->arena, &assembler->labels, (BufferPoint){0});
    return assembler->labels.count - 1;
}

void assembler_use_label(Assembler *assembler, const LabelUse *use, uint32_t detail,
                         CodeLabel label) {
    *VECTOR_EXTEND(assembler->arena, &assembler->fragments, 1) = (Fragment){
        .use = use,
        .offset = assembler->buffer.count,
        .detail = detail,
        .label = label,
        .size = use->short_size,
    };
}

void assembler_fixup(Assembler *assembler, CodeLabel label, CodeLabel base, int32_t addend) {
    VECTOR_PUSH(assembler->arena, &assembler->fixups,
                (LabelFixup){assembler_here(assembler), label, base, addend});
    assembler_word(assembler, 0);
}

void assembler_align(Assembler *assembler, uint8_t alignment, uint8_t most_padding) {
    *VECTOR_EXTEND(assembler->arena, &assembler->fragments, 1) = (Fragment){
        .offset = assembler->buffer.count,
        .alignment = alignment,
        .most_padding = most_padding,
    };
}

// The last branch is taken to be short, and the others long.
bool assembler_keep_in_line(Assembler *assembler, CodeLabel label, uint8_t line_size) {
    BufferPoint start = assembler->labels.items[label];
    uint32_t size = assembler->buffer.count - start.offset;
    for (uint32_t i = start.fragments_before; i < assembler->fragments.count && size <= line_size;
         i++) {
        const Fragment *fragment = &assembler->fragments.items[i];
        size += fragment->use == NULL                 ? line_size
                : i + 1 == assembler->fragments.count ? fragment->use->short_size
                                                      : fragment->use->long_size;
    }
    if (size == 0 || size > line_size) {
        return false;
    }
    Fragment *padding = &assembler->fragments.items[start.fragments_before - 1];
    padding->alignment = line_size;
    padding->most_padding = (uint8_t)(size - 1);
    return true;
}

static _Noreturn void too_large(const Assembler *assembler) {
    error_raise(assembler->arena->error, ERROR_LIMIT, "the function's machine code is too large");
}

static void place_fragments(Assembler *assembler) {
    uint64_t growth = 0;
    for (uint32_t index = 0; index < assembler->fragments.count; index++) {
        const Fragment *fragment = &assembler->fragments.items[index];
        assembler->growth[index] = (uint32_t)growth;
        if (fragment->use != NULL) {
            growth += fragment->size;
        } else {
            uint64_t padding = -(fragment->offset + growth) & (fragment->alignment - 1U);
            growth += padding <= fragment->most_padding ? padding : 0;
        }
    }
    if (assembler->buffer.count + growth > LARGEST_FUNCTION) {
        too_large(assembler);
    }
    assembler->growth[assembler->fragments.count] = (uint32_t)growth;
}

static int32_t label_offset(const Assembler *assembler, CodeLabel label) {
    return (int32_t)assembler_offset(assembler, assembler->labels.items[label]);
}

static int32_t fragment_distance(const Assembler *assembler, uint32_t index) {
    const Fragment *fragment = &assembler->fragments.items[index];
    return label_offset(assembler, fragment->label) -
           (int32_t)(fragment->offset + assembler->growth[index]);
}

// Lengthens each short label use that does not reach with `margin` to spare.
static bool lengthen_uses(Assembler *assembler, int64_t margin) {
    bool changed = false;
    for (uint32_t index = 0; index < assembler->fragments.count; index++) {
        Fragment *fragment = &assembler->fragments.items[index];
        const LabelUse *use = fragment->use;
        if (use == NULL || fragment->size == use->long_size) {
            continue;
        }
        int64_t distance = fragment_distance(assembler, index);
        if (distance - margin < use->short_minimum || distance + margin > use->short_maximum) {
            fragment->size = use->long_size;
            changed = true;
        }
    }
    return changed;
}

static void relax(Assembler *assembler) {
    place_fragments(assembler);
    for (unsigned round = 1; lengthen_uses(assembler, 0); round++) {
        if (round > EXACT_ROUNDS) {
            lengthen_uses(assembler, (int64_t)1 << (round - EXACT_ROUNDS));
        }
        place_fragments(assembler);
    }
}

static void fill_fragment(const Assembler *assembler, uint32_t index, uint8_t *code,
                          PaddingWriter *pad) {
    const Fragment *fragment = &assembler->fragments.items[index];
    const LabelUse *use = fragment->use;
    if (use == NULL) {
        pad(code, assembler->growth[index + 1] - assembler->growth[index]);
        return;
    }
    int32_t distance = fragment_distance(assembler, index);
    bool fits_short = distance >= use->short_minimum && distance <= use->short_maximum;
    if (!fits_short && (distance > use->long_reach || -distance > use->long_reach)) {
        too_large(assembler);
    }
    use->encode(code, fragment->detail, distance, !fits_short || fragment->size != use->short_size);
}

Bytes assembler_finish(Assembler *assembler, PaddingWriter *pad) {
    uint32_t fragment_count = assembler->fragments.count;
    assembler->growth = ARENA_ARRAY(assembler->arena, uint32_t, fragment_count + 1);
    relax(assembler);

    // Keeps the buffer from being null when there is nothing but fragments.
    const uint8_t *buffer = assembler_reserve(assembler, 1) - assembler->buffer.count;
    size_t size = assembler_offset(assembler, assembler_here(assembler));
    uint8_t *code = ARENA_ARRAY(assembler->arena, uint8_t, size);
    uint32_t copied = 0;
    for (uint32_t index = 0; index < fragment_count; index++) {
        uint32_t offset = assembler->fragments.items[index].offset;
        uint8_t *shifted = code + assembler->growth[index];
        memcpy(shifted + copied, buffer + copied, offset - copied);
        fill_fragment(assembler, index, shifted + offset, pad);
        copied = offset;
    }
    memcpy(code + assembler->growth[fragment_count] + copied, buffer + copied,
           assembler->buffer.count - copied);

    for (uint32_t index = 0; index < assembler->fixups.count; index++) {
        const LabelFixup *fixup = &assembler->fixups.items[index];
        int32_t here = (int32_t)assembler_offset(assembler, fixup->point);
        int32_t base = fixup->base == NO_LABEL ? here : label_offset(assembler, fixup->base);
        int32_t value = label_offset(assembler, fixup->label) - base + fixup->addend;
        memcpy(code + here, &value, sizeof value);
    }
    return (Bytes){code, size};
}
