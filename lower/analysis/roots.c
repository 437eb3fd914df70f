// Decides which references live in frame slots, and which slots each safepoint must report.
//
// A safepoint is an operation that may collect. A reference that is live across one is stored to
// its slot where it is defined, and each use reads the slot again, so the allocator never holds a
// reference across a collection. Liveness is found one value at a time, by walking back from its
// uses. When that has cost too much, every reference that may need a slot keeps one of its own, and
// all of them are roots everywhere.
#include "lower/analysis/roots.h"

enum {
    WORK_PER_INSTRUCTION = 64,
    FREE_WORK = 1 << 16,
    SLOT_SIZE = sizeof(uint64_t),
    FRAME_ALIGNMENT = 16,
};

#define NO_LINK UINT32_MAX

typedef struct Link {
    uint32_t item;
    uint32_t next;
} Link;

// How far into a block the value being traced is known to be live.
typedef struct Coverage {
    SsaValue value;
    SsaValue until;
} Coverage;

typedef struct Finder {
    const SsaFunction *function;
    Arena *arena;
    Roots roots;
    IndexVector safepoints;
    uint32_t *safepoints_before; // by value: how many come before it
    VECTOR(Link) links;          // of all the lists below
    uint32_t *uses;              // by value: its users
    uint32_t *crossing;          // by safepoint: the values live across it
    uint32_t *expiring;          // by value: the slots that are free from there on
    Coverage *coverage;          // by block
    IndexVector live_out;        // blocks yet to be covered to their end
    int64_t work_left;
} Finder;

static void push_link(Finder *finder, uint32_t *list, uint32_t item) {
    VECTOR_PUSH(finder->arena, &finder->links, (Link){item, *list});
    *list = finder->links.count - 1;
}

static unsigned opcode_of(const SsaFunction *function, const SsaInstruction *instruction) {
    return instruction->op == SSA_WASM ? function->wasm_operations.items[instruction->index].opcode
                                       : OPCODE_INVALID;
}

// These read their operands after the collection.
static bool allocates(unsigned opcode) {
    return opcode == OPCODE_STRUCT_NEW || opcode == OPCODE_STRUCT_NEW_DEFAULT ||
           (opcode >= OPCODE_ARRAY_NEW && opcode <= OPCODE_ARRAY_NEW_ELEM) ||
           opcode == OPCODE_THROW;
}

bool is_safepoint(const SsaFunction *function, const SsaInstruction *instruction) {
    unsigned opcode = opcode_of(function, instruction);
    return opcode == OPCODE_CALL || opcode == OPCODE_CALL_INDIRECT || opcode == OPCODE_CALL_REF ||
           opcode == OPCODE_MEMORY_GROW || opcode == OPCODE_TABLE_GROW || allocates(opcode) ||
           opcode_is_of_stack_switching(opcode);
}

bool refers_to_heap(const SsaFunction *function, SsaValue value) {
    const SsaInstruction *instruction = ssa_at(function, value);
    return instruction->type == SSA_REF && instruction->op != SSA_CONSTANT &&
           opcode_of(function, instruction) != OPCODE_REF_I31;
}

static void add_use(Finder *finder, SsaValue value, SsaValue user) {
    if (refers_to_heap(finder->function, value)) {
        push_link(finder, &finder->uses[value], user);
    }
}

static void add_argument_uses(Finder *finder, const SsaInstruction *parameter) {
    const SsaFunction *function = finder->function;
    for (uint32_t i = 0; i < ssa_block(function, parameter->block)->predecessors.count; i++) {
        SsaValue jump =
            ssa_block(function, ssa_predecessor(function, parameter->block, i))->end - 1;
        add_use(finder, ssa_list(function, ssa_at(function, jump)->list)[parameter->index], jump);
    }
}

