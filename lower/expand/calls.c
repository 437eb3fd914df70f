// Expands calls, returns and arguments to the convention of wasm/abi/abi.h.
#include "lower/expand/expansions.h"
#include "wasm/abi/slots.h"

// Assigns the values of a signature to registers and overflow slots, in order.
typedef struct LocationAssigner {
    uint32_t registers; // of each class
    uint32_t used[2];   // by whether the class is the vector one
    uint32_t overflowed;
} LocationAssigner;

typedef struct ValueLocation {
    bool in_register;
    uint32_t number; // of the register in its class, or of the slot
} ValueLocation;

static ValueLocation assign_location(LocationAssigner *assigner, SsaType type) {
    uint32_t *used = &assigner->used[!ssa_type_is_integer(type)];
    if (*used < assigner->registers) {
        return (ValueLocation){true, (*used)++};
    }
    return (ValueLocation){false, assigner->overflowed++};
}

Place overflow_slot(Lowering *lowering, uint32_t slot) {
    Place buffer = store_place(lowering, offsetof(StoreContext, overflow), ALIAS_CONTEXT);
    return place_at(load_word(lowering, buffer), slot * OVERFLOW_SLOT_SIZE, ALIAS_BUFFER);
}

// Stores the values that overflow, and adds the others to `scratch`.
static void send_values(Lowering *lowering, const SsaValue *sources, uint32_t count,
                        uint32_t registers) {
    LocationAssigner assigner = {.registers = registers};
    for (uint32_t i = 0; i < count; i++) {
        SsaValue value = copy_of(lowering, sources[i]);
        SsaType type = type_of(lowering, value);
        ValueLocation location = assign_location(&assigner, type);
        if (location.in_register) {
            VECTOR_PUSH(arena_of(lowering), &lowering->copier.scratch, value);
        } else {
            make_store(lowering, overflow_slot(lowering, location.number), ssa_type_size(type),
                       value);
        }
    }
}

static SsaList sent_values(Lowering *lowering) {
    return ssa_new_list(builder_of(lowering), lowering->copier.scratch.items,
                        lowering->copier.scratch.count);
}

// A run of ARGUMENTs, or of the RESULTs of one call.
typedef struct Arrival {
    SsaOp op;
    SsaValue call;
    SsaValue first_source;
    const ValueType *types;
    uint32_t registers;
} Arrival;

// Receives the live values that are in registers, or else those that are not.
static void receive_values(Lowering *lowering, const Arrival *arrival, bool from_registers) {
    LocationAssigner assigner = {.registers = arrival->registers};
    uint32_t assigned = 0;
    for (SsaValue source = arrival->first_source;; source++) {
        const SsaInstruction *arriving = ssa_at(input_of(lowering), source);
        if (arriving->op != arrival->op && arriving->op != SSA_CONSTANT) {
            return;
        }
        if (arriving->op == SSA_CONSTANT || arriving->flags == 0) {
            continue;
        }
        ValueLocation location = {0};
        while (assigned <= arriving->index) {
            location = assign_location(&assigner, register_type(arrival->types[assigned++]));
        }
        SsaType type = copied_type(arriving->type);
        SsaValue *copy = &lowering->copier.copies[source];
        if (from_registers && location.in_register) {
            SsaInstruction instruction = {
                .op = arrival->op,
                .type = type,
                .operands = {arrival->call},
                .index = location.number,
            };
            *copy = ssa_append(builder_of(lowering), instruction);
        } else if (!from_registers) {
            if (!location.in_register) {
                Place slot = overflow_slot(lowering, location.number);
                *copy = make_load(lowering, type, slot, ssa_type_size(type));
            }
            define_copy(&lowering->copier, source, *copy);
        }
    }
}

// Slots that are roots everywhere must hold no stale bits.
static void clear_lasting_slots(Lowering *lowering) {
    const Roots *roots = lowering->roots;
    if (roots->sets != NULL || roots->offsets.count == 0) {
        return;
    }
    for (uint32_t i = 0; i < roots->offsets.count; i++) {
        store_word(lowering, frame_place(lowering, roots->offsets.items[i]),
                   make_word(lowering, 0));
    }
    SsaList set = ssa_new_list(builder_of(lowering), roots->offsets.items, roots->offsets.count);
    VECTOR_PUSH(arena_of(lowering), &output_of(lowering)->root_sets, set);
}

