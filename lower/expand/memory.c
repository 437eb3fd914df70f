// Expands the instructions on memories, in each of the styles of wasm/abi/instance_layout.h.
#include "lower/expand/expansions.h"

static Place memory_member(Lowering *lowering, uint32_t memory, size_t member) {
    return instance_place(lowering, lowering->facts->layout->memories[memory], member,
                          ALIAS_CONTEXT);
}

bool lacks_pinned_base(const Lowering *lowering) {
    const ModuleFacts *facts = lowering->facts;
    return UNLIKELY(facts->module->functions[input_of(lowering)->index].is_unpinned) &&
           facts->options.target == TARGET_X86_64;
}

SsaValue load_memory_size(Lowering *lowering, uint32_t memory) {
    return load_word(lowering, memory_member(lowering, memory, offsetof(MemoryContext, size)));
}

SsaValue load_memory_base(Lowering *lowering, uint32_t memory) {
    Place base = memory_member(lowering, memory, offsetof(MemoryContext, base));
    bool may_move = lowering->facts->layout->memory_styles[memory] == MEMORY_EXPLICIT;
    return load_word(lowering, may_move ? base : as_immutable(base));
}

// Gives the checked address as an i64. It moves the offset into that if the offset alone could
// leave the memory.
static SsaValue check_bounds(Lowering *lowering, uint32_t memory, SsaValue address,
                             uint64_t *offset, uint32_t size) {
    uint64_t least = least_memory_size(&lowering->facts->module->memories[memory]);
    uint64_t reach = *offset > INT64_MAX ? INT64_MAX : *offset + size;
    SsaValue wide = make_wide(lowering, address);
    bool offset_fits = reach <= MIN(least, INT32_MAX);
    SsaValue checked =
        offset_fits ? find_checked_address(lowering, memory, address, (uint32_t)reach) : NO_VALUE;
    if (checked != NO_VALUE) {
        return checked;
    }
    SsaValue length = load_memory_size(lowering, memory);
    SsaValue is_outside = NO_VALUE;
    if (type_of(lowering, address) == SSA_I32 && reach > least) {
        is_outside =
            make_binary(lowering, SSA_GT_U, make_immediate(lowering, SSA_ADD, wide, reach), length);
    } else {
        is_outside =
            make_binary(lowering, SSA_GT_U, wide, make_immediate(lowering, SSA_SUB, length, reach));
        if (reach > least) {
            is_outside = make_binary(lowering, SSA_OR, is_outside,
                                     make_immediate(lowering, SSA_LT_U, length, reach));
        }
    }
    if (!offset_fits) {
        wide = make_immediate(lowering, SSA_ADD, wide, *offset);
        *offset = 0;
    }
    checked = make_checked_index(lowering, wide, is_outside, TRAP_MEMORY_OUT_OF_BOUNDS);
    if (offset_fits) {
        remember_checked_address(lowering, memory, address, (uint32_t)reach, checked);
    }
    return checked;
}

// An AArch64 store that straddles the end of a memory may write the bytes inside before it faults.
static bool writes_before_fault(const Lowering *lowering) {
    return lowering->facts->options.target == TARGET_AARCH64;
}

// A load of the same bytes shares the store's address, and nothing waits for its result.
void probe_store(Lowering *lowering, Place place, unsigned size) {
    if (writes_before_fault(lowering)) {
        make_access(lowering, SSA_LOAD, type_for_size(size), place, size, 0, 0);
    }
}

// `stored` is the size of a store that ends where the access does, or 0. Inline for plain loads and
// stores: returning a Place stalls the processor.
ALWAYS_INLINE Place find_guest_place(Lowering *lowering, uint32_t memory, SsaValue address,
                                     uint64_t offset, uint32_t size, uint32_t stored) {
    MemoryStyle style = lowering->facts->layout->memory_styles[memory];
    bool is_shared = lowering->facts->module->memories[memory].is_shared;
    Place place = {address, {.alias_class = is_shared ? ALIAS_SHARED_MEMORY : ALIAS_MEMORY}};
    bool is_guarded = style != MEMORY_EXPLICIT && offset <= MEMORY_GUARD_SIZE - size;
    if (is_guarded) {
        place.access.trap = TRAP_MEMORY_OUT_OF_BOUNDS;
    }
    if (is_guarded && style == MEMORY_PINNED && !lacks_pinned_base(lowering)) {
        place.access.flags = ACCESS_PINNED;
    } else {
        SsaValue index = is_guarded ? make_wide(lowering, address)
                                    : check_bounds(lowering, memory, address, &offset, size);
        place.address = make_binary(lowering, SSA_ADD, load_memory_base(lowering, memory), index);
    }
    place.access.offset = (int32_t)offset;
    if (is_guarded && writes_before_fault(lowering)) {
        uint32_t reach = (uint32_t)offset + size;
        if (stored != 0 && may_straddle_end(lowering, memory, address, reach - stored, stored)) {
            probe_store(lowering, place_after(place, size - stored), stored);
        }
        learn_reach(lowering, memory, address, reach);
    }
    return place;
}

