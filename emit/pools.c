// The data that follows a function's instructions: constants and jump tables.
#include "emit/state.h"

enum {
    LARGEST_CONSTANT = 2 * sizeof(MachineConstant),
    JUMP_TABLE_ENTRY_SIZE = 4,
};

CodeLabel emit_constant(Emitter *emitter, MachineConstant constant, uint32_t size) {
    EmitState *state = emitter->state;
    Bytes bytes = {(const uint8_t *)&constant, MIN(size, sizeof constant)};
    CodeLabel *label = hash_map_at(&state->constant_labels, size, bytes);
    if (*label == NOT_IN_MAP) {
        *label = assembler_new_label(&emitter->assembler);
        VECTOR_PUSH(emitter->assembler.arena, &state->constants,
                    (PooledConstant){constant, size, *label});
    }
    return *label;
}

CodeLabel emit_jump_table(Emitter *emitter, SsaList cases) {
    // The copies of a block share its table.
    BlockLayout *layout = &emitter->state->layouts[emitter->block];
    if (layout->jump_table == NO_LABEL) {
        layout->jump_table = assembler_new_label(&emitter->assembler);
        VECTOR_PUSH(emitter->assembler.arena, &emitter->state->jump_tables,
                    (JumpTable){layout->jump_table, emitter->block, cases});
    }
    return layout->jump_table;
}

// The largest go first, so that only the first needs padding.
static void write_constants(Emitter *emitter) {
    Assembler *assembler = &emitter->assembler;
    const EmitState *state = emitter->state;
    bool is_aligned = false;
    for (uint8_t size = LARGEST_CONSTANT; size >= sizeof(uint32_t); size /= 2) {
        for (uint32_t index = 0; index < state->constants.count; index++) {
            const PooledConstant *constant = &state->constants.items[index];
            if (constant->size != size) {
                continue;
            }
            uint8_t part = MIN(size, sizeof constant->value);
            if (!is_aligned) {
                assembler_align(assembler, part, part);
                is_aligned = true;
            }
            assembler_bind(assembler, constant->label);
            for (uint8_t done = 0; done < size; done += part) {
                bytes_append(assembler->arena, &assembler->buffer, &constant->value, part);
            }
        }
    }
}

static void write_jump_table(Emitter *emitter, const JumpTable *table) {
    Assembler *assembler = &emitter->assembler;
    assembler_align(assembler, JUMP_TABLE_ENTRY_SIZE, JUMP_TABLE_ENTRY_SIZE);
    assembler_bind(assembler, table->label);
    emitter->block = table->block;
    const uint32_t *cases = ssa_list(emitter->function->ssa, table->cases);
    for (uint32_t index = 0; index < table->cases.count; index++) {
        assembler_fixup(assembler, emit_successor(emitter, cases[index]), table->label, 0);
    }
}

void write_pools(Emitter *emitter) {
    write_constants(emitter);
    for (uint32_t index = 0; index < emitter->state->jump_tables.count; index++) {
        write_jump_table(emitter, &emitter->state->jump_tables.items[index]);
    }
}
