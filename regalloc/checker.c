// Proves that an allocated function reads the right value at every use.
//
// It walks the code backwards and carries claims: "this location holds this vreg". A use adds one.
// A move passes it to its source, and a jump renames a parameter to its argument. Only the vreg's
// own definition, or a move from its constant, may settle it. Any other write to the location, or
// reaching the function's entry, refutes it. It shares no analysis with the allocator.
#include "munch/munch.h"
#include "regalloc/regalloc.h"

#define NO_CLAIM UINT32_MAX

enum {
    SLOT_UNIT = 8,
    LARGEST_SLOT = 32,
};

typedef struct Claim {
    Location location;
    Vreg vreg;
    uint8_t size; // how many of its bytes are read
} Claim;

typedef VECTOR(Claim) Claims;

typedef struct Checker {
    const MachineFunction *function;
    RegisterMask allocatable;
    Claims claims;             // at the point being checked
    uint32_t *claim_in;        // by cell: its index in `claims`
    Claims *at_exit;           // by block
    bool *is_stale;            // by block: has claims that have not been followed
    uint32_t *first_move;      // by instruction
    uint32_t *parameter_index; // by vreg
    uint32_t index;            // of the instruction being checked
    bool has_frame;
} Checker;

static _Noreturn void refute(const Checker *checker, Location location, Vreg vreg,
                             const char *why) {
    Text text = {.arena = checker->function->arena};
    machine_print_instruction(&text, checker->function, checker->index);
    text_print(&text, "`: v%u in ", vreg);
    machine_print_location(&text, checker->function, location);
    error_raise(text.arena->error, ERROR_INTERNAL, "wrong allocation at instruction %u, `%s %s",
                checker->index, text_string(&text), why);
}

static uint32_t cell_of(Location location) {
    return location_kind(location) == LOCATION_REGISTER
               ? location
               : REGISTER_COUNT + (location_number(location) / SLOT_UNIT);
}

static void check_location(const Checker *checker, Location location, Vreg vreg, SsaType type) {
    const MachineFunction *function = checker->function;
    bool needs_frame = true;
    bool exists = false;
    if (location_kind(location) == LOCATION_REGISTER && location < REGISTER_COUNT) {
        RegisterMask bit = register_bit(location);
        needs_frame = (bit & function->target->callee_saved) != 0;
        exists = register_class(location) == register_class_for(type) &&
                 (bit & checker->allocatable) != 0 &&
                 (!needs_frame || (bit & function->saved) != 0);
    } else if (location_kind(location) == LOCATION_SLOT) {
        uint32_t size = MAX(ssa_type_size(type), SLOT_UNIT);
        exists = location_number(location) % size == 0 &&
                 location_number(location) + size <= function->spill_bytes;
    }
    if (!exists || (needs_frame && !checker->has_frame)) {
        refute(checker, location, vreg, "is in a place that the function does not have");
    }
}

static bool is_immutable(const Checker *checker, Location location) {
    return location_kind(location) == LOCATION_CONSTANT ||
           location == checker->function->target->instance_register;
}

// Returns whether it is news.
static bool add_claim(Checker *checker, Claim claim) {
    const MachineFunction *function = checker->function;
    if (is_immutable(checker, claim.location)) {
        const VregInfo *info = &function->vregs.items[claim.vreg];
        bool is_known = info->is_literal || info->constant != NO_CONSTANT;
        if (!is_known || literal_location(function, claim.vreg) != claim.location) {
            refute(checker, claim.location, claim.vreg, "is not that constant");
        }
        return false;
    }
    uint32_t *index = &checker->claim_in[cell_of(claim.location)];
    if (*index == NO_CLAIM) {
        *index = checker->claims.count;
        VECTOR_PUSH(function->arena, &checker->claims, claim);
        return true;
    }
    Claim *known = &checker->claims.items[*index];
    if (known->vreg != claim.vreg) {
        refute(checker, claim.location, claim.vreg, "meets another value there");
    }
    bool is_wider = claim.size > known->size;
    known->size = MAX(known->size, claim.size);
    return is_wider;
}

