// x86-64 tiles for loads, stores and atomics.
//
// x86-64 orders loads and stores strongly enough that only an atomic store needs more than a mov.
#include "munch/x64/tiles.h"

static X64Opcode integer_load(unsigned size, bool is_signed) {
    switch (size) {
    case 1:
        return is_signed ? X64_MOVSX_BYTE : X64_MOVZX_BYTE;
    case 2:
        return is_signed ? X64_MOVSX_WORD : X64_MOVZX_WORD;
    default:
        return is_signed ? X64_MOVSXD : X64_MOV;
    }
}

// Reads `size` bytes into the root's value.
static void write_integer_load(Match *match, X64Source source, unsigned size, bool is_signed) {
    unsigned result_size = ssa_type_size(match->root->type);
    is_signed = is_signed && size < result_size;
    x64_write(match, &(X64Operation){.opcode = integer_load(size, is_signed),
                                     .size = is_signed ? result_size : MAX(size, 4),
                                     .result = match->value,
                                     .source = source});
}

static bool match_load(Match *match) {
    SsaAccess access = match->root->access;
    X64Source address = x64_address(match, match->root);
    if (ssa_type_is_integer(match->root->type)) {
        write_integer_load(match, address, access.size, (access.flags & ACCESS_SIGNED) != 0);
        return true;
    }
    X64Opcode opcode = access.size == 4 ? X64_VMOVSS : access.size == 8 ? X64_VMOVSD : X64_VMOVUPS;
    x64_write(match, &(X64Operation){.opcode = opcode, .result = match->value, .source = address});
    return true;
}

// An i32 that was itself sign-extended from a narrow load.
static bool match_extend_narrow_load(Match *match) {
    const SsaInstruction *load = tile_at(match, match->left);
    X64Source source;
    if (load->op != SSA_LOAD || (load->access.flags & ACCESS_SIGNED) == 0 ||
        load->access.size > 2 || !x64_absorb_load(match, match->left, load->access.size, &source)) {
        return false;
    }
    X64Opcode opcode = load->access.size == 1 ? X64_MOVSX_BYTE : X64_MOVSX_WORD;
    return x64_finish_binary(match, opcode, NO_VREG, source);
}

static bool match_frame_address(Match *match) {
    X64Source address = {.space = X64_FRAME,
                         .base = NO_VREG,
                         .index = NO_VREG,
                         .displacement = (int32_t)match->root->index};
    x64_write(match, &(X64Operation){
                         .opcode = X64_LEA, .size = 8, .result = match->value, .source = address});
    return true;
}

// The root's access as an integer instruction, without its other operands.
static X64Operation access_operation(Match *match, X64Opcode opcode) {
    return (X64Operation){.opcode = opcode,
                          .size = match->root->access.size,
                          .source = x64_address(match, match->root)};
}

// Whether the value's low `size` bytes are a constant that an immediate can hold.
static bool is_stored_immediate(const Match *match, SsaValue value, unsigned size,
                                int32_t *immediate) {
    int64_t constant = 0;
    if (!tile_is_constant(match, value, &constant) || (size == 8 && !fits_signed(constant, 32))) {
        return false;
    }
    *immediate = (int32_t)constant;
    return true;
}

static bool match_store(Match *match) {
    X64Operation store = access_operation(match, X64_MOV_STORE);
    store.first = x64_low_part(match, tile_stored_value(match), store.size);
    if (is_stored_immediate(match, store.first, store.size, &store.immediate)) {
        store.opcode = X64_MOV_IMMEDIATE;
    } else if (!ssa_type_is_integer(tile_at(match, store.first)->type)) {
        unsigned size = store.size;
        store.opcode = size == 4   ? X64_VMOVSS_STORE
                       : size == 8 ? X64_VMOVSD_STORE
                                   : X64_VMOVUPS_STORE;
        store.size = 0;
    }
    x64_write(match, &store);
    return true;
}

