// Runs the passes over one function body: validation alone, or a survey and then the build.
#include "decode/body/decoder.h"

#include "decode/body/body.h"
#include "decode/ssa/inlining.h"
#include "wasm/ssa/notes.h"
#include "wasm/support/bit_set.h"

enum {
    BYTES_PER_SSA_INSTRUCTION = 3, // roughly, in compiled C
    BYTES_PER_WASM_OPERATION = 8,
    BYTES_PER_EVENT = 3,
    SPARE_SSA_INSTRUCTIONS = 48, // since inlining adds the most to small functions
    USUAL_DEPTH = 32,
    // With more values in long lists, a function would only spend its budget before it gave up.
    FREE_LIST_VALUES = 128,
    LIST_VALUES_PER_BYTE = 8,
    // In bytes. Even to inline a part of a body takes a position for each byte of it.
    LARGEST_INLINED_BODY = 4096,
};

void begin_body(BodyDecoder *body, Arena *arena, const Module *module, uint32_t index,
                bool keeps_values) {
    const Function *function = &module->functions[index];
    Bytes bytes = {module->bytes.data + function->body_offset, function->body_size};
    *body = (BodyDecoder){.reader = reader_of(module->bytes, bytes, arena->error),
                          .place = bytes.data,
                          .module = module,
                          .arena = arena,
                          .flow = {.arena = arena},
                          .function = function,
                          .keeps_values = keeps_values,
                          .has_usual_memory =
                              module->memory_count > 0 && !module->memories[0].limits.is_64,
                          .charged_block = NO_BLOCK};
    read_local_declarations(body, module_function_type(module, index));
    grow_operands(body, 0);
    VECTOR_INIT(arena, &body->constructs, USUAL_DEPTH);
    body->code = body->reader.next;
}

void begin_pass(BodyDecoder *body, Label *handler) {
    FunctionType type = body->module->types[body->function->type].function;
    type.parameter_count = 0;
    body->reader.next = body->code;
    body->place = body->code;
    body->height = 0;
    begin_construct(body, OPCODE_BLOCK, &type)->handler = handler;
}

// Leaves the function's results at the bottom of the stack.
static void run_pass(BodyDecoder *body) {
    begin_pass(body, NULL);
    decode_to_end(body);
    expect_end(&body->reader, "function");
}

void validate_function(Arena *scratch, const Module *module, uint32_t function) {
    BodyDecoder body;
    uint32_t blamed = scratch->error->function;
    scratch->error->function = function;
    begin_body(&body, scratch, module, function, false);
    body.checks_features = module->disabled_features != 0;
    begin_pass(&body, NULL);
    EarlyExit early_exit = validate_with_early_exit(&body);
    expect_end(&body.reader, "function");
    scratch->error->function = blamed;

    if (!module->bodies_are_valid) {
        // With one word of locals, none goes to the frame.
        Function *entry = &module->functions[function];
        entry->can_be_inlined = entry->body_size <= LARGEST_INLINED_BODY &&
                                body.local_count <= WORD_BITS && !body.has_tail_calls &&
                                body.long_list_values == 0;
        entry->is_mostly_lists =
            body.long_list_values > FREE_LIST_VALUES + LIST_VALUES_PER_BYTE * entry->body_size;
        entry->weight = (uint16_t)MIN(body.weight, UINT16_MAX);
        entry->early_exit = early_exit;
        entry->has_calls = body.last_call != NULL || body.has_tail_calls;
        entry->has_loops = body.has_loops;
        entry->only_reads_parameters =
            !body.writes_locals &&
            body.local_count == module_function_type(module, function)->parameter_count;
    }
}

void validate_functions(Arena *scratch, Module *module) {
    for (uint32_t index = module->imported[EXTERN_FUNCTION]; index < module->function_count;
         index++) {
        validate_function(scratch, module, index);
        arena_reset(scratch);
    }
    module->bodies_are_valid = true;
}

static void begin_survey(BodyDecoder *body, uint32_t size) {
    flow_begin_survey(&body->flow);
    VECTOR_INIT(body->arena, &body->flow.events, size / BYTES_PER_EVENT);
}

static void begin_build(BodyDecoder *body, Build *build) {
    body->build = build;
    flow_begin_build(&body->flow, &build->builder, body->module->types);
    body->flow.is_live = body->entry == NULL;
    if (UNLIKELY(build->builder.function->notes != NULL)) {
        declare_locals(body);
    }
}

// Gives the position of the first byte of the callee's body.
static uint32_t record_inlined_call(const BodyDecoder *caller, uint32_t callee) {
    Build *build = caller->build;
    InlinedCall call = {build->next_position, callee, build->builder.position};
    VECTOR_PUSH(caller->arena, &build->inlined_calls, call);
    uint32_t size = caller->module->functions[callee].body_size;
    if (size >= NO_POSITION - build->next_position) {
        error_raise(caller->arena->error, ERROR_OVER_BUDGET, "inlining has used up the positions");
    }
    build->next_position += size;
    return call.first_position;
}

// The call that an inlined early exit falls back on. Leaves its results on the callee's stack.
static void call_whole_function(const BodyDecoder *caller, BodyDecoder *body, uint32_t position) {
    uint32_t callee = (uint32_t)(body->function - body->module->functions);
    const FunctionType *type = module_function_type(body->module, callee);
    SsaValue call = NO_VALUE;
    if (body->flow.is_live) {
        if (UNLIKELY(body->flow.takes_notes)) {
            retire_locals(body);
        }
        SsaWasmOperation operation = {.opcode = OPCODE_CALL, .index = callee};
        body->flow.builder->position = position;
        call = ssa_wasm(body->flow.builder, SSA_WASM, SSA_VOID, &operation, popped_values(caller),
                        type->parameter_count);
        if (innermost(caller)->handler != NULL) {
            flow_catch(&body->flow, innermost(caller)->handler);
        }
    }
    body->height = 0;
    push_results(body, call, type->results, type->result_count);
}

