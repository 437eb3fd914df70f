// Turns a function's body into Instructions, when it is first called.
//
// It knows the scalar part of Wasm 2.0, and tail calls. At anything else it gives up, and the
// function is compiled instead. Heights are nonsense in unreachable code, which never runs.
#include "opcodes.h"
#include "tiered.h"

enum {
    NO_BRANCH = UINT32_MAX,
    HAS_MEMORY_INDEX = 0x40, // in the alignment of a load or a store
};

// A block, loop or if that has not ended, or the function itself.
typedef struct Label {
    bool is_loop;
    int64_t height; // below its parameters
    uint32_t parameter_count;
    uint32_t result_count;
    // Of a loop, its instruction. Otherwise the latest branch to its end, whose `index` names the
    // one before, until the end is known.
    uint32_t branch;
    uint32_t branch_to_else;
} Label;

typedef struct Translator {
    const Instance *instance;
    Function *function;
    Reader reader;
    uint32_t offset; // of the current instruction
    int64_t height;  // locals included
    Label *labels;
    uint32_t depth;
    bool is_supported;
} Translator;

// ---- What is supported --------------------------------------------------------------------------

static void need_type(Translator *translator, wm_type type) {
    translator->is_supported &=
        (type >= WM_I32 && type <= WM_F64) || type == WM_FUNCREF || type == WM_EXTERNREF;
}

static void need_type_code(Translator *translator, uint8_t code) {
    translator->is_supported &=
        (code >= CODE_F64 && code <= CODE_I32) || code == CODE_FUNCREF || code == CODE_EXTERNREF;
}

static const wm_signature *need_signature(Translator *translator, const wm_signature *signature) {
    for (size_t index = 0; index < wm_signature_parameter_count(signature); index++) {
        need_type(translator, wm_signature_parameter(signature, index));
    }
    for (size_t index = 0; index < wm_signature_result_count(signature); index++) {
        need_type(translator, wm_signature_result(signature, index));
    }
    return signature;
}

static void need_memory(Translator *translator, uint32_t index) {
    const wm_extern_type *type =
        wm_compiler_type(translator->instance->compiler, WM_EXTERN_MEMORY, index);
    translator->is_supported &= index == 0 && (wm_extern_type_flags(type) & ~WM_SHARED) == 0;
}

static uint32_t read_table(Translator *translator) {
    uint32_t index = read_u32(&translator->reader);
    const wm_extern_type *type =
        wm_compiler_type(translator->instance->compiler, WM_EXTERN_TABLE, index);
    need_type(translator, wm_extern_type_value(type));
    translator->is_supported &= wm_extern_type_flags(type) == 0;
    return index;
}

// ---- Instructions -------------------------------------------------------------------------------

static void set_height(Translator *translator, int64_t height) {
    translator->height = height;
    if (height > translator->function->frame_size) {
        translator->function->frame_size = (uint32_t)height;
    }
}

static Instruction *emit(Translator *translator, Opcode opcode, uint32_t operands,
                         uint32_t results) {
    Function *function = translator->function;
    function->instructions =
        make_room(function->instructions, function->instruction_count, sizeof(Instruction));
    Instruction *instruction = &function->instructions[function->instruction_count++];
    *instruction = (Instruction){.opcode = opcode,
                                 .offset = translator->offset,
                                 .slot = (uint32_t)(translator->height - operands)};
    set_height(translator, translator->height - operands + results);
    return instruction;
}

static void emit_constant(Translator *translator, Opcode opcode, uint64_t bits) {
    emit(translator, opcode, 0, 1)->bits = bits;
}

static void emit_access(Translator *translator, Opcode opcode, uint32_t operands,
                        uint32_t results) {
    bool has_index = read_u32(&translator->reader) & HAS_MEMORY_INDEX;
    need_memory(translator, has_index ? read_u32(&translator->reader) : 0);
    emit(translator, opcode, operands, results)->index = read_u32(&translator->reader);
}

static void emit_global(Translator *translator, Opcode opcode) {
    uint32_t index = read_u32(&translator->reader);
    wm_type type = wm_extern_type_value(
        wm_compiler_type(translator->instance->compiler, WM_EXTERN_GLOBAL, index));
    need_type(translator, type);
    Instruction *instruction = emit(translator, opcode, opcode == GLOBAL_SET, opcode == GLOBAL_GET);
    instruction->index = index;
    instruction->second = type_is_traced(type);
}

static void emit_call(Translator *translator, Opcode opcode) {
    const Instance *instance = translator->instance;
    bool is_indirect = opcode == CALL_INDIRECT || opcode == RETURN_CALL_INDIRECT;
    uint32_t index = read_u32(&translator->reader);
    const wm_signature *signature = need_signature(
        translator, is_indirect ? signature_at(instance, index)
                                : wm_func_signature(instance->functions[index].handle));
    uint32_t arity = (uint32_t)wm_signature_parameter_count(signature);
    Instruction *instruction = emit(translator, opcode, arity + is_indirect,
                                    (uint32_t)wm_signature_result_count(signature));
    instruction->arity = (uint16_t)arity;
    instruction->index = index;
    instruction->target = index;
    instruction->second = is_indirect ? read_table(translator) : 0;
    translator->function->has_tail_calls |= opcode == RETURN_CALL || opcode == RETURN_CALL_INDIRECT;
}

