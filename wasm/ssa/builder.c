// Appends instructions and blocks, numbers values, and keeps the dominator tree as it grows.
#include "wasm/ssa/builder.h"

#include "wasm/ssa/fold.h"
#include "wasm/support/hash.h"

enum {
    FEWEST_NUMBERED = 64,
    SMALL_CONSTANT_COUNT = 128, // most are i32s below this, and are found without hashing
    // Rough shares of a function's instruction count, for the first size of each array.
    INSTRUCTIONS_PER_BLOCK = 3,
    FEWEST_BLOCKS = 8,
    // In instructions. A value from further back would have to wait in a slot, and thousands of
    // them cost the allocator values times blocks.
    FARTHEST_REUSE = 16 << 10,
};

void ssa_builder_init(SsaBuilder *builder, Arena *arena, uint32_t function_index,
                      size_t size_hint) {
    SsaFunction *function = ARENA_ZEROS(arena, SsaFunction, 1);
    function->arena = arena;
    function->index = function_index;
    size_t block_hint = size_hint / INSTRUCTIONS_PER_BLOCK + FEWEST_BLOCKS;
    VECTOR_INIT(arena, &function->instructions, size_hint);
    VECTOR_INIT(arena, &function->blocks, block_hint);
    VECTOR_INIT(arena, &function->lists, size_hint + size_hint / 2);

    uint32_t table_size = FEWEST_NUMBERED;
    while (table_size < size_hint) {
        table_size *= 2;
    }
    *builder = (SsaBuilder){
        .function = function,
        .numbered = ARENA_ONES(arena, SsaValue, table_size),
        .numbered_mask = table_size - 1,
        .small_constants = ARENA_ONES(arena, SsaValue, SMALL_CONSTANT_COUNT),
    };
    VECTOR_INIT(arena, &builder->opened, block_hint);
    builder->block = ssa_new_block(builder);
    VECTOR_PUSH(arena, &builder->opened, builder->block);
}

// Blocks

BlockId ssa_new_block(SsaBuilder *builder) {
    SsaFunction *function = builder->function;
    *VECTOR_EXTEND(function->arena, &function->blocks, 1) =
        (SsaBlock){.dominator = NO_BLOCK, .loop = NO_BLOCK, .frequency = 1};
    return function->blocks.count - 1;
}

void ssa_open_block(SsaBuilder *builder, BlockId block, bool is_loop_header) {
    SsaFunction *function = builder->function;
    SsaBlock *opened = ssa_block(function, block);
    opened->first = function->instructions.count;
    opened->is_loop_header = is_loop_header;

    // Two shortcuts of equal length join into one, as the digits of a skew-binary number do.
    const SsaBlock *parent = ssa_block(function, opened->dominator);
    const SsaBlock *near = ssa_block(function, parent->dominator_shortcut);
    const SsaBlock *far = ssa_block(function, near->dominator_shortcut);
    bool joins = parent->dominator_depth - near->dominator_depth ==
                 near->dominator_depth - far->dominator_depth;
    opened->dominator_shortcut = choose(joins, near->dominator_shortcut, opened->dominator);
    opened->dominator_depth = parent->dominator_depth + 1;

    builder->block = block;
    VECTOR_PUSH(function->arena, &builder->opened, block);
}

static BlockId common_dominator(const SsaFunction *function, BlockId left, BlockId right) {
    const SsaBlock *blocks = function->blocks.items;
    left = ssa_dominator_at_depth(function, left, blocks[right].dominator_depth);
    right = ssa_dominator_at_depth(function, right, blocks[left].dominator_depth);
    while (left != right) {
        if (blocks[left].dominator_shortcut != blocks[right].dominator_shortcut) {
            left = blocks[left].dominator_shortcut;
            right = blocks[right].dominator_shortcut;
        } else {
            left = blocks[left].dominator;
            right = blocks[right].dominator;
        }
    }
    return left;
}

void ssa_close_block(SsaBuilder *builder, const BlockId *successors, uint32_t count) {
    SsaFunction *function = builder->function;
    for (uint32_t i = 0; i < count; i++) {
        SsaBlock *successor = ssa_block(function, successors[i]);
        successor->predecessors.count++;
        bool is_back_edge = successor->dominator_depth != 0;
        if (successor->dominator == NO_BLOCK) {
            successor->dominator = builder->block;
        } else if (!is_back_edge) {
            successor->dominator = common_dominator(function, successor->dominator, builder->block);
        }
    }
    SsaBlock *block = ssa_block(function, builder->block);
    block->end = function->instructions.count;
    block->successors = ssa_new_list(builder, successors, count);
    builder->block = NO_BLOCK;
}