static void run_inlined_pass(const BodyDecoder *caller, BodyDecoder *body, Inlining how) {
    Flow *flow = &body->flow;
    uint32_t position = caller->build->builder.position;
    Label *done = NULL;
    Label *whole_call = NULL;
    if (how == INLINE_EARLY_EXIT) {
        done =
            flow_open_label(flow, body->module->types[body->function->type].function.result_count);
        whole_call = flow_open_label(flow, 0);
    }
    begin_pass(body, flow->mode == FLOW_BUILD ? innermost(caller)->handler : NULL);
    innermost(body)->loop = innermost(caller)->loop;
    if (how == INLINE_WHOLE) {
        decode_to_end(body);
        return;
    }
    decode_early_exit(body, whole_call);
    flow_jump(flow, done, body->values);
    flow_bind(flow, whole_call, NULL);
    call_whole_function(caller, body, position);
    flow_bind(flow, done, body->values);
}

void inline_call(BodyDecoder *caller, uint32_t callee, Inlining how) {
    const FunctionType *type = module_function_type(caller->module, callee);
    BodyDecoder body;
    begin_body(&body, caller->arena, caller->module, callee, true);
    body.inlining_depth = caller->inlining_depth + 1;
    body.counts = caller->counts;
    EarlyExit exit = body.function->early_exit;
    uint32_t size =
        how == INLINE_WHOLE ? body.function->body_size : exit.head_size + exit.tail_size;
    body.position_bias = record_inlined_call(caller, callee) - body.function->body_offset;
    if (!body.function->only_reads_parameters || body.function->has_loops) {
        begin_survey(&body, size);
        run_inlined_pass(caller, &body, how);
        flow_analyze(&body.flow, size);
    }

    for (uint32_t index = 0; index < type->parameter_count; index++) {
        body.locals[index].value = popped_values(caller)[index];
    }
    begin_build(&body, caller->build);
    run_inlined_pass(caller, &body, how);
    if (UNLIKELY(body.flow.takes_notes) && body.flow.is_live) {
        retire_locals(&body);
    }
    caller->flow.is_live = body.flow.is_live;
    memcpy(push_types(caller, type->results, type->result_count), body.values,
           type->result_count * sizeof(SsaValue));
}

static void follow_guidance(BodyDecoder *body, Guidance *guidance) {
    if (guidance->loop != 0) {
        body->entry = loop_entry_new(body, guidance->loop);
        run_pass(body);
        guidance->entry_value_count = check_loop_entry(body);
    }
    if (guidance->counts.row_count > 0) {
        body->counts = &guidance->counts;
    }
}

static void receive_parameters(BodyDecoder *body, SsaBuilder *builder, const FunctionType *type) {
    for (uint32_t index = 0; index < type->parameter_count; index++) {
        SsaType argument = ssa_type_of(body->module->types, type->parameters[index]);
        body->locals[index].value = ssa_append(
            builder, (SsaInstruction){.op = SSA_ARGUMENT, .type = argument, .index = index});
    }
}

SsaFunction *decode_function(Arena *arena, const Module *module, uint32_t function,
                             const CompileOptions *options, Guidance *guidance) {
    BodyDecoder body;
    uint32_t blamed = arena->error->function;
    arena->error->function = function;
    begin_body(&body, arena, module, function, true);
    body.counts = module->hints.counts.row_count > 0 ? &module->hints.counts : NULL;
    if (guidance != NULL) {
        follow_guidance(&body, guidance);
    }
    // Fuel is charged for the instructions that a threaded jump would skip.
    body.threads_jumps = module->bodies_are_valid && !options->metered &&
                         optimization_is_on(options, OPTIMIZATION_DISPATCHERS);
    uint32_t size = body.function->body_size;
    begin_survey(&body, size);
    run_pass(&body);
    flow_analyze(&body.flow, size);

    bool inlines = module->bodies_are_valid && options->recording == NULL &&
                   optimization_is_on(options, OPTIMIZATION_INLINING);
    Build build = {.is_metered = options->metered,
                   .counts = options->recording != NULL,
                   .polls = options->no_signals,
                   .inlining_budget = inlines ? inlining_budget(size) : 0,
                   .hot_budget = inlines ? hot_inlining_budget(size) : 0,
                   .next_position = FIRST_INLINED_POSITION};
    ssa_builder_init(&build.builder, arena, function,
                     size / BYTES_PER_SSA_INSTRUCTION + SPARE_SSA_INSTRUCTIONS);
    VECTOR_RESERVE(arena, &build.builder.function->wasm_operations,
                   size / BYTES_PER_WASM_OPERATION + SPARE_SSA_INSTRUCTIONS / 4);
    build.builder.position = body.function->body_offset;
    if (options->debug_info) {
        build.builder.function->notes = ARENA_ZEROS(arena, SsaNotes, 1);
    }
    const FunctionType *type = module_function_type(module, function);
    if (body.entry != NULL) {
        receive_entry_values(&body, &build.builder);
    } else {
        receive_parameters(&body, &build.builder, type);
    }
    begin_build(&body, &build);
    run_pass(&body);
    build_return(&body, body.values, type->result_count);
    build.builder.function->inlined_calls =
        (InlinedCalls){build.inlined_calls.items, build.inlined_calls.count};
    arena->error->function = blamed;
    return ssa_builder_finish(&build.builder);
}
