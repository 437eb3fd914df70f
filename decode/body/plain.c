// The plain path: builds a body with every local and operand in a slot of the frame.
//
// Each instruction costs a bounded amount of code, however many values it takes or gives, since a
// list of them moves by one call of a helper. The usual routines still check and build the
// instructions. This file loads the operands that they take, and stores what they give.
//
// The operands from `cached_from` up are values of the open superblock, and the others are in their
// slots. Values last only through a run of instructions that neither branch nor collect.
#include "decode/body/body.h"
#include "decode/body/decoder.h"
#include "wasm/abi/abi.h"

enum {
    // More make fewer loads and stores, and need more registers.
    MOST_CACHED_OPERANDS = 8,
    // In instructions. Longer superblocks have fewer jumps between them, and need more memory.
    LONGEST_SUPERBLOCK = 1024,
};

typedef struct PlainBuild {
    BodyDecoder body;
    Build build;
    Superblocks superblocks;
    size_t cached_from;
    uint32_t charged_label; // of the superblock that holds the open charge of fuel
} PlainBuild;

// ---- Calls and returns --------------------------------------------------------------------------

typedef struct RegisterValues {
    uint32_t count;
    uint32_t places[2 * ARGUMENT_REGISTERS]; // in the list
    SsaType types[2 * ARGUMENT_REGISTERS];
} RegisterValues;

// The values of a list that travel in registers, if there are so many of each class.
static RegisterValues find_register_values(const BodyDecoder *body, TypeList list,
                                           uint32_t registers) {
    RegisterValues found = {0};
    uint32_t used[2] = {0};
    for (uint32_t place = 0; place < list.count; place++) {
        if (used[type_takes_vector_register(list.types[place])]++ < registers) {
            found.places[found.count] = place;
            found.types[found.count++] = ssa_type_of(body->module->types, list.types[place]);
        }
    }
    return found;
}

static RegisterValues register_values_for(const BodyDecoder *body, TypeIndex index, ListMove kind,
                                          bool *overflows) {
    const FunctionType *type = &body->module->types[index].function;
    bool are_arguments = kind == LIST_TO_ARGUMENTS || kind == LIST_FROM_ARGUMENTS;
    TypeList list = are_arguments ? (TypeList){type->parameters, type->parameter_count}
                                  : (TypeList){type->results, type->result_count};
    RegisterValues found =
        find_register_values(body, list, are_arguments ? ARGUMENT_REGISTERS : RESULT_REGISTERS);
    *overflows = found.count < list.count;
    return found;
}

// Sends the operands from `first` up. Gives how many go in registers, and those in `sent`.
static uint32_t send_values(BodyDecoder *body, ListMove kind, TypeIndex type, const SsaValue *first,
                            SsaValue *sent) {
    uint32_t slot = slot_of(&body->flow, first);
    bool overflows = false;
    RegisterValues found = register_values_for(body, type, kind, &overflows);
    if (overflows) {
        move_list(&body->flow, kind, type, slot, NO_VALUE);
    }
    for (uint32_t index = 0; index < found.count; index++) {
        sent[index] = load_slot(&body->flow, slot + found.places[index], found.types[index]);
    }
    return found.count;
}

// The results of `call`, or with NO_VALUE the function's arguments, go to the slots from `slot` on.
static void receive_values(BodyDecoder *body, TypeIndex type, SsaValue call, uint32_t slot) {
    Flow *flow = &body->flow;
    bool is_entry = call == NO_VALUE;
    ListMove kind = is_entry ? LIST_FROM_ARGUMENTS : LIST_FROM_RESULTS;
    bool overflows = false;
    RegisterValues found = register_values_for(body, type, kind, &overflows);
    SsaValue first = flow->builder->function->instructions.count;
    for (uint32_t index = 0; index < found.count; index++) {
        ssa_append(flow->builder, (SsaInstruction){.op = is_entry ? SSA_ARGUMENT : SSA_RESULT,
                                                   .type = found.types[index],
                                                   .operands = {is_entry ? 0 : call},
                                                   .index = found.places[index]});
    }
    if (is_entry) {
        move_list(flow, LIST_CLEAR, flow->superblocks->slot_count, 0, NO_VALUE);
    }
    for (uint32_t index = 0; index < found.count; index++) {
        store_slot(flow, slot + found.places[index], first + index);
    }
    if (overflows) {
        move_list(flow, kind, type, slot, NO_VALUE);
    }
}