Place guest_place(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t offset,
                  uint32_t size) {
    return find_guest_place(lowering, memory, address, offset, size, 0);
}

Place guest_store_place(Lowering *lowering, uint32_t memory, SsaValue address, uint64_t offset,
                        uint32_t size, uint32_t first_size) {
    return find_guest_place(lowering, memory, address, offset, size, first_size);
}

// Vectors

// The operations on lanes of one size.
typedef struct LaneOps {
    uint16_t splat;
    uint16_t extract;
    uint16_t replace;
    uint16_t extend_s;
    uint16_t extend_u;
} LaneOps;

static const LaneOps lane_ops[] = {
    [1] = {SSA_I8X16_SPLAT, SSA_I8X16_EXTRACT_LANE_U, SSA_I8X16_REPLACE_LANE,
           SSA_I16X8_EXTEND_LOW_I8X16_S, SSA_I16X8_EXTEND_LOW_I8X16_U},
    [2] = {SSA_I16X8_SPLAT, SSA_I16X8_EXTRACT_LANE_U, SSA_I16X8_REPLACE_LANE,
           SSA_I32X4_EXTEND_LOW_I16X8_S, SSA_I32X4_EXTEND_LOW_I16X8_U},
    [4] = {SSA_I32X4_SPLAT, SSA_I32X4_EXTRACT_LANE, SSA_I32X4_REPLACE_LANE,
           SSA_I64X2_EXTEND_LOW_I32X4_S, SSA_I64X2_EXTEND_LOW_I32X4_U},
    [8] = {SSA_I64X2_SPLAT, SSA_I64X2_EXTRACT_LANE, SSA_I64X2_REPLACE_LANE, SSA_NOTHING,
           SSA_NOTHING},
};

static SsaValue make_lane_operation(Lowering *lowering, SsaOp op, SsaType type, SsaValue first,
                                    SsaValue second, uint32_t lane) {
    return ssa_vector_operation(builder_of(lowering), op, type, (const SsaValue[]){first, second},
                                lane);
}

static SsaValue expand_vector_access(Lowering *lowering, const SsaWasmOperation *operation,
                                     Place place) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    unsigned size = info->access_size;
    SsaType lane_type = type_for_size(size);
    switch (info->access) {
    case OPCODE_ACCESS_LOAD_ZERO:
        return make_load(lowering, SSA_V128, place, size);
    case OPCODE_ACCESS_LOAD_SPLAT:
        return make_lane_operation(lowering, lane_ops[size].splat, SSA_V128,
                                   make_load(lowering, lane_type, place, size), 0, 0);
    case OPCODE_ACCESS_LOAD_LANE: {
        SsaValue vector = operand(lowering, 1);
        return make_lane_operation(lowering, lane_ops[size].replace, SSA_V128, vector,
                                   make_load(lowering, lane_type, place, size), operation->lane);
    }
    case OPCODE_ACCESS_STORE_LANE:
        make_store(lowering, place, size,
                   make_lane_operation(lowering, lane_ops[size].extract, lane_type,
                                       operand(lowering, 1), 0, operation->lane));
        return NO_VALUE;
    default: {
        const LaneOps *ops = &lane_ops[1 << (info->access - OPCODE_ACCESS_LOAD_8X8)];
        return make_lane_operation(lowering, info->is_signed ? ops->extend_s : ops->extend_u,
                                   SSA_V128, make_load(lowering, SSA_V128, place, size), 0, 0);
    }
    }
}

// Atomics

static void check_alignment(Lowering *lowering, SsaValue address, uint64_t offset, unsigned size) {
    SsaValue low = make_immediate(lowering, SSA_ADD, make_resized(lowering, SSA_I32, address),
                                  offset & (size - 1));
    make_trap_if(lowering, make_immediate(lowering, SSA_AND, low, size - 1), TRAP_UNALIGNED_ATOMIC);
}

static SsaValue expand_wait_or_notify(Lowering *lowering, const SsaWasmOperation *operation,
                                      SsaValue address) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    uint64_t offset = operation->offset;
    SsaValue checked =
        check_bounds(lowering, operation->index, address, &offset, info->access_size);
    SsaValue effective = make_immediate(lowering, SSA_ADD, checked, offset);
    SsaValue memory = make_word(lowering, operation->index);
    SsaValue second = operand(lowering, 1);
    if (info->access == OPCODE_ACCESS_ATOMIC_NOTIFY) {
        return CALL_HELPER(lowering, HELPER_MEMORY_NOTIFY, SSA_I32, memory, effective, second);
    }
    Helper helper =
        info->access_size == sizeof(uint32_t) ? HELPER_MEMORY_WAIT32 : HELPER_MEMORY_WAIT64;
    return CALL_HELPER(lowering, helper, SSA_I32, memory, effective, second, operand(lowering, 2));
}