// ---- Control ------------------------------------------------------------------------------------

static Label *open_label(Translator *translator, const wm_signature *signature,
                         bool takes_parameters) {
    translator->labels = make_room(translator->labels, translator->depth, sizeof(Label));
    Label *label = &translator->labels[translator->depth++];
    *label = (Label){.branch = NO_BRANCH, .branch_to_else = NO_BRANCH};
    if (signature != NULL) {
        need_signature(translator, signature);
        label->parameter_count = takes_parameters ? wm_signature_parameter_count(signature) : 0;
        label->result_count = wm_signature_result_count(signature);
    }
    label->height = translator->height - label->parameter_count;
    return label;
}

// Reads the type of a block, loop or if.
static Label *open_block(Translator *translator) {
    Reader *reader = &translator->reader;
    if ((*reader->next & (LEB_CONTINUES | LEB_SIGN)) != LEB_SIGN) {
        return open_label(translator, signature_at(translator->instance, read_u32(reader)), true);
    }
    Label *label = open_label(translator, NULL, true);
    uint8_t code = read_type(reader);
    if (code != CODE_EMPTY) {
        need_type_code(translator, code);
        label->result_count = 1;
    }
    return label;
}

static void open_loop(Translator *translator) {
    Function *function = translator->function;
    Label *label = open_block(translator);
    label->is_loop = true;
    label->branch = function->instruction_count;
    function->loops = make_room(function->loops, function->loop_count, sizeof(Entrance));
    function->loops[function->loop_count] = (Entrance){.loop = translator->offset};
    emit(translator, LOOP, 0, 0)->index = function->loop_count++;
}

static void open_if(Translator *translator) {
    uint32_t branch = translator->function->instruction_count;
    Instruction *instruction = emit(translator, IF, 1, 0);
    instruction->index = NO_BRANCH;
    instruction->target = true;
    open_block(translator)->branch_to_else = branch;
}

static Instruction *emit_branch(Translator *translator, Opcode opcode, uint32_t depth) {
    Label *label = &translator->labels[translator->depth - 1 - depth];
    uint32_t arity = label->is_loop ? label->parameter_count : label->result_count;
    Instruction *instruction = emit(translator, opcode, arity + (opcode == BR_IF), arity);
    instruction->arity = (uint16_t)arity;
    instruction->index = label->branch;
    instruction->second = (uint32_t)label->height;
    if (!label->is_loop) {
        label->branch = translator->function->instruction_count - 1;
    }
    return instruction;
}

// A BR for each case follows the BR_TABLE.
static void emit_branch_table(Translator *translator) {
    uint32_t last = read_u32(&translator->reader);
    emit(translator, BR_TABLE, 1, 0)->index = last;
    for (uint32_t number = 0; number <= last; number++) {
        emit_branch(translator, BR, read_u32(&translator->reader))->target = number;
    }
}

// Leads a chain of branches to the next instruction.
static void land_branches(Function *function, uint32_t *chain) {
    while (*chain != NO_BRANCH) {
        Instruction *branch = &function->instructions[*chain];
        *chain = branch->index;
        branch->index = function->instruction_count;
    }
}

static void begin_else(Translator *translator) {
    Label *label = &translator->labels[translator->depth - 1];
    emit_branch(translator, BR, 0);
    land_branches(translator->function, &label->branch_to_else);
    set_height(translator, label->height + label->parameter_count);
}

static void close_label(Translator *translator) {
    Label *label = &translator->labels[--translator->depth];
    if (!label->is_loop) {
        land_branches(translator->function, &label->branch);
        land_branches(translator->function, &label->branch_to_else);
    }
    set_height(translator, label->height + label->result_count);
    if (translator->depth == 0) {
        emit(translator, RETURN, label->result_count, 0)->arity = (uint16_t)label->result_count;
    }
}

// ---- The body -----------------------------------------------------------------------------------