static void collect_uses(Finder *finder) {
    const SsaFunction *function = finder->function;
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        const SsaInstruction *instruction = ssa_at(function, value);
        finder->safepoints_before[value] = finder->safepoints.count;
        if (instruction->flags == 0 || instruction->op == SSA_JUMP) {
            continue;
        }
        if (is_safepoint(function, instruction)) {
            VECTOR_PUSH(finder->arena, &finder->safepoints, value);
        }
        if (instruction->op == SSA_PARAMETER) {
            add_argument_uses(finder, instruction);
        }
        SsaOperands operands = ssa_operands(function, instruction);
        for (uint32_t i = 0; i < operands.count; i++) {
            add_use(finder, operands.values[i], value);
        }
    }
    finder->safepoints_before[function->instructions.count] = finder->safepoints.count;
}

// The value must outlive the instructions below this one.
static SsaValue needed_until(const SsaFunction *function, SsaValue user) {
    return user + allocates(opcode_of(function, ssa_at(function, user)));
}

// Makes the value live in the block as far as `until`, and gives whether that crosses a safepoint.
static bool cover(Finder *finder, SsaValue value, BlockId id, SsaValue until) {
    const SsaBlock *block = ssa_block(finder->function, id);
    Coverage *coverage = &finder->coverage[id];
    finder->work_left--;
    if (coverage->value != value) {
        bool defines = ssa_at(finder->function, value)->block == id;
        *coverage = (Coverage){value, defines ? value + 1 : block->first};
        for (uint32_t i = 0; i < block->predecessors.count && !defines; i++) {
            VECTOR_PUSH(finder->arena, &finder->live_out, ssa_predecessor(finder->function, id, i));
        }
    }
    if (until <= coverage->until) {
        return false;
    }
    uint32_t first = finder->safepoints_before[coverage->until];
    uint32_t end = finder->safepoints_before[until];
    for (uint32_t safepoint = first; safepoint < end; safepoint++) {
        push_link(finder, &finder->crossing[safepoint], value);
    }
    finder->work_left -= end - first;
    coverage->until = until;
    return first < end;
}

// Gives where the value's slot is free again, or NO_VALUE if it needs none.
static SsaValue trace_value(Finder *finder, SsaValue value) {
    const SsaFunction *function = finder->function;
    bool crosses = false;
    SsaValue end = 0;
    for (uint32_t link = finder->uses[value]; link != NO_LINK;
         link = finder->links.items[link].next) {
        SsaValue user = finder->links.items[link].item;
        crosses |=
            cover(finder, value, ssa_at(function, user)->block, needed_until(function, user));
        end = MAX(end, user + 1);
    }
    while (finder->live_out.count > 0) {
        BlockId block = VECTOR_POP(&finder->live_out);
        crosses |= cover(finder, value, block, ssa_block(function, block)->end);
        end = MAX(end, ssa_block(function, block)->end);
    }
    return crosses ? end : NO_VALUE;
}

static uint32_t new_slot(Finder *finder) {
    finder->roots.frame_bytes += SLOT_SIZE;
    return finder->roots.frame_bytes - SLOT_SIZE;
}

// Gives false when the work is spent.
static bool assign_shared_slots(Finder *finder) {
    IndexVector free_slots = {0};
    for (SsaValue value = 0; value < finder->function->instructions.count; value++) {
        for (uint32_t link = finder->expiring[value]; link != NO_LINK;
             link = finder->links.items[link].next) {
            VECTOR_PUSH(finder->arena, &free_slots, finder->links.items[link].item);
        }
        SsaValue end = trace_value(finder, value);
        if (finder->work_left < 0) {
            return false;
        }
        if (end != NO_VALUE) {
            uint32_t slot = free_slots.count > 0 ? VECTOR_POP(&free_slots) : new_slot(finder);
            finder->roots.slots[value] = slot;
            push_link(finder, &finder->expiring[end], slot);
        }
    }
    return true;
}

