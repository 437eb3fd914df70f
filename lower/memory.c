// Expands the instructions on linear memories, in each of the styles of instance_layout.h.
#include "lower/expander.h"

static Place memory_member(Expander *expander, uint32_t memory, size_t member) {
    return instance_place(expander, expander->layout->memories[memory], member, REGION_CONTEXT);
}

static SsaValue load_size(Expander *expander, uint32_t memory) {
    return load_word(expander, memory_member(expander, memory, offsetof(MemoryContext, size)));
}

SsaValue load_memory_base(Expander *expander, uint32_t memory) {
    return load_word(expander, memory_member(expander, memory, offsetof(MemoryContext, base)));
}

uint64_t least_memory_size(const Memory *memory) {
    uint64_t pages = memory->limits.minimum;
    return pages > (uint64_t)INT64_MAX >> memory->page_size_log2 ? INT64_MAX
                                                                 : pages << memory->page_size_log2;
}

// Gives the checked address as an i64. It moves the offset into that if the offset alone could
// leave the memory.
static SsaValue check_bounds(Expander *expander, uint32_t memory, SsaValue address,
                             uint64_t *offset, uint32_t size) {
    uint64_t least = least_memory_size(&expander->module->memories[memory]);
    uint64_t reach = *offset > INT64_MAX ? INT64_MAX : *offset + size;
    uint64_t highest = ssa_possible_bits(expander->builder.function, address);
    SsaValue wide = make_wide(expander, address);
    bool offset_fits = reach <= MIN(least, INT32_MAX);
    if (offset_fits && highest <= least - reach) {
        return wide;
    }
    KnownBound *known = &expander->bounds[address % KNOWN_BOUNDS];
    if (known->address == address && known->memory == memory && known->reach >= reach &&
        ssa_dominates(expander->builder.function, known->block, expander->builder.block)) {
        return known->clamped;
    }
    SsaValue length = load_size(expander, memory);
    SsaValue is_outside = NO_VALUE;
    if (type_of(expander, address) == SSA_I32 && reach > least) {
        is_outside =
            make_binary(expander, SSA_GT_U, make_immediate(expander, SSA_ADD, wide, reach), length);
    } else {
        is_outside =
            make_binary(expander, SSA_GT_U, wide, make_immediate(expander, SSA_SUB, length, reach));
        if (reach > least) {
            is_outside = make_binary(expander, SSA_OR, is_outside,
                                     make_immediate(expander, SSA_LT_U, length, reach));
        }
    }
    if (!offset_fits) {
        wide = make_immediate(expander, SSA_ADD, wide, *offset);
        *offset = 0;
    }
    SsaValue clamped = make_checked_index(expander, wide, is_outside, TRAP_MEMORY_OUT_OF_BOUNDS);
    if (offset_fits) {
        *known = (KnownBound){address, clamped, expander->builder.block, memory, (uint32_t)reach};
    }
    return clamped;
}

// An AArch64 store that straddles the end of a memory may write the bytes inside before it faults.
static bool writes_before_fault(const Expander *expander) {
    return expander->facts->options.target == TARGET_AARCH64;
}

// A load of the same bytes shares the store's address, and nothing waits for its result.
void probe_store(Expander *expander, Place place, unsigned size) {
    if (writes_before_fault(expander)) {
        make_access(expander, SSA_LOAD, type_for_size(size), place, size, 0, 0);
    }
}

// `stored` is the size of a store that ends where the access does, or 0. Inline for plain loads and
// stores: returning a Place stalls the processor.
ALWAYS_INLINE Place find_guest_place(Expander *expander, uint32_t memory, SsaValue address,
                                     uint64_t offset, uint32_t size, uint32_t stored) {
    MemoryStyle style = expander->layout->memory_styles[memory];
    bool is_shared = expander->module->memories[memory].is_shared;
    Place place = {address, {.region = is_shared ? REGION_SHARED_GUEST : REGION_GUEST}};
    bool is_guarded = style != MEMORY_EXPLICIT && offset <= MEMORY_GUARD_SIZE - size;
    if (is_guarded) {
        place.access.trap = TRAP_MEMORY_OUT_OF_BOUNDS;
    }
    if (is_guarded && style == MEMORY_PINNED) {
        place.access.flags = ACCESS_PINNED;
    } else {
        SsaValue index = is_guarded ? make_wide(expander, address)
                                    : check_bounds(expander, memory, address, &offset, size);
        place.address = make_binary(expander, SSA_ADD, load_memory_base(expander, memory), index);
    }
    place.access.offset = (int32_t)offset;
    if (is_guarded && writes_before_fault(expander)) {
        uint32_t reach = (uint32_t)offset + size;
        if (stored != 0 && may_straddle_end(expander, memory, address, reach - stored, stored)) {
            probe_store(expander, place_after(place, size - stored), stored);
        }
        learn_reach(expander, memory, address, reach);
    }
    return place;
}

