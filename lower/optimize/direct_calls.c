// Turns an indirect call into a direct one, if its table never changes, and its index is constant
// or only one entry has its type.
#include "lower/optimize/optimize.h"

uint32_t find_direct_callee(Lowering *lowering, TypeIndex type, uint32_t table, SsaValue index) {
    const Module *module = lowering->facts->module;
    const TableFacts *facts = &lowering->facts->tables[table];
    uint64_t constant = 0;
    if (!is_enabled(lowering, OPTIMIZATION_DIRECT_CALLS) || !facts->holds_own_functions ||
        facts->entries == NULL || !is_constant(lowering, index, &constant) ||
        constant >= module->tables[table].limits.minimum) {
        return NO_INDEX;
    }
    uint32_t function = facts->entries[constant];
    if (function == NO_INDEX || module->functions[function].type != type) {
        return NO_INDEX;
    }
    log_applied(lowering, OPTIMIZATION_DIRECT_CALLS);
    return function;
}

uint32_t find_sole_callee(Lowering *lowering, TypeIndex type, uint32_t table, uint32_t *entry) {
    const TableFacts *facts = &lowering->facts->tables[table];
    if (!is_enabled(lowering, OPTIMIZATION_DIRECT_CALLS) || facts->sole_entries == NULL ||
        facts->sole_entries[type] >= SEVERAL_ENTRIES ||
        lowering->facts->module->types[type].has_subtypes) {
        return NO_INDEX;
    }
    log_applied(lowering, OPTIMIZATION_DIRECT_CALLS);
    *entry = facts->sole_entries[type];
    return facts->entries[*entry];
}