// Copies the blocks in the order of `opened`, each with room for its predecessors but none yet.
static void reorder_blocks(SsaFunction *function, const IndexVector *opened,
                           const BlockId *numbers) {
    SsaBlock *blocks = ARENA_ARRAY(function->arena, SsaBlock, opened->count);
    uint32_t lists_end = function->lists.count;
    for (BlockId number = 0; number < opened->count; number++) {
        const SsaBlock *old = ssa_block(function, opened->items[number]);
        SsaBlock *block = &blocks[number];
        *block = *old;
        block->dominator = numbers[old->dominator + 1];
        block->dominator_shortcut = numbers[old->dominator_shortcut + 1];
        block->predecessors = (SsaList){lists_end, 0};
        lists_end += old->predecessors.count;
    }
    arena_release(function->arena, function->blocks.items);
    function->blocks.items = blocks;
    function->blocks.count = opened->count;
    function->blocks.capacity = opened->count;
    VECTOR_RESERVE(function->arena, &function->lists, lists_end - function->lists.count);
    function->lists.count = lists_end;
}

SsaFunction *ssa_builder_finish(SsaBuilder *builder) {
    SsaFunction *function = builder->function;
    // By the old number plus one, so that NO_BLOCK needs no test.
    BlockId *numbers = ARENA_ARRAY(function->arena, BlockId, function->blocks.count + 1);
    numbers[0] = NO_BLOCK;
    for (BlockId number = 0; number < builder->opened.count; number++) {
        numbers[builder->opened.items[number] + 1] = number;
    }
    arena_release(function->arena, builder->numbered);
    reorder_blocks(function, &builder->opened, numbers);

    SsaInstruction *end = function->instructions.items + function->instructions.count;
    for (SsaInstruction *next = function->instructions.items; next < end; next++) {
        next->block = numbers[next->block + 1];
    }
    uint32_t *lists = function->lists.items;
    for (BlockId block = 0; block < builder->opened.count; block++) {
        SsaList successors = ssa_block(function, block)->successors;
        for (uint32_t i = successors.first; i < successors.first + successors.count; i++) {
            lists[i] = numbers[lists[i] + 1];
            SsaList *predecessors = &ssa_block(function, lists[i])->predecessors;
            lists[predecessors->first + predecessors->count++] = block;
        }
    }
    return function;
}

// Instructions

SsaValue ssa_parameter(SsaBuilder *builder, SsaType type) {
    const SsaFunction *function = builder->function;
    uint32_t index = 0;
    SsaValue first = ssa_block(function, builder->block)->first;
    for (SsaValue value = function->instructions.count; value > first && index == 0; value--) {
        const SsaInstruction *earlier = ssa_at(function, value - 1);
        index = earlier->op == SSA_PARAMETER ? earlier->index + 1 : 0;
    }
    // Setting all of `bits` clears what `index` leaves.
    return ssa_append(builder, (SsaInstruction){.op = SSA_PARAMETER, .type = type, .bits = index});
}

// Value numbering

static bool names_vector(const SsaInstruction *instruction) {
    return ssa_type_is_vector(instruction->type) &&
           (instruction->op == SSA_CONSTANT || instruction->op == SSA_I8X16_SHUFFLE);
}

// The first two operands count alike, so that both orders of a commutative operation meet.
ALWAYS_INLINE uint32_t hash_of(const SsaFunction *function, const SsaInstruction *instruction) {
    uint64_t immediate = instruction->bits;
    if (UNLIKELY(names_vector(instruction))) {
        uint64_t halves[2];
        memcpy(halves, &function->vectors.items[instruction->index], sizeof halves);
        immediate = halves[0] * HASH_MULTIPLIER + halves[1];
    }
    const SsaValue *operands = instruction->operands;
    uint64_t hash = (uint64_t)(operands[0] + 1) * (operands[1] + 1) + operands[0] + operands[1];
    hash += ((uint64_t)operands[2] << 12 | instruction->op << 3 | instruction->type) << 20;
    immediate = (immediate ^ immediate >> 32) * HASH_MULTIPLIER;
    return (uint32_t)(((hash ^ immediate >> 16) * HASH_MULTIPLIER) >> 32);
}