// Removes the claim on a location. Its vreg is NO_VREG if there was none.
static Claim take_claim(Checker *checker, Location location) {
    uint32_t index = checker->claim_in[cell_of(location)];
    if (index == NO_CLAIM) {
        return (Claim){location, NO_VREG, 0};
    }
    Claim claim = checker->claims.items[index];
    Claim last = VECTOR_POP(&checker->claims);
    checker->claims.items[index] = last;
    checker->claim_in[cell_of(last.location)] = index;
    checker->claim_in[cell_of(location)] = NO_CLAIM;
    return claim;
}

static void clear_claims(Checker *checker) {
    while (checker->claims.count != 0) {
        checker->claim_in[cell_of(VECTOR_POP(&checker->claims).location)] = NO_CLAIM;
    }
}

static void overwrite(Checker *checker, Location location, Vreg by) {
    Claim claim = take_claim(checker, location);
    if (claim.vreg != NO_VREG && claim.vreg != by) {
        refute(checker, location, claim.vreg, "is overwritten before its use");
    }
}

// A vector's slot is several cells, and is aligned to its size.
static void check_other_cells(Checker *checker, const MachineMove *move) {
    for (uint32_t apart = SLOT_UNIT; apart < LARGEST_SLOT; apart += SLOT_UNIT) {
        Location other = move->to ^ apart;
        uint32_t index = checker->claim_in[cell_of(other)];
        if (index != NO_CLAIM &&
            MAX(ssa_type_size(move->type), checker->claims.items[index].size) > apart) {
            overwrite(checker, other, NO_VREG);
        }
    }
}

static void check_move(Checker *checker, const MachineMove *move) {
    check_location(checker, move->to, move->vreg, move->type);
    if (!is_immutable(checker, move->from)) {
        check_location(checker, move->from, move->vreg, move->type);
    }
    if (location_kind(move->to) == LOCATION_SLOT) {
        if (location_kind(move->from) != LOCATION_REGISTER) {
            refute(checker, move->to, move->vreg, "is moved with no register");
        }
        check_other_cells(checker, move);
    }
    Claim claim = take_claim(checker, move->to);
    if (claim.vreg == NO_VREG) {
        return;
    }
    if (claim.size > ssa_type_size(move->type)) {
        refute(checker, move->to, claim.vreg, "is moved in part");
    }
    claim.location = move->from;
    add_claim(checker, claim);
}

static bool may_share_register(const MachineOperand *first, const MachineOperand *second) {
    if (operand_is_use(first) && operand_is_use(second)) {
        return true;
    }
    if (first->kind == OPERAND_CLOBBER) {
        return second->kind == OPERAND_USE_FIXED || second->kind == OPERAND_DEFINE_FIXED ||
               second->kind == OPERAND_CLOBBER;
    }
    return !operand_is_use(first) && first->kind != OPERAND_DEFINE_EARLY &&
           operand_is_use(second) && second->kind != OPERAND_USE_LATE;
}

static void check_constraints(const Checker *checker, const MachineInstruction *instruction) {
    const MachineOperand *operands = machine_operands(checker->function, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const MachineOperand *operand = &operands[i];
        bool is_anywhere =
            operand->kind == OPERAND_USE_ANY || operand->kind == OPERAND_DEFINE_PARAMETER;
        if ((!is_anywhere && location_kind(operand->location) != LOCATION_REGISTER) ||
            (operand->kind == OPERAND_USE_TIED && operand->location != operands[0].location)) {
            refute(checker, operand->location, operand->vreg, "breaks its constraint");
        }
        if (operand->kind != OPERAND_CLOBBER &&
            !(operand_is_use(operand) && is_immutable(checker, operand->location))) {
            check_location(checker, operand->location, operand->vreg,
                           checker->function->vregs.items[operand->vreg].type);
        }
        for (uint32_t j = 0; j < i && instruction->opcode != MACHINE_LABEL; j++) {
            if (operands[j].location == operand->location &&
                !may_share_register(operand, &operands[j]) &&
                !may_share_register(&operands[j], operand)) {
                refute(checker, operand->location, operand->vreg, "shares it with another operand");
            }
        }
    }
}