void receive_arguments(Lowering *lowering) {
    const FunctionType *signature =
        module_function_type(lowering->facts->module, input_of(lowering)->index);
    static const ValueType address = TYPE_I64;
    const ValueType *types = input_of(lowering)->enters_at_loop ? &address : signature->parameters;
    Arrival arrival = {SSA_ARGUMENT, 0, 0, types, ARGUMENT_REGISTERS};
    receive_values(lowering, &arrival, true);
    lowering->instance =
        ssa_append(builder_of(lowering), (SsaInstruction){.op = SSA_INSTANCE, .type = SSA_I64});
    clear_lasting_slots(lowering);
    receive_values(lowering, &arrival, false);
}

SsaValue receive_entry_value(Lowering *lowering, uint32_t index) {
    SsaType type = copied_type(current_source(lowering)->type);
    Place slot = place_at(operand(lowering, 0), (size_t)index * OVERFLOW_SLOT_SIZE, ALIAS_BUFFER);
    return make_load(lowering, type, slot, ssa_type_size(type));
}

static const FunctionType *callee_signature(const Module *module,
                                            const SsaWasmOperation *operation) {
    if (opcode_info(operation->opcode)->immediate == IMMEDIATE_FUNCTION) {
        return module_function_type(module, operation->index);
    }
    return &module->types[operation->index].function;
}

void receive_results(Lowering *lowering, SsaValue call, SsaValue first_result) {
    const SsaFunction *input = input_of(lowering);
    const SsaWasmOperation *operation = &input->wasm_operations.items[ssa_at(input, call)->index];
    const FunctionType *signature = callee_signature(lowering->facts->module, operation);
    Arrival arrival = {
        SSA_RESULT,       lowering->copier.copies[call], first_result, signature->results,
        RESULT_REGISTERS,
    };
    receive_values(lowering, &arrival, true);
    if (signature->result_count > RESULT_REGISTERS || lowering->roots->slots != NULL) {
        receive_values(lowering, &arrival, false);
    }
}

void expand_return(Lowering *lowering, const SsaInstruction *source) {
    lowering->copier.scratch.count = 0;
    send_values(lowering, ssa_list(input_of(lowering), source->list), source->list.count,
                RESULT_REGISTERS);
    SsaInstruction instruction = {.op = SSA_RETURN, .list = sent_values(lowering)};
    ssa_terminate(builder_of(lowering), instruction, NULL, 0);
}

// The root set of the source being expanded.
static uint32_t current_roots(Lowering *lowering) {
    const Roots *roots = lowering->roots;
    if (roots->sets == NULL) {
        return roots->offsets.count > 0 ? 0 : NO_ROOTS; // the one of clear_lasting_slots
    }
    if (roots->sets[lowering->copier.source].count == 0) {
        return NO_ROOTS;
    }
    SsaFunction *function = output_of(lowering);
    SsaList set = roots->sets[lowering->copier.source];
    const uint32_t *offsets = roots->offsets.items + set.first;
    bool repeats = function->root_sets.count > 0 &&
                   VECTOR_LAST(&function->root_sets).count == set.count &&
                   memcmp(ssa_list(function, VECTOR_LAST(&function->root_sets)), offsets,
                          set.count * sizeof *offsets) == 0;
    if (!repeats) {
        VECTOR_PUSH(arena_of(lowering), &function->root_sets,
                    ssa_new_list(builder_of(lowering), offsets, set.count));
    }
    return function->root_sets.count - 1;
}

static SsaValue make_call(Lowering *lowering, SsaInstruction call) {
    forget_contents(lowering);
    return ssa_append(builder_of(lowering), call);
}

// All but unpinned functions rely on the base, and so do the stubs and helpers that change it.
static void prepare_base_for(Lowering *lowering, uint32_t callee) {
    if (!lacks_pinned_base(lowering) ||
        (callee != NO_INDEX && lowering->facts->module->functions[callee].is_unpinned)) {
        return;
    }
    SsaValue operands[2];
    operands[0] =
        load_word(lowering, store_place(lowering, offsetof(StoreContext, set_base), ALIAS_CONTEXT));
    operands[1] =
        load_context(lowering, lowering->instance, offsetof(InstanceContext, pinned_base));
    SsaList list = ssa_new_list(builder_of(lowering), operands, COUNT_OF(operands));
    make_call(lowering,
              (SsaInstruction){.op = SSA_CALL_ADDRESS, .list = list, .call = {.roots = NO_ROOTS}});
}

