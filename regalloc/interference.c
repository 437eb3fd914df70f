// Keeps track of what holds each register at each point: a fixed operand, a call, or a range.
//
// An Occupancy tells quickly whether a register is free. Only eviction must know which range is in
// the way, and it finds that in the lists of assignments. Most functions never need those.
#include "regalloc/scan.h"

enum {
    // An assignment is listed in each bucket that it touches. Longer ones mean fewer, longer lists.
    POINTS_PER_BUCKET = 256
};

static void open_file(Allocator *allocator, RegisterClass class_id) {
    const RegisterOrder *order = &allocator->target->allocatable[class_id];
    RegisterFile *file = &allocator->files[class_id];
    ColumnMask *tier = file->tiers;
    for (unsigned i = 0; i < order->count; i++) {
        ColumnMask column = column_bit(register_column(order->registers[i]));
        tier += column < *tier;
        *tier |= column;
        file->allocatable |= column;
    }
    file->unsaved = file->allocatable & class_columns(allocator->target->callee_saved, class_id);
    occupancy_add_columns(allocator->arena, &file->fixed, file->allocatable, allocator->end);
}

static void reserve(Allocator *allocator, RegisterMask registers, ProgramPoint from,
                    ProgramPoint to) {
    for (RegisterClass class_id = 0; class_id < CLASS_COUNT; class_id++) {
        RegisterFile *file = &allocator->files[class_id];
        ColumnMask columns = class_columns(registers, class_id) & file->allocatable;
        if (columns != 0) {
            occupancy_take_columns(&file->fixed, columns, from, to);
        }
    }
}

static void reserve_for_operand(Allocator *allocator, uint32_t number) {
    const MachineFunction *function = allocator->function;
    const MachineOperand *operand = &function->operands.items[number];
    RegisterFile *file = &allocator->files[register_class(operand->location)];
    unsigned column = register_column(operand->location);
    if ((file->allocatable & column_bit(column)) == 0) {
        return;
    }
    uint32_t index = allocator->instruction_of[number];
    const MachineInstruction *instruction = &function->instructions.items[index];
    // What a label defines is there from the start of the block.
    PointKind first = choose(operand->kind != OPERAND_DEFINE_FIXED, POINT_EARLY,
                             choose(instruction->opcode == MACHINE_LABEL, POINT_GAP, POINT_LATE));
    bool is_late = (operand->kind != OPERAND_USE_FIXED) |
                   (machine_operands(function, instruction)->kind == OPERAND_DEFINE_TIED);
    occupancy_take(&file->fixed, column, point_at(index, first),
                   point_at(index, POINT_LATE) + is_late);
}

void reserve_fixed_registers(Allocator *allocator, const Scan *scan) {
    const MachineFunction *function = allocator->function;
    FOR_EACH_BIT (class_id, scan->classes) {
        open_file(allocator, class_id);
    }
    const Constrained *lists = &allocator->constrained;
    for (uint32_t i = 0; i < lists->fixed_operands.count; i++) {
        reserve_for_operand(allocator, lists->fixed_operands.items[i]);
    }
    for (uint32_t i = 0; i < lists->calls.count; i++) {
        uint32_t index = lists->calls.items[i];
        reserve(allocator, clobbered_by_call(allocator, &function->instructions.items[index]),
                point_at(index, POINT_LATE), point_at(index, POINT_NEXT));
    }
    for (BlockId id = 0; allocator->is_frameless != NULL && id < function->blocks.count; id++) {
        const MachineBlock *block = machine_block(allocator, id);
        if (allocator->is_frameless[id]) {
            reserve(allocator, allocator->target->callee_saved, block_start(block),
                    block_end(block));
        }
    }
    FOR_EACH_BIT (class_id, scan->classes) {
        RegisterFile *file = &allocator->files[class_id];
        file->taken = occupancy_copy(allocator->arena, &file->fixed, allocator->end);
    }
}

static IndexVector *unlisted_with(Allocator *allocator, Register reg) {
    return &allocator->unlisted[allocator->target->callee_saved >> reg & 1];
}

void assign_register(Allocator *allocator, RangeId id, Register reg) {
    LiveRange *range = &allocator->ranges.items[id];
    RegisterFile *file = &allocator->files[range->register_class];
    unsigned column = register_column(reg);
    range->reg = reg;
    allocator->bundles.items[range->bundle].reg = reg;
    if (file->unsaved & column_bit(column)) {
        file->unsaved &= ~column_bit(column);
        allocator->cost_of_not_saving = 0;
    }
    const Segment *end = range->segments + range->segment_count;
    for (const Segment *segment = range->segments; segment < end; segment++) {
        occupancy_take(&file->taken, column, segment->from, segment->to);
    }
    IndexVector *unlisted = unlisted_with(allocator, reg);
    VECTOR_PUSH(allocator->arena, unlisted, id);
    note_decision(allocator, id, "gets", reg);
}

static uint32_t *newest_assignment(const Allocator *allocator, Register reg, uint32_t bucket) {
    const RegisterFile *file = &allocator->files[register_class(reg)];
    return &file->newest_assignment[((size_t)bucket * MAX_COLUMNS) + register_column(reg)];
}

static void list_assignment(Allocator *allocator, RangeId id) {
    const LiveRange *range = &allocator->ranges.items[id];
    RegisterFile *file = &allocator->files[range->register_class];
    if (file->newest_assignment == NULL) {
        size_t bucket_count = (allocator->end / POINTS_PER_BUCKET) + 1;
        file->newest_assignment = ARENA_ONES(allocator->arena, uint32_t, bucket_count *MAX_COLUMNS);
        VECTOR_RESERVE(allocator->arena, &allocator->assignments, allocator->ranges.count);
    }
    for (uint32_t i = 0; i < range->segment_count; i++) {
        Segment segment = range->segments[i];
        for (uint32_t bucket = segment.from / POINTS_PER_BUCKET;
             bucket <= (segment.to - 1) / POINTS_PER_BUCKET; bucket++) {
            uint32_t *newest = newest_assignment(allocator, range->reg, bucket);
            VECTOR_PUSH(allocator->arena, &allocator->assignments,
                        (Assignment){segment.from, segment.to, id, *newest});
            *newest = allocator->assignments.count - 1;
        }
    }
}

void list_assignments(Allocator *allocator, Register reg) {
    IndexVector *unlisted = unlisted_with(allocator, reg);
    for (uint32_t i = 0; i < unlisted->count; i++) {
        list_assignment(allocator, unlisted->items[i]);
    }
    unlisted->count = 0;
}

void unassign_register(Allocator *allocator, RangeId id) {
    LiveRange *range = &allocator->ranges.items[id];
    Occupancy *taken = &allocator->files[range->register_class].taken;
    note_decision(allocator, id, "is evicted from", range->reg);
    for (uint32_t i = 0; i < range->segment_count; i++) {
        occupancy_release(taken, register_column(range->reg), range->segments[i].from,
                          range->segments[i].to);
    }
    range->reg = NO_REGISTER;
}

// A range must hold the register there.
const Assignment *find_assignment(const Allocator *allocator, Register reg, ProgramPoint point) {
    const Assignment *assignments = allocator->assignments.items;
    const Assignment *assignment =
        &assignments[*newest_assignment(allocator, reg, point / POINTS_PER_BUCKET)];
    while (point < assignment->from || point >= assignment->to) {
        assignment = &assignments[assignment->older];
    }
    return assignment;
}
