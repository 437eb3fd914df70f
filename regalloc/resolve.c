// Gives each operand its location, and finds every move that the assignment calls for: to and from
// fixed and tied registers, into parameters, and between the pieces of a split bundle.
#include "regalloc/moves.h"

static void add_store(Resolver *resolver, PendingMove move, bool is_arrival) {
    if (location_kind(move.to) == LOCATION_SLOT) {
        VECTOR_PUSH(resolver->allocator->arena, &resolver->stores, (Store){move, is_arrival});
    }
}

// One end of an edge is its only one: the moves go there.
static ProgramPoint edge_point(const MachineFunction *function, const MachineBlock *from,
                               const MachineBlock *to) {
    return ends_in_jump(function, from) ? block_end(from) - 1 : block_start(to);
}

static void resolve_entry(Resolver *resolver, const Bundle *bundle, const Piece *piece,
                          const MachineBlock *block) {
    const MachineFunction *function = resolver->allocator->function;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const MachineBlock *from =
            &function->blocks.items[machine_edges(function, block->predecessors)[i]];
        ProgramPoint last = block_end(from) - 1;
        if (last < piece->segment.from || last >= piece->segment.to) {
            add_move(resolver,
                     move_of(resolver, piece->segment.vreg, edge_point(function, from, block),
                             split_location_at(bundle, last), piece->reg));
        }
    }
}

static void resolve_exit(Resolver *resolver, const Bundle *bundle, const Piece *piece,
                         const MachineBlock *block) {
    const Allocator *allocator = resolver->allocator;
    const MachineFunction *function = allocator->function;
    Vreg vreg = piece->segment.vreg;
    for (uint32_t i = 0; i < block->successors.count; i++) {
        const MachineBlock *to =
            &function->blocks.items[machine_edges(function, block->successors)[i]];
        ProgramPoint first = block_start(to);
        bool stays = first >= piece->segment.from && first < piece->segment.to;
        if (!stays && first != allocator->vregs[vreg].definition &&
            split_location_at(bundle, first) == bundle->spill_location &&
            vreg_is_live_at(allocator, vreg, first)) {
            add_store(resolver,
                      move_of(resolver, vreg, edge_point(function, block, to), piece->reg,
                              bundle->spill_location),
                      false);
        }
    }
}

static void resolve_edges(Resolver *resolver, const Bundle *bundle, const Piece *piece) {
    const Allocator *allocator = resolver->allocator;
    ProgramPoint definition = allocator->vregs[piece->segment.vreg].definition;
    BlockId last = block_at(allocator, piece->segment.to - 1);
    for (BlockId id = block_at(allocator, piece->segment.from); id <= last; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        if (block_start(block) >= piece->segment.from && block_start(block) != definition) {
            resolve_entry(resolver, bundle, piece, block);
        }
        if (block_end(block) <= piece->segment.to &&
            location_kind(bundle->spill_location) == LOCATION_SLOT) {
            resolve_exit(resolver, bundle, piece, block);
        }
    }
}

static bool is_block_boundary(const Allocator *allocator, ProgramPoint point) {
    return point == allocator->end ||
           point == block_start(machine_block(allocator, block_at(allocator, point)));
}

static bool continues(const Piece *earlier, const Piece *later) {
    return earlier->segment.to == later->segment.from &&
           earlier->segment.vreg == later->segment.vreg;
}

static void resolve_bundle(Resolver *resolver, const Bundle *bundle) {
    const Allocator *allocator = resolver->allocator;
    // The block in which the value was reloaded, so that its slot is known to hold it still.
    BlockId reloaded_in = NO_BLOCK;
    for (uint32_t i = 0; i < bundle->piece_count; i++) {
        const Piece *piece = &bundle->pieces[i];
        Segment segment = piece->segment;
        if (segment.from == allocator->vregs[segment.vreg].definition ||
            is_block_boundary(allocator, segment.from)) {
            reloaded_in = NO_BLOCK;
        } else if (i > 0 && continues(piece - 1, piece)) {
            add_move(resolver,
                     move_of(resolver, segment.vreg, segment.from, piece[-1].reg, piece->reg));
        } else {
            add_move(resolver, move_of(resolver, segment.vreg, segment.from, bundle->spill_location,
                                       piece->reg));
            reloaded_in = block_at(allocator, segment.from);
        }
        resolve_edges(resolver, bundle, piece);
        bool moves_on = i + 1 < bundle->piece_count && continues(piece, piece + 1);
        if (!moves_on && !is_block_boundary(allocator, segment.to) &&
            block_at(allocator, segment.to) != reloaded_in &&
            vreg_is_live_at(allocator, segment.vreg, segment.to)) {
            add_store(
                resolver,
                move_of(resolver, segment.vreg, segment.to, piece->reg, bundle->spill_location),
                false);
        }
    }
}