static void list_sets(Finder *finder) {
    Roots *roots = &finder->roots;
    roots->sets = ARENA_ZEROS(finder->arena, SsaList, finder->function->instructions.count);
    for (uint32_t safepoint = 0; safepoint < finder->safepoints.count; safepoint++) {
        uint32_t first = roots->offsets.count;
        for (uint32_t link = finder->crossing[safepoint]; link != NO_LINK;
             link = finder->links.items[link].next) {
            VECTOR_PUSH(finder->arena, &roots->offsets,
                        roots->slots[finder->links.items[link].item]);
        }
        roots->sets[finder->safepoints.items[safepoint]] =
            (SsaList){first, roots->offsets.count - first};
    }
}

static bool may_cross_safepoint(const Finder *finder, SsaValue value) {
    const SsaFunction *function = finder->function;
    for (uint32_t link = finder->uses[value]; link != NO_LINK;
         link = finder->links.items[link].next) {
        SsaValue user = finder->links.items[link].item;
        if (ssa_at(function, user)->block != ssa_at(function, value)->block ||
            finder->safepoints_before[needed_until(function, user)] !=
                finder->safepoints_before[value + 1]) {
            return true;
        }
    }
    return false;
}

static void assign_lasting_slots(Finder *finder) {
    const SsaFunction *function = finder->function;
    Roots *roots = &finder->roots;
    roots->frame_bytes = function->local_bytes;
    for (uint32_t i = 0; i < function->local_references; i++) {
        VECTOR_PUSH(finder->arena, &roots->offsets, i * SLOT_SIZE);
    }
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        roots->slots[value] = NO_SLOT;
        if (may_cross_safepoint(finder, value)) {
            roots->slots[value] = new_slot(finder);
            VECTOR_PUSH(finder->arena, &roots->offsets, roots->slots[value]);
        }
    }
}

Roots find_roots(const SsaFunction *function) {
    Arena *arena = function->arena;
    size_t count = function->instructions.count;
    Finder finder = {
        .function = function,
        .arena = arena,
        .roots = {.frame_bytes = function->local_bytes},
        .safepoints_before = ARENA_ARRAY(arena, uint32_t, count + 1),
        .uses = ARENA_ONES(arena, uint32_t, count),
        .work_left = FREE_WORK + (int64_t)count * WORK_PER_INSTRUCTION,
    };
    collect_uses(&finder);
    if (finder.safepoints.count == 0) {
        return finder.roots;
    }
    finder.roots.slots = ARENA_ONES(arena, uint32_t, count);
    finder.crossing = ARENA_ONES(arena, uint32_t, finder.safepoints.count);
    finder.expiring = ARENA_ONES(arena, uint32_t, count + 1);
    finder.coverage = ARENA_ONES(arena, Coverage, function->blocks.count);
    if (function->local_references == 0 && assign_shared_slots(&finder)) {
        list_sets(&finder);
    } else {
        assign_lasting_slots(&finder);
    }
    finder.roots.frame_bytes = (uint32_t)align_up(finder.roots.frame_bytes, FRAME_ALIGNMENT);
    return finder.roots;
}

// Only the operands of an allocation outlive a safepoint. Each has just been loaded from a slot.
Roots find_superblock_roots(const SsaFunction *superblock) {
    uint32_t count = superblock->instructions.count;
    Roots roots = {.slots = ARENA_ONES(superblock->arena, uint32_t, count),
                   .frame_bytes = superblock->local_bytes};
    for (SsaValue value = 0; value < count; value++) {
        const SsaInstruction *user = ssa_at(superblock, value);
        for (uint32_t i = 0; allocates(opcode_of(superblock, user)) && i < user->list.count; i++) {
            SsaValue operand = ssa_list(superblock, user->list)[i];
            if (refers_to_heap(superblock, operand)) {
                roots.slots[operand] = (uint32_t)ssa_at(superblock, operand)->access.offset;
            }
        }
    }
    return roots;
}
