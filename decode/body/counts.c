// Turns an engine's counts into branch chances, hot calls and likely targets.
//
// The answers depend only on the instruction's place, so the survey and the build get the same.
#include "decode/body/decoder.h"
#include "wasm/support/sort.h"

enum {
    FEWEST_RUNS = 16,       // of an instruction; fewer tell less than the heuristics do
    RUNS_TO_BE_COLD = 4096, // of a branch, for a way that it never went to count as cold
    HOT_CALL_DIVISOR = 16,  // a hot call has this share of the highest count
};

// A target with this share is worth a test of its own.
static const double LIKELY_SHARE = 0.8;

// The counts of the current instruction.
typedef struct Tally {
    bool is_known;
    double total;
    double at_zero; // with the target 0
    Count commonest;
} Tally;

static Tally tally_here(const BodyDecoder *body) {
    const Guidance *guidance = body->guidance;
    size_t offset = (size_t)(body->place - body->reader.file.data);
    uint32_t end =
        count_starts_up_to(guidance->counts, guidance->count_count, sizeof(Count), offset);
    Tally tally = {0};
    for (; end > 0 && guidance->counts[end - 1].offset == offset; end--) {
        Count row = guidance->counts[end - 1];
        tally.is_known = true;
        tally.total += (double)row.count;
        tally.at_zero += row.target == 0 ? (double)row.count : 0;
        tally.commonest = row.count > tally.commonest.count ? row : tally.commonest;
    }
    return tally;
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
        return tally.is_known ? CALL_COLD : CALL_UNCOUNTED;
    }
    bool is_hot = tally.total >= FEWEST_RUNS &&
                  tally.total * HOT_CALL_DIVISOR >= (double)body->guidance->highest_count;
    return is_hot ? CALL_HOT : CALL_UNCOUNTED;
}

uint32_t likely_target(const BodyDecoder *body, SsaBranchHint *hint) {
    Tally tally = tally_here(body);
    double share = ((double)tally.commonest.count + 1) / (tally.total + 2);
    *hint = branch_hint_of_chance(share);
    return tally.total >= FEWEST_RUNS && share >= LIKELY_SHARE ? tally.commonest.target : NO_INDEX;
}