void plain_call(BodyDecoder *body, SsaOp op, const SsaWasmOperation *call) {
    Flow *flow = &body->flow;
    bool is_direct = opcode_info(call->opcode)->immediate == IMMEDIATE_FUNCTION;
    TypeIndex index = is_direct ? body->module->functions[call->index].type : call->index;
    const FunctionType *type = &body->module->types[index].function;
    const SsaValue *arguments = popped_values(body);
    SsaValue operands[2 * ARGUMENT_REGISTERS + 1];
    uint32_t count = send_values(body, LIST_TO_ARGUMENTS, index, arguments, operands);
    if (!is_direct) {
        const SsaValue *callee = arguments + type->parameter_count;
        operands[count++] = load_slot(flow, slot_of(flow, callee), operand_type(flow, callee));
    }
    SsaValue value = ssa_wasm(flow->builder, op, SSA_VOID, call, operands, count);
    if (op == SSA_WASM_TAIL_CALL) {
        return;
    }
    if (innermost(body)->handler != NULL) {
        flow_catch(flow, innermost(body)->handler);
    }
    receive_values(body, index, value, slot_of(flow, arguments));
    push_types(body, type->results, type->result_count);
}

SsaList plain_results(BodyDecoder *body, const SsaValue *results) {
    SsaValue sent[2 * RESULT_REGISTERS];
    uint32_t count = send_values(body, LIST_TO_RESULTS, body->function->type, results, sent);
    return ssa_new_list(body->flow.builder, sent, count);
}

// ---- Objects ------------------------------------------------------------------------------------

SsaValue plain_allocate(BodyDecoder *body, TypeIndex type, uint32_t count) {
    Flow *flow = &body->flow;
    bool is_array = body->module->types[type].form == FORM_ARRAY;
    SsaWasmOperation allocation = {
        .opcode = is_array ? OPCODE_ARRAY_NEW_DEFAULT : OPCODE_STRUCT_NEW_DEFAULT, .index = type};
    SsaValue length = ssa_constant(flow->builder, SSA_I32, count);
    SsaValue object = ssa_wasm(flow->builder, SSA_WASM, SSA_REF, &allocation, &length, is_array);
    move_list(flow, is_array ? LIST_TO_ARRAY : LIST_TO_STRUCT, type,
              slot_of(flow, popped_values(body)), object);
    return object;
}

// ---- Instructions -------------------------------------------------------------------------------

// All but so many at the top.
static void store_operands(PlainBuild *plain, size_t kept) {
    BodyDecoder *body = &plain->body;
    for (; plain->cached_from + kept < body->height; plain->cached_from++) {
        const SsaValue *operand = &body->values[plain->cached_from];
        store_slot(&body->flow, slot_of(&body->flow, operand), *operand);
    }
}

static void load_operands(PlainBuild *plain, size_t count) {
    BodyDecoder *body = &plain->body;
    Flow *flow = &body->flow;
    while (plain->cached_from > body->height - MIN(count, body->height - body->floor)) {
        SsaValue *operand = &body->values[--plain->cached_from];
        *operand = load_slot(flow, slot_of(flow, operand), operand_type(flow, operand));
    }
}

// Whether all that it gives is in the slots afterwards. The ranges follow opcodes.def.
static bool works_on_slots(Opcode opcode) {
    return (opcode >= OPCODE_BLOCK && opcode <= OPCODE_SWITCH) || opcode == OPCODE_BR_ON_NULL ||
           opcode == OPCODE_BR_ON_NON_NULL || opcode == OPCODE_BR_ON_CAST ||
           opcode == OPCODE_BR_ON_CAST_FAIL;
}

static bool keeps_cache(Opcode opcode) {
    return opcode_info(opcode)->opcode_class != OPCODE_CLASS_SPECIAL || opcode == OPCODE_NOP ||
           (opcode >= OPCODE_DROP && opcode <= OPCODE_GLOBAL_SET);
}

// A load that goes unused is deleted in lowering.
static size_t operands_to_load(Opcode opcode) {
    const OpcodeInfo *info = opcode_info(opcode);
    if (info->opcode_class != OPCODE_CLASS_SPECIAL) {
        return info->operand_count;
    }
    if (opcode == OPCODE_LOCAL_GET || opcode == OPCODE_GLOBAL_GET) {
        return 0;
    }
    bool takes_one = works_on_slots(opcode) || (opcode >= OPCODE_LOCAL_SET && keeps_cache(opcode));
    return takes_one && opcode != OPCODE_THROW ? 1 : MOST_PLAIN_OPERANDS;
}

