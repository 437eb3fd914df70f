// Places superblocks one after another, and aims the jumps between them.
#include "emit/join.h"

#include "emit/emitter.h"
#include "emit/stubs.h"

enum {
    LARGEST_FUNCTION = 1 << 30 // bytes of code. Side tables keep offsets in 30 bits
};

// Since any superblock may use any register, the prologue saves them all.
void share_frame(MachineFunction *superblock, uint32_t spill_bytes) {
    superblock->saved = superblock->target->callee_saved;
    superblock->spill_bytes = spill_bytes;
    for (BlockId block = 0; block < superblock->blocks.count; block++) {
        superblock->blocks.items[block].has_frame = true;
    }
}

// Gives where they start.
static uint32_t add_bytes(Joiner *joiner, const FunctionCode *code) {
    ByteVector *bytes = &joiner->bytes;
    size_t start = align_up(bytes->count, code->alignment);
    size_t end = start + code->bytes.size;
    if (end > MIN((size_t)encoder_for(joiner->target)->call_reach, LARGEST_FUNCTION)) {
        error_raise(joiner->arena->error, ERROR_LIMIT, "a function's machine code is too large");
    }
    size_t padding = start - bytes->count;
    uint8_t *next = VECTOR_EXTEND(joiner->arena, bytes, padding + code->bytes.size);
    memset(next, stub_writer_for(joiner->target)->filler, padding);
    memcpy(next + padding, code->bytes.data, code->bytes.size);
    return (uint32_t)start;
}

static void bind_label(Joiner *joiner, uint32_t label, uint32_t start) {
    while (joiner->starts.count <= label) {
        VECTOR_PUSH(joiner->arena, &joiner->starts, 0);
    }
    joiner->starts.items[label] = start;
}

uint32_t joiner_add(Joiner *joiner, const SsaFunction *superblock, const FunctionCode *code) {
    uint32_t start = add_bytes(joiner, code);
    joiner->code.frame = code->frame;
    joiner->code.alignment = MAX(joiner->code.alignment, code->alignment);
    joiner->code.instructions_size = start + code->instructions_size;
    join_side_tables(joiner->arena, &joiner->tables, code->tables, start);
    bind_label(joiner, superblock->label, start);
    for (uint32_t index = 0; index < superblock->later_labels.count; index++) {
        bind_label(joiner, superblock->later_labels.items[index], start);
    }
    for (uint32_t index = 0; index < code->relocation_count; index++) {
        Relocation moved = {start + code->relocations[index].offset,
                            code->relocations[index].callee};
        if (moved.callee & SUPERBLOCK_LABEL) {
            VECTOR_PUSH(joiner->arena, &joiner->jumps, moved);
        } else {
            VECTOR_PUSH(joiner->arena, &joiner->calls, moved);
        }
    }
    return start;
}

FunctionCode joiner_finish(Joiner *joiner, uint32_t slot_count) {
    for (uint32_t index = 0; index < joiner->jumps.count; index++) {
        Relocation jump = joiner->jumps.items[index];
        uint32_t destination = joiner->starts.items[jump.callee & ~SUPERBLOCK_LABEL];
        encoder_for(joiner->target)
            ->link_call(joiner->bytes.items + jump.offset, (int32_t)(destination - jump.offset));
    }
    arena_release(joiner->arena, joiner->jumps.items);
    FunctionCode *code = &joiner->code;
    code->bytes = (Bytes){joiner->bytes.items, joiner->bytes.count};
    code->relocations = joiner->calls.items;
    code->relocation_count = joiner->calls.count;
    finish_side_tables(joiner->arena, &joiner->tables, slot_count, code);
    return *code;
}