SsaValue call_helper(Lowering *lowering, Helper helper, SsaType type, const SsaValue *arguments,
                     uint32_t count) {
    static const bool collects[HELPER_COUNT] = {
#define X(name, may_collect) may_collect,
        HELPERS(X)
#undef X
    };
    prepare_base_for(lowering, NO_INDEX);
    SsaValue operands[ARGUMENT_REGISTERS];
    operands[0] =
        load_context(lowering, lowering->instance, offsetof(InstanceContext, helper_call));
    operands[1] = make_constant(lowering, SSA_I32, helper);
    memcpy(operands + 2, arguments, count * sizeof *arguments);
    SsaInstruction call = {
        .op = SSA_CALL_ADDRESS,
        .list = ssa_new_list(builder_of(lowering), operands, count + 2),
        .call = {.roots = collects[helper] ? current_roots(lowering) : NO_ROOTS},
    };
    SsaInstruction result = {.op = SSA_RESULT, .type = SSA_I64, .index = 0};
    result.operands[0] = make_call(lowering, call);
    if (type == SSA_VOID) {
        return NO_VALUE;
    }
    return make_resized(lowering, type, ssa_append(builder_of(lowering), result));
}

SsaValue forward_to_helper(Lowering *lowering, Helper helper, uint32_t first, uint32_t second) {
    const SsaInstruction *source = current_source(lowering);
    SsaValue arguments[ARGUMENT_REGISTERS];
    uint32_t count = 0;
    arguments[count++] = make_word(lowering, first);
    if (second != NO_INDEX) {
        arguments[count++] = make_word(lowering, second);
    }
    for (uint32_t i = 0; i < source->list.count; i++) {
        arguments[count++] = operand(lowering, i);
    }
    return call_helper(lowering, helper, copied_type(source->type), arguments, count);
}

SsaValue expand_move_list(Lowering *lowering, const SsaWasmOperation *operation) {
    const SsaInstruction *source = current_source(lowering);
    ListMove kind = operation->second_index;
    SsaValue arguments[4];
    uint32_t count = COUNT_OF(arguments) - 1;
    if (kind == LIST_TO_EXCEPTION) {
        arguments[count++] = CALL_HELPER(lowering, HELPER_EXCEPTION_NEW, SSA_I64,
                                         make_word(lowering, operation->index));
    } else if (source->list.count > 0) {
        arguments[count++] = operand(lowering, 0);
    }
    arguments[0] = make_word(lowering, operation->index << LIST_MOVE_BITS | kind);
    arguments[1] = frame_place(lowering, 0).address;
    arguments[2] = make_word(lowering, operation->offset);
    return call_helper(lowering, HELPER_MOVE_LIST, copied_type(source->type), arguments, count);
}

// Callees

// A function of the module, or else the address of code.
typedef struct Callee {
    uint32_t function;
    SsaValue address;
} Callee;

static void announce_callee(Lowering *lowering, SsaValue entry) {
    store_word(lowering,
               place_at(lowering->instance, offsetof(InstanceContext, callee), ALIAS_BOOKKEEPING),
               entry);
}

// Prepares for `foreign_call`, and gives its address.
static SsaValue foreign_call(Lowering *lowering, SsaValue entry, SsaValue expected_key) {
    announce_callee(lowering, entry);
    store_word(
        lowering,
        place_at(lowering->instance, offsetof(InstanceContext, expected_key), ALIAS_BOOKKEEPING),
        expected_key);
    return load_context(lowering, lowering->instance, offsetof(InstanceContext, foreign_call));
}

static Callee named_callee(Lowering *lowering, uint32_t function) {
    if (function >= lowering->facts->module->imported[EXTERN_FUNCTION]) {
        return (Callee){function, NO_VALUE};
    }
    uint32_t offset = lowering->facts->layout->functions[function];
    announce_callee(lowering, make_immediate(lowering, SSA_ADD, lowering->instance, offset));
    offset += offsetof(CallEntry, code);
    return (Callee){NO_INDEX, load_context(lowering, lowering->instance, offset)};
}

static Callee referenced_callee(Lowering *lowering, SsaValue reference) {
    Place owner = place_at(reference, offsetof(FunctionContext, instance), ALIAS_CONTEXT);
    owner = trapping_on_null(lowering, owner, TRAP_NULL_FUNCTION);
    SsaValue is_own = make_binary(lowering, SSA_EQ, load_word(lowering, owner), lowering->instance);
    SsaValue key = load_context(lowering, reference, offsetof(FunctionContext, entry.key));
    SsaValue foreign = foreign_call(lowering, reference, key);
    SsaValue code = load_context(lowering, reference, offsetof(FunctionContext, entry.code));
    return (Callee){NO_INDEX, make_select(lowering, is_own, code, foreign)};
}