static Opcode next_opcode(const BodyDecoder *body) {
    Reader ahead = body->reader;
    return read_opcode(&ahead);
}

static void prepare_operands(PlainBuild *plain, Opcode opcode) {
    BodyDecoder *body = &plain->body;
    Flow *flow = &body->flow;
    bool is_full = flow->builder->function->instructions.count > LONGEST_SUPERBLOCK;
    if (is_full || !keeps_cache(opcode) ||
        body->height - plain->cached_from > MOST_CACHED_OPERANDS) {
        bool takes_condition = opcode == OPCODE_IF || opcode == OPCODE_BR_IF;
        store_operands(plain, takes_condition && !is_full);
    }
    if (is_full) {
        superblocks_cut(flow);
    }
    flow->builder->position = (uint32_t)(body->reader.next - body->reader.file.data);
    load_operands(plain, operands_to_load(opcode));
}

static void build_instruction(PlainBuild *plain) {
    BodyDecoder *body = &plain->body;
    Flow *flow = &body->flow;
    Opcode opcode = next_opcode(body);
    if (flow->is_live) {
        prepare_operands(plain, opcode);
    }
    // Each superblock numbers its blocks anew.
    if (plain->charged_label != flow->builder->function->label) {
        plain->charged_label = flow->builder->function->label;
        body->charged_block = NO_BLOCK;
    }
    decode_instructions(body, UINT32_MAX);

    if (!flow->is_live || works_on_slots(opcode)) {
        plain->cached_from = body->height;
    } else if (!keeps_cache(opcode)) {
        // The result of a list stands below the operands that were loaded.
        bool takes_list = opcode == OPCODE_STRUCT_NEW || opcode == OPCODE_ARRAY_NEW_FIXED;
        plain->cached_from = takes_list ? body->height - 1 : plain->cached_from;
        store_operands(plain, 0);
    }
}

// ---- The body -----------------------------------------------------------------------------------

static uint32_t place_locals(BodyDecoder *body, SsaNotes *notes) {
    uint32_t slot = FIRST_LOCAL_SLOT;
    for (uint32_t index = 0; index < body->local_count; index = next_used_local(body, index)) {
        Local *local = &body->locals[index];
        local->is_in_frame = true;
        local->frame_type = ssa_type_of(body->module->types, local->type);
        local->place = slot_offset_for(slot++, local->frame_type);
        if (notes != NULL) {
            VECTOR_PUSH(body->arena, &notes->variables, variable_of_local(body, index));
        }
    }
    return slot;
}

// A pass that builds nothing finds the locals that are used, and how deep operands and catches go.
static void lay_out_slots(PlainBuild *plain, SsaNotes *notes) {
    BodyDecoder *body = &plain->body;
    body->is_plain = true;
    body->capacity = 1;
    begin_pass(body, NULL);
    decode_instructions(body, 0);
    Superblocks *superblocks = &plain->superblocks;
    superblocks->first_catch_slot = place_locals(body, notes);
    superblocks->first_operand_slot = superblocks->first_catch_slot + body->most_open_catches;
    superblocks->slot_count = superblocks->first_operand_slot + (uint32_t)body->capacity - 1;
    superblocks->defined_types = body->module->types;
    superblocks->types = body->types;
    superblocks->values = body->values;
}

uint32_t decode_superblocks(Arena *arena, const Module *module, uint32_t function,
                            const CompileOptions *options, const SuperblockOutput *output) {
    PlainBuild plain = {
        .build = {.is_metered = options->metered,
                  .counts = options->recording != NULL,
                  .polls = options->no_signals},
        .superblocks = {output->arena, output->sink, output->context, .function = function},
    };
    BodyDecoder *body = &plain.body;
    begin_body(body, arena, module, function, false);
    lay_out_slots(&plain, output->notes);

    body->build = &plain.build;
    body->open_catches.count = 0;
    plain.build.builder.position = body->function->body_offset;
    superblocks_begin(&body->flow, &plain.superblocks, &plain.build.builder);
    receive_values(body, body->function->type, NO_VALUE, FIRST_LOCAL_SLOT);
    begin_pass(body, NULL);
    while (body->constructs.count > 0) {
        build_instruction(&plain);
    }
    build_return(body, body->values, (uint32_t)body->height);
    superblocks_finish(&body->flow);
    return plain.superblocks.slot_count;
}