Place guest_place(Expander *expander, uint32_t memory, SsaValue address, uint64_t offset,
                  uint32_t size) {
    return find_guest_place(expander, memory, address, offset, size, 0);
}

Place guest_store_place(Expander *expander, uint32_t memory, SsaValue address, uint64_t offset,
                        uint32_t size, uint32_t first_size) {
    return find_guest_place(expander, memory, address, offset, size, first_size);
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

static SsaValue make_lane_operation(Expander *expander, SsaOp op, SsaType type, SsaValue first,
                                    SsaValue second, uint32_t lane) {
    return ssa_vector_operation(&expander->builder, op, type, (const SsaValue[]){first, second},
                                lane);
}

static SsaValue expand_vector_access(Expander *expander, const SsaWasmOperation *operation,
                                     Place place) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    unsigned size = info->access_size;
    SsaType lane_type = type_for_size(size);
    switch (info->access) {
    case OPCODE_ACCESS_LOAD_ZERO:
        return make_load(expander, SSA_V128, place, size);
    case OPCODE_ACCESS_LOAD_SPLAT:
        return make_lane_operation(expander, lane_ops[size].splat, SSA_V128,
                                   make_load(expander, lane_type, place, size), 0, 0);
    case OPCODE_ACCESS_LOAD_LANE: {
        SsaValue vector = operand(expander, 1);
        return make_lane_operation(expander, lane_ops[size].replace, SSA_V128, vector,
                                   make_load(expander, lane_type, place, size), operation->lane);
    }
    case OPCODE_ACCESS_STORE_LANE:
        make_store(expander, place, size,
                   make_lane_operation(expander, lane_ops[size].extract, lane_type,
                                       operand(expander, 1), 0, operation->lane));
        return NO_VALUE;
    default: {
        const LaneOps *ops = &lane_ops[1 << (info->access - OPCODE_ACCESS_LOAD_8X8)];
        return make_lane_operation(expander, info->is_signed ? ops->extend_s : ops->extend_u,
                                   SSA_V128, make_load(expander, SSA_V128, place, size), 0, 0);
    }
    }
}

// Atomics

static void check_alignment(Expander *expander, SsaValue address, uint64_t offset, unsigned size) {
    SsaValue low = make_immediate(expander, SSA_ADD, make_resized(expander, SSA_I32, address),
                                  offset & (size - 1));
    make_trap_if(expander, make_immediate(expander, SSA_AND, low, size - 1), TRAP_UNALIGNED_ATOMIC);
}

static SsaValue expand_wait_or_notify(Expander *expander, const SsaWasmOperation *operation,
                                      SsaValue address) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    uint64_t offset = operation->offset;
    SsaValue checked =
        check_bounds(expander, operation->index, address, &offset, info->access_size);
    SsaValue effective = make_immediate(expander, SSA_ADD, checked, offset);
    SsaValue memory = make_word(expander, operation->index);
    SsaValue second = operand(expander, 1);
    if (info->access == OPCODE_ACCESS_ATOMIC_NOTIFY) {
        return CALL_HELPER(expander, HELPER_MEMORY_NOTIFY, SSA_I32, memory, effective, second);
    }
    Helper helper =
        info->access_size == sizeof(uint32_t) ? HELPER_MEMORY_WAIT32 : HELPER_MEMORY_WAIT64;
    return CALL_HELPER(expander, helper, SSA_I32, memory, effective, second, operand(expander, 2));
}