ALWAYS_INLINE bool are_equal(const SsaFunction *function, const SsaInstruction *left,
                             const SsaInstruction *right) {
    if (left->op != right->op || left->type != right->type) {
        return false;
    }
    if (UNLIKELY(names_vector(left))) {
        const SsaVector *vectors = function->vectors.items;
        if (memcmp(&vectors[left->index], &vectors[right->index], sizeof(SsaVector)) != 0) {
            return false;
        }
    } else if (left->bits != right->bits) {
        return false;
    }
    if (left->operands[0] == right->operands[0]) {
        return left->operands[1] == right->operands[1] && left->operands[2] == right->operands[2];
    }
    return left->operands[0] == right->operands[1] && left->operands[1] == right->operands[0] &&
           ssa_op_has(left->op, SSA_COMMUTES);
}

// The slot that holds an equal instruction, or else a free one. A run of collisions is cut short
// by giving up an entry, so that no input can make numbering quadratic.
ALWAYS_INLINE SsaValue *find_slot(const SsaBuilder *builder, const SsaInstruction *instruction) {
    enum {
        MOST_PROBES = 16
    };
    const SsaFunction *function = builder->function;
    uint32_t hash = hash_of(function, instruction);
    SsaValue *slot = NULL;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        slot = &builder->numbered[(hash + probe) & builder->numbered_mask];
        if (*slot == NO_VALUE || are_equal(function, ssa_at(function, *slot), instruction)) {
            return slot;
        }
    }
    *slot = NO_VALUE;
    return slot;
}

static void grow_table(SsaBuilder *builder) {
    const SsaValue *old = builder->numbered;
    size_t old_size = (size_t)builder->numbered_mask + 1;
    builder->numbered = ARENA_ONES(builder->function->arena, SsaValue, 2 * old_size);
    builder->numbered_mask = (uint32_t)(2 * old_size - 1);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i] != NO_VALUE) {
            *find_slot(builder, ssa_at(builder->function, old[i])) = old[i];
        }
    }
    arena_release(builder->function->arena, old);
}

ALWAYS_INLINE SsaValue fill_slot(SsaBuilder *builder, SsaValue *slot, SsaValue value) {
    builder->numbered_count += *slot == NO_VALUE;
    *slot = value;
    if (UNLIKELY(builder->numbered_count > builder->numbered_mask / 2)) {
        grow_table(builder);
    }
    return value;
}

// Computing a one-cycle operation again costs less than keeping its result across a call.
static bool is_worth_keeping_across_calls(SsaOp op) {
    return op != SSA_ADD && op != SSA_SHL && op != SSA_AND && op != SSA_WRAP &&
           op != SSA_EXTEND_U && op != SSA_FRAME;
}

SsaValue ssa_intern(SsaBuilder *builder, const SsaInstruction *instruction) {
    SsaValue *slot = find_slot(builder, instruction);
    SsaValue earlier = *slot;
    if (earlier != NO_VALUE && builder->function->instructions.count - earlier <= FARTHEST_REUSE &&
        (earlier >= builder->last_call || is_worth_keeping_across_calls(instruction->op))) {
        BlockId block = ssa_at(builder->function, earlier)->block;
        if (block == builder->block || ssa_dominates(builder->function, block, builder->block)) {
            return earlier;
        }
    }
    return fill_slot(builder, slot, ssa_append_in(builder, instruction, builder->block));
}

__attribute__((noinline)) static SsaValue intern_constant(SsaBuilder *builder, SsaType type,
                                                          uint64_t bits) {
    SsaInstruction constant = {
        .op = SSA_CONSTANT,
        .type = type,
        .operands = {0},
        .bits = bits & ssa_type_mask(type),
    };
    if (UNLIKELY(type == SSA_V128)) {
        SsaVector vector = {{0}};
        memcpy(vector.bytes, &bits, sizeof bits);
        return ssa_vector_constant(builder, &vector);
    }
    SsaValue *slot = find_slot(builder, &constant);
    if (*slot != NO_VALUE) {
        return *slot;
    }
    return fill_slot(builder, slot, ssa_append_in(builder, &constant, NO_BLOCK));
}

