// Draws the allocation as SVG: a row for each register and slot, and a bar for each placement.
#include "runtime/cli/explain/explain.h"

enum {
    LEFT_MARGIN = 52,
    TOP_MARGIN = 16,
    ROW_HEIGHT = 15,
    BAR_HEIGHT = 12,
    TEXT_BASELINE = 10,
    // Instructions are spread over about this width, within these bounds for each.
    USUAL_WIDTH = 1400,
    NARROWEST_STEP = 4,
    WIDEST_STEP = 40,
    NARROWEST_NAMED_BAR = 30,
    SLOT_SIZE = 8,
    NO_ROW = -1,
};

typedef struct Chart {
    Text *page;
    const MachineFunction *function;
    int *rows; // by place: a register's number, or REGISTER_COUNT more than a slot's
    uint32_t place_count;
    int height;
    uint32_t step;
    uint32_t *definitions; // by vreg: its instruction
    const Explanation *explanation;
} Chart;

// Null for a constant.
static int *row_of(const Chart *chart, Location location) {
    if (location_kind(location) == LOCATION_REGISTER) {
        return &chart->rows[location];
    }
    return location_kind(location) == LOCATION_SLOT
               ? &chart->rows[REGISTER_COUNT + location_number(location) / SLOT_SIZE]
               : NULL;
}

static uint64_t left_of(const Chart *chart, uint32_t instruction) {
    return LEFT_MARGIN + (uint64_t)instruction * chart->step;
}

static int top_of(int row) {
    return TOP_MARGIN + row * ROW_HEIGHT;
}

static void number_rows(Chart *chart, const AllocationReport *report) {
    chart->place_count = REGISTER_COUNT + chart->function->spill_bytes / SLOT_SIZE;
    chart->rows = ARENA_ONES(chart->function->arena, int, chart->place_count);
    for (uint32_t index = 0; index < report->placements.count; index++) {
        int *row = row_of(chart, report->placements.items[index].location);
        if (row != NULL) {
            *row = 0;
        }
    }
    int count = 0;
    for (uint32_t place = 0; place < chart->place_count; place++) {
        if (chart->rows[place] != NO_ROW) {
            chart->rows[place] = count++;
        }
    }
    chart->height = top_of(count);
}

static void find_definitions(Chart *chart) {
    const MachineFunction *function = chart->function;
    chart->definitions = ARENA_ZEROS(function->arena, uint32_t, function->vregs.count);
    for (uint32_t index = 0; index < function->instructions.count; index++) {
        const MachineInstruction *instruction = &function->instructions.items[index];
        const MachineOperand *operands = machine_operands(function, instruction);
        for (uint32_t operand = 0; operand < instruction->operand_count; operand++) {
            if (!operand_is_use(&operands[operand]) && operands[operand].vreg != NO_VREG) {
                chart->definitions[operands[operand].vreg] = index;
            }
        }
    }
}

static void draw_axes(const Chart *chart) {
    const MachineFunction *function = chart->function;
    for (BlockId id = 0; id < function->blocks.count; id++) {
        const MachineBlock *block = &function->blocks.items[id];
        unsigned long long left = left_of(chart, block->first);
        unsigned long long width = left_of(chart, block->end) - left;
        if (block->loop != NO_BLOCK) {
            text_print(chart->page,
                       "<rect class=\"loop\" x=\"%llu\" width=\"%llu\" height=\"%d\"/>", left,
                       width, chart->height);
        }
        text_print(chart->page, "<path class=\"edge\" d=\"M%llu 0V%d\"/>", left, chart->height);
        if (width >= NARROWEST_NAMED_BAR) {
            text_print(chart->page, "<text x=\"%llu\" y=\"%d\">b%u</text>\n", left + 2,
                       TEXT_BASELINE, id);
        }
    }
    for (uint32_t place = 0; place < chart->place_count; place++) {
        if (chart->rows[place] != NO_ROW) {
            text_print(chart->page, "<text y=\"%d\">", top_of(chart->rows[place]) + TEXT_BASELINE);
            machine_print_location(
                chart->page, function,
                place < REGISTER_COUNT
                    ? place
                    : location_of(LOCATION_SLOT, (place - REGISTER_COUNT) * SLOT_SIZE));
            text_print(chart->page, "</text>\n");
        }
    }
}

