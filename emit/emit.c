// Walks an allocated function in the order of its code, and has the target's encoder write each
// move and instruction. Trap stubs follow the blocks, and constants and jump tables follow those.
#include "emit/state.h"
#include "emit/stubs.h"

enum {
    FUNCTION_ALIGNMENT = 16,
    USUAL_INSTRUCTION_SIZE = 8, // with its moves; enough that the buffer seldom has to grow
    // A hot loop starts a window of the processor's instruction fetch. Padding that is run on the
    // way into the loop must be short.
    LOOP_ALIGNMENT = 16,
    MOST_LOOP_PADDING = 15,
};

// ---- What encoders call -------------------------------------------------------------------------

CodeLabel emit_successor(Emitter *emitter, uint32_t successor) {
    const MachineFunction *function = emitter->function;
    SsaList successors = function->blocks.items[emitter->block].successors;
    return emitter->state->layouts[machine_edges(function, successors)[successor]].destination;
}

void emit_jump(Emitter *emitter, uint32_t successor) {
    CodeLabel destination = emit_successor(emitter, successor);
    if (destination != emitter->state->next_block) {
        assembler_use_label(&emitter->assembler, emitter->encoder->jump, 0, destination);
    }
}

static float successor_frequency(const Emitter *emitter, uint32_t successor) {
    const MachineFunction *function = emitter->function;
    SsaList successors = function->blocks.items[emitter->block].successors;
    return function->blocks.items[machine_edges(function, successors)[successor]].frequency;
}

void emit_branch(Emitter *emitter, const LabelUse *branch, uint32_t taken, uint32_t not_taken) {
    CodeLabel destinations[] = {emit_successor(emitter, 0), emit_successor(emitter, 1)};
    BlockId next = emitter->state->next_block;
    // The branch goes to the successor that does not come next, or else to the likelier one.
    uint32_t chosen = destinations[0] == next ||
                      (destinations[1] != next &&
                       successor_frequency(emitter, 1) > successor_frequency(emitter, 0));
    if (destinations[0] != destinations[1]) {
        assembler_use_label(&emitter->assembler, branch, chosen == 0 ? taken : not_taken,
                            destinations[chosen]);
    }
    emit_jump(emitter, 1 - chosen);
}

CodeLabel emit_trap_label(Emitter *emitter, TrapCode trap) {
    EmitState *state = emitter->state;
    uint32_t instruction = (uint32_t)(emitter->instruction - emitter->function->instructions.items);
    if (state->asked_for_trap_label && VECTOR_LAST(&state->trap_stubs).trap == trap) {
        return VECTOR_LAST(&state->trap_stubs).label;
    }
    CodeLabel label = assembler_new_label(&emitter->assembler);
    VECTOR_PUSH(emitter->assembler.arena, &state->trap_stubs,
                (TrapStub){label, NO_LABEL, instruction, trap, state->frame_state});
    state->asked_for_trap_label = true;
    return label;
}

CodeLabel emit_label_here(Emitter *emitter) {
    CodeLabel label = assembler_new_label(&emitter->assembler);
    assembler_bind(&emitter->assembler, label);
    return label;
}

void emit_resumption(Emitter *emitter, CodeLabel label) {
    VECTOR_LAST(&emitter->state->trap_stubs).resumption = label;
}

void emit_frame_state(Emitter *emitter, uint32_t depth, bool return_address_is_saved) {
    EmitState *state = emitter->state;
    if (state->frame_state.depth != depth ||
        state->frame_state.return_address_is_saved != return_address_is_saved) {
        state->frame_state = (FrameState){depth, return_address_is_saved};
        VECTOR_PUSH(emitter->assembler.arena, &state->frame_states,
                    (PendingFrameState){assembler_here(&emitter->assembler), state->frame_state});
    }
}

// ---- Instructions -------------------------------------------------------------------------------

ALWAYS_INLINE void record_site(Emitter *emitter, BufferPoint point, TrapCode trap) {
    VECTOR_PUSH(emitter->assembler.arena, &emitter->state->sites,
                (PendingSite){point, emitter->instruction->position, trap});
}

