// Validates a constant expression and turns it into the program that the runtime evaluates.
#include "decode/module/sections.h"
#include "decode/module/types.h"

// One instruction, while it is read.
typedef struct Step {
    ModuleDecoder *decoder;
    const uint8_t *place;
    ConstantInstruction instruction;
} Step;

static ValueType pop(const Step *step, ValueType expected) {
    ModuleDecoder *decoder = step->decoder;
    if (decoder->constant_stack.count == 0) {
        INVALID(&decoder->reader, step->place,
                "type mismatch: constant expression requires [%s] but stack has []",
                type_name(expected).text);
    }
    ValueType found = VECTOR_POP(&decoder->constant_stack);
    if (!type_is_subtype(decoder->module->types, found, expected)) {
        INVALID(&decoder->reader, step->place,
                "type mismatch: constant expression requires [%s] but stack has [%s]",
                type_name(expected).text, type_name(found).text);
    }
    return found;
}

static ValueType literal(Step *step, ValueType type, uint64_t bits) {
    step->instruction = (ConstantInstruction){.operation = CONSTANT_BITS, .bits = bits};
    return type;
}

static ValueType arithmetic(Step *step, ConstantOperation operation, ValueType type) {
    require(step->decoder, step->place, FEATURE_EXTENDED_CONST,
            "arithmetic in a constant expression");
    step->instruction.operation = operation;
    pop(step, type);
    return pop(step, type);
}

static ValueType conversion(Step *step, ConstantOperation operation, HeapType from, HeapType to) {
    step->instruction.operation = operation;
    return type_reference(to, type_is_nullable(pop(step, NULLABLE_TYPE(from))));
}

static ValueType global_value(Step *step) {
    Reader *reader = &step->decoder->reader;
    const Module *module = step->decoder->module;
    uint32_t index = read_index(reader, module->global_count, "global");
    if (module->globals[index].is_mutable) {
        INVALID(reader, step->place, "constant expression required: global %u is mutable", index);
    }
    if (index >= module->imported[EXTERN_GLOBAL]) {
        require(step->decoder, step->place, FEATURE_GC,
                "a constant global.get of a global that is not imported");
    }
    step->instruction = (ConstantInstruction){.operation = CONSTANT_GLOBAL_GET, .index = index};
    return module->globals[index].type;
}

static ValueType function_reference(Step *step) {
    uint32_t index = read_referenced_function(step->decoder);
    step->instruction = (ConstantInstruction){.operation = CONSTANT_REF_FUNC, .index = index};
    return REFERENCE_TYPE(heap_of_index(step->decoder->module->functions[index].type));
}

static ValueType allocation(Step *step, ConstantOperation operation, TypeForm form) {
    Reader *reader = &step->decoder->reader;
    TypeIndex index = read_type_index(reader, step->decoder->module, form);
    const DefinedType *type = &step->decoder->module->types[index];
    step->instruction = (ConstantInstruction){.operation = operation, .index = index};

    uint32_t value_count = type->field_count;
    if (operation == CONSTANT_ARRAY_NEW_FIXED) {
        value_count = read_fixed_array_length(reader);
        step->instruction.bits = value_count;
    } else if (form == FORM_ARRAY) {
        pop(step, TYPE_I32);
    }
    if (operation == CONSTANT_STRUCT_NEW_DEFAULT || operation == CONSTANT_ARRAY_NEW_DEFAULT) {
        check_fields_have_defaults(reader, step->place, type);
        value_count = 0;
    }
    while (value_count-- > 0) {
        pop(step, type_unpacked(type->fields[form == FORM_ARRAY ? 0 : value_count].type));
    }
    return REFERENCE_TYPE(heap_of_index(index));
}