static SsaValue expand_atomic(Expander *expander, const SsaWasmOperation *operation, SsaType type) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    unsigned size = info->access_size;
    SsaValue address = operand(expander, 0);
    check_alignment(expander, address, operation->offset, size);
    if (info->access >= OPCODE_ACCESS_ATOMIC_WAIT) {
        return expand_wait_or_notify(expander, operation, address);
    }
    // Both lists have the atomic accesses in the same order.
    SsaOp op = SSA_ATOMIC_LOAD + (info->access - OPCODE_ACCESS_ATOMIC_LOAD);
    Place place = guest_place(expander, operation->index, address, operation->offset, size);
    SsaValue first = op != SSA_ATOMIC_LOAD ? operand(expander, 1) : 0;
    SsaValue second = 0;
    if (op == SSA_ATOMIC_COMPARE_EXCHANGE) {
        first = make_immediate(expander, SSA_AND, first, UINT64_MAX >> (64 - size * CHAR_BIT));
        second = operand(expander, 2);
    }
    SsaValue value = make_access(expander, op, type, place, size, first, second);
    forget_contents(expander, ALL_REGIONS);
    return type == SSA_VOID ? NO_VALUE : value;
}

SsaValue expand_memory_access(Expander *expander, const SsaWasmOperation *operation) {
    const OpcodeInfo *info = opcode_info(operation->opcode);
    SsaType type = ssa_at(expander->input, expander->source)->type;
    if (opcode_is_atomic_access(info)) {
        return expand_atomic(expander, operation, type);
    }
    bool stores = info->access == OPCODE_ACCESS_STORE || info->access == OPCODE_ACCESS_STORE_LANE;
    Place place =
        find_guest_place(expander, operation->index, operand(expander, 0), operation->offset,
                         info->access_size, stores ? info->access_size : 0);
    if (info->access == OPCODE_ACCESS_LOAD) {
        place.access.flags |= info->is_signed ? ACCESS_SIGNED : 0;
        return make_load(expander, type, place, info->access_size);
    }
    if (info->access == OPCODE_ACCESS_STORE) {
        make_store(expander, place, info->access_size, operand(expander, 1));
        return NO_VALUE;
    }
    return expand_vector_access(expander, operation, place);
}

// Whole memories

static SsaValue expand_size(Expander *expander, uint32_t index, SsaType type) {
    const Memory *memory = &expander->module->memories[index];
    SsaValue bytes = NO_VALUE;
    if (memory->is_shared) {
        Place size = memory_member(expander, index, offsetof(MemoryContext, size));
        bytes = make_access(expander, SSA_ATOMIC_LOAD, SSA_I64, size, sizeof(uint64_t), 0, 0);
        forget_contents(expander, ALL_REGIONS);
    } else {
        bytes = load_size(expander, index);
    }
    return make_resized(expander, type,
                        make_immediate(expander, SSA_SHR_U, bytes, memory->page_size_log2));
}

SsaValue expand_whole_memory(Expander *expander, const SsaWasmOperation *operation) {
    SsaType type = ssa_at(expander->input, expander->source)->type;
    switch (operation->opcode) {
    case OPCODE_MEMORY_SIZE:
        return expand_size(expander, operation->index, type);
    case OPCODE_MEMORY_GROW:
        return forward_to_helper(expander, HELPER_MEMORY_GROW, operation->index, NO_INDEX);
    case OPCODE_MEMORY_INIT:
        return forward_to_helper(expander, HELPER_MEMORY_INIT, operation->second_index,
                                 operation->index);
    case OPCODE_DATA_DROP:
        return forward_to_helper(expander, HELPER_DATA_DROP, operation->index, NO_INDEX);
    case OPCODE_MEMORY_COPY:
        expand_memory_copy(expander, operation->index, operation->second_index);
        return NO_VALUE;
    case OPCODE_MEMORY_FILL:
        expand_memory_fill(expander, operation->index);
        return NO_VALUE;
    default:
        ssa_append(&expander->builder, (SsaInstruction){.op = SSA_FENCE});
        forget_contents(expander, ALL_REGIONS);
        return NO_VALUE;
    }
}