// A store of a byte swap: movbe.
static bool match_store_swapped(Match *match) {
    const SsaInstruction *swap = tile_absorb(match, match->right, SSA_BYTE_SWAP);
    if (swap == NULL || match->root->access.size != ssa_type_size(swap->type)) {
        return false;
    }
    X64Operation store = access_operation(match, X64_MOVBE_STORE);
    store.first = x64_low_part(match, swap->operands[0], store.size);
    x64_write(match, &store);
    return true;
}

static bool match_store_lane(Match *match) {
    const SsaInstruction *extraction = tile_at(match, match->right);
    unsigned size = match->root->access.size;
    if (extracted_size(extraction->op) != size ||
        !tile_absorb(match, match->right, extraction->op)) {
        return false;
    }
    X64Opcode opcode = X64_FOR_LANE(X64_VPEXTRB, __builtin_ctz(size));
    if (extraction->index == 0 && size >= 4) {
        opcode = size == 8 ? X64_VMOVSD_STORE : X64_VMOVSS_STORE;
    }
    x64_write(match, &(X64Operation){.opcode = opcode,
                                     .first = extraction->operands[0],
                                     .source = x64_address(match, match->root),
                                     .immediate = (int)extraction->index});
    return true;
}

static bool absorb_load_of_same_place(Match *match, SsaValue value) {
    const SsaInstruction *load = tile_at(match, value);
    SsaAccess stored = match->root->access;
    return load->op == SSA_LOAD && load->operands[0] == match->left &&
           load->access.offset == stored.offset && load->access.size == stored.size &&
           ((load->access.flags ^ stored.flags) & ACCESS_PINNED) == 0 &&
           tile_absorb(match, value, SSA_LOAD);
}

// The first of three rows: for two values, for an immediate, and into memory.
static X64Opcode arithmetic_family(SsaOp op) {
    switch (op) {
    case SSA_ADD:
    case SSA_ATOMIC_ADD:
        return X64_ADD;
    case SSA_SUB:
    case SSA_ATOMIC_SUB:
        return X64_SUB;
    case SSA_AND:
    case SSA_ATOMIC_AND:
        return X64_AND;
    case SSA_OR:
    case SSA_ATOMIC_OR:
        return X64_OR;
    case SSA_XOR:
    case SSA_ATOMIC_XOR:
        return X64_XOR;
    default:
        return X64_OPCODE_END;
    }
}

static void write_update(Match *match, X64Opcode family, SsaValue operand, bool locks) {
    X64Operation update = access_operation(match, X64_INTO_MEMORY(family));
    update.locks = locks;
    if (is_stored_immediate(match, operand, update.size, &update.immediate)) {
        update.opcode = X64_WITH_IMMEDIATE(family);
    } else {
        update.first = x64_low_part(match, operand, update.size);
    }
    x64_write(match, &update);
}

// *p = *p op a. The low bytes of these operations depend only on the low bytes of their operands.
static bool match_read_modify_write(Match *match) {
    const SsaInstruction *update = tile_at(match, match->right);
    X64Opcode family = arithmetic_family(update->op);
    if (family == X64_OPCODE_END || ssa_op_has(update->op, SSA_ACCESSES) ||
        update->operands[0] == update->operands[1] || tile_use_count(match, match->right) != 1 ||
        !tile_absorb(match, match->right, update->op)) {
        return false;
    }
    unsigned orders = ssa_op_has(update->op, SSA_COMMUTES) ? 2 : 1;
    for (unsigned loaded = 0; loaded < orders; loaded++) {
        if (absorb_load_of_same_place(match, update->operands[loaded])) {
            write_update(match, family, update->operands[1 - loaded], false);
            return true;
        }
    }
    return false;
}

// A narrow exchange leaves the upper bytes of its register as they were.
static void extend_old_value(Match *match, Vreg old) {
    if (match->root->op != SSA_ATOMIC_STORE) {
        write_integer_load(match, x64_value(old), match->root->access.size, false);
    }
}

