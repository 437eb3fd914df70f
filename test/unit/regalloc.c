// The allocator on random functions, proved by its checker; and the checker on broken allocations.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "munch/munch.h"
#include "regalloc/occupancy.h"
#include "regalloc/regalloc.h"
#include "test/unit/support/random_function.h"

typedef struct Trial {
    uint64_t seed;
    unsigned register_count;
    unsigned block_count;
    CompileOptions options;
    bool has_small_budgets;
    void (*sabotage)(MachineFunction *function);
    CompileCounters counters;
    Arena arena;
    Error error;
} Trial;

// Each is spent at the start, or on the way, or never. Successive seeds go through every mixture.
static AllocationBudgets small_budgets(const Trial *trial) {
    const int64_t amounts[] = {-1, 20 * (int64_t)trial->block_count, INT32_MAX};
    int64_t chosen[4];
    uint64_t digits = trial->seed;
    for (size_t i = 0; i < COUNT_OF(chosen); i++, digits /= COUNT_OF(amounts)) {
        chosen[i] = amounts[digits % COUNT_OF(amounts)];
    }
    return (AllocationBudgets){chosen[0], chosen[1], chosen[2], chosen[3]};
}

static void allocate_and_check(void *context) {
    Trial *trial = context;
    MachineFunction *function =
        random_function(&trial->arena, trial->seed, trial->register_count, trial->block_count);
    machine_verify(function);
    if (trial->has_small_budgets) {
        regalloc_within(function, small_budgets(trial), &trial->options, &trial->counters, NULL);
    } else {
        regalloc_function(function, &trial->options, &trial->counters, NULL);
    }
    regalloc_count_moves(function, &trial->counters);
    if (trial->sabotage != NULL) {
        trial->sabotage(function);
    }
    regalloc_check(function);
}

static bool passes(Trial *trial) {
    error_init(&trial->error);
    arena_init(&trial->arena, &trial->error);
    bool passed = error_catch(&trial->error, allocate_and_check, trial);
    arena_free(&trial->arena);
    return passed;
}

static CompileCounters run_trials(Trial trial, unsigned count) {
    static const unsigned register_counts[] = {FEWEST_RANDOM_REGISTERS, 4, 6, 9, 14};
    unsigned most_blocks = trial.block_count;
    for (trial.seed = 0; trial.seed < count; trial.seed++) {
        trial.register_count = register_counts[trial.seed % COUNT_OF(register_counts)];
        trial.block_count = 1 + (unsigned)(trial.seed * most_blocks / count);
        if (!passes(&trial)) {
            fail_msg("seed %u, %u registers, %u blocks: %s", (unsigned)trial.seed,
                     trial.register_count, trial.block_count, trial.error.message);
        }
    }
    return trial.counters;
}

static void random_functions_are_allocated_right(void **state) {
    (void)state;
    CompileCounters counters = run_trials((Trial){.block_count = 60}, 1500);
    assert_true(counters.evictions > 0);
    assert_true(counters.splits > 0);
    assert_true(counters.rematerializations > 0);
}

static void each_technique_can_be_off(void **state) {
    (void)state;
    for (uint32_t off = TECHNIQUE_EVICTION; off <= TECHNIQUE_SHRINK_WRAPPING; off <<= 1) {
        run_trials((Trial){.block_count = 40, .options.disabled_techniques = off}, 300);
    }
}

static void a_spent_budget_still_gives_a_right_answer(void **state) {
    (void)state;
    Trial trial = {.register_count = 6, .block_count = 9000};
    for (; trial.counters.budgets_spent == 0 && trial.block_count < 100000;
         trial.block_count *= 2) {
        assert_true(passes(&trial));
    }
    assert_int_equal(trial.counters.budgets_spent, 1);
}

static void any_of_the_budgets_may_be_spent(void **state) {
    (void)state;
    CompileCounters counters =
        run_trials((Trial){.block_count = 60, .has_small_budgets = true}, 810);
    assert_true(counters.budgets_spent > 405);
}

static void drop_reloads(MachineFunction *function) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < function->moves.count; i++) {
        if (location_kind(function->moves.items[i].from) != LOCATION_SLOT) {
            function->moves.items[kept++] = function->moves.items[i];
        }
    }
    function->moves.count = kept;
}

static void share_one_slot(MachineFunction *function) {
    for (uint32_t i = 0; i < function->moves.count; i++) {
        if (location_kind(function->moves.items[i].to) == LOCATION_SLOT) {
            function->moves.items[i].to = location_of(LOCATION_SLOT, 0);
        }
    }
}

static void call_everywhere(MachineFunction *function) {
    for (uint32_t i = 0; i < function->instructions.count; i++) {
        function->instructions.items[i].flags |= MACHINE_CALLS;
    }
}

static void forget_saved_registers(MachineFunction *function) {
    function->saved = 0;
}

static void forget_frame(MachineFunction *function) {
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        function->blocks.items[i].has_frame = false;
    }
}

static void the_checker_refutes_wrong_allocations(void **state) {
    (void)state;
    void (*const sabotages[])(MachineFunction *) = {drop_reloads, share_one_slot, call_everywhere,
                                                    forget_saved_registers, forget_frame};
    for (size_t i = 0; i < COUNT_OF(sabotages); i++) {
        for (uint64_t seed = 0; seed < 10; seed++) {
            Trial trial = {
                .seed = seed, .register_count = 4, .block_count = 30, .sabotage = sabotages[i]};
            assert_false(passes(&trial));
            assert_int_equal(trial.error.code, ERROR_INTERNAL);
        }
    }
}

// No operand names it, so only a handler needs it saved.
static void add_callee_saved_register(MachineFunction *function) {
    Target *target = arena_copy(function->arena, function->target, 1, sizeof *target);
    target->callee_saved |= register_bit(target->instance_register - 1);
    function->target = target;
}

static void the_checker_wants_every_register_saved_for_a_handler(void **state) {
    (void)state;
    Trial trial = {.register_count = 4, .block_count = 200, .sabotage = add_callee_saved_register};
    assert_false(passes(&trial));
    assert_non_null(strstr(trial.error.message, "is not saved"));
}

// Only the first rows exist, so a search that went on to the end of the span would fault.
static void a_search_ends_once_no_register_is_free(void **state) {
    (void)state;
    static Row rows[64];
    Occupancy occupancy = {{rows}};
    occupancy_take_columns(&occupancy, 0x6, 100, 101);
    assert_int_equal(occupancy_free(&occupancy, 0x6, 0, 1 << 30), 0);
    assert_int_equal(occupancy_free(&occupancy, 0x7, 0, 2000), 0x1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_functions_are_allocated_right),
        cmocka_unit_test(each_technique_can_be_off),
        cmocka_unit_test(a_spent_budget_still_gives_a_right_answer),
        cmocka_unit_test(any_of_the_budgets_may_be_spent),
        cmocka_unit_test(the_checker_refutes_wrong_allocations),
        cmocka_unit_test(the_checker_wants_every_register_saved_for_a_handler),
        cmocka_unit_test(a_search_ends_once_no_register_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
