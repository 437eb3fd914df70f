// Groups a loop's values into packs, each of which becomes one vector.
//
// It starts from seeds: adjacent stores, the terms of a reduction, and accumulators that are fed by
// adjacent loads. The operands of a pack are packs again, down to loads and invariants. No lane
// ever changes its place, so each computes just what the loop did.
#include "lower/vectorize/plan.h"

enum {
    LANE_SIZES = 4 // 1, 2, 4 and 8 bytes
};

// Operations

#define IN_ANY_LANE(name) {SSA_V128_##name, SSA_V128_##name, SSA_V128_##name, SSA_V128_##name}
#define IN_INTEGER_LANES(name) \
    {SSA_I8X16_##name, SSA_I16X8_##name, SSA_I32X4_##name, SSA_I64X2_##name}
#define IN_FULL_LANES(name) {[2] = SSA_I32X4_##name, SSA_I64X2_##name}
#define IN_FLOAT_LANES(name) {[2] = SSA_F32X4_##name, SSA_F64X2_##name}

// A lane of 1 or 2 bytes holds the low bits of an i32, so it has only the operations whose low bits
// depend on no others.
static const uint16_t lane_operations[SSA_SCALAR_OP_COUNT][LANE_SIZES] = {
    [SSA_ADD] = IN_INTEGER_LANES(ADD),
    [SSA_SUB] = IN_INTEGER_LANES(SUB),
    [SSA_MUL] = {[1] = SSA_I16X8_MUL, SSA_I32X4_MUL},
    [SSA_AND] = IN_ANY_LANE(AND),
    [SSA_OR] = IN_ANY_LANE(OR),
    [SSA_XOR] = IN_ANY_LANE(XOR),
    [SSA_SHL] = IN_FULL_LANES(SHL),
    [SSA_SHR_S] = IN_FULL_LANES(SHR_S),
    [SSA_SHR_U] = IN_FULL_LANES(SHR_U),
    [SSA_EXTEND8_S] = {[2] = SSA_I32X4_SHR_S}, // after a shift the other way
    [SSA_EXTEND16_S] = {[2] = SSA_I32X4_SHR_S},
    [SSA_EQ] = IN_FULL_LANES(EQ),
    [SSA_NE] = IN_FULL_LANES(NE),
    [SSA_LT_S] = IN_FULL_LANES(LT_S),
    [SSA_GT_S] = IN_FULL_LANES(GT_S),
    [SSA_LE_S] = IN_FULL_LANES(LE_S),
    [SSA_GE_S] = IN_FULL_LANES(GE_S),
    [SSA_LT_U] = {[2] = SSA_I32X4_LT_U},
    [SSA_GT_U] = {[2] = SSA_I32X4_GT_U},
    [SSA_LE_U] = {[2] = SSA_I32X4_LE_U},
    [SSA_GE_U] = {[2] = SSA_I32X4_GE_U},
    [SSA_FEQ] = IN_FLOAT_LANES(EQ),
    [SSA_FNE] = IN_FLOAT_LANES(NE),
    [SSA_FLT] = IN_FLOAT_LANES(LT),
    [SSA_FGT] = IN_FLOAT_LANES(GT),
    [SSA_FLE] = IN_FLOAT_LANES(LE),
    [SSA_FGE] = IN_FLOAT_LANES(GE),
    [SSA_FADD] = IN_FLOAT_LANES(ADD),
    [SSA_FSUB] = IN_FLOAT_LANES(SUB),
    [SSA_FMUL] = IN_FLOAT_LANES(MUL),
    [SSA_FDIV] = IN_FLOAT_LANES(DIV),
    [SSA_FMIN] = IN_FLOAT_LANES(MIN),
    [SSA_FMAX] = IN_FLOAT_LANES(MAX),
    [SSA_FABS] = IN_FLOAT_LANES(ABS),
    [SSA_FNEG] = IN_FLOAT_LANES(NEG),
    [SSA_FSQRT] = IN_FLOAT_LANES(SQRT),
    [SSA_FCEIL] = IN_FLOAT_LANES(CEIL),
    [SSA_FFLOOR] = IN_FLOAT_LANES(FLOOR),
    [SSA_FTRUNC] = IN_FLOAT_LANES(TRUNC),
    [SSA_FNEAREST] = IN_FLOAT_LANES(NEAREST),
    [SSA_CONVERT_S] = {[2] = SSA_F32X4_CONVERT_I32X4_S},
    [SSA_CONVERT_U] = {[2] = SSA_F32X4_CONVERT_I32X4_U},
    [SSA_TRUNC_SAT_S] = {[2] = SSA_I32X4_TRUNC_SAT_F32X4_S},
    [SSA_SELECT] = {[2] = SSA_V128_BITSELECT, SSA_V128_BITSELECT},
};

SsaOp operation_in_lanes(SsaOp op, unsigned lane_size) {
    if (lane_size < sizeof(SsaVector) && !is_extreme(op)) {
        return op < SSA_SCALAR_OP_COUNT ? lane_operations[op][__builtin_ctz(lane_size)]
                                        : SSA_NOTHING;
    }
    return ssa_op_can_be_wide(op) ? op : SSA_NOTHING;
}

// Growing packs

// In lanes a comparison gives a mask, which only a select or a count can use.
static bool gives_mask(const VectorPlan *plan, SsaValue source) {
    return is_in_loop(plan, source) && ssa_op_has(ssa_at(plan->input, source)->op, SSA_COMPARES);
}

// Gives the pack of these sources. If it is new, it is still to be described.
static PackId ask_for_pack(VectorPlan *plan, const SsaValue *sources, unsigned count,
                           unsigned lane_size) {
    Pack pack = {.count = (uint8_t)count,
                 .lane_size = (uint8_t)lane_size,
                 .operands = {NO_PACK, NO_PACK, NO_PACK},
                 .earlier = NO_PACK};
    memcpy(pack.sources, sources, count * sizeof *sources);
    if (is_in_loop(plan, sources[0])) {
        pack.earlier = node_of(plan, sources[0])->last_pack;
        for (PackId id = pack.earlier; id != NO_PACK; id = plan->packs.items[id].earlier) {
            const Pack *known = &plan->packs.items[id];
            if (known->count == count && known->lane_size == lane_size &&
                memcmp(known->sources, pack.sources, sizeof pack.sources) == 0) {
                return id;
            }
        }
        node_of(plan, sources[0])->last_pack = plan->packs.count;
    }
    VECTOR_PUSH(plan->input->arena, &plan->packs, pack);
    return plan->packs.count - 1;
}

static void drop_packs(VectorPlan *plan, uint32_t kept) {
    while (plan->packs.count > kept) {
        Pack pack = VECTOR_POP(&plan->packs);
        if (is_in_loop(plan, pack.sources[0])) {
            node_of(plan, pack.sources[0])->last_pack = pack.earlier;
        }
    }
    plan->described_count = kept;
}

static bool ask_for_operand(VectorPlan *plan, Pack *pack, unsigned number, const SsaValue *sources,
                            bool is_mask) {
    pack->operands[number] = ask_for_pack(plan, sources, pack->count, pack->lane_size);
    return gives_mask(plan, sources[0]) == is_mask;
}

static Stream *stream_of(VectorPlan *plan, SsaValue access) {
    return &plan->streams[node_of(plan, access)->stream];
}

// Whether each access is so many bytes after the one before it, from turn to turn too. Where the
// step is a variable, it is taken to be what makes them adjacent.
static bool are_spaced(VectorPlan *plan, const Pack *pack, int32_t spacing) {
    const Node *first = node_of(plan, pack->sources[0]);
    Step step = stream_of(plan, pack->sources[0])->step;
    bool may_assume = is_variable(step) && spacing != 0;
    for (unsigned lane = 1; lane < pack->count; lane++) {
        const Node *node = node_of(plan, pack->sources[lane]);
        if (node->stream == first->stream
                ? node->displacement != first->displacement + (int32_t)lane * spacing
                : !may_assume || !steps_equal(plan->streams[node->stream].step, step)) {
            return false;
        }
    }
    return plan->turns == 1 || may_assume || step_is(step, pack->count * spacing);
}

static bool describe_access(VectorPlan *plan, Pack *pack) {
    const OpcodeInfo *info = access_info(plan, pack->sources[0]);
    unsigned size = info->access_size;
    bool fills_lane = size == pack->lane_size;
    if (info->access == OPCODE_ACCESS_STORE) {
        SsaValue values[MOST_PACKED] = {0};
        for (unsigned lane = 0; lane < pack->count; lane++) {
            values[lane] = ssa_list(plan->input, ssa_at(plan->input, pack->sources[lane])->list)[1];
        }
        pack->kind = PACK_STORE;
        return are_spaced(plan, pack, (int32_t)size) &&
               ask_for_operand(plan, pack, 0, values, false);
    }
    bool is_plain = info->access == OPCODE_ACCESS_LOAD;
    if (are_spaced(plan, pack, 0)) {
        pack->kind = PACK_REPEATED_LOAD;
        return is_plain || info->access == OPCODE_ACCESS_LOAD_SPLAT;
    }
    bool extends = is_plain ? size < pack->lane_size && 4 * size >= pack->lane_size
                            : info->access >= OPCODE_ACCESS_LOAD_8X8 &&
                                  info->access <= OPCODE_ACCESS_LOAD_32X2;
    pack->kind = PACK_LOAD;
    return ((is_plain && fills_lane) || extends) && are_spaced(plan, pack, (int32_t)size);
}

// Takes the operands of an operation that commutes in the order that matches the first lane's.
static SsaValue operand_in_lane(const VectorPlan *plan, const Pack *pack, unsigned lane,
                                unsigned number) {
    const SsaFunction *input = plan->input;
    const SsaInstruction *model = ssa_at(input, pack->sources[0]);
    const SsaValue *operands = ssa_at(input, pack->sources[lane])->operands;
    bool is_exchanged = ssa_op_has(model->op, SSA_COMMUTES) &&
                        ssa_at(input, operands[0])->op != ssa_at(input, model->operands[0])->op;
    return operands[number ^ is_exchanged];
}

static bool stays_scalar(const VectorPlan *plan, const SsaInstruction *model, unsigned number) {
    if (model->op >= SSA_SCALAR_OP_COUNT) {
        return ssa_at(plan->input, model->operands[number])->type != SSA_V128;
    }
    return number == 1 && model->op >= SSA_SHL && model->op <= SSA_SHR_U;
}

static bool describe_operation(VectorPlan *plan, Pack *pack) {
    const SsaInstruction *model = ssa_at(plan->input, pack->sources[0]);
    pack->kind = PACK_OPERATION;
    pack->op = operation_in_lanes(model->op, pack->lane_size);
    if (pack->op == SSA_NOTHING) {
        return false;
    }
    for (unsigned number = 0; number < ssa_op_info[model->op].operand_count; number++) {
        SsaValue operands[MOST_PACKED] = {0};
        for (unsigned lane = 0; lane < pack->count; lane++) {
            operands[lane] = operand_in_lane(plan, pack, lane, number);
        }
        bool fits = stays_scalar(plan, model, number)
                        ? are_same(operands, pack->count) && !is_in_loop(plan, operands[0])
                        : ask_for_operand(plan, pack, number, operands,
                                          model->op == SSA_SELECT && number == 0);
        if (!fits) {
            return false;
        }
    }
    return true;
}

static bool describe_accumulator(VectorPlan *plan, Pack *pack) {
    SsaValue next[MOST_PACKED] = {0};
    for (unsigned lane = 0; lane < pack->count; lane++) {
        next[lane] = next_value(plan, pack->sources[lane]);
    }
    pack->kind = PACK_ACCUMULATOR;
    return ask_for_operand(plan, pack, 0, next, false);
}

// If the operand needs the pack itself, scheduling finds that out.
static bool describe_shifted(VectorPlan *plan, Pack *pack) {
    SsaValue lower[MOST_PACKED] = {0};
    memcpy(lower, pack->sources + 1, (pack->count - 1) * sizeof *lower);
    lower[pack->count - 1] = next_value(plan, pack->sources[0]);
    pack->kind = PACK_SHIFTED;
    return ask_for_operand(plan, pack, 0, lower, false);
}

static bool are_alike(const VectorPlan *plan, SsaValue left, SsaValue right) {
    const SsaFunction *input = plan->input;
    const SsaInstruction *one = ssa_at(input, left);
    const SsaInstruction *other = ssa_at(input, right);
    if (one->type != other->type || is_in_loop(plan, left) != is_in_loop(plan, right)) {
        return false;
    }
    if (!is_in_loop(plan, left)) {
        return true;
    }
    if (one->op != other->op) {
        return false;
    }
    if (one->op == SSA_I8X16_SHUFFLE) {
        return memcmp(&input->vectors.items[one->index], &input->vectors.items[other->index],
                      sizeof(SsaVector)) == 0;
    }
    return one->op != SSA_WASM || access_info(plan, left) == access_info(plan, right);
}

static bool fits_lane(const VectorPlan *plan, SsaValue source, unsigned lane_size) {
    SsaType type = ssa_at(plan->input, source)->type;
    return type == SSA_VOID || gives_mask(plan, source) ||
           (type != SSA_REF && ssa_type_size(type) == lane_size) ||
           (type == SSA_I32 && lane_size < sizeof(uint32_t));
}

static bool describe_pack(VectorPlan *plan, Pack *pack) {
    SsaValue model = pack->sources[0];
    bool is_uniform = true;
    for (unsigned lane = 1; lane < pack->count; lane++) {
        is_uniform &= are_alike(plan, model, pack->sources[lane]);
    }
    if (!fits_lane(plan, model, pack->lane_size)) {
        return false;
    }
    if (is_in_loop(plan, model) && ssa_at(plan->input, model)->op == SSA_PARAMETER) {
        return pack->lane_size >= sizeof(uint32_t) &&
               (is_uniform && plan->turns == 1 ? describe_accumulator(plan, pack)
                                               : describe_shifted(plan, pack));
    }
    if (!is_uniform) {
        return false;
    }
    if (!is_in_loop(plan, model)) {
        pack->kind = PACK_INVARIANT;
        return pack->lane_size >= sizeof(uint32_t) || are_same(pack->sources, pack->count);
    }
    return ssa_at(plan->input, model)->op == SSA_WASM ? describe_access(plan, pack)
                                                      : describe_operation(plan, pack);
}

// Describes the packs that have been asked for, and those that they ask for.
static bool grow_packs(VectorPlan *plan) {
    for (; plan->described_count < plan->packs.count; plan->described_count++) {
        Pack pack = plan->packs.items[plan->described_count];
        if (plan->budget == 0 || !describe_pack(plan, &pack)) {
            return false;
        }
        plan->budget--;
        plan->packs.items[plan->described_count] = pack;
    }
    return true;
}

// Seeds

// For a seed of which each turn has so many lanes. Gives how many of them go in one pack, or 0.
static unsigned choose_turns(VectorPlan *plan, unsigned lanes, unsigned lane_size) {
    unsigned count = MIN(lanes, plan->width / lane_size);
    if (lane_size >= plan->width || count == 0 || count > MOST_PACKED || !is_power_of_two(count)) {
        return 0;
    }
    unsigned turns = plan->width / (count * lane_size);
    plan->turns = plan->turns == 0 ? turns : plan->turns;
    return plan->turns == turns ? count : 0;
}

static bool is_unpacked_store(const VectorPlan *plan, SsaValue source) {
    const Node *node = node_of(plan, source);
    return node->is_access && !node->is_covered && ssa_at(plan->input, source)->type == SSA_VOID;
}

// The store that comes first by stream and then by displacement, or NO_VALUE.
static SsaValue take_lowest_store(VectorPlan *plan) {
    SsaValue lowest = NO_VALUE;
    for (SsaValue source = plan->first; source < plan->end; source++) {
        const Node *node = node_of(plan, source);
        if (is_unpacked_store(plan, source) &&
            (lowest == NO_VALUE || node->stream < node_of(plan, lowest)->stream ||
             (node->stream == node_of(plan, lowest)->stream &&
              node->displacement < node_of(plan, lowest)->displacement))) {
            lowest = source;
        }
    }
    if (lowest != NO_VALUE) {
        node_of(plan, lowest)->is_covered = true;
    }
    return lowest;
}

// How many elements a turn stores, if they are adjacent, where it stores the one that was just
// taken.
static unsigned count_elements(VectorPlan *plan, SsaValue store) {
    Step step = stream_of(plan, store)->step;
    if (!is_variable(step)) {
        return (unsigned)step.constant / access_info(plan, store)->access_size;
    }
    unsigned count = 1;
    for (SsaValue source = plan->first; source < plan->end; source++) {
        count +=
            is_unpacked_store(plan, source) && steps_equal(stream_of(plan, source)->step, step);
    }
    return count;
}

// A narrow store cuts down lanes of `least_lane_size`.
static bool pack_stores(VectorPlan *plan, unsigned least_lane_size) {
    SsaValue stores[MOST_PACKED];
    while ((stores[0] = take_lowest_store(plan)) != NO_VALUE) {
        unsigned size = MAX(access_info(plan, stores[0])->access_size, least_lane_size);
        unsigned count = choose_turns(plan, count_elements(plan, stores[0]), size);
        for (unsigned lane = 1; lane < count; lane++) {
            stores[lane] = take_lowest_store(plan);
            count = stores[lane] == NO_VALUE ? 0 : count;
        }
        if (count == 0) {
            return false;
        }
        ask_for_pack(plan, stores, count, size);
        if (!grow_packs(plan)) {
            return false;
        }
    }
    return true;
}

// These are exact in any order.
static bool can_reduce(SsaOp op) {
    return op == SSA_ADD || op == SSA_OR || op == SSA_XOR || op == SSA_I8X16_ADD ||
           op == SSA_I16X8_ADD || op == SSA_I32X4_ADD || op == SSA_I64X2_ADD || op == SSA_V128_OR ||
           op == SSA_V128_XOR || is_extreme(op);
}

// The operation that gives the value. Wasm has no minimum or maximum of scalar integers, so a
// select that is one counts as the operation on lanes.
static SsaOp joining_operation(const VectorPlan *plan, SsaValue value) {
    const SsaInstruction *select = ssa_at(plan->input, value);
    if (select->op != SSA_SELECT || select->type != SSA_I32) {
        return select->op;
    }
    const SsaInstruction *test = ssa_at(plan->input, select->operands[0]);
    bool is_mirrored = test->operands[0] != select->operands[1];
    if (!ssa_op_has(test->op, SSA_COMPARES) || test->operands[is_mirrored] != select->operands[1] ||
        test->operands[!is_mirrored] != select->operands[2]) {
        return SSA_SELECT;
    }
    switch (is_mirrored ? ssa_mirror_comparison(test->op) : test->op) {
    case SSA_LT_S:
        return SSA_I32X4_MIN_S;
    case SSA_LT_U:
        return SSA_I32X4_MIN_U;
    case SSA_GT_S:
        return SSA_I32X4_MAX_S;
    case SSA_GT_U:
        return SSA_I32X4_MAX_U;
    default:
        return SSA_SELECT;
    }
}

// Lists what a turn adds to the parameter, in the order of the code or against it. Gives how many,
// or 0.
static unsigned list_terms(const VectorPlan *plan, SsaValue parameter, SsaOp op, bool is_reversed,
                           SsaValue *terms) {
    SsaValue pending[MOST_PACKED + 1] = {next_value(plan, parameter)};
    unsigned pending_count = 1;
    unsigned count = 0;
    unsigned sum_count = 0;
    unsigned occurrences = 0;
    while (pending_count > 0) {
        SsaValue value = pending[--pending_count];
        const SsaInstruction *sum = ssa_at(plan->input, value);
        if (value == parameter) {
            occurrences++;
        } else if (is_in_loop(plan, value) && joining_operation(plan, value) == op) {
            if (++sum_count > MOST_PACKED) {
                return 0;
            }
            const SsaValue *operands = sum->operands + (sum->op == SSA_SELECT);
            pending[pending_count++] = operands[0];
            pending[pending_count++] = operands[1];
        } else {
            unsigned place = count++;
            for (; place > 0 && (terms[place - 1] > value) != is_reversed; place--) {
                terms[place] = terms[place - 1];
            }
            terms[place] = value;
        }
    }
    return occurrences == 1 ? count : 0;
}

static bool pack_reduction(VectorPlan *plan, SsaValue parameter, bool is_reversed) {
    SsaOp op = joining_operation(plan, next_value(plan, parameter));
    SsaValue terms[MOST_PACKED + 1];
    unsigned term_count = can_reduce(op) ? list_terms(plan, parameter, op, is_reversed, terms) : 0;
    unsigned lane_size = ssa_type_size(ssa_at(plan->input, parameter)->type);
    unsigned count = choose_turns(plan, term_count, lane_size);
    if (count == 0 || term_count % count != 0) {
        return false;
    }
    for (unsigned first = 0; first < term_count; first += count) {
        PackId pack = ask_for_pack(plan, terms + first, count, lane_size);
        bool counts = gives_mask(plan, terms[first]);
        VECTOR_PUSH(plan->input->arena, &plan->reductions,
                    (Reduction){.parameter = parameter, .op = op, .terms = pack, .counts = counts});
        if (counts && op != SSA_ADD) {
            return false;
        }
    }
    return grow_packs(plan);
}

static bool pack_reductions(VectorPlan *plan, const SsaValue *parameters, unsigned count,
                            bool is_reversed) {
    uint32_t kept = plan->packs.count;
    uint32_t turns = plan->turns;
    for (unsigned i = 0; i < count; i++) {
        if (!pack_reduction(plan, parameters[i], is_reversed)) {
            drop_packs(plan, kept);
            plan->reductions.count = 0;
            plan->turns = turns;
            return false;
        }
    }
    return true;
}

// Whether the accumulators make a pack. It must read adjacent places, or any order would do.
static bool try_accumulators(VectorPlan *plan, const SsaValue *group, unsigned count, bool keeps) {
    uint32_t kept = plan->packs.count;
    ask_for_pack(plan, group, count, ssa_type_size(ssa_at(plan->input, group[0])->type));
    bool fits = grow_packs(plan);
    bool loads = false;
    for (PackId id = kept; fits && id < plan->packs.count; id++) {
        fits = plan->packs.items[id].kind != PACK_SHIFTED;
        for (unsigned i = 0; i < SSA_INLINE_OPERANDS; i++) {
            PackId operand = plan->packs.items[id].operands[i];
            loads |= operand != NO_PACK && plan->packs.items[operand].kind == PACK_LOAD;
        }
    }
    if (!fits || !loads || !keeps) {
        drop_packs(plan, kept);
    }
    return fits && loads;
}

// Fills a vector with accumulators, of which `first` is the lowest, one lane at a time.
static void pack_accumulators_from(VectorPlan *plan, SsaValue first, const SsaValue *parameters,
                                   unsigned count) {
    unsigned lane_size = ssa_type_size(ssa_at(plan->input, first)->type);
    unsigned lanes = choose_turns(plan, plan->width / lane_size, lane_size);
    SsaValue group[MOST_PACKED] = {first};
    for (unsigned lane = 1; lane < lanes; lane++) {
        bool is_found = false;
        for (unsigned i = 0; i < count && !is_found && plan->budget > 0; i++) {
            group[lane] = parameters[i];
            is_found = !node_of(plan, group[lane])->is_covered &&
                       try_accumulators(plan, group, lane + 1, lane + 1 == lanes);
        }
        if (!is_found) {
            return;
        }
    }
    for (unsigned lane = 0; lane < lanes; lane++) {
        node_of(plan, group[lane])->is_covered = true;
    }
}

static void cover_packed_parameters(const VectorPlan *plan) {
    for (PackId id = 0; id < plan->packs.count; id++) {
        const Pack *pack = &plan->packs.items[id];
        for (unsigned lane = 0; lane < carried_count(pack); lane++) {
            node_of(plan, pack->sources[lane])->is_covered = true;
        }
    }
}

static bool pack_accumulators(VectorPlan *plan, const SsaValue *parameters, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (!node_of(plan, parameters[i])->is_covered) {
            pack_accumulators_from(plan, parameters[i], parameters, count);
            cover_packed_parameters(plan);
        }
    }
    for (unsigned i = 0; i < count; i++) {
        if (!node_of(plan, parameters[i])->is_covered) {
            return false;
        }
    }
    return true;
}