// One that has written nothing gives way to the next.
static void add_origin(Emitter *emitter, uint32_t instruction, uint32_t move) {
    EmitState *state = emitter->state;
    BufferPoint point = assembler_here(&emitter->assembler);
    state->origins.count -= state->origins.count > 0 &&
                            memcmp(&VECTOR_LAST(&state->origins).point, &point, sizeof point) == 0;
    VECTOR_PUSH(emitter->assembler.arena, &state->origins,
                (PendingOrigin){point, instruction, move});
}

ALWAYS_INLINE void record_origin(Emitter *emitter, uint32_t instruction, uint32_t move) {
    if (UNLIKELY(emitter->state->options->records_origins)) {
        add_origin(emitter, instruction, move);
    }
}

static void write_trap(Emitter *emitter, TrapCode trap) {
    record_site(emitter, assembler_here(&emitter->assembler), trap);
    if (LIKELY(!emitter->no_signals)) {
        emitter->encoder->transfer(&emitter->assembler, MACHINE_TRAP, NO_REGISTER);
        return;
    }
    if (trap == TRAP_STACK_OVERFLOW) {
        VECTOR_LAST(&emitter->state->sites).position = NO_POSITION; // a prologue has none
    }
    emitter->encoder->trap_call(&emitter->assembler, trap_may_resume(trap));
}

static bool jumps_to_superblock(const MachineInstruction *instruction) {
    return instruction->opcode == MACHINE_TAIL_CALL && (instruction->immediate & SUPERBLOCK_LABEL);
}

// The one instruction of a call or a tail call.
static void write_transfer(Emitter *emitter, const MachineInstruction *instruction) {
    Assembler *assembler = &emitter->assembler;
    Register address = NO_REGISTER;
    if (instruction->opcode == MACHINE_CALL || instruction->opcode == MACHINE_TAIL_CALL) {
        if (emitter->state->options->calls_through_slots && !jumps_to_superblock(instruction)) {
            uint32_t room = stub_writer_for(emitter->state->options->target)->slot_call_room;
            emitter->encoder->pad(VECTOR_EXTEND(assembler->arena, &assembler->buffer, room), room);
        }
        VECTOR_PUSH(
            assembler->arena, &emitter->state->relocations,
            (PendingRelocation){assembler_here(assembler), (uint32_t)instruction->immediate});
    } else {
        address = (Register)machine_operands(emitter->function, instruction)[0].location;
    }
    emitter->encoder->transfer(assembler, instruction->opcode, address);
}

static void write_call(Emitter *emitter, const MachineInstruction *instruction) {
    write_transfer(emitter, instruction);
    PendingCall call = {assembler_here(&emitter->assembler), NO_LABEL, instruction->detail};
    record_site(emitter, call.point, TRAP_NONE);
    if (instruction->flags & MACHINE_HAS_HANDLER) {
        call.handler = emit_successor(emitter, 1);
        emit_jump(emitter, 0);
    }
    if (call.handler != NO_LABEL || call.roots != NO_ROOTS) {
        VECTOR_PUSH(emitter->assembler.arena, &emitter->state->calls, call);
    }
}

static void close_frame(Emitter *emitter) {
    if (emitter->function->blocks.items[emitter->block].has_frame) {
        emitter->encoder->epilogue(emitter);
    }
}

static void write_constant(Emitter *emitter, const MachineInstruction *instruction) {
    const MachineOperand *result = machine_operands(emitter->function, instruction);
    const VregInfo *info = &emitter->function->vregs.items[result->vreg];
    emitter->encoder->move(emitter, info->type, result->location,
                           location_of(LOCATION_CONSTANT, info->constant));
}

static void write_shared_instruction(Emitter *emitter, const MachineInstruction *instruction) {
    switch (instruction->opcode) {
    case MACHINE_CONSTANT:
        write_constant(emitter, instruction);
        break;
    case MACHINE_CALL:
    case MACHINE_CALL_ADDRESS:
        write_call(emitter, instruction);
        break;
    case MACHINE_TAIL_CALL:
    case MACHINE_TAIL_CALL_ADDRESS:
        if (!jumps_to_superblock(instruction)) {
            close_frame(emitter);
        }
        write_transfer(emitter, instruction);
        break;
    case MACHINE_RETURN:
        close_frame(emitter);
        emitter->encoder->transfer(&emitter->assembler, MACHINE_RETURN, NO_REGISTER);
        break;
    case MACHINE_TRAP:
        write_trap(emitter, instruction->trap);
        break;
    default: // labels and deleted instructions have no code, and write_block writes jumps
        break;
    }
}