static SsaValue expand_atomic(Lowering *lowering, const SsaWasmOperation *operation, SsaType type) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    unsigned size = info->access_size;
    SsaValue address = operand(lowering, 0);
    check_alignment(lowering, address, operation->offset, size);
    if (info->access >= OPCODE_ACCESS_ATOMIC_WAIT) {
        return expand_wait_or_notify(lowering, operation, address);
    }
    // Both lists have the atomic accesses in the same order.
    SsaOp op = SSA_ATOMIC_LOAD + (info->access - OPCODE_ACCESS_ATOMIC_LOAD);
    Place place = guest_place(lowering, operation->index, address, operation->offset, size);
    SsaValue first = op != SSA_ATOMIC_LOAD ? operand(lowering, 1) : 0;
    SsaValue second = 0;
    if (op == SSA_ATOMIC_COMPARE_EXCHANGE) {
        first = make_immediate(lowering, SSA_AND, first, UINT64_MAX >> (64 - size * CHAR_BIT));
        second = operand(lowering, 2);
    }
    SsaValue value = make_access(lowering, op, type, place, size, first, second);
    forget_contents(lowering);
    return type == SSA_VOID ? NO_VALUE : value;
}

SsaValue expand_memory_access(Lowering *lowering, const SsaWasmOperation *operation) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    SsaType type = current_source(lowering)->type;
    if (opcode_is_atomic_access(info)) {
        return expand_atomic(lowering, operation, type);
    }
    bool stores = info->access == OPCODE_ACCESS_STORE || info->access == OPCODE_ACCESS_STORE_LANE;
    Place place =
        find_guest_place(lowering, operation->index, operand(lowering, 0), operation->offset,
                         info->access_size, stores ? info->access_size : 0);
    if (info->access == OPCODE_ACCESS_LOAD) {
        place.access.flags |= info->is_signed ? ACCESS_SIGNED : 0;
        return make_load(lowering, type, place, info->access_size);
    }
    if (info->access == OPCODE_ACCESS_STORE) {
        make_store(lowering, place, info->access_size, operand(lowering, 1));
        return NO_VALUE;
    }
    return expand_vector_access(lowering, operation, place);
}

// Whole memories

static SsaValue expand_size(Lowering *lowering, uint32_t index, SsaType type) {
    const Memory *memory = &lowering->facts->module->memories[index];
    SsaValue bytes = NO_VALUE;
    if (memory->is_shared) {
        Place size = memory_member(lowering, index, offsetof(MemoryContext, size));
        bytes = make_access(lowering, SSA_ATOMIC_LOAD, SSA_I64, size, sizeof(uint64_t), 0, 0);
        forget_contents(lowering);
    } else {
        bytes = load_memory_size(lowering, index);
    }
    return make_resized(lowering, type,
                        make_immediate(lowering, SSA_SHR_U, bytes, memory->page_size_log2));
}

static SsaValue expand_bulk(Lowering *lowering, Helper helper, uint32_t to_memory,
                            uint32_t from_memory) {
    if (!inline_bulk(lowering, to_memory, from_memory)) {
        forward_to_helper(lowering, helper, to_memory, from_memory);
    }
    return NO_VALUE;
}

SsaValue expand_whole_memory(Lowering *lowering, const SsaWasmOperation *operation) {
    SsaType type = current_source(lowering)->type;
    switch (operation->opcode) {
    case OPCODE_MEMORY_SIZE:
        return expand_size(lowering, operation->index, type);
    case OPCODE_MEMORY_GROW:
        return forward_to_helper(lowering, HELPER_MEMORY_GROW, operation->index, NO_INDEX);
    case OPCODE_MEMORY_INIT:
        return forward_to_helper(lowering, HELPER_MEMORY_INIT, operation->second_index,
                                 operation->index);
    case OPCODE_DATA_DROP:
        return forward_to_helper(lowering, HELPER_DATA_DROP, operation->index, NO_INDEX);
    case OPCODE_MEMORY_COPY:
        return expand_bulk(lowering, HELPER_MEMORY_COPY, operation->index, operation->second_index);
    case OPCODE_MEMORY_FILL:
        return expand_bulk(lowering, HELPER_MEMORY_FILL, operation->index, NO_INDEX);
    default:
        ssa_append(builder_of(lowering), (SsaInstruction){.op = SSA_FENCE});
        forget_contents(lowering);
        return NO_VALUE;
    }
}
