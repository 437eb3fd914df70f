// The greedy allocator, phase by phase. docs/regalloc.md explains the whole.
#include "regalloc/scan.h"

enum {
    // Of each costly phase. Compiled programs use a small part of it.
    BUDGET_PER_FUNCTION = 100000,
    BUDGET_PER_INSTRUCTION = 200,
};

void regalloc_function(MachineFunction *function, const CompileOptions *options,
                       CompileCounters *counters, AllocationReport *report) {
    int64_t budget =
        BUDGET_PER_FUNCTION + ((int64_t)BUDGET_PER_INSTRUCTION * function->instructions.count);
    regalloc_within(function, (AllocationBudgets){budget, budget, budget, budget}, options,
                    counters, report);
}

void regalloc_within(MachineFunction *function, AllocationBudgets budgets,
                     const CompileOptions *options, CompileCounters *counters,
                     AllocationReport *report) {
    Allocator allocator = {
        .arena = function->arena,
        .function = function,
        .target = function->target,
        .disabled_techniques = options->disabled_techniques,
        .counters = counters,
        .report = report,
        .end = point_at(function->instructions.count, POINT_GAP),
        .analysis_budget = budgets.analysis,
        .eviction_budget = budgets.eviction,
        .region_budget = budgets.region_splitting,
        .local_budget = budgets.local_splitting,
    };
    Scan scan = scan_function(&allocator);
    compute_liveness(&allocator, &scan);
    coalesce(&allocator, &scan);
    build_ranges(&allocator, &scan);
    choose_frameless_blocks(&allocator);
    reserve_fixed_registers(&allocator, &scan);
    release_scan(allocator.arena, &scan);
    assign_ranges(&allocator);
    collect_pieces(&allocator);
    assign_slots(&allocator);
    resolve_moves(&allocator);
    remove_redundant_reloads(&allocator);
    place_frame(&allocator);
    // A profiler would take a function with no frame for its caller.
    for (BlockId id = 0; function->target->keeps_frame_pointer && id < function->blocks.count;
         id++) {
        function->blocks.items[id].has_frame = true;
    }
    if (report != NULL) {
        report_placements(&allocator);
    }
    counters->live_ranges += allocator.ranges.count;
    counters->budgets_spent += allocator.analysis_budget < 0 || allocator.eviction_budget < 0 ||
                               allocator.region_budget < 0 || allocator.local_budget < 0;
}