static void resolve_jump(Resolver *resolver, uint32_t index) {
    const Allocator *allocator = resolver->allocator;
    const MachineFunction *function = allocator->function;
    const MachineInstruction *jump = &function->instructions.items[index];
    const MachineBlock *block = machine_block(allocator, allocator->block_of[index]);
    const MachineBlock *target =
        machine_block(allocator, *machine_edges(function, block->successors));
    const MachineOperand *parameters =
        machine_operands(function, &function->instructions.items[target->first]);
    ProgramPoint point = point_at(index, POINT_LATE);
    for (uint32_t i = 0; i < jump->operand_count; i++) {
        Vreg argument = machine_operands(function, jump)[i].vreg;
        Vreg parameter = parameters[i].vreg;
        const Bundle *bundle = bundle_of(allocator, parameter);
        bool is_coalesced = allocator->vregs[argument].bundle == allocator->vregs[parameter].bundle;
        if (is_coalesced & !bundle->is_split) {
            continue;
        }
        Location from = location_at(allocator, argument, point);
        Location to = location_at(allocator, parameter, block_start(target));
        if (is_coalesced && to == bundle->spill_location && from != to) {
            add_store(resolver, move_of(resolver, argument, point, from, to), false);
            continue;
        }
        add_move(resolver, move_of(resolver, parameter, point, from, to));
        if (!is_coalesced && to != bundle->spill_location) {
            add_store(resolver, move_of(resolver, parameter, point, from, bundle->spill_location),
                      true);
        }
    }
}

static void resolve_tie(Resolver *resolver, uint32_t index) {
    const Allocator *allocator = resolver->allocator;
    MachineInstruction *instruction = &allocator->function->instructions.items[index];
    MachineOperand *operands = machine_operands(allocator->function, instruction);
    Location result = operands[0].location;
    if (operands[0].kind != OPERAND_DEFINE_TIED) {
        return;
    }
    if (operands[1].location != result && may_exchange(allocator, instruction, operands) &&
        operands[2].location == result) {
        SWAP(operands[1].vreg, operands[2].vreg);
        SWAP(operands[1].location, operands[2].location);
        instruction->flags ^= MACHINE_EXCHANGED;
    }
    add_move(resolver, move_of(resolver, operands[1].vreg, point_at(index, POINT_LATE),
                               operands[1].location, result));
    operands[1].location = result;
}

static void resolve_fixed_operand(Resolver *resolver, uint32_t number) {
    const Allocator *allocator = resolver->allocator;
    const MachineOperand *operand = &allocator->function->operands.items[number];
    if (operand->kind == OPERAND_CLOBBER) {
        return;
    }
    ProgramPoint point = operand_point(allocator->instruction_of[number], operand->kind);
    Location location = location_at(allocator, operand->vreg, point);
    bool is_read = operand_is_use(operand);
    add_move(resolver, move_of(resolver, operand->vreg, point + is_read,
                               choose(is_read, location, operand->location),
                               choose(is_read, operand->location, location)));
}

// Locates the operands of bundles that are not split, which are most, without a branch. Gives the
// others that are to have a location.
static IndexVector locate_whole_bundles(const Allocator *allocator) {
    const MachineFunction *function = allocator->function;
    // By bundle, and before those for NO_BUNDLE.
    Register *registers = ARENA_ARRAY(allocator->arena, Register, allocator->bundles.count + 1);
    registers[0] = NO_REGISTER;
    for (BundleId id = 0; id < allocator->bundles.count; id++) {
        const Bundle *bundle = &allocator->bundles.items[id];
        registers[id + 1] = (Register)choose(bundle->is_split, NO_REGISTER, bundle->reg);
    }
    uint32_t count = function->operands.count;
    IndexVector others;
    VECTOR_INIT(allocator->arena, &others, count);
    for (uint32_t i = 0; i < count; i++) {
        MachineOperand *operand = &function->operands.items[i];
        if (UNLIKELY(operand->kind == OPERAND_CLOBBER)) {
            continue;
        }
        bool is_open = !has_fixed_register(operand->kind) & (operand->kind != OPERAND_USE_EDGE);
        Register reg = registers[(BundleId)(allocator->vregs[operand->vreg].bundle + 1)];
        operand->location = choose(is_open, reg, operand->location);
        VECTOR_PUSH_IF(is_open & (reg == NO_REGISTER), &others, i);
    }
    return others;
}

static void locate_operands(const Allocator *allocator) {
    IndexVector others = locate_whole_bundles(allocator);
    for (uint32_t i = 0; i < others.count; i++) {
        MachineOperand *operand = &allocator->function->operands.items[others.items[i]];
        uint32_t index = allocator->instruction_of[others.items[i]];
        operand->location =
            location_at(allocator, operand->vreg, operand_point(index, operand->kind));
        // A constant is not built where it is spilled.
        if (!operand_is_use(operand) && location_kind(operand->location) == LOCATION_CONSTANT) {
            allocator->function->instructions.items[index].opcode = MACHINE_NOTHING;
            allocator->function->instructions.items[index].operand_count = 0;
        }
    }
    arena_release(allocator->arena, others.items);
}

void resolve_moves(Allocator *allocator) {
    const Constrained *lists = &allocator->constrained;
    Resolver resolver = {.allocator = allocator};
    VECTOR_INIT(allocator->arena, &resolver.moves, allocator->function->instructions.count / 2);
    locate_operands(allocator);
    for (uint32_t i = 0; i < lists->fixed_operands.count; i++) {
        resolve_fixed_operand(&resolver, lists->fixed_operands.items[i]);
    }
    for (uint32_t i = 0; i < lists->ties.count; i++) {
        resolve_tie(&resolver, lists->ties.items[i]);
    }
    for (uint32_t i = 0; i < lists->jumps.count; i++) {
        resolve_jump(&resolver, lists->jumps.items[i]);
    }
    for (uint32_t i = 0; i < allocator->split_bundles.count; i++) {
        resolve_bundle(&resolver, &allocator->bundles.items[allocator->split_bundles.items[i]]);
    }
    place_stores(&resolver);
    sequence_moves(&resolver);
}
