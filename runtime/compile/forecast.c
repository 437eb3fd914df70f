// Ranks callees by the estimated frequencies of the blocks that call them.
#include "runtime/compile/forecast.h"

// Longer calls waste less work on functions that never run, and have fewer ready in time.
enum {
    DISTANCE_OF_NEEDED = 1,
    SHORTEST_CALL = 2,
    DISTANCE_OF_NEXT = 6,
    DISTANCE_OF_PREVIOUS = 7,
    RARER_BY_EACH_STEP = 4, // a call that is this many times rarer is one longer
};

// No call is so rare that it gets no guess once its own function has been called.
static unsigned length_of_call(const SsaBlock *block) {
    unsigned distance = SHORTEST_CALL;
    float frequency = block->frequency * RARER_BY_EACH_STEP;
    while (frequency < 1 && distance + 1 < DISTANCE_LIMIT) {
        frequency *= RARER_BY_EACH_STEP;
        distance++;
    }
    return distance;
}

CalleeList list_callees(Arena *arena, const SsaFunction *function, uint32_t first_function) {
    VECTOR(Callee) callees = {0};
    for (SsaValue value = 0; value < function->instructions.count; value++) {
        const SsaInstruction *call = ssa_at(function, value);
        if (call->op != SSA_CALL && call->op != SSA_TAIL_CALL) {
            continue;
        }
        const SsaBlock *block = ssa_block(function, call->block);
        if (!block->is_cold) {
            VECTOR_PUSH(arena, &callees,
                        (Callee){call->call.function - first_function, length_of_call(block)});
        }
    }
    return (CalleeList){callees.items, callees.count};
}

void forecast_init(Forecast *forecast, Arena *arena, const Function *functions, uint32_t count) {
    *forecast = (Forecast){
        .arena = arena,
        .functions = functions,
        .count = count,
        .distances = arena_allocate_filled(arena, count, sizeof(uint8_t), DISTANCE_LIMIT),
    };
}

void forecast_add_needed(Forecast *forecast, uint32_t index) {
    VECTOR_PUSH(forecast->arena, &forecast->guesses[DISTANCE_OF_NEEDED], index);
}

static void add_guess(Forecast *forecast, uint32_t index, unsigned distance) {
    if (distance < forecast->distances[index]) {
        VECTOR_PUSH(forecast->arena, &forecast->guesses[distance], index);
        forecast->distances[index] = (uint8_t)distance;
    }
}

void forecast_add_callees(Forecast *forecast, uint32_t caller, CalleeList callees) {
    // The first call ends up on top.
    for (uint32_t left = callees.count; left > 0; left--) {
        Callee callee = callees.items[left - 1];
        add_guess(forecast, callee.index, forecast->distances[caller] + callee.distance);
    }
}

void forecast_add_neighbours(Forecast *forecast, uint32_t index) {
    if (index > 0) {
        add_guess(forecast, index - 1, DISTANCE_OF_PREVIOUS);
    }
    if (index + 1 < forecast->count) {
        add_guess(forecast, index + 1, DISTANCE_OF_NEXT);
    }
}

bool forecast_take(Forecast *forecast, uint32_t size_limit, uint32_t *index) {
    for (unsigned distance = 0; distance < DISTANCE_LIMIT; distance++) {
        IndexVector *guesses = &forecast->guesses[distance];
        if (guesses->count > 0 &&
            forecast->functions[VECTOR_LAST(guesses)].body_size <= size_limit) {
            *index = VECTOR_POP(guesses);
            return true;
        }
    }
    return false;
}