static void draw_placement(const Chart *chart, const Placement *placement) {
    const int *row = row_of(chart, placement->location);
    if (row == NULL) {
        return;
    }
    // A value is written in the middle of one instruction, and last read in the middle of another.
    // Where it comes from elsewhere, or outlives its block, the bar goes on to the edge.
    const MachineInstruction *instructions = chart->function->instructions.items;
    uint32_t definition = chart->definitions[placement->vreg];
    bool ends_block = placement->end == chart->function->instructions.count ||
                      instructions[placement->end].opcode == MACHINE_LABEL;
    bool is_written =
        definition == placement->first && instructions[definition].opcode != MACHINE_LABEL;
    unsigned long long left = left_of(chart, placement->first) + (is_written ? chart->step / 2 : 0);
    unsigned long long right = left_of(chart, placement->end) - (ends_block ? 0 : chart->step / 2);
    unsigned long long width = MAX(right, left + NARROWEST_STEP) - left - 1;
    text_print(chart->page,
               "<rect x=\"%llu\" y=\"%d\" width=\"%llu\" height=\"%d\" rx=\"3\" "
               "fill=\"hsl(%u 65%% 76%%)\" data-at=\"%u\"><title>v%u</title></rect>\n",
               left, top_of(*row), width, BAR_HEIGHT, vreg_hue(placement->vreg),
               link_of(chart->explanation,
                       ssa_at(chart->function->ssa, instructions[definition].origin)->position),
               placement->vreg);
    if (width >= NARROWEST_NAMED_BAR) {
        text_print(chart->page, "<text class=\"name\" x=\"%llu\" y=\"%d\">v%u</text>", left + 3,
                   top_of(*row) + TEXT_BASELINE, placement->vreg);
    }
}

static void draw_move(const Chart *chart, const MachineMove *move) {
    const int *from = row_of(chart, move->from);
    const int *to = row_of(chart, move->to);
    if (from == NULL || to == NULL || *from == NO_ROW || *to == NO_ROW) {
        return;
    }
    bool touches_slot =
        location_kind(move->from) == LOCATION_SLOT || location_kind(move->to) == LOCATION_SLOT;
    unsigned long long x = left_of(chart, move->instruction);
    int end = top_of(*to) + BAR_HEIGHT / 2;
    text_print(
        chart->page,
        "<g class=\"%s\"><path d=\"M%llu %dV%d\"/><circle cx=\"%llu\" cy=\"%d\" r=\"2\"/></g>\n",
        touches_slot ? "spill" : "move", x, top_of(*from) + BAR_HEIGHT / 2, end, x, end);
}

void print_live_range_chart(Text *page, const Explanation *explanation) {
    const MachineFunction *function = explanation->machine;
    uint32_t step = USUAL_WIDTH / function->instructions.count;
    step = MAX(step, NARROWEST_STEP);
    Chart chart = {.page = page,
                   .explanation = explanation,
                   .function = function,
                   .step = MIN(step, WIDEST_STEP)};
    number_rows(&chart, &explanation->report);
    find_definitions(&chart);
    text_print(page, "<svg width=\"%llu\" height=\"%d\">\n",
               (unsigned long long)left_of(&chart, function->instructions.count), chart.height);
    draw_axes(&chart);
    for (uint32_t index = 0; index < explanation->report.placements.count; index++) {
        draw_placement(&chart, &explanation->report.placements.items[index]);
    }
    for (uint32_t index = 0; index < function->moves.count; index++) {
        draw_move(&chart, &function->moves.items[index]);
    }
    text_print(page, "</svg>");
}