static void write_target_instruction(Emitter *emitter, const MachineInstruction *instruction) {
    BufferPoint start = assembler_here(&emitter->assembler);
    emitter->state->asked_for_trap_label = false;
    emitter->encoder->instruction(emitter, instruction);
    if (instruction->trap != TRAP_NONE && !emitter->state->asked_for_trap_label) {
        if (UNLIKELY(emitter->no_signals)) {
            error_raise(emitter->assembler.arena->error, ERROR_INTERNAL,
                        "an instruction may fault in code without signals");
        }
        record_site(emitter, start, instruction->trap);
    } else if (UNLIKELY(trap_may_resume(instruction->trap))) {
        emit_resumption(emitter, emit_label_here(emitter));
    }
}

// ---- Blocks -------------------------------------------------------------------------------------

// All but a MACHINE_JUMP at its end.
static void write_block_body(Emitter *emitter, BlockId id) {
    const MachineFunction *function = emitter->function;
    const MachineBlock *block = &function->blocks.items[id];
    const MachineMove *moves = function->moves.items;
    uint32_t move = emitter->state->layouts[id].first_move;
    uint32_t moves_end = emitter->state->layouts[id + 1].first_move;
    emitter->block = id;
    emitter->starts_block = true;
    for (uint32_t index = block->first; index < block->end; index++) {
        const MachineInstruction *instruction = &function->instructions.items[index];
        emitter->instruction = instruction;
        for (; move < moves_end && moves[move].instruction == index; move++) {
            record_origin(emitter, index, move);
            if (moves[move].to != moves[move].from) {
                emitter->encoder->move(emitter, moves[move].type, moves[move].to, moves[move].from);
            }
        }
        record_origin(emitter, index, NO_MOVE);
        if (instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE) {
            write_target_instruction(emitter, instruction);
        } else {
            write_shared_instruction(emitter, instruction);
        }
    }
}

static void write_block(Emitter *emitter, BlockId id) {
    EmitState *state = emitter->state;
    const MachineBlock *block = &emitter->function->blocks.items[id];
    const BlockLayout *layout = &state->layouts[id];
    if (layout->starts_hot_loop) {
        assembler_align(&emitter->assembler, LOOP_ALIGNMENT, MOST_LOOP_PADDING);
        state->alignment = MAX(state->alignment, LOOP_ALIGNMENT);
    }
    assembler_bind(&emitter->assembler, id);
    if (block->has_frame && !layout->opens_frame) {
        emit_frame_state(emitter, emitter->frame.size, true);
    } else {
        bool pushed = emitter->encoder->call_pushes_return_address;
        emit_frame_state(emitter, pushed ? FRAME_SLOT_SIZE : 0, pushed);
    }
    if (layout->opens_frame) {
        emitter->block = id;
        emitter->instruction = &emitter->function->instructions.items[block->first];
        record_origin(emitter, block->first, NO_MOVE);
        state->asked_for_trap_label = false;
        emitter->encoder->prologue(emitter);
    }
    if (layout->sets_frame_pointer) {
        emitter->encoder->set_frame_pointer(emitter);
    }
    write_block_body(emitter, id);
    if (emitter->instruction->opcode == MACHINE_JUMP) {
        BlockId destination = emit_successor(emitter, 0);
        if (state->layouts[destination].is_copied && destination != state->next_block &&
            !block->is_cold) {
            write_block_body(emitter, destination);
        } else {
            emit_jump(emitter, 0);
        }
    }
    uint8_t line = emitter->encoder->fetch_line;
    if (layout->repeats != NO_BLOCK &&
        assembler_keep_in_line(&emitter->assembler, layout->repeats, line)) {
        state->alignment = MAX(state->alignment, line);
    }
}

static void write_blocks(Emitter *emitter) {
    EmitState *state = emitter->state;
    uint32_t count = emitter->function->blocks.count;
    for (BlockId id = 0; id != NO_BLOCK; id = state->next_block) {
        BlockId next = id + 1;
        while (next < count && state->layouts[next].destination != next) {
            next++;
        }
        state->next_block = next < count ? next : NO_BLOCK;
        write_block(emitter, id);
    }
}

