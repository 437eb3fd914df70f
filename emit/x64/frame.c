// Frames, and moves between registers, slots and constants.
//
// There is no frame pointer and no scratch register: a prologue changes only rsp and the flags.
#include "emit/x64/emitter.h"
#include "munch/x64/families.h"

enum {
    // A load waits for a recent store whose address ends in the same 12 bits, such as the push of
    // the return address. So probes are this far off a multiple of the page size.
    PROBE_SKEW = 2048
};

static MachineConstant constant_at(const Emitter *emitter, Location location) {
    return emitter->function->constants.items[location_number(location)];
}

X64Place x64_place_of(Emitter *emitter, Location location, SsaType type) {
    switch (location_kind(location)) {
    case LOCATION_REGISTER:
        return x64_at_register(location);
    case LOCATION_SLOT:
        return x64_at_address(X64_RSP, (int32_t)location_number(location));
    default:
        return x64_at_label(
            emit_constant(emitter, constant_at(emitter, location), ssa_type_size(type)));
    }
}

void x64_emit_zero(Assembler *assembler, Register reg) {
    if (register_class(reg) == CLASS_INTEGER) {
        x64_encode_with_register(assembler, X64_XOR, 4, reg, x64_at_register(reg));
    } else {
        x64_encode(assembler, &(X64Fields){.opcode = X64_VXORPS,
                                           .reg = reg,
                                           .vvvv = reg,
                                           .place = x64_at_register(reg)});
    }
}

// Each of these rows is followed by its store.
static X64Opcode vector_load(SsaType type) {
    return type == SSA_F32 ? X64_VMOVSS : type == SSA_F64 ? X64_VMOVSD : X64_VMOVUPS;
}

// All zeros and all ones need no memory.
static bool build_vector_constant(Assembler *assembler, Register to, MachineConstant constant) {
    if (constant.low == 0 && constant.high == 0) {
        x64_emit_zero(assembler, to);
        return true;
    }
    if (constant.low == UINT64_MAX && constant.high == UINT64_MAX) {
        x64_encode(assembler, &(X64Fields){.opcode = X64_VPCMPEQD,
                                           .reg = to,
                                           .vvvv = to,
                                           .place = x64_at_register(to)});
        return true;
    }
    return false;
}

void x64_emit_copy(Emitter *emitter, SsaType type, Register to, Location from) {
    Assembler *assembler = &emitter->assembler;
    LocationKind kind = location_kind(from);
    if (to == from) {
        return;
    }
    if (ssa_type_is_integer(type)) {
        if (kind == LOCATION_CONSTANT) {
            x64_encode_integer(assembler, to, constant_at(emitter, from).low);
        } else {
            x64_encode_with_register(assembler, X64_MOV, ssa_type_size(type), to,
                                     x64_place_of(emitter, from, type));
        }
    } else if (kind != LOCATION_CONSTANT ||
               !build_vector_constant(assembler, to, constant_at(emitter, from))) {
        X64Opcode opcode = kind == LOCATION_REGISTER ? X64_VMOVAPS : vector_load(type);
        x64_encode_with_register(assembler, opcode, 0, to, x64_place_of(emitter, from, type));
    }
}

void x64_emit_move(Emitter *emitter, SsaType type, Location to, Location from) {
    Assembler *assembler = &emitter->assembler;
    uint32_t start = assembler->draft.count;
    bool is_integer = ssa_type_is_integer(type);
    if (location_kind(to) == LOCATION_SLOT) {
        X64Opcode store = is_integer ? X64_MOV_STORE : X64_STORE_OF(vector_load(type));
        x64_encode_with_register(assembler, store, is_integer ? 8 : 0, from,
                                 x64_place_of(emitter, to, type));
    } else if (is_integer && location_kind(from) == LOCATION_CONSTANT &&
               constant_at(emitter, from).low == 0) {
        x64_emit_zero(assembler, to);
        return;
    } else {
        x64_emit_copy(emitter, type, to, from);
    }
    x64_flags_kept(emitter, start, to);
}

static void move_stack_pointer(Emitter *emitter, X64Opcode opcode, uint32_t bytes,
                               uint32_t new_depth) {
    if (bytes != 0) {
        x64_encode_with_immediate(&emitter->assembler, opcode, 8, x64_at_register(X64_RSP),
                                  (int32_t)bytes);
        emit_frame_state(emitter, new_depth, true);
    }
}

void x64_emit_prologue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    for (uint32_t probe = 0; probe < frame->probe_count; probe++) {
        uint32_t distance = STACK_PROBE_DISTANCE - PROBE_SKEW + probe * STACK_PROBE_STEP;
        x64_encode_with_register(&emitter->assembler, X64_TEST, 4, X64_RAX,
                                 x64_at_address(X64_RSP, -(int32_t)distance));
    }
    uint32_t depth = FRAME_SLOT_SIZE;
    FOR_EACH_BIT (reg, frame->saved) {
        x64_encode_push(&emitter->assembler, reg);
        depth += FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
    move_stack_pointer(emitter, X64_SUB_IMMEDIATE, frame->size - depth, frame->size);
}

void x64_emit_epilogue(Emitter *emitter) {
    const Frame *frame = &emitter->frame;
    uint32_t depth = frame->saved_size;
    move_stack_pointer(emitter, X64_ADD_IMMEDIATE, frame->size - depth, depth);
    for (RegisterMask rest = frame->saved; rest != 0;) {
        Register highest = 63 - __builtin_clzll(rest);
        rest &= ~register_bit(highest);
        x64_encode_pop(&emitter->assembler, highest);
        depth -= FRAME_SLOT_SIZE;
        emit_frame_state(emitter, depth, true);
    }
}