SsaValue ssa_constant(SsaBuilder *builder, SsaType type, uint64_t bits) {
    if (type != SSA_I32 || bits >= SMALL_CONSTANT_COUNT) {
        return intern_constant(builder, type, bits);
    }
    SsaValue *known = &builder->small_constants[bits];
    if (*known == NO_VALUE) {
        *known = intern_constant(builder, type, bits);
    }
    return *known;
}

static SsaInstruction naming_vector(SsaBuilder *builder, SsaOp op, SsaType type,
                                    const SsaVector *vector) {
    SsaFunction *function = builder->function;
    SsaInstruction instruction = {.op = op, .type = type, .operands = {0}, .bits = 0};
    instruction.index = function->vectors.count;
    VECTOR_PUSH(function->arena, &function->vectors, *vector);
    return instruction;
}

SsaValue ssa_vector_constant(SsaBuilder *builder, const SsaVector *vector) {
    return ssa_repeated_constant(builder, SSA_V128, vector);
}

SsaValue ssa_repeated_constant(SsaBuilder *builder, SsaType type, const SsaVector *vector) {
    SsaInstruction constant = naming_vector(builder, SSA_CONSTANT, type, vector);
    SsaValue *slot = find_slot(builder, &constant);
    if (*slot != NO_VALUE) {
        builder->function->vectors.count--;
        return *slot;
    }
    return fill_slot(builder, slot, ssa_append_in(builder, &constant, NO_BLOCK));
}

// Operations

ALWAYS_INLINE SsaValue build(SsaBuilder *builder, SsaOp op, SsaType type, SsaValue first,
                             SsaValue second, SsaValue third) {
    SsaInstruction instruction = {
        .op = op,
        .type = type,
        .operands = {first, second, third},
        .bits = 0,
    };
    SsaValue folded = ssa_fold(builder, &instruction);
    return folded != NO_VALUE ? folded : ssa_intern(builder, &instruction);
}

SsaValue ssa_unary(SsaBuilder *builder, SsaOp op, SsaType type, SsaValue operand) {
    return build(builder, op, type, operand, 0, 0);
}

SsaValue ssa_binary(SsaBuilder *builder, SsaOp op, SsaType type, SsaValue left, SsaValue right) {
    return build(builder, op, type, left, right, 0);
}

SsaValue ssa_select(SsaBuilder *builder, SsaValue condition, SsaValue if_true, SsaValue if_false) {
    SsaType type = ssa_at(builder->function, if_true)->type;
    return build(builder, SSA_SELECT, type, condition, if_true, if_false);
}

// The bytes of one lane if the operation is a splat, else 0.
static unsigned splat_lane_size(SsaOp op) {
    switch (op) {
    case SSA_I8X16_SPLAT:
        return sizeof(uint8_t);
    case SSA_I16X8_SPLAT:
        return sizeof(uint16_t);
    case SSA_I32X4_SPLAT:
    case SSA_F32X4_SPLAT:
        return sizeof(uint32_t);
    case SSA_I64X2_SPLAT:
    case SSA_F64X2_SPLAT:
        return sizeof(uint64_t);
    default:
        return 0;
    }
}

SsaValue ssa_vector_operation(SsaBuilder *builder, SsaOp op, SsaType type, const SsaValue *operands,
                              uint32_t lane) {
    uint64_t bits = 0;
    unsigned lane_size = splat_lane_size(op);
    if (lane_size != 0 && ssa_is_constant(builder->function, operands[0], &bits)) {
        SsaVector vector;
        for (unsigned i = 0; i < sizeof vector.bytes; i++) {
            vector.bytes[i] = (uint8_t)(bits >> (i % lane_size * CHAR_BIT));
        }
        return ssa_repeated_constant(builder, type, &vector);
    }
    SsaInstruction instruction = {.op = op, .type = type, .operands = {0}, .bits = 0};
    instruction.index = lane;
    memcpy(instruction.operands, operands, ssa_op_info[op].operand_count * sizeof(SsaValue));
    return ssa_intern(builder, &instruction);
}

SsaValue ssa_shuffle(SsaBuilder *builder, SsaValue left, SsaValue right, const SsaVector *lanes) {
    SsaType type = ssa_at(builder->function, left)->type;
    SsaInstruction shuffle = naming_vector(builder, SSA_I8X16_SHUFFLE, type, lanes);
    shuffle.operands[0] = left;
    shuffle.operands[1] = right;
    return ssa_intern(builder, &shuffle);
}
