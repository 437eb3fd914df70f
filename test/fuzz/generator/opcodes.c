// Generates the instructions that have a fixed signature, straight from the opcode table, so that
// none can be forgotten.
#include "wasm/opcodes.h"

#include "test/fuzz/generator/grammar.h"

enum {
    FIRST_RELAXED_CODE = 0x100
};

static Kind kind_of(uint8_t type) {
    return type == OPCODE_TYPE_NONE ? KIND_VOID : KIND_I32 + (OPCODE_TYPE_I32 - type);
}

static bool is_named(const OpcodeInfo *info, const char *part) {
    return strstr(info->mnemonic, part) != NULL;
}

static bool is_usable(const Generator *generator, const OpcodeInfo *info, Kind kind,
                      bool accesses) {
    bool computes =
        info->opcode_class == OPCODE_CLASS_SCALAR || info->opcode_class == OPCODE_CLASS_VECTOR;
    if (kind_of(info->result) != kind ||
        !(accesses ? info->opcode_class == OPCODE_CLASS_MEMORY : computes)) {
        return false;
    }
    if (info->prefix == OPCODE_PREFIX_VECTOR) {
        // The grammar has rules for the relaxed ones, with operands on which engines agree.
        return (generator->features & FEATURE_SIMD) && info->code < FIRST_RELAXED_CODE;
    }
    return info->prefix != OPCODE_PREFIX_ATOMIC ||
           ((generator->features & FEATURE_ATOMICS) && info->access < OPCODE_ACCESS_ATOMIC_WAIT);
}

static const OpcodeInfo *choose_opcode(Generator *generator, Kind kind, bool accesses) {
    const OpcodeInfo *usable[OPCODE_COUNT] = {0};
    unsigned count = 0;
    for (Opcode opcode = OPCODE_INVALID + 1; opcode < OPCODE_COUNT; opcode++) {
        if (is_usable(generator, opcode_info(opcode), kind, accesses)) {
            usable[count++] = opcode_info(opcode);
        }
    }
    // Atomics outnumber the plain accesses, so they get a second draw.
    const OpcodeInfo *info = usable[roll(generator, count)];
    return opcode_is_atomic_access(info) ? usable[roll(generator, count)] : info;
}

static const char *operand_template(const OpcodeInfo *info, unsigned index) {
    if (info->opcode_class != OPCODE_CLASS_SCALAR || is_named(info, "reinterpret") ||
        is_named(info, "copysign")) {
        return " {exact}";
    }
    if (index == 1 && (is_named(info, "div_") || is_named(info, "rem_"))) {
        return " {divisor}";
    }
    return is_named(info, "trunc_f") ? " {tame}" : " {T}";
}

static void write_operands(Generator *generator, Context context, const OpcodeInfo *info,
                           unsigned first) {
    for (unsigned index = first; index < info->operand_count; index++) {
        context.kind = kind_of(info->operands[index]);
        expand(generator, context, operand_template(info, index));
    }
    WRITE(generator, ")");
}

void write_opcode(Generator *generator, Context *context) {
    const OpcodeInfo *info = choose_opcode(generator, context->kind, false);
    bool may_make_nans = context->kind == KIND_V128 && info->mnemonic[0] == 'f';
    WRITE(generator, "%s(%s", may_make_nans ? "(v128.and (local.tee $v128 " : "", info->mnemonic);
    if (info->immediate == IMMEDIATE_LANE) {
        WRITE(generator, " %u", roll(generator, info->lane_count));
    } else if (info->immediate == IMMEDIATE_SHUFFLE) {
        expand(generator, *context, " {shuffle}");
    }
    write_operands(generator, *context, info, 0);
    if (may_make_nans) {
        WRITE(generator, ") (%.5s.eq (local.get $v128) (local.get $v128)))", info->mnemonic);
    }
}

void write_access(Generator *generator, Context *context) {
    const OpcodeInfo *info = choose_opcode(generator, context->kind, true);
    WRITE(generator, "(%s ", info->mnemonic);
    if (info->immediate == IMMEDIATE_MEMARG_LANE) {
        expand(generator, *context, "{memory} offset={0..9}");
        WRITE(generator, " %u ", roll(generator, info->lane_count));
        expand(generator, *context, "{to_address}{address}");
    } else if (info->access == OPCODE_ACCESS_STORE && info->access_size > sizeof(uint64_t)) {
        // Across the end of memory, qemu would write one half of it, as AArch64 may.
        expand(generator, *context, "{inner_place}");
    } else {
        expand(generator, *context, opcode_is_atomic_access(info) ? "{atomic_place}" : "{place}");
    }
    write_operands(generator, *context, info, 1);
}
