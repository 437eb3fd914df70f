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
    USUAL_DEPTH = 32,
    // With more values in long lists, a function would only spend its budget before it gave up.
    FREE_LIST_VALUES = 128,
    LIST_VALUES_PER_BYTE = 8,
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
    VECTOR_RESERVE(arena, &body->constructs, USUAL_DEPTH);
    body->code = body->reader.next;
}

void begin_pass(BodyDecoder *body, Label *handler) {
    FunctionType type = body->module->types[body->function->type].function;
    type.parameter_count = 0;
    body->reader.next = body->code;
    body->height = 0;
    begin_construct(body, OPCODE_BLOCK, &type)->handler = handler;
}

// Leaves the function's results at the bottom of the stack.
static void run_pass(BodyDecoder *body, Label *handler) {
    begin_pass(body, handler);
    decode_instructions(body, 0);
    expect_end(&body->reader, "function");
}

void validate_function(Arena *scratch, const Module *module, uint32_t function) {
    BodyDecoder body;
    uint32_t blamed = scratch->error->function;
    scratch->error->function = function;
    begin_body(&body, scratch, module, function, false);
    body.checks_features = module->disabled_features != 0;
    run_pass(&body, NULL);
    scratch->error->function = blamed;

    if (!module->bodies_are_valid) {
        // With one word of locals, none goes to the frame.
        Function *entry = &module->functions[function];
        entry->can_be_inlined = entry->body_size <= LARGEST_INLINED_BODY &&
                                body.local_count <= WORD_BITS && !body.has_tail_calls &&
                                body.long_list_values == 0;
        entry->is_mostly_lists =
            body.long_list_values > FREE_LIST_VALUES + LIST_VALUES_PER_BYTE * entry->body_size;
        entry->has_calls = body.has_calls;
        entry->has_loops = body.has_loops;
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

static void survey(BodyDecoder *body) {
    flow_begin_survey(&body->flow);
    VECTOR_RESERVE(body->arena, &body->flow.events, body->function->body_size / BYTES_PER_EVENT);
    run_pass(body, NULL);
    flow_analyze(&body->flow, body->function->body_size);
}

static void build_body(BodyDecoder *body, Build *build, Label *handler) {
    body->build = build;
    flow_begin_build(&body->flow, &build->builder, body->module->types);
    body->flow.is_live = body->entry == NULL;
    if (UNLIKELY(build->builder.function->notes != NULL)) {
        declare_locals(body);
    }
    run_pass(body, handler);
}

// Gives the position of the first byte of the callee's body.
static uint32_t record_inlined_call(const BodyDecoder *caller, uint32_t callee) {
    Build *build = caller->build;
    InlinedCall call = {build->next_position, callee, build->builder.position};
    VECTOR_PUSH(caller->arena, &build->inlined_calls, call);
    build->next_position += caller->module->functions[callee].body_size;
    return call.first_position;
}

void inline_call(BodyDecoder *caller, uint32_t callee) {
    const FunctionType *type = module_function_type(caller->module, callee);
    BodyDecoder body;
    begin_body(&body, caller->arena, caller->module, callee, true);
    body.inlining_depth = caller->inlining_depth + 1;
    body.counts = caller->counts;
    body.position_bias = record_inlined_call(caller, callee) - body.function->body_offset;
    survey(&body);

    for (uint32_t index = 0; index < type->parameter_count; index++) {
        body.locals[index].value = popped_values(caller)[index];
    }
    body.flow.loop_depth = caller->flow.loop_depth;
    build_body(&body, caller->build, innermost(caller)->handler);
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
        run_pass(body, NULL);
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
    survey(&body);

    uint32_t size = body.function->body_size;
    bool inlines = module->bodies_are_valid && options->recording == NULL &&
                   optimization_is_on(options, OPTIMIZATION_INLINING);
    Build build = {.is_metered = options->metered,
                   .counts = options->recording != NULL,
                   .polls = options->no_signals,
                   .inlining_budget = inlines ? inlining_budget(size) : 0,
                   .next_position = FIRST_INLINED_POSITION};
    ssa_builder_init(&build.builder, arena, function, size / BYTES_PER_SSA_INSTRUCTION);
    VECTOR_RESERVE(arena, &build.builder.function->wasm_operations,
                   size / BYTES_PER_WASM_OPERATION);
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
    build_body(&body, &build, NULL);
    build_return(&body, body.values, type->result_count);
    build.builder.function->inlined_calls =
        (InlinedCalls){build.inlined_calls.items, build.inlined_calls.count};
    arena->error->function = blamed;
    return ssa_builder_finish(&build.builder);
}