static void write_trap_stubs(Emitter *emitter) {
    for (uint32_t index = 0; index < emitter->state->trap_stubs.count; index++) {
        const TrapStub *stub = &emitter->state->trap_stubs.items[index];
        emitter->instruction = &emitter->function->instructions.items[stub->instruction];
        assembler_bind(&emitter->assembler, stub->label);
        emit_frame_state(emitter, stub->state.depth, stub->state.return_address_is_saved);
        record_origin(emitter, stub->instruction, TRAP_STUB);
        write_trap(emitter, stub->trap);
        if (stub->resumption != NO_LABEL) {
            assembler_use_label(&emitter->assembler, emitter->encoder->jump, 0, stub->resumption);
        }
    }
}

// ---- The result ---------------------------------------------------------------------------------

static void resolve_relocations(const Emitter *emitter, FunctionCode *code) {
    uint32_t count = emitter->state->relocations.count;
    Relocation *relocations = ARENA_ARRAY(emitter->assembler.arena, Relocation, count);
    for (uint32_t index = 0; index < count; index++) {
        const PendingRelocation *pending = &emitter->state->relocations.items[index];
        relocations[index].offset = assembler_offset(&emitter->assembler, pending->point);
        relocations[index].callee = pending->callee;
    }
    code->relocations = relocations;
    code->relocation_count = count;
}

static void resolve_origins(const Emitter *emitter, FunctionCode *code) {
    const Assembler *assembler = &emitter->assembler;
    const PendingOrigin *pending = emitter->state->origins.items;
    CodeOrigin *origins = ARENA_ARRAY(assembler->arena, CodeOrigin, emitter->state->origins.count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < emitter->state->origins.count; index++) {
        uint32_t offset = assembler_offset(assembler, pending[index].point);
        count -= count > 0 && origins[count - 1].offset == offset;
        origins[count++] = (CodeOrigin){offset, pending[index].instruction, pending[index].move};
    }
    code->origins = origins;
    code->origin_count = count - (origins[count - 1].offset == code->instructions_size);
    arena_release(assembler->arena, pending);

    uint32_t *offsets = ARENA_ONES(assembler->arena, uint32_t, emitter->function->blocks.count);
    for (BlockId block = 0; block < emitter->function->blocks.count; block++) {
        if (emitter->state->layouts[block].destination == block) {
            offsets[block] = assembler_offset(assembler, assembler->labels.items[block]);
        }
    }
    code->block_offsets = offsets;
}

FunctionCode emit_function(const MachineFunction *function, const EmitOptions *options) {
    Arena *arena = function->arena;
    EmitState state = {
        .options = options,
        .layouts = choose_block_layouts(function),
        .alignment = function->ssa->label == 0 ? FUNCTION_ALIGNMENT : 1,
        .constant_labels = hash_map_new(arena),
    };
    Emitter emitter = {
        .encoder = encoder_for(options->target),
        .function = function,
        .no_signals = options->no_signals,
        .state = &state,
    };
    emitter.frame = lay_out_frame(function, emitter.encoder);

    Assembler *assembler = &emitter.assembler;
    assembler_init(assembler, arena, (size_t)function->instructions.count * USUAL_INSTRUCTION_SIZE,
                   function->blocks.count);
    VECTOR_INIT(arena, &state.sites, function->instructions.count / 2);

    if (options->records_origins) {
        VECTOR_RESERVE(arena, &state.origins,
                       (size_t)function->instructions.count + function->moves.count);
    }
    write_blocks(&emitter);
    write_trap_stubs(&emitter);
    BufferPoint instructions_end = assembler_here(assembler);
    write_pools(&emitter);
    if (state.constants.count + state.jump_tables.count > 0) {
        state.alignment = MAX(state.alignment, FUNCTION_ALIGNMENT);
    }

    FunctionCode code = {.alignment = state.alignment, .frame = emitter.frame};
    code.bytes = assembler_finish(assembler, emitter.encoder->pad);
    code.instructions_size = assembler_offset(assembler, instructions_end);
    resolve_relocations(&emitter, &code);
    if (options->records_origins) {
        resolve_origins(&emitter, &code);
    }
    pack_side_tables(&emitter, &code);
    return code;
}
