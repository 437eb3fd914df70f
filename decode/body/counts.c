// Turns counts into branch chances, hot calls and likely targets.
//
// The answers depend only on the instruction's place, so the survey and the build get the same.
#include "decode/body/decoder.h"
#include "wasm/support/sort.h"

enum {
    FEWEST_RUNS = 16,       // of an instruction; fewer tell less than the heuristics do
    RUNS_TO_BE_COLD = 4096, // of a branch, for a way that it never went to count as cold
    WHOLE_WEIGHT = 1 << 20, // of all the targets of a br_table
};

// A target with this share is worth a test of its own.
static const double LIKELY_SHARE = 0.8;

// The counts of the current instruction.
typedef struct Tally {
    const Count *rows;
    uint32_t row_count;
    double total;
    double at_zero; // with the target 0
    Count commonest;
    uint64_t hot_call;
} Tally;

static Tally tally_at(const Counts *counts, size_t offset) {
    uint32_t end = count_starts_up_to(counts->rows, counts->row_count, sizeof(Count), offset);
    Tally tally = {.hot_call = counts->hot_call};
    for (; end > 0 && counts->rows[end - 1].offset == offset; end--) {
        Count row = counts->rows[end - 1];
        tally.rows = &counts->rows[end - 1];
        tally.row_count++;
        tally.total += (double)row.count;
        tally.at_zero += row.target == 0 ? (double)row.count : 0;
        tally.commonest = row.count > tally.commonest.count ? row : tally.commonest;
    }
    return tally;
}

// Where an engine has counted too little, the module's hints may know more.
static Tally tally_here(const BodyDecoder *body) {
    size_t offset = (size_t)(body->place - body->reader.file.data);
    const Counts *hinted = &body->module->hints.counts;
    Tally tally = tally_at(body->counts, offset);
    if (body->counts == hinted || tally.total >= FEWEST_RUNS) {
        return tally;
    }
    Tally from_hints = tally_at(hinted, offset);
    return from_hints.total > tally.total ? from_hints : tally;
}

SsaBranchHint counted_hint(const BodyDecoder *body) {
    Tally tally = tally_here(body);
    if (tally.total < FEWEST_RUNS) {
        return BRANCH_UNKNOWN;
    }
    if (tally.total >= RUNS_TO_BE_COLD && (tally.at_zero == 0 || tally.at_zero == tally.total)) {
        return tally.at_zero == 0 ? BRANCH_LIKELY : BRANCH_UNLIKELY;
    }
    // As if it had gone each way once more, which is Laplace's rule.
    return branch_hint_of_chance((tally.total - tally.at_zero + 1) / (tally.total + 2));
}

CallHeat counted_heat(const BodyDecoder *body) {
    Tally tally = tally_here(body);
    if (tally.total == 0) {
        return tally.row_count > 0 ? CALL_COLD : CALL_UNCOUNTED;
    }
    bool is_hot = tally.total >= FEWEST_RUNS && tally.total >= (double)tally.hot_call;
    return is_hot ? CALL_HOT : CALL_UNCOUNTED;
}

uint32_t likely_target(const BodyDecoder *body, SsaBranchHint *hint) {
    Tally tally = tally_here(body);
    double share = ((double)tally.commonest.count + 1) / (tally.total + 2);
    *hint = branch_hint_of_chance(share);
    return tally.total >= FEWEST_RUNS && share >= LIKELY_SHARE ? tally.commonest.target : NO_INDEX;
}

const uint32_t *counted_weights(const BodyDecoder *body, uint32_t tested) {
    const Switch *table = &body->table;
    Tally tally = tally_here(body);
    double total = tally.total - (tested != NO_INDEX ? (double)tally.commonest.count : 0);
    if (total < FEWEST_RUNS) {
        return NULL;
    }
    // As for a branch, a way that was never taken is cold only after many runs.
    uint32_t least =
        total >= RUNS_TO_BE_COLD ? 0 : (uint32_t)(WHOLE_WEIGHT / total / table->targets.count) + 1;
    uint32_t *weights = ARENA_ARRAY(body->arena, uint32_t, table->targets.count);
    for (uint32_t target = 0; target < table->targets.count; target++) {
        weights[target] = least;
    }
    for (uint32_t index = 0; index < tally.row_count; index++) {
        Count row = tally.rows[index];
        if (row.target != tested && row.target < table->cases.count && row.count > 0) {
            weights[table->cases.items[row.target]] +=
                (uint32_t)(MIN((double)row.count / total, 1) * WHOLE_WEIGHT) + 1;
        }
    }
    return weights;
}