// With any other index, traps as the indirect call would.
static void require_entry(Lowering *lowering, uint32_t table, SsaValue index, uint32_t entry) {
    BlockId right = new_block(lowering);
    BlockId wrong = new_block(lowering);
    make_branch(lowering, make_immediate(lowering, SSA_EQ, index, entry), BRANCH_LIKELY, right,
                wrong);
    start_block(lowering, wrong);
    announce_callee(lowering, table_element(lowering, table, index, TRAP_UNDEFINED_ELEMENT));
    SsaInstruction trap = {.op = SSA_TRAP, .index = TRAP_INDIRECT_CALL_TYPE_MISMATCH};
    ssa_terminate(builder_of(lowering), trap, NULL, 0);
    start_block(lowering, right);
}

static Callee table_callee(Lowering *lowering, TypeIndex type, uint32_t table, SsaValue index) {
    const Module *module = lowering->facts->module;
    const TableFacts *facts = &lowering->facts->tables[table];
    uint32_t function = find_direct_callee(lowering, type, table, index);
    if (function != NO_INDEX) {
        return (Callee){function, NO_VALUE};
    }
    uint32_t sole_entry = 0;
    function = find_sole_callee(lowering, type, table, &sole_entry);
    if (function != NO_INDEX) {
        require_entry(lowering, table, index, sole_entry);
        return (Callee){function, NO_VALUE};
    }
    SsaValue entry = table_element(lowering, table, index, TRAP_UNDEFINED_ELEMENT);
    SsaValue key = load_word(lowering, place_at(entry, offsetof(CallEntry, key), ALIAS_TABLE));
    SsaValue expected = load_fixed(lowering, lowering->instance,
                                   lowering->facts->layout->types[type] + offsetof(TypeField, key));
    Place code = place_at(entry, offsetof(CallEntry, code), ALIAS_TABLE);
    if (facts->holds_own_functions && !module->types[type].has_subtypes) {
        // The runtime looks at the entry to tell a null one from one of another type. And a
        // function that is compiled on its first call writes its address there.
        announce_callee(lowering, entry);
        make_trap_if(lowering, make_binary(lowering, SSA_NE, key, expected),
                     TRAP_INDIRECT_CALL_TYPE_MISMATCH);
        return (Callee){NO_INDEX, load_word(lowering, code)};
    }
    SsaValue foreign = foreign_call(lowering, entry, expected);
    SsaValue own = load_word(lowering, code);
    SsaValue is_own = make_binary(lowering, SSA_EQ, key, expected);
    return (Callee){NO_INDEX, make_select(lowering, is_own, own, foreign)};
}

static Callee find_callee(Lowering *lowering, const SsaWasmOperation *operation,
                          uint32_t argument_count) {
    switch (opcode_info(operation->opcode)->immediate) {
    case IMMEDIATE_FUNCTION:
        return named_callee(lowering, operation->index);
    case IMMEDIATE_TYPE:
        return referenced_callee(lowering, operand(lowering, argument_count));
    default:
        return table_callee(lowering, operation->index, operation->second_index,
                            operand(lowering, argument_count));
    }
}

static bool is_leaf(const Lowering *lowering, uint32_t function) {
    const Module *module = lowering->facts->module;
    return module->bodies_are_valid && !module->functions[function].has_calls;
}

void expand_call(Lowering *lowering, const SsaWasmOperation *operation) {
    const SsaInstruction *source = current_source(lowering);
    uint32_t count =
        source->list.count - (opcode_info(operation->opcode)->immediate != IMMEDIATE_FUNCTION);
    Callee callee = find_callee(lowering, operation, count);
    prepare_base_for(lowering, callee.function);
    bool is_direct = callee.address == NO_VALUE;
    lowering->copier.scratch.count = 0;
    if (!is_direct) {
        VECTOR_PUSH(arena_of(lowering), &lowering->copier.scratch, callee.address);
    }
    send_values(lowering, ssa_list(input_of(lowering), source->list), count, ARGUMENT_REGISTERS);
    SsaInstruction call = {.list = sent_values(lowering), .call = {callee.function, NO_ROOTS}};
    if (source->op == SSA_WASM_TAIL_CALL) {
        call.op = is_direct ? SSA_TAIL_CALL : SSA_TAIL_CALL_ADDRESS;
        ssa_terminate(builder_of(lowering), call, NULL, 0);
        return;
    }
    call.op = is_direct ? SSA_CALL : SSA_CALL_ADDRESS;
    call.call.roots = current_roots(lowering);
    output_of(lowering)->calls_deeply |= !is_direct || !is_leaf(lowering, callee.function);
    lowering->copier.copies[lowering->copier.source] = make_call(lowering, call);
    receive_results(lowering, lowering->copier.source, lowering->copier.source + 1);
}