// A vector that spans several turns fixes the step of its streams.
static bool assume_steps(VectorPlan *plan) {
    for (PackId id = 0; plan->turns > 1 && id < plan->packs.count; id++) {
        const Pack *pack = &plan->packs.items[id];
        for (unsigned lane = 0; is_adjacent_access(pack) && lane < pack->count; lane++) {
            Step *step = &stream_of(plan, pack->sources[lane])->step;
            int32_t needed = pack->count * access_info(plan, pack->sources[0])->access_size;
            if (!is_variable(*step) && step->constant != needed) {
                return false;
            }
            *step = (Step){.constant = needed};
        }
    }
    return true;
}

// Narrow lanes do more at once, but have few operations.
static bool pack_stores_in_any_lanes(VectorPlan *plan) {
    if (pack_stores(plan, 1)) {
        return true;
    }
    drop_packs(plan, 0);
    plan->turns = 0;
    for (SsaValue source = plan->first; source < plan->end; source++) {
        node_of(plan, source)->is_covered = false;
    }
    return pack_stores(plan, sizeof(uint32_t));
}

bool find_packs(VectorPlan *plan) {
    if (!pack_stores_in_any_lanes(plan)) {
        return false;
    }
    cover_packed_parameters(plan);
    SsaValue parameters[MOST_ACCUMULATORS];
    unsigned count = 0;
    FOR_EACH_LIVE_PARAMETER(parameter, plan->input, plan->header) {
        const Node *node = node_of(plan, parameter);
        if (!node->is_affine && !node->is_covered) {
            if (count == MOST_ACCUMULATORS) {
                return false;
            }
            parameters[count++] = parameter;
        }
    }
    // LLVM puts the last term of an unrolled sum first, since it is the deepest on the stack.
    return (pack_reductions(plan, parameters, count, true) ||
            pack_reductions(plan, parameters, count, false) ||
            pack_accumulators(plan, parameters, count)) &&
           plan->packs.count > 0 && assume_steps(plan);
}