// The caller's values in callee-saved registers have no claims, so they are checked apart. A throw
// restores no register, and so lands with all of them changed.
static void check_callee_saved(const Checker *checker, const MachineInstruction *instruction,
                               RegisterMask clobbered) {
    const MachineFunction *function = checker->function;
    RegisterMask saved = checker->has_frame ? function->saved : 0;
    clobbered |= instruction->flags & MACHINE_HAS_HANDLER ? UINT64_MAX : 0;
    FOR_EACH_BIT (reg, clobbered & function->target->callee_saved & ~saved) {
        refute(checker, (Location)reg, NO_VREG, "is the caller's, and is not saved");
    }
}

// Parameters stay claimed: the jumps settle them.
static void check_instruction(Checker *checker, const MachineInstruction *instruction) {
    const MachineFunction *function = checker->function;
    const MachineOperand *operands = machine_operands(function, instruction);
    check_constraints(checker, instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (!operand_is_use(&operands[i]) && operands[i].kind < OPERAND_DEFINE_PARAMETER) {
            overwrite(checker, operands[i].location, operands[i].vreg);
        }
    }
    RegisterMask clobbered = 0;
    if (instruction->flags & MACHINE_CALLS) {
        bool spares_none = (instruction->flags & MACHINE_HAS_HANDLER) != 0;
        clobbered =
            checker->allocatable & (spares_none ? UINT64_MAX : ~function->target->callee_saved);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        clobbered |= operands[i].kind == OPERAND_CLOBBER ? register_bit(operands[i].location) : 0;
    }
    check_callee_saved(checker, instruction, clobbered);
    FOR_EACH_BIT (reg, clobbered) {
        overwrite(checker, (Location)reg, NO_VREG);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operand_is_use(&operands[i])) {
            unsigned size = ssa_type_size(function->vregs.items[operands[i].vreg].type);
            add_claim(checker, (Claim){operands[i].location, operands[i].vreg, (uint8_t)size});
        }
    }
    if ((instruction->flags & (MACHINE_CALLS | MACHINE_NEEDS_FRAME)) && !checker->has_frame) {
        refute(checker, NO_LOCATION, NO_VREG, "needs a frame that the block does not have");
    }
}

// A claim at the start of a block, as it stands at the end of one predecessor.
static Claim before_edge(const Checker *checker, Claim claim, const MachineBlock *block,
                         const MachineBlock *predecessor) {
    const MachineFunction *function = checker->function;
    const MachineInstruction *label = &function->instructions.items[block->first];
    const MachineInstruction *last = &function->instructions.items[predecessor->end - 1];
    uint32_t index = checker->parameter_index[claim.vreg];
    if (last->opcode == MACHINE_JUMP && index < label->operand_count &&
        machine_operands(function, label)[index].vreg == claim.vreg) {
        claim.vreg = machine_operands(function, last)[index].vreg;
        // An i32 may be passed as an i64, since it is zero-extended wherever it is.
        claim.size = MIN(claim.size, ssa_type_size(function->vregs.items[claim.vreg].type));
    }
    return claim;
}

static void load_claims(Checker *checker, const Claims *claims) {
    for (uint32_t i = 0; i < claims->count; i++) {
        add_claim(checker, claims->items[i]);
    }
}

static void save_claims(Checker *checker, Claims *claims) {
    claims->count = 0;
    VECTOR_RESERVE(checker->function->arena, claims, checker->claims.count);
    for (uint32_t i = 0; i < checker->claims.count; i++) {
        claims->items[claims->count++] = checker->claims.items[i];
    }
    clear_claims(checker);
}