// Fills in the step's instruction, pops its operands, and gives the type of its result.
static ValueType read_step(Step *step, Opcode opcode) {
    Reader *reader = &step->decoder->reader;
    // These two came with the segments of bulk memory. Any other place that takes them is checked.
    if (step->decoder->module->disabled_features != 0 && opcode != OPCODE_REF_NULL &&
        opcode != OPCODE_REF_FUNC) {
        require_opcode(reader, step->place, step->decoder->module, opcode);
    }
    switch (opcode) {
    case OPCODE_I32_CONST:
        return literal(step, TYPE_I32, (uint32_t)read_integer(reader, 32));
    case OPCODE_I64_CONST:
        return literal(step, TYPE_I64, (uint64_t)read_integer(reader, 64));
    case OPCODE_F32_CONST:
        return literal(step, TYPE_F32, read_fixed(reader, sizeof(float)));
    case OPCODE_F64_CONST:
        return literal(step, TYPE_F64, read_fixed(reader, sizeof(double)));
    case OPCODE_V128_CONST:
        step->instruction.operation = CONSTANT_V128;
        step->instruction.vector = read_bytes(reader, V128_SIZE, "a vector");
        return TYPE_V128;
    case OPCODE_GLOBAL_GET:
        return global_value(step);
    case OPCODE_REF_NULL:
        step->instruction.operation = CONSTANT_REF_NULL;
        return NULLABLE_TYPE(read_heap_type(reader, step->decoder->module));
    case OPCODE_REF_FUNC:
        return function_reference(step);
    case OPCODE_I32_ADD:
        return arithmetic(step, CONSTANT_I32_ADD, TYPE_I32);
    case OPCODE_I32_SUB:
        return arithmetic(step, CONSTANT_I32_SUB, TYPE_I32);
    case OPCODE_I32_MUL:
        return arithmetic(step, CONSTANT_I32_MUL, TYPE_I32);
    case OPCODE_I64_ADD:
        return arithmetic(step, CONSTANT_I64_ADD, TYPE_I64);
    case OPCODE_I64_SUB:
        return arithmetic(step, CONSTANT_I64_SUB, TYPE_I64);
    case OPCODE_I64_MUL:
        return arithmetic(step, CONSTANT_I64_MUL, TYPE_I64);
    case OPCODE_REF_I31:
        step->instruction.operation = CONSTANT_REF_I31;
        pop(step, TYPE_I32);
        return REFERENCE_TYPE(HEAP_I31);
    case OPCODE_STRUCT_NEW:
        return allocation(step, CONSTANT_STRUCT_NEW, FORM_STRUCT);
    case OPCODE_STRUCT_NEW_DEFAULT:
        return allocation(step, CONSTANT_STRUCT_NEW_DEFAULT, FORM_STRUCT);
    case OPCODE_ARRAY_NEW:
        return allocation(step, CONSTANT_ARRAY_NEW, FORM_ARRAY);
    case OPCODE_ARRAY_NEW_DEFAULT:
        return allocation(step, CONSTANT_ARRAY_NEW_DEFAULT, FORM_ARRAY);
    case OPCODE_ARRAY_NEW_FIXED:
        return allocation(step, CONSTANT_ARRAY_NEW_FIXED, FORM_ARRAY);
    case OPCODE_ANY_CONVERT_EXTERN:
        return conversion(step, CONSTANT_ANY_CONVERT_EXTERN, HEAP_EXTERN, HEAP_ANY);
    case OPCODE_EXTERN_CONVERT_ANY:
        return conversion(step, CONSTANT_EXTERN_CONVERT_ANY, HEAP_ANY, HEAP_EXTERN);
    default:
        INVALID(reader, step->place, "constant expression required: %s is not constant",
                opcode_info(opcode)->mnemonic);
    }
}

ConstantExpression read_constant_expression(ModuleDecoder *decoder, ValueType expected) {
    Reader *reader = &decoder->reader;
    Step step = {.decoder = decoder, .place = reader->next};
    decoder->constant_program.count = 0;
    for (Opcode opcode = read_opcode(reader); opcode != OPCODE_END; opcode = read_opcode(reader)) {
        ValueType result = read_step(&step, opcode);
        VECTOR_PUSH(decoder->arena, &decoder->constant_stack, result);
        VECTOR_PUSH(decoder->arena, &decoder->constant_program, step.instruction);
        step = (Step){.decoder = decoder, .place = reader->next};
    }
    pop(&step, expected);
    if (decoder->constant_stack.count != 0) {
        INVALID(reader, step.place, "type mismatch: constant expression leaves %u values, not one",
                decoder->constant_stack.count + 1);
    }
    uint32_t count = decoder->constant_program.count;
    return (ConstantExpression){arena_copy(decoder->arena, decoder->constant_program.items, count,
                                           sizeof(ConstantInstruction)),
                                count};
}
