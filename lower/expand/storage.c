// Expands the instructions on what an instance stores: globals, tables and function references.
#include "lower/expand/expansions.h"

// An i32 is written whole, as the built-in would, so that no bits of an earlier i64 stay.
static SsaValue expand_thread_slot(Lowering *lowering, const SsaWasmOperation *operation) {
    size_t slot =
        offsetof(StoreContext, thread_slots) + (operation->second_index * sizeof(uint64_t));
    Place place = store_place(lowering, slot, ALIAS_GLOBAL);
    if (operation->opcode == OPCODE_GLOBAL_GET) {
        return make_resized(lowering, copied_type(current_source(lowering)->type),
                            load_word(lowering, place));
    }
    store_word(lowering, place, make_resized(lowering, SSA_I64, operand(lowering, 0)));
    return NO_VALUE;
}

SsaValue expand_global(Lowering *lowering, const SsaWasmOperation *operation) {
    if (operation->index == NO_INDEX) {
        return expand_thread_slot(lowering, operation);
    }
    const Global *global = &lowering->facts->module->globals[operation->index];
    SsaType type = register_type(global->type);
    const ConstantExpression *initializer = &global->initializer;
    if (!global->is_mutable && initializer->count == 1 &&
        initializer->instructions[0].operation == CONSTANT_BITS) {
        return make_constant(lowering, type, initializer->instructions[0].bits);
    }
    Place place = instance_place(lowering, lowering->facts->layout->globals[operation->index], 0,
                                 global->is_mutable ? ALIAS_GLOBAL : ALIAS_CONTEXT);
    // The collector changes a reference when it moves the object.
    if (!global->is_mutable && !type_is_traced(lowering->facts->module->types, global->type)) {
        place = as_immutable(place);
    }
    if (operation->opcode == OPCODE_GLOBAL_GET) {
        return make_load(lowering, type, place, ssa_type_size(type));
    }
    make_store(lowering, place, ssa_type_size(type), operand(lowering, 0));
    return NO_VALUE;
}

SsaValue expand_function_reference(Lowering *lowering, uint32_t function) {
    uint32_t offset = lowering->facts->layout->functions[function];
    if (function < lowering->facts->module->imported[EXTERN_FUNCTION]) {
        return load_fixed(lowering, lowering->instance, offset + offsetof(CallEntry, function));
    }
    return make_immediate(lowering, SSA_ADD, lowering->instance, offset);
}

static SsaValue load_table_member(Lowering *lowering, uint32_t table, size_t member) {
    Place place =
        instance_place(lowering, lowering->facts->layout->tables[table], member, ALIAS_CONTEXT);
    const ModuleFacts *facts = lowering->facts;
    bool never_moves = facts->tables[table].has_constant_length &&
                       (module_table_is_fixed(facts->module, table) ||
                        !table_may_be_shared(facts->module, facts->layout, table));
    return load_word(lowering, never_moves ? as_immutable(place) : place);
}

static SsaValue table_length(Lowering *lowering, uint32_t table) {
    if (lowering->facts->tables[table].has_constant_length) {
        return make_word(lowering, lowering->facts->module->tables[table].limits.minimum);
    }
    return load_table_member(lowering, table, offsetof(TableContext, length));
}

SsaValue table_element(Lowering *lowering, uint32_t table, SsaValue index, TrapCode trap) {
    SsaValue wide = make_wide(lowering, index);
    SsaValue is_outside = make_binary(lowering, SSA_GE_U, wide, table_length(lowering, table));
    SsaValue words = make_checked_index(lowering, wide, is_outside, trap);
    // In two steps, each of which fits an address mode.
    if (table_holds_functions(lowering->facts->module, table)) {
        words = make_immediate(lowering, SSA_MUL, words, sizeof(CallEntry) / sizeof(uint64_t));
    }
    SsaValue elements = load_table_member(lowering, table, offsetof(TableContext, elements));
    return make_binary(lowering, SSA_ADD, elements,
                       make_immediate(lowering, SSA_MUL, words, sizeof(uint64_t)));
}

SsaValue expand_table_callee(Lowering *lowering, uint32_t table) {
    SsaValue entry = table_element(lowering, table, operand(lowering, 0), TRAP_UNDEFINED_ELEMENT);
    return load_word(lowering, place_at(entry, offsetof(CallEntry, function), ALIAS_TABLE));
}

static SsaValue expand_table_access(Lowering *lowering, const SsaWasmOperation *operation) {
    uint32_t table = operation->index;
    bool holds_functions = table_holds_functions(lowering->facts->module, table);
    // An entry has several words, and an interrupt must not come between them.
    if (operation->opcode == OPCODE_TABLE_SET && holds_functions) {
        return forward_to_helper(lowering, HELPER_TABLE_SET, table, NO_INDEX);
    }
    SsaValue element =
        table_element(lowering, table, operand(lowering, 0), TRAP_TABLE_OUT_OF_BOUNDS);
    Place place =
        place_at(element, holds_functions ? offsetof(CallEntry, function) : 0, ALIAS_TABLE);
    if (operation->opcode == OPCODE_TABLE_GET) {
        return load_word(lowering, place);
    }
    store_word(lowering, place, operand(lowering, 1));
    return NO_VALUE;
}

SsaValue expand_table(Lowering *lowering, const SsaWasmOperation *operation) {
    uint32_t index = operation->index;
    switch (operation->opcode) {
    case OPCODE_TABLE_SIZE:
        return make_resized(lowering, current_source(lowering)->type,
                            table_length(lowering, index));
    case OPCODE_TABLE_GROW:
        return forward_to_helper(lowering, HELPER_TABLE_GROW, index, NO_INDEX);
    case OPCODE_TABLE_FILL:
        return forward_to_helper(lowering, HELPER_TABLE_FILL, index, NO_INDEX);
    case OPCODE_TABLE_COPY:
        return forward_to_helper(lowering, HELPER_TABLE_COPY, index, operation->second_index);
    case OPCODE_TABLE_INIT:
        return forward_to_helper(lowering, HELPER_TABLE_INIT, operation->second_index, index);
    case OPCODE_ELEM_DROP:
        return forward_to_helper(lowering, HELPER_ELEMENT_DROP, index, NO_INDEX);
    default:
        return expand_table_access(lowering, operation);
    }
}
