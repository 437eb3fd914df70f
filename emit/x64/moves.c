// Writes moves between registers, slots and constants. Only a zeroing may change the flags.
#include "emit/x64/writer.h"

static MachineConstant constant_at(const Emitter *emitter, Location location) {
    return emitter->function->constants.items[location_number(location)];
}

X64RegMem x64_rm_of(Emitter *emitter, Location location, SsaType type) {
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
        x64_encode(assembler,
                   &(X64Fields){
                       .opcode = X64_VXORPS, .reg = reg, .vvvv = reg, .rm = x64_at_register(reg)});
    }
}

// Each of these rows is followed by its store.
static X64Opcode vector_load(SsaType type) {
    return type == SSA_F32 ? X64_VMOVSS : type == SSA_F64 ? X64_VMOVSD : X64_VMOVUPS;
}

static void move_vector(Assembler *assembler, X64Opcode opcode, SsaType type, Register reg,
                        X64RegMem rm) {
    x64_encode(
        assembler,
        &(X64Fields){.opcode = opcode, .reg = reg, .has_256_bits = type == SSA_V256, .rm = rm});
}

// All zeros and all ones need no memory.
static bool build_vector_constant(Assembler *assembler, SsaType type, Register to,
                                  MachineConstant constant) {
    if (constant.low == 0 && constant.high == 0) {
        x64_emit_zero(assembler, to);
        return true;
    }
    if (constant.low == UINT64_MAX && constant.high == UINT64_MAX) {
        x64_encode(assembler, &(X64Fields){.opcode = X64_VPCMPEQD,
                                           .reg = to,
                                           .vvvv = to,
                                           .has_256_bits = type == SSA_V256,
                                           .rm = x64_at_register(to)});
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
            x64_encode_move(assembler, X64_MOV, ssa_type_size(type), to,
                            x64_rm_of(emitter, from, type));
        }
    } else if (kind != LOCATION_CONSTANT ||
               !build_vector_constant(assembler, type, to, constant_at(emitter, from))) {
        X64Opcode opcode = kind == LOCATION_REGISTER ? X64_VMOVAPS : vector_load(type);
        move_vector(assembler, opcode, type, to, x64_rm_of(emitter, from, type));
    }
}

void x64_emit_move(Emitter *emitter, SsaType type, Location to, Location from) {
    Assembler *assembler = &emitter->assembler;
    uint32_t start = assembler->buffer.count;
    bool is_integer = ssa_type_is_integer(type);
    if (location_kind(to) == LOCATION_SLOT && is_integer) {
        x64_encode_move(assembler, X64_MOV_STORE, 8, from, x64_rm_of(emitter, to, type));
    } else if (location_kind(to) == LOCATION_SLOT) {
        move_vector(assembler, X64_STORE_OF(vector_load(type)), type, from,
                    x64_rm_of(emitter, to, type));
    } else if (is_integer && location_kind(from) == LOCATION_CONSTANT &&
               constant_at(emitter, from).low == 0) {
        x64_emit_zero(assembler, to);
        return;
    } else {
        x64_emit_copy(emitter, type, to, from);
    }
    x64_flags_kept(emitter, start, to);
}