static void pass_to_predecessors(Checker *checker, const MachineBlock *block,
                                 const Claims *at_entry) {
    const MachineFunction *function = checker->function;
    if (block->predecessors.count == 0 && at_entry->count != 0) {
        refute(checker, at_entry->items[0].location, at_entry->items[0].vreg, "is never put there");
    }
    const BlockId *predecessors = machine_edges(function, block->predecessors);
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const MachineBlock *predecessor = &function->blocks.items[predecessors[i]];
        if (predecessor->has_frame != function->blocks.items[predecessors[0]].has_frame ||
            (predecessor->has_frame && !block->has_frame)) {
            refute(checker, NO_LOCATION, NO_VREG, "has predecessors that disagree about the frame");
        }
        load_claims(checker, &checker->at_exit[predecessors[i]]);
        for (uint32_t j = 0; j < at_entry->count; j++) {
            Claim claim = before_edge(checker, at_entry->items[j], block, predecessor);
            checker->is_stale[predecessors[i]] |= add_claim(checker, claim);
        }
        save_claims(checker, &checker->at_exit[predecessors[i]]);
    }
}

static void check_moves_of(Checker *checker, uint32_t index) {
    for (uint32_t i = checker->first_move[index + 1]; i-- > checker->first_move[index];) {
        check_move(checker, &checker->function->moves.items[i]);
    }
}

static void check_block(Checker *checker, BlockId id, Claims *at_entry) {
    const MachineFunction *function = checker->function;
    const MachineBlock *block = &function->blocks.items[id];
    checker->has_frame = block->has_frame;
    load_claims(checker, &checker->at_exit[id]);
    for (checker->index = block->end - 1; checker->index > block->first; checker->index--) {
        const MachineInstruction *instruction = &function->instructions.items[checker->index];
        if (instruction->opcode != MACHINE_JUMP) {
            check_instruction(checker, instruction);
        }
        check_moves_of(checker, checker->index);
    }
    check_moves_of(checker, block->first);
    check_instruction(checker, &function->instructions.items[block->first]);
    save_claims(checker, at_entry);
    pass_to_predecessors(checker, block, at_entry);
}

static void index_function(Checker *checker) {
    const MachineFunction *function = checker->function;
    uint32_t move = 0;
    for (uint32_t index = 0; index <= function->instructions.count; index++) {
        checker->first_move[index] = move;
        while (move < function->moves.count && function->moves.items[move].instruction == index) {
            move++;
        }
    }
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineInstruction *label =
            &function->instructions.items[function->blocks.items[id].first];
        for (uint32_t i = 0; i < label->operand_count; i++) {
            checker->parameter_index[machine_operands(function, label)[i].vreg] = i;
        }
    }
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        const RegisterOrder *order = &function->target->allocatable[class_id];
        for (unsigned i = 0; i < order->count; i++) {
            checker->allocatable |= register_bit(order->registers[i]);
        }
    }
}

void regalloc_check(const MachineFunction *function) {
    Arena *arena = function->arena;
    Checker checker = {
        .function = function,
        .claim_in = ARENA_ONES(
            arena, uint32_t, REGISTER_COUNT + ((function->spill_bytes + LARGEST_SLOT) / SLOT_UNIT)),
        .at_exit = ARENA_ZEROS(arena, Claims, function->blocks.count),
        .is_stale = arena_allocate_filled(arena, function->blocks.count, sizeof(bool), true),
        .first_move = ARENA_ARRAY(arena, uint32_t, function->instructions.count + 1),
        .parameter_index = ARENA_ONES(arena, uint32_t, function->vregs.count),
    };
    index_function(&checker);
    Claims at_entry = {0};
    for (bool any_stale = true; any_stale;) {
        any_stale = false;
        for (BlockId id = function->blocks.count; id-- > 0;) {
            if (checker.is_stale[id]) {
                checker.is_stale[id] = false;
                any_stale = true;
                check_block(&checker, id, &at_entry);
            }
        }
    }
}