// xchg, which locks by itself, or lock xadd.
static bool match_atomic_exchange(Match *match) {
    Vreg operand = match->right;
    if (match->root->op == SSA_ATOMIC_SUB) {
        operand = x64_integer(match, (X64Operation){.opcode = X64_NEG,
                                                    .size = x64_size_of(match, operand),
                                                    .result = X64_TEMPORARY,
                                                    .source = x64_value(operand)});
    }
    X64Operation exchange = access_operation(match, match->argument);
    exchange.locks = exchange.opcode == X64_XADD;
    exchange.result = tile_new_vreg(match, SSA_I64);
    exchange.first = operand;
    x64_write(match, &exchange);
    extend_old_value(match, exchange.result);
    return true;
}

// An atomic operation whose old value is not wanted.
static bool match_atomic_update(Match *match) {
    if (tile_use_count(match, match->value) != 0) {
        return false;
    }
    write_update(match, arithmetic_family(match->root->op), match->right, true);
    return true;
}

static bool match_atomic_loop(Match *match) {
    X64Operation loop = access_operation(match, X64_ATOMIC_LOOP);
    loop.immediate = arithmetic_family(match->root->op);
    Vreg old = tile_new_vreg(match, SSA_I64);
    x64_begin(match, &loop);
    tile_fixed(match, OPERAND_DEFINE_FIXED, old, X64_RAX);
    tile_operand(match, OPERAND_DEFINE_EARLY, tile_new_vreg(match, SSA_I64));
    tile_use(match, match->right);
    tile_fixed(match, OPERAND_CLOBBER, NO_VREG, X64_RAX);
    x64_add_source(match, loop.source);
    extend_old_value(match, old);
    return true;
}

static bool match_compare_exchange(Match *match) {
    X64Operation exchange = access_operation(match, X64_CMPXCHG);
    exchange.locks = true;
    Vreg old = tile_new_vreg(match, SSA_I64);
    x64_begin(match, &exchange);
    tile_use(match, match->root->operands[2]);
    tile_fixed(match, OPERAND_DEFINE_FIXED, old, X64_RAX);
    tile_fixed(match, OPERAND_USE_FIXED, match->right, X64_RAX);
    x64_add_source(match, exchange.source);
    extend_old_value(match, old);
    return true;
}

static bool match_fence(Match *match) {
    x64_begin(match, &(X64Operation){.opcode = X64_FENCE});
    return true;
}

const Tile x64_memory_tiles[] = {
    TILE(FRAME, frame_address, 0),
    TILE(LOAD, load, 0),
    TILE(EXTEND_S, extend_narrow_load, 0),
    TILE(STORE, store, 0),
    TILE(STORE, read_modify_write, 0, OVER(ADD) | OVER(SUB) | OVER(AND) | OVER(OR) | OVER(XOR)),
    TILE(STORE, store_swapped, 0, OVER(BYTE_SWAP)),
    TILE(STORE, store_lane, 0, OVER_EXTRACTIONS),
    TILE(ATOMIC_LOAD, load, 0),
    TILE(ATOMIC_STORE, atomic_exchange, X64_XCHG),
    TILE(ATOMIC_EXCHANGE, atomic_exchange, X64_XCHG),
    TILE(ATOMIC_ADD, atomic_update, 0),
    TILE(ATOMIC_ADD, atomic_exchange, X64_XADD),
    TILE(ATOMIC_SUB, atomic_update, 0),
    TILE(ATOMIC_SUB, atomic_exchange, X64_XADD),
    TILE(ATOMIC_AND, atomic_update, 0),
    TILE(ATOMIC_AND, atomic_loop, 0),
    TILE(ATOMIC_OR, atomic_update, 0),
    TILE(ATOMIC_OR, atomic_loop, 0),
    TILE(ATOMIC_XOR, atomic_update, 0),
    TILE(ATOMIC_XOR, atomic_loop, 0),
    TILE(ATOMIC_COMPARE_EXCHANGE, compare_exchange, 0),
    TILE(FENCE, fence, 0),
    {0},
};