static void translate_storage_instruction(Translator *translator, Opcode opcode) {
    Reader *reader = &translator->reader;
    uint32_t first = 0;
    uint32_t second = 0;
    switch (opcode) {
    case MEMORY_INIT:
        second = read_u32(reader);
        need_memory(translator, read_u32(reader));
        break;
    case MEMORY_COPY:
        need_memory(translator, read_u32(reader));
        need_memory(translator, read_u32(reader));
        break;
    case MEMORY_SIZE:
    case MEMORY_GROW:
    case MEMORY_FILL:
        need_memory(translator, read_u32(reader));
        break;
    case DATA_DROP:
    case ELEM_DROP:
        second = read_u32(reader);
        break;
    case TABLE_INIT:
        second = read_u32(reader);
        first = read_table(translator);
        break;
    case TABLE_COPY:
        first = read_table(translator);
        second = read_table(translator);
        break;
    default:
        first = read_table(translator);
        break;
    }
    static const struct {
        uint8_t operands;
        uint8_t results;
    } effects[] = {
        [MEMORY_SIZE] = {0, 1}, [MEMORY_GROW] = {1, 1}, [MEMORY_INIT] = {3, 0},
        [MEMORY_COPY] = {3, 0}, [MEMORY_FILL] = {3, 0}, [TABLE_GET] = {1, 1},
        [TABLE_SET] = {2, 0},   [TABLE_INIT] = {3, 0},  [TABLE_COPY] = {3, 0},
        [TABLE_GROW] = {2, 1},  [TABLE_SIZE] = {0, 1},  [TABLE_FILL] = {3, 0},
    };
    Instruction *instruction =
        emit(translator, opcode, effects[opcode].operands, effects[opcode].results);
    instruction->index = first;
    instruction->second = second;
}

static void translate_numeric_instruction(Translator *translator, Opcode opcode) {
    switch (opcode) {
#define LOAD(name, ...)                      \
    case name:                               \
        emit_access(translator, name, 1, 1); \
        return;
#define STORE(name, ...)                     \
    case name:                               \
        emit_access(translator, name, 2, 0); \
        return;
#define UNARY(name, ...)              \
    case name:                        \
        emit(translator, name, 1, 1); \
        return;
#define BINARY(name, ...)             \
    case name:                        \
        emit(translator, name, 2, 1); \
        return;
#define DIVIDE BINARY
#define TRUNCATE(name, ...) UNARY(name) UNARY(name##_SAT)
#include "numeric.def"
    default:
        translator->is_supported = false;
        return;
    }
}

static void translate_instruction(Translator *translator, Opcode opcode) {
    Reader *reader = &translator->reader;
    switch (opcode) {
    case NOP:
        return;
    case UNREACHABLE:
        emit(translator, opcode, 0, 0);
        return;
    case BLOCK:
        open_block(translator);
        return;
    case LOOP:
        open_loop(translator);
        return;
    case IF:
        open_if(translator);
        return;
    case ELSE:
        begin_else(translator);
        return;
    case END:
        close_label(translator);
        return;
    case BR:
    case BR_IF:
        emit_branch(translator, opcode, read_u32(reader))->target = true;
        return;
    case BR_TABLE:
        emit_branch_table(translator);
        return;
    case RETURN:
        emit_branch(translator, BR, translator->depth - 1);
        return;
    case CALL ... RETURN_CALL_INDIRECT:
        emit_call(translator, opcode);
        return;
    case DROP:
        translator->height--;
        return;
    case SELECT_TYPED:
        read_u32(reader);
        need_type_code(translator, read_type(reader));
        emit(translator, SELECT, 3, 1);
        return;
    case SELECT:
        emit(translator, SELECT, 3, 1);
        return;
    case LOCAL_GET ... LOCAL_TEE:
        emit(translator, opcode, opcode != LOCAL_GET, opcode != LOCAL_SET)->index =
            read_u32(reader);
        return;
    case GLOBAL_GET:
    case GLOBAL_SET:
        emit_global(translator, opcode);
        return;
    case I32_CONST ... F64_CONST:
        emit_constant(translator, opcode, read_constant(reader, opcode));
        return;
    case REF_NULL:
        need_type_code(translator, read_byte(reader));
        emit_constant(translator, opcode, 0);
        return;
    case REF_FUNC:
        emit_constant(translator, opcode,
                      (uintptr_t)translator->instance->functions[read_u32(reader)].handle);
        return;
    case REF_IS_NULL:
        emit(translator, opcode, 1, 1);
        return;
    case TABLE_GET:
    case TABLE_SET:
    case MEMORY_SIZE:
    case MEMORY_GROW:
    case MEMORY_INIT ... TABLE_FILL:
        translate_storage_instruction(translator, opcode);
        return;
    default:
        translate_numeric_instruction(translator, opcode);
        return;
    }
}

static void read_locals(Translator *translator, uint32_t parameter_count) {
    Function *function = translator->function;
    function->parameter_count = parameter_count;
    function->local_count = parameter_count;
    for (uint32_t runs = read_u32(&translator->reader); runs > 0; runs--) {
        function->local_count += read_u32(&translator->reader);
        need_type_code(translator, read_type(&translator->reader));
    }
    set_height(translator, function->local_count);
}

void translate(const Instance *instance, Function *function) {
    Translator translator = {instance, function, function->body, .is_supported = true};
    const wm_signature *signature = wm_func_signature(function->handle);
    read_locals(&translator, (uint32_t)wm_signature_parameter_count(signature));
    open_label(&translator, signature, false);
    while (translator.depth > 0 && translator.is_supported) {
        translator.offset = (uint32_t)(translator.reader.next - instance->binary);
        translate_instruction(&translator, read_opcode(&translator.reader));
    }
    free(translator.labels);
    function->translation = translator.is_supported ? TRANSLATED : UNSUPPORTED;
}
